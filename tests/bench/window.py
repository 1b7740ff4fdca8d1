#!/usr/bin/python3
"""The window on 10 and 100 million operations and on 10 million blocks, at 1920 x 1080.

Fails when the first timeline is late, when the slowest frame takes over twice that of a trace of
100,000, when the window stops answering while it loads, or when it needs over 150 bytes a block.
Needs a build (CKEPROF_BUILD, or ./build), Xvfb, xdotool, and 6 GB in the temporary folder."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from harness import BUILD, ROOT, make_parser

sys.dont_write_bytecode = True
sys.path.insert(0, str(ROOT / "tests" / "gui"))
from desktop import Display, Window  # noqa: E402

TOOL = BUILD / "tests" / "bench" / "timeline"
SMALL, LARGE, HUGE = 100_000, 10_000_000, 100_000_000
RUNS = 3


def judge(label: str, figures: str, value: float, limit: float) -> bool:
    holds = value <= limit
    print(f"  {label:8} {figures}: {value:.2f}, limit {limit:g}{'' if holds else '  MISSED'}")
    return holds


def judge_frames(small: Path, large: Path) -> bool:
    lines = subprocess.check_output([TOOL, "frames", small, large], text=True).splitlines()
    zooms = [json.loads(line) for line in lines]
    small_ms, large_ms = (max(zoom[key] for zoom in zooms) for key in ("small_ms", "large_ms"))
    figures = f"{large_ms:.1f} ms at the slowest zoom, against {small_ms:.1f} ms"
    return judge("frame", figures, large_ms / small_ms, 2)


def answer_seconds(window: Window) -> float:
    """How long F1 takes to bring up the shortcuts."""
    window.move((900, 5))
    before = time.monotonic()
    window.key("F1")
    place = window.shows("Zoom in at the pointer")
    seconds = time.monotonic() - before
    window.move(place)
    window.key("Escape")
    return seconds


def peak_bytes(window: Window) -> int:
    status = Path(f"/proc/{window.process.pid}/status").read_text()
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024


def judge_window(display: Display, trace: Path, events: int) -> bool:
    start = time.monotonic()
    window = Window(BUILD / "bin" / "ckeprof", display, trace.parent, trace)
    try:
        window.shows("Opening")
        answers = []
        shown = None
        while not window.rows or window.state["explaining"]:
            answers.append(answer_seconds(window))
            shown = shown or (window.view and time.monotonic() - start)
            window.wait(lambda: not window.find("Zoom in at the pointer"))
            time.sleep(0.5)
        done = time.monotonic() - start
        peak = peak_bytes(window)
    finally:
        window.close()
    print(f"  timeline after {shown or done:.0f} s, findings and table after {done:.0f} s")
    figures = f"slowest of {len(answers)} answers {max(answers):.2f} s, as a share of the wait"
    return all(
        [
            judge("input", figures, max(answers) / done, 0.1),
            judge("memory", f"{peak / 1e9:.2f} GB at most, in bytes an event", peak / events, 150),
        ]
    )


def open_once(display: Display, trace: Path) -> tuple[float, ...]:
    """The seconds until the timeline, the processor's seconds in those, the seconds until the
    findings, and the gigabytes at most."""
    start = time.monotonic()
    window = Window(BUILD / "bin" / "ckeprof", display, trace.parent, trace)
    try:
        window.wait(lambda: window.view)
        shown = time.monotonic() - start
        ticks = Path(f"/proc/{window.process.pid}/stat").read_text().rpartition(")")[2].split()
        used = (int(ticks[11]) + int(ticks[12])) / os.sysconf("SC_CLK_TCK")
        window.wait_for_timeline()
        return shown, used, time.monotonic() - start, peak_bytes(window) / 1e9
    finally:
        window.close()


def first_timeline(display: Display, trace: Path) -> float:
    shown, used, done, peak = min(open_once(display, trace) for _ in range(RUNS))
    print(f"  {trace.stem}: timeline after {shown:.2f} s ({used:.2f} s of processor time),", end="")
    print(f" findings and table after {done:.2f} s, {peak:.2f} GB", flush=True)
    return shown


def make_trace(folder: Path, kind: str, count: int) -> Path:
    path = folder / f"{kind}-{count}.ckeprof"
    if not path.exists():
        subprocess.run([TOOL, "write", kind, str(count), path], check=True)
    return path


def operations(display: Display, folder: Path) -> list[bool]:
    small, large, huge = (make_trace(folder, "operations", n) for n in (SMALL, LARGE, HUGE))
    ten, hundred = first_timeline(display, large), first_timeline(display, huge)
    return [
        judge("timeline", "seconds for 10 million", ten, 1),
        judge("timeline", "100 million against 10 million", hundred / ten, 2),
        judge_frames(small, huge),
    ]


def blocks(display: Display, folder: Path) -> list[bool]:
    small, large = (make_trace(folder, "blocks", count) for count in (SMALL, LARGE))
    return [judge_frames(small, large), judge_window(display, large, LARGE)]


def main() -> int:
    parts = {part.__name__: part for part in (operations, blocks)}
    parser = make_parser(__doc__)
    parser.add_argument("--only", choices=parts, action="append")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="for the traces, to use again")
    options = parser.parse_args()
    results = []
    with tempfile.TemporaryDirectory() as scratch, closing(Display(1920, 1080)) as display:
        for name in options.only or parts:
            print(name, flush=True)
            results += parts[name](display, options.keep or Path(scratch))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
