"""AMD's rocprofv3, as JSON and as rocpd. The two samples in tests/data describe one run."""

import gzip
import json
from collections import Counter

import pytest
from messages import assert_says
from profiles import execute, imported, write

WAITS = """SELECT kind, c.name, q.name, t.name FROM dependencies d JOIN calls c ON c.id = d.call
    LEFT JOIN queues q ON q.id = d.queue LEFT JOIN calls t ON t.id = d.target ORDER BY c.start_ns"""


def sample(ckeprof):
    return json.loads((ckeprof.data / "rocprof.json").read_text())["rocprofiler-sdk-tool"][0]


def results(ckeprof, *processes, name="results.json"):
    return write(ckeprof, {"rocprofiler-sdk-tool": processes}, name)


def rocpd(ckeprof, changes="", name="results.db"):
    return execute(ckeprof.folder / name, (ckeprof.data / "rocpd.sql").read_text() + changes)


def sorted_keys(ckeprof):
    return write(ckeprof, json.dumps({"rocprofiler-sdk-tool": [sample(ckeprof)]}, sort_keys=True))


@pytest.mark.parametrize("make", [lambda c: c.data / "rocprof.json", sorted_keys, rocpd])
def test_kernels_copies_calls_and_ranges(ckeprof, make):
    trace = imported(ckeprof, make(ckeprof))
    assert trace.rows(
        "SELECT name, device, launch_ns, start_ns, end_ns, grid_x, grid_y, threads_per_block,"
        " registers, shared_bytes, channel FROM kernels"
    ) == [
        ("gemm(float*)", 1, 100000, 200000, 1000000, 4, 2, 128, 48, 1024, 2),
        ("gemm(float*)", 1, 150000, 1002000, 1800000, 1, 1, 64, 48, 0, 3),
    ]
    assert trace.rows("SELECT kind, bytes, device, launch_ns FROM transfers") == [
        ("d2h", 4096, 1, 1810000),
        ("p2p", 8, 1, None),
    ]
    assert trace.rows("SELECT id, name, api, host, sm_count, threads_per_sm FROM devices") == [
        (1, "Made-up GPU", "hip", "node", 304, 2048)
    ]
    assert trace.rows("SELECT name FROM queues WHERE is_default") == [("stream 0",)]
    assert trace.rows("SELECT DISTINCT pid, tid FROM calls") == [(50, 51)]
    assert trace.value("SELECT count(*) FROM calls") == 6
    assert trace.rows("SELECT name, start_ns, end_ns FROM ranges ORDER BY start_ns") == [
        ("step", 90000, 1910000),
        ("ncclAllReduce", 148000, 157000),
    ]
    assert trace.rows(WAITS) == [
        ("marker", "hipEventRecord", "stream 1", None),
        ("queue-wait", "hipStreamWaitEvent", "stream 2", "hipEventRecord"),
        ("host-queue", "hipStreamSynchronize", "stream 2", None),
    ]
    assert trace.stats()["complete"]
    assert b"private" not in trace.path.read_bytes()
    assert b"/home/me" not in trace.path.read_bytes()
    [device] = ckeprof.json("explain", trace.path)["devices"]
    assert device["findings"][0]["cause"] == "event-wait"


def test_rocpd_gives_the_rank(ckeprof):
    assert imported(ckeprof, rocpd(ckeprof)).rows("SELECT pid, rank FROM ranks") == [(50, 3)]


def test_a_handle_that_is_used_again_is_another_stream(ckeprof):
    process = sample(ckeprof)
    process["strings"]["buffer_records"][2]["operations"].append("hipStreamDestroy")
    calls = process["buffer_records"]["hip_api"]
    times = {"start_timestamp": 136000, "end_timestamp": 137000, "correlation_id": {"internal": 77}}
    calls.append(calls[1] | times | {"operation": 5})
    text = json.dumps({"rocprofiler-sdk-tool": [process]}).replace("0xb0", "0xa0")
    waits = imported(ckeprof, write(ckeprof, text)).rows(WAITS)
    assert [queue for _, _, queue, _ in waits] == ["stream 1", "stream 2", "stream 2"]


def test_without_streams_hardware_queues_stand_in(ckeprof):
    process = sample(ckeprof)
    records = process["buffer_records"]
    for record in records["kernel_dispatch"] + records["memory_copy"]:
        del record["stream_id"]
    trace = imported(ckeprof, results(ckeprof, process))
    assert trace.rows("SELECT q.name FROM kernels JOIN queues q ON q.id = queue") == [
        ("stream 2",),
        ("stream 3",),
    ]
    assert_says(" ".join(trace.stats()["warnings"]), "hardware queues")


def test_a_missing_kernel_is_lost_unless_its_launch_failed(ckeprof):
    process = sample(ckeprof)
    del process["buffer_records"]["kernel_dispatch"][0]
    assert ckeprof.json("stats", results(ckeprof, process))["lost"] == 1
    process["buffer_records"]["hip_api"][1]["retval"]["uint64_t_retval"] = 9
    assert ckeprof.json("stats", results(ckeprof, process))["lost"] == 0


def test_counters_are_said_to_serialise(ckeprof):
    process = sample(ckeprof)
    process["callback_records"]["counter_collection"] = [{"records": []}]
    counted = rocpd(ckeprof, "INSERT INTO rocpd_pmc_event_a1 VALUES (201, 1)")
    for path in (results(ckeprof, process), counted):
        assert_says(" ".join(ckeprof.json("stats", path)["warnings"]), "--pmc")


def test_the_processes_of_a_host_share_its_clock_and_its_gpus(ckeprof):
    other = sample(ckeprof)
    other["metadata"]["pid"] = 60
    second_set = (ckeprof.data / "rocpd.sql").read_text().replace("_a1", "_b2")
    merged = rocpd(ckeprof, second_set.replace("(50, 50,", "(60, 60,"), "merged.db")
    for files in (
        [rocpd(ckeprof), results(ckeprof, other)],
        [results(ckeprof, sample(ckeprof), other, name="both.json")],
        [merged],
    ):
        trace = imported(ckeprof, *files)
        assert trace.rows("SELECT pid, launch_ns FROM kernels WHERE start_ns = 200000") == [
            (50, 100000),
            (60, 100000),
        ]
        assert trace.device()["kernel_overlap_ns"] == 1598000


def test_a_folder_passes_over_the_settings_and_reads_a_run_once(ckeprof):
    results(ckeprof, {"metadata": sample(ckeprof)["metadata"]}, name="50_config.json")
    results(ckeprof, sample(ckeprof), name="50_results.json")
    write(ckeprof, {"accuracy": 1}, "eval_results.json")
    rocpd(ckeprof, name="50_results.db")
    assert len(ckeprof.json("stats", ".")) == 1


def changed(old, new):
    return lambda c: write(c, (c.data / "rocprof.json").read_text().replace(old, new))


BAD_FILES = {
    "cut short": lambda c: write(c, (c.data / "rocprof.json").read_text()[:3000]),
    "start_timestamp": changed('"start_timestamp": 200000', '"start_timestamp": "2,0"'),
    "agent": changed('"agent_id": {"handle": 902}', '"agent_id": {"handle": 1}'),
    "version 4": lambda c: rocpd(c, "UPDATE rocpd_metadata_a1 SET value = '4.0.0'"),
    "rocpd_region": lambda c: rocpd(c, "DROP TABLE rocpd_region_a1"),
    "0 processes": lambda c: rocpd(c, "DELETE FROM rocpd_info_process_a1"),
    "clocks": lambda c: results(
        c, sample(c), sample(c) | {"metadata": {"node": {"hostname": "b"}}}
    ),
}


@pytest.mark.parametrize("words", BAD_FILES)
def test_bad_files_are_refused(ckeprof, words):
    path = BAD_FILES[words](ckeprof)
    assert_says(ckeprof.run("stats", path, status=2).stderr, path.name, words)


def test_a_public_file_equals_a_calculation_from_its_records(ckeprof, public_traces):
    path = public_traces / "tracelens-rocprofv3-mi350x.json.gz"
    if not path.exists():
        pytest.skip(f"{path} is missing")
    [process] = json.loads(gzip.decompress(path.read_bytes()))["rocprofiler-sdk-tool"]
    names = {s["kernel_id"]: s["formatted_kernel_name"] for s in process["kernel_symbols"]}
    counts, totals, changes, levels = Counter(), Counter(), Counter(), Counter()
    for kernel in process["buffer_records"]["kernel_dispatch"]:
        name = names[kernel["dispatch_info"]["kernel_id"]]
        counts[name] += 1
        totals[name] += kernel["end_timestamp"] - kernel["start_timestamp"]
        changes.update({kernel["start_timestamp"]: 1})
        changes.subtract({kernel["end_timestamp"]: 1})
    times = sorted(changes)
    running = 0
    for start, end in zip(times, times[1:], strict=False):
        running += changes[start]
        levels[running] += end - start

    stats = ckeprof.json("stats", path, "--by", "kernel")
    assert stats["complete"]
    assert {row["name"]: row["count"] for row in stats["rows"]} == counts
    assert {row["name"]: row["total_ns"] for row in stats["rows"]} == totals
    assert dict(enumerate(stats["devices"][0]["levels_ns"])) == levels
