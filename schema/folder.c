#include "schema/folder.h"

#include "schema/format.h"
#include "schema/open.h"

#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

/* Such a file counts even if it is damaged or packed in a way that cannot be read, so that no rank
 * drops out of a job in silence. */
static const char *const trace_endings[] = {".ckeprof", ".nsys-rep", ".trace.json"};

/* One capture in two forms. Where a folder has both, only the second is read. */
static const struct {
    const char *ending;
    const char *better_ending;
} twins[] = {
    {".nsys-rep", ".sqlite"},
    {"_results.json", "_results.db"},
    {".gz", ""},
    {".zst", ""},
    {".xz", ""},
    {".bz2", ""},
    {".zip", ""},
};

bool cke_path_is_summary(const char *path)
{
    char start[sizeof CKE_SUMMARY_MAGIC] = "";
    gzFile file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? gzopen(path, "rbe") : NULL;
    if (!file)
        return false;
    gzread(file, start, sizeof start - 1);
    gzclose(file);
    return g_str_equal(start, CKE_SUMMARY_MAGIC);
}

static bool is_trace(const char *path, bool or_summary)
{
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode))
        return false;
    g_autofree char *name = g_ascii_strdown(path, -1);
    for (size_t i = 0; i < G_N_ELEMENTS(twins); i++) {
        if (!*twins[i].better_ending && g_str_has_suffix(name, twins[i].ending))
            name[strlen(name) - strlen(twins[i].ending)] = '\0';
    }
    for (size_t i = 0; i < G_N_ELEMENTS(trace_endings); i++) {
        if (g_str_has_suffix(name, trace_endings[i]))
            return true;
    }
    /* SQLite's own side files are not opened, since that would drop its locks on them. */
    if (!exists || g_str_has_suffix(name, "-wal") || g_str_has_suffix(name, "-shm"))
        return false;
    if (or_summary && (g_str_has_suffix(name, ".summary") || cke_path_is_summary(path)))
        return true;
    return cke_trace_is_likely(path);
}

/* A twin that is older was made from an earlier capture of that name. */
static bool is_up_to_date(const char *twin, const char *path)
{
    struct stat made;
    struct stat captured;
    return stat(twin, &made) == 0 && stat(path, &captured) == 0 &&
           made.st_mtime >= captured.st_mtime;
}

static void drop_twin(GHashTable *traces, const char *path)
{
    for (size_t i = 0; i < G_N_ELEMENTS(twins); i++) {
        if (!g_str_has_suffix(path, twins[i].ending))
            continue;
        g_autofree char *stem = g_strndup(path, strlen(path) - strlen(twins[i].ending));
        g_autofree char *twin = g_strconcat(stem, twins[i].better_ending, NULL);
        if (g_hash_table_contains(traces, twin))
            g_hash_table_remove(traces, is_up_to_date(twin, path) ? path : twin);
    }
}

static int compare_names(const void *first, const void *second)
{
    return strverscmp(*(char *const *)first, *(char *const *)second);
}

static bool add_folder(GPtrArray *list, const char *folder, bool with_summaries, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GDir) listing = g_dir_open(folder, 0, &cause);
    if (!listing)
        return cke_trace_fail(error, CKE_TRACE_ERROR_IO,
                              "cannot list the folder %s; check its permissions", folder);
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) kept = g_hash_table_new(g_str_hash, g_str_equal);
    for (const char *name; (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (*name == '.' || !is_trace(path, with_summaries))
            continue;
        g_hash_table_add(kept, path);
        g_ptr_array_add(found, g_steal_pointer(&path));
    }
    if (found->len == 0)
        return cke_trace_fail(error, CKE_TRACE_ERROR_FOREIGN,
                              "%s is a folder with no trace in it; name a trace, or the subfolder "
                              "that holds them",
                              folder);
    g_ptr_array_sort(found, compare_names);
    for (unsigned i = 0; i < found->len; i++)
        drop_twin(kept, found->pdata[i]);
    for (unsigned i = 0; i < found->len; i++) {
        if (g_hash_table_contains(kept, found->pdata[i]))
            g_ptr_array_add(list, g_strdup(found->pdata[i]));
    }
    return true;
}

static char **expand(char *const *paths, bool with_summaries, GError **error)
{
    g_autoptr(GPtrArray) list = g_ptr_array_new_with_free_func(g_free);
    for (; *paths; paths++) {
        if (g_str_equal(*paths, "-") || !g_file_test(*paths, G_FILE_TEST_IS_DIR))
            g_ptr_array_add(list, g_strdup(*paths));
        else if (!add_folder(list, *paths, with_summaries, error))
            return NULL;
    }
    g_ptr_array_add(list, NULL);
    return (char **)g_ptr_array_free(g_steal_pointer(&list), false);
}

char **cke_folders_expand(char *const *paths, GError **error)
{
    return expand(paths, false, error);
}

char **cke_folders_expand_with_summaries(char *const *paths, GError **error)
{
    return expand(paths, true, error);
}
