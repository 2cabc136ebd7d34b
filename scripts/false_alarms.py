#!/usr/bin/env python3
"""Measures how often `tpctrack compare` and `trend` raise an alarm though nothing is worse, and how often a slower
kernel is caught. docs/compare.md has the results."""

import argparse
import collections
import csv
import itertools
import json
import shutil
import statistics
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

# A change of the gas by a thousandth alters some tracks by chance, as a change of rounding would, and harms nothing.
NUDGE = ["--set", "diffusion_y=0.02092", "--set", "gas_energy_loss=1.765e-6"]
SLOWER = 1.3
LEAST_SHARE = 0.012  # of the total; compare judges kernels from 0.01
TREND_POINTS = 5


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
        gate.call("run", "data", "--qa", "--threads", 1, "-o", f"plain{seed}")
        gate.call("run", "data", "--qa", "--threads", 1, "-o", f"nudged{seed}", *NUDGE)
    gate.count("independent seeds", itertools.permutations((f"plain{seed}" for seed in range(seeds)), 2))
    pairs = [(f"plain{seed}", f"nudged{seed}") for seed in range(seeds)]
    gate.count("a harmless change", pairs + [(new, base) for base, new in pairs])


def on_clock(record: Any, clock: str, slower: int | None = None) -> Any:
    """A copy of a record that is judged by this clock, with the times of the kernel at place `slower` raised."""
    record = json.loads(json.dumps(record))
    for event in record["events"]:
        if slower is not None:
            kernel = event["kernels"][slower]
            for whole, own in ("wall_ms", "ms"), ("cpu_ms", "cpu_ms"):
                event[whole] = [ms + (SLOWER - 1) * kernel[own][run] for run, ms in enumerate(event[whole])]
                kernel[own] = [SLOWER * ms for ms in kernel[own]]
        if clock == "wall":
            del event["cpu_ms"]
    return record


def store(gate: Gate, name: str, records: Iterable[Any]) -> str:
    shutil.rmtree(gate.work / name, ignore_errors=True)
    for turn, record in enumerate(records):
        (gate.work / name / str(turn)).mkdir(parents=True)
        (gate.work / name / str(turn) / "run.json").write_text(json.dumps(record))
    return name


def benchmarks_of(gate: Gate, records: list[Any], rounds: int, clock: str,
                  slower: int | None = None) -> Iterable[tuple[str, str]]:
    """Successive processes take sides as in benchmark.sh: base, new, new, base."""
    for first in range(0, len(records) - 2 * rounds + 1, 2 * rounds):
        turns = list(enumerate(records[first:first + 2 * rounds]))
        sides = [[record for turn, record in turns if (turn + 1) // 2 % 2 == side] for side in (0, 1)]
        for base, new in (sides, sides[::-1]):
            yield (store(gate, "base", (on_clock(record, clock) for record in base)),
                   store(gate, "new", (on_clock(record, clock, slower) for record in new)))


def count_trend_marks(gate: Gate, records: list[Any], clock: str) -> None:
    marks = []
    for first in range(0, len(records) - TREND_POINTS + 1, TREND_POINTS):
        store(gate, "history", (on_clock(record, clock) for record in records[first:first + TREND_POINTS]))
        gate.call("trend", *(f"history/{turn}" for turn in range(TREND_POINTS)), "--keep-order", "-o", "page")
        with open(gate.work / "page" / "trend.csv") as table:
            marks += [bool(row["worse"] or row["better"]) for row in csv.DictReader(table)][1:]
    print(f"{clock} time, trend: {sum(marks)} marks in {len(marks)} steps", flush=True)


def judge_speed(gate: Gate, records: list[Any], rounds: int) -> None:
    events = [record["events"][0] for record in records]
    total = statistics.median(event["cpu_ms"][0] for event in events)
    judged = [place for place in range(len(events[0]["kernels"]))
              if statistics.median(event["kernels"][place]["cpu_ms"][0] for event in events) > LEAST_SHARE * total]
    for clock in ("CPU", "wall"):
        gate.count(f"{clock} time, an unchanged build", benchmarks_of(gate, records, rounds, clock))
        gate.count(f"{clock} time, an unchanged build in one process a side", benchmarks_of(gate, records, 1, clock))
        size = 2 * rounds
        gate.count(f"{clock} time, a slower kernel", itertools.chain.from_iterable(
            benchmarks_of(gate, records[first:first + size], rounds, clock, judged[first // size % len(judged)])
            for first in range(0, len(records), size)))
        count_trend_marks(gate, records, clock)


def measure_speed(gate: Gate, sample: list[str], benchmarks: int, rounds: int) -> None:
    gate.call("generate", "data", *sample)
    records = []
    for _ in range(2 * rounds * benchmarks):
        gate.call("run", "data", "--backend", "cpu", "--threads", 1, "--runs", 8, "-o", "round")
        records.append(json.loads((gate.work / "round" / "run.json").read_text()))
    judge_speed(gate, records, rounds)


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
