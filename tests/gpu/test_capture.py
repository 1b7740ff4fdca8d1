"""--capture-range, and the pause for torch.profiler."""

import json
import time
from pathlib import Path

import pytest
from messages import OWN_PROFILER
from served import serving, wait_until

pytestmark = pytest.mark.shares_gpu

HERE = Path(__file__).parent
WINDOWED = HERE.parent / "cases" / "pytorch" / "windowed.py"
PROFILER = ["--capture-range", "cuda-profiler"]


def kernels_by_step(trace):
    return dict(
        trace.rows(
            "SELECT r.name, count(k.id) FROM kernels k LEFT JOIN ranges r"
            " ON k.launch_ns BETWEEN r.start_ns AND r.end_ns GROUP BY r.name"
        )
    )


def steps(*numbers):
    return [f"step {number}" for number in numbers]


def assert_whole(trace):
    """Each kernel has its launch, with a line of the program, and starts soon after it."""
    assert trace.losses() == {}
    assert trace.stats()["complete"]
    assert not trace.rows(
        "SELECT k.name, k.start_ns - c.start_ns, c.stack FROM kernels k"
        " LEFT JOIN calls c ON c.id = k.call"
        " WHERE c.stack IS NULL OR k.start_ns - c.start_ns NOT BETWEEN -1e5 AND 2e9"
    )


def test_cuda_profiler_yields_exactly_the_marked_steps(ckeprof, torch_python):
    trace = ckeprof.record(torch_python, WINDOWED, flags=PROFILER)
    print(trace.result.stderr)
    assert trace.rows("SELECT name FROM ranges ORDER BY start_ns") == [
        (name,) for name in steps(5, 6, 7, 8)
    ]
    assert kernels_by_step(trace) == dict.fromkeys(steps(5, 6, 7, 8), 2)
    assert trace.value("SELECT count(*) FROM transfers WHERE kind = 'd2h'") == 4
    assert trace.value("SELECT count(*) FROM accesses") > 0
    assert_whole(trace)


def test_a_range_yields_exactly_its_step(ckeprof, torch_python):
    trace = ckeprof.record(torch_python, WINDOWED, "--fixed", flags=["--capture-range", "step 10"])
    print(trace.result.stderr)
    assert kernels_by_step(trace) == {"step 10": 2}
    assert_whole(trace)


def test_a_running_server_yields_two_captures_by_signal(ckeprof, torch_python):
    with serving(ckeprof, torch_python, HERE / "serve.py") as served:
        trace = served.trace
        for number, requests in ((1, 10), (2, 20)):
            expected = served.ask(100)
            served.begin(number)
            time.sleep(1)  # CUPTI takes a moment to instrument the kernels
            assert served.ask(requests) == expected
            ended = time.monotonic()
            served.end()
            served.wait_for_verdict(number)
            print(f"verdict {number} after {time.monotonic() - ended:.2f} s")
        served.ask(100)
        assert served.finish() == 0
    print(served.said())
    first, second = trace.stats("--by", "capture")["rows"]
    assert second["kernels"] == 2 * first["kernels"] >= 80
    assert trace.device()["span_ns"] == first["span_ns"] + second["span_ns"]
    assert trace.value("SELECT count(*) FROM ranges") == 30
    assert trace.value("SELECT count(*) FROM dependencies WHERE kind = 'queue-wait'") == 30
    nodes = "FROM kernels k JOIN queues q ON q.id = k.queue WHERE in_graph"
    assert trace.value(f"SELECT count(*) {nodes}") >= 60
    assert trace.value(f"SELECT count(*) {nodes} AND k.id IN (SELECT operation FROM accesses)") > 0
    assert trace.value("SELECT min(priority) FROM queues") == -1
    assert_whole(trace)


def test_both_profiles_are_whole_when_torch_profiler_comes_and_goes(ckeprof, torch_python):
    trace = ckeprof.record(torch_python, HERE / "profile_twice.py")
    print(trace.result.stdout, trace.result.stderr, trace.rows("SELECT * FROM pauses"))
    print(trace.rows("SELECT launch_ns, start_ns - launch_ns, end_ns - start_ns FROM kernels"))
    profiles = [json.loads(line) for line in trace.result.stdout.splitlines()]
    assert [(own["kernels"], own["launches"]) for own in profiles] == [(6, 6), (6, 6)]
    assert max(own["worst_delay_us"] for own in profiles) < 100_000
    recorded = dict.fromkeys(steps(1, 2, 3, 7, 8, 9, 13, 14, 15, 16), 3)
    assert kernels_by_step(trace) == {None: 1} | recorded
    assert trace.value("SELECT count(*) FROM pauses") == 2
    assert_whole(trace)
    assert not trace.rows(
        "SELECT k.id FROM kernels k JOIN ranges r ON k.launch_ns BETWEEN r.start_ns AND r.end_ns"
        " WHERE k.end_ns > r.end_ns + 1e5"
    )


def test_a_profiler_that_tears_cupti_down_keeps_it(ckeprof, torch_python):
    trace = ckeprof.record(torch_python, HERE / "profile_twice.py", env={"TEARDOWN_CUPTI": "1"})
    print(trace.result.stdout, trace.result.stderr)
    assert json.loads(trace.result.stdout.splitlines()[0])["kernels"] == 6
    assert kernels_by_step(trace).items() >= dict.fromkeys(steps(1, 2, 3), 3).items()
    assert trace.losses(OWN_PROFILER) == {OWN_PROFILER: 1}


def test_a_range_that_recurs_gives_a_capture_each_time(ckeprof, torch_python):
    flags = ["--capture-range", "request"]
    trace = ckeprof.record(torch_python, HERE / "serve.py", flags=flags, input="200\n")
    print(trace.result.stderr)
    print(trace.rows("SELECT avg(end_ns - start_ns), max(end_ns) - min(start_ns) FROM captures"))
    rows = trace.stats("--by", "capture")["rows"]
    assert [row["kernels"] for row in rows] == [rows[-1]["kernels"]] * 200
    assert_whole(trace)


@pytest.mark.parametrize("mode", [[], ["--light"], ["--sm"]], ids=["full", "light", "sm"])
def test_work_that_still_runs_belongs_to_its_capture(ckeprof, mode):
    trace = ckeprof.record(ckeprof.program("cuda_work"), "marked", "3", flags=[*PROFILER, *mode])
    print(trace.result.stderr)
    assert trace.rows("SELECT grid_x FROM kernels ORDER BY start_ns") == [(2,)] * 6
    assert trace.value("SELECT count(*) FROM captures") == 3
    assert trace.losses() == {}
    assert trace.value("SELECT count(*) FROM blocks") == (12 if "--sm" in mode else 0)
    if "--light" not in mode:
        assert [row["kernels"] for row in trace.stats("--by", "capture")["rows"]] == [2, 2, 2]


def test_captures_begin_and_end_in_the_middle_of_calls(ckeprof):
    work = ckeprof.program("cuda_work")
    flags = ["--duration", "100ms"]
    with serving(ckeprof, work, "launches", "2000000000", flags=flags) as served:
        wait_until(lambda: served.trace.rows("SELECT * FROM devices"), "CUDA to start")
        for number in (1, 2, 3):
            began = time.monotonic()
            served.begin(number)
            served.wait_for_verdict(number)
            print(f"verdict {number} after {time.monotonic() - began:.2f} s")
            assert served.trace.stats()["complete"], served.said()
        print(served.said())
        rows = served.trace.stats("--by", "capture")["rows"]
        assert [row["kernels"] > 1000 for row in rows] == [True] * 3
        assert served.trace.value("SELECT count(*) FROM kernels WHERE call IS NULL") <= 6
