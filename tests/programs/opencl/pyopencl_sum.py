"""Adds and reduces arrays with PyOpenCL, whose loader comes in with an extension module."""

import numpy
import pyopencl
import pyopencl.array

queue = pyopencl.CommandQueue(pyopencl.create_some_context(interactive=False))
values = pyopencl.array.to_device(queue, numpy.arange(1000, dtype=numpy.int32))
for _ in range(10):
    values = values + values
print(pyopencl.array.max(values).get())
