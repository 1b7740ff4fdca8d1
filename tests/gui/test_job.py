"""The ranks of a job, in the window and in a picture."""

import pytest
from jobs import Job
from PIL import Image

WAITING = (0xFB, 0xE0, 0xE0)
LANES = [f"rank {rank}" for rank in range(8)]


@pytest.fixture
def files(ckeprof):
    """In the wrong order, and with clocks up to two minutes apart."""
    return Job(steps=3, faults={5: "loader"}).write(ckeprof.folder / "job")[::-1]


def test_eight_ranks_fit_under_one_banner_and_unfold(view, files):
    window = view(*files)
    window.wait_for_timeline()
    assert list(window.lanes) == LANES
    assert window.lanes["rank 7"][1] <= window.state["plot_y"][1]
    assert len([text for text in window.texts if "8 ranks" in text]) == 1
    window.shows(("Rank 5", "DataLoader"))

    def toggle():
        window.click((window.state["plot_x"][0] - 40, sum(window.lanes["rank 1"]) / 2))

    toggle()
    window.wait(lambda: "thread 100" in window.lanes)
    assert list(window.lanes)[:2] == LANES[:2]
    toggle()
    window.wait(lambda: list(window.lanes) == LANES)


def test_waits_end_together_in_a_picture(ckeprof, files):
    if not (ckeprof.build / "bin" / "ckeprof-plot").exists():
        pytest.skip("built without Cairo and Pango")
    ckeprof.run("plot", *files, "-o", "job.png")
    image = Image.open(ckeprof.folder / "job.png").convert("RGB")
    lanes = []  # for each run of lines with long waits, where the last of them ends
    in_lane = False
    for y in range(image.height):
        line = image.crop((0, y, image.width, y + 1)).tobytes()
        at = line.rfind(bytes(WAITING) * (image.width // 20))
        if at >= 0 and not in_lane:
            lanes.append(at // 3)
        in_lane = at >= 0 or (in_lane and bytes(WAITING) * 40 in line)
    assert len(lanes) == 7
    assert max(lanes) - min(lanes) <= 2
    ckeprof.run("plot", *files[:2], "-o", "unfolded.png", "--lanes", "queue")
    assert Image.open(ckeprof.folder / "unfolded.png").height > image.height


def test_two_runs_of_one_rank_are_no_job(view, ckeprof):
    runs = [Job(ranks=2, steps=3, seed=seed).write(ckeprof.folder / str(seed)) for seed in (1, 2)]
    window = view(runs[0][0], runs[1][0])
    window.wait_for_timeline()
    assert "rank 0" not in window.lanes
    assert "thread 100" in window.lanes
