"""The OpenCL collector on NVIDIA's driver, with the machine's own loader and with the toolkit's."""

import os
import signal
import subprocess
from pathlib import Path

import polls
import pytest
from messages import UNTIMED

TOOLKIT_LOADER = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda")) / "lib64/libOpenCL.so.1"
KERNEL_NS = 2_000_000

pytestmark = pytest.mark.usefixtures("nvidia_opencl")


@pytest.mark.parametrize("loader", ["default", "toolkit"])
@pytest.mark.parametrize("program", ["opencl_queues", "opencl_dlopen"])
def test_four_queues_run_four_at_once(ckeprof, program, loader):
    environment = {}
    if loader == "toolkit":
        if not TOOLKIT_LOADER.exists():
            pytest.skip(f"there is no {TOOLKIT_LOADER}")
        path = [str(TOOLKIT_LOADER.parent), *os.environ.get("LD_LIBRARY_PATH", "").split(":")]
        environment = {"LD_LIBRARY_PATH": ":".join(filter(None, path))}
    trace = ckeprof.record(ckeprof.program(program), "in-order", 4, 5, KERNEL_NS, env=environment)
    device = trace.device()
    assert "NVIDIA" in device["name"]
    assert (device["kernels"], device["queues"], device["max_concurrent_kernels"]) == (20, 4, 4)
    assert trace.losses() == {}
    measured = trace.rows("SELECT end_ns - start_ns FROM kernels ORDER BY launch_ns")
    own = [int(line) for line in trace.result.stdout.split()]
    assert [duration for (duration,) in measured] == pytest.approx(own, abs=2000)


def test_one_queue_never_overlaps_and_kernels_lie_between_launch_and_wait(ckeprof):
    trace = ckeprof.record(ckeprof.program("opencl_queues"), "one-queue", 4, 2000, 5000, 500)
    assert trace.device()["kernel_overlap_ns"] == 0
    assert trace.rows(
        "SELECT count(*), sum(k.start_ns < k.launch_ns), sum(k.end_ns > c.end_ns)"
        " FROM sync s JOIN kernels k ON k.call = s.target JOIN calls c ON c.id = s.call"
    ) == [(8000, 0, 0)]


@pytest.mark.shares_gpu
@pytest.mark.parametrize(
    ("part", "operations"),
    [("properties", 7), ("errors", 1), ("buffers", 11), ("images", 8), ("dependencies", 2)],
)
def test_the_program_cannot_tell(ckeprof, part, operations):
    command = [ckeprof.program("opencl_commands"), part]
    untraced = subprocess.run(command, capture_output=True, text=True, check=True)
    trace = ckeprof.record(*command)
    assert trace.result.stdout == untraced.stdout
    assert (
        trace.value("SELECT count(*) FROM operation") + sum(trace.losses().values()) == operations
    )
    assert UNTIMED not in trace.losses(UNTIMED)


def test_a_loop_of_polls_is_one_wait(ckeprof):
    polls.check_loops(ckeprof.record(ckeprof.program("opencl_commands"), "polls"))


@pytest.mark.shares_gpu
def test_pinned_and_pageable_memory_are_told_apart(ckeprof):
    trace = ckeprof.record(ckeprof.program("opencl_commands"), "buffers")
    assert trace.rows(
        "SELECT bytes, source_memory FROM transfers t JOIN calls c ON c.id = t.call"
        " WHERE c.name = 'clEnqueueWriteBuffer' ORDER BY c.id"
    ) == [(4096, "pageable"), (200, "pinned")]


@pytest.mark.shares_gpu
@pytest.mark.parametrize(
    ("arguments", "status", "kernels"),
    [
        ("finish 9", -signal.SIGKILL, 100),
        ("other-queue 9", -signal.SIGKILL, 100),
        ("poll 9", -signal.SIGKILL, 100),
        ("threads 9", -signal.SIGKILL, 32000),
        ("no-wait exit", 3, 100),
        ("no-wait atexit", 0, 200),
        ("release", 0, 100),
        ("callback", 0, 200),
    ],
)
def test_faults(ckeprof, arguments, status, kernels):
    program = ckeprof.program("opencl_faults")
    trace = ckeprof.record(program, *arguments.split(), status=status, timeout=60)
    assert trace.value("SELECT count(*) FROM kernels WHERE name = 'nop'") == kernels
    assert trace.losses() == {}


def test_directions_of_buffers(ckeprof):
    trace = ckeprof.record(ckeprof.program("opencl_buffers"), "directions")
    assert trace.rows(
        "SELECT name, mode, bytes FROM kernels k JOIN accesses ON operation = k.id"
        " JOIN buffers b ON b.id = buffer WHERE name = 'scale' AND all_accesses ORDER BY bytes"
    ) == [("scale", "read", 100), ("scale", "write", 200)]
