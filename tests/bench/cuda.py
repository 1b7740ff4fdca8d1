#!/usr/bin/env python3
"""What tracing costs a CUDA program. Needs an NVIDIA GPU; uses Nsight Systems and PyTorch where
they are installed. The modes take turns, and each figure is a median."""

import argparse
import importlib.util
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("CKEPROF_BUILD", ROOT / "build")).resolve()
WORK = BUILD / "tests/programs/cuda_work"
TRACE = "bench.ckeprof"
CKEPROF = [BUILD / "bin/ckeprof", "-q", "-f", "-o", TRACE]

Command = list[str | Path]


def find_nsys() -> str | Path | None:
    """Nsight Compute carries a copy."""
    carried = sorted(Path("/opt/nvidia/nsight-compute").glob("*/host/target-linux-x64/nsys"))
    return shutil.which("nsys") or (carried[-1] if carried else None)


def choose_modes(*names: str) -> dict[str, Command]:
    floor = BUILD / "tests/bench/libcuda-floor.so"
    modes: dict[str, Command] = {
        "untraced": [],
        "floor": ["env", f"CUDA_INJECTION64_PATH={floor}"],
        "light": [*CKEPROF, "--light", "--"],
        "ckeprof": [*CKEPROF, "--"],
    }
    if nsys := find_nsys():
        modes["nsys"] = [nsys, "profile", "--trace=cuda", "--sample=none", "--cpuctxsw=none"]
    else:
        print("Skipped: Nsight Systems is not installed")
    return {name: modes[name] for name in names if name in modes}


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
        print(f"  {name:9} {middle:7.3f}   whole command {whole:5.2f} s   ({each})")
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


def read_step_ms(line: str) -> float | None:
    return json.loads(line)["step_s"] * 1000 if line.startswith("{") else None


def launches(options: argparse.Namespace) -> None:
    print(f"{options.launches} empty launches on 4 streams, in microseconds each")
    modes = choose_modes("untraced", "floor", "light", "nsys", "ckeprof")
    program: Command = [WORK, "launches", str(options.launches)]
    figures, seconds = measure(modes, program, options.rounds, read_launch_us)
    compare("launch", figures, "ckeprof", "nsys", 1.0)
    compare("whole command", seconds, "ckeprof", "nsys", 0.4)
    compare("launch", figures, "light", "floor", 1.03)
    print(f"  trace: {os.path.getsize(TRACE) / options.launches:.1f} bytes a launch (target 100)")


def training(options: argparse.Namespace) -> None:
    if not importlib.util.find_spec("torchvision"):
        print(f"Skipped: {sys.executable} has no PyTorch with torchvision")
        return
    print("ResNet-18 training, batch 64, in milliseconds a step")
    modes = choose_modes("untraced", "nsys", "ckeprof")
    program: Command = [sys.executable, ROOT / "tests/gpu/train.py", "100"]
    figures, _ = measure(modes, program, options.rounds, read_step_ms)
    compare("step", figures, "ckeprof", "untraced", 1.05)
    compare("step", figures, "ckeprof", "nsys", 1.0)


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


def memory(_options: argparse.Namespace) -> None:
    compare_memory(lambda count: [WORK, "launches", str(count)])


def main() -> None:
    parts = {part.__name__: part for part in (launches, training, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, action="append")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--launches", type=int, default=300_000)
    options = parser.parse_args()
    if not Path("/dev/nvidiactl").exists() or not WORK.exists():
        print("Skipped: the CUDA benchmarks need an NVIDIA GPU and a build with CUDA")
        return
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name in options.only or parts:
            parts[name](options)


if __name__ == "__main__":
    main()
