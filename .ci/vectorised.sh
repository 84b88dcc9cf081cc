#!/usr/bin/env bash
# Checks that the compiler vectorised the CPU's loops over the pointwise functions named below. A
# small change to a function can stop that, and no result would show it.
#
# Usage: .ci/vectorised.sh BUILD-FOLDER      of an optimised build for x86-64
set -euo pipefail

functions=(luma_{1,2,3,4,8} float_luma powers weighted_score blend darken {to,from}_grid
  rl_{guess,ratio,step} solve tv_{first,later} place split lay lay_sharp mirror_colours shrink flow)

vectorised=$(objdump -d "$1/lib/libgcf-avx2.a" |
  awk '/>:$/ { name = $2 } /\tv(add|sub|mul|div|fn?m(add|sub)...)ps .*ymm/ { print name }')
status=0
for function in "${functions[@]}"; do
  if [[ $vectorised != *"<run_$function>"* ]]; then
    echo "The loop over gcf_${function}_at() has no AVX2 arithmetic." >&2
    status=1
  fi
done
exit "$status"
