"""Ranks of an MPI job: one trace each, or all in one."""

import os
import subprocess

MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-np", "2"]
KERNELS_BY_PROCESS = "SELECT count(*) FROM kernels GROUP BY pid"


def test_one_trace_for_each_rank_then_merged(ckeprof, tmp_path):
    sample = ckeprof.program("opencl-same-queue")
    count = ckeprof.record(sample).device()["kernels"]
    output = "trace.%q{OMPI_COMM_WORLD_RANK}.ckeprof"
    command = [*MPIRUN, ckeprof.path, "-q", "-o", output, sample]
    subprocess.run(command, cwd=tmp_path, check=True, timeout=300, env=os.environ)

    names = ["trace.0.ckeprof", "trace.1.ckeprof"]
    ranks = ckeprof.json("stats", *names)
    assert [(rank["file"], rank["devices"][0]["kernels"]) for rank in ranks] == [
        (name, count) for name in names
    ]

    ckeprof.run("import", *names, "-o", "host.ckeprof")
    merged = ckeprof.open("host.ckeprof")
    assert merged.rows(KERNELS_BY_PROCESS) == [(count,), (count,)]
    assert merged.device()["kernels"] == 2 * count

    def first_starts(trace):
        origin = int(trace.value("SELECT value FROM meta WHERE key = 'origin_unix_ns'"))
        return trace.rows("SELECT pid, min(start_ns) + ? FROM kernels GROUP BY pid", origin)

    apart = [row for name in names for row in first_starts(ckeprof.open(name))]
    assert sorted(first_starts(merged)) == sorted(apart)


def test_all_ranks_in_one_trace(ckeprof):
    trace = ckeprof.record(*MPIRUN, ckeprof.program("opencl-same-queue"))
    [(first,), (second,)] = trace.rows(KERNELS_BY_PROCESS)
    assert first == second > 0
    assert trace.value("SELECT count(*) FROM devices") == 1
