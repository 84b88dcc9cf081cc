#!/usr/bin/env bash
# Installs what is missing, builds the plugin, and lens-blurs the video IN into OUT.
# With no IN it makes a scene of moving lights, as demo-in.mp4. OUT is demo-out.mp4 by default.
#
# Usage: demo.sh [IN [OUT [PROPERTY=VALUE...]]]      such as: in.mp4 out.mp4 radius=40
here=$(dirname "${BASH_SOURCE[0]}")
source "$here/common.sh"
source "$here/../packaging/setup.sh"

# Fifteen small lights that wander in the dark.
make_scene() {
  local colours=(0xffffe090 0xff70d0ff 0xffff6080 0xff90ffa0) lights=() places=() n

  for ((n = 0; n < 15; n++)); do
    places+=("sink_$n::xpos=$((n * 55))" "sink_$n::ypos=$((n * 5 % 8 * 50))")
    lights+=(videotestsrc num-buffers=90 pattern=ball foreground-color="${colours[n % 4]}"
      background-color=0 ! 'video/x-raw,format=BGRA,width=570,height=570' ! videoscale
      ! 'video/x-raw,width=190,height=190' ! videoflip video-direction=$((n % 8)) ! "scene.sink_$n")
  done
  gst-launch-1.0 -q compositor name=scene background=black "${places[@]}" ! video/x-raw,format=BGRA \
    ! videoconvert ! video/x-raw,format=I420 ! x264enc speed-preset=veryfast pass=quant quantizer=14 \
    ! mp4mux ! filesink location=demo-in.mp4 "${lights[@]}"
}

[[ ${1-} != -h && ${1-} != --help ]] || usage 0
input=${1-demo-in.mp4} output=${2-demo-out.mp4} exposure=()
read_settings "${@:3}"
(($# == 0)) || check_files

install_player_packages
configure
ninja -C "$build" elements/libgstcufft.so
export GST_PLUGIN_PATH=$build/elements

if (($# == 0)); then
  make_scene
  echo "Wrote $input"
  # Real lamps are far brighter than a video's white, and would stay bright when spread.
  exposure=(gain=8)
fi
read_arguments "$input" "$output" "${exposure[@]}" "${@:3}"
filter_video cufftconvolve shape=polygon radius=$((height / 20 + 1)) linear-light=true "${settings[@]}"
