#!/bin/sh
# Run by "meson install": says what to export if GStreamer does not look where the plugin went.
# Usage: install-hint.sh INSTALLED-IN GSTREAMER-LOOKS-IN
[ "$(realpath -m "$1")" != "$(realpath -m "$2")" ] || exit 0

# Meson 1.0 discards what an install script prints, so this goes where Meson's own output does.
output=/proc/$PPID/fd/1
if [ -w "$output" ] && { [ -c "$output" ] || [ -p "$output" ]; }; then
  exec >"$output"
fi
printf "\nGStreamer does not look for plugins there. To use this one:\n\n"
printf "  export GST_PLUGIN_PATH='%s'\n\n" "$(printf '%s' "$1" | sed "s/'/'\\\\''/g")"
