#!/usr/bin/env bash
# The walls within kernels/, and around it; docs/chain.md gives their reasons. Prints each rule that is breached with
# the lines that breach it, and fails if there are any. It first plants a breach of each rule in a copy of the sources.
set -euo pipefail
cd "$(dirname "$0")/.."

USERS=(io sim qa display standalone examples)
INCLUDE='^\s*#\s*include\s*["<]'

# forbid RULE PATTERN PATH...: no line of C under these paths may match. A path that is missing is a breach too.
forbid() {
    local found
    found=$(grep -rnP --include='*.'{c,h,cu,cc,hh} "$2" "${@:3}" 2>&1) || true
    if [[ -n $found ]]; then printf '%s:\n%s\n' "$1" "$found"; fi
}

forbid_includes() { forbid "$1" "$INCLUDE(\.\./|kernels/|$2)" "${@:3}"; }

breaches() (
    cd "$1/kernels"
    for stage in stages/*/; do
        forbid_includes 'no stage includes another' "stages/(?!${stage#stages/})" "$stage"
    done
    forbid_includes 'the physics includes no schedule, history or api' 'run/|history/|api/|backend/overlap\.h' stages track
    forbid 'the physics knows nothing of what the caller wants' '\bwants\s*\(|TPC_WANT_|\bTpcResult\b' stages track
    forbid_includes 'the history includes no schedule' 'run/' history
    forbid_includes 'track/ includes no stage' 'stages/' track
    forbid_includes 'what lies below track/ includes nothing above' 'run/|history/|stages/|track/' \
        context formats model backend detector math
    # A backend has rows of threads and events of queues, and launch_shapes.h names kernels.
    forbid 'the backend knows no detector' \
        '(?i:sector|cluster|pad.row)|TPC_(ROWS|PLANES)|\b(TpcEvent|TpcDetector|RowGeometry|Geometry)\b' \
        --exclude=launch_shapes.h backend
    find . -maxdepth 1 -type f ! -name CMakeLists.txt ! -name tpctrack.h ! -name tpctrack_host.h ! -name tpctrack_o2.h \
        -printf 'the top of kernels/ has only the declared headers:\n%P\n'

    folders=(*/)
    cd ..
    forbid_includes 'the rest includes only the declared headers' "$(IFS='|' && echo "${folders[*]}")" "${USERS[@]}"
)

copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
cp -r kernels "$copy"
for folder in "${USERS[@]}"; do mkdir "$copy/$folder"; done

# plant FILE LINE WORDS: with that line in that file, a rule with these words must be breached.
plant() {
    echo "$2" >"$copy/$1"
    local said
    said=$(breaches "$copy")
    rm "$copy/$1"
    if [[ $said == *"$3"* && $said == *planted* ]]; then return; fi
    echo "not caught: $2 in $1" >&2
    exit 1
}

plant kernels/stages/fit/planted.h '#include "stages/products.h"' 'includes another'
plant kernels/stages/fit/planted.h '#include "../merge/merge.h"' 'includes another'
for header in run/job.h history/recorder.h api/checks.h backend/overlap.h; do
    plant kernels/stages/planted.h "#include \"$header\"" 'no schedule, history or api'
done
plant kernels/track/sets/planted.c 'if (wants(job, 1))' 'caller wants'
plant kernels/stages/fit/planted.c 'TPC_WANT_HISTORY' 'caller wants'
plant kernels/stages/fit/planted.c 'TpcResult *result;' 'caller wants'
plant kernels/history/planted.c '#include "run/job.h"' 'history includes'
plant kernels/track/planted.h '#include "stages/fit/fit.h"' 'includes no stage'
plant kernels/model/planted.h '#include <track/sets/hit.h>' 'nothing above'
for name in first_sector TPC_ROWS TPC_PLANES TpcCluster TpcEvent; do
    plant kernels/backend/gpu/planted.cu "$name" 'no detector'
done
plant kernels/planted.c '' 'the top of kernels/'
plant qa/planted.c '#include "math/kalman.h"' 'the rest includes'

said=$(breaches .)
if [[ -z $said ]]; then exit; fi
echo "$said"
exit 1
