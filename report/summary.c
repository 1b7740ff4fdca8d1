#include "report/summary.h"

#include "analysis/blocks/distortion.h"
#include "schema/ending.h"

/* A program with thousands of kernels can draw the same notice for each of them. */
enum {
    NOTICES_PER_TOPIC = 3
};

char *cke_summary_headline(const CkeTrace *trace, uint32_t device, const CkeOverlap *overlap)
{
    const CkeDevice *described = &trace->devices[device];
    g_autofree char *name =
        cke_text_printable(*described->name ? described->name : "an unnamed device");
    const char *queue = g_str_equal(described->api, "opencl") ? "queue" : "stream";
    g_autofree char *parts =
        overlap->breaks == 0 ? g_strdup("")
        : trace->pause_count == 0
            ? g_strdup_printf(" in %s", cke_text_count(overlap->breaks + 1, "capture").text)
            : g_strdup_printf(", not counting %s", cke_text_count(overlap->breaks, "break").text);
    return g_strdup_printf(
        "%s%s%s on %s of %s, %s%s", cke_text_count(overlap->kernels, "kernel").text,
        overlap->transfers ? " and " : "",
        overlap->transfers ? cke_text_count(overlap->transfers, "transfer").text : "",
        cke_text_count(overlap->queues, queue).text, name, cke_text_duration(overlap->span_ns).text,
        parts);
}

char *cke_summary_overlap(const CkeOverlap *overlap)
{
    if (overlap->kernels == 0)
        return g_strdup("No kernel ran.");
    if (overlap->kernel_overlap_ns == 0)
        return g_strdup("Kernels never overlapped: 0% of kernel time, 1 at a time.");
    return g_strdup_printf(
        "Kernels overlapped: %s of kernel time, up to %" G_GINT64_FORMAT " at a time.",
        cke_text_percent(overlap->kernel_overlap_ns, overlap->kernel_busy_ns).text,
        overlap->max_concurrent_kernels);
}

/* Whether another process has a queue on the same device. */
static bool shares_device(const CkeTrace *trace, const CkeQueue *queue)
{
    for (uint32_t i = 0; trace->process_count > 1 && i < trace->queue_count; i++) {
        if (trace->queues[i].device == queue->device && trace->queues[i].process != queue->process)
            return true;
    }
    return false;
}

char *cke_summary_queue_name(const CkeTrace *trace, uint32_t queue)
{
    const CkeQueue *described = &trace->queues[queue];
    g_autofree char *name =
        *described->name ? cke_text_printable(described->name) : g_strdup_printf("queue %u", queue);
    if (!shares_device(trace, described))
        return g_steal_pointer(&name);
    return g_strdup_printf("%s (pid %" G_GINT64_FORMAT ")", name,
                           trace->processes[described->process].pid);
}

G_GNUC_PRINTF(2, 3) static void add(GPtrArray *warnings, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_ptr_array_add(warnings, cke_text_printable(text));
}

static void add_losses(GPtrArray *warnings, const CkeTrace *trace)
{
    if (trace->lost == 0)
        return;
    g_autoptr(GString) reasons = g_string_new(NULL);
    for (uint32_t i = 0; i < trace->loss_count; i++)
        g_string_append_printf(reasons, "%s%s: %" G_GINT64_FORMAT, i ? "; " : "",
                               trace->losses[i].reason, trace->losses[i].count);
    add(warnings, "The trace is incomplete: %s lost (%s).",
        cke_text_count(trace->lost, "record").text, reasons->str);
}

static void add_notices(GPtrArray *warnings, const CkeTrace *trace)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);
    int64_t left_out = 0;
    for (uint32_t i = 0; i < trace->notice_count; i++) {
        const CkeNotice *notice = &trace->notices[i];
        if (g_str_equal(notice->topic, CKE_TOPIC_DEPENDENCIES))
            continue;
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, notice->topic)) + 1;
        g_hash_table_insert(counts, (char *)notice->topic, GUINT_TO_POINTER(count));
        g_autofree char *subject = cke_text_short_name(notice->subject);
        if (count > NOTICES_PER_TOPIC)
            left_out++;
        else
            add(warnings, "%s%s%s", subject, *subject ? ": " : "", notice->message);
    }
    if (left_out > 0)
        add(warnings, "The trace's `notices` view has %s more.",
            cke_text_count(left_out, "notice").text);
}

char *cke_summary_ending(const CkeTrace *trace)
{
    CkeEnding ending = cke_trace_ending(trace);
    const char *limit = trace->capture_count ? "the last capture" : "--duration";
    g_autofree char *when = ending.failed_early
                                ? g_strdup(", so the trace may show only part of its run")
                                : g_strdup_printf(" after %s was over", limit);
    if (ending.was_killed)
        return g_strdup_printf("The program was ended by --kill when %s was over.", limit);
    if (ending.was_stopped)
        return g_strdup_printf("The program was stopped by signal %d%s.", ending.status - 128,
                               when);
    if (ending.signal)
        return g_strdup_printf("The program died of signal %d (%s)%s.", ending.signal,
                               g_strsignal(ending.signal), when);
    if (ending.has_failed)
        return g_strdup_printf("The program failed with exit status %d%s.", ending.status, when);
    return NULL;
}

char **cke_summary_warnings(const CkeTrace *trace)
{
    GPtrArray *warnings = g_ptr_array_new();
    g_autofree char *ending = cke_summary_ending(trace);
    if (ending)
        add(warnings, "%s", ending);
    if (trace->capture_count && trace->captures[trace->capture_count - 1].end_ns == CKE_STILL_ON_NS)
        add(warnings,
            "The trace is incomplete: capture %u has not ended, so its last operations may be "
            "missing.",
            trace->capture_count);
    else if (!trace->ended_cleanly)
        add(warnings, "The trace is incomplete: the recording did not end cleanly, so its last "
                      "operations may be missing.");
    add_losses(warnings, trace);
    add_notices(warnings, trace);
    for (uint32_t i = 0; i < trace->device_count; i++) {
        const CkeDevice *device = &trace->devices[i];
        if (!(device->flags & CKE_DEVICE_BLOCK_TIMED) || device->operation_count == 0)
            continue;
        CkeDistortion distortion = cke_distortion_measure(
            trace, trace->operations + device->first_operation, device->operation_count);
        g_autofree char *which = g_strdup_printf("Device %" G_GINT64_FORMAT ": ", device->id);
        if (distortion.flagged)
            add(warnings,
                "%sThe block probe stretched %s%s by %.0f%% or more (estimate); record without "
                "--sm "
                "for true durations.",
                trace->device_count > 1 ? which : "", cke_trace_is_part(trace) ? "at least " : "",
                cke_text_count(distortion.flagged, "kernel").text,
                100 * CKE_DISTORTION_FLAGGED_SHARE);
    }
    g_ptr_array_add(warnings, NULL);
    return (char **)g_ptr_array_free(warnings, false);
}

const char *cke_summary_advise_on_empty(const CkeTrace *trace)
{
    if (trace->lost > 0)
        return "its records were lost, so remove the cause that is named with the loss, and record "
               "again";
    if (cke_trace_meta(trace, "capture_range") && trace->capture_count == 0)
        return "no capture has begun, so check that what --capture-range waits for happens";
    if (!trace->ended_cleanly)
        return "the recording is still running or was cut short, as by a full disk, so let it "
               "finish, in a folder that has room";
    if (cke_trace_is_imported(trace))
        return "profile again, with the tracing of GPU activity turned on";
    if (cke_trace_ending(trace).failed_early)
        return "the program failed, perhaps before its first launch, so check that it runs";
    if (trace->capture_count > 0)
        return "check that the program launches work during a capture";
    if (cke_trace_meta(trace, "delay_ns") || cke_trace_meta(trace, "duration_ns"))
        return "check that the program's work lies within --delay and --duration";
    return "check that the program uses a device, and with `ckeprof doctor` that it can be "
           "recorded";
}

void cke_summary_append_warnings(const CkeTrace *trace, GString *out, const char *lead,
                                 size_t columns)
{
    g_auto(GStrv) warnings = cke_summary_warnings(trace);
    for (size_t i = 0; warnings[i]; i++)
        cke_text_append_wrapped(out, lead, warnings[i], columns);
}
