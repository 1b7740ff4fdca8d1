"""`ckeprof explain` on recordings from a GPU, live on PoCL, and on other profilers' files."""

import gzip
import re
import sys

import pytest
import scenarios
from messages import assert_says, assert_silent_on
from profiles import event, write
from scenarios import causes, explain, ledger

# Long enough to dwarf the scheduler's delays on a busy machine.
LONG_KERNELS = ("--queues=2", "--microseconds=150000")
DEVICE_CPU = 1 << 2
# The title of a finding.
NUMBERED = re.compile(r"^ *\d+\. (.*)", re.MULTILINE)


def kept(ckeprof, name):
    return gzip.decompress((ckeprof.data / "explain" / f"{name}.gz").read_bytes())


def recording(ckeprof, name):
    (ckeprof.folder / f"{name}.ckeprof").write_bytes(kept(ckeprof, f"{name}.ckeprof"))
    return ckeprof.open(f"{name}.ckeprof")


@pytest.mark.parametrize("name", scenarios.SAMPLES)
def test_recorded_sample(ckeprof, name):
    trace, fixed = recording(ckeprof, name), recording(ckeprof, f"{name}-fixed")
    scenarios.check_sample(name, trace, fixed)


@pytest.mark.parametrize("name", scenarios.SCENARIOS)
def test_recorded_scenario(ckeprof, name):
    scenarios.check_scenario(name, recording(ckeprof, name))


@pytest.mark.parametrize("name", ["streaming", "small-upload"])
def test_warm_up_on_a_slow_host_is_not_blamed(ckeprof, name):
    scenarios.check_scenario(name, recording(ckeprof, f"{name}-slow-host"))


def test_the_tracers_time_does_not_make_a_small_gain_worth_a_finding(ckeprof):
    scenarios.check_scenario("small-upload", recording(ckeprof, "small-upload-slow-tracer"))


@pytest.mark.parametrize(
    "cause", ["hardware-queue", "lazy-load", "event-wait", "default-stream", "launch-blocking"]
)
def test_less_evidence_makes_a_cause_only_likely(ckeprof, cause):
    """Takes from a recording what an export of Nsight Systems may lack."""
    trace = recording(ckeprof, f"cuda-{cause}")
    trace.alter("""
        UPDATE operation SET channel = NULL;
        UPDATE process SET environment = NULL;
        UPDATE queue SET flags = flags & ~12;
        UPDATE sync SET target = NULL, event = NULL;
        UPDATE meta SET value = 'nsight-systems' WHERE key = 'source';
        DELETE FROM meta WHERE key = 'mode';
        DELETE FROM overhead;""")
    top = explain(trace)["findings"][0]
    assert (top["cause"], top["confidence"]) == (cause, "likely")


@pytest.mark.parametrize(
    ("api", "flags", "cost"),
    [("cuda", 0, "2.00 us"), ("opencl", 0, "4.00 us"), ("opencl", DEVICE_CPU, "1.00 us")],
)
def test_the_tracers_share_is_that_of_the_api_and_device(ckeprof, api, flags, cost):
    trace = recording(ckeprof, "cuda-launch-bound")
    trace.alter("UPDATE call SET duration_ns = 6000 WHERE id IN (SELECT call FROM operation)")
    trace.alter(f"UPDATE device SET api = '{api}', flags = {flags}")
    assert_says(explain(trace)["findings"][0]["evidence"], "tracer", cost)


def test_recorded_occupancy(ckeprof):
    scenarios.check_occupancy(recording(ckeprof, "occupancy"), kept(ckeprof, "occupancy.txt"))


def test_recorded_training_loop(ckeprof):
    scenarios.check_training(recording(ckeprof, "training"))


def test_the_text_has_what_the_json_has(ckeprof):
    trace = recording(ckeprof, "cuda-default-stream")
    [finding] = explain(trace)["findings"]
    assert_says(finding["evidence"], "3 kernels", "`nop`", "default stream")
    assert_says(finding["where"], f"thread {finding['worst']['tid']}")
    assert_says(finding["fix"], "cudaStreamNonBlocking")
    assert_says(finding["estimate"], "estimate", "independent")
    text = ckeprof.run("explain", trace.path).stdout
    assert_says(text, *(finding[part] for part in ("evidence", "where", "fix", "estimate")))
    [title] = NUMBERED.findall(text)
    assert_says(title, "default-stream", "proven")
    assert "100%" in text.splitlines()[-1]

    fixed = ckeprof.run("explain", recording(ckeprof, "cuda-default-stream-fixed").path).stdout
    assert "overlaps well" in fixed and not NUMBERED.search(fixed)
    assert_silent_on(fixed, "Fix:", unlike=text)


@pytest.mark.parametrize("flags", [("--from", "1.04s"), ("--range", "step 5")])
def test_a_filter_leaves_the_start_up_out_of_every_figure(ckeprof, flags):
    trace = recording(ckeprof, "training")
    device = explain(trace, *flags)
    assert device["span_ns"] == trace.device(*flags)["span_ns"] < 0.08e9
    assert device["steps"]["step_ns"] == pytest.approx(15e6, rel=0.15)
    assert 0.5 < device["findings"][0]["predicted_span_ns"] / device["span_ns"] < 1
    whole = ckeprof.run("explain", trace.path)
    assert_silent_on(ckeprof.run("explain", trace.path, *flags), "1.11 s", unlike=whole)


@pytest.mark.parametrize(
    ("name", "flags", "phase"),
    [
        ("cases/pytorch-hidden_sync", [], "start-up"),
        ("cases/pytorch-hidden_sync", ["--from", "1ms"], "start-up"),
        ("cases/pytorch-hidden_sync", ["--from", "220ms"], "lead-in"),
        ("windowed", ["--capture", "1"], "lead-in"),
    ],
)
def test_a_cut_step_is_no_start_up(ckeprof, name, flags, phase):
    path = ckeprof.data / f"{name}.ckeprof.gz"
    [device] = ckeprof.json("explain", path, *flags)["devices"]
    assert (device["steps"]["start_up_ns"] is None) == (phase == "lead-in")
    assert ("start-up" in ckeprof.run("explain", path, *flags).stdout) == (phase == "start-up")
    table = ckeprof.run("stats", path, "--by", "step", "--format", "csv", *flags).stdout
    assert phase in table.splitlines()[1]


def test_a_setting_that_is_already_made_is_not_advised(ckeprof):
    trace = recording(ckeprof, "cuda-hardware-queue")
    assert "CUDA_DEVICE_MAX_CONNECTIONS" in explain(trace)["findings"][0]["fix"]
    trace.alter("UPDATE process SET environment = 'CUDA_DEVICE_MAX_CONNECTIONS=32'")
    assert "CUDA_DEVICE_MAX_CONNECTIONS" not in explain(trace)["findings"][0]["fix"]


def test_host_functions_without_their_records_promise_nothing(ckeprof):
    """Format 1 has only the calls that enqueued them."""
    trace = recording(ckeprof, "cuda-host-function")
    trace.alter("DELETE FROM host_function")
    [finding] = explain(trace)["findings"]
    assert (finding["cause"], finding["confidence"]) == ("host-function", "likely")
    assert finding["predicted_step_ns"] is None


@pytest.mark.parametrize(("synchronises", "confidence"), [(True, "proven"), (False, "likely")])
def test_a_profile_of_launches_alone_proves_no_free_host(ckeprof, synchronises, confidence):
    events = []
    for i in range(1, 21):
        events += [
            event("cuda_runtime", "cudaLaunchKernel", 100 * i, 4, pid=9, correlation=i),
            event("kernel", "k", 100 * i + 6, 2, correlation=i),
        ]
    if synchronises:
        events.append(
            event("cuda_runtime", "cudaDeviceSynchronize", 2100, 5, pid=9, correlation=99)
        )
    [finding] = explain(ckeprof.open(write(ckeprof, events)))["findings"]
    assert (finding["cause"], finding["confidence"]) == ("launch-bound", confidence)


def test_an_unexplained_wait_in_a_profile_points_at_the_profile(ckeprof):
    events = [
        event("cuda_runtime", "cudaLaunchKernel", 10 * i, 4, pid=9, correlation=i) for i in (1, 2)
    ] + [event("kernel", "k", start, 2, correlation=i) for i, start in ((1, 16), (2, 90000))]
    text = ckeprof.run("explain", write(ckeprof, events)).stdout
    assert NUMBERED.findall(text) == ["unexplained"]
    assert_says(text, "profile", "lack")


def test_operations_name_their_blockers(ckeprof):
    trace = recording(ckeprof, "cuda-event-wait")
    operations = explain(trace, "--operations")["operations"]
    ids = [each for (each,) in trace.rows("SELECT id FROM kernels ORDER BY start_ns")]
    assert [each["id"] for each in operations] == ids
    assert [each["blocker_id"] for each in operations] == [None, *ids[:-1]]
    assert [each["cause"] for each in operations] == [None] + 3 * ["event-wait"]
    assert ckeprof.run("explain", trace.path, "--operations").stdout.count("\n* ") == 4


def test_filters_select_findings(ckeprof):
    trace = recording(ckeprof, "two-causes")
    whole, early = explain(trace), explain(trace, "--to", "5ms")
    assert causes(early) == ["default-stream"]
    assert early["findings"][0]["operations"] < whole["findings"][0]["operations"]
    assert early["span_ns"] == 5e6
    assert early["findings"][0]["predicted_span_ns"] < 2.2e6


def test_bad_usage(ckeprof):
    path = recording(ckeprof, "overlapped").path
    assert "text" in ckeprof.run("explain", path, "--format", "csv", status=2).stderr
    assert "missing.ckeprof" in ckeprof.run("explain", "missing.ckeprof", status=2).stderr
    assert ckeprof.run("explain", path, "--kernel", "absent", status=2).stdout == ""


def test_trace_without_work(ckeprof):
    trace = ckeprof.record("true", flags=["-q"])
    assert ckeprof.json("explain", trace.path)["devices"] == []


@pytest.mark.parametrize("cause", ["same-queue", "event-wait", "host-sync", "blocking-copy"])
def test_live_opencl(ckeprof, cause):
    trace = ckeprof.record(ckeprof.program(f"opencl-{cause}"), *LONG_KERNELS)
    if trace.value("SELECT sm_count FROM devices") < 2:
        pytest.skip("the OpenCL device has one compute unit")
    device = explain(trace)
    top = device["findings"][0]
    assert (top["cause"], top["confidence"]) == (cause, "proven")
    assert top["predicted_span_ns"] < 0.8 * device["span_ns"]
    assert_says(trace.result.stderr, top["fix"])

    fixed = ckeprof.record(ckeprof.program(f"opencl-{cause}"), *LONG_KERNELS, "--fixed")
    # On busy cores its last reads are late by some milliseconds, which is worth a small finding.
    mended = explain(fixed)
    gains = [each["predicted_span_ns"] for each in mended["findings"] if each["cause"] == cause]
    assert all(predicted_ns >= 0.8 * mended["span_ns"] for predicted_ns in gains)


def test_live_driver_that_honours_out_of_order(ckeprof):
    trace = ckeprof.record(ckeprof.program("opencl-serial-driver"), *LONG_KERNELS)
    if "pthread" not in trace.value("SELECT name FROM devices"):
        pytest.skip("the OpenCL device is not PoCL's")
    assert "serial-driver" not in causes(explain(trace))


def test_live_full_device(ckeprof):
    program = ckeprof.program("opencl-same-queue")
    one_core = {"POCL_MAX_PTHREAD_COUNT": "1", "POCL_CPU_MAX_CU_COUNT": "1"}
    trace = ckeprof.record(program, *LONG_KERNELS, "--fixed", env=one_core)
    if trace.value("SELECT sm_count FROM devices") != 1:
        pytest.skip("the OpenCL device cannot be cut down to one compute unit")
    device = explain(trace)
    top = device["findings"][0]
    assert (top["cause"], top["resource"]) == ("device-full", "compute units")
    assert top["predicted_span_ns"] == device["span_ns"]


PYOPENCL = """
import time
import pyopencl as cl
context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)
def build(name):
    return cl.Program(context, f"kernel void {name}() {{}}").build().all_kernels()[0]
def launch(kernel):
    kernel(queue, (1,), None)
    queue.flush()
first = build("first")
"""


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("launch(first); launch(build('second'))", "lazy-load"),
        ("second = build('second'); launch(first); launch(second)", "lazy-load"),
        (
            "launch(first); queue.finish()\nfor _ in range(20): launch(first); time.sleep(0.03)",
            "host-work",
        ),
    ],
)
def test_live_late_host(ckeprof, code, cause):
    pytest.importorskip("pyopencl")
    cold = {"POCL_KERNEL_CACHE": "0", "PYOPENCL_NO_CACHE": "1"}
    script = PYOPENCL + code + "\nqueue.finish()"
    trace = ckeprof.record(sys.executable, "-c", script, env=cold)
    if "pthread" not in trace.value("SELECT name FROM devices"):
        pytest.skip("the OpenCL device is not PoCL's")
    assert causes(explain(trace))[0] == cause


def test_live_polling(ckeprof):
    pytest.importorskip("pyopencl")
    script = """
import pyopencl as cl
context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queues = [cl.CommandQueue(context) for _ in range(2)]
source = '''kernel void work(global float *x) {
    for (int i = 0; i < 50000000; i++) x[0] = x[0] * 0.5f + 1;
}'''
work = cl.Program(context, source).build().work
buffers = [cl.Buffer(context, cl.mem_flags.READ_WRITE, 4) for _ in queues]
for _ in range(5):
    for queue, buffer in zip(queues, buffers):
        event = work(queue, (1,), (1,), buffer)
        queue.flush()
        while event.command_execution_status != cl.command_execution_status.COMPLETE:
            pass
"""
    trace = ckeprof.record(sys.executable, "-c", script)
    if trace.value("SELECT sm_count FROM devices") < 2:
        pytest.skip("the OpenCL device has one compute unit")
    top = explain(trace)["findings"][0]
    assert (top["cause"], top["worst"]["blocker"]) == ("host-sync", "clGetEventInfo")


@pytest.mark.parametrize(
    ("name", "cause", "line"),
    [
        ("tracelens-bert-h100.json.gz", "launch-bound", "launch-bound"),
        ("hta-amd-mi250.json.gz", "lazy-load", "lazy-load"),
        ("hta-nccl-overlap.json.gz", "host-work", "host-work"),
        ("hta-resnet-steps.json.gz", "device-full", "kernels"),
        ("param-resnet-loader.json.gz", "host-work", "host-work"),
        ("tracelens-sglang-decode.json.gz", "unexplained", "unexplained"),
    ],
)
def test_public_trace(ckeprof, public_traces, name, cause, line):
    device = explain(ckeprof.open(public_traces / name))
    assert (causes(device)[0], device["ledger"][0]["line"]) == (cause, line)
    assert "default-stream" not in causes(device)
    assert sum(ledger(device).values()) == device["steps"]["step_ns"]
    if "loader" in name:
        assert "`enumerate(DataLoader)" in device["findings"][0]["evidence"]
        assert device["steps"]["max_ns"] > 4 * device["steps"]["median_ns"]


def test_public_steps_are_found_without_ranges(ckeprof, public_traces):
    ckeprof.run("import", public_traces / "hta-resnet-steps.json.gz", "-o", "resnet.ckeprof")
    trace = ckeprof.open("resnet.ckeprof")
    assert explain(trace)["steps"]["source"] == "range"
    trace.alter("DELETE FROM host_range")
    steps = explain(trace)["steps"]
    assert steps["source"] == "launch-order"
    assert steps["step_ns"] == pytest.approx(95.6e6, rel=0.02)


def on_pocl(ckeprof, name):
    return ckeprof.open(ckeprof.data / "opencl" / f"{name}.ckeprof.gz")


def test_stages_that_mix_alike_every_third_item_have_a_step_for_each(ckeprof):
    """A producer and a consumer, each with a kernel of 15 ms for each of 20 items."""
    steps = explain(on_pocl(ckeprof, "two-stages"))["steps"]
    assert steps["median_ns"] == pytest.approx(15e6, rel=0.05)


def test_threads_that_wait_under_a_lock_take_turns(ckeprof):
    locked, fixed = (explain(on_pocl(ckeprof, f"thread-turns{form}")) for form in ("", "-fixed"))
    [top] = locked["findings"]
    assert (top["cause"], top["confidence"], top["bound"]) == ("thread-turns", "likely", True)
    assert top["site"]["function"] == "serve"
    assert top["predicted_step_ns"] == pytest.approx(fixed["steps"]["step_ns"], rel=0.1)
    assert causes(fixed) == []


def test_threads_whose_waits_end_together_take_no_turns(ckeprof):
    operations = explain(on_pocl(ckeprof, "two-stages"), "--operations")["operations"]
    assert "thread-turns" not in {each["cause"] for each in operations}


def test_a_kernel_that_waits_for_the_host_is_no_chain(ckeprof):
    """It has a user event in its wait list, which the host completes after 10 ms of work."""
    assert "event-wait" not in causes(explain(on_pocl(ckeprof, "user-event")))


def test_kernels_on_one_of_two_cores_do_not_fill_the_device(ckeprof):
    narrow = ckeprof.run("explain", on_pocl(ckeprof, "narrow-chain").path)
    wide = ckeprof.run("explain", ckeprof.data / "cases" / "halo-exchange-fixed.ckeprof.gz")
    assert_silent_on(narrow, "fill the device", unlike=wide)
