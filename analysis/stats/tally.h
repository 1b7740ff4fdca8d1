/* The overlap figures of one group of operations, such as a queue's. One sweep feeds any number of
 * tallies, each with only its own edges. */
#pragma once

#include "analysis/sweep.h"

/* Starts zeroed. */
typedef struct {
    int64_t kernels;
    int64_t transfers;
    int64_t span_ns;
    int64_t busy_ns;
    int64_t kernel_sum_ns;
    int64_t kernel_busy_ns;
    int64_t kernel_overlap_ns;
    int64_t max_concurrent_kernels;

    int64_t time_ns;
    uint32_t breaks; /* as the last edge's */
    int64_t running_kernels;
    int64_t running_transfers;
} CkeTally;

static inline bool cke_tally_is_empty(const CkeTally *tally)
{
    return tally->kernels + tally->transfers == 0;
}

void cke_tally_add(CkeTally *tally, const CkeTrace *trace, const CkeEdge *edge);

/* Adds a time in which the operations of `running`, which may be the same tally, ran. */
void cke_tally_pass(CkeTally *tally, const CkeTally *running, int64_t ns);
