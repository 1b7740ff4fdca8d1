#include "collector/recorder/output.h"

#include "schema/destination.h"
#include "schema/format.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* `at` is the letter after a percent sign. Returns the placeholder's last character. */
static const char *expand_placeholder(const char *at, GString *path, GError **error)
{
    const char *brace = strchr(at, '}');
    if (*at == '%') {
        g_string_append_c(path, '%');
    } else if (*at == 'h') {
        g_string_append(path, g_get_host_name());
    } else if (*at == 'p') {
        g_string_append_printf(path, "%d", (int)getpid());
    } else if (g_str_has_prefix(at, "q{") && brace) {
        g_autofree char *name = g_strndup(at + 2, (gsize)(brace - at - 2));
        if (g_getenv(name)) {
            g_string_append(path, g_getenv(name));
            return brace;
        }
        g_set_error(error, CKE_RECORD_ERROR, CKE_RECORD_ERROR_FAILED,
                    "-o names the variable %s, which is not set; export it, or name another", name);
        return NULL;
    } else {
        g_set_error(
            error, CKE_RECORD_ERROR, CKE_RECORD_ERROR_FAILED,
            "-o has an unknown placeholder at \"%%%s\"; use %%h, %%p, %%q{VAR}, or %%%% for "
            "a percent sign",
            at);
        return NULL;
    }
    return at;
}

char *cke_output_expand(const char *pattern, GError **error)
{
    g_autoptr(GString) path = g_string_new(NULL);
    for (const char *at = pattern; *at; at++) {
        if (*at != '%')
            g_string_append_c(path, *at);
        else if (!(at = expand_placeholder(at + 1, path, error)))
            return NULL;
    }
    if (path->len > 0)
        return g_strdup(path->str);
    g_set_error(error, CKE_RECORD_ERROR, CKE_RECORD_ERROR_FAILED,
                "-o needs a file name; give one, or leave -o out");
    return NULL;
}

/* Creating the file is what claims a name, so the ranks of a job cannot take the same one. */
static CkeWriter *create_numbered(const char *program, char **path, GError **error)
{
    g_autofree char *name = g_path_get_basename(program);
    for (unsigned number = 1;; number++) {
        g_autoptr(GError) failure = NULL;
        g_free(*path);
        *path = number == 1 ? g_strdup_printf("%s.ckeprof", name)
                            : g_strdup_printf("%s-%u.ckeprof", name, number);
        if (g_file_test(*path, G_FILE_TEST_EXISTS))
            continue;
        CkeWriter *writer = cke_writer_create(*path, false, &failure);
        if (g_error_matches(failure, CKE_TRACE_ERROR, CKE_TRACE_ERROR_EXISTS))
            continue;
        if (failure)
            g_propagate_error(error, g_steal_pointer(&failure));
        return writer;
    }
}

CkeWriter *cke_output_create(const CkeRecordOptions *options, CkeRecordOutput *output,
                             GError **error)
{
    if (!options->output)
        return create_numbered(options->command[0], &output->path, error);
    output->path = cke_output_expand(options->output, error);
    if (!output->path)
        return NULL;
    if (cke_destination_is_among(output->path, options->command)) {
        g_set_error(error, CKE_RECORD_ERROR, CKE_RECORD_ERROR_FAILED,
                    "%s is part of the command and will not be replaced; name another file with -o",
                    output->path);
        return NULL;
    }
    g_autofree char *second_name = g_strdup_printf("%s.replaced-%d", output->path, (int)getpid());
    if (options->replace && g_file_test(output->path, G_FILE_TEST_IS_REGULAR) &&
        link(output->path, second_name) == 0)
        output->replaced = g_steal_pointer(&second_name);
    CkeWriter *writer = cke_writer_create(output->path, options->replace, error);
    if (!writer && output->replaced)
        cke_output_settle(output, false);
    return writer;
}

void cke_output_settle(CkeRecordOutput *output, bool started)
{
    if (!started)
        unlink(output->path);
    if (output->replaced && started)
        unlink(output->replaced);
    else if (output->replaced)
        rename(output->replaced, output->path);
    g_clear_pointer(&output->replaced, g_free);
}
