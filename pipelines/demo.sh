#!/usr/bin/env bash
# Installs what is missing, builds the plugin, and lens-blurs the video IN into OUT.
# With no IN it makes demo-in.mp4, from a photograph that it downloads with apt or else from moving
# lights that it draws. OUT is demo-out.mp4 by default.
#
# Usage: demo.sh [IN [OUT [PROPERTY=VALUE...]]]      such as: in.mp4 out.mp4 radius=40
here=$(dirname "${BASH_SOURCE[0]}")
source "$here/common.sh"
source "$here/../packaging/setup.sh"

write_input=(x264enc speed-preset=veryfast pass=quant quantizer=14 ! mp4mux
  ! filesink location=demo-in.mp4)

# A launch pad at dusk, which SpaceX put in the public domain. The package that has it is not
# installed, as it would bring much else.
download_photograph() (
  folder=$(mktemp -d) || exit
  trap 'rm -rf -- "$folder"' EXIT
  echo "Downloading a photograph, in the package python3-skimage (20 MB)"
  env -C "$folder" timeout 30 apt-get download -qq python3-skimage 2>/dev/null &&
    dpkg-deb --fsys-tarfile "$folder"/*.deb | tar -xO --wildcards '*/rocket.jpg' >"$folder/photo" &&
    mv "$folder/photo" demo-in.jpg
)

show_photograph() {
  gst-launch-1.0 -q filesrc location=demo-in.jpg ! jpegdec ! videoconvert ! videoscale \
    ! video/x-raw,format=RGB,width=1280,height=854 ! videoconvert ! video/x-raw,format=I420 \
    ! imagefreeze num-buffers=90 ! video/x-raw,framerate=30/1 ! "${write_input[@]}"
}

# Fifteen small lights that wander in the dark.
draw_lights() {
  local colours=(0xffffe090 0xff70d0ff 0xffff6080 0xff90ffa0) lights=() places=() n

  for ((n = 0; n < 15; n++)); do
    places+=("sink_$n::xpos=$((n * 55))" "sink_$n::ypos=$((n * 5 % 8 * 50))")
    lights+=(videotestsrc num-buffers=90 pattern=ball foreground-color="${colours[n % 4]}"
      background-color=0 ! 'video/x-raw,format=BGRA,width=570,height=570' ! videoscale
      ! 'video/x-raw,width=190,height=190' ! videoflip video-direction=$((n % 8)) ! "scene.sink_$n")
  done
  gst-launch-1.0 -q compositor name=scene background=black "${places[@]}" ! video/x-raw,format=BGRA \
    ! videoconvert ! video/x-raw,format=I420 ! "${write_input[@]}" "${lights[@]}"
}

[[ ${1-} != -h && ${1-} != --help ]] || usage 0
input=${1-demo-in.mp4} output=${2-demo-out.mp4}
(($# == 0)) || check_input

install_player_packages
# Symbols for a debugger, and code that this processor cannot run, would each lengthen the wait.
grep -qw avx512f /proc/cpuinfo && avx512=true || avx512=false
configure -Ddebug=false -Davx512="$avx512"
ninja -C "$build" elements/libgstcufft.so pipelines/command/gst-cufft
export GST_PLUGIN_PATH=$build/elements

if (($# == 0)); then
  if [[ -f demo-in.jpg ]] || download_photograph; then
    show_photograph
  else
    echo "The photograph could not be downloaded, so the scene is drawn."
    draw_lights
  fi
  echo "Wrote $input"
fi
read_arguments "$input" "$output" "${@:3}"
(($# >= 2)) || settings=(--overwrite)
filter_video convolve shape=polygon radius=5% linear-light=true highlight-boost=6 "${settings[@]}"
