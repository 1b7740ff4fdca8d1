"""The dependencies that ckeprof derives are enough to run a program on several queues."""

import itertools
import json
import os
import subprocess
import sys

import pytest

GRAPHS = int(os.environ.get("CKEPROF_GRAPHS", "30"))


def overlap(spans, others):
    return any(a[0] == b[0] and a[1] < b[2] and b[1] < a[2] for a in spans for b in others)


def conflict(first, second):
    (reads, writes), (later_reads, later_writes) = first, second
    return overlap(writes, later_reads + later_writes) or overlap(reads, later_writes)


def derived(ckeprof, trace, commands):
    """For each graph and each of its commands, the commands that it depends on."""
    [device] = ckeprof.json("explain", trace.path, "--operations")["devices"]
    depends_on = {operation["id"]: operation["depends_on"] for operation in device["operations"]}
    launched = trace.rows(
        "SELECT id, call FROM kernels UNION ALL SELECT id, call FROM transfers ORDER BY call"
    )
    graphs = []
    for start in range(0, len(launched), len(launched) // GRAPHS):
        numbers = {row[0]: i for i, row in enumerate(launched[start : start + commands])}
        graphs.append([[numbers[earlier["id"]] for earlier in depends_on[id]] for id in numbers])
    return graphs


@pytest.mark.usefixtures("only_pocl")
def test_derived_dependencies_keep_the_results(ckeprof, tmp_path, monkeypatch):
    monkeypatch.setenv("PYOPENCL_NO_CACHE", "1")  # a cached binary has no `const`
    program = [sys.executable, ckeprof.root / "tests/programs/opencl/random_graphs.py", str(GRAPHS)]
    trace = ckeprof.record(*program)
    truths = json.loads(trace.result.stdout)
    graphs = derived(ckeprof, trace, len(truths[0]["touches"]))

    for seed, (graph, truth) in enumerate(zip(graphs, truths, strict=True)):
        touches = truth["touches"]
        ancestors = []
        for parents in graph:
            ancestors.append(set(parents).union(*(ancestors[parent] for parent in parents)))
        for first, second in itertools.combinations(range(len(graph)), 2):
            if conflict(touches[first], touches[second]):
                assert first in ancestors[second], f"seed {seed} lacks {first} -> {second}"
            elif first in graph[second]:
                # Only a bare pointer may be taken to reach further than it does.
                for reads, writes in (touches[first], touches[second]):
                    assert "shared" in [span[0] for span in reads + writes], (seed, first, second)

    (tmp_path / "all.json").write_text(json.dumps(graphs))
    (tmp_path / "fewer.json").write_text(json.dumps([[p[1:] for p in graph] for graph in graphs]))
    with_all, with_fewer = json.loads(
        subprocess.check_output([*program, "all.json", "fewer.json"], cwd=tmp_path, timeout=300)
    )
    digests = [truth["digest"] for truth in truths]
    assert with_all == digests
    # The run would have shown a missing dependency.
    assert sum(a != b for a, b in zip(with_fewer, digests, strict=True)) > GRAPHS / 2
