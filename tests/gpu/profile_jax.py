"""Launches one kernel 10 times, and 7 more under JAX's own profiler. Prints how many that saw."""

import gzip
import json
import tempfile
from pathlib import Path

import jax


def main():
    wave = jax.jit(jax.numpy.sin)
    values = jax.numpy.ones(4096)
    for _ in range(10):
        wave(values).block_until_ready()
    with tempfile.TemporaryDirectory() as folder:
        with jax.profiler.trace(folder, create_perfetto_trace=True):
            for _ in range(7):
                wave(values).block_until_ready()
        [path] = Path(folder).rglob("perfetto*.gz")
        events = json.loads(gzip.decompress(path.read_bytes()))["traceEvents"]
    print(sum("kernel_details" in event.get("args", {}) for event in events))


if __name__ == "__main__":
    main()
