"""`ckeprof ranks` on simulated jobs, whose waits and faults are known, and on public ones."""

import csv
import gzip
import json
import random
import struct
import tarfile
from collections import Counter

import pytest
from jobs import ALL_REDUCE, LOADER, SEND_RECV, US, Job
from messages import assert_says
from profiles import event, imported, nsight, write

REASONS = {
    "loader": ("slow-host", LOADER),
    "host": ("slow-host", "augment"),
    "gpu": ("slow-gpu", None),
    "work": ("more-work", "expert"),
    "larger": ("more-work", "gemm"),
    "copy": ("transfers", None),
}
NAMES = ["sequence", "group", "nothing"]


def report_of(ckeprof, job, *flags):
    job.write(ckeprof.folder / "job")
    return ckeprof.json("ranks", "job", *flags)


def found(report):
    return [(it["rank"], it["reason"], it["where"]) for it in report["stragglers"]]


def without(report, *keys):
    ranks = [{key: it[key] for key in it if key not in keys} for it in report["ranks"]]
    return {**report, "ranks": ranks}


def assert_true_waits(report, job):
    assert report["collectives"] == job.collectives
    for row, rank in zip(report["ranks"], job.ranks, strict=True):
        assert abs(row["comm_wait_ns"] - sum(rank.waits_ns)) < 5 * US * len(rank.waits_ns)


def profile(ckeprof, rank, kernels, ranks=2):
    """`kernels` are (name, start_us, end_us, stream), and maybe arguments."""
    events = [
        event("kernel", name, start, end - start, tid=stream, **dict(*arguments))
        for name, start, end, stream, *arguments in kernels
    ]
    content = {"distributedInfo": {"rank": rank, "world_size": ranks}, "traceEvents": events}
    return write(ckeprof, content, f"rank-{rank}.json")


@pytest.mark.parametrize("width", [1, 2])
@pytest.mark.parametrize("names", NAMES)
@pytest.mark.parametrize("fault", REASONS)
def test_a_planted_straggler_and_its_reason(ckeprof, fault, names, width):
    seed = random.Random(f"{fault} {names} {width}").randrange(1000)
    plan = {"ranks": 4, "steps": 6, "layers": 4, "seed": seed, "width": width, "names": names}
    job = Job(**plan, faults={seed % 4: fault}, drift=50e-6, labels=seed % 3 > 0)
    report = report_of(ckeprof, job)
    assert found(report) == [(seed % 4, *REASONS[fault])]
    assert report["step_ns"] == pytest.approx(job.step_ns, rel=0.02)
    mended_ns = report["estimates"]["step_without_stragglers_ns"]
    assert mended_ns == pytest.approx(Job(**plan).step_ns, rel=0.05)
    if width == 1 or names != "nothing":
        assert_true_waits(report, job)


@pytest.mark.parametrize("seed", range(12))
def test_a_balanced_job_has_no_straggler(ckeprof, seed):
    jitter = [0, 0.01, 0.05, 0.1][seed % 4]
    job = Job(
        ranks=4, layers=4, seed=seed, width=1 + seed % 2, names=NAMES[seed % 3], jitter=jitter
    )
    report = report_of(ckeprof, job)
    assert report["stragglers"] == []
    assert report["estimates"]["step_without_stragglers_ns"] is None


@pytest.mark.parametrize(
    ("plan", "least_share"),
    [
        ({"seed": 37, "ranks": 8, "width": 4, "steps": 12, "drift": 50e-6}, 0.9),
        ({"seed": 133, "ranks": 4, "width": 2, "steps": 12, "faults": {2: "copy"}}, 0.9),
        ({"seed": 1414, "ranks": 4, "width": 2, "jitter": 0.01, "faults": {0: "host"}}, 0.6),
        ({"seed": 116, "ranks": 8, "width": 4, "steps": 3, "jitter": 0, "faults": {0: "gpu"}}, 0.4),
        ({"seed": 2156, "ranks": 8, "width": 2, "jitter": 0, "faults": {6: "host"}}, 0.1),
        ({"seed": 377, "ranks": 8, "width": 2, "jitter": 0.05}, 0.2),
        ({"seed": 1131, "ranks": 2, "steps": 12, "jitter": 0.1}, 1),
    ],
)
def test_nameless_groups_that_keep_time_are_told_apart_or_counted(ckeprof, plan, least_share):
    job = Job(**{"steps": 6, "layers": 4, "names": "nothing", **plan})
    report = report_of(ckeprof, job, "--collectives")
    sizes = Counter(match["ranks"] for match in report["matches"])
    assert sizes <= job.sizes
    assert sizes.total() >= least_share * job.collectives
    assert report["unmatched"] == sum(size * n for size, n in (job.sizes - sizes).items())
    assert found(report) == [(rank, *REASONS[fault]) for rank, fault in job.plan.faults.items()]


def test_two_stragglers_for_different_reasons(ckeprof):
    report = report_of(ckeprof, Job(width=2, faults={1: "loader", 6: "work"}))
    assert [it[:2] for it in found(report)] == [(1, "slow-host"), (6, "more-work")]
    assert report["stragglers"][0]["excess_ns"] == pytest.approx(6000 * US, rel=0.05)


def test_most_ranks_are_slow(ckeprof):
    job = Job(ranks=4, faults=dict.fromkeys((0, 1, 3), "loader"))
    report = report_of(ckeprof, job)
    assert sorted(it[:2] for it in found(report)) == [(rank, "slow-host") for rank in (0, 1, 3)]


def test_a_slow_host_of_many_ranks(ckeprof):
    slow = range(8, 16)
    report = report_of(ckeprof, Job(ranks=20, steps=4, faults=dict.fromkeys(slow, "gpu")))
    assert any(report["ranks"][rank]["last_to_arrive"] == 0 for rank in slow)
    assert sorted(it[:2] for it in found(report)) == [(rank, "slow-gpu") for rank in slow]


def test_ranks_that_take_turns_in_coming_late(ckeprof):
    class Taking(Job):
        def step(self, step):
            self.ranks[step % 4].work("pause", 8000 * US)
            super().step(step)

    files = Taking(ranks=4, steps=17).write(ckeprof.folder / "turns")
    assert found(ckeprof.json("ranks", *files)) == []
    assert_says(ckeprof.run("ranks", *files).stdout, "turns")


def test_a_late_start_does_not_hide_a_slow_host(ckeprof):
    class Late(Job):
        def step(self, step):
            for rank in self.ranks:
                rank.host_ns = late_ns if rank.number == 3 else 0
            super().step(step)

        def after_backward(self, layer):
            super().after_backward(layer)
            for rank in self.ranks if layer == 3 else ():
                rank.call("cudaStreamSynchronize", max(rank.free_ns.values()))
                rank.work("clip", 200 * US + (slow_ns if rank.number == 1 else 0))

    late_ns, slow_ns = 0, 0
    mended = Late(ranks=4, steps=1, layers=4)
    late_ns = 6000 * US
    assert found(report_of(ckeprof, Late(ranks=4, steps=1, layers=4))) == [(3, "late-start", None)]
    slow_ns = 1500 * US
    report = report_of(ckeprof, Late(ranks=4, steps=1, layers=4))
    assert found(report) == [(3, "late-start", None), (1, "slow-host", "clip")]
    assert report["stragglers"][1]["excess_ns"] == pytest.approx(slow_ns, rel=0.05)
    mended_ns = report["estimates"]["step_without_stragglers_ns"]
    assert mended_ns == pytest.approx(mended.step_ends_ns[0], rel=0.05)


def test_clocks_are_aligned_with_their_drift(ckeprof):
    job = Job(ranks=3, steps=80, layers=2, drift=80e-6, names="nothing")
    report = report_of(ckeprof, job)
    assert_true_waits(report, job)
    assert 0 < report["clock_error_ns"] < 4 * US
    for row, rank in zip(report["ranks"], job.ranks, strict=True):
        assert abs(row["offset_ns"] - (job.ranks[0].offset_ns - rank.offset_ns)) < 10 * US
        assert row["drift_ppm"] == pytest.approx(1e6 * (job.ranks[0].drift - rank.drift), abs=30)


@pytest.mark.parametrize("labels", [True, False])
@pytest.mark.parametrize("names", NAMES)
def test_profiles_that_begin_at_different_steps(ckeprof, names, labels):
    job = Job(ranks=4, names=names, labels=labels, faults={3: "gpu"}, first_steps={0: 1, 2: 3})
    report = report_of(ckeprof, job)
    assert (report["collectives"], report["unmatched"]) == (5 * 4, (2 + 3 + 3) * 4)
    for row, rank in zip(report["ranks"], job.ranks, strict=True):
        assert abs(row["comm_wait_ns"] - sum(rank.waits_ns[3 * 4 :])) < 100 * US
    assert found(report) == [(3, "slow-gpu", None)]


@pytest.mark.parametrize("names", NAMES)
def test_a_lost_kernel_costs_one_collective(ckeprof, names):
    job = Job(ranks=3, names=names)
    events = job.ranks[1].events
    events.remove([it for it in events if it[1] == ALL_REDUCE][13])
    report = report_of(ckeprof, job)
    assert (report["collectives"], report["unmatched"]) == (job.collectives - 1, 2)


@pytest.mark.parametrize("names", NAMES)
def test_sends_are_counted_and_not_matched(ckeprof, names):
    job = Job(ranks=4, names=names, sends=True)
    report = report_of(ckeprof, job)
    assert_true_waits(report, job)
    assert [row["unmatched"] for row in report["ranks"]] == [8, 8, 0, 0]


def test_missing_ranks(ckeprof):
    files = Job(faults={5: "loader"}).write(ckeprof.folder)
    report = ckeprof.json("ranks", *files[1:3], files[5])
    assert [row["rank"] for row in report["ranks"]] == [1, 2, 5]
    assert (report["world_size"], report["unmatched"], found(report)[0][0]) == (8, 0, 5)
    assert any("0, 3-4, 6-7" in note for note in report["notes"])


def test_waiting_and_transfer_are_each_hidden_or_exposed(ckeprof):
    first = [(ALL_REDUCE, 1000, 2000, 20), ("a", 1100, 1400, 7), ("b", 1650, 1800, 7)]
    second = [(ALL_REDUCE, 51700, 52000, 20)]
    report = ckeprof.json("ranks", profile(ckeprof, 0, first), profile(ckeprof, 1, second))
    keys = "comm_wait", "wait_exposed", "comm_transfer", "transfer_exposed", "comm_exposed"
    keys += "made_others_wait", "offset"
    figures = [[row[f"{key}_ns"] / US for key in keys] for row in report["ranks"]]
    assert figures == [[700, 350, 300, 200, 550, 0, 0], [0, 0, 300, 300, 300, 700, -50000]]


def test_a_root_that_is_gone_before_the_last_comes_has_not_waited(ckeprof):
    def kernels(start, end):
        said = [{"Process Group Name": "0", "Seq": number} for number in range(2)]
        return [
            (ALL_REDUCE, 10, 50, 20, said[0]),
            ("ncclKernel_Broadcast", start, end, 20, said[1]),
        ]

    files = profile(ckeprof, 0, kernels(100, 110)), profile(ckeprof, 1, kernels(900, 910))
    report = ckeprof.json("ranks", *files)
    assert report["collectives"] == 2
    assert [(row["offset_ns"], row["comm_wait_ns"]) for row in report["ranks"]] == [(0, 0)] * 2


def test_the_sequence_number_may_be_on_the_operator_alone(ckeprof):
    job = Job(ranks=2, steps=2, names="group")
    for rank in job.ranks:
        calls = {it[4].get("correlation"): it for it in rank.events if it[0] == "cuda_runtime"}
        for number, kernel in enumerate([it for it in rank.events if it[1] == ALL_REDUCE]):
            said = {key: value for key, value in kernel[4].items() if key[0].isupper()}
            _, _, start_ns, end_ns, _ = calls[kernel[4]["correlation"]]
            rank.add("cpu_op", "record_param_comms", start_ns - US, end_ns, **said, Seq=number)
    report = report_of(ckeprof, job, "--collectives")
    assert report["matched_by_order"] == 0
    assert [match["sequence"] for match in report["matches"]] == list(range(8))


@pytest.mark.parametrize("names", NAMES)
def test_files_of_two_runs_are_refused(ckeprof, names):
    runs = [Job(ranks=4, seed=seed, names=names, jitter=0.1) for seed in (1, 2)]
    ours, theirs = (job.write(ckeprof.folder / f"run-{job.plan.seed}") for job in runs)
    result = ckeprof.run("ranks", *ours[:2], *theirs[2:], status=2)
    assert_says(result.stderr, ours[0], theirs[2], "jobs")


def test_one_rank_twice_and_jobs_of_other_sizes_are_refused(ckeprof):
    files = Job(ranks=2, steps=2).write(ckeprof.folder / "two")
    others = Job(ranks=3, steps=2).write(ckeprof.folder / "three")
    assert_says(ckeprof.run("ranks", "two", files[1], status=2).stderr, files[1], "rank 1")
    ckeprof.run("ranks", "--summary", "two", files[1], "-o", "twice", status=2)
    assert not (ckeprof.folder / "twice").exists()
    assert_says(ckeprof.run("ranks", "two", others[2], status=2).stderr, others[2], 2, 3)
    nameless = ckeprof.data / "cuda" / "streams-4.ckeprof"
    assert_says(ckeprof.run("ranks", nameless, nameless, status=2).stderr, nameless)


def test_a_rank_beyond_the_size_of_its_job_is_refused(ckeprof):
    kernels = [(ALL_REDUCE, 10, 50, 20)]
    first = profile(ckeprof, 0, kernels, ranks=4)
    for rank, size in ((9, 4), (4, 4), (9, None)):
        stray = profile(ckeprof, rank, kernels, ranks=size)
        assert_says(ckeprof.run("ranks", first, stray, status=2).stderr, stray, f"rank {rank}", 3)
    nameless = ckeprof.data / "cuda" / "streams-4.ckeprof"
    assert len(ckeprof.json("ranks", first, nameless)["ranks"]) == 2
    whole = profile(ckeprof, 0, kernels, ranks=1)
    assert_says(ckeprof.run("ranks", whole, nameless, status=2).stderr, nameless)


def test_summaries_and_one_merged_trace_give_the_same_answer(ckeprof):
    job = Job(ranks=4, width=2, faults={1: "host"}, skew_ns=0)
    files = job.write(ckeprof.folder / "job")
    expected = without(ckeprof.json("ranks", "job", "--collectives"), "file", "device")
    (ckeprof.folder / "small").mkdir()
    ckeprof.run("ranks", "--summary", *files[:3], "-o", "small/host-0")
    refusal = ckeprof.run("ranks", "small/host-0", "--step", "step", status=2)
    assert_says(refusal.stderr, "small/host-0", "--step")
    ckeprof.run("ranks", "--summary", files[3], "-o", "small/host-1")
    assert (ckeprof.folder / "small/host-1").stat().st_size < files[3].stat().st_size / 20
    for file in files:
        file.write_text(file.read_text().replace("host_name", "other"))
    for source in ("small", imported(ckeprof, *files).path):
        assert without(ckeprof.json("ranks", source, "--collectives"), "file", "device") == expected


def test_a_summary_is_checked_and_never_written_over_by_chance(ckeprof):
    [file] = Job(ranks=1, steps=2).write(ckeprof.folder)
    ckeprof.run("ranks", "--summary", file, "-o", "whole")
    packed = (ckeprof.folder / "whole").read_bytes()
    content = gzip.decompress(packed)
    assert ckeprof.json("ranks", write(ckeprof, content, "plain"))["collectives"] == 8
    assert_says(ckeprof.run("ranks", write(ckeprof, packed[:-9], "cut"), status=2).stderr, "cut")
    flipped = content[:500] + bytes([content[500] ^ 1]) + content[501:]
    newer = content[:16] + struct.pack("<Q", 99) + content[24:]
    for bad in (content[:20], content[:-1], flipped, newer):
        assert_says(ckeprof.run("ranks", write(ckeprof, bad, "bad"), status=2).stderr, "--summary")
    assert_says(ckeprof.run("stats", "whole", status=2).stderr, "ckeprof ranks")
    for flags in (["-o", "whole"], ["-o", file, "-f"], []):
        ckeprof.run("ranks", "--summary", file, *flags, status=2)
    assert (ckeprof.folder / "whole").read_bytes() == packed


def test_text_and_csv_have_the_figures_of_json(ckeprof):
    report = report_of(ckeprof, Job(ranks=4, faults={2: "loader"}))
    rows = list(csv.DictReader(ckeprof.run("ranks", "job", "--format", "csv").stdout.splitlines()))
    assert [list(row) for row in rows] == [list(row) for row in report["ranks"]]
    assert [int(row["comm_wait_ns"]) for row in rows] == [
        row["comm_wait_ns"] for row in report["ranks"]
    ]
    assert report["stragglers"][0]["why"] in ckeprof.run("ranks", "job", "--top", "1").stdout


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        (
            {"RANK": "3", "WORLD_SIZE": "8", "SLURM_PROCID": "0", "SLURM_STEP_NUM_TASKS": "1"},
            (3, 8),
        ),
        (
            {"OMPI_COMM_WORLD_RANK": "1", "OMPI_COMM_WORLD_SIZE": "2", "PMIX_NAMESPACE": "a@b"},
            (1, 2),
        ),
        ({"PMI_RANK": "5", "PMI_SIZE": "6"}, (5, 6)),
        ({"SLURM_PROCID": "2", "SLURM_STEP_NUM_TASKS": "4", "SLURM_JOB_ID": "a@b"}, (2, 4)),
        ({"SLURM_PROCID": "0", "SLURM_JOB_ID": "a@b"}, None),  # a batch script
        ({"RANK": "a@b"}, None),
    ],
)
def test_a_recording_takes_its_rank_from_the_launcher(send, variables, expected):
    trace = send("launch=3", env={**variables, "CUDA_LAUNCH_BLOCKING": "1"})
    assert trace.rows("SELECT rank, ranks FROM ranks") == ([expected] if expected else [])
    assert "CUDA_LAUNCH_BLOCKING=1" in trace.value("SELECT environment FROM processes")
    assert b"a@b" not in trace.path.read_bytes()


def test_one_recording_of_several_ranks_and_one_of_another_job(ckeprof, send):
    script = 'for rank in 2 0; do RANK=$rank "$0" launch=3; done'
    job = {"WORLD_SIZE": "3", "TORCHELASTIC_RUN_ID": "first"}
    both = ckeprof.record("sh", "-c", script, ckeprof.program("sender"), env=job).path
    third = send("launch=3", env={**job, "RANK": "1"}).path
    report = ckeprof.json("ranks", both, third)
    assert [row["file"] for row in report["ranks"]] == [str(both), str(third), str(both)]
    other = send("launch=3", env={**job, "RANK": "1", "TORCHELASTIC_RUN_ID": "second"}).path
    assert_says(ckeprof.run("ranks", both, other, status=2).stderr, other, "jobs")


def test_nsight_gives_the_rank_and_the_communicator(ckeprof):
    def payload(word):
        return (struct.pack("<4Q", 1, 1 << 24, 16, 48) + struct.pack("<2Q", word, 4096)).hex()

    changes = "ALTER TABLE NVTX_EVENTS ADD COLUMN binaryData;"
    for word in (0xFEDCBA9876543210, 4096):  # before NCCL 2.25, the size came first
        changes += f"""
            INSERT INTO NVTX_EVENTS (start, end, eventType, text, globalTid, binaryData)
            VALUES (5, 6, 59, 'ncclAllReduce', (50 << 24) + 50, x'{payload(word)}');"""
    for variable in ('PMI_RANK="4"', 'PMI_SIZE="9"'):
        changes += f"""INSERT INTO META_DATA_CAPTURE (name, value)
                       VALUES ('PROCESS_0:ENVIRONMENT_VARIABLE', '{variable}');"""
    trace = imported(ckeprof, nsight(ckeprof, changes))
    assert trace.rows("SELECT * FROM ranks") == [(50, 4, 9)]
    assert trace.rows("SELECT name, communicator FROM collectives") == [
        ("ncclAllReduce", "0xfedcba9876543210")
    ]


def test_an_exchange_among_all_is_matched_only_where_it_ends_together(ckeprof):
    def kernels(*ends):
        return [(SEND_RECV, end - 100, end, 20) for end in ends]

    ends = [1000, 2300, 3100, 4900, 6000]
    files = [profile(ckeprof, 0, kernels(*ends)), profile(ckeprof, 1, kernels(*ends[:4], 6700))]
    report = ckeprof.json("ranks", *files)
    assert (report["collectives"], report["unmatched"]) == (4, 2)


def test_eight_public_ranks_whatever_their_clocks_and_names(ckeprof, public_traces):
    with tarfile.open(public_traces / "dlrm-8-ranks.tar.gz") as archive:
        members = [it for it in archive if it.isfile() and "/worker" in it.name]
        profiles = [json.load(archive.extractfile(member)) for member in members]
    files = [write(ckeprof, content, f"{place}.json") for place, content in enumerate(profiles)]
    report = ckeprof.json("ranks", *files, "--collectives")
    assert (report["collectives"], report["unmatched"]) == (8, 0)
    assert (report["stragglers"][0]["rank"], report["ranks"][7]["last_to_arrive"]) == (7, 5)
    # Their `## backward ##` lasts 5.33 ms, and that of the others 4.37 to 4.51 ms.
    assert found(report)[1:] == [(rank, "slow-host", "## backward ##") for rank in (5, 4)]
    assert report["stragglers"][1]["excess_ns"] == pytest.approx(900 * US, abs=80 * US)
    assert report["matches"][0]["longest_wait_ns"] == pytest.approx((7635 - 10) * US, abs=10 * US)

    chance = random.Random(1)
    chance.shuffle(profiles)
    for file, content in zip(files, profiles, strict=True):
        shift_us = chance.randint(-60_000_000, 60_000_000)
        for item in content["traceEvents"]:
            item["ts"] += shift_us
        write(ckeprof, content, file.name)
    shifted = ckeprof.json("ranks", *files, "--collectives")
    assert without(shifted, "file", "offset_ns") == without(report, "file", "offset_ns")


def test_two_public_ranks_in_one_file(ckeprof, public_traces):
    report = ckeprof.json("ranks", public_traces / "nsys-two-gpus.sqlite", "--collectives")
    assert (len(report["ranks"]), report["collectives"], report["unmatched"]) == (2, 33, 0)
    # The file was cut after the ranges around its first kernels.
    assert {match["kind"] for match in report["matches"][1:]} == {"all-to-all"}
