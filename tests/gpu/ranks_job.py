"""A data-parallel training loop for torchrun, with every rank on GPU 0.

    torchrun --standalone --nproc-per-node N ranks_job.py nccl|gloo [PROFILE]

With PROFILE, torch.profiler writes the last steps there.
"""

import contextlib
import sys

import torch
import torch.distributed as dist
from torch import nn

STEPS = 8
WIDTH = 512


def train(model, optimizer, group):
    optimizer.zero_grad()
    loss = model(torch.randn(256, WIDTH, device="cuda")).square().mean()
    loss.backward()
    optimizer.step()
    dist.all_reduce(loss.detach(), group=group)
    if dist.get_backend() == "nccl":
        # Of all collectives, only this one launches a kernel of NCCL's when there is one rank.
        sent = torch.ones(1 << 16, device="cuda")
        dist.all_to_all([torch.empty_like(sent)], [sent], group=group)
    torch.cuda.synchronize()


def main(backend, profile=None):
    dist.init_process_group(backend)
    group = dist.new_group()
    layers = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH))
    model = nn.parallel.DistributedDataParallel(layers.cuda())
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    train(model, optimizer, group)
    with torch.profiler.profile() if profile else contextlib.nullcontext() as profiler:
        for step in range(STEPS):
            with torch.cuda.nvtx.range(f"step {step}"):
                train(model, optimizer, group)
    if profile:
        profiler.export_chrome_trace(profile)
    dist.destroy_process_group()


if __name__ == "__main__":
    main(*sys.argv[1:])
