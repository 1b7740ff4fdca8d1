"""What the benchmarks of tracing share: taking turns between modes, and judging ratios."""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("CKEPROF_BUILD", ROOT / "build")).resolve()
TRACE = "bench.ckeprof"
CKEPROF = [BUILD / "bin/ckeprof", "-q", "-f", "-o", TRACE]
Command = list[str | Path]
Part = Callable[[argparse.Namespace], None]


def make_parser(description: str | None) -> argparse.ArgumentParser:
    formatter = argparse.RawDescriptionHelpFormatter
    return argparse.ArgumentParser(description=description, formatter_class=formatter)


def run_parts(parser: argparse.ArgumentParser, *parts: Part, lacking: str | None = None) -> None:
    """Runs those that the command line chooses in a scratch folder, unless something is lacking."""
    by_name = {part.__name__: part for part in parts}
    parser.add_argument("--only", choices=by_name, action="append")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    if lacking:
        print(f"Skipped: these benchmarks need {lacking}")
        return
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name in options.only or by_name:
            by_name[name](options)


def measure(
    modes: dict[str, Command], program: Command, rounds: int, read: Callable[[str], float | None]
) -> tuple[dict[str, float], dict[str, float]]:
    """The figure that `read` finds in the program's output, and the whole command's seconds."""
    figures: dict[str, list[float]] = {name: [] for name in modes}
    seconds: dict[str, list[float]] = {name: [] for name in modes}
    for _ in range(rounds):
        for name, prefix in modes.items():
            start = time.perf_counter()
            # A copy of nsys without its importer fails after it has recorded.
            result = subprocess.run(
                [*prefix, *program], capture_output=True, text=True, check=name != "nsys"
            )
            seconds[name].append(time.perf_counter() - start)
            [figure] = filter(None, map(read, result.stdout.splitlines()))
            figures[name].append(figure)
    for name in modes:
        each = " ".join(f"{figure:.3f}" for figure in figures[name])
        middle, whole = statistics.median(figures[name]), statistics.median(seconds[name])
        print(f"  {name:11} {middle:7.3f}   whole command {whole:5.2f} s   ({each})")
    return medians(figures), medians(seconds)


def medians(samples: dict[str, list[float]]) -> dict[str, float]:
    return {name: statistics.median(values) for name, values in samples.items()}


def compare(what: str, figures: dict[str, float], ours: str, theirs: str, target: float) -> None:
    if theirs in figures:
        ratio = figures[ours] / figures[theirs]
        verdict = "met" if ratio <= target else "MISSED"
        print(f"  {what}, {ours} / {theirs}: {ratio:.3f} (target {target:.2f}, {verdict})")


def read_launch_us(line: str) -> float | None:
    return json.loads(line)["launch_ns"] / 1000 if line.startswith("{") else None


def compare_memory(command: Callable[[int], Command]) -> None:
    """`command` gives a program that makes so many launches, and prints its peak."""
    print("Peak memory in MiB")
    program: dict[str, float] = {}
    recorder: dict[str, float] = {}
    for name, count in (("1M", 1_000_000), ("10M", 10_000_000)):
        # The shell is the recorder's child, so it can read the recorder's peak.
        script = '"$0" "$@" && grep VmHWM /proc/$PPID/status'
        output = subprocess.check_output(
            [*CKEPROF, "--", "sh", "-c", script, *command(count)], text=True
        )
        own, parent = output.splitlines()
        program[name] = json.loads(own)["peak_kib"] / 1024
        recorder[name] = int(parent.split()[1]) / 1024
        print(f"  {name:3} launches: program {program[name]:.0f}, recorder {recorder[name]:.0f}")
    compare("program", program, "10M", "1M", 1.2)
    compare("recorder", recorder, "10M", "1M", 1.2)
