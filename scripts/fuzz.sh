#!/usr/bin/env bash
# Runs libFuzzer with ASan and UBSan on the named parsers of tests/support/parsers.c, or on all, one after the other.
#
#   scripts/fuzz.sh SECONDS [PARSER...]
#
# Inputs that reach new code are kept in build-fuzz/corpus, and one that fails in build-fuzz/work/PARSER.
set -euo pipefail
cd "$(dirname "$0")/.."
seconds=${1:?usage: $0 SECONDS [PARSER...]}
shift
fuzz=$PWD/build-fuzz

scripts/packages.sh build test fuzz
rm -rf "$fuzz/work"
mkdir -p "$fuzz/work"
TPCTRACK_KEEP_SEEDS=$fuzz/work make test SUITE=parsers PACKAGES=no
cmake -S . -B "$fuzz" -DCMAKE_C_COMPILER=clang -DTPC_FUZZ=ON -DTPC_CUDA=off -DTPC_HIP=off -DTPC_DISPLAY=off >/dev/null
cmake --build "$fuzz" -j "${JOBS:-$(nproc)}" --target tpctrack_fuzz >/dev/null

cd "$fuzz/work"
(($#)) || set -- *
status=0
for parser in "$@"; do
    corpus=$fuzz/corpus/$parser
    mkdir -p "$corpus"
    # A first byte of 0 stands for a whole file; large seeds are only changed in place.
    if (($(stat -c %s "$parser/seed") < 32000)); then cat <(printf '\0') "$parser/seed" >"$corpus/whole"; fi
    for kind in 1 2; do printf "\\$kind%027d" 0 >"$corpus/changes$kind"; done
    if (cd "$parser" && OMP_NUM_THREADS=1 "$fuzz/tpctrack_fuzz" -max_total_time="$seconds" -max_len=32768 -timeout=60 \
        -close_fd_mask=3 "$corpus" >log 2>&1); then
        echo "$parser: $(tail -n 1 "$parser/log")"
    else
        echo "$parser FAILED; see $PWD/$parser/log"
        status=1
    fi
done
exit "$status"
