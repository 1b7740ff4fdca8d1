#!/usr/bin/python3
"""How much the stamps of --sm stretch OpenCL kernels.

Needs a build (CKEPROF_BUILD, or ./build). CKEPROF_TEST_PLATFORM=NVIDIA measures the GPU."""

import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

from harness import BUILD, make_parser

SOURCE = """
kernel void one_addition(global uint *out) { out[get_global_id(0) - get_global_offset(0)] += 3; }
kernel void a_hundred_steps(global uint *out) {
    uint value = get_global_id(0);
    for (int step = 0; step < 100; step++)
        value = value * value + step;
    out[get_global_id(0) - get_global_offset(0)] = value;
}"""


def fastest_launches(folder: Path, flags: list[str]) -> dict[str, int]:
    trace = folder / "trace.ckeprof"
    (folder / "kernels.cl").write_text(SOURCE)
    record = [BUILD / "bin/ckeprof", "-q", "-f", "-o", trace, *flags]
    program = [
        BUILD / "tests/programs/run_kernels",
        "-r",
        "9",
        folder / "kernels.cl",
        "4194304/256",
    ]
    subprocess.run(record + program, check=True, stdout=subprocess.DEVNULL)
    with closing(sqlite3.connect(trace)) as database:
        [(blocks,)] = database.execute("SELECT count(*) FROM blocks")
        assert bool(blocks) == bool(flags)
        return dict(database.execute("SELECT name, min(end_ns - start_ns) FROM kernels GROUP BY 1"))


def main() -> None:
    make_parser(__doc__).parse_args()
    with tempfile.TemporaryDirectory() as folder:
        plain = fastest_launches(Path(folder), [])
        stamped = fastest_launches(Path(folder), ["--sm"])
    for name, plain_ns in plain.items():
        ratio = stamped[name] / plain_ns
        print(
            f"{name}: {plain_ns / 1e3:.1f} us, stamped {stamped[name] / 1e3:.1f} us, {ratio:.2f}x"
        )


if __name__ == "__main__":
    main()
