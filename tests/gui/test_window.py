"""The window's controls, driven by real key and mouse events."""

import pytest
import traces
from desktop import Display
from pytest import approx

ALL_WORK = approx([-0.25, 10.25], abs=0.01)
SOME_FILES = sorted(traces.SCHEMA.glob("*.h"))[:5]
GLIB_BOOKMARKS = (
    '<xbel version="1.0" xmlns:bookmark="http://www.freedesktop.org/standards/desktop-bookmarks"'
    ' xmlns:mime="http://www.freedesktop.org/standards/shared-mime-info">{}</xbel>'
)
BOOKMARK = (
    '<bookmark href="{}"><info><metadata owner="http://freedesktop.org">'
    '<mime:mime-type type="text/plain"/>'
    "<bookmark:groups><bookmark:group>ckeprof</bookmark:group></bookmark:groups>"
    '<bookmark:applications><bookmark:application name="ckeprof" exec="x" count="1"/>'
    "</bookmark:applications></metadata></info></bookmark>"
)


@pytest.fixture
def window(show):
    return show(traces.half_overlapped())


def length(window):
    return window.view[1] - window.view[0]


def test_first_view_gives_the_verdict_and_tints_overlap(window):
    window.shows(("31.2%", "up to 2"))
    assert window.view == ALL_WORK
    assert {"ranges 4121", "thread 4121", "running", "stream 1", "stream 2"} <= set(window.lanes)
    white = (255, 255, 255)
    window.wait(lambda: window.pixel(window.place("stream 2", 0.5, depth=0.03)) == white)
    red, green, _ = window.pixel(window.place("stream 2", 3.3, depth=0.03))
    assert green > red + 10


def test_zoom_keeps_the_time_under_the_pointer(window):
    place = window.place("stream 1", 3)
    window.move(place)
    window.key("w", "w")
    window.wait(lambda: length(window) == approx(10.5 / 1.5**2, rel=0.001))
    assert window.place("stream 1", 3) == approx(place, abs=2)
    window.xdotool("keydown", "ctrl", "click", 4, "keyup", "ctrl")
    window.wait(lambda: length(window) < 4)
    assert window.place("stream 1", 3) == approx(place, abs=3)
    window.key("s")
    window.wait(lambda: length(window) > 5)
    window.key("ctrl+0")
    window.wait(lambda: window.view == ALL_WORK)
    window.key("ctrl+9")
    window.wait(lambda: window.view[0] < -1000)


def test_panning(window):
    window.key("a")
    window.wait(lambda: window.view[0] == approx(-0.25 - 0.15 * 10.5))
    window.key("d")
    window.wait(lambda: window.view == ALL_WORK)
    window.xdotool("keydown", "shift")
    window.drag(window.place("stream 1", 5), window.place("stream 1", 3))
    window.xdotool("keyup", "shift")
    window.wait(lambda: window.view == approx([1.75, 12.25], abs=0.05))
    window.xdotool("click", 6)
    window.wait(lambda: window.view[0] < 1.5)


def test_a_click_in_the_overview_goes_there(window):
    window.click((window.place("stream 1", 8)[0], window.state["plot_y"][0] - 40))
    window.wait(lambda: length(window) < 3)
    assert sum(window.view) / 2 == approx(8, abs=0.05)


def test_click_selects_and_steps_along_the_lane(window):
    window.click(window.place("stream 2", 3))
    window.shows(("2.00 ms", "stream 2"))
    window.key("period")
    window.shows(("500 µs", "stream 2"))
    window.key("f")
    window.wait(lambda: window.view == approx([8, 8.5], abs=0.02))
    window.key("comma")
    window.shows(("2.00 ms", "stream 2"))
    window.key("l")
    window.shows(("5.00 µs", "thread 4121"))
    window.key("Escape")
    window.wait(lambda: not window.find(("5.00 µs", "thread 4121")))


def test_tooltip_has_the_whole_name(window):
    window.hover(window.place("stream 1", 1))
    window.shows(traces.GEMM)


def test_sites_and_stacks(view):
    window = view(traces.SCHEMA.parent / "tests" / "data" / "pytorch-stacks.json")
    window.wait_for_timeline()
    x, y = window.place("stream 7", 2.7)
    window.hover((x, y))
    window.shows(("backward_gemm", "backward()", "steps.py"))
    window.click((x, y))
    window.shows("aten::mm", whole=True)
    window.shows(("<module>", "train.py"))
    window.click(window.shows("Sites", whole=True))
    window.wait(lambda: window.column("Waited")[:2] == ["1.90 ms", "700 µs"])


def test_tables_follow_the_selected_time_and_sort(window):
    assert window.column("Total") == ["8.00 ms", "2.50 ms"]
    window.click(window.shows("Total", whole=True))
    window.click(window.shows("Total", whole=True))
    window.wait(lambda: window.column("Kernel") == ["scale", "gemm"])

    window.drag(window.place("stream 1", 5), window.place("stream 2", 10.2))
    window.wait(lambda: window.column("Total") == ["500 µs", "4.00 ms"])
    window.shows(("selected", "12.5%"))
    window.click(window.shows("Queues", whole=True, last=True))
    window.wait(lambda: sorted(window.column("Queue"), key=str) == ["stream 1", "stream 2"])
    window.key("Escape")
    window.shows("All time")


def test_search_steps_through_the_matches(window):
    window.key("ctrl+f")
    window.type("SCAL")
    window.shows("2 found")
    # The letters went into the box, and did not zoom or pan.
    assert window.view == ALL_WORK
    window.key("Return")
    window.shows(("2.00 ms", "stream 2"))
    window.key("Return")
    window.shows("2 of 2")
    window.shows(("500 µs", "stream 2"))
    window.key("shift+Return")
    window.shows("1 of 2")
    window.key("Escape", "w")
    window.wait(lambda: length(window) < 10 and not window.find("SCAL"))


def test_a_finding_leads_to_its_worst_instance(show):
    window = show(traces.default_stream())
    window.shows("never overlapped")
    window.shows(("gain", "default stream"))
    window.shows("cudaStreamNonBlocking")
    window.move(window.place("stream 13", 0.5))
    window.key("w", "w", "w", "w")
    window.wait(lambda: window.view[1] < 3)

    window.click(window.shows("Default stream", whole=True))
    window.wait(lambda: window.view[1] > 8)
    window.click(window.shows("Selection", whole=True))
    window.shows(("2.00 ms", "stream 16"))
    window.shows(("for nop", "default stream"))
    window.click(window.shows("Blocker", whole=True))
    window.shows(("3.00 µs", "default"))


def test_the_banner_opens_the_best_finding(show):
    window = show(traces.default_stream())
    window.key("F9")
    window.wait(lambda: not window.find("Findings"))
    window.click(window.shows(("gain", "default stream")))
    window.click(window.shows("Selection", whole=True))
    window.shows(("2.00 ms", "stream 16"))


def test_sm_lanes_fit_grow_and_light_up_a_kernel(show):
    window = show(traces.shared_sms())
    window.click(window.shows("SMs", whole=True))
    window.wait(lambda: "SM 131" in window.lanes and "SM 0" in window.lanes)
    left = window.place("SM 30", 0.5)
    colour = window.wait(lambda: min(seen := window.pixel(left)) < 150 and seen)
    window.click(window.place("SM 100", 2))
    window.shows("right", whole=True)
    window.shows(("Block 100", "2.00 ms", "SM 100"))
    window.wait(lambda: sum(window.pixel(left)) > sum(colour) + 100)
    window.key("plus", "plus", "plus")
    window.wait(lambda: "SM 100" in window.lanes and "SM 0" not in window.lanes)
    window.key("1")
    window.wait(lambda: "stream 1" in window.lanes)


def test_without_blocks_it_says_how_to_record_them(window):
    window.key("2")
    window.shows("ckeprof --sm ./app --size 8")


def test_stretched_kernels_are_flagged(show):
    window = show(traces.shared_sms(left_blocks=250_000))
    window.shows("probe")
    window.key("2")
    window.wait(lambda: {"stretched", "SM 0"} <= set(window.lanes))
    window.click(window.place("stretched", 0.5))
    window.shows(("Stretched", "68%"))


def test_hundreds_of_queues_are_packed_until_unfolded(show):
    window = show(traces.many_streams())
    assert "200 queues" in window.lanes
    window.click((60, window.lanes["running"][0] - 10))
    window.wait(lambda: "stream 0" in window.lanes)
    window.move(window.place("stream 0", 10))
    window.xdotool("click", "--repeat", 5, "--delay", 10, 5)
    window.wait(lambda: "stream 0" not in window.lanes and "stream 20" in window.lanes)


def test_filters_apply(show):
    window = show(traces.half_overlapped(), "--kernel", "scale", "--to", "5ms")
    assert "stream 1" not in window.lanes
    assert window.view == approx([2, 4], abs=0.1)
    assert window.column("Total") == ["2.00 ms"]


def test_dark_theme(show):
    window = show(traces.half_overlapped(), GTK_THEME="Adwaita:dark")
    window.wait(lambda: 0 < max(window.pixel(window.place("stream 2", 5.5))) < 80)


def test_shortcuts_and_quit(window):
    window.key("F1")
    window.move(window.shows("Zoom in"))
    assert window.state["dialogs"] == 1
    window.key("Escape")
    window.leave_dialog()
    window.key("ctrl+q")
    assert window.process.wait(60) == 0


def test_dragging_snaps_to_edges_unless_control_is_held(window):
    window.drag(window.place("stream 2", 1.96), window.place("stream 2", 6.04))
    window.wait(lambda: window.selected == [2, 6])
    window.xdotool("keydown", "ctrl")
    window.drag(window.place("stream 2", 3.96), window.place("stream 2", 1.96))
    window.xdotool("keyup", "ctrl")
    window.wait(lambda: window.selected == approx([1.96, 3.96], abs=0.02))


def test_a_selected_gap_is_not_said_to_have_transfers(window):
    window.drag(window.place("stream 1", 4.5), window.place("stream 1", 5.5))
    window.wait(lambda: window.selected[1] > 5.4 and not window.rows)
    window.shows("ran nothing")
    assert not window.find("transfers")


def test_under_from_the_view_and_the_tables_keep_to_it(show):
    window = show(traces.half_overlapped(), "--from", "5ms", "--to", "9ms")
    assert window.view == approx([4.9, 9.1])
    window.shows(("Only", "--from 5ms --to 9ms"))
    assert not window.find("All time")


def test_search_takes_an_expression_and_filters_the_tables(window):
    window.key("ctrl+f")
    window.type("^(scale|nothing)$")
    window.shows("2 found")
    window.wait(lambda: window.column("Kernel") == ["scale"])
    # After Enter the keys belong to the timeline again.
    window.key("Return", "f")
    window.wait(lambda: window.view == approx([1.95, 4.05]))
    assert window.find("^(scale|nothing)$", whole=True)
    # This is no valid expression, but a part of a name.
    window.key("ctrl+f")
    window.type("128>(float")
    window.wait(lambda: window.column("Kernel") == ["gemm"])
    window.key("Escape")
    window.wait(lambda: window.column("Kernel") == ["gemm", "scale"])


def test_a_pair_of_queues_finds_their_operations(window):
    window.click(window.shows("Pairs", whole=True))
    window.wait(lambda: window.column("Kind") == ["kernel", "queue"])
    window.go_to_table()
    window.key("Down", "End", "Return")
    window.shows("1 of 4")
    assert window.item == [0, 4]


def test_the_table_of_sms_leads_to_their_lanes(show):
    window = show(traces.shared_sms())
    window.click(window.shows("SMs", whole=True, last=True))
    window.wait(lambda: window.column("SM")[:2] == ["0", "1"])
    assert (window.rows[0]["Busy"], window.rows[0]["Shared"]) == ("3.00 ms", "1.00 ms")
    window.go_to_table()
    window.key("End", "Return")
    window.shows(("Block 131", "SM 131"))


def test_pinned_lanes_stay_while_the_others_scroll(show):
    window = show(traces.many_streams())
    window.click((60, window.lanes["running"][0] - 10))
    window.wait(lambda: "stream 2" in window.lanes)
    window.click((60, sum(window.lanes["stream 2"]) / 2))
    top = window.state["plot_y"][0]
    window.wait(lambda: window.lanes["stream 2"][0] == top)
    window.xdotool("click", "--repeat", 8, "--delay", 10, 5)
    window.wait(lambda: "stream 3" not in window.lanes and "stream 30" in window.lanes)
    assert window.lanes["stream 2"][0] == top
    window.click(window.place("stream 2", 10))
    window.shows(("20.0 ms", "stream 2"))
    window.key("p")
    window.wait(lambda: "stream 2" not in window.lanes)


def test_the_keyboard_selects_items_and_time_and_changes_tables(window):
    window.key("period", "Down")
    window.wait(lambda: window.item == [2, 4])
    window.key("m", "period", "m")
    window.wait(lambda: window.selected == [2, 8.5])
    window.key("t", "t")
    window.wait(lambda: window.column("Busy") == ["4.50 ms", "2.50 ms"])
    window.key("x")
    window.wait(lambda: "stream 2" not in window.lanes)
    window.key("x", "Up")
    window.wait(lambda: window.item == [6, 10])


@pytest.mark.parametrize(
    ("names", "subtitle"), [([None, None], "2 devices"), (["Test GPU"] * 2, "2 × Test GPU")]
)
def test_the_subtitle_counts_the_devices(show, names, subtitle):
    maker = traces.half_overlapped()
    maker.rows["device"] = [(i, name, *maker.rows["device"][0][2:]) for i, name in enumerate(names)]
    maker.rows["queue"][1] = (1, 1, *maker.rows["queue"][1][2:])
    show(maker).shows(subtitle, whole=True)


def test_rows_tell_their_template_instance_and_their_device(show):
    maker = traces.Maker()
    queues = [maker.queue("stream 1"), maker.queue("stream 2")]
    maker.rows["device"].append((1, *maker.rows["device"][0][1:]))
    maker.rows["queue"][1] = (1, 1, *maker.rows["queue"][1][2:])
    maker.range("both", 0, 20 * traces.US)
    for i, size in enumerate([128, 32]):
        name = f"void normalise<{'float, ' * 12}{size}>(float*)"
        maker.kernel(queues[0], name, (1 + 2 * i) * traces.MS, (3 + i) * traces.MS, i * 9000)
    maker.kernel(queues[1], "late", 8 * traces.MS, 9 * traces.MS)
    window = show(maker)
    window.drag(window.place("running", 0), window.place("running", 5))
    window.wait(lambda: window.column("Device") == ["0", "0"])
    first, second = window.column("Kernel")
    assert "128" in first[:45] and "32" in second[:45]
    window.key("period", "o")
    assert window.shows(("normal", "32"))[1] > window.shows(("normal", "128"))[1]


def test_sizes_follow_the_screen(show, view, tmp_path):
    # With recent files, the start page is taller than half of this screen.
    folder = tmp_path / ".local" / "share"
    folder.mkdir(parents=True)
    recent = GLIB_BOOKMARKS.format("".join(BOOKMARK.format(path.as_uri()) for path in SOME_FILES))
    (folder / "recently-used.xbel").write_text(recent)
    screen = Display(1920, 1080)
    try:
        doubled = show(traces.training_loop(), screen=screen, GDK_SCALE="2")
        width, height = doubled.state["corner"]
        assert width <= 960 and height <= 540 and "stream 7" in doubled.lanes
        doubled.close()
        window = view("app.ckeprof", screen=screen)
        window.wait_for_timeline()
        assert window.state["corner"][1] - window.state["plot_y"][1] > 300
        window.close()
    finally:
        screen.close()
