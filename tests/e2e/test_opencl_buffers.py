"""The buffers that OpenCL's commands touch, on PoCL."""

import pytest

pytestmark = pytest.mark.usefixtures("only_pocl")

OPERATIONS = (
    "SELECT id, all_accesses, start_ns, call FROM kernels"
    " UNION ALL SELECT id, all_accesses, start_ns, call FROM transfers ORDER BY call, start_ns"
)


def touched(trace, *columns):
    """For each operation in the order of launch, a set of (mode, columns of its buffer)."""
    query = (
        f"SELECT mode, {', '.join(columns)} FROM accesses JOIN buffers ON id = buffer"
        " WHERE operation = ?"
    )
    return [set(trace.rows(query, row[0])) for row in trace.rows(OPERATIONS)]


def places(trace):
    return touched(trace, "allocation_bytes", "offset_bytes", "bytes")


@pytest.fixture
def record(ckeprof):
    def run(*arguments, flags=()):
        trace = ckeprof.record(ckeprof.program("opencl_buffers"), *arguments, flags=flags)
        assert trace.losses() == {}
        assert {row[1] for row in trace.rows(OPERATIONS)} == {None if "--light" in flags else 1}
        return trace

    return run


def directions(behind_macro):
    return [
        {("read", 100), ("write", 200)},
        {("write", 100)},
        {(behind_macro, 100), ("write", 200)},
        {("read", 300), ("write", 400)},
        {("read", 512), ("write", 1024)},
        {("read", 100), ("write", 200)},
    ]


@pytest.mark.parametrize("flags", [(), ("--sm",), ("--anonymous", "--no-stacks")])
def test_directions_come_from_the_source_and_the_flags(record, flags):
    trace = record("directions", "-DX=1", flags=flags)
    assert touched(trace, "bytes") == directions("unknown")
    assert trace.result.stdout == "-DX=1\n"
    assert trace.value("SELECT count(*) FROM buffers") == 6
    assert (0x5ECA7E5000).to_bytes(5, "big") not in trace.path.read_bytes()


@pytest.mark.parametrize("unset", ["LD_PRELOAD", "OPENCL_LAYERS"])
def test_either_route_alone_sees_them(ckeprof, unset):
    trace = ckeprof.record("env", "-u", unset, ckeprof.program("opencl_buffers"), "directions")
    assert touched(trace, "bytes") == directions("unknown")


def test_the_driver_tells_directions_where_the_program_let_it(record):
    trace = record("directions", "-cl-kernel-arg-info", "binary")
    assert touched(trace, "bytes") == directions("read")


def test_a_binary_has_only_the_flags(record):
    trace = record("directions", "-DX=1", "binary")
    assert trace.rows("SELECT topic FROM notices") == [("dependencies",)]
    sets = touched(trace, "bytes")
    assert sets[0] == {("unknown", 100), ("unknown", 200)}
    assert sets[3] == {("read", 300), ("write", 400)}


def test_light_records_no_buffers(record):
    trace = record("host", flags=["--light"])
    assert trace.kernel_count() == 2
    assert trace.value("SELECT count(*) FROM buffers") == 0


def test_clones_references_and_reused_handles(record):
    trace = record("lifetimes")
    assert touched(trace, "bytes") == [
        {("read", 100), ("write", 200)},
        {("write", 200)},
        *[{("read", 100), ("write", 300)}] * 20,
    ]
    assert trace.value("SELECT count(DISTINCT allocation) FROM buffers") == 22


def test_sub_buffers_and_transfers_are_exact(record):
    trace = record("parts")
    assert places(trace) == [
        {("read", 4096, 0, 1024), ("write", 4096, 2048, 512)},
        {("write", 4096, 2064, 32)},
        {("read", 4096, 8, 24), ("write", 4096, 2112, 24)},
        {("read", 4096, 36, 72), ("write", 4096, 2048, 72)},
    ]
    assert trace.value("SELECT count(DISTINCT allocation) FROM buffers") == 1


def test_host_memory_links_the_commands_that_name_it(record):
    trace = record("host")
    assert places(trace) == [
        {("read", 100, 0, 64), ("write", 64, 0, 64)},
        {("read", 16, 0, 16), ("read", 64, 0, 64), ("read", 32, 0, 32), ("write", 200, 8, 112)},
        {("read", 100, 0, 100), ("write", 4096, 0, 4096)},
        {("read", 4096, 0, 1024), ("write", 200, 0, 200)},
        {("read", 512, 0, 512), ("write", 288, 0, 288)},
        {("read", 200, 16, 40), ("write", 40, 0, 40)},
        {("read", 200, 0, 200), ("write", 40, 0, 40)},
        {("write", 200, 16, 40), ("write", 40, 0, 40)},
        {("write", 200, 0, 200), ("write", 40, 0, 40)},
    ]
    assert trace.rows(
        "SELECT count(DISTINCT allocation), memory FROM buffers"
        " WHERE allocation_bytes IN (64, 4096) GROUP BY allocation_bytes"
    ) == [(1, "host"), (1, "host")]


def test_shared_virtual_memory(record):
    trace = record("shared")
    pointers = {("read", 1000, 0, None), ("write", 2000, 128, None)}
    assert places(trace) == [
        pointers,
        pointers | {("unknown", 3000, 0, 3000)},
        {("read", 1000, 16, 24), ("write", 2000, 8, 24)},
        {("write", 1000, 4, 12)},
    ]
    assert trace.rows("SELECT DISTINCT memory FROM buffers") == [("managed",)]


def test_merged_traces_keep_their_buffers_apart(ckeprof, record):
    first, second = record("parts"), record("shared")
    ckeprof.run("import", first.path, second.path, "--anonymous", "-o", "both.ckeprof")
    both = ckeprof.open("both.ckeprof")
    assert places(both) == places(first) + places(second)
    assert both.value("SELECT count(DISTINCT allocation) FROM buffers") == 4
