#include "analysis/explain/facts/blame.h"

static const CkeSpent nothing = {.call = CKE_NONE};

CkeStretch cke_stretch_from(int64_t since_ns)
{
    return (CkeStretch){since_ns, 0, nothing, nothing, nothing, CKE_NONE};
}

static void spend(CkeSpent *spent, CkeSpent more)
{
    bool same_cause = more.cause == spent->cause;
    int64_t sum_ns = cke_saturating_add(spent->ns, more.ns);
    if (more.ns > spent->ns)
        *spent = more;
    if (same_cause)
        spent->ns = sum_ns;
}

void cke_stretch_add_call(CkeStretch *stretch, const CkeFacts *facts, uint32_t call)
{
    const CkeCallFacts *known = &facts->calls[call];
    if (known->gap != CKE_CAUSE_LAUNCH_BOUND)
        spend(&stretch->worked,
              (CkeSpent){known->gap, cke_length_ns(cke_facts_gap(facts, call)), call,
                         cke_shows_host_waits(facts->trace) && known->waker == CKE_NONE});
    if (known->own == CKE_CAUSE_SLOW_CALL || known->own == CKE_CAUSE_UNEXPLAINED) {
        int64_t own_ns = facts->trace->calls[call].end_ns - known->free_ns;
        spend(&stretch->worked,
              (CkeSpent){known->own, own_ns, call, known->own == CKE_CAUSE_SLOW_CALL});
    }
}

void cke_stretch_add_hold(CkeStretch *stretch, const CkeFacts *facts, uint32_t call, CkeHold hold)
{
    const CkeCallFacts *known = &facts->calls[call];
    CkeSpent spent = {hold.cause, hold.held_ns, call, hold.proven};
    if (hold.cause == CKE_CAUSE_LAUNCH_QUEUE) {
        spend(&stretch->blocked, spent);
        stretch->blocked_queue = facts->trace->operations[hold.awaited].queue;
        return;
    }
    /* Building a program while the device is idle counts as the host's work. As a wait, it would be
     * hidden by any longer wait. */
    if (hold.cause == CKE_CAUSE_LAZY_LOAD && hold.awaited == CKE_NONE) {
        spend(&stretch->worked, spent);
        return;
    }
    if (known->own == CKE_CAUSE_SLOW_CALL)
        spent.ns = MIN(spent.ns, known->free_ns - known->start_ns);
    if (spent.ns > 0)
        stretch->blocked = nothing;
    stretch->held_ns = cke_saturating_add(stretch->held_ns, spent.ns);
    spend(&stretch->held, spent);
}

static void charge(CkeFacts *facts, uint32_t operation, const CkeSpent *spent, int64_t waited_ns,
                   int64_t lost_ns)
{
    /* Time between two calls is not blamed on either of them. */
    bool by_call = spent->call != CKE_NONE && spent->cause != facts->calls[spent->call].gap;
    facts->waits[operation] =
        (CkeWait){waited_ns, by_call ? spent->call : CKE_NONE,
                  by_call ? CKE_BLOCKER_CALL : CKE_BLOCKER_NONE, spent->cause, spent->proven};
    facts->runs[operation].lost_ns = lost_ns;
    facts->runs[operation].lost_in = spent->call;
    if (!by_call || facts->calls[spent->call].asked == CKE_NONE)
        return;
    /* On a queue of its own, the thread would have been free much sooner. */
    uint32_t intruder = facts->calls[spent->call].awaited;
    facts->waits[operation] =
        (CkeWait){waited_ns, intruder, CKE_BLOCKER_OPERATION, CKE_CAUSE_SAME_QUEUE, false};
    facts->runs[operation].lost_in = CKE_NONE;
}

void cke_stretch_blame(const CkeStretch *stretch, CkeFacts *facts, uint32_t operation,
                       int64_t free_ns)
{
    const CkeOperation *launched = &facts->trace->operations[operation];
    int64_t first_ns = cke_facts_first_ns(facts, operation);
    CkeInterval time = {MAX(stretch->since_ns, first_ns), facts->runs[operation].issue_ns};
    int64_t own_ns = cke_length_ns(time) -
                     cke_facts_stalled_ns(facts, facts->trace->calls[launched->call].thread, time);
    int64_t late_ns = cke_length_ns((CkeInterval){MAX(free_ns, first_ns), time.end_ns});

    int64_t held_ns = MIN(stretch->held.ns, own_ns);
    int64_t active_ns = own_ns - MIN(stretch->held_ns, own_ns);
    int64_t worked_ns = MIN(MIN(stretch->worked.ns, active_ns), late_ns);
    int64_t held_up_ns = MIN(held_ns, late_ns - worked_ns);
    int64_t blocked_ns =
        stretch->blocked_queue == launched->queue ? 0 : MIN(stretch->blocked.ns, late_ns);

    if (blocked_ns > MIN(own_ns, late_ns)) {
        charge(facts, operation, &stretch->blocked, blocked_ns, blocked_ns);
    } else if (worked_ns * CKE_DOMINANCE > MAX(held_up_ns, MIN(active_ns, late_ns))) {
        charge(facts, operation, &stretch->worked, worked_ns, worked_ns);
    } else if (held_ns * CKE_DOMINANCE > active_ns) {
        charge(facts, operation, &stretch->held, held_ns, held_up_ns);
    } else {
        int64_t waited_ns = MIN(active_ns, late_ns);
        CkeSpent launching = {waited_ns ? CKE_CAUSE_LAUNCH_BOUND : CKE_CAUSE_NONE, 0, CKE_NONE,
                              !waited_ns || cke_shows_host_waits(facts->trace)};
        charge(facts, operation, &launching, waited_ns, waited_ns);
    }
}

void cke_stretch_restart(CkeStretch *stretch, const CkeFacts *facts, uint32_t operation)
{
    CkeStretch next = cke_stretch_from(MAX(facts->runs[operation].issue_ns, stretch->since_ns));
    if (facts->waits[operation].cause != CKE_CAUSE_LAUNCH_QUEUE) {
        next.blocked = stretch->blocked;
        next.blocked_queue = stretch->blocked_queue;
    }
    *stretch = next;
}
