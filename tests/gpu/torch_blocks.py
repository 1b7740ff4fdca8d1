"""PyTorch programs for test_sm.py, chosen by the first argument. Each prints one JSON object."""

import hashlib
import json
import resource
import sys

import torch


def digest(*tensors):
    return [hashlib.sha256(t.cpu().view(torch.uint8).numpy()).hexdigest() for t in tensors]


def matmul():
    matrices = torch.randn(2, 4096, 4096, device="cuda", dtype=torch.bfloat16)
    streams = [torch.cuda.Stream(), torch.cuda.Stream()]
    torch.cuda.synchronize()
    products = []
    for _ in range(3):
        for stream, matrix in zip(streams, matrices, strict=True):
            with torch.cuda.stream(stream):
                products.append(matrix @ matrix)
    torch.cuda.synchronize()
    return {"digests": digest(*products[-2:])}


def graph():
    values = torch.zeros(1 << 16, device="cuda")
    captured = torch.cuda.CUDAGraph()
    with torch.cuda.graph(captured):
        for _ in range(500):
            values += 1
    for _ in range(20):
        captured.replay()
    return {"value": values[0].item()}


def resnet():
    from torchvision.models import resnet18

    model = resnet18().cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    images = torch.randn(32, 3, 224, 224, device="cuda")
    labels = torch.randint(1000, (32,), device="cuda")
    steps = []
    for _ in range(60):
        optimizer.zero_grad()
        loss = torch.nn.functional.cross_entropy(model(images), labels)
        loss.backward()
        optimizer.step()
        peak_kib = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        steps.append((loss.item(), peak_kib << 10, torch.cuda.mem_get_info()[0]))
    return dict(
        zip(("losses", "peak_bytes", "free_device_bytes"), zip(*steps, strict=True), strict=True)
    )


if __name__ == "__main__":
    torch.manual_seed(0)
    print(json.dumps({"matmul": matmul, "graph": graph, "resnet": resnet}[sys.argv[1]]()))
