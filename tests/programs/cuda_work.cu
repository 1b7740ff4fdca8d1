/* Well-behaved CUDA work whose trace is known in advance. */
#include "tests/programs/cuda_program.cuh"

#include <chrono>
#include <cuda.h>
#include <cuda_profiler_api.h>
#include <nvtx3/nvToolsExt.h>
#include <nvtx3/nvToolsExtCudaRt.h>
#include <sys/resource.h>

using Clock = std::chrono::steady_clock;

static double nanoseconds_since(Clock::time_point start)
{
    return std::chrono::duration<double, std::nano>(Clock::now() - start).count();
}

/* Four kernels of 2 ms, dealt out to `count` streams. Prints the nanoseconds that they took. */
static void streams(int count)
{
    auto streams = create_streams(count);
    load(spin);
    auto start = Clock::now();
    for (int i = 0; i < 4; i++)
        spin<<<8, 128, 0, streams[i % count]>>>(2 * MILLISECOND);
    CHECK(cudaDeviceSynchronize());
    printf("%.0f\n", nanoseconds_since(start));
}

/* A root, two branches and a join, launched `count` times. */
static void graph(int count)
{
    auto streams = create_streams(2);
    cudaEvent_t forked, joined;
    CHECK(cudaEventCreate(&forked));
    CHECK(cudaEventCreate(&joined));
    CHECK(cudaStreamBeginCapture(streams[0], cudaStreamCaptureModeGlobal));
    nop<<<1, 1, 0, streams[0]>>>();
    CHECK(cudaEventRecord(forked, streams[0]));
    CHECK(cudaStreamWaitEvent(streams[1], forked));
    /* Long enough for the collector's thread to do its rounds in the middle of the capture. */
    usleep(500000);
    for (cudaStream_t stream : streams)
        spin<<<8, 128, 0, stream>>>(2 * MILLISECOND);
    CHECK(cudaEventRecord(joined, streams[1]));
    CHECK(cudaStreamWaitEvent(streams[0], joined));
    nop<<<1, 1, 0, streams[0]>>>();
    cudaGraph_t captured;
    cudaGraphExec_t executable;
    CHECK(cudaStreamEndCapture(streams[0], &captured));
    CHECK(cudaGraphInstantiate(&executable, captured));
    for (int i = 0; i < count; i++)
        CHECK(cudaGraphLaunch(executable, streams[0]));
    CHECK(cudaStreamSynchronize(streams[0]));
}

static void transfer_each_way(cudaStream_t stream)
{
    static char pageable[2048];
    char *device, *pinned;
    CHECK(cudaMalloc(&device, 8192));
    CHECK(cudaMallocHost(&pinned, 1024));
    CHECK(cudaMemcpyAsync(device, pinned, 1024, cudaMemcpyHostToDevice, stream));
    CHECK(cudaMemcpyAsync(device + 4096, device, 512, cudaMemcpyDeviceToDevice, stream));
    CHECK(cudaMemsetAsync(device, 0, 4096, stream));
    CHECK(cudaMemcpy(pageable, device, sizeof pageable, cudaMemcpyDeviceToHost));
}

static void launch_through_driver(cudaStream_t stream)
{
    decltype(&cuLaunchKernel) launch;
    cudaFunction_t function;
    CHECK(cudaGetDriverEntryPointByVersion("cuLaunchKernel", reinterpret_cast<void **>(&launch),
                                           12000, cudaEnableDefault));
    CHECK(cudaGetFuncBySymbol(&function, reinterpret_cast<const void *>(nop)));
    CHECK(launch(function, 7, 1, 1, 1, 1, 1, 0, stream, nullptr, nullptr));
}

/* One of everything that the collector records. The kernels' grids tell them apart. */
static void tour(int)
{
    cudaStream_t blocking = create_streams(1)[0];
    cudaStream_t urgent;
    cudaEvent_t event;
    CHECK(cudaStreamCreateWithPriority(&urgent, cudaStreamNonBlocking, -1));
    CHECK(cudaEventCreate(&event));
    nvtxNameCudaStreamA(urgent, "urgent");
    load(spin);
    load(nop);

    nvtxRangePushA("ordered");
    spin<<<dim3(2, 3, 4), dim3(32, 2), 4096, blocking>>>(2 * MILLISECOND);
    CHECK(cudaEventRecord(event, blocking));
    CHECK(cudaStreamWaitEvent(urgent, event));
    spin<<<2, 32, 0, urgent>>>(2 * MILLISECOND);
    CHECK(cudaEventQuery(event) != cudaErrorNotReady);
    CHECK(cudaEventSynchronize(event));
    CHECK(cudaStreamSynchronize(urgent));
    nvtxRangePop();

    spin_again<<<3, 32, 0, blocking>>>(MILLISECOND);
    nop<<<4, 1>>>();
    nop<<<5, 1, 0, cudaStreamPerThread>>>();
    launch_through_driver(blocking);
    transfer_each_way(blocking);
    CHECK(cudaDeviceSynchronize());
}

/* `count` empty kernels on four streams. Prints their cost as JSON. */
static void launches(int count)
{
    auto streams = create_streams(4);
    load(nop);
    auto start = Clock::now();
    for (int i = 0; i < count; i++)
        nop<<<1, 1, 0, streams[i % 4]>>>();
    CHECK(cudaDeviceSynchronize());
    double elapsed_ns = nanoseconds_since(start);
    rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("{\"launch_ns\": %.1f, \"peak_kib\": %ld}\n", elapsed_ns / count, usage.ru_maxrss);
}

/* The same, after a short capture. */
static void launches_after_capture(int count)
{
    CHECK(cudaProfilerStart());
    nop<<<1, 1>>>();
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaProfilerStop());
    launches(count);
}

/* `count` captures of two kernels with two blocks. The host runs ahead, so the kernels before a
 * capture still run when it begins, and its own when it ends. */
static void marked(int count)
{
    cudaStream_t stream = create_streams(1)[0];
    for (int i = 0; i < count; i++) {
        spin<<<1, 32, 0, stream>>>(50 * MILLISECOND);
        CHECK(cudaProfilerStart());
        spin<<<2, 32, 0, stream>>>(20 * MILLISECOND);
        spin<<<2, 32, 0, stream>>>(20 * MILLISECOND);
        CHECK(cudaProfilerStop());
    }
    spin<<<1, 32, 0, stream>>>(MILLISECOND);
    CHECK(cudaDeviceSynchronize());
}

/* A launch and a wait every 10 ms, for `seconds`. */
static void paced(int seconds)
{
    cudaStream_t stream = create_streams(1)[0];
    for (auto start = Clock::now(); nanoseconds_since(start) < seconds * 1e9; usleep(10000)) {
        spin<<<1, 32, 0, stream>>>(20000);
        spin<<<1, 32, 0, stream>>>(20000);
        CHECK(cudaStreamSynchronize(stream));
    }
}

int main(int argc, char **argv)
{
    const Scenario scenarios[] = {{"streams", streams},
                                  {"graph", graph},
                                  {"tour", tour},
                                  {"launches", launches},
                                  {"launches-after-capture", launches_after_capture},
                                  {"marked", marked},
                                  {"paced", paced}};
    return run_scenario(scenarios, argc, argv);
}
