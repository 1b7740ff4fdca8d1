/* The least that tracing kernels can cost: a CUPTI client that throws its records away. It is a
 * library for CUDA_INJECTION64_PATH.
 *
 * With FLOOR_WAITS set, it traces only between cuProfilerStart and cuProfilerStop, and so shows the
 * least that waiting for a capture can cost. */
#include <cupti.h>
#include <stdlib.h>

#define BUFFER_BYTES (4 << 20)

static void lend(uint8_t **buffer, size_t *bytes, size_t *most_records)
{
    *buffer = malloc(BUFFER_BYTES);
    *bytes = BUFFER_BYTES;
    *most_records = 0;
}

static void throw_away(CUcontext context, uint32_t stream, uint8_t *buffer, size_t bytes,
                       size_t valid_bytes)
{
    (void)context, (void)stream, (void)bytes, (void)valid_bytes;
    free(buffer);
}

static void check(CUptiResult result)
{
    if (result != CUPTI_SUCCESS)
        abort();
}

static void follow(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId call,
                   const void *details)
{
    (void)unused, (void)domain;
    if (((const CUpti_CallbackData *)details)->callbackSite == CUPTI_API_ENTER)
        return;
    check(call == CUPTI_DRIVER_TRACE_CBID_cuProfilerStart
              ? cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
              : cuptiActivityDisable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
}

int InitializeInjection(void)
{
    check(cuptiActivityRegisterCallbacks(lend, throw_away));
    if (!getenv("FLOOR_WAITS")) {
        check(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
        return 1;
    }
    CUpti_SubscriberHandle subscriber = NULL;
    check(cuptiSubscribe(&subscriber, follow, NULL));
    check(cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API,
                              CUPTI_DRIVER_TRACE_CBID_cuProfilerStart));
    check(cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API,
                              CUPTI_DRIVER_TRACE_CBID_cuProfilerStop));
    return 1;
}
