#include "tests/support/fuzz_files.h"

#include "analysis/overlap.h"
#include "analysis/ranks/reduce.h"
#include "report/explain/report.h"
#include "report/export/export.h"
#include "report/stats/by_site.h"
#include "schema/database.h"
#include "schema/open.h"

#include <unistd.h>

#define ASSERT_INDEX(index, count) g_assert_true((index) == CKE_NONE || (index) < (count))

/* Every event begins with its interval. */
static void assert_in_order(const void *events, uint32_t count, size_t size)
{
    int64_t last_start_ns = -CKE_TIME_LIMIT_NS;
    for (uint32_t i = 0; i < count; i++) {
        CkeInterval times;
        memcpy(&times, (const char *)events + i * size, sizeof times);
        g_assert_true(last_start_ns <= times.start_ns && times.start_ns <= times.end_ns &&
                      times.end_ns <= CKE_TIME_LIMIT_NS);
        last_start_ns = times.start_ns;
    }
}

static void assert_promises(const CkeTrace *trace)
{
    assert_in_order(trace->calls, trace->call_count, sizeof(CkeCall));
    assert_in_order(trace->ranges, trace->range_count, sizeof(CkeRange));
    assert_in_order(trace->blocks, trace->block_count, sizeof(CkeBlock));
    assert_in_order(trace->overheads, trace->overhead_count, sizeof(CkeOverhead));
    for (const CkeDevice *device = trace->devices;
         trace->operation_count > 0 && device < trace->devices + trace->device_count; device++)
        assert_in_order(trace->operations + device->first_operation, device->operation_count,
                        sizeof(CkeOperation));
    for (uint32_t i = 0; i < trace->operation_count; i++) {
        const CkeOperation *operation = &trace->operations[i];
        g_assert_cmpuint(operation->queue, <, trace->queue_count);
        g_assert_cmpuint(operation->shape, <, trace->shape_count);
        g_assert_cmpuint(trace->shapes[operation->shape].name, <, trace->string_count);
        ASSERT_INDEX(operation->call, trace->call_count);
        ASSERT_INDEX(cke_operation_captured_site(trace, operation), trace->frame_count);
        CkeAccessSet set = cke_operation_accesses(trace, operation);
        g_assert_cmpuint(set.first + set.count, <=, trace->access_count);
    }
    for (uint32_t i = 0; i < trace->sync_count; i++) {
        g_assert_cmpuint(trace->syncs[i].call, <, trace->call_count);
        g_assert_true(i == 0 || trace->syncs[i - 1].call <= trace->syncs[i].call);
        ASSERT_INDEX(trace->syncs[i].queue, trace->queue_count);
        ASSERT_INDEX(trace->syncs[i].target, trace->call_count);
    }
    for (uint32_t i = 0; i < trace->overhead_count; i++) {
        ASSERT_INDEX(trace->overheads[i].call, trace->call_count);
        ASSERT_INDEX(trace->overheads[i].thread, trace->thread_count);
    }
}

static void use(const CkeTrace *trace)
{
    CkeSelection all = cke_selection_all(trace);
    for (uint32_t device = 0; device < trace->device_count; device++) {
        g_auto(CkeOverlap) overlap = cke_overlap_measure(&all, device);
        g_assert_cmpint(overlap.busy_ns, <=, overlap.span_ns);
    }
    g_autoptr(CkeExplanation) explanation = cke_explain(trace, NULL);
    cke_table_free(cke_stats_by_site(&all));
    g_ptr_array_unref(cke_ranks_of_trace(trace, NULL));
    FILE *sink = fopen("/dev/null", "we");
    cke_explain_report_print(&(CkeExplainReport){&all, explanation, true}, sink, (CkeTerminal){0});
    cke_export_csv(&all, sink);
    cke_export_perfetto(&all, sink);
    fclose(sink);
}

/* As if the trace were large. The file's index and outline are trusted no more than its rows. */
static void use_a_part(CkeReader *reader, CkeInterval span)
{
    CkeInterval half = {span.start_ns / 2 + span.end_ns / 2, span.end_ns};
    g_autoptr(CkeTrace) part = cke_reader_load(reader, half, (CkeProgress){0}, NULL);
    if (!part)
        return;
    assert_promises(part);
    cke_explanation_free(cke_explain(part, NULL));
    const CkeInterval times[] = {CKE_ALL_TIME, half};
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++) {
        g_autoptr(CkeOutline) outline =
            cke_reader_outline(reader, times[i], (CkeProgress){0}, NULL);
        for (uint32_t device = 0; outline && device < part->device_count; device++) {
            CkeOverlap overlap = cke_overlap_of_outline(outline, part, device);
            g_assert_cmpint(overlap.busy_ns, <=, overlap.span_ns);
        }
    }
}

static char *new_empty_file(void)
{
    char *path = NULL;
    int file = g_file_open_tmp("ckeprof-fuzz-XXXXXX", &path, NULL);
    g_assert_no_errno(close(file));
    return path;
}

bool cke_fuzz_open(const uint8_t *data, size_t size)
{
    g_autofree char *path = new_empty_file();
    g_assert_true(g_file_set_contents_full(path, (const char *)data, (gssize)size,
                                           G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    g_autoptr(GError) error = NULL;
    CkeProgress unseen = {0};
    g_autoptr(CkeReader) reader = cke_reader_open(path, CKE_LOAD_ALL, &unseen, &error);
    g_autoptr(CkeTrace) trace =
        reader ? cke_reader_load(reader, CKE_ALL_TIME, unseen, &error) : NULL;
    unlink(path);
    cke_database_remove_side_files(path);
    if (!trace) {
        g_assert_nonnull(strstr(error->message, path));
        return false;
    }
    assert_promises(trace);
    use(trace);
    if (!cke_trace_is_imported(trace))
        use_a_part(reader, cke_trace_span(trace));
    return true;
}

void cke_fuzz_add_file(GPtrArray *seeds, void *data, size_t size)
{
    g_assert_true(cke_fuzz_open(data, size));
    g_ptr_array_add(seeds, g_bytes_new_take(data, size));
}

char *cke_fuzz_read(const char *path, size_t *size)
{
    char *contents = NULL;
    g_assert_true(g_file_get_contents(path, &contents, size, NULL));
    return contents;
}

void cke_fuzz_add_database(GPtrArray *seeds, sqlite3 *database)
{
    g_autofree char *path = new_empty_file();
    char *sql = sqlite3_mprintf("PRAGMA page_size = 512; VACUUM INTO %Q", path);
    g_assert_cmpint(sqlite3_exec(database, sql, NULL, NULL, NULL), ==, SQLITE_OK);
    sqlite3_free(sql);
    size_t size = 0;
    char *contents = cke_fuzz_read(path, &size);
    unlink(path);
    cke_fuzz_add_file(seeds, contents, size);
}

void cke_fuzz_add_script(GPtrArray *seeds, const char *path)
{
    g_autofree char *sql = cke_fuzz_read(path, NULL);
    g_autoptr(sqlite3) database = NULL;
    sqlite3_open(":memory:", &database);
    g_assert_cmpint(sqlite3_exec(database, sql, NULL, NULL, NULL), ==, SQLITE_OK);
    cke_fuzz_add_database(seeds, database);
}
