/* All the time from an operation's launch to its start, in the order in which it passed. */
#pragma once

#include "analysis/explain/facts/facts.h"

/* The four times add up to `all_ns`. */
typedef struct {
    int64_t all_ns;
    int64_t launching_ns; /* the host was handing it over */
    int64_t queued_ns;    /* earlier work of its own queue had not ended */
    int64_t blocked_ns;   /* it was first in its queue, and waited for something else */
    int64_t free_ns;      /* nothing that the trace shows was in its way */

    uint32_t ahead;    /* how many operations that earlier work was */
    uint32_t blocker;  /* the operation that ended `blocked_ns`, or CKE_NONE */
    CkeCause blocking; /* why it waited for that */
    CkeLine free_line; /* what the ledger calls `free_ns` */
} CkeDelay;

/* All zeros where the trace has no launch, or one that comes after the start. */
CkeDelay cke_delay_of(const CkeFacts *facts, uint32_t operation);
