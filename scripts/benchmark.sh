#!/usr/bin/env bash
# Builds two git revisions, runs them in alternation, and compares them. While the speed is inconclusive it adds rounds.
# The exit status is that of compare.
set -euo pipefail

usage() {
    cat <<'END'
Usage: scripts/benchmark.sh [OPTION...] BASE [NEW] [-- OPTION OF RUN...]

BASE and NEW are git revisions; NEW defaults to HEAD.
  --data DATASET        what to track (default: a generated preset)
  --preset NAME         that preset (default: central)
  --rounds N            processes for each revision (default: 10)
  --max-rounds N        rounds are added up to this while the speed is inconclusive (default: 50)
  --runs N              timed runs in each (default: 3)
  --threshold PERCENT   the change of a time that counts
  --require WHAT        either, speed, physics or both (default: both)
  --markdown            print Markdown
  --junit FILE          write every check in JUnit's XML
  --json FILE           write the verdict and every check as JSON
  -o DIR                for builds, results and compare.html (default: build-benchmark)
OPTIONS in the environment goes to make, as in OPTIONS=-DTPC_HIP=off.
END
}

fail() {
    echo "benchmark.sh: $2" >&2
    exit "$1"
}

declare -A given=([--data]="" [--preset]=central [--rounds]=10 [--max-rounds]=50 [--runs]=3 [-o]=build-benchmark)
revisions=() run_options=() compare_options=(--require both)
while (($#)); do
    case $1 in
    -h | --help) usage && exit ;;
    --) shift && run_options=("$@") && break ;;
    --markdown) compare_options+=("$1") ;;
    --data | --preset | --rounds | --max-rounds | --runs | -o | --threshold | --require | --junit | --json)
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
for option in --rounds --max-rounds; do
    [[ ${given[$option]} =~ ^[1-9][0-9]*$ ]] || fail 2 "$option takes a whole number from 1"
done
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
run_round() {
    local order=(new base) side
    if (($1 % 2)); then order=(base new); fi
    for side in "${order[@]}"; do
        "${executable[$side]}" run "$data" --warmup 1 --runs "${given[--runs]}" --qa $(($1 == 1)) \
            -o "$work/$side/$1" "${run_options[@]}" >"$work/run.log" 2>&1 ||
            fail 3 "the $side revision failed: $(tail -n 3 "$work/run.log")"
    done
}

rm -rf "$work/base" "$work/new"
round=0 wanted=${given[--rounds]}
while ((round < wanted)); do
    while ((round < wanted)); do
        round=$((round + 1))
        echo "round $round of $wanted" >&2
        run_round "$round"
    done
    status=0
    "${executable[new]}" compare "$work/base" "$work/new" -o "$work" "${compare_options[@]}" \
        >"$work/compare.txt" 2>"$work/run.log" || status=$?
    # compare asks for more only if nothing else has failed. The noise may pass, so the rounds at most double at once.
    needed=$(sed -nE 's/.*speed is inconclusive: about ([0-9]+) .*/\1/p' "$work/run.log")
    wanted=$((${needed:-0} < 2 * round ? ${needed:-0} : 2 * round))
    wanted=$((wanted < given[--max-rounds] ? wanted : given[--max-rounds]))
done
cat "$work/compare.txt"
cat "$work/run.log" >&2
exit "$status"
