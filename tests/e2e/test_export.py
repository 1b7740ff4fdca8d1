"""`ckeprof export`, with its timeline held against the rules of Chrome trace JSON."""

import csv
import json
import random
from collections import Counter, defaultdict
from decimal import Decimal

from profiles import event, execute, imported, nsight, write

NAMES = ['=cmd|"a",b', "two\nlines", "bell\a\x1b[31m", "bad\udcff", "ядро<é>"]


def csv_rows(ckeprof, path, *flags):
    ckeprof.run("export", path, "-o", "out.csv", *flags)
    with open(ckeprof.folder / "out.csv", newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


class Timeline:
    def __init__(self, ckeprof, path, *flags):
        ckeprof.run("export", path, "--format", "perfetto", "-o", "out.json", *flags)
        text = (ckeprof.folder / "out.json").read_text(encoding="utf-8")
        content = json.loads(text, parse_float=lambda digits: int(Decimal(digits) * 1000))
        self.origin_ns = content["origin_ns"]
        self.events = content["traceEvents"]
        self.slices = [item for item in self.events if item["ph"] == "X"]
        self.tracks = {
            item["tid"]: item["args"]["name"]
            for item in self.events
            if (item["ph"], item["name"]) == ("M", "thread_name")
        }
        self.check_nesting()

    def check_nesting(self):
        open_ends = defaultdict(list)
        for item in sorted(self.slices, key=lambda item: (item["ts"], -item["dur"])):
            assert item["tid"] in self.tracks
            assert item["ts"] >= 0
            ends = open_ends[item["tid"]]
            while ends and ends[-1] <= item["ts"]:
                ends.pop()
            end = item["ts"] + item["dur"]
            assert not ends or item["dur"] == 0 or (item["cat"] == "range" and end <= ends[-1])
            ends.append(end)

    def spans(self, category):
        return sorted(
            (self.origin_ns + item["ts"], self.origin_ns + item["ts"] + item["dur"])
            for item in self.slices
            if item["cat"] == category
        )

    def arrows(self):
        starts = {item["bind_id"]: item for item in self.slices if item.get("flow_out")}
        pairs = [(starts[item["bind_id"]], item) for item in self.slices if item.get("flow_in")]
        assert all(call["ts"] < operation["ts"] for call, operation in pairs)
        return sorted((call["name"], operation["name"]) for call, operation in pairs)

    def counter(self):
        samples = [item for item in self.events if item["ph"] == "C"]
        return [(self.origin_ns + item["ts"], item["args"]["running"]) for item in samples]


def test_csv(ckeprof):
    lines = ckeprof.run("export", nsight(ckeprof), "--format", "csv").stdout.splitlines()
    assert lines == [
        "id,kind,name,device,queue,queue_name,pid,launch_ns,start_ns,end_ns,duration_ns,blocks,"
        "threads_per_block,grid_x,grid_y,grid_z,block_x,block_y,block_z,registers,shared_bytes,"
        "bytes,source_memory,target_memory,channel,in_graph",
        '0,kernel,"void gemm<8>(float*)",0,0,"stream 13",50,100,200,1000,800,8,128,4,2,1,128,1,1,'
        "40,1040,,,,,0",
        '3,h2d,"copy to device",0,3,"unified memory",50,,300,400,100,,,,,,,,,,,65536,,,,0',
        '1,kernel,"void gemm<8>(float*)",0,1,"stream 14",50,,900,1100,200,1,32,1,1,1,32,1,1,'
        "40,0,,,,,1",
        '4,fill,"fill",0,1,"stream 14",50,,1110,1120,10,,,,,,,,,,,8,,device,,0',
        '2,d2h,"copy to host",0,2,"stream 9",50,160,1200,1290,90,,,,,,,,,,,4096,device,pageable,,0',
    ]


def test_filters_choose_and_clip(ckeprof):
    report = nsight(ckeprof)
    flags = ("--kernel", "gemm", "--from", "100ns", "--to", "750ns")
    rows = csv_rows(ckeprof, report, *flags)
    assert [(row["start_ns"], row["end_ns"]) for row in rows] == [("300", "950"), ("900", "950")]
    timeline = Timeline(ckeprof, report, *flags)
    assert timeline.spans("kernel") == [(300, 950), (900, 950)]
    assert timeline.spans("call") == timeline.spans("range") == [(300, 950)]
    assert timeline.spans("copy to device") == timeline.arrows() == []


def test_names_stay_text(ckeprof):
    events = [event("kernel", name, index + 1, 1) for index, name in enumerate(NAMES)]
    path = write(ckeprof, json.dumps(events, ensure_ascii=False))
    assert [row["name"] for row in csv_rows(ckeprof, path)] == [
        "'" + NAMES[0],
        NAMES[1],
        "bell[31m",
        "bad\ufffd",
        NAMES[4],
    ]
    names = [item["name"] for item in Timeline(ckeprof, path).slices if item["cat"] == "kernel"]
    assert names == [name.replace("\udcff", "\ufffd") for name in NAMES]


def test_timeline(ckeprof):
    trace = imported(ckeprof, ckeprof.data / "pytorch.json")
    timeline = Timeline(ckeprof, trace.path)
    for category, view in {"kernel": "kernels", "call": "calls", "range": "ranges"}.items():
        assert timeline.spans(category) == sorted(
            trace.rows(f"SELECT start_ns, end_ns FROM {view}")
        )
    assert timeline.arrows() == [
        ("cudaGraphLaunch", "fill"),
        ("cudaGraphLaunch", "node"),
        ("cudaLaunchKernel", "gemm"),
        ("cudaMemcpyAsync", "copy to host"),
    ]
    assert len({item["tid"] for item in timeline.slices if item["cat"] == "range"}) == 1


def test_whatever_overlaps_is_split(ckeprof):
    generator = random.Random(1)
    events = [
        event(category, "x", generator.randrange(1, 200), generator.randrange(30), correlation=n)
        for category in ("kernel", "cuda_runtime", "user_annotation")
        for n in range(1, 301)
    ]
    timeline = Timeline(ckeprof, write(ckeprof, events))
    assert Counter(item["cat"] for item in timeline.slices if item["cat"] != "finding") == {
        "kernel": 300,
        "call": 300,
        "range": 300,
    }
    assert 100 < len(timeline.arrows()) < 200

    spans = timeline.spans("kernel")
    levels = [(t, sum(start <= t < end for start, end in spans)) for t in range(0, 240000, 1000)]
    changes = [now for before, now in zip(levels, levels[1:], strict=False) if now[1] != before[1]]
    assert timeline.counter() == changes
    lanes = {item["tid"] for item in timeline.slices if item["cat"] == "kernel" and item["dur"]}
    assert len(lanes) == max(level for _, level in levels)


def test_blocks_get_lanes_by_sm(ckeprof):
    trace = imported(ckeprof, nsight(ckeprof))
    blocks = "(0, 0, 5, 210, 500), (0, 1, 5, 220, 700), (0, 2, 5, 710, 90), (1, 0, 130, 900, 99)"
    timeline = Timeline(ckeprof, execute(trace.path, f"INSERT INTO block VALUES {blocks}"))
    assert [
        (timeline.tracks[item["tid"]], item["name"], item["args"]["block"])
        for item in timeline.slices
        if item["cat"] == "block"
    ] == [
        ("SM 005", "gemm", 0),
        ("SM 005 (2)", "gemm", 1),
        ("SM 005", "gemm", 2),
        ("SM 130", "gemm", 0),
    ]


def test_steps_can_be_named_and_stay_inside_a_window(ckeprof):
    path = ckeprof.data / "cases" / "halo-exchange.ckeprof.gz"
    flags = ("--step", "iteration", "--from", "10ms")
    rows = ckeprof.json("stats", path, "--by", "step", *flags)["rows"]
    steady = [(r["start_ns"], r["start_ns"] + r["step_ns"]) for r in rows if r["phase"] == "steady"]
    assert Timeline(ckeprof, path, *flags).spans("step") == steady != []


def test_a_trace_without_gpu_work(ckeprof):
    path = write(ckeprof, {"schemaVersion": 1, "traceEvents": []})
    assert csv_rows(ckeprof, path) == Timeline(ckeprof, path).events == []
    assert "no GPU work" in ckeprof.run("import", path, "-o", "t.ckeprof").stderr


def test_a_gz_name_gets_no_plain_text(ckeprof):
    trace = ckeprof.data / "h200-sm.ckeprof"
    result = ckeprof.run("export", trace, "--format", "csv", "-o", "x.csv.gz", status=2)
    assert "| gzip" in result.stderr
    assert not (ckeprof.folder / "x.csv.gz").exists()
