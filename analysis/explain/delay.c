#include "analysis/explain/delay.h"

/* Counts the operations before it in its queue that ended after `since_ns`, and returns when the
 * last of them did. */
static int64_t count_ahead(const CkeTrace *trace, uint32_t index, int64_t since_ns, uint32_t *count)
{
    const CkeOperation *operation = &trace->operations[index];
    const CkeQueue *queue = &trace->queues[operation->queue];
    int64_t until_ns = since_ns;
    if (queue->flags & CKE_QUEUE_OUT_OF_ORDER)
        return until_ns;
    for (uint32_t i = index; i-- > trace->devices[queue->device].first_operation;) {
        const CkeOperation *earlier = &trace->operations[i];
        if (earlier->queue != operation->queue)
            continue;
        if (earlier->end_ns <= since_ns)
            break;
        until_ns = MAX(until_ns, earlier->end_ns);
        ++*count;
    }
    return MIN(until_ns, operation->start_ns);
}

CkeDelay cke_delay_of(const CkeFacts *facts, uint32_t operation)
{
    const CkeTrace *trace = facts->trace;
    const CkeOperation *ran = &trace->operations[operation];
    const CkeRun *run = &facts->runs[operation];
    CkeDelay delay = {.blocker = CKE_NONE};
    if (ran->call == CKE_NONE || trace->calls[ran->call].start_ns >= ran->start_ns)
        return delay;

    int64_t launch_ns = trace->calls[ran->call].start_ns;
    int64_t issue_ns = CLAMP(run->issue_ns, launch_ns, ran->start_ns);
    int64_t first_ns = count_ahead(trace, operation, issue_ns, &delay.ahead);
    int64_t ready_ns = first_ns;
    const CkeDependency *edge = cke_facts_edge(facts, run->last_edge);
    if (edge && edge->latency != CKE_LATENCY_LAUNCH) {
        CkeJoin arrival = cke_facts_arrival(facts, edge->source);
        ready_ns = CLAMP(run->ready_ns, first_ns, ran->start_ns);
        delay.blocker = arrival.last < trace->operation_count ? arrival.last : CKE_NONE;
        delay.blocking = edge->cause ? edge->cause : facts->waits[operation].cause;
    }
    delay.all_ns = ran->start_ns - launch_ns;
    delay.launching_ns = issue_ns - launch_ns;
    delay.queued_ns = first_ns - issue_ns;
    delay.blocked_ns = ready_ns - first_ns;
    delay.free_ns = ran->start_ns - ready_ns;
    delay.free_line = run->delay ? run->delay : CKE_LINE_HANDOVER;
    return delay;
}
