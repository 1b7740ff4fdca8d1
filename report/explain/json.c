#include "report/explain/report.h"

#include "report/dependencies.h"
#include "report/explain/buffers.h"
#include "report/explain/exposed.h"
#include "report/explain/places.h"
#include "report/stats/report.h"

#include <math.h>

static void write_operation(const CkeExplainReport *report, uint32_t index, CkeJson *json)
{
    const CkeTrace *trace = report->selection->trace;
    const CkeOperation *operation = &trace->operations[index];
    const CkeWait *wait = &report->explanation->waits[index];
    bool by_operation = wait->blocker_kind == CKE_BLOCKER_OPERATION;
    cke_json_integer(json, "id", operation->id);
    cke_json_string(json, "name", cke_operation_name(trace, operation));
    cke_json_integer(json, "queue", operation->queue);
    cke_json_integer(json, "start_ns", operation->start_ns);
    cke_json_string(json, "cause", wait->cause ? cke_cause_name(wait->cause) : NULL);
    cke_json_string(json, "confidence", cke_explain_confidence(wait->proven));
    cke_json_integer(json, "waited_ns", wait->waited_ns);
    uint32_t blocker = cke_wait_blocker_name(trace, wait);
    cke_json_string(json, "blocker", blocker == CKE_NONE ? NULL : trace->strings[blocker]);
    cke_json_integer_if(json, "blocker_id", by_operation,
                        by_operation ? trace->operations[wait->blocker].id : 0);
    cke_json_bool(json, "critical", report->explanation->critical[index]);

    const CkeDevice *device = &trace->devices[trace->queues[operation->queue].device];
    CkeOccupancy occupancy = cke_occupancy_of_operation(trace, operation);
    bool sized = occupancy.blocks_per_sm > 0;
    cke_json_integer_if(json, "blocks_per_sm", sized, occupancy.blocks_per_sm);
    cke_json_decimal(json, "waves", sized ? occupancy.waves : NAN, 4);
    cke_json_string(json, "limited_by", sized ? cke_resource_name(device, occupancy.limit) : NULL);
    cke_json_bool(json, "occupancy_exact", occupancy.exact);
}

static void write_victims(const CkeExplainReport *report, const CkeVictims *victims, CkeJson *json)
{
    const CkeTrace *trace = report->selection->trace;
    cke_json_begin_array(json, "names");
    for (uint32_t i = 0; i < victims->name_count; i++) {
        cke_json_begin_object(json, NULL);
        cke_json_string(json, "name", trace->strings[victims->names[i].name]);
        cke_json_integer(json, "operations", victims->names[i].operations);
        cke_json_integer(json, "waited_ns", victims->names[i].waited_ns);
        cke_json_end_object(json);
    }
    cke_json_end_array(json);

    cke_json_begin_object(json, "worst");
    write_operation(report, victims->worst, json);
    bool has_thread = victims->call != CKE_NONE;
    cke_json_integer_if(json, "tid", has_thread,
                        has_thread ? trace->threads[trace->calls[victims->call].thread].tid : 0);
    const char *innermost = NULL;
    cke_json_begin_array(json, "ranges");
    for (guint i = 0; victims->ranges && i < victims->ranges->len; i++) {
        innermost = trace->strings[trace->ranges[g_array_index(victims->ranges, uint32_t, i)].name];
        cke_json_string(json, NULL, innermost);
    }
    cke_json_end_array(json);
    cke_json_string(json, "range", innermost);
    cke_json_end_object(json);
}

static void write_prediction(const CkeFinding *finding, CkeJson *json)
{
    bool known = finding->predicted_ns != CKE_UNKNOWN;
    cke_json_integer_if(json, "predicted_step_ns", known, finding->predicted_ns);
    cke_json_integer_if(json, "best_step_ns", known, finding->best_ns);
    cke_json_integer_if(json, "worst_step_ns", known, finding->worst_ns);
    cke_json_integer(json, "predicted_span_ns", finding->predicted_span_ns);
    cke_json_bool(json, "bound", finding->is_bound);
    cke_json_begin_array(json, "with");
    for (CkeCause cause = 0; cause < CKE_CAUSE_COUNT; cause++) {
        if (finding->with & CKE_CAUSE_BIT(cause))
            cke_json_string(json, NULL, cke_cause_name(cause));
    }
    cke_json_end_array(json);
}

static void write_finding(const CkeExplainReport *report, const CkeDeviceExplanation *device,
                          const CkeFinding *finding, CkeJson *json)
{
    const CkeTrace *trace = report->selection->trace;
    g_auto(CkeWording) words = cke_wording_of(trace, device, finding);
    const CkeVictims *victims = &finding->victims;
    cke_json_begin_object(json, NULL);
    cke_json_string(json, "cause", cke_cause_name(finding->cause));
    cke_json_string(json, "confidence", cke_explain_confidence(victims->proven));
    cke_json_string(json, "phase", finding->start_up ? "start-up" : "steady");
    cke_json_integer(json, "operations", victims->operations);
    cke_json_integer(json, "waited_ns", victims->waited_ns);
    write_prediction(finding, json);
    cke_buffers_write(trace, &finding->data, json);
    cke_json_string(json, "resource",
                    cke_victims_resource_name(&trace->devices[device->device], victims));
    cke_places_write(trace, finding, json);
    cke_json_string(json, "evidence", words.evidence);
    cke_json_string(json, "where", words.where);
    cke_json_string(json, "fix", words.fix);
    cke_json_string(json, "estimate", words.estimate);
    write_victims(report, victims, json);
    cke_json_end_object(json);
}

static void write_steps(const CkeDeviceExplanation *device, CkeJson *json)
{
    static const char *const sources[] = {"none", "flag", "range", "launch-order", "capture"};
    cke_json_begin_object(json, "steps");
    cke_json_integer(json, "count", device->pace.count);
    cke_json_string(json, "source", sources[device->pace.source]);
    cke_json_integer(json, "step_ns", device->pace.step_ns);
    cke_json_integer(json, "median_ns", device->pace.median_ns);
    cke_json_integer(json, "max_ns", device->pace.max_ns);
    cke_json_integer_if(json, "start_up_ns", !device->pace.lacks_start, device->pace.start_up_ns);
    cke_json_end_object(json);

    cke_json_begin_array(json, "ledger");
    for (uint32_t i = 0; i < device->line_count; i++) {
        cke_json_begin_object(json, NULL);
        cke_json_string(json, "line", cke_cause_name(device->ledger[i].line));
        cke_json_integer(json, "ns", device->ledger[i].ns);
        cke_json_end_object(json);
    }
    cke_json_end_array(json);
}

static void write_critical_path(const CkeLedger *path, CkeJson *json)
{
    cke_json_begin_object(json, "critical_path");
    cke_json_integer(json, "operations", path->operations);
    cke_json_integer(json, "running_ns", path->running_ns);
    cke_json_begin_object(json, "waiting_ns");
    for (CkeCause cause = 0; cause < CKE_CAUSE_COUNT; cause++) {
        if (path->waiting_ns[cause])
            cke_json_integer(json, cke_cause_name(cause), path->waiting_ns[cause]);
    }
    cke_json_end_object(json);
    cke_json_end_object(json);
}

/* With `dependencies`, it lists the operations. */
static void write_device(const CkeExplainReport *report, const CkeDeviceExplanation *device,
                         const CkeDependencyList *dependencies, CkeJson *json)
{
    const CkeDevice *described = &report->selection->trace->devices[device->device];
    cke_json_begin_object(json, NULL);
    cke_json_integer(json, "id", described->id);
    cke_json_string(json, "name", described->name);
    cke_json_integer(json, "span_ns", device->span_ns);
    cke_json_integer_if(json, "replayed_span_ns", device->replayed_span_ns >= 0,
                        device->replayed_span_ns);
    cke_json_integer(json, "waited_ns", device->waited_ns);
    cke_json_integer(json, "unexplained_ns", device->unexplained_ns);
    cke_json_bool(json, "consistent", !device->inconsistent);
    write_steps(device, json);
    cke_json_begin_array(json, "findings");
    for (uint32_t i = 0; i < device->finding_count; i++)
        write_finding(report, device, &device->findings[i], json);
    cke_json_end_array(json);
    write_critical_path(&device->path, json);
    cke_exposed_write(report->selection->trace, &device->exposed, json);

    if (dependencies) {
        cke_json_begin_array(json, "operations");
        for (uint32_t i = 0;
             (i = cke_selection_next(report->selection, device->device, i)) != CKE_NONE; i++) {
            cke_json_begin_object(json, NULL);
            write_operation(report, i, json);
            cke_dependency_list_write(dependencies, i, json);
            cke_json_end_object(json);
        }
        cke_json_end_array(json);
    }
    cke_json_end_object(json);
}

void cke_explain_report_write(const CkeExplainReport *report, CkeJson *json)
{
    cke_json_integer(json, "format", CKE_JSON_FORMAT);
    cke_report_write_trace(report->selection->trace, json);
    cke_sample_write(report->sample, json);
    g_autoptr(CkeDependencyList) dependencies =
        report->operations ? cke_dependency_list_new(report->selection->trace) : NULL;
    cke_json_begin_array(json, "devices");
    for (uint32_t i = 0; (i = cke_selection_next_device(report->selection, i)) != CKE_NONE; i++) {
        write_device(report, &report->explanation->devices[i], dependencies, json);
    }
    cke_json_end_array(json);
}
