#include "report/stats/report.h"

#include "report/stats/by_group.h"
#include "report/stats/by_shape.h"
#include "report/summary.h"
#include "schema/ending.h"

enum {
    SINGLE_LEVELS = 8, /* higher levels share a line, each twice as many as the one before */
    BAR_CELLS = 30,
};

static void append_figure(GString *out, const char *label, int64_t ns, int64_t whole_ns,
                          const char *whole)
{
    g_string_append_printf(out, "  %-22s %9s  %6s of %s\n", label, cke_text_duration(ns).text,
                           cke_text_percent(ns, whole_ns).text, whole);
}

static void append_figures(const CkeDevice *device, const CkeOverlap *overlap, GString *out)
{
    append_figure(out, "Busy", overlap->busy_ns, overlap->span_ns, "the span");
    append_figure(out, "Kernels running", overlap->kernel_busy_ns, overlap->span_ns, "the span");
    append_figure(out, "  two or more", overlap->kernel_overlap_ns, overlap->kernel_busy_ns,
                  "that");
    g_string_append_printf(out, "  %-22s %9s\n", "  durations added up",
                           cke_text_duration(overlap->kernel_sum_ns).text);
    if (overlap->comm_busy_ns > 0) {
        append_figure(out, "Communication running", overlap->comm_busy_ns, overlap->span_ns,
                      "the span");
        append_figure(out, "  behind other kernels", overlap->comm_hidden_ns, overlap->comm_busy_ns,
                      "that");
    }
    if (device->flags & CKE_DEVICE_NO_TRANSFERS) {
        g_string_append(out, "  Transfers were not recorded, and count as idle time.\n");
    } else if (overlap->transfers > 0) {
        append_figure(out, "Transfers running", overlap->transfer_busy_ns, overlap->span_ns,
                      "the span");
        append_figure(out, "  behind kernels", overlap->transfer_hidden_ns,
                      overlap->transfer_busy_ns, "that");
    }
}

static void append_levels(const CkeOverlap *overlap, GString *out, CkeTerminal terminal)
{
    g_string_append(out, "\n  Kernels at once\n");
    double cells = terminal.columns ? CLAMP((int)terminal.columns - 46, 0, BAR_CELLS) : BAR_CELLS;
    for (int64_t low = 0, high = 0; low <= overlap->max_concurrent_kernels; low = high + 1) {
        high = MIN(low <= SINGLE_LEVELS ? low : 2 * (low - 1), overlap->max_concurrent_kernels);
        int64_t ns = 0;
        for (int64_t level = low; level <= high; level++)
            ns += overlap->levels_ns[level];
        g_autofree char *label =
            low == high ? g_strdup_printf("%" G_GINT64_FORMAT, low)
                        : g_strdup_printf("%" G_GINT64_FORMAT " to %" G_GINT64_FORMAT, low, high);
        g_string_append_printf(out, "    %-20s %9s  %6s", label, cke_text_duration(ns).text,
                               cke_text_percent(ns, overlap->span_ns).text);
        long length = lround(cells * (double)ns / (double)overlap->span_ns);
        for (long i = 0; i < length; i++)
            g_string_append_printf(out, "%s%s", i ? "" : " ", terminal.unicode ? "█" : "#");
        g_string_append_c(out, '\n');
    }
}

void cke_report_append_text(const CkeSelection *selection, GString *out, CkeTerminal terminal)
{
    const CkeTrace *trace = selection->trace;
    unsigned shown = 0;
    bool overlapped = false;
    for (uint32_t i = 0; (i = cke_selection_next_device(selection, i)) != CKE_NONE; i++) {
        g_auto(CkeOverlap) overlap = cke_overlap_measure(selection, i);
        g_autofree char *lead =
            g_strdup_printf("Device %" G_GINT64_FORMAT ": ", trace->devices[i].id);
        g_autofree char *headline = cke_summary_headline(trace, i, &overlap);
        g_autofree char *sentence = cke_summary_overlap(&overlap);
        g_string_append(out, shown++ ? "\n" : "");
        cke_text_append_wrapped(out, lead, headline, terminal.columns);
        cke_text_append_wrapped(out, "  ", sentence, terminal.columns);
        g_string_append_c(out, '\n');
        append_figures(&trace->devices[i], &overlap, out);
        if (overlap.max_concurrent_kernels > 1) {
            append_levels(&overlap, out, terminal);
            overlapped = true;
        }
    }
    if (shown > 1)
        g_string_append_printf(out, "\nKernels ran on several devices at once for %s.\n",
                               cke_text_duration(cke_overlap_between_devices(selection)).text);
    if (overlapped)
        cke_payoff_append_text(selection, out, terminal);
}

void cke_report_write_ending(const CkeTrace *trace, CkeJson *json)
{
    CkeEnding ending = cke_trace_ending(trace);
    if (!ending.is_known) {
        cke_json_null(json, "exit");
        return;
    }
    cke_json_begin_object(json, "exit");
    cke_json_integer(json, "status", ending.status);
    cke_json_integer_if(json, "signal", ending.signal != 0, ending.signal);
    cke_json_bool(json, "by_kill", ending.was_killed);
    cke_json_end_object(json);
}

void cke_report_write_trace(const CkeTrace *trace, CkeJson *json)
{
    cke_json_string(json, "file", trace->path);
    cke_json_bool(json, "complete", cke_trace_is_complete(trace));
    cke_report_write_ending(trace, json);
    cke_json_integer(json, "lost", trace->lost);
    cke_json_begin_object(json, "losses");
    for (uint32_t i = 0; i < trace->loss_count; i++)
        cke_json_integer(json, trace->losses[i].reason, trace->losses[i].count);
    cke_json_end_object(json);

    cke_json_integer(json, "captures", trace->capture_count);

    g_auto(GStrv) warnings = cke_summary_warnings(trace);
    cke_json_begin_array(json, "warnings");
    for (size_t i = 0; warnings[i]; i++)
        cke_json_string(json, NULL, warnings[i]);
    cke_json_end_array(json);
}

void cke_report_write_device(const CkeDevice *device, const CkeOverlap *overlap, CkeJson *json)
{
    g_autoptr(CkeTable) table = cke_stats_device_table_new();
    cke_stats_device_table_add(table, device, overlap);
    cke_table_write_members(table, 0, json);
    cke_json_begin_array(json, "levels_ns");
    for (int64_t level = 0; level <= overlap->max_concurrent_kernels; level++)
        cke_json_integer(json, NULL, overlap->levels_ns[level]);
    cke_json_end_array(json);
}

void cke_report_write_json(const CkeSelection *selection, CkeJson *json)
{
    const CkeTrace *trace = selection->trace;
    cke_json_integer(json, "format", CKE_JSON_FORMAT);
    cke_report_write_trace(trace, json);
    cke_json_integer(json, "devices_overlap_ns", cke_overlap_between_devices(selection));
    cke_json_begin_array(json, "devices");
    for (uint32_t i = 0; (i = cke_selection_next_device(selection, i)) != CKE_NONE; i++) {
        g_auto(CkeOverlap) overlap = cke_overlap_measure(selection, i);
        cke_json_begin_object(json, NULL);
        cke_report_write_device(&trace->devices[i], &overlap, json);
        cke_json_end_object(json);
    }
    cke_json_end_array(json);
}
