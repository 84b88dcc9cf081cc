#!/usr/bin/env bash
# Outlines the places in a video that look like TEMPLATE, a picture such as a PNG cut from a frame.
#
# Usage: match.sh IN OUT TEMPLATE [PROPERTY=VALUE...]
#   threshold=0.6      poorer likenesses too
#   max-matches=1      only the best in each frame
#   output=scores      the map of scores in place of the picture
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

(($# >= 3)) || read_arguments "${@:1:1}" # shows the usage
read_arguments "${@:1:2}" "template-location=$3" "${@:4}"
filter_video match "${settings[@]}"
