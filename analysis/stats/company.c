#include "analysis/stats/company.h"

#include "analysis/sweep.h"

CkeCompany *cke_company_measure(const CkeSelection *selection, uint32_t device)
{
    const CkeTrace *trace = selection->trace;
    const CkeDevice *slice = &trace->devices[device];
    CkeCompany *companies = g_new0(CkeCompany, slice->operation_count);
    CkeSelection everything = {.trace = trace, .window = selection->window};

    /* A kernel's figures are the growth of these running totals between its start and its end. */
    CkeCompany total = {0};
    int64_t running = 0;
    g_auto(CkeSweep) sweep = cke_sweep_begin(&everything, device);
    for (CkeEdge edge; cke_sweep_next(&sweep, &edge);) {
        if (running > 0)
            total.share_ns += (double)edge.elapsed_ns / (double)running;
        if (running > 1)
            total.overlapped_ns += edge.elapsed_ns;
        if (trace->operations[edge.operation].kind != CKE_KIND_KERNEL)
            continue;
        CkeCompany *own = &companies[edge.operation - slice->first_operation];
        running += edge.starts ? 1 : -1;
        *own = edge.starts ? total
                           : (CkeCompany){total.overlapped_ns - own->overlapped_ns,
                                          total.share_ns - own->share_ns};
    }
    return companies;
}
