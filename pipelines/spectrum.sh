#!/usr/bin/env bash
# Puts each frame's spectrum beside it. Settings are cufftmodulate's, and act on both halves.
# A video of varying frame rate comes out at a steady one.
#
# Usage: spectrum.sh IN OUT [PROPERTY=VALUE...]      such as: shape=notch frequency=0.125
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

read_arguments "$@"
filter_video cufftforward ! cufftmodulate "${settings[@]}" ! tee name=spectra \
  spectra. ! queue ! cufftinverse ! cufftcrop ! videoconvert ! both.sink_0 \
  spectra. ! queue ! cufftview ! videoconvert ! both.sink_1 \
  compositor name=both background=black "sink_1::xpos=$width"
