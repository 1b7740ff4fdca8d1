"""--capture-range signal, on an OpenCL server."""

import json
import signal

import pytest
from messages import UNTIMED, assert_says, one_error
from served import serving, wait_until

pytestmark = pytest.mark.usefixtures("only_pocl")


def server(ckeprof, *flags, before=()):
    program = ckeprof.program("opencl_server")
    return serving(ckeprof, *before, program, flags=flags)


def notices(trace):
    return " ".join(text for (text,) in trace.rows("SELECT message FROM notices"))


def test_each_capture_is_read_and_judged_while_the_server_runs(ckeprof):
    with server(ckeprof) as served:
        trace = served.trace
        for number, steps in ((1, 5), (2, 8)):
            served.ask("steps 3")
            served.begin(number)
            served.ask(f"steps {steps}")
            served.end()
            served.wait_for_verdict(number)
            assert_says(served.said(), f"capture {number}", f"{2 * steps} kernels")
            assert trace.device("--capture", number)["kernels"] == 2 * steps
            assert trace.stats()["complete"]
            ckeprof.run("check", trace.path)
        served.ask("steps 3")
        assert served.finish() == 0
    assert_says(served.said(), "26 kernels", "2 captures")
    assert (trace.stats()["complete"], trace.stats()["warnings"]) == (True, [])
    assert trace.rows("SELECT name FROM queues ORDER BY id") == [("queue 1",), ("queue 2",)]
    assert trace.value("SELECT count(*) FROM calls") == 52

    spans = trace.rows(
        "SELECT max(k.end_ns) - min(k.start_ns) FROM kernels k JOIN captures c"
        " ON k.launch_ns BETWEEN c.start_ns AND c.end_ns GROUP BY c.id"
    )
    assert [(row["span_ns"],) for row in trace.stats("--by", "capture")["rows"]] == spans
    assert trace.device()["span_ns"] == sum(span for (span,) in spans)


def test_nothing_grows_outside_a_capture(ckeprof):
    with server(ckeprof, "-q") as served:
        served.ask("steps 1")
        served.begin(1)
        served.ask("steps 1")
        served.end()
        files = sorted(ckeprof.folder.glob("live.ckeprof*"))
        sizes = [path.stat().st_size for path in files]
        for _ in range(2):
            assert json.loads(served.ask("flood"))["launch_ns"] > 0
        assert [path.stat().st_size for path in files] == sizes
        assert served.finish() == 0
    assert served.trace.kernel_count() == 2
    assert served.trace.value("SELECT count(*) FROM calls") == 4


def test_a_kernel_belongs_to_the_capture_that_launched_it(ckeprof):
    with server(ckeprof, "-q") as served:
        served.begin(1)
        served.ask("stall")
        served.signal()
        wait_until(lambda: served.captures()[0][1], "the capture to end")
        assert not served.trace.stats()["complete"]
        served.begin(2)
        served.ask("resume")
        served.ask("steps 1")
        served.end()
        assert served.finish() == 0
    assert [row["kernels"] for row in served.trace.stats("--by", "capture")["rows"]] == [1, 2]


def test_a_process_that_starts_during_a_capture_is_recorded_whole(ckeprof):
    script = 'echo "steps 2" | "$0" >/dev/null; while read -r line; do echo "$line" | "$0"; done'
    with server(ckeprof, "-q", before=["sh", "-c", script]) as served:
        served.ask("steps 1")
        served.begin(1)
        served.ask("steps 3")
        served.end()
        served.ask("steps 1")
        assert served.finish() == 0
    assert served.trace.kernel_count() == 6
    assert served.trace.value("SELECT count(*) FROM calls WHERE name = 'clBuildProgram'") == 1


def test_duration_ends_each_capture(ckeprof):
    with server(ckeprof, "-q", "--duration", "300ms") as served:
        for number in (1, 2):
            served.begin(number)
            served.wait_until_whole()
            served.ask("steps 1")
        assert served.finish() == 0
    assert [end - start >= 300e6 for start, end in served.captures()] == [True, True]
    assert served.trace.kernel_count() == 0


def test_kill_ends_the_program_after_its_capture(ckeprof):
    with server(ckeprof, "--kill", "sigterm") as served:
        served.begin(1)
        served.ask("steps 2")
        served.signal()
        assert served.process.wait(timeout=60) == -signal.SIGTERM
    assert_says(served.said(), "4 kernels")
    assert served.trace.stats()["exit"]["by_kill"]
    ckeprof.run("check", served.trace.path)


def test_a_death_between_captures_loses_nothing(ckeprof):
    with server(ckeprof) as served:
        served.begin(1)
        served.ask("steps 2")
        served.end()
        served.wait_for_verdict(1)
        served.process.terminate()
        assert served.process.wait(timeout=60) == -signal.SIGTERM
    assert served.trace.stats()["complete"]
    assert served.said().count("4 kernels") == 1
    assert_says(ckeprof.run("check", served.trace.path).stdout, "signal 15")


def test_a_death_in_a_capture_is_counted(ckeprof):
    with server(ckeprof, "-q") as served:
        served.begin(1)
        served.ask("steps 2")
        served.ask("stall")
        served.process.terminate()
        served.process.wait(timeout=60)
    ckeprof.run("check", served.trace.path, status=1)
    assert not served.trace.stats()["complete"]
    assert (served.trace.kernel_count(), served.trace.losses(UNTIMED)) == (4, {UNTIMED: 1})


@pytest.mark.parametrize("flags", [(), ("-q",)], ids=["verdict", "quiet"])
def test_a_capture_that_never_starts(ckeprof, flags):
    with server(ckeprof, *flags) as served:
        served.ask("steps 1")
        assert served.finish() == 0
    assert_says(served.said(), "no capture", "SIGUSR1")
    assert_says(ckeprof.run("check", served.trace.path, status=1), "--capture-range")


def test_a_capture_that_never_ends_keeps_everything(ckeprof):
    with server(ckeprof) as served:
        served.begin(1)
        served.ask("steps 3")
        served.trace.wait_for_kernels(6)
        assert not served.trace.stats()["complete"]
        assert served.finish() == 0
    assert_says(notices(served.trace), "capture 1", "SIGUSR1")
    assert_says(served.said(), "6 kernels", notices(served.trace))
    assert served.trace.stats()["complete"]


def test_the_signals_name_is_no_nvtx_range(ckeprof):
    script = "kill -USR1 $PPID; sleep 0.1"
    ckeprof.run("--capture-range", "SIGUSR1", "sh", "-c", script)


def test_it_excludes_a_delay(ckeprof):
    flags = ["--capture-range", "signal", "--delay", "1"]
    assert_says(one_error(ckeprof.run(*flags, "true", status=125)), "--delay")
