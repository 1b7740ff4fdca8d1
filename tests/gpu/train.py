"""Trains ResNet-18 on one random batch, and prints JSON: the mean seconds per step and, with
--profile-from, how many kernels and launches torch.profiler saw from that step on. With --turns it
does so once for each line of its input."""

import argparse
import json
import re
import statistics
import sys
import tempfile
import time

import torch
import torchvision


def count_events(profile):
    with tempfile.NamedTemporaryFile(suffix=".json") as file:
        profile.export_chrome_trace(file.name)
        with open(file.name) as exported:
            events = json.load(exported)["traceEvents"]
    return {
        "kernels": sum(event.get("cat") == "kernel" for event in events),
        "launches": sum(bool(re.match(r"cu(da)?Launch", event["name"])) for event in events),
    }


def make_step():
    torch.manual_seed(0)
    model = torchvision.models.resnet18().cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.001, momentum=0.9)
    images = torch.randn(64, 3, 224, 224).cuda()
    labels = torch.randint(1000, (64,)).cuda()

    def run_step():
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(model(images), labels).backward()
        optimizer.step()

    return run_step


def train(run_step, steps, profile_from):
    profile = None
    seconds = []
    for step in range(steps):
        if step == profile_from:
            profile = torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA])
            profile.start()
        start = time.perf_counter()
        with torch.cuda.nvtx.range(f"step {step}"):
            run_step()
            torch.cuda.synchronize()
        seconds.append(time.perf_counter() - start)

    result = {"step_s": statistics.mean(seconds)}
    if profile:
        profile.stop()
        result |= count_events(profile)
    return result


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("steps", type=int)
    parser.add_argument("--profile-from", type=int)
    parser.add_argument("--turns", action="store_true")
    options = parser.parse_args()
    run_step = make_step()
    for _ in sys.stdin if options.turns else [None]:
        print(json.dumps(train(run_step, options.steps, options.profile_from)), flush=True)


if __name__ == "__main__":
    main()
