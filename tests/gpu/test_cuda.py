"""The CUDA collector on a real GPU."""

import os
import subprocess

import pytest

MILLISECOND = 1_000_000


@pytest.fixture
def work(ckeprof):
    return ckeprof.program("cuda_work")


@pytest.mark.parametrize("flags", [[], ["--light"]])
@pytest.mark.parametrize("streams", [1, 4])
def test_as_many_at_once_as_there_are_streams(ckeprof, work, streams, flags):
    trace = ckeprof.record(work, "streams", streams, flags=flags)
    device = trace.device()
    assert (device["kernels"], device["max_concurrent_kernels"]) == (4, streams)
    assert trace.stats()["complete"]
    assert (trace.value("SELECT count(*) FROM calls") == 0) == bool(flags)


def test_kernels_overlap_traced_as_they_do_untraced(ckeprof, work):
    untraced_ns = int(subprocess.check_output([work, "streams", "4"]))
    trace = ckeprof.record(work, "streams", 4)
    # One kernel that did not overlap the others would add 2 ms.
    assert abs(int(trace.result.stdout) - untraced_ns) < MILLISECOND
    assert abs(trace.device()["span_ns"] - untraced_ns) < MILLISECOND


def test_a_graph_with_two_branches_shows_two(ckeprof, work):
    trace = ckeprof.record(work, "graph", 3)
    assert trace.device()["max_concurrent_kernels"] == 2
    assert (
        trace.rows(
            "SELECT c.name, count(*), min(in_graph)"
            " FROM kernels k JOIN calls c ON c.id = k.call GROUP BY c.id"
        )
        == [("cudaGraphLaunch", 4, 1)] * 3
    )
    assert trace.rows("SELECT kind FROM dependencies") == [("host-queue",)]


def test_one_of_everything(ckeprof, work):
    trace = ckeprof.record(work, "tour")
    assert trace.stats()["complete"]
    assert trace.rows(
        "SELECT k.name, blocks, c.name, is_default, blocking FROM kernels k"
        " JOIN queues q ON q.id = k.queue JOIN calls c ON c.id = k.call ORDER BY c.id"
    ) == [
        ("spin(long)", 24, "cudaLaunchKernel", 0, 1),
        ("spin(long)", 2, "cudaLaunchKernel", 0, 0),
        ("spin_again(long)", 3, "cudaLaunchKernel", 0, 1),
        ("nop()", 4, "cudaLaunchKernel", 1, None),
        ("nop()", 5, "cudaLaunchKernel", 0, 1),
        ("nop()", 7, "cuLaunchKernel", 0, 1),
    ]
    assert trace.rows(
        "SELECT threads_per_block, shared_bytes, registers > 0, channel IS NOT NULL"
        " FROM kernels WHERE blocks = 24"
    ) == [(64, 4096, 1, 1)]
    assert trace.rows(
        "SELECT kind, bytes, source_memory, target_memory, c.name"
        " FROM transfers t JOIN calls c ON c.id = t.call ORDER BY c.id"
    ) == [
        ("h2d", 1024, "pinned", "device", "cudaMemcpyAsync"),
        ("d2d", 512, "device", "device", "cudaMemcpyAsync"),
        ("fill", 4096, None, "device", "cudaMemsetAsync"),
        ("d2h", 2048, "device", "pageable", "cudaMemcpy"),
    ]
    assert trace.rows(
        "SELECT kind, c.name, t.name FROM dependencies d JOIN calls c ON c.id = d.call"
        " LEFT JOIN calls t ON t.id = d.target ORDER BY c.id"
    ) == [
        ("marker", "cudaEventRecord", None),
        ("queue-wait", "cudaStreamWaitEvent", "cudaEventRecord"),
        ("host-event", "cudaEventSynchronize", "cudaEventRecord"),
        ("host-queue", "cudaStreamSynchronize", None),
        ("host-device", "cudaDeviceSynchronize", None),
    ]
    assert trace.rows("SELECT name, priority FROM queues WHERE priority") == [("urgent", -1)]
    assert trace.rows(
        "SELECT DISTINCT k.name FROM overhead o JOIN kernels k ON k.call = o.call WHERE o.kind = 0"
    ) == [("spin_again(long)",)]
    assert trace.device("--range", "ordered")["kernels"] == 2
    assert trace.rows("SELECT sm_count > 0, warp_size, threads_per_sm >= 1024 FROM devices") == [
        (1, 32, 1)
    ]


@pytest.mark.shares_gpu
def test_delay_and_duration_keep_a_window(ckeprof, work):
    trace = ckeprof.record(work, "paced", 9, flags=["--delay", "6", "--duration", "2"])
    assert 1e9 < trace.device()["span_ns"] < 2.1e9
    assert trace.value("SELECT blocking FROM queues") == 1
    assert trace.stats()["complete"]


@pytest.mark.shares_gpu
def test_work_lies_between_its_launch_and_the_wait_for_it(ckeprof, work):
    """CKEPROF_CLOCK_SECONDS=300 makes this the long check of the clocks."""
    seconds = int(os.environ.get("CKEPROF_CLOCK_SECONDS", "3"))
    trace = ckeprof.record(work, "paced", seconds, timeout=seconds + 60)
    kernels = trace.rows("SELECT launch_ns, start_ns, end_ns FROM kernels ORDER BY call")
    waits = trace.rows("SELECT end_ns FROM calls WHERE name = 'cudaStreamSynchronize' ORDER BY id")
    assert len(kernels) == 2 * len(waits) > 0
    assert min(start - launch for launch, start, _ in kernels) >= 0
    assert min(waits[i // 2][0] - end for i, (_, _, end) in enumerate(kernels)) >= 0
    assert trace.device()["kernel_overlap_ns"] == 0
