/* The search for a pattern that repeats in the order of launches. */
#pragma once

#include "analysis/explain/steps/cuts.h"

/* Two pieces that are alike may be chance, or two halves of one step. */
#define CKE_FEWEST_STEPS 3

/* What tells operations apart. Each includes those before it. */
typedef enum {
    CKE_BY_NAME,
    CKE_BY_QUEUE,
    CKE_BY_THREAD,
} CkeTokenKind;

/* The thread that launched the operation at that place; `thread_count` where that is unknown. */
static inline uint32_t cke_launches_thread(const CkeLaunches *launches, uint32_t place)
{
    const CkeTrace *trace = launches->facts->trace;
    uint32_t call = trace->operations[launches->order[place]].call;
    return call == CKE_NONE ? trace->thread_count : trace->calls[call].thread;
}

/* A new array of the places at which the steps begin, and then that at which the last one ends.
 * It is empty without a loop. With `with_waking`, a step may begin where a thread was woken. */
GArray *cke_pattern_cut(const CkeLaunches *launches, CkeTokenKind detail, bool with_waking);
