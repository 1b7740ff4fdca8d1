/* The small tables: what events refer to, and what is said about the trace as a whole. */
#include "schema/limits.h"
#include "schema/loading.h"
#include "schema/sort.h"

static const char *keep_text(CkeLoading *loading, CkeRow *row, int column)
{
    return g_string_chunk_insert(loading->trace->text, cke_row_text(row, column));
}

/* These tables number their rows from 0, so that an id is an index. */
static void expect_next_id(const CkeLoading *loading, CkeRow *row)
{
    cke_row_integer(row, 0, loading->rows.count, loading->rows.count);
}

static void read_meta(CkeLoading *loading, CkeRow *row)
{
    if (!cke_row_is_null(row, 1))
        g_hash_table_insert(loading->trace->meta, (void *)keep_text(loading, row, 0),
                            (void *)keep_text(loading, row, 1));
}

static void finish_meta(CkeLoading *loading)
{
    loading->trace->ended_cleanly = g_strcmp0(cke_trace_meta(loading->trace, "complete"), "1") == 0;
}

static void read_loss(CkeLoading *loading, CkeRow *row)
{
    /* SQLite turns a count that overflowed into a real number. */
    int64_t count = sqlite3_value_type(row->values[1]) == SQLITE_FLOAT
                        ? MAX(sqlite3_value_int64(row->values[1]), 1)
                        : cke_row_integer(row, 1, 0, INT64_MAX);
    CKE_ROWS_APPEND(&loading->rows, CkeLoss) = (CkeLoss){keep_text(loading, row, 0), count};
    loading->trace->lost += MIN(count, INT64_MAX - loading->trace->lost);
}

static void read_notice(CkeLoading *loading, CkeRow *row)
{
    CKE_ROWS_APPEND(&loading->rows, CkeNotice) = (CkeNotice){
        keep_text(loading, row, 0), keep_text(loading, row, 1), keep_text(loading, row, 2)};
}

static void read_string(CkeLoading *loading, CkeRow *row)
{
    expect_next_id(loading, row);
    CKE_ROWS_APPEND(&loading->rows, const char *) = keep_text(loading, row, 1);
}

static void merge_equal_strings(CkeLoading *loading)
{
    CkeTrace *trace = loading->trace;
    loading->string_ids = trace->string_count;
    trace->string_count = 0;
    loading->string_by_id = g_new(uint32_t, loading->string_ids);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (uint32_t id = 0; id < loading->string_ids; id++) {
        const char *text = trace->strings[id];
        void *index = NULL;
        if (!g_hash_table_lookup_extended(seen, text, NULL, &index)) {
            index = GUINT_TO_POINTER(trace->string_count);
            g_hash_table_insert(seen, (void *)text, index);
            trace->strings[trace->string_count++] = text;
        }
        loading->string_by_id[id] = GPOINTER_TO_UINT(index);
    }
}

static void read_shape(CkeLoading *loading, CkeRow *row)
{
    expect_next_id(loading, row);
    CkeShape shape = {
        .kind = cke_row_index(row, 1, CKE_KIND_COUNT),
        .name = cke_loading_string(loading, row, 2),
        .block = {cke_row_size(row, 6), cke_row_size(row, 7), cke_row_size(row, 8)},
        .registers = cke_row_size(row, 9),
        .shared_bytes = cke_row_size(row, 10),
        .shared_carveout_bytes = cke_row_size(row, 11),
        .cluster_blocks = cke_row_size(row, 12),
        .bytes = cke_row_is_null(row, 13) ? 0 : cke_row_integer(row, 13, 0, INT64_MAX),
        .source_memory = (uint16_t)cke_row_index(row, 14, CKE_MEMORY_COUNT),
        .target_memory = (uint16_t)cke_row_index(row, 15, CKE_MEMORY_COUNT),
        .flags = cke_row_size(row, 16),
    };
    for (int side = 0; side < 3; side++) {
        if (!(shape.flags & CKE_SHAPE_GLOBAL_SIZE))
            shape.grid[side] = cke_row_size(row, 3 + side);
        else if (!cke_row_is_null(row, 3 + side))
            shape.global[side] = cke_row_integer(row, 3 + side, 0, INT64_MAX);
    }
    shape.flags &= ~(uint32_t)CKE_SHAPE_GLOBAL_SIZE;
    CKE_ROWS_APPEND(&loading->rows, CkeShape) = shape;
}

static void merge_equal_shapes(CkeLoading *loading)
{
    CkeTrace *trace = loading->trace;
    loading->shape_ids = trace->shape_count;
    trace->shape_count = 0;
    loading->shape_by_id = g_new(uint32_t, loading->shape_ids);
    g_autoptr(GHashTable) seen = g_hash_table_new(cke_shape_hash, cke_shape_equal);
    for (uint32_t id = 0; id < loading->shape_ids; id++) {
        CkeShape *kept = g_hash_table_lookup(seen, &trace->shapes[id]);
        if (!kept) {
            kept = &trace->shapes[trace->shape_count++];
            *kept = trace->shapes[id];
            g_hash_table_add(seen, kept);
        }
        loading->shape_by_id[id] = (uint32_t)(kept - trace->shapes);
    }
}

static void read_process(CkeLoading *loading, CkeRow *row)
{
    expect_next_id(loading, row);
    CKE_ROWS_APPEND(&loading->rows, CkeProcess) = (CkeProcess){
        cke_row_any(row, 1, 0), keep_text(loading, row, 2), keep_text(loading, row, 3)};
}

static void read_thread(CkeLoading *loading, CkeRow *row)
{
    expect_next_id(loading, row);
    CKE_ROWS_APPEND(&loading->rows, CkeThread) =
        (CkeThread){cke_row_index(row, 1, loading->trace->process_count), cke_row_any(row, 2, 0)};
}

static CkeDevice *add_device(CkeLoading *loading, int64_t id)
{
    if (!g_hash_table_add(loading->device_ids, g_memdup2(&id, sizeof id)))
        return NULL;
    CkeDevice *device = cke_rows_append(&loading->rows, sizeof *device);
    *device =
        (CkeDevice){.id = id, .name = "", .api = "", .host = "", .vendor = "", .identity = ""};
    return device;
}

static void read_device(CkeLoading *loading, CkeRow *row)
{
    CkeDevice *device = add_device(loading, cke_row_integer(row, 0, INT64_MIN, INT64_MAX));
    if (!device || cke_row_size(row, 7) > CKE_SM_LIMIT) {
        cke_row_reject(row, device ? 7 : 0);
        return;
    }
    const char **texts[] = {&device->name, &device->api, &device->host, &device->vendor,
                            &device->identity};
    uint32_t *sizes[] = {
        &device->flags,         &device->sm_count,         &device->compute_major,
        &device->compute_minor, &device->warp_size,        &device->threads_per_sm,
        &device->blocks_per_sm, &device->registers_per_sm, &device->shared_bytes_per_sm,
        &device->copy_engines,
    };
    int column = 1;
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        *texts[i] = keep_text(loading, row, column++);
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
        *sizes[i] = cke_row_size(row, column++);
}

/* A recording can end before a device that has queues is described. */
static void read_device_of_queue(CkeLoading *loading, CkeRow *row)
{
    add_device(loading, cke_row_integer(row, 0, INT64_MIN, INT64_MAX));
}

static void finish_devices(CkeLoading *loading)
{
    loading->operations = g_new0(CkeRows, loading->trace->device_count);
}

uint32_t cke_loading_device(const CkeLoading *loading, CkeRow *row, int column)
{
    const CkeTrace *trace = loading->trace;
    G_STATIC_ASSERT(offsetof(CkeDevice, id) == 0);
    const CkeDevice *device = cke_sort_find(trace->devices, trace->device_count, sizeof *device,
                                            cke_row_any(row, column, 0));
    if (!device)
        cke_row_reject(row, column);
    return device ? (uint32_t)(device - trace->devices) : 0;
}

static void read_queue(CkeLoading *loading, CkeRow *row)
{
    const CkeTrace *trace = loading->trace;
    expect_next_id(loading, row);
    CKE_ROWS_APPEND(&loading->rows, CkeQueue) = (CkeQueue){
        .device = cke_loading_device(loading, row, 1),
        .process = cke_row_index(row, 2, trace->process_count),
        .context = cke_row_any(row, 3, 0),
        .name = keep_text(loading, row, 4),
        .flags = cke_row_size(row, 5),
        .priority =
            cke_row_is_null(row, 6) ? 0 : (int32_t)cke_row_integer(row, 6, INT32_MIN, INT32_MAX),
        .partition = keep_text(loading, row, 7),
        .partition_sms = cke_row_size(row, 8),
    };
}

/* A start, and in the next column a duration, which is NULL while it lasts. */
static CkeInterval read_time(CkeRow *row)
{
    int64_t start_ns = cke_row_integer(row, 0, -CKE_TIME_LIMIT_NS, CKE_TIME_LIMIT_NS);
    return (CkeInterval){start_ns,
                         cke_row_is_null(row, 1)
                             ? CKE_STILL_ON_NS
                             : start_ns + cke_row_integer(row, 1, 0, CKE_TIME_LIMIT_NS - start_ns)};
}

static void read_capture(CkeLoading *loading, CkeRow *row)
{
    CKE_ROWS_APPEND(&loading->rows, CkeInterval) = read_time(row);
}

static void read_pause(CkeLoading *loading, CkeRow *row)
{
    CkeInterval time = read_time(row);
    CKE_ROWS_APPEND(&loading->rows, CkePause) = (CkePause){
        time.start_ns, time.end_ns, cke_row_index(row, 2, loading->trace->process_count)};
}

const CkeLoadedTable cke_catalogue_tables[] = {
    {"meta", "key, value", 0, read_meta, .finish = finish_meta},
    {"loss", "reason, count", 0, read_loss, CKE_TRACE_ARRAY(losses, loss_count)},
    {"notice", "topic, subject, message", 0, read_notice, CKE_TRACE_ARRAY(notices, notice_count)},
    {"string", "id, text", 0, read_string, CKE_TRACE_ARRAY(strings, string_count),
     .finish = merge_equal_strings},
    {"shape",
     "id, kind, name, grid_x, grid_y, grid_z, block_x, block_y, block_z, registers, shared_bytes, "
     "shared_carveout_bytes, cluster_blocks, bytes, source_memory, target_memory, flags",
     0, read_shape, CKE_TRACE_ARRAY(shapes, shape_count), .finish = merge_equal_shapes},
    {"process", "id, pid, name, environment", 0, read_process,
     CKE_TRACE_ARRAY(processes, process_count)},
    {"thread", "id, process, tid", 0, read_thread, CKE_TRACE_ARRAY(threads, thread_count)},
    {"device",
     "id, name, api, host, vendor, identity, flags, sm_count, compute_major, compute_minor, "
     "warp_size, threads_per_sm, blocks_per_sm, registers_per_sm, shared_bytes_per_sm, "
     "copy_engines",
     0, read_device},
    {"queue", "device", 0, read_device_of_queue, CKE_TRACE_ARRAY(devices, device_count),
     .is_sorted = true, .finish = finish_devices},
    {"queue", "id, device, process, context, name, flags, priority, partition, partition_sms", 0,
     read_queue, CKE_TRACE_ARRAY(queues, queue_count)},
    {"capture", "start_ns, duration_ns", 0, read_capture, CKE_TRACE_ARRAY(captures, capture_count),
     .is_sorted = true, .first_format = 4},
    {"pause", "start_ns, duration_ns, process", 0, read_pause, CKE_TRACE_ARRAY(pauses, pause_count),
     .is_sorted = true, .first_format = 4},
    {0},
};
