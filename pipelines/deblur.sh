#!/usr/bin/env bash
# Undoes a known blur: by default, defocus of radius 8.
#
# Usage: deblur.sh IN OUT [PROPERTY=VALUE...]
#   radius=5                            defocus of another radius, in pixels
#   shape=motion radius=10 angle=30     a streak 21 pixels long
#   kernel-location=psf.tif             a measured blur
#   regularization=0.03                 less noise and ringing, and less detail
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

read_arguments "$@"
shape=(shape=disc)
[[ " ${settings[*]}" != *' kernel'[-_]* ]] || shape=()
filter_video convolve mode=deconvolve "${shape[@]}" "${settings[@]}"
