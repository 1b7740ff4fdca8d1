/* Stage 3 of an explanation: where the time of some steps went.
 *
 * It walks each step's critical path backwards, through the device and through the host threads
 * that the device waited for, and charges every nanosecond to exactly one line. */
#pragma once

#include "analysis/explain/path.h"
#include "analysis/explain/steps/steps.h"

/* A piece of time that went to one line. */
typedef struct {
    int64_t ns;
    uint32_t operation; /* that ran or waited meanwhile */
    uint32_t call;      /* in or before which the time went, or CKE_NONE */
} CkeEntry;

/* Times are those of all its steps together. */
typedef struct {
    int64_t lines_ns[CKE_LINE_COUNT];
    CkeEntry largest[CKE_CAUSE_COUNT];
    int64_t closing_ns[CKE_CAUSE_COUNT]; /* of each line, what the waits that end steps cost */
    int64_t refill_ns; /* launching, on an idle device, that counts against the wait before it */
    double worked_ns;  /* the full length of each piece of host work that the path meets */
    double worked_beside_ns; /* the part of that in which the device ran */
    int64_t busy_ns;         /* anything ran on the device, on the path or not */

    /* The path as the device sees it. */
    uint32_t operations;
    int64_t running_ns;
    int64_t waiting_ns[CKE_CAUSE_COUNT]; /* by the cause of the operation that came next */
} CkeLedger;

typedef struct {
    CkeLedger start_up;
    CkeLedger steady;
    CkeLedger whole;     /* the selection as one step; only its path counts */
    int64_t *closing_ns; /* by site: what the waits there that end steady steps cost */
} CkeLedgers;

/* Sets `critical` for each operation on the path through the whole. Where it is NULL, `whole` may
 * be left empty. Free `closing_ns` afterwards. */
CkeLedgers cke_ledgers_draw_up(const CkeFacts *facts, const CkeSteps *steps, bool *critical);

/* The same walk through the start-up, each step and the tail, kept moment by moment. */
CkePath *cke_ledger_follow_path(const CkeFacts *facts, const CkeSteps *steps);
