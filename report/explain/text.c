#include "report/explain/report.h"

#include "report/explain/exposed.h"
#include "report/summary.h"

#define NAME_COLUMNS 32

static void append_item(GString *out, const char *indent, const char *label, const char *text,
                        CkeTerminal terminal)
{
    g_autofree char *lead = g_strdup_printf("%s%-7s", indent, label);
    cke_text_append_wrapped(out, lead, text, terminal.columns);
}

void cke_explain_append_advice(const CkeWording *words, const char *indent, GString *out,
                               CkeTerminal terminal)
{
    for (size_t i = 0; words->places[i]; i++)
        append_item(out, indent, i ? "" : "Where:", words->places[i], terminal);
    append_item(out, indent, *words->places ? "" : "Where:", words->where, terminal);
    append_item(out, indent, "Fix:", words->fix, terminal);
    append_item(out, indent, "Gain:", words->estimate, terminal);
}

static void append_finding(const CkeTrace *trace, const CkeDeviceExplanation *device,
                           uint32_t place, GString *out, CkeTerminal terminal)
{
    const CkeFinding *finding = &device->findings[place];
    g_auto(CkeWording) words = cke_wording_of(trace, device, finding);
    g_string_append_printf(out, "\n  %u. %s", place + 1, cke_cause_name(finding->cause));
    for (CkeCause cause = 0; cause < CKE_CAUSE_COUNT; cause++) {
        if (finding->with & CKE_CAUSE_BIT(cause))
            g_string_append_printf(out, " + %s", cke_cause_name(cause));
    }
    if (finding->cause != CKE_CAUSE_UNEXPLAINED)
        g_string_append_printf(out, " (%s%s)", cke_explain_confidence(finding->victims.proven),
                               finding->start_up ? ", start-up" : "");
    g_string_append_c(out, '\n');
    cke_text_append_paragraph(out, terminal, "     Why:   ", "%s", words.evidence);
    cke_explain_append_advice(&words, "     ", out, terminal);
}

static void append_checks(const CkeDeviceExplanation *device, GString *out, CkeTerminal terminal)
{
    int64_t explained_ns = device->pace.step_ns;
    for (uint32_t i = 0; i < device->line_count; i++)
        explained_ns -= device->ledger[i].line == CKE_CAUSE_UNEXPLAINED ? device->ledger[i].ns : 0;
    if (device->pace.step_ns)
        cke_text_append_paragraph(out, terminal, "  ", "The rules account for %s of %s.",
                                  cke_text_percent(explained_ns, device->pace.step_ns).text,
                                  device->pace.source == CKE_STEPS_NONE ? "the time" : "a step");
    if (device->replayed_span_ns < 0)
        cke_text_append_paragraph(
            out, terminal, "  Note: ", "The dependencies form a cycle, so nothing is predicted.");
    if (device->inconsistent)
        cke_text_append_paragraph(
            out, terminal, "  Note: ",
            "The device's times contradict the recorded calls or dependencies, as "
            "happens when clocks are skewed. No finding counts as proven.");
    if (device->sliced_ns > 0)
        cke_text_append_paragraph(
            out, terminal, "  Note: ",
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
        fprintf(stream, "%c %8u  %10s  %s  %10s  %-15s  %s\n",
                report->explanation->critical[i] ? '*' : ' ', operation->id,
                cke_text_duration(operation->start_ns - origin_ns).text, name->str,
                cke_text_duration(wait->waited_ns).text, cke_cause_name(wait->cause),
                brief_blocker);
    }
}

static void append_device(const CkeSelection *selection, const CkeDeviceExplanation *device,
                          GString *out, CkeTerminal terminal)
{
    const CkeTrace *trace = selection->trace;
    g_auto(CkeOverlap) overlap = cke_overlap_measure(selection, device->device);
    g_autofree char *headline = cke_summary_headline(trace, device->device, &overlap);
    g_autofree char *summary = cke_summary_overlap(&overlap);
    cke_text_append_paragraph(out, terminal, "", "Device %" G_GINT64_FORMAT ": %s",
                              trace->devices[device->device].id, headline);
    cke_text_append_paragraph(out, terminal, "  ", "%s", summary);
    g_auto(CkeOverview) overview = cke_overview_of(trace, device);
    cke_explain_append_overview(&overview, out, terminal);
    if (overview.all_clear)
        cke_text_append_paragraph(out, terminal, "  ", "%s", overview.all_clear);
    for (uint32_t i = 0; i < device->finding_count; i++)
        append_finding(trace, device, i, out, terminal);
    cke_exposed_append_text(trace, device, out, terminal);
    g_string_append_c(out, '\n');
    append_checks(device, out, terminal);
}

void cke_explain_append_overview(const CkeOverview *overview, GString *out, CkeTerminal terminal)
{
    if (overview->steps)
        cke_text_append_paragraph(out, terminal, "  ", "%s.", overview->steps);
    g_autofree char *lead = g_strconcat("  ", overview->ledger_lead, NULL);
    cke_text_append_paragraph(out, terminal, lead, "%s.", overview->ledger);
}

void cke_explain_report_print(const CkeExplainReport *report, FILE *stream, CkeTerminal terminal)
{
    const char *separator = "";
    g_autofree char *sample = report->sample ? cke_sample_describe(report->sample) : NULL;
    if (sample) {
        g_autoptr(GString) out = g_string_new(NULL);
        cke_text_append_paragraph(out, terminal, "",
                                  "All of this is from %s --whole explains everything.", sample);
        fputs(out->str, stream);
        separator = "\n";
    }
    for (uint32_t i = 0; (i = cke_selection_next_device(report->selection, i)) != CKE_NONE; i++) {
        g_autoptr(GString) out = g_string_new(separator);
        append_device(report->selection, &report->explanation->devices[i], out, terminal);
        fputs(out->str, stream);
        if (report->operations)
            print_operations(report, i, stream);
        separator = "\n";
    }
}
