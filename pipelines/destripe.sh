#!/usr/bin/env bash
# Removes regular stripes: by default, upright ones that repeat every 10 pixels.
#
# Usage: destripe.sh IN OUT [PROPERTY=VALUE...]      such as: frequency=0.125 angle=90
#
# spectrum.sh shows stripes as two dots. For a dot x pixels right of the spectrum's centre and y
# above it, frequency and angle are the length and direction of (x / width, y / height).
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

read_arguments "$@"
filter_video destripe "${settings[@]}"
