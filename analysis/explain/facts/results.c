#include "analysis/explain/facts/results.h"

/* The host reads such memory without a call. */
static bool writes_through_to_host(const CkeTrace *trace, const CkeOperation *kernel)
{
    CkeAccessSet set = cke_operation_accesses(trace, kernel);
    for (uint32_t i = set.first; i < set.first + set.count; i++) {
        const CkeBuffer *buffer = &trace->buffers[trace->accesses[i].buffer];
        if (cke_access_may_write(trace->accesses[i]) && buffer->flags && !buffer->bytes)
            return true;
    }
    return false;
}

/* In a pool, most kernels begin with a new tensor, whatever they go on to need. */
static bool stand_apart(const CkeFacts *facts, uint32_t earlier, uint32_t later)
{
    const CkeTrace *trace = facts->trace;
    return earlier != CKE_NONE && !cke_is_pooled(trace, &trace->operations[later]) &&
           cke_footprints_are_apart(facts->footprints, earlier, later);
}

static void release_waits(CkeFacts *facts, uint32_t earlier, uint32_t later)
{
    const CkeOperation *operations = facts->trace->operations;
    for (uint32_t call = operations[later].call;
         call != CKE_NONE && call > operations[earlier].call; call = facts->calls[call].previous) {
        facts->runs[later].after_doubtful_wait |= facts->calls[call].is_needed;
        facts->calls[call].is_needed = false;
    }
}

void cke_results_follow(CkeResults *results, CkeFacts *facts, uint32_t operation)
{
    const CkeOperation *launched = &facts->trace->operations[operation];
    int64_t bytes = facts->trace->shapes[launched->shape].bytes;
    results->has_waited |= facts->runs[operation].after_wait;
    if (launched->kind == CKE_KIND_D2H) {
        results->got_number |= bytes <= CKE_SMALL_COPY_BYTES;
        results->got_array |= bytes > CKE_SMALL_COPY_BYTES;
    }
    /* The unmap after a read has no bytes. */
    if (launched->kind == CKE_KIND_H2D && bytes > 0)
        results->sent_answer |= results->got_array && results->has_waited;
    if (launched->kind != CKE_KIND_KERNEL)
        return;
    if (results->has_waited) {
        if (!results->got_number && !results->sent_answer &&
            stand_apart(facts, results->kernel, operation))
            release_waits(facts, results->kernel, operation);
        *results = CKE_NO_RESULTS;
    }
    results->kernel = operation;
    results->got_number |= writes_through_to_host(facts->trace, launched);
}
