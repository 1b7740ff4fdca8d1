"""Programs whose cause is known, and what `ckeprof explain` must say of them. They are recorded by
tests/gpu/test_explain.py, and tests/e2e/test_explain.py checks recordings kept in tests/data."""

from typing import NamedTuple

import pytest


class Scenario(NamedTuple):
    command: tuple[str, ...]
    cause: str | None  # of the top finding; None where nothing may be blamed
    resource: str | None = None


CUDA_CAUSES = [
    "same-queue",
    "graph-order",
    "default-stream",
    "event-wait",
    "host-sync",
    "blocking-copy",
    "pageable-copy",
    "blocking-call",
    "lazy-load",
    "hardware-queue",
    "device-full",
    "kernel-limit",
    "copy-engine",
    "launch-bound",
    "launch-blocking",
    "other-process",
]
OPENCL_CAUSES = ["same-queue", "event-wait", "host-sync", "blocking-copy", "serial-driver"]

SAMPLES = {f"cuda-{cause}": cause for cause in CUDA_CAUSES} | {
    f"opencl-{cause}": cause for cause in OPENCL_CAUSES
}

SCENARIOS = {
    name: Scenario(("cuda_scenarios", name), *answer)
    for name, *answer in [
        ("overlapped", None),
        ("fill", "default-stream"),
        ("free", "blocking-call"),
        ("malloc", None),
        ("malloc-host", None),
        ("event", "event-wait"),
        ("polling", "host-sync"),
        ("shared-memory", "device-full", "shared memory"),
        ("three-waves", "device-full", "threads"),
        ("streaming", "device-full", "threads"),
        ("many-streams", "launch-bound"),
        ("small-upload", None),
        ("two-causes", "default-stream"),
        ("deep-queue", "same-queue"),
    ]
} | {
    "short-kernel-limit": Scenario(("cuda-kernel-limit", "--microseconds=20000"), "kernel-limit"),
    "short-serial-driver": Scenario(
        ("opencl-serial-driver", "--microseconds=2000"), "serial-driver"
    ),
}


def explain(trace, *flags):
    [device] = trace.ckeprof.json("explain", trace.path, *flags)["devices"]
    return device


def causes(device):
    return [finding["cause"] for finding in device["findings"]]


def check_replay(device, tolerance):
    assert device["consistent"]
    assert device["replayed_span_ns"] == pytest.approx(device["span_ns"], rel=tolerance)
    assert device["unexplained_ns"] <= 0.1 * device["waited_ns"]


def check_scenario(name, trace):
    scenario = SCENARIOS[name]
    device = explain(trace)
    check_replay(device, 0.02)
    if scenario.cause is None:
        assert causes(device) == []
        return
    top = device["findings"][0]
    assert (top["cause"], top["resource"]) == (scenario.cause, scenario.resource)
    assert top["confidence"] == "proven"
    assert (top["predicted_span_ns"] == device["span_ns"]) == (scenario.cause == "device-full")
    if name == "two-causes":
        assert causes(device) == ["default-stream", "host-sync"]
    if name == "three-waves":
        assert "still had blocks to place" in top["evidence"]


def check_sample(name, trace, fixed_trace):
    """Returns the sample's row of the table in docs/causes.md."""
    device, fixed = explain(trace), explain(fixed_trace)
    check_replay(device, 0.02)
    top = device["findings"][0]
    assert (top["cause"], top["confidence"]) == (SAMPLES[name], "proven")
    predicted, measured = top["predicted_span_ns"], fixed["span_ns"]
    assert top["bound"] == (top["cause"] in ("launch-bound", "other-process"))
    if top["bound"]:
        assert predicted <= 1.1 * measured < device["span_ns"]
        assert "at best" in top["estimate"]
    else:
        assert predicted == pytest.approx(measured, rel=0.1)
    if top["cause"] == "launch-bound":
        assert "tracer's own share" in top["evidence"]
    else:
        assert causes(fixed) == []

    error = "a bound" if top["bound"] else f"{predicted / measured - 1:+.1%}"
    spans = " | ".join(f"{ns / 1e6:.2f}" for ns in (device["span_ns"], predicted, measured))
    replay = abs(device["replayed_span_ns"] / device["span_ns"] - 1)
    return f"| `{name}` | {spans} | {error} | {replay:.2%} |"


def check_occupancy(trace, printed):
    operations = explain(trace, "--operations")["operations"]
    assert [each["blocks_per_sm"] for each in operations] == [int(n) for n in printed.split()]
    limits = {each["limited_by"] for each in operations}
    assert limits == {"threads", "registers", "shared memory", "block slots"}


def check_training(trace, scratch):
    """The whole run is mostly start-up, so the later steps are also checked on their own."""
    check_replay(explain(trace), 0.05)
    assert "lazy-load" in causes(explain(trace))
    assert "lazy-load" not in causes(explain(trace, "--range", "step 5"))

    scratch.write_bytes(trace.path.read_bytes())
    late = trace.ckeprof.open(scratch)
    late.alter(
        "DELETE FROM operation WHERE start_ns < (SELECT start_ns FROM ranges WHERE name = 'step 3')"
    )
    steady = explain(late)
    check_replay(steady, 0.05)
    assert all(each["worst"]["range"].startswith("step") for each in steady["findings"])
    return steady
