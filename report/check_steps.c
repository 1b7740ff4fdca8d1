#include "report/check_steps.h"

#include "analysis/explain/baseline.h"
#include "report/check.h"
#include "report/explain/places.h"
#include "report/explain/wording.h"
#include "report/frames.h"
#include "report/options.h"

CkeCauses cke_check_steps_read_causes(const char *list)
{
    CkeCauses causes = 0;
    g_auto(GStrv) names = g_strsplit(*list ? list : ",", ",", -1);
    for (size_t i = 0; names[i]; i++) {
        g_autoptr(GString) known = g_string_new(NULL);
        CkeCauses named = 0;
        for (CkeCause cause = CKE_CAUSE_NONE + 1; cause < CKE_CAUSE_COUNT; cause++) {
            g_string_append_printf(known, "%s%s", known->len ? ", " : "", cke_cause_name(cause));
            if (g_str_equal(g_strstrip(names[i]), cke_cause_name(cause)))
                named = CKE_CAUSE_BIT(cause);
        }
        if (!named)
            cke_options_reject("--forbid does not know the cause '%s'; give one or more of %s",
                               names[i], known->str);
        causes |= named;
    }
    return causes;
}

static CkeLabel steps_of(const CkePace *pace)
{
    return pace->source == CKE_STEPS_NONE || pace->is_doubtful
               ? (CkeLabel){"a run without clear steps"}
               : cke_text_count(pace->count, "steady step");
}

static const char *step_of(const CkePace *pace)
{
    return pace->source == CKE_STEPS_NONE ? "the whole run" : "a step";
}

/* In the form of a compiler's messages, which editors and CI logs turn into links. */
static void print_site(const CkeTrace *trace, const CkeSite *site)
{
    uint32_t frame = cke_site_frame(trace, site);
    g_autofree char *place =
        frame == CKE_NONE ? cke_text_printable(trace->path) : cke_frame_place(trace, frame);
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "%s: %s", place, cke_cause_name(site->cause));
    if (site->call != CKE_NONE) {
        g_string_append(line, site->after != CKE_NONE ? " before " : site->holds ? " in " : " at ");
        cke_wording_append_name(line, trace->strings[trace->calls[site->call].name]);
    }
    g_string_append_printf(line, ", %s and %s in all", cke_text_count(site->count, "time").text,
                           cke_text_duration(site->ns).text);
    cke_places_append_caller(line, trace, site);
    puts(line->str);
}

static bool check_causes(const CkeTrace *trace, const CkeDeviceExplanation *explained,
                         CkeCauses forbidden)
{
    const CkeDevice *device = &trace->devices[explained->device];
    if (trace->call_count == 0 || !cke_shows_host_waits(trace))
        return cke_check_conclude(
            false, device,
            "--forbid needs the host's calls, which this trace lacks; record without --light");
    CkeCauses found = 0;
    for (guint i = 0; i < explained->sought->len; i++)
        found |= CKE_CAUSE_BIT(g_array_index(explained->sought, CkeSite, i).cause);
    for (int cause = -1; (cause = g_bit_nth_lsf(forbidden, cause)) >= 0;) {
        bool holds = !(found & CKE_CAUSE_BIT(cause));
        cke_check_conclude(holds, device, "found %s%s within %s, which %s --forbid",
                           holds ? "no " : "", cke_cause_name(cause),
                           steps_of(&explained->pace).text, holds ? "meets" : "misses");
        for (guint i = 0; i < explained->sought->len; i++) {
            const CkeSite *site = &g_array_index(explained->sought, CkeSite, i);
            if (site->cause == (CkeCause)cause)
                print_site(trace, site);
        }
    }
    return !found;
}

static bool check_step(const CkeDevice *device, const CkePace *pace, const CkeStepLimits *limits)
{
    if (pace->is_doubtful)
        return cke_check_conclude(
            false, device,
            "the steps that were found leave out most kernels; mark a step with a "
            "range and give --step, or choose the loop with --from and --to");
    bool holds = pace->step_ns <= limits->max_step_ns;
    return cke_check_conclude(holds, device, "%s takes %s, %s --max-step %s", step_of(pace),
                              cke_text_duration(pace->step_ns).text,
                              holds ? "which meets" : "above", limits->max_step);
}

static bool check_slowdown(const CkeDevice *device, const CkePace *pace, CkeSlowdown slowdown,
                           const CkeStepLimits *limits)
{
    if (!slowdown.before)
        return cke_check_conclude(false, device,
                                  "the baseline did not use this device; choose one with --device");
    if (isnan(slowdown.percent))
        return cke_check_conclude(
            false, device,
            "%s cannot be compared with the baseline's (%s), as they may be different "
            "parts of the program; mark a step with a range, and give --step",
            steps_of(pace).text, steps_of(slowdown.before).text);
    bool holds = slowdown.percent <= limits->max_slowdown_percent;
    return cke_check_conclude(
        holds, device, "%s takes %s against the baseline's %s, %s%% %s, %s --max-slowdown %s",
        step_of(pace), cke_text_duration(pace->step_ns).text,
        cke_text_duration(slowdown.before->step_ns).text,
        cke_text_decimal(fabs(slowdown.percent), 2).text, slowdown.percent < 0 ? "less" : "more",
        holds ? "which meets" : "above", limits->max_slowdown);
}

bool cke_check_steps_run(const CkeStepLimits *limits, const CkeSelection *selection)
{
    const CkeTrace *trace = selection->trace;
    const CkeSelection *baseline = limits->baseline;
    g_autoptr(CkeExplanation) now = cke_explain(
        trace, &(CkeExplainOptions){
                   .selection = selection, .sought = limits->forbidden, .skips_path = true});
    g_autoptr(CkeExplanation) before =
        !baseline ? NULL
                  : cke_explain(baseline->trace,
                                &(CkeExplainOptions){.selection = baseline, .skips_path = true});
    bool holds = true;
    for (uint32_t i = 0; (i = cke_selection_next_device(selection, i)) != CKE_NONE; i++) {
        const CkeDeviceExplanation *explained = &now->devices[i];
        if (limits->forbidden)
            holds &= check_causes(trace, explained, limits->forbidden);
        if (limits->max_step)
            holds &= check_step(&trace->devices[i], &explained->pace, limits);
        if (baseline)
            holds &= check_slowdown(&trace->devices[i], &explained->pace,
                                    cke_baseline_compare(baseline, before, selection, explained),
                                    limits);
    }
    return holds;
}
