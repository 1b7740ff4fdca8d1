/* Kernels of different widths on four streams, which compete for SMs through their shared memory.
 * tests/data/h200-sm.ckeprof is a recording of it, made with CUDA_MODULE_LOADING=EAGER. */
#include <cstdint>

/* Between `least_us` and `most_us`, differently for each block. */
static __device__ void hold_sm(unsigned least_us, unsigned most_us)
{
    uint64_t start_ns;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start_ns));
    unsigned scatter = (blockIdx.x + gridDim.x) * 2654435761U >> 22;
    uint64_t end_ns = start_ns + 1000 * least_us + (most_us - least_us) * scatter;
    for (uint64_t now_ns = start_ns; now_ns < end_ns;)
        asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now_ns));
}

__global__ void narrow()
{
    hold_sm(620, 700);
}

__global__ void waves()
{
    hold_sm(150, 190);
}

__global__ void ragged()
{
    hold_sm(60, 380);
}

__global__ void short_blocks()
{
    hold_sm(50, 70);
}

__global__ void last()
{
    hold_sm(180, 220);
}

int main()
{
    cudaDeviceProp device;
    if (cudaGetDeviceProperties(&device, 0) != cudaSuccess)
        return 1;
    int sms = device.multiProcessorCount;
    int whole_sm = static_cast<int>(device.sharedMemPerBlockOptin);
    int half_sm = whole_sm / 2 - 2048;
    for (auto kernel : {narrow, waves, ragged, short_blocks, last})
        cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, whole_sm);
    cudaStream_t streams[4];
    for (cudaStream_t &stream : streams)
        cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);

    narrow<<<sms / 4, 128, whole_sm, streams[0]>>>();
    waves<<<sms * 2, 128, whole_sm, streams[1]>>>();
    ragged<<<sms * 5 / 4, 128, half_sm, streams[2]>>>();
    short_blocks<<<sms * 5, 128, half_sm, streams[3]>>>();
    last<<<sms * 5 / 4, 128, whole_sm, streams[2]>>>();
    return cudaDeviceSynchronize();
}
