#include "analysis/explain/report.h"

#include "analysis/occupancy.h"
#include "analysis/stats/report.h"
#include "analysis/summary.h"

#include <math.h>

#define NAME_COLUMNS 32

typedef struct {
    GString *out;
    CkeTerminal terminal;
    const CkeTrace *trace;
    bool filtered;
} Page;

static const char *confidence(bool proven)
{
    return proven ? "proven" : "likely";
}

static const char *blocker_name(const CkeTrace *trace, const CkeWait *wait)
{
    if (wait->blocker_kind == CKE_BLOCKER_CALL)
        return trace->strings[trace->calls[wait->blocker].name];
    if (wait->blocker_kind == CKE_BLOCKER_OPERATION)
        return cke_operation_name(trace, &trace->operations[wait->blocker]);
    return NULL;
}

G_GNUC_PRINTF(3, 4) static void say(const Page *page, const char *lead, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    cke_text_append_wrapped(page->out, lead, text, page->terminal.columns);
}

/* Instances of one template differ only in what the short name leaves out. */
static void append_names(GString *out, const CkeTrace *trace, const CkeFinding *finding)
{
    g_auto(GStrv) names = g_new0(char *, CKE_FINDING_MOST_NAMES + 1);
    for (uint32_t i = 0; i < finding->name_count; i++) {
        g_autofree char *brief = cke_text_short_name(trace->strings[finding->names[i].name]);
        char *name = cke_text_fit(brief, NAME_COLUMNS);
        if (!g_strv_contains((const char *const *)names, name))
            g_string_append_printf(out, "%s`%s`", i ? ", " : "", name);
        names[i] = name;
    }
}

static void say_finding(const Page *page, uint32_t rank, const CkeFinding *finding)
{
    g_autoptr(GString) names = g_string_new(NULL);
    append_names(names, page->trace, finding);
    g_string_append_printf(page->out, "\n  %u. %s", rank, cke_cause_name(finding->cause));
    if (finding->cause != CKE_CAUSE_UNEXPLAINED)
        g_string_append_printf(page->out, " (%s)", confidence(finding->proven));
    g_string_append_c(page->out, '\n');
    say(page, "     Why:    ", "%s", finding->evidence);
    say(page, "     Waited: ", "%s in all, %s %s.", cke_text_duration(finding->waited_ns).text,
        finding->name_count < CKE_FINDING_MOST_NAMES ? "by" : "most of all by", names->str);
    say(page, "     Where:  ", "%s", finding->where);
    say(page, "     Fix:    ", "%s", finding->fix);
    say(page, "     Gain:   ", "%s", finding->estimate);
}

static void say_critical_path(const Page *page, const CkeDeviceExplanation *device)
{
    g_autoptr(GString) waits = g_string_new(NULL);
    for (CkeCause cause = CKE_CAUSE_NONE + 1; cause < CKE_CAUSE_COUNT; cause++) {
        int64_t waiting_ns = device->critical_waiting_ns[cause];
        if (waiting_ns > device->span_ns / 100)
            g_string_append_printf(waits, "%s%s %s", waits->len ? ", " : " (",
                                   cke_cause_name(cause), cke_text_duration(waiting_ns).text);
    }
    say(page, "  Critical path: ", "%s that ran for %s, with %s between them%s%s.",
        cke_text_count(device->critical_path_length, "operation").text,
        cke_text_duration(device->critical_running_ns).text,
        cke_text_duration(device->span_ns - device->critical_running_ns).text, waits->str,
        waits->len ? ")" : "");
}

static void say_model(const Page *page, const CkeDeviceExplanation *device)
{
    CkeLabel unexplained = cke_text_percent(device->unexplained_ns, device->waited_ns);
    if (device->replayed_span_ns < 0)
        say(page, "  Model check:   ", "the dependencies form a cycle, so nothing is predicted.");
    else
        say(page, "  Model check:   ",
            "a replay with nothing removed takes %s against the measured %s; "
            "%s of the waiting is unexplained.",
            cke_text_duration(device->replayed_span_ns).text,
            cke_text_duration(device->span_ns).text, unexplained.text);
    if (device->inconsistent)
        say(page, "  Note: ",
            "The device's times contradict the recorded calls or dependencies, as "
            "happens when clocks are skewed. No finding counts as proven.");
    if (device->sliced_ns > 0)
        say(page, "  Note: ",
            "Kernels of different processes seem to overlap for %s. Without MPS, "
            "they were taking turns.",
            cke_text_duration(device->sliced_ns).text);
}

/* A star marks the critical path. */
static void print_operations(const CkeExplainReport *report, uint32_t device, FILE *stream)
{
    const CkeTrace *trace = report->selection->trace;
    int64_t origin_ns = cke_trace_span(trace).start_ns;
    fprintf(stream, "\n  %8s  %10s  %-*s  %10s  %-15s  %s\n", "id", "start", NAME_COLUMNS, "name",
            "waited", "cause", "blocker");
    g_autoptr(GString) name = g_string_new(NULL);
    for (uint32_t i = 0; (i = cke_selection_next(report->selection, device, i)) != CKE_NONE; i++) {
        const CkeOperation *operation = &trace->operations[i];
        const CkeWait *wait = &report->explanation->waits[i];
        const char *blocker = blocker_name(trace, wait);
        g_autofree char *brief = cke_text_short_name(cke_operation_name(trace, operation));
        g_autofree char *brief_blocker = cke_text_short_name(blocker ? blocker : "-");
        cke_text_append_padded(g_string_truncate(name, 0), brief, NAME_COLUMNS);
        fprintf(stream, "%c %8u  %10s  %s  %10s  %-15s  %s\n", wait->critical ? '*' : ' ',
                operation->id, cke_text_duration(operation->start_ns - origin_ns).text, name->str,
                cke_text_duration(wait->waited_ns).text, cke_cause_name(wait->cause),
                brief_blocker);
    }
}

static void say_device(const Page *page, const CkeDeviceExplanation *device)
{
    CkeSelection all = cke_selection_all(page->trace);
    g_auto(CkeOverlap) overlap = cke_overlap_measure(&all, device->device);
    g_autofree char *headline = cke_summary_headline(page->trace, device->device, &overlap);
    g_autofree char *summary = cke_summary_overlap(&overlap);
    say(page, "", "Device %" G_GINT64_FORMAT ": %s", page->trace->devices[device->device].id,
        headline);
    say(page, "  ", "%s", summary);
    if (page->filtered)
        say(page, "  ",
            "The filters choose whose waits count. Spans and gains are those of the whole trace.");
    if (!device->finding_count)
        say(page, "  ",
            device->well_overlapped ? "This work overlaps well: there is nothing to fix."
                                    : "Nothing held this work up for long enough to matter.");
    for (uint32_t i = 0; i < device->finding_count; i++)
        say_finding(page, i + 1, &device->findings[i]);
    g_string_append_c(page->out, '\n');
    say_critical_path(page, device);
    say_model(page, device);
}

void cke_explain_report_print(const CkeExplainReport *report, FILE *stream, CkeTerminal terminal)
{
    const CkeSelection *selection = report->selection;
    bool filtered = selection->chosen || selection->window.start_ns != CKE_ALL_TIME.start_ns;
    const char *separator = "";
    for (uint32_t i = 0; i < report->explanation->device_count; i++) {
        if (cke_selection_next(report->selection, i, 0) == CKE_NONE)
            continue;
        g_autoptr(GString) out = g_string_new(separator);
        say_device(&(Page){out, terminal, selection->trace, filtered},
                   &report->explanation->devices[i]);
        fputs(out->str, stream);
        if (report->operations)
            print_operations(report, i, stream);
        separator = "\n";
    }
}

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
    cke_json_string(json, "confidence", confidence(wait->proven));
    cke_json_integer(json, "waited_ns", wait->waited_ns);
    cke_json_string(json, "blocker", blocker_name(trace, wait));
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
    cke_json_string(json, "confidence", confidence(finding->proven));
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
