/* Finds the subcommand and runs it. */
#include "report/options.h"

#include <sqlite3.h>

/* The subcommands, in the order of --help. The man pages and Bash completion are made from that.
 *
 * X(NAME, ...) runs `int cke_command_NAME(int argc, char **argv)` of cli/NAME.c, where argv[0] is
 * NAME and the result is the exit status. main() notices a failed write to stdout, so commands need
 * not check what they print. */
#define COMMANDS(X)                                                                                \
    X(record, "Run a program and record its kernels (the default)")                                \
    X(view, "Open traces in a window")                                                             \
    X(plot, "Draw the timeline as PNG, SVG or PDF, without a display")                             \
    X(stats, "Print overlap statistics by device, queue, kernel, pair or range")                   \
    X(diff, "Compare two traces: span, overlap, and the kernels that changed most")                \
    X(check, "Fail on a wait, a slow step or too little overlap, for CI")                          \
    X(explain, "Say why kernels did not overlap, and what a fix would gain")                       \
    X(ranks, "Say which rank of a job made the others wait, and why")                              \
    X(export, "Write a trace as CSV, or as a timeline for Perfetto")                               \
    X(import, "Convert Nsight Systems and PyTorch profiles; merge traces")                         \
    X(probe, "Find out by experiment what each device can overlap")                                \
    X(doctor, "Check drivers and libraries, and which modes work")                                 \
    X(help, "Show this list, or the options of a command")

#define DECLARATION(name, summary) int cke_command_##name(int argc, char **argv);
COMMANDS(DECLARATION)

typedef struct {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
} Command;

#define ROW(name, summary) {#name, cke_command_##name, summary},
static const Command commands[] = {COMMANDS(ROW)};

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
    fputs("Usage: ckeprof [OPTION...] [--] PROGRAM [ARG...]\n"
          "       ckeprof COMMAND [OPTION...] [ARG...]\n\n",
          stream);
    cke_print_help_text(
        stream, "",
        "Did the kernels of a CUDA or OpenCL program overlap, why not, and what would it gain? "
        "Start with `ckeprof ./app`, which records the program and prints the verdict.");
    fputs("\nCommands:\n", stream);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        g_autofree char *lead = g_strdup_printf("  %-9s ", commands[i].name);
        cke_print_help_text(stream, lead, commands[i].summary);
    }
    fputc('\n', stream);
    cke_print_help_text(
        stream, "",
        "`ckeprof COMMAND --help` lists a command's options, and `ckeprof --version` prints the "
        "version. To record a program that is named like a command, put -- or ./ before it.");
}

int cke_command_help(int argc, char **argv)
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
        return cke_command_help(argc - 1, argv + 1);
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
    /* Otherwise SQLite takes a lock for every allocation, in order to count it. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    cke_console_begin();
    return cke_console_finish(run(argc, argv));
}
