"""`ckeprof plot`, which needs no display."""

from xml.etree import ElementTree

import pytest
import traces
from messages import one_error
from PIL import Image

OVERLAP = (0x12, 0xA3, 0x7A)
RANGE = (0xDC, 0xD5, 0xEE)
ESTIMATE = (0xFC, 0xF7, 0xE3)
HOST_WORK = (0xF0, 0xA0, 0x60)


@pytest.fixture
def plot(ckeprof, tmp_path):
    if not (ckeprof.build / "bin" / "ckeprof-plot").exists():
        pytest.skip("built without Cairo and Pango")
    traces.half_overlapped().save(tmp_path / "app.ckeprof")
    traces.shared_sms().save(tmp_path / "sm.ckeprof")
    traces.Maker().save(tmp_path / "empty.ckeprof")
    return lambda *arguments, **options: ckeprof.run(
        "plot", *arguments, env={"DISPLAY": ""}, **options
    )


def widest_run(path, colour):
    """The most pixels of a colour in any line, as a share of the picture's width."""
    image = Image.open(path).convert("RGB")
    lines = (image.crop((0, y, image.width, y + 1)) for y in range(0, image.height, 4))
    counts = ({c: n for n, c in line.getcolors(image.width)}.get(colour, 0) for line in lines)
    return max(counts) / image.width


def test_overlap_takes_its_share_of_the_width(plot, tmp_path):
    plot("app.ckeprof", "-o", "all.png")
    assert Image.open(tmp_path / "all.png").width == 2400
    assert widest_run(tmp_path / "all.png", OVERLAP) == pytest.approx(0.25 * 0.86, abs=0.01)
    plot("app.ckeprof", "-o", "part.png", "--from", "2ms", "--to", "4ms")
    assert widest_run(tmp_path / "part.png", OVERLAP) > 0.85
    plot("app.ckeprof", "-o", "one.png", "--kernel", "gemm")
    assert widest_run(tmp_path / "one.png", OVERLAP) < 0.01


def test_an_idle_time_shows_the_hosts_lanes(plot, tmp_path):
    plot("app.ckeprof", "-o", "idle.png", "--from", "4.5ms", "--to", "5.5ms")
    assert widest_run(tmp_path / "idle.png", RANGE) > 0.85


def test_a_fix_is_drawn_under_its_step(plot, tmp_path):
    traces.training_loop().save(tmp_path / "loop.ckeprof")
    plot("loop.ckeprof", "-o", "plain.png")
    plot("loop.ckeprof", "-o", "fix.png", "--fix", "host-work")
    assert widest_run(tmp_path / "plain.png", ESTIMATE) == 0
    assert widest_run(tmp_path / "fix.png", ESTIMATE) > 0.8
    # One step fills the plot. Host work is 4 of its 10 ms, and begins the next in the margin.
    assert widest_run(tmp_path / "fix.png", HOST_WORK) == pytest.approx(0.425 * 0.86, abs=0.01)
    refusal = one_error(plot("loop.ckeprof", "-o", "x.png", "--fix", "priority", status=2))
    assert "host-work" in refusal and "same-queue" in refusal


def test_sm_lanes_sizes_and_dark(plot, tmp_path):
    plot("sm.ckeprof", "-o", "queues.png")
    plot("sm.ckeprof", "-o", "sms.png", "--lanes", "sm", "--color", "queue")
    heights = [Image.open(tmp_path / name).height for name in ("queues.png", "sms.png")]
    assert heights[1] > heights[0] + 132 * 8
    plot("sm.ckeprof", "-o", "small.png", "--lanes=sm", "--width=600", "--height=400", "--dark")
    small = Image.open(tmp_path / "small.png")
    assert small.size == (1200, 800)
    assert max(small.getpixel((0, 0))) < 60


def test_names_do_not_reach_the_svg(plot, tmp_path):
    maker = traces.Maker()
    maker.kernel(maker.queue("]]><script>"), "</svg><script>", 0, traces.MS)
    plot(maker.save(tmp_path / "odd.ckeprof"), "app.ckeprof", "-o", "both.svg")
    tags = {
        element.tag.split("}")[1] for element in ElementTree.parse(tmp_path / "both.svg").iter()
    }
    assert "path" in tags
    assert not tags & {"script", "image"}


def test_an_existing_file_needs_force(plot, tmp_path):
    (tmp_path / "paper.pdf").write_text("precious")
    assert "-f" in plot("app.ckeprof", "-o", "paper.pdf", status=2).stderr
    assert (tmp_path / "paper.pdf").read_text() == "precious"
    plot("app.ckeprof", "-o", "paper.pdf", "-f")
    assert (tmp_path / "paper.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ("app.ckeprof", "-o FILE"),
        ("app.ckeprof -o x.gif", ".png, .svg or .pdf"),
        ("app.ckeprof -o app.ckeprof -f", ".png, .svg or .pdf"),
        ("app.ckeprof -o missing/x.png", "missing/x.png: No such file"),
        ("app.ckeprof -o x.png --lanes warp", "queue, sm"),
        ("app.ckeprof -o x.png --lanes sm", "ckeprof --sm"),
        ("app.ckeprof -o x.png --width 3", "from 200"),
        ("app.ckeprof -o x.png --kernel absent", "absent"),
        ("sm.ckeprof -o x.png --lanes sm --height 200", "--height"),
        ("app.ckeprof -o x.png --from 20ms", "ends at 10.0 ms"),
        ("sm.ckeprof -o x.png --fix best", "ckeprof explain"),
        ("app.ckeprof sm.ckeprof -o x.png --fix best", "one trace"),
        ("empty.ckeprof -o x.png", "no GPU work"),
        ("absent.ckeprof -o x.png", "absent.ckeprof"),
    ],
)
def test_bad_input(plot, tmp_path, arguments, advice):
    assert advice in one_error(plot(*arguments.split(), status=2))
    assert not list(tmp_path.glob("x.*"))


def test_a_replaced_picture_keeps_its_permissions_and_its_link(plot, tmp_path):
    (tmp_path / "private.pdf").touch(0o600)
    (tmp_path / "link.pdf").symlink_to("private.pdf")
    plot("app.ckeprof", "-o", "link.pdf", "-f")
    assert (tmp_path / "private.pdf").read_bytes().startswith(b"%PDF")
    assert (tmp_path / "private.pdf").stat().st_mode & 0o777 == 0o600


def test_it_says_how_the_program_ended(plot, tmp_path):
    maker = traces.half_overlapped()
    maker.rows["meta"] += [("exit_status", "139"), ("exit_signal", "11")]
    assert "signal 11" in plot(maker.save(tmp_path / "dead.ckeprof"), "-o", "x.png").stderr


def test_a_break_is_hatched(ckeprof, plot, tmp_path):
    def patterned_rows():
        plot("long.ckeprof", "-f", "-o", "long.png")
        image = Image.open(tmp_path / "long.png").convert("RGB")
        middle = image.crop((image.width // 2, 0, image.width // 2 + 100, image.height))
        rows = (middle.crop((0, y, 100, y + 1)) for y in range(middle.height))
        return sum(len(row.getcolors()) > 2 for row in rows)

    ckeprof.run("import", "app.ckeprof", "-o", "long.ckeprof")
    trace = ckeprof.open("long.ckeprof")
    trace.alter(
        "INSERT INTO operation (queue, shape, start_ns, duration_ns)"
        " SELECT queue, shape, start_ns + 1000000000, duration_ns FROM operation"
    )
    idle = patterned_rows()
    start_ns = trace.value("SELECT min(start_ns) FROM kernels")
    trace.alter(
        f"INSERT INTO capture VALUES (1, {start_ns}, 100000000), (2, {start_ns + 10**9}, 100000000)"
    )
    assert patterned_rows() > idle + 50
