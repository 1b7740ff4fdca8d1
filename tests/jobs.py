"""Simulates a seeded training job, and writes a PyTorch profile for each of its ranks.

A step loads a batch, uploads it, runs layers forward and backward, and waits for its loss. Gradient
buckets are all-reduced beside the backward pass. With `width`, neighbouring ranks also all-reduce
after each forward layer, and gradients go only among those that hold the same part of the model.
"""

import json
import random
from collections import Counter
from dataclasses import dataclass, field

US = 1000
LOADER = "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__"
ALL_REDUCE = "ncclDevKernel_AllReduce_Sum_f32_RING_LL(ncclDevKernelArgsStorage<4096ul>)"
SEND_RECV = "ncclDevKernel_SendRecv(ncclDevKernelArgsStorage<4096ul>)"
KERNELS = {"gemm": 400 * US, "softmax": 120 * US, "layer_norm": 60 * US}
COMPUTE, WORLD, DATA, TENSOR, PIPE = 7, 20, 24, 28, 32


@dataclass
class Plan:
    ranks: int = 8
    steps: int = 8
    layers: int = 6
    seed: int = 1
    width: int = 1
    faults: dict = field(default_factory=dict)  # by rank: loader, host, gpu, work, larger or copy
    names: str = "sequence"  # what kernels say of their collective: also "group", or "nothing"
    jitter: float = 0.02
    skew_ns: int = 60_000_000_000
    drift: float = 0
    sends: bool = False  # rank 0 sends to rank 1 in every step
    labels: bool = True  # steps are ranges
    first_steps: dict = field(default_factory=dict)  # by rank, where its profile begins


class Rank:
    def __init__(self, job, number):
        plan = job.plan
        self.number = number
        self.fault = plan.faults.get(number)
        self.random = random.Random(f"{plan.seed} {number}")
        self.jitter = plan.jitter
        self.offset_ns = self.random.randint(-plan.skew_ns, plan.skew_ns)
        self.drift = self.random.uniform(-plan.drift, plan.drift)
        self.host_ns = self.random.randrange(3000 * US)
        self.free_ns = Counter()  # by stream
        self.events = []
        self.waits_ns = []  # the truth, for each of its collectives

    def vary(self, ns):
        return round(ns * max(self.random.gauss(1, self.jitter), 0.1))

    def add(self, category, name, start_ns, end_ns, **arguments):
        self.events.append((category, name, start_ns, end_ns, arguments))

    def call(self, name, until_ns=0):
        """Returns its correlation id."""
        start_ns = self.host_ns
        self.host_ns = max(start_ns + 5 * US, until_ns)
        self.add("cuda_runtime", name, start_ns, self.host_ns, correlation=len(self.events) + 1)
        self.host_ns += self.vary(15 * US)
        return len(self.events)

    def work(self, name, ns):
        start_ns = self.host_ns
        self.host_ns += self.vary(ns)
        self.add("user_annotation", name, start_ns, self.host_ns)

    def launch(self, name, stream):
        """The correlation id, and when the operation can start."""
        launched_ns = self.host_ns + 8 * US
        correlation = self.call(name)
        return correlation, max(launched_ns, self.free_ns[stream], self.free_ns[COMPUTE]) + 2 * US

    def run(self, category, name, ns, blocks=264):
        call = "cudaLaunchKernel" if category == "kernel" else "cudaMemcpyAsync"
        correlation, start_ns = self.launch(call, COMPUTE)
        self.free_ns[COMPUTE] = start_ns + self.vary(ns)
        sizes = {"grid": [blocks, 1, 1], "block": [128, 1, 1]} if category == "kernel" else {}
        times = start_ns, self.free_ns[COMPUTE]
        self.add(category, name, *times, correlation=correlation, stream=COMPUTE, **sizes)

    def layer(self):
        for name, ns in KERNELS.items():
            scale = 2 if self.fault == "larger" and name == "gemm" else 1
            self.run("kernel", name, ns * scale * (1.3 if self.fault == "gpu" else 1), 264 * scale)
        if self.fault == "work":
            self.run("kernel", "expert", 250 * US)

    def begin_step(self):
        self.work(LOADER, (7000 if self.fault == "loader" else 1000) * US)
        self.work("augment", (4200 if self.fault == "host" else 200) * US)
        copy_ns = (3300 if self.fault == "copy" else 300) * US
        self.run("gpu_memcpy", "Memcpy HtoD (Pinned -> Device)", copy_ns)

    def event(self, category, name, start_ns, end_ns, arguments):
        start_ns, end_ns = (round(ns * (1 + self.drift)) for ns in (start_ns, end_ns))
        on_device = "stream" in arguments
        return {
            "ph": "X",
            "cat": category,
            "name": name,
            "pid": 0 if on_device else 100,
            "tid": arguments.get("stream", 100),
            "ts": (start_ns + self.offset_ns + 10**11) / US,
            "dur": (end_ns - start_ns) / US,
            "args": arguments,
        }


class Job:
    def __init__(self, **options):
        self.plan = plan = Plan(**options)
        self.ranks = [Rank(self, number) for number in range(plan.ranks)]
        self.sequences = Counter()
        self.sizes = Counter()  # its collectives, by their number of ranks
        self.step_ends_ns = []
        for step in range(plan.steps):
            self.step(step)

    def all_reduce(self, ranks, stream, transfer_ns):
        group = f"{stream}-{ranks[0].number}"
        self.sequences[group] += 1
        self.sizes[len(ranks)] += 1
        said = {
            "Collective name": "allreduce",
            "Process Group Name": group,
            "Group size": len(ranks),
        }
        said = {"sequence": {**said, "Seq": self.sequences[group]}, "group": said, "nothing": {}}
        launches = [rank.launch("cudaLaunchKernelExC", stream) for rank in ranks]
        last_ns = max(start_ns for _, start_ns in launches)
        done_ns = last_ns + ranks[0].vary(transfer_ns)
        for rank, (correlation, start_ns) in zip(ranks, launches, strict=True):
            rank.free_ns[stream] = done_ns + rank.random.randrange(4 * US)
            rank.waits_ns.append(last_ns - start_ns)
            arguments = {"correlation": correlation, "stream": stream, **said[self.plan.names]}
            rank.add("kernel", ALL_REDUCE, start_ns, rank.free_ns[stream], **arguments)

    def join(self, stream):
        for rank in self.ranks:
            rank.call("cudaStreamWaitEvent")
            rank.free_ns[COMPUTE] = max(rank.free_ns[COMPUTE], rank.free_ns[stream])

    def send(self):
        for rank, name, ns in zip(self.ranks, ("send", "recv"), (20 * US, 900 * US), strict=False):
            correlation, start_ns = rank.launch("cudaLaunchKernelExC", PIPE)
            said = {} if self.plan.names == "nothing" else {"Collective name": name}
            end_ns = start_ns + rank.vary(ns)
            rank.add(
                "kernel", SEND_RECV, start_ns, end_ns, correlation=correlation, stream=PIPE, **said
            )

    def layers(self, then):
        for layer in range(self.plan.layers):
            for rank in self.ranks:
                rank.layer()
            then(layer)

    def after_forward(self, _):
        width = self.plan.width
        if width > 1:
            for first in range(0, len(self.ranks), width):
                self.all_reduce(self.ranks[first : first + width], TENSOR, 80 * US)
            self.join(TENSOR)

    def after_backward(self, layer):
        for first in range(self.plan.width if layer % 2 else 0):
            self.all_reduce(self.ranks[first :: self.plan.width], DATA, 700 * US)

    def step(self, step):
        began_ns = [rank.host_ns for rank in self.ranks]
        for rank in self.ranks:
            if self.plan.first_steps.get(rank.number) == step:
                rank.events.clear()
            rank.begin_step()
        self.layers(self.after_forward)
        if self.plan.sends:
            self.send()
        self.layers(self.after_backward)
        self.join(DATA)
        for rank in self.ranks:
            rank.run("kernel", "adam", 300 * US * (1.3 if rank.fault == "gpu" else 1))
        self.all_reduce(self.ranks, WORLD, 20 * US)
        for rank, start_ns in zip(self.ranks, began_ns, strict=True):
            rank.call("cudaDeviceSynchronize", max(rank.free_ns.values()) + 5 * US)
            if self.plan.labels:
                rank.add("user_annotation", f"ProfilerStep#{10 + step}", start_ns, rank.host_ns)
        self.step_ends_ns.append(self.ranks[0].host_ns)

    @property
    def collectives(self):
        return self.sizes.total()

    @property
    def step_ns(self):
        return (self.step_ends_ns[-1] - self.step_ends_ns[0]) / (self.plan.steps - 1)

    def profile(self, rank):
        return {
            "schemaVersion": 1,
            "host_name": f"node{rank.number}",
            "distributedInfo": {"rank": rank.number, "world_size": self.plan.ranks},
            "traceEvents": [rank.event(*event) for event in rank.events],
        }

    def write(self, folder):
        """Returns the files, by rank."""
        folder.mkdir(exist_ok=True)
        paths = [folder / f"rank-{rank.number}.json" for rank in self.ranks]
        for rank, path in zip(self.ranks, paths, strict=True):
            path.write_text(json.dumps(self.profile(rank)))
        return paths
