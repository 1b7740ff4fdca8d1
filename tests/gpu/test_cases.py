"""Records the realistic programs, as written and fixed, and checks what is said of them."""

import re

import pytest
import realistic
from scenarios import record


def record_steps(ckeprof, name, *command, **options):
    trace = record(ckeprof, name, *command, **options)
    return trace, int(re.findall(r"step_ns\W+(\d+)", trace.result.stdout)[-1])


@pytest.mark.parametrize("name", realistic.CASES)
def test_case(ckeprof, request, name):
    program = ckeprof.build / "tests" / "cases" / name
    if not program.exists():
        pytest.skip(f"{name} was not built")
    trace, step_ns = record_steps(ckeprof, name, program)
    fixed, fixed_step_ns = record_steps(ckeprof, f"{name}-fixed", program, "--fixed")
    realistic.check_cause(name, trace)
    realistic.check_fixed(name, fixed)
    if "lines" in realistic.CASES[name]:
        realistic.check_site(name, trace)
    if name in realistic.MISSES:
        request.applymarker(pytest.mark.xfail(reason=realistic.MISSES[name]))
    elif name in realistic.NEAR_MISSES:
        request.applymarker(pytest.mark.xfail(reason="misses on some hosts"))
    realistic.check_prediction(name, trace, step_ns, fixed_step_ns)


@pytest.mark.parametrize("name", realistic.PYTORCH)
def test_pytorch(ckeprof, request, torch_python, name):
    if name == "pytorch-ddp":
        reason = "on a slow host the traced step is launch-bound, and its wait holds nobody"
        request.applymarker(pytest.mark.xfail(reason=reason))
    (script, *flags), _ = realistic.PYTORCH[name]
    one_rank = {"RANK": "0", "WORLD_SIZE": "1", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": "29571"}
    path = ckeprof.root / "tests" / "cases" / "pytorch" / script
    trace, step_ns = record_steps(ckeprof, name, torch_python, "-B", path, *flags, env=one_rank)
    realistic.check_pytorch(name, trace, step_ns)
    realistic.check_site(name, trace)
