/* Plays the driver and the GPU for the CUDA collector under --sm, so that its host side is tested
 * without either. The callbacks come in the order that an H200 with CUDA 13.0 gave them,
 * except around stream capture, which follows the headers.
 *
 * Each argument is a step; `steps` lists them. Block N runs on SM N % 4. */
#include "kernels/block_probe.h"
#include "tests/programs/fake_sanitizer/library.h"
#include "tests/programs/fork.h"

#include <dlfcn.h>
#include <generated_cuda_meta.h>
#include <nvtx3/nvToolsExt.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define HANDLE(type, number) ((type)(uintptr_t)(number))
#define CALL_BACK(domain, id, ...)                                                                 \
    fake.callback(NULL, SANITIZER_CB_DOMAIN_##domain, SANITIZER_CBID_##domain##_##id, __VA_ARGS__)
#define CROSS(name, site, parameters)                                                              \
    CALL_BACK(DRIVER_API, name, &(Sanitizer_CallbackData){site, #name, parameters, &status, 0, 0})
#define ENTER(name, parameters) CROSS(name, SANITIZER_API_ENTER, parameters)
#define EXIT(name) CROSS(name, SANITIZER_API_EXIT, NULL)

static CUresult status;
static CUdevice device;
static CUcontext context;
static Sanitizer_StreamHandle stream = FAKE_DEFAULT_STREAM;
static const char *kernel = "_Z5firstPf";

static uint64_t device_time_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_RAW, &now);
    return (UINT64_C(1) << 60) + now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

static void run_blocks(uint64_t ticket, uint64_t grid, uint32_t blocks)
{
    if (!ticket)
        return;
    CkeDeviceArena *arena = HANDLE(CkeDeviceArena *, ticket - ticket % CKE_ARENA_ALIGNMENT);
    if (ticket & CKE_TICKET_GRAPH) {
        uint64_t key = cke_directory_key(ticket, grid);
        const uint64_t *places = &arena->directory[cke_directory_home(key)];
        ticket = 0;
        for (int i = 0; i < CKE_DIRECTORY_PLACES && !ticket; i++)
            ticket = places[i] >> CKE_TICKET_LOW_BITS == key ? places[i] : 0;
    }
    uint64_t unit = (ticket % CKE_ARENA_ALIGNMENT) >> CKE_TICKET_UNIT_SHIFT;
    for (uint32_t i = 0; ticket && i < (ticket & CKE_TICKET_WHOLE_GRID ? 1 : blocks); i++) {
        CkeStamp *stamp = &arena->host->stamps[unit * CKE_ARENA_UNIT_SLOTS + i];
        stamp->start = device_time_ns() << CKE_STAMP_TIME_SHIFT | (i % FAKE_SMS + 1);
        __atomic_store_n(&stamp->end_ns, device_time_ns(), __ATOMIC_RELEASE);
    }
}

static Sanitizer_LaunchData launch_data(uint32_t blocks)
{
    return (Sanitizer_LaunchData){.context = context,
                                  .hStream = stream,
                                  .module = (CUmodule)context,
                                  .function = (CUfunction)kernel,
                                  .functionName = kernel,
                                  .gridDim_x = blocks,
                                  .gridDim_y = 1,
                                  .gridDim_z = 1,
                                  .blockDim_x = 64,
                                  .blockDim_y = 1,
                                  .blockDim_z = 1,
                                  .gridId = blocks,
                                  .device = device,
                                  .apiContext = context,
                                  .hApiStream = stream};
}

static void create_context(uint32_t ordinal)
{
    device = (CUdevice)ordinal;
    context = HANDLE(CUcontext, ordinal + 1);
    CALL_BACK(RESOURCE, CONTEXT_CREATION_FINISHED,
              &(Sanitizer_ResourceContextData){context, device});
    CALL_BACK(RESOURCE, MODULE_LOADED,
              &(Sanitizer_ResourceModuleData){.context = context, .module = (CUmodule)context});
}

static void destroy_context(uint32_t ordinal)
{
    CALL_BACK(RESOURCE, CONTEXT_DESTROY_STARTING,
              &(Sanitizer_ResourceContextData){HANDLE(CUcontext, ordinal + 1), 0});
}

static void create_stream(uint32_t number)
{
    stream = HANDLE(Sanitizer_StreamHandle, number);
    ENTER(cuStreamCreate, NULL);
    CALL_BACK(RESOURCE, STREAM_CREATED,
              &(Sanitizer_ResourceStreamData){context, HANDLE(CUstream, number), stream});
    EXIT(cuStreamCreate);
}

static void start_kernel(uint32_t blocks)
{
    Sanitizer_LaunchData data = launch_data(blocks);
    fake.ticket = 0;
    ENTER(cuLaunchKernel, &(cuLaunchKernel_params){.sharedMemBytes = 1000});
    CALL_BACK(LAUNCH, BEGIN, &data);
    EXIT(cuLaunchKernel);
}

static void run_kernel(uint32_t blocks)
{
    start_kernel(blocks);
    run_blocks(fake.ticket, 0, blocks);
}

static void switch_profiler(uint32_t is_on)
{
    if (is_on) {
        ENTER(cuProfilerStart, NULL);
        EXIT(cuProfilerStart);
    } else {
        ENTER(cuProfilerStop, NULL);
        EXIT(cuProfilerStop);
    }
}

static void run_other_kernel(uint32_t blocks)
{
    const char *usual = kernel;
    kernel = "_Z6secondi";
    run_kernel(blocks);
    kernel = usual;
}

static void fail_launch(uint32_t blocks)
{
    status = CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;
    start_kernel(blocks);
    status = CUDA_SUCCESS;
}

/* Three nodes of 1, 2 and 3 blocks, and a conditional one before the node of `condition` blocks. */
static void run_graph(uint32_t condition)
{
    ENTER(cuGraphLaunch, NULL);
    CALL_BACK(GRAPHS, LAUNCH_BEGIN, &(Sanitizer_GraphLaunchData){0});
    for (uint32_t blocks = 1; blocks <= 3; blocks++) {
        if (blocks == condition)
            CALL_BACK(GRAPHS, NODE_LAUNCH_BEGIN, &(Sanitizer_GraphNodeLaunchData){.nodeType = 13});
        CALL_BACK(GRAPHS, NODE_LAUNCH_BEGIN,
                  &(Sanitizer_GraphNodeLaunchData){.launchData = launch_data(blocks)});
    }
    EXIT(cuGraphLaunch);
    for (uint32_t blocks = 1; blocks <= 3; blocks++)
        run_blocks(fake.ticket, blocks, blocks);
}

static void record_event(uint32_t number)
{
    ENTER(cuEventRecord, NULL);
    CALL_BACK(EVENTS, RECORD, &(Sanitizer_EventData){HANDLE(CUevent, number), context, 0, stream});
    EXIT(cuEventRecord);
}

static void wait_for_event(uint32_t number)
{
    ENTER(cuStreamWaitEvent, NULL);
    CALL_BACK(EVENTS, STREAM_WAIT,
              &(Sanitizer_EventData){HANDLE(CUevent, number), context, 0, stream});
    EXIT(cuStreamWaitEvent);
}

static void use_stream(uint32_t number)
{
    stream = HANDLE(Sanitizer_StreamHandle, number);
}

static void begin_capture(uint32_t number)
{
    cuStreamBeginCapture_v2_params parameters = {HANDLE(CUstream, number)};
    ENTER(cuStreamBeginCapture_v2, &parameters);
    CROSS(cuStreamBeginCapture_v2, SANITIZER_API_EXIT, &parameters);
}

static void end_capture(uint32_t number)
{
    cuStreamEndCapture_params parameters = {HANDLE(CUstream, number)};
    ENTER(cuStreamEndCapture, &parameters);
    CROSS(cuStreamEndCapture, SANITIZER_API_EXIT, &parameters);
}

#if CUDA_VERSION >= 12050
static void create_green(uint32_t number)
{
    CUgreenCtx green = HANDLE(CUgreenCtx, number);
    cuGreenCtxCreate_params parameters = {.phCtx = &green};
    stream = HANDLE(Sanitizer_StreamHandle, number);
    ENTER(cuGreenCtxCreate, &parameters);
    CALL_BACK(RESOURCE, STREAM_CREATED, &(Sanitizer_ResourceStreamData){context, NULL, stream});
    CROSS(cuGreenCtxCreate, SANITIZER_API_EXIT, &parameters);
}

/* The primary context waits for the green one, on streams that are the driver's own. */
static void join_green(uint32_t number)
{
    CUevent event = HANDLE(CUevent, 1);
    ENTER(cuGreenCtxRecordEvent,
          (&(cuGreenCtxRecordEvent_params){HANDLE(CUgreenCtx, number), event}));
    CALL_BACK(EVENTS, RECORD,
              &(Sanitizer_EventData){event, context, 0, HANDLE(Sanitizer_StreamHandle, 98)});
    EXIT(cuGreenCtxRecordEvent);
    ENTER(cuCtxWaitEvent, (&(cuCtxWaitEvent_params){context, event}));
    CALL_BACK(EVENTS, STREAM_WAIT,
              &(Sanitizer_EventData){event, context, 0, HANDLE(Sanitizer_StreamHandle, 99)});
    EXIT(cuCtxWaitEvent);
}
#endif

static void synchronize(uint32_t times)
{
    for (uint32_t i = 0; i < times; i++) {
        ENTER(cuStreamSynchronize, NULL);
        CALL_BACK(SYNCHRONIZE, STREAM_SYNCHRONIZED,
                  &(Sanitizer_SynchronizeData){context, 0, stream});
        EXIT(cuStreamSynchronize);
    }
}

static void refuse_patches(uint32_t result)
{
    fake.patching = result;
}

static void fork_and_exit(uint32_t exit_status)
{
    if (fork_safely() == 0)
        exit((int)exit_status);
    wait(NULL);
}

static void die(uint32_t exit_status)
{
    _exit((int)exit_status);
}

/* NOLINTBEGIN(bugprone-signal-handler,cert-*): programs do this, safe or not. */
static void sleep_ms(uint32_t milliseconds)
{
    usleep(milliseconds * 1000);
}

/* A kernel is always under way. */
static void keep_launching(uint32_t blocks)
{
    for (int i = 0; i < 10000; i++) {
        start_kernel(blocks);
        sleep_ms(5);
        run_blocks(fake.ticket, 0, blocks);
    }
}

static void finish_kernel_and_exit(int number)
{
    (void)number;
    run_blocks(fake.ticket, 0, 1);
    sleep_ms(100);
    exit(0);
}

/* With names this long, the signal nearly always interrupts the sending of a range. */
static void exit_from_handler(uint32_t microseconds)
{
    static char name[30000];
    memset(name, 'x', sizeof name - 1);
    nvtxRangePop();
    signal(SIGALRM, finish_kernel_and_exit);
    ualarm(microseconds, 0);
    for (;;)
        nvtxRangeEnd(nvtxRangeStartA(name));
}
/* NOLINTEND(bugprone-signal-handler,cert-*) */

static const struct {
    const char *name;
    void (*run)(uint32_t number);
} steps[] = {
    {"context=", create_context}, {"destroy=", destroy_context},
    {"stream=", create_stream},   {"run=", run_kernel},
    {"other=", run_other_kernel}, {"start=", start_kernel},
    {"fail=", fail_launch},       {"graph=", run_graph},
    {"record=", record_event},    {"wait=", wait_for_event},
    {"sync=", synchronize},       {"refuse=", refuse_patches},
    {"fork=", fork_and_exit},     {"die=", die},
    {"busy=", keep_launching},    {"alarm=", exit_from_handler},
    {"on=", use_stream},          {"capture=", begin_capture},
    {"end=", end_capture},        {"profile=", switch_profiler},
#if CUDA_VERSION >= 12050
    {"green=", create_green},     {"join=", join_green},
#endif
};

int main(int argc, char **argv)
{
    const char *path = getenv("CUDA_INJECTION64_PATH");
    int (*initialize)(void) = path ? dlsym(dlopen(path, RTLD_NOW), "InitializeInjection") : NULL;
    if (!initialize)
        return 2;
    fake.subscribing = getenv("FAKE_REFUSAL") ? SANITIZER_ERROR_NOT_COMPATIBLE : SANITIZER_SUCCESS;
    initialize();
    for (int i = 1; i < argc && fake.callback; i++) {
        for (size_t k = 0; k < sizeof steps / sizeof *steps; k++) {
            size_t length = strlen(steps[k].name);
            if (strncmp(argv[i], steps[k].name, length) == 0)
                steps[k].run((uint32_t)strtoul(argv[i] + length, NULL, 10));
        }
    }
    return 0;
}
