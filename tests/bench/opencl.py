#!/usr/bin/env python3
"""What tracing costs an OpenCL program, on the first GPU or else the first device; uses Intel's
cliloader where it is on the PATH. The modes take turns, and each figure is a median."""

import argparse
import json
import os
import shutil
import sqlite3
import statistics
import subprocess
import time
from pathlib import Path

from harness import (
    BUILD,
    CKEPROF,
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

WORK = BUILD / "tests/bench/opencl_launches"
WAITING: Command = [*CKEPROF, "--capture-range", "signal", "--"]


def launches(options: argparse.Namespace) -> None:
    print(f"{options.launches} empty launches in batches of {options.batch}, in microseconds each")
    modes: dict[str, Command] = {"untraced": [WORK, "plain"], "events": [WORK, "events"]}
    if shutil.which("cliloader"):
        modes["cliloader"] = ["cliloader", "-cdt", "-ccl", "--dump-dir", ".", WORK, "plain"]
    else:
        print("Skipped: cliloader is not installed")
    modes["light"] = [*CKEPROF, "--light", "--", WORK, "plain"]
    modes["no-stacks"] = [*CKEPROF, "--no-stacks", "--", WORK, "plain"]
    modes["ckeprof"] = [*CKEPROF, "--", WORK, "plain"]
    arguments: Command = [str(options.launches), str(options.batch)]
    figures, _ = measure(modes, arguments, options, read_launch_us)
    compare("launch", figures, "ckeprof", "events", 1.15)
    compare("launch", figures, "ckeprof", "no-stacks")
    added = {
        name: [a - b for a, b in zip(values, figures["untraced"], strict=True)]
        for name, values in figures.items()
        if "untraced" in figures
    }
    compare("added time", added, "ckeprof", "cliloader", 1.0)
    print_trace_size(options.launches)


def read_processor_us(line: str) -> float:
    return json.loads(line)["processor_ns"] / 1000


def outside(options: argparse.Namespace) -> None:
    modes: dict[str, Command] = {
        "untraced": [],
        "floor": ["env", "SERVER_PROFILES=1"],
        "outside": ["sh", "-c", 'exec "$@" 2>/dev/null', "sh", *WAITING],
    }
    server = BUILD / "tests/programs/opencl_server"
    for what, read in (("launch", read_launch_us), ("processor time", read_processor_us)):
        print(f"Empty launches while no capture is on: {what}, in microseconds each")
        figures = take_turns(modes, [server], options, read)
        compare(what, figures, "outside", "untraced", 1.05)
        compare(what, figures, "floor", "untraced")


def outside_memory(options: argparse.Namespace) -> None:
    compare_memory(lambda count: [WORK, "plain", str(count), str(options.batch)], WAITING)
    print(f"  trace: {Path(TRACE).stat().st_size} bytes after the 10M")


def buffers(options: argparse.Namespace) -> None:
    modes: dict[str, Command] = {
        "events": [WORK, "events"],
        "light": [*CKEPROF, "--light", "--", WORK, "plain"],
        "ckeprof": [*CKEPROF, "--", WORK, "plain"],
    }
    for count, kind in ((300, "that come round again"), (options.launches, "with a new one each")):
        print(f"{options.launches} launches of three buffers {kind}, in microseconds each")
        arguments: Command = [str(options.launches), str(options.batch), str(count)]
        figures, _ = measure(modes, arguments, options, read_launch_us)
        compare("launch", figures, "ckeprof", "events", 1.15)
        compare("launch", figures, "ckeprof", "light")
        print_trace_size(options.launches)


def memory(options: argparse.Namespace) -> None:
    compare_memory(lambda count: [WORK, "plain", str(count), str(options.batch)])


def idle(options: argparse.Namespace) -> None:
    modes: dict[str, Command] = {
        "untraced": [],
        "ckeprof": [CKEPROF[0], "-o", TRACE],
        "-q": CKEPROF,
    }
    samples_ms: dict[str, list[float]] = {name: [] for name in modes}
    for _ in range(40 * options.rounds):
        for name, prefix in modes.items():
            Path(TRACE).unlink(missing_ok=True)
            start = time.perf_counter()
            subprocess.run([*prefix, "true"], check=True, stderr=subprocess.DEVNULL)
            samples_ms[name].append((time.perf_counter() - start) * 1000)
    untraced, traced, quiet = map(statistics.median, samples_ms.values())
    print(f"A program that never uses a GPU, which takes {untraced:.1f} ms (target: 10 ms added)")
    print(f"  {traced - untraced:.1f} ms added; with -q, {quiet - untraced:.1f} ms")


def clock(options: argparse.Namespace) -> None:
    print(f"{options.seconds} s on one queue, with a layer that adds 50 ppm of drift")
    programs = BUILD / "tests/programs"
    drift = {"OPENCL_LAYERS": str(programs / "libopencl-clock-layer.so"), "CLOCK_FAULT": "50"}
    work = [programs / "opencl_queues", "one-queue", "4", str(options.seconds * 100), "20000"]
    subprocess.run(
        [*CKEPROF, "--", *work, "10000"],
        env=os.environ | drift,
        stdout=subprocess.DEVNULL,
        check=True,
    )
    kernels, early, late = (
        sqlite3.connect(TRACE)
        .execute(
            "SELECT count(*), sum(k.start_ns < k.launch_ns), sum(k.end_ns > c.end_ns)"
            " FROM sync s JOIN kernels k ON k.call = s.target JOIN calls c ON c.id = s.call"
        )
        .fetchone()
    )
    stats = subprocess.check_output([CKEPROF[0], "stats", TRACE, "--format", "json"])
    overlap_ns = json.loads(stats)["devices"][0]["kernel_overlap_ns"]
    print(f"  {kernels} kernels: {early} before their launch, {late} after their wait,", end=" ")
    print(f"{overlap_ns} ns of overlap (targets 0)")


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--launches", type=int, default=200_000)
    parser.add_argument("--batch", type=int, default=1000, help="launches between clFinish calls")
    parser.add_argument("--turns", type=int, default=20, help="in each round outside a capture")
    parser.add_argument("--seconds", type=int, default=300, help="length of the clock run")
    run_parts(parser, launches, buffers, outside, outside_memory, memory, idle, clock)


if __name__ == "__main__":
    main()
