#include "analysis/explain/host.h"

#include "analysis/explain/holds.h"

enum {
    /* A thread that starts after another has made this many launches alone was woken by it. */
    LAUNCHES_BEFORE_HANDOFF = 4,
    /* With this many operations waiting, a slow launch is the driver's queue being full. */
    DEEP_BACKLOG = 512,
    /* A longer launch call may have been blocked by something that the trace does not show. */
    LONGEST_FREE_LAUNCH_NS = 1000000,
};

/* What has happened on a thread since its last launch. */
typedef struct {
    int64_t since_ns;
    int64_t held_ns; /* by all holds */
    CkeHold longest; /* with the time of all holds of its cause */
    uint32_t call;   /* of the longest */
} Stretch;

typedef struct {
    uint32_t anchor; /* the point from which the thread has run freely, or CKE_NONE */
    uint32_t last_launched;
    int64_t last_return_ns;
    Stretch stretch;
    uint32_t repeated; /* the name of its latest calls */
    int64_t repeated_since_ns;
} Thread;

typedef struct {
    uint32_t thread; /* that was active last, or CKE_NONE */
    uint32_t turns;  /* how often in a row */
} Process;

typedef struct {
    uint32_t launched;
    uint32_t started;
    double launch_ns; /* a running mean, without a backlog */
} Backlog;

typedef struct {
    CkeGraph *graph;
    CkeQueues *queues;
    CkeHolds *holds;
    Thread *threads;
    Process *processes;
    Backlog *backlogs; /* for each device */
} Walk;

static Stretch stretch_from(int64_t since_ns)
{
    return (Stretch){.since_ns = since_ns, .longest.awaited = CKE_NONE, .call = CKE_NONE};
}

static void run_to(CkeGraph *graph, const Thread *thread, uint32_t node)
{
    if (thread->anchor != CKE_NONE)
        cke_graph_add_edge(
            graph, thread->anchor,
            (CkeGraphEdge){.target = node, .kind = CKE_EDGE_HOST, .latency = CKE_LATENCY_LAUNCH});
}

static bool slept_through_hold(const Thread *thread, const Thread *other, const CkeCall *call)
{
    return thread->last_return_ns <= other->stretch.since_ns &&
           call->start_ns - other->last_return_ns <
               other->stretch.longest.held_ns / CKE_HOLD_WEIGHT;
}

/* Locks between threads are not in the trace, but taking turns shows: PyTorch's backward pass, for
 * one, runs on a thread of its own while the main thread waits. */
static Thread *take_turn(Walk *walk, const CkeCall *call)
{
    CkeGraph *graph = walk->graph;
    Thread *thread = &walk->threads[call->thread];
    Process *process = &walk->processes[graph->trace->threads[call->thread].process];
    if (process->thread == call->thread) {
        process->turns++;
        return thread;
    }
    Thread *other = process->thread == CKE_NONE ? NULL : &walk->threads[process->thread];
    bool woken = other && other->last_return_ns <= call->start_ns &&
                 (process->turns >= LAUNCHES_BEFORE_HANDOFF || thread->anchor == CKE_NONE ||
                  slept_through_hold(thread, other, call));
    *process = (Process){call->thread, 1};
    if (!woken && thread->anchor != CKE_NONE)
        return thread;

    uint32_t point = cke_graph_add_point(graph, call->start_ns, call->start_ns);
    if (thread->anchor != CKE_NONE)
        cke_graph_add_edge(graph, thread->anchor, (CkeGraphEdge){.target = point});
    thread->anchor = point;
    thread->stretch = woken ? other->stretch : stretch_from(call->start_ns);
    if (woken) {
        run_to(graph, other, point);
        other->stretch = stretch_from(other->last_return_ns);
    }
    return thread;
}

/* Returns the point at which the call returned. */
static CkePoint *add_return(CkeGraph *graph, Thread *thread, const CkeCall *call, CkeHold hold)
{
    uint32_t node = cke_graph_add_point(graph, call->start_ns, call->end_ns);
    run_to(graph, thread, node);
    thread->anchor = node;

    int64_t free_ns = call->start_ns;
    if (hold.awaited != CKE_NONE) {
        CkeEdgeKind kind = hold.until_start ? CKE_EDGE_START : CKE_EDGE_END;
        cke_graph_add_edge(graph, hold.awaited,
                           (CkeGraphEdge){.target = node, .kind = kind, .cause = hold.cause});
        free_ns = hold.until_start ? graph->trace->operations[hold.awaited].start_ns
                                   : cke_graph_describe(graph, hold.awaited).end_ns;
    }
    CkePoint *point = cke_graph_point(graph, node);
    point->delay_ns = call->end_ns - CLAMP(free_ns, call->start_ns, call->end_ns);
    point->cause = hold.cause;
    return point;
}

static void add_hold(Walk *walk, Thread *thread, uint32_t call_index, CkeHold hold)
{
    CkeCall call = walk->graph->trace->calls[call_index];
    /* Asking again and again whether the work is done is one wait. */
    int64_t asked_ns =
        MAX(thread->repeated_since_ns, cke_graph_point(walk->graph, thread->anchor)->end_ns);
    if (hold.cause == CKE_CAUSE_HOST_SYNC && !hold.held_ns && asked_ns < call.start_ns &&
        cke_graph_describe(walk->graph, hold.awaited).end_ns > asked_ns) {
        call.start_ns = asked_ns;
        hold.held_ns = call.end_ns - asked_ns;
    }
    add_return(walk->graph, thread, &call, hold);

    Stretch *stretch = &thread->stretch;
    hold.held_ns = MIN(hold.held_ns, MAX(call.end_ns - walk->graph->origin_ns, 0));
    stretch->held_ns = cke_saturating_add(stretch->held_ns, hold.held_ns);
    bool same_cause = hold.cause == stretch->longest.cause;
    int64_t sum_ns = cke_saturating_add(stretch->longest.held_ns, hold.held_ns);
    if (hold.held_ns > stretch->longest.held_ns) {
        stretch->longest = hold;
        stretch->call = call_index;
    }
    if (same_cause)
        stretch->longest.held_ns = sum_ns;
}

/* Without this, a replay would take the pace that the device forced on the host for its own. */
static void note_backlog(Walk *walk, Thread *thread, const CkeIssue *issue)
{
    const CkeTrace *trace = walk->graph->trace;
    const CkeCall *call = &trace->calls[issue->call];
    uint32_t device_index = cke_graph_device_of(walk->graph, issue->operations[0]);
    const CkeDevice *device = &trace->devices[device_index];
    Backlog *backlog = &walk->backlogs[device_index];
    while (backlog->started < device->operation_count &&
           trace->operations[device->first_operation + backlog->started].start_ns < call->end_ns)
        backlog->started++;

    double duration_ns = (double)(call->end_ns - call->start_ns);
    if (backlog->launched < backlog->started + DEEP_BACKLOG) {
        backlog->launch_ns += (duration_ns - backlog->launch_ns) / MIN(backlog->launched + 1, 64);
    } else if (backlog->started && duration_ns > 2 * backlog->launch_ns) {
        uint32_t newest = device->first_operation + backlog->started - 1;
        if (trace->operations[newest].start_ns > call->start_ns && newest < issue->operations[0]) {
            CkeHold hold = {.awaited = newest, .until_start = true};
            add_return(walk->graph, thread, call, hold)->delay_ns = (int64_t)backlog->launch_ns;
        }
    }
    backlog->launched += issue->operation_count;
}

/* A profile that was trimmed to its launches cannot show that nothing else held the host. */
static bool may_lack_host_waits(const CkeTrace *trace)
{
    return trace->sync_count == 0 && trace->call_count <= trace->operation_count &&
           cke_trace_is_imported(trace);
}

/* The operation waited for its launch. What did the launch wait for? */
static void blame_host(Walk *walk, const Thread *thread, uint32_t index, int64_t free_ns)
{
    CkeGraph *graph = walk->graph;
    const Stretch *stretch = &thread->stretch;
    const CkeCall *call = &graph->trace->calls[graph->trace->operations[index].call];
    CkeInterval gap = {MAX(stretch->since_ns, cke_graph_model_of(graph, index)->span.start_ns),
                       graph->steps[index].issue_ns};
    int64_t stalled_ns = cke_holds_stalled_ns(walk->holds, call->thread, gap);
    int64_t own_ns = MAX(gap.end_ns - gap.start_ns, 0) - stalled_ns;
    int64_t held_ns = MIN(stretch->longest.held_ns, own_ns);
    int64_t thought_ns = own_ns - MIN(stretch->held_ns, own_ns);

    CkeWait wait = {.blocker = CKE_NONE, .proven = true};
    if (held_ns > thought_ns / CKE_HOLD_WEIGHT) {
        wait = (CkeWait){held_ns,
                         stretch->call,
                         CKE_BLOCKER_CALL,
                         stretch->longest.cause,
                         stretch->longest.proven,
                         false};
    } else if (thought_ns > 0 && gap.end_ns > free_ns) {
        wait.cause = CKE_CAUSE_LAUNCH_BOUND;
        wait.waited_ns = MIN(thought_ns, gap.end_ns - free_ns);
        wait.proven = call->end_ns - call->start_ns < LONGEST_FREE_LAUNCH_NS &&
                      !may_lack_host_waits(graph->trace);
    }
    int64_t *sum_ns = &cke_graph_model_of(graph, index)->stalled_ns;
    *sum_ns = cke_saturating_add(*sum_ns, stalled_ns);
    graph->waits[index] = wait;
}

static void launch(Walk *walk, Thread *thread, uint32_t index, CkeCause own_hold)
{
    CkeGraph *graph = walk->graph;
    const CkeOperation *operation = &graph->trace->operations[index];
    const CkeCall *call = &graph->trace->calls[operation->call];
    CkeDeviceModel *model = cke_graph_model_of(graph, index);
    CkeStep *step = &graph->steps[index];
    if (call->start_ns - operation->start_ns > CKE_HANDOVER_NS) {
        step->contradicted = true;
        return;
    }

    int64_t free_ns = step->ready_ns;
    step->issue_ns = MIN(own_hold ? call->start_ns : call->end_ns, operation->start_ns);
    /* A long call hands its work over at some time before it returns. */
    if (step->issue_ns == operation->start_ns && free_ns > call->start_ns &&
        operation->start_ns - free_ns < CKE_HANDOVER_NS / 2)
        step->issue_ns = free_ns - 1;
    step->delay_cause = own_hold;
    run_to(graph, thread, index);

    int64_t queued_ns = operation->start_ns - MAX(call->start_ns, model->span.start_ns);
    graph->waits[index].waited_ns = MAX(queued_ns, 0);
    /* A dependent launch is let in at some time while its predecessor runs. */
    step->early &=
        step->issue_ns < free_ns || operation->start_ns - step->issue_ns > model->slack_ns;
    bool launch_was_last = step->issue_ns >= free_ns && !step->early;
    step->ready_ns = MAX(step->issue_ns, free_ns);
    if (launch_was_last)
        step->latency = CKE_LATENCY_LAUNCH;
    if (launch_was_last || thread->stretch.longest.held_ns / CKE_HOLD_WEIGHT > queued_ns)
        blame_host(walk, thread, index, free_ns);
    thread->stretch = stretch_from(MAX(step->issue_ns, thread->stretch.since_ns));
    thread->last_launched = index;
}

static const CkeSync *find_sync(const CkeIssue *issue, CkeSyncKind kind)
{
    for (uint32_t i = 0; i < issue->sync_count; i++) {
        if (issue->syncs[i].kind == kind)
            return &issue->syncs[i];
    }
    return NULL;
}

static void follow_call(Walk *walk, CkeIssue *issue)
{
    const CkeCall *call = &walk->graph->trace->calls[issue->call];
    Thread *caller = &walk->threads[call->thread];
    if (caller->repeated != call->name)
        caller->repeated_since_ns = call->start_ns;
    caller->repeated = call->name;

    issue->blocking_copy = cke_holds_is_blocking_copy(walk->holds, issue);
    CkeHold during = cke_holds_during(walk->holds, issue);
    CkeHold before = during;
    /* A blocking map is a marker, and the call waits for that. */
    uint32_t candidate = caller->last_launched;
    if (!issue->operation_count) {
        cke_queues_add(walk->queues, issue);
        if (cke_queues_node_of_call(walk->queues, issue->call) != CKE_NONE)
            candidate = cke_queues_node_of_call(walk->queues, issue->call);
    }
    if (!during.cause && call->end_ns > walk->graph->origin_ns)
        before = cke_holds_before(walk->holds, issue, candidate);
    const CkeSync *user_event = find_sync(issue, CKE_SYNC_USER_EVENT);
    if (!issue->operation_count && !before.cause && !user_event)
        return;

    Thread *thread = take_turn(walk, call);
    thread->last_return_ns = call->end_ns;
    if (user_event && user_event->target != CKE_NONE)
        run_to(walk->graph, thread, cke_queues_node_of_call(walk->queues, user_event->target));
    if (before.cause && !during.cause)
        add_hold(walk, thread, issue->call, before);
    if (!issue->operation_count)
        return;

    if (!before.cause)
        note_backlog(walk, thread, issue);
    cke_queues_add(walk->queues, issue);
    for (uint32_t i = 0; i < issue->operation_count; i++)
        launch(walk, thread, issue->operations[i], during.cause);
    if (during.cause)
        add_hold(walk, thread, issue->call, during);
}

/* Returns the operations in the order of their calls. `ends[call]` is where a call's end. */
static uint32_t *sort_by_call(const CkeTrace *trace, uint32_t *ends)
{
    for (uint32_t i = 0; i < trace->operation_count; i++) {
        if (trace->operations[i].call != CKE_NONE)
            ends[trace->operations[i].call + 1]++;
    }
    for (uint32_t call = 0; call < trace->call_count; call++)
        ends[call + 1] += ends[call];
    uint32_t *sorted = g_new(uint32_t, trace->operation_count + 1);
    for (uint32_t i = 0; i < trace->operation_count; i++) {
        if (trace->operations[i].call != CKE_NONE)
            sorted[ends[trace->operations[i].call]++] = i;
    }
    return sorted;
}

static void follow_calls(Walk *walk)
{
    const CkeTrace *trace = walk->graph->trace;
    g_autofree uint32_t *ends = g_new0(uint32_t, trace->call_count + 1);
    g_autofree uint32_t *operations = sort_by_call(trace, ends);
    uint32_t sync = 0;
    for (uint32_t call = 0; call < trace->call_count && cke_graph_continue(walk->graph, call);
         call++) {
        uint32_t first = call ? ends[call - 1] : 0;
        CkeIssue issue = {call, &operations[first], ends[call] - first, NULL, 0, false};
        for (; sync < trace->sync_count && trace->syncs[sync].call == call; sync++) {
            if (issue.sync_count++ == 0)
                issue.syncs = &trace->syncs[sync];
        }
        follow_call(walk, &issue);
    }
}

void cke_host_follow(CkeGraph *graph)
{
    const CkeTrace *trace = graph->trace;
    g_autoptr(CkeQueues) queues = cke_queues_new(graph);
    g_autoptr(CkeHolds) holds = cke_holds_new(graph, queues);
    g_autofree Thread *threads = g_new0(Thread, trace->thread_count);
    g_autofree Process *processes = g_new0(Process, trace->process_count);
    g_autofree Backlog *backlogs = g_new0(Backlog, trace->device_count);
    for (uint32_t i = 0; i < trace->thread_count; i++)
        threads[i] = (Thread){CKE_NONE, CKE_NONE, CKE_LONG_AGO_NS, stretch_from(CKE_LONG_AGO_NS),
                              CKE_NONE, 0};
    for (uint32_t i = 0; i < trace->process_count; i++)
        processes[i] = (Process){CKE_NONE, 0};
    Walk walk = {graph, queues, holds, threads, processes, backlogs};
    follow_calls(&walk);
}
