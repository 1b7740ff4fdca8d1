#include "kernels/spin.cuh"

static __device__ int64_t now_ns()
{
    int64_t time;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
}

static __device__ void stay(int64_t duration_ns)
{
    int64_t start = now_ns();
    while (now_ns() - start < duration_ns) {
    }
}

__global__ void spin(int64_t duration_ns)
{
    stay(duration_ns);
}

__global__ void spin_again(int64_t duration_ns)
{
    stay(duration_ns);
}

__global__ void nop()
{
}

__global__ void scale(float *values, size_t count, float factor)
{
    size_t index = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if (index < count)
        values[index] *= factor;
}
