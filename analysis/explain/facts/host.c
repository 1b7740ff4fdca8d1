#include "analysis/explain/facts/host.h"

#include "analysis/explain/facts/blame.h"
#include "analysis/explain/facts/results.h"
#include "analysis/explain/facts/threads.h"

typedef struct {
    CkeStretch stretch;
    CkeResults results;
    uint32_t last_launched;
    uint32_t last_wait; /* since then, or CKE_NONE */
    bool worked;        /* since that wait */
    bool woken;         /* since its last launch, as are the following */
    bool made_queue;
    bool loaded;
    bool blind_launch; /* it launched something that the trace lacks */
    bool prefetch;     /* or asked for a copy that is no operation */
} Thread;

typedef struct {
    CkeFacts *facts;
    CkeQueues *queues;
    CkeHolds *holds;
    Thread *threads;
} Walk;

/* What the call's time belongs to once its wait, if any, is over. */
static CkeLine own_line(const CkeFacts *facts, const CkeIssue *issue, CkeHold hold)
{
    const CkeCall *call = &facts->trace->calls[issue->call];
    const CkeCallFacts *known = &facts->calls[issue->call];
    CkeInterval own = {known->free_ns, call->end_ns};
    int64_t own_ns = cke_length_ns(own) - cke_facts_stalled_ns(facts, call->thread, own);
    if (hold.cause == CKE_CAUSE_BLOCKING_CALL && own_ns >= CKE_SLOW_CALL_NS &&
        own_ns > known->free_ns - known->start_ns)
        return CKE_CAUSE_SLOW_CALL;
    if (hold.cause && hold.cause != CKE_CAUSE_LAUNCH_QUEUE)
        return hold.cause;
    if (call->role == CKE_ROLE_COPY && !issue->operation_count && own_ns >= CKE_SLOW_CALL_NS)
        return CKE_LINE_TRANSFERS;
    if (call->role == CKE_ROLE_OTHER || call->role == CKE_ROLE_ALLOCATE ||
        call->role == CKE_ROLE_FREE || call->role == CKE_ROLE_MAKE_QUEUE)
        return own_ns >= CKE_SLOW_CALL_NS && !issue->operation_count ? CKE_CAUSE_SLOW_CALL
                                                                     : CKE_CAUSE_LAUNCH_BOUND;
    return own_ns >= CKE_LONGEST_LAUNCH_NS * MAX(issue->operation_count, 1)
               ? CKE_CAUSE_UNEXPLAINED
               : CKE_CAUSE_LAUNCH_BOUND;
}

static void describe_call(CkeFacts *facts, const CkeIssue *issue, CkeHold hold)
{
    const CkeTrace *trace = facts->trace;
    CkeCallFacts *known = &facts->calls[issue->call];
    uint32_t intruder = cke_holds_intruder(facts, issue->call, hold);
    if (intruder != CKE_NONE) {
        known->asked = hold.awaited;
        hold.awaited = intruder;
    }
    known->hold = hold.cause;
    known->awaited = hold.awaited;
    known->until_start = hold.until_start;
    if (hold.awaited != CKE_NONE) {
        CkeInterval awaited = cke_facts_times(facts, hold.awaited);
        known->free_ns = CLAMP(hold.until_start ? awaited.start_ns : awaited.end_ns,
                               known->start_ns, trace->calls[issue->call].end_ns);
    }
    known->launches = issue->operation_count > 0;
    if (hold.cause == CKE_CAUSE_LAUNCH_QUEUE)
        known->free_ns = known->start_ns + hold.held_ns;
    known->own = own_line(facts, issue, hold);
    known->in_graph =
        issue->operation_count &&
        trace->shapes[trace->operations[issue->operations[0]].shape].flags & CKE_SHAPE_IN_GRAPH;
}

/* `own_hold` is the cause for which the call waited for this very operation, if it did. */
static void launch(CkeFacts *facts, Thread *thread, uint32_t index, CkeCause own_hold)
{
    const CkeOperation *operation = &facts->trace->operations[index];
    const CkeCall *call = &facts->trace->calls[operation->call];
    CkeDeviceModel *model = cke_graph_model_of(facts, index);
    CkeRun *run = &facts->runs[index];
    if (call->start_ns - operation->start_ns > CKE_HANDOVER_NS) {
        run->contradicted = true;
        return;
    }

    int64_t free_ns = run->ready_ns;
    run->issue_ns = MIN(own_hold ? call->start_ns : call->end_ns, operation->start_ns);
    /* The operation started before its launch returned. If it followed other work promptly, it must
     * have been queued before that work ended. */
    if (run->issue_ns == operation->start_ns && free_ns > call->start_ns &&
        operation->start_ns - free_ns < CKE_HANDOVER_NS / 2)
        run->issue_ns = free_ns - 1;
    run->delay = own_hold;
    uint32_t edge =
        cke_graph_add_edge(facts, index,
                           (CkeDependency){.source = cke_facts_call_node(facts, operation->call),
                                           .from_start = own_hold || run->issue_ns < call->end_ns,
                                           .latency = CKE_LATENCY_LAUNCH});

    int64_t queued_ns = operation->start_ns - MAX(call->start_ns, cke_facts_first_ns(facts, index));
    facts->waits[index].waited_ns = MAX(queued_ns, 0);
    run->lost_ns = (float)MAX(queued_ns, 0);
    /* With programmatic dependent launch, a kernel may start while its predecessor still runs. */
    run->early &= run->issue_ns < free_ns || operation->start_ns - run->issue_ns > model->slack_ns;
    bool launch_was_last = run->issue_ns >= free_ns && !run->early;
    run->ready_ns = MAX(run->issue_ns, free_ns);
    if (launch_was_last)
        run->last_edge = edge;
    if (launch_was_last || thread->stretch.held.ns / CKE_DOMINANCE > queued_ns)
        cke_stretch_blame(&thread->stretch, facts, index, free_ns);
    cke_stretch_restart(&thread->stretch, facts, index);
}

static void launch_all(Walk *walk, Thread *thread, const CkeIssue *issue, CkeCause own_hold)
{
    CkeFacts *facts = walk->facts;
    const CkeOperation *operations = facts->trace->operations;
    cke_queues_add(walk->queues, issue);
    if (thread->worked && thread->last_wait != CKE_NONE && thread->last_launched != CKE_NONE &&
        operations[thread->last_launched].queue == operations[issue->operations[0]].queue)
        facts->calls[thread->last_wait].is_needed = true;
    CkeRun *first = &facts->runs[issue->operations[0]];
    first->after_wait = thread->last_wait != CKE_NONE;
    first->after_waking = thread->woken;
    first->after_new_queue = thread->made_queue;
    first->after_loading = thread->loaded;
    first->after_blind_launch = thread->blind_launch;
    first->after_prefetch |= thread->prefetch;
    for (uint32_t i = 0; i < issue->operation_count; i++) {
        launch(facts, thread, issue->operations[i], own_hold);
        cke_results_follow(&thread->results, facts, issue->operations[i]);
    }
    *thread = (Thread){.stretch = thread->stretch,
                       .results = thread->results,
                       .last_launched = issue->operations[issue->operation_count - 1],
                       .last_wait = CKE_NONE};
}

static void add_hold(const CkeFacts *facts, Thread *thread, uint32_t call, CkeHold hold)
{
    cke_stretch_add_hold(&thread->stretch, facts, call, hold);
    if (hold.cause == CKE_CAUSE_HOST_SYNC || hold.cause == CKE_CAUSE_BLOCKING_COPY) {
        thread->last_wait = call;
        thread->worked = false;
    }
}

static CkeHold find_hold_before(Walk *walk, Thread *thread, const CkeIssue *issue)
{
    CkeRole role = walk->facts->trace->calls[issue->call].role;
    uint32_t candidate = thread->last_launched;
    if (!issue->operation_count) {
        cke_queues_add(walk->queues, issue);
        /* A blocking clEnqueueMapBuffer is recorded as a marker, which the call waits for. */
        if (cke_queues_node_of_call(walk->queues, issue->call) != CKE_NONE)
            candidate = cke_queues_node_of_call(walk->queues, issue->call);
        thread->blind_launch |= role == CKE_ROLE_LAUNCH && issue->host_function == CKE_NONE;
        thread->prefetch |= role == CKE_ROLE_COPY && !issue->sync_count;
    }
    return cke_holds_before(walk->holds, issue, candidate);
}

static void follow_call(Walk *walk, const CkeIssue *issue)
{
    CkeFacts *facts = walk->facts;
    const CkeCall *calls = facts->trace->calls;
    const CkeCallFacts *known = &facts->calls[issue->call];
    Thread *thread = &walk->threads[calls[issue->call].thread];
    if (known->waker != CKE_NONE)
        thread->stretch = walk->threads[calls[known->waker].thread].stretch;
    if (known->waker != CKE_NONE || known->previous == CKE_NONE)
        thread->stretch.since_ns =
            MIN(thread->stretch.since_ns, cke_facts_gap(facts, issue->call).start_ns);
    thread->made_queue |= calls[issue->call].role == CKE_ROLE_MAKE_QUEUE;
    thread->woken |= known->waker != CKE_NONE;
    thread->worked |= known->gap == CKE_CAUSE_HOST_WORK;

    CkeHold during = cke_holds_during(walk->holds, issue);
    CkeHold hold = during.cause ? during : find_hold_before(walk, thread, issue);
    if (issue->operation_count) {
        CkeHold blocked = cke_holds_backlog(walk->holds, issue);
        hold = hold.cause ? hold : blocked;
    }
    describe_call(facts, issue, hold);
    thread->loaded |= hold.cause == CKE_CAUSE_LAZY_LOAD || cke_facts_load_ns(facts, issue->call);
    cke_stretch_add_call(&thread->stretch, facts, issue->call);
    if (hold.cause && !during.cause)
        add_hold(facts, thread, issue->call, hold);
    if (issue->operation_count)
        launch_all(walk, thread, issue, during.cause);
    if (during.cause)
        add_hold(facts, thread, issue->call, during);
}

/* Returns the operations in the order of their calls. Those of a call end at `ends[call]`. */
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

/* From a call to its host function, plus 1. */
static GHashTable *index_host_functions(const CkeTrace *trace)
{
    GHashTable *functions = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < trace->host_function_count; i++)
        g_hash_table_insert(functions, GUINT_TO_POINTER(trace->host_functions[i].call),
                            GUINT_TO_POINTER(i + 1));
    return functions;
}

static void follow_calls(Walk *walk)
{
    const CkeTrace *trace = walk->facts->trace;
    g_autoptr(CkeThreads) threads = cke_threads_new(walk->facts);
    g_autoptr(GHashTable) functions = index_host_functions(trace);
    g_autofree uint32_t *ends = g_new0(uint32_t, trace->call_count + 1);
    g_autofree uint32_t *operations = sort_by_call(trace, ends);
    uint32_t sync = 0;
    for (uint32_t call = 0;
         call < trace->call_count && cke_graph_continue(walk->facts, call, trace->call_count);
         call++) {
        uint32_t first = call ? ends[call - 1] : 0;
        CkeIssue issue = {
            .call = call,
            .next = cke_threads_next(threads, call),
            .operations = &operations[first],
            .operation_count = ends[call] - first,
            .host_function =
                GPOINTER_TO_UINT(g_hash_table_lookup(functions, GUINT_TO_POINTER(call))) - 1,
            .blocking_copy = trace->calls[call].role == CKE_ROLE_BLOCKING_COPY};
        for (; sync < trace->sync_count && trace->syncs[sync].call == call; sync++) {
            if (issue.sync_count++ == 0)
                issue.syncs = &trace->syncs[sync];
        }
        if (cke_threads_place(threads, &issue)) {
            follow_call(walk, &issue);
            cke_threads_note(threads, call);
        }
    }
}

/* The driver runs a process's host functions on one thread, each after the one before. */
static void chain_host_functions(CkeFacts *facts)
{
    const CkeTrace *trace = facts->trace;
    g_autofree uint32_t *last = g_new0(uint32_t, trace->process_count); /* plus 1 */
    uint32_t first_node = trace->operation_count + trace->call_count;
    for (uint32_t i = 0; i < trace->host_function_count; i++) {
        const CkeHostFunction *function = &trace->host_functions[i];
        uint32_t *before = &last[trace->threads[trace->calls[function->call].thread].process];
        const CkeHostFunction *earlier = *before ? &trace->host_functions[*before - 1] : NULL;
        if (earlier && earlier->thread == function->thread && earlier->end_ns <= function->start_ns)
            cke_graph_add_edge(facts, first_node + i,
                               (CkeDependency){.source = first_node + *before - 1,
                                               .cause = CKE_CAUSE_HOST_FUNCTION});
        *before = i + 1;
    }
}

static void mark_full_queues(CkeFacts *facts)
{
    const CkeTrace *trace = facts->trace;
    g_autofree bool *full = g_new0(bool, trace->queue_count);
    for (uint32_t i = 0; i < trace->operation_count; i++) {
        const CkeOperation *operation = &trace->operations[i];
        if (operation->call != CKE_NONE)
            full[operation->queue] |= facts->calls[operation->call].hold == CKE_CAUSE_LAUNCH_QUEUE;
    }
    for (uint32_t i = 0; i < trace->operation_count; i++) {
        const CkeOperation *operation = &trace->operations[i];
        if (full[operation->queue] && operation->call != CKE_NONE)
            facts->calls[operation->call].on_full_queue = true;
    }
}

void cke_host_follow(CkeFacts *facts)
{
    const CkeTrace *trace = facts->trace;
    g_autoptr(CkeQueues) queues = cke_queues_new(facts);
    g_autoptr(CkeHolds) holds = cke_holds_new(facts, queues);
    g_autofree Thread *threads = g_new(Thread, trace->thread_count);
    for (uint32_t i = 0; i < trace->thread_count; i++)
        threads[i] = (Thread){.stretch = cke_stretch_from(CKE_TIME_LIMIT_NS),
                              .results = CKE_NO_RESULTS,
                              .last_launched = CKE_NONE,
                              .last_wait = CKE_NONE};
    follow_calls(&(Walk){facts, queues, holds, threads});
    chain_host_functions(facts);
    mark_full_queues(facts);
}
