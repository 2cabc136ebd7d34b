"""What the examples share: their command line, the tables of an output folder, and tracks as helices.

Each example reads the folder of `tpctrack run DATASET --tracks --tables -o FOLDER`, prints its figures and saves a
picture. They need NumPy and Matplotlib."""

import argparse
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
CURVATURE_PER_KG = 0.000299792458  # 1/cm, per q/pT


def arguments(description: str | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", type=Path, help="the output of tpctrack run --tracks --tables")
    parser.add_argument("picture", type=Path, help="the file to draw, such as plot.png")
    return parser.parse_args()


def record(folder: Path) -> Any:
    return json.loads((folder / "run.json").read_text(encoding="utf-8"))


def events(folder: Path, name: str) -> Iterator[dict[str, Array]]:
    """The table `name` of each event."""
    for event in record(folder)["events"]:
        with np.load(folder / f"{name}.{event['index']}.npz") as archive:
            yield dict(archive)


def hits(tracks: dict[str, Array]) -> Array:
    """The number that each track accepts."""
    accepted = np.concatenate([[0], np.cumsum(tracks["hit_state"] & 1, dtype=np.int64)])
    return np.diff(accepted[tracks["hit_offset"]])


def momentum(tracks: dict[str, Array]) -> Array:
    return np.hypot(1, tracks["param"][:, 3]) / np.maximum(abs(tracks["param"][:, 4]), 1e-3)


@dataclass
class Helices:
    """Tracks in the nominal field, without material. Points in the x-y plane are complex numbers x + iy."""

    start: Array
    centre: Array
    radius: Array  # positive if it turns counterclockwise
    z: Array
    tgl: Array
    pt: Array

    @staticmethod
    def of(tracks: dict[str, Array], chosen: Array, bz: float) -> "Helices":
        y, z, snp, tgl, qpt = np.moveaxis(tracks["param"][chosen].astype(float), -1, 0)
        alpha = tracks["alpha"][chosen]
        start = (tracks["x"][chosen] + 1j * y) * np.exp(1j * alpha)
        radius = -1 / (CURVATURE_PER_KG * bz * qpt)
        return Helices(start, start + 1j * radius * np.exp(1j * (alpha + np.arcsin(snp))), radius, z, tgl, 1 / abs(qpt))

    def nearest(self, point: Array) -> tuple[Array, Array]:
        """The z and the momentum vector at the closest approach to a point."""
        turn = np.angle((point - self.centre) / (self.start - self.centre))
        heading = np.angle(1j * self.radius * (point - self.centre))
        vector = np.stack([np.cos(heading), np.sin(heading), self.tgl], axis=-1) * self.pt[..., None]
        return self.z + self.tgl * self.radius * turn, vector
