#include "analysis/explain/whatif/fixes.h"

static CkeEffort effort(double ns, double eased_ns, CkeCauses eased_by)
{
    return (CkeEffort){(float)ns, (float)MIN(eased_ns, ns), eased_ns < ns ? eased_by : 0};
}

static double without_faults_ns(double ns, CkeFaults faults)
{
    return MAX(ns - (double)faults.ns, 0) + (double)faults.bytes / CKE_PREFETCH_BYTES_PER_NS;
}

CkeEffort cke_fixes_gap(const CkeFacts *facts, uint32_t call)
{
    CkeInterval gap = cke_facts_gap(facts, call);
    double ns = (double)cke_length_ns(gap);
    CkeLine line = facts->calls[call].gap;
    double eased_ns =
        line == CKE_CAUSE_PAGE_FAULTS
            ? without_faults_ns(ns, cke_facts_faults_before(facts, call))
            : (double)cke_facts_stalled_ns(facts, facts->trace->calls[call].thread, gap);
    return effort(ns, eased_ns, CKE_CAUSE_BIT(line));
}

/* A graph replaces the launches between two waits, and costs a launch itself. */
static bool would_launch_graph(const CkeFacts *facts, uint32_t call)
{
    const CkeCallFacts *known = &facts->calls[call];
    return known->in_graph || known->previous == CKE_NONE ||
           facts->calls[known->previous].hold == CKE_CAUSE_HOST_SYNC;
}

CkeEffort cke_fixes_call(const CkeFacts *facts, const CkeSteps *steps, uint32_t call)
{
    const CkeCall *made = &facts->trace->calls[call];
    const CkeCallFacts *known = &facts->calls[call];
    CkeInterval own = {known->free_ns, made->end_ns};
    CkeCauses causes = CKE_CAUSE_BIT(known->own);
    /* A memory pool would replace the allocation as well as the cudaFree. */
    if (known->own == CKE_CAUSE_LAUNCH_BOUND && made->role == CKE_ROLE_ALLOCATE)
        causes |= CKE_CAUSE_BIT(CKE_CAUSE_BLOCKING_CALL);
    /* The other streams' work is launched first, so these launches no longer delay it. */
    if (known->own == CKE_CAUSE_LAUNCH_BOUND && known->on_full_queue)
        causes |= CKE_CAUSE_BIT(CKE_CAUSE_LAUNCH_QUEUE);
    if (known->own == CKE_CAUSE_UNEXPLAINED || cke_steps_is_closing(steps, call) ||
        (known->own == CKE_CAUSE_LAUNCH_BOUND && known->launches &&
         would_launch_graph(facts, call)))
        causes = 0;
    double eased_ns = (double)cke_facts_stalled_ns(facts, made->thread, own) +
                      (known->launches ? CKE_GRAPH_NODE_NS : 0);
    return effort((double)cke_length_ns(own), eased_ns, causes);
}

CkeCauses cke_fixes_wait(const CkeFacts *facts, const CkeSteps *steps, uint32_t call)
{
    const CkeCallFacts *known = &facts->calls[call];
    return known->is_needed || cke_steps_is_closing(steps, call) ? 0 : CKE_CAUSE_BIT(known->hold);
}

CkeEffort cke_fixes_operation(const CkeFacts *facts, uint32_t operation)
{
    const CkeOperation *ran = &facts->trace->operations[operation];
    const CkeShape *shape = &facts->trace->shapes[ran->shape];
    double bytes_per_ns = facts->devices[cke_facts_device_of(facts, operation)].bytes_per_ns;
    double ns = facts->runs[operation].alone_ns;
    CkeFaults faults = cke_facts_faults_of(facts, operation);
    if (faults.ns) {
        double pace = ns / (double)(ran->end_ns - ran->start_ns);
        return effort(ns, pace * without_faults_ns(ns / pace, faults),
                      CKE_CAUSE_BIT(CKE_CAUSE_PAGE_FAULTS));
    }
    CkeCause hold = ran->call == CKE_NONE ? CKE_CAUSE_NONE : facts->calls[ran->call].hold;
    bool pinnable = (shape->source_memory == CKE_MEMORY_PAGEABLE ||
                     shape->target_memory == CKE_MEMORY_PAGEABLE) &&
                    shape->bytes > CKE_SMALL_COPY_BYTES &&
                    (hold == CKE_CAUSE_PAGEABLE_COPY || hold == CKE_CAUSE_BLOCKING_COPY);
    return effort(ns, pinnable ? (double)shape->bytes / bytes_per_ns : ns, CKE_CAUSE_BIT(hold));
}

float cke_fixes_traffic(const CkeFacts *facts, uint32_t operation)
{
    const CkeTrace *trace = facts->trace;
    const CkeOperation *ran = &trace->operations[operation];
    /* In a pool, the distance to the next pointer is not the size of a tensor. */
    if (ran->kind != CKE_KIND_KERNEL || cke_is_pooled(trace, ran))
        return 0;
    CkeAccessSet set = cke_operation_accesses(trace, ran);
    double bytes = 0;
    for (uint32_t i = set.first; i < set.first + set.count; i++) {
        if (!(trace->buffers[trace->accesses[i].buffer].flags & CKE_BUFFER_HOST))
            bytes += (double)cke_footprint_of(facts->footprints, trace->accesses[i]).bytes;
    }
    double most = facts->runs[operation].alone_ns *
                  facts->devices[cke_facts_device_of(facts, operation)].memory_bytes_per_ns;
    /* A kernel that is too quick for its buffers uses only a part of them. */
    return bytes < most * (1 + CKE_LEAST_SLOWDOWN) ? (float)MIN(bytes / most, 1) : 0;
}

static double source_time_ns(const CkeFacts *facts, const CkeDependency *edge)
{
    CkeInterval source = cke_facts_times(facts, edge->source);
    return (double)(edge->from_start ? source.start_ns : source.end_ns);
}

/* The edge that released the operation keeps its measured delay, and the others get the usual one.
 */
static CkeLink edge_into_operation(const CkeFacts *facts, uint32_t operation, uint32_t index)
{
    const CkeOperation *ran = &facts->trace->operations[operation];
    const CkeRun *run = &facts->runs[operation];
    const CkeDependency *edge = cke_facts_edge(facts, index);
    const CkeDeviceModel *model = &facts->devices[cke_facts_device_of(facts, operation)];
    double measured_ns = MAX((double)ran->start_ns - source_time_ns(facts, edge), 0);
    double usual_ns =
        MIN(model->latency_ns[ran->kind != CKE_KIND_KERNEL][edge->latency], measured_ns);

    CkeCauses eased_by = CKE_CAUSE_BIT(run->delay);
    if (edge->latency == CKE_LATENCY_LAUNCH && edge->from_start)
        eased_by |= CKE_CAUSE_BIT(facts->calls[ran->call].own);
    if (edge->latency == CKE_LATENCY_LAUNCH && facts->calls[ran->call].in_graph)
        eased_by &= ~CKE_CAUSE_BIT(CKE_CAUSE_LAUNCH_BOUND);
    /* No gain may come from a delay that the trace does not account for. */
    bool unknown = run->delay == CKE_CAUSE_UNEXPLAINED ||
                   (run->delay == CKE_CAUSE_HOST_FUNCTION && !facts->waits[operation].proven);
    CkeLink link = {.lag = effort(index == run->last_edge ? measured_ns : usual_ns, usual_ns,
                                  unknown || edge->cause == run->delay ? 0 : eased_by),
                    .from_start = edge->from_start,
                    .role = edge->inferred ? CKE_LINK_INFERRED : CKE_LINK_RECORDED,
                    .is_event = edge->cause == CKE_CAUSE_EVENT_WAIT};
    /* In a CUDA graph, one kernel follows another sooner than in a stream. */
    if (index != run->last_edge && edge->latency == CKE_LATENCY_QUEUE)
        link.lag = effort(usual_ns, CKE_GRAPH_NODE_NS, CKE_CAUSE_BIT(CKE_CAUSE_LAUNCH_BOUND));
    if (!edge->needed && !(unknown && facts->waits[operation].cause == run->delay))
        link.removed_by = CKE_CAUSE_BIT(edge->also) |
                          (cke_is_queue_order(edge->cause) ? 0 : CKE_CAUSE_BIT(edge->cause));
    return link;
}

/* Where the later one waited for the earlier already, it keeps that delay. */
CkeLink cke_fixes_need(const CkeFacts *facts, uint32_t earlier, uint32_t later)
{
    const CkeOperation *operations = facts->trace->operations;
    double gap_ns = (double)(operations[later].start_ns - operations[earlier].end_ns);
    CkeLink link = {.lag.ns = (float)CLAMP(gap_ns, 0, CKE_ASSUMED_LATENCY_NS),
                    .from_start = gap_ns < -CKE_HANDOVER_NS};
    for (uint32_t i = cke_facts_first_edge(facts, later); i != CKE_NONE;
         i = cke_facts_edge(facts, i)->next) {
        const CkeDependency *edge = cke_facts_edge(facts, i);
        if (cke_facts_arrival(facts, edge->source).last == earlier &&
            CKE_CAUSE_BIT(edge->cause) & cke_causes_with(CKE_SPELLED_OUT))
            link = edge_into_operation(facts, later, i);
    }
    link.removed_by = 0;
    link.is_event = false;
    link.added_by = cke_causes_with(CKE_REORDERING) & ~CKE_CAUSE_BIT(CKE_CAUSE_HOST_WORK);
    link.role = CKE_LINK_DATA;
    return link;
}

static CkeLink edge_into_host_function(const CkeFacts *facts, uint32_t node, uint32_t index)
{
    const CkeDependency *edge = cke_facts_edge(facts, index);
    double ready_ns = source_time_ns(facts, edge);
    for (const CkeDependency *other = cke_facts_edge(facts, cke_facts_first_edge(facts, node));
         other; other = cke_facts_edge(facts, other->next))
        ready_ns = MAX(ready_ns, source_time_ns(facts, other));
    double delay_ns = MAX((double)cke_facts_times(facts, node).start_ns - ready_ns, 0);
    return (CkeLink){
        .lag = effort(delay_ns, CKE_ASSUMED_LATENCY_NS, CKE_CAUSE_BIT(CKE_CAUSE_HOST_FUNCTION)),
        .removed_by = CKE_CAUSE_BIT(edge->cause)};
}

CkeLink cke_fixes_edge(const CkeFacts *facts, uint32_t node, uint32_t edge)
{
    CkeNodeKind kind = cke_facts_node(facts, node).kind;
    if (kind == CKE_NODE_OPERATION)
        return edge_into_operation(facts, node, edge);
    if (kind == CKE_NODE_HOST_FUNCTION)
        return edge_into_host_function(facts, node, edge);
    return (CkeLink){.removed_by = CKE_CAUSE_BIT(cke_facts_edge(facts, edge)->cause)};
}
