"""The time between captures is in no figure. Real recordings are cut into two captures here, and
must read the same however far apart those lie."""

import json

import pytest
from messages import assert_says, one_error

HOUR_NS = 3600 * 10**9
CASES = ["halo-exchange", "pytorch-hidden_sync", "token-server", "prefix-sums", "camera-threads"]
TIMED = ["operation", "call", "host_range", "overhead", "host_function", "migration"]
# These say when, and not how long.
MOMENTS = {"file", "start_ns", "end_ns", "from_ns", "to_ns", "where", "worst_start_ns"}


def cut(ckeprof, case, apart_ns, as_pause=False):
    """Leaves out the launches from 45% to 55% of the recording, and moves the rest away."""
    name = f"{case}-{apart_ns}-{as_pause}.ckeprof"
    ckeprof.run("import", ckeprof.data / "cases" / f"{case}.ckeprof.gz", "-o", name)
    trace = ckeprof.open(name)
    launches = [time for (time,) in trace.rows("SELECT launch_ns FROM kernels ORDER BY 1")]
    stop, start = (launches[len(launches) * share // 100] for share in (45, 55))
    later = f"start_ns + {apart_ns}"
    script = [
        f"DELETE FROM operation WHERE call IN"
        f" (SELECT id FROM call WHERE start_ns >= {stop} AND start_ns < {start})",
        f"UPDATE operation SET start_ns = {later}"
        f" WHERE call IN (SELECT id FROM call WHERE start_ns >= {start})",
    ]
    for table in TIMED[1:]:
        script.append(f"DELETE FROM {table} WHERE start_ns >= {stop} AND start_ns < {start}")
        script.append(f"UPDATE {table} SET start_ns = {later} WHERE start_ns >= {start}")
    if as_pause:
        script.append(f"INSERT INTO pause VALUES (0, {stop}, {start + apart_ns - stop})")
    else:
        script.append(
            f"INSERT INTO capture VALUES (1, 0, {stop}), (2, {start + apart_ns}, {HOUR_NS})"
        )
    trace.alter(";".join(script))
    return trace


def figures(value):
    if isinstance(value, dict):
        return {key: figures(item) for key, item in value.items() if key not in MOMENTS}
    return [figures(item) for item in value] if isinstance(value, list) else value


@pytest.mark.parametrize("case", CASES)
def test_no_figure_depends_on_the_length_of_a_break(ckeprof, case):
    near, far = (cut(ckeprof, case, apart_ns) for apart_ns in (10**10, HOUR_NS))
    paused = cut(ckeprof, case, HOUR_NS, as_pause=True)
    tables = ["device", "queue", "kernel", "range", "step"]
    for words in [("explain", "--operations"), *(("stats", "--by", table) for table in tables)]:
        one, other, third = (
            figures(ckeprof.json(*words, trace.path)) | {"captures": None}
            for trace in (near, far, paused)
        )
        assert one == other == third, words
    [device] = ckeprof.json("explain", far.path)["devices"]
    parts = [far.device("--capture", number) for number in (1, 2)]
    assert device["span_ns"] == far.device()["span_ns"] == sum(part["span_ns"] for part in parts)
    path = device["critical_path"]
    assert path["running_ns"] + sum(path["waiting_ns"].values()) == device["span_ns"]
    [compared] = ckeprof.json("diff", near.path, far.path)["devices"]
    assert compared["speedup"] == 1


@pytest.mark.parametrize("case", ["halo-exchange", "pytorch-hidden_sync", "prefix-sums"])
def test_the_steps_and_the_finding_are_those_of_the_whole_run(ckeprof, case):
    [whole] = ckeprof.json("explain", ckeprof.data / "cases" / f"{case}.ckeprof.gz")["devices"]
    trace = cut(ckeprof, case, HOUR_NS)
    for flags in ((), ("--capture", 1), ("--capture", 2)):
        [part] = ckeprof.json("explain", trace.path, *flags)["devices"]
        assert part["steps"]["median_ns"] == pytest.approx(whole["steps"]["median_ns"], rel=0.1)
        assert part["findings"][0]["cause"] == whole["findings"][0]["cause"]


def test_a_captures_start_is_given_as_from_counts_it(ckeprof):
    trace = cut(ckeprof, "halo-exchange", HOUR_NS)
    first, second = trace.stats("--by", "capture")["rows"]
    assert first["from_ns"] == 0
    origin_ns = trace.value("SELECT min(start_ns) FROM operation")
    assert second["from_ns"] == second["start_ns"] - origin_ns
    assert trace.device("--from", f"{second['from_ns']}ns")["kernels"] == second["kernels"]


def test_a_time_in_a_break_is_refused_as_such(ckeprof):
    trace = cut(ckeprof, "halo-exchange", HOUR_NS)
    result = ckeprof.run("stats", trace.path, "--from", "10min", "--to", "20min", status=2)
    assert_says(one_error(result), "--by capture")


def test_check_sees_no_idle_hour(ckeprof):
    trace = cut(ckeprof, "halo-exchange", HOUR_NS)
    ckeprof.run("check", trace.path, "--max-idle", "90", "--max-step", "1s")
    trace.alter("DELETE FROM capture")
    ckeprof.run("check", trace.path, "--max-idle", "90", status=1)


def test_exports_and_copies_keep_the_break(ckeprof):
    trace = cut(ckeprof, "halo-exchange", HOUR_NS)
    export = ckeprof.run("export", trace.path, "--format", "perfetto").stdout
    events = json.loads(export)["traceEvents"]
    [gap] = [event for event in events if event.get("cat") == "break"]
    extent_ns = trace.value("SELECT max(start_ns + duration_ns) - min(start_ns) FROM operation")
    assert round(gap["dur"] * 1000) == extent_ns - trace.device()["span_ns"]
    ckeprof.run("import", trace.path, "-o", "copy.ckeprof")
    assert ckeprof.open("copy.ckeprof").device() == trace.device()


@pytest.mark.parametrize("number", ["0", "3", "2-1", "first", ""])
def test_a_capture_that_does_not_exist_is_refused(ckeprof, number):
    trace = cut(ckeprof, "prefix-sums", HOUR_NS)
    result = ckeprof.run("stats", trace.path, f"--capture={number}", status=2)
    assert_says(one_error(result), "--capture")


def test_a_capture_of_four_short_steps_gets_its_finding(ckeprof):
    """tests/cases/pytorch/windowed.py under --capture-range cuda-profiler, on an H200."""
    [device] = ckeprof.json("explain", ckeprof.data / "windowed.ckeprof.gz")["devices"]
    assert device["findings"][0]["cause"] == "host-sync"
