#include "collector/recorder/translator.h"

#include "collector/ring/guest.h"

#define TAIL(record) ((const char *)((record) + 1))

/* No real count comes near, so a counter beyond it was overwritten. */
#define MOST_COUNT (INT64_C(1) << 40)

static const char *const transfer_labels[CKE_KIND_COUNT] = {
    [CKE_KIND_KERNEL] = "unnamed kernel",
    [CKE_KIND_H2D] = "copy to device",
    [CKE_KIND_D2H] = "copy to host",
    [CKE_KIND_D2D] = "copy on device",
    [CKE_KIND_P2P] = "copy to peer",
    [CKE_KIND_H2H] = "copy on host",
    [CKE_KIND_FILL] = "fill",
};

/* An operation whose blocks are still to come. */
typedef struct {
    uint64_t key;
    uint32_t operation; /* CKE_NONE when it was not stored */
    uint32_t blocks_left;
    CkeClockKind clock_kind;
    CkeClock *clock;
} Launch;

/* The half of a range that came first. */
typedef struct {
    uint64_t id;
    bool is_start;
    CkeRange range;
} HalfRange;

typedef enum {
    LOSS_DAMAGED,
    LOSS_UNTIMED,
    LOSS_UNKNOWN_QUEUE,
    LOSS_UNTIMED_BLOCKS,
    LOSS_UNTIMED_HOST,
    LOSS_COUNT,
} Loss;

static const char *const loss_reasons[LOSS_COUNT] = {
    [LOSS_DAMAGED] = "records or runs of records that the program overwrote",
    [LOSS_UNTIMED] = "operations with zero or reversed timestamps",
    [LOSS_UNKNOWN_QUEUE] = "operations on a queue that was never described",
    [LOSS_UNTIMED_BLOCKS] = "blocks with zero or reversed timestamps",
    [LOSS_UNTIMED_HOST] = "host records with zero or reversed timestamps",
};

struct CkeTranslator {
    CkeRecording *recording;
    CkeWriter *writer;
    CkeCatalog *catalog;
    GByteArray *held;
    GHashTable *launches[CKE_API_COUNT];
    GHashTable *half_ranges[CKE_API_COUNT];
    bool buffering[CKE_API_COUNT];
    int64_t unsettled; /* see CKE_WIRE_AWAITED */
    int64_t last_host_ns;
    int64_t losses[LOSS_COUNT];
};

CkeTranslator *cke_translator_new(CkeRecording *recording, int pid)
{
    CkeTranslator *translator = g_new0(CkeTranslator, 1);
    translator->recording = recording;
    translator->writer = recording->writer;
    translator->catalog = cke_catalog_new(recording, pid);
    translator->held = g_byte_array_new();
    for (int api = 0; api < CKE_API_COUNT; api++) {
        translator->launches[api] =
            g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
        translator->half_ranges[api] =
            g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    }
    return translator;
}

static bool is_time(int64_t time_ns)
{
    return time_ns > 0 && time_ns <= CKE_TIME_LIMIT_NS;
}

static bool is_interval(int64_t start_ns, int64_t end_ns)
{
    return is_time(start_ns) && is_time(end_ns) && start_ns <= end_ns;
}

static int64_t time_or_zero(int64_t time_ns)
{
    return is_time(time_ns) ? time_ns : 0;
}

static int64_t trace_time(const CkeTranslator *translator, CkeClockKind kind, CkeClock *clock,
                          int64_t time_ns)
{
    if (kind == CKE_CLOCK_REALTIME)
        return time_ns - translator->recording->origin_realtime_ns;
    if (kind == CKE_CLOCK_DEVICE && clock)
        time_ns = cke_clock_map(clock, time_ns);
    return time_ns - translator->recording->origin_ns;
}

static bool is_in_window(const CkeTranslator *translator, int64_t start_ns)
{
    CkeInterval window = translator->recording->window;
    return start_ns >= window.start_ns && start_ns < window.end_ns;
}

/* Turns the times of a host record into the trace's, and says whether to store it. */
static bool place(CkeTranslator *translator, const CkeWireHeader *header, int64_t *start_ns,
                  int64_t *end_ns)
{
    if (!is_interval(*start_ns, *end_ns)) {
        translator->losses[LOSS_UNTIMED_HOST]++;
        return false;
    }
    *start_ns = trace_time(translator, header->clock, NULL, *start_ns);
    *end_ns = trace_time(translator, header->clock, NULL, *end_ns);
    translator->last_host_ns = MAX(translator->last_host_ns, *end_ns);
    return is_in_window(translator, *start_ns);
}

static void hold(CkeTranslator *translator, const CkeWireHeader *header)
{
    if (!translator->recording->held_since_ns)
        translator->recording->held_since_ns = cke_guest_now();
    g_byte_array_append(translator->held, (const guint8 *)header, header->size);
}

static void take_process(CkeTranslator *translator, const void *record)
{
    cke_catalog_define_process(translator->catalog, record);
}

static void take_string(CkeTranslator *translator, const void *record)
{
    if (!cke_catalog_define_string(translator->catalog, record))
        translator->losses[LOSS_DAMAGED]++;
}

static void take_state(CkeTranslator *translator, const void *record)
{
    const CkeWireState *state = record;
    translator->buffering[state->header.api] = state->buffering != 0;
}

static void take_device(CkeTranslator *translator, const void *record)
{
    cke_catalog_define_device(translator->catalog, record);
}

static void take_queue(CkeTranslator *translator, const void *record)
{
    cke_catalog_define_queue(translator->catalog, record);
}

static void take_queue_name(CkeTranslator *translator, const void *record)
{
    cke_catalog_name_queue(translator->catalog, record);
}

static void take_loss(CkeTranslator *translator, const void *record)
{
    const CkeWireLoss *loss = record;
    const char *reason = cke_catalog_text(translator->catalog, loss->reason);
    cke_writer_add_loss(translator->writer, *reason ? reason : "records, for an unknown reason",
                        loss->count);
    if (loss->header.flags & CKE_WIRE_AWAITED)
        translator->unsettled -= loss->count;
}

static void take_notice(CkeTranslator *translator, const void *record)
{
    const CkeWireNotice *notice = record;
    cke_writer_add_notice(translator->writer,
                          &(CkeNotice){cke_catalog_text(translator->catalog, notice->topic),
                                       cke_catalog_text(translator->catalog, notice->subject),
                                       cke_catalog_text(translator->catalog, notice->message)});
}

static void take_clock(CkeTranslator *translator, const void *record)
{
    const CkeWireClock *sample = record;
    CkeClock *clock =
        cke_catalog_device_clock(translator->catalog, sample->header.api, sample->device);
    if (clock && is_time(sample->device_ns))
        cke_clock_observe(clock, sample->device_ns, time_or_zero(sample->earliest_ns),
                          time_or_zero(sample->latest_ns));
}

static void take_call(CkeTranslator *translator, const void *record)
{
    const CkeWireCall *wire = record;
    if (wire->header.flags & CKE_WIRE_AWAITED)
        translator->unsettled++;
    CkeCall call = {.start_ns = wire->start_ns, .end_ns = wire->end_ns, .flags = wire->flags};
    if (wire->id == 0 || wire->name == 0 || !place(translator, &wire->header, &call.start_ns, &call.end_ns))
        return;
    call.name = cke_catalog_string(translator->catalog, wire->name);
    call.thread = cke_catalog_thread(translator->catalog, wire->tid);
    cke_writer_add_call(translator->writer,
                        cke_catalog_id(translator->catalog, wire->header.api, wire->id), &call);
}

static uint32_t write_shape(CkeTranslator *translator, const CkeWireOperation *wire)
{
    CkeShape shape = {
        .kind = wire->kind,
        .name = wire->name ? cke_catalog_string(translator->catalog, wire->name)
                           : cke_writer_add_string(translator->writer, transfer_labels[wire->kind]),
        .grid = {wire->grid[0], wire->grid[1], wire->grid[2]},
        .block = {wire->block[0], wire->block[1], wire->block[2]},
        .registers = wire->registers,
        .shared_bytes = wire->shared_bytes,
        .shared_carveout_bytes = wire->shared_carveout_bytes,
        .cluster_blocks = wire->cluster_blocks,
        .bytes = MAX(wire->bytes, 0),
        .source_memory = wire->source_memory,
        .target_memory = wire->target_memory,
        .flags = wire->in_graph ? CKE_SHAPE_IN_GRAPH : 0,
    };
    return cke_writer_add_shape(translator->writer, &shape);
}

/* Returns its id, or CKE_NONE. */
static uint32_t write_operation(CkeTranslator *translator, const CkeWireOperation *wire,
                                CkeClock *clock)
{
    if (!clock || !is_interval(wire->start_ns, wire->end_ns)) {
        translator->losses[clock ? LOSS_UNTIMED : LOSS_UNKNOWN_QUEUE]++;
        return CKE_NONE;
    }
    CkeOperation operation = {
        .start_ns = trace_time(translator, wire->header.clock, clock, wire->start_ns),
        .end_ns = trace_time(translator, wire->header.clock, clock, wire->end_ns),
        .channel = wire->channel_plus_one - 1,
    };
    if (!is_in_window(translator, operation.start_ns))
        return CKE_NONE;
    operation.queue = cke_catalog_queue(translator->catalog, wire->header.api, wire->queue);
    operation.shape = write_shape(translator, wire);
    return cke_writer_add_operation(
        translator->writer, &operation,
        cke_catalog_id(translator->catalog, wire->header.api, wire->call));
}

static void release_operation(CkeTranslator *translator, const CkeWireOperation *wire)
{
    CkeClock *clock = cke_catalog_queue_clock(translator->catalog, wire->header.api, wire->queue);
    uint32_t operation = write_operation(translator, wire, clock);
    if (wire->block_count == 0)
        return;
    Launch *launch = g_new(Launch, 1);
    *launch = (Launch){wire->blocks_key, operation, wire->block_count, wire->header.clock, clock};
    g_hash_table_replace(translator->launches[wire->header.api], &launch->key, launch);
}

static void take_operation(CkeTranslator *translator, const void *record)
{
    const CkeWireOperation *wire = record;
    if (wire->kind >= CKE_KIND_COUNT || wire->source_memory >= CKE_MEMORY_COUNT ||
        wire->target_memory >= CKE_MEMORY_COUNT) {
        translator->losses[LOSS_DAMAGED]++;
        return;
    }
    if (wire->header.flags & CKE_WIRE_AWAITED)
        translator->unsettled--;
    CkeClock *clock = cke_catalog_queue_clock(translator->catalog, wire->header.api, wire->queue);
    if (wire->header.clock != CKE_CLOCK_DEVICE || !clock ||
        !is_interval(wire->start_ns, wire->end_ns)) {
        release_operation(translator, wire);
        return;
    }
    cke_clock_observe(clock, wire->start_ns, time_or_zero(wire->earliest_ns), 0);
    cke_clock_observe(clock, wire->end_ns, 0,
                      is_time(wire->latest_ns) ? wire->latest_ns : cke_guest_now());
    hold(translator, &wire->header);
}

static void take_blocks(CkeTranslator *translator, const void *record)
{
    hold(translator, record);
}

static void release_blocks(CkeTranslator *translator, const CkeWireBlocks *wire)
{
    GHashTable *launches = translator->launches[wire->header.api];
    Launch *launch = g_hash_table_lookup(launches, &wire->blocks_key);
    const CkeWireBlock *blocks = (const CkeWireBlock *)(wire + 1);
    uint32_t count = (wire->header.size - sizeof *wire) / sizeof *blocks;
    if (!launch) {
        cke_writer_add_loss(translator->writer, "blocks whose kernel was lost", count);
        return;
    }
    for (uint32_t i = 0; i < count && launch->operation != CKE_NONE; i++) {
        if (!is_interval(blocks[i].start_ns, blocks[i].end_ns)) {
            translator->losses[LOSS_UNTIMED_BLOCKS]++;
            continue;
        }
        CkeBlock block = {
            trace_time(translator, launch->clock_kind, launch->clock, blocks[i].start_ns),
            trace_time(translator, launch->clock_kind, launch->clock, blocks[i].end_ns),
            launch->operation, blocks[i].block, blocks[i].sm};
        cke_writer_add_block(translator->writer, &block);
    }
    launch->blocks_left -= MIN(count, launch->blocks_left);
    if (launch->blocks_left == 0)
        g_hash_table_remove(launches, &wire->blocks_key);
}

static void take_sync(CkeTranslator *translator, const void *record)
{
    const CkeWireSync *wire = record;
    if (wire->kind >= CKE_SYNC_COUNT) {
        translator->losses[LOSS_DAMAGED]++;
        return;
    }
    if (wire->call == 0)
        return;
    CkeCatalog *catalog = translator->catalog;
    CkeApi api = wire->header.api;
    CkeSyncRow sync = {(CkeSyncKind)wire->kind, cke_catalog_id(catalog, api, wire->call),
                       wire->queue ? cke_catalog_queue(catalog, api, wire->queue) : CKE_NONE,
                       cke_catalog_id(catalog, api, wire->target),
                       cke_catalog_id(catalog, api, wire->event)};
    cke_writer_add_sync(translator->writer, &sync);
}

static void write_range(CkeTranslator *translator, const CkeRange *range)
{
    CkeInterval window = translator->recording->window;
    if (range->end_ns >= window.start_ns && range->start_ns < window.end_ns)
        cke_writer_add_range(translator->writer, range);
}

static void take_range(CkeTranslator *translator, const void *record)
{
    const CkeWireRange *wire = record;
    bool has_start = is_time(wire->start_ns);
    bool has_end = is_time(wire->end_ns);
    if (!has_start && !has_end) {
        translator->losses[LOSS_UNTIMED_HOST]++;
        return;
    }
    GHashTable *halves = translator->half_ranges[wire->header.api];
    HalfRange *other = has_start && has_end ? NULL : g_hash_table_lookup(halves, &wire->id);
    bool completes = other && other->is_start != has_start;
    CkeRange range = completes ? other->range : (CkeRange){0};
    if (has_start) {
        range.start_ns = trace_time(translator, wire->header.clock, NULL, wire->start_ns);
        range.name = cke_writer_add_string(translator->writer, TAIL(wire));
        range.thread = cke_catalog_thread(translator->catalog, (uint32_t)wire->tid);
    }
    if (has_end)
        range.end_ns = trace_time(translator, wire->header.clock, NULL, wire->end_ns);

    if (completes)
        g_hash_table_remove(halves, &wire->id);
    if (completes || (has_start && has_end)) {
        write_range(translator, &range);
        return;
    }
    HalfRange *half = g_new(HalfRange, 1);
    *half = (HalfRange){wire->id, has_start, range};
    g_hash_table_replace(halves, &half->id, half);
}

static void take_overhead(CkeTranslator *translator, const void *record)
{
    const CkeWireOverhead *wire = record;
    if (wire->kind >= CKE_OVERHEAD_COUNT) {
        translator->losses[LOSS_DAMAGED]++;
        return;
    }
    CkeOverhead overhead = {.start_ns = wire->start_ns, .end_ns = wire->end_ns, .kind = wire->kind};
    if (!place(translator, &wire->header, &overhead.start_ns, &overhead.end_ns))
        return;
    overhead.thread = wire->tid ? cke_catalog_thread(translator->catalog, wire->tid) : CKE_NONE;
    cke_writer_add_overhead(translator->writer, &overhead,
                            cke_catalog_id(translator->catalog, wire->header.api, wire->call));
}

static const struct {
    size_t least_size;
    void (*take)(CkeTranslator *translator, const void *record);
} record_types[CKE_WIRE_TYPE_COUNT] = {
    [CKE_WIRE_PROCESS] = {sizeof(CkeWireProcess), take_process},
    [CKE_WIRE_STRING] = {sizeof(CkeWireString), take_string},
    [CKE_WIRE_STATE] = {sizeof(CkeWireState), take_state},
    [CKE_WIRE_DEVICE] = {sizeof(CkeWireDevice), take_device},
    [CKE_WIRE_QUEUE] = {sizeof(CkeWireQueue), take_queue},
    [CKE_WIRE_QUEUE_NAME] = {sizeof(CkeWireQueueName), take_queue_name},
    [CKE_WIRE_LOSS] = {sizeof(CkeWireLoss), take_loss},
    [CKE_WIRE_NOTICE] = {sizeof(CkeWireNotice), take_notice},
    [CKE_WIRE_CLOCK] = {sizeof(CkeWireClock), take_clock},
    [CKE_WIRE_CALL] = {sizeof(CkeWireCall), take_call},
    [CKE_WIRE_OPERATION] = {sizeof(CkeWireOperation), take_operation},
    [CKE_WIRE_BLOCKS] = {sizeof(CkeWireBlocks), take_blocks},
    [CKE_WIRE_SYNC] = {sizeof(CkeWireSync), take_sync},
    [CKE_WIRE_RANGE] = {sizeof(CkeWireRange), take_range},
    [CKE_WIRE_OVERHEAD] = {sizeof(CkeWireOverhead), take_overhead},
};

void cke_translator_consume(const CkeWireHeader *header, void *translator)
{
    if (header->type == 0 || header->type >= CKE_WIRE_TYPE_COUNT || header->api >= CKE_API_COUNT ||
        header->clock >= CKE_CLOCK_COUNT || header->size < record_types[header->type].least_size)
        ((CkeTranslator *)translator)->losses[LOSS_DAMAGED]++;
    else
        record_types[header->type].take(translator, header);
}

void cke_translator_release(CkeTranslator *translator)
{
    for (guint at = 0; at < translator->held->len;) {
        const CkeWireHeader *header = (const CkeWireHeader *)(translator->held->data + at);
        if (header->type == CKE_WIRE_OPERATION)
            release_operation(translator, (const CkeWireOperation *)header);
        else
            release_blocks(translator, (const CkeWireBlocks *)header);
        at += header->size;
    }
    g_byte_array_set_size(translator->held, 0);
    for (Loss loss = 0; loss < LOSS_COUNT; loss++) {
        cke_writer_add_loss(translator->writer, loss_reasons[loss], translator->losses[loss]);
        translator->losses[loss] = 0;
    }
}

static void finish_launch(G_GNUC_UNUSED void *key, void *value, void *data)
{
    const Launch *launch = value;
    const CkeTranslator *translator = data;
    if (launch->operation != CKE_NONE)
        cke_writer_add_loss(translator->writer, "blocks that never arrived", launch->blocks_left);
}

/* A range that the program never closed lasted as long as the process was seen. */
static void finish_range(G_GNUC_UNUSED void *key, void *value, void *data)
{
    HalfRange *half = value;
    CkeTranslator *translator = data;
    half->range.end_ns = MAX(half->range.start_ns, translator->last_host_ns);
    if (half->is_start)
        write_range(translator, &half->range);
}

static void count_ring_losses(CkeTranslator *translator, const CkeReader *reader)
{
    int64_t operations = (int64_t)reader->ring->dropped_operations;
    int64_t others = (int64_t)reader->ring->dropped_others;
    int64_t awaited = reader->ring->dropped_awaited;
    bool is_intact = reader->ring->magic == CKE_RING_MAGIC && operations >= 0 && others >= 0 &&
                     operations < MOST_COUNT && others < MOST_COUNT && awaited <= others &&
                     awaited >= -operations;
    CkeWriter *writer = translator->writer;
    cke_writer_add_loss(writer, loss_reasons[LOSS_DAMAGED],
                        (int64_t)reader->damage_count + !is_intact);
    if (is_intact) {
        cke_writer_add_loss(writer, "operations that found the ring full", operations);
        cke_writer_add_loss(writer, "other records that found the ring full", others);
        translator->unsettled += awaited;
    }
    cke_writer_add_loss(writer, "operations that were launched, but not timed before the end",
                        translator->unsettled);
}

void cke_translator_finish(CkeTranslator *translator, const CkeReader *reader)
{
    count_ring_losses(translator, reader);
    for (int api = 0; api < CKE_API_COUNT; api++) {
        g_hash_table_foreach(translator->launches[api], finish_launch, translator);
        g_hash_table_foreach(translator->half_ranges[api], finish_range, translator);
        g_hash_table_unref(translator->launches[api]);
        g_hash_table_unref(translator->half_ranges[api]);
        if (!translator->buffering[api])
            continue;
        translator->recording->missed_records = true;
        cke_writer_add_notice(
            translator->writer,
            &(CkeNotice){"unflushed", cke_catalog_process_name(translator->catalog),
                         "ended without running its exit handlers, so the work of its last second, "
                         "and records buffered behind a kernel that was still running, may be "
                         "missing"});
    }
    g_byte_array_unref(translator->held);
    cke_catalog_free(translator->catalog);
    g_free(translator);
}
