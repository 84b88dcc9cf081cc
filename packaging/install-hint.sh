#!/bin/sh
# Run by "meson install": says what to export if GStreamer does not look where the plugin went.
# Usage: install-hint.sh INSTALLED-IN GSTREAMER-LOOKS-IN
if [ "$(realpath -m "$1")" != "$(realpath -m "$2")" ]; then
  quoted=$(printf '%s' "$1" | sed "s/'/'\\\\''/g")
  printf '\n%s\n\n' "GStreamer does not look for plugins there. To use this one:"
  printf "  export GST_PLUGIN_PATH='%s'\n\n" "$quoted"
fi
