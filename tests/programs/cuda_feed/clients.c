/* Steps of a program that uses CUPTI itself. */
#include "tests/programs/cuda_feed/feed.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static int own_kernels;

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
    __typeof__(cuptiEnableCallback) *enable = dlsym(library, "cuptiEnableCallback");
    if (subscribe(&subscriber, own_callback, NULL, NULL) != CUPTI_SUCCESS ||
        enable(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch))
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

#define CALL(function, ...)                                                                        \
    (((__typeof__(function) *)dlsym(RTLD_DEFAULT, #function))(__VA_ARGS__) ? exit(99) : (void)0)

static void hear_of_context(void *data, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                            const void *details)
{
    (void)details;
    puts(domain == CUPTI_CB_DOMAIN_RESOURCE && id == CUPTI_CBID_RESOURCE_CONTEXT_CREATED
             ? data
             : "unasked");
}

static void new_context(void)
{
    ((void (*)(void))fake("fake_cupti_create_context"))();
}

static uint64_t own_clock(void)
{
    return 1;
}

static void set_thread_buffers(uint8_t value)
{
    CALL(cuptiActivitySetAttribute, CUPTI_ACTIVITY_ATTR_PER_THREAD_ACTIVITY_BUFFER, &(size_t){1},
         &value);
}

static void own_thread_buffers(void)
{
    set_thread_buffers(1);
}

static void enable_kernels(void)
{
    CALL(cuptiActivityEnable, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
}

static void disable_kernels(void)
{
    CALL(cuptiActivityDisable, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
}

static CUpti_SubscriberHandle torch_subscriber;

/* These four use CUPTI as torch.profiler does. */
static void torch_init(void)
{
    CALL(cuptiSubscribe, &torch_subscriber, hear_of_context, "context");
    CALL(cuptiEnableCallback, 1, torch_subscriber, CUPTI_CB_DOMAIN_RESOURCE,
         CUPTI_CBID_RESOURCE_CONTEXT_CREATED);
}

static void torch_start(void)
{
    CALL(cuptiActivityRegisterTimestampCallback, own_clock);
    CALL(cuptiActivityRegisterCallbacks, own_lend, own_take_back);
    enable_kernels();
}

static void torch_stop(void)
{
    disable_kernels();
    CALL(cuptiActivityFlushAll, CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    set_thread_buffers(0);
}

static void torch_tear_down(void)
{
    CALL(cuptiEnableDomain, 1, torch_subscriber, CUPTI_CB_DOMAIN_RUNTIME_API);
}

static void load_cupti(void)
{
    dlopen(getenv("FAKE_CUPTI"), RTLD_LAZY);
}

const Step client_steps[] = {
    STEP(report_watching),
    STEP(linked_subscriber),
    STEP(probing_subscriber),
    STEP(loaded_subscriber),
    STEP(linked_client),
    STEP(loaded_client),
    STEP(report_own_kernels),
    STEP(load_cupti),
    STEP(new_context),
    STEP(own_thread_buffers),
    STEP(enable_kernels),
    STEP(disable_kernels),
    STEP(torch_init),
    STEP(torch_start),
    STEP(torch_stop),
    STEP(torch_tear_down),
    {0},
};
