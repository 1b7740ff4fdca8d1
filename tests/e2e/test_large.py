"""Traces too large to be read whole: spans of time, and findings from a sample."""

import hashlib
import re
import shutil
import subprocess

import pytest
from machine import BUILD

OPERATIONS = 520_000
FORGET = "DELETE FROM time_index; DELETE FROM outline_total; DELETE FROM outline_lane;"
STALL_NS = 100_000_000_000


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """A simulated loop that meets many causes, for about 45 seconds."""
    path = tmp_path_factory.mktemp("large") / "large.ckeprof"
    subprocess.run([BUILD / "tests/bench/explain_trace", path, str(OPERATIONS)], check=True)
    return path


@pytest.fixture
def copy(ckeprof, original):
    return ckeprof.open(shutil.copy(original, ckeprof.folder))


def stall_before(trace, operation):
    """Moves everything from that operation's launch on to much later, and returns when that was."""
    at = trace.value(
        "SELECT c.start_ns FROM operation o JOIN call c ON c.id = o.call WHERE o.id = ?", operation
    )
    trace.alter(
        FORGET
        + "".join(
            f"UPDATE {table} SET start_ns = start_ns + {STALL_NS} WHERE start_ns >= {at};"
            for table in ("operation", "call")
        )
    )
    return at


def test_a_sample_finds_what_the_whole_does(ckeprof, original):
    sampled, whole = (ckeprof.json("explain", original, *flags) for flags in ([], ["--whole"]))
    assert whole["sample"] is None
    assert sampled["sample"]["out_of"] == OPERATIONS
    assert sampled["sample"]["operations"] < OPERATIONS / 4
    assert sampled["sample"]["alike_percent"] == 100
    [part], [everything] = sampled["devices"], whole["devices"]
    assert part["steps"]["start_up_ns"] is None
    assert part["steps"]["step_ns"] == pytest.approx(everything["steps"]["step_ns"], rel=0.002)
    assert {
        found["cause"]: found["predicted_step_ns"] for found in part["findings"]
    } == pytest.approx(
        {found["cause"]: found["predicted_step_ns"] for found in everything["findings"]}, rel=0.005
    )


def test_a_stall_is_not_sampled_but_pointed_to(ckeprof, copy):
    stall_before(copy, 300_000)
    text = ckeprof.run("explain", copy.path).stdout
    sample, slowest = re.findall(r"--from\s+([\d.]+\w+)\s+--to\s+([\d.]+\w+)", text)
    for (start, end), has_stall in ((sample, False), (slowest, True)):
        assert (copy.device("--from", start, "--to", end)["span_ns"] > STALL_NS) == has_stall


def test_without_the_index_figures_are_equal_and_the_file_stays(ckeprof, copy):
    span = [copy.path, "--from", "20s", "--to", "20.05s"]
    commands = [
        ["stats", *span, "--by", "step", "--format", "json"],
        ["export", *span, "--format", "perfetto"],
        ["explain", *span],
    ]
    indexed = [ckeprof.run(*command).stdout for command in commands]
    copy.alter("DROP TABLE time_index; DROP TABLE outline_total; DROP TABLE outline_lane")
    digest = hashlib.sha256(copy.path.read_bytes()).digest()
    assert [ckeprof.run(*command).stdout for command in commands] == indexed
    assert hashlib.sha256(copy.path.read_bytes()).digest() == digest
    assert list(ckeprof.folder.iterdir()) == [copy.path]


def test_a_span_reads_no_row_far_from_it(ckeprof, copy):
    copy.alter("UPDATE operation SET queue = -1 WHERE id IN (10, 500000)")
    first = copy.value("SELECT min(start_ns) FROM operation")
    inside = copy.value(
        "SELECT count(*) FROM kernels WHERE end_ns > ? AND start_ns < ?",
        first + 20_000_000_000,
        first + 20_100_000_000,
    )
    assert copy.device("--from", "20s", "--to", "20.1s")["kernels"] == inside > 0
    assert "damaged" in ckeprof.run("stats", copy.path, "--to", "1s", status=2).stderr


def test_one_capture_of_a_large_trace(ckeprof, copy):
    at = stall_before(copy, 200_000)
    copy.alter(f"INSERT INTO capture VALUES (1, 0, {at}), (2, {at + STALL_NS}, {STALL_NS})")
    kernels = copy.value("SELECT count(*) FROM kernels WHERE launch_ns < ?", at)
    assert copy.device("--capture", "1")["kernels"] == kernels
    verdict = ckeprof.run("--judge", "1", copy.path).stderr
    assert f"{kernels} kernels" in verdict and "--from" in verdict
    # The time between captures is no stall.
    assert ckeprof.json("explain", copy.path)["sample"]["slowest_from_ns"] is None


def test_the_verdict_counts_all_and_explains_a_sample(ckeprof):
    trace = ckeprof.record(BUILD / "tests/bench/opencl_launches", "plain", 80_000, 100)
    assert trace.value("SELECT kernels FROM outline_total") == 80_000
    assert "80000 kernels" in trace.result.stderr and "--from" in trace.result.stderr
    steps = int(re.findall(r"(\d+) steps of", trace.result.stderr)[0])
    assert 100 < steps < 400
