#include "analysis/explain/findings.h"

#include "analysis/occupancy.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* A cause matters when its waits, or its gain, come to one part in this many of the span. */
    NOTABLE_PARTS = 20,
    /* The same for unexplained waits where kernels overlap well, as noise should not be reported.
     */
    NOISE_PARTS = 4,
    /* A finding is proven when at most one part in this many of its waiting is only likely. */
    DOUBT_PARTS = 5,
    /* Fewer late launches than this make no pattern, */
    LEAST_LATE_LAUNCHES = 8,
    /* and are what any warm-up costs, unless calls held the host for this long in all, */
    LEAST_HOST_WAIT_NS = 100000,
    /* or it took this long over each. */
    SLOW_LAUNCH_NS = 200000,
};

static CkeSelection selection_of(const CkeGraph *graph)
{
    return graph->options->selection ? *graph->options->selection : cke_selection_all(graph->trace);
}

/* The default stream's own operations are what the others wait for, and no victims. Nor is it a
 * fault to wait for one's data. */
static CkeCause counted_cause(const CkeGraph *graph, uint32_t index)
{
    const CkeOperation *operations = graph->trace->operations;
    const CkeWait *wait = &graph->waits[index];
    if (wait->cause == CKE_CAUSE_DEFAULT_STREAM &&
        graph->trace->queues[operations[index].queue].flags & CKE_QUEUE_DEFAULT)
        return CKE_CAUSE_NONE;
    if (wait->cause == CKE_CAUSE_SAME_QUEUE && wait->blocker_kind == CKE_BLOCKER_OPERATION &&
        cke_is_data_flow(&operations[wait->blocker], &operations[index]))
        return CKE_CAUSE_NONE;
    return wait->cause;
}

static int compare_waiters(const void *first, const void *second)
{
    const CkeWaiters *one = first;
    const CkeWaiters *other = second;
    if (one->waited_ns != other->waited_ns)
        return one->waited_ns < other->waited_ns ? 1 : -1;
    return one->name < other->name ? -1 : 1;
}

static void name_waiters(const CkeGraph *graph, uint32_t device, CkeFinding *finding)
{
    const CkeTrace *trace = graph->trace;
    CkeSelection selection = selection_of(graph);
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) names = g_array_new(FALSE, TRUE, sizeof(CkeWaiters));
    uint32_t worst_blocker = cke_wait_blocker_name(trace, &graph->waits[finding->worst_operation]);
    for (uint32_t i = 0; (i = cke_selection_next(&selection, device, i)) != CKE_NONE; i++) {
        if (counted_cause(graph, i) != finding->cause)
            continue;
        finding->several_blockers |=
            cke_wait_blocker_name(trace, &graph->waits[i]) != worst_blocker;
        uint32_t name = trace->shapes[trace->operations[i].shape].name;
        guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, GUINT_TO_POINTER(name)));
        if (!place) {
            place = g_array_set_size(names, names->len + 1)->len;
            g_hash_table_insert(places, GUINT_TO_POINTER(name), GUINT_TO_POINTER(place));
        }
        CkeWaiters *waiters = &g_array_index(names, CkeWaiters, place - 1);
        *waiters = (CkeWaiters){name, waiters->operations + 1,
                                cke_saturating_add(waiters->waited_ns, graph->waits[i].waited_ns)};
    }
    g_array_sort(names, compare_waiters);
    finding->name_count = MIN(names->len, CKE_FINDING_MOST_NAMES);
    memcpy(finding->names, names->data, finding->name_count * sizeof(CkeWaiters));
}

/* A thread without ranges of its own works for one that has: PyTorch's backward pass does. */
static uint32_t innermost_range(const CkeTrace *trace, const CkeCall *call)
{
    uint32_t own = CKE_NONE;
    uint32_t other = CKE_NONE;
    for (uint32_t i = 0; i < trace->range_count && trace->ranges[i].start_ns <= call->start_ns;
         i++) {
        const CkeRange *range = &trace->ranges[i];
        if (range->end_ns <= call->start_ns ||
            trace->threads[range->thread].process != trace->threads[call->thread].process)
            continue;
        uint32_t *found = range->thread == call->thread ? &own : &other;
        if (*found == CKE_NONE || range->end_ns <= trace->ranges[*found].end_ns)
            *found = i;
    }
    return own != CKE_NONE ? own : other;
}

static void locate_worst(const CkeGraph *graph, uint32_t device, CkeFinding *finding)
{
    const CkeTrace *trace = graph->trace;
    const CkeOperation *operation = &trace->operations[finding->worst_operation];
    const CkeWait *wait = &graph->waits[finding->worst_operation];
    int64_t first_ns = graph->devices[device].span.start_ns;
    int64_t from_ns = operation->start_ns - MIN(wait->waited_ns, operation->start_ns - first_ns);
    if (wait->blocker_kind == CKE_BLOCKER_OPERATION)
        from_ns = MIN(from_ns, trace->operations[wait->blocker].start_ns);
    else if (wait->blocker_kind == CKE_BLOCKER_CALL)
        from_ns = MIN(from_ns, MAX(trace->calls[wait->blocker].start_ns, first_ns));
    finding->worst_interval = (CkeInterval){from_ns, operation->end_ns};

    /* The place to fix is the call that held the host, if there is one. */
    uint32_t call = wait->blocker_kind == CKE_BLOCKER_CALL ? wait->blocker : operation->call;
    finding->worst_thread = call == CKE_NONE ? CKE_NONE : trace->calls[call].thread;
    finding->worst_range =
        call == CKE_NONE ? CKE_NONE : innermost_range(trace, &trace->calls[call]);

    CkeResource resource = graph->steps[finding->worst_operation].resource;
    if (finding->cause == CKE_CAUSE_DEVICE_FULL && resource != CKE_RESOURCE_COUNT)
        finding->resource = cke_resource_name(&trace->devices[device], resource);
}

static void tally(const CkeGraph *graph, uint32_t device, CkeFinding *findings)
{
    CkeSelection selection = selection_of(graph);
    int64_t doubted_ns[CKE_CAUSE_COUNT] = {0};
    for (uint32_t i = 0; (i = cke_selection_next(&selection, device, i)) != CKE_NONE; i++) {
        const CkeWait *wait = &graph->waits[i];
        CkeCause cause = counted_cause(graph, i);
        CkeFinding *finding = &findings[cause];
        if (!finding->operations++ ||
            wait->waited_ns > graph->waits[finding->worst_operation].waited_ns)
            finding->worst_operation = i;
        finding->transfers += graph->trace->operations[i].kind != CKE_KIND_KERNEL;
        finding->waited_ns = cke_saturating_add(finding->waited_ns, wait->waited_ns);
        if (!wait->proven)
            doubted_ns[cause] = cke_saturating_add(doubted_ns[cause], wait->waited_ns);
    }
    for (CkeCause cause = 0; cause < CKE_CAUSE_COUNT; cause++) {
        findings[cause].cause = cause;
        findings[cause].proven =
            doubted_ns[cause] < MAX(findings[cause].waited_ns / DOUBT_PARTS, 1);
    }
}

/* One pause, as between a warm-up and the work, is no slow rate of launches. */
static bool is_one_pause(const CkeGraph *graph, const CkeFinding *finding, int64_t span_ns)
{
    return finding->cause == CKE_CAUSE_LAUNCH_BOUND &&
           finding->waited_ns - graph->waits[finding->worst_operation].waited_ns <
               span_ns / NOTABLE_PARTS;
}

static bool is_warm_up(const CkeGraph *graph, const CkeDeviceExplanation *device,
                       const CkeFinding *finding)
{
    if (finding->operations >= LEAST_LATE_LAUNCHES)
        return false;
    if (finding->cause == CKE_CAUSE_LAUNCH_BOUND)
        return device->well_overlapped || finding->waited_ns / finding->operations < SLOW_LAUNCH_NS;
    return graph->waits[finding->worst_operation].blocker_kind == CKE_BLOCKER_CALL &&
           finding->waited_ns < LEAST_HOST_WAIT_NS;
}

static bool is_notable(const CkeGraph *graph, const CkeDeviceExplanation *device,
                       const CkeFinding *finding, int64_t span_ns)
{
    bool noise = finding->cause == CKE_CAUSE_UNEXPLAINED && device->well_overlapped;
    return finding->waited_ns > 0 &&
           finding->waited_ns >= span_ns / (noise ? NOISE_PARTS : NOTABLE_PARTS) &&
           !is_warm_up(graph, device, finding);
}

void cke_findings_gather(const CkeGraph *graph, CkeDeviceExplanation *device)
{
    CkeSelection selection = selection_of(graph);
    g_auto(CkeOverlap) selected = cke_overlap_measure(&selection, device->device);
    device->well_overlapped = selected.kernel_overlap_ns > 0 &&
                              selected.kernel_overlap_ns >= selected.kernel_busy_ns / 2 &&
                              device->sliced_ns < selected.kernel_overlap_ns / 2;

    CkeFinding all[CKE_CAUSE_COUNT] = {0};
    tally(graph, device->device, all);
    device->findings = g_new(CkeFinding, CKE_CAUSE_COUNT);
    const CkeFinding *pause = NULL;
    for (CkeCause cause = CKE_CAUSE_NONE + 1; cause < CKE_CAUSE_COUNT; cause++) {
        all[cause].predicted_span_ns = device->span_ns;
        if (!is_notable(graph, device, &all[cause], selected.span_ns))
            continue;
        if (is_one_pause(graph, &all[cause], selected.span_ns))
            pause = &all[cause];
        else
            device->findings[device->finding_count++] = all[cause];
    }
    if (pause && !device->finding_count && !device->well_overlapped)
        device->findings[device->finding_count++] = *pause;
}

static bool is_advice(const CkeGraph *graph, const CkeDeviceExplanation *device,
                      const CkeFinding *finding)
{
    int64_t gain_ns = device->span_ns - finding->predicted_span_ns;
    bool gains = gain_ns > 0 && gain_ns >= MIN(device->span_ns, finding->waited_ns) / NOTABLE_PARTS;
    const CkeOperation *worst = &graph->trace->operations[finding->worst_operation];
    switch (finding->cause) {
    case CKE_CAUSE_SAME_QUEUE:
    case CKE_CAUSE_GRAPH_ORDER: {
        /* This order is usually meant. Without sizes, there is no prediction to judge it by. */
        CkeOccupancy occupancy = cke_occupancy_of(&graph->trace->devices[device->device],
                                                  &graph->trace->shapes[worst->shape]);
        bool unsized = worst->kind == CKE_KIND_KERNEL && !occupancy.blocks_per_sm;
        return !device->well_overlapped &&
               (gains || unsized || finding->cause == CKE_CAUSE_GRAPH_ORDER);
    }
    case CKE_CAUSE_DEVICE_FULL:
    case CKE_CAUSE_UNEXPLAINED:
        return true;
    default:
        return gains || !device->well_overlapped;
    }
}

static int compare_findings(const void *first, const void *second)
{
    const CkeFinding *one = first;
    const CkeFinding *other = second;
    int last = (one->cause == CKE_CAUSE_SAME_QUEUE) - (other->cause == CKE_CAUSE_SAME_QUEUE);
    if (last)
        return last;
    if (one->predicted_span_ns != other->predicted_span_ns)
        return one->predicted_span_ns < other->predicted_span_ns ? -1 : 1;
    if (one->waited_ns != other->waited_ns)
        return one->waited_ns > other->waited_ns ? -1 : 1;
    return (int)one->cause - (int)other->cause;
}

void cke_findings_rank(const CkeGraph *graph, CkeDeviceExplanation *device)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < device->finding_count; i++) {
        CkeFinding *finding = &device->findings[i];
        if (!is_advice(graph, device, finding))
            continue;
        name_waiters(graph, device->device, finding);
        locate_worst(graph, device->device, finding);
        device->findings[kept++] = *finding;
    }
    device->finding_count = kept;
    qsort(device->findings, kept, sizeof *device->findings, compare_findings);
}
