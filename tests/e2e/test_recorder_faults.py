"""The recorder and the ring when processes die, multiply or misbehave, without any driver."""

import os
import resource
import signal
import subprocess
import time

import pytest
from messages import UNTIMED, assert_says, assert_silent_on, one_error


def test_launches_arrive_demangled_and_joined_to_their_calls(send):
    trace = send("launch=100000")
    assert trace.rows(
        "SELECT name, start_ns - launch_ns, end_ns - start_ns, count(*) FROM kernels"
        " GROUP BY 1, 2, 3"
    ) == [("gemm(float*, int)", 10, 20, 100000)]
    assert trace.stats()["complete"]


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGABRT, signal.SIGTERM, signal.SIGPIPE])
def test_a_fatal_signal_is_raised_again_and_loses_nothing_sent(send, number):
    trace = send("launch=1000", "unfinished=2", f"raise={int(number)}", status=-number)
    assert trace.kernel_count() == 1000
    assert trace.losses(UNTIMED) == {UNTIMED: 2}
    assert_says(trace.result.stderr, UNTIMED)
    assert trace.value("SELECT value FROM meta WHERE key = 'exit_status'") == str(128 + number)


def test_quiet_still_reports_losses(send):
    assert_says(one_error(send("unfinished=3", flags=["-q"]).result), 3, UNTIMED)


def test_dying_with_buffered_records_makes_the_trace_incomplete(send):
    trace = send("buffering=1", "launch=1", "_exit=3", status=3)
    assert not trace.stats()["complete"]
    assert_says(trace.result.stderr, "missing")
    assert send("buffering=1", "launch=1", "buffering=0").stats()["complete"]


def test_forked_children_share_the_device_and_duplicate_nothing(send):
    trace = send("launch=10", "fork=16", "launch=100")
    counts = trace.rows("SELECT count(*) FROM kernels WHERE launch_ns GROUP BY pid ORDER BY 1")
    assert counts == [(100,)] * 16 + [(110,)]
    assert trace.value("SELECT count(*) FROM devices") == 1
    assert trace.value("SELECT count(*) FROM calls WHERE pid != tid") == 0
    assert trace.losses() == {}


def test_32_threads(send):
    trace = send("threads=3000")
    assert trace.rows("SELECT count(*) FROM calls GROUP BY tid") == [(3000,)] * 32
    assert trace.value("SELECT count(DISTINCT call) FROM kernels") == 96000


def test_a_process_that_cannot_make_its_ring_is_counted(ckeprof):
    trace = ckeprof.record("sh", "-c", 'ulimit -f 1000; "$0" launch=5', ckeprof.program("sender"))
    assert trace.losses("share memory") == {"share memory": 1}
    assert "File too large" in trace.result.stderr


def test_a_process_that_comes_too_late_says_so_and_survives_a_closed_stderr(ckeprof):
    variables = ckeprof.run("printenv", "CKEPROF_SOCKET", "CKEPROF_TOKEN").stdout.split()
    env = {**os.environ, "CKEPROF_SOCKET": variables[0], "CKEPROF_TOKEN": variables[1]}
    command = [ckeprof.program("sender"), "launch=1"]
    result = subprocess.run(command, env=env, capture_output=True, text=True, check=True)
    assert_says(one_error(result), "ended")
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "w") as unread:
        assert subprocess.call(command, env=env, stderr=unread) == 0


def test_closed_descriptors(send):
    assert send("close=3", "launch=5", "close=0", "launch=5").kernel_count() == 10


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_program_that_scribbles_over_its_ring(send, seed):
    trace = send("launch=1000", f"scribble={seed}", "launch=100000", "_exit=5", status=5)
    assert any("overwrote" in reason for reason in trace.losses())
    assert not trace.stats()["complete"]


def test_the_ring_has_no_name_that_others_could_open(start):
    process, _ = start("launch=1", "pause")
    pid = int(process.stdout.readline())
    with open(f"/proc/{pid}/maps") as maps:
        [ring] = [line for line in maps if "ckeprof-ring" in line]
    assert ring.split()[5:] == ["/memfd:ckeprof-ring", "(deleted)"]
    assert sorted(os.listdir(f"/proc/{pid}/fd")) == ["0", "1", "2"]


def test_a_process_without_the_token_is_not_admitted(ckeprof):
    trace = ckeprof.record("env", "CKEPROF_TOKEN=wrong", ckeprof.program("sender"), "launch=200000")
    assert trace.kernel_count() == 0


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1])
def test_signals_are_forwarded(start, number):
    process, trace = start("launch=3", "pause")
    process.stdout.readline()
    process.send_signal(number)
    assert process.wait(60) == -number
    assert trace.device()["kernels"] == 3


def test_ctrl_c_ends_the_program_and_keeps_the_trace(start):
    process, trace = start("launch=3", "pause")
    process.stdout.readline()
    os.killpg(process.pid, signal.SIGINT)
    assert process.wait(60) == -signal.SIGINT
    assert trace.value("SELECT value FROM meta WHERE key = 'complete'") == "1"
    assert trace.kernel_count() == 3


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGUSR1])
def test_no_signal_after_the_programs_end_replaces_its_status(start, number):
    process, trace = start("detach=4", "launch=2", "pause")
    process.stdout.readline()
    assert_says(process.stderr.readline(), "waiting")
    process.stdin.write("\n")
    deadline = time.monotonic() + 60
    while process.poll() is None and time.monotonic() < deadline:
        process.send_signal(number)
    assert process.returncode == 4
    assert trace.kernel_count() == 2


def test_a_child_that_outlives_its_parent_is_waited_for(start):
    process, trace = start("detach=4", "pause", "launch=9")
    child = int(process.stdout.readline())
    assert_says(process.stderr.readline(), "waiting", child)
    process.stdin.write("\n")
    assert process.wait(60) == 4
    assert trace.device()["kernels"] == 9


@pytest.mark.parametrize("child", ["sleep", "setsid sleep", "env -i sleep"])
def test_a_child_left_behind_without_a_ring_is_counted_and_not_waited_for(ckeprof, child):
    script = f'"$0" launch=1; {child} 1000 >/dev/null 2>&1 & echo $!'
    trace = ckeprof.record("sh", "-c", script, ckeprof.program("sender"), flags=["-q"])
    pid = int(trace.result.stdout)
    os.kill(pid, signal.SIGKILL)
    assert_says(trace.result.stderr, f"process {pid}")
    assert trace.losses("outlived") == {"outlived": 1}
    assert_says(ckeprof.run("check", trace.path, status=1).stdout, "wait", "children")


@pytest.mark.parametrize(
    ("script", "kernels"),
    [
        ('"$0" launch=3 &', 3),
        ('((("$0" launch=3 &) &) &) &', 3),
        ('("$0" launch=3; "$0" launch=4) &', 7),
    ],
)
def test_work_in_the_background_is_recorded_or_said_to_be_missing(ckeprof, script, kernels):
    for _ in range(30):
        trace = ckeprof.record("sh", "-c", script, ckeprof.program("sender"), flags=["-q"])
        assert trace.kernel_count() == kernels or "outlived" in trace.losses("outlived")


def test_other_processes_are_not_taken_for_children(ckeprof):
    script = 'env -i sleep 1000 & a=$!; "$0" -o quiet.ckeprof sleep 0.1 & b=$!; '
    script += "sleep 1000 & c=$!; wait $b; kill $a $c"
    subprocess.run(["sh", "-c", script, ckeprof.path], cwd=ckeprof.folder, check=True, timeout=60)
    assert ckeprof.open("quiet.ckeprof").rows("SELECT * FROM notices") == []


def test_ctrl_c_ends_the_wait_for_a_child(start):
    process, trace = start("detach=4", "launch=2", "pause")
    process.stdout.readline()
    process.stderr.readline()
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 4
    assert trace.kernel_count() == 2
    assert not trace.stats()["complete"]


def test_a_child_that_gave_up_its_ring_by_exec_is_not_waited_for(start):
    process, trace = start("detach=0", "launch=2", "exec=0")
    assert process.wait(60) == 0
    assert trace.kernel_count() == 2
    assert trace.rows("SELECT topic FROM notices") == [("children",)]


def test_the_program_outlives_a_killed_recorder(start):
    process, trace = start("launch=50", "pause", "launch=500000", "pause")
    process.stdout.readline()
    trace.wait_for_kernels(50)
    process.kill()
    process.wait()
    process.stdin.write("\n")
    assert process.stdout.readline().strip().isdigit()
    assert not trace.stats()["complete"]
    assert trace.device()["kernels"] == 50


def test_a_stopped_recorder_costs_records_but_each_is_counted(start):
    process, trace = start("launch=1", "pause", "launch=200000", "pause")
    process.stdout.readline()
    process.send_signal(signal.SIGSTOP)
    process.stdin.write("\n")
    process.stdout.readline()
    process.send_signal(signal.SIGCONT)
    process.stdin.write("\n")
    assert process.wait(60) == 0
    losses = trace.losses("operations that found", "full")
    dropped = losses.pop("operations that found")
    assert dropped > 0
    assert trace.kernel_count() + dropped == 200001
    assert set(losses) <= {"full"}
    assert trace.value("SELECT max(duration_ns) FROM overhead") >= 1_000_000_000


def test_a_full_disk_ends_the_trace_but_not_the_program(start):
    process, trace = start("launch=50", "pause", "launch=300000", "_exit=6")
    process.stdout.readline()
    trace.wait_for_kernels(50)
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (2 << 20, 2 << 20))
    process.stdin.write("\n")
    assert process.wait(120) == 6
    assert_says(process.stderr.read(), "stops early")
    assert not trace.stats()["complete"]
    assert 50 <= trace.device()["kernels"] < 300050


def test_a_disk_that_fills_before_the_first_launch_is_not_blamed_on_the_program(start, ckeprof):
    process, trace = start("pause", "launch=300000")
    process.stdout.readline()
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (1, 1))
    process.stdin.write("\n")
    assert process.wait(120) == 0
    idle = ckeprof.record("true")
    for command in ("stats", "explain", "check"):
        result = ckeprof.run(command, trace.path, status=None)
        assert_says(result, "full disk")
        blamed = ckeprof.run(command, idle.path, status=None)
        assert_silent_on(result, "ckeprof doctor", unlike=blamed)
