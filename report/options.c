#include "report/options.h"

#include "schema/folder.h"

#include <string.h>
#include <unistd.h>

static CkeExit mistake_status = CKE_EXIT_BAD_INPUT;

void cke_options_reject(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    cke_say("%s", g_strdup_vprintf(format, arguments));
    va_end(arguments);
    _exit(mistake_status);
}

static void print_entries(const GOptionEntry *entries)
{
    for (const GOptionEntry *entry = entries; entry && entry->long_name; entry++) {
        if (entry->flags & G_OPTION_FLAG_HIDDEN)
            continue;
        char letter[] = {'-', entry->short_name, ',', '\0'};
        g_autofree char *flag =
            g_strdup_printf("  %-3s --%s %s", entry->short_name ? letter : "", entry->long_name,
                            entry->arg_description ? entry->arg_description : "");
        g_autofree char *lead = g_strdup_printf("%-28s  ", flag);
        cke_print_help_text(stdout, lead, entry->description);
    }
}

/* GLib's own help cannot show a synopsis, and garbles its punctuation in the C locale. */
static void print_help(const CkeUsage *usage, const char *name, const GOptionEntry *common,
                       const GOptionEntry *filters)
{
    printf("Usage: ckeprof %s %s\n\n", name, usage->synopsis);
    g_auto(GStrv) paragraphs = g_strsplit(usage->description, "\n\n", -1);
    for (char **paragraph = paragraphs; *paragraph; paragraph++) {
        if (g_str_has_prefix(*paragraph, "Example"))
            puts(*paragraph);
        else
            cke_print_help_text(stdout, "", *paragraph);
        putchar('\n');
    }
    puts("Options:");
    print_entries(usage->entries);
    print_entries(usage->shared_entries);
    print_entries(common);
    if (usage->filter) {
        puts("\nFilters:");
        print_entries(filters);
    }
}

/* GLib keeps the last value, so `check --device 0 --device 1` would skip a device in silence. */
static void check_given_once(const GOptionEntry *entries, char **argv, const char *example)
{
    for (const GOptionEntry *entry = entries; entry && entry->long_name; entry++) {
        g_autofree char *flag = g_strconcat("--", entry->long_name, NULL);
        size_t length = strlen(flag);
        unsigned count = 0;
        for (char **word = argv; *word && !g_str_equal(*word, "--"); word++)
            count += strcspn(*word, "=") == length && g_str_has_prefix(*word, flag);
        if (count > 1 && entry->arg != G_OPTION_ARG_FILENAME_ARRAY)
            cke_options_reject("%s is given twice; give it once%s", flag, example);
    }
}

char **cke_options_parse(const CkeUsage *usage, int argc, char **argv)
{
    if (usage->mistake_status)
        mistake_status = usage->mistake_status;
    char **operands = NULL;
    gboolean help = false;
    const GOptionEntry common[] = {
        {"help", 'h', 0, G_OPTION_ARG_NONE, &help, "Show this help", NULL},
        {G_OPTION_REMAINING, 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_FILENAME_ARRAY, &operands, "",
         ""},
        {0}};
    g_autofree GOptionEntry *filters = usage->filter ? cke_filter_options(usage->filter) : NULL;

    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_help_enabled(context, false);
    g_option_context_set_strict_posix(context, usage->options_first);
    const GOptionEntry *groups[] = {common, usage->entries, usage->shared_entries, filters};
    for (size_t i = 0; i < G_N_ELEMENTS(groups); i++) {
        if (groups[i])
            g_option_context_add_main_entries(context, groups[i], NULL);
    }

    /* Parsing rearranges the array, and callers may still want to pass theirs on. */
    g_autofree char **arguments = g_memdup2(argv, (argc + 1) * sizeof *argv);
    g_autoptr(GError) error = NULL;
    if (!g_option_context_parse(context, &argc, &arguments, &error))
        cke_options_reject("%s; `ckeprof %s --help` lists the options", error->message, argv[0]);
    if (help) {
        print_help(usage, argv[0], common, filters);
        _exit(cke_console_finish(CKE_EXIT_OK));
    }
    check_given_once(filters, argv, ", as in --device 0,1 or --kernel 'a|b'");
    if (usage->refuses_repeats) {
        check_given_once(usage->entries, argv, "");
        check_given_once(usage->shared_entries, argv, "");
    }
    if (usage->filter && !cke_filter_check(usage->filter, &error))
        cke_options_reject("%s", error->message);

    unsigned count = operands ? g_strv_length(operands) : 0;
    if (count < usage->min_operands)
        cke_options_reject("an argument is missing; usage: ckeprof %s %s", argv[0],
                           usage->synopsis);
    if (operands && count > usage->max_operands)
        cke_options_reject("'%s' is an argument too many; usage: ckeprof %s %s",
                           operands[usage->max_operands], argv[0], usage->synopsis);
    return operands ? operands : g_new0(char *, 1);
}

char **cke_options_expand_folders(char **operands)
{
    g_autoptr(GError) error = NULL;
    char **paths = cke_folders_expand(operands, &error);
    if (!paths)
        cke_options_reject("%s", error->message);
    g_strfreev(operands);
    return paths;
}

int cke_options_choose(const char *flag, const char *value, const char *choices)
{
    if (!value)
        return 0;
    g_auto(GStrv) words = g_strsplit(choices, "|", -1);
    for (int i = 0; words[i]; i++) {
        if (g_str_equal(words[i], value))
            return i;
    }
    cke_options_reject("%s cannot be '%s'; choose one of: %s", flag, value,
                       g_strjoinv(", ", words));
}

int64_t cke_options_count(const char *flag, const char *value, int64_t fallback)
{
    int64_t number = fallback;
    if (value && !g_ascii_string_to_signed(value, 10, 0, INT64_MAX, &number, NULL))
        cke_options_reject("%s cannot be '%s'; give a whole number, such as 4", flag, value);
    return number;
}
