#!/usr/bin/env bash
# Shows a camera in a window, filtered live. A video file may stand in for the camera.
#
# Usage: camera.sh [SOURCE [PROPERTY=VALUE...]]      such as: /dev/video2 radius=40
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
shopt -s extglob

# quote TEXT: prints TEXT as one value of a launch line.
quote() {
  local text=${1//\\/\\\\}

  # The parser would take the closing quote for an escaped one.
  [[ $1 != *\\ ]] || die "'$1' ends in a backslash, which gst-launch-1.0 cannot take."
  printf '"%s"' "${text//\"/\\\"}"
}

# quote_settings [PROPERTY=VALUE...]: sets the array `settings` to the same, safe for a launch line.
quote_settings() {
  local setting value

  settings=()
  for setting; do
    [[ $setting =~ ^[a-z][a-z_-]*= ]] || die "'$setting' is not a setting such as radius=20."
    value=$(quote "${setting#*=}")
    settings+=("${setting%%=*}=$value")
  done
}

# Takes the plugin from this checkout's build, unless GStreamer has one already.
find_plugin() {
  gst-inspect-1.0 cufft &>/dev/null && return
  export GST_PLUGIN_PATH=$built/elements${GST_PLUGIN_PATH:+:$GST_PLUGIN_PATH}
  gst-inspect-1.0 cufft &>/dev/null ||
    die "The plugin is not built. Run pipelines/demo.sh once."
}

# Sets `n_sounds` from `input`, and `upright` to the elements, if any, that turn a phone's video the
# way it is meant to be seen.
probe_input() {
  local report

  find_plugin
  report=$(LC_ALL=C gst-discoverer-1.0 -v file:///dev/fd/3 3<"$input") ||
    die "gst-discoverer-1.0 failed. Run pipelines/demo.sh once to install it."
  [[ $report != *'Missing plugins'* ]] ||
    die "GStreamer lacks a decoder for '$input':$(sed '1,/Missing plugins/d; /^$/,$d' <<<"$report")"
  [[ $report == *'Width: '* ]] || die "'$input' holds no video that GStreamer can read."
  n_sounds=$(grep -cE '^ *audio( #[0-9]+)?:' <<<"$report" || true)
  upright=()
  [[ ! $report =~ orientation:\ (flip-rotate-|rotate-[129]) ]] ||
    upright=(videoconvert ! videoflip video-direction=auto !)
}

# Reads the output of gst-launch-1.0 -v, and shows warnings and the chain's statistics.
report_launch() {
  local line stats='' start=${EPOCHREALTIME//[!0-9]/}
  local fields='backend=\(string\)([a-z]+), device=\(string\)(.*), path=.* frames=\(guint64\)([0-9]+).* device-time=\(guint64\)([0-9]+)'

  while IFS= read -r line; do
    if [[ $line == *' stats = '* ]]; then
      stats=${line//[\\\"]/}
    elif [[ $line == WARNING:* ]]; then
      printf '%s\n' "$line" >&2
    fi
  done
  [[ $stats =~ $fields ]] || return 0

  local frames=${BASH_REMATCH[3]} ns=${BASH_REMATCH[4]} us=$((${EPOCHREALTIME//[!0-9]/} - start))
  printf 'Filtered %d frames on the %s back end (%s).\n' "$frames" "${BASH_REMATCH[@]:1:2}"
  printf 'The filter took %d.%02d ms a frame; the whole pipeline ran at %d.%d frames a second.\n' \
    $((ns / 1000000)) $((ns / 10000 % 100)) $((frames * 1000000 / us)) $((frames * 10000000 / us % 10))
}

# launch PIPELINE...
launch() {
  LC_ALL=C.UTF-8 LANGUAGE='' gst-launch-1.0 -v "$@" | report_launch
}

[[ ${1-} != -h && ${1-} != --help ]] || usage 0
input=${1:-/dev/video0} sound=()
quote_settings "${@:2}"
# The source reaches the pipeline as an open descriptor, so its name is never parsed.
if [[ -c $input ]]; then
  find_plugin
  # A frame that would wait is dropped, so the picture never lags.
  frames=(v4l2src device=/dev/fd/3 ! queue leaky=downstream max-size-buffers=1 ! decodebin !)
else
  check_input
  probe_input
  frames=(filesrc location=/dev/fd/3 ! decodebin name=decoder ! video/x-raw ! queue ! "${upright[@]}")
  ((n_sounds == 0)) ||
    sound=(decoder. ! audio/x-raw ! queue ! audioconvert ! audioresample ! autoaudiosink)
fi
case " ${settings[*]} " in
  *' shape='@(disc|box|polygon|motion)' '*) size=(radius=20) ;;
  *' '@(shape|sigma|kernel[-_]location|kernel[-_]taps)=*) size=() ;;
  *) size=(radius=20) ;;
esac
launch "${frames[@]}" videoconvert ! cufftconvolve qos=true "${size[@]}" "${settings[@]}" \
  ! queue ! videoconvert ! autovideosink "${sound[@]}" 3<"$input"
