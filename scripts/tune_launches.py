#!/usr/bin/env python3
"""Tunes the launch shapes for this machine's GPU and writes the table with its rows renewed.

Each trial gives one shape to all kernels, through run-time compilation of a copy of the source, and reads every
kernel's time from run.json. The trials are compiled side by side and then timed one after the other. A kernel gets a
row if its best shape clearly beats the default. No shape may change the hash.
"""

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

KERNELS = Path(__file__).resolve().parent.parent / "kernels"
TABLE = Path("backend/gpu/launch_shapes.h")
ROW = re.compile(r"^    X\((\w+), .*\n", re.MULTILINE)
END = "    /* end of the table */\n"
# With 64 K registers a multiprocessor, these leave a thread from 255 down to 32.
SHAPES = "64x4,64x8,64x12,128x2,128x3,128x4,128x5,128x6,128x8,128x12,256x4,256x8,512x4"
LEAST_GAIN, LEAST_GAIN_MS = 0.03, 0.005

Shape = tuple[int, int]  # threads per block, fewest blocks per multiprocessor
Times = dict[str, float]  # milliseconds by kernel


def parse_shapes(text: str) -> list[Shape]:
    shapes = []
    for word in text.split(","):
        match = re.fullmatch(r"([1-9]\d*)x([1-9]\d*)", word)
        if not match or int(match[1]) % 64 or int(match[1]) > 1024:
            raise argparse.ArgumentTypeError(f"'{word}' is not THREADSxBLOCKS, with a multiple of 64 up to 1024")
        shapes.append((int(match[1]), int(match[2])))
    return shapes


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tpctrack", help="the executable, built from this working tree")
    parser.add_argument("dataset", help="its first event is tracked")
    parser.add_argument("--architecture", help="such as sm_90 or gfx90a (default: ask nvidia-smi)")
    parser.add_argument("--shapes", type=parse_shapes, default=SHAPES, help="default: %(default)s")
    parser.add_argument("--config", help="a file of settings, such as one that turns compression on")
    parser.add_argument("--runs", type=int, default=5, help="timed runs of each trial (default: %(default)s)")
    parser.add_argument("-o", "--output", type=Path, default=KERNELS / TABLE, help="default: the table itself")
    return parser.parse_args()


def execute(command: list[str]) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{done.stderr}")
    return done.stdout


def find_architecture() -> str:
    if not shutil.which("nvidia-smi"):
        sys.exit("nvidia-smi is not installed: give --architecture")
    cards = execute(["nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader"])
    return "sm_" + cards.split()[0].replace(".", "")


def write_tree(folder: Path, shape: Shape | None) -> Path:
    """A copy of the kernels in which all have this shape, or with None the default one."""
    tree = folder / ("{}x{}".format(*shape) if shape else "default")
    shutil.copytree(KERNELS, tree)
    text = ROW.sub("", (tree / TABLE).read_text())
    if shape:
        text = re.sub(r"(#define TPC_\w+_SHAPE) .*", r"\1 {}, {}".format(*shape), text)
    (tree / TABLE).write_text(text)
    return tree


def track(arguments: argparse.Namespace, dataset: str, tree: Path, runs: int) -> tuple[str, Times]:
    """The hash of the first event and the median time of each kernel."""
    options = ["--count", "1", "--warmup", "1", "--runs", str(runs), "-o", str(tree / "out")]
    options += ["--rtc-source", str(tree), "--rtc-cache", str(tree / "cache")]
    options += ["--config", arguments.config] if arguments.config else []
    execute([arguments.tpctrack, "run", dataset, *options])
    event = json.loads((tree / "out/run.json").read_text())["events"][0]
    times: Times = {}
    for kernel in event["kernels"]:
        times[kernel["name"]] = times.get(kernel["name"], 0) + statistics.median(kernel["ms"])
    return event["hash"], times


def run_trials(arguments: argparse.Namespace, folder: Path) -> dict[Shape | None, Times]:
    trees = {shape: write_tree(folder, shape) for shape in dict.fromkeys([None, *arguments.shapes])}
    tiny = folder / "tiny.csv"
    tiny.write_text("sector,row,pad,time\n0,0,10,100\n")
    with ThreadPoolExecutor(os.cpu_count()) as pool:  # only to fill the caches
        list(pool.map(lambda tree: track(arguments, str(tiny), tree, 1), trees.values()))
    results = {shape: track(arguments, arguments.dataset, tree, arguments.runs) for shape, tree in trees.items()}
    for shape, (digest, _) in results.items():
        if digest != results[None][0]:
            sys.exit(f"the shape {shape} changes the hash: a kernel depends on the order of its threads")
    return {shape: times for shape, (_, times) in results.items()}


def choose_rows(architecture: str, trials: dict[Shape | None, Times]) -> str:
    """Also prints what each kernel gains."""
    rows, before, after = "", 0.0, 0.0
    print(f"{'kernel':32}{'default ms':>12}{'tuned ms':>12}  shape")
    lists = "".join(path.read_text() for path in sorted(KERNELS.glob("*/*/kernels.h")))
    for name in re.findall(r"\bX\((\w+), [A-Z_]+, \w+\)", lists):
        if name not in trials[None]:
            continue
        default = trials[None][name]
        best, shape = min((times[name], shape) for shape, times in trials.items() if shape)
        gains = default - best >= max(LEAST_GAIN * default, LEAST_GAIN_MS)
        if gains:
            rows += f"    X({architecture}, {name}, {shape[0]}, {shape[1]}) \\\n"
        before, after = before + default, after + (best if gains else default)
        print(f"{name:32}{default:12.3f}" + (f"{best:12.3f}  {shape[0]}x{shape[1]}" if gains else ""))
    print(f"{'all':32}{before:12.3f}{after:12.3f}")
    return rows


def main() -> None:
    arguments = parse_arguments()
    architecture = arguments.architecture or find_architecture()
    with tempfile.TemporaryDirectory() as folder:
        rows = choose_rows(architecture, run_trials(arguments, Path(folder)))
    table = ROW.sub(lambda row: "" if row[1] == architecture else row[0], (KERNELS / TABLE).read_text())
    arguments.output.write_text(table.replace(END, rows + END))
    print(f"wrote {arguments.output}")


if __name__ == "__main__":
    main()
