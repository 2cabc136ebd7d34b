#!/usr/bin/env bash
# Installs the Debian or Ubuntu packages of the given groups that are missing, through sudo when not root.
#
#   scripts/packages.sh build display test hip fuzz ci
set -euo pipefail

declare -A groups=(
    [build]="build-essential cmake pkg-config zlib1g-dev libpng-dev libjansson-dev"
    [display]="libglfw3-dev libglew-dev libegl-dev libcglm-dev libfreetype-dev libegl-mesa0 libgl1-mesa-dri
               fonts-dejavu-core fonts-inter"
    [test]="check git python3-numpy xvfb xauth xdotool"
    [hip]="hipcc libamdhip64-dev librocprim-dev"
    [fuzz]="clang libclang-rt-dev libomp-dev"
    [ci]="file man-db dpkg-dev clang-format clang-tidy libomp-dev shellcheck python3-venv openmpi-bin"
)

wanted=()
for group in "$@"; do
    [[ -v groups[$group] ]] || { echo "$0: there is no group '$group'; the groups are ${!groups[*]}" >&2; exit 2; }
    read -r -d '' -a names <<<"${groups[$group]}" || true
    wanted+=("${names[@]}")
done

if ! command -v apt-get >/dev/null; then
    echo "This system has no apt. Please see that it has the equivalents of: ${wanted[*]}"
    exit 0
fi

missing=()
for name in "${wanted[@]}"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$name" 2>/dev/null) == installed* ]] || missing+=("$name")
done
((${#missing[@]})) || exit 0

as_root=()
if ((EUID != 0)); then
    command -v sudo >/dev/null || { echo "There is no sudo. As root, run: apt-get install ${missing[*]}" >&2; exit 1; }
    as_root=(sudo)
fi
echo "Installing missing packages${as_root[*]:+ through sudo}: ${missing[*]}"
apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600 -o Dpkg::Use-Pty=0)
"${apt[@]}" update || echo "The package lists could not all be updated; trying with those that are here." >&2
"${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null
