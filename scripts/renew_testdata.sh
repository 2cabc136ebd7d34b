#!/usr/bin/env bash
# Renews testdata/: the samples, and the hashes and the QA figures that the tests expect of them. `make testdata` runs it.
set -euo pipefail
tpctrack=$(realpath "${1:?usage: scripts/renew_testdata.sh TPCTRACK}")
testdata=$(dirname "$0")/../testdata
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# renew FOLDER OPTION...: a map is too large to keep, so the tests generate it again.
renew() {
    local folder=$1
    shift
    rm -rf "$work/sample" "$work/out"
    "$tpctrack" generate "$work/sample" "$@" >/dev/null
    # The tests have none of these.
    rm "$work/sample/dEdxCalibContainer.dump" "$work/sample/tpctransformhelper.dump"
    grep -q '"distortion": true' "$work/sample/generated.json" || rm "$work/sample/tpctransform.dump"
    gzip -9n "$work/sample/event.0.dump" "$work/sample/settings.dump"
    "$tpctrack" run "$work/sample" --backend cpu --set compress=1 --set remove_clusters=useless --qa -o "$work/out" | sed -n '/^QA/,/^Results/{/^Results/!p}'
    mkdir -p "$folder/sample"
    cp "$work"/sample/*.gz "$work/sample/generated.json" "$folder/sample/"
    cp "$work/out/qa.json" "$folder/qa.json"
    sed -nE '0,/"hash"/s/^ *"hash": "([0-9a-f]+)".*/\1/p' "$work/out/run.json" >"$folder/hash.txt"
}

renew "$testdata" --preset full-demo --collisions 8 --seed 7
renew "$testdata/bent" --preset bent-demo --collisions 11 --seed 7
echo "'git diff testdata' shows which hashes and figures moved."
