#include "analysis/stats/tally.h"

void cke_tally_pass(CkeTally *tally, const CkeTally *running, int64_t ns)
{
    int64_t kernels = running->running_kernels;
    if (ns <= 0)
        return;
    tally->span_ns += ns;
    tally->busy_ns += kernels || running->running_transfers ? ns : 0;
    int64_t sum_ns = 0;
    tally->kernel_sum_ns = __builtin_mul_overflow(ns, kernels, &sum_ns)
                               ? INT64_MAX
                               : cke_saturating_add(tally->kernel_sum_ns, sum_ns);
    tally->kernel_busy_ns += kernels >= 1 ? ns : 0;
    tally->kernel_overlap_ns += kernels >= 2 ? ns : 0;
    tally->max_concurrent_kernels = MAX(tally->max_concurrent_kernels, kernels);
}

void cke_tally_add(CkeTally *tally, const CkeTrace *trace, const CkeEdge *edge)
{
    if (!cke_tally_is_empty(tally) && tally->breaks == edge->breaks)
        cke_tally_pass(tally, tally, edge->time_ns - tally->time_ns);
    tally->time_ns = edge->time_ns;
    tally->breaks = edge->breaks;
    bool is_kernel = trace->operations[edge->operation].kind == CKE_KIND_KERNEL;
    *(is_kernel ? &tally->running_kernels : &tally->running_transfers) += edge->starts ? 1 : -1;
    *(is_kernel ? &tally->kernels : &tally->transfers) += edge->starts;
}
