"""--sm on NVIDIA's OpenCL."""

import pytest
from twin_checks import (
    RANGES,
    assert_every_block_once,
    random_kernel,
    record_unchanged,
    refusals,
    write_source,
)

SELF_REPORT = """
ulong now(void) {
    ulong time;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
}
kernel void report(global uint *out) {
    ulong start = now();
    uint sm;
    asm volatile("mov.u32 %0, %%smid;" : "=r"(sm));
    /* The first warp leaves early, so the block's end is another's. */
    if (get_local_id(0) < 32)
        return;
    while (now() - start < 2000000 + 10000 * get_group_id(0)) {}
    if (get_local_id(0) == 32) {
        out[3 * get_group_id(0)] = sm;
        out[3 * get_group_id(0) + 1] = start;
        out[3 * get_group_id(0) + 2] = now();
    }
}"""


@pytest.fixture(autouse=True)
def nvidia(monkeypatch, nvidia_opencl):
    monkeypatch.setenv("CKEPROF_TEST_PLATFORM", "NVIDIA")


@pytest.mark.shares_gpu
@pytest.mark.parametrize("options", ["-Werror", "-cl-fast-relaxed-math", "-cl-opt-disable"])
def test_kernels_of_every_shape_give_identical_output(ckeprof, options):
    source = ckeprof.data / "opencl" / "shapes.cl"
    trace = record_unchanged(ckeprof, "-m", "inspect", "-b", f"-DSALT=7 {options}", source, *RANGES)
    assert "stamped" not in trace.result.stdout
    assert_every_block_once(trace)


@pytest.mark.shares_gpu
def test_random_control_flow_gives_identical_output(ckeprof):
    source = write_source(ckeprof, "".join(map(random_kernel, range(16))))
    assert_every_block_once(record_unchanged(ckeprof, source, "65536/64"))


def test_four_queues_overlap_on_the_sms_that_they_report(ckeprof):
    groups, queues = 8, 4
    source = write_source(ckeprof, SELF_REPORT)
    command = [ckeprof.program("run_kernels"), "-p", "-q", queues, "-r", 4, source, "512/64"]
    trace = ckeprof.record(*command, flags=["--sm"])
    assert_every_block_once(trace)
    assert trace.device()["max_concurrent_kernels"] == queues

    reports = [line.split()[2:] for line in trace.result.stdout.splitlines()[-queues:]]
    last_launches = trace.rows("SELECT id FROM kernels ORDER BY launch_ns")[-queues:]
    offsets = []
    for (kernel,), report in zip(last_launches, reports, strict=True):
        blocks = trace.rows(
            "SELECT sm, start_ns, end_ns FROM blocks WHERE kernel = ? ORDER BY block", kernel
        )
        assert len(blocks) == groups
        for index, (sm, start_ns, end_ns) in enumerate(blocks):
            own_sm, own_start, own_end = map(int, report[3 * index : 3 * index + 3])
            assert sm == own_sm
            offsets += [start_ns - own_start, end_ns - own_end]
    # The kernel reports 32 bits of a clock that has another origin.
    errors = [(offset - offsets[0] + 2**31) % 2**32 - 2**31 for offset in offsets]
    print(f"stamps agree within {max(errors) - min(errors)} ns")
    assert max(errors) - min(errors) < 2000


@pytest.mark.shares_gpu
def test_slots_are_reused(ckeprof):
    source = write_source(ckeprof, "kernel void add(global uint *o) { o[get_global_id(0) - 5]++; }")
    # Each range ends with a wait, and together they are more than the arena holds.
    ranges = ["3200000/32"] * 45
    trace = record_unchanged(ckeprof, source, *ranges)
    assert trace.value("SELECT count(*) FROM blocks") == 4_500_000
    assert trace.losses() == {}


@pytest.mark.shares_gpu
def test_a_cached_binary_runs_untouched(ckeprof):
    source = write_source(ckeprof, "kernel void fill(global uint *out) { out[0] = 1; }")
    trace = record_unchanged(ckeprof, "-m", "binary", source, "64/64")
    assert "no source" in refusals(trace)["fill"]


@pytest.mark.shares_gpu
@pytest.mark.parametrize("variable", ["int count;", "constant int count = 1;"])
def test_variables_are_found_in_included_files(ckeprof, variable):
    (ckeprof.folder / "state.h").write_text(variable + "\n")
    is_constant = "constant" in variable
    source = f"""#include "state.h"
        kernel void k(global uint *out) {{
            const uint table[] = {{3, 1, 4, 1, 5, 9, 2, 6}};
            out[0] = table[out[0] % 8] + {"count" if is_constant else "++count"};
            printf("%u\\n", out[0]);
        }}"""
    trace = record_unchanged(ckeprof, "-b", "-I .", write_source(ckeprof, source), "1/1", "1/1")
    assert list(refusals(trace)) == ([] if is_constant else ["k"])
