#!/usr/bin/env python3
"""How `ckeprof explain --whole` scales. Prints ratios of CPU time, and fails when one misses
its limit.

Needs a build (CKEPROF_BUILD, or ./build), 1 GB in the temporary folder and 4 GB of memory."""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from harness import BUILD, make_parser
from stats import CKEPROF, MILLION, judge, make_trace, measure

WHOLE = (CKEPROF, "explain", "--whole")


def mixed_trace(folder: Path, operations: int) -> Path:
    path = folder / "mixed.ckeprof"
    subprocess.run([BUILD / "tests/bench/explain_trace", path, str(operations)], check=True)
    return path


def overlapped_trace(folder: Path, operations: int) -> Path:
    return make_trace(folder, operations, 8, 100)


def limits_of(name: str, make: Callable[[Path, int], Path]) -> list[tuple[str, float, float]]:
    with tempfile.TemporaryDirectory() as folder:
        small = make(Path(folder), MILLION)
        stats = measure(f"{name}, 1M operations: stats", CKEPROF, "stats", small)
        one = measure(f"{name}, 1M operations: explain", *WHOLE, small)
        small.unlink()
        large = make(Path(folder), 10 * MILLION)
        ten = measure(f"{name}, 10M operations: explain", *WHOLE, large)
    return [
        (f"{name}: explain against stats", one.seconds / stats.seconds, 10),
        (f"{name}: 10M operations against 1M", ten.seconds / one.seconds, 12),
    ]


def main() -> int:
    make_parser(__doc__).parse_args()
    return judge(limits_of("many causes", mixed_trace) + limits_of("overlapped", overlapped_trace))


if __name__ == "__main__":
    sys.exit(main())
