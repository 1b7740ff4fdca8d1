#include "schema/import/importing.h"

#include "schema/format.h"

#include <string.h>

void cke_import_notice(CkeImport *import, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    CkeNotice notice = {.topic = "import", .message = cke_import_shareable(import, message)};
    cke_writer_add_notice(import->writer, &notice);
}

int64_t cke_import_time(const CkeImport *import, int64_t time_ns)
{
    int64_t result = 0;
    if (time_ns == CKE_UNKNOWN || __builtin_add_overflow(time_ns, import->shift_ns, &result))
        return INT64_MIN;
    return result;
}

void cke_import_fingerprint(CkeImport *import, const CkeOperation *operation, int64_t pid)
{
    uint64_t times = (uint64_t)operation->start_ns * 31 + (uint64_t)operation->end_ns;
    import->fingerprint += times * (2 * (uint64_t)pid + 1);
}

static bool check_merge(CkeImport *import, const CkeProvenance *provenance, GError **error)
{
    if (import->host && provenance->host && !g_str_equal(import->host, provenance->host))
        return cke_trace_fail(
            error, CKE_TRACE_ERROR_FOREIGN,
            "%s is from host %s, but an earlier file is from %s, which has another clock; "
            "import each host's files on their own",
            import->path, provenance->host, import->host);
    if (import->counts_from_boot && g_str_equal(provenance->profiler, CKE_PROFILER_ROCPROF))
        return true;
    if (import->origin_ns == CKE_UNKNOWN || provenance->origin_ns == CKE_UNKNOWN ||
        __builtin_sub_overflow(provenance->origin_ns, import->origin_ns, &import->shift_ns))
        return cke_trace_fail(
            error, CKE_TRACE_ERROR_FOREIGN,
            "%s does not say when its capture began, so it cannot share a clock with "
            "other files; import it on its own",
            import->origin_ns == CKE_UNKNOWN ? import->first_path : import->path);
    return true;
}

bool cke_import_begin(CkeImport *import, const CkeProvenance *provenance, GError **error)
{
    import->provenance = *provenance;
    if (import->file_number == 0) {
        import->first_path = import->path;
        import->origin_ns = provenance->origin_ns;
        import->counts_from_boot = g_str_equal(provenance->profiler, CKE_PROFILER_ROCPROF);
        cke_writer_set_meta(import->writer, "source", provenance->profiler);
        g_autofree char *origin = g_strdup_printf("%" G_GINT64_FORMAT, provenance->origin_ns);
        if (provenance->origin_ns != CKE_UNKNOWN)
            cke_writer_set_meta(import->writer, "origin_unix_ns", origin);
    } else if (!check_merge(import, provenance, error)) {
        return false;
    }
    if (provenance->host)
        import->host = cke_import_keep(import, provenance->host);
    if (provenance->host && !import->privacy.anonymous)
        cke_writer_set_meta(import->writer, "host", provenance->host);
    return true;
}

const char *cke_import_shareable(CkeImport *import, const char *text)
{
    if (!import->privacy.anonymous || !text)
        return text;
    g_autofree char *local = cke_without_folders(text);
    g_autofree char *clean = import->host ? cke_without_host(local, import->host) : g_strdup(local);
    return cke_import_keep(import, clean);
}

/* A process can set its title to a whole command line. */
const char *cke_import_process_name(CkeImport *import, const char *name)
{
    if (import->privacy.keep_arguments || !name)
        return name;
    g_autofree char *program = cke_without_options(name);
    return cke_import_shareable(import, cke_import_keep(import, program));
}

uint32_t cke_import_source_file(CkeImport *import, const char *path)
{
    const char *slash = import->privacy.anonymous && path ? strrchr(path, '/') : NULL;
    return cke_writer_add_string(import->writer, slash ? slash + 1 : path);
}

void cke_import_append_word(GString *line, const char *word)
{
    bool is_plain = *word && !strpbrk(word, " \t\n'\"\\#");
    g_autofree char *quoted = is_plain ? g_strdup(word) : g_shell_quote(word);
    g_string_append_printf(line, "%s%s", line->len ? " " : "", quoted);
}

void cke_import_command(CkeImport *import, const char *program, const char *line)
{
    if (import->file_number > 0 || import->privacy.anonymous || !program)
        return;
    g_autofree char *name = g_path_get_basename(program);
    cke_writer_set_meta(import->writer, "command", import->privacy.keep_arguments ? line : name);
}

const char *cke_import_identity(CkeImport *import, const char *identity)
{
    if (!identity || !*identity)
        return NULL;
    if (strlen(identity) == CKE_DIGEST_LENGTH && !identity[strspn(identity, "0123456789abcdef")])
        return cke_import_keep(import, identity);
    g_autofree char *digest = cke_identity_digest(identity);
    return cke_import_keep(import, digest);
}
