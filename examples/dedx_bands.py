"""dE/dx against momentum, coloured by the true species."""

import common
import matplotlib.pyplot as plt
import numpy as np

SPECIES = ["electrons", "muons", "pions", "kaons", "protons"]
LEAST_SAMPLES = 60
SLICE = (0.4, 0.6)  # GeV/c, where pions ionise least


def main() -> None:
    args = common.arguments(__doc__)
    columns = []
    for tracks, truth in zip(common.events(args.folder, "tracks"), common.events(args.folder, "truth"), strict=True):
        good = (tracks["dedx_samples"] >= LEAST_SAMPLES) & (truth["track_particle"] >= 0)
        species = truth["particle_species"][truth["track_particle"]]
        columns.append(np.stack([common.momentum(tracks), tracks["dedx_total"], species])[:, good])
    p, dedx, species = np.concatenate(columns, axis=1)
    for number, name in enumerate(SPECIES):
        plt.loglog(p[species == number], dedx[species == number], ".", markersize=2, label=name)
        in_slice = dedx[(species == number) & (p > SLICE[0]) & (p < SLICE[1])]
        if len(in_slice):
            print(f"median dE/dx of {name} from {SLICE[0]} to {SLICE[1]} GeV/c: {np.median(in_slice):.1f}")
    plt.xlabel("p (GeV/c)")
    plt.ylabel("dE/dx (ADC counts per cm)")
    plt.legend(markerscale=5)
    plt.savefig(args.picture)


if __name__ == "__main__":
    main()
