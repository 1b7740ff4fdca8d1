"""Files of other profilers, made from the samples in tests/data."""

import json
import sqlite3
from contextlib import closing


def execute(path, sql):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(sql)
    return path


def nsight(ckeprof, changes="", name="report.sqlite"):
    return execute(ckeprof.folder / name, (ckeprof.data / "nsight.sql").read_text() + changes)


def write(ckeprof, content, name="profile.json"):
    """Bytes and text as they are, anything else as JSON."""
    if not isinstance(content, bytes):
        text = content if isinstance(content, str) else json.dumps(content)
        content = text.encode(errors="surrogateescape")
    (ckeprof.folder / name).write_bytes(content)
    return ckeprof.folder / name


def event(category, name, start_us, duration_us, pid=0, tid=7, **arguments):
    times = {"ts": start_us, "dur": duration_us}
    return {
        "ph": "X",
        "cat": category,
        "name": name,
        "pid": pid,
        "tid": tid,
        **times,
        "args": arguments,
    }


def imported(ckeprof, *files):
    ckeprof.run("import", *files, "-f", "-o", "imported.ckeprof")
    return ckeprof.open("imported.ckeprof")
