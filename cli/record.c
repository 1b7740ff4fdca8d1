#include "cli/companion.h"
#include "collector/ring/settings.h"
#include "collector/support/pattern.h"
#include "recorder/recorder.h"
#include "report/conclusion.h"
#include "report/options.h"
#include "report/verdict.h"

#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    char *output;
    gboolean replace;
    gboolean quiet;
    char *api;
    gboolean anonymous;
    gboolean keep_arguments;
    gboolean light;
    gboolean no_stacks;
    gboolean sm;
    char *sm_filter;
    char *sm_limit;
    char *cupti;
    char *capture_range;
    char *judge;
    char *delay;
    char *duration;
    char *kill;
} Flags;

/* If --sm had an optional value, GOption would take the program in `--sm ./app` for that value. So
 * --sm=REGEX is rewritten to a hidden flag of its own. */
static char **rename_sm_filter(int argc, char **argv)
{
    char **words = g_new0(char *, (size_t)argc + 1);
    for (int i = 0; i < argc; i++)
        words[i] = g_str_has_prefix(argv[i], "--sm=")
                       ? g_strconcat("--sm-filter", strchr(argv[i], '='), NULL)
                       : g_strdup(argv[i]);
    return words;
}

/* Returns the program to record and its arguments, which are the end of argv. */
static char **parse_flags(Flags *flags, int argc, char **argv)
{
    const GOptionArg text = G_OPTION_ARG_FILENAME;
    const GOptionArg none = G_OPTION_ARG_NONE;
    const GOptionEntry entries[] = {
        {"output", 'o', 0, text, &flags->output,
         "The trace (default PROGRAM.ckeprof); %h, %p and %q{VAR} give host, pid and a variable",
         "FILE"},
        {"force", 'f', 0, none, &flags->replace, "Replace the -o file if it exists", NULL},
        {"quiet", 'q', 0, none, &flags->quiet, "Print no verdict, only what went wrong", NULL},
        {"api", 0, 0, text, &flags->api, "Record only this API", "cuda|opencl"},
        {"anonymous", 0, 0, none, &flags->anonymous, "Leave out host name, command and paths",
         NULL},
        {"keep-arguments", 0, 0, none, &flags->keep_arguments,
         "Store the whole command line, not just the program's name", NULL},
        {"light", 0, 0, none, &flags->light, "Record device work only, without host calls", NULL},
        {"no-stacks", 0, 0, none, &flags->no_stacks, "Do not record which line made each call",
         NULL},
        {"sm", 0, 0, none, &flags->sm,
         "Record which SM ran each block; --sm=REGEX does so for matching kernels only", NULL},
        {"sm-filter", 0, G_OPTION_FLAG_HIDDEN, text, &flags->sm_filter, NULL, NULL},
        {"sm-limit", 0, 0, text, &flags->sm_limit,
         "Keep at most N blocks of a process (default " G_STRINGIFY(CKE_DEFAULT_SM_LIMIT) ")", "N"},
        {"cupti", 0, 0, text, &flags->cupti, "The CUPTI library, or its folder", "PATH"},
        {"capture-range", 0, 0, text, &flags->capture_range,
         "Record only between cudaProfilerStart and Stop, from one SIGUSR1 to the next, or inside "
         "NVTX ranges of this name",
         "cuda-profiler|signal|NAME"},
        {"judge", 0, G_OPTION_FLAG_HIDDEN, text, &flags->judge, NULL, NULL},
        {"delay", 'y', 0, text, &flags->delay, "Start recording this long after the program starts",
         "SECONDS"},
        {"duration", 'd', 0, text, &flags->duration, "Record for this long, in each capture",
         "SECONDS"},
        {"kill", 0, 0, text, &flags->kill,
         "Signal the program and all its children after --duration or a capture (default none)",
         "sigterm|sigkill|sigint|none"},
        {NULL},
    };
    const CkeUsage usage = {
        .synopsis = "[OPTION...] [--] PROGRAM [ARG...]",
        .description =
            "Runs PROGRAM, records the CUDA and OpenCL work of it and its children, and\n"
            "says whether the kernels overlapped. The word `record` may be left out.\n"
            "The exit status is the program's.\n\n"
            "Example: ckeprof -o run.ckeprof python3 train.py",
        .entries = entries,
        .min_operands = 1,
        .max_operands = CKE_ANY_NUMBER,
        .options_first = true,
        .mistake_status = CKE_EXIT_NOT_STARTED,
    };
    g_auto(GStrv) words = rename_sm_filter(argc, argv);
    g_auto(GStrv) operands = cke_options_parse(&usage, argc, words);
    return argv + argc - g_strv_length(operands);
}

/* A bare number means seconds, as in Nsight Systems. */
static int64_t read_seconds(const char *flag, const char *text)
{
    int64_t ns = 0;
    if (!text)
        return 0;
    g_autofree char *seconds = g_strconcat(text, "s", NULL);
    if ((!cke_text_parse_duration(text, &ns) && !cke_text_parse_duration(seconds, &ns)) || ns < 0 ||
        ns >= CKE_TIME_LIMIT_NS / 2)
        cke_options_reject("%s takes seconds, or a time such as 500ms, not '%s'", flag, text);
    return ns;
}

static void read_times(const Flags *flags, CkeRecordOptions *options)
{
    static const int signals[] = {0, SIGTERM, SIGKILL, SIGINT};
    options->kill_signal =
        signals[cke_options_choose("--kill", flags->kill, "none|sigterm|sigkill|sigint")];
    options->delay_ns = read_seconds("--delay", flags->delay);
    options->duration_ns = read_seconds("--duration", flags->duration);
    if (options->kill_signal && !options->duration_ns && !flags->capture_range)
        cke_options_reject("--kill needs --duration or --capture-range; add one, such as "
                           "--duration 10");
}

static void read_capture_range(const Flags *flags, CkeRecordOptions *options)
{
    options->capture_range = flags->capture_range;
    if (!flags->capture_range)
        return;
    /* As an NVTX name, this would have the signal forwarded, which ends most programs. */
    if (g_regex_match_simple("^(sig)?usr1$", flags->capture_range, G_REGEX_CASELESS, 0))
        options->capture_range = "signal";
    if (!*flags->capture_range)
        cke_options_reject(
            "--capture-range takes cuda-profiler, signal, or the name of an NVTX range");
    if (cke_trigger_of(flags->capture_range) == CKE_TRIGGER_CUDA_PROFILER &&
        g_strcmp0(flags->api, "opencl") == 0)
        cke_options_reject("--capture-range %s needs CUDA, which --api opencl leaves out; use "
                           "--capture-range signal",
                           flags->capture_range);
    if (flags->delay)
        cke_options_reject("--capture-range and --delay exclude each other; leave one out");
}

static void read_sm(const Flags *flags, CkeRecordOptions *options)
{
    options->sm = flags->sm_filter ? flags->sm_filter : flags->sm ? "" : NULL;
    if (flags->sm_limit && !options->sm)
        cke_options_reject("--sm-limit needs --sm; add that, or leave the limit out");
    if (!options->sm)
        return;
    if (flags->sm_limit &&
        !g_ascii_string_to_unsigned(flags->sm_limit, 10, 1, CKE_NONE - 1, &options->sm_limit, NULL))
        cke_options_reject("--sm-limit takes a number of blocks from 1 to %u, not '%s'",
                           CKE_NONE - 1, flags->sm_limit);
    if (flags->light)
        cke_options_reject("--sm and --light exclude each other; leave one out");
    CkePattern pattern;
    if (!cke_pattern_compile(&pattern, options->sm))
        cke_options_reject("--sm takes a regular expression, and cannot use '%s': %s", options->sm,
                           pattern.problem);
    cke_pattern_clear(&pattern);
}

/* A new absolute path, because the program may change its folder. */
static char *read_cupti(const char *path)
{
    if (path && !g_file_test(path, G_FILE_TEST_EXISTS))
        cke_options_reject(
            "--cupti names %s, which does not exist; `ckeprof doctor` looks for CUPTI", path);
    return path ? g_canonicalize_filename(path, NULL) : NULL;
}

static void say(const char *message)
{
    cke_say("%s", message);
}

static void prepare_judge(G_GNUC_UNUSED void *unused)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGUSR1, SIG_IGN); /* it may be sent to every process that is named ckeprof */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

/* Runs `ckeprof record --judge`. A mere fork would inherit SQLite's belief that it holds the
 * trace's locks. */
static GPid start_judge(const char *path, uint32_t first, uint32_t last)
{
    g_autofree char *captures = g_strdup_printf("--judge=%u-%u", first, last);
    char *command[] = {"/proc/self/exe", "ckeprof", "record", captures, "--", (char *)path, NULL};
    g_autoptr(GError) error = NULL;
    GPid pid = 0;
    if (!g_spawn_async(NULL, command, NULL,
                       G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_FILE_AND_ARGV_ZERO |
                           G_SPAWN_STDOUT_TO_DEV_NULL,
                       prepare_judge, NULL, &pid, &error))
        cke_say("capture %u gets no verdict (%s); `ckeprof stats --capture %u %s` reads it", last,
                error->message, last, path);
    return pid;
}

/* Does not open the trace, which would add a seventh to the cost for a program without GPU work. */
static void print_no_work(const CkeRecordResult *result, const CkeRecordOptions *options)
{
    CkeNoWork known = {.exit_status = result->was_killed ? 0 : result->exit_status,
                       .api = options->api,
                       .has_window = options->delay_ns || options->duration_ns,
                       .has_captures = options->capture_range != NULL};
    g_autoptr(GString) verdict = g_string_new(NULL);
    cke_verdict_append_no_work(&known, verdict, cke_terminal_of(stderr));
    fputs(verdict->str, stderr);
}

/* The verdict can take a second or two, so it runs in a child process. That way, neither Ctrl-C nor
 * a lack of memory during it keeps ckeprof from exiting as the program did. */
static void conclude(const CkeRecordResult *result, const CkeRecordOptions *options, bool quiet,
                     const sigset_t *first_mask)
{
    if (!quiet && result->is_empty && !result->has_remarks && !result->trace_error) {
        print_no_work(result, options);
        return;
    }
    if (quiet || result->is_empty) {
        if (!quiet || result->has_remarks)
            cke_conclusion_print(result->path, quiet);
        return;
    }
    pid_t helper = fork();
    if (helper == 0) {
        sigprocmask(SIG_SETMASK, first_mask, NULL);
        cke_conclusion_print(result->path, false);
        _exit(0);
    }
    int status = 0;
    if (helper < 0 || (waitpid(helper, &status, 0) == helper && status != 0))
        cke_say("the verdict was cut short; the trace is saved, and `ckeprof stats %s` reads it",
                result->path);
}

static int exit_like(int wait_status)
{
    if (!WIFSIGNALED(wait_status))
        return WEXITSTATUS(wait_status);
    int number = WTERMSIG(wait_status);
    /* A core dump of ckeprof could replace the program's. */
    prctl(PR_SET_DUMPABLE, 0);
    signal(number, SIG_DFL);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    return 128 + number;
}

int cke_command_record(int argc, char **argv)
{
    static Flags flags; /* its texts last as long as the process */
    char **command = parse_flags(&flags, argc, argv);
    if (flags.judge)
        return cke_conclusion_print_captures(command[0], flags.judge) ? CKE_EXIT_OK
                                                                      : CKE_EXIT_NOT_STARTED;
    g_autofree char *cupti = read_cupti(flags.cupti);
    g_autofree char *collector = cke_path_beside_program(CKE_COLLECTOR_PATH);
    CkeRecordOptions options = {
        .command = command,
        .collector = collector,
        .output = flags.output,
        .replace = flags.replace,
        .anonymous = flags.anonymous,
        .keep_arguments = flags.keep_arguments,
        .light = flags.light,
        .no_stacks = flags.no_stacks,
        .api = flags.api,
        .cupti = cupti,
        .say = say,
        .judge = flags.quiet ? NULL : start_judge,
    };
    cke_options_choose("--api", flags.api, "cuda|opencl");
    read_sm(&flags, &options);
    read_times(&flags, &options);
    read_capture_range(&flags, &options);
    if (flags.anonymous && flags.keep_arguments)
        cke_options_reject("--anonymous and --keep-arguments exclude each other; leave one out");

    sigset_t first_mask;
    sigprocmask(SIG_BLOCK, NULL, &first_mask);
    g_autoptr(GError) error = NULL;
    g_autoptr(CkeRecordResult) result = cke_record(&options, &error);
    if (!result) {
        cke_say("%s", error->message);
        return error->domain == CKE_RECORD_ERROR ? error->code : CKE_EXIT_NOT_STARTED;
    }
    if (result->is_lost) {
        cke_say("%s was deleted, moved or replaced during the run, so it does not hold this "
                "recording; unless you moved it, record again under another name",
                result->path);
        return exit_like(result->wait_status);
    }
    conclude(result, &options, flags.quiet || result->was_judged, &first_mask);
    if (result->trace_error)
        cke_say("the trace stops early: %s", result->trace_error->message);
    return exit_like(result->wait_status);
}
