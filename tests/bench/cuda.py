#!/usr/bin/env python3
"""What tracing costs a CUDA program. Needs an NVIDIA GPU; uses Nsight Systems and PyTorch where
they are installed. The modes take turns, and each figure is a median."""

import argparse
import importlib.util
import json
import shutil
import sys
from pathlib import Path

from harness import (
    BUILD,
    CKEPROF,
    ROOT,
    TRACE,
    Command,
    compare,
    compare_memory,
    make_parser,
    measure,
    print_trace_size,
    read_launch_us,
    run_parts,
    take_turns,
)

WORK = BUILD / "tests/programs/cuda_work"


def find_nsys() -> str | Path | None:
    """Nsight Compute carries a copy."""
    carried = sorted(Path("/opt/nvidia/nsight-compute").glob("*/host/target-linux-x64/nsys"))
    return shutil.which("nsys") or (carried[-1] if carried else None)


def choose_modes(*names: str) -> dict[str, Command]:
    floor = BUILD / "tests/bench/libcuda-floor.so"
    modes: dict[str, Command] = {
        "untraced": [],
        "floor": ["env", f"CUDA_INJECTION64_PATH={floor}"],
        "waiting-floor": ["env", f"CUDA_INJECTION64_PATH={floor}", "FLOOR_WAITS=1"],
        "outside": [*CKEPROF, "--capture-range", "cuda-profiler", "--"],
        "light": [*CKEPROF, "--light", "--"],
        "no-stacks": [*CKEPROF, "--no-stacks", "--"],
        "ckeprof": [*CKEPROF, "--"],
    }
    if nsys := find_nsys():
        modes["nsys"] = [nsys, "profile", "--trace=cuda", "--sample=none", "--cpuctxsw=none"]
    else:
        print("Skipped: Nsight Systems is not installed")
    return {name: modes[name] for name in names if name in modes}


def read_step_ms(line: str) -> float | None:
    return json.loads(line)["step_s"] * 1000 if line.startswith("{") else None


def launches(options: argparse.Namespace) -> None:
    print(f"{options.launches} empty launches on 4 streams, in microseconds each")
    modes = choose_modes("untraced", "floor", "light", "nsys", "no-stacks", "ckeprof")
    program: Command = [WORK, "launches", str(options.launches)]
    figures, seconds = measure(modes, program, options, read_launch_us)
    compare("launch", figures, "ckeprof", "nsys", 1.05)
    compare("launch", figures, "ckeprof", "no-stacks")
    compare("whole command", seconds, "ckeprof", "nsys", 0.4)
    compare("launch", figures, "light", "floor", 1.03)
    print_trace_size(options.launches)


def outside(options: argparse.Namespace) -> None:
    modes = choose_modes("untraced", "waiting-floor", "outside")
    for when, scenario in (("before any", "launches"), ("after a", "launches-after-capture")):
        print(f"{options.launches} empty launches {when} capture, in microseconds each")
        program: Command = [WORK, scenario, str(options.launches)]
        figures, _ = measure(modes, program, options, read_launch_us)
        compare("launch", figures, "outside", "untraced", 1.05)
        compare("launch", figures, "waiting-floor", "untraced")
        compare("launch", figures, "outside", "waiting-floor")
        if (trace := Path("outside", TRACE)).exists():
            print(f"  trace: {trace.stat().st_size} bytes")


def training(options: argparse.Namespace) -> None:
    if not importlib.util.find_spec("torchvision"):
        print(f"Skipped: {sys.executable} has no PyTorch with torchvision")
        return
    print("ResNet-18 training, batch 64, in milliseconds a step")
    modes = choose_modes("untraced", "floor", "light", "nsys", "no-stacks", "ckeprof", "outside")
    # A turn outlasts several of a tracer's flushes, so it pays for them itself.
    program: Command = [sys.executable, ROOT / "tests/gpu/train.py", "40", "--turns"]
    figures = take_turns(modes, program, options, read_step_ms)
    compare("step", figures, "ckeprof", "untraced", 1.05)
    compare("step", figures, "floor", "untraced")
    compare("step", figures, "outside", "untraced", 1.05)
    compare("step", figures, "ckeprof", "floor")
    compare("step", figures, "ckeprof", "nsys", 1.0)
    compare("step", figures, "ckeprof", "no-stacks", 1.02)


def memory(_options: argparse.Namespace) -> None:
    compare_memory(lambda count: [WORK, "launches", str(count)])


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--launches", type=int, default=300_000)
    parser.add_argument("--turns", type=int, default=4, help="in each round of training")
    is_ready = Path("/dev/nvidiactl").exists() and WORK.exists()
    lacking = None if is_ready else "an NVIDIA GPU and a build with CUDA"
    run_parts(parser, launches, outside, training, memory, lacking=lacking)


if __name__ == "__main__":
    main()
