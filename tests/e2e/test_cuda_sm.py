"""The host side of --sm for CUDA, against a program that plays the driver and the GPU."""

import signal

import pytest
from messages import assert_says

BLOCKS_BY_KERNEL = """
    SELECT k.blocks, count(b.block) FROM kernels k LEFT JOIN blocks b ON b.kernel = k.id
    GROUP BY k.id ORDER BY k.start_ns"""


@pytest.fixture
def play(ckeprof):
    def record(steps, flags=("--sm",), status=0, **env):
        program = ckeprof.program("cuda_fake_sanitizer")
        env = {"CKEPROF_SANITIZER_API": "libcuda.so.1", **env}
        return ckeprof.record(
            program, *steps.split(), flags=flags, status=status, env=env, timeout=120
        )

    return record


def only_loss(trace, *key_words):
    """Returns its count."""
    [(reason, count)] = trace.losses().items()
    assert_says(reason, *key_words)
    assert_says(trace.result.stderr, reason)
    assert not trace.stats()["complete"]
    return count


def test_every_block_is_kept_once_inside_its_kernel(play):
    trace = play("context=0 run=5 stream=13 other=5000 sync=1")
    assert trace.rows(
        "SELECT k.name, q.name, q.priority, q.blocking, registers, shared_bytes "
        "FROM kernels k JOIN queues q ON q.id = k.queue ORDER BY start_ns"
    ) == [
        ("first(float*)", "default", None, None, 32, 1016),
        ("second(int)", "stream 13", -1, 0, 32, 1016),
    ]
    assert trace.rows(
        "SELECT count(DISTINCT block), count(*), sum(sm = block % 4), "
        "min(b.start_ns) - k.start_ns, max(b.end_ns) - k.end_ns, launch_ns <= k.start_ns "
        "FROM kernels k JOIN blocks b ON b.kernel = k.id GROUP BY k.id ORDER BY 1"
    ) == [(5, 5, 5, 0, 0, 1), (5000, 5000, 5000, 0, 0, 1)]
    waited_ns = trace.value("SELECT end_ns FROM calls WHERE name = 'cuStreamSynchronize'")
    assert trace.value("SELECT max(end_ns) FROM kernels") <= waited_ns
    assert trace.stats()["complete"]


def test_the_trace_says_what_it_lacks(play):
    trace = play("context=0 run=5")
    assert trace.device()["transfers"] is None
    assert_says(trace.value("SELECT message FROM notices"), "copies", "fills")


def test_more_blocks_than_the_ring_holds(play):
    trace = play("context=0" + " run=150000" * 3)
    assert trace.rows(BLOCKS_BY_KERNEL) == [(150000, 150000)] * 3
    assert trace.stats()["complete"]


def test_graph_launches_stay_apart(play):
    trace = play("context=0 graph=0 graph=0")
    assert trace.rows(BLOCKS_BY_KERNEL) == [(1, 1), (2, 2), (3, 3)] * 2
    assert trace.rows("SELECT count(*), sum(in_graph) FROM kernels GROUP BY call") == [(3, 3)] * 2


def test_nodes_after_a_condition_are_counted(play):
    trace = play("context=0 graph=2 graph=0")
    assert [blocks for blocks, _ in trace.rows(BLOCKS_BY_KERNEL)] == [1, 1, 2, 3]
    assert only_loss(trace, "conditional") == 2


def test_two_devices_and_a_destroyed_context(play):
    trace = play("context=0 stream=13 run=2 context=1 stream=14 run=3 destroy=0 run=4")
    assert trace.rows(
        "SELECT d.name, blocks FROM kernels k JOIN devices d ON d.id = device ORDER BY blocks"
    ) == [("Fake GPU 0", 2), ("Fake GPU 1", 3), ("Fake GPU 1", 4)]
    assert trace.stats()["complete"]


def test_a_wait_names_the_last_recording_of_its_event(play):
    trace = play("context=0 stream=13 record=1 run=1 record=1 stream=14 wait=1 wait=2 run=1")
    last = trace.value("SELECT max(id) FROM calls WHERE name = 'cuEventRecord'")
    assert trace.rows(
        "SELECT name, target FROM dependencies JOIN queues q ON q.id = queue "
        "WHERE kind = 'queue-wait'"
    ) == [("stream 14", last)]


def test_calls_that_are_captured_into_a_graph_wait_for_nothing(play):
    captured = "capture=13 record=1 on=14 wait=1 record=2 on=13 wait=2 end=13"
    trace = play(f"context=0 stream=14 stream=13 record=1 {captured} on=14 record=2 on=13 wait=2")
    assert trace.rows(
        "SELECT kind, name, call - target FROM dependencies JOIN queues ON id = queue ORDER BY call"
    ) == [
        ("marker", "stream 13", None),
        ("marker", "stream 14", None),
        ("queue-wait", "stream 13", 1),
    ]


def test_the_pattern_picks_demangled_names(play):
    trace = play("context=0 run=2 other=3 run=4", flags=[r"--sm=^second\(int"])
    assert trace.rows(BLOCKS_BY_KERNEL) == [(3, 3)]
    assert only_loss(trace, "--sm=") == 2


def test_launches_beyond_the_limit_keep_their_times(play):
    trace = play("context=0 run=6 run=5 run=4 run=1", flags=["--sm", "--sm-limit", "10"])
    assert trace.rows(BLOCKS_BY_KERNEL) == [(6, 6), (5, 0), (4, 4), (1, 0)]
    assert only_loss(trace, "--sm-limit") == 2
    [usage] = trace.stats("--by", "sm")["sm_usage"]
    assert (usage["partial"], usage["kernels"], usage["kernels_with_all_blocks"]) == (True, 4, 2)


def test_a_grid_larger_than_the_arena_keeps_its_times(play):
    trace = play("context=0 run=5000000 run=3")
    assert trace.rows(BLOCKS_BY_KERNEL) == [(5000000, 0), (3, 3)]
    assert only_loss(trace) == 1


@pytest.mark.parametrize("ending", ["", "destroy=0", "fork=0"])
def test_an_unfinished_kernel_is_counted_once_and_holds_up_no_other(play, ending):
    trace = play(f"context=0 start=7 run=3 {ending}")
    assert trace.rows(BLOCKS_BY_KERNEL) == [(3, 3)]
    assert only_loss(trace, "blocks", "finish") == 1


def test_sudden_death_is_reported(play):
    stats = play("context=0 start=7 die=0").stats()
    assert not stats["complete"] and stats["lost"] >= 1


def test_exit_from_a_handler_that_interrupted_a_range_does_not_hang(play):
    trace = play("context=0 start=1 alarm=20000")
    assert trace.kernel_count() + trace.stats()["lost"] >= 1


def test_launches_after_the_duration_are_no_loss(play):
    flags = ["--sm", "--duration", "2", "--kill", "sigkill"]
    trace = play("context=0 busy=2", flags=flags, status=-signal.SIGKILL)
    assert trace.kernel_count() > 0
    assert trace.stats()["complete"]


def test_a_failed_launch_is_no_loss(play):
    trace = play("context=0 fail=7 run=3")
    assert trace.rows("SELECT failed FROM calls ORDER BY start_ns") == [(1,), (0,)]
    assert trace.stats()["complete"]


@pytest.mark.parametrize(
    ("steps", "env", "facts"),
    [
        ("refuse=1 context=0 run=3", {}, ["probe", "FAKE_ERROR"]),
        ("context=0 run=3", {"FAKE_REFUSAL": "1"}, ["suit", "driver"]),
        ("", {}, ["called back"]),
        ("", {"CKEPROF_SANITIZER_API": "missing.so"}, ["CKEPROF_SANITIZER_API"]),
    ],
)
def test_a_failure_is_explained_and_the_program_runs(play, steps, env, facts):
    trace = play(steps, **env)
    assert_says(trace.result.stderr, *facts)
    assert trace.kernel_count() == 0
    assert sum(trace.losses().values()) == 1


def test_a_process_without_a_device_is_no_failure(play):
    trace = play("", FAKE_NO_DEVICE="1")
    assert trace.losses() == {} and trace.rows("SELECT * FROM notices") == []


def test_green_contexts_have_their_sms_and_record_and_wait_as_a_whole(play):
    trace = play("context=0 run=1 green=1600 run=2 stream=1601 run=3 join=1600 sync=1")
    if not trace.rows("SELECT * FROM calls WHERE name = 'cuGreenCtxCreate'"):
        pytest.skip("needs a build with CUDA 12.5 or later")
    assert trace.rows(
        "SELECT q.name, partition, partition_sms FROM kernels JOIN queues q ON q.id = queue"
        " ORDER BY blocks"
    ) == [
        ("default", None, None),
        ("green stream 1", "green context 1", 16),
        ("stream 1601", "green context 1", 16),
    ]
    assert trace.rows(
        "SELECT kind, name, call - target FROM dependencies JOIN queues ON id = queue"
        " WHERE kind LIKE 'context-%' ORDER BY call"
    ) == [("context-marker", "green stream 1", None), ("context-wait", "default", 1)]


def test_only_the_blocks_of_a_capture_are_measured(play):
    steps = (
        "context=0 stream=13 run=9 profile=1 run=5 sync=1 profile=0 run=7 sync=1 profile=1 run=3"
    )
    flags = ["--sm", "--sm-limit", "8", "--capture-range", "cuda-profiler"]
    trace = play(f"{steps} profile=0 run=2", flags=flags)
    assert trace.rows(BLOCKS_BY_KERNEL) == [(5, 5), (3, 3)]
    assert trace.value("SELECT count(*) FROM calls") == 3
    assert trace.rows("SELECT name, priority FROM queues") == [("stream 13", -1)]
    assert (trace.stats()["captures"], trace.losses()) == (2, {})
