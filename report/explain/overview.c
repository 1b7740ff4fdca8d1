#include "report/explain/overview.h"

#include "report/explain/wording.h"
#include "report/text.h"

/* How much of a long list a reader takes in. */
enum {
    SHOWN_LINES = 5,
    SHOWN_NAMES = 3,
    SMALLEST_SHOWN_PARTS = 100,
};

static bool is_notable(const CkePace *pace, int64_t ns)
{
    return pace->steady_ns && (double)ns / (double)pace->steady_ns >= CKE_NOTABLE_SHARE;
}

static char *word_steps(const CkePace *pace)
{
    if (pace->source == CKE_STEPS_NONE)
        return NULL;
    GString *out = g_string_new(NULL);
    g_string_printf(out, "%s of %s", cke_text_count(pace->count, "step").text,
                    cke_text_duration(pace->step_ns).text);
    if (pace->source == CKE_STEPS_CAPTURE)
        g_string_append(out, ", one from each break to the next");
    if (pace->max_ns > pace->median_ns * (1 + CKE_LEAST_SLOWDOWN))
        g_string_append_printf(out, " (median %s, longest %s)",
                               cke_text_duration(pace->median_ns).text,
                               cke_text_duration(pace->max_ns).text);
    if (pace->start_up_ns)
        g_string_append_printf(out, ", after %s of %s", cke_text_duration(pace->start_up_ns).text,
                               pace->lacks_start ? "earlier work" : "start-up");
    if (pace->loading_ns >= CKE_LEAST_START_UP_NS)
        g_string_append_printf(out, " (%s of it loading code)",
                               cke_text_duration(pace->loading_ns).text);
    if (is_notable(pace, pace->tail_ns))
        g_string_append_printf(out, ". The %s after them are left out",
                               cke_text_duration(pace->tail_ns).text);
    if (pace->is_doubtful)
        g_string_append(out, ". Most kernels lie outside these steps, which may be the wrong ones: "
                             "choose the loop with --step, or --from and --to");
    return g_string_free(out, FALSE);
}

static char *word_ledger(const CkeDeviceExplanation *device)
{
    GString *out = g_string_new(NULL);
    int64_t other_ns = device->pace.step_ns;
    for (uint32_t i = 0; i < MIN(device->line_count, SHOWN_LINES); i++) {
        const CkeLedgerLine *line = &device->ledger[i];
        if (line->ns < device->pace.step_ns / SMALLEST_SHOWN_PARTS)
            break;
        g_string_append_printf(out, "%s%s %s", i ? ", " : "", cke_cause_name(line->line),
                               cke_text_duration(line->ns).text);
        other_ns -= line->ns;
    }
    if (other_ns || !out->len)
        g_string_append_printf(out, "%sother %s", out->len ? ", " : "",
                               cke_text_duration(other_ns).text);
    if (is_notable(&device->pace, device->pace.idle_ns))
        g_string_append_printf(out, ". The device is idle for %s of it",
                               cke_text_percent(device->pace.idle_ns, device->pace.steady_ns).text);
    return g_string_free(out, FALSE);
}

/* From a short name, which the instances of a template share, to its running time. */
static GHashTable *sum_by_name(const CkeTrace *trace, const GArray *running_times)
{
    GHashTable *times_ns = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (guint i = 0; i < running_times->len; i++) {
        CkeNamedTime time = g_array_index(running_times, CkeNamedTime, i);
        char *brief = cke_text_short_name(trace->strings[time.name]);
        const double *earlier_ns = g_hash_table_lookup(times_ns, brief);
        time.ns += earlier_ns ? *earlier_ns : 0;
        g_hash_table_insert(times_ns, brief, g_memdup2(&time.ns, sizeof time.ns));
    }
    return times_ns;
}

static int compare_times(gconstpointer first, gconstpointer second, gpointer times_ns)
{
    double one_ns = *(double *)g_hash_table_lookup(times_ns, first);
    double other_ns = *(double *)g_hash_table_lookup(times_ns, second);
    return one_ns != other_ns ? (one_ns < other_ns ? 1 : -1) : g_strcmp0(first, second);
}

static void append_largest(GString *out, const CkeTrace *trace, const GArray *running_times)
{
    g_autoptr(GHashTable) times_ns = sum_by_name(trace, running_times);
    g_autoptr(GList) names =
        g_list_sort_with_data(g_hash_table_get_keys(times_ns), compare_times, times_ns);
    double all_ns = 0;
    for (const GList *name = names; name; name = name->next)
        all_ns += *(double *)g_hash_table_lookup(times_ns, name->data);
    int shown = 0;
    for (const GList *name = names; name && shown < SHOWN_NAMES; name = name->next) {
        double ns = *(double *)g_hash_table_lookup(times_ns, name->data);
        if (ns * SMALLEST_SHOWN_PARTS <= all_ns)
            break;
        g_string_append(out, shown++ ? ", " : " The running time goes to ");
        cke_wording_append_name(out, name->data);
        g_string_append_printf(out, " (%.0f%%)", 100 * ns / all_ns);
    }
    g_string_append(out, shown ? "." : "");
}

static char *word_all_clear(const CkeTrace *trace, const CkeDeviceExplanation *device)
{
    static const char *const reasons[] = {
        [CKE_CLEAR_BY_FINDING] = "There is nothing to fix.",
        [CKE_CLEAR_HOST_WORK] =
            "The host's own work sets the pace, and the device already runs beside it.",
        [CKE_CLEAR_TRACING] =
            "Launches set the pace, but untraced they would nearly keep up with the device.",
        [CKE_CLEAR_OVERLAPS_WELL] = "This work overlaps well: there is nothing to fix.",
        [CKE_CLEAR_DEVICE_FILLED] =
            "There is nothing to fix: the kernels fill the device, so overlap would gain little.",
        [CKE_CLEAR_TRANSFERS] = "There is nothing to fix by overlap: the transfers set the pace.",
        [CKE_CLEAR_ROOM_LEFT] =
            ("There is nothing to fix within a step, but its kernels leave half of the device or "
             "more unused (estimate). Steps that do not need each other's results could run side "
             "by side, or as one larger batch."),
        [CKE_CLEAR_NO_GAIN] =
            "There is nothing to fix: no one change would gain 5%, or 15% if it may be unsafe.",
    };
    if (!device->all_clear)
        return NULL;
    GString *out = g_string_new(reasons[device->all_clear]);
    append_largest(out, trace, device->running_times);
    return g_string_free(out, FALSE);
}

CkeOverview cke_overview_of(const CkeTrace *trace, const CkeDeviceExplanation *device)
{
    char *steps = word_steps(&device->pace);
    const char *lead = device->pace.step_ns > device->span_ns
                           ? "With the idle time before its first operation, the time is: "
                           : "The time is: ";
    return (CkeOverview){steps, steps ? "A step is: " : lead, word_ledger(device),
                         word_all_clear(trace, device)};
}

void cke_overview_clear(CkeOverview *overview)
{
    g_free(overview->steps);
    g_free(overview->ledger);
    g_free(overview->all_clear);
}

char *cke_overview_best(const CkeExplanation *explanation)
{
    const CkeDeviceExplanation *device = cke_explanation_best_device(explanation);
    if (!device)
        return NULL;
    const CkeFinding *finding = device->findings;
    if (!cke_finding_gains(device, finding))
        return g_strdup_printf("Why work waited: %s", cke_cause_title(finding->cause));
    return g_strdup_printf(
        "Most to gain: %s, %s → %s%s%s (estimate)", cke_cause_title(finding->cause),
        cke_text_duration_typeset(device->pace.step_ns).text, finding->is_bound ? "at best " : "",
        cke_text_duration_typeset(finding->predicted_ns).text,
        device->pace.count > 1 ? " a step" : "");
}
