#!/usr/bin/env bash
# Adds a glow around a video's highlights.
#
# Usage: bloom.sh IN OUT [PROPERTY=VALUE...]      such as: threshold=0.9 sigma=40 gain=3
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

read_arguments "$@"
filter_video bloom sigma=20 "${settings[@]}"
