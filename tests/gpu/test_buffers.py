"""The buffers that CUDA's kernels and transfers are recorded with."""

import subprocess

import pytest
from buffers import UNKNOWN, accesses, passes

pytestmark = pytest.mark.shares_gpu

both_modes = pytest.mark.parametrize("flags", [[], ["--sm"]], ids=["cupti", "sm"])


def record(ckeprof, *scenario, flags=()):
    command = [ckeprof.program("cuda_buffers"), *scenario]
    trace = ckeprof.record(*command, flags=flags)
    assert trace.result.stdout == subprocess.check_output(command, text=True)
    return trace


@both_modes
def test_parameters(ckeprof, flags):
    assert accesses(record(ckeprof, "parameters", flags=flags)) == [
        {(2, 0, 0, "read"), (3, 1024, 0, "write")},
        {(3, 1024, 0, "read"), (2, 0, 0, "write")},
        passes(2, 3, UNKNOWN),
        None,
        passes(3, 2, UNKNOWN),
        None,
        None,
    ]


@both_modes
def test_stored_pointers_textures_and_variables(ckeprof, flags):
    found = accesses(record(ckeprof, "aliases", flags=flags))
    assert found == [None, None, {(2, 0, 0, "write")}, None, None, passes(2, 3)]


@both_modes
def test_kinds_of_memory_and_of_launch(ckeprof, flags):
    trace = record(ckeprof, "memories", flags=flags)
    order = [2, 5, 6, 7, 8, 2]
    assert accesses(trace) == [passes(*order[i : i + 2]) for i in range(5)]
    assert trace.rows(
        "SELECT allocation_bytes / 1024, memory, count(DISTINCT allocation) FROM buffers"
        " WHERE allocation_bytes >= 2048 GROUP BY 1"
    ) == [(2, "device", 2), (5, "managed", 1), (6, "host", 1), (7, "device", 1), (8, "device", 1)]


def test_transfers(ckeprof):
    assert accesses(record(ckeprof, "transfers"), "transfers", "bytes <= 500") == [
        {(2, 4, 100, "write"), (6, 8, 100, "read")},
        {(3, 0, 200, "write"), (2, 16, 200, "read")},
        {(3, 32, 300, "write")},
        {(6, 0, 3 * 512 + 100, "write"), (3, 0, 3 * 256 + 100, "read")},
        None,
    ]


def test_nodes_of_a_graph(ckeprof):
    trace = record(ckeprof, "graph")
    kernels = accesses(trace, where="name NOT LIKE 'memcpy%'")
    assert kernels == 2 * [passes(2, 3), passes(3, 4), passes(2, 4, UNKNOWN)]
    copies = accesses(trace, where="name LIKE 'memcpy%'") + accesses(trace, "transfers", "in_graph")
    assert copies == 2 * [{(2, 0, 1024, "write"), (4, 0, 1024, "read")}]


def test_a_changed_graph_never_has_its_old_buffers(ckeprof):
    assert accesses(record(ckeprof, "graph", "1"), where="name LIKE 'twice%'")[-1] is None


@both_modes
def test_threads(ckeprof, flags):
    found = accesses(record(ckeprof, "threads", "500", flags=flags))
    for kib in range(2, 6):
        assert found.count({(kib, 0, 0, "read"), (kib, 1024, 0, "write")}) == 500


def test_a_handle_that_is_used_again(ckeprof):
    both = passes(2, 3, UNKNOWN)
    assert accesses(record(ckeprof, "reload")) == [both, {(2, 0, 0, "unknown")}, both]


def test_light_records_none(ckeprof):
    trace = record(ckeprof, "parameters", flags=["--light"])
    assert (trace.kernel_count(), trace.rows("SELECT * FROM buffers")) == (7, [])
