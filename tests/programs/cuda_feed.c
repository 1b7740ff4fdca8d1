/* Plays the CUDA driver's part without a GPU: starts the collector as cuInit would, and gives it
 * CUPTI's own structs through the library in fake_cuda/.
 *
 * Its arguments are steps, run in order. Times are microseconds after the start. */
#include "tests/programs/fork.h"

#include <cupti.h>
#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>
#include <nvtx3/nvToolsExtCuda.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#if CUPTI_API_VERSION >= 130000
typedef CUpti_ActivityKernel10 Kernel;
#else
typedef CUpti_ActivityKernel9 Kernel;
#endif

enum {
    CONTEXT = 1,
    DEFAULT_STREAM = 7,
    BLOCKING = 13,
    URGENT = 14,
    INTERNAL = 15,
    TID = 4242
};

#define ADD(type, kind_name, ...)                                                                  \
    add(&(type){.kind = CUPTI_ACTIVITY_KIND_##kind_name, __VA_ARGS__}, sizeof(type))
#define DURING(from, to) .start = at(from), .end = at(to)
#define ON(stream) .contextId = CONTEXT, .streamId = (stream)
#define SYNC(name) .type = CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_##name
#define MEMORY(name) CUPTI_ACTIVITY_MEMORY_KIND_##name

static uint64_t origin_ns;
static int own_kernels;
static _Atomic int drift_s;

/* Replaces libc's, for the collector too. NOLINTNEXTLINE(readability-inconsistent-declaration-*) */
int clock_gettime(clockid_t clock, struct timespec *time)
{
    int result = (int)syscall(SYS_clock_gettime, clock, time);
    time->tv_sec += clock == CLOCK_REALTIME ? drift_s : 0;
    return result;
}

static uint64_t at(uint64_t microseconds)
{
    return origin_ns + microseconds * 1000;
}

static void *fake(const char *function)
{
    return dlsym(dlopen("libcupti.so.13", RTLD_LAZY | RTLD_NOLOAD), function);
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

static void add_launch(uint32_t correlation, uint32_t stream, uint64_t from, uint64_t to)
{
    add_call(CUPTI_ACTIVITY_KIND_RUNTIME, CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_ptsz_v7000,
             correlation, 0);
    ADD(Kernel, CONCURRENT_KERNEL, DURING(from, to), ON(stream), .correlationId = correlation,
        .name = "plain");
}

static void set_origin(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    origin_ns = now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

static void init(void)
{
    CUdevice device = 0;
    cuDeviceGet(&device, 0);
    void *injected = dlopen(getenv("CUDA_INJECTION64_PATH"), RTLD_LAZY);
    int (*initialize)(void) = dlsym(injected, "InitializeInjection");
    if (!initialize())
        exit(99);
    set_origin();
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
static void add_wait_calls(void)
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

/* The first two parameters of a driver call, which are handles. */
static void call_driver(uint32_t correlation, const char *name, uintptr_t first, uintptr_t second,
                        CUresult result)
{
    void (*call)(const char *, const void *, uint32_t, CUresult) = fake("fake_cupti_call");
    call(name, (uintptr_t[]){first, second}, correlation, result);
}

/* The same as waits(), as the calls that the program makes. */
static void waiting_calls(void)
{
    add_wait_calls();
    call_driver(1, "cuEventRecord", 9, BLOCKING, CUDA_SUCCESS);
    call_driver(2, "cuStreamWaitEvent", URGENT, 9, CUDA_SUCCESS);
    call_driver(3, "cuEventRecord", 9, BLOCKING, CUDA_SUCCESS);
    call_driver(4, "cuEventSynchronize", 9, 0, CUDA_SUCCESS);
    call_driver(5, "cuStreamSynchronize", URGENT, 0, CUDA_SUCCESS);
    call_driver(6, "cuCtxSynchronize", 0, 0, CUDA_SUCCESS);
    call_driver(7, "cuStreamQuery", URGENT, 0, CUDA_ERROR_NOT_READY);
    call_driver(8, "cuStreamWaitEvent", URGENT, 10, CUDA_SUCCESS);
}

static void default_streams(void)
{
    call_driver(1, "cuEventRecord", 9, 0, CUDA_SUCCESS);
    call_driver(2, "cuEventRecord_ptsz", 9, 0, CUDA_SUCCESS);
    call_driver(3, "cuEventRecord_ptsz", 9, (uintptr_t)CU_STREAM_LEGACY, CUDA_SUCCESS);
    call_driver(4, "cuEventRecord", 9, (uintptr_t)CU_STREAM_PER_THREAD, CUDA_SUCCESS);
}

/* Only calls 1, 6, 9 and 10 are outside the capture, which ends in failure. */
static void capture(void)
{
    call_driver(1, "cuEventRecord", 9, BLOCKING, CUDA_SUCCESS);
    call_driver(2, "cuStreamBeginCapture_v2", BLOCKING, 0, CUDA_SUCCESS);
    call_driver(3, "cuEventRecord", 9, BLOCKING, CUDA_SUCCESS);
    call_driver(4, "cuStreamWaitEvent", URGENT, 9, CUDA_SUCCESS);
    call_driver(5, "cuEventRecord", 10, URGENT, CUDA_SUCCESS);
    call_driver(6, "cuEventRecord", 11, INTERNAL, CUDA_SUCCESS);
    call_driver(7, "cuStreamWaitEvent", URGENT, 11, CUDA_SUCCESS);
    call_driver(8, "cuStreamEndCapture", BLOCKING, 0, CUDA_ERROR_STREAM_CAPTURE_UNJOINED);
    call_driver(9, "cuEventRecord", 10, URGENT, CUDA_SUCCESS);
    call_driver(10, "cuStreamWaitEvent", BLOCKING, 10, CUDA_SUCCESS);
}

/* The third stream joins neither the first capture, nor the second through the first one's event.
 * The second stream is left in a capture that nobody ends. */
static void odd_captures(void)
{
    void (*call)(const char *, const void *, uint32_t, CUresult) = fake("fake_cupti_call");
    call_driver(1, "cuStreamBeginCapture_v2", BLOCKING, 0, CUDA_SUCCESS);
    call("cuEventRecordWithFlags", (uintptr_t[]){9, BLOCKING, CU_EVENT_RECORD_EXTERNAL}, 2,
         CUDA_SUCCESS);
    call_driver(3, "cuEventRecord", 10, BLOCKING, CUDA_SUCCESS);
    call_driver(4, "cuStreamWaitEvent", INTERNAL, 9, CUDA_SUCCESS);
    call_driver(5, "cuEventRecord", 11, INTERNAL, CUDA_SUCCESS);
    call_driver(6, "cuStreamEndCapture", BLOCKING, 0, CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD);
    call_driver(7, "cuEventRecord", 11, BLOCKING, CUDA_SUCCESS);
    call_driver(8, "cuStreamBeginCapture_v2", BLOCKING, 0, CUDA_SUCCESS);
    call_driver(9, "cuStreamWaitEvent", INTERNAL, 10, CUDA_SUCCESS);
    call_driver(10, "cuEventRecord", 11, INTERNAL, CUDA_SUCCESS);
    call_driver(11, "cuEventRecord", 10, BLOCKING, CUDA_SUCCESS);
    call_driver(12, "cuStreamWaitEvent", URGENT, 10, CUDA_SUCCESS);
    call_driver(13, "cuStreamSynchronize", URGENT, 0, CUDA_SUCCESS);
    call_driver(14, "cuEventRecord", 11, URGENT, CUDA_SUCCESS);
}

/* Neither wait is for the recording that an earlier event with that handle had. */
static void reuse_events(void)
{
    uintptr_t created = 9;
    call_driver(1, "cuEventRecord", 9, BLOCKING, CUDA_SUCCESS);
    call_driver(2, "cuEventDestroy_v2", 9, 0, CUDA_SUCCESS);
    call_driver(3, "cuEventSynchronize", 9, 0, CUDA_SUCCESS);
    call_driver(4, "cuEventRecord", 9, BLOCKING, CUDA_SUCCESS);
    call_driver(5, "cuEventCreate", (uintptr_t)&created, 0, CUDA_SUCCESS);
    call_driver(6, "cuEventSynchronize", 9, 0, CUDA_SUCCESS);
    call_driver(7, "cuEventCreate", 0, 0, CUDA_ERROR_INVALID_VALUE);
}

static void report_watching(void)
{
    puts(((bool (*)(void))fake("fake_cupti_watches_all"))() ? "all calls" : "some calls");
}

static void own_callback(void *data, CUpti_CallbackDomain domain, CUpti_CallbackId call,
                         const void *details)
{
    (void)data, (void)domain, (void)call, (void)details;
}

/* The fake lacks cuptiSubscribe_v2, as CUPTI 12 does. */
static void subscribe_through(void *library, const char *name)
{
    CUptiResult (*subscribe)(CUpti_SubscriberHandle *, CUpti_CallbackFunc, void *, void *) =
        dlsym(library, name);
    CUpti_SubscriberHandle subscriber = NULL;
    if (subscribe(&subscriber, own_callback, NULL, NULL) != CUPTI_SUCCESS)
        exit(99);
}

static void linked_subscriber(void)
{
    subscribe_through(RTLD_DEFAULT, "cuptiSubscribe");
}

static void probing_subscriber(void)
{
    subscribe_through(RTLD_DEFAULT, "cuptiSubscribe_v2");
}

static void loaded_subscriber(void)
{
    subscribe_through(dlopen("libcupti.so.13", RTLD_LAZY), "cuptiSubscribe");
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

static void annotate(void)
{
    nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
    nvtxEventAttributes_t attributes = {
        .version = NVTX_VERSION,
        .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
        .messageType = NVTX_MESSAGE_TYPE_REGISTERED,
        .message.registered = nvtxDomainRegisterStringA(domain, "registered"),
    };
    nvtxRangePop();
    nvtxRangeId_t whole = nvtxRangeStartA("whole");
    nvtxRangePushA("outer");
    nvtxRangePushW(L"wide");
    nvtxDomainRangePushEx(domain, &attributes);
    nvtxRangePop();
    nvtxRangePop();
    nvtxDomainRangePop(domain);
    nvtxRangeEnd(whole);
    nvtxNameCuStreamA((CUstream)URGENT, "it's \"urgent\"");
}

/* As much as a slewed CLOCK_REALTIME gains in hours. */
static void drift(void)
{
    drift_s++;
}

static void launch_in_range(void)
{
    nvtxRangePushA("step");
    set_origin();
    add_launch(100, BLOCKING, 10, 20);
    nvtxRangePop();
}

static void leave_range_open(void)
{
    nvtxRangePushA("open");
}

static void own_lend(uint8_t **buffer, size_t *size, size_t *most_records)
{
    *size = 1 << 20;
    *buffer = malloc(*size);
    *most_records = 0;
}

static void own_take_back(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                          size_t valid)
{
    (void)context, (void)stream, (void)size;
    __typeof__(cuptiActivityGetNextRecord) *next = fake("cuptiActivityGetNextRecord");
    for (CUpti_Activity *record = NULL; next(buffer, valid, &record) == CUPTI_SUCCESS;)
        own_kernels += record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
    free(buffer);
}

/* Enables before it registers, as NVIDIA's samples do. */
static void start_own_client(void *library)
{
    __typeof__(cuptiActivityEnable) *enable = dlsym(library, "cuptiActivityEnable");
    __typeof__(cuptiActivityRegisterCallbacks) *register_callbacks =
        dlsym(library, "cuptiActivityRegisterCallbacks");
    if (enable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) ||
        register_callbacks(own_lend, own_take_back))
        exit(99);
}

/* RTLD_DEFAULT finds what a linked program would be bound to. */
static void linked_client(void)
{
    start_own_client(RTLD_DEFAULT);
}

static void loaded_client(void)
{
    start_own_client(dlopen("libcupti.so.13", RTLD_LAZY));
}

static void report_own_kernels(void)
{
    ((__typeof__(cuptiActivityFlushAll) *)fake("cuptiActivityFlushAll"))(0);
    printf("%d\n", own_kernels);
}

static void load_cupti(void)
{
    dlopen(getenv("FAKE_CUPTI"), RTLD_LAZY);
}

static void fork_and_exit(void)
{
    if (fork_safely() == 0)
        exit(0);
    wait(NULL);
}

static void idle(void)
{
    sleep(1);
}

static void await_empty(void)
{
    while (((size_t(*)(void))fake("fake_cupti_buffers"))() > 0)
        usleep(10000);
}

static void jam(void)
{
    ((void (*)(void))fake("fake_cupti_jam"))();
}

static void die(void)
{
    raise(SIGKILL);
}

#define STEP(name)                                                                                 \
    {                                                                                              \
#name, name                                                                                \
    }

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } steps[] = {
        STEP(init),
        STEP(resources),
        STEP(kernels),
        STEP(transfers),
        STEP(calls),
        STEP(waits),
        STEP(waits_of_12_0),
        STEP(waiting_calls),
        STEP(default_streams),
        STEP(capture),
        STEP(odd_captures),
        STEP(reuse_events),
        STEP(report_watching),
        STEP(linked_subscriber),
        STEP(probing_subscriber),
        STEP(loaded_subscriber),
        STEP(wrap_around),
        STEP(thousand),
        STEP(unfinished),
        STEP(untimed),
        STEP(annotate),
        STEP(linked_client),
        STEP(loaded_client),
        STEP(report_own_kernels),
        STEP(load_cupti),
        STEP(fork_and_exit),
        STEP(idle),
        STEP(await_empty),
        STEP(jam),
        STEP(die),
        STEP(drift),
        STEP(launch_in_range),
        STEP(leave_range_open),
    };
    for (int i = 1; i < argc; i++) {
        size_t step = 0;
        while (strcmp(steps[step].name, argv[i]) != 0) {
            if (++step == sizeof steps / sizeof *steps)
                return 2;
        }
        steps[step].run();
    }
    return 0;
}
