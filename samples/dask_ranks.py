#!/usr/bin/env python3
"""Runs `ckeprof ranks` on traces that lie on the hosts of a Dask cluster.

Each worker reduces the traces that it can see, and only the summaries travel. ckeprof must be on
the PATH here and on the workers. Other options, such as --format json, go to `ckeprof ranks`.

    samples/dask_ranks.py tcp://scheduler:8786 '/scratch/profiles/*.json.gz'
"""

import argparse
import glob
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from distributed import Client  # type: ignore[import-not-found]

# A path, and what tells one file on a shared disk from files of that name on several local disks.
File = tuple[str, int, int, int]


def find(pattern: str) -> list[File]:
    found = {path: os.stat(path) for path in glob.glob(pattern)}
    return [(path, it.st_ino, it.st_size, it.st_mtime_ns) for path, it in found.items()]


def summarise(path: str, options: list[str]) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        summary = Path(folder, "summary")
        command = ["ckeprof", "ranks", "--summary", "-o", str(summary), *options, "--", path]
        result = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if result.returncode:
            raise RuntimeError(result.stderr.strip())
        return summary.read_bytes()


def main() -> int:
    formatter = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=formatter)
    parser.add_argument("scheduler", help="its address")
    parser.add_argument("pattern", help="of the traces' paths on the workers; quote it")
    parser.add_argument("--step", help="the range around each step")
    given, report_options = parser.parse_known_args()
    options = ["--step", given.step] if given.step else []

    with Client(given.scheduler) as client, tempfile.TemporaryDirectory() as folder:
        seen_by: dict[File, list[str]] = {}
        for worker, files in client.run(find, given.pattern).items():
            for file in files:
                seen_by.setdefault(file, []).append(worker)
        if not seen_by:
            parser.exit(2, f"no worker has a file that matches {given.pattern}\n")
        tasks = [
            (path, client.submit(summarise, path, options, workers=workers, pure=False))
            for (path, *_), workers in sorted(seen_by.items())
        ]
        for number, (path, task) in enumerate(tasks):
            try:
                Path(folder, f"{number}-{Path(path).name}.summary").write_bytes(task.result())
            except (OSError, RuntimeError) as error:
                parser.exit(2, f"{error}\n")
        return subprocess.run(["ckeprof", "ranks", folder, *report_options]).returncode


if __name__ == "__main__":
    sys.exit(main())
