"""Analysis of traces that an H200 recorded, with `ckeprof --anonymous cuda_work SCENARIO`.

Each figure is checked against what the scenario must give, and against a count made in SQL."""

import itertools

import pytest

SPIN_NS = 2_000_000


@pytest.fixture
def recorded(ckeprof):
    return lambda name: ckeprof.open(ckeprof.data / "cuda" / f"{name}.ckeprof")


def time_with_at_least(trace, least):
    kernels = trace.rows("SELECT start_ns, end_ns FROM kernels")
    edges = sorted(set(itertools.chain(*kernels)))
    return sum(
        after - before
        for before, after in itertools.pairwise(edges)
        if sum(start <= before < end for start, end in kernels) >= least
    )


@pytest.mark.parametrize(
    ("name", "kernels", "at_once", "busy_spins", "overlapping_spins"),
    [("streams-1", 4, 1, 4, 0), ("streams-4", 4, 4, 1, 1), ("graph-3", 12, 2, 3, 3)],
)
def test_overlap(recorded, name, kernels, at_once, busy_spins, overlapping_spins):
    trace = recorded(name)
    device = trace.device()
    assert (device["kernels"], device["max_concurrent_kernels"]) == (kernels, at_once)
    assert device["kernel_busy_ns"] == time_with_at_least(trace, 1)
    assert device["kernel_overlap_ns"] == time_with_at_least(trace, 2)
    assert device["kernel_busy_ns"] == pytest.approx(busy_spins * SPIN_NS, rel=0.05)
    assert device["kernel_overlap_ns"] == pytest.approx(overlapping_spins * SPIN_NS, rel=0.05)


def test_transfers_queues_and_ranges(recorded):
    trace = recorded("tour")
    device = trace.device()
    assert (device["kernels"], device["transfers"], device["queues"]) == (6, 4, 4)
    assert device["transfer_busy_ns"] == trace.value("SELECT sum(end_ns - start_ns) FROM transfers")
    assert trace.device("--range", "ordered")["kernels"] == 2
    assert trace.stats()["complete"]
