"""Starts backward passes in several ways, each in a range with the label of its line. The
first with a gradient of its own, after many without, has no line."""

import threading

import torch


class Doubled(torch.autograd.Function):
    @staticmethod
    def forward(_context, x):
        return x * 2

    @staticmethod
    def backward(_context, gradient):
        return gradient * 2  # own function


def backward(loss):
    loss.backward()  # scalar


def run(name, prepare, start):
    prepared = prepare()
    torch.cuda.synchronize()
    with torch.cuda.nvtx.range(name):
        start(prepared)
        torch.cuda.synchronize()


def main():
    layer = torch.nn.Linear(64, 64).cuda()
    x = torch.ones(8, 64, device="cuda", requires_grad=True)
    for _ in range(6):
        run("scalar", lambda: layer(x).sum(), backward)
    run("unannounced", lambda: layer(x), lambda y: y.backward(x))
    for _ in range(2):
        run("scalar", lambda: layer(x).sum(), backward)
        run("given", lambda: layer(x), lambda y: y.backward(x))  # given
        run("grad", lambda: layer(x), lambda y: torch.autograd.grad(y, x, x))  # grad
        run("own function", lambda: Doubled.apply(x), lambda y: torch.autograd.grad(y, x, x))


main()
thread = threading.Thread(target=main)
thread.start()
thread.join()
