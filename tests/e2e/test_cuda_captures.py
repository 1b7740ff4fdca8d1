"""Captures of CUDA programs, and pauses for another profiler, on the fake CUPTI."""

import platform
import signal

import pytest
from messages import OWN_PROFILER, assert_says, one_error
from served import serving

pytestmark = pytest.mark.skipif(
    platform.machine() != "x86_64", reason="only on x86-64 does the collector subscribe to CUPTI"
)

PROFILER = ["--capture-range", "cuda-profiler"]
WINDOW = ["--capture-range", "window"]
MARKS = {
    "profiler": (PROFILER, "profiler_start", "profiler_stop"),
    "pushed": (WINDOW, "push_window", "pop_window"),
    "started": (WINDOW, "start_window", "end_window"),
}


def kernels_by_capture(trace):
    return [row["kernels"] for row in trace.stats("--by", "capture")["rows"]]


def count(trace, rows):
    return trace.value(f"SELECT count(*) FROM {rows}")


@pytest.mark.parametrize("light", [[], ["--light"]], ids=["full", "light"])
@pytest.mark.parametrize("marks", MARKS)
def test_exactly_what_is_marked_is_recorded(feed, marks, light):
    flags, begin, end = MARKS[marks]
    trace = feed(
        f"init resources work report_launches {begin} work report_launches {end} work"
        f" report_launches {begin} work work {end} work",
        flags=[*flags, *light],
    )
    assert trace.result.stdout.split() == ["free", "watched", "free"]
    assert kernels_by_capture(trace) == [1, 2]
    for rows in ("ranges WHERE name = 'work'", "calls", "dependencies"):
        assert count(trace, rows) == (0 if light else 3), rows
    assert trace.rows("SELECT name, priority, blocking FROM queues") == [("stream 14", -2, 0)]
    assert (trace.stats()["complete"], trace.stats()["warnings"]) == (True, [])


def test_ranges_nest_and_profiler_calls_do_not(feed):
    nested = "init {0} {0} work {1} work {1} work"
    assert kernels_by_capture(feed(nested.format(*MARKS["pushed"][1:]), flags=WINDOW)) == [2]
    assert kernels_by_capture(feed(nested.format(*MARKS["profiler"][1:]), flags=PROFILER)) == [1]


def test_marks_do_nothing_unless_asked_for(feed):
    trace = feed("init work profiler_start work profiler_stop push_window pop_window work")
    assert (trace.kernel_count(), count(trace, "captures")) == (3, 0)


def test_a_range_may_begin_before_cuda_does(feed):
    assert kernels_by_capture(feed("push_window init work pop_window work", flags=WINDOW)) == [1]


def test_buffers_and_graphs_from_before_are_known(feed):
    made = "init allocate begin_graph capture_graph end_graph"
    used = "arguments replay_graphs"
    whole = feed(f"{made} {used}")
    captured = feed(f"{made} report_launches profiler_start {used} profiler_stop", flags=PROFILER)
    assert captured.result.stdout == "free\n"
    assert count(whole, "accesses") > 0
    assert captured.rows("SELECT * FROM accesses") == whole.rows("SELECT * FROM accesses")
    assert count(captured, "operation WHERE stack") == count(whole, "operation WHERE stack") > 0


def test_duration_ends_a_capture_that_the_program_does_not(feed):
    steps = "init profiler_start work await_break work profiler_start work profiler_stop"
    trace = feed(steps, flags=[*PROFILER, "--duration", "300ms"])
    assert kernels_by_capture(trace) == [1, 1]


@pytest.mark.parametrize("marks, cue", [("profiler", "cudaProfilerSt"), ("pushed", "NVTX")])
def test_a_capture_that_never_starts_or_ends(feed, marks, cue):
    flags, begin, _ = MARKS[marks]
    never = feed("init work", flags=flags)
    assert_says(never.result.stderr, "no capture", cue)
    assert (never.kernel_count(), never.losses()) == (0, {})
    endless = feed(f"init work {begin} work work", flags=flags)
    assert_says(endless.result.stderr, "capture 1", cue)
    assert (kernels_by_capture(endless), endless.stats()["complete"]) == ([2], True)


def test_a_server_is_captured_by_signal(ckeprof, fake_cupti):
    program = ckeprof.program("cuda_feed")
    with serving(ckeprof, program, "init", "serve", flags=["--cupti", fake_cupti]) as served:
        for number in (1, 2):
            served.ask("work")
            served.begin(number)
            served.ask("await_capture" + " work" * number)
            served.end()
            served.wait_for_verdict(number)
            assert served.trace.kernel_count() == number * (number + 1) // 2
            served.ask("await_break")
        served.process.terminate()
        assert served.process.wait(timeout=60) == -signal.SIGTERM
    assert kernels_by_capture(served.trace) == [1, 2]
    assert served.trace.stats()["complete"]


def test_a_process_that_marks_nothing_follows_those_that_do(ckeprof, fake_cupti):
    script = (
        'mkfifo go; "$0" push_window serve pop_window <go >/dev/null & exec 3>go;'
        ' "$0" init await_capture work serve 3>&- </dev/null; exec 3>&-; wait; "$0" init work'
    )
    program = ckeprof.program("cuda_feed")
    trace = ckeprof.record("sh", "-c", script, program, flags=["--cupti", fake_cupti, *WINDOW])
    assert kernels_by_capture(trace) == [1]


def test_recording_resumes_after_each_turn_of_torch_profiler(feed):
    turn = "torch_start work work torch_stop report_own_kernels"
    trace = feed(f"init resources work torch_init {turn} work {turn} work new_context")
    assert trace.result.stdout.split() == ["2", "4", "context"]
    assert (trace.kernel_count(), count(trace, "pauses")) == (3, 2)
    assert trace.device()["span_ns"] == 3 * 10_000
    assert count(trace, "dependencies") == 3
    assert trace.stats()["complete"]
    assert_says(trace.result.stderr, "torch.profiler")


def test_a_profiler_finds_its_own_callbacks_when_it_comes_back(feed):
    steps = "init torch_start work torch_stop work enable_kernels work torch_stop work"
    trace = feed(f"{steps} report_own_kernels")
    assert (trace.result.stdout, trace.kernel_count()) == ("2\n", 2)


def test_a_profiler_keeps_cupti_until_it_has_its_buffers(feed):
    trace = feed("init torch_start work disable_kernels idle work report_own_kernels work")
    assert (trace.result.stdout, trace.kernel_count()) == ("1\n", 1)


def test_a_profiler_that_stops_twice_stops_only_itself(feed):
    trace = feed("init torch_start work torch_stop work torch_stop work")
    assert (trace.kernel_count(), trace.losses()) == (2, {})


@pytest.mark.parametrize("before, after", [("own_thread_buffers", ""), ("", "torch_tear_down")])
def test_some_profilers_keep_cupti(feed, before, after):
    trace = feed(f"init work torch_init {before} torch_start work torch_stop {after} work")
    assert (trace.kernel_count(), trace.losses(OWN_PROFILER)) == (1, {OWN_PROFILER: 1})


def test_captures_work_after_torch_profiler(feed):
    steps = "init torch_init torch_start work torch_stop work profiler_start work profiler_stop"
    trace = feed(steps, flags=PROFILER)
    assert (kernels_by_capture(trace), trace.stats()["warnings"]) == ([1], [])


def test_marks_that_can_no_longer_be_seen_are_said(feed):
    trace = feed("init linked_subscriber profiler_start work", flags=PROFILER)
    assert_says(trace.result.stderr, "callbacks", "cudaProfilerStart")


@pytest.mark.parametrize("flags", [["--capture-range="], [*PROFILER, "--api", "opencl"]])
def test_bad_flags(ckeprof, flags):
    assert_says(one_error(ckeprof.run(*flags, "true", status=125)), "--capture-range")
