#include "report/ranks/reading.h"

#include "analysis/ranks/reduce.h"
#include "analysis/ranks/summary.h"
#include "report/console.h"
#include "report/filter.h"
#include "schema/folder.h"
#include "schema/import/source.h"
#include "schema/limits.h"
#include "schema/open.h"

#include <malloc.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    /* A trace in memory, with its facts, is at most about this many times its file, */
    MEMORY_PER_BYTE = 8,
    /* or this many if that is compressed. */
    MEMORY_PER_PACKED_BYTE = 24,
    REUSED_BYTES = 32 << 20,
};

typedef struct {
    const char *path;
    GPtrArray *ranks; /* NULL where it failed, or another did first */
    GError *error;
} File;

typedef struct {
    CkeFilter filter;
    int has_failed; /* atomic */
} Reading;

static GPtrArray *read_summary(const char *path, GError **error)
{
    g_autoptr(CkeSource) source = cke_source_open(path, error);
    if (!source)
        return NULL;
    g_autoptr(GByteArray) content = g_byte_array_new();
    while (source->chunk_bytes > 0) {
        if (content->len > CKE_UNPACKED_DATABASE_LIMIT_BYTES) {
            g_set_error(error, CKE_TRACE_ERROR, CKE_TRACE_ERROR_TOO_BIG,
                        "%s is a summary of more than 1 GiB; make one for each trace",
                        source->path);
            return NULL;
        }
        g_byte_array_append(content, source->chunk, (guint)source->chunk_bytes);
        if (!cke_source_next_chunk(source, error))
            return NULL;
    }
    g_autoptr(GBytes) bytes = g_byte_array_free_to_bytes(g_steal_pointer(&content));
    g_autoptr(GPtrArray) ranks = cke_ranks_new();
    CkeSummaryStatus status = cke_summary_unpack(bytes, source->path, ranks);
    if (status == CKE_SUMMARY_READ)
        return g_steal_pointer(&ranks);
    g_set_error(error, CKE_TRACE_ERROR, CKE_TRACE_ERROR_DAMAGED,
                "%s is %s; make it again with `ckeprof ranks --summary`", source->path,
                status == CKE_SUMMARY_DAMAGED ? "a summary that is damaged or cut short"
                                              : "a summary from another version of ckeprof");
    return NULL;
}

static GPtrArray *read_file(const char *path, const CkeFilter *filter, GError **error)
{
    bool is_summary = cke_path_is_summary(path);
    if (is_summary && filter->step) {
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                    "%s is a summary, whose steps are settled; give --step when you make it", path);
        return NULL;
    }
    if (is_summary)
        return read_summary(path, error);
    g_autoptr(CkeTrace) trace =
        cke_trace_open(path, &(CkeLoadOptions){.parts = CKE_LOAD_HOST}, error);
    if (!trace)
        return NULL;
    if (trace->operation_count == 0)
        return cke_ranks_new();
    g_auto(CkeSelection) selection = {0};
    if (!cke_filter_select(filter, trace, &selection, error))
        return NULL;
    return cke_ranks_of_trace(trace, selection.step_names);
}

static void read_in_thread(void *item, void *data)
{
    File *file = item;
    Reading *reading = data;
    if (g_atomic_int_get(&reading->has_failed))
        return;
    file->ranks = read_file(file->path, &reading->filter, &file->error);
    if (!file->ranks)
        g_atomic_int_set(&reading->has_failed, true);
}

/* One for each core, unless so many traces would take more than half of the machine's memory. */
static int count_threads(char *const *paths)
{
    double largest = 1;
    for (; *paths; paths++) {
        struct stat status;
        int factor = g_str_has_suffix(*paths, ".gz") ? MEMORY_PER_PACKED_BYTE : MEMORY_PER_BYTE;
        if (stat(*paths, &status) == 0)
            largest = MAX(largest, (double)status.st_size * factor);
    }
    double memory = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    return (int)CLAMP(memory / 2 / largest, 1, g_get_num_processors());
}

GPtrArray *cke_ranks_read(char *const *paths, const char *step, GError **error)
{
    unsigned count = g_strv_length((char **)paths);
    g_autofree File *files = g_new0(File, count);
    Reading reading = {.filter.step = (char *)step};
    /* One file's memory serves the next, and is not handed back to be faulted in again. */
    mallopt(M_MMAP_THRESHOLD, REUSED_BYTES);
    mallopt(M_TRIM_THRESHOLD, 2 * REUSED_BYTES);
    GThreadPool *pool = g_thread_pool_new(read_in_thread, &reading,
                                          MIN(count_threads(paths), (int)count), TRUE, NULL);
    for (unsigned i = 0; i < count; i++) {
        files[i].path = paths[i];
        g_thread_pool_push(pool, &files[i], NULL);
    }
    g_thread_pool_free(pool, FALSE, TRUE);

    g_autoptr(GPtrArray) ranks = cke_ranks_new();
    GError *first = NULL;
    for (unsigned i = 0; i < count; i++) {
        first = first ? first : g_steal_pointer(&files[i].error);
        g_clear_error(&files[i].error);
        if (files[i].ranks && files[i].ranks->len == 0 && !reading.has_failed)
            cke_say("%s holds no GPU work, and is left out", files[i].path);
        if (files[i].ranks)
            g_ptr_array_extend_and_steal(ranks, files[i].ranks);
    }
    if (!first)
        return g_steal_pointer(&ranks);
    g_propagate_error(error, first);
    return NULL;
}
