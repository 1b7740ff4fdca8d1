#include "analysis/explain/ledger.h"

#include <string.h>

enum {
    /* A damaged trace may hold a cycle that takes no time. */
    MOST_HOPS_IN_NO_TIME = 256,
};

/* The part of a piece of launching in which the device stood idle. */
typedef struct {
    guint piece;
    int64_t ns;
} Refill;

typedef struct {
    const CkeFacts *facts;
    const CkeSteps *steps;
    const CkeIntervals *busy; /* NULL where only the path is wanted */
    size_t near;              /* in `busy` */
    bool imported;
    CkeLedger *ledger;
    int64_t *closing_ns; /* by site, or NULL */
    bool *critical;      /* or NULL */
    GArray *pieces;      /* of CkePathPiece, or NULL */
    GArray *refills;     /* with `pieces`: the Refills that make up `refill_ns` */

    int64_t from_ns;
    int64_t now_ns;  /* everything later is charged */
    uint32_t waiter; /* the operation that the path leads to next */
    CkeCause via; /* the cause through which it, or its thread, waited for where the path now is */
    uint32_t via_call; /* the call that waited, or CKE_NONE */
    int64_t traced_ns; /* what the tracer added to launches, and is still to be charged */
    int64_t refill_ns; /* launching, charged so far, during which the device stood idle */
} Walk;

static int64_t busy_ns(Walk *walk, CkeInterval time)
{
    return !walk->busy ? 0 : cke_intervals_within(walk->busy, 0, time, &walk->near).covered_ns;
}

/* Returns the time from `since_ns` to now, within the step, and goes back to its beginning. */
static CkeInterval go_back(Walk *walk, int64_t since_ns)
{
    CkeInterval time = {CLAMP(since_ns, walk->from_ns, walk->now_ns), walk->now_ns};
    walk->now_ns = time.start_ns;
    return time;
}

static void charge(const Walk *walk, CkeLine line, int64_t ns, uint32_t call)
{
    CkeLedger *ledger = walk->ledger;
    ledger->lines_ns[line] += ns;
    if (line < CKE_CAUSE_COUNT && ns > ledger->largest[line].ns)
        ledger->largest[line] = (CkeEntry){ns, walk->waiter, call};
}

/* Notes that the last `late_ns` of the time went to `late`, and the rest to `line`. */
static void note_pieces(const Walk *walk, CkeInterval time, CkeLine line, CkeLine late,
                        int64_t late_ns, uint32_t call)
{
    if (!walk->pieces)
        return;
    int64_t middle_ns = time.end_ns - late_ns;
    const CkePathPiece pieces[] = {{{middle_ns, time.end_ns}, walk->waiter, call, late},
                                   {{time.start_ns, middle_ns}, walk->waiter, call, line}};
    g_array_append_vals(walk->pieces, pieces + !late_ns, 2 - !late_ns);
}

/* Gives the start of the earliest pieces of launching to the wait before them. */
static void note_refill(const Walk *walk, CkeLine line, int64_t ns, uint32_t call)
{
    while (walk->pieces && ns > 0) {
        Refill *refill = &g_array_index(walk->refills, Refill, walk->refills->len - 1);
        CkePathPiece *from = &g_array_index(walk->pieces, CkePathPiece, refill->piece);
        int64_t taken_ns = MIN(ns, refill->ns);
        CkePathPiece piece = {
            {from->time.start_ns, from->time.start_ns + taken_ns}, from->operation, call, line};
        from->time.start_ns += taken_ns;
        ns -= taken_ns;
        refill->ns -= taken_ns;
        g_array_set_size(walk->refills, walk->refills->len - !refill->ns);
        g_array_append_val(walk->pieces, piece);
    }
}

/* Charges time in which the path ran no operation. `call` may be CKE_NONE. */
static void charge_wait(Walk *walk, CkeLine line, int64_t since_ns, uint32_t call)
{
    const CkeFacts *facts = walk->facts;
    CkeInterval time = go_back(walk, since_ns);
    int64_t all_ns = cke_length_ns(time);
    if (!all_ns)
        return;
    walk->ledger->waiting_ns[facts->waits[walk->waiter].cause] += all_ns;
    int64_t ns = all_ns;
    if (call != CKE_NONE)
        ns -= cke_facts_stalled_ns(facts, facts->trace->calls[call].thread, time);
    if (line == CKE_CAUSE_LAUNCH_BOUND && call != CKE_NONE) {
        int64_t traced_ns = MIN(walk->traced_ns, ns);
        walk->traced_ns -= traced_ns;
        ns -= traced_ns;
    }
    int64_t idle_ns = line == CKE_CAUSE_LAUNCH_BOUND ? MIN(ns, all_ns - busy_ns(walk, time)) : 0;
    walk->refill_ns += idle_ns;
    note_pieces(walk, time, line, CKE_LINE_TRACING, all_ns - ns, call);
    if (walk->pieces && idle_ns > 0)
        g_array_append_val(walk->refills, ((Refill){walk->pieces->len - 1, idle_ns}));
    charge(walk, line, ns, call);
    charge(walk, CKE_LINE_TRACING, all_ns - ns, call);
}

static void charge_run(Walk *walk, uint32_t index)
{
    const CkeTrace *trace = walk->facts->trace;
    const CkeOperation *operation = &trace->operations[index];
    CkeInterval time = go_back(walk, operation->start_ns);
    int64_t ns = cke_length_ns(time);
    walk->waiter = index;
    walk->ledger->operations++;
    walk->ledger->running_ns += ns;
    if (walk->critical)
        walk->critical[index] = true;
    if (!ns)
        return;

    double part = (double)ns / (double)(operation->end_ns - operation->start_ns);
    int64_t faults_ns = cke_facts_faults_of(walk->facts, index).ns;
    double lost_ns = part * (faults_ns ? (double)faults_ns : walk->facts->runs[index].slowed_ns);
    int64_t slowed_ns = lost_ns < (double)ns ? (int64_t)lost_ns : ns;
    CkeLine slowing = faults_ns ? CKE_CAUSE_PAGE_FAULTS : CKE_CAUSE_CONTENTION;
    CkeLine running = operation->kind != CKE_KIND_KERNEL       ? CKE_LINE_TRANSFERS
                      : cke_is_communication(trace, operation) ? CKE_LINE_COMMUNICATION
                                                               : CKE_LINE_KERNELS;
    charge(walk, slowing, slowed_ns, CKE_NONE);
    charge(walk, running, ns - slowed_ns, CKE_NONE);
    note_pieces(walk, time, running, slowing, slowed_ns, CKE_NONE);
}

static uint32_t pass_operation(Walk *walk, uint32_t index)
{
    const CkeFacts *facts = walk->facts;
    const CkeRun *run = &facts->runs[index];
    const CkeDependency *edge = cke_facts_edge(facts, run->last_edge);
    /* Operations of another device, or outside the selection, count as waiting time. */
    bool own = cke_facts_device_of(facts, index) == walk->steps->device &&
               cke_selection_has(walk->steps->selection, index);
    if (own) {
        charge_run(walk, index);
        walk->via_call = CKE_NONE;
        walk->via = edge && edge->cause ? edge->cause : facts->waits[index].cause;
    } else {
        charge_wait(walk, walk->via ? walk->via : CKE_CAUSE_UNEXPLAINED,
                    facts->trace->operations[index].start_ns, walk->via_call);
    }
    if (!edge)
        return CKE_NONE;
    CkeNode source = cke_facts_node(facts, edge->source);
    /* The operation started while its blocker still ran, so the path goes on in the blocker. */
    int64_t ready_ns = edge->from_start && source.kind == CKE_NODE_OPERATION
                           ? cke_facts_times(facts, edge->source).end_ns
                           : run->ready_ns;
    charge_wait(walk, run->delay, ready_ns, CKE_NONE);
    if (edge->latency == CKE_LATENCY_LAUNCH)
        walk->traced_ns = 0;
    return edge->source;
}

static void note_closing(const Walk *walk, uint32_t call, int64_t ns)
{
    if (!cke_steps_is_closing(walk->steps, call))
        return;
    walk->ledger->closing_ns[walk->facts->calls[call].hold] += ns;
    uint32_t site = cke_call_site(walk->facts->trace, call);
    if (walk->closing_ns && site != CKE_NONE)
        walk->closing_ns[site] += ns;
}

/* After a wait, the device stands idle while the host launches the next work. Without the wait, the
 * host would have made those launches earlier, so that idle time counts against the wait, up to its
 * length. */
static void charge_refill(Walk *walk, uint32_t call, int64_t tail_ns)
{
    const CkeCallFacts *known = &walk->facts->calls[call];
    if (known->hold == CKE_CAUSE_LAUNCH_QUEUE)
        return;
    int64_t refill_ns = MIN(walk->refill_ns, known->free_ns - known->start_ns);
    walk->refill_ns -= refill_ns;
    walk->ledger->lines_ns[CKE_CAUSE_LAUNCH_BOUND] -= refill_ns;
    walk->ledger->refill_ns += refill_ns;
    charge(walk, known->hold, refill_ns, call);
    note_refill(walk, known->hold, refill_ns, call);
    note_closing(walk, call, refill_ns + tail_ns);
}

static uint32_t pass_call(Walk *walk, uint32_t call)
{
    const CkeFacts *facts = walk->facts;
    const CkeCallFacts *known = &facts->calls[call];
    if (known->launches && !walk->imported)
        walk->traced_ns += (int64_t)cke_facts_tracing_ns(facts, walk->waiter);
    bool held = known->free_ns > known->start_ns && walk->now_ns >= known->free_ns;
    int64_t before_ns = walk->ledger->lines_ns[known->hold];
    charge_wait(walk, known->own, held ? known->free_ns : known->start_ns, call);
    if (held) {
        charge_refill(walk, call, walk->ledger->lines_ns[known->hold] - before_ns);
        walk->via = known->hold;
        walk->via_call = call;
        return known->awaited;
    }
    if (known->hold)
        note_closing(walk, call, walk->ledger->lines_ns[known->hold] - before_ns);
    CkeInterval gap = cke_facts_gap(facts, call);
    if (known->gap == CKE_CAUSE_HOST_WORK) {
        walk->ledger->worked_ns += (double)cke_length_ns(gap);
        walk->ledger->worked_beside_ns += (double)busy_ns(walk, gap);
    }
    charge_wait(walk, known->gap, gap.start_ns, call);
    uint32_t before = known->waker != CKE_NONE ? known->waker : known->previous;
    return before == CKE_NONE ? CKE_NONE : cke_facts_call_node(facts, before);
}

/* The driver's delay before a host function counts with it. */
static uint32_t pass_host_function(Walk *walk, uint32_t node, uint32_t call)
{
    const CkeFacts *facts = walk->facts;
    CkeJoin latest = {CKE_LONG_AGO_NS, CKE_NONE, CKE_CAUSE_NONE};
    for (const CkeDependency *edge = cke_facts_edge(facts, cke_facts_first_edge(facts, node)); edge;
         edge = cke_facts_edge(facts, edge->next)) {
        CkeJoin arrival = cke_facts_arrival(facts, edge->source);
        latest = arrival.end_ns > latest.end_ns ? arrival : latest;
    }
    int64_t start_ns = cke_facts_times(facts, node).start_ns;
    charge_wait(walk, CKE_CAUSE_HOST_FUNCTION,
                latest.last == CKE_NONE ? start_ns : MIN(latest.end_ns, start_ns), call);
    return latest.last;
}

/* Returns the node before it on the path, or CKE_NONE where the trace shows none. */
static uint32_t pass(Walk *walk, uint32_t node)
{
    const CkeFacts *facts = walk->facts;
    CkeJoin arrival = cke_facts_arrival(facts, node);
    CkeNode at = cke_facts_node(facts, arrival.last);
    charge_wait(walk, CKE_CAUSE_UNEXPLAINED, arrival.end_ns, CKE_NONE);
    if (at.kind == CKE_NODE_OPERATION)
        return pass_operation(walk, at.index);
    if (at.kind == CKE_NODE_CALL)
        return pass_call(walk, at.index);
    return pass_host_function(walk, arrival.last, facts->trace->host_functions[at.index].call);
}

static void walk_step(Walk *walk, const CkeStep *step)
{
    const CkeOperation *operations = walk->facts->trace->operations;
    uint32_t node = CKE_NONE;
    for (uint32_t i = step->begin; i < step->end; i++) {
        uint32_t index = walk->steps->order[i];
        if (cke_selection_has(walk->steps->selection, index) &&
            (node == CKE_NONE || operations[index].end_ns >= operations[node].end_ns))
            node = index;
    }
    walk->from_ns = step->time.start_ns;
    walk->now_ns = step->time.end_ns;
    walk->waiter = node == CKE_NONE ? walk->steps->order[step->begin] : node;
    walk->traced_ns = walk->refill_ns = 0;
    walk->via = CKE_CAUSE_NONE;
    walk->via_call = CKE_NONE;

    for (int hops = 0; node != CKE_NONE && hops < MOST_HOPS_IN_NO_TIME;) {
        int64_t before_ns = walk->now_ns;
        node = pass(walk, node);
        hops = walk->now_ns < before_ns ? 0 : hops + 1;
        if (walk->now_ns == walk->from_ns)
            break;
    }
    charge_wait(walk, CKE_CAUSE_UNEXPLAINED, walk->from_ns, CKE_NONE);
}

static CkeIntervals *find_busy_intervals(const CkeTrace *trace, const CkeDevice *device)
{
    CkeIntervals *busy = cke_intervals_new(1);
    for (uint32_t i = 0; i < device->operation_count; i++) {
        const CkeOperation *operation = &trace->operations[device->first_operation + i];
        cke_intervals_add(busy, 0, (CkeInterval){operation->start_ns, operation->end_ns}, 0);
    }
    return busy;
}

static void walk_steps(Walk *walk, const CkeStep *steps, uint32_t count, CkeLedger *ledger)
{
    walk->ledger = ledger;
    for (uint32_t i = 0; i < count; i++) {
        for (CkeStep rest = steps[i]; rest.begin < rest.end;) {
            CkeStep part = cke_steps_take_unbroken(walk->steps, &rest);
            walk_step(walk, &part);
        }
        ledger->busy_ns += busy_ns(walk, steps[i].time);
    }
}

CkeLedgers cke_ledgers_draw_up(const CkeFacts *facts, const CkeSteps *steps, bool *critical)
{
    CkeLedgers ledgers = {.closing_ns = g_new0(int64_t, facts->trace->frame_count)};
    g_autoptr(CkeIntervals) busy =
        find_busy_intervals(facts->trace, &facts->trace->devices[steps->device]);
    Walk walk = {.facts = facts,
                 .steps = steps,
                 .busy = busy,
                 .imported = cke_trace_is_imported(facts->trace)};
    bool all_one =
        steps->count == 1 && !memcmp(steps->steady, &steps->whole, offsetof(CkeStep, range));
    if (!all_one) {
        walk_steps(&walk, &steps->start_up, 1, &ledgers.start_up);
        walk.closing_ns = ledgers.closing_ns;
        walk_steps(&walk, steps->steady, steps->count, &ledgers.steady);
        walk.busy = NULL;
    }
    walk.critical = critical;
    walk.closing_ns = all_one ? ledgers.closing_ns : NULL;
    if (critical || all_one)
        walk_steps(&walk, &steps->whole, 1, &ledgers.whole);
    if (all_one)
        ledgers.steady = ledgers.whole;
    return ledgers;
}

CkePath *cke_ledger_follow_path(const CkeFacts *facts, const CkeSteps *steps)
{
    g_autoptr(CkeIntervals) busy =
        find_busy_intervals(facts->trace, &facts->trace->devices[steps->device]);
    g_autoptr(GArray) refills = g_array_new(FALSE, FALSE, sizeof(Refill));
    Walk walk = {.facts = facts,
                 .steps = steps,
                 .busy = busy,
                 .imported = cke_trace_is_imported(facts->trace),
                 .pieces = g_array_new(FALSE, FALSE, sizeof(CkePathPiece)),
                 .refills = refills};
    CkeLedger unused = {0};
    walk_steps(&walk, &steps->tail, cke_length_ns(steps->tail.time) > 0, &unused);
    for (uint32_t i = steps->count; i-- > 0;) {
        const CkeStep *step = &steps->steady[i];
        CkeStep before = steps->start_up;
        if (i > 0)
            before =
                (CkeStep){{step[-1].time.end_ns, step->time.start_ns}, step[-1].end, step->begin};
        walk_steps(&walk, step, 1, &unused);
        walk_steps(&walk, &before, cke_length_ns(before.time) > 0, &unused);
    }
    return cke_path_new(walk.pieces);
}
