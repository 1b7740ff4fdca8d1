#include "report/diff.h"
#include "cli/input.h"
#include "report/meter.h"
#include "report/options.h"
#include "schema/open.h"

enum {
    KERNELS_IN_TEXT = 10
};

/* Explains a sample of the trace or, if it is small, all of it. Only in the first case is `input`
 * loaded as well, for the figures of the whole run. */
static bool open_with_steps(CkeInput *input, CkeSample *sample, const char *path,
                            const CkeFilter *filter)
{
    g_autoptr(GError) error = NULL;
    CkeMeter meter;
    CkeExplainOptions options = {.progress = cke_meter_begin(&meter), .skips_path = true};
    g_autoptr(CkeReader) reader = cke_reader_open(path, CKE_LOAD_HOST, &options.progress, &error);
    bool is_open =
        reader && cke_sample_explain(sample, reader, filter, CKE_SAMPLE_THOROUGH, options, &error);
    if (is_open && !sample->is_all) {
        input->trace = cke_filter_load(filter, reader, options.progress, &error);
        is_open =
            input->trace && cke_filter_select(filter, input->trace, &input->selection, &error);
    }
    cke_meter_end(&meter);
    if (!is_open)
        cke_say("%s", error->message);
    else if (sample->selection.held_up)
        cke_say("%s: %s", path, cke_filter_held_up_remark);
    return is_open;
}

static void print(const CkeComparedRun *runs, const CkeSample *samples, bool as_json, int64_t top)
{
    g_auto(CkeComparison) comparison = cke_comparison_make(runs[0], runs[1]);
    size_t dropped = top > 0 ? cke_comparison_keep_top(&comparison, (size_t)top) : 0;
    if (as_json) {
        g_autoptr(CkeJson) json = cke_json_new(stdout, true);
        cke_comparison_write_json(&comparison, samples, json);
        return;
    }
    cke_say_warnings(comparison.before);
    cke_say_warnings(comparison.after);
    g_autoptr(GString) out = g_string_new(NULL);
    cke_comparison_append_text(&comparison, samples, out, cke_terminal_of(stdout));
    cke_text_append_more(out, dropped, "kernel", "with --top 0");
    fputs(out->str, stdout);
}

static int compare(char **paths, const CkeFilter *filter, bool with_steps, bool as_json,
                   int64_t top)
{
    CkeInput inputs[2] = {0};
    CkeSample samples[2] = {0};
    CkeComparedRun runs[2];
    bool are_open = true;
    for (size_t i = 0; i < G_N_ELEMENTS(runs) && are_open; i++) {
        are_open = with_steps ? open_with_steps(&inputs[i], &samples[i], paths[i], filter)
                              : cke_input_open(&inputs[i], paths[i], 0, filter);
        runs[i] = (CkeComparedRun){samples[i].is_all ? &samples[i].selection : &inputs[i].selection,
                                   &samples[i].selection, samples[i].explanation};
    }
    if (are_open)
        print(runs, with_steps ? samples : NULL, as_json, top);
    for (size_t i = 0; i < G_N_ELEMENTS(runs); i++) {
        cke_input_clear(&inputs[i]);
        cke_sample_clear(&samples[i]);
    }
    return are_open ? CKE_EXIT_OK : CKE_EXIT_BAD_INPUT;
}

int cke_command_diff(int argc, char **argv)
{
    static const char formats[] = "text|json";
    g_autofree char *format = NULL;
    g_autofree char *top = NULL;
    gboolean no_steps = false;
    g_auto(CkeFilter) filter = {0};
    const GOptionEntry entries[] = {
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &format, "The default is text", formats},
        {"top", 0, 0, G_OPTION_ARG_FILENAME, &top,
         "List N kernels, or all with 0. The default is 10 in text, and all in JSON", "N"},
        cke_filter_step_option(&filter),
        {"no-steps", 0, 0, G_OPTION_ARG_NONE, &no_steps,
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
    return compare(paths, &filter, !no_steps, as_json, kernels);
}
