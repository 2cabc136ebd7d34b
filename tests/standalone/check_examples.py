"""Runs the Python examples on simulated pp collisions, and reads the TTree with uproot.
Usage: check_examples.py TPCTRACK"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import uproot

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def figures_of(example: str, folder: Path) -> dict[str, float]:
    picture = folder / f"{example}.png"
    lines = output_of(sys.executable, EXAMPLES / f"{example}.py", folder, picture).splitlines()
    assert picture.read_bytes().startswith(b"\x89PNG")
    return {name: float(value) for name, value in (line.split(": ") for line in lines)}


def check_tree(folder: Path) -> None:
    with uproot.open(folder / "tracks.0.root") as root, np.load(folder / "tracks.0.npz") as tracks:
        branches = root["tracks"].arrays(library="np")
        assert root["tracks"]["x"].num_baskets > 1
        np.testing.assert_array_equal(branches["nhits"], np.diff(tracks["hit_offset"]))
        for name in set(tracks) - {"format", "hit_offset"}:
            values = np.concatenate(branches[name]) if name.startswith("hit_") else branches[name]
            np.testing.assert_array_equal(values, tracks[name], err_msg=name, strict=True)


def check_round_trip(tpctrack: str, folder: Path) -> None:
    data = folder / "data"
    output_of(tpctrack, "generate", data, "--preset", "full-pp", "--collisions", "20")
    printed = output_of(sys.executable, EXAMPLES / "round_trip.py", data, folder, "--tpctrack", tpctrack)
    assert "compare with my_tracks exits with 1" in printed, printed
    ours, clusters, tracks = (
        json.loads((folder / run / "qa.json").read_text(encoding="utf-8"))
        for run in ("ours", "my_clusters", "my_tracks")
    )
    assert clusters["strict"]["eff_core"]["value"] > 95
    assert clusters["tracks"]["cluster_res_y_mm"]["value"] > 1.1 * ours["tracks"]["cluster_res_y_mm"]["value"]
    assert ours["strict"]["attached"]["value"] > 95
    assert abs(tracks["strict"]["attached"]["value"] - 50) < 3


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        tpctrack, data, folder = sys.argv[1], Path(name) / "data", Path(name) / "out"
        output_of(tpctrack, "generate", data, "--preset", "full-pp", "--as", "clusters")
        output_of(tpctrack, "run", data, "--tracks", "--tables", "--root", "-o", folder)
        check_tree(folder)
        check_round_trip(tpctrack, Path(name) / "round_trip")

        k0s = figures_of("k0s", folder)
        assert k0s["in the peak"] >= 5 + k0s["in sidebands as wide"], k0s
        assert abs(k0s["median mass"] - 0.4976) < 0.008, k0s

        assert figures_of("collisions", folder)["collisions"] >= 10

        bands = {line.split()[3]: value for line, value in figures_of("dedx_bands", folder).items()}
        assert 1.3 < bands["electrons"] / bands["pions"] < 1.8, bands
        assert bands["protons"] > 1.5 * bands["kaons"] > 2 * bands["pions"], bands

        split = figures_of("clones", folder)["split particles"]
        assert f"0 of {split:.0f} listed" in output_of(tpctrack, "explain", data, "--find", "split", "--limit", "0")
        print(f"the examples found {k0s['in the peak']:.0f} K0s and {split:.0f} split particles")


if __name__ == "__main__":
    main()
