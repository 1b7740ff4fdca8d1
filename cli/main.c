#include "cli/command.h"
#include "cli/options.h"
#include "schema/destination.h"

#include <errno.h>
#include <locale.h>
#include <sqlite3.h>

typedef struct {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
} Command;

static int command_help(int argc, char **argv);

static const Command commands[] = {
    /* Recording */
    {"record", cke_command_record, "Run a program and record its kernels (the default)"},

    /* Looking */
    {"view", cke_command_view, "Open traces in a window"},
    {"plot", cke_command_plot, "Draw the timeline as PNG, SVG or PDF, without a display"},

    /* Figures */
    {"stats", cke_command_stats,
     "Print overlap statistics by device, queue, kernel, pair or range"},
    {"diff", cke_command_diff,
     "Compare two traces: span, overlap, and the kernels that changed most"},
    {"check", cke_command_check, "Fail when overlap falls short, for CI"},

    /* Reasons */
    {"explain", cke_command_explain, "Say why kernels did not overlap, and what a fix would gain"},

    /* Other formats */
    {"export", cke_command_export, "Write a trace as CSV, or as a timeline for Perfetto"},
    {"import", cke_command_import, "Convert Nsight Systems and PyTorch profiles; merge traces"},

    /* The device */
    {"probe", cke_command_probe, "Find out by experiment what each device can overlap"},
    {"doctor", cke_command_doctor, "Check drivers and libraries, and which modes work"},

    /* ckeprof itself */
    {"help", command_help, "Show this list, or the options of a command"},
};

static const Command *find_command(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (g_str_equal(commands[i].name, name))
            return &commands[i];
    }
    return NULL;
}

static void print_overview(FILE *stream)
{
    size_t columns = cke_help_columns(stream);
    fputs("Usage: ckeprof [OPTION...] [--] PROGRAM [ARG...]\n"
          "       ckeprof COMMAND [OPTION...] [ARG...]\n\n",
          stream);
    cke_print_wrapped(
        stream, "",
        "Did the kernels of a CUDA or OpenCL program overlap, why not, and what would it gain? "
        "Start with `ckeprof ./app`, which records the program and prints the verdict.",
        columns);
    fputs("\nCommands:\n", stream);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        g_autofree char *lead = g_strdup_printf("  %-9s ", commands[i].name);
        cke_print_wrapped(stream, lead, commands[i].summary, columns);
    }
    fputc('\n', stream);
    cke_print_wrapped(
        stream, "",
        "`ckeprof COMMAND --help` lists a command's options, and `ckeprof --version` prints the "
        "version. To record a program that is named like a command, put -- or ./ before it.",
        columns);
}

static int command_help(int argc, char **argv)
{
    if (argc < 2 || argv[1][0] == '-') {
        print_overview(stdout);
        return CKE_EXIT_OK;
    }
    const Command *command = find_command(argv[1]);
    if (!command)
        return cke_fail("there is no command '%s'; `ckeprof --help` lists them", argv[1]);
    return command->run(2, (char *[]){argv[1], "--help", NULL});
}

static int run(int argc, char **argv)
{
    if (argc < 2) {
        print_overview(stderr);
        return CKE_EXIT_NOT_STARTED;
    }
    if (g_str_equal(argv[1], "--help") || g_str_equal(argv[1], "-h"))
        return command_help(argc - 1, argv + 1);
    if (g_str_equal(argv[1], "--version")) {
        puts("ckeprof " CKE_VERSION);
        return CKE_EXIT_OK;
    }
    const Command *command = find_command(argv[1]);
    if (command)
        return command->run(argc - 1, argv + 1);
    argv[0] = "record";
    return cke_command_record(argc, argv);
}

int main(int argc, char **argv)
{
    /* Or every allocation of SQLite's takes a lock, to be counted. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    /* Only the character set: numbers and messages are the same everywhere. */
    setlocale(LC_CTYPE, "");
    cke_destination_survive_size_limit();
    int status = run(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout))
        return cke_fail(
            "cannot write to standard output: %s; send it to a file or program that can take it",
            g_strerror(errno));
    return status;
}
