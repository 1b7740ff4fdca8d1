#include "analysis/explain/report.h"

#include "analysis/occupancy.h"
#include "analysis/stats/report.h"

#include <math.h>

static void write_optional(CkeJson *json, const char *key, bool known, int64_t value)
{
    if (known)
        cke_json_integer(json, key, value);
    else
        cke_json_null(json, key);
}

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
    write_optional(json, "blocker_id", by_operation,
                   by_operation ? trace->operations[wait->blocker].id : 0);
    cke_json_bool(json, "critical", wait->critical);

    const CkeDevice *device = &trace->devices[trace->queues[operation->queue].device];
    CkeOccupancy occupancy = cke_occupancy_of(device, &trace->shapes[operation->shape]);
    bool sized = occupancy.blocks_per_sm > 0;
    write_optional(json, "blocks_per_sm", sized, occupancy.blocks_per_sm);
    cke_json_decimal(json, "waves", sized ? occupancy.waves : NAN, 4);
    cke_json_string(json, "limited_by", sized ? cke_resource_name(device, occupancy.limit) : NULL);
}

static void write_finding(const CkeExplainReport *report, const CkeFinding *finding, CkeJson *json)
{
    const CkeTrace *trace = report->selection->trace;
    cke_json_begin_object(json, NULL);
    cke_json_string(json, "cause", cke_cause_name(finding->cause));
    cke_json_string(json, "confidence", cke_explain_confidence(finding->proven));
    cke_json_integer(json, "operations", finding->operations);
    cke_json_integer(json, "waited_ns", finding->waited_ns);
    cke_json_integer(json, "predicted_span_ns", finding->predicted_span_ns);
    cke_json_bool(json, "bound", finding->is_bound);
    cke_json_string(json, "resource", finding->resource);
    cke_json_string(json, "evidence", finding->evidence);
    cke_json_string(json, "where", finding->where);
    cke_json_string(json, "fix", finding->fix);
    cke_json_string(json, "estimate", finding->estimate);

    cke_json_begin_array(json, "names");
    for (uint32_t i = 0; i < finding->name_count; i++) {
        cke_json_begin_object(json, NULL);
        cke_json_string(json, "name", trace->strings[finding->names[i].name]);
        cke_json_integer(json, "operations", finding->names[i].operations);
        cke_json_integer(json, "waited_ns", finding->names[i].waited_ns);
        cke_json_end_object(json);
    }
    cke_json_end_array(json);

    cke_json_begin_object(json, "worst");
    write_operation(report, finding->worst_operation, json);
    bool has_thread = finding->worst_thread != CKE_NONE;
    write_optional(json, "tid", has_thread,
                   has_thread ? trace->threads[finding->worst_thread].tid : 0);
    cke_json_string(json, "range",
                    finding->worst_range == CKE_NONE
                        ? NULL
                        : trace->strings[trace->ranges[finding->worst_range].name]);
    cke_json_end_object(json);
    cke_json_end_object(json);
}

static void write_critical_path(const CkeDeviceExplanation *device, CkeJson *json)
{
    cke_json_begin_object(json, "critical_path");
    cke_json_integer(json, "operations", device->critical_path_length);
    cke_json_integer(json, "running_ns", device->critical_running_ns);
    cke_json_begin_object(json, "waiting_ns");
    for (CkeCause cause = 0; cause < CKE_CAUSE_COUNT; cause++) {
        if (device->critical_waiting_ns[cause])
            cke_json_integer(json, cke_cause_name(cause), device->critical_waiting_ns[cause]);
    }
    cke_json_end_object(json);
    cke_json_end_object(json);
}

static void write_device(const CkeExplainReport *report, const CkeDeviceExplanation *device,
                         CkeJson *json)
{
    const CkeDevice *described = &report->selection->trace->devices[device->device];
    cke_json_begin_object(json, NULL);
    cke_json_integer(json, "id", described->id);
    cke_json_string(json, "name", described->name);
    cke_json_integer(json, "span_ns", device->span_ns);
    write_optional(json, "replayed_span_ns", device->replayed_span_ns >= 0,
                   device->replayed_span_ns);
    cke_json_integer(json, "waited_ns", device->waited_ns);
    cke_json_integer(json, "unexplained_ns", device->unexplained_ns);
    cke_json_bool(json, "consistent", !device->inconsistent);
    cke_json_begin_array(json, "findings");
    for (uint32_t i = 0; i < device->finding_count; i++)
        write_finding(report, &device->findings[i], json);
    cke_json_end_array(json);
    write_critical_path(device, json);

    if (report->operations) {
        cke_json_begin_array(json, "operations");
        for (uint32_t i = 0;
             (i = cke_selection_next(report->selection, device->device, i)) != CKE_NONE; i++) {
            cke_json_begin_object(json, NULL);
            write_operation(report, i, json);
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
    cke_json_begin_array(json, "devices");
    for (uint32_t i = 0; i < report->explanation->device_count; i++) {
        if (cke_selection_next(report->selection, i, 0) != CKE_NONE)
            write_device(report, &report->explanation->devices[i], json);
    }
    cke_json_end_array(json);
}
