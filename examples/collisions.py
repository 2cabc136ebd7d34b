"""The collisions that were found in the first event, over the tracks that show them. It uses no truth.

A track meets the beam line at a z that depends on the time that one assumes: it is a line in time and z, which rises on
side A and falls on side C. The lines of a collision's primaries cross at its vertex."""

import common
import matplotlib.pyplot as plt
import numpy as np
from common import Array, Helices
from matplotlib.collections import LineCollection

LEAST_HITS, LEAST_PT, MOST_MISS = 70, 0.3, 3  # GeV/c and cm
MOST_Z = 20  # cm
MOST_BINS = 600  # that the picture shows
SIDES = ((1, "side A", "#0072b2"), (-1, "side C", "#e69f00"))


def pointing_times(tracks: dict[str, Array], side: int, bz: float, velocity: float) -> Array:
    """For each likely primary on a side, the collision time at which it points to z = 0."""
    stiff = abs(tracks["param"][:, 4]) < 1 / LEAST_PT
    chosen = np.flatnonzero((common.hits(tracks) >= LEAST_HITS) & stiff & (tracks["side"] == side))
    helices = Helices.of(tracks, chosen, bz)
    z, _ = helices.nearest(np.zeros(len(chosen), complex))
    times: Array = tracks["time0"][chosen] - side * z / velocity
    return times[abs(abs(helices.centre) - abs(helices.radius)) < MOST_MISS]


def main() -> None:
    args = common.arguments(__doc__)
    detector = common.record(args.folder)["detector"]
    tracks, found = next(common.events(args.folder, "tracks")), next(common.events(args.folder, "collisions"))
    print(f"collisions: {len(found['time0'])}\ntracks that name one: {found['tracks'].sum()}")
    reach = MOST_Z / detector["drift_velocity"]
    first = min(found["time0"], default=0) - reach
    last = min(max(found["time0"], default=0) + reach, first + MOST_BINS)

    _, (counts, lines) = plt.subplots(2, sharex=True, figsize=(8, 4.4), height_ratios=(2, 3), layout="constrained")
    for side, name, colour in SIDES:
        times = pointing_times(tracks, side, detector["bz"], detector["drift_velocity"])
        counts.hist(times, bins=np.arange(first, last, 1), histtype="stepfilled", color=colour, alpha=0.8, label=name)
        ends = [[(time - reach, -side * MOST_Z), (time + reach, side * MOST_Z)] for time in times]
        lines.add_collection(LineCollection(ends, colors=colour, linewidths=0.5, alpha=0.15))
    for time in found["time0"]:
        counts.axvline(time, color="black", linewidth=0.6, linestyle=":")
    lines.plot(found["time0"], found["z"], "o", color="black", fillstyle="none", markersize=9, label="found collision")
    counts.set(ylabel="tracks that point\nto z = 0", yscale="log")
    lines.set(
        xlabel="collision time (bins)", ylabel="z at the beam line (cm)", xlim=(first, last), ylim=(-MOST_Z, MOST_Z)
    )
    counts.figure.legend(loc="outside upper center", ncols=3, frameon=False)
    plt.savefig(args.picture)


if __name__ == "__main__":
    main()
