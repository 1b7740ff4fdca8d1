#include "report/check.h"
#include "cli/input.h"
#include "report/check_steps.h"

static void read_step_limits(CkeStepLimits *limits, char **forbid, const char *baseline)
{
    for (; forbid && *forbid; forbid++)
        limits->forbidden |= cke_check_steps_read_causes(*forbid);
    if (limits->max_step && !cke_text_parse_duration(limits->max_step, &limits->max_step_ns))
        cke_options_reject(
            "--max-step cannot be '%s'; give a number and a unit (ns, us, ms, s, min), as in 1.5ms",
            limits->max_step);
    if (!baseline != !limits->max_slowdown)
        cke_options_reject("--baseline and --max-slowdown go together; give both, as in --baseline "
                           "main.ckeprof --max-slowdown 5");
    limits->max_slowdown_percent = baseline ? cke_check_parse_percent(limits->max_slowdown) : 0;
    if (isnan(limits->max_slowdown_percent))
        cke_options_reject("--max-slowdown cannot be '%s'; give a percentage, such as 5",
                           limits->max_slowdown);
}

int cke_command_check(int argc, char **argv)
{
    g_auto(CkeFilter) filter = {0};
    g_auto(GStrv) forbid = NULL;
    g_autofree char *max_step = NULL;
    g_autofree char *baseline_path = NULL;
    g_autofree char *max_slowdown = NULL;
    const GOptionArg text = G_OPTION_ARG_FILENAME;
    const GOptionEntry step_entries[] = {
        {"forbid", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &forbid,
         "Causes that no steady step may have, however briefly: host-sync,pageable-copy", "CAUSES"},
        {"max-step", 0, 0, text, &max_step, "Longest mean time of a steady step: 15ms", "TIME"},
        {"baseline", 0, 0, text, &baseline_path, "An earlier run, for --max-slowdown", "TRACE"},
        {"max-slowdown", 0, 0, text, &max_slowdown,
         "How much longer a step may take than in the baseline", "PERCENT"},
        cke_filter_step_option(&filter),
        {0},
    };
    CkeUsage usage = {
        .synopsis = "TRACE [OPTION...]",
        .description =
            "Exits with 1, naming the figure or the line of code, when any device misses a\n"
            "limit, when the trace is empty or incomplete, or when its program failed. Exits\n"
            "with 2 for bad usage or input.\n\n"
            "Example: ckeprof check app.ckeprof --forbid host-sync --min-overlap 40",
        .shared_entries = step_entries,
        .filter = &filter,
        .refuses_repeats = true,
        .min_operands = 1,
        .max_operands = 1};
    g_auto(GStrv) paths = NULL;
    g_autoptr(CkeCheck) check = cke_check_parse(usage, argc, argv, &paths);
    CkeStepLimits limits = {.max_step = max_step, .max_slowdown = max_slowdown};
    read_step_limits(&limits, forbid, baseline_path);

    if (filter.kernel && (max_step || baseline_path))
        cke_options_reject("--kernel would leave out part of each step, which --max-step and "
                           "--baseline time; check those without it");

    bool needs_steps = forbid || max_step || baseline_path;
    g_auto(CkeInput) input = {0};
    g_auto(CkeInput) baseline = {0};
    if (!cke_input_open(&input, paths[0], needs_steps ? CKE_LOAD_HOST : 0, &filter) ||
        (baseline_path && !cke_input_open(&baseline, baseline_path, CKE_LOAD_HOST, &filter)))
        return CKE_EXIT_BAD_INPUT;
    bool holds = !baseline_path || cke_check_trace(baseline.trace);
    holds &= cke_check_run(check, &input.selection);
    limits.baseline = baseline_path ? &baseline.selection : NULL;
    holds &= !needs_steps || cke_check_steps_run(&limits, &input.selection);
    return holds ? CKE_EXIT_OK : CKE_EXIT_CHECK_FAILED;
}
