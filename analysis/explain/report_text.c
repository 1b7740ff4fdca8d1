#include "analysis/explain/report.h"

#include "analysis/summary.h"

#define NAME_COLUMNS 32

typedef struct {
    GString *out;
    CkeTerminal terminal;
    const CkeTrace *trace;
    bool filtered;
} Page;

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
        g_string_append_printf(page->out, " (%s)", cke_explain_confidence(finding->proven));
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
        uint32_t blocker = cke_wait_blocker_name(trace, wait);
        g_autofree char *brief = cke_text_short_name(cke_operation_name(trace, operation));
        g_autofree char *brief_blocker =
            cke_text_short_name(blocker == CKE_NONE ? "-" : trace->strings[blocker]);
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
