#!/usr/bin/env bash
# Checks that a finished build took CUDA from TOOLKIT alone. Another toolkit in the compiler's
# default paths would silently make up for whatever the build failed to find there.
#
# Usage: toolkit-used.sh BUILD TOOLKIT
set -euo pipefail
toolkit=$(realpath "$2")
cd "$1"

# expect_inside WHAT FILE...
expect_inside() {
  local strays

  (($# > 1)) || { echo "$1: there are none" && false; }
  strays=$(realpath "${@:2}" | grep -vF "$toolkit/" || true)
  [[ -z $strays ]] || { printf '%s: these are not in %s:\n%s\n' "$1" "$toolkit" "$strays" && false; }
  echo "$1: all $(($# - 1)) are in $toolkit"
}

# Ninja keeps each compiler's own list of the headers that it read.
for suffix in .c.o _cu.o; do
  mapfile -t headers < <(ninja -t deps | awk -v object="$suffix:" '/^[^ ]/ { wanted = index($1, object) }
    wanted && /^ / && $1 ~ /\/(cuda|cuda_[^\/]*|cufft|driver_types|crt\/.*|nvtx3\/.*)\.h(pp)?$/ { print $1 }' | sort -u)
  expect_inside "CUDA headers of *$suffix" "${headers[@]}"
done

plugin=elements/libgstcufft.so
mapfile -t linked < <(ninja -t commands "$plugin" | tail -n 1 | grep -oE '[^ ]*libcu(fft|dart)[^ ]*')
expect_inside 'Linked CUDA libraries' "${linked[@]}"
mapfile -t loaded < <(ldd "$plugin" | awk '/libcu(fft|dart)/ { print $3 }')
expect_inside 'Loaded CUDA libraries' "${loaded[@]}"
