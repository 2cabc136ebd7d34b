"""The K0s peak, from pairs of opposite tracks that meet away from the beam line. It uses no truth.

A pair whose tracks name one collision must also point back to its z."""

import common
import matplotlib.pyplot as plt
import numpy as np
from common import Array, Helices

PION, K0S = 0.13957, 0.49761  # GeV/c^2
LEAST_HITS, LEAST_PT = 70, 0.15
LEAST_MISS = 0.3  # cm GeV/c: a daughter's distance from the beam line times pT, since scattering goes as 1 / pT
LEAST_RADIUS, MOST_RADIUS, MOST_GAP = 3, 80, 1.5  # cm, of the decay
MOST_POINTING = 0.06  # rad, in the x-y plane
LEAST_QT = 0.11  # GeV/c, of a daughter across the flight: less is a photon or a Lambda
MOST_Z_MISS = 2  # cm, between the flight and its collision
WINDOW = 0.02  # GeV/c^2, to either side of the peak


def meetings(a: Helices, b: Helices) -> Array:
    """The two points at which circles cross; twice the point between them if they nearly touch; or else NaN."""
    line = b.centre - a.centre
    distance = abs(line)
    along = (distance**2 + a.radius**2 - b.radius**2) / (2 * distance)
    aside = np.sqrt(np.maximum(a.radius**2 - along**2, 0))
    points = a.centre + (along + np.array([[1j], [-1j]]) * aside) * line / distance
    points[1, aside == 0] = np.nan
    return np.where(distance < abs(a.radius) + abs(b.radius) + MOST_GAP, points, np.nan)


def share_collision(tracks: dict[str, Array], a: Array, b: Array) -> Array:
    shared: Array = (tracks["collision"][a] >= 0) & (tracks["collision"][a] == tracks["collision"][b])
    return shared


def candidates(tracks: dict[str, Array], bz: float) -> tuple[Array, Array]:
    """Pairs of a positive and a negative track that miss the beam line and could be of one time. Across the
    electrode only a collision that both name tells that."""
    qpt = tracks["param"][:, 4]
    good = np.flatnonzero((common.hits(tracks) >= LEAST_HITS) & (abs(qpt) < 1 / LEAST_PT) & (tracks["side"] != 0))
    circles = Helices.of(tracks, good, bz)
    good = good[abs(abs(circles.centre) - abs(circles.radius)) * circles.pt > LEAST_MISS]
    plus, minus = good[qpt[good] > 0], good[qpt[good] < 0]
    earliest, latest = tracks["time0_range"].T
    one_side = tracks["side"][plus, None] == tracks["side"][minus]
    overlap = (earliest[plus, None] <= latest[minus]) & (earliest[minus] <= latest[plus, None])
    i, k = np.nonzero((one_side & overlap) | share_collision(tracks, plus[:, None], minus))
    return plus[i], minus[k]


def masses(tracks: dict[str, Array], collisions: dict[str, Array], bz: float, velocity: float) -> Array:
    plus, minus = candidates(tracks, bz)
    a, b = Helices.of(tracks, plus, bz), Helices.of(tracks, minus, bz)
    side, time0 = tracks["side"], tracks["time0"].astype(float)
    shared = share_collision(tracks, plus, minus)
    found = []
    for vertex in meetings(a, b):
        (z_a, p_a), (z_b, p_b) = a.nearest(vertex), b.nearest(vertex)
        total = p_a + p_b
        flight = total[:, 0] + 1j * total[:, 1]
        # The two may have different times: z(t) = z + side * velocity * (t - time0). Tracks on one side move
        # together, so they meet at any common time or at none.
        gap = z_a - (z_b + side[minus] * velocity * (time0[plus] - time0[minus]))
        qt = np.linalg.norm(np.cross(p_a, total), axis=1) / np.linalg.norm(total, axis=1)
        keep = (abs(gap) < MOST_GAP) & (abs(vertex) > LEAST_RADIUS) & (abs(vertex) < MOST_RADIUS) & (qt > LEAST_QT)
        keep &= abs(np.angle(vertex * flight.conj())) < MOST_POINTING
        z_at_beam = z_a - abs(vertex) * total[:, 2] / abs(flight)
        keep[shared] &= abs(z_at_beam[shared] - collisions["z"][tracks["collision"][plus[shared]]]) < MOST_Z_MISS
        energy = sum(np.sqrt(PION**2 + (p**2).sum(axis=1)) for p in (p_a, p_b))
        found.append(np.sqrt(energy**2 - (total**2).sum(axis=1))[keep])
    return np.concatenate(found)


def main() -> None:
    args = common.arguments(__doc__)
    detector = common.record(args.folder)["detector"]
    events = zip(common.events(args.folder, "tracks"), common.events(args.folder, "collisions"), strict=True)
    with np.errstate(invalid="ignore"):
        mass = np.concatenate([masses(*event, detector["bz"], detector["drift_velocity"]) for event in events])
    off = abs(mass - K0S)
    peak, sidebands = mass[off < WINDOW], np.count_nonzero((off > 2 * WINDOW) & (off < 3 * WINDOW))
    print(f"in the peak: {len(peak)}\nin sidebands as wide: {sidebands}\nmedian mass: {np.median(peak):.4f}")
    plt.hist(mass, bins=40, range=(0.4, 0.6), histtype="step")
    plt.xlabel("m(π⁺π⁻) (GeV/c²)")
    plt.ylabel("pairs")
    plt.savefig(args.picture)


if __name__ == "__main__":
    main()
