#!/usr/bin/env bash
# Includes within kernels/ point one way: chain -> stages -> track -> model -> what lies below them.
# No stage includes another. Prints the includes that break this, and fails if there are any.
set -euo pipefail
cd "$(dirname "$0")/../kernels"

status=0
# The files under the paths $2... may include nothing whose path begins with the regular expression $1.
forbid() {
    if grep -rnP "^\s*#\s*include\s*[\"<](\.\./|kernels/|$1)" "${@:2}"; then status=1; fi
}

for stage in stages/*/; do forbid "run/|stages/(?!${stage#stages/})" "$stage"; done
forbid 'run/|stages/' track
forbid 'run/|stages/|track/' formats model backend detector math

# The rest of the project, tests apart, includes of kernels/ only the headers at its top.
folders=(*/)
private=$(IFS='|' && echo "${folders[*]}")
(cd .. && forbid "$private" io sim qa display standalone examples && exit "$status") || status=1
exit "$status"
