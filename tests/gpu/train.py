"""Trains ResNet-18 on one random batch, and prints JSON: the median seconds per step and, with
--profile-from, how many kernels torch.profiler saw from that step on."""

import argparse
import json
import statistics
import tempfile
import time

import torch
import torchvision


def count_kernels(profile):
    with tempfile.NamedTemporaryFile(suffix=".json") as file:
        profile.export_chrome_trace(file.name)
        with open(file.name) as exported:
            events = json.load(exported)["traceEvents"]
    return sum(event.get("cat") == "kernel" for event in events)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("steps", type=int)
    parser.add_argument("--profile-from", type=int)
    options = parser.parse_args()

    torch.manual_seed(0)
    model = torchvision.models.resnet18().cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.001, momentum=0.9)
    images = torch.randn(64, 3, 224, 224).cuda()
    labels = torch.randint(1000, (64,)).cuda()

    profile = None
    seconds = []
    for step in range(options.steps):
        if step == options.profile_from:
            profile = torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA])
            profile.start()
        start = time.perf_counter()
        with torch.cuda.nvtx.range(f"step {step}"):
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(model(images), labels).backward()
            optimizer.step()
            torch.cuda.synchronize()
        seconds.append(time.perf_counter() - start)

    result = {"step_s": statistics.median(seconds)}
    if profile:
        profile.stop()
        result["kernels"] = count_kernels(profile)
    print(json.dumps(result))


if __name__ == "__main__":
    main()
