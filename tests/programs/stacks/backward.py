"""Plays PyTorch's part in backward passes, on the fake CUPTI whose path is its argument. The test
provides torch/autograd/__init__.py."""

import ctypes
import itertools
import os
import struct
import sys
import threading
import time

import torch.autograd

DRIVER_CALL = 4
STREAM_SYNCHRONIZE = 126
SET_THREAD_NAME = 15

cupti = ctypes.CDLL(sys.argv[1])
ctypes.CDLL(os.environ["CUDA_INJECTION64_PATH"]).InitializeInjection()
ids = itertools.count(1)


def call(name):
    correlation = next(ids)
    cupti.fake_cupti_call(name, bytes(16), correlation, 0)
    return correlation


def synchronize(label):
    """A call that has the label as its thread's id."""
    correlation, now = call(b"cuStreamSynchronize"), time.time_ns()
    record = struct.pack(
        "IIQQIIII", DRIVER_CALL, STREAM_SYNCHRONIZE, now, now, 0, label, correlation, 0
    )
    cupti.fake_cupti_add(record, ctypes.c_size_t(len(record)))


def in_thread(name, work):
    def run():
        ctypes.CDLL(None).prctl(SET_THREAD_NAME, name, 0, 0, 0)
        work()

    thread = threading.Thread(target=run)
    thread.start()
    thread.join()


def engine(label, thread=b"pt_autograd_0"):
    in_thread(thread, lambda: synchronize(label))


def backward(work, is_announced=True):
    announcement = (b"cuStreamSynchronize", bytes(16), next(ids), 0) if is_announced else None
    hint = (b"cuDevicePrimaryCtxGetState", None, 0, 0)
    torch.autograd.backward(cupti.fake_cupti_call, announcement, hint, work)


def other_thread_too():
    backward(lambda: engine(6))


backward(lambda: engine(1))  # first
backward(lambda: engine(2), is_announced=False)  # second
synchronize(3)
backward(lambda: engine(4), is_announced=False)  # third
backward(lambda: engine(5, b"loader"))
backward(lambda: in_thread(b"trainer", other_thread_too))
