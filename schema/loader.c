#include "schema/loader.h"

#include "schema/captures.h"
#include "schema/database.h"
#include "schema/format.h"
#include "schema/loading.h"
#include "schema/names.h"
#include "schema/sort.h"

#include <string.h>

typedef struct {
    CkeScan scan;
    unsigned parts;
    int64_t format;
    CkeLoading loading;
    const CkeLoadedTable *table;
    const CkePlan *plan;
} Loader;

static int64_t format_of(sqlite3 *database)
{
    return cke_database_integer(database, "PRAGMA user_version", 0);
}

bool cke_trace_check_format(sqlite3 *database, const char *path, GError **error)
{
    int64_t format = format_of(database);
    if (!cke_database_is_trace(database))
        return cke_trace_fail(
            error, CKE_TRACE_ERROR_FOREIGN,
            "%s is an SQLite file, but not a ckeprof trace; `ckeprof PROGRAM` makes one", path);
    if (format > CKE_TRACE_FORMAT)
        return cke_trace_fail(error, CKE_TRACE_ERROR_TOO_NEW,
                              "%s has trace format %" G_GINT64_FORMAT
                              ", but this ckeprof reads up to %d; upgrade ckeprof",
                              path, format, CKE_TRACE_FORMAT);
    if (format < 1)
        return cke_trace_fail(error, CKE_TRACE_ERROR_DAMAGED,
                              "%s is damaged: it has no trace format; copy or record it again",
                              path);
    return true;
}

static bool is_wanted(const Loader *loader, const CkeLoadedTable *table)
{
    return (table->part & ~loader->parts) == 0 && table->first_format <= loader->format &&
           (!table->last_format || loader->format <= table->last_format);
}

/* Counting walks the table's pages, so it is done only for those who show progress. */
static int64_t count_events(const Loader *loader)
{
    int64_t count = 0;
    for (const CkeLoadedTable *table = cke_event_tables; table->name; table++) {
        const CkeSpanSet *ids = cke_plan_rows(loader->plan, table->name);
        if (is_wanted(loader, table))
            count +=
                ids ? cke_span_set_size(ids) : cke_scan_count(loader->scan.database, table->name);
    }
    return count;
}

static void read_row(void *data, CkeRow *row)
{
    Loader *loader = data;
    loader->table->read(&loader->loading, row);
}

static void move_rows_to_trace(CkeLoading *loading, const CkeLoadedTable *table)
{
    CkeRows *rows = &loading->rows;
    if (table->is_sorted)
        cke_sort_by_start(rows->items, rows->count, table->array.item_size);
    memcpy((char *)loading->trace + table->array.items, &rows->items, sizeof rows->items);
    memcpy((char *)loading->trace + table->array.count, &rows->count, sizeof rows->count);
    *rows = (CkeRows){0};
}

static bool load_tables(Loader *loader, const CkeLoadedTable *tables, GError **error)
{
    for (const CkeLoadedTable *table = tables; table->name; table++) {
        if (!is_wanted(loader, table))
            continue;
        loader->table = table;
        if (!cke_scan_rows(&loader->scan, table->name, table->columns,
                           cke_plan_rows(loader->plan, table->name), error))
            return false;
        if (table->array.item_size > 0)
            move_rows_to_trace(&loader->loading, table);
        if (table->finish)
            table->finish(&loader->loading);
    }
    return true;
}

static void loading_clear(CkeLoading *loading)
{
    for (uint32_t i = 0; i < loading->trace->device_count; i++)
        g_free(loading->operations[i].items);
    void *arrays[] = {
        loading->rows.items,           loading->string_by_id,
        loading->shape_by_id,          loading->operations,
        loading->markers.items,        loading->operation_index.ids.items,
        loading->call_index.ids.items, loading->operation_index.positions,
        loading->call_index.positions, loading->captured_stacks.items,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_free(arrays[i]);
    g_hash_table_unref(loading->device_ids);
}

bool cke_database_has_breaks(sqlite3 *database)
{
    return cke_scan_count(database, "capture") > 1 || cke_scan_count(database, "pause") > 0;
}

CkeTrace *cke_trace_load_database(sqlite3 *database, const char *path,
                                  const CkeLoadOptions *options, GError **error)
{
    static const CkeLoadOptions everything = {.parts = CKE_LOAD_ALL};
    if (!cke_trace_check_format(database, path, error))
        return NULL;
    int64_t format = format_of(database);
    g_autoptr(CkeTrace) trace = g_new0(CkeTrace, 1);
    trace->path = g_strdup(path);
    trace->meta = g_hash_table_new(g_str_hash, g_str_equal);
    trace->text = g_string_chunk_new(1 << 14);

    options = options ? options : &everything;
    unsigned parts = options->parts | (cke_database_has_breaks(database) ? CKE_LOAD_HOST : 0);
    Loader loader = {{database, path, read_row, &loader, options->progress},
                     parts,
                     format,
                     .plan = options->plan};
    loader.loading = (CkeLoading){
        .trace = trace,
        .has_host = parts & CKE_LOAD_HOST,
        .device_ids = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
        .index_operations =
            (options->parts & CKE_LOAD_BLOCKS) && cke_scan_ids(database, "block").last >= 0,
    };
    trace->format = format;
    if (options->plan)
        trace->part = options->plan->part;
    if (options->progress.report)
        loader.scan.rows_expected = count_events(&loader);
    bool loaded = load_tables(&loader, cke_catalogue_tables, error) &&
                  load_tables(&loader, cke_stack_tables, error) &&
                  load_tables(&loader, cke_access_tables, error) &&
                  load_tables(&loader, cke_rank_tables, error) &&
                  load_tables(&loader, cke_event_tables, error);
    if (options->plan) {
        trace->part.shapes = g_steal_pointer(&loader.loading.shape_by_id);
        trace->part.shape_ids = loader.loading.shape_ids;
    }
    loading_clear(&loader.loading);
    if (!loaded)
        return NULL;
    cke_names_classify(trace);
    cke_captures_find_breaks(trace);
    return g_steal_pointer(&trace);
}
