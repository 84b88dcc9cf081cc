#!/usr/bin/env bash
# Puts each frame's spectrum beside it. Settings are cufftmodulate's, and act on both halves.
#
# Usage: spectrum.sh IN OUT [PROPERTY=VALUE...]      such as: shape=notch frequency=0.125
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

read_arguments "$@"
filter_video spectrum "${settings[@]}"
