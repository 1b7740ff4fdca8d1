"""The CUDA collector without a GPU: real CUPTI structs go in, and the trace is checked."""

import platform
import signal

import pytest
from messages import OWN_PROFILER, assert_says

CUPTI_12_0 = "18"
CUPTI_12_9 = "27"
TID = 4242

hooks_dlsym = pytest.mark.skipif(
    platform.machine() != "x86_64", reason="only on x86-64 does the collector subscribe to CUPTI"
)


def test_kernel_keeps_its_shape_resources_and_call(feed):
    trace = feed("init resources kernels")
    assert trace.rows(
        "SELECT name, end_ns - start_ns, start_ns - launch_ns, grid_x, grid_y, grid_z,"
        " threads_per_block, registers, shared_bytes FROM kernels WHERE blocks"
    ) == [("spin(long)", 200_000, 99_000, 2, 3, 4, 64, 24, 1024)]
    assert trace.rows("SELECT max(shared_carveout_bytes), max(cluster_blocks) FROM shape") == [
        (8192, 2)
    ]
    assert trace.rows("SELECT channel, in_graph FROM kernels ORDER BY start_ns LIMIT 2") == [
        (0, 0),
        (5, 1),
    ]
    assert trace.rows(
        "SELECT o.kind, k.name FROM overhead o LEFT JOIN kernels k ON k.call = o.call"
    ) == [(0, "spin(long)")]
    assert trace.stats()["complete"]
    assert trace.device()["kernel_overlap_ns"] == 100_000


def test_device_limits_come_from_the_driver(feed):
    # The fake driver answers each question with the number of its CUdevice_attribute.
    assert feed("init kernels").rows(
        "SELECT name, api, sm_count, compute_major, compute_minor, warp_size, threads_per_sm,"
        " blocks_per_sm, registers_per_sm, shared_bytes_per_sm, copy_engines FROM devices"
    ) == [("Fake GPU 0", "cuda", 16, 75, 76, 10, 39, 106, 82, 81, 40)]


@pytest.mark.parametrize("steps", ["resources kernels", "kernels resources"])
def test_streams_are_described_whatever_the_order_and_unused_ones_left_out(feed, steps):
    assert feed(f"init {steps}").rows(
        "SELECT name, is_default, blocking, priority FROM queues ORDER BY name"
    ) == [("default", 1, None, None), ("stream 13", 0, 1, 0), ("stream 14", 0, 0, -2)]


def test_transfers_keep_direction_size_memory_and_device(feed):
    assert feed("init resources transfers").rows(
        "SELECT kind, bytes, source_memory, target_memory, d.name"
        " FROM transfers t JOIN devices d ON d.id = t.device ORDER BY start_ns"
    ) == [
        ("h2d", 5 << 32, "pinned", "device", "Fake GPU 0"),
        ("d2h", 2, "managed", "pageable", "Fake GPU 0"),
        ("p2p", 3, "device", None, "Fake GPU 1"),
        ("fill", 4, None, "device", "Fake GPU 0"),
    ]


def test_calls_have_plain_names_and_bookkeeping_is_left_out(feed):
    assert feed("init calls").rows("SELECT name, failed, tid FROM calls ORDER BY start_ns") == [
        ("cuMemAlloc", 1, TID),
        ("cudaEventQuery", 0, TID),
        ("CUDA call 1999", 0, TID),
    ]


def dependencies(trace):
    return trace.rows(
        "SELECT d.call & 255, kind, q.name, target & 255"
        " FROM dependencies d LEFT JOIN queues q ON q.id = d.queue ORDER BY 1"
    )


@pytest.mark.parametrize(
    ("steps", "env"),
    [
        pytest.param("resources waiting_calls", {}, marks=hooks_dlsym),
        pytest.param("waiting_calls idle resources", {}, marks=hooks_dlsym),
        ("linked_subscriber resources waits", {}),
        ("linked_subscriber resources waits_of_12_0", {"FAKE_CUPTI_VERSION": CUPTI_12_0}),
    ],
)
def test_a_wait_names_the_recording_that_it_waited_for(feed, steps, env):
    trace = feed(f"init {steps}", env=env)
    assert trace.stats()["complete"]
    assert dependencies(trace) == [
        (1, "marker", "stream 13", None),
        (2, "queue-wait", "stream 14", 1),
        (3, "marker", "stream 13", None),
        (4, "host-event", None, 3),
        (5, "host-queue", "stream 14", None),
        (6, "host-device", "default", None),
    ]


def test_old_cupti_forgets_an_event_long_after_and_counts_the_wait_for_it(feed):
    env = {"FAKE_CUPTI_VERSION": CUPTI_12_0}
    trace = feed("init linked_subscriber resources distant_events", env=env)
    assert dependencies(trace) == [
        (1, "marker", "stream 13", None),
        (3, "marker", "stream 13", None),
        (4, "host-event", None, 3),
    ]
    assert trace.losses("displaced") == {"displaced": 1}


@pytest.mark.parametrize(
    ("steps", "context"),
    [pytest.param("", "default", marks=hooks_dlsym), ("linked_subscriber", None)],
)
def test_cupti_12_has_each_wait_for_the_device_once(feed, steps, context):
    trace = feed(f"init {steps} resources device_waits", env={"FAKE_CUPTI_VERSION": CUPTI_12_9})
    assert dependencies(trace) == [
        (1, "host-device", context, None),
        (2, "host-device", "default", None),
    ]


@hooks_dlsym
def test_an_event_that_a_graph_may_have_recorded_loses_its_target(feed):
    rows = dependencies(feed("init resources graph_events"))
    targets = {call: target for call, kind, _, target in rows if kind == "queue-wait"}
    assert targets == {9: 5, 11: None, 12: None, 13: None, 14: 8, 16: 15}


@pytest.mark.parametrize(
    "steps", ["resources green_resources green_kernels", "green_kernels green_resources resources"]
)
def test_a_green_context_is_a_part_of_its_parent(feed, steps):
    trace = feed(f"init {steps}")
    assert trace.rows(
        "SELECT name, partition, partition_sms, is_default, blocking FROM queues ORDER BY name"
    ) == [
        ("stream 13", None, None, 0, 1),
        ("stream 21", "green context 2", 8, 0, 0),
        ("stream 22", "green context 2", 8, 0, 0),
    ]
    assert trace.value("SELECT count(DISTINCT context) FROM queue") == 1


@hooks_dlsym
def test_whole_contexts_record_and_wait(feed):
    assert dependencies(feed("init resources green_resources context_waits")) == [
        (2, "context-marker", "stream 21", None),
        (3, "context-wait", "default", 2),
        (4, "context-marker", "default", None),
        (5, "context-wait", "stream 21", 4),
        (6, "host-queue", "stream 21", None),
        (7, "host-device", "stream 21", None),
    ]


@hooks_dlsym
def test_a_wait_on_a_stream_that_is_never_described_is_kept(feed):
    assert dependencies(feed("init waiting_calls"))[1] == (2, "queue-wait", None, 1)


@hooks_dlsym
def test_each_name_of_a_default_stream_is_understood(feed):
    queues = [row[2] for row in dependencies(feed("init resources default_streams"))]
    assert queues == ["default", "stream 15", "default", "stream 15"]


@hooks_dlsym
def test_calls_that_are_captured_into_a_graph_wait_for_nothing(feed):
    assert dependencies(feed("init resources capture")) == [
        (1, "marker", "stream 13", None),
        (6, "marker", "stream 15", None),
        (9, "marker", "stream 14", None),
        (10, "queue-wait", "stream 13", 9),
    ]


@hooks_dlsym
def test_no_stream_is_taken_for_captured_when_it_is_not(feed):
    assert [row[0] for row in dependencies(feed("init resources odd_captures"))] == [
        5,
        7,
        10,
        13,
        14,
    ]


@hooks_dlsym
def test_waits_during_a_delay_are_left_out(feed):
    assert dependencies(feed("init resources waiting_calls", flags=["--delay", "600"])) == []


@hooks_dlsym
def test_a_new_event_inherits_nothing_from_its_handle(feed):
    assert [row[1] for row in dependencies(feed("init resources reuse_events"))] == ["marker"] * 2


@hooks_dlsym
@pytest.mark.parametrize("steps", ["resources host_functions", "host_functions idle resources"])
def test_host_functions_are_timed_and_get_their_own_arguments(feed, steps):
    trace = feed(f"init {steps}")
    assert trace.result.stdout == "14 719 callback\nfunction\n"
    assert trace.rows(
        "SELECT call & 255, q.name, tid = f.pid, end_ns - start_ns >= 1000000"
        " FROM host_functions f JOIN queues q ON q.id = f.queue ORDER BY start_ns"
    ) == [(2, "stream 14", 1, 1), (1, "stream 13", 1, 1)]
    assert trace.stats()["complete"]


@hooks_dlsym
def test_too_many_waiting_host_functions_still_run_and_are_counted(feed):
    trace = feed("init resources host_function_backlog")
    assert trace.result.stdout == "20000\n"
    assert trace.losses("host functions") == {"host functions": 20_000 - 16_384}


@hooks_dlsym
def test_a_wait_for_memory_names_the_write_that_ends_it(feed):
    assert dependencies(feed("init resources values")) == [
        (1, "marker", "stream 13", None),
        (2, "queue-wait", "stream 14", 1),
        (3, "queue-wait", "stream 14", None),
        (4, "queue-wait", "stream 14", 1),
        (5, "queue-wait", "stream 14", None),
        (6, "marker", "stream 13", None),
        (7, "queue-wait", "stream 14", 6),
    ]


@hooks_dlsym
def test_only_the_recordings_of_timed_events_are_marked(feed):
    trace = feed("init resources timed_events")
    assert trace.rows("SELECT id & 255 FROM calls WHERE timed_event") == [(2,), (3,)]


@hooks_dlsym
def test_neighbouring_migrations_of_one_kind_are_joined(feed):
    assert feed("init allocate_managed migrations").rows(
        "SELECT kind, prefetched, d.name, bytes, (end_ns - start_ns + 500) / 1000"
        " FROM migrations m JOIN devices d ON d.id = m.device ORDER BY start_ns"
    ) == [
        ("h2d", 0, "Fake GPU 1", 8192, 110),
        ("h2d", 0, "Fake GPU 1", 4096, 10),
        ("d2h", 0, "Fake GPU 1", 4096, 9),
        ("h2d", 0, "Fake GPU 0", 4096, 9),
        ("h2d", 1, "Fake GPU 1", 8192, 600),
        ("h2d", 1, "Fake GPU 1", 4096, 500),
        ("h2d", 1, "Fake GPU 1", 4096, 5),
    ]


def test_migrations_are_off_without_managed_memory(feed):
    assert feed("init migrations").rows("SELECT * FROM migrations") == []


@hooks_dlsym
def test_refused_migrations_are_one_notice_and_the_rest_is_recorded(feed):
    steps = "init allocate_managed allocate_managed thousand"
    trace = feed(steps, env={"FAKE_CUPTI_REFUSE_MIGRATIONS": "28"})
    assert "page faults" in trace.value("SELECT message FROM notices")
    assert (trace.kernel_count(), trace.losses()) == (1000, {})


@hooks_dlsym
def test_a_prefetch_is_a_barrier_on_its_stream(feed):
    assert dependencies(feed("init resources prefetches")) == [
        (1, "barrier", "stream 13", None),
        (2, "barrier", "stream 14", None),
    ]


@hooks_dlsym
@pytest.mark.parametrize("client", ["linked", "loaded", "probing"])
def test_cupti_watches_few_calls_until_the_program_subscribes(feed, client):
    trace = feed(f"init thousand report_watching {client}_subscriber report_watching thousand")
    assert trace.result.stdout == "some calls\nall calls\n"
    assert trace.kernel_count() == 2000
    assert trace.stats()["complete"]
    assert trace.rows("SELECT * FROM notices") == []


@hooks_dlsym
def test_a_late_subscription_says_what_it_costs(feed):
    trace = feed("init capture linked_subscriber")
    assert_says(trace.result.stderr, "callbacks", "missing")
    assert not trace.stats()["complete"]


def test_a_profiler_that_subscribes_first_is_one_loss(feed):
    trace = feed("init capture linked_subscriber idle linked_client")
    assert trace.losses(OWN_PROFILER) == {OWN_PROFILER: 1}


def test_a_subscription_that_came_first_is_left_alone(feed, fake_cupti):
    trace = feed(
        "load_cupti linked_subscriber init resources waits", env={"FAKE_CUPTI": fake_cupti}
    )
    assert len(dependencies(trace)) == 6


def test_no_subscription_is_taken_where_the_programs_would_go_unnoticed(ckeprof, fake_cupti):
    steps = ["init", "loaded_subscriber", "resources", "waits"]
    # A sanitizer's runtime, where there is one, stays.
    script = 'LD_PRELOAD=$(echo "$LD_PRELOAD" | sed "s|[^: ]*libckeprof[^: ]*||") exec "$@"'
    program = ckeprof.program("cuda_feed")
    trace = ckeprof.record("sh", "-c", script, "sh", program, *steps, flags=["--cupti", fake_cupti])
    assert len(dependencies(trace)) == 6


def test_call_ids_keep_rising_when_correlation_ids_wrap(feed):
    calls = feed("init wrap_around").rows("SELECT call FROM kernels ORDER BY start_ns")
    assert len(calls) == 5
    assert calls == sorted(set(calls))


def test_nvtx_ranges_nest_within_their_domain_and_streams_take_names(feed):
    trace = feed("init annotate resources kernels")
    by_start, by_end = (
        [name for (name,) in trace.rows(f"SELECT name FROM ranges ORDER BY {column}")]
        for column in ("start_ns", "end_ns")
    )
    assert by_start == ["whole", "outer", "wide", "registered"]
    assert by_end == ["wide", "outer", "registered", "whole"]
    assert trace.value("SELECT name FROM queues WHERE priority = -2") == 'it\'s "urgent"'


def test_the_ranges_of_nccl_name_the_communicator(feed):
    trace = feed("init communicate")
    assert trace.value("SELECT count(*) FROM ranges") == 4
    assert trace.rows("SELECT name, communicator FROM collectives") == [
        ("ncclAllReduce", "0xfedcba9876543210")
    ]


def test_a_launch_stays_in_its_range_when_the_system_clock_drifts(feed):
    [(start_ns, launch_ns, end_ns)] = feed("init drift launch_in_range").rows(
        "SELECT r.start_ns, launch_ns, r.end_ns FROM ranges r, kernels"
    )
    assert start_ns <= launch_ns <= end_ns


def test_a_range_that_is_never_closed_holds_the_later_ones(feed):
    trace = feed("init leave_range_open launch_in_range")
    ends = dict(trace.rows("SELECT name, end_ns FROM ranges"))
    assert ends["open"] == ends["step"]


def test_light_keeps_device_work_only(feed):
    trace = feed("init resources annotate kernels waits waiting_calls", flags=["--light"])
    assert trace.kernel_count() == 3
    for view in ("calls", "ranges", "dependencies"):
        assert trace.value(f"SELECT count(*) FROM {view}") == 0
    assert trace.stats()["complete"]


def test_delay_switches_recording_on_and_keeps_earlier_streams(feed):
    trace = feed("init resources thousand idle idle idle thousand", flags=["--delay", "2"])
    assert trace.kernel_count() == 1000
    assert trace.rows("SELECT name, blocking FROM queues") == [("stream 13", 1)]


def test_death_after_the_duration_loses_nothing(feed):
    trace = feed(
        "init thousand idle idle thousand die", flags=["--duration", "1"], status=-signal.SIGKILL
    )
    assert trace.kernel_count() == 1000
    assert trace.stats()["complete"]


def test_kill_waits_for_the_records_of_the_duration(feed):
    flags = ["--duration", "2", "--kill", "sigkill"]
    trace = feed("init thousand" + " idle" * 60, flags=flags, status=-signal.SIGKILL)
    assert trace.kernel_count() == 1000
    assert trace.stats()["complete"]


def test_what_cannot_be_timed_is_counted(feed):
    trace = feed("init thousand unfinished untimed")
    assert trace.kernel_count() == 1000
    assert sorted(trace.losses().values()) == [1, 1, 5]
    assert not trace.stats()["complete"]


def test_what_was_read_behind_a_running_kernel_is_not_repeated(feed):
    trace = feed("init thousand unfinished thousand thousand idle thousand")
    assert (trace.kernel_count(), trace.stats()["lost"]) == (4000, 1)


def test_death_keeps_what_finished_behind_a_running_kernel(feed):
    steps = "init thousand unfinished thousand thousand idle idle die"
    trace = feed(steps, status=-signal.SIGKILL)
    # The rest of the buffer that holds the running kernel is lost.
    assert 3000 - 128 <= trace.kernel_count() < 3000
    assert not trace.stats()["complete"]
    assert "missing" in trace.result.stderr


def test_an_endless_kernel_is_given_up_before_its_buffers_fill_memory(feed):
    # The fake needs 256 bytes a record, so this is a little over 128 MiB.
    steps = f"init unfinished {'thousand ' * 270} await_empty die"
    trace = feed(steps, flags=["-q"], status=-signal.SIGKILL, timeout=120)
    assert (trace.kernel_count(), trace.value("SELECT sum(count) FROM losses")) == (270_000, 1)


def test_a_forked_child_neither_flushes_nor_repeats(feed):
    trace = feed("init thousand fork_and_exit thousand")
    assert trace.kernel_count() == 2000
    assert trace.stats()["complete"]


def test_exit_does_not_hang_on_a_jammed_cupti(feed):
    assert not feed("init thousand jam", timeout=60).stats()["complete"]


@pytest.mark.parametrize("client", ["linked_client", "loaded_client"])
def test_makes_way_for_the_programs_own_profiler(feed, client):
    trace = feed(f"init thousand {client} linked_subscriber thousand thousand report_own_kernels")
    assert (trace.kernel_count(), trace.result.stdout) == (1000, "2000\n")
    assert "ckeprof import" in trace.result.stderr
    assert not trace.stats()["complete"]


def test_stays_out_when_the_programs_profiler_came_first(feed, fake_cupti):
    trace = feed(
        "load_cupti linked_client init thousand report_own_kernels", env={"FAKE_CUPTI": fake_cupti}
    )
    assert (trace.kernel_count(), trace.result.stdout) == (0, "1000\n")
    assert trace.losses(OWN_PROFILER) == {OWN_PROFILER: 1}
    assert "profiler" in trace.value("SELECT message FROM notices")
    assert_says(trace.result.stderr, trace.value("SELECT message FROM notices"))


def test_sm_warns_of_the_programs_own_profiler(feed, fake_cupti):
    steps = "load_cupti linked_client thousand report_own_kernels"
    trace = feed(steps, flags=["--sm"], env={"FAKE_CUPTI": fake_cupti})
    assert trace.result.stdout == "1000\n"
    assert_says(trace.result.stderr, "profiler", "beside --sm")


def test_a_copy_in_the_process_beats_the_flag(feed, fake_cupti):
    other = fake_cupti.with_name("libcuda.so.1")
    trace = feed("load_cupti init thousand", cupti=other, env={"FAKE_CUPTI": fake_cupti})
    assert trace.kernel_count() == 1000


def test_the_flag_may_name_a_folder(feed, fake_cupti):
    assert feed("init thousand", cupti=fake_cupti.parent).kernel_count() == 1000


def test_finds_cupti_in_the_toolkit(ckeprof, fake_cupti, tmp_path):
    folder = tmp_path / "a toolkit" / "extras" / "CUPTI"
    folder.mkdir(parents=True)
    (folder / "lib64").symlink_to(fake_cupti.parent)
    program = ckeprof.program("cuda_feed")
    trace = ckeprof.record(program, "init", "thousand", env={"CUDA_HOME": tmp_path / "a toolkit"})
    assert trace.kernel_count() == 1000


@pytest.mark.parametrize(
    ("file", "env", "facts"),
    [
        ("../cuda_feed", {}, ["cuda_feed", "loaded"]),
        ("libcuda.so.1", {}, ["cuptiGetVersion"]),
        ("libcupti.so.13", {"FAKE_CUPTI_VERSION": "17"}, ["version 17"]),
        ("libcupti.so.13", {"FAKE_CUPTI_REFUSE": "39"}, ["other profiler"]),
    ],
)
def test_an_unusable_cupti_is_explained_and_the_program_runs(feed, fake_cupti, file, env, facts):
    trace = feed("init", cupti=fake_cupti.parent / file, env=env)
    assert_says(trace.result.stderr, *facts)
    assert not trace.stats()["complete"]


def test_anonymous_leaves_paths_out_of_notices(feed, tmp_path):
    library = tmp_path / "secret project" / "broken.so"
    library.parent.mkdir()
    library.write_text("")
    trace = feed("init", cupti=library, flags=["--anonymous"])
    assert "(broken.so: " in trace.value("SELECT message FROM notices")
    assert b"secret" not in trace.path.read_bytes()


def test_api_opencl_leaves_cupti_alone(feed):
    trace = feed("init", flags=["--api", "opencl"], env={"FAKE_CUPTI_VERSION": "17"})
    assert trace.losses() == {}


def test_ranges_that_end_with_a_payload(feed):
    trace = feed("init resources end_with_payloads kernels", status=None)
    if trace.result.returncode == 77:
        pytest.skip("this toolkit's NVTX has no payloads")
    ends = trace.rows("SELECT name FROM ranges ORDER BY end_ns, start_ns DESC")
    assert ends == [("inside",), ("early",), ("early",), ("late",)]
