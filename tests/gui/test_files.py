"""Opening, comparing and exporting in the window, and bad files."""

import csv
import json
import os
import resource
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
import traces
from PIL import Image


@pytest.fixture
def trace(tmp_path):
    return traces.half_overlapped().save(tmp_path / "app.ckeprof")


def export(window, path):
    window.key("ctrl+e")
    window.choose_file("Save", path)
    window.shows(("Saved", path.name))


def test_start_page_opens_a_trace_and_remembers_it(view, trace, tmp_path):
    window = view()
    window.click(window.shows("Open a Trace"))
    window.choose_file("Cancel", trace)
    window.shows("31.2%")
    window.wait((tmp_path / ".local/share/recently-used.xbel").exists)
    window.key("ctrl+q")
    window.process.wait(60)

    window = view()
    window.click(window.shows("app.ckeprof", whole=True))
    window.shows("31.2%")


def test_a_dropped_file_opens(view, trace):
    window = view()
    window.shows("Open a Trace")
    command = [sys.executable, Path(__file__).with_name("drag_source.py"), trace.as_uri()]
    with subprocess.Popen(command, env=window.environment, stdout=subprocess.PIPE) as source:

        def drop():
            # The programs must agree on the drop while the pointer moves, and may be too slow.
            window.xdotool("mousemove", 50, 100, "mousedown", 1)
            for x in range(100, 700, 100):
                window.xdotool("mousemove", x, 120, "sleep", 0.1)
            window.xdotool("mouseup", 1, "sleep", 0.5)
            return window.find("31.2%")

        try:
            source.stdout.readline()
            window.wait(drop)
        finally:
            source.terminate()


def test_loading_can_be_cancelled(view, tmp_path):
    # Opening a pipe waits for a writer, so this load lasts until it is cancelled.
    os.mkfifo(tmp_path / "slow.ckeprof")
    window = view("slow.ckeprof")
    window.shows(("Opening", "slow.ckeprof"))
    window.click(window.shows("Cancel", whole=True))
    window.shows("Open a Trace")


def test_two_traces_share_a_time_scale(view, trace, tmp_path):
    window = view(traces.default_stream().save(tmp_path / "before.ckeprof"), trace)
    window.wait_for_timeline()
    window.shows("never overlapped")
    window.shows("31.2%")
    assert window.view == pytest.approx([-0.25, 10.25], abs=0.01)
    assert {row["File"] for row in window.rows} == {"before.ckeprof", "app.ckeprof"}
    window.key("F8")
    window.wait(lambda: "stream 2" in window.lanes)
    assert window.lanes["stream 16"][1] <= window.lanes["stream 1"][0]
    window.click(window.place("stream 2", 3))
    window.shows(("2.00 ms", "stream 2"))


def test_a_pytorch_profile_opens_directly(view, tmp_path):
    event = {"ph": "X", "cat": "kernel", "name": "relu", "pid": 0, "tid": 7, "ts": 5, "dur": 9}
    event["args"] = {"device": 0, "stream": 7}
    (tmp_path / "profile.json").write_text(json.dumps({"traceEvents": [event]}))
    window = view("profile.json")
    window.wait_for_timeline()
    assert [(row["Kernel"], row["Total"]) for row in window.rows] == [("relu", "9.00 µs")]


def test_export_matches_the_command_line(view, trace, ckeprof, tmp_path):
    window = view(trace)
    window.wait_for_timeline()
    window.drag(window.place("stream 1", 3), window.place("stream 1", 7))
    window.wait(lambda: window.state["range_ns"][1] > 6.9e6)
    start, end = (f"{time_ns:.0f}ns" for time_ns in window.state["range_ns"])
    command = ["stats", trace, "--by", "kernel", "--from", start, "--to", end]

    export(window, tmp_path / "part.csv")
    text = (tmp_path / "part.csv").read_text()
    assert text == ckeprof.run(*command, "--format", "csv").stdout
    assert len(list(csv.DictReader(text.splitlines()))) == 2
    export(window, tmp_path / "part.json")
    assert json.loads((tmp_path / "part.json").read_text()) == ckeprof.json(*command)


def test_a_table_beyond_its_limit_is_neither_shown_nor_saved(view, tmp_path):
    kernel = {"ph": "X", "cat": "kernel", "ts": 1, "tid": 7}
    profile = tmp_path / "crowd.json"
    profile.write_text(json.dumps([{**kernel, "name": f"k{n}", "dur": 9} for n in range(2100)]))
    window = view(profile)
    window.wait_for_timeline()
    window.click(window.shows("Pairs", whole=True))
    window.shows("2,000,000 pairs")
    window.key("ctrl+e")
    window.choose_file("Save", tmp_path / "pairs.csv")
    window.shows(("pairs.csv", "not saved", "2,000,000"))
    assert not (tmp_path / "pairs.csv").exists()


def test_export_pictures(view, trace, tmp_path):
    window = view(trace)
    window.wait_for_timeline()
    window.click(window.shows("Export", whole=True))
    window.click(window.shows_still("SVG…"))
    window.shows("app-queues.svg")
    window.choose_file("Save", tmp_path / "picture.svg")
    window.shows(("Saved", "picture.svg"))
    assert b"<svg" in (tmp_path / "picture.svg").read_bytes()
    export(window, tmp_path / "picture.pdf")
    assert (tmp_path / "picture.pdf").read_bytes().startswith(b"%PDF")
    export(window, tmp_path / "picture.png")
    assert Image.open(tmp_path / "picture.png").width > 1000

    window.key("ctrl+e")
    window.choose_file("Save", tmp_path / "picture.bmp")
    window.shows(("Nothing", ".png"))
    assert not (tmp_path / "picture.bmp").exists()


@pytest.mark.parametrize("name", ["part.csv", "picture.png"])
def test_a_failed_export_names_the_cause_and_a_way_out(view, trace, tmp_path, name):
    window = view(trace)
    window.wait_for_timeline()
    window.key("ctrl+e")
    window.type_file("Save", tmp_path / name)
    resource.prlimit(window.process.pid, resource.RLIMIT_FSIZE, (10, 10))
    window.accept_file(lambda: window.state["dialogs"] == 0)
    window.shows((name, "not saved", "File too large", "another"))
    assert not list(tmp_path.glob(f"{name}*"))


def test_export_spares_the_open_trace_under_another_name(view, trace, tmp_path):
    content = trace.read_bytes()
    trace.rename(tmp_path / "only.json")
    trace.symlink_to("only.json")
    window = view(trace)
    window.wait_for_timeline()
    window.key("ctrl+e")
    window.type_file("Save", tmp_path / "only.json")
    # Enter also answers the question whether to replace the file.
    window.accept_file(lambda: window.state["dialogs"] == 0)
    window.shows("open trace")
    assert trace.read_bytes() == content


def damage(path):
    path.write_bytes(path.read_bytes()[:6000])


def make_foreign(path):
    path.write_text("<b>no trace</b>")


def make_newer(path):
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 99")


@pytest.mark.parametrize("spoil", [damage, make_foreign, make_newer, os.remove])
def test_a_bad_file_is_reported_and_the_window_goes_on(view, trace, ckeprof, tmp_path, spoil):
    bad = traces.half_overlapped().save(tmp_path / "<bad>.ckeprof")
    spoil(bad)
    window = view(bad)
    window.shows(ckeprof.run("stats", bad, status=2).stderr.removeprefix("ckeprof: ").strip())
    window.key("ctrl+o")
    window.choose_file("Cancel", trace)
    window.shows("31.2%")
    assert not window.find("<bad>")


def test_a_bad_file_does_not_keep_the_good_ones_shut(view, trace, tmp_path):
    make_foreign(tmp_path / "bad.ckeprof")
    window = view("bad.ckeprof", trace, "absent.ckeprof")
    window.shows("31.2%")
    window.shows(("bad.ckeprof", "absent.ckeprof"))


def test_what_is_open_stays_when_reading_it_again_fails(view, trace):
    window = view(trace)
    window.wait_for_timeline()
    make_newer(trace)
    window.key("ctrl+r")
    window.shows("upgrade ckeprof")
    window.shows("31.2%")
    window.key("period")
    window.shows(("4.00 ms", "stream 1"))


def test_an_incomplete_trace_says_what_is_missing(view, tmp_path):
    maker = traces.half_overlapped()
    maker.rows["meta"] = [("complete", "0")]
    maker.rows["loss"] = [("ring <full>", 7)]
    window = view(maker.save(tmp_path / "cut.ckeprof"))
    window.key("F9")
    window.wait_for_timeline()
    window.shows("cleanly")
    window.shows("ring <full>: 7")


def test_a_failed_program_is_named(view, tmp_path):
    maker = traces.half_overlapped()
    maker.rows["meta"].append(("exit_status", "3"))
    window = view(maker.save(tmp_path / "failed.ckeprof"))
    window.key("F9")
    window.wait_for_timeline()
    window.shows("status 3")


def test_an_empty_trace_that_was_cut_short_does_not_blame_the_program(view, tmp_path):
    maker = traces.Maker()
    maker.rows["meta"] = [("complete", "0")]
    view(maker.save(tmp_path / "cut.ckeprof")).shows("full disk")


def test_an_empty_trace_says_so(view, tmp_path):
    window = view(traces.Maker().save(tmp_path / "empty.ckeprof"))
    window.shows("No GPU work")
    window.key("w", "period", "f", "b", "Return", "2")
    window.shows("SM lanes")


def test_names_are_text(view, tmp_path):
    name = "<span size='x'>&amp;`</b>"
    maker = traces.default_stream()
    maker.rows["string"] = [
        (id, name if text == "nop" else text) for id, text in maker.rows["string"]
    ]
    maker.rows["queue"][0] = (*maker.rows["queue"][0][:4], name, *maker.rows["queue"][0][5:])
    maker.range(name, 0, 8 * traces.MS)
    window = view(maker.save(tmp_path / "<i>&.ckeprof"))
    window.wait_for_timeline()
    window.shows("<i>&.ckeprof")
    x, y = window.place("ranges 4121", 4)
    window.click((x, y))
    window.shows(name, whole=True)
    window.move((x + 1, y))
    window.shows((f"{name}\n", "8.00 ms"))


@pytest.mark.usefixtures("view")
def test_without_a_display_it_points_to_plot(ckeprof, trace):
    no_display = {"DISPLAY": "", "GDK_BACKEND": "x11"}
    assert "ckeprof plot" in ckeprof.run("view", trace, status=2, env=no_display).stderr
