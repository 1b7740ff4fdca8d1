"""What the benchmarks of tracing share: taking turns between modes, and judging ratios."""

import argparse
import json
import math
import os
import random
import select
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("CKEPROF_BUILD", ROOT / "build")).resolve()
TRACE = "bench.ckeprof"
CKEPROF = [BUILD / "bin/ckeprof", "-q", "-f", "-o", TRACE]
Command = list[str | Path]
Samples = dict[str, list[float]]  # for each mode, a figure from each round
Reader = Callable[[str], float | None]
Part = Callable[[argparse.Namespace], None]


def make_parser(description: str | None) -> argparse.ArgumentParser:
    formatter = argparse.RawDescriptionHelpFormatter
    return argparse.ArgumentParser(description=description, formatter_class=formatter)


def run_parts(parser: argparse.ArgumentParser, *parts: Part, lacking: str | None = None) -> None:
    """Runs those that the command line chooses in a scratch folder, unless something is lacking."""
    by_name = {part.__name__: part for part in parts}
    parser.add_argument("--only", choices=by_name, action="append")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--skip", metavar="MODE", action="append", default=[])
    options = parser.parse_args()
    if lacking:
        print(f"Skipped: these benchmarks need {lacking}")
        return
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name in options.only or by_name:
            by_name[name](options)


def in_rotation(names: list[str], turn: int) -> list[str]:
    """So that no mode always runs first, or always after the same other."""
    return random.Random(turn).sample(names, len(names))


def measure(
    modes: dict[str, Command], program: Command, options: argparse.Namespace, read: Reader
) -> tuple[Samples, Samples]:
    """The figure that `read` finds in the program's output, and the whole command's seconds."""
    modes = {name: modes[name] for name in modes if name not in options.skip}
    figures: Samples = {name: [] for name in modes}
    seconds: Samples = {name: [] for name in modes}
    for turn in range(options.rounds):
        for name in in_rotation(list(modes), turn):
            Path(name).mkdir(exist_ok=True)
            Path(name, TRACE).unlink(missing_ok=True)
            start = time.perf_counter()
            # A copy of nsys without its importer fails after it has recorded.
            result = subprocess.run(
                [*modes[name], *program],
                cwd=name,
                capture_output=True,
                text=True,
                check=name != "nsys",
            )
            seconds[name].append(time.perf_counter() - start)
            [figure] = filter(None, map(read, result.stdout.splitlines()))
            figures[name].append(figure)
    for name in modes:
        print(f"{describe(name, figures)}   whole command {statistics.median(seconds[name]):.2f} s")
    return figures, seconds


class Resident:
    """A program that stays alive, and answers each line with a line. They pass through named pipes,
    because a profiler may keep the standard streams for itself."""

    def __init__(self, name: str, prefix: Command, program: Command) -> None:
        self.name = name
        folder = Path(tempfile.mkdtemp(dir="."))
        os.mkfifo(folder / "ask")
        os.mkfifo(folder / "answer")
        self.asks = os.open(folder / "ask", os.O_RDWR)
        self.answers = os.open(folder / "answer", os.O_RDWR)
        shell = ["sh", "-c", 'exec "$@" <ask >answer', "sh"]
        self.process = subprocess.Popen(
            [*prefix, *shell, *program], cwd=folder, stdout=subprocess.DEVNULL
        )

    def ask(self) -> None:
        os.write(self.asks, b"\n")

    def answer(self) -> str:
        line = b""
        while not line.endswith(b"\n"):
            if select.select([self.answers], [], [], 1)[0]:
                line += os.read(self.answers, 4096)
            elif self.process.poll() is not None:
                raise SystemExit(f"{self.name} ended early, with {self.process.returncode}")
        return line.decode()


@contextmanager
def residents(modes: dict[str, Command], program: Command) -> Iterator[dict[str, Resident]]:
    """One for each mode, warmed up by a first turn."""
    alive = {name: Resident(name, prefix, program) for name, prefix in modes.items()}
    try:
        for resident in alive.values():
            resident.ask()
        for resident in alive.values():
            resident.answer()
        yield alive
    finally:
        for resident in alive.values():
            os.close(resident.asks)
        for resident in alive.values():
            resident.process.wait()
            os.close(resident.answers)


def take_turns(
    modes: dict[str, Command], program: Command, options: argparse.Namespace, read: Reader
) -> Samples:
    """Like measure(), for a program that is slow to start. A machine's speed wanders from second to
    second, so in each round all modes stay alive and take short turns."""
    modes = {name: modes[name] for name in modes if name not in options.skip}
    figures: Samples = {name: [] for name in modes}
    for _ in range(options.rounds):
        turns: Samples = {name: [] for name in modes}
        with residents(modes, program) as alive:
            for turn in range(options.turns):
                for name in in_rotation(list(modes), turn):
                    alive[name].ask()
                    turns[name].append(read(alive[name].answer()))
        for name in modes:
            figures[name].append(statistics.median(turns[name]))
    for name in modes:
        print(describe(name, figures))
    return figures


def describe(name: str, samples: Samples) -> str:
    values = samples[name]
    return f"  {name:14} {statistics.median(values):7.3f}  ({min(values):.3f} to {max(values):.3f})"


def interval_of_median(values: list[float]) -> tuple[float, float]:
    """At least 95% sure, whatever the distribution; of five values or fewer, their range."""
    count = len(values)
    outside = 0
    while sum(math.comb(count, k) for k in range(outside + 2)) <= 0.025 * 2**count:
        outside += 1
    return sorted(values)[outside], sorted(values)[-1 - outside]


def compare(
    what: str, samples: Samples, ours: str, theirs: str, target: float | None = None
) -> None:
    """By the median of the rounds' own ratios, which a slow spell of the machine leaves alone."""
    if ours not in samples or theirs not in samples:
        return
    ratios = [a / b for a, b in zip(samples[ours], samples[theirs], strict=True)]
    ratio = statistics.median(ratios)
    low, high = interval_of_median(ratios)
    line = f"  {what}, {ours} / {theirs}: {ratio:.3f}"
    if len(ratios) > 1:
        line += f" ({low:.3f} to {high:.3f})"
    if target is not None:
        line += f"; target {target:.2f} {'met' if ratio <= target else 'MISSED'}"
        line += ", within the noise" if low <= target < high else ""
    print(line, flush=True)


def print_trace_size(launches: int) -> None:
    if (trace := Path("ckeprof", TRACE)).exists():
        print(f"  trace: {trace.stat().st_size / launches:.1f} bytes a launch (target 60)")


def read_launch_us(line: str) -> float | None:
    return json.loads(line)["launch_ns"] / 1000 if line.startswith("{") else None


def compare_memory(command: Callable[[int], Command], ckeprof: Command | None = None) -> None:
    """`command` gives a program that makes so many launches, and prints its peak."""
    print("Peak memory in MiB")
    program: Samples = {}
    recorder: Samples = {}
    for name, count in (("1M", 1_000_000), ("10M", 10_000_000)):
        # The shell is the recorder's child, so it can read the recorder's peak.
        script = '"$0" "$@" && grep VmHWM /proc/$PPID/status'
        output = subprocess.check_output(
            [*(ckeprof or [*CKEPROF, "--"]), "sh", "-c", script, *command(count)], text=True
        )
        own, parent = output.splitlines()
        program[name] = [json.loads(own)["peak_kib"] / 1024]
        recorder[name] = [int(parent.split()[1]) / 1024]
        print(f"  {name:3}: program {program[name][0]:.0f}, recorder {recorder[name][0]:.0f}")
    compare("program", program, "10M", "1M", 1.2)
    compare("recorder", recorder, "10M", "1M", 1.2)
