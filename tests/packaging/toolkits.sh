#!/usr/bin/env bash
# Which GPU code a build gets, on machines with other toolkits and cards than this one's. Wrappers
# make nvcc and nvidia-smi describe those machines, and the builds are configured but not compiled.
#
# Usage: tests/packaging/toolkits.sh
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/../../packaging/setup.sh"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/bin"
build=$work/build
REAL_NVCC=$(command -v nvcc)
export REAL_NVCC REAL_PATH=$PATH PATH=$work/bin:$PATH

cat >"$work/bin/nvcc" <<'END'
#!/bin/sh
case $1 in
  --version) echo "Cuda compilation tools, release $TOOLKIT, V$TOOLKIT.1" ;;
  --list-gpu-code) printf 'sm_%s\n' $KNOWN ;;
  *) [ -z "$BROKEN" ] && PATH=$REAL_PATH exec "$REAL_NVCC" "$@" ;;
esac
END
cat >"$work/bin/nvidia-smi" <<'END'
#!/bin/sh
[ -n "$CARDS" ] && printf '%s\n' $CARDS
END
chmod +x "$work"/bin/*
cat >"$work/arm.ini" <<'END'
[binaries]
c = 'cc'
pkgconfig = 'pkg-config'
[host_machine]
system = 'linux'
cpu_family = 'aarch64'
cpu = 'aarch64'
endian = 'little'
END

declare -A known=(
  [11.8]='50 61 70 75 80 86 87 89 90'
  [12.4]='50 61 70 75 80 86 87 89 90'
  [12.9]='50 61 70 75 80 86 87 89 90 100 101 103 120 121'
  [13.0]='75 80 86 87 88 89 90 100 110 103 120 121')
passed=0 failed=0

# expect TOOLKIT CARDS CODE MESSAGE COMMAND...: CODE is nvcc's targets, "none" or "error".
expect() {
  local code=error

  rm -rf "$build"
  if TOOLKIT=$1 KNOWN=${known[$1]} CARDS=$2 "${@:5}" -Dtests=disabled >"$work/log" 2>&1; then
    code=$(grep -m1 -- -gencode "$build/build.ninja" | grep -oP ',code=\K\w+' | xargs) || code=none
  fi
  if [[ $code == "$3" && $(<"$work/log") == *"$4"* ]]; then
    echo "ok CUDA $1, cards [$2], ${*:5}: $3" && passed=$((passed + 1))
  else
    tail -n 20 "$work/log"
    echo "not ok CUDA $1, cards [$2], ${*:5}: $code, not $3 with '$4'" && failed=$((failed + 1))
  fi
}

# As a package is configured: with no look at this machine's cards.
by_hand() {
  meson setup "$@" "$build" "$root"
}

expect 13.0 '' none 'finds no GPU' configure
expect 13.0 '9.0 8.6 9.0' 'sm_86 sm_90 compute_90' '' configure
expect 12.4 12.0 compute_90 'does not know architecture 120' configure
expect 12.9 '11.0 12.0' 'compute_103 sm_120 compute_120' '' configure
expect 13.0 6.1 none 'older than Turing' configure
expect 12.4 '6.1 8.9' 'sm_89 compute_89' 'It is left out' configure
expect 12.4 6.1 error 'older than Turing' configure -Dcuda=enabled
expect 11.8 8.6 none 'toolkit is 11.8, and 12.0 or later' configure
expect 11.8 8.6 error 'toolkit is 11.8, and 12.0 or later' configure -Dcuda=enabled
BROKEN=1 expect 12.4 8.6 none 'does not work' configure
expect 13.0 '' 'sm_120 sm_86 compute_120' '' by_hand -Dcuda-architectures=12.0,sm_86
expect 13.0 '' error 'takes numbers' by_hand -Dcuda-architectures=native
expect 13.0 '' 'sm_75 sm_80 sm_90 sm_100 sm_120 compute_120' '' by_hand
expect 12.4 '' 'sm_75 sm_80 sm_90 sm_87 compute_90' '' by_hand --cross-file "$work/arm.ini"
expect 13.0 '' 'sm_75 sm_80 sm_90 sm_100 sm_120 sm_87 sm_110 compute_120' '' \
  by_hand --cross-file "$work/arm.ini"

echo "$passed passed, $failed failed, 0 skipped"
((failed == 0))
