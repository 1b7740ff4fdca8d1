"""Dependencies from CUPTI's callbacks, with its activity records as the judge: the collector falls
back on those when the program wants the callbacks for itself."""

import os

import pytest

# For each of four streams, and then for each of two captures.
WAYS = [
    ("cudaEventRecord", "marker", None),
    ("cudaStreamWaitEvent", "queue-wait", "cudaEventRecord"),
    ("cudaEventRecordWithFlags", "marker", None),
    ("cudaEventSynchronize", "host-event", "cudaEventRecordWithFlags"),
    ("cudaEventQuery", "host-event", "cudaEventRecordWithFlags"),
    ("cudaStreamSynchronize", "host-queue", None),
    ("cudaStreamQuery", "host-queue", None),
    ("cuEventRecord", "marker", None),
    ("cuStreamWaitEvent", "queue-wait", "cuEventRecord"),
    ("cuCtxSynchronize", "host-device", None),
]
AFTER_CAPTURE = WAYS[:2]
EXPECTED = WAYS * 4 + AFTER_CAPTURE * 2 + [("cudaDeviceSynchronize", "host-device", None)]

QUEUES_OF_KERNELS = "SELECT queue FROM kernels ORDER BY call"
QUEUES_WAITED_FOR = (
    "SELECT queue FROM dependencies JOIN calls c ON c.id = call"
    " WHERE c.name = 'cudaStreamSynchronize' ORDER BY call"
)


def dependencies(trace):
    """Each with its queue, and with its target as a position in the list."""
    rows = trace.rows(
        "SELECT d.call, d.target, c.name, kind, t.name, q.name FROM dependencies d"
        " LEFT JOIN calls c ON c.id = d.call LEFT JOIN calls t ON t.id = d.target"
        " LEFT JOIN queues q ON q.id = d.queue ORDER BY d.call"
    )
    positions = {row[0]: position for position, row in enumerate(rows)}
    return [(*row[2:], positions.get(row[1])) for row in rows]


@pytest.mark.parametrize("name", ["cuda_waits", "cuda_waits_per_thread"])
@pytest.mark.shares_gpu
def test_both_means_agree_and_the_programs_callbacks_work(ckeprof, name):
    alone = ckeprof.record(ckeprof.program(name), "plain")
    beside = ckeprof.record(ckeprof.program(name), "subscribing")
    assert [row[:3] for row in dependencies(alone)] == EXPECTED
    assert alone.rows(QUEUES_WAITED_FOR) == alone.rows(QUEUES_OF_KERNELS)
    # CUPTI's record of a wait for the null stream names the legacy one, whichever was meant.
    for ours, theirs in zip(dependencies(alone), dependencies(beside), strict=True):
        assert ours == theirs or (
            ours[:3] == theirs[:3] and theirs[1::2] == ("host-queue", "default")
        )
    assert beside.result.stdout == "6\n"
    for trace in (alone, beside):
        assert trace.stats()["complete"]
        assert trace.rows("SELECT * FROM notices") == []


@pytest.mark.shares_gpu
def test_callbacks_are_the_first_choice(ckeprof):
    trace = ckeprof.record(ckeprof.program("cuda_waits"), "subscribing-late")
    assert "callbacks" in trace.result.stderr
    assert [row[:3] for row in dependencies(trace)] == [WAYS[0], *EXPECTED]


@pytest.mark.shares_gpu
def test_calls_and_dependencies_begin_after_a_delay(ckeprof):
    trace = ckeprof.record(ckeprof.program("cuda_waits"), "plain", 8, flags=["--delay", "8"])
    assert [row[:3] for row in dependencies(trace)] == EXPECTED
    assert trace.value("SELECT count(call) FROM kernels") == 4


@pytest.mark.parametrize(
    ("scenario", "flags", "by_graph"),
    [
        ("graph-events", [], None),
        ("graph-events", ["--sm"], "cudaGraphLaunch"),
        ("subscribing-graph-events", [], "cudaGraphLaunch"),
    ],
)
def test_an_event_that_a_graph_records_again(ckeprof, scenario, flags, by_graph):
    trace = ckeprof.record(ckeprof.program("cuda_waits"), scenario, flags=flags)
    targets = [row[2] for row in dependencies(trace) if row[1] in ("queue-wait", "host-event")]
    assert targets == ["cudaEventRecord", by_graph, by_graph, "cudaEventRecord"] * 2
    [device] = ckeprof.json("explain", trace.path, "--operations")["devices"]
    waiters = {id for (id,) in trace.rows("SELECT id FROM kernels WHERE blocks = 2")}
    causes = [each["cause"] for each in device["operations"] if each["id"] in waiters]
    assert (device["consistent"], causes) == (True, ["event-wait"] * 2)


@pytest.mark.parametrize("scenario", ["plain", "subscribing"])
@pytest.mark.shares_gpu
def test_an_older_cupti_has_the_wait_for_the_device(ckeprof, scenario):
    cupti = os.environ.get("CKEPROF_CUPTI_12")
    if not cupti:
        pytest.skip("CKEPROF_CUPTI_12 does not name a libcupti.so.12")
    trace = ckeprof.record(ckeprof.program("cuda_waits"), scenario, flags=["--cupti", cupti])
    waits = [row[0] for row in dependencies(trace) if row[1] == "host-device"]
    assert waits == ["cuCtxSynchronize"] * 4 + ["cudaDeviceSynchronize"]
