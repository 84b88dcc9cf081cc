#!/usr/bin/env bash
# Blurs a video as a lens with six blades does.
#
# Usage: bokeh.sh IN OUT [PROPERTY=VALUE...]      such as: radius=30 blades=5, or shape=disc
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

read_arguments "$@"
filter_video convolve shape=polygon radius=16 linear-light=true "${settings[@]}"
