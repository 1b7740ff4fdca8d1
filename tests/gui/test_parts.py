"""The window on a trace that it does not load whole."""

import subprocess

import pytest

OPERATIONS = 520_000


@pytest.fixture
def trace(ckeprof):
    trace = ckeprof.open("large.ckeprof")
    maker = ckeprof.build / "tests/bench/explain_trace"
    subprocess.run([maker, trace.path, str(OPERATIONS)], check=True)
    return trace


def test_a_far_part_loads_when_it_comes_into_view(trace, view):
    # It is found only once its part is loaded, and the sample never has the first operations.
    trace.alter(
        "INSERT INTO string SELECT max(id) + 1, 'needle' FROM string;"
        "INSERT INTO host_range SELECT NULL, (SELECT max(id) FROM string), 0, start_ns, 1000000"
        " FROM operation WHERE id = 100"
    )
    window = view(trace.path)
    window.wait_for_timeline()
    assert window.find(str(OPERATIONS))
    start, end = window.view
    assert end - start < 10, "it opens on one step"

    window.key("ctrl+f")
    window.type("needle")
    window.shows("0 in the sample", whole=True)
    left, right = window.state["plot_x"]
    window.click((left + 0.03 * (right - left), window.state["steps_y"][1] - 3))
    window.shows("1 in the sample", whole=True)
    assert window.view[0] < window.selected[0] < window.selected[1] < window.view[1] < start
    assert window.selected[1] - window.selected[0] == pytest.approx(end - start, rel=0.1)

    window.key("Return")
    window.shows("1 of 1")


def test_a_break_outside_the_loaded_part_does_not_look_idle(trace, view):
    at = trace.value("SELECT start_ns FROM call WHERE id = 1000")
    apart = 100 * 10**9
    trace.alter(
        "DELETE FROM time_index; DELETE FROM outline_total;"
        f"UPDATE operation SET start_ns = start_ns + {apart} WHERE call >= 1000;"
        f"UPDATE call SET start_ns = start_ns + {apart} WHERE id >= 1000;"
        f"INSERT INTO capture VALUES (1, 0, {at}), (2, {at + apart}, {apart})"
    )
    window = view(trace.path)
    window.wait_for_timeline()
    window.key("ctrl+0")
    window.wait(lambda: window.view[0] < 0)
    x, y = window.place(list(window.lanes)[-1], 50_000)
    window.wait(lambda: window.pixel((x + 3, y)) != (255, 255, 255))
    strip = window.screenshot().crop((x - 50, y, x + 50, y + 1))
    assert (255, 255, 255) not in [colour for _, colour in strip.getcolors()]


def test_a_fix_asked_for_at_once_stays_with_the_new_step(trace, view):
    """With two large traces, E comes before the step's findings do."""
    window = view(trace.path, trace.path)
    window.wait_for_timeline()
    window.xdotool("key", "--delay", 0, "bracketright", "e")
    window.wait(lambda: window.selected[0] < window.selected[1])
    window.wait_for_timeline()
    assert window.view[0] < window.selected[0] < window.selected[1] < window.view[1]
