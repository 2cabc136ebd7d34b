#!/usr/bin/env python3
"""Measures how often `tpctrack compare` raises an alarm though nothing is worse. docs/compare.md has the results."""

import argparse
import collections
import itertools
import json
import shutil
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path

# A change of the gas by a thousandth alters some tracks by chance, as a change of rounding would, and harms nothing.
NUDGE = ["--set", "diffusion_y=0.02092", "--set", "gas_energy_loss=1.765e-6"]


class Gate:
    def __init__(self, executable: Path, work: Path) -> None:
        self.executable = executable
        self.work = work

    def call(self, *words: object) -> None:
        subprocess.run([self.executable, *map(str, words)], cwd=self.work, check=True, capture_output=True)

    def count(self, case: str, pairs: Iterable[tuple[str, str]]) -> None:
        verdicts: collections.Counter[str] = collections.Counter()
        names: collections.Counter[str] = collections.Counter()
        path = self.work / "verdict.json"
        for base, new in pairs:
            path.unlink(missing_ok=True)
            line = [str(self.executable), "compare", base, new, "-o", "page", "--json", str(path)]
            subprocess.run(line, cwd=self.work, check=False, capture_output=True)
            result = json.loads(path.read_text())
            verdicts[result["verdict"]] += 1
            names.update(check["name"] for check in result["checks"] if check["verdict"] == "regression")
        print(f"{case}: {verdicts['regression']} alarms and {verdicts['inconclusive']} inconclusive "
              f"in {verdicts.total()} comparisons {dict(names)}", flush=True)


def measure_physics(gate: Gate, sample: list[str], seeds: int) -> None:
    for seed in range(seeds):
        gate.call("generate", "data", *sample, "--seed", seed + 1)
        gate.call("run", "data", "--qa", "-o", f"plain{seed}")
        gate.call("run", "data", "--qa", "-o", f"nudged{seed}", *NUDGE)
    gate.count("independent seeds", itertools.permutations((f"plain{seed}" for seed in range(seeds)), 2))
    pairs = [(f"plain{seed}", f"nudged{seed}") for seed in range(seeds)]
    gate.count("a harmless change", pairs + [(new, base) for base, new in pairs])


def measure_speed(gate: Gate, sample: list[str], benchmarks: int, rounds: int) -> None:
    """Alternates the two sides as benchmark.sh does."""
    gate.call("generate", "data", *sample)
    for benchmark, turn in itertools.product(range(benchmarks), range(rounds)):
        for side in "ab" if turn % 2 else "ba":
            gate.call("run", "data", "--runs", 3, "--qa", int(turn == 0), "-o", f"{side}{benchmark}/{turn}")
    pairs = [(f"a{benchmark}", f"b{benchmark}") for benchmark in range(benchmarks)]
    gate.count("an unchanged build", pairs + [(new, base) for base, new in pairs])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tpctrack", type=Path)
    parser.add_argument("--seeds", type=int, default=20, help="samples for the physics")
    parser.add_argument("--benchmarks", type=int, default=20, help="benchmarks for the speed")
    parser.add_argument("--rounds", type=int, default=10, help="of each benchmark")
    parser.add_argument("--sample", default="--preset full-demo", help="options of generate")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        gate = Gate(Path(shutil.copy(given.tpctrack, folder)), Path(folder))
        if given.seeds:
            measure_physics(gate, given.sample.split(), given.seeds)
        if given.benchmarks:
            measure_speed(gate, given.sample.split(), given.benchmarks, given.rounds)


if __name__ == "__main__":
    main()
