# shellcheck shell=bash
# What the scripts in this folder share. A script's opening comment is its usage text.
set -euo pipefail

built=${BUILD_DIR:-$(dirname "${BASH_SOURCE[0]}")/../build}

die() {
  printf '%s: %s\n' "${0##*/}" "$*" >&2
  exit 1
}

# usage STATUS
usage() {
  sed -n '1d; /^#/!q; s/^# \?//p' "$0" >&$(($1 ? 2 : 1))
  exit "$1"
}

# read_arguments IN OUT [PROPERTY=VALUE...]: sets `input`, `output` and `settings`.
read_arguments() {
  [[ ${1-} != -h && ${1-} != --help ]] || usage 0
  (($# >= 2)) || usage 2
  # shellcheck disable=SC2034  # the scripts use it
  input=$1 output=$2 settings=("${@:3}")
}

check_input() {
  [[ -f $input && -r $input ]] || die "Cannot read '$input': there is no such readable file."
}

# filter_video EFFECT [PROPERTY=VALUE...]: becomes gst-cufft, from `input` to `output`. The program is
# that of the build on GST_PLUGIN_PATH, or else this checkout's, or else an installed one.
filter_video() {
  local plugins=${GST_PLUGIN_PATH-} program

  [[ $input != -* ]] || input=./$input
  [[ $output != -* ]] || output=./$output
  for program in {"${plugins%%:*}/..","$built"}/pipelines/command/gst-cufft gst-cufft; do
    ! command -v "$program" >/dev/null || exec "$program" "$1" "$input" "$output" "${@:2}"
  done
  die "gst-cufft is not built. Run pipelines/demo.sh once."
}
