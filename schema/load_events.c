/* The big tables: whatever has a time. */
#include "schema/limits.h"
#include "schema/loading.h"
#include "schema/sort.h"

#include <string.h>

typedef struct {
    int64_t event;
    int64_t call;
} Marker;

static void index_add(CkeIdIndex *index, CkeRow *row, int64_t id)
{
    const int64_t *ids = index->ids.items;
    if (index->ids.count > 0 && id <= ids[index->ids.count - 1])
        cke_row_reject(row, 0);
    CKE_ROWS_APPEND(&index->ids, int64_t) = id;
}

static uint32_t index_rank(CkeIdIndex *index, int64_t id)
{
    const int64_t *ids = index->ids.items;
    if (index->ids.count == 0)
        return CKE_NONE;
    /* Look-ups come almost in order, so start from the last one. Ids rise by at least 1, so an id
     * that is N larger lies at most N places further. */
    uint32_t low = index->last_rank;
    uint32_t high = index->last_rank;
    if (id > ids[low])
        high += (uint32_t)MIN((uint64_t)id - (uint64_t)ids[low], index->ids.count - 1 - high);
    else
        low -= (uint32_t)MIN((uint64_t)ids[low] - (uint64_t)id, low);
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (ids[middle] < id)
            low = middle + 1;
        else
            high = middle;
    }
    index->last_rank = low;
    return ids[low] == id ? low : CKE_NONE;
}

static uint32_t index_find(CkeIdIndex *index, int64_t id)
{
    uint32_t rank = index_rank(index, id);
    return rank == CKE_NONE ? CKE_NONE : index->positions[rank];
}

static uint32_t find_call(CkeLoading *loading, CkeRow *row, int column)
{
    if (loading->call_index.ids.count == 0 || cke_row_is_null(row, column))
        return CKE_NONE;
    return index_find(&loading->call_index, cke_row_integer(row, column, INT64_MIN, INT64_MAX));
}

static void read_call(CkeLoading *loading, CkeRow *row)
{
    uint32_t rank = loading->rows.count;
    index_add(&loading->call_index, row, cke_row_integer(row, 0, INT64_MIN, INT64_MAX));
    CkeInterval time = cke_row_interval(row, 3);
    CKE_ROWS_APPEND(&loading->rows, CkeCall) = (CkeCall){
        .start_ns = time.start_ns,
        .end_ns = time.end_ns,
        .name = cke_loading_string(loading, row, 1),
        .thread = cke_row_index(row, 2, loading->trace->thread_count),
        .stack = cke_row_is_null(row, 6) ? CKE_NO_STACK
                                         : cke_row_index(row, 6, loading->trace->stack_count),
        .flags = cke_row_size(row, 5),
        .row = rank,
    };
}

static void finish_calls(CkeLoading *loading)
{
    CkeTrace *trace = loading->trace;
    loading->call_index.positions = g_new(uint32_t, trace->call_count);
    for (uint32_t i = 0; i < trace->call_count; i++)
        loading->call_index.positions[trace->calls[i].row] = i;
}

/* Operations go straight into one array for each device, which spares sorting by device. */
static void read_operation(CkeLoading *loading, CkeRow *row)
{
    CkeTrace *trace = loading->trace;
    uint32_t id = (uint32_t)cke_row_integer(row, 0, loading->next_operation_id, CKE_NONE - 1);
    uint32_t queue = cke_row_index(row, 1, trace->queue_count);
    uint32_t shape_id = cke_row_index(row, 2, loading->shape_ids);
    CkeInterval time = cke_row_interval(row, 3);
    if (!cke_row_is_good(row))
        return;
    loading->next_operation_id = id + 1;
    if (cke_trace_is_part(trace) && !cke_part_has(&trace->part, time))
        return;
    if (loading->index_operations)
        index_add(&loading->operation_index, row, id);
    uint32_t shape = loading->shape_by_id[shape_id];
    bool has_accesses = loading->has_host && !cke_row_is_null(row, 7);
    if (loading->has_host && !cke_row_is_null(row, 8))
        CKE_ROWS_APPEND(&loading->captured_stacks, CkeCapturedStack) =
            (CkeCapturedStack){id, cke_row_index(row, 8, trace->stack_count)};
    CKE_ROWS_APPEND(&loading->operations[trace->queues[queue].device],
                    CkeOperation) = (CkeOperation){
        .start_ns = time.start_ns,
        .end_ns = time.end_ns,
        .id = id,
        .queue = queue,
        .shape = shape,
        .call = find_call(loading, row, 5),
        .channel = cke_row_index_or_none(row, 6, CKE_NONE),
        .kind = trace->shapes[shape].kind,
        .accesses = has_accesses ? cke_row_index(row, 7, trace->access_set_count) : CKE_NO_ACCESSES,
    };
}

static void append_operations(CkeTrace *trace, CkeRows *rows)
{
    if (!trace->operations) {
        trace->operations = g_steal_pointer(&rows->items);
    } else if (rows->count > 0) {
        trace->operations =
            g_renew(CkeOperation, trace->operations, trace->operation_count + rows->count);
        memcpy(trace->operations + trace->operation_count, rows->items,
               rows->count * sizeof(CkeOperation));
        g_clear_pointer(&rows->items, g_free);
    }
    trace->operation_count += rows->count;
}

static void finish_operations(CkeLoading *loading)
{
    CkeTrace *trace = loading->trace;
    for (uint32_t i = 0; i < trace->device_count; i++) {
        CkeRows *rows = &loading->operations[i];
        cke_sort_by_start(rows->items, rows->count, sizeof(CkeOperation));
        trace->devices[i].first_operation = trace->operation_count;
        trace->devices[i].operation_count = rows->count;
        append_operations(trace, rows);
    }
    trace->captured_stacks = g_steal_pointer(&loading->captured_stacks.items);
    trace->captured_stack_count = loading->captured_stacks.count;
    CkeIdIndex *index = &loading->operation_index;
    index->positions = g_new(uint32_t, index->ids.count);
    for (uint32_t i = 0; i < index->ids.count; i++)
        index->positions[index_rank(index, trace->operations[i].id)] = i;
}

static void read_block(CkeLoading *loading, CkeRow *row)
{
    uint32_t operation = index_find(&loading->operation_index, cke_row_index(row, 0, CKE_NONE));
    if (operation == CKE_NONE && cke_trace_is_part(loading->trace))
        return;
    if (operation == CKE_NONE)
        cke_row_reject(row, 0);
    CkeInterval time = cke_row_interval(row, 3);
    CKE_ROWS_APPEND(&loading->rows, CkeBlock) = (CkeBlock){
        .start_ns = time.start_ns,
        .end_ns = time.end_ns,
        .operation = operation,
        .block = cke_row_size(row, 1),
        .sm = cke_row_index(row, 2, CKE_SM_LIMIT),
    };
}

static void read_range(CkeLoading *loading, CkeRow *row)
{
    CkeInterval time = cke_row_interval(row, 2);
    CKE_ROWS_APPEND(&loading->rows, CkeRange) = (CkeRange){
        .start_ns = time.start_ns,
        .end_ns = time.end_ns,
        .name = cke_loading_string(loading, row, 0),
        .thread = cke_row_index(row, 1, loading->trace->thread_count),
    };
}

static void read_overhead(CkeLoading *loading, CkeRow *row)
{
    CkeInterval time = cke_row_interval(row, 3);
    CKE_ROWS_APPEND(&loading->rows, CkeOverhead) = (CkeOverhead){
        .start_ns = time.start_ns,
        .end_ns = time.end_ns,
        .kind = cke_row_index(row, 0, CKE_OVERHEAD_COUNT),
        .call = find_call(loading, row, 1),
        .thread = cke_row_index_or_none(row, 2, loading->trace->thread_count),
    };
}

static void read_host_function(CkeLoading *loading, CkeRow *row)
{
    CkeInterval time = cke_row_interval(row, 3);
    CkeHostFunction function = {
        .start_ns = time.start_ns,
        .end_ns = time.end_ns,
        .call = find_call(loading, row, 0),
        .queue = cke_row_index_or_none(row, 1, loading->trace->queue_count),
        .thread = cke_row_index_or_none(row, 2, loading->trace->thread_count),
    };
    if (function.call != CKE_NONE)
        CKE_ROWS_APPEND(&loading->rows, CkeHostFunction) = function;
}

static void read_migration(CkeLoading *loading, CkeRow *row)
{
    CkeInterval time = cke_row_interval(row, 2);
    CKE_ROWS_APPEND(&loading->rows, CkeMigration) = (CkeMigration){
        .start_ns = time.start_ns,
        .end_ns = time.end_ns,
        .bytes = cke_row_integer(row, 4, 0, INT64_MAX),
        .device = cke_loading_device(loading, row, 0),
        .process = cke_row_index(row, 1, loading->trace->process_count),
        .flags = cke_row_size(row, 5),
    };
}

static void read_marker(CkeLoading *loading, CkeRow *row)
{
    if (cke_row_any(row, 0, -1) == CKE_SYNC_MARKER && !cke_row_is_null(row, 2))
        CKE_ROWS_APPEND(&loading->markers, Marker) =
            (Marker){cke_row_any(row, 2, 0), cke_row_any(row, 1, 0)};
}

/* Keeps the last call that recorded each event, as the view `dependencies` does. */
static void finish_markers(CkeLoading *loading)
{
    Marker *markers = loading->markers.items;
    cke_sort_by_start(markers, loading->markers.count, sizeof *markers);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < loading->markers.count; i++) {
        if (kept > 0 && markers[kept - 1].event == markers[i].event)
            markers[kept - 1].call = MAX(markers[kept - 1].call, markers[i].call);
        else
            markers[kept++] = markers[i];
    }
    loading->markers.count = kept;
}

static uint32_t find_marker_call(CkeLoading *loading, int64_t event)
{
    const Marker *marker =
        cke_sort_find(loading->markers.items, loading->markers.count, sizeof *marker, event);
    return marker ? index_find(&loading->call_index, marker->call) : CKE_NONE;
}

static void read_sync(CkeLoading *loading, CkeRow *row)
{
    CkeSync sync = {
        .kind = cke_row_index(row, 0, CKE_SYNC_COUNT),
        .call = find_call(loading, row, 1),
        .queue = cke_row_index_or_none(row, 2, loading->trace->queue_count),
        .target = find_call(loading, row, 3),
    };
    if (sync.kind != CKE_SYNC_MARKER && cke_row_is_null(row, 3) && !cke_row_is_null(row, 4))
        sync.target = find_marker_call(loading, cke_row_any(row, 4, 0));
    if (sync.call != CKE_NONE)
        CKE_ROWS_APPEND(&loading->rows, CkeSync) = sync;
}

/* Sorts by call, with a counting sort, which keeps the rows of one call in their order. */
static void finish_syncs(CkeLoading *loading)
{
    CkeTrace *trace = loading->trace;
    if (trace->sync_count == 0)
        return;
    g_autofree CkeSync *unsorted = trace->syncs;
    g_autofree uint32_t *next = g_new0(uint32_t, trace->call_count + 1);
    for (uint32_t i = 0; i < trace->sync_count; i++)
        next[unsorted[i].call + 1]++;
    for (uint32_t call = 0; call < trace->call_count; call++)
        next[call + 1] += next[call];
    trace->syncs = g_new(CkeSync, trace->sync_count);
    for (uint32_t i = 0; i < trace->sync_count; i++)
        trace->syncs[next[unsorted[i].call]++] = unsorted[i];
}

const CkeLoadedTable cke_event_tables[] = {
    {"call", "id, name, thread, start_ns, duration_ns, flags, NULL", CKE_LOAD_HOST, read_call,
     CKE_TRACE_ARRAY(calls, call_count), .is_sorted = true, .finish = finish_calls,
     .last_format = 2},
    {"call", "id, name, thread, start_ns, duration_ns, flags, stack", CKE_LOAD_HOST, read_call,
     CKE_TRACE_ARRAY(calls, call_count), .is_sorted = true, .finish = finish_calls,
     .first_format = 3},
    {"operation", "id, queue, shape, start_ns, duration_ns, call, channel, NULL, NULL", 0,
     read_operation, .finish = finish_operations, .last_format = 3},
    {"operation", "id, queue, shape, start_ns, duration_ns, call, channel, accesses, stack", 0,
     read_operation, .finish = finish_operations, .first_format = 4},
    {"block", "operation, block, sm, start_ns, duration_ns", CKE_LOAD_BLOCKS, read_block,
     CKE_TRACE_ARRAY(blocks, block_count), .is_sorted = true},
    {"host_range", "name, thread, start_ns, duration_ns", CKE_LOAD_HOST, read_range,
     CKE_TRACE_ARRAY(ranges, range_count), .is_sorted = true},
    {"overhead", "kind, call, thread, start_ns, duration_ns", CKE_LOAD_HOST, read_overhead,
     CKE_TRACE_ARRAY(overheads, overhead_count), .is_sorted = true},
    {"sync", "kind, call, event", CKE_LOAD_HOST, read_marker, .finish = finish_markers},
    {"sync", "kind, call, queue, target, event", CKE_LOAD_HOST, read_sync,
     CKE_TRACE_ARRAY(syncs, sync_count), .finish = finish_syncs},
    {"host_function", "call, queue, thread, start_ns, duration_ns", CKE_LOAD_HOST,
     read_host_function, CKE_TRACE_ARRAY(host_functions, host_function_count), .is_sorted = true,
     .first_format = 2},
    {"migration", "device, process, start_ns, duration_ns, bytes, flags", CKE_LOAD_HOST,
     read_migration, CKE_TRACE_ARRAY(migrations, migration_count), .is_sorted = true,
     .first_format = 2},
    {0},
};
