#!/usr/bin/env python3
"""`ckeprof stats` on a 200 MB PyTorch profile, against Holistic Trace Analysis.

PROFILE is a profile with NCCL kernels, whose events are repeated until the file is large enough.
PYTHON is an interpreter that has the PyPI package HolisticTraceAnalysis. Both tools give the share
of communication that is hidden. Prints ratios, and fails when one misses its limit."""

import gzip
import json
import multiprocessing
import sys
import tempfile
from pathlib import Path
from subprocess import check_output

from harness import make_parser
from stats import CKEPROF, measure

SIZE_BYTES = 200_000_000
ID_KEYS = ("correlation", "External id")

HTA = """
import sys
from hta.trace_analysis import TraceAnalysis
analysis = TraceAnalysis(trace_dir=sys.argv[1], include_last_profiler_step=True)
share = analysis.get_comm_comp_overlap(visualize=False)["comp_comm_overlap_pctg"][0]
open(sys.argv[2], "w").write(str(share))
"""


def repeat_profile(source: Path, target: Path) -> None:
    content = json.loads(gzip.decompress(source.read_bytes()))
    events = [event for event in content.pop("traceEvents") if event["ph"] == "X"]
    period_us = int(max(e["ts"] + e["dur"] for e in events) - min(e["ts"] for e in events)) + 1000
    with target.open("w") as file:
        file.write(json.dumps(content)[:-1] + ', "traceEvents": [\n')
        separator = ""
        while file.tell() < SIZE_BYTES:
            file.write(separator + ",\n".join(map(json.dumps, events)))
            separator = ",\n"
            for event in events:
                event["ts"] += period_us
                for key in event.get("args", {}).keys() & ID_KEYS:
                    event["args"][key] += 10_000_000
        file.write("]}\n")


def main() -> int:
    parser = make_parser(__doc__)
    parser.add_argument("profile", metavar="PROFILE", type=Path)
    parser.add_argument("python", metavar="PYTHON")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        profile, answer = Path(folder) / "rank-0.json", Path(folder) / "answer"
        # In another process, because children inherit this one's peak memory.
        with multiprocessing.Pool(1) as pool:
            pool.apply(repeat_profile, (options.profile, profile))
        ours = measure("ckeprof stats", CKEPROF, "stats", profile)
        theirs = measure("Holistic Trace Analysis", options.python, "-c", HTA, folder, answer)
        [device] = json.loads(check_output([CKEPROF, "stats", profile, "--format=json"]))["devices"]
        hidden = 100 * device["comm_hidden_ns"] / device["comm_busy_ns"]
        their_hidden = float(answer.read_text())
    speed, memory = theirs.seconds / ours.seconds, ours.gigabytes / theirs.gigabytes
    print(f"\n{device['kernels']} kernels; hidden: {hidden:.2f}% against {their_hidden:.2f}%")
    print(f"{speed:.1f} times as fast (at least 10), in {memory:.3f} of the memory (at most 0.2)")
    return int(speed < 10 or memory > 0.2 or abs(hidden - their_hidden) > 0.01)


if __name__ == "__main__":
    sys.exit(main())
