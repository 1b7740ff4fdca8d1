"""A .nsys-rep opens through nsys, for which a script stands in, except in the last test."""

import gzip
import os
import pty
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from messages import assert_says
from profiles import imported, nsight, write

REPORT = b"NVIDIA Tegra Profiler Report 1.\n\0private"
EXPORTS = 'cmp "$6" expected && cp made.sqlite "$5"'


@pytest.fixture
def scratch(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("scratch")
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder


@pytest.fixture
def install(ckeprof, scratch, monkeypatch):
    """Puts a script on the PATH as nsys, and returns a report for it."""
    monkeypatch.delenv("CKEPROF_NSYS", raising=False)
    monkeypatch.setenv("PATH", f"{ckeprof.folder}:{os.environ['PATH']}")
    nsight(ckeprof, name="made.sqlite")
    write(ckeprof, REPORT, "expected")

    def install_script(body):
        write(ckeprof, f"#!/bin/sh\n{body}\n", "nsys").chmod(0o755)
        return write(ckeprof, REPORT, "-my report.nsys-rep")

    return install_script


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_report_says_what_its_export_does(ckeprof, install, scratch):
    report = install(EXPORTS)
    expected = ckeprof.json("stats", "made.sqlite")
    assert ckeprof.json("stats", report) == expected | {"file": str(report)}
    assert imported(ckeprof, report).stats()["devices"] == expected["devices"]
    packed = write(ckeprof, gzip.compress(REPORT), "packed")
    assert ckeprof.json("stats", packed)["devices"] == expected["devices"]
    assert ckeprof.json("stats", "-", input=REPORT.decode())["devices"] == expected["devices"]
    assert not list(scratch.iterdir())


def test_an_older_nsys_is_asked_without_the_flag_that_it_lacks(ckeprof, install):
    report = install(f'[ -z "$7" ] || {{ echo "unrecognised option $7" >&2; exit 1; }}; {EXPORTS}')
    assert imported(ckeprof, report).kernel_count() == 2


FAILURES = {
    "magic number": 'touch "$5"; printf "\\r[=1%% ]\\nBad magic number\\n\\r[=2%% ]" >&2; exit 1',
    "with 3": 'cp made.sqlite "$5"; exit 3',
    "with 0": "true",
    "Killed": 'cp made.sqlite "$5"; kill -9 $$',
    "no usable export": 'echo text >"$5"',
}


@pytest.mark.parametrize("words", FAILURES)
def test_a_failing_nsys_is_quoted_and_leaves_nothing(ckeprof, install, scratch, words):
    report = install(FAILURES[words])
    result = ckeprof.run("import", report, "-o", "out.ckeprof", status=2)
    assert_says(result.stderr, report.name, "nsys ", words)
    assert report.read_bytes() == REPORT
    assert not list(scratch.iterdir()) + list(ckeprof.folder.glob("*out.ckeprof*"))


def test_the_environment_chooses_an_nsys_or_none(ckeprof, install):
    report = install(EXPORTS)
    for value, words in [("", "nsys export --type sqlite"), ("/absent/nsys", "/absent/nsys")]:
        result = ckeprof.run("stats", report, status=2, env={"CKEPROF_NSYS": value})
        assert_says(result.stderr, words)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def test_a_terminal_shows_progress_and_a_kill_leaves_nothing(ckeprof, install, scratch):
    report = install('echo $$ >pid; touch "$5"; printf "[===50%% ]\\r" >&2; exec sleep 100')
    ours, theirs = pty.openpty()
    command = [ckeprof.path, "stats", report]
    with subprocess.Popen(command, stderr=theirs, cwd=ckeprof.folder) as process:
        os.close(theirs)
        shown = b""
        while b"31%" not in shown:  # half of the export's share
            shown += os.read(ours, 100)
        assert list(scratch.iterdir())
        process.send_signal(signal.SIGKILL)
    os.close(ours)
    wait_until(lambda: not list(scratch.iterdir()))
    wait_until(lambda: not is_running(int((ckeprof.folder / "pid").read_text())))


def test_the_real_nsys(ckeprof):
    nsys = os.environ.get("CKEPROF_NSYS") or shutil.which("nsys")
    if not nsys:
        pytest.skip("nsys is not installed")
    flags = ["--trace=nvtx", "--sample=none", "--cpuctxsw=none", "-o", "true"]
    subprocess.run([nsys, "profile", *flags, "true"], cwd=ckeprof.folder, capture_output=True)
    report = ckeprof.folder / "true.nsys-rep"
    if not report.exists():
        pytest.skip("this nsys cannot finish a report")
    assert imported(ckeprof, report).value("SELECT value FROM meta WHERE key = 'command'") == "true"
    os.truncate(report, report.stat().st_size // 2)
    assert_says(ckeprof.run("stats", report, status=2).stderr, "true.nsys-rep", "nsys ")
