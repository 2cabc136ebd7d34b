#!/usr/bin/env bash
# Stores what a release writes, as VERSION.tar.gz beside this script. The suite `release` checks that all of it still
# opens. Run it once with each release's own executable, and never renew an archive.
set -euo pipefail
tpctrack=$(realpath "${1:?usage: testdata/release/store.sh TPCTRACK}")
here=$(realpath "$(dirname "$0")")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

"$tpctrack" generate data --events 2 --collisions 1 --dndeta 5 --trd --seed 5
"$tpctrack" run --print-settings --set min_hits=12 >settings.conf
run() { "$tpctrack" run data --backend cpu --config settings.conf --tracks "$@" >/dev/null; }
run --qa -o whole
run --qa --shard 0/2 -o part0
run --qa --shard 1/2 -o part1
run --count 1 --dump-stages -o stages
# No command reads these. Of a shard, `merge` checks the ROOT file too.
rm ./*/report.html whole/histograms.root
version=$(sed -nE 's/^ "version": "(.*)",$/\1/p' whole/run.json)
tar --sort=name --owner=0 --group=0 --numeric-owner --mtime=@0 -c ./* | gzip -9n >"$here/$version.tar.gz"
