#!/usr/bin/env bash
# Draws the pictures of the chain's stages, the flat view, the collisions and the report in docs/images/. The last two
# need Matplotlib and Chromium.
set -euo pipefail
tpctrack=$(realpath "${1:?usage: scripts/draw_doc_pictures.sh TPCTRACK}")
images=$(realpath "$(dirname "$0")/../docs/images")
examples=$(realpath "$(dirname "$0")/../examples")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work" # pictures name their data, so its path stays short

"$tpctrack" generate pp --preset full-demo --collisions 3
for layer in clusters seeds pieces tracks; do
    "$tpctrack" run pp --screenshot "stage-$layer.png" --layers "sectors,$layer" \
        --view xy --zoom 1.12 --size 320x320 --theme light --panels off
done

"$tpctrack" generate demo --preset full-demo --as pages --truth
"$tpctrack" run demo --screenshot flat-view.png --size 1280x720 --view flat --select split --pair 2

"$tpctrack" generate bent --preset full-bent
"$tpctrack" run bent --tracks -o found
python3 "$examples/collisions.py" found collisions.png
# With 64 colours it is a fifth as large.
python3 -c 'from PIL import Image; Image.open("collisions.png").convert("RGB").quantize(64).save("collisions.png")'

"$tpctrack" generate pbpb --preset full-pbpb
"$tpctrack" run pbpb --qa -o out
# Its sandbox refuses to start as root, and the page is our own.
chromium --headless --no-sandbox --hide-scrollbars --user-data-dir=profile --window-size=1300,870 \
    --force-device-scale-factor=0.75 --screenshot=report.png "file://$work/out/report.html"
mv ./*.png "$images/"
