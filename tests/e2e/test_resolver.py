"""How the recorder turns the frames that a program sends into lines. `sender` makes them up."""

import os
import re
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest

NATIVE, PYTHON = 0, 1
SOURCE = "int other(int x) { return x + 1; }\nint work(int x) { return x * 3; }\n"
FRAMES = "SELECT function, file, line, module, own FROM frames WHERE stack = ? ORDER BY depth"


def stack(*frames):
    return "".join("\t".join(map(str, frame)) + "\n" for frame in frames) + "\n"


def frames(trace, call=1):
    return trace.rows(FRAMES, trace.value("SELECT stack FROM calls WHERE id = ?", call))


def digests(trace):
    return trace.value("SELECT count(digest) FROM frame")


def tool(*command, cwd=None):
    return subprocess.run(command, cwd=cwd, check=True, capture_output=True, text=True).stdout


class Library:
    """SOURCE, compiled in `folder`. `frame` is inside work(), which is on line 2."""

    def __init__(self, folder, *flags, source=SOURCE, name="libwork.so"):
        self.source, self.path = folder / "src/work.c", folder / name
        self.source.parent.mkdir(exist_ok=True)
        self.source.write_text(source)
        tool("cc", "-shared", "-Wl,--build-id", *flags, "src/work.c", "-o", name, cwd=folder)
        self.id = "".join(re.findall(r"Build ID: (\w+)", tool("readelf", "-n", self.path)))
        self.frame = self.frame_in("work")
        self.line = [("work", "src/work.c", 2, name, 1)]
        self.offset = [(f"{name}+{self.frame[1]:#x}", None, None, name, 1)]

    def frame_in(self, function):
        start = re.search(rf"(\w+) T {function}\n", tool("nm", self.path))[1]
        return (NATIVE, int(start, 16) + 1, self.id, self.path)

    def split(self, debug):
        debug.parent.mkdir(parents=True, exist_ok=True)
        tool("objcopy", "--only-keep-debug", self.path, debug)
        tool("strip", self.path)


@pytest.fixture
def resolve(send):
    return lambda *sent, **options: send("stack", "launch=1", input=stack(*sent), **options)


@pytest.mark.parametrize("flags", ["-g", "-gdwarf-4", "-g -gz", "-g -gsplit-dwarf"])
def test_an_address_becomes_a_line(resolve, tmp_path, flags):
    library = Library(tmp_path, *flags.split())
    trace = resolve(library.frame)
    assert frames(trace) == library.line
    assert digests(trace) == 1
    assert trace.rows("SELECT * FROM notices") == []


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_a_replaced_file_gives_no_line(ckeprof, resolve, tmp_path, build_id):
    old = Library(tmp_path, "-g", f"-Wl,--build-id={build_id}")
    assert frames(resolve(old.frame)) == old.line
    new = Library(tmp_path, "-g", f"-Wl,--build-id={build_id}", source="\n" + SOURCE, name="new")
    script = f'sleep 0.02; mv {new.path} {old.path}; exec "$0" stack launch=1'
    trace = ckeprof.record("sh", "-c", script, ckeprof.program("sender"), input=stack(old.frame))
    assert frames(trace) == old.offset


def test_a_deleted_file_is_resolved_from_its_build_id_folder(resolve, tmp_path):
    library = Library(tmp_path, "-g")
    debug = tmp_path / ".build-id" / library.id[:2] / f"{library.id[2:]}.debug"
    library.split(debug)
    library.path.unlink()
    assert frames(resolve(library.frame)) == library.line
    debug.unlink()
    assert frames(resolve(library.frame)) == library.offset


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_a_linked_debug_file_must_be_of_the_same_build(resolve, tmp_path, build_id):
    flags, debug = ["-g", f"-Wl,--build-id={build_id}"], tmp_path / ".debug/work.debug"
    library = Library(tmp_path, *flags)
    library.split(debug)
    tool("objcopy", f"--add-gnu-debuglink={debug}", library.path)
    assert frames(resolve(library.frame)) == library.line
    Library(tmp_path, *flags, source="\n" + SOURCE, name="new").split(debug)
    assert frames(resolve(library.frame)) == [("work", None, None, "libwork.so", 1)]


def test_debug_information_is_not_fetched(resolve, tmp_path):
    library = Library(tmp_path, "-g")
    library.split(tmp_path / "server/buildid" / library.id / "debuginfo")
    env = {
        "DEBUGINFOD_URLS": (tmp_path / "server").as_uri(),
        "DEBUGINFOD_CACHE_PATH": str(tmp_path / "cache"),
    }
    assert frames(resolve(library.frame, env=env)) == [("work", None, None, "libwork.so", 1)]
    assert not (tmp_path / "cache").exists()


def test_an_installed_library_has_names_only(resolve, tmp_path):
    (tmp_path / ".venv/lib").mkdir(parents=True)
    library = Library(tmp_path, "-g", name=".venv/lib/libwork.so")
    assert frames(resolve(library.frame)) == [("work", None, None, "libwork.so", 0)]


@pytest.mark.parametrize(
    ("inner", "flags"),
    [
        (["__device_stub__Z4gemmv", "gemm"], ["-g"]),  # what nvcc makes of a launch
        (["__device_stub__ZN2ns4gemmIfEEvv", "__wrapper__device_stub_gemm", "gemm"], ["-g"]),
        (["__device_stub__ZN2ns4gemmEv", "gemm"], ["-g"]),
        (["__device_stub__Z3workv"], ["-g"]),  # optimised, for a kernel named `wor`
        (["cudaMemcpy"], []),
        (["_ZNSt6thread4joinEv"], []),
    ],
)
def test_linked_in_code_is_not_the_site(resolve, tmp_path, inner, flags):
    source = SOURCE + "".join(f"void {name}(void) {{}}\n" for name in inner)
    library = Library(tmp_path, *flags, source=source)
    trace = resolve(*map(library.frame_in, inner), library.frame)
    assert [row[4] for row in frames(trace)] == [0] * len(inner) + [1]


def test_code_without_lines_gives_way_to_its_caller_with_lines(resolve, tmp_path):
    (tmp_path / "plain.c").write_text("void plain(void) {}")
    tool("cc", "-c", "plain.c", cwd=tmp_path)
    library = Library(tmp_path, "-g", "plain.o")
    assert [row[4] for row in frames(resolve(library.frame_in("plain")))] == [1]
    assert [row[4] for row in frames(resolve(library.frame_in("plain"), library.frame))] == [0, 1]


def test_code_that_the_linker_discarded_lends_no_line(resolve, tmp_path):
    dead = "__attribute__((used)) static void dead(volatile int *x) {\n" + "++*x;\n" * 2000 + "}"
    flags = ["-g", "-ffunction-sections", "-Wl,--gc-sections"]
    library = Library(tmp_path, *flags, source=SOURCE + dead)
    inside = [(NATIVE, library.frame[1] + offset, library.id, library.path) for offset in range(12)]
    assert {row[:3] for row in frames(resolve(*inside))} == {("work", None, None)}


def test_a_source_that_changed_has_no_digest(ckeprof, resolve, tmp_path):
    library = Library(tmp_path, "-g")
    os.utime(library.source, (0, library.path.stat().st_mtime + 1))
    trace = resolve(library.frame)
    assert (frames(trace), digests(trace)) == (library.line, 0)

    python = (PYTHON, 1, "main", library.source)
    assert digests(resolve(python)) == 1
    script = 'sleep 0.02; echo >>src/work.c; exec "$0" stack launch=1'
    trace = ckeprof.record("sh", "-c", script, ckeprof.program("sender"), input=stack(python))
    assert (frames(trace), digests(trace)) == ([("main", "src/work.c", 1, None, 1)], 0)


@pytest.mark.parametrize("anonymous", [False, True])
def test_frames_leak_no_folder_and_no_source(resolve, tmp_path, anonymous):
    library = Library(tmp_path, "-g")
    trace = resolve(
        (NATIVE, 16, "ab12", "/home/carol/env/lib/libOpenCL.so.1"),
        library.frame,
        (PYTHON, 7, "item", "/home/carol/env/lib/python3.12/site-packages/torch/tensor.py"),
        (PYTHON, 3, "<lambda at /home/carol/a.py>", "<code from /home/carol/a.py>"),
        (PYTHON, 41, "main", "/home/carol/secret-project/train.py"),
        flags=["--anonymous"] * anonymous,
    )
    files = [None, "src/work.c", "torch/tensor.py", "<code from a.py>", "train.py"]
    if anonymous:
        files = [file and os.path.basename(file) for file in files]
    assert [(row[1], row[4]) for row in frames(trace)] == list(
        zip(files, [0, 1, 0, 0, 1], strict=True)
    )
    assert digests(trace) == (not anonymous)
    content = trace.path.read_bytes()
    secrets = ["carol", "secret-project", str(tmp_path), "return x"]
    assert [secret for secret in secrets if secret.encode() in content] == []


def test_paths_that_name_no_ordinary_file(resolve, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "text").write_text(SOURCE)
    paths = [tmp_path / "pipe", tmp_path / "text", tmp_path, "/dev/zero", "", "/" + "a" * 5000]
    trace = resolve(*[(kind, 5, "", path) for path in paths for kind in (NATIVE, PYTHON)])
    assert [row[2] for row in frames(trace)] == [None, 5] * len(paths)
    assert trace.rows("SELECT * FROM notices") == []


def test_bad_and_cut_stacks_are_counted(send):
    frame = (PYTHON, 1, "f", "/srv/a.py")
    sent = stack((9, 1, "f", "a")) + stack(*[frame] * 257) + stack(*[frame] * 256) + stack()
    steps = ["stack", "launch=1"] * 2 + ["stack=1", "launch=3"] * 2
    trace = send(*steps, input=sent)
    assert trace.losses("overwrote") == {"overwrote": 2}
    assert [len(frames(trace, call)) for call in (1, 2, 3, 6)] == [0, 0, 256, 0]
    assert trace.value("SELECT value FROM meta WHERE key = 'cut_stacks'") == "6"


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def status(pid):
    """The process's state, its parent, and so on; nothing if it is gone."""
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return []


def children(pid):
    return {child for child in os.listdir("/proc") if status(child)[1:2] == [str(pid)]}


@pytest.fixture
def stuck(start, tmp_path):
    """A recording whose resolver hangs, because a library's .dwo file is a pipe that nobody writes
    to. More launches than a ring holds follow, from a second library."""
    slow, good = Library(tmp_path, "-g", "-gsplit-dwarf"), Library(tmp_path, "-g", name="good.so")
    [dwo] = tmp_path.glob("*.dwo")
    dwo.unlink()
    os.mkfifo(dwo)
    process, trace = start("stack", "launch=1", "stack", "launch=60000", "pause")
    process.stdin.write(stack(slow.frame) + stack(good.frame))
    sender = process.stdout.readline().strip()
    trace.wait_for_kernels(60001)
    [resolver] = map(int, children(process.pid) - {sender})
    assert trace.value("SELECT count(stack) FROM calls") == 0
    return process, trace, resolver, slow, good


def test_a_file_that_ends_the_resolver_costs_only_its_own_lines(stuck):
    process, trace, resolver, slow, good = stuck
    os.kill(resolver, signal.SIGKILL)
    process.communicate("\n", timeout=60)
    assert process.returncode == 0
    assert (frames(trace), frames(trace, 60001)) == (slow.offset, good.line)
    assert trace.value("SELECT count(stack) FROM calls") == 60001
    assert trace.rows("SELECT subject FROM notices") == [("libwork.so",)]
    assert trace.stats()["complete"]


def test_ctrl_c_ends_the_wait_for_lines(stuck):
    process, trace, _, slow, _ = stuck
    process.stdin.write("\n")
    wait_until(lambda: process.send_signal(signal.SIGINT) or process.poll() is not None)
    assert process.returncode == 0
    assert frames(trace) == slow.offset
    assert trace.stats()["complete"]


def test_a_killed_recorder_leaves_a_trace_and_no_resolver(stuck):
    process, trace, resolver, _, _ = stuck
    process.kill()
    process.wait()
    assert trace.device()["kernels"] == 60001
    wait_until(lambda: status(resolver)[:1] in ([], ["Z"]))
