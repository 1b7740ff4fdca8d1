"""What `ckeprof explain` makes of buffers: in recordings from a GPU."""

import independence
import pytest
from independence import promised, short
from messages import assert_says
from scenarios import explain


def recording(ckeprof, name):
    return ckeprof.open(ckeprof.data / "buffers" / f"{name}.ckeprof.gz")


@pytest.mark.parametrize("pattern", independence.PATTERNS)
def test_pattern(ckeprof, pattern):
    traces = [recording(ckeprof, f"data-flow-{pattern}{form}") for form in ("", "-fixed")]
    independence.check_pattern(pattern, *traces)


def test_two_branches(ckeprof):
    traces = [recording(ckeprof, f"pytorch-two_branch{form}") for form in ("", "-fixed")]
    independence.check_two_branches(*traces)


@pytest.mark.parametrize("name", ["pytorch-two_branch_chain", "resnet18"])
def test_a_chain_in_pytorch_is_promised_nothing(ckeprof, name):
    assert promised(explain(recording(ckeprof, name))) == 0


def test_towers_that_reuse_the_same_addresses_can_overlap(ckeprof):
    device = explain(recording(ckeprof, "pytorch-two_tower_graph"))
    assert 0.4 < promised(device) <= 0.5


def test_towers_that_a_slow_host_would_hold_back_are_still_told_to_overlap(ckeprof):
    device = explain(recording(ckeprof, "pytorch-two_tower-slow-host"))
    top = device["findings"][0]
    assert top["cause"] == "same-queue"
    assert 0.05 < promised(device) < 0.15
    assert_says(top["estimate"], "launch-bound")


def test_a_graph_is_changed_where_it_was_captured(ckeprof):
    trace = recording(ckeprof, "rigid-bodies")
    top = explain(trace)["findings"][0]
    assert (top["cause"], top["same_allocation"]) == ("graph-order", True)
    assert [short(move["first"]) for move in top["moves"]] == ["solve_joints", "solve_motors"]
    assert {short(move["before"]) for move in top["moves"]} == {"integrate"}
    lines = [move["site"]["line"] for move in top["moves"]]
    assert lines == [top["site"]["line"], top["site"]["line"] + 1]


@pytest.mark.parametrize(
    ("name", "facts"),
    [
        ("data-flow-diamond", ["`encode_a`", "`encode_b` (data-flow.cu:", "`merge`"]),
        ("data-flow-handoff", ["`prepare`", "`encode_b`", "cudaStreamWaitEvent"]),
        ("data-flow-items", ["next `prepare`"]),
        ("pytorch-two_branch", ["two_branch.py:", "wait_stream()"]),
    ],
)
def test_the_fix_names_the_kernels(ckeprof, name, facts):
    assert_says(explain(recording(ckeprof, name))["findings"][0]["fix"], *facts)


def test_operations_list_what_they_depend_on(ckeprof):
    operations = explain(recording(ckeprof, "data-flow-diamond"), "--operations")["operations"]
    names = {each["id"]: short(each) for each in operations}
    reads = {
        short(each): {
            names[need["id"]] for need in each["depends_on"] if need["kind"] == "read-after-write"
        }
        for each in operations[-4:-1]
    }
    assert reads == {
        "encode_a": {"prepare"},
        "encode_b": {"prepare"},
        "merge": {"encode_a", "encode_b"},
    }


def test_a_trace_without_buffers_knows_nothing(ckeprof):
    trace = ckeprof.open(ckeprof.data / "cases" / "narrow-ensemble.ckeprof.gz")
    device = explain(trace, "--operations")
    top = device["findings"][0]
    assert (top["independence"], top["moves"], top["events"]) == ("unknown", [], [])
    assert all(each["depends_on"] is None for each in device["operations"])
