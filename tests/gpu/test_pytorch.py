"""A PyTorch training loop, with torch.profiler as the judge."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

pytestmark = pytest.mark.shares_gpu

TRAIN = Path(__file__).with_name("train.py")
STEPS = "6"


def record_beside_reference(ckeprof, python, traced_flags, reference_flags):
    """The trace of one run, and what torch.profiler counts in a separate one."""
    with ThreadPoolExecutor() as pool:
        reference = pool.submit(subprocess.check_output, [python, TRAIN, STEPS, *reference_flags])
        trace = ckeprof.record(python, TRAIN, STEPS, *traced_flags)
    return trace, json.loads(reference.result())


def kernels_since(trace, name):
    start_ns = trace.value("SELECT start_ns FROM ranges WHERE name = ?", name)
    return trace.value("SELECT count(*) FROM kernels WHERE launch_ns >= ?", start_ns)


def test_as_many_kernels_as_torch_profiler_counts(ckeprof, torch_python):
    trace, expected = record_beside_reference(ckeprof, torch_python, [], ["--profile-from", "0"])
    assert kernels_since(trace, "step 0") == expected["kernels"] > 0
    assert trace.value("SELECT count(*) FROM kernels WHERE call IS NULL") == 0
    assert trace.value("SELECT count(*) FROM ranges WHERE name LIKE 'step %'") == int(STEPS)
    assert trace.stats()["complete"]


def test_both_profiles_survive_when_the_program_runs_torch_profiler(ckeprof, torch_python):
    flags = ["--profile-from", "4"]
    trace, last_two_steps = record_beside_reference(ckeprof, torch_python, flags, flags)
    own = json.loads(trace.result.stdout)
    assert own["kernels"] == last_two_steps["kernels"] > 0
    assert own["launches"] == last_two_steps["launches"] > 0
    assert kernels_since(trace, "step 2") == last_two_steps["kernels"]
    assert "torch.profiler" in trace.result.stderr
    assert trace.value("SELECT count(*) FROM pauses") == 1
    assert trace.stats()["complete"]
