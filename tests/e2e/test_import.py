"""What `ckeprof import` and reading in place make of other profilers' files."""

import gzip
import json
import subprocess
from decimal import Decimal

import pytest
from messages import assert_says, assert_silent_on
from profiles import event, execute, imported, nsight, write

BASE_NS = 9007199254000000
WAITS = """SELECT kind, c.name, q.name, t.start_ns FROM dependencies d JOIN calls c ON c.id = d.call
    LEFT JOIN queues q ON q.id = d.queue LEFT JOIN calls t ON t.id = d.target ORDER BY c.start_ns"""
OVERHEADS = "SELECT kind, name FROM overhead JOIN calls ON calls.id = call"


def test_public_traces_give_the_expected_figures(ckeprof, public_traces):
    files = json.loads((public_traces / "expected.json").read_text())
    assert files
    for name, devices in files.items():
        in_place = ckeprof.json("stats", public_traces / name)
        assert in_place["complete"], name
        assert [{key: found[key] for key in devices[0]} for found in in_place["devices"]] == devices
        trace = imported(ckeprof, public_traces / name)
        assert trace.stats()["devices"] == in_place["devices"]
        launched, kernels = trace.rows("SELECT count(launch_ns), count(*) FROM kernels")[0]
        assert launched >= 0.99 * kernels, name


def test_pytorch(ckeprof):
    trace = imported(ckeprof, ckeprof.data / "pytorch.json")
    assert trace.rows(
        "SELECT name, pid, launch_ns - ?1, start_ns - ?1, end_ns - ?1, blocks, threads_per_block,"
        " registers, shared_bytes, in_graph FROM kernels",
        BASE_NS,
    ) == [
        ("gemm", 41, 750000, 800003, 900007, 8, 128, 64, 1024, 0),
        ("node", 41, 785000, 850000, 870000, None, None, None, None, 1),
        ("orphan", 41, None, 920000, 930000, None, None, None, None, 0),
    ]
    assert trace.rows("SELECT kind, bytes, source_memory, target_memory FROM transfers") == [
        ("fill", 8, None, "device"),
        ("d2h", 4096, "device", "pinned"),
    ]
    assert trace.rows("SELECT name, api, host, sm_count, threads_per_sm FROM devices") == [
        ("Made-up GPU", "cuda", "node", 132, 2048)
    ]
    assert trace.rows("SELECT name, is_default, blocking FROM queues ORDER BY name") == [
        ("stream 20", 0, 0),
        ("stream 24", 0, 0),
        ("stream 7", 1, None),
    ]
    assert trace.rows("SELECT pid, name FROM processes") == [(41, "python3")]
    assert trace.rows("SELECT name FROM ranges") == [("step",), ("aten::mm",)]
    assert trace.rows(WAITS) == [
        ("marker", "cudaEventRecord", "stream 7", None),
        ("queue-wait", "cudaStreamWaitEvent", "stream 20", BASE_NS + 772000),
        ("host-device", "cudaDeviceSynchronize", None, None),
    ]
    assert trace.rows(OVERHEADS) == [(0, "cudaLaunchKernel")]
    assert trace.rows("SELECT * FROM notices") == []


def reordered(text):
    content = json.loads(text, parse_float=Decimal, object_pairs_hook=lambda p: dict(p[::-1]))
    content["traceEvents"].reverse()
    return json.dumps(content, default=str)


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text,
        lambda text: "\r\n" + text.replace("\n", "\r\n"),
        lambda text: text.replace("100.004", "1.00004E+2"),
        lambda text: text.replace('"tid": 41', '"tid": "41"'),
        lambda text: text[text.index("[\n") : text.rindex("]") + 1],
        lambda text: gzip.compress(text[:99].encode()) + gzip.compress(text[99:].encode()),
        reordered,
        lambda text: text[text.index("[\n") : text.rindex("]")],
        lambda text: text[text.index("[\n") : text.rindex("]")] + ",\n",
        lambda text: text.replace("[[8, 8], [8, 8]]", "[NaN, nan, -nan, inf, -inf, Infinity]"),
        lambda text: text.replace('"bytes": 8', '"bytes": 8, "memory bandwidth (GB/s)": inf'),
        lambda text: text.replace("train.py", "\x01\t\n\x1b\udcff"),
        lambda text: text.replace('"gemm"', '"\\u0067emm"'),
        lambda text: gzip.compress(text.encode()) + bytes(512),
    ],
    ids=[
        *("bom", "crlf", "exponent", "text-ids", "bare-array", "gzip", "reordered", "unclosed"),
        *("unclosed-after-comma", "nan", "inf", "control-bytes", "escape", "padded-gzip"),
    ],
)
def test_other_spellings_read_the_same(ckeprof, change):
    clean = ckeprof.data / "pytorch.json"
    changed = write(ckeprof, change(clean.read_text()), "no-telling-name")
    first, second = (ckeprof.run("export", f, "--format", "csv").stdout for f in (clean, changed))
    assert first == second
    assert "gemm" in first


def test_names_and_times_survive_the_borders_of_chunks(ckeprof):
    names = [f'k{n} "a", [b]}} \\ \n é \U0001f680' + "x" * (n % 97) for n in range(30000)]
    events = [event("kernel", name, 1000001 + n, 1234567) for n, name in enumerate(names)]
    trace = imported(ckeprof, write(ckeprof, {"traceEvents": events}))
    assert trace.rows("SELECT name, start_ns, end_ns - start_ns FROM kernels ORDER BY id") == [
        (name, 1000 * (1000001 + n), 1234567000) for n, name in enumerate(names)
    ]


def test_json_through_a_pipe(ckeprof):
    text = (ckeprof.data / "pytorch.json").read_text()
    assert ckeprof.json("stats", "/dev/stdin", input=text)["devices"][0]["kernels"] == 3


def test_old_pytorch_and_rocm(ckeprof):
    events = [
        event("Runtime", "hipLaunchKernel", 1, 1, pid=8, tid="8", correlation=1, stream="0x0"),
        event("Kernel", "k", 5, 1, pid=9, tid="stream 3", correlation=1),
        event("Memcpy", "CopyHostToDevice", 7, 1, pid=9, tid="stream 3"),
    ]
    gpus = [{"id": 0, "name": "AMD GPU", "numSms": 304}]
    trace = imported(ckeprof, write(ckeprof, {"traceEvents": events, "deviceProperties": gpus}))
    assert trace.rows("SELECT id, api, sm_count FROM devices") == [(9, "hip", 304)]
    assert trace.rows("SELECT name, pid FROM queues") == [("stream 3", 8)]
    assert trace.value("SELECT launch_ns FROM kernels") == 1000
    assert trace.value("SELECT kind FROM transfers") == "h2d"


@pytest.mark.parametrize(("call", "default"), [("cudaLaunchKernel", 7), ("hipLaunchKernel", 0)])
def test_a_stream_that_may_be_the_default_is_not_called_non_blocking(ckeprof, call, default):
    events = [event("cuda_runtime", call, 1, 1)]
    events += [event("kernel", "k", 5, 1, stream=stream) for stream in (default, 9)]
    trace = imported(ckeprof, write(ckeprof, events))
    assert trace.rows("SELECT blocking FROM queues ORDER BY name") == [(None,), (0,)]


def test_joined_processes_get_no_guessed_launch(ckeprof):
    calls = [(1, 1), (2, 1), (2, 2)]
    events = [event("cuda_runtime", "launch", 1, 1, pid=p, correlation=c) for p, c in calls]
    events += [event("kernel", "k", 5 * c, 1, correlation=c) for c in (1, 2)]
    trace = imported(ckeprof, write(ckeprof, events))
    assert trace.rows("SELECT pid, launch_ns FROM kernels") == [(1, None), (2, 1000)]
    assert "several processes" in trace.value("SELECT group_concat(message) FROM notices")


def test_untimed_operations_are_counted(ckeprof):
    times = [(5, 1), (0, 0), (None, 1), (5, None), (5, -1), (9e15, 1)]
    stats = ckeprof.json("stats", write(ckeprof, [event("kernel", "k", *pair) for pair in times]))
    assert (stats["complete"], stats["lost"], stats["devices"][0]["kernels"]) == (False, 5, 1)


def test_nsight(ckeprof):
    trace = imported(ckeprof, nsight(ckeprof))
    assert trace.rows(
        "SELECT name, launch_ns, start_ns, end_ns, blocks, shared_bytes, in_graph FROM kernels"
    ) == [
        ("void gemm<8>(float*)", 100, 200, 1000, 8, 1040, 0),
        ("void gemm<8>(float*)", None, 900, 1100, 1, 0, 1),
    ]
    assert trace.rows("SELECT kind, bytes, target_memory FROM transfers") == [
        ("d2h", 4096, "pageable"),
        ("h2d", 65536, None),
        ("fill", 8, "device"),
    ]
    assert trace.rows("SELECT id, name, threads_per_sm, copy_engines FROM devices") == [
        (0, "Big GPU", 2048, 3)
    ]
    assert trace.rows("SELECT name, is_default, blocking, priority, out_of_order FROM queues") == [
        ("stream 13", 0, 1, 0, 0),
        ("stream 14", 0, 0, -1, 0),
        ("stream 9", 1, None, None, 0),
        ("unified memory", 0, 0, None, 1),
    ]
    assert trace.rows("SELECT * FROM processes") == [(50, "app", "CUDA_DEVICE_MAX_CONNECTIONS=4\n")]
    assert b"private" not in trace.path.read_bytes()
    assert trace.rows("SELECT name, tid, end_ns FROM ranges") == [
        ("step", 51, 125),
        ("registered", 51, 1340),
    ]
    assert trace.value("SELECT name FROM calls WHERE start_ns = 160") == "cuMemcpyDtoH_v2"
    assert trace.value("SELECT start_ns FROM calls WHERE failed") == 1330
    assert trace.rows(OVERHEADS) == [(0, "cudaLaunchKernel")]
    assert trace.value("SELECT value FROM meta WHERE key = 'command'") == "app"


@pytest.mark.parametrize("numbered", [True, False])
def test_nsight_waits(ckeprof, numbered):
    older = "".join(
        f"ALTER TABLE CUPTI_ACTIVITY_KIND_{table} DROP COLUMN eventSyncId;"
        for table in ("CUDA_EVENT", "SYNCHRONIZATION")
    )
    assert imported(ckeprof, nsight(ckeprof, "" if numbered else older)).rows(WAITS) == [
        ("marker", "cudaEventRecord", "stream 13", None),
        ("queue-wait", "cudaStreamWaitEvent", "stream 14", 130),
        ("marker", "cudaEventRecord", "stream 13", None),
        ("host-queue", "cudaStreamSynchronize", "stream 14", None),
    ]


def test_nsight_with_almost_nothing(ckeprof):
    report = nsight(ckeprof)
    tables = ckeprof.open(report).rows("SELECT name FROM sqlite_master WHERE name != 'StringIds'")
    changes = "".join(f"DROP TABLE {name};" for (name,) in tables)
    assert ckeprof.json("stats", nsight(ckeprof, changes, "idle.sqlite"))["devices"] == []
    changes += "CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL AS SELECT 5 start, 9 end, 2 shortName;"
    trace = imported(ckeprof, nsight(ckeprof, changes, "bare.sqlite"))
    assert trace.rows("SELECT name, end_ns FROM kernels") == [("gemm", 9)]


def test_nsight_says_what_its_capture_lacks(ckeprof):
    changes = """CREATE TABLE CUPTI_ACTIVITY_KIND_GRAPH_TRACE AS SELECT 5 start;
        CREATE TABLE DIAGNOSTIC_EVENT AS SELECT 2 severity, 'CUDA events were dropped' text;
        DELETE FROM CUPTI_ACTIVITY_KIND_CUDA_EVENT;
        INSERT INTO StringIds VALUES (99, hex(zeroblob(3000000)));"""
    report = nsight(ckeprof, changes)
    assert ckeprof.json("stats", report)["lost"] == 2
    text = ckeprof.run("import", report, "-o", "t.ckeprof").stderr
    for advice in ("--cuda-graph-trace=node", "--cuda-event-trace=true", "were dropped"):
        assert advice in text


def another_rank(ckeprof, gpu):
    """The sample as process 60, begun a microsecond later."""
    changes = f"""UPDATE TARGET_INFO_SESSION_START_TIME SET utcEpochNs = utcEpochNs + 1000;
        UPDATE TARGET_INFO_CUDA_DEVICE SET pid = 60, gpuId = {gpu};
        UPDATE CUPTI_ACTIVITY_KIND_RUNTIME SET globalTid = 60 << 24;
        UPDATE CUPTI_ACTIVITY_KIND_KERNEL SET globalPid = 60 << 24;
        DROP TABLE CUPTI_ACTIVITY_KIND_MEMCPY; DROP TABLE CUPTI_ACTIVITY_KIND_MEMSET;
        DROP TABLE CUPTI_ACTIVITY_KIND_CUDA_EVENT;
        DROP TABLE CUPTI_ACTIVITY_KIND_SYNCHRONIZATION;"""
    return nsight(ckeprof, changes, "rank.sqlite")


@pytest.mark.parametrize(("gpu", "device"), [(1, 0), (0, 1)])
def test_merging_tells_gpus_apart_and_shares_a_clock(ckeprof, gpu, device):
    trace = imported(ckeprof, nsight(ckeprof), another_rank(ckeprof, gpu))
    assert trace.rows("SELECT pid, device, launch_ns, start_ns FROM kernels WHERE blocks = 8") == [
        (50, 0, 100, 200),
        (60, device, 1100, 1200),
    ]


def test_merging_pytorch_files(ckeprof):
    first = ckeprof.data / "pytorch.json"
    text = first.read_text().replace("1700000000000000000", "1700000000001000000")
    later = imported(ckeprof, first, write(ckeprof, text))
    starts = later.rows("SELECT start_ns - ? FROM kernels WHERE name = 'gemm'", BASE_NS)
    assert starts == [(800003,), (1800003,)]
    assert later.rows("SELECT count(*), count(DISTINCT pid) FROM queues") == [(3, 1)]
    assert later.value("SELECT count(*) FROM calls") == 14

    ranks = imported(ckeprof, first, write(ckeprof, text.replace(": 41", ": 42")))
    assert ranks.rows("SELECT count(*), count(DISTINCT device) FROM queues") == [(6, 2)]
    assert_says(ranks.value("SELECT message FROM notices"), "process 42", 0)


@pytest.mark.parametrize(("identity", "devices"), [("bb", 1), ("cc", 2)])
def test_merging_our_own_traces(ckeprof, identity, devices):
    blocks = "INSERT INTO block VALUES (1, 0, 5, 910, 50);"
    first = execute(imported(ckeprof, nsight(ckeprof)).path, blocks).rename(ckeprof.folder / "a")
    changes = f"""UPDATE meta SET value = value + 5000 WHERE key = 'origin_unix_ns';
        UPDATE meta SET value = 0 WHERE key = 'complete';
        INSERT INTO meta VALUES ('exit_status', 3);
        UPDATE process SET pid = 60; UPDATE device SET identity = '{identity}';
        INSERT INTO loss VALUES ('dropped', 2);"""
    second = execute(write(ckeprof, first.read_bytes(), "b"), changes)
    merged = imported(ckeprof, first, second)

    assert merged.value("SELECT count(*) FROM devices") == devices
    queries = [
        f"SELECT {columns}, start_ns - ?1, end_ns - ?1 FROM {view} WHERE pid = ?2 ORDER BY start_ns"
        for view, columns in {
            "kernels": "name, blocks, in_graph, launch_ns - ?1",
            "transfers": "kind, bytes, launch_ns - ?1",
            "calls": "name, tid, failed",
            "ranges": "name, tid",
        }.items()
    ]
    for query in queries:
        expected = ckeprof.open(first).rows(query, 0, 50)
        assert merged.rows(query, 0, 50) == merged.rows(query, 5000, 60) == expected != []
    assert merged.rows(
        "SELECT pid, b.start_ns, k.start_ns FROM blocks b JOIN kernels k ON k.id = kernel"
    ) == [(50, 910, 900), (60, 5910, 5900)]
    assert [row[3] for row in merged.rows(WAITS) if row[0] == "queue-wait"] == [130, 5130]
    assert len(merged.rows(OVERHEADS)) == 2
    assert merged.losses() == {"dropped": 2}
    meta = dict(merged.rows("SELECT * FROM meta"))
    assert (meta["complete"], meta["exit_status"]) == ("0", "3")
    assert meta["origin_unix_ns"] == "1700000000000000000"


def test_figures_come_without_the_notice_of_unrecorded_events(ckeprof):
    wait = event("cuda_runtime", "cudaStreamWaitEvent", 1, 1, pid=9, correlation=1)
    path = write(ckeprof, [wait, event("kernel", "k", 5, 1)])
    explained = ckeprof.run("explain", path).stderr
    assert ckeprof.json("stats", path)["warnings"] == []
    for command in (["stats"], ["check"], ["diff", path], ["export", "--format", "csv"]):
        assert_silent_on(ckeprof.run(*command, path), "enable_cuda_sync_events", unlike=explained)


@pytest.mark.parametrize("source", ["pytorch", "nsight", "own", "own in WAL mode"])
def test_every_format_reads_gzipped_and_from_standard_input(ckeprof, source):
    path = ckeprof.data / "pytorch.json" if source == "pytorch" else nsight(ckeprof)
    if "own" in source:
        path = imported(ckeprof, path).path
    if "WAL" in source:
        execute(path, "PRAGMA journal_mode = WAL")
    expected = ckeprof.run("export", path, "--format", "csv").stdout
    assert expected.count("\n") > 1
    packed = write(ckeprof, gzip.compress(path.read_bytes()), "packed")
    assert ckeprof.run("export", packed, "--format", "csv").stdout == expected
    command = ["export", "-", "--format", "csv"]
    for file in (path, packed):
        with file.open() as redirected:
            assert ckeprof.run(*command, stdin=redirected).stdout == expected
        with subprocess.Popen(["cat", file], stdout=subprocess.PIPE) as cat:
            assert ckeprof.run(*command, stdin=cat.stdout).stdout == expected


def test_nsight_green_contexts_and_host_functions(ckeprof):
    changes = """
        DROP TABLE TARGET_INFO_CUDA_CONTEXT_INFO;
        CREATE TABLE TARGET_INFO_CUDA_CONTEXT_INFO (nullStreamId, processId, contextId,
            parentContextId, isGreenContext, numMultiprocessors);
        INSERT INTO TARGET_INFO_CUDA_CONTEXT_INFO VALUES (9, 50, 1, 0, 0, 0), (20, 50, 2, 1, 1, 16);
        ALTER TABLE CUPTI_ACTIVITY_KIND_KERNEL ADD greenContextId;
        UPDATE CUPTI_ACTIVITY_KIND_KERNEL SET greenContextId = 2 WHERE streamId = 13;
        INSERT INTO StringIds VALUES (20, 'cudaLaunchHostFunc_v10000');
        INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (1350, 1360, 50 << 24 | 51, 20, 20, 0);
        CREATE TABLE CUDA_HOST_CALLBACK (start, end, globalTid, correlationId);
        INSERT INTO CUDA_HOST_CALLBACK VALUES (1400, 1500, 50 << 24 | 52, 20);
        CREATE TABLE CUPTI_ACTIVITY_KIND_GRAPH_HOST_NODE_AND_HOST_LAUNCH (start, end, deviceId,
            contextId, streamId, correlationId, globalPid, graphNodeId);
        INSERT INTO CUPTI_ACTIVITY_KIND_GRAPH_HOST_NODE_AND_HOST_LAUNCH VALUES
            (1400, 1500, 0, 1, 14, 20, 50 << 24, NULL), (1600, 1700, 0, 1, 14, 1, 50 << 24, 5);
    """
    trace = imported(ckeprof, nsight(ckeprof, changes))
    assert trace.rows(
        "SELECT name, partition, partition_sms FROM queues WHERE partition != ''"
    ) == [("stream 13", "green context 2", 16)]
    assert trace.rows(
        "SELECT c.name, q.name, f.tid, f.start_ns, f.end_ns FROM host_functions f"
        " JOIN calls c ON c.id = f.call JOIN queues q ON q.id = f.queue"
    ) == [("cudaLaunchHostFunc", "stream 14", 52, 1400, 1500)]
