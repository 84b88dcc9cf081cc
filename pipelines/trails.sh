#!/usr/bin/env bash
# Leaves a fading trail, twelve frames long, behind whatever moves. Settings are cuffttemporal's.
#
# Usage: trails.sh IN OUT [PROPERTY=VALUE...]
#   'kernel-taps=4|3|2|1'                   a shorter trail: this frame's weight comes first
#   'kernel-taps=1|2|3|2|1' anchor-t=-1     a motion blur, from the frames before and after
#   kernel-location=psf.npy anchor-t=-1     a kernel of time x height x width
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

read_arguments "$@"
filter_video trails "${settings[@]}"
