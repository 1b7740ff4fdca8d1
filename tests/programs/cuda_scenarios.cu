/* Programs whose cause is known, beyond those in samples/. The argument names one. Every kernel
 * runs once before, as in a program that has warmed up. */
#include "samples/cuda/sample.cuh"

#include <cstdio>
#include <cstring>

namespace
{

constexpr int64_t MILLISECOND = 1000000;
constexpr int MOST_SHARED_BYTES = 200 << 10;
constexpr size_t VALUES = size_t{65536} * 256;

Sample sample;
cudaDeviceProp device;
float *values;
void *scratch;
char *pinned;
cudaEvent_t event;

void launch(int stream, int64_t duration_ns, int blocks = BLOCKS, int threads = THREADS,
            int shared_bytes = 0)
{
    spin<<<blocks, threads, shared_bytes, sample.streams[stream]>>>(duration_ns);
}

void on_every_stream(int blocks, int threads, int shared_bytes)
{
    for (int i = 0; i < sample.queues; i++)
        launch(i, 2 * MILLISECOND, blocks, threads, shared_bytes);
}

void around(int64_t duration_ns, void (*between)())
{
    launch(0, duration_ns);
    between();
    launch(1, duration_ns);
}

void fill()
{
    CHECK(cudaMemset(values, 0, 1024));
}

void release()
{
    CHECK(cudaFree(scratch));
}

void allocate()
{
    CHECK(cudaMalloc(&scratch, 16 << 20));
}

void allocate_pinned()
{
    CHECK(cudaMallocHost(&scratch, 1 << 20));
}

void wait_for_event()
{
    CHECK(cudaEventRecord(event, sample.streams[0]));
    CHECK(cudaStreamWaitEvent(sample.streams[1], event));
}

void poll()
{
    while (cudaStreamQuery(sample.streams[0]) == cudaErrorNotReady) {
    }
}

void three_waves()
{
    launch(0, 2 * MILLISECOND, 5 * device.multiProcessorCount, 1024);
    launch(1, 2 * MILLISECOND, 1, 32);
}

void streaming()
{
    for (int i = 0; i < sample.queues; i++)
        scale<<<VALUES / 256, 256, 0, sample.streams[i]>>>(values + i * VALUES, VALUES, 2);
}

void small_upload()
{
    CHECK(cudaMemcpyAsync(values, pinned, 32 << 20, cudaMemcpyDefault, sample.streams[0]));
    CHECK(cudaMemcpyAsync(scratch, pinned, 4 << 10, cudaMemcpyDefault, sample.streams[1]));
}

void two_causes()
{
    for (int i = 0; i < sample.queues; i++) {
        launch(i, 2 * MILLISECOND);
        if (i < 3)
            nop<<<1, 1>>>();
        else if (i == 3)
            CHECK(cudaStreamSynchronize(sample.streams[i]));
    }
}

void deep_queue()
{
    for (int i = 0; i < 1500; i++)
        launch(0, 50000);
}

const struct {
    const char *name;
    int streams;
    void (*run)();
} scenarios[] = {
    {"overlapped", 4, [] { on_every_stream(BLOCKS, THREADS, 0); }},
    {"fill", 2, [] { around(2 * MILLISECOND, fill); }},
    {"free", 2, [] { around(2 * MILLISECOND, release); }},
    {"malloc", 2, [] { around(20 * MILLISECOND, allocate); }},
    {"malloc-host", 2, [] { around(20 * MILLISECOND, allocate_pinned); }},
    {"event", 2, [] { around(2 * MILLISECOND, wait_for_event); }},
    {"polling", 2, [] { around(2 * MILLISECOND, poll); }},
    {"shared-memory", 4,
     [] { on_every_stream(device.multiProcessorCount, THREADS, MOST_SHARED_BYTES); }},
    {"three-waves", 2, three_waves},
    {"streaming", 4, streaming},
    {"many-streams", 90, [] { on_every_stream(1, THREADS, 0); }},
    {"small-upload", 2, small_upload},
    {"two-causes", 6, two_causes},
    {"deep-queue", 1, deep_queue},
};

void prepare(int streams)
{
    sample = sample_open({false, streams, 0});
    CHECK(cudaGetDeviceProperties(&device, 0));
    CHECK(cudaMalloc(&values, 4 * VALUES * sizeof *values));
    CHECK(cudaMalloc(&scratch, 4 << 20));
    CHECK(cudaMallocHost(&pinned, 32 << 20));
    CHECK(cudaEventCreate(&event));
    if (device.sharedMemPerBlockOptin >= MOST_SHARED_BYTES)
        CHECK(cudaFuncSetAttribute(spin, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                   MOST_SHARED_BYTES));
    sample_load((const void *)scale);

    launch(0, 0);
    nop<<<1, 1, 0, sample.streams[0]>>>();
    scale<<<1, 1, 0, sample.streams[0]>>>(values, 1, 2);
    CHECK(cudaDeviceSynchronize());
}

} // namespace

int main(int argc, char **argv)
{
    for (const auto &scenario : scenarios) {
        if (argc == 2 && strcmp(argv[1], scenario.name) == 0) {
            prepare(scenario.streams);
            scenario.run();
            return sample_close(sample);
        }
    }
    for (const auto &scenario : scenarios)
        puts(scenario.name);
    return 2;
}
