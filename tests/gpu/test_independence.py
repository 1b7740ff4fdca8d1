"""Records programs whose buffers decide what can overlap, and checks the advice by their fix."""

import independence
import pytest
from scenarios import explain, record


@pytest.mark.parametrize("pattern", independence.PATTERNS)
def test_pattern(ckeprof, pattern):
    command = [ckeprof.build / "tests" / "cases" / "data-flow", pattern, "--checksum"]
    trace = record(ckeprof, f"data-flow-{pattern}", *command)
    fixed = record(ckeprof, f"data-flow-{pattern}-fixed", *command, "--fixed")
    assert trace.result.stdout.split("checksum=")[1] == fixed.result.stdout.split("checksum=")[1]
    independence.check_pattern(pattern, trace, fixed)


def test_two_branches(ckeprof, torch_python):
    command = [torch_python, "-B", ckeprof.root / "tests" / "cases" / "pytorch" / "two_branch.py"]
    trace = record(ckeprof, "pytorch-two_branch", *command)
    fixed = record(ckeprof, "pytorch-two_branch-fixed", *command, "--fixed")
    chain = record(ckeprof, "pytorch-two_branch_chain", *command, "--chain")
    independence.check_two_branches(trace, fixed)
    assert independence.promised(explain(chain)) == 0


def test_resnet_is_promised_nothing(ckeprof, torch_python):
    trace = record(ckeprof, "resnet", torch_python, ckeprof.root / "tests/gpu/train.py", "8")
    assert independence.promised(explain(trace)) == 0
