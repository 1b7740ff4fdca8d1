"""Small made-up traces whose every figure is known, written straight into the tables."""

import sqlite3
from contextlib import closing
from pathlib import Path

SCHEMA = Path(__file__).resolve().parents[2] / "schema"
MS = 1_000_000
US = 1_000
DEFAULT_STREAM = 2
BLOCKING_STREAM = 4
BLOCK_TIMED = 3
READ, WRITE = 0, 2
PYTHON = 1
IN_GRAPH = 1


class Maker:
    def __init__(self, device_flags=0):
        self.stacks = {}
        self.rows = {
            "meta": [("complete", "1"), ("command", "./app --size 8")],
            "device": [
                (0, "Test GPU", "cuda", "", "NVIDIA", device_flags, 132, 9, 0, 32)
                + (2048, 32, 65536, 233472, 2, None)
            ],
            "process": [(0, 4100, "app", "")],
            "thread": [(0, 0, 4121)],
        }

    def add(self, table, *values):
        """Adds a row behind a new id, and returns that."""
        rows = self.rows.setdefault(table, [])
        rows.append((len(rows), *values))
        return len(rows) - 1

    def queue(self, name, flags=BLOCKING_STREAM):
        return self.add("queue", 0, 0, 1, name, flags, None, None, None)

    def stack(self, line):
        """A line of train.py's step(), called from its main(). None for no line."""
        if line is None or line in self.stacks:
            return self.stacks.get(line)
        stacks = self.rows.setdefault("stack", [])
        names = [self.add("string", text) for text in ("step" if line > 9 else "main", "train.py")]
        frame = self.add("frame", PYTHON, *names, line, self.add("string", ""), 1, None, None, None)
        caller = self.stack(9) if line > 9 else None
        stacks.append((len(stacks) + 1, frame, caller))
        return self.stacks.setdefault(line, len(stacks))

    def accesses(self, reads, writes):
        """Buffers are numbered from 0, and each is an allocation of its own."""
        if not reads and not writes:
            return None
        while len(buffers := self.rows.setdefault("buffer", [])) <= max(*reads, *writes, 0):
            self.add("buffer", len(buffers), 4096, 0, 4096, 0)
        sets = self.rows.setdefault("access_set", [])
        sets.append((len(sets) + 1, 0))
        modes = [(buffer, READ) for buffer in reads] + [(buffer, WRITE) for buffer in writes]
        rows = [(len(sets), *access, place) for place, access in enumerate(modes)]
        self.rows.setdefault("access", []).extend(rows)
        return len(sets)

    def call(self, name, start, end, line=None):
        name = self.add("string", name)
        return self.add("call", name, 0, start, end - start, 0, self.stack(line))

    def range(self, name, start, end):
        self.add("host_range", self.add("string", name), 0, start, end - start)

    def kernel(self, queue, name, start, end, launch=None, blocks=8, **more):
        """`more` has the `line` of the launch, the one that `captured` it, `reads` and `writes`."""
        call = None
        if launch is not None:
            call = self.call("cudaLaunchKernel", launch, launch + 5 * US, more.get("line"))
        known = [row[0] for row in self.rows.get("string", []) if row[1] == name]
        string = known[0] if known else self.add("string", name)
        flags = IN_GRAPH if "captured" in more else 0
        shape = self.add("shape", 0, string, blocks, 1, 1, 128, 1, 1, 16, 0, 0, 0, 0, 0, 0, flags)
        accesses = self.accesses(more.get("reads", []), more.get("writes", []))
        stack = self.stack(more.get("captured"))
        return self.add("operation", queue, shape, start, end - start, call, None, accesses, stack)

    def block(self, kernel, block, sm, start, end):
        self.rows.setdefault("block", []).append((kernel, block, sm, start, end - start))

    def save(self, path):
        with closing(sqlite3.connect(path)) as database, database:
            database.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF;")
            database.executescript("PRAGMA application_id = 0x434b4550; PRAGMA user_version = 4;")
            database.executescript((SCHEMA / "tables.sql").read_text())
            database.executescript((SCHEMA / "views.sql").read_text())
            for table, rows in self.rows.items():
                places = ", ".join("?" * len(rows[0]))
                database.executemany(f"INSERT INTO {table} VALUES ({places})", rows)
        return path


GEMM = "void blas::gemm<float, 128>(float const*, float*)"


def half_overlapped():
    """gemm at 0-4 and 6-10 ms on stream 1, and scale at 2-4 and 8-8.5 ms on stream 2."""
    maker = Maker()
    first, second = maker.queue("stream 1"), maker.queue("stream 2")
    maker.call("cudaInitDevice", 0, 900 * MS)
    zero = 1000 * MS
    maker.range("step", zero - 50 * US, zero + 10 * MS)
    for queue, name, start, end in [
        (first, GEMM, 0, 4000),
        (second, "scale", 2000, 4000),
        (first, GEMM, 6000, 10000),
        (second, "scale", 8000, 8500),
    ]:
        start, end = zero + start * US, zero + end * US
        maker.kernel(queue, name, start, end, launch=start - 8 * US)
    return maker


def default_stream():
    """Four 2 ms kernels on four streams, held apart by empty kernels on the default stream."""
    maker = Maker()
    default = maker.queue("default", DEFAULT_STREAM)
    for i in range(4):
        start, launch = 10 * US + i * 2010 * US, i * 14 * US
        maker.kernel(maker.queue(f"stream {13 + i}"), "spin", start, start + 2 * MS, launch)
        maker.kernel(default, "nop", start + 2003 * US, start + 2006 * US, launch + 7 * US, 1)
    maker.call("cudaDeviceSynchronize", 60 * US, 8060 * US)
    return maker


def many_streams(count=200):
    """A 20 ms kernel on each stream, 128 at once."""
    maker = Maker()
    for i in range(count):
        start = 10 * US + i % 128 * 8 * US + i // 128 * 20 * MS
        maker.kernel(maker.queue(f"stream {i}"), "spin", start, start + 20 * MS, i * 8 * US, 1)
    return maker


def shared_sms(left_blocks=66):
    """`left` on the first 66 SMs for 0-2 ms, and `right` on all 132 for 1-3 ms."""
    maker = Maker(BLOCK_TIMED)
    left = maker.kernel(maker.queue("stream 1"), "left", 0, 2 * MS, blocks=left_blocks)
    right = maker.kernel(maker.queue("stream 2"), "right", MS, 3 * MS, blocks=132)
    for sm in range(132):
        maker.block(right, sm, sm, MS, 3 * MS)
        if sm < 66:
            maker.block(left, sm, sm, 0, 2 * MS)
    return maker


def training_loop(steps=12, load_ms=4, slow=8):
    """Each step loads for 4 ms (14 in the slow one), runs three kernels of 2 ms, and waits.

    The first two kernels share no buffer, and the third reads what they wrote."""
    maker = Maker()
    queue = maker.queue("stream 7")
    start = 0
    for step in range(steps):
        launch = start + (load_ms + 10 * (step == slow)) * MS
        end = launch + 6 * MS + 20 * US
        maker.range(f"ProfilerStep#{step}", start, end)
        maker.range("load", start + US, launch - 2 * US)
        maker.range(f"encode, seq = {step}, op_id = {step}", launch - US, launch + 19 * US)
        for place, (name, reads) in enumerate([("left", [3]), ("right", [3]), ("merge", [0, 1])]):
            ran = launch + 10 * US + place * 2002 * US
            at = launch + place * 10 * US
            maker.kernel(
                queue, name, ran, ran + 2 * MS, at, line=21 + place, reads=reads, writes=[place]
            )
        maker.call("cudaDeviceSynchronize", launch + 30 * US, end, line=41)
        start = end
    return maker
