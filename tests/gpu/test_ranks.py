"""As much of a job as one GPU can run: one NCCL rank, and two ranks over gloo."""

import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.shares_gpu

JOB = Path(__file__).with_name("ranks_job.py")
STEPS = 8
LOCAL = {"GLOO_SOCKET_IFNAME": "lo", "NCCL_SOCKET_IFNAME": "lo"}


@pytest.fixture
def torchrun(torch_python, monkeypatch):
    for name, value in LOCAL.items():
        monkeypatch.setenv(name, value)
    launcher = [torch_python, "-m", "torch.distributed.run", "--standalone"]
    launcher += ["--local-addr", "127.0.0.1", "--nproc-per-node"]
    return lambda ranks, *arguments: [*launcher, str(ranks), JOB, *arguments]


def test_one_recording_of_torchrun_has_both_ranks(ckeprof, torchrun):
    trace = ckeprof.record(*torchrun(2, "gloo"))
    report = ckeprof.json("ranks", trace.path, "--step", "step")
    pids = trace.rows("SELECT rank, pid FROM ranks ORDER BY rank")
    assert [(row["rank"], row["pid"]) for row in report["ranks"]] == pids
    assert (len(pids), report["world_size"], report["collectives"]) == (2, 2, 0)
    assert all(STEPS / 2 <= row["steps"] <= STEPS for row in report["ranks"])


def test_one_nccl_rank_waits_for_nobody(ckeprof, torchrun):
    trace = ckeprof.record(*torchrun(1, "nccl"))
    report = ckeprof.json("ranks", trace.path, "--collectives")
    [communicator] = {match["communicator"] for match in report["matches"]}
    assert communicator.startswith("0x")
    assert trace.value("SELECT count(DISTINCT communicator) FROM collectives") == 2
    last_setup_ns = trace.value("SELECT max(end_ns) FROM ranges WHERE name LIKE 'ncclCommInit%'")
    assert last_setup_ns < trace.value("SELECT start_ns FROM ranges WHERE name = 'step 0'")
    [rank] = report["ranks"]
    assert (report["collectives"], report["unmatched"]) == (1 + STEPS, 0)
    assert rank["comm_wait_ns"] == 0 < rank["comm_transfer_ns"] == rank["comm_busy_ns"]


def test_the_profiler_names_the_collectives_and_their_group(ckeprof, torchrun):
    profile = ckeprof.folder / "profile.json"
    subprocess.run(torchrun(1, "nccl", profile), check=True)
    ckeprof.run("import", profile, "-o", "imported.ckeprof")
    assert ckeprof.open("imported.ckeprof").rows("SELECT rank, ranks FROM ranks") == [(0, 1)]
    matches = ckeprof.json("ranks", profile, "--collectives")["matches"]
    assert [(it["kind"], it["communicator"]) for it in matches] == [("all-to-all", "1")] * STEPS
