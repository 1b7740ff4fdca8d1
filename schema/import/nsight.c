#include "schema/import/nsight.h"

typedef struct {
    CkeScan scan;
    CkeNsight nsight;
    const CkeNsightTable *table;
} Reader;

/* NULL when the table is absent. A required column that is absent stays in, and fails the scan. */
static char *choose_columns(sqlite3 *database, const CkeNsightTable *table)
{
    g_auto(GStrv) present = cke_scan_columns(database, table->name, NULL);
    if (!present[0])
        return NULL;
    g_auto(GStrv) wanted = g_strsplit(table->columns, ", ", -1);
    GString *chosen = g_string_new(NULL);
    for (char **column = wanted; *column; column++) {
        bool is_present = g_strv_contains((const char *const *)present, *column);
        const char *optional = is_present ? *column : "NULL";
        g_string_append_printf(chosen, "%s%s", chosen->len ? ", " : "",
                               **column == '!' ? *column + 1 : optional);
    }
    return g_string_free(chosen, FALSE);
}

static void read_row(void *data, CkeRow *row)
{
    Reader *reader = data;
    reader->table->read(&reader->nsight, row);
}

static bool read_tables(Reader *reader, const CkeNsightTable *tables, GError **error)
{
    for (const CkeNsightTable *table = tables; table->name; table++) {
        g_autofree char *columns = choose_columns(reader->scan.database, table);
        reader->table = table;
        if (columns && !cke_scan_table(&reader->scan, table->name, columns, error))
            return false;
        if (table->finish)
            table->finish(&reader->nsight);
    }
    return true;
}

static int64_t count_rows(sqlite3 *database, const CkeNsightTable *tables)
{
    int64_t count = 0;
    for (const CkeNsightTable *table = tables; table->name; table++)
        count += cke_scan_count(database, table->name);
    return count;
}

static bool read_export(CkeImport *import, CkeSource *source, GError **error)
{
    g_autoptr(GHashTable) strings = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) gpus = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) function_threads = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) command = g_string_new(NULL);
    g_autoptr(GString) environment = g_string_new(NULL);
    Reader reader = {{source->database, source->path, read_row, &reader, import->progress}};
    reader.nsight = (CkeNsight){
        .import = import,
        .provenance = {.profiler = "nsight-systems",
                       .api = "cuda",
                       .origin_ns = CKE_UNKNOWN,
                       .event_advice = " Profile with --cuda-event-trace=true."},
        .strings = strings,
        .gpus = gpus,
        .function_threads = function_threads,
        .command = command,
        .environment = environment,
    };
    if (import->progress.report)
        reader.scan.rows_expected = count_rows(source->database, cke_nsight_context_tables) +
                                    count_rows(source->database, cke_nsight_event_tables);
    bool read = read_tables(&reader, cke_nsight_context_tables, error) &&
                cke_import_begin(import, &reader.nsight.provenance, error) &&
                read_tables(&reader, cke_nsight_event_tables, error);
    g_free(reader.nsight.records.items);
    return read;
}

static bool is_export(const CkeSource *source)
{
    g_auto(GStrv) columns =
        source->database ? cke_scan_columns(source->database, "StringIds", NULL) : NULL;
    return columns && columns[0];
}

const CkeImporter cke_importer_nsight = {is_export, read_export};
