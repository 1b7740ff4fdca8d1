"""The lines that CUDA's calls and kernels are recorded with."""

from pathlib import Path

import pytest
from machine import ROOT
from sites import place, sites

pytestmark = pytest.mark.shares_gpu

both_modes = pytest.mark.parametrize("flags", [[], ["--sm"]], ids=["cupti", "sm"])

PROGRAM = ROOT / "tests/programs/cuda_buffers.cu"
BACKWARD = Path(__file__).with_name("backward.py")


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
        assert found == {place(name, PROGRAM)}, name
    assert trace.rows("SELECT DISTINCT module FROM frames WHERE module LIKE '%cupti%'") == []


def test_launches_are_not_placed_in_the_code_that_nvcc_adds(ckeprof):
    trace = ckeprof.record(ckeprof.program("cuda_buffers"), "stubs")
    launches = "SELECT stack FROM calls WHERE name = 'cudaLaunchKernel'"
    assert sites(trace, launches) == {place(f"stub {number}", PROGRAM) for number in (1, 2, 3, 4)}


@both_modes
def test_threads(ckeprof, flags):
    trace = ckeprof.record(ckeprof.program("cuda_buffers"), "threads", "500", flags=flags)
    launches = "SELECT c.stack FROM kernels k JOIN calls c ON c.id = k.call"
    assert sites(trace, launches) == {place("in a thread", PROGRAM)}


@pytest.mark.parametrize("flag", ["--no-stacks", "--light"])
def test_none_on_request(ckeprof, flag):
    trace = ckeprof.record(ckeprof.program("cuda_buffers"), "graph", flags=[flag])
    assert trace.kernel_count() >= 6
    assert trace.rows("SELECT * FROM frames") == []


def test_a_graphs_kernels_have_both_lines(ckeprof):
    trace = ckeprof.record(ckeprof.program("cuda_buffers"), "graph")
    for name, label in [("twice", "first"), ("shifted", "second"), ("unmangled", "added")]:
        captured = sites(trace, "SELECT captured_stack FROM kernels WHERE instr(name, ?)", name)
        assert captured == {place(f"{label} node", PROGRAM)}
    launches = "SELECT c.stack FROM kernels k JOIN calls c ON c.id = k.call"
    assert sites(trace, launches) == {place("replay", PROGRAM)}


@both_modes
def test_a_backward_pass_belongs_to_the_line_that_started_it(ckeprof, torch_python, flags):
    trace = ckeprof.record(torch_python, "-B", BACKWARD, flags=flags)
    launches = (
        "SELECT c.stack FROM ranges r JOIN calls c ON c.start_ns BETWEEN r.start_ns AND r.end_ns"
        " JOIN kernels k ON k.call = c.id WHERE r.name = ? AND c.tid != r.tid"
    )
    for label in ("scalar", "given", "grad", "own function"):
        assert sites(trace, launches, label) == {place(label, BACKWARD)}, label
