/* A libcupti.so.13 that needs no GPU: fake_cupti_add() puts records into its client's buffers.
 *
 * Like CUPTI it drops the kinds that are off, and holds back buffers from the first with an
 * unfinished kernel on.
 * FAKE_CUPTI_VERSION sets its version, and FAKE_CUPTI_REFUSE the error with which enabling fails.
 * FAKE_CUPTI_REFUSE_MIGRATIONS is such an error for migrations alone. */
#include <cupti.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define RECORD_BYTES 256
#define MOST_STREAMS 100
#define MOST_BUFFERS 4096
#define FIRST_WITH_EVENT_SWITCH 27
#define PENDING 0x80000000U /* in the kind of a record */

typedef struct {
    uint8_t *bytes;
    size_t size;
    size_t used;
    CUpti_Activity *unfinished; /* the first such record */
} Buffer;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;
static _Atomic bool enabled[CUPTI_ACTIVITY_KIND_COUNT];
static Buffer buffers[MOST_BUFFERS];
static size_t buffer_count;
static _Atomic size_t dropped_records;

static CUptiResult number_in(const char *variable, uint32_t otherwise)
{
    const char *text = getenv(variable);
    return text ? strtoul(text, NULL, 10) : otherwise;
}

bool fake_cupti_is_listed(CUpti_CallbackId call);

/* Whether CUPTI would slow down every call of the process. */
bool fake_cupti_watches_all(void)
{
    return enabled[CUPTI_ACTIVITY_KIND_DRIVER] || enabled[CUPTI_ACTIVITY_KIND_CUDA_EVENT] ||
           enabled[CUPTI_ACTIVITY_KIND_SYNCHRONIZATION];
}

bool fake_cupti_records_kernels(void)
{
    return enabled[CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL];
}

bool fake_cupti_records_launches(void)
{
    return fake_cupti_records_kernels() || enabled[CUPTI_ACTIVITY_KIND_RUNTIME] ||
           fake_cupti_watches_all() || fake_cupti_is_listed(CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel);
}

static _Atomic CUpti_TimestampCallbackFunc read_clock;

CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc funcTimestamp)
{
    read_clock = funcTimestamp;
    return CUPTI_SUCCESS;
}

uint64_t fake_cupti_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return read_clock ? read_clock() : now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

void fake_cupti_add(const void *record, size_t size)
{
    CUpti_ActivityKind kind = ((const CUpti_Activity *)record)->kind;
    bool is_listed = kind == CUPTI_ACTIVITY_KIND_DRIVER &&
                     fake_cupti_is_listed(((const CUpti_ActivityAPI *)record)->cbid);
    if (!enabled[kind] && !is_listed)
        return;
    pthread_mutex_lock(&lock);
    Buffer *buffer = buffer_count ? &buffers[buffer_count - 1] : NULL;
    if (!buffer || buffer->used + RECORD_BYTES > buffer->size) {
        size_t most_records = 0;
        buffer = &buffers[buffer_count++];
        *buffer = (Buffer){0};
        request(&buffer->bytes, &buffer->size, &most_records);
        memset(buffer->bytes, 0, buffer->size);
    }
    /* Whoever reads past the end of an old, short record finds nonsense. */
    memset(buffer->bytes + buffer->used, 0xab, RECORD_BYTES);
    memcpy(buffer->bytes + buffer->used, record, size);
    if (!buffer->unfinished && kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL &&
        ((const CUpti_ActivityKernel9 *)record)->end == 0) {
        buffer->unfinished = (CUpti_Activity *)(buffer->bytes + buffer->used);
        buffer->unfinished->kind |= PENDING;
    }
    buffer->used += RECORD_BYTES;
    pthread_mutex_unlock(&lock);
}

void fake_cupti_drop(size_t count)
{
    dropped_records += count;
}

size_t fake_cupti_buffers(void)
{
    pthread_mutex_lock(&lock);
    size_t count = buffer_count;
    pthread_mutex_unlock(&lock);
    return count;
}

/* As if a signal handler had interrupted CUPTI. */
void fake_cupti_jam(void)
{
    pthread_mutex_lock(&lock);
}

CUptiResult cuptiActivityFlushAll(uint32_t flag)
{
    pthread_mutex_lock(&lock);
    size_t held = 0;
    for (size_t i = 0; i < buffer_count; i++) {
        if ((held || buffers[i].unfinished) && flag != CUPTI_ACTIVITY_FLAG_FLUSH_FORCED) {
            buffers[held++] = buffers[i];
            continue;
        }
        if (buffers[i].unfinished)
            buffers[i].unfinished->kind &= ~PENDING;
        complete(NULL, 0, buffers[i].bytes, buffers[i].size, buffers[i].used);
    }
    buffer_count = held;
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t validBufferSizeBytes,
                                       CUpti_Activity **record)
{
    uint8_t *next = *record ? (uint8_t *)*record + RECORD_BYTES : buffer;
    *record = (CUpti_Activity *)next;
    if (next >= buffer + validBufferSizeBytes)
        return CUPTI_ERROR_MAX_LIMIT_REACHED;
    return (*record)->kind && !((*record)->kind & PENDING) ? CUPTI_SUCCESS
                                                           : CUPTI_ERROR_INVALID_KIND;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t streamId, size_t *dropped)
{
    (void)context, (void)streamId;
    *dropped = dropped_records;
    dropped_records -= *dropped;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc funcBufferRequested,
                                           CUpti_BuffersCallbackCompleteFunc funcBufferCompleted)
{
    request = funcBufferRequested;
    complete = funcBufferCompleted;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind)
{
    CUptiResult result = number_in("FAKE_CUPTI_REFUSE", CUPTI_SUCCESS);
    if (number_in("FAKE_CUPTI_VERSION", CUPTI_API_VERSION) < FIRST_WITH_EVENT_SWITCH) {
        if (kind == CUPTI_ACTIVITY_KIND_CUDA_EVENT)
            return CUPTI_ERROR_INVALID_KIND;
        if (kind == CUPTI_ACTIVITY_KIND_SYNCHRONIZATION)
            enabled[CUPTI_ACTIVITY_KIND_CUDA_EVENT] = true;
    }
    enabled[kind] = result == CUPTI_SUCCESS;
    return result;
}

CUptiResult
cuptiActivityConfigureUnifiedMemoryCounter(CUpti_ActivityUnifiedMemoryCounterConfig *config,
                                           uint32_t count)
{
    (void)config, (void)count;
    return number_in("FAKE_CUPTI_REFUSE_MIGRATIONS", CUPTI_SUCCESS);
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind)
{
    enabled[kind] = false;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetVersion(uint32_t *version)
{
    *version = number_in("FAKE_CUPTI_VERSION", CUPTI_API_VERSION);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult result, const char **str)
{
    (void)result;
    *str = "CUPTI_ERROR_FAKE";
    return CUPTI_SUCCESS;
}

#define RUNTIME(name)                                                                              \
    {                                                                                              \
        CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_RUNTIME_TRACE_CBID_##name, #name                        \
    }
#define DRIVER(name)                                                                               \
    {                                                                                              \
        CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_##name, #name                          \
    }

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t cbid, const char **name)
{
    static const struct {
        CUpti_CallbackDomain domain;
        uint32_t id;
        const char *name;
    } calls[] = {
        RUNTIME(cudaLaunchKernel_ptsz_v7000),
        RUNTIME(cudaEventRecord_v3020),
        RUNTIME(cudaEventQuery_v3020),
        RUNTIME(cudaDeviceSynchronize_v3020),
        RUNTIME(cudaGetLastError_v3020),
        DRIVER(cuEventDestroy),
        DRIVER(cuMemAlloc_v2),
        DRIVER(cuMemFree_v2),
        DRIVER(cuMemcpyDtoDAsync_v2),
        DRIVER(cuMemcpyHtoD_v2),
        DRIVER(cuTexObjectCreate),
        DRIVER(cuLaunchKernel),
        DRIVER(cuModuleUnload),
        DRIVER(cuProfilerStart),
        DRIVER(cuProfilerStop),
        DRIVER(cuGraphExecUpdate_v2),
        DRIVER(cuDevicePrimaryCtxGetState),
        DRIVER(cuCtxSynchronize),
        DRIVER(cuEventCreate),
        DRIVER(cuEventDestroy_v2),
        DRIVER(cuEventRecord),
        DRIVER(cuEventRecord_ptsz),
        DRIVER(cuEventRecordWithFlags),
        DRIVER(cuEventSynchronize),
        DRIVER(cuStreamBeginCapture_v2),
        DRIVER(cuStreamEndCapture),
        DRIVER(cuStreamQuery),
        DRIVER(cuStreamSynchronize),
        DRIVER(cuStreamWaitEvent),
        DRIVER(cuKernelGetAttribute),
        DRIVER(cuLaunchHostFunc),
        DRIVER(cuStreamAddCallback),
        DRIVER(cuStreamWaitValue32_v2),
        DRIVER(cuStreamWaitValue64_v2),
        DRIVER(cuStreamWriteValue32_v2),
        DRIVER(cuStreamWriteValue64_v2),
        DRIVER(cuMemAllocManaged),
        DRIVER(cuMemPrefetchAsync),
        DRIVER(cuMemPrefetchAsync_v2),
        DRIVER(cuGraphLaunch),
        DRIVER(cuGraphAddEventRecordNode),
        DRIVER(cuGraphAddNode_v2),
        DRIVER(cuGreenCtxCreate),
        DRIVER(cuGreenCtxRecordEvent),
        DRIVER(cuGreenCtxWaitEvent),
        DRIVER(cuCtxRecordEvent),
        DRIVER(cuCtxWaitEvent),
    };
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
        if (calls[i].domain == domain && calls[i].id == cbid) {
            *name = calls[i].name;
            return CUPTI_SUCCESS;
        }
    }
    return CUPTI_ERROR_INVALID_PARAMETER;
}

/* A stream's handle is its id. A context's default streams are 7 and, for each thread, 15. A
 * green context's handle is the id of its default stream. */
CUptiResult cuptiGetStreamIdEx(CUcontext context, CUstream stream, uint8_t perThreadStream,
                               uint32_t *streamId)
{
    if (!stream && !context)
        return CUPTI_ERROR_INVALID_STREAM;
    uint32_t default_stream = perThreadStream ? 15 : 7;
    if ((uintptr_t)context < MOST_STREAMS)
        default_stream = (uint32_t)(uintptr_t)context;
    *streamId = stream ? (uint32_t)(uintptr_t)stream : default_stream;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiSetThreadIdType(CUpti_ActivityThreadIdType type)
{
    (void)type;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivitySetAttribute(CUpti_ActivityAttribute attr, size_t *valueSize, void *value)
{
    (void)attr, (void)valueSize, (void)value;
    return CUPTI_SUCCESS;
}
