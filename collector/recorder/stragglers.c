#include "collector/recorder/stragglers.h"

#include <glib.h>
#include <string.h>
#include <unistd.h>

/* Of /proc/PID/stat, counted from the first after the name. */
enum {
    STATE_FIELD = 0,
    START_FIELD = 19,
};

static char *read_about(pid_t pid, const char *file, gsize *length)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", (int)pid, file);
    char *content = NULL;
    return g_file_get_contents(path, &content, length, NULL) ? content : NULL;
}

/* In clock ticks; -1 for a process that has ended. */
static gint64 start_of(pid_t pid)
{
    g_autofree char *line = read_about(pid, "stat", NULL);
    const char *name_end = line ? strrchr(line, ')') : NULL;
    if (!name_end)
        return -1;
    g_auto(GStrv) fields = g_strsplit(name_end + strlen(") "), " ", -1);
    if (g_strv_length(fields) <= START_FIELD || g_str_equal(fields[STATE_FIELD], "Z"))
        return -1;
    return g_ascii_strtoll(fields[START_FIELD], NULL, 10);
}

CkeStragglers cke_stragglers_find(const char *token)
{
    CkeStragglers found = {0};
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
    pid_t self = getpid();
    pid_t session = getsid(self);
    gint64 own_start = start_of(self);
    for (const char *name; processes && !found.pid && (name = g_dir_read_name(processes));) {
        pid_t pid = (pid_t)g_ascii_strtoll(name, NULL, 10);
        if (pid <= 0 || pid == self || getsid(pid) != session || start_of(pid) < own_start)
            continue;
        gsize length = 0;
        g_autofree char *environment = read_about(pid, "environ", &length);
        if (environment && memmem(environment, length, token, strlen(token)))
            found.pid = pid;
        found.unsure |= environment && length == 0;
    }
    return found;
}
