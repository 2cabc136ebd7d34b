#!/usr/bin/env bash
# Installs the packages of the given groups that are missing, with apt or dnf, through sudo when not root.
#
#   scripts/packages.sh build display test hip emulator fuzz ci
#   scripts/packages.sh --explain build       only says which are missing, and how to install them
set -euo pipefail

declare -A groups=(
    [build]="build-essential cmake pkg-config zlib1g-dev libpng-dev libjansson-dev"
    [display]="libglfw3-dev libglew-dev libegl-dev libcglm-dev libfreetype-dev libegl-mesa0 libgl1-mesa-dri
               fonts-dejavu-core fonts-inter"
    [test]="check git python3-numpy xvfb xauth xdotool"
    [hip]="hipcc libamdhip64-dev librocprim-dev"
    [emulator]="libhsa-runtime-dev llvm-15"
    [fuzz]="clang libclang-rt-dev libomp-dev"
    [ci]="file man-db dpkg-dev clang-format clang-tidy libomp-dev shellcheck python3-venv openmpi-bin"
)

# AlmaLinux, RHEL and Fedora. Several of the viewer's, and xdotool, are in EPEL; HIP's are in AMD's repository.
declare -A dnf_groups=(
    [build]="gcc gcc-c++ make cmake pkgconf-pkg-config zlib-devel libpng-devel jansson-devel"
    [display]="glfw-devel glew-devel libglvnd-devel cglm-devel freetype-devel mesa-libEGL mesa-dri-drivers
               dejavu-sans-fonts"
    [test]="check-devel git python3-numpy xorg-x11-server-Xvfb xorg-x11-xauth xdotool"
    [hip]="hipcc hip-devel rocprim-devel"
    [emulator]="hsa-rocr-devel rocm-llvm"
    [fuzz]="clang compiler-rt libomp-devel"
    [ci]="file man-db clang-tools-extra libomp-devel ShellCheck openmpi"
)

manager=
if command -v apt-get >/dev/null; then manager='apt-get'; elif command -v dnf >/dev/null; then manager=dnf; fi
explain=
if [[ ${1:-} == --explain ]]; then
    explain=yes
    shift
fi

wanted=()
for group in "$@"; do
    [[ -v groups[$group] ]] || { echo "$0: there is no group '$group'; the groups are ${!groups[*]}" >&2; exit 2; }
    list=${groups[$group]}
    if [[ $manager == dnf ]]; then list=${dnf_groups[$group]:-}; fi
    read -r -d '' -a names <<<"$list" || true
    wanted+=("${names[@]}")
done

if [[ ! $manager ]]; then
    echo "This system has neither apt nor dnf. Please see that it has the equivalents of: ${wanted[*]}"
    exit 0
fi

is_installed() {
    if [[ $manager == dnf ]]; then
        rpm -q --whatprovides "$1" >/dev/null
    else
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed* ]]
    fi
}

missing=()
for name in "${wanted[@]}"; do
    is_installed "$name" || missing+=("$name")
done
((${#missing[@]})) || exit 0
if [[ $explain ]]; then
    echo "These packages are missing: ${missing[*]}"
    echo "To install them, run: scripts/packages.sh $*"
    exit 0
fi

as_root=()
if ((EUID != 0)); then
    command -v sudo >/dev/null || { echo "There is no sudo. As root, run: $manager install ${missing[*]}" >&2; exit 1; }
    as_root=(sudo)
fi
echo "Installing missing packages${as_root[*]:+ through sudo}: ${missing[*]}"
if [[ $manager == dnf ]]; then
    # Development packages are in the repository CRB, which is off by default. One that no repository has is passed over.
    options=(--setopt=strict=0)
    if [[ $(dnf -q repolist --all crb) == *crb* ]]; then options+=(--enablerepo=crb); fi
    "${as_root[@]}" dnf -q install -y "${options[@]}" "${missing[@]}"
    for name in "${missing[@]}"; do
        is_installed "$name" || echo "No enabled repository has $name; it may be in EPEL (dnf install epel-release)." >&2
    done
    exit 0
fi
apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600 -o Dpkg::Use-Pty=0)
"${apt[@]}" update || echo "The package lists could not all be updated; trying with those that are here." >&2
"${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null
