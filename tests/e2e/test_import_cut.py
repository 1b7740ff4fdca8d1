"""`ckeprof import` with filters cuts a trace down."""

import re

import pytest
from messages import assert_says, assert_silent_on
from profiles import event, imported, nsight, write

OPERATIONS = """SELECT name, launch_ns, start_ns, end_ns FROM kernels
    UNION ALL SELECT kind, launch_ns, start_ns, end_ns FROM transfers ORDER BY 3, 2"""


def three_steps(ckeprof):
    """Each has a kernel, a function and a range of its own, and ends with a wait."""
    events = []
    for step, word in enumerate(["first", "second", "third"], 1):
        start = 1000 * step
        host = {"pid": 41, "tid": 41}
        events += [
            event("user_annotation", f"step {step}", start, 900, **host),
            event("python_function", f"train.py(1): {word}_function", start + 1, 800, **host),
            event("cuda_runtime", "cudaLaunchKernel", start + 10, 5, **host, correlation=step),
            event("kernel", f"{word}_kernel", start + 20, 500, correlation=step, stream=7),
            event("cuda_runtime", "cudaDeviceSynchronize", start + 30, 500, **host),
        ]
    return write(ckeprof, events)


def test_a_step_keeps_its_calls_and_nothing_names_the_others(ckeprof):
    cut = imported(ckeprof, three_steps(ckeprof), "--range", "step 2")
    assert cut.rows(OPERATIONS) == [("second_kernel", 2010000, 2020000, 2520000)]
    assert cut.rows("SELECT name FROM ranges") == [("step 2",)]
    assert cut.rows("SELECT name FROM calls ORDER BY start_ns") == [
        ("cudaLaunchKernel",),
        ("cudaDeviceSynchronize",),
    ]
    assert cut.stats()["complete"]
    names = re.findall(rb"(first|second|third)_(?:kernel|function)", cut.path.read_bytes())
    assert names == [b"second"] * 2


def test_captures_keep_the_break_between_them(ckeprof):
    whole = imported(ckeprof, three_steps(ckeprof))
    whole.alter(
        "DELETE FROM host_range; INSERT INTO capture VALUES"
        " (1, 1000000, 900000), (2, 2000000, 900000), (3, 3000000, 900000)"
    )
    cut = imported(ckeprof, whole.path.rename(ckeprof.folder / "whole"), "--capture", "2-3")
    assert (cut.stats()["captures"], cut.device()["span_ns"]) == (2, 1000000)
    assert cut.value("SELECT count(*) FROM calls") == 4


def test_a_time_keeps_whole_operations(ckeprof):
    cut = imported(ckeprof, three_steps(ckeprof), "--from", "1.4ms", "--to", "2.1ms")
    assert [row[2:] for row in cut.rows(OPERATIONS)] == [(2020000, 2520000), (3020000, 3520000)]


def test_explain_is_warned_of_work_that_was_cut_out_between(ckeprof):
    profile = three_steps(ckeprof)
    cut = imported(ckeprof, profile, "--kernel", "first|third")
    assert cut.value("SELECT count(*) FROM ranges") == 3
    warning = ckeprof.run("explain", cut.path).stderr
    assert_says(warning, "cut", "1 operation")
    cut = imported(ckeprof, profile, "--kernel", "first|second")
    assert_silent_on(ckeprof.run("explain", cut.path).stderr, "cut", unlike=warning)


def test_a_device_takes_its_process_along(ckeprof):
    changes = "UPDATE CUPTI_ACTIVITY_KIND_KERNEL SET start = start + 1;"
    changes += "UPDATE TARGET_INFO_GPU SET uuid = uuid || 'x';"
    files = nsight(ckeprof), nsight(ckeprof, changes, "other.sqlite")
    whole = imported(ckeprof, *files).stats("--device", "1")["devices"]
    assert imported(ckeprof, *files, "--device", "1").stats()["devices"] == whole


def test_a_filter_that_leaves_nothing_writes_nothing(ckeprof):
    result = ckeprof.run("import", nsight(ckeprof), "--kernel", "absent", "-o", "out", status=2)
    assert_says(result.stderr, "report.sqlite", "absent")
    assert [path.name for path in ckeprof.folder.iterdir()] == ["report.sqlite"]


def views_of(trace):
    names = trace.rows("SELECT name FROM sqlite_master WHERE type = 'view'")
    return {name: trace.value(f"SELECT count(*) FROM {name}") for (name,) in names}


def test_a_filter_that_passes_everything_loses_nothing(ckeprof):
    for path in [*ckeprof.data.glob("format-*/*.ckeprof"), ckeprof.data / "pytorch.json"]:
        whole = views_of(imported(ckeprof, path))
        assert views_of(imported(ckeprof, path, "--from", "0ns")) == whole, path


@pytest.mark.parametrize("case", ["gradient-buckets", "column-batches"])
def test_the_steps_that_are_kept_have_the_same_verdict(ckeprof, case):
    path = ckeprof.data / "cases" / f"{case}.ckeprof.gz"
    rows = ckeprof.json("stats", path, "--by", "step")["rows"]
    steady = [row["start_ns"] - rows[0]["start_ns"] for row in rows if row["phase"] == "steady"]
    flags = ("--from", f"{steady[1]}ns", "--to", f"{steady[-1]}ns")
    [before] = ckeprof.json("explain", path, *flags)["devices"]
    [after] = ckeprof.json("explain", imported(ckeprof, path, *flags).path)["devices"]
    assert after["findings"][0]["cause"] == before["findings"][0]["cause"]
    assert after["steps"]["step_ns"] == pytest.approx(before["steps"]["step_ns"], rel=0.05)
