"""Files that cannot be read or written: one message, status 2, and nothing left behind."""

import bz2
import gzip
import io
import json
import lzma
import os
import resource
import signal
import subprocess
import tarfile
import time
import zipfile

import pytest
from messages import assert_says, one_error
from profiles import event, execute, imported, nsight, write


def sample(ckeprof):
    return (ckeprof.data / "pytorch.json").read_text()


@pytest.fixture(autouse=True)
def without_nsys(monkeypatch):
    monkeypatch.setenv("CKEPROF_NSYS", "")


def own_trace(ckeprof):
    return imported(ckeprof, ckeprof.data / "pytorch.json").path


def cut(path):
    os.truncate(path, path.stat().st_size // 2)
    return path


def huge(ckeprof):
    path = write(ckeprof, "[ ")
    os.truncate(path, 33 << 30)
    return path


def bomb(ckeprof):
    piece = gzip.compress((json.dumps({"x": "a" * 9999}) + ",").encode() * 800)
    return write(ckeprof, gzip.compress(b"[") + piece * 100)


def zipped(ckeprof):
    with zipfile.ZipFile(ckeprof.folder / "archive", "w") as archive:
        archive.writestr("profile.json", sample(ckeprof))
    return ckeprof.folder / "archive"


def tarred(ckeprof, mode):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode=mode) as archive:
        archive.add(ckeprof.data / "pytorch.json", "profile.json")
    return write(ckeprof, content.getvalue())


def kernel_table(ckeprof, change):
    return nsight(ckeprof, change.format("CUPTI_ACTIVITY_KIND_KERNEL"))


# Each key is what the refusal must name, with " & " between facts.
BAD_FILES = {
    "No such file": lambda c: c.folder / "absent",
    "a folder": lambda c: c.folder,
    "empty": lambda c: write(c, ""),
    "not a trace": lambda c: write(c, "start,end\n1,2\n"),
    "iconv -f UTF-16 ": lambda c: write(c, sample(c).encode("utf-16")),
    "iconv -f UTF-16LE": lambda c: write(c, sample(c).encode("utf-16-le")),
    "iconv -f UTF-16BE": lambda c: write(c, sample(c).encode("utf-16-be")),
    "zip archive": zipped,
    "tar archive": lambda c: tarred(c, "w"),
    "`tar -xf`": lambda c: tarred(c, "w:gz"),
    "`zstd -d`": lambda c: write(c, b"\x28\xb5\x2f\xfd\x20\x02\x11\x00\x00[]"),
    "`xz -d`": lambda c: write(c, lzma.compress(sample(c).encode())),
    "`bzip2 -d`": lambda c: write(c, bz2.compress(sample(c).encode())),
    "gzip twice": lambda c: write(c, gzip.compress(gzip.compress(sample(c).encode()))),
    "`git lfs pull`": lambda c: write(
        c, "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n", "a.nsys-rep"
    ),
    "no PyTorch": lambda c: write(c, {"name": "package"}),
    "Perfetto": lambda c: write(c, c.run("export", own_trace(c), "--format", "perfetto").stdout),
    "JSON & early": lambda c: write(c, sample(c)[:2000]),
    "early & line 2": lambda c: write(c, '[{"ph": "X"},\n{"ph": "X", "ts": 1'),
    "early & line 23": lambda c: write(c, sample(c)[: sample(c).rindex("]") - 2]),
    "valid JSON & line 9": lambda c: write(c, sample(c).replace('"dur": 10}', '"dur": }', 1)),
    "valid JSON & line 10": lambda c: write(c, sample(c).replace("100.004", "100,004")),
    "valid JSON & line 26": lambda c: write(c, sample(c) * 2),
    "NUL & line 26": lambda c: write(c, sample(c) + "\0" * 99),
    'number & "dur" & line 10': lambda c: write(c, sample(c).replace("100.004", '"100,004"')),
    'number & "ts"': lambda c: write(c, [event("kernel", "k", 1e300, 1)]),
    'number & "stream"': lambda c: write(c, [event("kernel", "k", 1, 1, stream="seven")]),
    "cut short & gzip": lambda c: write(c, gzip.compress(sample(c).encode())[:-6]),
    "nsys export --type sqlite -o": lambda c: write(c, b"\0private", "my report.nsys-rep"),
    "Nsight Systems & nsys export": lambda c: write(c, "NVIDIA Tegra Profiler Report 2025"),
    "QdstrmImporter": lambda c: write(c, "U3w[END]NVIDIA Nsight Systems Stream 2025.3.1.0!"),
    "SQLite & no trace": lambda c: execute(c.folder / "db", "CREATE TABLE t (x)"),
    "damaged & (": lambda c: write(c, gzip.compress(cut(nsight(c)).read_bytes())),
    "damaged & cut short": lambda c: cut(nsight(c)),
    "column: start": lambda c: kernel_table(c, "ALTER TABLE {} DROP COLUMN start"),
    "deviceId": lambda c: kernel_table(c, "UPDATE {} SET deviceId = -1"),
    "64 deep": lambda c: write(c, "[" * 100000),
    "name & 1 MiB & line 1": lambda c: write(c, [event("kernel", "k" * (2**20 + 1), 1, 1)]),
    "name & 1 MiB": lambda c: nsight(
        c, "UPDATE StringIds SET value = hex(zeroblob(600000)) WHERE id = 1"
    ),
    "value & 16 MiB": lambda c: write(c, '{"x": "' + "a" * (18 << 20)),
    "1024 devices": lambda c: write(c, [event("kernel", "k", 1, 1, pid=n) for n in range(1025)]),
    "32 GiB": huge,
    "200 times": bomb,
}


def assert_refused(ckeprof, words, *arguments, **options):
    before = {path: path.stat().st_mtime_ns for path in ckeprof.folder.iterdir()}
    result = ckeprof.run(*arguments, status=2, **options)
    assert_says(one_error(result), *words)
    assert "; " in result.stderr, "it names no way out"
    assert {path: path.stat().st_mtime_ns for path in ckeprof.folder.iterdir()} == before


@pytest.mark.parametrize("cause", BAD_FILES)
def test_bad_file(ckeprof, cause):
    path = BAD_FILES[cause](ckeprof)
    facts = [path, *cause.split(" & ")]
    write(ckeprof, "an earlier export", "old.csv")
    assert_refused(ckeprof, facts, "export", path, "-f", "-o", "old.csv")
    assert_refused(ckeprof, facts, "import", ckeprof.data / "pytorch.json", path, "-o", "t")
    if cause == "32 GiB":
        path.unlink()


def test_the_limit_on_unpacking_holds_for_a_pipe(ckeprof):
    with subprocess.Popen(["cat", bomb(ckeprof)], stdout=subprocess.PIPE) as cat:
        assert_refused(ckeprof, ["200 times"], "stats", "-", stdin=cat.stdout)


def test_bad_traces_of_our_own(ckeprof):
    path = execute(own_trace(ckeprof), "PRAGMA user_version = 99")
    assert_refused(ckeprof, (path, "upgrade ckeprof"), "stats", path)
    path = cut(own_trace(ckeprof))
    assert_refused(ckeprof, (path, "cut short"), "stats", path)


def test_the_limits_themselves_are_allowed(ckeprof):
    kernel = event("kernel", "k" * 2**20, 1, 1, deep=json.loads("[" * 61 + "]" * 61))
    assert (
        imported(ckeprof, write(ckeprof, [kernel])).value("SELECT length(name) FROM kernels")
        == 2**20
    )


def test_files_that_do_not_merge(ckeprof):
    first = ckeprof.data / "pytorch.json"
    others = {
        "same operations": first,
        "another clock": write(ckeprof, sample(ckeprof).replace('"node",', '"other",', 1)),
        "began": nsight(ckeprof, "DROP TABLE TARGET_INFO_SESSION_START_TIME"),
        "once": own_trace(ckeprof),
    }
    for cause, other in others.items():
        assert_refused(ckeprof, (other, cause), "import", first, other, "-o", "merged")


def test_outputs_that_are_refused(ckeprof):
    trace, report = own_trace(ckeprof), nsight(ckeprof)
    (ckeprof.folder / "link.csv").symlink_to(trace)
    assert_refused(ckeprof, ["-o"], "import", report)
    assert_refused(ckeprof, [" -f"], "import", report, "-o", trace)
    assert_refused(ckeprof, ["an input"], "import", report, "-f", "-o", report)
    assert_refused(ckeprof, ["an input"], "export", trace, "-o", "link.csv")
    assert_refused(ckeprof, [" -f"], "export", report, "--format", "csv", "-o", trace)
    assert_refused(ckeprof, ["a folder"], "export", trace, "--format", "csv", "-o", ".")
    assert_refused(ckeprof, ["no/t.csv", "No such"], "export", trace, "-o", "no/t.csv")
    assert_refused(ckeprof, ["--format"], "export", trace, "-o", "t.txt")
    assert_refused(ckeprof, ["nothing"], "export", trace, "--kernel", "nothing", "-o", "t.csv")


@pytest.mark.parametrize(("command", "limit"), [("export", 9), ("import", 9), ("import", 400000)])
def test_full_disk(ckeprof, command, limit):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    path = write(ckeprof, [event("kernel", "k", start + 1, 1) for start in range(40000)])
    words = ["write", "out.csv"]
    assert_refused(ckeprof, words, command, path, "-o", "out.csv", preexec_fn=limit_files)


def test_a_signal_leaves_no_draft(ckeprof):
    command = [ckeprof.path, "import", "/dev/stdin", "-o", ckeprof.folder / "t.ckeprof"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        while not list(ckeprof.folder.glob("*-wal")):
            assert process.poll() is None
            time.sleep(0.01)
        # More than a pipe holds, so ckeprof is reading once this returns.
        process.stdin.write(b"[" + b"{}," * 100000)
        process.stdin.flush()
        process.terminate()
        assert process.wait() == -signal.SIGTERM
    assert list(ckeprof.folder.iterdir()) == []
