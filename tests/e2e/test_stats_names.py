"""What the names of kernels and ranges mean, and tables of very many names."""

import re

import pytest
from messages import assert_says, one_error
from profiles import event, write

COMMUNICATION = [
    "ncclDevKernel_AllReduce_Sum_f32_RING_LL(ncclDevKernelArgsStorage<4096ul>)",
    "ncclKernel_SendRecv_RING_SIMPLE_Sum_int8_t(ncclDevComm*, unsigned long, ncclWork*)",
    "_Z21ncclDevKernel_Generic24ncclDevKernelArgsStorageILm4096EE",
    "void rcclGenericKernel<1, false>(ncclDevKernelArgsStorage<4096ul>)",
    "mscclKernel_Sum_half_Simple_false(ncclDevComm*)",
    "nvshmemi_proxy_rma_entrypoint(void*, void*)",
    "void barrier_on_stream_kernel_threadgroup<(threadgroup_t)1>(int, int)",
    "void deep_ep::intranode::dispatch<8, 768, 8192>(int4*)",
    "_ZN7deep_ep12internode_ll7combineILi7168EEEvPv",
    "void vllm::cross_device_reduce_1stage<__nv_bfloat16, 2>(vllm::RankData*)",
]
COMPUTATION = [
    "void apply<FuncClamp>(float*)",
    "asyncClear",
    "_Z10asyncClearPf",
    "void pack<ncclFloat>(ncclWork*)",
    "void moe::dispatch<8>(int4*)",
    "void deep_ep::layout::get_dispatch_layout<256, 4, 8>(long const*)",
]


@pytest.mark.parametrize("name", COMMUNICATION + COMPUTATION)
def test_communication_kernels(ckeprof, name):
    [device] = ckeprof.json("stats", write(ckeprof, [event("kernel", name, 1, 5)]))["devices"]
    assert device["comm_busy_ns"] == (5000 if name in COMMUNICATION else 0)


def test_a_collective_gets_no_estimate_of_what_overlap_gained(ckeprof):
    names = ["gemm", "ncclDevKernel_Generic"]
    events = [event("kernel", name, 100 + 100 * n, 10, tid=n) for n, name in enumerate(names)]
    events += [event("kernel", name, 500, 10, tid=n) for n, name in enumerate(names)]
    rows = ckeprof.json("stats", write(ckeprof, events), "--by", "shape")["rows"]
    assert {row["name"]: row["estimated_speedup"] for row in rows} == {names[0]: 2, names[1]: None}


def launch(number, at, name="k", duration=10):
    return [
        event("cuda_runtime", "cudaLaunchKernel", at, 1, pid=9, tid=9, correlation=number),
        event("kernel", name, at + 2, duration, correlation=number),
    ]


def annotation(name, start, duration):
    return event("user_annotation", name, start, duration, pid=9, tid=9)


def test_the_ranges_that_explain_names_can_be_selected(ckeprof):
    loader = "enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__\tof the training set"
    events = []
    for step in range(20):
        at = 1 + 5000 * step
        events += [annotation(f"ProfilerStep#{step}", at, 4990), annotation(loader, at + 1, 4000)]
        events += launch(2 * step + 1, at + 4010, "first") + launch(2 * step + 2, at + 4020, "next")
        events += launch(100 + step, at + 4992, "between steps", 1)
    path = write(ckeprof, events)
    names = set(re.findall("`(enumerate.*?)`", ckeprof.run("explain", path).stdout, re.DOTALL))
    assert any(name.endswith("...") for name in names)
    for name in [*names, loader]:
        assert_says(ckeprof.run("explain", path, "--range", name).stderr, "--range", "follow")
        rows = ckeprof.json("stats", path, "--by", "kernel", "--range", name)["rows"]
        assert [(row["name"], row["count"]) for row in rows] == [("first", 20), ("next", 20)]


def nested(count):
    events = [annotation(f"range {n}", 1 + 20 * n, 40 * (count - n)) for n in range(count)]
    return events + [part for n in range(count) for part in launch(n + 1, 2 + 20 * n)]


def test_ranges_nested_up_to_the_limit(ckeprof):
    rows = ckeprof.json("stats", write(ckeprof, nested(1000)), "--by", "range")["rows"]
    assert [row["kernels"] for row in rows] == list(range(1000, 0, -1))


@pytest.mark.parametrize("form", ["text", "json", "csv"])
@pytest.mark.parametrize(("table", "limit"), [("range", "1,000"), ("pair", "2,000,000")])
def test_tables_beyond_their_limits(ckeprof, table, limit, form):
    at_once = [event("kernel", f"k{n}", 1, 100 + n) for n in range(2100)]
    path = write(ckeprof, nested(1001) if table == "range" else at_once)
    flags = ["--by", table, "--format", form]
    assert_says(one_error(ckeprof.run("stats", path, *flags, status=2)), limit)


def test_ranges_that_differ_only_in_pytorchs_numbers_are_one(ckeprof):
    names = ["aten::mm, seq = 4, op_id = 9", "aten::mm, op_id = 10, sizes = [[8]]", "a, b = 1"]
    events = []
    for i, name in enumerate(names):
        events += [
            event("user_annotation", name, 100 * i, 50),
            event("cuda_runtime", "cudaLaunchKernel", 100 * i, 5, correlation=i + 1),
            event("kernel", "k", 100 * i + 10, 20, correlation=i + 1, device=0, stream=7),
        ]
    write(ckeprof, events, "p.json")
    rows = ckeprof.json("stats", "p.json", "--by", "range")["rows"]
    assert [(row["name"], row["count"]) for row in rows] == [("aten::mm", 2), ("a, b = 1", 1)]
    for name, kernels in [("aten::mm", 2), (names[0], 1)]:
        assert ckeprof.json("stats", "p.json", "--range", name)["devices"][0]["kernels"] == kernels
