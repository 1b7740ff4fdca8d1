"""The stacks that the collector takes inside a program, on PoCL."""

import ast
import os
import re
import shutil
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path

import pytest
from machine import BUILD, ROOT
from sites import place as labelled

PROGRAMS = ROOT / "tests/programs"
MAIN = PROGRAMS / "opencl_stacks.c"
LIBRARY = PROGRAMS / "stacks/library.c"
MOST_FRAMES = 256

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
NO_CONDA = pytest.mark.skip(reason="cmake/install-pythons, which needs micromamba, has not run")
CONDA_PYTHONS = [
    pytest.param(marker.parent / "bin/python", id=marker.parent.name)
    for marker in sorted(CACHE.glob("ckeprof/pythons/*/installed"))
] or [pytest.param(None, id="conda-forge", marks=NO_CONDA)]
every_python = pytest.mark.parametrize(
    "python", [pytest.param(sys.executable, id="system"), *CONDA_PYTHONS]
)

pytestmark = pytest.mark.usefixtures("only_pocl")


def place(label, source=MAIN):
    return labelled(label, source)


def stacks(trace):
    """From a stack's id to its frames: file, line, function, language, module, own."""
    found = defaultdict(list)
    for stack, file, *rest in trace.rows(
        "SELECT stack, file, line, function, language, module, own FROM frames ORDER BY 1, depth"
    ):
        found[stack].append((Path(file or "").name, *rest))
    return found


def own_lines(trace, name):
    """For each call of that name in turn, the places in the program's own code."""
    own = {
        stack: tuple(frame[:2] for frame in frames if frame[5] and frame[1])
        for stack, frames in stacks(trace).items()
    }
    calls = trace.rows("SELECT stack FROM calls WHERE name = ? ORDER BY start_ns", name)
    return [own.get(stack, ()) for (stack,) in calls]


def sites(trace, name):
    return [lines[0] for lines in own_lines(trace, name)]


def cut_calls(trace):
    [(message,)] = trace.rows("SELECT message FROM notices WHERE topic = 'stacks'")
    assert trace.losses() == {}
    return int(re.search(r"\d+", message)[0])


@pytest.fixture
def record(ckeprof):
    return lambda *part, **options: ckeprof.record(
        ckeprof.program("opencl_stacks"), *part, **{"flags": ["-q"], **options}
    )


@pytest.mark.parametrize("flags", [[], ["--sm"]], ids=["plain", "sm"])
def test_every_call_has_its_line(record, flags):
    trace = record("every-call", flags=flags)
    assert sites(trace, "clEnqueueNDRangeKernel") == [place("launch")] * 3
    for name, label in [
        ("clCreateBuffer", "allocate"),
        ("clEnqueueWriteBuffer", "copy"),
        ("clEnqueueMapBuffer", "map"),
        ("clGetEventInfo", "poll"),
        ("clWaitForEvents", "wait"),
    ]:
        assert sites(trace, name)[-1] == place(label)
    assert sites(trace, "clBuildProgram")
    assert trace.value("SELECT count(*) FROM calls WHERE stack IS NULL") == 0
    assert trace.value("SELECT count(*) FROM frames WHERE module LIKE '%collector%'") == 0
    assert (trace.value("SELECT count(*) FROM blocks") > 0) == bool(flags)


@pytest.mark.parametrize("flag", ["--no-stacks", "--light"])
def test_stacks_can_be_turned_off(record, flag):
    trace = record("every-call", flags=[flag])
    assert trace.kernel_count() == 3
    assert trace.value("SELECT count(*) FROM stack") == 0


def test_errno_dlerror_and_descriptors_are_as_untraced(ckeprof, record):
    alone = subprocess.check_output([ckeprof.program("opencl_stacks"), "undisturbed"], text=True)
    trace = record("undisturbed")
    assert trace.result.stdout == alone
    assert len(sites(trace, "clFinish")) == 1


def test_frames_of_changing_size_signal_handlers_and_coroutines(record):
    inner = (place("finish"), place("array"))
    main = place("main")
    assert own_lines(record("odd-frames"), "clFinish") == [
        (*inner, place("calls array"), main),
        (*inner, place("aligned"), place("calls aligned"), main),
    ] * 3 + [
        (place("finish"), place("handler"), place("raise"), main),
        (place("finish"), place("coroutine")),
    ]


def test_each_thread_has_its_own_stack(record):
    assert Counter(own_lines(record("threads"), "clFinish")) == {
        (place("finish"), place("even thread")): 400,
        (place("finish"), place("array"), place("odd thread")): 400,
    }


def test_a_forked_child_sends_its_stacks_again(record):
    trace = record("forks", timeout=60)
    assert sites(trace, "clWaitForEvents") == [place("fork")] * (11 + 10)
    assert trace.value("SELECT count(DISTINCT pid) FROM calls") == 11


def test_a_library_in_the_place_of_an_unloaded_one(record):
    names = ["small", "large", "small"]
    paths = [f"./libstacks-{name}.so" for name in names]
    trace = record("libraries", *paths, cwd=BUILD / "tests/programs")
    if len(set(trace.result.stdout.split())) > 1:
        pytest.skip("the libraries were loaded at different addresses")
    assert own_lines(trace, "clFinish") == [
        (place("finish"), place(name, LIBRARY), place("library"), place("main"))
        for name in names
        for _ in range(2)
    ]


def test_a_stripped_program_gives_offsets(ckeprof, tmp_path):
    program = ckeprof.program("opencl_stacks")
    stripped = shutil.copy(program, tmp_path / "stripped")
    subprocess.run(["strip", "--remove-section=.note.gnu.build-id", stripped], check=True)
    trace = ckeprof.record(stripped, "every-call")
    [(function,)] = trace.rows(
        "SELECT function FROM frames JOIN calls USING (stack)"
        " WHERE name = 'clWaitForEvents' AND own ORDER BY depth LIMIT 1"
    )
    offset = function.removeprefix("stripped+")
    found = subprocess.check_output(["addr2line", "-s", "-e", program, offset], text=True)
    assert found.split()[0] == "{}:{}".format(*place("wait"))


def test_exceptions_still_unwind(ckeprof, tmp_path):
    source = PROGRAMS / "stacks/exceptions.cpp"
    subprocess.run(["c++", "-g", "-O2", source, "-o", tmp_path / "app", "-lOpenCL"], check=True)
    trace = ckeprof.record(tmp_path / "app")
    assert trace.result.stdout.split() == ["0", "1"]
    expected = [place(label, source) for label in ("before", "unwinding", "caught")]
    assert sites(trace, "clEnqueueNativeKernel") == expected * 2


def test_a_deep_stack_keeps_its_innermost_frames(record):
    trace = record("deep")
    [lines] = own_lines(trace, "clFinish")
    assert lines[:2] == (place("finish"), place("bottom"))
    assert MOST_FRAMES - 2 <= len(lines) <= MOST_FRAMES
    assert cut_calls(trace) == 1


def test_too_many_stacks_are_cut_and_counted(record):
    trace = record("tree")
    calls = trace.value("SELECT count(*) FROM calls WHERE name = 'clFinish'")
    assert calls == 5**7
    assert trace.value("SELECT count(DISTINCT stack) FROM calls") == 65536
    assert trace.value("SELECT count(*) FROM calls") - cut_calls(trace) == 32768


@pytest.mark.parametrize("version", ["3.8.20", "3.15.0", "3.12.0b1", "3.13.1"])
def test_an_unknown_python_gives_native_frames_and_a_notice(record, version):
    library = BUILD / "tests/programs/libstacks-python.so"
    trace = record("libraries", library, library, env={"PRETENDED_PYTHON": f"{version} (main)"})
    expected = (place("finish"), place("small", LIBRARY), place("library"), place("main"))
    assert own_lines(trace, "clFinish") == [expected] * 4
    assert version in trace.value("SELECT message FROM notices WHERE topic = 'stacks'")


@every_python
def test_python_frames_are_those_that_python_reports(ckeprof, python):
    greenlets = ["greenlets"] if python == sys.executable else []
    trace = ckeprof.record(python, PROGRAMS / "stacks/frames.py", *greenlets, flags=["-q"])
    assert "Traceback" not in trace.result.stderr
    reported = defaultdict(list)
    for line in trace.result.stdout.splitlines():
        thread, frames = ast.literal_eval(line)
        reported[thread].append([(Path(file).name, line, name) for file, name, line in frames])
    assert len(reported) == 3

    by_id = stacks(trace)
    for thread, expected in reported.items():
        calls = trace.rows(
            "SELECT stack FROM calls WHERE name = 'clFinish' AND tid = ? ORDER BY start_ns", thread
        )
        for (stack,), frames in zip(calls, expected, strict=True):
            native = [frame for frame in by_id[stack] if frame[3] == "native"]
            assert native
            taken = [frame[:3] for frame in by_id[stack][len(native) :]]
            assert taken == frames or (
                len(by_id[stack]) >= MOST_FRAMES and taken == frames[: len(taken)]
            )
    assert cut_calls(trace) == 1


@every_python
def test_pyopencl(ckeprof, python):
    source = PROGRAMS / "stacks/pyopencl_lines.py"
    trace = ckeprof.record(python, source, flags=["-q"])
    step = place("step", source)
    assert own_lines(trace, "clEnqueueNDRangeKernel") == [(place("launch", source), step)] * 3
    assert own_lines(trace, "clFinish")[:3] == [(place("wait", source), step)] * 3
