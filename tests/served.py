"""A program that answers each line of its input with a line, recorded with captures by signal."""

import os
import signal
import sqlite3
import subprocess
import time
from contextlib import contextmanager, suppress

import pytest


def wait_until(condition, what):
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        with suppress(sqlite3.OperationalError):
            if condition():
                return
        time.sleep(0.02)
    pytest.fail(f"waited in vain for {what}")


class Served:
    def __init__(self, process, trace, log):
        self.process = process
        self.trace = trace
        self.log = log

    def said(self):
        return self.log.read_text()

    def ask(self, line):
        print(line, file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline()
        assert answer, self.said()
        return answer

    def signal(self):
        self.process.send_signal(signal.SIGUSR1)

    def begin(self, number):
        self.signal()
        wait_until(lambda: len(self.captures()) == number, f"capture {number} to begin")

    def end(self):
        self.signal()
        self.wait_until_whole()

    def wait_until_whole(self):
        sql = "SELECT value FROM meta WHERE key = 'complete'"
        wait_until(lambda: self.trace.value(sql) == "1", "the capture to be saved")

    def wait_for_verdict(self, number):
        wait_until(lambda: f"--capture {number} " in self.said(), f"verdict {number}")

    def captures(self):
        return self.trace.rows("SELECT start_ns, end_ns FROM captures ORDER BY id")

    def finish(self):
        """Closes the program's input, and returns the exit status."""
        self.process.stdin.close()
        return self.process.wait(timeout=60)


@contextmanager
def serving(ckeprof, *command, flags=(), env=None):
    """Yields once ckeprof takes signals, and leaves nothing running."""
    log = ckeprof.folder / "said"
    with (
        log.open("w") as errors,
        subprocess.Popen(
            [ckeprof.path, "-o", "live.ckeprof", "--capture-range", "signal", *flags, *command],
            cwd=ckeprof.folder,
            env={**os.environ, **(env or {})},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
            start_new_session=True,
        ) as process,
    ):
        try:
            served = Served(process, ckeprof.open("live.ckeprof"), log)
            wait_until(lambda: str(process.pid) in served.said(), "ckeprof to name its process")
            yield served
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
