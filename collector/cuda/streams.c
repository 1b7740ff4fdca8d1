#include "collector/cuda/streams.h"

#include "collector/cuda/device.h"
#include "collector/cuda/table.h"
#include "collector/ring/guest.h"

#include <stdio.h>

typedef struct {
    uint32_t device; /* its id on the wire, or 0 */
    uint32_t default_stream;
} Context;

typedef struct {
    uint32_t context; /* 0 in a row that is no stream */
    uint32_t flags;   /* CKE_WIRE_QUEUE_* */
    int32_t priority;
    bool sent;
} Stream;

static CkeIdTable contexts = {.row_bytes = sizeof(Context)};
static CkeIdTable streams = {.row_bytes = sizeof(Stream)};

static void send_if_placed(uint32_t id, Stream *stream)
{
    const Context *context = cke_id_table_row(&contexts, stream->context);
    if (!context || !context->device)
        return;
    uint32_t flags = stream->flags;
    char name[32] = "default";
    if (id == context->default_stream)
        flags = CKE_WIRE_QUEUE_DEFAULT | (flags & CKE_WIRE_QUEUE_HAS_PRIORITY);
    else
        snprintf(name, sizeof name, "stream %u", id);
    CkeWireQueue queue = {.header = {.type = CKE_WIRE_QUEUE, .api = CKE_API_CUDA},
                          .id = cke_cuda_queue_id(id),
                          .device = context->device,
                          .context = stream->context,
                          .name = cke_guest_string(name),
                          .flags = flags,
                          .priority = stream->priority};
    cke_guest_send(&queue, sizeof queue);
    stream->sent = true;
}

static void send_streams_of(uint32_t context)
{
    for (uint32_t id = 0; id < streams.count; id++) {
        Stream *stream = cke_id_table_row(&streams, id);
        if (stream && stream->context == context)
            send_if_placed(id, stream);
    }
}

void cke_cuda_streams_add_context(const CUpti_ActivityContext *record)
{
    Context *context = cke_id_table_row(&contexts, record->contextId);
    Stream *default_stream = cke_id_table_row(&streams, record->nullStreamId);
    if (!context || !default_stream)
        return;
    context->device = cke_cuda_device_send(record->deviceId, 0);
    context->default_stream = record->nullStreamId;
    if (record->nullStreamId && !default_stream->context)
        default_stream->context = record->contextId;
    send_streams_of(record->contextId);
}

void cke_cuda_streams_add_stream(const CUpti_ActivityStream *record)
{
    Stream *stream = cke_id_table_row(&streams, record->streamId);
    if (!stream)
        return;
    stream->context = record->contextId;
    stream->priority = (int32_t)record->priority;
    stream->flags = CKE_WIRE_QUEUE_HAS_PRIORITY;
    if (record->flag == CUPTI_ACTIVITY_STREAM_CREATE_FLAG_DEFAULT)
        stream->flags |= CKE_WIRE_QUEUE_BLOCKING;
    if (record->flag == CUPTI_ACTIVITY_STREAM_CREATE_FLAG_NON_BLOCKING)
        stream->flags |= CKE_WIRE_QUEUE_NON_BLOCKING;
    send_if_placed(record->streamId, stream);
}

uint64_t cke_cuda_streams_use(uint32_t device, uint32_t context_id, uint32_t stream_id)
{
    Stream *stream = cke_id_table_row(&streams, stream_id);
    Context *context = cke_id_table_row(&contexts, context_id);
    if (stream && context && !stream->sent) {
        stream->context = context_id;
        if (!context->device)
            context->device = cke_cuda_device_send(device, 0);
        send_if_placed(stream_id, stream);
    }
    return cke_cuda_queue_id(stream_id);
}

uint64_t cke_cuda_streams_default(uint32_t context_id)
{
    const Context *context = cke_id_table_row(&contexts, context_id);
    return context && context->default_stream ? cke_cuda_queue_id(context->default_stream) : 0;
}
