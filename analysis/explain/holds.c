#include "analysis/explain/holds.h"

#include "schema/sort.h"

#include <string.h>

enum {
    /* An ordinary call is shorter, so this is where a call can be said to have waited. */
    SHORTEST_HOLD_NS = 20000,
    /* A call that goes on for longer after the device's work ended may merely have been slow. */
    LONGEST_PROVEN_TAIL_NS = 1000000,
    /* A call that is known not to wait as a rule must have waited for this long to be believed. */
    SHORTEST_RARE_HOLD_NS = 500000,
    /* A hundred times an ordinary launch. */
    SHORTEST_LOADING_LAUNCH_NS = 1000000,
    /* The host's and the device's clocks agree no better. */
    CLOCK_TOLERANCE_NS = 20000,
};

typedef enum {
    ROLE_OTHER,
    ROLE_SYNC,
    ROLE_LOAD,
    ROLE_COPY_BLOCKING,
    ROLE_UNKNOWN, /* not looked up yet */
} Role;

/* The first row whose text is in the call's name applies. */
static const struct {
    const char *text;
    Role role;
} roles[] = {
    {"Synchronize", ROLE_SYNC},   {"clFinish", ROLE_SYNC},        {"clWaitForEvents", ROLE_SYNC},
    {"Async", ROLE_OTHER},        {"Memcpy", ROLE_COPY_BLOCKING}, {"ModuleLoad", ROLE_LOAD},
    {"LibraryLoad", ROLE_LOAD},   {"clBuildProgram", ROLE_LOAD},  {"clCompileProgram", ROLE_LOAD},
    {"clLinkProgram", ROLE_LOAD},
};

typedef struct {
    CkeInterval interval;
    int64_t earlier_ns; /* the thread's stalls before this one */
} Stall;

struct CkeHolds {
    CkeGraph *graph;
    CkeQueues *queues;
    uint8_t *roles;        /* for each string */
    bool *passed;          /* for each string: such a call has returned while the device was busy */
    bool *launched;        /* for each string: a kernel of that name has been */
    bool *launch_blocking; /* for each process */
    GArray **stalls;       /* for each thread, disjoint and in order; may be NULL */
};

static const CkeHold no_hold = {.awaited = CKE_NONE};

static void add_stall(GArray **stalls, CkeInterval interval)
{
    if (!*stalls)
        *stalls = g_array_new(FALSE, FALSE, sizeof(Stall));
    Stall stall = {interval, 0};
    if ((*stalls)->len) {
        const Stall *last = &g_array_index(*stalls, Stall, (*stalls)->len - 1);
        stall.interval.start_ns = MAX(interval.start_ns, last->interval.end_ns);
        stall.earlier_ns = last->earlier_ns + (last->interval.end_ns - last->interval.start_ns);
    }
    if (stall.interval.start_ns < stall.interval.end_ns)
        g_array_append_val(*stalls, stall);
}

CkeHolds *cke_holds_new(CkeGraph *graph, CkeQueues *queues)
{
    const CkeTrace *trace = graph->trace;
    CkeHolds *holds = g_new(CkeHolds, 1);
    *holds = (CkeHolds){graph,
                        queues,
                        g_new(uint8_t, trace->string_count),
                        g_new0(bool, trace->string_count),
                        g_new0(bool, trace->string_count),
                        g_new(bool, trace->process_count),
                        g_new0(GArray *, trace->thread_count)};
    for (uint32_t i = 0; i < trace->string_count; i++)
        holds->roles[i] = ROLE_UNKNOWN;
    for (uint32_t i = 0; i < trace->process_count; i++) {
        g_autofree char *value = cke_process_getenv(&trace->processes[i], "CUDA_LAUNCH_BLOCKING");
        holds->launch_blocking[i] = value && g_ascii_strtoll(value, NULL, 10) != 0;
    }
    for (uint32_t i = 0; i < trace->overhead_count; i++) {
        const CkeOverhead *overhead = &trace->overheads[i];
        if (overhead->kind == CKE_OVERHEAD_TRACER && overhead->thread != CKE_NONE)
            add_stall(&holds->stalls[overhead->thread],
                      (CkeInterval){overhead->start_ns, overhead->end_ns});
    }
    return holds;
}

void cke_holds_free(CkeHolds *holds)
{
    for (uint32_t i = 0; i < holds->graph->trace->thread_count; i++)
        g_clear_pointer(&holds->stalls[i], g_array_unref);
    g_free(holds->stalls);
    g_free(holds->launch_blocking);
    g_free(holds->passed);
    g_free(holds->launched);
    g_free(holds->roles);
    g_free(holds);
}

static int64_t stalled_until(const GArray *stalls, int64_t time_ns)
{
    size_t begun = cke_sort_count_below(stalls->data, stalls->len, sizeof(Stall), time_ns);
    if (begun == 0)
        return 0;
    const Stall *stall = &g_array_index(stalls, Stall, begun - 1);
    return stall->earlier_ns + (MIN(time_ns, stall->interval.end_ns) - stall->interval.start_ns);
}

int64_t cke_holds_stalled_ns(const CkeHolds *holds, uint32_t thread, CkeInterval interval)
{
    const GArray *stalls = holds->stalls[thread];
    if (!stalls || interval.end_ns <= interval.start_ns)
        return 0;
    return stalled_until(stalls, interval.end_ns) - stalled_until(stalls, interval.start_ns);
}

static Role role_of(const CkeHolds *holds, const CkeCall *call)
{
    uint8_t *role = &holds->roles[call->name];
    for (size_t i = 0; *role == ROLE_UNKNOWN && i < G_N_ELEMENTS(roles); i++) {
        if (strstr(holds->graph->trace->strings[call->name], roles[i].text))
            *role = roles[i].role;
    }
    if (*role == ROLE_UNKNOWN)
        *role = ROLE_OTHER;
    return *role;
}

static const CkeCall *call_of(const CkeHolds *holds, const CkeIssue *issue)
{
    return &holds->graph->trace->calls[issue->call];
}

/* The call's duration, less the tracer's part of it. */
static int64_t own_duration_ns(const CkeHolds *holds, const CkeCall *call)
{
    return call->end_ns - call->start_ns -
           cke_holds_stalled_ns(holds, call->thread, (CkeInterval){call->start_ns, call->end_ns});
}

bool cke_holds_is_blocking_copy(const CkeHolds *holds, const CkeIssue *issue)
{
    const CkeCall *call = call_of(holds, issue);
    return call->flags & CKE_CALL_BLOCKING || role_of(holds, call) == ROLE_COPY_BLOCKING;
}

/* The host's side of the call's copy; CKE_MEMORY_DEVICE when it has none. */
static CkeMemory host_memory(const CkeTrace *trace, const CkeIssue *issue)
{
    if (!issue->operation_count)
        return CKE_MEMORY_DEVICE;
    const CkeShape *shape = &trace->shapes[trace->operations[issue->operations[0]].shape];
    if (shape->flags & CKE_SHAPE_IN_GRAPH)
        return CKE_MEMORY_DEVICE;
    if (shape->kind == CKE_KIND_D2H)
        return shape->target_memory;
    return shape->kind == CKE_KIND_H2D ? shape->source_memory : CKE_MEMORY_DEVICE;
}

CkeHold cke_holds_during(const CkeHolds *holds, const CkeIssue *issue)
{
    const CkeTrace *trace = holds->graph->trace;
    const CkeCall *call = call_of(holds, issue);
    if (!issue->operation_count)
        return no_hold;
    uint32_t index = issue->operations[issue->operation_count - 1];
    const CkeOperation *operation = &trace->operations[index];
    if (operation->start_ns >= call->end_ns || operation->start_ns < call->start_ns)
        return no_hold;

    CkeHold hold = {.awaited = index,
                    .until_start = operation->end_ns - call->end_ns > CLOCK_TOLERANCE_NS,
                    .held_ns = own_duration_ns(holds, call),
                    .proven = true};
    const CkeDevice *device = &trace->devices[cke_graph_device_of(holds->graph, index)];
    CkeMemory memory = host_memory(trace, issue);
    int64_t slack_ns = cke_graph_model_of(holds->graph, index)->slack_ns;
    int64_t duration_ns = operation->end_ns - operation->start_ns;
    /* It waited for a long operation, and returned just as that ended. */
    bool sat_through = !hold.until_start && duration_ns > slack_ns &&
                       call->end_ns - operation->end_ns < duration_ns / 2 &&
                       hold.held_ns > duration_ns / 2;

    if (issue->blocking_copy) {
        hold.cause = CKE_CAUSE_BLOCKING_COPY;
    } else if (memory == CKE_MEMORY_PAGEABLE &&
               (operation->kind == CKE_KIND_D2H || hold.held_ns > SHORTEST_HOLD_NS)) {
        hold.cause = CKE_CAUSE_PAGEABLE_COPY;
    } else if (holds->launch_blocking[trace->threads[call->thread].process] && !hold.until_start &&
               g_str_equal(device->api, "cuda")) {
        hold.cause = CKE_CAUSE_LAUNCH_BLOCKING;
    } else if (memory == CKE_MEMORY_UNKNOWN && !(device->flags & CKE_DEVICE_CPU) &&
               !hold.until_start && hold.held_ns > 2 * slack_ns) {
        hold.cause = CKE_CAUSE_PAGEABLE_COPY;
        hold.proven = false;
    } else if (sat_through) {
        /* Other profilers do not record the environment. */
        bool may_be_set = g_str_equal(device->api, "cuda") && cke_trace_is_imported(trace);
        hold.cause = may_be_set && operation->kind == CKE_KIND_KERNEL ? CKE_CAUSE_LAUNCH_BLOCKING
                                                                      : CKE_CAUSE_BLOCKING_CALL;
        hold.proven = false;
    }
    return hold.cause ? hold : no_hold;
}

static bool is_host_wait(const CkeSync *sync)
{
    return sync->kind == CKE_SYNC_HOST_QUEUE || sync->kind == CKE_SYNC_HOST_EVENT ||
           sync->kind == CKE_SYNC_HOST_DEVICE;
}

/* A wait that the trace records with what it waited for. */
static CkeHold recorded_wait(CkeHolds *holds, const CkeIssue *issue)
{
    CkeGraph *graph = holds->graph;
    const CkeCall *call = call_of(holds, issue);
    CkeHold hold = no_hold;
    for (uint32_t i = 0; i < issue->sync_count; i++) {
        uint32_t node = is_host_wait(&issue->syncs[i])
                            ? cke_queues_awaited(holds->queues, &issue->syncs[i])
                            : CKE_NONE;
        if (node == CKE_NONE)
            continue;
        CkePoint awaited = cke_graph_describe(graph, node);
        if (awaited.end_ns - call->end_ns <= CLOCK_TOLERANCE_NS)
            hold.awaited = cke_graph_both(graph, hold.awaited, node);
        else if (awaited.blocker_kind == CKE_BLOCKER_OPERATION)
            cke_graph_model_of(graph, awaited.blocker)->contradictions++;
    }
    if (hold.awaited == CKE_NONE)
        return no_hold;
    hold.cause = issue->blocking_copy ? CKE_CAUSE_BLOCKING_COPY : CKE_CAUSE_HOST_SYNC;
    hold.proven = true;
    if (cke_graph_describe(graph, hold.awaited).end_ns > call->start_ns)
        hold.held_ns = own_duration_ns(holds, call);
    return hold;
}

/* A call that spent most of its time while earlier work ran, and returned when that had ended. */
static CkeHold inferred_wait(CkeHolds *holds, const CkeCall *call, uint32_t candidate)
{
    const CkeTrace *trace = holds->graph->trace;
    CkeInterval late = {call->end_ns - (call->end_ns - call->start_ns) / 2, call->end_ns};
    if (role_of(holds, call) == ROLE_SYNC)
        late.start_ns = call->start_ns;
    uint32_t awaited =
        cke_queues_drained(holds->queues, trace->threads[call->thread].process, late);
    if (awaited == CKE_NONE && candidate != CKE_NONE) {
        int64_t end_ns = cke_graph_describe(holds->graph, candidate).end_ns;
        if (end_ns > late.start_ns && end_ns <= late.end_ns)
            awaited = candidate;
    }
    if (awaited == CKE_NONE)
        return no_hold;
    int64_t held_ns = own_duration_ns(holds, call);
    int64_t tail_ns = call->end_ns - cke_graph_describe(holds->graph, awaited).end_ns;
    return (CkeHold){.cause = CKE_CAUSE_BLOCKING_CALL,
                     .awaited = awaited,
                     .held_ns = held_ns,
                     .proven = tail_ns < MIN(held_ns / 4, LONGEST_PROVEN_TAIL_NS)};
}

/* Other profilers may not record loading, which leaves a first launch that took very long. */
static bool seems_to_load(CkeHolds *holds, const CkeIssue *issue)
{
    const CkeTrace *trace = holds->graph->trace;
    if (issue->operation_count != 1 ||
        trace->operations[issue->operations[0]].kind != CKE_KIND_KERNEL)
        return false;
    bool *launched =
        &holds->launched[trace->shapes[trace->operations[issue->operations[0]].shape].name];
    bool first = !*launched;
    *launched = true;
    return first && own_duration_ns(holds, call_of(holds, issue)) >= SHORTEST_LOADING_LAUNCH_NS &&
           cke_trace_is_imported(trace);
}

CkeHold cke_holds_before(CkeHolds *holds, const CkeIssue *issue, uint32_t last_launched)
{
    const CkeCall *call = call_of(holds, issue);
    CkeHold hold = recorded_wait(holds, issue);
    if (hold.cause)
        return hold;
    holds->passed[call->name] |= cke_queues_are_busy(
        holds->queues, holds->graph->trace->threads[call->thread].process, call->end_ns);
    bool may_load = seems_to_load(holds, issue);
    Role role = role_of(holds, call);
    int64_t duration_ns = own_duration_ns(holds, call);
    if (duration_ns < (role == ROLE_SYNC ? CKE_HANDOVER_NS : SHORTEST_HOLD_NS))
        return no_hold;

    bool pageable = host_memory(holds->graph->trace, issue) == CKE_MEMORY_PAGEABLE;
    int64_t load_ns =
        role == ROLE_LOAD ? duration_ns : cke_graph_load_ns(holds->graph, issue->call);
    /* These may wait for one queue only. For any other call that would be a coincidence. */
    bool names_a_queue = role == ROLE_SYNC || issue->blocking_copy || pageable;
    hold = inferred_wait(holds, call, names_a_queue ? last_launched : CKE_NONE);
    bool waited = hold.cause != CKE_CAUSE_NONE;

    CkeCause cause = CKE_CAUSE_NONE;
    if (load_ns > (waited ? 0 : duration_ns / 2))
        cause = CKE_CAUSE_LAZY_LOAD;
    else if (issue->blocking_copy && (waited || pageable))
        cause = CKE_CAUSE_BLOCKING_COPY;
    else if (pageable)
        cause = CKE_CAUSE_PAGEABLE_COPY;
    else if (waited && role == ROLE_SYNC)
        cause = CKE_CAUSE_HOST_SYNC;
    if (cause)
        return (CkeHold){cause, hold.awaited, false, duration_ns, true};
    if (may_load)
        return (CkeHold){CKE_CAUSE_LAZY_LOAD, hold.awaited, false, duration_ns, false};
    /* A slow call can outlast a short kernel without having waited for it. */
    bool rare = issue->operation_count || holds->passed[call->name];
    if (rare && (!hold.proven || duration_ns < SHORTEST_RARE_HOLD_NS))
        return no_hold;
    hold.proven &= !holds->passed[call->name];
    return hold;
}
