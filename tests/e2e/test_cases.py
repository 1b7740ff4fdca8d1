"""`ckeprof explain` on recordings of the realistic programs. With -s this prints its errors."""

import json

import pytest
import realistic
from messages import assert_says
from scenarios import explain, ledger


def recording(ckeprof, name):
    return ckeprof.open(ckeprof.data / "cases" / f"{name}.ckeprof.gz")


def printed_step_ns(ckeprof, name):
    return json.loads((ckeprof.data / "cases" / "printed.json").read_text())[name]


@pytest.mark.parametrize("name", realistic.CASES)
def test_cause(ckeprof, name):
    realistic.check_cause(name, recording(ckeprof, name))
    realistic.check_fixed(name, recording(ckeprof, f"{name}-fixed"))


@pytest.mark.parametrize("name", realistic.CASES)
def test_prediction(ckeprof, request, name):
    misses = realistic.MISSES | {"relaxation-sweeps": "a chain, in a recording without buffers"}
    if name in misses:
        request.applymarker(pytest.mark.xfail(reason=misses[name], strict=True))
    times = [printed_step_ns(ckeprof, each) for each in (name, f"{name}-fixed")]
    realistic.check_prediction(name, recording(ckeprof, name), *times)


@pytest.mark.parametrize("name", realistic.PYTORCH)
def test_pytorch(ckeprof, name):
    realistic.check_pytorch(name, recording(ckeprof, name), printed_step_ns(ckeprof, name))


@pytest.mark.parametrize(
    ("name", "part", "facts"),
    [
        ("camera-threads", "evidence", ["`cudaDeviceSynchronize`", "other threads"]),
        ("camera-threads", "fix", ["cudaStreamSynchronize"]),
        ("column-batches", "fix", ["cudaMemPrefetchAsync", "MB"]),
        ("image-filters", "fix", ["whose data"]),
        ("halo-exchange", "evidence", ["`iterate`", "placed"]),
        ("halo-exchange", "fix", ["Launch `scale`"]),
        ("table-offload", "evidence", ["`cudaHostAlloc`"]),
        ("pytorch-ddp", "evidence", ["`cudaStreamSynchronize`"]),
        ("pytorch-loader", "fix", ["pin_memory=True"]),
    ],
)
def test_advice_fits_the_program(ckeprof, name, part, facts):
    assert_says(explain(recording(ckeprof, name))["findings"][0][part], *facts)


def test_ranges_can_be_the_steps(ckeprof):
    trace = recording(ckeprof, "halo-exchange")
    found, marked = explain(trace), explain(trace, "--step", "iteration")
    assert (found["steps"]["source"], marked["steps"]["source"]) == ("launch-order", "flag")
    assert marked["steps"]["count"] == 24
    assert marked["steps"]["step_ns"] == pytest.approx(found["steps"]["step_ns"], rel=0.01)
    assert marked["findings"][0]["worst"]["ranges"] == ["iteration"]
    refused = ckeprof.run("explain", trace.path, "--step", "epoch", status=2).stderr
    assert "--step" in refused and "'iteration'" in refused


@pytest.mark.parametrize(
    ("flags", "count"),
    [(("--from", "20ms", "--to", "50ms"), range(6, 9)), (("--from", "20ms", "--to", "22ms"), [1])],
)
def test_a_window_is_explained_by_itself(ckeprof, flags, count):
    trace = recording(ckeprof, "halo-exchange")
    device = explain(trace, *flags)
    assert device["steps"]["count"] in count
    assert device["span_ns"] == trace.device(*flags)["span_ns"]
    assert sum(ledger(device).values()) == device["steps"]["step_ns"] <= device["span_ns"]
    assert all(each["predicted_span_ns"] <= device["span_ns"] for each in device["findings"])


def test_a_kernel_filter_leaves_a_part_of_each_step(ckeprof):
    device = explain(recording(ckeprof, "halo-exchange"), "--kernel", "iterate")
    assert device["steps"]["count"] == 24
    assert device["steps"]["step_ns"] == ledger(device)["kernels"] == pytest.approx(2.2e6, rel=0.01)
    assert device["findings"] == []


def test_kernels_that_a_filter_leaves_out_are_only_waited_for(ckeprof):
    trace, flags = recording(ckeprof, "prefix-sums"), ("--kernel", "add_offsets")
    rows = [row for row in trace.stats("--by", "step", *flags)["rows"] if row["phase"] == "steady"]
    busy_ns = sum(row["busy_ns"] for row in rows) / len(rows)
    assert ledger(explain(trace, *flags))["kernels"] == pytest.approx(busy_ns, rel=0.01)


@pytest.mark.parametrize("name", ["camera-threads", "token-server", "prime-search"])
def test_stats_by_step_agrees(ckeprof, name):
    trace = recording(ckeprof, name)
    steps, whole = explain(trace)["steps"], trace.device()
    rows = trace.stats("--by", "step")["rows"]
    times = [row["step_ns"] for row in rows if row["phase"] == "steady"]
    assert (len(times), sum(times) // len(times), max(times)) == (
        steps["count"],
        steps["step_ns"],
        steps["max_ns"],
    )
    assert (rows[0]["phase"], rows[0]["step_ns"]) == ("start-up", steps["start_up_ns"])
    assert sum(row["step_ns"] for row in rows) == whole["span_ns"]
    for key in ("kernels", "transfers", "busy_ns", "kernel_sum_ns", "kernel_overlap_ns"):
        assert sum(row[key] for row in rows) == whole[key]


def test_diff_gives_the_gain_that_each_program_measured(ckeprof):
    """Start-up hides much of it from the whole runs. Steps that were cut differently give none."""
    folder = ckeprof.root / "tests" / "data" / "cases"
    printed = json.loads((folder / "printed.json").read_text())
    errors = {}
    for name in [name for name in printed if (folder / f"{name}-fixed.ckeprof.gz").exists()]:
        files = [folder / f"{name}{end}.ckeprof.gz" for end in ("", "-fixed")]
        if steps := ckeprof.json("diff", *files)["devices"][0]["steps"]:
            errors[name] = abs(steps["speedup"] * printed[f"{name}-fixed"] / printed[name] - 1)
            for side in (steps["before"], steps["after"]):
                assert sum(side["ledger_ns"].values()) == side["step_ns"]
    assert len(errors) > 25
    assert {name: error for name, error in errors.items() if error > 0.1} == {}


def test_a_cause_that_only_the_ledger_has_still_gets_a_line(ckeprof):
    findings = explain(ckeprof.open(ckeprof.data / "cuda/one-nccl-rank.ckeprof.gz"))["findings"]
    [work] = [finding for finding in findings if finding["cause"] == "host-work"]
    assert (work["site"]["file"], work["site"]["line"]) == ("job.py", 23)


def with_stacks(ckeprof, name):
    return ckeprof.open(ckeprof.data / "buffers" / f"{name}.ckeprof.gz")


@pytest.mark.parametrize(
    "name", ["gradient-buckets", "pytorch-decode", "pytorch-hidden_sync", "pytorch-two_tower_graph"]
)
def test_site(ckeprof, name):
    realistic.check_site(name, with_stacks(ckeprof, name))


@pytest.mark.parametrize("name", ["image-filters", "optical-flow", "pack-and-update"])
def test_cause_on_a_slow_host(ckeprof, name):
    realistic.check_cause(name, with_stacks(ckeprof, name))


def test_faults_that_run_on_into_the_next_step_count_once(ckeprof):
    device = explain(with_stacks(ckeprof, "column-batches"))
    fixed_ns = explain(with_stacks(ckeprof, "column-batches-fixed"))["steps"]["step_ns"]
    assert device["findings"][0]["predicted_step_ns"] == pytest.approx(fixed_ns, rel=0.05)


def test_a_stray_launch_is_told_its_stream(ckeprof):
    fix = explain(with_stacks(ckeprof, "image-filters"))["findings"][0]["fix"]
    assert_says(fix.split(". ")[0], "`blur`", "image-filters.cu:16")


def test_a_helper_in_a_header_is_shown_with_its_caller(ckeprof):
    text = ckeprof.run("explain", with_stacks(ckeprof, "optical-flow").path).stdout
    assert_says(text, "opencl.h:91", "optical-flow.c:48")
