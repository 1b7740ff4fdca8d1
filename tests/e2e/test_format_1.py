"""Traces of format 1 open whole. They and expected.json are frozen: a later release may add keys
and columns, but must keep giving these."""

import csv
import json

import pytest

NAMES = ["cuda.ckeprof", "opencl.ckeprof", "sm.ckeprof"]


@pytest.fixture(params=NAMES)
def frozen(ckeprof, request):
    folder = ckeprof.data / "format-1"
    expected = json.loads((folder / "expected.json").read_text())
    return ckeprof.open(folder / request.param), expected[request.param]


def test_statistics(frozen):
    trace, expected = frozen
    assert trace.value("PRAGMA user_version") == 1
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
    numbering = {"id", "queue", "call", "target", "kernel"}
    for view, count in expected["rows"].items():
        columns = {row[1] for row in trace.rows(f"PRAGMA table_info({view})")}
        assert columns <= {row[1] for row in today.rows(f"PRAGMA table_info({view})")}
        facts = ", ".join(f'"{name}"' for name in sorted(columns - numbering))
        query = f"SELECT {facts} FROM {view} ORDER BY {facts}"
        assert len(today.rows(query)) == count, view
        assert today.rows(query) == trace.rows(query), view
