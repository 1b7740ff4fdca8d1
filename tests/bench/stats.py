#!/usr/bin/env python3
"""How `ckeprof stats` scales. Prints ratios of CPU time, and fails when one misses its limit.

Needs a build (CKEPROF_BUILD, or ./build) and 1 GB in the temporary folder."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from harness import BUILD, make_parser

CKEPROF = BUILD / "bin" / "ckeprof"
TOOL = BUILD / "tests" / "bench" / "stats_trace"
MILLION = 1_000_000
RUNS = 3

# The rows that `stats` reads, from C and without the joins of the `kernels` view. The limit is set
# against these; the narrow scan shows the least that any reader could do.
SCAN = "SELECT * FROM operation"
NARROW_SCAN = "SELECT queue, shape, start_ns, duration_ns FROM operation"


class Cost(NamedTuple):
    seconds: float
    gigabytes: float


def run_once(command: list[str]) -> Cost:
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"failed: {' '.join(command)}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e9)


def measure(label: str, *command: object) -> Cost:
    cost = min(run_once([str(word) for word in command]) for _ in range(RUNS))
    print(f"{label:52} {cost.seconds:7.3f} s {cost.gigabytes:6.3f} GB", flush=True)
    return cost


def make_trace(folder: Path, kernels: int, queues: int, names: int) -> Path:
    path = folder / f"{kernels}-{queues}-{names}.ckeprof"
    subprocess.run([TOOL, "write", path, *map(str, (kernels, queues, names))], check=True)
    return path


def size_limits(folder: Path) -> list[tuple[str, float, float]]:
    small = make_trace(folder, MILLION, 8, 100)
    large = make_trace(folder, 10 * MILLION, 8, 100)
    scan = measure("10M kernels: SQLite scan", TOOL, "scan", large, SCAN)
    measure("10M kernels: SQLite scan of four columns", TOOL, "scan", large, NARROW_SCAN)
    limits = []
    for form in ("text", "json"):
        one = measure(f"1M kernels: stats, {form}", CKEPROF, "stats", small, "--format", form)
        ten = measure(f"10M kernels: stats, {form}", CKEPROF, "stats", large, "--format", form)
        limits += [
            (f"{form}: 10M kernels against the scan", ten.seconds / scan.seconds, 2),
            (f"{form}: 10M kernels against 1M", ten.seconds / one.seconds, 12),
            (f"{form}: gigabytes for 10M kernels", ten.gigabytes, 1.5),
        ]
    for by in ("queue", "kernel", "shape", "pair", "range"):
        cost = measure(f"10M kernels: stats --by {by}", CKEPROF, "stats", large, "--by", by)
        limits.append((f"--by {by}: gigabytes for 10M kernels", cost.gigabytes, 1.5))
    return limits


def pair_limits(folder: Path) -> list[tuple[str, float, float]]:
    def seconds(queues: int, names: int) -> float:
        path = make_trace(folder, MILLION, queues, names)
        label = f"1M kernels, {queues} at once, {names} names: --by pair"
        return measure(label, CKEPROF, "stats", path, "--by", "pair", "--format", "csv").seconds

    base = seconds(8, 128)
    crowded = seconds(128, 128)
    named = seconds(8, 10_000)
    seconds(128, 10_000)
    # Each limit is what linear growth would give; quadratic growth would give its square.
    return [
        ("pairs: 128 at once against 8", crowded / base, 128 / 8),
        ("pairs: 10,000 names against 128", named / base, 10_000 / 128),
    ]


def judge(limits: list[tuple[str, float, float]]) -> int:
    """Prints each label, value and limit, and returns an exit status."""
    print()
    for label, value, limit in limits:
        print(f"{label:52} {value:6.2f}   {'within' if value <= limit else 'OVER'} {limit:.3g}")
    return int(any(value > limit for _, value, limit in limits))


def main() -> int:
    make_parser(__doc__).parse_args()
    with tempfile.TemporaryDirectory() as folder:
        return judge(size_limits(Path(folder)) + pair_limits(Path(folder)))


if __name__ == "__main__":
    sys.exit(main())
