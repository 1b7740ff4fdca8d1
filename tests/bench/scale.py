#!/usr/bin/env python3
"""That a large trace costs no more than a small one: findings, the closing verdict, a span of time,
and what the index adds to a recording. Prints ratios, and fails when one misses its limit.

Needs a build (CKEPROF_BUILD, or ./build), PoCL, and 1 GB in the temporary folder."""

import json
import os
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from harness import BUILD, Command, Samples, compare, in_rotation, make_parser
from stats import CKEPROF, MILLION, judge, measure

TOOLS = BUILD / "tests" / "bench"
LAUNCHES: Command = [TOOLS / "opencl_launches", "plain", "200000", "1000"]
Limits = list[tuple[str, float, float]]


def make_trace(folder: Path, operations: int) -> Path:
    path = folder / f"{operations}.ckeprof"
    if not path.exists():
        subprocess.run([TOOLS / "explain_trace", path, str(operations)], check=True)
    return path


def findings(folder: Path, _rounds: int) -> Limits:
    limits = []
    for name, command in (("explain", [CKEPROF, "explain"]), ("verdict", [TOOLS / "verdict"])):
        one, ten = (
            measure(f"{name}, {millions}M", *command, make_trace(folder, millions * MILLION))
            for millions in (1, 10)
        )
        limits += [
            (f"{name}: 10M operations against 1M", ten.seconds / one.seconds, 2),
            (f"{name}: gigabytes for 10M", ten.gigabytes, 0.3),
        ]
    return limits


def spans(folder: Path, _rounds: int) -> Limits:
    """Of a millisecond in the middle. An operation takes 87 microseconds."""
    limits = []
    for words in (
        ["stats", "--by", "kernel"],
        ["plot", "-f", "-o", str(folder / "span.png")],
        ["export", "--format", "perfetto"],
    ):
        small, large = (
            measure(
                f"{words[0]} of 1 ms in {count:,}",
                *(CKEPROF, *words, make_trace(folder, count)),
                *("--from", f"{count * 43}us", "--to", f"{count * 43 + 1000}us"),
            )
            for count in (100_000, 10 * MILLION)
        )
        limits += [
            (f"{words[0]}: time, 10M against 100,000", large.seconds / small.seconds, 2),
            (f"{words[0]}: memory, 10M against 100,000", large.gigabytes / small.gigabytes, 2),
        ]
    return limits


def index_share(trace: Path) -> float:
    with closing(sqlite3.connect(trace)) as database:
        [(added,)] = database.execute(
            "SELECT sum(pgsize) FROM dbstat WHERE name = 'time_index' OR name LIKE 'outline%'"
        )
    return float(added / (trace.stat().st_size - added))


def recording(folder: Path, rounds: int) -> Limits:
    trace = folder / "launches.ckeprof"
    record: Command = [CKEPROF, "-o", trace]
    modes: dict[str, Command] = {"untraced": [], "-q": [*record, "-q"], "verdict": record}
    seconds: Samples = {name: [] for name in modes}
    processor: Samples = {name: [] for name in modes}
    index_shares = []
    for turn in range(rounds):
        for name in in_rotation(list(modes), turn):
            trace.unlink(missing_ok=True)
            start, before = time.perf_counter(), sum(os.times()[2:4])
            run = subprocess.run([*modes[name], *LAUNCHES], capture_output=True, check=True)
            seconds[name].append(time.perf_counter() - start)
            processor[name].append(sum(os.times()[2:4]) - before)
            if name == "-q":
                index_ns = float(subprocess.check_output([TOOLS / "indexing", trace]))
                index_shares.append(index_ns / json.loads(run.stdout)["launch_ns"])
                file_share = index_share(trace)
    for name in modes:
        print(f"200,000 launches, {name:10} {statistics.median(seconds[name]):.2f} s", end=", ")
        print(f"{statistics.median(processor[name]):.2f} s of processor time")
    print(f"The index takes {index_ns:.0f} ns a launch, in ckeprof's process")
    for name in ("-q", "verdict"):
        compare("whole command", seconds, name, "untraced")
    ratios = [a / b for a, b in zip(seconds["verdict"], seconds["untraced"], strict=True)]
    return [
        ("the whole command against untraced", statistics.median(ratios), 1.5),
        ("the index, in percent of a launch", 100 * statistics.median(index_shares), 2),
        ("the index, in percent of the file", 100 * file_share, 10),
    ]


def main() -> int:
    parts = {part.__name__: part for part in (findings, spans, recording)}
    parser = make_parser(__doc__)
    parser.add_argument("--only", choices=parts, action="append")
    parser.add_argument("--rounds", type=int, default=11, help="of recording")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="for the traces, to use again")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        limits = [
            limit for name in options.only or parts for limit in parts[name](folder, options.rounds)
        ]
    return judge(limits)


if __name__ == "__main__":
    sys.exit(main())
