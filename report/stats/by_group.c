#include "report/stats/by_group.h"

#include "analysis/explain/facts/find.h"
#include "analysis/range_names.h"
#include "analysis/stats/groups.h"

/* For a figure of transfers, which some recordings do not see. */
static int64_t if_seen(const CkeDevice *device, int64_t figure)
{
    return device->flags & CKE_DEVICE_NO_TRANSFERS ? CKE_UNKNOWN : figure;
}

static int64_t pid_of(const CkeTrace *trace, uint32_t queue)
{
    int64_t pid = trace->processes[trace->queues[queue].process].pid;
    return pid ? pid : CKE_UNKNOWN;
}

/* clang-format off */
#define DEVICE_COLUMNS(COLUMN) \
    COLUMN("id", "device", INTEGER, 0, device->id) \
    COLUMN("name", "name", TEXT, 6, cke_unless_empty(device->name)) \
    COLUMN("api", NULL, TEXT, 0, cke_unless_empty(device->api)) \
    COLUMN("host", NULL, TEXT, 0, cke_unless_empty(device->host)) \
    COLUMN("kernels", "kernels", INTEGER, 0, overlap->kernels) \
    COLUMN("transfers", "transfers", INTEGER, 5, if_seen(device, overlap->transfers)) \
    COLUMN("queues", "queues", INTEGER, 4, overlap->queues) \
    COLUMN("span_ns", "span", DURATION, 0, overlap->span_ns) \
    COLUMN("busy_ns", NULL, DURATION, 0, overlap->busy_ns) \
    COLUMN("idle_percent", "idle", PERCENT, 1, \
           cke_percent(overlap->span_ns - overlap->busy_ns, overlap->span_ns)) \
    COLUMN("kernel_sum_ns", NULL, DURATION, 0, overlap->kernel_sum_ns) \
    COLUMN("kernel_busy_ns", NULL, DURATION, 0, overlap->kernel_busy_ns) \
    COLUMN("kernel_overlap_ns", NULL, DURATION, 0, overlap->kernel_overlap_ns) \
    COLUMN("overlap_percent", "overlap", PERCENT, 0, \
           cke_percent(overlap->kernel_overlap_ns, overlap->kernel_busy_ns)) \
    COLUMN("max_concurrent_kernels", "peak", INTEGER, 0, overlap->max_concurrent_kernels) \
    COLUMN("transfer_busy_ns", NULL, DURATION, 0, if_seen(device, overlap->transfer_busy_ns)) \
    COLUMN("transfer_hidden_ns", NULL, DURATION, 0, if_seen(device, overlap->transfer_hidden_ns)) \
    COLUMN("transfer_hidden_percent", "transfers hidden", PERCENT, 3, \
           cke_percent(overlap->transfer_hidden_ns, overlap->transfer_busy_ns)) \
    COLUMN("comm_busy_ns", NULL, DURATION, 0, overlap->comm_busy_ns) \
    COLUMN("comm_hidden_ns", NULL, DURATION, 0, overlap->comm_hidden_ns) \
    COLUMN("comm_hidden_percent", "comm hidden", PERCENT, 2, \
           cke_percent(overlap->comm_hidden_ns, overlap->comm_busy_ns))
/* clang-format on */

CkeTable *cke_stats_device_table_new(void)
{
    return CKE_TABLE_NEW(DEVICE_COLUMNS, 0);
}

void cke_stats_device_table_add(CkeTable *table, const CkeDevice *device, const CkeOverlap *overlap)
{
    CKE_TABLE_ADD(table, DEVICE_COLUMNS);
}

CkeTable *cke_stats_by_device(const CkeSelection *selection)
{
    CkeTable *table = cke_stats_device_table_new();
    for (uint32_t i = 0; (i = cke_selection_next_device(selection, i)) != CKE_NONE; i++) {
        g_auto(CkeOverlap) overlap = cke_overlap_measure(selection, i);
        cke_stats_device_table_add(table, &selection->trace->devices[i], &overlap);
    }
    return table;
}

/* clang-format off */
#define QUEUE_COLUMNS(COLUMN) \
    COLUMN("device", "device", INTEGER, 0, device->id) \
    COLUMN("queue", NULL, INTEGER, 0, row->queue) \
    COLUMN("name", "queue", TEXT, 0, trace->queues[row->queue].name) \
    COLUMN("pid", "pid", INTEGER, 2, pid_of(trace, row->queue)) \
    COLUMN("kernels", "kernels", INTEGER, 0, row->tally.kernels) \
    COLUMN("transfers", "transfers", INTEGER, 1, if_seen(device, row->tally.transfers)) \
    COLUMN("span_ns", NULL, DURATION, 0, row->tally.span_ns) \
    COLUMN("busy_ns", "busy", DURATION, 0, row->tally.busy_ns) \
    COLUMN("busy_percent", "of span", PERCENT, 4, \
           cke_percent(row->tally.busy_ns, row->device_span_ns)) \
    COLUMN("kernel_sum_ns", "kernel time", DURATION, 5, row->tally.kernel_sum_ns) \
    COLUMN("overlapped_ns", NULL, DURATION, 0, row->overlapped_ns) \
    COLUMN("overlapped_percent", "overlapped", PERCENT, 0, \
           cke_percent(row->overlapped_ns, row->tally.kernel_sum_ns)) \
    COLUMN("max_concurrent_kernels", "peak", INTEGER, 6, row->tally.max_concurrent_kernels) \
    COLUMN("median_delay_ns", "delay", DURATION, 3, row->median_delay_ns)
/* clang-format on */

CkeTable *cke_stats_by_queue(const CkeSelection *selection)
{
    const CkeTrace *trace = selection->trace;
    CkeTable *table = CKE_TABLE_NEW(QUEUE_COLUMNS, 1);
    for (uint32_t i = 0; (i = cke_selection_next_device(selection, i)) != CKE_NONE; i++) {
        const CkeDevice *device = &trace->devices[i];
        g_autoptr(GArray) rows = cke_queue_stats_measure(selection, i);
        for (guint j = 0; j < rows->len; j++) {
            const CkeQueueStats *row = &g_array_index(rows, CkeQueueStats, j);
            CKE_TABLE_ADD(table, QUEUE_COLUMNS);
        }
    }
    return table;
}

/* clang-format off */
#define KERNEL_COLUMNS(COLUMN) \
    COLUMN("device", "device", INTEGER, 0, device->id) \
    COLUMN("name", "kernel", NAME, 0, trace->strings[row->name]) \
    COLUMN("count", "count", INTEGER, 0, row->count) \
    COLUMN("total_ns", "total", DURATION, 0, row->total_ns) \
    COLUMN("total_percent", "share", PERCENT, 5, cke_percent(row->total_ns, row->all_kernels_ns)) \
    COLUMN("min_ns", "min", DURATION, 4, row->min_ns) \
    COLUMN("median_ns", "median", DURATION, 0, row->median_ns) \
    COLUMN("p95_ns", "p95", DURATION, 2, row->p95_ns) \
    COLUMN("max_ns", "max", DURATION, 3, row->max_ns) \
    COLUMN("median_delay_ns", "delay", DURATION, 1, row->median_delay_ns) \
    COLUMN("overlapped_ns", NULL, DURATION, 0, row->overlapped_ns) \
    COLUMN("overlapped_percent", "overlapped", PERCENT, 0, \
           cke_percent(row->overlapped_ns, row->total_ns)) \
    COLUMN("estimated_probe_percent", "probe (est.)", PERCENT, 0, \
           cke_ratio(100 * row->probe_ns, (double)row->total_ns))
/* clang-format on */

CkeTable *cke_stats_by_kernel(const CkeSelection *selection)
{
    const CkeTrace *trace = selection->trace;
    CkeTable *table = CKE_TABLE_NEW(KERNEL_COLUMNS, 1);
    for (uint32_t i = 0; (i = cke_selection_next_device(selection, i)) != CKE_NONE; i++) {
        const CkeDevice *device = &trace->devices[i];
        g_autoptr(GArray) rows = cke_kernel_stats_measure(selection, i);
        for (guint j = 0; j < rows->len; j++) {
            const CkeKernelStats *row = &g_array_index(rows, CkeKernelStats, j);
            CKE_TABLE_ADD(table, KERNEL_COLUMNS);
        }
    }
    cke_table_sort(table, cke_table_column(table, "total_ns"), true);
    cke_table_sort(table, cke_table_column(table, "device"), false);
    return table;
}

/* clang-format off */
#define RANGE_COLUMNS(COLUMN) \
    COLUMN("device", "device", INTEGER, 0, device->id) \
    COLUMN("name", "range", TEXT, 0, name) \
    COLUMN("count", "count", INTEGER, 1, row->instances) \
    COLUMN("kernels", "kernels", INTEGER, 0, row->tally.kernels) \
    COLUMN("transfers", "transfers", INTEGER, 3, if_seen(device, row->tally.transfers)) \
    COLUMN("span_ns", "span", DURATION, 2, row->tally.span_ns) \
    COLUMN("busy_ns", "busy", DURATION, 0, row->tally.busy_ns) \
    COLUMN("kernel_sum_ns", "kernel time", DURATION, 4, row->tally.kernel_sum_ns) \
    COLUMN("kernel_busy_ns", NULL, DURATION, 0, row->tally.kernel_busy_ns) \
    COLUMN("kernel_overlap_ns", NULL, DURATION, 0, row->tally.kernel_overlap_ns) \
    COLUMN("overlap_percent", "overlap", PERCENT, 0, \
           cke_percent(row->tally.kernel_overlap_ns, row->tally.kernel_busy_ns)) \
    COLUMN("max_concurrent_kernels", "peak", INTEGER, 0, row->tally.max_concurrent_kernels)
/* clang-format on */

CkeTable *cke_stats_by_range(const CkeSelection *selection)
{
    const CkeTrace *trace = selection->trace;
    CkeTable *table = CKE_TABLE_NEW(RANGE_COLUMNS, 1);
    g_auto(CkeOpenRanges) open = {0};
    if (!cke_open_ranges_find(trace, NULL, &open)) {
        G_STATIC_ASSERT(CKE_OPEN_RANGE_LIMIT == 1000);
        cke_table_refuse(table, "more than 1,000 ranges of different names are open at once on "
                                "one thread, which is beyond this table's limit; ask for one "
                                "with `ckeprof stats --range NAME`");
        return table;
    }
    for (uint32_t i = 0; (i = cke_selection_next_device(selection, i)) != CKE_NONE; i++) {
        const CkeDevice *device = &trace->devices[i];
        g_autoptr(GArray) rows = cke_range_stats_measure(selection, i, &open);
        for (guint j = 0; j < rows->len; j++) {
            const CkeRangeStats *row = &g_array_index(rows, CkeRangeStats, j);
            const char *whole = trace->strings[row->name];
            g_autofree char *name = g_strndup(whole, cke_range_name_length(whole));
            CKE_TABLE_ADD(table, RANGE_COLUMNS);
        }
    }
    cke_table_sort(table, cke_table_column(table, "busy_ns"), true);
    cke_table_sort(table, cke_table_column(table, "device"), false);
    return table;
}

/* clang-format off */
#define CAPTURE_COLUMNS(COLUMN) \
    COLUMN("device", "device", INTEGER, 0, device->id) \
    COLUMN("capture", "capture", INTEGER, 0, (int64_t)row->capture + 1) \
    COLUMN("start_ns", NULL, DURATION, 0, trace->captures[row->capture].start_ns) \
    COLUMN("from_ns", "began at", DURATION, 4, \
           MAX(trace->captures[row->capture].start_ns - origin_ns, 0)) \
    COLUMN("kernels", "kernels", INTEGER, 0, row->tally.kernels) \
    COLUMN("transfers", "transfers", INTEGER, 2, if_seen(device, row->tally.transfers)) \
    COLUMN("span_ns", "span", DURATION, 0, row->tally.span_ns) \
    COLUMN("busy_ns", NULL, DURATION, 0, row->tally.busy_ns) \
    COLUMN("idle_percent", "idle", PERCENT, 1, \
           cke_percent(row->tally.span_ns - row->tally.busy_ns, row->tally.span_ns)) \
    COLUMN("kernel_sum_ns", "kernel time", DURATION, 3, row->tally.kernel_sum_ns) \
    COLUMN("kernel_busy_ns", NULL, DURATION, 0, row->tally.kernel_busy_ns) \
    COLUMN("kernel_overlap_ns", NULL, DURATION, 0, row->tally.kernel_overlap_ns) \
    COLUMN("overlap_percent", "overlap", PERCENT, 0, \
           cke_percent(row->tally.kernel_overlap_ns, row->tally.kernel_busy_ns)) \
    COLUMN("max_concurrent_kernels", "peak", INTEGER, 0, row->tally.max_concurrent_kernels)
/* clang-format on */

CkeTable *cke_stats_by_capture(const CkeSelection *selection)
{
    const CkeTrace *trace = selection->trace;
    int64_t origin_ns = cke_trace_span(trace).start_ns;
    CkeTable *table = CKE_TABLE_NEW(CAPTURE_COLUMNS, 1);
    for (uint32_t i = 0; (i = cke_selection_next_device(selection, i)) != CKE_NONE; i++) {
        const CkeDevice *device = &trace->devices[i];
        g_autoptr(GArray) rows = cke_capture_stats_measure(selection, i);
        for (guint j = 0; j < rows->len; j++) {
            const CkeCaptureStats *row = &g_array_index(rows, CkeCaptureStats, j);
            CKE_TABLE_ADD(table, CAPTURE_COLUMNS);
        }
    }
    return table;
}

/* clang-format off */
#define STEP_COLUMNS(COLUMN) \
    COLUMN("device", "device", INTEGER, 0, device->id) \
    COLUMN("step", "step", INTEGER, 0, row->number) \
    COLUMN("phase", "phase", TEXT, 0, phases[row->phase]) \
    COLUMN("start_ns", NULL, DURATION, 0, row->time.start_ns) \
    COLUMN("step_ns", "time", DURATION, 0, row->length_ns) \
    COLUMN("kernels", "kernels", INTEGER, 0, row->tally.kernels) \
    COLUMN("transfers", "transfers", INTEGER, 2, if_seen(device, row->tally.transfers)) \
    COLUMN("busy_ns", "busy", DURATION, 0, row->tally.busy_ns) \
    COLUMN("idle_ns", "idle", DURATION, 1, row->length_ns - row->tally.busy_ns) \
    COLUMN("kernel_sum_ns", "kernel time", DURATION, 3, row->tally.kernel_sum_ns) \
    COLUMN("kernel_busy_ns", NULL, DURATION, 0, row->tally.kernel_busy_ns) \
    COLUMN("kernel_overlap_ns", NULL, DURATION, 0, row->tally.kernel_overlap_ns) \
    COLUMN("overlap_percent", "overlap", PERCENT, 0, \
           cke_percent(row->tally.kernel_overlap_ns, row->tally.kernel_busy_ns)) \
    COLUMN("max_concurrent_kernels", "peak", INTEGER, 0, row->tally.max_concurrent_kernels)
/* clang-format on */

CkeTable *cke_stats_by_step(const CkeSelection *selection)
{
    const CkeTrace *trace = selection->trace;
    CkeTable *table = CKE_TABLE_NEW(STEP_COLUMNS, 1);
    static const char *const phases[] = {"start-up", "lead-in", "steady", "tail"};
    g_autoptr(CkeFacts) facts = cke_facts_find(trace, (CkeProgress){0});
    for (uint32_t i = 0; (i = cke_selection_next_device(selection, i)) != CKE_NONE; i++) {
        const CkeDevice *device = &trace->devices[i];
        g_autoptr(GArray) rows = cke_step_stats_measure(selection, i, facts);
        for (guint j = 0; j < rows->len; j++) {
            const CkeStepStats *row = &g_array_index(rows, CkeStepStats, j);
            CKE_TABLE_ADD(table, STEP_COLUMNS);
        }
    }
    return table;
}
