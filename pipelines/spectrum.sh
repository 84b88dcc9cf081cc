#!/usr/bin/env bash
# Puts each frame's spectrum beside it. Settings are cufftmodulate's, and act on both halves.
# A video of varying frame rate comes out at a steady one.
#
# Usage: spectrum.sh IN OUT [PROPERTY=VALUE...]      such as: shape=notch frequency=0.125
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

read_arguments "$@"
# Padding would smear the spectrum's dots into streaks.
filter_video tee name=frames \
  frames. ! queue ! cufftconvolve "${settings[@]}" ! videoconvert ! both.sink_0 \
  frames. ! queue ! cufftforward padding=none ! cufftmodulate "${settings[@]}" ! cufftview \
  ! videoconvert ! both.sink_1 \
  compositor name=both background=black "sink_1::xpos=$width"
