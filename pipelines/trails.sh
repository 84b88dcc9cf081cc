#!/usr/bin/env bash
# Leaves a fading trail, twelve frames long, behind whatever moves. Settings are cuffttemporal's.
#
# Usage: trails.sh IN OUT [PROPERTY=VALUE...]
#   'kernel-taps=4|3|2|1'                   a shorter trail: this frame's weight comes first
#   'kernel-taps=1|2|3|2|1' anchor-t=-1     less noise, from the frames before and after
#   kernel-location=psf.npy anchor-t=-1     a kernel of time x height x width
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

read_arguments "$@"
taps=('kernel-taps=12|11|10|9|8|7|6|5|4|3|2|1')
[[ " ${settings[*]}" != *' kernel'[-_]* ]] || taps=()
filter_video cufftforward ! cuffttemporal anchor-t=0 "${taps[@]}" "${settings[@]}" \
  ! cufftinverse ! cufftcrop
