#!/usr/bin/env bash
# Builds two git revisions, runs them in alternation, and compares them. The exit status is that of compare.
set -euo pipefail

usage() {
    cat <<'END'
Usage: scripts/benchmark.sh [OPTION...] BASE [NEW] [-- OPTION OF RUN...]

BASE and NEW are git revisions; NEW defaults to HEAD.
  --data DATASET        what to track (default: a generated preset)
  --preset NAME         that preset (default: central)
  --rounds N            processes for each revision (default: 10)
  --runs N              timed runs in each (default: 3)
  --threshold PERCENT   the change of a time that counts
  --require WHAT        either, speed, physics or both (default: both)
  --markdown            print Markdown
  -o DIR                for builds, results and compare.html (default: build-benchmark)
OPTIONS in the environment goes to make, as in OPTIONS=-DTPC_HIP=off.
END
}

fail() {
    echo "benchmark.sh: $2" >&2
    exit "$1"
}

declare -A given=([--data]="" [--preset]=central [--rounds]=10 [--runs]=3 [-o]=build-benchmark)
revisions=() run_options=() compare_options=(--require both)
while (($#)); do
    case $1 in
    -h | --help) usage && exit ;;
    --) shift && run_options=("$@") && break ;;
    --markdown) compare_options+=("$1") ;;
    --data | --preset | --rounds | --runs | -o | --threshold | --require)
        [[ -n ${2:-} ]] || fail 2 "$1 needs a value"
        if [[ -v given[$1] ]]; then given[$1]=$2; else compare_options+=("$1" "$2"); fi
        shift
        ;;
    -*) fail 2 "there is no option $1; see --help" ;;
    *) revisions+=("$1") ;;
    esac
    shift
done
((${#revisions[@]} == 1 || ${#revisions[@]} == 2)) || fail 2 "name one or two revisions; see --help"
[[ ${given[--rounds]} =~ ^[1-9][0-9]*$ ]] || fail 2 "--rounds takes a whole number from 1"
work=${given[-o]} data=${given[--data]}
[[ -z $data || -e $data ]] || fail 2 "there is no data set $data"
[[ -e $work/builds || -z $(ls -A "$work" 2>/dev/null) ]] || fail 2 "$work is not empty, nor an earlier benchmark's"

commit_of() { git rev-parse --verify --quiet "$1^{commit}" || fail 2 "$1 is not a git revision"; }

# Prints the executable's path. A build is kept for the next benchmark of its commit.
build() {
    local tree=$work/builds/$1
    echo "building $1" >&2
    mkdir -p "$tree"
    git -C "$(git rev-parse --show-toplevel)" archive "$1" | tar -x -C "$tree" || fail 3 "cannot unpack $1"
    make -C "$tree" BUILD=build >"$tree.log" 2>&1 || fail 3 "$1 does not build; see $tree.log"
    echo "$tree/build/tpctrack"
}

base=$(commit_of "${revisions[0]}")
new=$(commit_of "${revisions[1]:-HEAD}")
declare -A executable
executable[base]=$(build "$base")
executable[new]=$(build "$new")
if [[ -z $data ]]; then
    data=$work/data
    "${executable[new]}" generate "$data" --preset "${given[--preset]}" >&2
fi

# The order swaps each round, so that a machine that drifts favours neither. Physics needs only one round.
rm -rf "$work/base" "$work/new"
for ((round = 1; round <= given[--rounds]; round++)); do
    echo "round $round of ${given[--rounds]}" >&2
    if ((round % 2)); then order=(base new); else order=(new base); fi
    for side in "${order[@]}"; do
        "${executable[$side]}" run "$data" --warmup 1 --runs "${given[--runs]}" --qa $((round == 1)) \
            -o "$work/$side/$round" "${run_options[@]}" >"$work/run.log" 2>&1 ||
            fail 3 "the $side revision failed: $(tail -n 3 "$work/run.log")"
    done
done
"${executable[new]}" compare "$work/base" "$work/new" -o "$work" "${compare_options[@]}"
