#include "schema/outline/outliner.h"

#include "schema/names.h"
#include "schema/sort.h"

#include <string.h>

enum {
    BATCH_ITEMS = 1 << 13,
    HELD_BACK = 1 << 15,     /* operations of each device */
    CHUNKS_READ_AGAIN = 256, /* at a time */
    MOST_MISSED = 1 << 12,   /* stretches; more become one */
    /* A row takes over 20 bytes, so the outline adds less than 5% to the file. */
    BYTES_AN_ITEM = 1,
};

typedef struct {
    CkeOutlineTotal total;
    CkeRows held;     /* of CkeGridItem */
    size_t left;      /* how many of those the last sweep left */
    int64_t swept_ns; /* its levels are done up to here */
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
    CkeInterval time; /* that items are clipped to */
    CkeRows batch;    /* of CkeGridItem */
    size_t item_count;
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
        *device = (Device){{id, INT64_MAX, INT64_MIN}, .swept_ns = INT64_MIN};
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

/* Reads the queues and shapes that are new. If that fails, their operations are not counted, and an
 * outline that lacks operations is never used. */
static bool learn(CkeOutliner *outliner, GError **error)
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
static Queue *queue_of(const CkeOutliner *outliner, const CkeGridItem *operation)
{
    if (operation->subject >= outliner->queues.count || operation->shape >= outliner->shapes.count)
        return NULL;
    return (Queue *)outliner->queues.items + operation->subject;
}

static CkeWork work_of(const CkeOutliner *outliner, const CkeGridItem *operation)
{
    return ((const Shape *)outliner->shapes.items)[operation->shape].work;
}

static inline void keep(const CkeOutliner *outliner, Device *device, const CkeGridItem *operation)
{
    CkeGridItem *kept = cke_rows_append(&device->held, sizeof *kept);
    *kept = *operation;
    kept->work = work_of(outliner, operation);
}

static void count(Queue *queue, const CkeGridItem *operation, CkeWork work)
{
    CkeOutlineTotal *total = &queue->device->total;
    total->queues += !queue->is_used;
    queue->is_used = true;
    total->start_ns = MIN(total->start_ns, operation->start_ns);
    total->end_ns = MAX(total->end_ns, operation->end_ns);
    if (work == CKE_WORK_TRANSFER) {
        total->transfers++;
        return;
    }
    total->kernels++;
    total->kernel_sum_ns +=
        MIN(operation->end_ns - operation->start_ns, INT64_MAX - total->kernel_sum_ns);
}

static void hold(CkeOutliner *outliner, Device *device, const CkeGridItem *operation)
{
    if (operation->start_ns < device->swept_ns) {
        /* In coarse pieces, so that the set stays small. */
        const int64_t within = (1 << 20) - 1;
        cke_span_set_add(&outliner->missed, operation->start_ns & ~within,
                         MIN(operation->end_ns, device->swept_ns) | within);
    }
    if (operation->end_ns > device->swept_ns)
        keep(outliner, device, operation);
}

/* Sweeps up to the start of the last `kept` operations, and lets go of those that end by then. */
static void sweep(CkeOutliner *outliner, Device *device, size_t kept)
{
    CkeGridItem *held = device->held.items;
    size_t swept = device->held.count - kept;
    cke_sort_by_start(held, device->held.count, sizeof *held);
    int64_t until_ns = MAX(kept ? held[swept].start_ns : INT64_MAX, device->swept_ns);
    cke_grid_sweep(outliner->grid, device->total.device, held, swept,
                   (CkeInterval){device->swept_ns, until_ns});
    device->swept_ns = until_ns;
    device->left = 0;
    for (size_t i = 0; i < swept; i++) {
        if (held[i].end_ns > until_ns)
            held[device->left++] = held[i];
    }
    if (kept > 0)
        memmove(held + device->left, held + swept, kept * sizeof *held);
    device->left += kept;
    device->held.count = (uint32_t)device->left;
}

static void digest(CkeOutliner *outliner)
{
    CkeGridItem *items = outliner->batch.items;
    cke_grid_add(outliner->grid, items, outliner->batch.count);
    for (uint32_t i = 0; i < outliner->batch.count; i++) {
        Queue *queue = items[i].kind == CKE_OUTLINE_QUEUE ? queue_of(outliner, &items[i]) : NULL;
        if (!queue)
            continue;
        count(queue, &items[i], work_of(outliner, &items[i]));
        hold(outliner, queue->device, &items[i]);
        if (queue->device->held.count >= 2 * MAX(queue->device->left, HELD_BACK))
            sweep(outliner, queue->device, HELD_BACK);
    }
    cke_span_set_settle(&outliner->missed);
    if (outliner->missed.count > MOST_MISSED) {
        CkeSpan *missed = outliner->missed.items;
        missed->last = missed[outliner->missed.count - 1].last;
        outliner->missed.count = 1;
    }
    outliner->item_count += outliner->batch.count;
    outliner->batch.count = 0;
}

void cke_outliner_digest(CkeOutliner *outliner)
{
    learn(outliner, NULL);
    digest(outliner);
}

bool cke_outliner_add(CkeOutliner *outliner, CkeOutlineKind kind, int64_t start_ns, int64_t end_ns,
                      uint32_t subject, uint32_t shape)
{
    CKE_ROWS_APPEND(&outliner->batch, CkeGridItem) =
        (CkeGridItem){start_ns, end_ns, subject, shape, (uint16_t)kind};
    return outliner->batch.count >= BATCH_ITEMS;
}

/* The columns are a start, a duration, a queue or thread, and a shape. False for a row that is
 * outside the outliner's time, by the rule of cke_selection_has(). */
static bool read_item(const CkeOutliner *outliner, CkeRow *row, CkeOutlineKind kind,
                      CkeGridItem *item)
{
    CkeInterval time = cke_row_interval(row, 0);
    CkeInterval window = outliner->time;
    *item = (CkeGridItem){MAX(time.start_ns, window.start_ns), MIN(time.end_ns, window.end_ns),
                          cke_row_size(row, 2), cke_row_size(row, 3), (uint16_t)kind};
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
    CkeGridItem item;
    Queue *queue =
        read_item(outliner, row, CKE_OUTLINE_QUEUE, &item) ? queue_of(outliner, &item) : NULL;
    if (queue)
        keep(outliner, queue->device, &item);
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
            device->swept_ns = time.start_ns;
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
    if (!learn(outliner, error))
        return NULL;
    digest(outliner);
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
    cke_grid_export(outliner->grid, outliner->item_count * BYTES_AN_ITEM, outline->lanes);
    cke_outline_sort(outline);
    return outline;
}

static void add_row(CkeOutliner *outliner, CkeRow *row, CkeOutlineKind kind)
{
    CkeGridItem item;
    if (read_item(outliner, row, kind, &item) &&
        cke_outliner_add(outliner, kind, item.start_ns, item.end_ns, item.subject, item.shape))
        digest(outliner);
}

static void read_operation(void *outliner, CkeRow *row)
{
    add_row(outliner, row, CKE_OUTLINE_QUEUE);
}

static void read_call(void *outliner, CkeRow *row)
{
    add_row(outliner, row, CKE_OUTLINE_CALLS);
}

static void read_range(void *outliner, CkeRow *row)
{
    add_row(outliner, row, CKE_OUTLINE_RANGES);
}

CkeOutline *cke_outline_measure(CkeScan scan, const CkeTimeIndex *index, CkeInterval time,
                                GError **error)
{
    static const char host_columns[] = "start_ns, duration_ns, thread, NULL";
    for (CkeIndexKey key = CKE_KEY_OPERATION; key <= CKE_KEY_RANGE; key++)
        scan.rows_expected += cke_time_index_count(index, key);
    g_autoptr(CkeOutliner) outliner = cke_outliner_new(scan);
    outliner->time = time;
    bool is_read =
        learn(outliner, error) &&
        scan_time(outliner, index, CKE_KEY_OPERATION, operation_columns, read_operation, error) &&
        (!cke_is_all_time(time) ||
         (scan_time(outliner, index, CKE_KEY_CALL, host_columns, read_call, error) &&
          scan_time(outliner, index, CKE_KEY_RANGE, host_columns, read_range, error)));
    outliner->scan.progress = (CkeProgress){0};
    return is_read ? cke_outliner_finish(outliner, error) : NULL;
}
