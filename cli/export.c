#include "report/export/export.h"
#include "cli/input.h"
#include "cli/output.h"
#include "report/options.h"

#include <sys/stat.h>

#define FORMAT_NAMES "perfetto|csv"

/* In the order of their names. */
static const struct {
    const char *suffix;
    unsigned parts;
    void (*write)(const CkeSelection *selection, FILE *stream);
} formats[] = {
    {".json", CKE_LOAD_ALL, cke_export_perfetto},
    {".csv", CKE_LOAD_HOST, cke_export_csv},
};

static int choose_format(const char *name, const char *path)
{
    g_autofree char *lowered = g_ascii_strdown(path ? path : "", -1);
    if (g_str_has_suffix(lowered, ".gz"))
        cke_options_reject("export does not compress; leave out -o and add `| gzip >%s`", path);
    if (name)
        return cke_options_choose("--format", name, FORMAT_NAMES);
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (g_str_has_suffix(lowered, formats[i].suffix))
            return (int)i;
    }
    cke_options_reject(
        "cannot tell the format; choose --format perfetto or --format csv, or an -o file that "
        "ends in .json or .csv");
}

/* A pipe or a device cannot be replaced, only written to. */
static bool is_stream(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

static bool write_file(int format, const CkeSelection *selection, const char *target,
                       const char *path)
{
    FILE *stream = fopen(target, "we");
    if (stream) {
        formats[format].write(selection, stream);
        bool failed = ferror(stream);
        if (fclose(stream) == 0 && !failed)
            return true;
    }
    return cke_output_fail(path);
}

static bool export(char **inputs, const CkeFilter *filter, int format, const char *path, bool force)
{
    bool to_stdout = !path || g_str_equal(path, "-") || g_str_equal(path, "/dev/stdout");
    g_auto(CkeDraft) output = {0};
    if (!to_stdout && !is_stream(path) && !cke_output_begin(&output, path, inputs, force))
        return false;
    g_auto(CkeInput) input = {0};
    if (!cke_input_open(&input, inputs[0], formats[format].parts, filter))
        return false;
    cke_say_warnings(input.trace);
    if (to_stdout) {
        formats[format].write(&input.selection, stdout);
        return true;
    }
    return write_file(format, &input.selection, output.draft ? output.draft : path, path) &&
           (!output.draft || cke_output_commit(&output));
}

int cke_command_export(int argc, char **argv)
{
    g_autofree char *format_name = NULL;
    g_autofree char *path = NULL;
    gboolean force = false;
    g_auto(CkeFilter) filter = {0};
    const GOptionEntry entries[] = {
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &format_name,
         "perfetto or csv (default: by the output's ending, .json or .csv)", "FORMAT"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &path,
         "The file to write (default: standard output)", "FILE"},
        {"force", 'f', 0, G_OPTION_ARG_NONE, &force, "Replace it if it exists", NULL},
        cke_filter_step_option(&filter),
        {0}};
    const CkeUsage usage = {
        .synopsis = "TRACE [--format " FORMAT_NAMES "] [-o FILE] [OPTION...]",
        .description = "Writes a timeline with steps and findings for ui.perfetto.dev, or a table "
                       "with one row for each kernel, copy and fill.\n\n"
                       "Example: ckeprof export app.ckeprof -o app.json",
        .entries = entries,
        .filter = &filter,
        .min_operands = 1,
        .max_operands = 1,
    };
    g_auto(GStrv) inputs = cke_options_parse(&usage, argc, argv);
    int format = choose_format(format_name, path);
    return export(inputs, &filter, format, path, force) ? CKE_EXIT_OK : CKE_EXIT_BAD_INPUT;
}
