#include "report/verdict.h"

#include "report/explain/report.h"
#include "report/sketch.h"
#include "report/summary.h"
#include "schema/ending.h"

#include <string.h>

enum {
    LANES = 16, /* for all devices together */
    FEWEST_LANES = 4,
    SKETCHED_DEVICES = LANES / FEWEST_LANES,
};

void cke_verdict_append_no_work(const CkeNoWork *known, GString *out, CkeTerminal terminal)
{
    cke_text_append_paragraph(out, terminal, "ckeprof: ", "no GPU work was seen. Likely reasons:");
    if (known->exit_status != 0)
        cke_text_append_paragraph(
            out, terminal, "  - ",
            "The program failed (exit status %d), perhaps before its first launch.",
            known->exit_status);
    if (known->api)
        cke_text_append_paragraph(out, terminal, "  - ", "--api %s left out the other API.",
                                  known->api);
    if (known->has_captures)
        cke_text_append_paragraph(out, terminal, "  - ", "Its work lay outside any capture.");
    else if (known->has_window)
        cke_text_append_paragraph(out, terminal, "  - ",
                                  "Its work lay outside --delay and --duration.");
    if (known->has_warnings)
        cke_text_append_paragraph(out, terminal, "  - ", "What the warnings below say.");
    if (known->is_incomplete || (known->has_captures && known->has_warnings))
        return;
    if (known->used_an_api) {
        cke_text_append_paragraph(
            out, terminal, "  - ",
            "The program used CUDA or OpenCL, but launched no kernel or transfer.");
        return;
    }
    static const char *const reasons[] = {
        "The program uses neither CUDA nor OpenCL, or found no device and fell back to the CPU. "
        "`ckeprof doctor` checks the devices.",
        "The work ran in a process that ckeprof did not start (a server, a container, another "
        "host), or one started as another user, as by sudo. Put ckeprof right before "
        "that program.",
        "The program is setuid or fully static, so that nothing can be preloaded into it.",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(reasons); i++)
        cke_text_append_wrapped(out, "  - ", reasons[i], terminal.columns);
}

static CkeNoWork describe_empty(const CkeTrace *trace)
{
    CkeEnding ending = cke_trace_ending(trace);
    bool is_incomplete = trace->lost > 0 || !trace->ended_cleanly;
    return (CkeNoWork){
        .exit_status = ending.has_failed ? ending.status : 0,
        .api = cke_trace_meta(trace, "api"),
        .has_window = cke_trace_meta(trace, "delay_ns") || cke_trace_meta(trace, "duration_ns"),
        .has_captures = cke_trace_meta(trace, "capture_range") != NULL,
        .has_warnings = is_incomplete || trace->notice_count > 0,
        .is_incomplete = is_incomplete,
        .used_an_api = trace->device_count > 0 || trace->call_count > 0,
    };
}

static void append_hidden(GString *out, CkeTerminal terminal, const char *what, int64_t hidden_ns,
                          int64_t busy_ns)
{
    if (busy_ns > 0)
        cke_text_append_paragraph(out, terminal, "  ", "%s: %s of %s hidden behind compute.", what,
                                  cke_text_percent(hidden_ns, busy_ns).text,
                                  cke_text_duration(busy_ns).text);
}

static void append_explanation(const CkeTrace *trace, const CkeDeviceExplanation *explained,
                               GString *out, CkeTerminal terminal)
{
    g_auto(CkeOverview) overview = cke_overview_of(trace, explained);
    cke_explain_append_overview(&overview, out, terminal);
    g_string_append_c(out, '\n');
    if (overview.all_clear)
        cke_text_append_wrapped(out, "  ", overview.all_clear, terminal.columns);
    if (explained->finding_count == 0)
        return;
    const CkeFinding *best = &explained->findings[0];
    g_auto(CkeWording) words = cke_wording_of(trace, explained, best);
    bool is_guess = cke_wording_is_likely(best->cause, best->victims.proven);
    cke_text_append_paragraph(out, terminal, "  Why:   ", "%s%s", words.summary,
                              is_guess ? " (likely)" : "");
    if (!overview.all_clear)
        cke_explain_append_advice(&words, "  ", out, terminal);
}

/* Of one typical step, where there is a loop. */
static void append_sketch(const CkeSample *sample, const CkeDeviceExplanation *explained,
                          size_t lanes, GString *out, CkeTerminal terminal)
{
    bool one_step = explained->pace.count > 1 && explained->pace.median_ns > 0 &&
                    explained->pace.source != CKE_STEPS_CAPTURE;
    g_string_append_c(out, '\n');
    CkeSelection shown = sample->selection;
    shown.window = sample->is_all ? CKE_ALL_TIME : shown.window;
    if (one_step) {
        shown.window = explained->pace.typical;
        cke_text_append_paragraph(out, terminal, "  ", "One typical step:");
    } else if (!sample->is_all) {
        cke_text_append_paragraph(out, terminal, "  ", "A sample:");
    }
    cke_sketch_append(&shown, explained->device, lanes, out, terminal);
    g_string_append_c(out, '\n');
}

/* Of all that is judged, even where the sample is only a part of that. */
static CkeOverlap measure(const CkeJudged *judged, uint32_t device)
{
    const CkeSample *sample = judged->sample;
    return sample->is_all ? cke_overlap_measure(&sample->selection, device)
                          : cke_overlap_of_outline(judged->outline, sample->trace, device);
}

static bool is_sampled(const CkeSample *sample, uint32_t device)
{
    return cke_selection_next(&sample->selection, device, 0) != CKE_NONE;
}

static bool is_used(const CkeJudged *judged, uint32_t device)
{
    const CkeSample *sample = judged->sample;
    return sample->is_all
               ? is_sampled(sample, device)
               : cke_outline_total(judged->outline, sample->trace->devices[device].id) != NULL;
}

static void append_device(const CkeJudged *judged, const char *lead, uint32_t device, size_t lanes,
                          GString *out, CkeTerminal terminal)
{
    const CkeSample *sample = judged->sample;
    const CkeTrace *trace = sample->trace;
    const CkeDeviceExplanation *explained = &sample->explanation->devices[device];
    g_auto(CkeOverlap) overlap = measure(judged, device);
    g_autofree char *headline = cke_summary_headline(trace, device, &overlap);
    cke_text_append_paragraph(out, terminal, "ckeprof: ", "%s%s%s", lead, headline,
                              !sample->is_all && overlap.breaks > 0 ? " (estimate)" : "");
    if (lanes > 0 && is_sampled(sample, device))
        append_sketch(sample, explained, lanes, out, terminal);
    g_autofree char *sentence = cke_summary_overlap(&overlap);
    g_string_append(out, terminal.colour ? "\033[1m" : "");
    cke_text_append_wrapped(out, "  ", sentence, terminal.columns);
    g_string_append(out, terminal.colour ? "\033[0m" : "");
    if (overlap.kernels > 0)
        append_hidden(out, terminal, "Transfers", overlap.transfer_hidden_ns,
                      overlap.transfer_busy_ns);
    append_hidden(out, terminal, "Communication", overlap.comm_hidden_ns, overlap.comm_busy_ns);
    if (is_sampled(sample, device))
        append_explanation(trace, explained, out, terminal);
    else
        cke_text_append_paragraph(out, terminal, "  ", "It ran nothing during the sample.");
}

/* `lead` starts each headline. */
static void append_devices(const CkeJudged *judged, const char *lead, GString *out,
                           CkeTerminal terminal)
{
    const CkeSample *sample = judged->sample;
    const CkeTrace *trace = sample->trace;
    size_t used = 0;
    for (uint32_t i = 0; i < trace->device_count; i++)
        used += is_used(judged, i);
    size_t lanes = LANES / CLAMP(used, 1, SKETCHED_DEVICES);
    size_t shown = 0;
    for (uint32_t i = 0; i < trace->device_count; i++) {
        if (!is_used(judged, i))
            continue;
        g_autofree char *named =
            g_strdup_printf("%sdevice %" G_GINT64_FORMAT ": ", lead, trace->devices[i].id);
        bool is_alone = used == 1 && trace->devices[i].operation_count == trace->operation_count;
        append_device(judged, is_alone ? lead : named, i, shown++ < SKETCHED_DEVICES ? lanes : 0,
                      out, terminal);
        g_string_append_c(out, '\n');
    }
    size_t length = out->len;
    g_autofree char *sampled = cke_sample_describe(sample);
    if (sampled)
        cke_text_append_paragraph(out, terminal, "  ", "Steps and causes are from %s", sampled);
    if (used > 1)
        cke_text_append_paragraph(
            out, terminal, "  ", "Kernels ran on several devices at once for %s%s.",
            cke_text_duration(cke_overlap_between_devices(&sample->selection)).text,
            sampled ? " of the sample" : "");
    g_string_append(out, out->len > length ? "\n" : "");
}

/* The path as one word of a shell command. */
static char *shell_word(const char *path)
{
    static const char harmless[] = G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "+,-./:=@_";
    g_autofree char *printable = cke_text_printable(path);
    g_autofree char *word = g_strconcat(*printable == '-' ? "./" : "", printable, NULL);
    return word[strspn(word, harmless)] ? g_shell_quote(word) : g_steal_pointer(&word);
}

char *cke_verdict_text(const CkeJudged *judged, CkeTerminal terminal)
{
    const CkeTrace *trace = judged->sample->trace;
    GString *out = g_string_new(NULL);
    if (trace->operation_count > 0) {
        append_devices(judged, "", out, terminal);
    } else {
        CkeNoWork known = describe_empty(trace);
        cke_verdict_append_no_work(&known, out, terminal);
    }

    size_t length = out->len;
    cke_summary_append_warnings(trace, out, "  Warning: ", terminal.columns);
    if (trace->operation_count > 0) {
        g_autofree char *word = shell_word(trace->path);
        g_string_append(out, out->len > length ? "\n" : "");
        if (!judged->sample->is_all)
            g_string_append_printf(out, "  ckeprof explain %s\n", word);
        g_string_append_printf(out, "  ckeprof view %s\n", word);
    }
    return g_string_free(out, false);
}

char *cke_verdict_on_captures(const CkeJudged *judged, uint32_t first, uint32_t last,
                              CkeTerminal terminal)
{
    const CkeTrace *trace = judged->sample->trace;
    GString *out = g_string_new(NULL);
    g_autofree char *numbers = first == last ? g_strdup_printf("%u", last + 1)
                                             : g_strdup_printf("%u-%u", first + 1, last + 1);
    g_autofree char *lead = g_strdup_printf("capture%s %s: ", first == last ? "" : "s", numbers);
    bool has_work = judged->sample->explanation != NULL;
    if (has_work)
        append_devices(judged, lead, out, terminal);
    else
        cke_text_append_paragraph(out, terminal, "ckeprof: ", "%sno GPU work was launched in it.",
                                  lead);
    size_t length = out->len;
    cke_summary_append_warnings(trace, out, "  Warning: ", terminal.columns);
    g_autofree char *word = shell_word(trace->path);
    if (has_work)
        g_string_append_printf(out, "%s  ckeprof view --capture %s %s\n",
                               out->len > length ? "\n" : "", numbers, word);
    return g_string_free(out, false);
}
