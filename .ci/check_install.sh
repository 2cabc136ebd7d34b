#!/usr/bin/env bash
# Builds the last commit from a clone, and uses it as installed by `make install` and from the Debian package, with the
# clone gone. The system is left as it is: the package is unpacked, and apt only says whether it could install it.
set -euo pipefail
repository=$(git -C "$(dirname "$0")" rev-parse --show-toplevel)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

git clone --quiet "file://$repository" clone
# The step "tests" has compiled it with every backend and fully optimised.
options="-DTPC_CUDA=off -DTPC_HIP=off -DCMAKE_BUILD_TYPE=None -DCMAKE_C_FLAGS=-Og"
make -C clone install DESTDIR="$scratch/staged" PREFIX=/opt/tpctrack OPTIONS="$options" >make.log || { cat make.log; exit 1; }
make -C clone deb >/dev/null
mv clone/build/tpctrack_*.deb package.deb
rm -rf clone
apt-get install --simulate --quiet=2 --no-install-recommends ./package.deb >/dev/null
dpkg-deb --extract package.deb unpacked

use_installation() (
    prefix=$1
    export PATH=$prefix/bin:$PATH PKG_CONFIG_PATH
    PKG_CONFIG_PATH=$(dirname "$(find "$prefix" -name tpctrack.pc)")
    cd "$(mktemp -d -p "$scratch")"

    tpctrack generate demo --preset full-demo --as pages >/dev/null
    tpctrack run demo --tracks --qa -o out >/dev/null
    for file in run.json tracks.0.npz histograms.root qa.json report.html; do test -s "out/$file"; done
    tpctrack run demo --screenshot view.png >/dev/null
    [[ $(file view.png) == *"PNG image"* ]]

    man --warnings -l "$prefix/share/man/man1/tpctrack.1" >manual.txt 2>warnings.txt
    grep -q -e --shard manual.txt
    diff /dev/null warnings.txt
    # shellcheck source=/dev/null
    source "$prefix/share/bash-completion/completions/tpctrack"
    [[ $(complete -p tpctrack) == *_tpctrack* ]]

    read -r -a flags < <(pkg-config --cflags --libs tpctrack)
    cc "$prefix/share/doc/tpctrack/examples/track_from_memory.c" "${flags[@]}" -lm -o example
    LD_LIBRARY_PATH=$(pkg-config --variable=libdir tpctrack) ./example >example.txt
    diff - example.txt <<<"track 0: 152 hits, pT = 2.0 GeV/c"
)

use_installation "$scratch/staged/opt/tpctrack"
use_installation "$scratch/unpacked/usr"
echo "The installation and the package both work."
