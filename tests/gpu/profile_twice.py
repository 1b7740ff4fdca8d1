"""Sixteen steps of three kernels, each in a range `step N`. torch.profiler has the steps 4 to 6 and
10 to 12, and for each of its two profiles this prints how many kernels and launches it holds."""

import json

import torch

x = torch.randn(1 << 24, device="cuda")


def report(profile):
    profile.export_chrome_trace("profile.json")
    with open("profile.json") as exported:
        events = json.load(exported)["traceEvents"]
    launches = {e["args"]["correlation"]: e for e in events if e["name"] == "cudaLaunchKernel"}
    kernels = [event for event in events if event.get("cat") == "kernel"]
    delays_us = [k["ts"] - launches[k["args"]["correlation"]]["ts"] for k in kernels]
    summary = {"kernels": len(kernels), "launches": len(launches)}
    print(json.dumps(summary | {"worst_delay_us": max(map(abs, delays_us), default=None)}))


schedule = torch.profiler.schedule(wait=3, warmup=1, active=2, repeat=2)
with torch.profiler.profile(schedule=schedule, on_trace_ready=report) as profile:
    for number in range(1, 17):
        with torch.cuda.nvtx.range(f"step {number}"):
            x.sin().cos().tanh()
            torch.cuda.synchronize()
        profile.step()
