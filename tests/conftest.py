"""Fixtures for every Python test: the built programs, and ways to record and read traces."""

import json
import os
import signal
import sqlite3
import subprocess
import time
from contextlib import closing, suppress
from pathlib import Path

import pytest
from machine import BUILD, ROOT
from messages import by_key_word

# A failure on a GPU may not come again, so the shared checks must show their values too.
pytest.register_assert_rewrite("independence", "polls", "realistic", "scenarios", "twin_checks")


class Ckeprof:
    """Runs the built ckeprof in a scratch folder."""

    root = ROOT
    build = BUILD
    data = ROOT / "tests" / "data"
    path = BUILD / "bin" / "ckeprof"

    def __init__(self, folder):
        self.folder = folder
        self.recordings = 0

    def program(self, name):
        """A program of tests/programs, or a sample."""
        for folder in ("tests/programs", "samples"):
            if (BUILD / folder / name).exists():
                return BUILD / folder / name
        if "cuda" in name:
            pytest.skip(f"{name} needs a build with CUDA")
        raise FileNotFoundError(f"{name} was not built")

    def run(self, *arguments, status=0, env=None, timeout=300, **options):
        """Asserts the exit status, unless that is None. `env` adds to the environment."""
        options.setdefault("cwd", self.folder)
        result = subprocess.run(
            [self.path, *map(str, arguments)],
            capture_output=True,
            text=True,
            errors="surrogateescape",
            env={**os.environ, **(env or {})},
            timeout=timeout,
            **options,
        )
        assert status is None or result.returncode == status, result.stdout + result.stderr
        return result

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--format", "json", **options).stdout)

    def record(self, *command, flags=(), **options):
        self.recordings += 1
        path = self.folder / f"recording-{self.recordings}.ckeprof"
        return Trace(self, path, self.run("-o", path, *flags, "--", *command, **options))

    def open(self, path):
        return Trace(self, self.folder / path, None)


class Trace:
    """A trace file; `result` is the finished recording, where there was one."""

    def __init__(self, ckeprof, path, result):
        self.ckeprof = ckeprof
        self.path = path
        self.result = result

    def rows(self, sql, *parameters):
        with closing(sqlite3.connect(f"{self.path.as_uri()}?mode=ro", uri=True)) as database:
            return database.execute(sql, parameters).fetchall()

    def alter(self, script):
        with closing(sqlite3.connect(self.path)) as database:
            database.executescript(script)

    def value(self, sql, *parameters):
        [(value,)] = self.rows(sql, *parameters)
        return value

    def wait_for_kernels(self, count):
        deadline = time.monotonic() + 60
        while time.monotonic() < deadline:
            with suppress(sqlite3.OperationalError):
                if self.kernel_count() == count:
                    return
            time.sleep(0.05)
        pytest.fail(f"the trace never showed {count} kernels")

    def kernel_count(self):
        return self.value("SELECT count(*) FROM kernels")

    def losses(self, *key_words):
        """Counts by reason, or by the one of `key_words` that the reason contains."""
        return by_key_word(dict(self.rows("SELECT reason, count FROM losses")), *key_words)

    def stats(self, *flags):
        return self.ckeprof.json("stats", self.path, *flags)

    def device(self, *flags):
        """The statistics of its only device."""
        [device] = self.stats(*flags)["devices"]
        return device


@pytest.fixture
def tmp_path(tmp_path_factory):
    """Not named after the test, as pytest's is: a message that gave the path would seem to have
    the words that the test looks for."""
    return tmp_path_factory.mktemp("t")


@pytest.fixture
def ckeprof(tmp_path):
    return Ckeprof(tmp_path)


@pytest.fixture
def send(ckeprof):
    """Records `sender`, which makes up records as its steps say, without any driver."""
    return lambda *steps, **options: ckeprof.record(ckeprof.program("sender"), *steps, **options)


@pytest.fixture
def fake_cupti(ckeprof):
    return ckeprof.program("cuda_feed").parent / "fake_cuda" / "libcupti.so.13"


@pytest.fixture
def feed(ckeprof, fake_cupti):
    """Records steps of `cuda_feed`, which plays the part of CUDA's driver."""

    def record(steps, flags=(), cupti=fake_cupti, **options):
        program = ckeprof.program("cuda_feed")
        return ckeprof.record(program, *steps.split(), flags=["--cupti", cupti, *flags], **options)

    return record


@pytest.fixture
def only_pocl(monkeypatch):
    monkeypatch.setenv("OCL_ICD_VENDORS", "libpocl.so.2")


@pytest.fixture
def start(ckeprof):
    """Starts recording `sender` in a process group of its own, and leaves none of it running."""
    started = []

    def start_recording(*steps, flags=(), env=None):
        process = subprocess.Popen(
            [ckeprof.path, "-q", "-o", "live.ckeprof", *flags, ckeprof.program("sender"), *steps],
            cwd=ckeprof.folder,
            env={**os.environ, **(env or {})},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            bufsize=1,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        started.append(process)
        return process, ckeprof.open("live.ckeprof")

    yield start_recording
    for process in started:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@pytest.fixture
def public_traces():
    folder = os.environ.get("CKEPROF_PUBLIC_TRACES")
    if not folder:
        pytest.skip("CKEPROF_PUBLIC_TRACES does not name a folder of public traces")
    return Path(folder).resolve()


def pytest_configure():
    # Without it, PoCL's workers often share one core and short kernels do not overlap.
    os.environ.setdefault("POCL_AFFINITY", "1")


def pytest_sessionfinish(session, exitstatus):
    """Lets CTest show a file as skipped when all of its tests were."""
    stats = session.config.pluginmanager.get_plugin("terminalreporter").stats
    all_skipped = exitstatus in (0, 5) and stats.get("skipped") and not stats.get("passed")
    if all_skipped and os.environ.get("CKEPROF_CTEST"):
        session.exitstatus = 77
