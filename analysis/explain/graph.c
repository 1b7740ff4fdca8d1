#include "analysis/explain/graph.h"

#include "analysis/occupancy.h"

enum {
    GPU_SLACK_NS = 30000,
    /* The workers of a processor are threads, which the operating system must wake. */
    CPU_SLACK_NS = 500000,
    STEPS_BETWEEN_REPORTS = 1 << 16,
};

static void model_device(const CkeTrace *trace, const CkeDevice *device, CkeDeviceModel *model)
{
    model->slack_ns = device->flags & CKE_DEVICE_CPU ? CPU_SLACK_NS : GPU_SLACK_NS;
    if (!device->operation_count)
        return;
    const CkeOperation *operations = &trace->operations[device->first_operation];
    model->span = (CkeInterval){operations[0].start_ns, operations[0].end_ns};
    for (uint32_t i = 1; i < device->operation_count; i++)
        model->span.end_ns = MAX(model->span.end_ns, operations[i].end_ns);
}

static void sum_loads(CkeGraph *graph)
{
    for (uint32_t i = 0; i < graph->trace->overhead_count; i++) {
        const CkeOverhead *overhead = &graph->trace->overheads[i];
        if (overhead->kind == CKE_OVERHEAD_TRACER || overhead->call == CKE_NONE)
            continue;
        int64_t sum_ns = cke_saturating_add(cke_graph_load_ns(graph, overhead->call),
                                            MAX(overhead->end_ns - overhead->start_ns, 1));
        g_hash_table_insert(graph->load_ns, GUINT_TO_POINTER(overhead->call),
                            g_memdup2(&sum_ns, sizeof sum_ns));
    }
}

CkeGraph *cke_graph_new(const CkeTrace *trace, const CkeExplainOptions *options, CkeWait *waits)
{
    uint32_t count = trace->operation_count;
    CkeGraph *graph = g_new(CkeGraph, 1);
    *graph = (CkeGraph){
        .trace = trace,
        .options = options,
        .origin_ns = cke_trace_span(trace).start_ns,
        .waits = waits,
        .steps = g_new(CkeStep, count),
        .shares = g_new(float, count),
        .devices = g_new0(CkeDeviceModel, trace->device_count),
        .points = g_array_new(FALSE, FALSE, sizeof(CkePoint)),
        .edges = g_array_new(FALSE, FALSE, sizeof(CkeGraphEdge)),
        .first_edges = g_array_sized_new(FALSE, FALSE, sizeof(uint32_t), count),
        .load_ns = g_hash_table_new_full(NULL, NULL, NULL, g_free),
    };
    g_array_set_size(graph->first_edges, count);
    for (uint32_t i = 0; i < count; i++) {
        g_array_index(graph->first_edges, uint32_t, i) = CKE_NONE;
        waits[i] = (CkeWait){.blocker = CKE_NONE};
        graph->steps[i] = (CkeStep){.issue_ns = CKE_LONG_AGO_NS,
                                    .ready_ns = CKE_LONG_AGO_NS,
                                    .previous = CKE_NONE,
                                    .resource = CKE_RESOURCE_COUNT};
    }
    for (uint32_t i = 0; i < trace->device_count; i++)
        model_device(trace, &trace->devices[i], &graph->devices[i]);
    sum_loads(graph);
    return graph;
}

void cke_graph_free(CkeGraph *graph)
{
    g_free(graph->replay_nodes);
    g_free(graph->steps);
    g_free(graph->shares);
    g_free(graph->devices);
    g_array_unref(graph->points);
    g_array_unref(graph->edges);
    g_array_unref(graph->first_edges);
    g_hash_table_unref(graph->load_ns);
    g_free(graph);
}

uint32_t cke_graph_add_point(CkeGraph *graph, int64_t issue_ns, int64_t end_ns)
{
    CkePoint point = {.issue_ns = issue_ns, .end_ns = end_ns, .blocker = CKE_NONE};
    uint32_t no_edge = CKE_NONE;
    g_array_append_val(graph->points, point);
    g_array_append_val(graph->first_edges, no_edge);
    return graph->first_edges->len - 1;
}

void cke_graph_add_edge(CkeGraph *graph, uint32_t source, CkeGraphEdge edge)
{
    uint32_t *first = &g_array_index(graph->first_edges, uint32_t, source);
    if (edge.kind == CKE_EDGE_START)
        graph->steps[source].start_awaited = true;
    edge.next = *first;
    *first = graph->edges->len;
    g_array_append_val(graph->edges, edge);
}

CkePoint cke_graph_describe(const CkeGraph *graph, uint32_t node)
{
    if (node >= graph->trace->operation_count)
        return *cke_graph_point(graph, node);
    return (CkePoint){.end_ns = graph->trace->operations[node].end_ns,
                      .blocker = node,
                      .blocker_kind = CKE_BLOCKER_OPERATION};
}

void cke_graph_join(CkeGraph *graph, uint32_t source, uint32_t *join, CkeCause cause)
{
    if (source == CKE_NONE)
        return;
    if (*join == CKE_NONE)
        *join = cke_graph_add_point(graph, CKE_LONG_AGO_NS, CKE_LONG_AGO_NS);
    cke_graph_add_edge(graph, source, (CkeGraphEdge){.target = *join, .cause = cause});

    CkePoint arrival = cke_graph_describe(graph, source);
    CkePoint *point = cke_graph_point(graph, *join);
    if (arrival.end_ns > point->end_ns) {
        point->end_ns = arrival.end_ns;
        point->blocker = arrival.blocker;
        point->blocker_kind = arrival.blocker_kind;
        point->cause = cause ? cause : arrival.cause;
    }
}

uint32_t cke_graph_both(CkeGraph *graph, uint32_t first, uint32_t second)
{
    if (first == CKE_NONE || second == CKE_NONE)
        return MIN(first, second);
    uint32_t both = CKE_NONE;
    cke_graph_join(graph, first, &both, CKE_CAUSE_NONE);
    cke_graph_join(graph, second, &both, CKE_CAUSE_NONE);
    return both;
}

bool cke_graph_depend(CkeGraph *graph, uint32_t source, CkeGraphEdge edge)
{
    if (source == CKE_NONE)
        return true;
    const CkeOperation *operations = graph->trace->operations;
    int64_t start_ns = operations[edge.target].start_ns;
    CkePoint arrival = cke_graph_describe(graph, source);
    if (edge.kind == CKE_EDGE_START)
        arrival.end_ns = operations[source].start_ns;
    if (arrival.end_ns - start_ns > cke_graph_model_of(graph, edge.target)->slack_ns ||
        (arrival.blocker_kind == CKE_BLOCKER_OPERATION &&
         operations[arrival.blocker].start_ns > start_ns))
        return false;
    cke_graph_add_edge(graph, source, edge);

    CkeStep *step = &graph->steps[edge.target];
    if (MIN(arrival.end_ns, start_ns) > step->ready_ns) {
        step->ready_ns = MIN(arrival.end_ns, start_ns);
        step->latency = edge.latency;
        step->early = edge.kind == CKE_EDGE_START;
        graph->waits[edge.target] = (CkeWait){.blocker = arrival.blocker,
                                              .blocker_kind = arrival.blocker_kind,
                                              .cause = edge.cause ? edge.cause : arrival.cause,
                                              .proven = true};
    }
    return true;
}

int64_t cke_graph_load_ns(const CkeGraph *graph, uint32_t call)
{
    const int64_t *sum_ns = g_hash_table_lookup(graph->load_ns, GUINT_TO_POINTER(call));
    return sum_ns ? *sum_ns : 0;
}

bool cke_graph_continue(CkeGraph *graph, size_t step)
{
    if (step % STEPS_BETWEEN_REPORTS == 0 && !graph->cancelled)
        graph->cancelled = !cke_progress_report(graph->options->progress, graph->done);
    return !graph->cancelled;
}
