"""random_graphs.py GRAPHS [DEPENDENCIES.json...]

Runs seeded random graphs of kernels, copies and fills over shared memory, and prints JSON.

Without a file, it runs them on one queue, and prints what each command truly reads and writes. With
files that list each command's dependencies, it runs them on four queues, once for each file. It
then enqueues the latest allowed command first, so that a missing dependency shows in the result.
"""

import hashlib
import json
import random
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyopencl as cl

SOURCE = """
#define MIX for (uint i = 0; i < n; i++) out[i] = (out[i] * 31 + a[i] * 17 + b[i]) ^ salt
kernel void blend(global const uint *a, global const uint *b, global uint *out, uint n, uint salt)
{ MIX; }
kernel void apply(constant uint *a, global uint *b, global uint *out, uint n, uint salt)
{ MIX; b[0] += salt; }
"""
WORDS = 1024  # of each piece of memory
SLICE = 256  # sub-buffers and shared tensors start at multiples of it
COMMANDS = 40

context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
program = cl.Program(context, SOURCE).build()
kernels = {"blend": program.blend, "apply": program.apply}


@dataclass
class View:
    """Some words of a piece of memory, and the argument that names them."""

    memory: str
    start: int
    words: int
    argument: object

    def span(self, start=0, words=None):
        return [self.memory, self.start + start, self.start + start + (words or self.words)]


class Graph:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.noise = np.random.default_rng(seed)
        self.host = self.numbers()
        self.shared = cl.fsvm_empty(context, WORDS, np.uint32)
        self.shared[:] = self.numbers()
        copied = cl.mem_flags.COPY_HOST_PTR
        self.buffers = [
            View(f"buffer {i}", 0, WORDS, cl.Buffer(context, copied, hostbuf=self.numbers()))
            for i in range(4)
        ]
        self.views = list(self.buffers)
        for whole in self.buffers[:2]:
            for start, words in [(0, SLICE), (SLICE, 2 * SLICE), (2 * SLICE, 2 * SLICE)]:
                part = whole.argument.get_sub_region(4 * start, 4 * words)
                self.views.append(View(whole.memory, start, words, part))
        for start in range(0, WORDS, SLICE):
            tensor = cl.SVM(self.shared[start : start + SLICE])
            self.views.append(View("shared", start, SLICE, tensor))
        makers = [self.kernel] * 5 + [self.copy, self.fill, self.read, self.write]
        self.commands = [self.random.choice(makers)() for _ in range(COMMANDS)]

    def numbers(self):
        return self.noise.integers(1 << 32, size=WORDS, dtype=np.uint32)

    def stretch(self):
        words = self.random.randrange(1, WORDS // 2)
        return self.random.randrange(WORDS - words), self.random.randrange(WORDS - words), words

    # A command is (a function that enqueues it, what it reads, what it writes).

    def kernel(self):
        name = self.random.choice(list(kernels))
        a, b, out = views = self.random.choices(self.views, k=3)
        values = np.uint32(min(v.words for v in views)), np.uint32(self.random.getrandbits(32))

        def enqueue(queue, waits):
            arguments = [view.argument for view in views]
            return kernels[name](queue, (1,), (1,), *arguments, *values, wait_for=waits)

        return enqueue, [a.span(), b.span()], [out.span()] + [b.span()] * (name == "apply")

    def copy(self):
        source, target = self.random.sample(self.buffers, 2)
        start, to, words = self.stretch()
        places = {"src_offset": 4 * start, "dst_offset": 4 * to, "byte_count": 4 * words}

        def enqueue(queue, waits):
            return cl.enqueue_copy(
                queue, target.argument, source.argument, **places, wait_for=waits
            )

        return enqueue, [source.span(start, words)], [target.span(to, words)]

    def fill(self):
        target = self.random.choice(self.buffers)
        start, pattern, words = self.stretch()

        def enqueue(queue, waits):
            return cl.enqueue_fill_buffer(
                queue, target.argument, np.uint32(pattern), 4 * start, 4 * words, waits
            )

        return enqueue, [], [target.span(start, words)]

    def with_host(self, function):
        buffer = self.random.choice(self.buffers)
        start, at, words = self.stretch()

        def enqueue(queue, waits):
            return function(
                queue, buffer.argument, self.host[at : at + words], 4 * start, waits, False
            )

        return enqueue, [buffer.span(start, words)], [["host", at, at + words]]

    def read(self):
        return self.with_host(cl._cl._enqueue_read_buffer)

    def write(self):
        enqueue, buffer, host = self.with_host(cl._cl._enqueue_write_buffer)
        return enqueue, host, buffer

    def run(self, queues, dependencies):
        """Returns a digest of all memory, for which it reads each of the buffers."""
        events = {}
        while len(events) < COMMANDS:
            ready = max(
                i
                for i in range(COMMANDS)
                if i not in events and events.keys() >= {*dependencies[i]}
            )
            queue = self.random.choice(queues)
            events[ready] = self.commands[ready][0](queue, [events[i] for i in dependencies[ready]])
            queue.flush()
        for queue in queues:
            queue.finish()
        digest = hashlib.sha256(self.host.tobytes() + self.shared.tobytes())
        for buffer in self.buffers:
            cl.enqueue_copy(queues[0], self.host, buffer.argument)
            digest.update(self.host.tobytes())
        return digest.hexdigest()


def main():
    seeds = range(int(sys.argv[1]))
    queues = [cl.CommandQueue(context) for _ in range(4)]
    answers = []
    for path in sys.argv[2:]:
        dependencies = json.loads(Path(path).read_text())
        answers.append([Graph(seed).run(queues, dependencies[seed]) for seed in seeds])
    if not answers:
        # All are kept, so that no graph's memory lies where an earlier one's did.
        graphs = [Graph(seed) for seed in seeds]
        for graph in graphs:
            digest = graph.run(queues[:1], [range(i)[-1:] for i in range(COMMANDS)])
            answers.append({"digest": digest, "touches": [c[1:] for c in graph.commands]})
    json.dump(answers, sys.stdout)


main()
