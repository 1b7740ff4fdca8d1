/* Whether a call held its thread, and why. A name only says which cause a hold has: that there was
 * one is read from the times. */
#pragma once

#include "analysis/explain/queues.h"

typedef struct CkeHolds CkeHolds;

typedef struct {
    CkeCause cause;   /* CKE_CAUSE_NONE when the call held nobody */
    uint32_t awaited; /* the node that it waited for, or CKE_NONE */
    bool until_start; /* only for that operation to start */
    int64_t held_ns;  /* 0 for a wait that found the work done */
    bool proven;
} CkeHold;

CkeHolds *cke_holds_new(CkeGraph *graph, CkeQueues *queues);
void cke_holds_free(CkeHolds *holds);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkeHolds, cke_holds_free)

bool cke_holds_is_blocking_copy(const CkeHolds *holds, const CkeIssue *issue);

/* A hold that ended before the call's own operations, if any, could start. Ask before they are
 * added to the queues. `last_launched` is the thread's latest operation, or CKE_NONE. */
CkeHold cke_holds_before(CkeHolds *holds, const CkeIssue *issue, uint32_t last_launched);

/* A hold that lasted while the call's own operation ran. */
CkeHold cke_holds_during(const CkeHolds *holds, const CkeIssue *issue);

/* How long the tracer held the thread within the interval. */
int64_t cke_holds_stalled_ns(const CkeHolds *holds, uint32_t thread, CkeInterval interval);
