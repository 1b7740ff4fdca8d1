/* Which ranks hold up the others, why, and what the step would be without them.
 *
 * Arriving last does not make a straggler: a rank that was held up in one group is late in the
 * next. A straggler is the rank that does not wait when the others do. */
#pragma once

#include "analysis/ranks/waits.h"

typedef enum {
    CKE_REASON_UNKNOWN,
    CKE_REASON_SLOW_GPU,   /* the same kernels take longer, nearly all of them */
    CKE_REASON_MORE_WORK,  /* it has more or larger kernels, or a few take longer */
    CKE_REASON_TRANSFERS,  /* copies take longer, with no kernel beside them */
    CKE_REASON_SLOW_HOST,  /* its device is idle for longer */
    CKE_REASON_LATE_START, /* the only step of the profile began later */
    CKE_REASON_COUNT,
} CkeReason;

/* Times are for one step, and ranks are indices. */
typedef struct {
    uint32_t rank;
    uint32_t peer;   /* a typical rank of its group, which the rest compares it with */
    int64_t late_ns; /* it waits this much less */
    CkeReason reason;
    int64_t excess_ns;       /* what the reason costs */
    double slowdown;         /* of the kernels that both run: 0.25 for a quarter longer */
    const CkeDetail *detail; /* the kernel or range with most of the excess, or NULL */
    int64_t detail_ns;       /* its part of that */
    const CkeDetail *site;   /* the same among lines of code */
} CkeStraggler;

typedef struct {
    GArray *stragglers; /* by the time that they made others wait */
    int64_t step_ns;    /* the median of the ranks' */
    /* Estimates of the step, or CKE_UNKNOWN. */
    int64_t without_stragglers_ns;
    int64_t all_hidden_ns;
    int64_t
        turns_ns; /* what even the rank that waits least waits in a step, if that is much; or 0 */
} CkeDiagnosis;

CkeDiagnosis cke_stragglers_find(const GPtrArray *ranks, const CkeClock *clocks,
                                 const CkeWaits *waits);
