#!/usr/bin/env bash
# Renews testdata/: the sample, and the hash and the QA figures that the tests expect of it. `make testdata` runs it.
set -euo pipefail
tpctrack=$(realpath "${1:?usage: scripts/renew_testdata.sh TPCTRACK}")
testdata=$(dirname "$0")/../testdata
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

"$tpctrack" generate "$work/sample" --preset full-demo --collisions 8 --seed 7 >/dev/null
gzip -9n "$work"/sample/*.dump
"$tpctrack" run "$work/sample" --backend cpu --qa -o "$work/out" | sed -n '/^QA/,/^Results/{/^Results/!p}'
mkdir -p "$testdata/sample"
cp "$work"/sample/* "$testdata/sample/"
cp "$work/out/qa.json" "$testdata/qa.json"
sed -nE '0,/"hash"/s/^ *"hash": "([0-9a-f]+)".*/\1/p' "$work/out/run.json" >"$testdata/hash.txt"
echo "The hash is now $(cat "$testdata/hash.txt"); 'git diff testdata' shows which figures moved."
