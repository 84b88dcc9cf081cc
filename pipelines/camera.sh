#!/usr/bin/env bash
# Shows a camera in a window, filtered live. A video file may stand in for the camera.
#
# Usage: camera.sh [SOURCE [PROPERTY=VALUE...]]      such as: /dev/video2 radius=40
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

[[ ${1-} != -h && ${1-} != --help ]] || usage 0
input=${1:-/dev/video0} sound=()
read_settings "${@:2}"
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
launch "${frames[@]}" videoconvert ! cufftconvolve shape=disc radius=20 "${settings[@]}" \
  ! queue ! videoconvert ! autovideosink "${sound[@]}" 3<"$input"
