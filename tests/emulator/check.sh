#!/usr/bin/env bash
# check.sh BUILD ARCHITECTURE...: on the emulator, a build's HIP backend must give the CPU's bytes, both precompiled and
# under hipRTC. The build needs the targets tpctrack and tpctrack_emulator, and code for these architectures.
set -euo pipefail
build=$(realpath "$1")
shift
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"
export XDG_CACHE_HOME=$work/cache LD_LIBRARY_PATH=$build/emulator TPCTRACK_EMULATOR_CARD=$1
status=0

tpctrack() { "$build/tpctrack" "$@"; }

# Reports on the command in the remaining arguments, and shows its output if it fails.
check() {
    local title="$TPCTRACK_EMULATOR_CARD: $1" start=$SECONDS
    if "${@:2}" >log 2>&1; then
        echo "ok      $title ($((SECONDS - start)) s)"
    else
        echo "FAILED  $title"
        tail -n 20 log
        status=1
    fi
}

# One set of settings for both data sets, so that hipRTC compiles only once for them.
track() { tpctrack run "$@" --tracks --set compress=1; }

# shellcheck disable=SC2317 # check calls it
gives_the_cpus_tracks() {
    rm -rf hip
    track "$@" --backend hip -o hip && tpctrack diff "$1.cpu" hip && cmp {"$1.cpu",hip}/tracks.0.npz &&
        diff <(grep 'hash"' "$1.cpu/run.json") <(grep 'hash"' hip/run.json)
}

# With the sed script $2 applied to the listing of kernel $1, the selftest must end with status $3 and say $4.
# shellcheck disable=SC2317
finds_fault() {
    local outcome=0
    TPCTRACK_EMULATOR_EDIT="/<$1_entry>:/,/^\$/$2" tpctrack selftest --backend hip >said 2>&1 || outcome=$?
    cat said
    ((outcome == $3)) && grep -q "$4" said
}

# The selftest has pages, distortion and compression. These add the TRD and decompression, and run without the history.
{
    tpctrack generate trd --preset demo --collisions 1 --dndeta 100 --trd
    tpctrack convert trd --to compressed -o compressed --backend cpu
    for data in trd compressed; do track "$data" --backend cpu -o "$data.cpu"; done
} >log 2>&1 || { cat log; exit 1; }

for TPCTRACK_EMULATOR_CARD in "$@"; do
    for rtc in --rtc=0 --rtc=1; do
        # In an allocation of its own, a buffer's overrun shows.
        TPCTRACK_DEBUG=separate check "selftest $rtc" tpctrack selftest --backend hip "$rtc"
        # These make hipRTC compile once more, which is slow, so one card has to do.
        if [[ $rtc == --rtc=1 && $TPCTRACK_EMULATOR_CARD != "${*: -1}" ]]; then continue; fi
        for data in trd compressed; do check "$data $rtc" gives_the_cpus_tracks "$data" "$rtc"; done
    done
done

check "the selftest names the first stage that is wrong" \
    finds_fault fit_tracks s/v_fma_f32/v_mad_f32/ 3 "the final tracks are the first to differ"
check "an instruction that is lacking is named" \
    finds_fault plan_pages s/s_endpgm/s_unheard_of/ 70 "the instruction s_unheard_of is not emulated"
exit "$status"
