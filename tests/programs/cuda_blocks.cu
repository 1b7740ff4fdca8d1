/* Scenarios for --sm on CUDA, chosen by the first argument.
 *
 * Every block of `report` notes its own SM and times, which are printed as
 * "block LAUNCH NUMBER SM START END" for the tests to compare with the trace. */
#include "tests/programs/cuda_program.cuh"

#include <cooperative_groups.h>
#include <cuda.h>

#include <algorithm>
#include <chrono>
#include <thread>

struct Report {
    uint64_t start_ns;
    uint64_t end_ns;
    uint32_t sm;
};

static __device__ uint64_t now_ns()
{
    uint64_t time;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
}

static __device__ void wait_until(uint64_t end_ns)
{
    while (now_ns() < end_ns) {
    }
}

/* Threads leave at three places, two of them in the middle of a warp. */
__global__ void report(Report *reports, uint32_t duration_ns)
{
    uint64_t start_ns = now_ns();
    uint32_t thread = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
    uint32_t block = blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
#if __CUDA_ARCH__ >= 900
    cudaTriggerProgrammaticLaunchCompletion();
#endif
    if (thread % 3 == 1)
        return;
    wait_until(start_ns + duration_ns / 2);
    if (thread != 0)
        return;
    wait_until(start_ns + duration_ns + block % 7 * 1000);
    uint32_t sm;
    asm volatile("mov.u32 %0, %%smid;" : "=r"(sm));
    reports[block] = {start_ns, now_ns(), sm};
}

__global__ void meet()
{
    cooperative_groups::this_grid().sync();
}

__global__ void increment(float *values)
{
    values[blockIdx.x * blockDim.x + threadIdx.x] += 1;
}

__global__ void count_down(cudaGraphConditionalHandle loop, int *rounds)
{
    cudaGraphSetConditional(loop, ++*rounds < 100);
}

template <typename T> static T *allocate(size_t count)
{
    T *memory;
    CHECK(cudaMalloc(&memory, count * sizeof(T)));
    CHECK(cudaMemset(memory, 0, count * sizeof(T)));
    CHECK(cudaDeviceSynchronize());
    return memory;
}

static cudaStream_t create_stream()
{
    cudaStream_t stream;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

static void print_reports(int launch, const Report *on_device, size_t count)
{
    std::vector<Report> reports(count);
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaMemcpy(reports.data(), on_device, count * sizeof(Report), cudaMemcpyDeviceToHost));
    for (size_t i = 0; i < count; i++)
        printf("block %d %zu %u %lu %lu\n", launch, i, reports[i].sm, reports[i].start_ns,
               reports[i].end_ns);
}

/* Prints the median time of `work` and the wait for it. */
template <typename Work> static void print_time(const char *label, Work work)
{
    std::vector<int64_t> times_ns;
    for (int i = 0; i < 7; i++) {
        auto start = std::chrono::steady_clock::now();
        work();
        CHECK(cudaDeviceSynchronize());
        times_ns.push_back(
            std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count());
    }
    std::sort(times_ns.begin(), times_ns.end());
    printf("time %s %ld\n", label, times_ns[times_ns.size() / 2]);
}

template <typename Work> static cudaGraphExec_t capture(cudaStream_t stream, Work work)
{
    cudaGraph_t graph;
    cudaGraphExec_t instance;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    work();
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&instance, graph));
    return instance;
}

static void require_hopper()
{
    int major;
    CHECK(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0));
    if (major < 9)
        exit(77);
}

static void run_shapes(int)
{
    const dim3 shapes[][2] = {{1, 1}, {500, 128}, {{7, 5, 3}, {5, 3, 3}}, {4000, 32}};
    Report *reports = allocate<Report>(4000);
    int launch = 0;
    for (const auto &[grid, block] : shapes) {
        report<<<grid, block, 1024>>>(reports, 50000);
        print_reports(launch++, reports, grid.x * grid.y * grid.z);
    }
}

static void run_clusters(int)
{
    require_hopper();
    Report *reports = allocate<Report>(256);
    cudaLaunchAttribute cluster = {};
    cluster.id = cudaLaunchAttributeClusterDimension;
    cluster.val.clusterDim = {2, 2, 1};
    cudaLaunchConfig_t launch = {{32, 8}, 64, 0, create_stream(), &cluster, 1};
    CHECK(cudaLaunchKernelEx(&launch, report, reports, 50000));
    print_reports(0, reports, 256);
}

/* As many blocks as fit at once: with one fewer resident, they would wait for ever. */
static void run_cooperative(int)
{
    int sms;
    int blocks_per_sm;
    CHECK(cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0));
    CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks_per_sm, meet, 256, 0));
    CHECK(cudaLaunchCooperativeKernel(meet, sms * blocks_per_sm, 256, nullptr));
    CHECK(cudaDeviceSynchronize());
    printf("%d\n", sms * blocks_per_sm);
}

static void run_launches(int)
{
    cudaStream_t stream = create_stream();
    print_time("10000", [&] {
        for (int i = 0; i < 10000; i++)
            spin<<<1, 32, 0, stream>>>(0);
    });
}

static void run_streams(int)
{
    cudaStream_t streams[] = {create_stream(), create_stream(), create_stream(), create_stream()};
    print_time("streams", [&] {
        for (cudaStream_t stream : streams)
            spin<<<8, 128, 0, stream>>>(2000000);
    });
}

/* Forks `side` off `stream` for one kernel, between two kernels on `stream`. */
static void enqueue_diamond(cudaStream_t stream, cudaStream_t side, int64_t duration_ns)
{
    cudaEvent_t event;
    CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    spin<<<2, 64, 0, stream>>>(duration_ns / 5);
    CHECK(cudaEventRecord(event, stream));
    CHECK(cudaStreamWaitEvent(side, event));
    spin<<<3, 64, 0, stream>>>(duration_ns);
    spin<<<4, 64, 0, side>>>(duration_ns);
    CHECK(cudaEventRecord(event, side));
    CHECK(cudaStreamWaitEvent(stream, event));
    spin<<<5, 64, 0, stream>>>(duration_ns / 5);
}

static void run_events(int)
{
    cudaStream_t stream;
    cudaEvent_t done;
    CHECK(cudaStreamCreateWithPriority(&stream, cudaStreamDefault, -1));
    CHECK(cudaEventCreate(&done));
    enqueue_diamond(stream, create_stream(), 500000);
    CHECK(cudaEventRecord(done, stream));
    CHECK(cudaEventSynchronize(done));
    spin<<<6, 64, 0, cudaStreamPerThread>>>(1000);
    CHECK(cudaStreamSynchronize(cudaStreamPerThread));
    spin<<<7, 64>>>(1000);
    CHECK(cudaDeviceSynchronize());
}

static void run_graph(int)
{
    cudaStream_t stream = create_stream();
    cudaStream_t side = create_stream();
    cudaGraphExec_t instance = capture(stream, [&] { enqueue_diamond(stream, side, 500000); });
    CHECK(cudaGraphUpload(instance, stream));
    CHECK(cudaGraphLaunch(instance, stream));
    CHECK(cudaGraphLaunch(instance, stream));
    spin<<<6, 64, 0, stream>>>(100000);
    CHECK(cudaGraphLaunch(instance, side));
    CHECK(cudaDeviceSynchronize());
}

/* The first module loads, and so the arena is set up, while a blocking stream is captured. */
static void run_nodes(int)
{
    Report *reports = allocate<Report>(3 * 300);
    cudaStream_t stream;
    CHECK(cudaStreamCreate(&stream));
    cudaGraphExec_t instance = capture(stream, [&] {
        for (int node = 0; node < 3; node++)
            report<<<300, 64, 0, stream>>>(reports + 300 * node, 50000);
    });
    for (int launch = 0; launch < 6; launch++) {
        if (launch % 3 == 0)
            CHECK(cudaGraphLaunch(instance, stream));
        print_reports(launch, reports + 300 * (launch % 3), 300);
    }
}

/* Programmatic dependent launch: kernels of one stream that overlap. */
static void run_dependent(int)
{
    require_hopper();
    Report *reports = allocate<Report>(4 * 40);
    cudaLaunchAttribute early = {};
    early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    early.val.programmaticStreamSerializationAllowed = 1;
    cudaLaunchConfig_t config = {40, 64, 0, create_stream(), &early, 1};
    for (int launch = 0; launch < 4; launch++)
        CHECK(cudaLaunchKernelEx(&config, report, reports + 40 * launch, 300000));
    for (int launch = 0; launch < 4; launch++)
        print_reports(launch, reports + 40 * launch, 40);
}

/* 50 diamonds in a row, launched 10 times without a wait. */
static void run_long_graph(int)
{
    cudaStream_t stream = create_stream();
    cudaStream_t side = create_stream();
    cudaGraphExec_t instance = capture(stream, [&] {
        for (int i = 0; i < 50; i++)
            enqueue_diamond(stream, side, 0);
    });
    print_time("2000", [&] {
        for (int i = 0; i < 10; i++)
            CHECK(cudaGraphLaunch(instance, stream));
    });
}

static void run_loop(int)
{
    int *rounds = allocate<int>(1);
    cudaStream_t stream = create_stream();
    cudaGraph_t graph;
    cudaGraphNode_t node;
    cudaGraphExec_t instance;
    cudaGraphNodeParams loop = {cudaGraphNodeTypeConditional};
    CHECK(cudaGraphCreate(&graph, 0));
    CHECK(cudaGraphConditionalHandleCreate(&loop.conditional.handle, graph, 1,
                                           cudaGraphCondAssignDefault));
    loop.conditional.type = cudaGraphCondTypeWhile;
    loop.conditional.size = 1;
#if CUDART_VERSION >= 13000
    CHECK(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &loop));
#else
    CHECK(cudaGraphAddNode(&node, graph, nullptr, 0, &loop));
#endif
    CHECK(cudaStreamBeginCaptureToGraph(stream, loop.conditional.phGraph_out[0], nullptr, nullptr,
                                        0, cudaStreamCaptureModeGlobal));
    count_down<<<1, 1, 0, stream>>>(loop.conditional.handle, rounds);
    CHECK(cudaStreamEndCapture(stream, nullptr));
    CHECK(cudaGraphInstantiate(&instance, graph));
    CHECK(cudaGraphLaunch(instance, stream));
    spin<<<2, 64, 0, stream>>>(1000);
    CHECK(cudaStreamSynchronize(stream));
    int result;
    CHECK(cudaMemcpy(&result, rounds, sizeof result, cudaMemcpyDeviceToHost));
    printf("rounds %d\n", result);
}

template <typename Function> static Function *find_in_driver(const char *name)
{
    void *function;
    CHECK(cudaGetDriverEntryPointByVersion(name, &function, 11000, cudaEnableDefault));
    return reinterpret_cast<Function *>(function);
}

static void launch_hundred(int blocks)
{
    cudaStream_t stream = create_stream();
    for (int i = 0; i < 100; i++)
        spin<<<blocks, 64, 0, stream>>>(5000);
    CHECK(cudaStreamSynchronize(stream));
    CHECK(cudaStreamDestroy(stream));
}

static void launch_in_own_context(int blocks)
{
    CUcontext context;
    CHECK(find_in_driver<CUresult(CUcontext *, unsigned, CUdevice)>("cuCtxCreate")(&context, 0, 0));
    launch_hundred(blocks);
    CHECK(find_in_driver<CUresult(CUcontext)>("cuCtxDestroy")(context));
}

/* 100 launches each of 1 to 5 blocks, and of 6 blocks on every device. */
static void run_contexts(int)
{
    int devices;
    CHECK(cudaGetDeviceCount(&devices));
    std::thread threads[] = {std::thread(launch_hundred, 1), std::thread(launch_hundred, 2),
                             std::thread(launch_hundred, 3), std::thread(launch_in_own_context, 4),
                             std::thread(launch_in_own_context, 5)};
    for (std::thread &thread : threads)
        thread.join();
    CHECK(cudaDeviceReset());
    for (int device = 0; device < devices; device++) {
        CHECK(cudaSetDevice(device));
        launch_hundred(6);
    }
}

static void run_tiny(int)
{
    float *values = allocate<float>(1 << 26);
    print_time("64", [&] { increment<<<1 << 16, 64>>>(values); });
    print_time("256", [&] { increment<<<1 << 16, 256>>>(values); });
    print_time("1024", [&] { increment<<<1 << 16, 1024>>>(values); });
    print_time("long", [&] { spin<<<128, 256>>>(1000000); });
}

/* More blocks than the arena holds, in one launch and then in many, beside one long kernel. */
static void run_flood(int)
{
    float *values = allocate<float>(5 << 20);
    spin<<<1, 32>>>(0);
    increment<<<5 << 20, 1>>>(values);
    CHECK(cudaDeviceSynchronize());
    spin<<<1, 32, 0, create_stream()>>>(2000000000);
    for (int i = 0; i < 50; i++) {
        increment<<<100000, 32>>>(values);
        CHECK(cudaStreamSynchronize(nullptr));
        usleep(10000);
    }
    CHECK(cudaDeviceSynchronize());
}

static void run_unfinished(int)
{
    spin<<<2, 64>>>(1000);
    CHECK(cudaDeviceSynchronize());
    spin<<<3, 64>>>(1500000000);
}

static void run_fault(int)
{
    spin<<<2, 64>>>(1000);
    increment<<<3, 64>>>(nullptr);
    printf("status %d\n", cudaDeviceSynchronize());
}

static void run_killed(int)
{
    launch_hundred(2);
    spin<<<3, 64>>>(1000000000);
    usleep(300000);
    _exit(0);
}

int main(int argc, char **argv)
{
    const Scenario scenarios[] = {
        {"shapes", run_shapes},         {"clusters", run_clusters},
        {"streams", run_streams},       {"events", run_events},
        {"graph", run_graph},           {"loop", run_loop},
        {"contexts", run_contexts},     {"tiny", run_tiny},
        {"flood", run_flood},           {"unfinished", run_unfinished},
        {"fault", run_fault},           {"killed", run_killed},
        {"long-graph", run_long_graph}, {"cooperative", run_cooperative},
        {"launches", run_launches},     {"nodes", run_nodes},
        {"dependent", run_dependent},
    };
    return run_scenario(scenarios, argc, argv);
}
