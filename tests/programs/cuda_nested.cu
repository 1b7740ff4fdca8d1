/* Dynamic parallelism: a kernel that launches larger ones. Prints how many of their threads ran. */
#include <cstdio>

__device__ int threads_run;

__global__ void child()
{
    atomicAdd(&threads_run, 1);
}

__global__ void parent()
{
    child<<<100, 32>>>();
}

int main()
{
    int count = 0;
    parent<<<2, 1>>>();
    cudaError_t status = cudaMemcpyFromSymbol(&count, threads_run, sizeof count);
    printf("%d\n", count);
    return status;
}
