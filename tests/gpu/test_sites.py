"""The lines that CUDA's calls and kernels are recorded with."""

import re
from pathlib import Path

import pytest
from machine import ROOT

pytestmark = pytest.mark.shares_gpu

both_modes = pytest.mark.parametrize("flags", [[], ["--sm"]], ids=["cupti", "sm"])

PROGRAM = ROOT / "tests/programs/cuda_buffers.cu"
BACKWARD = Path(__file__).with_name("backward.py")


def labelled(source, label):
    lines = source.read_text().splitlines()
    [line] = [i + 1 for i, text in enumerate(lines) if re.search(rf"; +/\* {label} |# {label}$", text)]
    return source.name, line


def sites(trace, stacks, *parameters):
    """Of the stacks that a query gives."""
    query = "SELECT file, line FROM frames WHERE stack = ? AND own ORDER BY depth LIMIT 1"
    found = [trace.rows(query, stack) for (stack,) in set(trace.rows(stacks, *parameters))]
    return {(Path(rows[0][0] or "").name, rows[0][1]) if rows else None for rows in found}


@both_modes
def test_calls(ckeprof, flags):
    trace = ckeprof.record(ckeprof.program("cuda_buffers"), "calls", flags=flags)
    for name in (
        "cudaMalloc",
        "cudaMemset",
        "cudaLaunchKernel",
        "cudaStreamSynchronize",
        "cudaMemcpy",
        "cudaDeviceSynchronize",
        "cudaFree",
    ):
        found = sites(trace, "SELECT stack FROM calls WHERE name = ?", name)
        assert found == {labelled(PROGRAM, name)}, name
    assert trace.rows("SELECT DISTINCT module FROM frames WHERE module LIKE '%cupti%'") == []


@both_modes
def test_threads(ckeprof, flags):
    trace = ckeprof.record(ckeprof.program("cuda_buffers"), "threads", "500", flags=flags)
    launches = "SELECT c.stack FROM kernels k JOIN calls c ON c.id = k.call"
    assert sites(trace, launches) == {labelled(PROGRAM, "in a thread")}


@pytest.mark.parametrize("flag", ["--no-stacks", "--light"])
def test_none_on_request(ckeprof, flag):
    trace = ckeprof.record(ckeprof.program("cuda_buffers"), "graph", flags=[flag])
    assert trace.kernel_count() >= 6
    assert trace.rows("SELECT * FROM frames") == []


def test_a_graphs_kernels_have_both_lines(ckeprof):
    trace = ckeprof.record(ckeprof.program("cuda_buffers"), "graph")
    for name, label in [("twice", "first"), ("shifted", "second"), ("unmangled", "added")]:
        captured = sites(trace, "SELECT captured_stack FROM kernels WHERE instr(name, ?)", name)
        assert captured == {labelled(PROGRAM, f"{label} node")}
    launches = "SELECT c.stack FROM kernels k JOIN calls c ON c.id = k.call"
    assert sites(trace, launches) == {labelled(PROGRAM, "replay")}


@both_modes
def test_a_backward_pass_belongs_to_the_line_that_started_it(ckeprof, torch_python, flags):
    trace = ckeprof.record(torch_python, "-B", BACKWARD, flags=flags)
    launches = (
        "SELECT c.stack FROM ranges r JOIN calls c ON c.start_ns BETWEEN r.start_ns AND r.end_ns"
        " JOIN kernels k ON k.call = c.id WHERE r.name = ? AND c.tid != r.tid"
    )
    for label in ("scalar", "given", "grad", "own function"):
        assert sites(trace, launches, label) == {labelled(BACKWARD, label)}, label
