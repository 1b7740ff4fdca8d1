#include "recorder/environment.h"

#include "collector/ring/settings.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void set(char ***environment, const char *name, const char *value)
{
    *environment = value ? g_environ_setenv(*environment, name, value, TRUE)
                         : g_environ_unsetenv(*environment, name);
}

static void set_number(char ***environment, const char *name, int64_t value, bool wanted)
{
    g_autofree char *text = g_strdup_printf("%" G_GINT64_FORMAT, value);
    set(environment, name, wanted ? text : NULL);
}

/* We go last in the list, because AddressSanitizer insists on being first. */
static void append(char ***environment, const char *name, const char *item)
{
    const char *before = g_environ_getenv(*environment, name);
    g_auto(GStrv) items = g_strsplit(before ? before : "", ":", -1);
    if (g_strv_contains((const char *const *)items, item))
        return;
    g_autofree char *list =
        before && *before ? g_strconcat(before, ":", item, NULL) : g_strdup(item);
    set(environment, name, list);
}

/* LD_PRELOAD splits at spaces and has no quoting, but the library path does not split there. */
static void preload(char ***environment, const char *library)
{
    if (!strchr(library, ' ')) {
        append(environment, "LD_PRELOAD", library);
        return;
    }
    g_autofree char *folder = g_path_get_dirname(library);
    g_autofree char *name = g_path_get_basename(library);
    append(environment, "LD_LIBRARY_PATH", folder);
    append(environment, "LD_PRELOAD", name);
}

/* These variables name one library each. Another tool's stays, and the user is told: at once, and
 * in the trace. */
static void inject(char ***environment, const CkeRecordOptions *options,
                   const CkeRecording *recording, const char *name, const char *missed)
{
    const char *other = g_environ_getenv(*environment, name);
    if (!other || !*other || g_str_has_suffix(other, "/libckeprof-collector.so")) {
        set(environment, name, options->collector);
        return;
    }
    cke_recording_notice(recording, "injection",
                         "%s named another tool, so %s were not recorded; unset it", name, missed);
    g_autofree char *message =
        g_strdup_printf("%s already names %s, so %s will not be recorded; unset it to record them",
                        name, other, missed);
    if (options->say)
        options->say(message);
}

static void name_recorder(char ***environment)
{
    struct stat pids = {0};
    stat(CKE_PID_NAMESPACE, &pids);
    g_autofree char *name = g_strdup_printf("%d:%ju", (int)getpid(), (uintmax_t)pids.st_ino);
    set(environment, CKE_ENV_RECORDER, name);
}

char **cke_environment_new(const CkeRecordOptions *options, const CkeRecording *recording,
                           const CkeListener *listener, CkeInterval window)
{
    char **environment = g_get_environ();
    set(&environment, CKE_ENV_SOCKET, listener->name);
    set(&environment, CKE_ENV_TOKEN, listener->token);
    name_recorder(&environment);
    set(&environment, CKE_ENV_COLLECTOR, options->collector);
    set(&environment, CKE_ENV_API, options->api);
    set(&environment, CKE_ENV_SM, options->sm);
    set(&environment, CKE_ENV_CUPTI, options->cupti);
    set_number(&environment, CKE_ENV_LIGHT, 1, options->light);
    set_number(&environment, CKE_ENV_NO_STACKS, 1, options->no_stacks);
    set_number(&environment, CKE_ENV_SM_LIMIT, (int64_t)options->sm_limit, options->sm_limit > 0);
    set_number(&environment, CKE_ENV_FROM, window.start_ns, options->delay_ns > 0);
    set_number(&environment, CKE_ENV_UNTIL, window.end_ns, window.end_ns != INT64_MAX);
    set(&environment, CKE_ENV_CAPTURE_RANGE, options->capture_range);

    preload(&environment, options->collector);
    if (g_strcmp0(options->api, "cuda") != 0)
        append(&environment, "OPENCL_LAYERS", options->collector);
    if (g_strcmp0(options->api, "opencl") != 0)
        inject(&environment, options, recording, "CUDA_INJECTION64_PATH", "CUDA kernels");
    if (!options->light || recording->captures.trigger == CKE_TRIGGER_NVTX)
        inject(&environment, options, recording, "NVTX_INJECTION64_PATH", "NVTX ranges");
    return environment;
}
