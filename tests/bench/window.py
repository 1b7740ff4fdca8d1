#!/usr/bin/python3
"""The window on 10 million operations and on 10 million blocks, at 1920 x 1080.

Fails when the slowest frame takes over twice that of a trace of 100,000, when the window stops
answering while it loads, or when it needs over 150 bytes an event. Needs a build (CKEPROF_BUILD,
or ./build), Xvfb, xdotool, and 1 GB in the temporary folder."""

import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import BUILD, ROOT, make_parser

sys.dont_write_bytecode = True
sys.path.insert(0, str(ROOT / "tests" / "gui"))
from desktop import Display, Window  # noqa: E402

TOOL = BUILD / "tests" / "bench" / "timeline"
SMALL, LARGE = 100_000, 10_000_000

# Every operation comes with the call that launched it.
EVENTS_EACH = {"operations": 2, "blocks": 1}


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
        status = Path(f"/proc/{window.process.pid}/status").read_text()
    finally:
        window.close()
    peak = int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024
    print(f"  timeline after {shown or done:.0f} s, findings and table after {done:.0f} s")
    figures = f"slowest of {len(answers)} answers {max(answers):.2f} s, as a share of the wait"
    return all(
        [
            judge("input", figures, max(answers) / done, 0.1),
            judge("memory", f"{peak / 1e9:.2f} GB at most, in bytes an event", peak / events, 150),
        ]
    )


def measure(display: Display, kind: str) -> bool:
    print(f"{LARGE:,} {kind}", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        small, large = Path(folder, "small.ckeprof"), Path(folder, "large.ckeprof")
        for count, path in ((SMALL, small), (LARGE, large)):
            subprocess.run([TOOL, "write", kind, str(count), path], check=True)
        events = LARGE * EVENTS_EACH[kind]
        return all([judge_frames(small, large), judge_window(display, large, events)])


def main() -> int:
    make_parser(__doc__).parse_args()
    display = Display(1920, 1080)
    try:
        results = [measure(display, kind) for kind in EVENTS_EACH]
    finally:
        display.close()
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
