#include "schema/import/nsys.h"

#include "schema/format.h"

#include <errno.h>
#include <glob.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    REPORT_MILLISECONDS = 100,
    LONGEST_LINE_BYTES = 500,
};

/* Where NVIDIA's installers put it without adding it to the PATH. Nsight Compute carries a copy. */
static const char *const usual_places[] = {
    "/opt/nvidia/nsight-systems*/*/bin/nsys",
    "/usr/local/cuda/bin/nsys",
    "/opt/nvidia/nsight-compute/*/host/target-linux-*/nsys",
};

/* A process of its own cleans up, because a report's export can take gigabytes and holds the
 * program's environment, and ckeprof may be killed. It leads the process group that nsys joins. */
static const char janitor_script[] =
    "trap '' TERM; read -r line; kill -s TERM -- -$$; command -p rm -rf -- \"$1\"";

/* It adds NCCL's communicators to their ranges. Older versions refuse it, and are asked again. */
#define PAYLOADS_FLAG "--include-blobs"

/* nsys writes a progress bar and its complaints into one stream. */
typedef struct {
    GString *line;
    GString *complaint; /* the last line that was no progress bar */
    double fraction;
    bool names_flag;
} Output;

char *cke_nsys_find(void)
{
    const char *named = g_getenv("CKEPROF_NSYS");
    if (named)
        return *named ? g_strdup(named) : NULL;
    char *path = g_find_program_in_path("nsys");
    for (size_t i = 0; i < G_N_ELEMENTS(usual_places) && !path; i++) {
        glob_t found = {0};
        /* Versions begin with their year, so the last is the newest. */
        if (glob(usual_places[i], 0, NULL, &found) == 0)
            path = g_find_program_in_path(found.gl_pathv[found.gl_pathc - 1]);
        globfree(&found);
    }
    return path;
}

static void join_group(void *leader)
{
    setpgid(0, GPOINTER_TO_INT(leader));
}

static int wait_for(GPid child)
{
    int status = W_EXITCODE(EXIT_FAILURE, 0);
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    return status;
}

static bool make_folder(CkeNsysExport *export, GError **error)
{
    export->folder = g_dir_make_tmp("ckeprof-nsys-XXXXXX", error);
    if (!export->folder)
        return false;
    export->path = g_build_filename(export->folder, "export.sqlite", NULL);
    const char *command[] = {"/bin/sh", "-c", janitor_script, "ckeprof", export->folder, NULL};
    GSpawnFlags flags =
        G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL;
    return g_spawn_async_with_pipes(NULL, (char **)command, NULL, flags, join_group, NULL,
                                    &export->janitor, &export->lifeline, NULL, NULL, error);
}

void cke_nsys_export_clear(CkeNsysExport *export)
{
    if (export->janitor) {
        close(export->lifeline);
        wait_for(export->janitor);
    } else if (export->folder) {
        rmdir(export->folder);
    }
    g_free(export->folder);
    g_free(export->path);
    *export = (CkeNsysExport){0};
}

/* New: a file that nsys can seek in. A report in gzip or a pipe is copied for that. */
static char *plain_file(const CkeNsysExport *export, CkeSource *report, GError **error)
{
    bool is_plain = !report->reading->is_gzip && report->file_bytes > 0;
    char *path = is_plain ? realpath(report->path, NULL) : NULL;
    if (path)
        return path;
    g_autofree char *copy = g_build_filename(export->folder, "report.nsys-rep", NULL);
    FILE *file = fopen(copy, "wbe");
    bool is_read = true;
    while (file && is_read && report->chunk_bytes > 0 &&
           fwrite(report->chunk, report->chunk_bytes, 1, file) == 1)
        is_read = cke_source_next_chunk(report, error);
    bool is_written = file && !(ferror(file) | fclose(file));
    if (is_read && !is_written)
        g_set_error(error, CKE_TRACE_ERROR, CKE_TRACE_ERROR_IO,
                    "cannot unpack %s into %s: %s; set TMPDIR to a folder with room", report->path,
                    g_get_tmp_dir(), g_strerror(errno));
    return is_read && is_written ? g_steal_pointer(&copy) : NULL;
}

/* A bar reads "Processing 126 events: [=====16%      ]". */
static void end_line(Output *output)
{
    const char *line = g_strstrip(output->line->str);
    const char *bar = strrchr(line, '[');
    char *after = NULL;
    double percent = bar ? g_ascii_strtod(bar + 1 + strspn(bar + 1, "="), &after) : 0;
    if (bar && *after == '%')
        output->fraction = CLAMP(percent / 100, output->fraction, 1);
    else if (*line)
        g_string_assign(output->complaint, line);
    output->names_flag |= strstr(line, PAYLOADS_FLAG) != NULL;
    g_string_truncate(output->line, 0);
}

/* Until nsys closes its output. False if cancelled. */
static bool follow(int descriptor, Output *output, CkeProgress progress)
{
    while (cke_progress_report(progress, output->fraction)) {
        if (poll(&(struct pollfd){descriptor, POLLIN, 0}, 1, REPORT_MILLISECONDS) <= 0)
            continue;
        char bytes[4096];
        ssize_t count = TEMP_FAILURE_RETRY(read(descriptor, bytes, sizeof bytes));
        if (count <= 0) {
            end_line(output);
            return true;
        }
        for (ssize_t i = 0; i < count; i++) {
            if (bytes[i] == '\r' || bytes[i] == '\n')
                end_line(output);
            else if (output->line->len < LONGEST_LINE_BYTES)
                g_string_append_c(output->line, bytes[i]);
        }
    }
    return false;
}

static bool refuse(const char *nsys, const char *report, const char *cause, GError **error)
{
    return cke_trace_fail(error, CKE_TRACE_ERROR_DAMAGED,
                          "%s could not export %s (%s); check that the report is whole, that nsys "
                          "is no older than the one that recorded it, and that %s has room",
                          nsys, report, cause, g_get_tmp_dir());
}

static void prepare_nsys(void *leader)
{
    join_group(leader);
    dup2(STDOUT_FILENO, STDERR_FILENO);
}

/* Sets `status` as waitpid() does. False if nsys could not start, or was cancelled. */
static bool run(const CkeNsysExport *export, const char *const *command, Output *output,
                CkeProgress progress, int *status, GError **error)
{
    GPid child = 0;
    int descriptor = -1;
    if (!g_spawn_async_with_pipes(
            NULL, (char **)command, NULL, G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_SEARCH_PATH,
            prepare_nsys, GINT_TO_POINTER(export->janitor), &child, NULL, &descriptor, NULL, error))
        return false;
    bool is_finished = follow(descriptor, output, progress);
    close(descriptor);
    if (!is_finished)
        kill(child, SIGKILL);
    *status = wait_for(child);
    return is_finished;
}

static bool export_file(const CkeNsysExport *export, const char *nsys, const char *input,
                        const char *name, CkeProgress progress, GError **error)
{
    const char *flag = PAYLOADS_FLAG "=true";
    const char *command[] = {nsys,         "export", "--type", "sqlite", "-o",
                             export->path, input,    flag,     NULL};
    g_autoptr(GString) line = g_string_new(NULL);
    g_autoptr(GString) complaint = g_string_new(NULL);
    g_autoptr(GError) cause = NULL;
    Output output = {line, complaint, 0, false};
    int status = 0;
    bool has_run = run(export, command, &output, progress, &status, &cause);
    if (has_run && status != 0 && output.names_flag) {
        command[G_N_ELEMENTS(command) - 2] = NULL;
        g_string_truncate(complaint, 0);
        has_run = run(export, command, &output, progress, &status, &cause);
    }
    if (cause)
        return cke_trace_fail(error, CKE_TRACE_ERROR_IO,
                              "cannot export %s: %s; name a working nsys in CKEPROF_NSYS", name,
                              cause->message);
    if (!has_run)
        return cke_trace_fail(error, CKE_TRACE_ERROR_CANCELLED, "reading %s was cancelled", name);
    if (WIFSIGNALED(status))
        return refuse(nsys, name, g_strsignal(WTERMSIG(status)), error);
    if (status == 0 && g_file_test(export->path, G_FILE_TEST_EXISTS))
        return true;
    if (complaint->len == 0)
        g_string_printf(complaint, "it exited with %d and no message", WEXITSTATUS(status));
    return refuse(nsys, name, complaint->str, error);
}

bool cke_nsys_export(CkeNsysExport *export, const char *nsys, CkeSource *report,
                     CkeProgress progress, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (!make_folder(export, &cause))
        return cke_trace_fail(error, CKE_TRACE_ERROR_IO,
                              "cannot make a scratch folder to export %s into (%s); set TMPDIR to "
                              "a folder that you can write",
                              report->path, cause->message);
    g_autofree char *input = plain_file(export, report, error);
    return input && export_file(export, nsys, input, report->path, progress, error);
}
