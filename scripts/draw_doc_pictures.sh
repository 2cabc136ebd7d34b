#!/usr/bin/env bash
# Draws the pictures of the chain's stages and of the report in docs/images/. The second needs Chromium.
set -euo pipefail
tpctrack=$(realpath "${1:?usage: scripts/draw_doc_pictures.sh TPCTRACK}")
images=$(realpath "$(dirname "$0")/../docs/images")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work" # pictures name their data, so its path stays short

"$tpctrack" generate pp --preset full-demo --collisions 3
for layer in clusters seeds pieces tracks; do
    "$tpctrack" run pp --screenshot "stage-$layer.png" --layers "sectors,$layer" \
        --view xy --zoom 1.12 --size 320x320 --theme light --panels off
done

"$tpctrack" generate pbpb --preset full-pbpb
"$tpctrack" run pbpb --qa -o out
# Its sandbox refuses to start as root, and the page is our own.
chromium --headless --no-sandbox --hide-scrollbars --user-data-dir=profile --window-size=1300,870 \
    --force-device-scale-factor=0.75 --screenshot=report.png "file://$work/out/report.html"
mv ./*.png "$images/"
