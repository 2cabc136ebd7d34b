"""Which particles are split into several tracks, and whether the tracker ever compared their parts."""

from collections import Counter

import common
import matplotlib.pyplot as plt
import numpy as np

KINDS = ["within a sector", "across sectors", "across the electrode", "as looper legs"]
VERDICTS = ["accepted", "unreachable", "cut", "outbid"]


def main() -> None:
    args = common.arguments(__doc__)
    found, split = [], []
    fates: Counter[str] = Counter()
    for truth, pairs in zip(common.events(args.folder, "truth"), common.events(args.folder, "pairs"), strict=True):
        tracks = truth["particle_good_tracks"] * truth["particle_findable"]
        found.append(truth["particle_pt"][tracks > 0])
        split.append(truth["particle_pt"][tracks > 1])
        particle, track = pairs["particle"], pairs["track"]
        missed = (particle[:, 0] == particle[:, 1]) & (track[:, 0] != track[:, 1]) & (track >= 0).all(axis=1)
        for number in np.flatnonzero(tracks > 1):
            own = np.flatnonzero(missed & (particle[:, 0] == number))
            if len(own):
                best = own[np.argmin(pairs["chi2"][own])]
                fates[f"{VERDICTS[pairs['verdict'][best]]} {KINDS[pairs['kind'][best]]}"] += 1
            else:
                fates["never a pair"] += 1
    print(f"split particles: {fates.total()}")
    for fate, count in fates.most_common():
        print(f"{fate}: {count}")
    for pt, label in ((found, "found"), (split, "split")):
        plt.hist(np.concatenate(pt), bins=np.geomspace(0.01, 10, 31).tolist(), histtype="step", label=label, log=True)
    plt.xscale("log")
    plt.xlabel("true pT (GeV/c)")
    plt.ylabel("findable particles")
    plt.legend()
    plt.savefig(args.picture)


if __name__ == "__main__":
    main()
