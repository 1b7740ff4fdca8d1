#!/usr/bin/env python3
"""How `ckeprof ranks` scales, and how it compares with Holistic Trace Analysis.

Prints ratios, and fails when one misses its limit. Needs a build (CKEPROF_BUILD, or ./build) and
7 GB in the temporary folder."""

import multiprocessing
import os
import shutil
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from harness import ROOT, make_parser
from stats import CKEPROF

sys.path.append(str(ROOT / "tests"))
from jobs import Job

# A step of 24 layers has 159 operations, of which 13 are collectives.
LARGE = {"ranks": 4, "layers": 24, "steps": 630, "faults": {0: "loader"}, "skew_ns": 0}
FEW, MANY = 102, 1024

ROUNDS = 7
HTA = """
import sys
from hta.trace_analysis import TraceAnalysis
analysis = TraceAnalysis(trace_dir=sys.argv[1], include_last_profiler_step=True)
print("stragglers:", analysis.get_potential_stragglers(visualize=False))
"""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    gigabytes: float
    output: str


def measure(label: str, *command: object) -> Cost:
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        process = subprocess.Popen([str(word) for word in command], stdout=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status != 0:
            sys.exit(f"failed: {label}")
        output.seek(0)
        cost = Cost(
            seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e9, output.read()
        )
    print(f"{label:34} {seconds:7.2f} s {cost.cpu_seconds:7.2f} CPU s {cost.gigabytes:5.2f} GB")
    return cost


def write_models(folder: Path) -> None:
    for path in Job(**LARGE).write(folder):
        subprocess.run([CKEPROF, "import", path, "-o", path.with_suffix(".ckeprof")], check=True)
        path.unlink()


def write_job(models: Path, folder: Path, ranks: int) -> None:
    """Rank 0 is the model with the slow loader, and the others are copies of the rest."""
    folder.mkdir()
    for rank in range(ranks):
        model = models / f"rank-{rank and 1 + rank % (LARGE['ranks'] - 1)}.ckeprof"
        with closing(sqlite3.connect(shutil.copy(model, folder / f"{rank}.ckeprof"))) as trace:
            trace.executescript(
                f"PRAGMA synchronous = OFF; UPDATE rank SET rank = {rank}, ranks = {ranks}"
            )


def explain_job(folder: Path, ranks: int) -> Cost:
    cost = measure(f"{ranks} ranks of 100,170 operations", CKEPROF, "ranks", folder / str(ranks))
    assert "1. rank 0: slow-host" in cost.output
    return cost


def scale(folder: Path) -> bool:
    # In another process, because children inherit this one's peak memory.
    with multiprocessing.Pool(1) as pool:
        pool.apply(write_models, (folder / "models",))
    for ranks in (FEW, MANY):
        write_job(folder / "models", folder / str(ranks), ranks)
    # The machine's speed drifts, so the small job runs as long in all as the large one, around it.
    half = [FEW] * (MANY // FEW // 2)
    costs = [explain_job(folder, ranks) for ranks in (*half, MANY, *half)]
    many = costs.pop(len(half))
    few_seconds = statistics.mean(cost.seconds for cost in costs)
    few_cpu_seconds = statistics.mean(cost.cpu_seconds for cost in costs)
    ratio = many.cpu_seconds / few_cpu_seconds
    cores, available = many.cpu_seconds / many.seconds, len(os.sched_getaffinity(0))
    print(f"{MANY} against {FEW}: {ratio:.1f} times the CPU time (at most 12),", end=" ")
    print(f"{many.seconds / few_seconds:.1f} times the wall time")
    print(f"{many.gigabytes:.2f} GB (under 1); {cores:.1f} of {available} cores (at least 80%)")
    return ratio <= 12 and many.gigabytes < 1 and cores >= 0.8 * available


def compare(profiles: Path, python: str) -> bool:
    # In turns, so that a busy moment of the machine cannot spoil all runs of one.
    rounds = [
        (
            measure("ckeprof ranks", CKEPROF, "ranks", profiles),
            measure("Holistic Trace Analysis", python, "-c", HTA, profiles),
        )
        for _ in range(ROUNDS)
    ]
    ours, theirs = map(min, zip(*rounds, strict=True))
    print(theirs.output.splitlines()[-1])
    ratio = theirs.seconds / ours.seconds
    print(f"{ratio:.0f} times as fast (at least 20);", end=" ")
    print(f"{theirs.cpu_seconds / ours.cpu_seconds:.0f} times in CPU time")
    return ratio >= 20


def main() -> int:
    parser = make_parser(__doc__)
    parser.add_argument(
        "--compare",
        nargs=2,
        metavar=("FOLDER", "PYTHON"),
        help="only compare, on a job's PyTorch profiles; PYTHON has HolisticTraceAnalysis",
    )
    options = parser.parse_args()
    if options.compare:
        return int(not compare(Path(options.compare[0]), options.compare[1]))
    with tempfile.TemporaryDirectory() as folder:
        return int(not scale(Path(folder)))


if __name__ == "__main__":
    sys.exit(main())
