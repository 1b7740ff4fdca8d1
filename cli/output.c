#include "cli/output.h"

#include "cli/console.h"
#include "schema/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

/* A draft that is a database has a log and its index beside it. */
static char leftovers[3][PATH_MAX];

static void remove_leftovers(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(leftovers); i++)
        unlink(leftovers[i]);
}

static void remove_and_die(int number)
{
    remove_leftovers();
    signal(number, SIG_DFL);
    raise(number);
}

static void guard(const char *draft)
{
    static const char *const suffixes[G_N_ELEMENTS(leftovers)] = {"", "-wal", "-shm"};
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < G_N_ELEMENTS(leftovers); i++)
        snprintf(leftovers[i], sizeof leftovers[i], "%s%s", draft, suffixes[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
        if (signal(signals[i], remove_and_die) == SIG_IGN)
            signal(signals[i], SIG_IGN);
    }
}

bool cke_output_fail(const char *path)
{
    g_autoptr(GError) error = NULL;
    cke_destination_fail(path, g_strerror(errno), &error);
    cke_say("%s", error->message);
    return false;
}

bool cke_output_begin(CkeOutput *output, const char *path, char *const *inputs, bool replace)
{
    g_autoptr(GError) error = NULL;
    if (!cke_destination_check(path, inputs, replace, &error)) {
        cke_say("%s", error->message);
        return false;
    }
    /* Through a link, and not in its place. */
    char resolved[PATH_MAX];
    output->path = g_strdup(realpath(path, resolved) ? resolved : path);
    g_autofree char *draft = g_strconcat(output->path, ".XXXXXX", NULL);
    int file = g_mkstemp_full(draft, O_WRONLY | O_CLOEXEC, 0666);
    if (file < 0)
        return cke_output_fail(path);
    close(file);
    guard(draft);
    output->draft = g_steal_pointer(&draft);
    return true;
}

bool cke_output_commit(CkeOutput *output)
{
    return rename(output->draft, output->path) == 0 || cke_output_fail(output->path);
}

void cke_output_clear(CkeOutput *output)
{
    if (output->draft)
        remove_leftovers();
    g_free(output->draft);
    g_free(output->path);
}
