"""What `ckeprof explain` must say of the programs in tests/cases. tests/gpu/test_cases.py records
them, and tests/e2e/test_cases.py checks recordings kept in tests/data/cases."""

import json
from pathlib import Path

import pytest
from scenarios import causes, explain, ledger

FOLDER = Path(__file__).parent / "cases"
CASES = {case["name"]: case for case in json.loads((FOLDER / "expected.json").read_text())}

# A program and its flags, and the cause.
PYTORCH = {
    "pytorch-loader": (["loader.py"], "pageable-copy"),
    "pytorch-decode": (["decode.py"], "launch-bound"),
    "pytorch-hidden_sync": (["hidden_sync.py"], "host-sync"),
    "pytorch-two_tower": (["two_tower.py"], "same-queue"),
    "pytorch-two_tower_graph": (["two_tower.py", "--graph"], "graph-order"),
    "pytorch-ddp": (["ddp.py"], "host-sync"),
    "pytorch-windowed": (["windowed.py"], "host-sync"),
}

# Predictions that are known to miss, and why.
MISSES = {
    "mesh-patches": "the fix fuses 512 kernels, and the prediction is for a graph of them",
    "rigid-bodies": "the graph is split between its substeps, which depend on each other",
    "option-pricing": "a step that goes round its streams twice is taken for two",
    "radar-pulses": "the fix also adds streams, which is the prediction's best case",
    "scan-slices": "copies in both directions at once slow each other",
    "weld-heat": "the fix also drops most of the copies",
    "keypoint-matching": "a new stream's first copy starts late, which is unexplained",
}

NEAR_MISSES = ("image-filters", "token-server", "optical-flow", "terrain-tiles")

# Their fix only makes the fault rarer, and what is left of it is reported.
PARTLY_FIXED = ("weld-heat",)

REASONS = ("device-full", "contention")


def named(finding):
    return {finding["cause"], *finding["with"]}


def expected_causes(case):
    return {case["cause"]} if isinstance(case["cause"], str) else set(case["cause"] or [])


def steady(device):
    return [each for each in device["findings"] if each["phase"] == "steady"]


def is_chain(device, finding):
    gains_nothing = finding["predicted_step_ns"] == device["steps"]["step_ns"]
    return gains_nothing and finding["independence"] == "shared-buffers"


def check_cause(name, trace):
    case, device = CASES[name], explain(trace)
    assert sum(ledger(device).values()) == device["steps"]["step_ns"]
    assert ledger(device).get("unexplained", 0) < 0.1 * device["steps"]["step_ns"]
    if case["cause"]:
        top = steady(device)[0]
        assert named(top) == expected_causes(case) or top["cause"] in case["also_right"]
        assert top["confidence"] == "proven" or case["held_out"]
    for finding in steady(device):
        if not case["cause"] and finding["cause"] not in REASONS:
            assert finding["independence"] == "unknown" or is_chain(device, finding)


def check_fixed(name, fixed_trace):
    case, device = CASES[name], explain(fixed_trace)
    assert name in PARTLY_FIXED or not expected_causes(case) & set(causes(device))
    for finding in steady(device):
        if finding["cause"] not in REASONS and not is_chain(device, finding):
            assert finding["predicted_step_ns"] <= 0.95 * device["steps"]["step_ns"]


def check_prediction(name, trace, step_ns, fixed_step_ns):
    """The times are those that the traced program printed. Prints a row of the table."""
    device = explain(trace)
    steps = device["steps"]
    # Where the program's step repeats itself, its parts are found as the steps.
    parts = round(step_ns / steps["step_ns"]) if CASES[name]["held_out"] else 1
    predicted = parts * (steady(device) or [{}])[0].get("predicted_step_ns", steps["step_ns"])
    times = " | ".join(f"{ns / 1e6:.3g}" for ns in (step_ns, predicted, fixed_step_ns))
    print(f"\n| `{name}` | {times} | {predicted / fixed_step_ns - 1:+.0%} |")
    assert step_ns in [
        pytest.approx(parts * steps[key], rel=0.1) for key in ("median_ns", "step_ns")
    ]
    if CASES[name]["cause"] in (None, *REASONS):
        assert predicted >= 0.9 * parts * steps["step_ns"]
    else:
        assert predicted == pytest.approx(fixed_step_ns, rel=0.15, abs=0.03 * step_ns)


def check_pytorch(name, trace, step_ns):
    device = explain(trace)
    top = device["findings"][0]
    assert (top["cause"], top["phase"]) == (PYTORCH[name][1], "steady")
    assert device["steps"]["median_ns"] == pytest.approx(step_ns, rel=0.05)
    assert "cuda" not in top["fix"].replace("torch.cuda", "")
    if name == "pytorch-decode":
        assert 0.15 < ledger(device)["tracing"] / device["steps"]["step_ns"] < 0.35
        assert "tracer" in top["estimate"]
    if "two_tower" in name:
        assert top["predicted_step_ns"] >= device["steps"]["step_ns"] / 2


def check_site(name, trace):
    """The top finding, if there is one, is at one of the model-labelled lines."""
    if name in PYTORCH:
        script = PYTORCH[name][0][0]
        lines = (FOLDER / "pytorch" / script).read_text().splitlines()
        right = [f"{script}:{i + 1}" for i, text in enumerate(lines) if text.endswith("# blame")]
    else:
        right = CASES[name]["lines"]
    findings = steady(explain(trace))
    assert findings or not CASES[name]["cause"]
    for top in findings[:1]:
        assert f"{top['site']['file']}:{top['site']['line']}" in right
