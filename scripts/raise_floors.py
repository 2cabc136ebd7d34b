#!/usr/bin/env python3
"""Tightens the floors of a sample in testdata/ to its present figures. It never loosens one. `make floors` runs it.

    scripts/raise_floors.py FOLDER...

Each folder has qa.json, and floors.json with the range that each figure must lie in.
"""

import json
import math
import sys
from pathlib import Path
from typing import Any

ROOM = 2  # standard errors that a floor leaves
HONEST_PULLS = (0.92, 1.08)  # no floor of a pull is tighter
STEPS = 100  # floors have two decimals


def tightened(least: float, most: float, figure: dict[str, Any]) -> tuple[float, float]:
    value, room = figure["value"], ROOM * figure["error"]
    low, high = value - room, value + room
    if figure["better"] == "near 1":
        low, high = min(low, 1 - room, HONEST_PULLS[0]), max(high, 1 + room, HONEST_PULLS[1])
    if figure["better"] in ("higher", "near 1"):
        least = max(least, math.floor(STEPS * low) / STEPS)
    if figure["better"] in ("lower", "near 1"):
        most = min(most, math.ceil(STEPS * high) / STEPS)
    return least, most


def raise_floors(folder: Path) -> bool:
    """Returns whether all figures keep their floors."""
    figures, floors = (json.loads((folder / name).read_text()) for name in ("qa.json", "floors.json"))
    kept, lines = True, []
    for key, (least, most) in floors.items():
        block, name = key.split(".")
        figure = figures[block][name]
        bounds = (least, most)
        if figure["value"] is not None and least <= figure["value"] <= most:
            bounds = tightened(least, most, figure)
        else:
            print(f"{folder}: {key} is {figure['value']}, outside {least} to {most}", file=sys.stderr)
            kept = False
        if bounds != (least, most):
            print(f"{folder}: {key} now lies within {bounds[0]} to {bounds[1]}")
        lines.append(f' "{key}": {json.dumps(bounds)}')
    (folder / "floors.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
    return kept


if __name__ == "__main__":
    outcomes = [raise_floors(Path(folder)) for folder in sys.argv[1:]]
    sys.exit(0 if all(outcomes) else 1)
