#include "schema/destination.h"

#include "schema/format.h"

#include <signal.h>
#include <string.h>
#include <sys/stat.h>

static void do_nothing(int number G_GNUC_UNUSED)
{
}

void cke_destination_survive_size_limit(void)
{
    /* A handler, because exec resets that, but not SIG_IGN. */
    if (signal(SIGXFSZ, do_nothing) == SIG_IGN)
        signal(SIGXFSZ, SIG_IGN);
}

bool cke_destination_is_among(const char *path, char *const *others)
{
    struct stat file;
    struct stat other;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return false;
    for (; others && *others; others++) {
        if (stat(*others, &other) == 0 && other.st_dev == file.st_dev &&
            other.st_ino == file.st_ino)
            return true;
    }
    return false;
}

bool cke_destination_check(const char *path, char *const *inputs, bool replace, GError **error)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return true;
    if (!S_ISREG(status.st_mode))
        g_set_error(error, CKE_TRACE_ERROR, CKE_TRACE_ERROR_IO,
                    "cannot write %s: it is %s; name a file with -o", path,
                    S_ISDIR(status.st_mode) ? "a folder" : "not a regular file");
    else if (cke_destination_is_among(path, inputs))
        g_set_error(error, CKE_TRACE_ERROR, CKE_TRACE_ERROR_IO,
                    "%s is also an input; name another file with -o", path);
    else
        return replace || cke_destination_exists(path, error);
    return false;
}

bool cke_destination_replace(const char *path, const void *bytes, size_t size, GError **error)
{
    g_autoptr(GError) failure = NULL;
    if (g_file_set_contents(path, bytes, (gssize)size, &failure))
        return true;
    /* GLib names its temporary file, and then the cause. */
    const char *colon = strrchr(failure->message, ':');
    g_set_error_literal(error, G_FILE_ERROR, failure->code,
                        colon ? colon + strspn(colon, ": ") : failure->message);
    return false;
}

bool cke_destination_exists(const char *path, GError **error)
{
    g_set_error(error, CKE_TRACE_ERROR, CKE_TRACE_ERROR_EXISTS,
                "%s already exists; add -f to replace it, or name another file with -o", path);
    return false;
}

bool cke_destination_fail(const char *path, const char *cause, GError **error)
{
    g_set_error(error, CKE_TRACE_ERROR, CKE_TRACE_ERROR_IO,
                "cannot write %s: %s; name a file with -o in a writable folder that has room", path,
                cause);
    return false;
}
