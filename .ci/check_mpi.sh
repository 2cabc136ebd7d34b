#!/usr/bin/env bash
# Three processes under a real mpirun, joined by `merge`, must give what one process gives.
#
#   .ci/check_mpi.sh EXECUTABLE
set -euo pipefail
tpctrack=$(realpath "$1")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

"$tpctrack" generate data --preset demo --events 4 >/dev/null
options=(data --threads 1 --tracks --qa)
"$tpctrack" run "${options[@]}" -o single >/dev/null
mpirun --allow-run-as-root --oversubscribe -n 3 "$tpctrack" run "${options[@]}" --shard auto -o parts >/dev/null
test -f parts/shard.0/tracks.3.npz -a -f parts/shard.2/tracks.2.npz
"$tpctrack" merge -o joined parts >/dev/null

for file in tracks.{0,1,2,3}.npz histograms.root qa.json; do cmp "single/$file" "joined/$file"; done
diff <(grep -E '"(index|tracks|hash)"' single/run.json) <(grep -E '"(index|tracks|hash)"' joined/run.json)
echo "Three shards under mpirun give the files of one process."
