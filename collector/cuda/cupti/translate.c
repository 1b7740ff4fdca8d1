#include "collector/cuda/cupti/translate.h"

#include "collector/cuda/cupti/calls.h"
#include "collector/cuda/cupti/managed.h"
#include "collector/cuda/cupti/nodes.h"
#include "collector/cuda/cupti/notes.h"
#include "collector/cuda/cupti/streams.h"
#include "collector/cuda/cupti/wait_records.h"
#include "collector/ring/guest.h"

#define HEADER(wire_type)                                                                          \
    {                                                                                              \
        .type = (wire_type), .api = CKE_API_CUDA, .clock = CKE_CLOCK_REALTIME                      \
    }

/* CUPTI notes every request for a buffer. Only a delay that a user could notice is kept. */
#define LEAST_TRACER_OVERHEAD_NS 20000

/* What CUPTI 12.4 appended, spelled out so that the headers of any release will do. */
typedef struct {
    CUpti_ActivityOverhead first;
    uint32_t correlation;
} OverheadSince12_4;

enum {
    OVERHEAD_MODULE_LOADING = 4 << 16,
    OVERHEAD_FUNCTION_LOADING = 5 << 16,
    OVERHEAD_BUFFER_REQUEST = 7 << 16,
};

static const uint8_t copy_kinds[] = {
    [CUPTI_ACTIVITY_MEMCPY_KIND_UNKNOWN] = CKE_KIND_D2D,
    [CUPTI_ACTIVITY_MEMCPY_KIND_HTOD] = CKE_KIND_H2D,
    [CUPTI_ACTIVITY_MEMCPY_KIND_DTOH] = CKE_KIND_D2H,
    [CUPTI_ACTIVITY_MEMCPY_KIND_HTOA] = CKE_KIND_H2D,
    [CUPTI_ACTIVITY_MEMCPY_KIND_ATOH] = CKE_KIND_D2H,
    [CUPTI_ACTIVITY_MEMCPY_KIND_ATOA] = CKE_KIND_D2D,
    [CUPTI_ACTIVITY_MEMCPY_KIND_ATOD] = CKE_KIND_D2D,
    [CUPTI_ACTIVITY_MEMCPY_KIND_DTOA] = CKE_KIND_D2D,
    [CUPTI_ACTIVITY_MEMCPY_KIND_DTOD] = CKE_KIND_D2D,
    [CUPTI_ACTIVITY_MEMCPY_KIND_HTOH] = CKE_KIND_H2H,
    [CUPTI_ACTIVITY_MEMCPY_KIND_PTOP] = CKE_KIND_P2P,
};

static const uint8_t memory_kinds[] = {
    [CUPTI_ACTIVITY_MEMORY_KIND_UNKNOWN] = CKE_MEMORY_UNKNOWN,
    [CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE] = CKE_MEMORY_PAGEABLE,
    [CUPTI_ACTIVITY_MEMORY_KIND_PINNED] = CKE_MEMORY_PINNED,
    [CUPTI_ACTIVITY_MEMORY_KIND_DEVICE] = CKE_MEMORY_DEVICE,
    [CUPTI_ACTIVITY_MEMORY_KIND_ARRAY] = CKE_MEMORY_DEVICE,
    [CUPTI_ACTIVITY_MEMORY_KIND_MANAGED] = CKE_MEMORY_MANAGED,
    [CUPTI_ACTIVITY_MEMORY_KIND_DEVICE_STATIC] = CKE_MEMORY_DEVICE,
    [CUPTI_ACTIVITY_MEMORY_KIND_MANAGED_STATIC] = CKE_MEMORY_MANAGED,
};

static uint8_t copy_kind(uint8_t kind)
{
    return copy_kinds[kind < sizeof copy_kinds ? kind : CUPTI_ACTIVITY_MEMCPY_KIND_UNKNOWN];
}

static uint8_t memory_kind(uint16_t kind)
{
    return kind < sizeof memory_kinds ? memory_kinds[kind] : CKE_MEMORY_UNKNOWN;
}

static CkeWireOperation with_details(CkeWireOperation operation, uint32_t correlation,
                                     uint64_t node)
{
    CkeCudaNode details = node ? cke_cuda_node_get(node) : (CkeCudaNode){0};
    operation.in_graph = node != 0;
    operation.stack = details.stack;
    operation.accesses =
        node ? details.accesses : cke_cuda_note_get(CKE_NOTE_ACCESSES, correlation);
    return operation;
}

/* The fields that the records of kernels, copies and fills have under the same names. */
#define OPERATION(record)                                                                          \
    with_details(                                                                                  \
        (CkeWireOperation){                                                                        \
            .header = HEADER(CKE_WIRE_OPERATION),                                                  \
            .queue =                                                                               \
                cke_cuda_streams_use((record)->deviceId, (record)->contextId, (record)->streamId), \
            .call = cke_cuda_call_id((record)->correlationId),                                     \
            .start_ns = (int64_t)(record)->start,                                                  \
            .end_ns = (int64_t)(record)->end,                                                      \
            .channel_plus_one = (record)->channelID + 1,                                           \
        },                                                                                         \
        (record)->correlationId, (record)->graphNodeId)

/* Whether both times lie in the last year. Until CUPTI has converted them they are 0, or on another
 * clock. */
static bool is_past(uint64_t start, uint64_t end)
{
    const uint64_t year_s = UINT64_C(365) * 24 * 3600;
    uint64_t next_s = (uint64_t)time(NULL) + 1;
    return start <= end && end / 1000000000 <= next_s && start / 1000000000 + year_s > next_s;
}

static _Atomic bool has_changed_clock;

void cke_cuda_translate_distrust_clock(void)
{
    has_changed_clock = true;
}

static void send_operation(const CkeWireOperation *operation)
{
    /* Only a forced flush, the last, hands over work that has not ended. */
    if (operation->end_ns == CUPTI_TIMESTAMP_UNKNOWN)
        cke_guest_loss(CKE_API_CUDA, "CUDA operations that had not finished, or were not timed", 1,
                       false);
    else if (has_changed_clock && !is_past(operation->start_ns, operation->end_ns))
        cke_guest_loss(CKE_API_CUDA, "CUDA operations that were timed on another profiler's clock",
                       1, false);
    else
        cke_guest_send(operation, sizeof *operation);
}

static void translate_kernel(const CUpti_ActivityKernel9 *record)
{
    CkeWireOperation kernel = OPERATION(record);
    kernel.kind = CKE_KIND_KERNEL;
    kernel.name = cke_guest_string(record->name);
    kernel.grid[0] = record->gridX;
    kernel.grid[1] = record->gridY;
    kernel.grid[2] = record->gridZ;
    kernel.block[0] = record->blockX;
    kernel.block[1] = record->blockY;
    kernel.block[2] = record->blockZ;
    kernel.registers = record->registersPerThread;
    kernel.shared_bytes = record->staticSharedMemory + record->dynamicSharedMemory;
    kernel.shared_carveout_bytes = record->sharedMemoryExecuted;
    kernel.cluster_blocks = record->clusterX * record->clusterY * record->clusterZ;
    send_operation(&kernel);
}

static void send_copy(CkeWireOperation *copy, uint8_t kind, uint8_t source, uint8_t target,
                      uint64_t bytes)
{
    copy->kind = copy_kind(kind);
    copy->source_memory = memory_kind(source);
    copy->target_memory = memory_kind(target);
    copy->bytes = (int64_t)bytes;
    send_operation(copy);
}

static void translate_copy(const CUpti_ActivityMemcpy5 *record)
{
    CkeWireOperation copy = OPERATION(record);
    send_copy(&copy, record->copyKind, record->srcKind, record->dstKind, record->bytes);
}

static void translate_peer_copy(const CUpti_ActivityMemcpyPtoP4 *record)
{
    CkeWireOperation copy = OPERATION(record);
    send_copy(&copy, CUPTI_ACTIVITY_MEMCPY_KIND_PTOP, record->srcKind, record->dstKind,
              record->bytes);
}

static void translate_fill(const CUpti_ActivityMemset4 *record)
{
    CkeWireOperation fill = OPERATION(record);
    fill.kind = CKE_KIND_FILL;
    fill.target_memory = memory_kind(record->memoryKind);
    fill.bytes = (int64_t)record->bytes;
    send_operation(&fill);
}

static void translate_call(const CkeCupti *cupti, CUpti_CallbackDomain domain,
                           const CUpti_ActivityAPI *record)
{
    /* The runtime and the driver share this number. It is an answer to a query, not a failure. */
    bool failed =
        record->returnValue != CUDA_SUCCESS && record->returnValue != CUDA_ERROR_NOT_READY;
    CkeWireCall call = {.header = HEADER(CKE_WIRE_CALL),
                        .id = cke_cuda_call_id(record->correlationId),
                        .start_ns = (int64_t)record->start,
                        .end_ns = (int64_t)record->end,
                        .name = cke_cuda_calls_look_up(cupti, domain, record->cbid),
                        .tid = record->threadId,
                        .flags = failed ? CKE_CALL_FAILED : 0};
    /* A forced flush also hands over the calls that other threads are still in. */
    if (!call.name || !call.start_ns || !call.end_ns)
        return;
    call.stack = cke_cuda_note_get(CKE_NOTE_STACK, record->correlationId);
    cke_guest_send(&call, sizeof call);
    if (domain == CUPTI_CB_DOMAIN_RUNTIME_API && !failed &&
        cke_cuda_device_wait_may_be_overlooked(cupti, record->cbid))
        cke_cuda_device_waits_complete(call.id);
}

static void translate_overhead(const CkeCupti *cupti, const CUpti_ActivityOverhead *record)
{
    CkeWireOverhead overhead = {.header = HEADER(CKE_WIRE_OVERHEAD),
                                .start_ns = (int64_t)record->start,
                                .end_ns = (int64_t)record->end};
    if (record->objectKind == CUPTI_ACTIVITY_OBJECT_THREAD)
        overhead.tid = record->objectId.pt.threadId;
    if (cupti->version >= CKE_CUPTI_12_4)
        overhead.call = cke_cuda_call_id(((const OverheadSince12_4 *)record)->correlation);
    switch ((int)record->overheadKind) {
    case OVERHEAD_MODULE_LOADING:
    case OVERHEAD_FUNCTION_LOADING:
        overhead.kind = CKE_OVERHEAD_LAZY_LOAD;
        break;
    case CUPTI_ACTIVITY_OVERHEAD_DRIVER_COMPILER:
        overhead.kind = CKE_OVERHEAD_COMPILE;
        break;
    case CUPTI_ACTIVITY_OVERHEAD_CUPTI_INSTRUMENTATION:
    case CUPTI_ACTIVITY_OVERHEAD_CUPTI_RESOURCE:
    case OVERHEAD_BUFFER_REQUEST:
        overhead.kind = CKE_OVERHEAD_TRACER;
        if (overhead.end_ns - overhead.start_ns < LEAST_TRACER_OVERHEAD_NS)
            return;
        break;
    default: /* flushes delay only our own thread, and a full launch queue is no overhead */
        return;
    }
    cke_guest_send(&overhead, sizeof overhead);
}

/* The records that have times: X(kind, struct, what to do with `record`). */
#define TIMED_RECORDS(X)                                                                           \
    X(CONCURRENT_KERNEL, CUpti_ActivityKernel9, translate_kernel(record))                          \
    X(MEMCPY, CUpti_ActivityMemcpy5, translate_copy(record))                                       \
    X(MEMCPY2, CUpti_ActivityMemcpyPtoP4, translate_peer_copy(record))                             \
    X(MEMSET, CUpti_ActivityMemset4, translate_fill(record))                                       \
    X(RUNTIME, CUpti_ActivityAPI, translate_call(cupti, CUPTI_CB_DOMAIN_RUNTIME_API, record))      \
    X(DRIVER, CUpti_ActivityAPI, translate_call(cupti, CUPTI_CB_DOMAIN_DRIVER_API, record))        \
    X(SYNCHRONIZATION, CUpti_ActivitySynchronization,                                              \
      cke_cuda_wait_records_add_wait(cupti, record))                                               \
    X(OVERHEAD, CUpti_ActivityOverhead, translate_overhead(cupti, record))                         \
    X(UNIFIED_MEMORY_COUNTER, CUpti_ActivityUnifiedMemoryCounter2,                                 \
      cke_cuda_managed_translate(record))

#define CHECK_TIMES(name, type, action)                                                            \
    if (record->kind == CUPTI_ACTIVITY_KIND_##name)                                                \
        return is_past(((const type *)record)->start, ((const type *)record)->end);

#define TRANSLATE(name, type, action)                                                              \
    if (activity->kind == CUPTI_ACTIVITY_KIND_##name)                                              \
        (action);

bool cke_cuda_record_is_finished(const CUpti_Activity *record)
{
    TIMED_RECORDS(CHECK_TIMES)
    return true;
}

void cke_cuda_translate(const CkeCupti *cupti, const CUpti_Activity *activity)
{
    const void *record = activity;
    TIMED_RECORDS(TRANSLATE)
    TRANSLATE(CUDA_EVENT, CUpti_ActivityCudaEvent, cke_cuda_wait_records_add_event(cupti, record))
    TRANSLATE(CONTEXT, CUpti_ActivityContext, cke_cuda_streams_add_context(cupti, record))
    TRANSLATE(STREAM, CUpti_ActivityStream, cke_cuda_streams_add_stream(record))
}
