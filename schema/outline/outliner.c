#include "schema/outline/outliner.h"

#include "schema/names.h"
#include "schema/sort.h"

#include <string.h>

enum {
    HELD_BACK = 1 << 15,     /* operations of each device */
    CHUNKS_READ_AGAIN = 256, /* at a time */
    MOST_MISSED = 1 << 12,   /* stretches; more become one */
};

typedef struct {
    CkeOutlineTotal total;
    CkeRows held; /* of CkeGridRun */
    CkeGridSweep sweep;
} Device;

typedef struct {
    Device *device;
    bool is_used;
} Queue;

typedef struct {
    uint32_t name;
    CkeWork work;
} Shape;

struct CkeOutliner {
    CkeScan scan;
    CkeInterval time;    /* that items are clipped to */
    CkeRows batch;       /* of the CkeTimedRow that a scan has read, */
    CkeOutlineKind kind; /* and theirs */
    CkeRows queues;
    CkeRows shapes;
    CkeSpanSet names;        /* of the kernels that are being looked up */
    GHashTable *collectives; /* such names */
    GPtrArray *devices;
    GHashTable *by_id;
    CkeGrid *grid;
    CkeSpanSet missed; /* times that were swept without an operation that came too late */
};

static void device_free(void *device)
{
    g_free(((Device *)device)->held.items);
    g_free(((Device *)device)->sweep.runs.items);
    g_free(device);
}

CkeOutliner *cke_outliner_new(CkeScan scan)
{
    CkeOutliner *outliner = g_new(CkeOutliner, 1);
    *outliner = (CkeOutliner){scan,
                              CKE_ALL_TIME,

                              .collectives = g_hash_table_new(NULL, NULL),
                              .devices = g_ptr_array_new_with_free_func(device_free),
                              .by_id = g_hash_table_new(g_int64_hash, g_int64_equal),
                              .grid = cke_grid_new()};
    return outliner;
}

void cke_outliner_free(CkeOutliner *outliner)
{
    g_free(outliner->batch.items);
    g_free(outliner->queues.items);
    g_free(outliner->shapes.items);
    cke_span_set_clear(&outliner->missed);
    g_hash_table_unref(outliner->collectives);
    g_hash_table_unref(outliner->by_id);
    g_ptr_array_unref(outliner->devices);
    cke_grid_free(outliner->grid);
    g_free(outliner);
}

static bool scan(CkeOutliner *outliner, const char *table, const char *columns,
                 const CkeSpanSet *rows, CkeRowReader *read, GError **error)
{
    outliner->scan.read = read;
    outliner->scan.data = outliner;
    return cke_scan_rows(&outliner->scan, table, columns, rows, error);
}

static void read_queue(void *data, CkeRow *row)
{
    CkeOutliner *outliner = data;
    int64_t id = cke_row_any(row, 0, 0);
    Device *device = g_hash_table_lookup(outliner->by_id, &id);
    if (!device) {
        device = g_new(Device, 1);
        *device = (Device){{id, INT64_MAX, INT64_MIN}, .sweep = {INT64_MIN}};
        g_hash_table_insert(outliner->by_id, &device->total.device, device);
        g_ptr_array_add(outliner->devices, device);
    }
    CKE_ROWS_APPEND(&outliner->queues, Queue) = (Queue){device};
}

static void read_shape(void *data, CkeRow *row)
{
    CkeOutliner *outliner = data;
    Shape shape = {cke_row_size(row, 1), CKE_WORK_TRANSFER};
    if (cke_row_any(row, 0, 0) == CKE_KIND_KERNEL) {
        shape.work = CKE_WORK_COMPUTE;
        cke_span_set_add(&outliner->names, shape.name, shape.name);
    }
    CKE_ROWS_APPEND(&outliner->shapes, Shape) = shape;
}

static void read_name(void *data, CkeRow *row)
{
    if (cke_names_is_collective(cke_row_text(row, 1)))
        g_hash_table_add(((CkeOutliner *)data)->collectives,
                         GUINT_TO_POINTER(cke_row_size(row, 0)));
}

bool cke_outliner_learn(CkeOutliner *outliner, GError **error)
{
    uint32_t known = outliner->shapes.count;
    CkeSpanSet new_queues = {&(CkeSpan){outliner->queues.count, INT64_MAX}, 1};
    CkeSpanSet new_shapes = {&(CkeSpan){known, INT64_MAX}, 1};
    bool is_read = scan(outliner, "queue", "device", &new_queues, read_queue, error) &&
                   scan(outliner, "shape", "kind, name", &new_shapes, read_shape, error);
    cke_span_set_settle(&outliner->names);
    is_read = is_read && scan(outliner, "string", "id, text", &outliner->names, read_name, error);
    cke_span_set_clear(&outliner->names);
    Shape *shapes = outliner->shapes.items;
    for (uint32_t i = known; i < outliner->shapes.count; i++) {
        if (shapes[i].work == CKE_WORK_COMPUTE &&
            g_hash_table_contains(outliner->collectives, GUINT_TO_POINTER(shapes[i].name)))
            shapes[i].work = CKE_WORK_COMMUNICATION;
    }
    return is_read;
}

bool cke_outliner_contradicts(const CkeOutliner *outliner, uint32_t queue, int64_t device_id)
{
    const Queue *queues = outliner->queues.items;
    return queue < outliner->queues.count && queues[queue].device->total.device != device_id;
}

/* NULL where its queue or shape is unknown. */
static Queue *queue_of(const CkeOutliner *outliner, const CkeTimedRow *operation)
{
    if (operation->subject >= outliner->queues.count || operation->shape >= outliner->shapes.count)
        return NULL;
    return (Queue *)outliner->queues.items + operation->subject;
}

bool cke_outliner_knows(const CkeOutliner *outliner, const CkeTimedRow *operations, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!queue_of(outliner, &operations[i]))
            return false;
    }
    return true;
}

static CkeGridRun run_of(const CkeOutliner *outliner, const CkeTimedRow *operation)
{
    const Shape *shapes = outliner->shapes.items;
    return (CkeGridRun){operation->start_ns, operation->end_ns, shapes[operation->shape].work};
}

static void count(Queue *queue, CkeGridRun run)
{
    CkeOutlineTotal *total = &queue->device->total;
    total->queues += !queue->is_used;
    queue->is_used = true;
    total->start_ns = MIN(total->start_ns, run.start_ns);
    total->end_ns = MAX(total->end_ns, run.end_ns);
    if (run.work == CKE_WORK_TRANSFER) {
        total->transfers++;
        return;
    }
    total->kernels++;
    total->kernel_sum_ns += MIN(run.end_ns - run.start_ns, INT64_MAX - total->kernel_sum_ns);
}

static void hold(CkeOutliner *outliner, Device *device, CkeGridRun run)
{
    if (run.start_ns < device->sweep.now_ns) {
        /* In coarse pieces, so that the set stays small. */
        const int64_t within = (1 << 20) - 1;
        cke_span_set_add(&outliner->missed, run.start_ns & ~within,
                         MIN(run.end_ns, device->sweep.now_ns) | within);
    }
    if (run.end_ns > device->sweep.now_ns)
        CKE_ROWS_APPEND(&device->held, CkeGridRun) = run;
}

/* Sweeps up to the start of the last `kept` operations, and lets go of the others. */
static void sweep(CkeOutliner *outliner, Device *device, uint32_t kept)
{
    CkeGridRun *held = device->held.items;
    size_t swept = device->held.count - kept;
    cke_sort_by_start(held, device->held.count, sizeof *held);
    cke_grid_sweep(outliner->grid, device->total.device, &device->sweep, held, swept,
                   kept ? held[swept].start_ns : INT64_MAX);
    if (kept > 0)
        memmove(held, held + swept, kept * sizeof *held);
    device->held.count = kept;
}

static void add_operations(CkeOutliner *outliner, const CkeTimedRow *rows, size_t row_count)
{
    for (const CkeTimedRow *row = rows; row < rows + row_count; row++) {
        Queue *queue = queue_of(outliner, row);
        if (!queue)
            continue;
        Device *device = queue->device;
        CkeGridRun run = run_of(outliner, row);
        count(queue, run);
        hold(outliner, device, run);
        if (device->held.count >= 2 * HELD_BACK)
            sweep(outliner, device, HELD_BACK);
    }
    cke_span_set_settle(&outliner->missed);
    if (outliner->missed.count > MOST_MISSED) {
        CkeSpan *missed = outliner->missed.items;
        missed->last = missed[outliner->missed.count - 1].last;
        outliner->missed.count = 1;
    }
}

void cke_outliner_add(CkeOutliner *outliner, CkeOutlineKind kind, const CkeTimedRow *rows,
                      size_t count)
{
    cke_grid_add(outliner->grid, kind, rows, count);
    if (kind == CKE_OUTLINE_QUEUE)
        add_operations(outliner, rows, count);
}

/* The columns are a start, a duration, a queue or thread, and a shape. False for a row that is
 * outside the outliner's time, by the rule of cke_selection_has(). */
static bool read_item(const CkeOutliner *outliner, CkeRow *row, CkeTimedRow *item)
{
    CkeInterval time = cke_row_interval(row, 0);
    CkeInterval window = outliner->time;
    *item = (CkeTimedRow){MAX(time.start_ns, window.start_ns), MIN(time.end_ns, window.end_ns),
                          .subject = cke_row_size(row, 2), .shape = cke_row_size(row, 3)};
    return cke_row_is_good(row) && time.start_ns < window.end_ns &&
           (time.end_ns > window.start_ns || time.start_ns == window.start_ns);
}

static const char operation_columns[] = "start_ns, duration_ns, queue, shape";

static bool scan_time(CkeOutliner *outliner, const CkeTimeIndex *index, CkeIndexKey key,
                      const char *columns, CkeRowReader *read, GError **error)
{
    g_auto(CkeSpanSet) rows = {0};
    CkeSpanSet time = {&(CkeSpan){outliner->time.start_ns, outliner->time.end_ns}, 1};
    cke_time_index_find(index, key, &time, &rows);
    return scan(outliner, cke_time_index_table(key), columns, &rows, read, error);
}

static void read_again(void *outliner, CkeRow *row)
{
    CkeTimedRow item;
    Queue *queue = read_item(outliner, row, &item) ? queue_of(outliner, &item) : NULL;
    if (queue)
        CKE_ROWS_APPEND(&queue->device->held, CkeGridRun) = run_of(outliner, &item);
}

static bool sweep_again(CkeOutliner *outliner, const CkeTimeIndex *index, CkeInterval time,
                        GError **error)
{
    while (time.start_ns < time.end_ns) {
        int64_t place = cke_time_index_place(index, time.start_ns + 1) + CHUNKS_READ_AGAIN;
        outliner->time =
            (CkeInterval){time.start_ns, MIN(time.end_ns, cke_time_index_time(index, place))};
        if (!scan_time(outliner, index, CKE_KEY_OPERATION, operation_columns, read_again, error))
            return false;
        for (guint i = 0; i < outliner->devices->len; i++) {
            Device *device = outliner->devices->pdata[i];
            device->sweep.now_ns = time.start_ns;
            sweep(outliner, device, 0);
        }
        time.start_ns = outliner->time.end_ns;
    }
    return true;
}

static bool mend(CkeOutliner *outliner, GError **error)
{
    g_autoptr(CkeTimeIndex) index = cke_time_index_read(outliner->scan, 0, error);
    const CkeSpan *missed = outliner->missed.items;
    CkeInterval window = outliner->time;
    for (uint32_t i = 0; index && i < outliner->missed.count;) {
        /* Stretches that would read the same chunks are joined. */
        CkeInterval time = {missed[i].first, missed[i].last};
        while (i < outliner->missed.count &&
               missed[i].first <= cke_time_index_widen(index, time, CKE_CHUNK_ROWS).end_ns)
            time.end_ns = missed[i++].last;
        time = cke_grid_wipe(outliner->grid, time);
        time = (CkeInterval){MAX(time.start_ns, window.start_ns), MIN(time.end_ns, window.end_ns)};
        if (!sweep_again(outliner, index, time, error))
            return false;
    }
    return index != NULL;
}

CkeOutline *cke_outliner_finish(CkeOutliner *outliner, GError **error)
{
    for (guint i = 0; i < outliner->devices->len; i++)
        sweep(outliner, outliner->devices->pdata[i], 0);
    if (outliner->missed.count > 0 && !mend(outliner, error))
        return NULL;
    CkeOutline *outline = cke_outline_new();
    for (guint i = 0; i < outliner->devices->len; i++) {
        CkeOutlineTotal *total = &((Device *)outliner->devices->pdata[i])->total;
        if (total->queues == 0)
            continue;
        cke_grid_sum_up(outliner->grid, total);
        g_array_append_val(outline->totals, *total);
    }
    cke_grid_export(outliner->grid, outline->lanes);
    cke_outline_sort(outline);
    return outline;
}

static void add_batch(CkeOutliner *outliner)
{
    cke_outliner_add(outliner, outliner->kind, outliner->batch.items, outliner->batch.count);
    outliner->batch.count = 0;
}

static void read_into_batch(void *data, CkeRow *row)
{
    CkeOutliner *outliner = data;
    CkeTimedRow item;
    if (read_item(outliner, row, &item))
        CKE_ROWS_APPEND(&outliner->batch, CkeTimedRow) = item;
    if (outliner->batch.count == CKE_OUTLINER_BATCH)
        add_batch(outliner);
}

CkeOutline *cke_outline_measure(CkeScan scan, const CkeTimeIndex *index, CkeInterval time,
                                GError **error)
{
    static const char host_columns[] = "start_ns, duration_ns, thread, NULL";
    for (CkeIndexKey key = CKE_KEY_OPERATION; key <= CKE_KEY_RANGE; key++)
        scan.rows_expected += cke_time_index_count(index, key);
    g_autoptr(CkeOutliner) outliner = cke_outliner_new(scan);
    outliner->time = time;
    if (!cke_outliner_learn(outliner, error))
        return NULL;
    CkeIndexKey last = cke_is_all_time(time) ? CKE_KEY_RANGE : CKE_KEY_OPERATION;
    for (CkeIndexKey key = CKE_KEY_OPERATION; key <= last; key++) {
        outliner->kind = cke_outline_kind_of(key);
        const char *columns = key == CKE_KEY_OPERATION ? operation_columns : host_columns;
        if (!scan_time(outliner, index, key, columns, read_into_batch, error))
            return NULL;
        add_batch(outliner);
    }
    outliner->scan.progress = (CkeProgress){0};
    return cke_outliner_finish(outliner, error);
}
