#include "analysis/cutting.h"
#include "cli/output.h"
#include "report/meter.h"
#include "report/options.h"
#include "schema/database.h"
#include "schema/open.h"

static void report(CkeTrace *trace, const char *path)
{
    g_free(trace->path);
    trace->path = g_strdup(path);
    cke_say("wrote %s with %s on %s", path,
            cke_text_count(trace->operation_count, "operation").text,
            cke_text_count(trace->device_count, "device").text);
    cke_say_warnings(trace);
    cke_say_missing_dependencies(trace);
}

static bool write_cut(const CkeTrace *trace, const CkeFilter *filter, const char *output,
                      CkePrivacy privacy, GError **error)
{
    CkeFilter by_time = *filter;
    by_time.device = by_time.kernel = NULL;
    g_auto(CkeSelection) selection = {0};
    g_auto(CkeSelection) period = {0};
    if (!cke_filter_select(filter, trace, &selection, error) ||
        !cke_filter_select(&by_time, trace, &period, error))
        return false;
    if (selection.held_up)
        cke_say("%s: %s", trace->path, cke_filter_held_up_remark);
    g_auto(CkeCut) cut = cke_cut_of(&selection, &period);
    g_autofree char *message = g_strdup_printf(
        "This trace was cut down, and lacks %s that ran beside or between those that it has. "
        "`explain` takes their time for idle time, and cannot name a wait for them.",
        cke_text_count(cut.left_out, "operation").text);
    const CkeNotice notice = {.topic = CKE_TOPIC_DEPENDENCIES, .message = message};
    return cke_trace_write_cut(&cut, cut.left_out > 0 ? &notice : NULL, output, privacy, error);
}

static bool convert(char **inputs, const CkeFilter *filter, const char *output, CkePrivacy privacy,
                    GError **error)
{
    CkeMeter meter;
    CkeProgress progress = cke_meter_begin(&meter);
    if (!cke_filter_is_set(filter)) {
        bool converted = cke_trace_import(inputs, output, privacy, progress, error);
        cke_meter_end(&meter);
        return converted;
    }
    /* Opening is quicker than merging, but drops the arguments in another profiler's file. */
    bool merges = inputs[1] || privacy.keep_arguments;
    g_autoptr(CkeReader) reader =
        merges ? NULL : cke_reader_open(inputs[0], CKE_LOAD_ALL, &progress, error);
    g_autoptr(CkeTrace) trace = merges   ? cke_trace_merge(inputs, privacy, progress, error)
                                : reader ? cke_filter_load(filter, reader, progress, error)
                                         : NULL;
    cke_meter_end(&meter);
    return trace && write_cut(trace, filter, output, privacy, error);
}

int cke_command_import(int argc, char **argv)
{
    g_autofree char *path = NULL;
    gboolean force = false;
    gboolean keep_arguments = false;
    gboolean anonymous = false;
    g_auto(CkeFilter) filter = {0};
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &path, "The trace to write", "TRACE"},
        {"force", 'f', 0, G_OPTION_ARG_NONE, &force, "Replace it if it exists", NULL},
        {"keep-arguments", 0, 0, G_OPTION_ARG_NONE, &keep_arguments,
         "Store the whole command line, not just the program's name", NULL},
        {"anonymous", 0, 0, G_OPTION_ARG_NONE, &anonymous,
         "Leave out host name, command line and paths", NULL},
        {0}};
    g_autofree char *formats = cke_foreign_formats();
    g_autofree char *description = g_strconcat(
        "Converts ", formats,
        ", plain or gzipped,\n"
        "into a trace. Several files of one host merge, and so do ckeprof's own traces.\n"
        "The other commands read these formats directly too, but a trace opens faster and\n"
        "has the SQL views. Filters cut the result down, as to the steps worth sharing.\n\n"
        "Example: ckeprof import rank-*.sqlite -o job.ckeprof",
        NULL);
    const CkeUsage usage = {
        .synopsis = "FILE|FOLDER... -o TRACE [OPTION...]",
        .description = description,
        .entries = entries,
        .filter = &filter,
        .min_operands = 1,
        .max_operands = CKE_ANY_NUMBER,
    };
    g_auto(GStrv) inputs = cke_options_expand_folders(cke_options_parse(&usage, argc, argv));
    if (!path || !*path || g_str_equal(path, "-"))
        cke_options_reject("import needs a file to write; name it as in -o imported.ckeprof");
    if (keep_arguments && anonymous)
        cke_options_reject("--anonymous and --keep-arguments exclude each other; leave one out");

    g_auto(CkeDraft) output = {0};
    if (!cke_output_begin(&output, path, inputs, force))
        return CKE_EXIT_BAD_INPUT;
    g_autoptr(GError) error = NULL;
    g_autoptr(CkeTrace) trace = NULL;
    if (convert(inputs, &filter, output.draft, (CkePrivacy){keep_arguments, anonymous}, &error))
        trace = cke_trace_open(output.draft, &(CkeLoadOptions){0}, &error);
    if (!trace) {
        g_autoptr(GString) message = g_string_new(error->message);
        g_string_replace(message, output.draft, path, 0);
        return cke_fail("%s", message->str);
    }
    if (!cke_output_commit(&output))
        return CKE_EXIT_BAD_INPUT;
    cke_database_remove_side_files(output.path);
    report(trace, path);
    return CKE_EXIT_OK;
}
