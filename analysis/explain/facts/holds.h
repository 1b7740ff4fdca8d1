/* Whether a call held its thread until the device had done something, and why.
 *
 * The times decide whether it did: cudaFree may wait or return at once. The call's role only names
 * the cause. */
#pragma once

#include "analysis/explain/facts/queues.h"

typedef struct CkeHolds CkeHolds;

typedef struct {
    CkeCause cause;   /* CKE_CAUSE_NONE when the call held nobody, and would not have */
    uint32_t awaited; /* the node that it waited for, or CKE_NONE */
    bool until_start; /* only for that operation to start */
    int64_t held_ns;  /* 0 for a wait that found the work done */
    bool proven;
} CkeHold;

CkeHolds *cke_holds_new(CkeFacts *facts, CkeQueues *queues);
void cke_holds_free(CkeHolds *holds);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkeHolds, cke_holds_free)

/* A hold that ended before the call's own operations, if any, could start. Ask before they are
 * added to the queues. `last_launched` is the thread's latest operation, or CKE_NONE. */
CkeHold cke_holds_before(CkeHolds *holds, const CkeIssue *issue, uint32_t last_launched);

/* A hold that lasted while the call's own operation ran, as in cudaMemcpy. */
CkeHold cke_holds_during(const CkeHolds *holds, const CkeIssue *issue);

/* A launch that was blocked until its queue had room. Ask once for each call that launches. */
CkeHold cke_holds_backlog(CkeHolds *holds, const CkeIssue *issue);

/* The call's duration, less the tracer's part of it. */
int64_t cke_holds_duration_ns(const CkeFacts *facts, uint32_t call);

/* Some drivers end a wait only when the queue is empty, which other threads may put off. Returns
 * the last of their kernels that held the call so, or CKE_NONE. */
uint32_t cke_holds_intruder(const CkeFacts *facts, uint32_t index, CkeHold hold);
