"""samples/dask_ranks.py, on a local cluster whose workers each have a folder of their own."""

import json
import os
import subprocess
import sys

import pytest
from jobs import Job

distributed = pytest.importorskip("distributed", reason="needs Dask's package `distributed`")


def test_the_answer_is_that_from_the_traces(ckeprof, monkeypatch):
    monkeypatch.setenv("PATH", f"{ckeprof.path.parent}:{os.environ['PATH']}")
    files = Job(ranks=4, faults={2: "loader"}).write(ckeprof.folder / "job")
    expected = ckeprof.json("ranks", *files)
    hosts = [ckeprof.folder / "host-0", ckeprof.folder / "host-1"]
    for rank, file in enumerate(files):
        hosts[rank // 2].mkdir(exist_ok=True)
        (hosts[rank // 2] / f"gpu-{rank % 2}.json").hardlink_to(file)
    (hosts[1] / "cut.txt").write_text('{"traceEvents": [')

    def sample(pattern):
        script = ckeprof.root / "samples" / "dask_ranks.py"
        command = [sys.executable, script, cluster.scheduler_address, pattern, "--format", "json"]
        return subprocess.run(command, capture_output=True, text=True, timeout=300)

    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            local_directory=str(ckeprof.folder),
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        for worker, host in zip(client.scheduler_info()["workers"], hosts, strict=True):
            client.run(os.chdir, host, workers=[worker])
        on_local_disks = sample("*.json")
        on_a_shared_disk = sample(f"{ckeprof.folder}/job/*")
        damaged = sample("*")

    for result in (on_local_disks, on_a_shared_disk):
        assert result.returncode == 0, result.stderr
        report = json.loads(result.stdout)
        for rank, other in zip(report["ranks"], expected["ranks"], strict=True):
            rank["file"] = other["file"]
        assert report == expected
    assert expected["stragglers"][0]["rank"] == 2
    assert (damaged.returncode, damaged.stdout) == (2, "")
    assert "cut.txt" in damaged.stderr
