"""The stacks and buffers that the CUDA collector takes in callbacks, without a GPU."""

import platform
import sys

import pytest
from buffers import accesses, passes
from machine import ROOT
from sites import place

TRACER = 2

pytestmark = pytest.mark.skipif(
    platform.machine() != "x86_64", reason="only on x86-64 does the collector subscribe to CUPTI"
)


def test_arguments(feed):
    assert accesses(feed("init resources allocate arguments")) == [
        {(1, 0, 0, "read"), (2, 16, 0, "write")},
        {(3, 0, 0, "unknown"), (1, 8, 0, "unknown")},
        None,
        passes(2, 3),
        None,  # it writes nothing that its arguments show
        None,
    ]


@pytest.mark.parametrize(
    ("steps", "aliased"),
    [
        ("upload_numbers", None),
        ("upload_struct", 1),
        ("upload_to_variable", 2),
        ("make_textures", 3),
        ("upload_struct make_textures allocate", None),
        ("upload_struct allocate upload_struct", 1),
    ],
)
def test_users_of_memory_that_a_stored_pointer_or_a_texture_aliases(feed, steps, aliased):
    assert accesses(feed(f"init resources allocate {steps} pass_each")) == [
        None if kib == aliased else {(kib, 0, 0, "read"), (kib, 512, 0, "write")}
        for kib in (1, 2, 3)
    ]


def test_pointers_that_the_driver_did_not_read_are_not_read(feed):
    one = {(2, 0, 0, "unknown")}
    assert accesses(feed("init resources allocate bad_pointers")) == [one, one, None]


def test_a_first_look_at_a_kernel_is_the_tracers_time(feed):
    trace = feed("init resources slow_kernel")
    [(kind, duration_ns)] = trace.rows("SELECT kind, duration_ns FROM overhead WHERE thread >= 0")
    assert kind == TRACER
    assert duration_ns >= 50_000_000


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


def test_launches_that_repeat_keep_their_own_lines(feed):
    trace = feed("init resources allocate arguments allocate arguments")
    lines = trace.rows(
        "SELECT line FROM calls JOIN frames USING (stack)"
        " WHERE name = 'cudaLaunchKernel' AND function = 'arguments' ORDER BY id"
    )
    assert len(set(lines)) == 6
    assert lines == 2 * sorted(set(lines))


AUTOGRAD = """
def _make_grads(call, announcement):
    if announcement:
        call(*announcement)

def _engine_run_backward(call, hint, work):
    call(*hint)
    work()

def backward(call, announcement, hint, work):
    _make_grads(call, announcement)
    _engine_run_backward(call, hint, work)
"""


def test_the_autograd_thread_continues_with_the_line_that_started_the_pass(ckeprof, fake_cupti):
    package = ckeprof.folder / "site-packages/torch/autograd"
    package.mkdir(parents=True)
    (package / "__init__.py").write_text(AUTOGRAD)
    program = ROOT / "tests/programs/stacks/backward.py"
    environment = {"PYTHONPATH": str(package.parents[1])}
    trace = ckeprof.record(sys.executable, "-B", program, fake_cupti, env=environment)
    outermost = (
        "SELECT tid, line FROM calls JOIN frames USING (stack)"
        " WHERE function = '<module>' AND tid != 3 ORDER BY tid"
    )
    # Thread 5 is not the engine's, and 6 works while two different lines wait for a pass.
    labels = {1: "first", 2: "second", 4: "third"}
    assert trace.rows(outermost) == [(tid, place(labels[tid], program)[1]) for tid in labels]
    assert trace.value("SELECT count(stack) FROM calls") == 6
