#include "cli/companion.h"

#include "cli/options.h"

#include <errno.h>
#include <unistd.h>

int cke_companion_execute(const char *program, char **argv, const char *missing)
{
    g_autofree char *path = cke_path_beside_program(program);
    g_autofree char **arguments = g_memdup2(argv, (g_strv_length(argv) + 1) * sizeof *argv);
    arguments[0] = path;
    execv(path, arguments);
    if (errno == ENOENT)
        return cke_fail("%s is missing: %s", path, missing);
    return cke_fail("cannot run %s: %s", path, g_strerror(errno));
}
