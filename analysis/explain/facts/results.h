/* Whether the host needed the result that it waited for.
 *
 * A thread that waits, works, and then uses the same queue is taken to have worked on the result,
 * so no fix removes that wait. The buffers can show that the next kernel did not need it. That
 * leaves a doubt, because the work may have used it in a way that is not recorded, as MPI does. */
#pragma once

#include "analysis/explain/facts/facts.h"

/* What a thread has launched since it last went on after a wait. */
typedef struct {
    uint32_t kernel;  /* its last, or CKE_NONE */
    bool has_waited;  /* since that kernel */
    bool got_number;  /* which may come back as an argument, or decide what is launched */
    bool got_array;   /* which would come back by an upload */
    bool sent_answer; /* an upload after it waited for an array */
} CkeResults;

#define CKE_NO_RESULTS ((CkeResults){.kernel = CKE_NONE})

/* For each of the thread's operations in turn. Clears `is_needed` of the waits before a kernel
 * that needs none of them. */
void cke_results_follow(CkeResults *results, CkeFacts *facts, uint32_t operation);
