#include "analysis/explain/facts/turns.h"

#include "analysis/explain/facts/holds.h"

/* The search for a turn's kernel passes over this many operations at most. */
#define MOST_PASSED 64

/* The queue's first kernel from `index` on, in that direction; or CKE_NONE. */
static uint32_t find_kernel(const CkeTrace *trace, uint32_t queue, uint32_t index, int direction)
{
    for (int passed = 0; passed <= MOST_PASSED && index < trace->operation_count;
         passed++, index += direction) {
        if (trace->operations[index].queue == queue &&
            trace->operations[index].kind == CKE_KIND_KERNEL)
            return index;
    }
    return CKE_NONE;
}

/* Threads that run side by side may end their waits together by chance, which loses little. */
static bool sat_out_foreign_wait(const CkeFacts *facts, uint32_t index)
{
    const CkeTrace *trace = facts->trace;
    const CkeWait *wait = &facts->waits[index];
    return (wait->cause == CKE_CAUSE_HOST_SYNC || wait->cause == CKE_CAUSE_BLOCKING_COPY) &&
           wait->blocker_kind == CKE_BLOCKER_CALL &&
           trace->calls[wait->blocker].thread !=
               trace->calls[trace->operations[index].call].thread &&
           facts->runs[index].lost_ns * CKE_DOMINANCE >
               (double)cke_holds_duration_ns(facts, wait->blocker);
}

/* The other thread's queue now rests in its turn, although the two kernels share no buffer. */
static bool takes_over(const CkeFacts *facts, uint32_t index)
{
    const CkeTrace *trace = facts->trace;
    const CkeOperation *operations = trace->operations;
    uint32_t awaited = cke_facts_awaited_operation(facts, facts->waits[index].blocker);
    if (awaited == CKE_NONE || operations[awaited].queue == operations[index].queue)
        return false;
    uint32_t theirs = find_kernel(trace, operations[awaited].queue, awaited, -1);
    uint32_t ours = find_kernel(trace, operations[index].queue, index, 1);
    if (theirs == CKE_NONE || ours == CKE_NONE)
        return false;
    uint32_t their_next = find_kernel(trace, operations[awaited].queue, awaited + 1, 1);
    return (their_next == CKE_NONE || operations[their_next].start_ns >= operations[ours].end_ns) &&
           cke_footprints_are_apart(facts->footprints, theirs, ours);
}

/* The call with which the thread went on. CKE_NONE if that was its first, so that it was started
 * rather than woken. */
static uint32_t woken_call(const CkeFacts *facts, uint32_t launch)
{
    for (uint32_t call = launch; facts->calls[call].previous != CKE_NONE;) {
        if (facts->calls[call].waker != CKE_NONE)
            return call;
        call = facts->calls[call].previous;
        if (facts->calls[call].launches)
            break;
    }
    return CKE_NONE;
}

void cke_turns_find(CkeFacts *facts)
{
    for (uint32_t i = 0; i < facts->trace->operation_count; i++) {
        if (!sat_out_foreign_wait(facts, i) || !takes_over(facts, i))
            continue;
        uint32_t call = woken_call(facts, facts->trace->operations[i].call);
        if (call == CKE_NONE)
            continue;
        facts->calls[call].takes_turn = true;
        /* The lock is at fault, and not the wait. */
        facts->calls[facts->waits[i].blocker].is_needed = true;
        facts->waits[i].cause = CKE_CAUSE_THREAD_TURNS;
        facts->waits[i].proven = false;
    }
}
