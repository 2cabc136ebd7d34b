#!/usr/bin/env bash
# Builds two git revisions, runs them in alternation, and compares them. While the speed is inconclusive it adds rounds.
# The exit status is that of compare, on the sample that did worst.
set -euo pipefail

usage() {
    cat <<'END'
Usage: scripts/benchmark.sh [OPTION...] BASE [NEW] [-- OPTION OF RUN...]

BASE and NEW are git revisions; NEW defaults to HEAD.
  --data DATASET        what to track (default: two generated samples, which run every stage)
  --preset NAME         track this generated preset instead
  --rounds N            processes for each revision (default: 10)
  --max-rounds N        rounds are added up to this while the speed is inconclusive (default: 50)
  --runs N              timed runs in each (default: 3)
  --threshold PERCENT   the change of a time that counts
  --accept FIGURE       a loss that is meant, as in compare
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

declare -A given=([--data]="" [--preset]="" [--rounds]=10 [--max-rounds]=50 [--runs]=3 [-o]=build-benchmark
    [--junit]="" [--json]="")
revisions=() run_options=() compare_options=(--require both)
while (($#)); do
    case $1 in
    -h | --help) usage && exit ;;
    --) shift && run_options=("$@") && break ;;
    --markdown) compare_options+=("$1") ;;
    --data | --preset | --rounds | --max-rounds | --runs | -o | --threshold | --accept | --require | --junit | --json)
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

# Each sample has a folder for its results, its data set, and options of run.
folders=() datasets=() settings=()

# add_generated FOLDER SETTINGS OPTION...: BASE makes it, so that no fault of NEW's is in the data. It is kept.
add_generated() {
    local folder=$1 sample_settings=$2 maker=base dataset
    shift 2
    [[ $1 != --preset ]] || offers "$2" || { maker=new && echo "BASE lacks the preset $2, so NEW generates it" >&2; }
    dataset=$work/samples/$(cksum <<<"${executable[$maker]##*/builds/} $*" | cut -d' ' -f1)
    [[ -e $dataset/generated.json ]] || "${executable[$maker]}" generate "$dataset" "$@" >&2
    folders+=("$folder") datasets+=("$dataset") settings+=("--threads 1 $sample_settings")
}

offers() { grep -qwF -e "$1" <<<"$("${executable[base]}" generate --help)"; }

both_take() {
    local side
    for side in base new; do "${executable[$side]}" run --print-settings --set "$1" &>/dev/null || return; done
}

left_out=()
add_default_samples() {
    local setting stages=""
    for setting in compress=1 remove_clusters=useless; do
        if both_take "$setting"; then stages+=" --set $setting"; else left_out+=("$setting"); fi
    done
    if offers full-run3; then
        add_generated "$work" "$stages" --preset full-run3 --collisions 2 --as pages
    elif offers full-pbpb; then
        left_out+=("distortions")
        add_generated "$work" "$stages" --preset full-pbpb --collisions 2 --as pages
    else
        left_out+=("the full simulation, and with it pages and distortions")
        add_generated "$work" "$stages" --preset central
    fi
    # Only the toy has a TRD.
    if offers --trd; then add_generated "$work/trd" "" --collisions 4 --dndeta 200 --trd; else left_out+=("the TRD"); fi
}

if [[ -n $data ]]; then
    folders=("$work") datasets=("$data") settings=("")
elif [[ -n ${given[--preset]} ]]; then
    add_generated "$work" "" --preset "${given[--preset]}"
else
    add_default_samples
fi

# The order swaps each round, so that a machine that drifts favours neither. Physics needs only one round, and the track
# files only stand in for what the QA of 0.2.0 did not store.
run_round() {
    local sample=$1 round=$2 order=(new base) side own
    if ((round % 2)); then order=(base new); fi
    read -ra own <<<"${settings[sample]}"
    if ((round == 1)); then own+=(--qa --tracks); fi
    for side in "${order[@]}"; do
        "${executable[$side]}" run "${datasets[sample]}" --warmup 1 --runs "${given[--runs]}" "${own[@]}" \
            -o "${folders[sample]}/$side/$round" "${run_options[@]}" >"$work/run.log" 2>&1 ||
            fail 3 "the $side revision failed: $(tail -n 3 "$work/run.log")"
    done
}

# Sets `status` to that of compare.
judge() {
    local sample=$1 folder=${folders[$1]} round=0 wanted=${given[--rounds]} needed
    while ((round < wanted)); do
        while ((round < wanted)); do
            round=$((round + 1))
            echo "round $round of $wanted" >&2
            run_round "$sample" "$round"
        done
        status=0
        "${executable[new]}" compare "$folder/base" "$folder/new" -o "$folder" --junit "$folder/compare.xml" \
            --json "$folder/compare.json" "${compare_options[@]}" >"$folder/compare.txt" 2>"$work/run.log" || status=$?
        # compare asks for more only if nothing else has failed. The noise may pass, so the rounds at most double.
        needed=$(sed -nE 's/.*speed is inconclusive: about ([0-9]+) .*/\1/p' "$work/run.log")
        wanted=$((${needed:-0} < 2 * round ? ${needed:-0} : 2 * round))
        wanted=$((wanted < given[--max-rounds] ? wanted : given[--max-rounds]))
    done
    cat "$work/run.log" >&2
}

# A regression is worse than any other failure. The deciding sample gives --junit and --json, and is
# printed where it is seen first: last on a terminal, and first in Markdown.
rm -rf "$work"/{base,new,trd,compare.xml,compare.json}
deciding=0 verdict=0
for sample in "${!folders[@]}"; do
    judge "$sample"
    if ((status && verdict != 1 && (status == 1 || !verdict))); then deciding=$sample verdict=$status; fi
done
for stage in "${left_out[@]}"; do printf 'Left out, since a revision lacks it: %s.\n\n' "$stage"; done
order=("$deciding")
for sample in "${!folders[@]}"; do
    ((sample != deciding)) || continue
    if [[ ${compare_options[*]} == *--markdown* ]]; then order+=("$sample"); else order=("$sample" "${order[@]}"); fi
done
for sample in "${order[@]}"; do cat "${folders[sample]}/compare.txt"; done
for report in --junit:xml --json:json; do
    file=${folders[deciding]}/compare.${report#*:} copy=${given[${report%:*}]}
    [[ -z $copy || ! -e $file || $file -ef $copy ]] || cp "$file" "$copy" || fail 2 "cannot write $copy"
done
exit "$verdict"
