#include "cli/output.h"

#include "cli/console.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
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
    /* A limit on file size then fails the write, as a full disk does. */
    signal(SIGXFSZ, SIG_IGN);
}

static bool is_input(const struct stat *output, char *const *inputs)
{
    struct stat status;
    for (char *const *input = inputs; *input; input++) {
        if (stat(*input, &status) == 0 && status.st_dev == output->st_dev &&
            status.st_ino == output->st_ino)
            return true;
    }
    return false;
}

static bool may_write(const char *path, char *const *inputs, bool replace)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return true;
    if (!S_ISREG(status.st_mode))
        cke_say("cannot write %s: it is %s; name a file with -o", path,
                S_ISDIR(status.st_mode) ? "a folder" : "not a regular file");
    else if (is_input(&status, inputs))
        cke_say("%s is also an input; name another file with -o", path);
    else if (!replace)
        cke_say("%s already exists; add -f to replace it, or name another file with -o", path);
    else
        return true;
    return false;
}

bool cke_output_begin(CkeOutput *output, const char *path, char *const *inputs, bool replace)
{
    if (!may_write(path, inputs, replace))
        return false;
    /* Through a link, and not in its place. */
    char resolved[PATH_MAX];
    output->path = g_strdup(realpath(path, resolved) ? resolved : path);
    g_autofree char *draft = g_strconcat(output->path, ".XXXXXX", NULL);
    int file = g_mkstemp_full(draft, O_WRONLY | O_CLOEXEC, 0666);
    if (file < 0) {
        cke_say("cannot write %s: %s; name another file with -o", path, g_strerror(errno));
        return false;
    }
    close(file);
    guard(draft);
    output->draft = g_steal_pointer(&draft);
    return true;
}

bool cke_output_commit(CkeOutput *output)
{
    if (rename(output->draft, output->path) == 0)
        return true;
    cke_say("cannot write %s: %s; name another file with -o", output->path, g_strerror(errno));
    return false;
}

void cke_output_clear(CkeOutput *output)
{
    if (output->draft)
        remove_leftovers();
    g_free(output->draft);
    g_free(output->path);
}
