"""Traces of every format open whole. They and their expected.json are frozen: a later release may
add keys and columns, but must keep giving these."""

import csv
import json

import pytest

TRACES = ["1/cuda", "1/opencl", "1/sm", "2/cuda", "2/opencl", "3/opencl", "3/python"]
TRACES += ["4/cuda", "4/captures"]


@pytest.fixture(params=TRACES)
def frozen(ckeprof, request):
    path = ckeprof.data / f"format-{request.param}.ckeprof"
    expected = json.loads(path.with_name("expected.json").read_text())
    return ckeprof.open(path), expected[path.name]


def test_statistics(frozen):
    trace, expected = frozen
    assert trace.path.parent.name == f"format-{trace.value('PRAGMA user_version')}"
    device = trace.device()
    assert {key: device[key] for key in expected["device"]} == expected["device"]
    assert trace.stats()["complete"]


def test_every_operation_is_read(ckeprof, frozen):
    trace, _ = frozen
    exported = csv.DictReader(
        ckeprof.run("export", trace.path, "--format", "csv").stdout.splitlines()
    )
    columns = ["id", "queue", "launch_ns", "start_ns", "end_ns"]
    listed = ", ".join(columns)
    stored = trace.rows(f"SELECT {listed} FROM kernels UNION ALL SELECT {listed} FROM transfers")
    assert sorted(tuple(int(row[name]) for name in columns) for row in exported) == sorted(stored)


def test_nothing_is_lost_on_the_way_into_todays_format(ckeprof, frozen):
    trace, expected = frozen
    ckeprof.run("import", trace.path, "-o", "today.ckeprof")
    today = ckeprof.open("today.ckeprof")
    numbering = {"id", "queue", "call", "target", "kernel", "stack", "captured_stack"}
    numbering |= {"operation", "buffer", "allocation"}
    for view, count in expected["rows"].items():
        columns = {row[1] for row in trace.rows(f"PRAGMA table_info({view})")}
        assert columns <= {row[1] for row in today.rows(f"PRAGMA table_info({view})")}
        facts = ", ".join(f'"{name}"' for name in sorted(columns - numbering))
        query = f"SELECT {facts} FROM {view} ORDER BY {facts}"
        assert len(today.rows(query)) == count, view
        assert today.rows(query) == trace.rows(query), view


def test_a_finding_keeps_its_site(ckeprof):
    [device] = ckeprof.json("explain", ckeprof.data / "format-3/opencl.ckeprof")["devices"]
    site = device["findings"][0]["site"]
    assert (site["file"], site["line"]) == ("samples/opencl/host-sync.c", 13)


def test_merging_keeps_host_functions_and_migrations_in_place(ckeprof):
    folder = ckeprof.data / "format-2"
    ckeprof.run("import", folder / "opencl.ckeprof", folder / "cuda.ckeprof", "-o", "both.ckeprof")
    origin = "(SELECT value FROM meta WHERE key = 'origin_unix_ns')"
    for query in (
        f"SELECT c.name, q.name, f.tid, f.start_ns + {origin} FROM host_functions f"
        " JOIN calls c ON c.id = f.call JOIN queues q ON q.id = f.queue ORDER BY 4",
        f"SELECT api, pid, start_ns + {origin} FROM migrations JOIN devices ON id = device"
        " ORDER BY 3",
    ):
        alone = ckeprof.open(folder / "cuda.ckeprof").rows(query)
        assert ckeprof.open("both.ckeprof").rows(query) == alone != []
