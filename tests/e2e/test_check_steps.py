"""The limits of `check` that are about steady steps, on programs that were recorded on a GPU."""

import re

import pytest


@pytest.fixture
def case(ckeprof):
    return lambda name: ckeprof.data / "cases" / f"{name}.ckeprof.gz"


def failures(result):
    return [line for line in result.stdout.splitlines() if line.startswith("FAIL")]


@pytest.mark.parametrize(
    ("name", "cause", "call"),
    [
        ("prefix-sums", "blocking-call", "cudaFree"),
        ("partition-joins", "pageable-copy", "cudaMemcpyAsync"),
        ("terrain-tiles", "blocking-copy", "clEnqueueReadBuffer"),
        ("image-filters", "default-stream", "cudaLaunchKernel"),
    ],
)
def test_a_forbidden_cause_fails_until_it_is_fixed(ckeprof, case, name, cause, call):
    result = ckeprof.run("check", case(name), "--forbid", f"priority,{cause}", status=1)
    [failure] = failures(result)
    assert cause in failure
    assert re.search(rf"^{re.escape(str(case(name)))}: {cause} .*{call}", result.stdout, re.M)
    ckeprof.run("check", case(f"{name}-fixed"), "--forbid", f"priority,{cause}")


def test_no_limit_is_dropped_in_silence(ckeprof, case):
    check = ["check", case("prefix-sums")]
    result = ckeprof.run(*check, "--forbid", "blocking-call", "--forbid=priority", status=1)
    assert "priority" in result.stdout
    for flags in (
        ["--max-step", "1ns", "--max-step", "1s"],
        ["--max-idle=0", "--max-idle=100"],
        ["--kernel", "a", "--max-step", "1s"],
    ):
        assert flags[0].split("=")[0] in ckeprof.run(*check, *flags, status=2).stderr


@pytest.mark.parametrize("causes", ["host_sync", "host-sync,", "", "kernels", "none"])
def test_an_unknown_cause_lists_the_causes(ckeprof, causes):
    result = ckeprof.run("check", "absent.ckeprof", "--forbid", causes, status=2)
    assert {"host-sync", "same-queue", "unexplained"} <= set(re.findall(r"[\w-]+", result.stderr))


def test_a_trace_without_calls_cannot_pass_forbid(ckeprof, only_pocl):
    program = ckeprof.program("opencl-host-sync")
    trace = ckeprof.record(program, flags=["--light"])
    [failure] = failures(ckeprof.run("check", trace.path, "--forbid", "host-sync", status=1))
    assert "--light" in failure


def test_max_step_holds_the_mean_step(ckeprof, case):
    [device] = ckeprof.json("explain", case("prefix-sums"))["devices"]
    step_ns = device["steps"]["step_ns"]
    ckeprof.run("check", case("prefix-sums"), "--max-step", f"{step_ns}ns")
    ckeprof.run("check", case("prefix-sums"), "--max-step", f"{step_ns - 1}ns", status=1)


def test_slowdown_is_of_the_baselines_step(ckeprof, case):
    slow, fast = case("halo-exchange"), case("halo-exchange-fixed")
    slow_ns, fast_ns = (
        ckeprof.json("explain", path)["devices"][0]["steps"]["step_ns"] for path in (slow, fast)
    )
    percent = 100 * (slow_ns - fast_ns) / fast_ns
    for limit, status in ((percent + 0.01, 0), (percent - 0.01, 1)):
        ckeprof.run("check", slow, "--baseline", fast, "--max-slowdown", limit, status=status)
    ckeprof.run("check", fast, "--baseline", slow, "--max-slowdown", 0)


def test_steps_that_were_cut_differently_are_not_compared(ckeprof, case):
    """The slower program's steps are found as an eighth of the faster one's, so they look short."""
    flags = ["--baseline", case("radar-pulses-fixed"), "--max-slowdown", 5]
    [failure] = failures(ckeprof.run("check", case("radar-pulses"), *flags, status=1))
    assert "--step" in failure


@pytest.mark.parametrize(
    "flags",
    [
        ["--max-step", "5"],
        ["--max-slowdown", "5"],
        ["--baseline", "main.ckeprof"],
        ["--max-slowdown", "-5", "--baseline", "main.ckeprof"],
    ],
)
def test_a_wrong_limit_is_named(ckeprof, case, flags):
    assert flags[0] in ckeprof.run("check", case("prefix-sums"), *flags, status=2).stderr


def test_a_forbidden_wait_is_printed_with_its_line(ckeprof, only_pocl):
    source = (ckeprof.root / "samples/opencl/host-sync.c").read_text().splitlines()
    program = ckeprof.program("opencl-host-sync")
    flags = ["--forbid", "host-sync"]
    result = ckeprof.run("check", ckeprof.record(program).path, *flags, status=1)
    [line] = re.findall(r"^\S*host-sync\.c:(\d+): host-sync", result.stdout, re.M)
    assert "clFinish" in source[int(line) - 1]
    ckeprof.run("check", ckeprof.record(program, "--fixed").path, *flags)
