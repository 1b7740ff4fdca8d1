#include "probe/runner.h"

#include "collector/ring/settings.h"
#include "recorder/recorder.h"
#include "schema/ending.h"
#include "schema/open.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

bool cke_runner_open(CkeRunner *runner, GError **error)
{
    runner->scratch = g_dir_make_tmp("ckeprof-XXXXXX", error);
    runner->scratch_trace = g_strconcat(runner->scratch, "/trials.ckeprof", NULL);
    return runner->scratch != NULL;
}

void cke_runner_clear(CkeRunner *runner)
{
    remove(runner->scratch_trace);
    remove(runner->scratch);
    g_free(runner->scratch_trace);
    g_free(runner->scratch);
    g_free(runner->program_folder);
    g_free(runner->api);
    g_free(runner->cupti);
    if (runner->interrupted_by)
        raise(runner->interrupted_by);
}

static char **make_command(const CkeRunner *runner, const CkeProbeDevice *device, const char *task)
{
    g_autofree char *worker = g_strconcat("../lib/ckeprof/ckeprof-probe-", device->api, NULL);
    char **command = g_new0(char *, 5);
    command[0] = g_canonicalize_filename(worker, runner->program_folder);
    command[1] = g_strdup(task);
    command[2] = g_strdup_printf("%u", device->number);
    command[3] = g_strdup_printf("%d", runner->limit_seconds);
    return command;
}

/* A new string that says how a worker failed, or NULL if it did not. */
static char *describe_end(CkeRunner *runner, int wait_status)
{
    if (WIFEXITED(wait_status))
        return WEXITSTATUS(wait_status) == 0
                   ? NULL
                   : g_strdup_printf("the test program ended with status %d; check the driver with "
                                     "another program",
                                     WEXITSTATUS(wait_status));
    int number = WTERMSIG(wait_status);
    if (number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT)
        runner->interrupted_by = number;
    if (number == SIGALRM)
        return g_strdup_printf("the device did not finish within %d s; check that nothing else is "
                               "using it, or raise --timeout",
                               runner->limit_seconds);
    return g_strdup_printf("the test program died (%s); try another version of the driver",
                           g_strsignal(number));
}

char *cke_runner_ask(CkeRunner *runner, const CkeProbeDevice *device, const char *task,
                     char **problem)
{
    g_auto(GStrv) command = make_command(runner, device, task);
    g_auto(GStrv) environment = g_get_environ();
    if (runner->cupti)
        environment = g_environ_setenv(environment, CKE_ENV_CUPTI, runner->cupti, TRUE);
    g_autoptr(GError) error = NULL;
    g_autofree char *complaint = NULL;
    char *output = NULL;
    int wait_status = 0;
    if (!g_spawn_sync(NULL, command, environment, G_SPAWN_DEFAULT, NULL, NULL, &output, &complaint,
                      &wait_status, &error)) {
        *problem = g_strdup_printf("%s; build or install ckeprof again", error->message);
        return g_strdup("");
    }
    /* The dynamic linker exits with 127, after it has named the library that is missing. */
    if (WIFEXITED(wait_status) && WEXITSTATUS(wait_status) == 127)
        *problem = g_strdup_printf("%s; install that library", g_strstrip(complaint));
    else
        *problem = describe_end(runner, wait_status);
    return output;
}

/* The worker's or the collector's own account of what went wrong with the whole run. */
static char *find_complaint(const CkeTrace *trace, bool with_blocks)
{
    bool has_failed = !cke_trace_is_complete(trace) || trace->operation_count == 0 ||
                      (with_blocks && trace->block_count == 0);
    const CkeNotice *found = NULL;
    for (uint32_t index = 0; index < trace->notice_count && has_failed; index++) {
        const CkeNotice *notice = &trace->notices[index];
        if (g_str_equal(notice->topic, "probe") ? !*notice->subject : !found)
            found = notice;
    }
    if (found && g_str_equal(found->topic, "probe"))
        return g_strdup_printf(
            "%s; check that the device is free, and that other programs run on it", found->message);
    if (found)
        return g_strdup(found->message);
    if (trace->loss_count > 0)
        return g_strdup_printf("the trace lost %" G_GINT64_FORMAT " %s", trace->losses[0].count,
                               trace->losses[0].reason);
    return has_failed
               ? g_strdup("the collector saw no kernel; `ckeprof doctor` lists what it needs")
               : NULL;
}

CkeTrace *cke_runner_record(CkeRunner *runner, const CkeProbeDevice *device, const char *task,
                            bool with_blocks, const char *path, char **problem)
{
    g_auto(GStrv) command = make_command(runner, device, task);
    g_autofree char *collector =
        g_canonicalize_filename(CKE_COLLECTOR_PATH, runner->program_folder);
    g_autoptr(GString) output = g_string_new(path);
    g_string_replace(output, "%", "%%", 0);
    CkeRecordOptions options = {.command = command,
                                .collector = collector,
                                .output = output->str,
                                .replace = true,
                                .anonymous = true,
                                .no_stacks = true,
                                .api = device->api,
                                .cupti = runner->cupti,
                                .sm = with_blocks ? "" : NULL};
    g_autoptr(GError) error = NULL;
    sigset_t mask;
    sigprocmask(SIG_BLOCK, NULL, &mask);
    g_autoptr(CkeRecordResult) result = cke_record(&options, &error);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    CkeTrace *trace = result ? cke_trace_open(result->path, NULL, &error) : NULL;
    g_autofree char *end = result ? describe_end(runner, result->wait_status) : NULL;
    if (!result || !trace)
        *problem = g_strdup(error->message);
    else if (result->trace_error)
        *problem = g_strdup(result->trace_error->message);
    else if (WIFSIGNALED(result->wait_status) || !(*problem = find_complaint(trace, with_blocks)))
        *problem = g_steal_pointer(&end);
    return trace;
}

int64_t cke_runner_time_launch(CkeRunner *runner, const CkeProbeDevice *device)
{
    static const char key[] = "launch_ns=";
    g_autofree char *problem = NULL;
    g_autofree char *output = cke_runner_ask(runner, device, "time", &problem);
    const char *found = strstr(output, key);
    return found ? g_ascii_strtoll(found + strlen(key), NULL, 10) : 0;
}
