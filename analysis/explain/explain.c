#include "analysis/explain/explain.h"

#include "analysis/explain/causes.h"
#include "analysis/explain/findings.h"
#include "analysis/explain/host.h"
#include "analysis/explain/replay.h"
#include "analysis/explain/settle.h"
#include "analysis/explain/wording.h"

#include <math.h>

/* A smaller gain is within the model's error. */
#define LEAST_GAIN 0.02

/* The fractions of the work that are done after each pass. */
#define DONE_AFTER_HOST 0.2
#define DONE_AFTER_SETTLING 0.4

/* The path runs through the whole span: at each moment one of its operations runs or waits. */
static void trace_critical_path(CkeGraph *graph, CkeDeviceExplanation *explained)
{
    const CkeOperation *operations = graph->trace->operations;
    const CkeDevice *device = &graph->trace->devices[explained->device];
    int64_t until_ns = graph->devices[explained->device].span.end_ns;
    uint32_t last = device->first_operation + device->operation_count - 1;
    while (operations[last].end_ns != until_ns)
        last--;

    for (uint32_t at = last; at != CKE_NONE; at = graph->steps[at].previous) {
        CkeWait *wait = &graph->waits[at];
        wait->critical = true;
        explained->critical_path_length++;
        explained->critical_running_ns += until_ns - operations[at].start_ns;
        if (graph->steps[at].previous == CKE_NONE)
            break;
        const CkeOperation *previous = &operations[graph->steps[at].previous];
        until_ns = MIN(previous->end_ns, operations[at].start_ns);
        /* It did not wait for what ran meanwhile. */
        if (wait->blocker_kind == CKE_BLOCKER_NONE && previous->end_ns > until_ns)
            until_ns = previous->start_ns;
        explained->critical_waiting_ns[wait->cause] += operations[at].start_ns - until_ns;
    }

    uint32_t place = explained->critical_path_length;
    explained->critical_path = g_new(uint32_t, place);
    for (uint32_t at = last; at != CKE_NONE; at = graph->steps[at].previous)
        explained->critical_path[--place] = at;
}

static void describe_device(CkeGraph *graph, CkeDeviceExplanation *explained)
{
    const CkeDevice *device = &graph->trace->devices[explained->device];
    const CkeDeviceModel *model = &graph->devices[explained->device];
    explained->span_ns = model->span.end_ns - model->span.start_ns;
    explained->unexplained_ns = model->unexplained_ns;
    explained->sliced_ns = model->sliced_ns;
    explained->inconsistent = model->inconsistent;
    for (uint32_t i = 0; i < device->operation_count; i++)
        explained->waited_ns = cke_saturating_add(
            explained->waited_ns, graph->waits[device->first_operation + i].waited_ns);
    explained->waited_ns = MAX(explained->waited_ns, explained->unexplained_ns);
    if (device->operation_count)
        trace_critical_path(graph, explained);
    cke_findings_gather(graph, explained);
}

static CkeFinding *find(const CkeDeviceExplanation *device, CkeCause cause)
{
    for (uint32_t i = 0; i < device->finding_count; i++) {
        if (device->findings[i].cause == cause)
            return &device->findings[i];
    }
    return NULL;
}

/* One replay serves all devices. Its error with nothing removed is taken out of the prediction. */
static void predict(CkeGraph *graph, CkeExplanation *explanation, CkeCause cause,
                    const double *whole_ns)
{
    g_autofree double *spans_ns = NULL;
    for (uint32_t i = 0; i < explanation->device_count; i++) {
        const CkeDeviceExplanation *device = &explanation->devices[i];
        CkeFinding *finding = find(device, cause);
        if (!finding || cke_causes[cause].is_fixed_span)
            continue;
        if (!spans_ns) {
            spans_ns = g_new(double, explanation->device_count);
            cke_replay(graph, cause, spans_ns);
        }
        finding->is_bound = cke_causes[cause].is_bound;
        if (spans_ns[i] >= 0 && spans_ns[i] < whole_ns[i] * (1 - LEAST_GAIN))
            finding->predicted_span_ns =
                (int64_t)((double)device->span_ns * spans_ns[i] / whole_ns[i]);
    }
}

static void predict_all(CkeGraph *graph, CkeExplanation *explanation)
{
    g_autofree double *whole_ns = g_new(double, explanation->device_count);
    cke_replay(graph, CKE_CAUSE_NONE, whole_ns);
    for (uint32_t i = 0; i < explanation->device_count; i++)
        explanation->devices[i].replayed_span_ns =
            llround(MIN(whole_ns[i], (double)CKE_TIME_LIMIT_NS));
    for (CkeCause cause = CKE_CAUSE_NONE + 1; cause < CKE_CAUSE_COUNT && !graph->cancelled;
         cause++) {
        graph->done += (1 - DONE_AFTER_SETTLING) / CKE_CAUSE_COUNT;
        predict(graph, explanation, cause, whole_ns);
    }
}

CkeExplanation *cke_explain(const CkeTrace *trace, const CkeExplainOptions *options)
{
    static const CkeExplainOptions defaults = {0};
    g_autoptr(CkeExplanation) explanation = g_new(CkeExplanation, 1);
    *explanation =
        (CkeExplanation){g_new(CkeWait, trace->operation_count),
                         g_new0(CkeDeviceExplanation, trace->device_count), trace->device_count};
    g_autoptr(CkeGraph) graph =
        cke_graph_new(trace, options ? options : &defaults, explanation->waits);
    cke_host_follow(graph);
    graph->done = DONE_AFTER_HOST;
    cke_settle_waits(graph);
    graph->done = DONE_AFTER_SETTLING;
    if (graph->cancelled)
        return NULL;

    for (uint32_t i = 0; i < trace->device_count; i++) {
        explanation->devices[i].device = i;
        describe_device(graph, &explanation->devices[i]);
    }
    predict_all(graph, explanation);
    if (graph->cancelled)
        return NULL;

    for (uint32_t i = 0; i < trace->device_count; i++) {
        CkeDeviceExplanation *device = &explanation->devices[i];
        cke_findings_rank(graph, device);
        for (uint32_t place = 0; place < device->finding_count; place++)
            cke_wording_fill(graph, device, &device->findings[place]);
    }
    return g_steal_pointer(&explanation);
}

uint32_t cke_wait_blocker_name(const CkeTrace *trace, const CkeWait *wait)
{
    if (wait->blocker_kind == CKE_BLOCKER_OPERATION)
        return trace->shapes[trace->operations[wait->blocker].shape].name;
    return wait->blocker_kind == CKE_BLOCKER_CALL ? trace->calls[wait->blocker].name : CKE_NONE;
}

void cke_explanation_free(CkeExplanation *explanation)
{
    if (!explanation)
        return;
    for (uint32_t i = 0; i < explanation->device_count; i++) {
        CkeDeviceExplanation *device = &explanation->devices[i];
        for (uint32_t place = 0; place < device->finding_count; place++) {
            CkeFinding *finding = &device->findings[place];
            g_free(finding->summary);
            g_free(finding->evidence);
            g_free(finding->where);
            g_free(finding->fix);
            g_free(finding->estimate);
        }
        g_free(device->findings);
        g_free(device->critical_path);
    }
    g_free(explanation->waits);
    g_free(explanation->devices);
    g_free(explanation);
}
