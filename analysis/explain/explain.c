#include "analysis/explain/explain.h"

#include "analysis/explain/advice/advice.h"
#include "analysis/explain/advice/sites.h"
#include "analysis/explain/advice/victims.h"
#include "analysis/explain/facts/find.h"

#include <math.h>
#include <stdlib.h>

/* The fraction of the work that the facts take. */
#define FACTS_FRACTION 0.6

static CkePace measure_pace(const CkeStudy *study)
{
    const CkeSteps *steps = study->steps;
    CkeInterval typical = steps->steady[cke_loop_median(steps->steady, steps->count)].time;
    CkePace pace = {.source = steps->source,
                    .count = steps->count,
                    .is_doubtful = steps->is_doubtful,
                    .lacks_start = steps->lacks_start,
                    .step_ns = steps->steady_ns / steps->count,
                    .median_ns = cke_length_ns(typical),
                    .steady_ns = steps->steady_ns,
                    .idle_ns = steps->steady_ns - cke_study_busy_ns(study),
                    .tracing_ns =
                        cke_study_per_step(study, study->ledger->lines_ns[CKE_LINE_TRACING]),
                    .start_up_ns = cke_steps_length_ns(steps, steps->start_up),
                    .loading_ns = study->start_up->lines_ns[CKE_CAUSE_LAZY_LOAD],
                    .tail_ns = cke_steps_length_ns(steps, steps->tail),
                    .typical = typical};
    for (uint32_t i = 0; i < steps->count; i++) {
        pace.max_ns = MAX(pace.max_ns, cke_length_ns(steps->steady[i].time));
        pace.operations += steps->steady[i].end - steps->steady[i].begin;
    }
    /* What lies around the steps of a part is only where it was cut. */
    const CkeTrace *trace = study->facts->trace;
    if (cke_trace_lacks_start(trace))
        pace.start_up_ns = pace.loading_ns = 0;
    if (cke_trace_is_part(trace) && trace->part.time.end_ns < trace->part.span.end_ns)
        pace.tail_ns = 0;
    return pace;
}

static int compare_lines(const void *first, const void *second)
{
    const CkeLedgerLine *one = first;
    const CkeLedgerLine *other = second;
    if (one->ns != other->ns)
        return one->ns < other->ns ? 1 : -1;
    return one->line - other->line;
}

/* The largest line takes what rounding leaves over. */
static void divide_ledger(const CkeLedger *ledger, CkeDeviceExplanation *device)
{
    int64_t left_ns = device->pace.step_ns;
    for (int line = 0; line < CKE_LINE_COUNT; line++) {
        device->ledger[line] = (CkeLedgerLine){line, ledger->lines_ns[line]};
        left_ns -= ledger->lines_ns[line] / device->pace.count;
    }
    qsort(device->ledger, CKE_LINE_COUNT, sizeof *device->ledger, compare_lines);
    for (int i = 0; i < CKE_LINE_COUNT; i++) {
        device->ledger[i].ns = device->ledger[i].ns / device->pace.count + (i ? 0 : left_ns);
        device->line_count += device->ledger[i].ns > 0;
    }
}

static void sum_waits(const CkeFacts *facts, const CkeSelection *selection,
                      CkeDeviceExplanation *device)
{
    for (uint32_t i = 0; (i = cke_selection_next(selection, device->device, i)) != CKE_NONE; i++) {
        const CkeWait *wait = &facts->waits[i];
        device->waited_ns = cke_saturating_add(device->waited_ns, wait->waited_ns);
        if (wait->cause == CKE_CAUSE_UNEXPLAINED)
            device->unexplained_ns = cke_saturating_add(device->unexplained_ns, wait->waited_ns);
    }
    device->sliced_ns = facts->devices[device->device].sliced_ns;
    device->inconsistent = facts->devices[device->device].inconsistent;
}

static void describe(const CkeStudy *study, CkeDeviceExplanation *device)
{
    const CkeSteps *steps = study->steps;
    double fidelity = cke_what_if_fidelity(study->what_if);
    device->pace = measure_pace(study);
    device->steps = g_new(CkeInterval, steps->count);
    for (uint32_t i = 0; i < steps->count; i++)
        device->steps[i] = steps->steady[i].time;
    device->span_ns = cke_steps_length_ns(steps, steps->whole);
    device->replayed_span_ns =
        isnan(fidelity)
            ? -1
            : cke_saturating_round(
                  MAX((double)device->span_ns + (fidelity - 1) * (double)steps->steady_ns, 0));
    divide_ledger(study->ledger, device);
    sum_waits(study->facts, steps->selection, device);
    device->exposed = cke_exposed_find(study->facts, steps->selection, device->device);
    device->all_clear = cke_all_clear_find(study, device->finding_count ? device->findings : NULL);
    if (device->all_clear)
        device->running_times = cke_all_clear_running_times(study);
}

/* Returns false when cancelled. */
static bool explain_device(const CkeFacts *facts, const CkeExplainOptions *options,
                           uint32_t *scratch, CkeExplanation *explanation,
                           CkeDeviceExplanation *device)
{
    g_autoptr(CkeSteps) steps = cke_steps_find(facts, options->selection, device->device);
    CkeLedgers ledgers =
        cke_ledgers_draw_up(facts, steps, options->skips_path ? NULL : explanation->critical);
    g_autofree int64_t *closing_ns = ledgers.closing_ns;
    device->path = ledgers.whole;
    g_autoptr(CkeWhatIf) what_if = cke_what_if_new(facts, steps, scratch, options->is_hasty);

    CkeSelection steady = *options->selection;
    steady.window =
        (CkeInterval){steps->steady->time.start_ns, steps->steady[steps->count - 1].time.end_ns};
    g_auto(CkeOverlap) overlap = cke_overlap_measure(&steady, device->device);
    CkeStudy study = {facts,      steps,   &ledgers.steady, &ledgers.start_up,
                      closing_ns, what_if, &overlap};
    GArray *findings = cke_advice_give(&study, options->progress);
    if (!findings)
        return false;
    device->finding_count = findings->len;
    device->findings = (CkeFinding *)g_array_free(findings, FALSE);
    describe(&study, device);
    if (options->keeps_facts)
        device->moments = cke_ledger_follow_path(facts, steps);
    if (options->sought)
        device->sought = cke_sites_in_loop(&study, options->sought);
    return true;
}

CkeExplanation *cke_explain(const CkeTrace *trace, const CkeExplainOptions *options)
{
    CkeSelection all = cke_selection_all(trace);
    CkeExplainOptions given = options ? *options : (CkeExplainOptions){0};
    given.selection = given.selection ? given.selection : &all;
    CkeProgress rest = cke_progress_part(given.progress, FACTS_FRACTION, 1);
    g_autoptr(CkeFacts) found =
        given.facts ? NULL
                    : cke_facts_find(trace, cke_progress_part(given.progress, 0, FACTS_FRACTION));
    const CkeFacts *facts = given.facts ? given.facts : found;
    if (!facts)
        return NULL;

    g_autoptr(CkeExplanation) explanation = g_new(CkeExplanation, 1);
    *explanation = (CkeExplanation){.critical = g_new0(bool, trace->operation_count),
                                    .devices = g_new0(CkeDeviceExplanation, trace->device_count),
                                    .device_count = trace->device_count};
    g_autofree uint32_t *scratch = g_new0(uint32_t, facts->first_edges->len);
    for (uint32_t i = 0; i < trace->device_count; i++) {
        explanation->devices[i].device = i;
        given.progress = cke_progress_part(rest, (double)i / trace->device_count,
                                           (double)(i + 1) / trace->device_count);
        if (cke_selection_next(given.selection, i, 0) != CKE_NONE &&
            !explain_device(facts, &given, scratch, explanation, &explanation->devices[i]))
            return NULL;
    }
    if (found && given.keeps_facts) {
        explanation->waits = found->waits;
        explanation->facts = g_steal_pointer(&found);
    } else if (found) {
        explanation->waits = g_steal_pointer(&found->waits);
    }
    return g_steal_pointer(&explanation);
}

void cke_explanation_free(CkeExplanation *explanation)
{
    if (!explanation)
        return;
    for (uint32_t i = 0; i < explanation->device_count; i++) {
        CkeDeviceExplanation *device = &explanation->devices[i];
        for (uint32_t place = 0; place < device->finding_count; place++)
            cke_victims_clear(&device->findings[place].victims);
        g_free(device->findings);
        g_free(device->steps);
        g_clear_pointer(&device->moments, cke_path_free);
        g_clear_pointer(&device->sought, g_array_unref);
        g_clear_pointer(&device->running_times, g_array_unref);
    }
    if (explanation->facts)
        cke_facts_free(explanation->facts);
    else
        g_free(explanation->waits);
    g_free(explanation->critical);
    g_free(explanation->devices);
    g_free(explanation);
}

const CkeDeviceExplanation *cke_explanation_best_device(const CkeExplanation *explanation)
{
    const CkeDeviceExplanation *best = NULL;
    for (uint32_t i = 0; i < explanation->device_count; i++) {
        const CkeDeviceExplanation *device = &explanation->devices[i];
        if (device->finding_count > 0 &&
            (!best || device->span_ns - device->findings->predicted_span_ns >
                          best->span_ns - best->findings->predicted_span_ns))
            best = device;
    }
    return best;
}
