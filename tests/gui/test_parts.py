"""The window on a trace that it does not load whole."""

import subprocess

OPERATIONS = 520_000


def test_a_far_part_loads_when_it_comes_into_view(ckeprof, view):
    trace = ckeprof.open("large.ckeprof")
    maker = ckeprof.build / "tests/bench/explain_trace"
    subprocess.run([maker, trace.path, str(OPERATIONS)], check=True)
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
    window.shows("0 found", whole=True)
    left, right = window.state["plot_x"]
    top, _ = window.state["plot_y"]
    window.click((left + 0.03 * (right - left), top - 40))
    window.shows("1 found", whole=True)
    assert window.view[0] < start

    window.key("Return")
    window.shows("1 of 1", whole=True)
