"""stats, diff and check, on small traces whose figures can be worked out on paper."""

import csv
import io
import os
import shutil
import sqlite3
import subprocess
from contextlib import closing
from typing import NamedTuple

import pytest
from messages import RATIO, assert_says, assert_silent_on, one_error, says
from terminal import on_terminal

US = 1000
ORIGIN = 5_000_000
NO_TRANSFERS = 1
TABLES = ["device", "queue", "kernel", "shape", "pair", "range"]


class Work(NamedTuple):
    """Times are microseconds. Queue 10 * D + N belongs to device D."""

    name: str | bytes
    queue: int
    start: int
    end: int
    launch: int | None = None
    grid: int = 1


def write_trace(ckeprof, file, work, ranges=(), sql="", device_name="GPU"):
    """Operations named "copy" are transfers."""
    with closing(sqlite3.connect(ckeprof.folder / file)) as database, database:

        def insert(table, **values):
            marks = ["CAST(? AS TEXT)" if isinstance(v, bytes) else "?" for v in values.values()]
            statement = f"INSERT INTO {table} ({','.join(values)}) VALUES ({','.join(marks)})"
            database.execute(statement, list(values.values()))

        def times(start, end):
            return {"start_ns": ORIGIN + start * US, "duration_ns": (end - start) * US}

        database.executescript(
            "PRAGMA synchronous = OFF; PRAGMA application_id = 0x434b4550; PRAGMA user_version = 1;"
            + "".join(
                (ckeprof.root / "schema" / n).read_text() for n in ("tables.sql", "views.sql")
            )
        )
        insert("meta", key="complete", value="1")
        insert("process", id=0, pid=42)
        insert("thread", id=0, process=0, tid=42)
        names = list(dict.fromkeys(["launch", *(w.name for w in work), *(r[0] for r in ranges)]))
        queues = sorted({w.queue for w in work})
        for i, name in enumerate(names):
            insert("string", id=i, text=name)
        for device in {queue // 10 for queue in queues}:
            insert("device", id=device, name=device_name, api="cuda", flags=0)
        for i, q in enumerate(queues):
            insert("queue", id=i, device=q // 10, process=0, context=0, name=f"stream {q}", flags=0)
        for i, w in enumerate(work):
            sides = dict(grid_x=w.grid, grid_y=1, grid_z=1, source_memory=0, target_memory=0)
            insert("shape", id=i, kind=w.name == "copy", name=names.index(w.name), flags=0, **sides)
            call = None if w.launch is None else i
            span = times(w.start, w.end)
            insert("operation", id=i, queue=queues.index(w.queue), shape=i, call=call, **span)
            if call is not None:
                insert("call", id=i, name=0, thread=0, flags=0, **times(w.launch, w.launch + 1))
        for name, start, end in ranges:
            insert("host_range", name=names.index(name), thread=0, **times(start, end))
        database.executescript(sql)
    return ckeprof.open(file)


@pytest.fixture
def mixed(ckeprof):
    work = [
        Work("gemm", 0, 0, 100, launch=-10),
        Work("ncclAllReduce", 1, 60, 160, launch=-5),
        Work("copy", 2, 150, 180, launch=100),
        Work("gemm", 0, 200, 240, launch=170),
        Work("relu", 0, 240, 250),
        Work("gemm", 10, 90, 210, launch=80),
    ]
    return write_trace(ckeprof, "mixed", work, ranges=[("warm-up", -20, 0), ("step", 50, 200)])


def figures(row, keys):
    return [row[key] for key in keys.split()]


def csv_rows(ckeprof, *arguments):
    return list(csv.DictReader(io.StringIO(ckeprof.run(*arguments, "--format", "csv").stdout)))


def test_devices(mixed):
    report = mixed.stats()
    assert figures(report, "format complete lost devices_overlap_ns") == [1, True, 0, 80 * US]
    assert "rows" not in report
    first, second = report["devices"]
    assert figures(first, "id kernels transfers queues max_concurrent_kernels") == [0, 4, 1, 3, 2]
    times = "span_ns busy_ns kernel_sum_ns kernel_busy_ns kernel_overlap_ns transfer_busy_ns"
    times += " transfer_hidden_ns comm_busy_ns comm_hidden_ns"
    assert figures(first, times) == [t * US for t in (250, 230, 250, 210, 40, 30, 10, 100, 40)]
    assert first["levels_ns"] == [40 * US, 170 * US, 40 * US]
    assert figures(second, "id kernels span_ns") == [1, 1, 120 * US]


@pytest.mark.parametrize(
    ("flags", "kernels", "span", "overlap"),
    [
        ("--device 1", 1, 120, 0),
        ("--device 0 --kernel emm|elu", 3, 250, 0),
        ("--range warm-up", 2, 160, 40),
        ("--device 0 --from 80us --to 0.22ms", 3, 140, 20),
        ("--device 0 --from 100us --to 200us", 1, 80, 0),
        ("--device 1 --to 100us", 1, 10, 0),
    ],
)
def test_filters(mixed, flags, kernels, span, overlap):
    device = mixed.device(*flags.split())
    assert figures(device, "kernels span_ns kernel_overlap_ns") == [
        kernels,
        span * US,
        overlap * US,
    ]


def test_a_range_without_its_number_means_all_of_them(ckeprof):
    work = [Work("gemm", 0, 100 * i + 10, 100 * i + 50, launch=100 * i) for i in range(4)]
    ranges = [("step 0", 0, 90), ("step 1", 100, 190), ("timestep 2", 200, 290)]
    trace = write_trace(ckeprof, "steps", work, ranges)
    assert trace.device("--range", "step")["kernels"] == 2
    assert trace.device("--range", "step 1")["kernels"] == 1


def test_kernel_table(mixed):
    keys = "name count total_ns min_ns median_ns p95_ns max_ns median_delay_ns overlapped_ns"
    gemm, _, relu = mixed.stats("--by", "kernel", "--device", "0")["rows"]
    assert figures(gemm, keys) == ["gemm", 2, *(t * US for t in (140, 40, 70, 100, 100, 20, 40))]
    assert relu["median_delay_ns"] is None
    [filtered] = mixed.stats("--by", "kernel", "--device", "0", "--kernel", "gemm")["rows"]
    assert filtered["overlapped_percent"] == pytest.approx(100 * 40 / 140, abs=1e-3)


def test_pair_and_range_tables(mixed):
    rows = mixed.stats("--by", "pair")["rows"]
    assert [figures(row, "kind first second overlap_ns second_percent") for row in rows] == [
        ["kernel", "gemm", "ncclAllReduce", 40 * US, 40],
        ["queue", "stream 0", "stream 1", 40 * US, 40],
    ]
    rows = mixed.stats("--by", "range")["rows"]
    assert [figures(row, "device name count kernels transfers") for row in rows] == [
        [0, "warm-up", 1, 2, 0],
        [0, "step", 1, 1, 1],
        [1, "step", 1, 1, 0],
    ]


@pytest.mark.parametrize("by", TABLES)
def test_formats_agree(ckeprof, mixed, by):
    rows = mixed.stats("--by", by)["rows"]
    lines = csv_rows(ckeprof, "stats", mixed.path, "--by", by)
    assert rows
    for row, line in zip(rows, lines, strict=True):
        assert list(row) == list(line)
        assert row == {k: type(row[k])(text) if text else None for k, text in line.items()}
    assert len(ckeprof.run("stats", mixed.path, "--by", by).stdout.splitlines()) > len(rows)


@pytest.mark.parametrize(
    ("together", "speedup", "answer"),
    [
        (10, 2, ["Yes", "2.00x"]),
        (100, 2, ["Yes", "2.00x"]),
        (200, 1, ["No", "nothing"]),
        (400, 0.5, ["No", "lost"]),
    ],
)
def test_did_the_overlap_pay(ckeprof, together, speedup, answer):
    alone = [Work("a", 0, 0, 100), Work("b", 1, 100, 200), Work("a", 0, 200, 207, grid=2)]
    both = [Work("a", 0, 300, 300 + together), Work("b", 1, 300, 300 + together)]
    trace = write_trace(ckeprof, "t", alone + both)
    *compared, other_shape = trace.stats("--by", "shape")["rows"]
    keys = "alone_median_ns overlapped_median_ns slowdown concurrency estimated_speedup"
    expected = [100 * US, together * US, together / 100, 2, speedup]
    assert [figures(row, keys) for row in compared] == [expected, expected]
    assert figures(other_shape, "grid estimated_speedup") == ["2", None]
    assert trace.stats("--by", "kernel")["payoff"][0]["estimated_speedup"] == speedup
    assert_says(ckeprof.run("stats", "t").stdout, *answer)


def test_a_sliver_of_overlap_gets_neither_yes_nor_no(ckeprof):
    work = [
        Work("a", 0, 0, 10),
        Work("a", 0, 20, 30),
        Work("a", 1, 20, 30),
        Work("b", 0, 30, 50000),
    ]
    write_trace(ckeprof, "t", work)
    text = ckeprof.run("stats", "t").stdout
    last = text.splitlines()[-1]
    assert_says(last, "too little", "10.0 us", "50.0 ms")
    assert not RATIO.search(last)


def test_payoff_needs_both(ckeprof):
    write_trace(ckeprof, "t", [Work("a", 0, 0, 10), Work("a", 1, 0, 10)])
    assert "cannot tell" in ckeprof.run("stats", "t").stdout


def test_several_traces(ckeprof):
    for rank in (1, 2):
        write_trace(ckeprof, f"rank{rank}", [Work("k", 0, 0, 10 * rank)])
    expected = [["rank1", 10 * US], ["rank2", 20 * US]]
    reports = ckeprof.json("stats", "rank1", "rank2")
    assert [[r["file"], r["devices"][0]["span_ns"]] for r in reports] == expected
    rows = csv_rows(ckeprof, "stats", "rank1", "rank2")
    assert [[r["file"], int(r["span_ns"])] for r in rows] == expected
    lines = ckeprof.run("stats", "rank1", "rank2").stdout.splitlines()
    assert [line.split()[0] for line in lines] == ["file", "rank1", "rank2"]


@pytest.mark.parametrize("form", ["text", "json", "csv"])
def test_a_bad_last_trace_leaves_no_output(ckeprof, mixed, form):
    result = ckeprof.run("stats", mixed.path, "absent", "--format", form, status=2)
    assert result.stdout == "" and "absent" in result.stderr


def test_unrecorded_transfers_are_null(ckeprof):
    sql = f"UPDATE device SET flags = {NO_TRANSFERS}"
    device = write_trace(ckeprof, "t", [Work("k", 0, 0, 10)], sql=sql).device()
    assert figures(device, "transfers transfer_busy_ns transfer_hidden_ns") == [None] * 3


def test_empty_trace(ckeprof):
    assert write_trace(ckeprof, "t", []).stats()["devices"] == []
    for by in TABLES:
        assert "no GPU work" in ckeprof.run("stats", "t", "--by", by).stdout
    assert "empty" in ckeprof.run("check", "t", status=1).stdout
    assert ckeprof.json("diff", "t", "t")["devices"] == []


@pytest.mark.parametrize(
    "sql", ["INSERT INTO loss VALUES ('drops', 3)", "UPDATE meta SET value = 0"]
)
def test_incomplete_trace(ckeprof, sql):
    assert not write_trace(ckeprof, "t", [Work("k", 0, 0, 10)], sql=sql).stats()["complete"]
    assert "incomplete" in ckeprof.run("stats", "t").stdout
    assert "incomplete" in ckeprof.run("stats", "t", "--format", "csv").stderr
    assert "incomplete" in ckeprof.run("diff", "t", "t").stderr
    assert "incomplete" in ckeprof.run("check", "t", status=1).stdout


def test_the_longest_times_do_not_overflow(ckeprof):
    limit = 2**62 - 1
    sql = f"UPDATE operation SET start_ns = {-limit}, duration_ns = {2 * limit} WHERE id < 3"
    work = [Work("k", queue, 0, 1, launch=0) for queue in (0, 1, 2, 10)]
    trace = write_trace(ckeprof, "t", work, ranges=[("all", 0, 1)], sql=sql)
    assert figures(trace.device("--device", 0), "span_ns kernel_sum_ns") == [2 * limit, 2**63 - 1]
    for by in TABLES:
        for row in trace.stats("--by", by)["rows"]:
            assert all(
                v >= 0 for k, v in row.items() if k.endswith("_ns") and v and "delay" not in k
            )
    assert "100%" in ckeprof.run("stats", "t").stdout
    ckeprof.run("check", "t", "--device", 0, "--min-overlap", 100, "--max-idle", 0)


def test_names_stay_text(ckeprof):
    name = b'=cmd|"x",\x1b[2J\xc2\x9b\xff%s\n'
    work = [Work(name, 0, 0, 10, launch=0), Work(name, 1, 0, 10)]
    trace = write_trace(ckeprof, "t", work, ranges=[(name, 0, 5)], device_name=name)
    write_trace(ckeprof, "other", [Work("k", 0, 0, 1)])
    [row] = trace.stats("--by", "kernel", "--kernel", "cmd")["rows"]
    assert row["name"] == name.decode(errors="replace")
    [line] = csv_rows(ckeprof, "stats", "t", "--by", "kernel")
    assert line["name"] == '\'=cmd|"x",[2J\ufffd%s\n'
    commands = [["stats", "t"], ["diff", "t", "other"], ["check", "t", "--min-overlap", "1"]]
    commands += [["stats", "t", "--by", b, "--format", f] for b in TABLES for f in ("text", "json")]
    for command in commands:
        assert ckeprof.run(*command).stdout.replace("\n", "").isprintable(), command


def test_instances_of_one_template_differ_in_text(ckeprof):
    names = ["void n::f<n::Add>(int)", "void n::f<n::Mul>(int)", "void n::g<1>(int)"]
    write_trace(ckeprof, "t", [Work(name, 0, i, i + 1) for i, name in enumerate(names)])
    lines = ckeprof.run("stats", "t", "--by", "kernel").stdout.splitlines()[1:]
    assert [line.split()[1] for line in lines] == ["f<Add>(int)", "f<Mul>(int)", "g"]


def test_tables_fit_a_terminal(ckeprof):
    write_trace(ckeprof, "t", [Work(f"{'long' * 30}{i}", 0, i, i + 1) for i in range(35)])
    text = on_terminal(ckeprof, 70, "stats", "t", "--by", "kernel")
    assert "\x1b" not in text and says(text, "5 rows")
    title, *lines = text.splitlines()
    assert title.startswith("kernel") and max(map(len, [title, *lines])) <= 70
    assert len({line.split()[0] for line in lines[:30]}) == 30


def test_long_paths_stay_apart_on_a_terminal(ckeprof):
    files = [f"{'run' * 30}-rank{rank}" for rank in (1, 2)]
    for file in files:
        write_trace(ckeprof, file, [Work("k", 0, 0, 10)])
    lines = on_terminal(ckeprof, 80, "stats", *files).splitlines()
    assert [line.split()[0][-5:] for line in lines[1:3]] == ["rank1", "rank2"]


def test_only_a_terminal_gets_the_next_steps(ckeprof, mixed):
    shown = on_terminal(ckeprof, 200, "stats", mixed.path)
    assert_silent_on(ckeprof.run("stats", mixed.path), "ckeprof explain", unlike=shown)


def test_numbers_ignore_the_locale(ckeprof, mixed):
    if not shutil.which("localedef") or not os.path.exists("/usr/share/i18n/locales/de_DE"):
        pytest.skip("the package `locales` is not installed")
    subprocess.run(
        ["localedef", "-i", "de_DE", "-f", "ISO-8859-1", ckeprof.folder / "de"], check=True
    )
    german = {"LOCPATH": str(ckeprof.folder), "LC_ALL": "de"}
    assert subprocess.check_output(["/usr/bin/printf", "%.1f", "1"], env=german) == b"1,0"
    for form in ("json", "csv"):
        command = ["stats", mixed.path, "--from", "0.01ms", "--format", form]
        assert ckeprof.run(*command, env=german).stdout == ckeprof.run(*command).stdout


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("stats", "missing"),
        ("stats mixed --nonsense", "--nonsense"),
        ("stats mixed --by colour", "kernel"),
        ("stats mixed --format xml", "csv"),
        ("stats mixed --top -1", "whole number"),
        ("stats mixed --kernel (", "regular expression"),
        ("stats mixed --kernel nothing", "mixed & no kernel & nothing"),
        ("stats mixed --range nothing", "mixed & no range & 'nothing'"),
        ("stats mixed --range warm", "'warm-up'"),
        ("stats mixed --range warm-up --device 1", "selected & --range"),
        ("stats mixed --device 7", "mixed & no operation & --device"),
        ("stats mixed --device gpu", "device number"),
        ("stats mixed --from 15", "unit"),
        ("stats mixed --from 1s", "250 us"),
        ("stats mixed --from 2us --to 1us", "later"),
        ("diff mixed", "missing"),
        ("diff mixed absent", "absent"),
        ("diff mixed mixed --format csv", "json"),
        ("check mixed --device 0 --device=1", "--device & twice"),
        ("check mixed mixed", "too many"),
        ("check mixed --min-overlap 101", "0 to 100"),
        ("check mixed --min-overlap nan", "0 to 100"),
        ("check mixed --max-idle -1", "0 to 100"),
        ("check mixed --min-concurrent 1.5", "whole number"),
        ("check mixed --kernel nothing", "no kernel & nothing"),
    ],
)
def test_bad_input(ckeprof, mixed, arguments, words):
    assert_says(one_error(ckeprof.run(*arguments.split(), status=2)), *words.split(" & "))


def test_a_full_disk_is_an_error(ckeprof, mixed):
    with open("/dev/full", "w") as full:
        command = [ckeprof.path, "stats", mixed.path]
        result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert result.returncode == 2 and "No space left" in result.stderr


def test_diff(ckeprof):
    write_trace(
        ckeprof, "a", [Work("x", 0, 0, 100), Work("y", 0, 100, 200), Work("old", 0, 200, 205)]
    )
    write_trace(
        ckeprof, "b", [Work("x", 10, 0, 100), Work("y", 11, 0, 50), Work("new", 11, 50, 70)]
    )
    report = ckeprof.json("diff", "a", "b")
    [device] = report["devices"]
    assert device["speedup"] == 2.05
    assert figures(device["change"], "span_ns overlap_percent") == [-105 * US, 70]
    changes = [figures(row, "name change_ns change_percent") for row in report["kernels"]]
    assert changes == [["y", -50 * US, -50], ["new", 20 * US, None], ["old", -5 * US, -100]]
    assert "2.05x faster" in ckeprof.run("diff", "a", "b").stdout
    assert "2.05x slower" in ckeprof.run("diff", "b", "a").stdout
    assert ckeprof.json("diff", "a", "a")["kernels"] == []


def test_diff_prints_no_change_of_zero_points(ckeprof):
    write_trace(ckeprof, "a", [Work("x", 0, 0, 10000)])
    write_trace(ckeprof, "b", [Work("x", 0, 0, 10000), Work("x", 1, 0, 1)])
    [line] = [x for x in ckeprof.run("diff", "a", "b").stdout.splitlines() if "Overlap" in x]
    assert line.split("<0.1%")[1].strip().replace(" ", "").isalpha()


def test_diff_matches_several_devices_by_id(ckeprof, mixed):
    write_trace(ckeprof, "b", [Work("k", 10, 0, 60), Work("k", 20, 0, 1)])
    devices = ckeprof.json("diff", mixed.path, "b")["devices"]
    found = [[d["id"], bool(d["before"]), bool(d["after"]), d["speedup"]] for d in devices]
    assert found == [[0, True, False, None], [1, True, True, 2], [2, False, True, None]]
    text = ckeprof.run("diff", mixed.path, "b").stdout
    gone, _, new = [line for line in text.splitlines() if "(GPU)" in line]
    assert says(gone, 0, "after") and says(new, 2, "before")


@pytest.mark.parametrize(
    ("flags", "failure"),
    [
        ("--min-overlap 33.3 --min-concurrent 2 --max-idle 20%", None),
        ("--min-overlap 33.31", ["33.30%", "below", "--min-overlap 33.31"]),
        ("--min-concurrent 3", [2, "below", "--min-concurrent 3"]),
        ("--max-idle 19.9 --min-overlap 1", ["20.0%", "above", "--max-idle 19.9"]),
        ("--max-idle 0 --to 500us", None),
    ],
)
def test_check(ckeprof, flags, failure):
    write_trace(ckeprof, "t", [Work("a", 0, 0, 500), Work("b", 1, 0, 333), Work("a", 0, 750, 1250)])
    lines = ckeprof.run(
        "check", "t", *flags.split(), status=1 if failure else 0
    ).stdout.splitlines()
    failures = [line for line in lines if line.startswith("FAIL")]
    assert [says(line, *failure) for line in failures] == ([True] if failure else [])


def test_check_applies_to_every_device(ckeprof, mixed):
    lines = ckeprof.run("check", mixed.path, "--min-overlap", 5, status=1).stdout.splitlines()
    assert ["device 1" in line for line in lines if line.startswith("FAIL")] == [True]
    ckeprof.run("check", mixed.path, "--min-overlap", 5, "--device", 0)
