#!/usr/bin/env bash
# Installs what is missing, builds, and runs the tests. Those that need a GPU run where one answers
# and count as skipped elsewhere.
#
# Usage: tests/run.sh [MESON-TEST-OPTION...]      such as: --suite elements
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/../packaging/setup.sh"

install_test_packages
configure
(($#)) || ninja -C "$build"

# Real footage, from python3-imageio.
footage=/usr/lib/python3/dist-packages/imageio/resources/images
[[ ! -f $footage/cockatoo.mp4 ]] || export GST_CUFFT_FOOTAGE=${GST_CUFFT_FOOTAGE:-$footage}

export BUILD_DIR=$build
log=$build/meson-logs/testlog.json
status=0
rm -f "$log"
meson test -C "$build" "$@" || status=$?
[[ ! -f $log ]] || python3 "$root/tests/tally.py" "$log"
exit "$status"
