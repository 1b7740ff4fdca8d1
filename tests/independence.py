"""What `ckeprof explain` must say of programs whose buffers decide what can overlap.
tests/gpu/test_independence.py records them, and tests/e2e/test_independence.py has recordings."""

import pytest
from scenarios import explain

# A pattern of tests/cases/data-flow.cu, and the kernels that must be told to move.
MOVED = {
    "apart": ["encode_a", "encode_b", "merge"],
    "constant": ["encode_a", "encode_b", "merge"],
    "diamond": ["encode_b"],
    "items": ["prepare"],
}
PATTERNS = [*MOVED, "chain", "streaming", "handoff"]


def short(operation):
    return operation["name"].split("(")[0]


def promised(device):
    """The largest share of a step that more streams are said to gain."""
    steps = [
        each["predicted_step_ns"] or device["steps"]["step_ns"]
        for each in device["findings"]
        if {each["cause"], *each["with"]} & {"same-queue", "graph-order", "event-wait"}
    ]
    return 1 - min(steps, default=device["steps"]["step_ns"]) / device["steps"]["step_ns"]


def check_pattern(pattern, trace, fixed_trace):
    device, fixed = explain(trace), explain(fixed_trace)
    top = device["findings"][0]
    assert promised(fixed) == 0
    if pattern == "streaming":
        # Nothing says whether these kernels wait for memory or compute, so only the range holds.
        assert top["best_step_ns"] <= fixed["steps"]["step_ns"] <= top["worst_step_ns"]
    else:
        assert top["predicted_step_ns"] == pytest.approx(fixed["steps"]["step_ns"], rel=0.1)
    if pattern in MOVED:
        assert (top["cause"], top["independence"]) == ("same-queue", "no-shared-buffers")
        assert [short(move["first"]) for move in top["moves"]] == MOVED[pattern]
        assert top["moves"][0]["site"]["file"].endswith("data-flow.cu")
    if pattern == "diamond":
        [move] = top["moves"]
        assert (short(move["after"]), short(move["before"])) == ("prepare", "merge")
    if pattern == "items":
        [move] = top["moves"]
        assert (move["instances"], short(move["last"])) == (2, "encode_a")
    if pattern == "chain":
        assert (top["independence"], promised(device), top["moves"]) == ("shared-buffers", 0, [])
    if pattern == "handoff":
        events = {(short(each["after"]), short(each["before"])) for each in top["events"]}
        assert top["cause"] == "host-sync"
        assert events == {("prepare", "encode_b"), ("encode_b", "merge")}


def check_two_branches(trace, fixed_trace):
    top, fixed = explain(trace)["findings"][0], explain(fixed_trace)
    assert (top["cause"], top["independence"]) == ("same-queue", "no-shared-buffers")
    assert top["same_allocation"]
    [move] = top["moves"]
    assert "layer_norm" in move["first"]["name"] and move["operations"] == 12
    # It is the line that calls the branch, just above the join, and no line inside the branch.
    assert top["site"] == move["site"]
    assert move["site"]["line"] == move["before"]["site"]["line"] - 1
    assert top["predicted_step_ns"] == pytest.approx(fixed["steps"]["step_ns"], rel=0.15)
