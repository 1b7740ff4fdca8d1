#include "analysis/explain/advice/all_clear.h"

/* The share of the steps for which the kernels kept the whole device busy, if those of unknown size
 * ask for `unsized` of it. */
static double filled_share(const CkeStudy *study, double unsized)
{
    const CkeSteps *steps = study->steps;
    double filled_ns = 0;
    for (uint32_t i = steps->steady->begin; i < steps->steady[steps->count - 1].end; i++) {
        const CkeRun *run = &study->facts->runs[steps->order[i]];
        if (study->facts->trace->operations[steps->order[i]].kind == CKE_KIND_KERNEL &&
            cke_selection_has(steps->selection, steps->order[i]))
            filled_ns += run->alone_ns * (run->sized ? run->demand : unsized);
    }
    return filled_ns / (double)MAX(steps->steady_ns, 1);
}

CkeAllClear cke_all_clear_find(const CkeStudy *study, const CkeFinding *best)
{
    const int64_t *lines_ns = study->ledger->lines_ns;
    if (best && (best->cause == CKE_CAUSE_DEVICE_FULL || best->cause == CKE_CAUSE_CONTENTION))
        return CKE_CLEAR_BY_FINDING;
    if (best && !best->start_up)
        return CKE_CLEAR_NOT;
    if (cke_study_share(study, lines_ns[CKE_CAUSE_HOST_WORK]) > CKE_MOST_SHARE)
        return CKE_CLEAR_HOST_WORK;
    if (cke_study_share(study, lines_ns[CKE_LINE_TRACING]) > CKE_NOTABLE_SHARE)
        return CKE_CLEAR_TRACING;
    if (cke_study_overlaps_well(study))
        return CKE_CLEAR_OVERLAPS_WELL;
    if (filled_share(study, 0) > 1 - CKE_NOTABLE_SHARE)
        return CKE_CLEAR_DEVICE_FILLED;
    if (cke_study_share(study, lines_ns[CKE_LINE_TRANSFERS]) > CKE_MOST_SHARE)
        return CKE_CLEAR_TRANSFERS;
    double kernels = cke_study_line_share(study, CKE_LINE_KERNELS);
    if (study->steps->count > 1 && kernels > CKE_MOST_SHARE &&
        filled_share(study, 1) <= kernels * CKE_MOST_SHARE + CKE_ROUNDING)
        return CKE_CLEAR_ROOM_LEFT;
    return CKE_CLEAR_NO_GAIN;
}

GArray *cke_all_clear_running_times(const CkeStudy *study)
{
    const CkeTrace *trace = study->facts->trace;
    const CkeSteps *steps = study->steps;
    g_autofree double *sums_ns = g_new0(double, trace->string_count);
    for (uint32_t i = steps->steady->begin; i < steps->steady[steps->count - 1].end; i++) {
        const CkeOperation *ran = &trace->operations[steps->order[i]];
        if (cke_selection_has(steps->selection, steps->order[i]))
            sums_ns[trace->shapes[ran->shape].name] += (double)(ran->end_ns - ran->start_ns);
    }
    GArray *times = g_array_new(FALSE, FALSE, sizeof(CkeNamedTime));
    for (uint32_t i = 0; i < trace->string_count; i++) {
        if (sums_ns[i] > 0)
            g_array_append_vals(times, &(CkeNamedTime){i, sums_ns[i]}, 1);
    }
    return times;
}
