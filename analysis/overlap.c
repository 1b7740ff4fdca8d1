#include "analysis/overlap.h"

#include "analysis/sweep.h"

static CkeWork work_of(const CkeTrace *trace, const CkeOperation *operation)
{
    if (operation->kind != CKE_KIND_KERNEL)
        return CKE_WORK_TRANSFER;
    return trace->shapes[operation->shape].flags & CKE_SHAPE_COMMUNICATION ? CKE_WORK_COMMUNICATION
                                                                           : CKE_WORK_COMPUTE;
}

/* The sweep only sorts time by level and by which kinds of work ran. The figures follow from that.
 */
typedef struct {
    GArray *levels;
    int64_t mixes_ns[CKE_MIX_COUNT];
} Times;

static void add_time(Times *times, const int64_t *running, int64_t ns)
{
    int64_t kernels = running[CKE_WORK_COMPUTE] + running[CKE_WORK_COMMUNICATION];
    if (kernels >= times->levels->len)
        g_array_set_size(times->levels, kernels + 1);
    g_array_index(times->levels, int64_t, kernels) += ns;
    times->mixes_ns[cke_mix_of(running)] += ns;
}

static void add_mixes(CkeOverlap *overlap, const int64_t *mixes_ns)
{
    for (size_t mix = 0; mix < CKE_MIX_COUNT; mix++) {
        int64_t ns = mixes_ns[mix];
        bool compute = mix & 1 << CKE_WORK_COMPUTE;
        bool communication = mix & 1 << CKE_WORK_COMMUNICATION;
        bool transfer = mix & 1 << CKE_WORK_TRANSFER;
        overlap->span_ns += ns;
        overlap->busy_ns += mix ? ns : 0;
        overlap->kernel_busy_ns += compute || communication ? ns : 0;
        overlap->transfer_busy_ns += transfer ? ns : 0;
        overlap->transfer_hidden_ns += transfer && (compute || communication) ? ns : 0;
        overlap->comm_busy_ns += communication ? ns : 0;
        overlap->comm_hidden_ns += communication && compute ? ns : 0;
    }
}

/* Takes over the levels. */
static void add_up(CkeOverlap *overlap, Times *times)
{
    add_mixes(overlap, times->mixes_ns);
    overlap->max_concurrent_kernels = times->levels->len - 1;
    overlap->levels_ns = (int64_t *)g_array_free(g_steal_pointer(&times->levels), false);
    for (int64_t level = 2; level <= overlap->max_concurrent_kernels; level++)
        overlap->kernel_overlap_ns += overlap->levels_ns[level];
}

static void add_operation(CkeOverlap *overlap, CkeWork work, CkeInterval interval)
{
    if (work == CKE_WORK_TRANSFER) {
        overlap->transfers++;
        return;
    }
    overlap->kernels++;
    overlap->kernel_sum_ns =
        cke_saturating_add(overlap->kernel_sum_ns, interval.end_ns - interval.start_ns);
}

CkeOverlap cke_overlap_measure(const CkeSelection *selection, uint32_t device)
{
    const CkeTrace *trace = selection->trace;
    g_autofree bool *queue_seen = g_new0(bool, trace->queue_count);
    Times times = {.levels = g_array_set_size(g_array_new(false, true, sizeof(int64_t)), 1)};
    int64_t running[CKE_WORK_COUNT] = {0};

    g_auto(CkeSweep) sweep = cke_sweep_begin(selection, device);
    CkeOverlap overlap = {.start_ns = sweep.time_ns};
    uint32_t breaks = CKE_NONE;
    for (CkeEdge edge; cke_sweep_next(&sweep, &edge);) {
        overlap.breaks += edge.breaks > breaks;
        breaks = edge.breaks;
        if (edge.elapsed_ns > 0)
            add_time(&times, running, edge.elapsed_ns);
        const CkeOperation *operation = &trace->operations[edge.operation];
        CkeWork work = work_of(trace, operation);
        running[work] += edge.starts ? 1 : -1;
        if (edge.starts) {
            add_operation(&overlap, work, cke_selection_clip(selection, edge.operation));
            overlap.queues += !queue_seen[operation->queue];
            queue_seen[operation->queue] = true;
        }
    }
    add_up(&overlap, &times);
    return overlap;
}

CkeOverlap cke_overlap_of_outline(const CkeOutline *outline, const CkeTrace *trace, uint32_t device)
{
    const CkeOutlineTotal *total = cke_outline_total(outline, trace->devices[device].id);
    if (!total)
        return (CkeOverlap){0};
    CkeOverlap overlap = {.kernels = total->kernels,
                          .transfers = total->transfers,
                          .queues = total->queues,
                          .start_ns = total->start_ns,
                          .kernel_sum_ns = total->kernel_sum_ns,
                          .kernel_overlap_ns = total->kernel_overlap_ns,
                          .max_concurrent_kernels = total->max_concurrent_kernels};
    add_mixes(&overlap, total->mixes_ns);
    /* A device's own breaks are known only with all of its operations. The host's are near them. */
    CkeBreaks breaks = cke_breaks_of(trace, CKE_NONE);
    CkeInterval span = {total->start_ns, total->end_ns};
    overlap.breaks =
        cke_breaks_before(breaks, span.end_ns) - cke_breaks_before(breaks, span.start_ns);
    if (overlap.breaks > 0)
        overlap.span_ns = MAX(cke_breaks_recorded_ns(breaks, span), overlap.busy_ns);
    return overlap;
}

void cke_overlap_clear(CkeOverlap *overlap)
{
    g_clear_pointer(&overlap->levels_ns, g_free);
}

/* Takes the operation that starts first among the devices' `upcoming` ones; CKE_NONE at the end. */
static uint32_t take_earliest(const CkeSelection *selection, uint32_t *upcoming, uint32_t *device)
{
    const CkeOperation *operations = selection->trace->operations;
    uint32_t earliest = CKE_NONE;
    for (uint32_t i = 0; i < selection->trace->device_count; i++) {
        if (upcoming[i] == CKE_NONE)
            continue;
        if (earliest == CKE_NONE ||
            operations[upcoming[i]].start_ns < operations[earliest].start_ns) {
            earliest = upcoming[i];
            *device = i;
        }
    }
    if (earliest != CKE_NONE)
        upcoming[*device] = cke_selection_next(selection, *device, earliest + 1);
    return earliest;
}

int64_t cke_overlap_between_devices(const CkeSelection *selection)
{
    const CkeTrace *trace = selection->trace;
    if (trace->device_count < 2)
        return 0;
    g_autofree uint32_t *upcoming = g_new(uint32_t, trace->device_count);
    for (uint32_t i = 0; i < trace->device_count; i++)
        upcoming[i] = cke_selection_next(selection, i, 0);

    /* The leader is the device that is busy until latest so far. A kernel of any other device
     * overlaps it until then. */
    uint32_t leader = CKE_NONE;
    int64_t leader_until_ns = INT64_MIN;
    int64_t counted_until_ns = INT64_MIN;
    int64_t total_ns = 0;
    uint32_t device = 0;
    for (uint32_t i = 0; (i = take_earliest(selection, upcoming, &device)) != CKE_NONE;) {
        if (trace->operations[i].kind != CKE_KIND_KERNEL)
            continue;
        CkeInterval kernel = cke_selection_clip(selection, i);
        CkeInterval shared = {MAX(kernel.start_ns, counted_until_ns),
                              MIN(kernel.end_ns, leader_until_ns)};
        if (device != leader && shared.end_ns > shared.start_ns) {
            total_ns += shared.end_ns - shared.start_ns;
            counted_until_ns = shared.end_ns;
        }
        if (kernel.end_ns > leader_until_ns) {
            leader = device;
            leader_until_ns = kernel.end_ns;
        }
    }
    return total_ns;
}
