"""The stacks and sites of imported profiles, in the views, `stats --by site` and the export."""

import csv
import io
import json

import pytest
from profiles import event, execute, imported, nsight, write


@pytest.fixture
def profile(ckeprof):
    return ckeprof.data / "pytorch-stacks.json"


def without(ckeprof, profile, category):
    events = json.loads(profile.read_text())["traceEvents"]
    return write(ckeprof, [item for item in events if item["cat"] != category])


def sites(ckeprof, path, *flags, keys=("function", "context")):
    rows = ckeprof.json("stats", path, "--by", "site", *flags)["rows"]
    return [tuple(row[key] for key in keys) for row in rows]


def stacks(trace, column="function"):
    """Of each call, in the order of time, from the outermost frame."""
    frames = f"SELECT {column} FROM frames WHERE stack = ? ORDER BY depth DESC"
    calls = trace.rows("SELECT stack FROM calls ORDER BY start_ns")
    return [[value for (value,) in trace.rows(frames, stack)] for (stack,) in calls]


def host(category, name, start, duration, tid=9):
    return event(category, name, start, duration, pid=9, tid=tid)


def launch(start, tid=9):
    return [
        event("cuda_runtime", "cudaLaunchKernel", start, 2, pid=9, tid=tid, correlation=start),
        event("kernel", "spin", start + 3, 1, correlation=start),
    ]


def test_stacks_hold_functions_annotations_and_operators(ckeprof, profile):
    step = ["<module>", "ProfilerStep#N", "train_step"]
    gradient = "autograd::engine::evaluate_function: AddmmBackward0"
    assert stacks(imported(ckeprof, profile)) == [
        [*step, "nn.Module: Linear_0", "forward", "aten::linear", "aten::addmm"],
        [*step, "aten::item", "aten::_local_scalar_dense"],
        [*step, "backward", "backward()", gradient, "aten::mm"],
        [*step, "synchronize"],
        [],
    ]


def test_the_line_of_a_def_does_not_pass_for_the_line_of_a_call(ckeprof, profile):
    trace = imported(ckeprof, profile)
    assert trace.rows("SELECT DISTINCT line FROM frames") == [(None,)]
    own = "SELECT DISTINCT file, first_line FROM frames WHERE own ORDER BY 1"
    assert trace.rows(own) == [("loop/steps.py", 30), ("train.py", 52)]
    assert "steps.py:30" not in ckeprof.run("stats", profile, "--by", "site").stdout


def test_figures_by_site(ckeprof, profile):
    keys = ["file", "context", "calls", "host_ns", "waited_ns"]
    keys += ["kernels", "kernel_sum_ns", "transfers", "transfer_sum_ns"]
    assert sites(ckeprof, profile, keys=keys) == [
        ("loop/steps.py", "aten::item", 1, 1904_000, 1900_000, 0, 0, 0, 0),
        ("loop/steps.py", "synchronize", 1, 703_000, 700_000, 0, 0, 0, 0),
        ("loop/steps.py", "aten::linear", 1, 10_000, 0, 1, 2000_000, 0, 0),
        ("loop/steps.py", "backward()", 1, 12_000, 0, 1, 1000_000, 0, 0),
        (None, None, 1, 6_000, 0, 0, 0, 1, 20_000),
    ]


def test_filters_keep_the_calls_that_launched_or_awaited_what_is_left(ckeprof, profile):
    assert sites(ckeprof, profile, "--kernel", "backward", keys=["context"]) == [
        ("synchronize",),
        ("backward()",),
    ]
    keys = ["context", "calls", "waited_ns", "kernel_sum_ns"]
    assert sites(ckeprof, profile, "--from", "0.5ms", "--to", "1ms", keys=keys) == [
        ("aten::item", 1, 500_000, 0),
        ("aten::linear", 0, 0, 500_000),
    ]


def test_several_traces_have_no_two_columns_of_one_name(ckeprof, profile):
    text = ckeprof.run("stats", profile, profile, "--by", "site", "--format", "csv").stdout
    rows = list(csv.DictReader(io.StringIO(text)))
    assert len(rows) == 10
    assert (rows[0]["trace"], rows[0]["file"]) == (str(profile), "loop/steps.py")


def test_without_python_the_site_is_the_operator_that_was_called(ckeprof, profile):
    assert sites(ckeprof, without(ckeprof, profile, "python_function")) == [
        ("aten::item", None),
        ("ProfilerStep#N", None),
        ("aten::linear", None),
        ("backward()", None),
        (None, None),
    ]


def test_annotations_tell_operators_apart_but_counters_do_not(ckeprof):
    events = []
    for number, name in enumerate(["layer 1", "layer 2"] * 2 + ["batch 7", "batch 8"], 1):
        start = 100 * number
        events += [host("user_annotation", name, start, 50), host("cpu_op", "aten::mm", start, 40)]
        events += [host("user_annotation", "nccl:inner", start + 5, 20), *launch(start + 10)]
    found = sites(ckeprof, write(ckeprof, events), keys=["function", "context", "kernels"])
    assert sorted(found) == [("aten::mm", name, 2) for name in ["batch N", "layer 1", "layer 2"]]


def test_functions_of_one_name_are_different_sites(ckeprof):
    events = []
    for line in (100, 200):
        events += [host("python_function", f"model.py({line}): forward", line, 50), *launch(line)]
    assert sites(ckeprof, write(ckeprof, events), keys=["first_line"]) == [(100,), (200,)]


def test_an_annotation_outlives_the_function_that_opened_it(ckeprof):
    events = [
        host("python_function", "torch/autograd/profiler.py(700): __enter__", 10, 10),
        host("user_annotation", "validate", 15, 100),
        *launch(50),
        *launch(120),
    ]
    assert stacks(imported(ckeprof, write(ckeprof, events))) == [["validate"], []]


@pytest.mark.parametrize(
    ("recorded", "expected"), [(True, ("fit", "backward()")), (False, ("backward()", "busy"))]
)
def test_backward_belongs_to_the_thread_that_called_it(ckeprof, recorded, expected):
    events = [host("user_annotation", "busy", 10, 900, tid=10)]
    events += [host("cpu_op", "aten::add", 20 + i, 1, tid=10) for i in range(5)]
    events += [host("user_annotation", "quiet", 50, 900, tid=11)]
    if recorded:
        events += [
            host("python_function", "fit.py(1): fit", 60, 500, tid=11),
            host("python_function", "torch/autograd/__init__.py(9): backward", 70, 400, tid=11),
        ]
    events += [host("cpu_op", "MulBackward0", 100, 20, tid=12), *launch(105, tid=12)]
    assert sites(ckeprof, write(ckeprof, events)) == [expected]


def test_stacks_past_the_limit_are_cut_with_a_notice(ckeprof):
    events = [host("python_function", "a.py(1): recurse", i, 9000 - 2 * i) for i in range(1, 1200)]
    trace = imported(ckeprof, write(ckeprof, events + launch(2000)))
    assert trace.value("SELECT count(*) FROM frames") == 1000
    assert trace.value("SELECT count(*) FROM notices") == 1


def test_slices_that_do_not_nest_cannot_multiply_the_stacks(ckeprof):
    events = []
    for i in range(1, 2000):
        events += [host("cpu_op", f"a::op{i}", 10 * i, 5000), *launch(10 * i + 1)]
    trace = imported(ckeprof, write(ckeprof, events))
    assert trace.value("SELECT count(*) FROM stack") < 100_000
    assert trace.value("SELECT count(*) FROM notices") == 1
    assert trace.kernel_count() == 1999


def test_no_home_folder_is_stored(ckeprof, profile):
    content = imported(ckeprof, profile).path.read_bytes()
    assert b"loop/steps.py" in content
    assert b"carol" not in content


def own_copy(ckeprof, source, name, changes=""):
    ckeprof.run("import", source, "-o", name)
    return execute(ckeprof.folder / name, changes)


@pytest.mark.parametrize("is_own", [False, True], ids=["profile", "trace"])
def test_an_anonymous_import_keeps_base_names_and_no_digests(ckeprof, profile, is_own):
    if is_own:
        profile = own_copy(ckeprof, profile, "own.ckeprof", "UPDATE frame SET digest = 77")
        assert imported(ckeprof, profile).value("SELECT min(digest) FROM frame") == 77
    trace = imported(ckeprof, profile, "--anonymous")
    assert trace.value("SELECT count(digest) FROM frame") == 0
    assert sites(ckeprof, trace.path, keys=["file"])[0] == ("steps.py",)
    assert b"loop/" not in trace.path.read_bytes()


def test_merged_traces_keep_their_own_stacks(ckeprof, profile):
    other = write(ckeprof, [host("user_annotation", "other", 9000, 100), *launch(9010)])
    paths = [own_copy(ckeprof, profile, "a.ckeprof"), own_copy(ckeprof, other, "b.ckeprof")]
    columns = "json_array(language, function, file, own, first_line, context)"
    apart = [stack for path in paths for stack in stacks(ckeprof.open(path), columns)]
    assert stacks(imported(ckeprof, *paths), columns) == apart


def test_an_empty_table_says_why(ckeprof, profile):
    bare = write(ckeprof, launch(10), "bare.json")
    meta = "REPLACE INTO meta VALUES ('source', 'ckeprof'), ('mode', '{}');"
    paths = {
        "profiler": nsight(ckeprof),
        "profile": bare,
        "light": own_copy(ckeprof, bare, "light.ckeprof", meta.format("light")),
        "not-taken": own_copy(ckeprof, bare, "full.ckeprof", meta.format("full")),
        "old-trace": own_copy(ckeprof, bare, "old.ckeprof", "PRAGMA user_version = 2"),
    }
    for reason, path in paths.items():
        report = ckeprof.json("stats", path, "--by", "site")
        assert (report["no_stacks"], report["rows"]) == (reason, [])
    assert ckeprof.json("stats", profile, "--by", "site")["no_stacks"] is None
    assert "--light" in ckeprof.run("stats", paths["light"], "--by", "site").stdout
    assert "--light" in ckeprof.run("stats", paths["light"], "--by=site", "--format=csv").stderr


def exported(ckeprof, path, category):
    events = json.loads(ckeprof.run("export", path, "--format", "perfetto").stdout)["traceEvents"]
    return [item.get("args") for item in events if item.get("cat") == category]


def test_the_export_has_sites_and_stacks(ckeprof, profile):
    calls = exported(ckeprof, profile, "call")
    kernels = exported(ckeprof, profile, "kernel")
    assert [kernel["site"] for kernel in kernels] == [calls[0]["site"], calls[2]["site"]]
    assert calls[1]["frames"][:3] == ["aten::_local_scalar_dense", "aten::item", calls[1]["site"]]
    assert "steps.py" in calls[1]["site"]
    assert calls[4] is None


def test_the_export_gives_a_stack_once_and_folds_libraries(ckeprof):
    events = [host("python_function", "train.py(1): main", 1, 900)]
    events += [
        host("python_function", f"torch/a.py(1): f{i}", i, 800 - 2 * i) for i in range(2, 30)
    ]
    first, second = exported(ckeprof, write(ckeprof, events + launch(100) + launch(200)), "call")
    assert [line.split()[0] for line in first["frames"][:-1]] == ["f29", "f28", "...", "f3", "f2"]
    assert second == {"site": first["frames"][-1], "stack": first["stack"]}


def test_a_chain_of_frames_is_not_walked_to_its_end(ckeprof, profile):
    chain = """WITH RECURSIVE ids (id) AS (
            SELECT max(id) + 1 FROM stack UNION ALL SELECT id + 1 FROM ids WHERE id < 50000)
        INSERT INTO stack SELECT id, (SELECT id FROM frame WHERE flags), id - 1 FROM ids;
        UPDATE call SET stack = 50000"""
    first = exported(ckeprof, own_copy(ckeprof, profile, "chain.ckeprof", chain), "call")[0]
    assert (len(first["frames"]), first["frames"][-1]) == (501, "...")
