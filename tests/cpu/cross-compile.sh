#!/usr/bin/env bash
# Compiles the CPU back end and the jobs' functions for aarch64, with warnings as errors. Nothing is
# linked, so this machine's GLib headers serve if it is 64-bit and little-endian too.
#
# Usage: [CROSS_CC=COMPILER] tests/cpu/cross-compile.sh
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

compiler=${CROSS_CC:-aarch64-linux-gnu-gcc}
if ! command -v "$compiler" >/dev/null; then
  echo "There is no $compiler. Install gcc-aarch64-linux-gnu and libc6-dev-arm64-cross." >&2
  exit 1
fi
read -ra glib_flags < <(pkg-config --cflags glib-2.0)

for source in lib/cpu/{,simd/}*.c lib/{graph,jobs/*}/functions.c lib/jobs/*/*-cpu.c; do
  "$compiler" -std=gnu11 -O2 -Wall -Wextra -Wshadow -Werror -Wno-unused-parameter \
    -Wno-missing-field-initializers -DGCF_ISA=baseline -I. "${glib_flags[@]}" \
    -c "$source" -o /dev/null
done
echo "lib/cpu compiles for $("$compiler" -dumpmachine)."
