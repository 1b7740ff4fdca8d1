#include "analysis/explain/steps/steps.h"
#include "analysis/stats/groups.h"

static void add_row(GArray *rows, const CkeSteps *steps, CkeStep step, CkePhase phase,
                    int64_t number)
{
    CkeStepStats row = {.time = step.time,
                        .length_ns = cke_steps_length_ns(steps, step),
                        .phase = phase,
                        .number = number};
    for (uint32_t i = step.begin; i < step.end; i++) {
        bool is_kernel =
            steps->selection->trace->operations[steps->order[i]].kind == CKE_KIND_KERNEL;
        if (cke_selection_has(steps->selection, steps->order[i]))
            ++*(is_kernel ? &row.tally.kernels : &row.tally.transfers);
    }
    if (!cke_tally_is_empty(&row.tally))
        g_array_append_val(rows, row);
}

static void measure(GArray *rows, const CkeSelection *selection, uint32_t device)
{
    CkeStepStats *first = (CkeStepStats *)rows->data;
    CkeStepStats *end = first + rows->len;
    CkeTally all = {0};
    g_auto(CkeSweep) sweep = cke_sweep_begin(selection, device);
    for (CkeEdge edge; cke_sweep_next(&sweep, &edge);) {
        CkeInterval time = {edge.time_ns - edge.elapsed_ns, edge.time_ns};
        while (first < end && first->time.end_ns <= time.start_ns)
            first++;
        for (CkeStepStats *row = first; row < end && row->time.start_ns < time.end_ns; row++)
            cke_tally_pass(&row->tally, &all,
                           MIN(time.end_ns, row->time.end_ns) -
                               MAX(time.start_ns, row->time.start_ns));
        cke_tally_add(&all, selection->trace, &edge);
    }
}

GArray *cke_step_stats_measure(const CkeSelection *selection, uint32_t device,
                               const CkeFacts *facts)
{
    g_autoptr(CkeSteps) steps = cke_steps_find(facts, selection, device);
    GArray *rows = g_array_new(false, false, sizeof(CkeStepStats));
    add_row(rows, steps, steps->start_up,
            steps->lacks_start ? CKE_PHASE_LEAD_IN : CKE_PHASE_START_UP, CKE_UNKNOWN);
    for (uint32_t i = 0; i < steps->count; i++)
        add_row(rows, steps, steps->steady[i], CKE_PHASE_STEADY, i + 1);
    add_row(rows, steps, steps->tail, CKE_PHASE_TAIL, CKE_UNKNOWN);
    measure(rows, selection, device);
    return rows;
}
