#include "analysis/explain/replay.h"

#include "analysis/explain/agenda.h"

#include <math.h>
#include <string.h>

/* Times count from the trace's first operation. */
typedef struct {
    CkeAgenda running; /* by the progress at which they end */
    GArray *waiting;   /* for room, in the order of their arrival */
    guint next_waiting;
    double load;
    double now_ns;
    double progress_ns; /* time, slowed down while the pool is overfull */
    double next_end_ns;
} Pool;

typedef struct {
    double start_ns;
    double end_ns;
    uint32_t ended;
} Progress;

typedef struct {
    double ready_ns; /* by the edges followed so far */
    union {
        uint32_t missing;  /* the edges not yet followed */
        uint32_t next_due; /* once there are none */
    };
    uint32_t latencies; /* where its row of Replay.latencies_ns begins; the first is all zeros */
} Node;

typedef struct {
    CkeGraph *graph;
    CkeCause removed; /* CKE_CAUSE_COUNT for none */
    Node *nodes;
    double *latencies_ns; /* a row of CKE_LATENCY_COUNT for each device's kernels and transfers */
    uint32_t due;         /* the first of the points that miss nothing, or CKE_NONE */
    CkeAgenda arrivals;   /* operations that miss nothing */
    CkeAgenda ends;       /* pools by their next end; an entry may be out of date */
    Pool *pools;          /* CKE_POOL_COUNT for each device */
    Progress *devices;
} Replay;

static bool is_removed(const Replay *replay, CkeCause cause)
{
    return cause == replay->removed;
}

static bool is_kept(const Replay *replay, const CkeGraphEdge *edge)
{
    return edge->needed || !(is_removed(replay, edge->cause) || is_removed(replay, edge->also));
}

static bool is_operation(const Replay *replay, uint32_t node)
{
    return node < replay->graph->trace->operation_count;
}

static bool keeps_delay(const Replay *replay, uint32_t operation)
{
    const CkeStep *step = &replay->graph->steps[operation];
    return step->delayed && !is_removed(replay, step->delay_cause);
}

static double latency_ns(const Replay *replay, uint32_t node, CkeLatency latency)
{
    return replay->latencies_ns[replay->nodes[node].latencies + latency];
}

static void schedule(Replay *replay, uint32_t node)
{
    if (!is_operation(replay, node)) {
        replay->nodes[node].next_due = replay->due;
        replay->due = node;
        return;
    }
    const CkeGraph *graph = replay->graph;
    double ready_ns = replay->nodes[node].ready_ns;
    if (ready_ns == -INFINITY)
        ready_ns = (double)(graph->steps[node].ready_ns - replay->graph->origin_ns);
    if (keeps_delay(replay, node))
        ready_ns += (double)(graph->trace->operations[node].start_ns - graph->steps[node].ready_ns);
    cke_agenda_push(&replay->arrivals, ready_ns, node);
}

static void allow(Replay *replay, uint32_t node, double time_ns)
{
    replay->nodes[node].ready_ns = MAX(replay->nodes[node].ready_ns, time_ns);
    if (--replay->nodes[node].missing == 0)
        schedule(replay, node);
}

static double think_time_ns(const Replay *replay, uint32_t source, uint32_t target)
{
    const CkeGraph *graph = replay->graph;
    int64_t issue_ns = is_operation(replay, target) ? graph->steps[target].issue_ns
                                                    : cke_graph_point(graph, target)->issue_ns;
    if (replay->removed == CKE_CAUSE_LAUNCH_BOUND)
        return 0;
    return (double)MAX(issue_ns - cke_graph_point(graph, source)->end_ns, 0);
}

/* Follows the edges from the node's start, or those from its end. */
static void release(Replay *replay, uint32_t node, bool at_start, double time_ns)
{
    const CkeGraph *graph = replay->graph;
    const CkeGraphEdge *edge = NULL;
    for (uint32_t i = g_array_index(graph->first_edges, uint32_t, node); i != CKE_NONE;
         i = edge->next) {
        edge = &g_array_index(graph->edges, CkeGraphEdge, i);
        if ((edge->kind == CKE_EDGE_START) != at_start || !is_kept(replay, edge))
            continue;
        double lag_ns = edge->kind == CKE_EDGE_HOST ? think_time_ns(replay, node, edge->target) : 0;
        lag_ns += latency_ns(replay, edge->target, edge->latency);
        allow(replay, edge->target, time_ns + lag_ns);
    }
}

static void pass_points(Replay *replay)
{
    while (replay->due != CKE_NONE) {
        uint32_t node = replay->due;
        replay->due = replay->nodes[node].next_due;
        const CkePoint *point = cke_graph_point(replay->graph, node);
        double time_ns = replay->nodes[node].ready_ns;
        if (time_ns == -INFINITY && point->issue_ns != CKE_LONG_AGO_NS)
            time_ns = (double)(point->issue_ns - replay->graph->origin_ns);
        if (!is_removed(replay, point->cause))
            time_ns += (double)point->delay_ns;
        release(replay, node, false, time_ns);
    }
}

static void pass_time(Pool *pool, double time_ns)
{
    if (pool->running.count && time_ns > pool->now_ns)
        pool->progress_ns += (time_ns - pool->now_ns) / MAX(pool->load, 1);
    if (!pool->running.count || time_ns > pool->now_ns)
        pool->now_ns = time_ns;
}

static void plan_next_end(Replay *replay, Pool *pool)
{
    if (!pool->running.count)
        return;
    double left_ns = MAX(pool->running.entries[0].time - pool->progress_ns, 0);
    double end_ns = pool->now_ns + left_ns * MAX(pool->load, 1);
    if (end_ns != pool->next_end_ns)
        cke_agenda_push(&replay->ends, end_ns, (uint32_t)(pool - replay->pools));
    pool->next_end_ns = end_ns;
}

static bool has_room(const Replay *replay, const Pool *pool, uint32_t operation)
{
    const CkeGraph *graph = replay->graph;
    float share = graph->shares[operation];
    if (graph->trace->operations[operation].kind != CKE_KIND_KERNEL) {
        /* Split copies take turns, and share the link. */
        if (replay->removed == CKE_CAUSE_COPY_ENGINE)
            return true;
    } else if (pool->running.count >= cke_graph_model_of(graph, operation)->kernel_limit &&
               replay->removed != CKE_CAUSE_KERNEL_LIMIT) {
        return false;
    }
    /* The blocks of a kernel with several waves flow into whatever room there is. */
    return graph->steps[operation].squeezed ||
           (share > 1 ? pool->load < 1 - CKE_ROUNDING : pool->load + share <= 1 + CKE_ROUNDING);
}

/* Nothing starts before a device's first operation, whose own wait lies outside the span. */
static void open_device(Replay *replay, const CkeDevice *device, double time_ns)
{
    for (uint32_t i = 1; i < device->operation_count; i++)
        allow(replay, device->first_operation + i, time_ns);
}

static void start(Replay *replay, Pool *pool, uint32_t operation, double extra_ns)
{
    const CkeGraph *graph = replay->graph;
    pool->load += MIN(graph->shares[operation], 1);
    cke_agenda_push(&pool->running, pool->progress_ns + graph->steps[operation].alone_ns + extra_ns,
                    operation);
    uint32_t device = cke_graph_device_of(graph, operation);
    if (operation == graph->trace->devices[device].first_operation) {
        replay->devices[device].start_ns = pool->now_ns;
        open_device(replay, &graph->trace->devices[device], pool->now_ns);
    }
    if (graph->steps[operation].start_awaited)
        release(replay, operation, true, pool->now_ns);
}

static void arrive(Replay *replay, CkeAgendaEntry arrival)
{
    const CkeGraph *graph = replay->graph;
    Pool *pool = &replay->pools[cke_graph_device_of(graph, arrival.item) * CKE_POOL_COUNT +
                                cke_pool_of(&graph->trace->operations[arrival.item])];
    if (!has_room(replay, pool, arrival.item)) {
        g_array_append_val(pool->waiting, arrival.item);
        return;
    }
    pass_time(pool, arrival.time);
    start(replay, pool, arrival.item, 0);
    plan_next_end(replay, pool);
}

static void end_next(Replay *replay, Pool *pool)
{
    pass_time(pool, pool->next_end_ns);
    pool->next_end_ns = NAN;
    uint32_t operation = cke_agenda_pop(&pool->running).item;
    pool->load = pool->running.count ? pool->load - MIN(replay->graph->shares[operation], 1) : 0;
    Progress *device = &replay->devices[cke_graph_device_of(replay->graph, operation)];
    device->end_ns = device->ended++ ? MAX(device->end_ns, pool->now_ns) : pool->now_ns;
    release(replay, operation, false, pool->now_ns);

    for (; pool->next_waiting < pool->waiting->len; pool->next_waiting++) {
        uint32_t next = g_array_index(pool->waiting, uint32_t, pool->next_waiting);
        if (!has_room(replay, pool, next))
            break;
        start(replay, pool, next, latency_ns(replay, next, CKE_LATENCY_QUEUE));
    }
    plan_next_end(replay, pool);
}

static void prepare_device(Replay *replay, uint32_t index)
{
    const CkeDevice *device = &replay->graph->trace->devices[index];
    const CkeDeviceModel *model = &replay->graph->devices[index];
    uint32_t row = (2 * index + 1) * CKE_LATENCY_COUNT;
    /* That prediction is a bound, and the launches that fix it pass work on faster. */
    if (replay->removed != CKE_CAUSE_LAUNCH_BOUND)
        memcpy(&replay->latencies_ns[row], model->latency_ns, sizeof model->latency_ns);
    for (uint32_t i = 0; i < device->operation_count; i++) {
        uint32_t operation = device->first_operation + i;
        bool transfer = replay->graph->trace->operations[operation].kind != CKE_KIND_KERNEL;
        replay->nodes[operation] =
            (Node){-INFINITY,
                   {i > 0},
                   keeps_delay(replay, operation) ? 0 : row + transfer * CKE_LATENCY_COUNT};
    }
}

static void prepare(Replay *replay)
{
    const CkeGraph *graph = replay->graph;
    for (uint32_t i = 0; i < graph->trace->device_count; i++)
        prepare_device(replay, i);
    for (uint32_t node = graph->trace->operation_count; node < graph->first_edges->len; node++)
        replay->nodes[node] = (Node){.ready_ns = -INFINITY};
    for (guint i = 0; i < graph->edges->len; i++) {
        const CkeGraphEdge *edge = &g_array_index(graph->edges, CkeGraphEdge, i);
        replay->nodes[edge->target].missing += is_kept(replay, edge);
    }
}

static void run(Replay *replay)
{
    prepare(replay);
    for (uint32_t node = 0; node < replay->graph->first_edges->len; node++) {
        if (replay->nodes[node].missing == 0)
            schedule(replay, node);
    }
    for (size_t step = 0; cke_graph_continue(replay->graph, step); step++) {
        pass_points(replay);
        if (replay->ends.count &&
            (!replay->arrivals.count ||
             replay->ends.entries[0].time <= replay->arrivals.entries[0].time)) {
            CkeAgendaEntry end = cke_agenda_pop(&replay->ends);
            if (end.time == replay->pools[end.item].next_end_ns)
                end_next(replay, &replay->pools[end.item]);
        } else if (replay->arrivals.count) {
            arrive(replay, cke_agenda_pop(&replay->arrivals));
        } else {
            return;
        }
    }
}

void cke_replay(CkeGraph *graph, CkeCause removed, double *spans_ns)
{
    const CkeTrace *trace = graph->trace;
    size_t pool_count = (size_t)trace->device_count * CKE_POOL_COUNT;
    g_autofree double *latencies_ns =
        g_new0(double, (2 * (size_t)trace->device_count + 1) * CKE_LATENCY_COUNT);
    if (!graph->replay_nodes)
        graph->replay_nodes = g_new(Node, graph->first_edges->len);
    g_autofree Pool *pools = g_new(Pool, pool_count);
    g_autofree Progress *devices = g_new0(Progress, trace->device_count);
    for (size_t i = 0; i < pool_count; i++)
        pools[i] =
            (Pool){.waiting = g_array_new(FALSE, FALSE, sizeof(uint32_t)), .next_end_ns = NAN};

    Replay replay = {.graph = graph,
                     .removed = removed ? removed : CKE_CAUSE_COUNT,
                     .nodes = graph->replay_nodes,
                     .latencies_ns = latencies_ns,
                     .due = CKE_NONE,
                     .pools = pools,
                     .devices = devices};
    run(&replay);

    for (uint32_t i = 0; i < trace->device_count; i++) {
        bool whole = devices[i].ended == trace->devices[i].operation_count;
        spans_ns[i] = whole ? devices[i].end_ns - devices[i].start_ns : -1;
    }
    for (size_t i = 0; i < pool_count; i++) {
        cke_agenda_clear(&pools[i].running);
        g_array_unref(pools[i].waiting);
    }
    cke_agenda_clear(&replay.arrivals);
    cke_agenda_clear(&replay.ends);
}
