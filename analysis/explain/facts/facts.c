#include "analysis/explain/facts/facts.h"

#include "analysis/occupancy.h"

/* Launches that waited, or did something else too, say nothing of the host's speed. Without
 * others, a launch is taken to be as short as a handover. */
static double median_launch_ns(const CkeTrace *trace, const CkeDevice *device)
{
    enum {
        BINS = 1000
    };
    uint32_t counts[BINS] = {0};
    uint32_t all = 0;
    double bin_ns = CKE_SLOW_CALL_NS / BINS;
    for (uint32_t i = 0; i < device->operation_count; i++) {
        const CkeOperation *operation = &trace->operations[device->first_operation + i];
        if (operation->kind != CKE_KIND_KERNEL || operation->call == CKE_NONE)
            continue;
        const CkeCall *call = &trace->calls[operation->call];
        double bin = (double)(call->end_ns - call->start_ns) / bin_ns;
        if (bin < BINS) {
            counts[(int)bin]++;
            all++;
        }
    }
    if (all == 0)
        return CKE_HANDOVER_NS;
    int bin = 0;
    for (uint32_t below = 0; bin < BINS && (below += counts[bin]) <= all / 2;)
        bin++;
    return bin * bin_ns;
}

static void model_device(const CkeTrace *trace, const CkeDevice *device, CkeDeviceModel *model)
{
    model->slack_ns =
        (int64_t)(device->flags & CKE_DEVICE_CPU ? CKE_CPU_SLACK_NS : CKE_GPU_SLACK_NS);
    if (!device->operation_count)
        return;
    model->launch_ns = median_launch_ns(trace, device);
    const CkeOperation *operations = &trace->operations[device->first_operation];
    model->span = (CkeInterval){operations[0].start_ns, operations[0].end_ns};
    for (uint32_t i = 1; i < device->operation_count; i++)
        model->span.end_ns = MAX(model->span.end_ns, operations[i].end_ns);
}

static void index_overheads(CkeFacts *facts)
{
    for (uint32_t i = 0; i < facts->trace->overhead_count; i++) {
        const CkeOverhead *overhead = &facts->trace->overheads[i];
        CkeInterval time = {overhead->start_ns, overhead->end_ns};
        if (overhead->kind == CKE_OVERHEAD_TRACER) {
            if (overhead->thread != CKE_NONE)
                cke_intervals_add(facts->stalls, overhead->thread, time, 0);
        } else if (overhead->call != CKE_NONE) {
            int64_t sum_ns = cke_saturating_add(cke_facts_load_ns(facts, overhead->call),
                                                MAX(cke_length_ns(time), 1));
            g_hash_table_insert(facts->load_ns, GUINT_TO_POINTER(overhead->call),
                                g_memdup2(&sum_ns, sizeof sum_ns));
        }
    }
}

/* Faults on the devices come first, by device, and then those on the host, by process. */
static void index_faults(CkeFacts *facts)
{
    const CkeTrace *trace = facts->trace;
    for (uint32_t i = 0; i < trace->migration_count; i++) {
        const CkeMigration *moved = &trace->migrations[i];
        size_t list = moved->flags & CKE_MIGRATION_TO_HOST ? trace->device_count + moved->process
                                                           : moved->device;
        if (!(moved->flags & CKE_MIGRATION_PREFETCHED))
            cke_intervals_add(facts->faults, list, (CkeInterval){moved->start_ns, moved->end_ns},
                              moved->bytes);
    }
}

/* Frameworks begin an operator with calls such as cudaSetDevice, which are recorded without a
 * stack.
 */
static void place_calls(CkeFacts *facts)
{
    const CkeTrace *trace = facts->trace;
    g_autofree uint32_t *next = g_new0(uint32_t, trace->thread_count);
    for (uint32_t i = trace->call_count; i-- > 0;) {
        const CkeCall *call = &trace->calls[i];
        if (!cke_call_is_unplaced_query(call) || !next[call->thread])
            next[call->thread] = i;
        facts->calls[i].placed = next[call->thread];
    }
}

CkeFacts *cke_facts_new(const CkeTrace *trace)
{
    uint32_t nodes = trace->operation_count + trace->call_count + trace->host_function_count;
    CkeFacts *facts = g_new(CkeFacts, 1);
    *facts = (CkeFacts){
        .trace = trace,
        .waits = g_new(CkeWait, trace->operation_count),
        .runs = g_new(CkeRun, trace->operation_count),
        .calls = g_new(CkeCallFacts, trace->call_count),
        .devices = g_new0(CkeDeviceModel, trace->device_count),
        .joins = g_array_new(FALSE, FALSE, sizeof(CkeJoin)),
        .edges = g_array_sized_new(FALSE, FALSE, sizeof(CkeDependency), nodes),
        .first_edges = g_array_sized_new(FALSE, FALSE, sizeof(uint32_t), nodes),
        .stalls = cke_intervals_new(trace->thread_count),
        .faults = cke_intervals_new((size_t)trace->device_count + trace->process_count),
        .load_ns = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .footprints = cke_footprints_new(trace),
    };
    facts->outputs = cke_outputs_learn(facts->footprints);
    g_array_set_size(facts->first_edges, nodes);
    for (uint32_t i = 0; i < nodes; i++)
        g_array_index(facts->first_edges, uint32_t, i) = CKE_NONE;
    for (uint32_t i = 0; i < trace->operation_count; i++) {
        facts->waits[i] = (CkeWait){.blocker = CKE_NONE};
        facts->runs[i] = (CkeRun){.issue_ns = CKE_LONG_AGO_NS,
                                  .ready_ns = CKE_LONG_AGO_NS,
                                  .last_edge = CKE_NONE,
                                  .lost_in = CKE_NONE,
                                  .resource = CKE_RESOURCE_COUNT};
    }
    for (uint32_t i = 0; i < trace->call_count; i++) {
        facts->calls[i] = (CkeCallFacts){.start_ns = trace->calls[i].start_ns,
                                         .free_ns = trace->calls[i].start_ns,
                                         .previous = CKE_NONE,
                                         .waker = CKE_NONE,
                                         .awaited = CKE_NONE,
                                         .asked = CKE_NONE,
                                         .gap = CKE_CAUSE_LAUNCH_BOUND,
                                         .own = CKE_CAUSE_LAUNCH_BOUND};
    }
    place_calls(facts);
    for (uint32_t i = 0; i < trace->device_count; i++)
        model_device(trace, &trace->devices[i], &facts->devices[i]);
    index_overheads(facts);
    index_faults(facts);
    return facts;
}

void cke_facts_free(CkeFacts *facts)
{
    g_free(facts->waits);
    g_free(facts->runs);
    g_free(facts->calls);
    g_free(facts->devices);
    g_array_unref(facts->joins);
    g_array_unref(facts->edges);
    g_array_unref(facts->first_edges);
    cke_intervals_free(facts->stalls);
    cke_intervals_free(facts->faults);
    cke_outputs_free(facts->outputs);
    cke_footprints_free(facts->footprints);
    g_hash_table_unref(facts->load_ns);
    g_free(facts);
}

int64_t cke_facts_first_ns(const CkeFacts *facts, uint32_t operation)
{
    uint32_t device = cke_facts_device_of(facts, operation);
    return cke_breaks_resumed_ns(cke_breaks_of(facts->trace, device),
                                 facts->trace->operations[operation].start_ns,
                                 facts->devices[device].span.start_ns);
}

int64_t cke_facts_stalled_ns(const CkeFacts *facts, uint32_t thread, CkeInterval interval)
{
    if (!facts->trace->overhead_count)
        return 0;
    return cke_intervals_within(facts->stalls, thread, interval, &(size_t){0}).covered_ns;
}

double cke_facts_tracing_ns(const CkeFacts *facts, uint32_t operation)
{
    const CkeTrace *trace = facts->trace;
    const CkeQueue *queue = &trace->queues[trace->operations[operation].queue];
    const CkeDevice *device = &trace->devices[queue->device];
    double launch_ns = facts->devices[queue->device].launch_ns;
    if (g_str_equal(device->api, "opencl"))
        return device->flags & CKE_DEVICE_CPU ? CKE_OPENCL_CPU_TRACING_NS
                                              : CKE_OPENCL_GPU_TRACING_SHARE * launch_ns;
    return launch_ns * (trace->processes[queue->process].uses_pytorch ? CKE_PYTORCH_TRACING_SHARE
                                                                      : CKE_CUDA_TRACING_SHARE);
}

/* Between two migrations the next fault is being served, so the time runs from first to last. */
static CkeFaults faults_within(const CkeFacts *facts, size_t list, CkeInterval interval)
{
    CkeIntervalSum sum = cke_intervals_within(facts->faults, list, interval, &(size_t){0});
    if (cke_length_ns(sum.hull))
        sum.hull.start_ns =
            MAX(sum.hull.start_ns - (int64_t)CKE_FAULT_SERVICE_NS, interval.start_ns);
    return (CkeFaults){cke_length_ns(sum.hull), cke_saturating_round(MAX(sum.bytes, 0))};
}

CkeFaults cke_facts_faults_of(const CkeFacts *facts, uint32_t operation)
{
    if (!facts->trace->migration_count ||
        facts->trace->operations[operation].kind != CKE_KIND_KERNEL)
        return (CkeFaults){0};
    return faults_within(facts, cke_facts_device_of(facts, operation),
                         cke_facts_times(facts, operation));
}

CkeFaults cke_facts_faults_before(const CkeFacts *facts, uint32_t call)
{
    const CkeTrace *trace = facts->trace;
    return faults_within(
        facts, (size_t)trace->device_count + trace->threads[trace->calls[call].thread].process,
        cke_facts_gap(facts, call));
}

CkeInterval cke_facts_gap(const CkeFacts *facts, uint32_t call)
{
    const CkeCallFacts *known = &facts->calls[call];
    uint32_t before = known->waker != CKE_NONE ? known->waker : known->previous;
    int64_t since_ns = before == CKE_NONE ? known->start_ns : facts->trace->calls[before].end_ns;
    return (CkeInterval){MIN(since_ns, known->start_ns), known->start_ns};
}

int64_t cke_facts_load_ns(const CkeFacts *facts, uint32_t call)
{
    if (!facts->trace->overhead_count)
        return 0;
    const int64_t *sum_ns = g_hash_table_lookup(facts->load_ns, GUINT_TO_POINTER(call));
    return sum_ns ? *sum_ns : 0;
}
