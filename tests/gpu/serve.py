"""Answers each line of its input, a number, with so many passes through a small network. Half of
each pass is a CUDA graph on a side stream, and both are made before the first request."""

import sys

import torch

layers = [torch.nn.Linear(1024, 1024).cuda() for _ in range(2)]
request = torch.randn(256, 1024, device="cuda")
side = torch.cuda.Stream(priority=-1)
graph = torch.cuda.CUDAGraph()
with torch.no_grad():
    with torch.cuda.stream(side):
        layers[0](request).tanh()
    torch.cuda.synchronize()
    with torch.cuda.graph(graph, stream=side):
        hidden = layers[0](request).tanh()

    for line in sys.stdin:
        for _ in range(int(line)):
            with torch.cuda.nvtx.range("request"):
                with torch.cuda.stream(side):
                    graph.replay()
                torch.cuda.current_stream().wait_stream(side)
                answer = layers[1](hidden).sigmoid().sum().item()
        print(answer, flush=True)
