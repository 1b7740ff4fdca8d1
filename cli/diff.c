#include "report/diff.h"
#include "cli/input.h"
#include "report/options.h"

enum {
    KERNELS_IN_TEXT = 10
};

static CkeExplanation *find_steps(const CkeInput *input)
{
    return cke_explain(input->trace,
                       &(CkeExplainOptions){.selection = &input->selection, .skips_path = true});
}

static int compare(char **paths, const CkeFilter *filter, bool whole, bool as_json, int64_t top)
{
    g_auto(CkeInput) before = {0};
    g_auto(CkeInput) after = {0};
    unsigned parts = whole ? 0 : CKE_LOAD_HOST;
    if (!cke_input_open(&before, paths[0], parts, filter) ||
        !cke_input_open(&after, paths[1], parts, filter))
        return CKE_EXIT_BAD_INPUT;
    g_autoptr(CkeExplanation) before_steps = whole ? NULL : find_steps(&before);
    g_autoptr(CkeExplanation) after_steps = whole ? NULL : find_steps(&after);
    g_auto(CkeComparison) comparison =
        cke_comparison_make((CkeComparedRun){&before.selection, before_steps},
                            (CkeComparedRun){&after.selection, after_steps});
    size_t dropped = top > 0 ? cke_comparison_keep_top(&comparison, (size_t)top) : 0;
    if (as_json) {
        g_autoptr(CkeJson) json = cke_json_new(stdout, true);
        cke_comparison_write_json(&comparison, json);
        return CKE_EXIT_OK;
    }
    cke_say_warnings(before.trace);
    cke_say_warnings(after.trace);
    g_autoptr(GString) out = g_string_new(NULL);
    cke_comparison_append_text(&comparison, out, cke_terminal_of(stdout));
    cke_text_append_more(out, dropped, "kernel", "with --top 0");
    fputs(out->str, stdout);
    return CKE_EXIT_OK;
}

int cke_command_diff(int argc, char **argv)
{
    static const char formats[] = "text|json";
    g_autofree char *format = NULL;
    g_autofree char *top = NULL;
    gboolean whole = false;
    g_auto(CkeFilter) filter = {0};
    const GOptionEntry entries[] = {
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &format, "The default is text", formats},
        {"top", 0, 0, G_OPTION_ARG_FILENAME, &top,
         "List N kernels, or all with 0. The default is 10 in text, and all in JSON", "N"},
        cke_filter_step_option(&filter),
        {"no-steps", 0, 0, G_OPTION_ARG_NONE, &whole,
         "Compare only the whole runs, which is quicker", NULL},
        {0}};
    CkeUsage usage = {
        .synopsis = "BEFORE AFTER [OPTION...]",
        .description = "Compares two traces: each device's steady step, span and overlap, and the\n"
                       "kernels whose time changed most. Filters apply to both.\n\n"
                       "Example: ckeprof diff app.ckeprof app-2.ckeprof",
        .entries = entries,
        .filter = &filter,
        .min_operands = 2,
        .max_operands = 2};
    g_auto(GStrv) paths = cke_options_parse(&usage, argc, argv);
    bool as_json = cke_options_choose("--format", format, formats) == 1;
    int64_t kernels = cke_options_count("--top", top, as_json ? 0 : KERNELS_IN_TEXT);
    return compare(paths, &filter, whole, as_json, kernels);
}
