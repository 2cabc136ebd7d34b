"""Judges your own clusters and tracks from Python: writes a data set's tables, edits them, and hands them back.

The stand-in for a cluster finder drops the faintest clusters and blurs the rest. The stand-in for a tracker keeps only
the inner half of each track, and writes just the arrays that a track file needs. It needs NumPy."""

import argparse
import shutil
import subprocess
from pathlib import Path

import numpy as np

FAINTEST_PEAK = 6  # ADC counts
BLUR = 0.2  # pads


def edit_clusters(ours: Path, mine: Path, event: int) -> Path:
    with np.load(ours / f"clusters.{event}.npz") as table:
        clusters = dict(table)
    # A sector of -1 drops a cluster and leaves the others their numbers, so the truth still fits.
    clusters["sector"][clusters["qmax"] < FAINTEST_PEAK] = -1
    clusters["pad"] = np.maximum(clusters["pad"] + np.random.default_rng(1).normal(0, BLUR, len(clusters["pad"])), 0)
    path = mine / f"clusters.{event}.npz"
    np.savez(path, **clusters)
    # The record leads to the data set's field and calibration.
    for name in f"truth.{event}.npz", "run.json":
        shutil.copy(ours / name, mine)
    return path


def edit_tracks(ours: Path, mine: Path, event: int) -> Path:
    with np.load(ours / f"tracks.{event}.npz") as table:
        tracks = dict(table)
    offset = tracks["hit_offset"].astype(np.int64)
    lengths = np.diff(offset)
    halves = (lengths + 1) // 2
    kept = np.arange(offset[-1]) < np.repeat(offset[:-1] + halves, lengths)
    path = mine / f"tracks.{event}.npz"
    np.savez(
        path,
        x=tracks["x"],
        alpha=tracks["alpha"],
        param=tracks["param"],
        time0=tracks["time0"],
        hit_offset=np.concatenate([[0], np.cumsum(halves)]),
        hit_cluster=tracks["hit_cluster"][kept],
        hit_state=tracks["hit_state"][kept] & 1,
    )
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path, help="a data set with truth")
    parser.add_argument("folder", type=Path, help="where the tables and the three runs go")
    parser.add_argument("--event", type=int, default=0)
    parser.add_argument("--tpctrack", default="tpctrack", help="the executable")
    options = parser.parse_args()
    ours, mine = options.folder / "ours", options.folder / "mine"
    mine.mkdir(parents=True, exist_ok=True)

    def run(*words: str | Path) -> None:
        command = [options.tpctrack, "run", *words, "--qa", "--first", str(options.event), "--count", "1"]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

    run(options.dataset, "--tracks", "--tables", "-o", ours)
    run(edit_clusters(ours, mine, options.event), "-o", options.folder / "my_clusters")
    run(options.dataset, "--given", edit_tracks(ours, mine, options.event), "-o", options.folder / "my_tracks")
    for name in "my_clusters", "my_tracks":
        status = subprocess.run([options.tpctrack, "compare", ours, options.folder / name], check=False).returncode
        print(f"compare with {name} exits with {status}")


if __name__ == "__main__":
    main()
