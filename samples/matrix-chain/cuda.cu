#include "samples/matrix-chain/device.h"

#include <cstdio>
#include <cstdlib>

static cudaStream_t streams[CHAIN_QUEUES];

static void check(cudaError_t status)
{
    if (status == cudaSuccess)
        return;
    fprintf(stderr, "CUDA failed: %s\n", cudaGetErrorString(status));
    exit(1);
}

const char *device_open()
{
    static cudaDeviceProp properties;
    check(cudaGetDeviceProperties(&properties, 0));
    for (cudaStream_t &stream : streams)
        check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return properties.name;
}

Buffer device_upload(const Matrix *matrices, size_t count)
{
    Buffer buffer = nullptr;
    check(cudaMalloc(&buffer, count * sizeof *matrices));
    check(cudaMemcpyAsync(buffer, matrices, count * sizeof *matrices, cudaMemcpyHostToDevice,
                          streams[0]));
    device_finish(0);
    return buffer;
}

Matrix device_read_first(Buffer buffer)
{
    Matrix matrix;
    check(cudaMemcpyAsync(&matrix, buffer, sizeof matrix, cudaMemcpyDeviceToHost, streams[0]));
    device_finish(0);
    return matrix;
}

void device_multiply(int queue, Buffer product, Buffer matrices, unsigned index)
{
    multiply<<<1, CHAIN_CELLS, 0, streams[queue]>>>(static_cast<float *>(product),
                                                    static_cast<float *>(matrices), index);
}

void device_reduce(Buffer products, Buffer matrices, unsigned count, unsigned blocks)
{
    reduce<<<blocks, CHAIN_REDUCE_THREADS, 0, streams[0]>>>(static_cast<float *>(products),
                                                            static_cast<float *>(matrices), count);
}

void device_finish(int queue)
{
    check(cudaStreamSynchronize(streams[queue]));
    check(cudaGetLastError());
}
