#include "analysis/explain/facts/holds.h"

#include "schema/sort.h"

enum {
    LAUNCHES_IN_THE_MEAN = 64,
};

typedef struct {
    uint32_t launched;
    uint32_t started; /* of those */
    uint32_t passed;  /* operations that have started, with or without a launch */
    double launch_ns; /* a running mean, without a backlog */
} Backlog;

struct CkeHolds {
    CkeFacts *facts;
    CkeQueues *queues;
    bool *passed; /* for each string: a call of that name has returned while the device was busy, so
                     it does not always wait */
    bool *launched;        /* for each string: a kernel of that name has been */
    bool *launch_blocking; /* for each process */
    Backlog *backlogs;     /* for each device */
};

static const CkeHold no_hold = {.awaited = CKE_NONE};

CkeHolds *cke_holds_new(CkeFacts *facts, CkeQueues *queues)
{
    const CkeTrace *trace = facts->trace;
    CkeHolds *holds = g_new(CkeHolds, 1);
    *holds = (CkeHolds){facts,
                        queues,
                        g_new0(bool, trace->string_count),
                        g_new0(bool, trace->string_count),
                        g_new(bool, trace->process_count),
                        g_new0(Backlog, trace->device_count)};
    for (uint32_t i = 0; i < trace->process_count; i++) {
        g_autofree char *value = cke_process_getenv(&trace->processes[i], "CUDA_LAUNCH_BLOCKING");
        holds->launch_blocking[i] = value && g_ascii_strtoll(value, NULL, 10) != 0;
    }
    return holds;
}

void cke_holds_free(CkeHolds *holds)
{
    g_free(holds->backlogs);
    g_free(holds->launch_blocking);
    g_free(holds->passed);
    g_free(holds->launched);
    g_free(holds);
}

static const CkeCall *call_of(const CkeHolds *holds, const CkeIssue *issue)
{
    return &holds->facts->trace->calls[issue->call];
}

static uint32_t process_of(const CkeHolds *holds, const CkeIssue *issue)
{
    return holds->facts->trace->threads[call_of(holds, issue)->thread].process;
}

int64_t cke_holds_duration_ns(const CkeFacts *facts, uint32_t call)
{
    CkeInterval time = {facts->calls[call].start_ns, facts->trace->calls[call].end_ns};
    return cke_length_ns(time) -
           cke_facts_stalled_ns(facts, facts->trace->calls[call].thread, time);
}

static const CkeShape *first_shape(const CkeTrace *trace, const CkeIssue *issue)
{
    return &trace->shapes[trace->operations[issue->operations[0]].shape];
}

/* The host's side of the call's copy; CKE_MEMORY_DEVICE when it has none. */
static CkeMemory host_memory(const CkeTrace *trace, const CkeIssue *issue)
{
    if (!issue->operation_count)
        return CKE_MEMORY_DEVICE;
    const CkeShape *shape = first_shape(trace, issue);
    if (shape->flags & CKE_SHAPE_IN_GRAPH)
        return CKE_MEMORY_DEVICE;
    if (shape->kind == CKE_KIND_D2H)
        return shape->target_memory;
    return shape->kind == CKE_KIND_H2D ? shape->source_memory : CKE_MEMORY_DEVICE;
}

/* Pinning gains nothing for a small copy that the host waits for anyway, as in `loss.item()`. */
static CkeCause pageable_cause(const CkeHolds *holds, const CkeIssue *issue)
{
    const CkeTrace *trace = holds->facts->trace;
    bool waited_for = issue->next != CKE_NONE && trace->calls[issue->next].role == CKE_ROLE_WAIT;
    return waited_for && first_shape(trace, issue)->bytes <= CKE_SMALL_COPY_BYTES
               ? CKE_CAUSE_HOST_SYNC
               : CKE_CAUSE_PAGEABLE_COPY;
}

CkeHold cke_holds_during(const CkeHolds *holds, const CkeIssue *issue)
{
    const CkeTrace *trace = holds->facts->trace;
    const CkeCall *call = call_of(holds, issue);
    if (!issue->operation_count)
        return no_hold;
    uint32_t index = issue->operations[issue->operation_count - 1];
    const CkeOperation *operation = &trace->operations[index];
    if (operation->start_ns >= call->end_ns || operation->start_ns < call->start_ns)
        return no_hold;

    CkeHold hold = {.awaited = index,
                    .until_start = operation->end_ns - call->end_ns > CKE_CLOCK_TOLERANCE_NS,
                    .held_ns = cke_holds_duration_ns(holds->facts, issue->call),
                    .proven = true};
    const CkeDevice *device = &trace->devices[cke_facts_device_of(holds->facts, index)];
    CkeMemory memory = host_memory(trace, issue);
    int64_t slack_ns = cke_graph_model_of(holds->facts, index)->slack_ns;
    int64_t duration_ns = operation->end_ns - operation->start_ns;
    /* It waited for a long operation, and returned just as that ended. */
    bool sat_through = !hold.until_start && duration_ns > slack_ns &&
                       call->end_ns - operation->end_ns < duration_ns / 2 &&
                       hold.held_ns > duration_ns / 2 &&
                       !(trace->shapes[operation->shape].flags & CKE_SHAPE_IN_GRAPH);

    if (issue->blocking_copy) {
        hold.cause = CKE_CAUSE_BLOCKING_COPY;
    } else if (memory == CKE_MEMORY_PAGEABLE &&
               (operation->kind == CKE_KIND_D2H || hold.held_ns > CKE_SLOW_CALL_NS)) {
        hold.cause = pageable_cause(holds, issue);
    } else if (holds->launch_blocking[process_of(holds, issue)] && !hold.until_start &&
               g_str_equal(device->api, "cuda")) {
        hold.cause = CKE_CAUSE_LAUNCH_BLOCKING;
    } else if (memory == CKE_MEMORY_UNKNOWN && !(device->flags & CKE_DEVICE_CPU) &&
               !hold.until_start && hold.held_ns > 2 * slack_ns) {
        hold.cause = pageable_cause(holds, issue);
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

/* A wait right behind a large upload from pageable memory is the second half of that copy. So is
 * one behind a blocking copy from the same line, as in PyOpenCL's `array.get()`. */
static CkeCause cause_of_wait(const CkeHolds *holds, const CkeIssue *issue, uint32_t awaited)
{
    const CkeFacts *facts = holds->facts;
    const CkeCallFacts *wait = &facts->calls[issue->call];
    uint32_t last = cke_facts_arrival(facts, awaited).last;
    if (issue->blocking_copy)
        return CKE_CAUSE_BLOCKING_COPY;
    uint32_t site = cke_call_site(facts->trace, issue->call);
    if (site != CKE_NONE && site == cke_call_site(facts->trace, wait->previous) &&
        facts->calls[wait->previous].hold == CKE_CAUSE_BLOCKING_COPY)
        return CKE_CAUSE_BLOCKING_COPY;
    bool ends_copy = wait->previous != CKE_NONE && cke_graph_is_operation(facts, last) &&
                     facts->trace->operations[last].call == wait->previous &&
                     facts->trace->operations[last].kind == CKE_KIND_H2D &&
                     facts->calls[wait->previous].hold == CKE_CAUSE_PAGEABLE_COPY;
    return ends_copy ? CKE_CAUSE_PAGEABLE_COPY : CKE_CAUSE_HOST_SYNC;
}

/* Another thread was still launching the operation when the wait began. */
static bool raced(const CkeTrace *trace, uint32_t operation, uint32_t wait)
{
    uint32_t launch = trace->operations[operation].call;
    return launch != CKE_NONE && trace->calls[launch].end_ns > trace->calls[wait].start_ns;
}

/* A wait that the trace records with what it waited for. */
static CkeHold recorded_wait(CkeHolds *holds, const CkeIssue *issue)
{
    CkeFacts *facts = holds->facts;
    CkeHold hold = no_hold;
    for (uint32_t i = 0; i < issue->sync_count; i++) {
        uint32_t node = is_host_wait(&issue->syncs[i])
                            ? cke_queues_awaited(holds->queues, &issue->syncs[i])
                            : CKE_NONE;
        if (node == CKE_NONE)
            continue;
        CkeJoin awaited = cke_facts_arrival(facts, node);
        if (awaited.end_ns - call_of(holds, issue)->end_ns <= CKE_CLOCK_TOLERANCE_NS)
            hold.awaited = cke_graph_both(facts, hold.awaited, node);
        else if (cke_graph_is_operation(facts, awaited.last) &&
                 !raced(facts->trace, awaited.last, issue->call))
            cke_graph_model_of(facts, awaited.last)->contradictions++;
    }
    if (hold.awaited == CKE_NONE)
        return no_hold;
    hold.cause = cause_of_wait(holds, issue, hold.awaited);
    hold.proven = true;
    if (cke_graph_end_ns(facts, hold.awaited) > facts->calls[issue->call].start_ns)
        hold.held_ns = cke_holds_duration_ns(facts, issue->call);
    return hold;
}

/* A call that returned when earlier work had ended, at `since_ns` or later. */
static CkeHold inferred_wait(CkeHolds *holds, const CkeIssue *issue, int64_t since_ns,
                             uint32_t candidate)
{
    const CkeFacts *facts = holds->facts;
    CkeInterval late = {since_ns, call_of(holds, issue)->end_ns};
    uint32_t awaited = cke_queues_drained(holds->queues, process_of(holds, issue), late);
    int64_t end_ns = cke_graph_end_ns(facts, awaited == CKE_NONE ? candidate : awaited);
    if (end_ns <= late.start_ns || end_ns > late.end_ns)
        return no_hold;
    bool held = end_ns > facts->calls[issue->call].start_ns;
    int64_t held_ns = held ? cke_holds_duration_ns(facts, issue->call) : 0;
    return (CkeHold){.cause = CKE_CAUSE_BLOCKING_CALL,
                     .awaited = awaited == CKE_NONE ? candidate : awaited,
                     .held_ns = held_ns,
                     .proven = late.end_ns - end_ns <
                               MIN(held_ns / CKE_DOMINANCE, CKE_LONGEST_LAUNCH_NS)};
}

/* Other profilers may not record loading, which leaves a first launch that took very long. */
static bool seems_to_load(CkeHolds *holds, const CkeIssue *issue)
{
    const CkeTrace *trace = holds->facts->trace;
    if (issue->operation_count != 1 || first_shape(trace, issue)->kind != CKE_KIND_KERNEL)
        return false;
    bool *launched = &holds->launched[first_shape(trace, issue)->name];
    bool first = !*launched;
    *launched = true;
    return first && cke_holds_duration_ns(holds->facts, issue->call) >= CKE_LONGEST_LAUNCH_NS &&
           cke_trace_is_imported(trace);
}

/* A call of any role that took long, perhaps because it waited. */
static CkeHold long_call(CkeHolds *holds, const CkeIssue *issue, uint32_t last_launched)
{
    const CkeCall *call = call_of(holds, issue);
    bool may_load = seems_to_load(holds, issue);
    int64_t duration_ns = cke_holds_duration_ns(holds->facts, issue->call);
    if (duration_ns < CKE_SLOW_CALL_NS)
        return no_hold;

    bool pageable = host_memory(holds->facts->trace, issue) == CKE_MEMORY_PAGEABLE;
    int64_t load_ns =
        call->role == CKE_ROLE_LOAD ? duration_ns : cke_facts_load_ns(holds->facts, issue->call);
    /* A copy may wait for one queue only. For any other call that would be a coincidence. */
    CkeHold hold = inferred_wait(holds, issue, call->end_ns - duration_ns / 2,
                                 issue->blocking_copy || pageable ? last_launched : CKE_NONE);
    bool waited = hold.cause != CKE_CAUSE_NONE;

    CkeCause cause = CKE_CAUSE_NONE;
    if (load_ns > (waited ? 0 : duration_ns / 2))
        cause = CKE_CAUSE_LAZY_LOAD;
    else if (issue->blocking_copy && (waited || pageable))
        cause = CKE_CAUSE_BLOCKING_COPY;
    else if (pageable)
        cause = pageable_cause(holds, issue);
    if (cause)
        return (CkeHold){cause, hold.awaited, false, duration_ns, true};
    if (may_load)
        return (CkeHold){CKE_CAUSE_LAZY_LOAD, hold.awaited, false, duration_ns, false};
    /* A slow call can outlast a short kernel without having waited for it. */
    bool rare = issue->operation_count || holds->passed[call->name];
    if (rare && (!hold.proven || duration_ns < CKE_SHORTEST_RARE_HOLD_NS))
        return no_hold;
    hold.proven &= !holds->passed[call->name];
    return hold;
}

CkeHold cke_holds_before(CkeHolds *holds, const CkeIssue *issue, uint32_t last_launched)
{
    const CkeCall *call = call_of(holds, issue);
    CkeHold hold = recorded_wait(holds, issue);
    if (hold.cause)
        return hold;
    holds->passed[call->name] |=
        cke_queues_are_busy(holds->queues, process_of(holds, issue), call->end_ns);
    if (call->role == CKE_ROLE_WAIT || call->role == CKE_ROLE_POLL) {
        hold = inferred_wait(holds, issue, CKE_LONG_AGO_NS, last_launched);
        if (hold.cause)
            hold.cause = cause_of_wait(holds, issue, hold.awaited);
        hold.proven = call->role == CKE_ROLE_WAIT;
        return hold;
    }
    hold = long_call(holds, issue, last_launched);
    /* This cudaFree found the device idle, but would block once an earlier wait is fixed. */
    if (!hold.cause && call->role == CKE_ROLE_FREE && !holds->passed[call->name])
        hold = inferred_wait(holds, issue, CKE_LONG_AGO_NS, CKE_NONE);
    return hold;
}

CkeHold cke_holds_backlog(CkeHolds *holds, const CkeIssue *issue)
{
    const CkeTrace *trace = holds->facts->trace;
    const CkeCall *call = call_of(holds, issue);
    uint32_t device_index = cke_facts_device_of(holds->facts, issue->operations[0]);
    const CkeDevice *device = &trace->devices[device_index];
    const CkeOperation *operations = &trace->operations[device->first_operation];
    Backlog *backlog = &holds->backlogs[device_index];
    for (; backlog->passed < device->operation_count &&
           operations[backlog->passed].start_ns < call->end_ns;
         backlog->passed++)
        backlog->started += operations[backlog->passed].call != CKE_NONE;

    int64_t duration_ns = cke_holds_duration_ns(holds->facts, issue->call);
    /* A processor's queue has no limit. There a slow launch has only lost its core to a kernel. */
    bool deep = backlog->launched >= backlog->started + CKE_DEEP_BACKLOG &&
                !(device->flags & CKE_DEVICE_CPU);
    backlog->launched += issue->operation_count;
    if (!deep)
        backlog->launch_ns += ((double)duration_ns - backlog->launch_ns) /
                              MIN(backlog->launched, LAUNCHES_IN_THE_MEAN);
    if (!deep || !backlog->passed || duration_ns <= 2 * backlog->launch_ns)
        return no_hold;
    uint32_t newest = device->first_operation + backlog->passed - 1;
    if (trace->operations[newest].end_ns <= call->start_ns || newest >= issue->operations[0])
        return no_hold;
    return (CkeHold){CKE_CAUSE_LAUNCH_QUEUE, newest, true,
                     duration_ns - (int64_t)backlog->launch_ns, true};
}

uint32_t cke_holds_intruder(const CkeFacts *facts, uint32_t index, CkeHold hold)
{
    const CkeTrace *trace = facts->trace;
    const CkeCall *call = &trace->calls[index];
    if ((hold.cause != CKE_CAUSE_HOST_SYNC && hold.cause != CKE_CAUSE_BLOCKING_COPY) ||
        hold.awaited == CKE_NONE || trace->thread_count < 2)
        return CKE_NONE;
    uint32_t own = cke_facts_arrival(facts, hold.awaited).last;
    if (own >= trace->operation_count)
        return CKE_NONE;
    int64_t free_ns = MAX(trace->operations[own].end_ns, call->start_ns);
    if (call->end_ns - free_ns <= facts->devices[cke_facts_device_of(facts, own)].slack_ns)
        return CKE_NONE;

    const CkeDevice *device = &trace->devices[cke_facts_device_of(facts, own)];
    const CkeOperation *all = &trace->operations[device->first_operation];
    const CkeOperation *later =
        all + cke_sort_count_below(all, device->operation_count, sizeof *all, free_ns);
    uint32_t kernel = CKE_NONE;
    int64_t drained_ns = free_ns;
    for (; later < all + device->operation_count && later->start_ns < call->end_ns; later++) {
        if (later->queue != trace->operations[own].queue || later->call == CKE_NONE ||
            trace->calls[later->call].thread == call->thread)
            continue;
        if (later->end_ns > call->end_ns)
            return CKE_NONE;
        kernel = later->kind == CKE_KIND_KERNEL ? (uint32_t)(later - trace->operations) : kernel;
        drained_ns = later->end_ns;
    }
    return (call->end_ns - drained_ns) * CKE_DOMINANCE < drained_ns - free_ns ? kernel : CKE_NONE;
}
