/* Workloads of known length, so that only scheduling decides whether two of them overlap. */
#pragma once

#include <cstddef>
#include <cstdint>

/* Each block stays for `duration_ns`, with any block size and any dynamic shared memory. */
__global__ void spin(int64_t duration_ns);

/* The same under another name, for programs that need a second kernel. */
__global__ void spin_again(int64_t duration_ns);

__global__ void nop();

/* Bound by memory bandwidth: one thread for each value. */
__global__ void scale(float *values, size_t count, float factor);
