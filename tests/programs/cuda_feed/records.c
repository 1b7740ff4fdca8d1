/* Steps that put activity records into CUPTI's buffers. */
#include "tests/programs/cuda_feed/feed.h"

#if CUPTI_API_VERSION >= 130000
typedef CUpti_ActivityKernel10 Kernel;
#else
typedef CUpti_ActivityKernel9 Kernel;
#endif

#define ADD(type, kind_name, ...)                                                                  \
    add(&(type){.kind = CUPTI_ACTIVITY_KIND_##kind_name, __VA_ARGS__}, sizeof(type))
#define DURING(from, to) .start = at(from), .end = at(to)
#define ON(stream) .contextId = CONTEXT, .streamId = (stream)
#define SYNC(name) .type = CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_##name
#define MEMORY(name) CUPTI_ACTIVITY_MEMORY_KIND_##name

static uint64_t origin_ns;

static uint64_t at(uint64_t microseconds)
{
    return origin_ns + microseconds * 1000;
}

static void add(const void *record, size_t size)
{
    static void (*fake_add)(const void *, size_t);
    if (!fake_add)
        fake_add = fake("fake_cupti_add");
    fake_add(record, size);
}

static void add_call(CUpti_ActivityKind kind, uint32_t name, uint32_t correlation, uint32_t result)
{
    CUpti_ActivityAPI call = {kind,
                              name,
                              DURING(correlation % 100, correlation % 100 + 1),
                              .threadId = TID,
                              .correlationId = correlation,
                              .returnValue = result};
    add(&call, sizeof call);
}

void add_launch(uint32_t correlation, uint32_t stream, uint64_t from, uint64_t to)
{
    add_call(CUPTI_ACTIVITY_KIND_RUNTIME, CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_ptsz_v7000,
             correlation, 0);
    ADD(Kernel, CONCURRENT_KERNEL, DURING(from, to), ON(stream), .correlationId = correlation,
        .name = "plain");
}

void add_node(uint32_t correlation, uint64_t node)
{
    ADD(Kernel, CONCURRENT_KERNEL, DURING(correlation * UINT64_C(100), correlation * 100 + 50),
        ON(BLOCKING), .correlationId = correlation, .name = "node", .graphNodeId = node);
}

void set_origin(void)
{
    uint64_t (*read_clock)(void) = fake("fake_cupti_now");
    origin_ns = read_clock ? read_clock() : 0;
}

static void resources(void)
{
    ADD(CUpti_ActivityStream, STREAM, ON(BLOCKING),
        .flag = CUPTI_ACTIVITY_STREAM_CREATE_FLAG_DEFAULT);
    ADD(CUpti_ActivityContext3, CONTEXT, .contextId = CONTEXT, .nullStreamId = DEFAULT_STREAM);
    ADD(CUpti_ActivityStream, STREAM, ON(URGENT), .priority = (uint32_t)-2,
        .flag = CUPTI_ACTIVITY_STREAM_CREATE_FLAG_NON_BLOCKING);
    ADD(CUpti_ActivityStream, STREAM, ON(INTERNAL),
        .flag = CUPTI_ACTIVITY_STREAM_CREATE_FLAG_NON_BLOCKING);
}

static void kernels(void)
{
    add_call(CUPTI_ACTIVITY_KIND_RUNTIME, CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_ptsz_v7000, 1,
             0);
    ADD(Kernel, CONCURRENT_KERNEL, DURING(100, 300), ON(BLOCKING), .correlationId = 1,
        .name = "_Z4spinl", .gridX = 2, .gridY = 3, .gridZ = 4, .blockX = 32, .blockY = 2,
        .blockZ = 1, .registersPerThread = 24, .staticSharedMemory = 1000,
        .dynamicSharedMemory = 24, .sharedMemoryExecuted = 8192, .channelID = 0, .clusterX = 2,
        .clusterY = 1, .clusterZ = 1);
    ADD(Kernel, CONCURRENT_KERNEL, DURING(200, 400), ON(URGENT), .correlationId = 2, .name = "node",
        .graphNodeId = UINT64_C(1) << 32, .channelID = 5);
    add_launch(3, DEFAULT_STREAM, 500, 600);
    ADD(CUpti_ActivityOverhead3, OVERHEAD, DURING(1, 2), .correlationId = 1,
        .overheadKind = CUPTI_ACTIVITY_OVERHEAD_LAZY_FUNCTION_LOADING,
        .objectKind = CUPTI_ACTIVITY_OBJECT_THREAD, .objectId.pt.threadId = TID);
    ADD(CUpti_ActivityOverhead3, OVERHEAD, DURING(1, 900),
        .overheadKind = CUPTI_ACTIVITY_OVERHEAD_CUPTI_BUFFER_FLUSH);
}

/* Only the records of work say that a stream is a green context's. */
static void green_resources(void)
{
    ADD(CUpti_ActivityStream, STREAM, ON(GREEN_DEFAULT),
        .flag = CUPTI_ACTIVITY_STREAM_CREATE_FLAG_NON_BLOCKING);
    ADD(CUpti_ActivityContext3, CONTEXT, .contextId = 2, .nullStreamId = GREEN_DEFAULT,
        .parentContextId = CONTEXT, .isGreenContext = 1, .numMultiprocessors = 8);
    ADD(CUpti_ActivityStream, STREAM, ON(GREEN),
        .flag = CUPTI_ACTIVITY_STREAM_CREATE_FLAG_NON_BLOCKING);
}

static void green_kernels(void)
{
    ADD(Kernel, CONCURRENT_KERNEL, DURING(100, 300), .contextId = 2, .streamId = GREEN,
        .name = "a");
    ADD(Kernel, CONCURRENT_KERNEL, DURING(100, 300), .contextId = 2, .streamId = GREEN_DEFAULT,
        .name = "b");
    ADD(Kernel, CONCURRENT_KERNEL, DURING(100, 300), ON(BLOCKING), .name = "c");
}

/* As CUPTI 12 sees the cudaDeviceSynchronize of CUDA 13, of CUDA 12, and one that fails. */
static void device_waits(void)
{
    for (uint32_t call = 1; call <= 3; call++) {
        CUresult result = call == 3 ? CUDA_ERROR_LAUNCH_FAILED : CUDA_SUCCESS;
        if (call == 2) {
            call_driver(call, "cuCtxSynchronize", 0, 0, result);
            ADD(CUpti_ActivitySynchronization2, SYNCHRONIZATION, SYNC(CONTEXT_SYNCHRONIZE),
                ON(UINT32_MAX), .correlationId = call);
        }
        call_driver(call, "cudaDeviceSynchronize_v3020", 0, 0, result);
        add_call(CUPTI_ACTIVITY_KIND_RUNTIME, CUPTI_RUNTIME_TRACE_CBID_cudaDeviceSynchronize_v3020,
                 call, result);
        /* Lets the collector read this call before it hears of the next. */
        ((CUptiResult(*)(uint32_t))fake("cuptiActivityFlushAll"))(0);
    }
}

static void transfers(void)
{
    ADD(CUpti_ActivityMemcpy6, MEMCPY, DURING(10, 20), ON(BLOCKING), .bytes = UINT64_C(5) << 32,
        .copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_HTOA, .srcKind = MEMORY(PINNED),
        .dstKind = MEMORY(ARRAY), .channelID = 9);
    ADD(CUpti_ActivityMemcpy6, MEMCPY, DURING(20, 30), ON(BLOCKING), .bytes = 2,
        .copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_DTOH, .srcKind = MEMORY(MANAGED),
        .dstKind = MEMORY(PAGEABLE));
    ADD(CUpti_ActivityMemcpyPtoP4, MEMCPY2, DURING(30, 40), .deviceId = 1, .contextId = 2,
        .streamId = 20, .bytes = 3, .srcKind = MEMORY(DEVICE), .dstKind = 200);
    ADD(CUpti_ActivityMemset4, MEMSET, DURING(40, 50), ON(BLOCKING), .bytes = 4,
        .memoryKind = MEMORY(DEVICE));
}

static void calls(void)
{
    const CUpti_ActivityKind runtime = CUPTI_ACTIVITY_KIND_RUNTIME;
    const CUpti_ActivityKind driver = CUPTI_ACTIVITY_KIND_DRIVER;
    add_call(runtime, CUPTI_RUNTIME_TRACE_CBID_cudaGetLastError_v3020, 1, 0);
    add_call(driver, CUPTI_DRIVER_TRACE_CBID_cuKernelGetAttribute, 2, 0);
    add_call(driver, CUPTI_DRIVER_TRACE_CBID_cuMemAlloc_v2, 3, CUDA_ERROR_OUT_OF_MEMORY);
    add_call(runtime, CUPTI_RUNTIME_TRACE_CBID_cudaEventQuery_v3020, 4, cudaErrorNotReady);
    add_call(runtime, 1999, 5, 0);
}

/* Event 9 is recorded by calls 1 and 3. Call 2 waits for the first recording, 4 for the second. */
void add_wait_calls(void)
{
    for (uint32_t call = 1; call <= 8; call++)
        add_call(CUPTI_ACTIVITY_KIND_RUNTIME, CUPTI_RUNTIME_TRACE_CBID_cudaEventRecord_v3020, call,
                 0);
}

static void waits(void)
{
    typedef CUpti_ActivitySynchronization2 Sync;
    add_wait_calls();
    ADD(Sync, SYNCHRONIZATION, SYNC(STREAM_WAIT_EVENT), ON(URGENT), .correlationId = 2,
        .cudaEventId = 9, .cudaEventSyncId = 71);
    ADD(CUpti_ActivityCudaEvent2, CUDA_EVENT, ON(BLOCKING), .correlationId = 1, .eventId = 9,
        .cudaEventSyncId = 71);
    ADD(CUpti_ActivityCudaEvent2, CUDA_EVENT, ON(BLOCKING), .correlationId = 3, .eventId = 9,
        .cudaEventSyncId = 72);
    ADD(Sync, SYNCHRONIZATION, SYNC(EVENT_SYNCHRONIZE), ON(UINT32_MAX), .correlationId = 4,
        .cudaEventId = 9, .cudaEventSyncId = 72);
    ADD(Sync, SYNCHRONIZATION, SYNC(STREAM_SYNCHRONIZE), ON(URGENT), .correlationId = 5);
    ADD(Sync, SYNCHRONIZATION, SYNC(CONTEXT_SYNCHRONIZE), ON(UINT32_MAX), .correlationId = 6);
    /* Neither a query that was not ready nor a wait during stream capture waits for anything. */
    ADD(Sync, SYNCHRONIZATION, SYNC(STREAM_SYNCHRONIZE), ON(URGENT), .correlationId = 7,
        .returnValue = CUDA_ERROR_NOT_READY);
    ADD(Sync, SYNCHRONIZATION, SYNC(STREAM_WAIT_EVENT), ON(URGENT), .correlationId = 8,
        .cudaEventId = 9);
    ADD(Sync, SYNCHRONIZATION, SYNC(STREAM_WAIT_EVENT), ON(URGENT), .correlationId = 9,
        .cudaEventId = 10, .cudaEventSyncId = CUPTI_SYNCHRONIZATION_INVALID_VALUE);
}

static void waits_of_12_0(void)
{
    typedef CUpti_ActivitySynchronization Sync;
    add_wait_calls();
    ADD(CUpti_ActivityCudaEvent, CUDA_EVENT, ON(BLOCKING), .correlationId = 1, .eventId = 9);
    ADD(Sync, SYNCHRONIZATION, SYNC(STREAM_WAIT_EVENT), ON(URGENT), .correlationId = 2,
        .cudaEventId = 9);
    ADD(CUpti_ActivityCudaEvent, CUDA_EVENT, ON(BLOCKING), .correlationId = 3, .eventId = 9);
    ADD(Sync, SYNCHRONIZATION, SYNC(EVENT_SYNCHRONIZE), ON(UINT32_MAX), .correlationId = 4,
        .cudaEventId = 9);
    ADD(Sync, SYNCHRONIZATION, SYNC(STREAM_SYNCHRONIZE), ON(URGENT), .correlationId = 5);
    ADD(Sync, SYNCHRONIZATION, SYNC(CONTEXT_SYNCHRONIZE), ON(UINT32_MAX), .correlationId = 6);
}

/* Event 9 is recorded, and then one that is a million events newer. */
static void distant_events(void)
{
    typedef CUpti_ActivitySynchronization Sync;
    const uint32_t newer = 9 + (1 << 20);
    add_wait_calls();
    ADD(CUpti_ActivityCudaEvent, CUDA_EVENT, ON(BLOCKING), .correlationId = 1, .eventId = 9);
    ADD(CUpti_ActivityCudaEvent, CUDA_EVENT, ON(BLOCKING), .correlationId = 3, .eventId = newer);
    ADD(Sync, SYNCHRONIZATION, SYNC(EVENT_SYNCHRONIZE), .correlationId = 4, .cudaEventId = newer);
    ADD(Sync, SYNCHRONIZATION, SYNC(EVENT_SYNCHRONIZE), .correlationId = 5, .cudaEventId = 9);
}

#define MIGRATION(from, to, direction, cause, ...)                                                 \
    ADD(CUpti_ActivityUnifiedMemoryCounter2, UNIFIED_MEMORY_COUNTER, DURING(from, to),             \
        .value = 4096,                                                                             \
        .counterKind = CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_##direction,      \
        .flags = CUPTI_ACTIVITY_UNIFIED_MEMORY_MIGRATION_CAUSE_##cause, __VA_ARGS__)

static void migrations(void)
{
    MIGRATION(10, 20, HTOD, COHERENCE, .dstId = 1);
    MIGRATION(110, 120, HTOD, PREFETCH, .dstId = 1);
    MIGRATION(230, 240, HTOD, COHERENCE, .dstId = 1);
    MIGRATION(241, 250, DTOH, COHERENCE, .srcId = 1);
    MIGRATION(251, 260, HTOD, COHERENCE, .dstId = 0);
    MIGRATION(300, 310, HTOD, USER, .dstId = 1);
    MIGRATION(325, 900, HTOD, USER, .dstId = 1);
    MIGRATION(900, 1400, HTOD, USER, .dstId = 1);
    MIGRATION(1425, 1430, HTOD, USER, .dstId = 1);
}

/* The last launch has the first one's correlation id. */
static void wrap_around(void)
{
    for (uint32_t i = 0; i <= 4; i++)
        add_launch(1 + i * (UINT32_C(1) << 30), BLOCKING, 100 + i, 101 + i);
}

static void thousand(void)
{
    static uint32_t last;
    set_origin();
    for (uint32_t i = 0; i < 1000; i++)
        add_launch(++last, BLOCKING, 100 + i, 101 + i);
}

static void unfinished(void)
{
    ADD(Kernel, CONCURRENT_KERNEL, ON(URGENT), .name = "unfinished");
}

static void untimed(void)
{
    ADD(Kernel, CONCURRENT_KERNEL, DURING(20, 10), ON(URGENT), .name = "reversed");
    ((void (*)(size_t))fake("fake_cupti_drop"))(5);
}

const Step record_steps[] = {
    STEP(resources),       STEP(kernels),       STEP(transfers),      STEP(calls),
    STEP(waits),           STEP(waits_of_12_0), STEP(distant_events), STEP(migrations),
    STEP(wrap_around),     STEP(thousand),      STEP(unfinished),     STEP(untimed),
    STEP(green_resources), STEP(green_kernels), STEP(device_waits),   {0},
};
