#include "cli/input.h"
#include "report/options.h"
#include "report/stats/sheet.h"
#include "schema/open.h"

#include <stdlib.h>

enum {
    ROWS_ON_A_TERMINAL = 30
};

static bool print(CkeSheetOptions options, char **paths, const CkeFilter *filter, FILE *stream)
{
    g_autoptr(CkeSheet) sheet = cke_sheet_new(options, stream);
    for (; *paths; paths++) {
        g_auto(CkeInput) input = {0};
        if (!cke_input_open(&input, *paths, options.by->parts, filter))
            return false;
        const char *refusal = cke_sheet_add(sheet, &input.selection, *paths);
        if (refusal) {
            cke_say("%s: %s", input.trace->path, refusal);
            return false;
        }
        if (options.format != CKE_SHEET_CSV)
            continue;
        cke_say_warnings(input.trace);
        const char *lack = options.by->lacks ? options.by->lacks(input.trace) : NULL;
        if (lack)
            cke_say("%s: %s", input.trace->path, lack);
    }
    cke_sheet_finish(sheet);
    return true;
}

/* Through memory, so that a bad second trace does not leave half a JSON array on stdout. */
static bool print_all_or_nothing(CkeSheetOptions options, char **paths, const CkeFilter *filter)
{
    char *text = NULL;
    size_t size = 0;
    FILE *buffer = open_memstream(&text, &size);
    bool read = buffer && print(options, paths, filter, buffer);
    bool kept = buffer && !(ferror(buffer) | fclose(buffer));
    if (!kept)
        cke_say("out of memory; give fewer traces at once, or --top");
    else if (read)
        fwrite(text, 1, size, stdout);
    free(text);
    return read && kept;
}

static char *table_names(void)
{
    GString *names = g_string_new(NULL);
    for (const CkeStatsTable *table = cke_stats_tables; table->name; table++)
        g_string_append_printf(names, "%s%s", names->len ? "|" : "", table->name);
    return g_string_free(names, false);
}

int cke_command_stats(int argc, char **argv)
{
    static const char formats[] = "text|json|csv";
    g_autofree char *tables = table_names();
    g_auto(GStrv) names = g_strsplit(tables, "|", -1);
    g_autofree char *list = g_strjoinv(", ", names);
    g_autofree char *by_help = g_strconcat("One row for each: ", list, NULL);
    g_autofree char *by = NULL;
    g_autofree char *format = NULL;
    g_autofree char *top = NULL;
    g_auto(CkeFilter) filter = {0};
    const GOptionEntry entries[] = {
        {"by", 0, 0, G_OPTION_ARG_FILENAME, &by, by_help, "WHAT"},
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &format, "The default is text", formats},
        {"top", 0, 0, G_OPTION_ARG_FILENAME, &top,
         "Only the first N rows of each device, or all with 0. The default is 30 for a long table "
         "on a terminal, and otherwise all",
         "N"},
        cke_filter_step_option(&filter),
        {0}};
    g_autofree char *foreign = cke_foreign_formats();
    g_autofree char *description = g_strconcat(
        "Prints how much each device's kernels and transfers overlapped, and whether it paid.\n"
        "TRACE is a ckeprof trace, or - for standard input. ",
        foreign,
        " are read too, plain or gzipped.\n"
        "Several traces, or a folder of them, such as the ranks of a job, share one table.\n\n"
        "Example: ckeprof stats app.ckeprof --by kernel --range step --format csv",
        NULL);
    CkeUsage usage = {.synopsis = "TRACE... [OPTION...]",
                      .description = description,
                      .entries = entries,
                      .filter = &filter,
                      .min_operands = 1,
                      .max_operands = CKE_ANY_NUMBER};
    g_auto(GStrv) paths = cke_options_parse(&usage, argc, argv);
    /* A script gets the same layout from a folder, however many traces it holds. */
    bool several = paths[1] || g_file_test(paths[0], G_FILE_TEST_IS_DIR);
    paths = cke_options_expand_folders(paths);
    CkeSheetOptions options = {
        .by_given = by != NULL, .several = several, .terminal = cke_terminal_of(stdout)};
    options.by = &cke_stats_tables[cke_options_choose("--by", by, tables)];
    options.format = (CkeSheetFormat)cke_options_choose("--format", format, formats);
    bool is_cut =
        options.format == CKE_SHEET_TEXT && options.terminal.columns > 0 && options.by->ranked;
    options.top = cke_options_count("--top", top, is_cut ? ROWS_ON_A_TERMINAL : 0);
    bool printed = options.format == CKE_SHEET_JSON && options.several
                       ? print_all_or_nothing(options, paths, &filter)
                       : print(options, paths, &filter, stdout);
    return printed ? CKE_EXIT_OK : CKE_EXIT_BAD_INPUT;
}
