"""Working step by step in the window: the strip, the ledger, gaps, fixes and what leads where."""

import csv

import pytest
import traces
from pytest import approx

STEP_MS = 10.02
HOST_WORK = (0xF0, 0xA0, 0x60)
KERNELS = (0x54, 0x77, 0x9F)
SLOW = (0xE6, 0x9F, 0x00)
DATA = (0x82, 0x39, 0xC4)


@pytest.fixture
def window(show):
    return show(traces.training_loop())


def length(times):
    return times[1] - times[0]


def place(window, lane, ms, depth=0.5):
    """`ms` counts from the start of the step in view."""
    return window.place(lane, window.view[0] + length(window.view) / 42 + ms, depth)


def bar(window, step, steps=11):
    left, right = window.state["plot_x"]
    return left + (step - 0.9) / steps * (right - left), window.state["steps_y"][1] - 2


def test_it_opens_on_a_typical_step_with_the_ledger_of_all(window):
    assert length(window.view) == approx(1.05 * STEP_MS) and length(window.selected) == 0
    # The first step is left out, and the slow one adds 10 ms to the other 11.
    assert window.ledgers == [{"kernels": 6, "host-work": 4.9}]
    window.shows("Busy 54.9%")
    window.wait(lambda: window.pixel(place(window, "critical path", 3.5)) == HOST_WORK)
    assert window.pixel(place(window, "critical path", 5.8)) == KERNELS
    assert [step for step in range(1, 12) if window.pixel(bar(window, step)) == SLOW] == [8]


def test_a_click_or_a_key_selects_a_step_and_explains_it(window):
    window.click(bar(window, 8))
    window.wait(lambda: window.ledgers == [{"kernels": 6, "host-work": 14}])
    assert window.selected == approx([8 * STEP_MS - 4.016, 9 * STEP_MS + 5.984])
    window.shows(("Gain", "20.0 ms"))
    window.shows("Busy 30.0%")
    window.wait(lambda: window.column("Count") == ["1", "1", "1"])
    window.key("bracketleft")
    window.wait(lambda: window.ledgers == [{"kernels": 6, "host-work": 4}])
    window.shows(("Step 7", "10.0 ms"))
    window.key("Next", "Next")
    window.shows(("Step 9", "10.0 ms"))
    window.key("End")
    window.shows(("Step 8", "20.0 ms"))
    window.key("Escape")
    window.wait(lambda: window.ledgers == [{"kernels": 6, "host-work": 4.9}])


def test_a_selected_time_has_its_own_ledger_and_findings(window):
    window.shows("Host work", whole=True)
    window.drag(place(window, "stream 7", 4.02), place(window, "stream 7", 8.02))
    window.wait(lambda: window.ledgers == [{"kernels": 4}])
    window.shows("Same queue", whole=True)
    window.wait(lambda: not window.find("Host work", whole=True))
    window.drag(place(window, "stream 7", 1), place(window, "stream 7", 3))
    window.wait(lambda: window.ledgers == [{"host-work": 2}])
    window.shows("Busy 0%")


def test_a_range_lists_its_kernels_and_selects_their_time(window):
    window.click(place(window, "stream 7", 5))
    window.key("o")
    window.shows(("2 kernels", "4.00 ms"))
    window.shows(("encode", "4.00 ms"))
    window.wait(lambda: window.ledgers == [{"kernels": 4}])
    window.key("o")
    window.shows(("3 kernels", "6.00 ms"))
    window.click(window.shows("merge", whole=True))
    window.shows("train.py:23 in step")
    window.click(window.shows("Ranges", whole=True))
    window.key("Escape")
    window.wait(lambda: {"Range": "encode", "Count": "12"}.items() <= window.rows[0].items())


def test_a_gap_says_how_long_why_and_where(window):
    window.hover(place(window, "stream 7", 2))
    window.shows(("Idle for 4.02 ms", "host work 4.00 ms", "train.py:41", "train.py:21", "load"))
    window.move((640, 5))
    window.key("ctrl+0", "g")
    window.shows("Idle for 14.0 ms", whole=True)
    window.key("g")
    window.shows("Idle for 4.02 ms", whole=True)
    window.click(window.shows("what ran next"))
    window.shows("left", whole=True)


def test_figures_say_what_was_hidden_and_whether_overlap_paid(show):
    maker = traces.Maker()
    first, second = maker.queue("stream 1"), maker.queue("stream 2")
    for queue, name, start, end in [
        (first, "gemm", 0, 2),
        (first, "gemm", 2, 4),
        (second, "gemm", 2, 4),
        (first, "scale", 5, 6),
        (second, "ncclDevKernel_AllReduce", 5, 9),
    ]:
        maker.kernel(queue, name, start * traces.MS, end * traces.MS)
    window = show(maker)
    window.shows(("Busy 88.9%", "communication 25.0% hidden"))
    window.drag(window.place("stream 1", 0), window.place("stream 1", 4))
    window.shows(("Busy 100%", "paid", "2.00×", "est."))


def test_a_finding_draws_its_fix_as_an_estimate(window):
    def estimate():
        return length(window.state.get("estimate_ns", [0, 0])) / 1e6

    def lanes():
        return [lane for lane in window.state["lanes"] if lane["estimate"] and lane["label"]]

    window.click(window.shows("Show the fix", whole=True))
    window.wait(lambda: estimate() == approx(6, abs=0.1) and not window.state["explaining"])
    [lane] = window.wait(lanes)
    assert lane["label"] == "stream 7" and lane["y"][0] > window.lanes["stream 7"][1]
    window.hover((place(window, "stream 7", 5)[0], sum(lane["y"]) / 2))
    window.shows(("merge", "2.00 ms", "estimate"))
    # It follows the selected step, in which the host's 14 ms would set the pace.
    window.key("End")
    window.wait(lambda: estimate() == approx(14, abs=0.1))
    window.key("Home")
    window.wait(lambda: estimate() == approx(6, abs=0.1))
    # The next fix runs two kernels side by side.
    window.key("e")
    window.wait(lambda: estimate() == approx(8, abs=0.1))
    window.key("e")
    window.wait(lambda: not lanes())


def test_a_kernel_its_launch_and_its_line_lead_to_each_other(window):
    window.click(place(window, "stream 7", 7))
    kernel = window.wait(lambda: window.item)
    window.key("l")
    window.shows(("Called from", "train.py:22"))
    window.key("k")
    window.wait(lambda: window.item == kernel)
    # The line launched a kernel in each step, by as many calls.
    window.key("n")
    window.shows("24 found")
    window.key("Return")
    window.wait(lambda: window.item[0] - kernel[0] >= STEP_MS - 0.01)
    window.click(window.shows("Sites", whole=True))
    window.wait(lambda: "train.py:41 in step" in window.column("Site"))
    window.go_to_table()
    window.key("Home", "Return")
    window.shows("cudaDeviceSynchronize", whole=True)
    window.click(window.shows("train.py:9 in main", whole=True))
    window.shows("84 found")


def test_an_imported_operator_leads_to_its_kernels(view):
    window = view(traces.SCHEMA.parent / "tests" / "data" / "pytorch-stacks.json")
    window.wait_for_timeline()
    window.click(window.place("stream 7", 2.7))
    kernel = window.wait(lambda: window.item)
    window.key("o")
    window.shows(" found")
    window.key("Return", "shift+Return")
    window.shows(" of ")
    window.wait(lambda: window.item == kernel)


def test_a_kernel_accounts_for_all_the_time_since_its_launch(show):
    maker = traces.Maker()
    queue = maker.queue("stream 1")
    for i in range(7):
        maker.kernel(
            queue, "early", i * 10 * traces.MS, (i + 1) * 10 * traces.MS, (i - 9) * traces.US * 10
        )
    maker.kernel(queue, "late", 73 * traces.MS, 80 * traces.MS, launch=0)
    window = show(maker)
    window.key("ctrl+0")
    window.wait(lambda: window.view[1] > 80)
    window.click(window.place("stream 1", 76))
    window.shows("73.0 ms after its launch")
    for part, time in [("7 earlier operations", "70.0 ms"), ("unexplained", "3.00 ms")]:
        beside = window.find(time, whole=True, last=True)
        assert window.find(part, last=True)[1] == approx(beside[1], abs=10)


def test_a_kernel_shows_what_it_depends_on_and_what_needs_it(window):
    def listed(heading, until):
        top, bottom = window.shows(heading, whole=True)[1], window.shows(until, whole=True)[1]
        labels = [label for label in window.state["texts"] if label["x"] > 960]
        names = [label["text"] for label in labels if top < label["y"] < bottom]
        return set(names) & {"left", "right", "merge"}

    window.click(place(window, "stream 7", 7))
    right = window.wait(lambda: window.item)
    assert listed("Depends on", "Needed by") == {"right", "merge"}
    assert listed("Needed by", "Inside") == {"right", "merge"}
    # `merge` has an outline.
    x, top = map(int, place(window, "stream 7", 9.5, depth=0))
    window.wait(lambda: DATA in window.screenshot().crop((x, top, x + 1, top + 5)).getdata())
    window.key("u")
    window.wait(lambda: window.item == approx([right[0] + 2.002, right[1] + 2.002]))
    assert listed("Depends on", "Needed by") == {"left", "right", "merge"}
    window.key("i")
    window.wait(lambda: window.item == right)


def test_a_graphs_kernel_has_the_lines_that_captured_and_replayed_it(show):
    maker = traces.Maker()
    maker.kernel(maker.queue("stream 1"), "node", traces.MS, 2 * traces.MS, 0, line=50, captured=30)
    window = show(maker)
    window.click(window.place("stream 1", 0.5))
    window.shows(("Captured", "train.py:30"))
    window.shows(("Replayed", "train.py:50"))


def test_two_traces_align_on_a_step_and_get_a_diff(view, ckeprof, tmp_path):
    before = traces.training_loop(slow=None).save(tmp_path / "before.ckeprof")
    faster = traces.training_loop(steps=30, load_ms=1, slow=None)
    merge = [row[0] for row in faster.rows["operation"]][2::3]
    for id in merge:
        row = faster.rows["operation"][id]
        faster.rows["operation"][id] = (*row[:3], row[3] + traces.MS, traces.MS, *row[5:])
    window = view(before, faster.save(tmp_path / "after.ckeprof"))
    window.wait_for_timeline()
    window.click(window.shows("Diff", whole=True))
    window.wait(lambda: window.column("Change")[:1] == ["-1.00 ms"])
    assert window.rows[0]["Kernel"] == "merge"
    window.shows("1.43x faster")
    window.key("ctrl+e")
    window.choose_file("Save", tmp_path / "diff.csv")
    window.shows("Saved")
    with open(tmp_path / "diff.csv") as saved:
        changes = [int(row["step_change_ns"]) for row in csv.DictReader(saved)]
    kernels = ckeprof.json("diff", before, "after.ckeprof")["kernels"]
    assert changes == [row["step_change_ns"] for row in kernels]

    window.key("F8", "Next", "Next")
    window.wait(lambda: [round(sum(bar.values())) for bar in window.ledgers] == [10, 7])
    window.wait(lambda: length(window.selected) > 0 and not window.state["explaining"])
    # `lanes` has the second trace's, whose first kernel comes 1 ms into its step.
    window.click(place(window, "stream 7", 2))
    window.wait(lambda: window.item and window.item[0] - window.selected[0] == approx(1.016))


def test_unlike_steps_say_how_much_work_each_has(view, ckeprof):
    """The fixed run's step is as long, but has twice the work."""
    cases = ckeprof.data / "cases"
    window = view(cases / "terrain-tiles.ckeprof.gz", cases / "terrain-tiles-fixed.ckeprof.gz")
    assert window.shows(" 9 operations")[1] < window.shows(" 18 operations")[1]


def test_a_time_in_a_break_is_not_called_idle(show):
    maker = traces.training_loop()
    # The slow step loads from 80.2 to 94.2 ms.
    maker.rows["capture"] = [(1, 0, 81 * traces.MS), (2, 93 * traces.MS, 100 * traces.MS)]
    window = show(maker)
    window.key("ctrl+0")
    window.wait(lambda: length(window.view) > 100)
    window.drag(window.place("stream 7", 80), window.place("stream 7", 86))
    window.wait(lambda: window.ledgers == [{}])
    window.wait(lambda: sum("not recorded" in text for text in window.texts) == 4)
    assert not window.find("Busy")


def test_the_shorter_of_two_runs_stays_at_its_last_step(view, tmp_path):
    paths = [traces.training_loop(steps).save(tmp_path / f"{steps}.ckeprof") for steps in (12, 6)]
    window = view(*paths)
    window.wait_for_timeline()
    window.key("End")
    window.shows(("Step 8", "12.ckeprof"))
    window.shows(("Step 5", "6.ckeprof"))


def test_one_short_step_has_the_finding_of_its_loop(ckeprof, tmp_path):
    """Its 50 us of host work would not be worth a finding in a run that ended there."""
    maker = traces.Maker()
    queue = maker.queue("stream 7")
    for start in range(0, 5000 * traces.US, 200 * traces.US):
        launch, end = start + 50 * traces.US, start + 200 * traces.US
        maker.range("step", start, end)
        maker.kernel(queue, "solve", launch + 6 * traces.US, end - traces.US, launch)
        maker.call("cudaDeviceSynchronize", launch + 6 * traces.US, end)
    path = maker.save(tmp_path / "app.ckeprof")
    whole, one = (
        ckeprof.json("explain", path, *flags)["devices"][0]
        for flags in ((), ("--from", "1900us", "--to", "2200us"))
    )
    assert one["steps"]["count"] == 1
    assert [finding["cause"] for finding in one["findings"]] == ["host-work"]
    assert one["findings"][0]["predicted_step_ns"] == whole["findings"][0]["predicted_step_ns"]
