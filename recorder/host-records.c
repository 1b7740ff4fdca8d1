#include "recorder/host-records.h"

#include "schema/collectives.h"

/* CUPTI describes a stream in a buffer that comes after the first waits on that stream. A program
 * that only polls can make this many in that time. */
#define MOST_EARLY_RECORDS (1 << 20)

/* The half of a range that came first. */
typedef struct {
    uint64_t id;
    bool is_start;
    CkeRange range;
} HalfRange;

/* A record on a queue that is still to be described. */
typedef union {
    CkeWireHeader header;
    CkeWireSync sync;
    CkeWireHostFunction function; /* with its times already the trace's */
} EarlyRecord;

void cke_host_records_init(CkeHostRecords *records, CkeTranslation *translation)
{
    *records = (CkeHostRecords){translation, g_array_new(FALSE, FALSE, sizeof(EarlyRecord)),
                                g_hash_table_new(NULL, NULL)};
    for (int api = 0; api < CKE_API_COUNT; api++)
        records->half_ranges[api] =
            g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
}

/* Turns the times of a host record into the trace's, and says whether to store it. */
static bool place(CkeHostRecords *records, const CkeWireHeader *header, int64_t *start_ns,
                  int64_t *end_ns)
{
    CkeTranslation *translation = records->translation;
    if (!is_interval(*start_ns, *end_ns)) {
        translation->losses[LOSS_UNTIMED_HOST]++;
        return false;
    }
    *start_ns = trace_time(translation, header->clock, NULL, *start_ns);
    *end_ns = trace_time(translation, header->clock, NULL, *end_ns);
    records->last_host_ns = MAX(records->last_host_ns, *end_ns);
    return is_in_window(translation, *start_ns);
}

void cke_take_call(CkeHostRecords *records, const CkeWireCall *wire)
{
    CkeTranslation *translation = records->translation;
    CkeCall call = {.start_ns = wire->start_ns, .end_ns = wire->end_ns, .flags = wire->flags};
    if (wire->id == 0 || wire->name == 0 ||
        !place(records, &wire->header, &call.start_ns, &call.end_ns))
        return;
    call.name = cke_catalog_string(translation->catalog, wire->name);
    call.thread = cke_catalog_thread(translation->catalog, wire->tid);
    int64_t id = cke_catalog_id(translation->catalog, wire->header.api, wire->id);
    if (g_hash_table_remove(records->timed_calls, GSIZE_TO_POINTER(id)))
        call.flags |= CKE_CALL_TIMED_EVENT;
    call.stack = cke_catalog_stack(translation->catalog, wire->stack, id);
    cke_writer_add_call(translation->writer, id, &call);
}

static void write_sync(CkeTranslation *translation, const CkeWireSync *wire, uint32_t queue)
{
    CkeCatalog *catalog = translation->catalog;
    CkeApi api = wire->header.api;
    CkeSyncRow sync = {(CkeSyncKind)wire->kind, cke_catalog_id(catalog, api, wire->call), queue,
                       cke_catalog_id(catalog, api, wire->target),
                       cke_catalog_id(catalog, api, wire->event)};
    cke_writer_add_sync(translation->writer, &sync);
}

static void write_host_function(CkeTranslation *translation, const CkeWireHostFunction *wire,
                                uint32_t queue)
{
    CkeCatalog *catalog = translation->catalog;
    CkeHostFunction function = {.start_ns = wire->start_ns,
                                .end_ns = wire->end_ns,
                                .queue = queue,
                                .thread = cke_catalog_thread(catalog, (uint32_t)wire->tid)};
    cke_writer_add_host_function(translation->writer, &function,
                                 cke_catalog_id(catalog, wire->header.api, wire->call));
}

/* False if the record must wait for its queue to be described. With `is_last` it never waits. */
static bool write_on_queue(CkeTranslation *translation, const EarlyRecord *record, bool is_last)
{
    bool is_sync = record->header.type == CKE_WIRE_SYNC;
    uint64_t id = is_sync ? record->sync.queue : record->function.queue;
    uint32_t queue =
        id ? cke_catalog_queue(translation->catalog, record->header.api, id) : CKE_NONE;
    if (id && queue == CKE_NONE && !is_last)
        return false;
    if (is_sync)
        write_sync(translation, &record->sync, queue);
    else
        write_host_function(translation, &record->function, queue);
    return true;
}

static void write_early(CkeHostRecords *records, bool is_last)
{
    EarlyRecord *early = (EarlyRecord *)records->early->data;
    guint kept = 0;
    for (guint i = 0; i < records->early->len; i++) {
        if (!write_on_queue(records->translation, &early[i], is_last))
            early[kept++] = early[i];
    }
    g_array_set_size(records->early, kept);
}

static void write_or_keep(CkeHostRecords *records, const EarlyRecord *record)
{
    if (write_on_queue(records->translation, record, false))
        return;
    g_array_append_vals(records->early, record, 1);
    if (records->early->len < MOST_EARLY_RECORDS)
        return;
    write_early(records, false);
    cke_writer_add_loss(records->translation->writer,
                        "queues of waits, which were described too late", records->early->len);
    write_early(records, true);
}

void cke_take_sync(CkeHostRecords *records, const CkeWireSync *wire)
{
    if (wire->kind >= CKE_SYNC_COUNT) {
        records->translation->losses[LOSS_DAMAGED]++;
        return;
    }
    if (wire->call == 0)
        return;
    if (wire->is_timed && g_hash_table_size(records->timed_calls) < MOST_EARLY_RECORDS) {
        int64_t call = cke_catalog_id(records->translation->catalog, wire->header.api, wire->call);
        g_hash_table_add(records->timed_calls, GSIZE_TO_POINTER(call));
    }
    write_or_keep(records, &(EarlyRecord){.sync = *wire});
}

void cke_take_host_function(CkeHostRecords *records, const CkeWireHostFunction *function)
{
    EarlyRecord placed = {.function = *function};
    CkeWireHostFunction *wire = &placed.function;
    if (wire->call != 0 && place(records, &wire->header, &wire->start_ns, &wire->end_ns))
        write_or_keep(records, &placed);
}

void cke_host_records_flush(CkeHostRecords *records)
{
    write_early(records, false);
}

static void write_range(CkeTranslation *translation, const CkeRange *range)
{
    CkeInterval window = translation->recording->window;
    if (range->end_ns >= window.start_ns && range->start_ns < window.end_ns)
        cke_writer_add_range(translation->writer, range);
}

static void write_collective(CkeTranslation *translation, const CkeRange *range,
                             const CkeWireRange *wire)
{
    if (!wire->nccl_payload || !cke_collective_kind_of_range((const char *)(wire + 1)))
        return;
    g_autofree char *communicator = cke_collective_communicator(wire->nccl_payload);
    CkeInterval window = translation->recording->window;
    if (!communicator || range->start_ns < window.start_ns || range->start_ns >= window.end_ns)
        return;
    CkeCollective collective = {
        .start_ns = range->start_ns,
        .sequence = CKE_UNKNOWN,
        .operation = CKE_NONE,
        .thread = range->thread,
        .name = range->name,
        .communicator = cke_writer_add_string(translation->writer, communicator),
    };
    cke_writer_add_collective(translation->writer, &collective);
}

void cke_take_range(CkeHostRecords *records, const CkeWireRange *wire)
{
    CkeTranslation *translation = records->translation;
    bool has_start = is_time(wire->start_ns);
    bool has_end = is_time(wire->end_ns);
    if (!has_start && !has_end) {
        translation->losses[LOSS_UNTIMED_HOST]++;
        return;
    }
    GHashTable *halves = records->half_ranges[wire->header.api];
    HalfRange *other = has_start && has_end ? NULL : g_hash_table_lookup(halves, &wire->id);
    bool completes = other && other->is_start != has_start;
    CkeRange range = completes ? other->range : (CkeRange){0};
    if (has_start) {
        range.start_ns = trace_time(translation, wire->header.clock, NULL, wire->start_ns);
        range.name = cke_writer_add_string(translation->writer, (const char *)(wire + 1));
        range.thread = cke_catalog_thread(translation->catalog, (uint32_t)wire->tid);
        write_collective(translation, &range, wire);
    }
    if (has_end)
        range.end_ns = trace_time(translation, wire->header.clock, NULL, wire->end_ns);
    records->last_host_ns = MAX(records->last_host_ns, MAX(range.start_ns, range.end_ns));

    if (completes)
        g_hash_table_remove(halves, &wire->id);
    if (completes || (has_start && has_end)) {
        write_range(translation, &range);
        return;
    }
    HalfRange *half = g_new(HalfRange, 1);
    *half = (HalfRange){wire->id, has_start, range};
    g_hash_table_replace(halves, &half->id, half);
}

void cke_take_overhead(CkeHostRecords *records, const CkeWireOverhead *wire)
{
    CkeTranslation *translation = records->translation;
    if (wire->kind >= CKE_OVERHEAD_COUNT) {
        translation->losses[LOSS_DAMAGED]++;
        return;
    }
    CkeOverhead overhead = {.start_ns = wire->start_ns, .end_ns = wire->end_ns, .kind = wire->kind};
    if (!place(records, &wire->header, &overhead.start_ns, &overhead.end_ns))
        return;
    overhead.thread = wire->tid ? cke_catalog_thread(translation->catalog, wire->tid) : CKE_NONE;
    cke_writer_add_overhead(translation->writer, &overhead,
                            cke_catalog_id(translation->catalog, wire->header.api, wire->call));
}

/* A range that the program never closed lasted as long as the process was seen. */
static void finish_range(G_GNUC_UNUSED void *key, void *value, void *data)
{
    HalfRange *half = value;
    const CkeHostRecords *records = data;
    half->range.end_ns = MAX(half->range.start_ns, records->last_host_ns);
    if (half->is_start)
        write_range(records->translation, &half->range);
}

void cke_host_records_finish(CkeHostRecords *records)
{
    write_early(records, true);
    for (int api = 0; api < CKE_API_COUNT; api++) {
        g_hash_table_foreach(records->half_ranges[api], finish_range, records);
        g_hash_table_unref(records->half_ranges[api]);
    }
    g_hash_table_unref(records->timed_calls);
    g_array_unref(records->early);
}
