"""The stacks and buffers that the CUDA collector takes in callbacks, without a GPU."""

import platform
import sys

import pytest
from buffers import accesses, passes
from machine import ROOT
from sites import place, sites

pytestmark = pytest.mark.skipif(
    platform.machine() != "x86_64", reason="only on x86-64 does the collector subscribe to CUPTI"
)


def test_arguments(feed):
    assert accesses(feed("init resources allocate arguments")) == [
        {(1, 0, 0, "read"), (2, 16, 0, "write")},
        {(3, 0, 0, "unknown"), (1, 8, 0, "unknown")},
        None,
        passes(2, 3),
        {(1, 0, 0, "read")},
        None,
    ]


def test_pointers_that_the_driver_did_not_read_are_not_read(feed):
    one = {(2, 0, 0, "unknown")}
    assert accesses(feed("init resources allocate bad_pointers")) == [one, one, None]


def test_nodes_keep_their_line_and_their_buffers_until_the_graph_changes(feed):
    trace = feed("init resources allocate capture_graph replay_graphs")
    copy = {(3, 0, 100, "write"), (2, 4, 100, "read")}
    assert accesses(trace) == [passes(1, 2), copy, None, None]
    stacks = [
        stack for (stack,) in trace.rows("SELECT captured_stack FROM kernels ORDER BY start_ns")
    ]
    assert stacks[:2] == stacks[2:]
    assert stacks[0] != stacks[1]
    assert trace.rows("SELECT count(*) FROM frames WHERE function = 'capture_graph'") == [(2,)]


@pytest.mark.parametrize(
    ("flags", "has_stacks", "has_buffers"),
    [([], True, True), (["--no-stacks"], False, True), (["--light"], False, False)],
)
def test_flags(feed, flags, has_stacks, has_buffers):
    trace = feed("init resources allocate arguments", flags)
    launches = trace.value("SELECT count(*) FROM frames WHERE function = 'call_launch'")
    assert (launches > 0, accesses(trace)[0] is not None) == (has_stacks, has_buffers)


def test_the_autograd_thread_continues_with_the_line_that_started_the_pass(ckeprof, fake_cupti):
    package = ckeprof.folder / "site-packages/torch/autograd"
    package.mkdir(parents=True)
    (package / "graph.py").write_text(
        "def _engine_run_backward(ask, question, work):\n    ask(*question)\n    work()\n"
    )
    program = ROOT / "tests/programs/stacks/backward.py"
    environment = {"PYTHONPATH": str(package.parents[1])}
    trace = ckeprof.record(sys.executable, "-B", program, fake_cupti, env=environment)
    outermost = (
        "SELECT tid, line FROM calls JOIN frames USING (stack)"
        " WHERE function = '<module>' AND tid > 1 ORDER BY tid"
    )
    # Thread 4 is not the engine's, and 5 works while two different lines wait for a pass.
    assert trace.rows(outermost) == [
        (2, place("first", program)[1]),
        (3, place("second", program)[1]),
    ]
    assert None not in sites(trace, "SELECT stack FROM calls")
