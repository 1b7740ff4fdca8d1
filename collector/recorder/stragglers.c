#include "collector/recorder/stragglers.h"

#include <glib.h>
#include <string.h>
#include <unistd.h>

/* Of /proc/PID/stat, counted from the first after the name. */
enum {
    STATE_FIELD = 0,
    START_FIELD = 19,
};

/* On a machine that starts processes all the time, no listing is the last. */
#define MOST_LISTINGS 8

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

typedef struct {
    const char *token;
    gint64 own_start;
    pid_t session;
    GHashTable *seen;
    CkeStragglers found;
} Search;

static void examine(Search *search, pid_t pid)
{
    if (getsid(pid) != search->session || start_of(pid) < search->own_start)
        return;
    gsize length = 0;
    g_autofree char *environment = read_about(pid, "environ", &length);
    if (environment && memmem(environment, length, search->token, strlen(search->token)))
        search->found.pid = pid;
    search->found.unsure |= environment && length == 0;
}

/* Returns whether there were any that had not been seen. */
static bool examine_new(Search *search)
{
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
    bool any = false;
    for (const char *name; processes && (name = g_dir_read_name(processes));) {
        pid_t pid = (pid_t)g_ascii_strtoll(name, NULL, 10);
        if (pid > 0 && g_hash_table_add(search->seen, GINT_TO_POINTER(pid))) {
            examine(search, pid);
            any = true;
        }
    }
    return any;
}

CkeStragglers cke_stragglers_find(const char *token)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_hash_table_add(seen, GINT_TO_POINTER(getpid()));
    Search search = {token, start_of(getpid()), getsid(0), seen};
    /* A process that forks and ends after it was listed leaves a child that was not. */
    for (int listing = 0; listing < MOST_LISTINGS; listing++) {
        if (!examine_new(&search) || search.found.pid)
            return search.found;
    }
    search.found.unsure = true;
    return search.found;
}
