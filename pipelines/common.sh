# shellcheck shell=bash
# What the scripts in this folder share. A script's opening comment is its usage text, and its body:
#
#   read_arguments "$@"
#   filter_video cufftconvolve shape=disc "${settings[@]}"
#
# Videos reach the pipeline as open descriptors, so no file name is ever parsed as a launch line.
set -euo pipefail

die() {
  printf '%s: %s\n' "${0##*/}" "$*" >&2
  exit 1
}

# usage STATUS
usage() {
  sed -n '1d; /^#/!q; s/^# \?//p' "$0" >&$(($1 ? 2 : 1))
  exit "$1"
}

# quote TEXT: prints TEXT as one value of a launch line.
quote() {
  local text=${1//\\/\\\\}

  # The parser would take the closing quote for an escaped one.
  [[ $1 != *\\ ]] || die "'$1' ends in a backslash, which gst-launch-1.0 cannot take."
  printf '"%s"' "${text//\"/\\\"}"
}

# read_settings [PROPERTY=VALUE...]: sets the array `settings` to the same, safe for a launch line.
read_settings() {
  local setting value

  settings=()
  for setting; do
    [[ $setting =~ ^[a-z][a-z_-]*= ]] || die "'$setting' is not a setting such as radius=20."
    value=$(quote "${setting#*=}")
    settings+=("${setting%%=*}=$value")
  done
}

# read_arguments IN OUT [PROPERTY=VALUE...]: sets `input`, `output` and `settings`, and probes IN.
read_arguments() {
  [[ ${1-} != -h && ${1-} != --help ]] || usage 0
  (($# >= 2)) || usage 2
  input=$1 output=$2
  read_settings "${@:3}"
  check_files
  probe_input
}

check_input() {
  [[ -f $input && -r $input ]] || die "Cannot read '$input': there is no such readable file."
}

# Refuses what would fail only after the work is done, and picks OUT's `muxer`.
check_files() {
  local folder

  check_input
  [[ ! $input -ef $output ]] || die "'$output' is the input. Name another file for the output."
  [[ ! -e $output || -f $output ]] || die "'$output' is not a plain file. Name one for the output."
  folder=$(dirname -- "$output")
  [[ -d $folder && -w $folder ]] || die "Cannot write '$output': there is no such writable folder."
  case ${output,,} in
    *.mp4 | *.m4v) muxer=mp4mux ;;
    *.mov) muxer=qtmux ;;
    *.mkv) muxer=matroskamux ;;
    *) die "Cannot write '$output': end its name in .mp4, .mov or .mkv." ;;
  esac
}

# Takes the plugin from this checkout's build, unless GStreamer has one already.
find_plugin() {
  local built=${BUILD_DIR:-$(dirname "${BASH_SOURCE[0]}")/../build}/elements

  gst-inspect-1.0 cufft &>/dev/null && return
  export GST_PLUGIN_PATH=$built${GST_PLUGIN_PATH:+:$GST_PLUGIN_PATH}
  gst-inspect-1.0 cufft &>/dev/null ||
    die "The plugin is not built. Run pipelines/demo.sh once."
}

# Sets `width`, `height` and `n_sounds` from `input`, and `upright` to the elements, if any, that turn
# a phone's video the way it is meant to be seen.
probe_input() {
  local report size='Width: ([0-9]+)[[:space:]]+Height: ([0-9]+)'

  find_plugin
  report=$(LC_ALL=C gst-discoverer-1.0 -v file:///dev/fd/3 3<"$input") ||
    die "gst-discoverer-1.0 failed. Run pipelines/demo.sh once to install it."
  [[ $report != *'Missing plugins'* ]] ||
    die "GStreamer lacks a decoder for '$input':$(sed '1,/Missing plugins/d; /^$/,$d' <<<"$report")"
  [[ $report =~ $size ]] || die "'$input' holds no video that GStreamer can read."
  width=${BASH_REMATCH[1]} height=${BASH_REMATCH[2]}
  n_sounds=$(grep -cE '^ *audio( #[0-9]+)?:' <<<"$report" || true)
  upright=()
  [[ ! $report =~ orientation:\ (flip-rotate-|rotate-[129]) ]] ||
    upright=(videoconvert ! videoflip video-direction=auto !)
  [[ ! $report =~ orientation:\ (flip-)?rotate-(90|270) ]] || read -r width height <<<"$height $width"
}

# Reads the output of gst-launch-1.0 -v, and shows progress, warnings and the chain's statistics.
report_launch() {
  local line shown='' stats='' start=${EPOCHREALTIME//[!0-9]/} end=$'\n'
  local progress='^progress .*\( *([0-9]+)[.,][0-9] %\)'
  local fields='backend=\(string\)([a-z]+), device=\(string\)(.*), path=.* frames=\(guint64\)([0-9]+).* device-time=\(guint64\)([0-9]+)'

  [[ ! -t 1 ]] || end=$'\r'
  while IFS= read -r line; do
    if [[ $line =~ $progress ]]; then
      [[ ${BASH_REMATCH[1]} == "$shown" ]] || printf '%3d%%%s' "${BASH_REMATCH[1]}" "$end"
      shown=${BASH_REMATCH[1]}
    elif [[ $line == *' stats = '* ]]; then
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

# filter_video PIPELINE...: writes `input` to `output`, its pictures through PIPELINE and its sound
# as AAC. A failure leaves an earlier `output` as it was.
filter_video() {
  local format=I420 sounds=() i

  # Every player takes 4:2:0, but H.264 allows it at even sizes only.
  ((width % 2 == 0 && height % 2 == 0)) || format=Y444
  # The sound's queue has no limit because the video encoder looks seconds ahead.
  for ((i = 0; i < n_sounds; i++)); do
    sounds+=(decoder. ! audio/x-raw ! queue ! audioconvert ! audioresample ! avenc_aac bitrate=192000
      ! queue max-size-buffers=0 max-size-bytes=0 max-size-time=0 ! muxer.)
  done

  partial=$(dirname -- "$output")/.cufft-$$.part
  trap 'rm -f -- "$partial"' EXIT
  # With B-frames, the muxer would cut off the end of a video whose frame rate varies.
  launch filesrc location=/dev/fd/3 ! decodebin name=decoder \
    decoder. ! video/x-raw ! queue ! "${upright[@]}" videoconvert ! "$@" \
    ! queue ! progressreport name=progress update-freq=1 ! videoconvert ! "video/x-raw,format=$format" \
    ! x264enc speed-preset=veryfast pass=qual quantizer=18 vbv-buf-capacity=0 option-string=bframes=0 \
    ! queue ! "$muxer" name=muxer ! filesink location=/dev/fd/4 \
    "${sounds[@]}" 3<"$input" 4>"$partial" || die "Could not filter '$input'."
  mv -fT -- "$partial" "$output"
  printf 'Wrote %s\n' "$output"
}
