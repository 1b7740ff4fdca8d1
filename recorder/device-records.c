#include "recorder/device-records.h"

/* An operation whose blocks are still to come. */
typedef struct {
    uint64_t key;
    uint32_t operation; /* CKE_NONE when it was not stored */
    uint32_t blocks_left;
    CkeClockKind clock_kind;
    CkeClock *clock;
} Launch;

void cke_device_records_init(CkeDeviceRecords *records, CkeTranslation *translation)
{
    *records = (CkeDeviceRecords){translation, g_byte_array_new(),
                                  .accesses = cke_sent_accesses_new(translation->writer)};
    for (int api = 0; api < CKE_API_COUNT; api++)
        records->launches[api] = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
}

void cke_device_records_postpone(CkeDeviceRecords *records, const CkeWireHeader *header)
{
    CkeRecording *recording = records->translation->recording;
    if (!recording->waiting_since_ns)
        recording->waiting_since_ns = cke_host_now();
    g_byte_array_append(records->waiting, (const guint8 *)header, header->size);
}

void cke_take_clock(const CkeTranslation *translation, const CkeWireClock *sample)
{
    const CkeSharedDevice *device =
        cke_catalog_device(translation->catalog, sample->header.api, sample->device);
    if (device && is_time(sample->device_ns))
        cke_clock_observe(device->clock, sample->device_ns, time_or_zero(sample->earliest_ns),
                          time_or_zero(sample->latest_ns));
}

static uint32_t write_shape(CkeTranslation *translation, const CkeWireOperation *wire)
{
    CkeShape shape = {
        .kind = wire->kind,
        .name = wire->name ? cke_catalog_string(translation->catalog, wire->name)
                           : cke_writer_add_string(translation->writer, cke_kind_label(wire->kind)),
        .registers = wire->registers,
        .shared_bytes = wire->shared_bytes,
        .shared_carveout_bytes = wire->shared_carveout_bytes,
        .cluster_blocks = wire->cluster_blocks,
        .bytes = MAX(wire->bytes, 0),
        .source_memory = wire->source_memory,
        .target_memory = wire->target_memory,
        .flags = wire->in_graph ? CKE_SHAPE_IN_GRAPH : 0,
    };
    for (int side = 0; side < 3; side++) {
        if (wire->header.flags & CKE_WIRE_GLOBAL_SIZE) {
            shape.global[side] = (int64_t)MIN(wire->global[side], INT64_MAX);
        } else {
            shape.grid[side] = wire->grid[side];
            shape.block[side] = wire->block[side];
        }
    }
    return cke_writer_add_shape(translation->writer, &shape);
}

/* Returns its id, or CKE_NONE. */
static uint32_t write_operation(CkeDeviceRecords *records, const CkeWireOperation *wire,
                                CkeClock *clock)
{
    CkeTranslation *translation = records->translation;
    if (!clock || !is_interval(wire->start_ns, wire->end_ns)) {
        translation->losses[clock ? LOSS_UNTIMED : LOSS_UNKNOWN_QUEUE]++;
        return CKE_NONE;
    }
    CkeOperation operation = {
        .start_ns = trace_time(translation, wire->header.clock, clock, wire->start_ns),
        .end_ns = trace_time(translation, wire->header.clock, clock, wire->end_ns),
        .channel = wire->channel_plus_one - 1,
    };
    if (!is_in_window(translation, operation.start_ns))
        return CKE_NONE;
    operation.queue = cke_catalog_queue(translation->catalog, wire->header.api, wire->queue);
    operation.shape = write_shape(translation, wire);
    operation.accesses = cke_sent_accesses_row(records->accesses, wire->accesses);
    int64_t call = cke_catalog_id(translation->catalog, wire->header.api, wire->call);
    CkeSentStack *captured = cke_catalog_sent_stack(translation->catalog, wire->stack);
    return captured ? cke_stacks_write_captured(translation->recording->stacks, captured,
                                                &operation, call)
                    : cke_writer_add_operation(translation->writer, &operation, call);
}

static void store_operation(CkeDeviceRecords *records, const CkeWireOperation *wire)
{
    CkeTranslation *translation = records->translation;
    CkeClock *clock = cke_catalog_queue_clock(translation->catalog, wire->header.api, wire->queue);
    uint32_t operation = write_operation(records, wire, clock);
    if (wire->block_count == 0)
        return;
    Launch *launch = g_new(Launch, 1);
    *launch = (Launch){wire->blocks_key, operation, wire->block_count, wire->header.clock, clock};
    g_hash_table_replace(records->launches[wire->header.api], &launch->key, launch);
}

bool cke_take_operation(CkeDeviceRecords *records, const CkeWireOperation *wire)
{
    CkeTranslation *translation = records->translation;
    if (wire->kind >= CKE_KIND_COUNT || wire->source_memory >= CKE_MEMORY_COUNT ||
        wire->target_memory >= CKE_MEMORY_COUNT)
        return false;
    CkeClock *clock = cke_catalog_queue_clock(translation->catalog, wire->header.api, wire->queue);
    if (wire->header.clock != CKE_CLOCK_DEVICE || !clock ||
        !is_interval(wire->start_ns, wire->end_ns)) {
        store_operation(records, wire);
        return true;
    }
    cke_clock_observe(clock, wire->start_ns, time_or_zero(wire->earliest_ns), 0);
    cke_clock_observe(clock, wire->end_ns, 0,
                      is_time(wire->latest_ns) ? wire->latest_ns : cke_host_now());
    translation->recording->waiting_operations++;
    cke_device_records_postpone(records, &wire->header);
    return true;
}

static void store_blocks(CkeDeviceRecords *records, const CkeWireBlocks *wire)
{
    CkeTranslation *translation = records->translation;
    GHashTable *launches = records->launches[wire->header.api];
    Launch *launch = g_hash_table_lookup(launches, &wire->blocks_key);
    const CkeWireBlock *blocks = (const CkeWireBlock *)(wire + 1);
    uint32_t count = (wire->header.size - sizeof *wire) / sizeof *blocks;
    if (!launch) {
        cke_writer_add_loss(translation->writer, "blocks whose kernel was lost", count);
        return;
    }
    for (uint32_t i = 0; i < count && launch->operation != CKE_NONE; i++) {
        if (!is_interval(blocks[i].start_ns, blocks[i].end_ns)) {
            translation->losses[LOSS_UNTIMED_BLOCKS]++;
            continue;
        }
        CkeBlock block = {
            trace_time(translation, launch->clock_kind, launch->clock, blocks[i].start_ns),
            trace_time(translation, launch->clock_kind, launch->clock, blocks[i].end_ns),
            launch->operation, blocks[i].block, blocks[i].sm};
        cke_writer_add_block(translation->writer, &block);
    }
    launch->blocks_left -= MIN(count, launch->blocks_left);
    if (launch->blocks_left == 0)
        g_hash_table_remove(launches, &wire->blocks_key);
}

void cke_device_records_flush(CkeDeviceRecords *records)
{
    for (guint at = 0; at < records->waiting->len;) {
        const CkeWireHeader *header = (const CkeWireHeader *)(records->waiting->data + at);
        if (header->type == CKE_WIRE_OPERATION)
            store_operation(records, (const CkeWireOperation *)header);
        else
            store_blocks(records, (const CkeWireBlocks *)header);
        at += header->size;
    }
    g_byte_array_set_size(records->waiting, 0);
}

static void finish_launch(G_GNUC_UNUSED void *key, void *value, void *data)
{
    const Launch *launch = value;
    const CkeTranslation *translation = data;
    if (launch->operation != CKE_NONE)
        cke_writer_add_loss(translation->writer, "blocks that never arrived", launch->blocks_left);
}

void cke_device_records_finish(CkeDeviceRecords *records)
{
    for (int api = 0; api < CKE_API_COUNT; api++) {
        g_hash_table_foreach(records->launches[api], finish_launch, records->translation);
        g_hash_table_unref(records->launches[api]);
    }
    g_byte_array_unref(records->waiting);
    cke_sent_accesses_free(records->accesses);
}
