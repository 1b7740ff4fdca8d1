"""Communication with no kernel beside it, in `explain` and `check`."""

import pytest
from jobs import ALL_REDUCE, US
from profiles import event, write

H100 = {
    "id": 0,
    "name": "NVIDIA H100",
    "numSms": 132,
    "computeMajor": 9,
    "computeMinor": 0,
    "warpSize": 32,
    "maxThreadsPerMultiprocessor": 2048,
    "regsPerMultiprocessor": 65536,
    "sharedMemPerMultiprocessor": 233472,
}
REASONS = "compute_waited_ns", "no_room_ns", "not_launched_ns", "other_ns"


def kernel(name, launch_us, start_us, end_us, stream, blocks=8):
    sizes = {"grid": [blocks, 1, 1], "block": [1024, 1, 1], "registers per thread": 32}
    same = {"correlation": launch_us}
    return [
        event("cuda_runtime", "cudaLaunchKernel", launch_us, 4, pid=5, tid=5, **same),
        event("kernel", name, start_us, end_us - start_us, tid=stream, **same, **sizes),
    ]


def call(name, start_us, end_us):
    return [event("cuda_runtime", name, start_us, end_us - start_us, 5, 5, correlation=start_us)]


def trace(ckeprof, *parts):
    events = [item for part in parts for item in part]
    return write(ckeprof, {"deviceProperties": [H100], "traceEvents": events})


def communication(ckeprof, *parts):
    [device] = ckeprof.json("explain", trace(ckeprof, *parts))["devices"]
    return device["communication"]


@pytest.mark.parametrize(
    ("blocks", "rest", "reason"),
    [
        (8, kernel("next", 50, 1102, 1200, 20), "compute_waited_ns"),
        (8, call("cudaStreamWaitEvent", 30, 32) + kernel("next", 50, 1104, 1200, 7), REASONS[0]),
        (264, kernel("next", 50, 1102, 1200, 7, 264), "no_room_ns"),
        (8, kernel("next", 1500, 1506, 1600, 7), "not_launched_ns"),
        (8, kernel("next", 50, 9000, 9100, 7), "other_ns"),
    ],
)
def test_why_it_was_exposed(ckeprof, blocks, rest, reason):
    found = communication(ckeprof, kernel(ALL_REDUCE, 10, 100, 1100, 20, blocks), rest)
    assert {key: found[key] for key in REASONS} == dict.fromkeys(REASONS, 0) | {reason: 1000 * US}
    assert found["exposed_ns"] == found["busy_ns"] == 1000 * US


def test_a_host_that_waits_launches_nothing(ckeprof):
    wait = call("cudaDeviceSynchronize", 400, 1105)
    found = communication(
        ckeprof, kernel(ALL_REDUCE, 90, 100, 1100, 20), wait, kernel("next", 1110, 1116, 1200, 7)
    )
    assert (found["not_launched_ns"], found["host_waited_ns"]) == (1000 * US, 700 * US)


@pytest.mark.parametrize(("beside_us", "slowed_us"), [(1000, 0), (1500, 500)])
def test_overlap_that_slows_compute(ckeprof, beside_us, slowed_us):
    alone = kernel("gemm", 10, 20, 1020, 7) + kernel("gemm", 20, 1022, 2022, 7)
    beside = kernel("gemm", 3000, 3010, 3010 + beside_us, 7)
    found = communication(ckeprof, alone, kernel(ALL_REDUCE, 2990, 3000, 4600, 20), beside)
    assert (found["slowed_ns"], found["exposed_ns"]) == (slowed_us * US, (1600 - beside_us) * US)


def test_the_gate(ckeprof):
    compute = kernel("gemm", 20, 100, 700, 7)
    path = trace(ckeprof, kernel(ALL_REDUCE, 10, 100, 1100, 20), compute)
    ckeprof.run("check", path, "--max-exposed", "40")
    ckeprof.run("check", path, "--max-exposed", "39.9", status=1)
    ckeprof.run("check", path, "--max-exposed", "101", status=2)
    ckeprof.run("check", trace(ckeprof, compute), "--max-exposed", "0")
    assert communication(ckeprof, compute) is None


def test_a_public_rank(ckeprof, public_traces):
    path = public_traces / "hta-nccl-overlap.json.gz"
    [device] = ckeprof.json("explain", path)["devices"]
    [measured] = ckeprof.json("stats", path)["devices"]
    exposed_ns = measured["comm_busy_ns"] - measured["comm_hidden_ns"]
    assert sum(device["communication"][key] for key in REASONS) == exposed_ns
    assert "337 ms" in ckeprof.run("explain", path).stdout
