#include "report/console.h"
#include "report/explain/report.h"
#include "report/meter.h"
#include "report/options.h"
#include "schema/open.h"

int cke_command_explain(int argc, char **argv)
{
    g_auto(CkeFilter) filter = {0};
    g_autofree char *format_name = NULL;
    gboolean operations = FALSE;
    gboolean whole = FALSE;
    const GOptionEntry entries[] = {
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &format_name, "text (the default) or json",
         "FORMAT"},
        {"operations", 0, 0, G_OPTION_ARG_NONE, &operations,
         "Also list what each operation waited for; * marks the critical path", NULL},
        {"whole", 0, 0, G_OPTION_ARG_NONE, &whole,
         "Explain all of a large trace, not a sample of its steps; --operations does so too", NULL},
        cke_filter_step_option(&filter),
        {0},
    };
    const CkeUsage usage = {
        .synopsis = "TRACE [OPTION...]",
        .description =
            "Says where a step's time goes, why kernels did not overlap, how to fix each cause,\n"
            "and what that would gain. Under a filter, every figure is about what it selects.\n\n"
            "Example: ckeprof explain app.ckeprof --step iteration",
        .entries = entries,
        .filter = &filter,
        .min_operands = 1,
        .max_operands = 1,
    };
    g_auto(GStrv) paths = cke_options_parse(&usage, argc, argv);
    bool as_json = cke_options_choose("--format", format_name, "text|json") == 1;
    g_autoptr(GError) error = NULL;
    g_auto(CkeSample) sample = {0};
    CkeSampleSize size = whole || operations ? CKE_SAMPLE_NONE : CKE_SAMPLE_THOROUGH;
    CkeMeter meter;
    CkeExplainOptions options = {.progress = cke_meter_begin(&meter),
                                 .skips_path = !as_json && !operations};
    g_autoptr(CkeReader) reader =
        cke_reader_open(paths[0], CKE_LOAD_HOST, &options.progress, &error);
    bool is_explained =
        reader && cke_sample_explain(&sample, reader, &filter, size, options, &error);
    cke_meter_end(&meter);
    if (!is_explained)
        return cke_fail("%s", error->message);
    if (sample.selection.held_up)
        cke_say("%s: %s", paths[0], cke_filter_held_up_remark);
    cke_say_warnings(sample.trace);
    cke_say_missing_dependencies(sample.trace);

    CkeExplainReport report = {&sample.selection, sample.explanation, operations,
                               .sample = &sample};
    if (as_json) {
        g_autoptr(CkeJson) json = cke_json_new(stdout, true);
        cke_json_begin_object(json, NULL);
        cke_explain_report_write(&report, json);
        cke_json_end_object(json);
    } else {
        cke_explain_report_print(&report, stdout, cke_terminal_of(stdout));
    }
    return CKE_EXIT_OK;
}
