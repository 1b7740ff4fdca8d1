#include "analysis/stats/tally.h"

static void add_time(CkeTally *tally, int64_t ns)
{
    int64_t kernels = tally->running_kernels;
    tally->span_ns += ns;
    tally->busy_ns += kernels || tally->running_transfers ? ns : 0;
    tally->kernel_busy_ns += kernels >= 1 ? ns : 0;
    tally->kernel_overlap_ns += kernels >= 2 ? ns : 0;
    tally->max_concurrent_kernels = MAX(tally->max_concurrent_kernels, kernels);
}

void cke_tally_add(CkeTally *tally, const CkeSelection *selection, const CkeEdge *edge)
{
    if (!cke_tally_is_empty(tally) && edge->time_ns > tally->time_ns)
        add_time(tally, edge->time_ns - tally->time_ns);
    tally->time_ns = edge->time_ns;

    int step = edge->starts ? 1 : -1;
    if (selection->trace->operations[edge->operation].kind != CKE_KIND_KERNEL) {
        tally->running_transfers += step;
        tally->transfers += edge->starts;
        return;
    }
    tally->running_kernels += step;
    if (edge->starts) {
        int64_t duration_ns = cke_selection_clip(selection, edge->operation).end_ns - edge->time_ns;
        tally->kernels++;
        tally->kernel_sum_ns = cke_saturating_add(tally->kernel_sum_ns, duration_ns);
    }
}
