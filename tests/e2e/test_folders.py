"""A folder stands for the traces in it."""

import gzip
import lzma
import os
import shutil
from pathlib import Path

from profiles import event, execute, imported, nsight, write


def profile(ckeprof, name, kernels=1):
    events = [event("kernel", "k", 10 * i + 10, 5, device=0, stream=7) for i in range(kernels)]
    return write(ckeprof, {"traceEvents": events}, name)


def files_read(ckeprof):
    return [Path(trace["file"]).name for trace in ckeprof.json("stats", ".")]


def test_every_format_is_found_in_the_order_of_its_numbers(ckeprof):
    profile(ckeprof, "rank-10.json")
    nsight(ckeprof, name="rank-2.sqlite")
    shutil.copy(ckeprof.data / "cases" / "halo-exchange.ckeprof.gz", ckeprof.folder / "rank-9")
    assert files_read(ckeprof) == ["rank-2.sqlite", "rank-9", "rank-10.json"]


def test_what_else_a_job_leaves_is_passed_over(ckeprof):
    trace = profile(ckeprof, "a.json")
    write(ckeprof, {"learning_rate": 0.1}, "config.json")
    write(ckeprof, "[0] loss 1.5\n", "train.log")
    write(ckeprof, "", "done")
    execute(ckeprof.folder / "metrics.db", "CREATE TABLE loss (x)")
    ckeprof.run("export", trace, "-o", "perfetto.json")
    profile(ckeprof, ".hidden.json")
    (ckeprof.folder / "older").mkdir()
    profile(ckeprof, "older/b.json")
    os.mkfifo(ckeprof.folder / "pipe.ckeprof")
    (ckeprof.folder / "latest").symlink_to("nowhere")
    assert files_read(ckeprof) == ["a.json"]


def test_a_damaged_rank_does_not_drop_out(ckeprof):
    whole = profile(ckeprof, "rank-0.json").read_bytes()
    for name, content in [
        ("rank-1.json", whole[:40]),
        ("rank-1.json.gz", gzip.compress(whole)[:40]),
        ("rank-1.ckeprof", b""),
        ("rank-1.pt.trace.json.xz", lzma.compress(whole)),
    ]:
        damaged = write(ckeprof, content, name)
        assert name in ckeprof.run("stats", ".", status=2).stderr
        damaged.unlink()


def test_a_capture_in_two_forms_is_read_once(ckeprof):
    nsight(ckeprof, name="a.sqlite")
    report = write(ckeprof, "NVIDIA Tegra Profiler Report", "a.nsys-rep")
    os.utime(report, (0, 0))
    stale = profile(ckeprof, "b.json")
    write(ckeprof, gzip.compress(stale.read_bytes()), "b.json.gz")
    os.utime(stale, (0, 0))
    assert files_read(ckeprof) == ["a.sqlite", "b.json.gz"]


def test_import_merges_a_folder_and_files(ckeprof):
    (ckeprof.folder / "job").mkdir()
    profile(ckeprof, "job/0.json", 1)
    profile(ckeprof, "job/1.json", 2)
    assert imported(ckeprof, "job", profile(ckeprof, "2.json", 4)).kernel_count() == 7


def test_a_folder_without_traces_is_an_error(ckeprof):
    (ckeprof.folder / "job").mkdir()
    assert "job" in ckeprof.run("stats", "job", status=2).stderr
