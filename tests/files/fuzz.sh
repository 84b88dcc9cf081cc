#!/usr/bin/env bash
# Fuzzes the text and NPY parsers side by side under ASan and UBSan. Needs clang and libFuzzer.
# Usage: tests/files/fuzz.sh SECONDS [FOLDER]
# FOLDER keeps the corpora, logs and findings between runs.
set -euo pipefail

seconds=${1:?usage: fuzz.sh SECONDS [FOLDER]}
root=$(cd "$(dirname "$0")/../.." && pwd)
work=${2:-$root/build/fuzz}
read -ra glib <<<"$(pkg-config --cflags --libs gio-2.0)"
mkdir -p "$work/text-corpus" "$work/npy-corpus"
cd "$work"

build() {
  clang -g -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -I"$root" \
    "$root"/{tests/files/fuzz,lib/error,lib/kernel/doubles,lib/kernel/taps}.c \
    "$root"/lib/files/{dialect,lexer,npy,reader,samples,text}.c "${glib[@]}" -lm "$@"
}

seed_text() {
  local n=0 text
  for text in '1 2 1; 2 4 2 | 1/2 2e-3 .5f; -1 +2 3.' \
    '\xef\xbb\xbfTitle 1\r\n0,5;"1,25";\r\n\xe2\x88\x921;2; # note\r\n' \
    'k = np.array([[[1., 2.],\n [3., 4.]]], dtype=float32)' 'h = [1 2 ... % note\n3 4];' \
    ',0,1,2\n#N/A,nan,"",1\n' '1\t\t2\xc2\xa0\n3,024\t4\t\n'; do
    printf '%b' "$text" >"text-corpus/seed-$n"
    n=$((n + 1))
  done
}

seed_npy() {
  local n=0 fields
  for fields in "<f2 False 2,3,4" ">i8 True 1,2,3" "|b1 False 48," "<f4 True 2,2,1,3"; do
    read -r type order shape <<<"$fields"
    printf '\x93NUMPY\x01\x00\x46\x00%-70s%048d' \
      "{'descr': '$type', 'fortran_order': $order, 'shape': ($shape), }" 1 \
      >"npy-corpus/seed-$n"
    n=$((n + 1))
  done
}

fuzz() {
  local status=0
  G_DEBUG=fatal-warnings G_SLICE=always-malloc "./fuzz-$1" "$1-corpus" -max_total_time="$seconds" \
    -max_len=1024 -timeout=60 -artifact_prefix="$1-" >"$1.log" 2>&1 || status=$?
  if ((status == 0)); then
    echo "$1: $(tail -n 1 "$1.log"), no findings"
  else
    echo "$1: a finding; see $work/$1.log"
  fi
  return "$status"
}

build -o fuzz-text
build -o fuzz-npy -DFUZZ_NPY
seed_text
seed_npy

status=0
fuzz text &
fuzz npy || status=$?
wait $! || status=$?
exit "$status"
