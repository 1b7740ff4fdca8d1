#include "schema/scan.h"

#include "schema/database.h"
#include "schema/format.h"
#include "schema/limits.h"

/* What SQLite stores for even an empty row: a cell pointer, a payload size, a key and a header. */
#define SMALLEST_ROW_BYTES 5

#define ROWS_PER_REPORT (1 << 16)

typedef struct {
    CkeScan *scan;
    const char *table;
    const char *columns;
    CkeRow row;
    int64_t rows;
    int64_t most_rows;
    bool cancelled;
} Cursor;

const char *cke_row_text(CkeRow *row, int column)
{
    const char *text = (const char *)sqlite3_value_text(row->values[column]);
    if (sqlite3_value_bytes(row->values[column]) <= CKE_TEXT_LIMIT_BYTES)
        return text ? text : "";
    row->overlong = true;
    cke_row_reject(row, column);
    return "";
}

static bool report_progress(CkeScan *scan)
{
    if (scan->rows_read++ % ROWS_PER_REPORT != 0)
        return true;
    double fraction = (double)scan->rows_read / (double)MAX(scan->rows_expected, 1);
    return cke_progress_report(scan->progress, MIN(fraction, 1));
}

static void take_row(sqlite3_context *context, G_GNUC_UNUSED int count, sqlite3_value **values)
{
    Cursor *cursor = sqlite3_user_data(context);
    cursor->row.values = values;
    if (++cursor->rows <= cursor->most_rows) {
        cursor->scan->read(cursor->scan->data, &cursor->row);
        cursor->cancelled = !report_progress(cursor->scan);
        if (!cursor->cancelled && cke_row_is_good(&cursor->row))
            return;
    }
    sqlite3_result_error(context, "more rows than the file can hold", -1);
}

static void end_rows(sqlite3_context *context)
{
    sqlite3_result_null(context);
}

static void describe(const Cursor *cursor, GError **error)
{
    sqlite3 *database = cursor->scan->database;
    const char *path = cursor->scan->path;
    const char *table = cursor->table;
    int status = sqlite3_errcode(database);
    if (cursor->cancelled) {
        g_set_error(error, CKE_TRACE_ERROR, CKE_TRACE_ERROR_CANCELLED, "reading %s was cancelled",
                    path);
    } else if (cursor->row.overlong || cursor->rows > CKE_ROW_LIMIT) {
        g_set_error(error, CKE_TRACE_ERROR, CKE_TRACE_ERROR_TOO_BIG,
                    "%s has %s in its table %s, which is beyond ckeprof's limit; %s", path,
                    cursor->row.overlong ? "a name of more than 1 MiB" : "over 2^31 rows", table,
                    cursor->row.overlong ? "shorten it" : "record a shorter run");
    } else if (!cke_row_is_good(&cursor->row)) {
        g_auto(GStrv) columns = g_strsplit(cursor->columns, ", ", -1);
        g_set_error(error, CKE_TRACE_ERROR, CKE_TRACE_ERROR_DAMAGED,
                    "%s is damaged: row %" G_GINT64_FORMAT " of its table %s has an impossible "
                    "value for %s; copy or record it again",
                    path, cursor->rows, table, columns[cursor->row.bad_column]);
    } else if (status == SQLITE_IOERR || status == SQLITE_NOMEM) {
        g_set_error(error, CKE_TRACE_ERROR, CKE_TRACE_ERROR_IO,
                    "cannot read %s: %s; free some memory, or try a copy of it in a local folder",
                    path, sqlite3_errmsg(database));
    } else {
        g_set_error(error, CKE_TRACE_ERROR, CKE_TRACE_ERROR_DAMAGED,
                    "%s is damaged or cut short (table %s: %s); copy or record it again", path,
                    table, sqlite3_errmsg(database));
    }
}

/* Views are off during a scan, because a file could have one under the name of a table, and it
 * could compute for ever. Returns the earlier setting. */
static bool allow_views(sqlite3 *database, bool allow)
{
    int allowed = 0;
    sqlite3_db_config(database, SQLITE_DBCONFIG_ENABLE_VIEW, -1, &allowed);
    sqlite3_db_config(database, SQLITE_DBCONFIG_ENABLE_VIEW, (int)allow, NULL);
    return allowed;
}

int64_t cke_scan_count(sqlite3 *database, const char *table)
{
    bool had_views = allow_views(database, false);
    g_autofree char *sql = g_strconcat("SELECT count(*) FROM ", table, NULL);
    int64_t count = cke_database_integer(database, sql, 0);
    allow_views(database, had_views);
    return count;
}

CkeSpan cke_scan_ids(sqlite3 *database, const char *table)
{
    bool had_views = allow_views(database, false);
    g_autofree char *lowest = g_strconcat("SELECT min(rowid) FROM ", table, NULL);
    g_autofree char *highest = g_strconcat("SELECT max(rowid) FROM ", table, NULL);
    CkeSpan ids = {cke_database_integer(database, lowest, 0),
                   cke_database_integer(database, highest, -1)};
    allow_views(database, had_views);
    return ids;
}

char **cke_scan_columns(sqlite3 *database, const char *table, bool *computed)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    g_autofree char *sql = g_strdup_printf("PRAGMA table_xinfo(%s)", table);
    g_autoptr(sqlite3_stmt) statement = NULL;
    bool had_views = allow_views(database, false);
    sqlite3_prepare_v2(database, sql, -1, &statement, NULL);
    while (statement && sqlite3_step(statement) == SQLITE_ROW) {
        g_strv_builder_add(names, (const char *)sqlite3_column_text(statement, 1));
        if (computed && sqlite3_column_int(statement, 6) != 0)
            *computed = true;
    }
    allow_views(database, had_views);
    return g_strv_builder_end(names);
}

static bool run(const Cursor *cursor, const CkeSpanSet *ids, GError **error)
{
    g_autofree char *sql =
        g_strdup_printf("SELECT take_row(%s) FROM %s NOT INDEXED%s", cursor->columns, cursor->table,
                        ids ? " WHERE rowid BETWEEN ? AND ?" : "");
    g_autoptr(sqlite3_stmt) statement = NULL;
    bool succeeded =
        sqlite3_prepare_v2(cursor->scan->database, sql, -1, &statement, NULL) == SQLITE_OK;
    for (uint32_t i = 0; succeeded && i < (ids ? ids->count : 1); i++) {
        sqlite3_reset(statement);
        if (ids) {
            sqlite3_bind_int64(statement, 1, ((const CkeSpan *)ids->items)[i].first);
            sqlite3_bind_int64(statement, 2, ((const CkeSpan *)ids->items)[i].last);
        }
        succeeded = sqlite3_step(statement) == SQLITE_ROW;
    }
    if (!succeeded)
        describe(cursor, error);
    return succeeded;
}

bool cke_scan_table(CkeScan *scan, const char *table, const char *columns, GError **error)
{
    return cke_scan_rows(scan, table, columns, NULL, error);
}

bool cke_scan_rows(CkeScan *scan, const char *table, const char *columns, const CkeSpanSet *ids,
                   GError **error)
{
    if (ids && ids->count == 0)
        return true;
    sqlite3 *database = scan->database;
    bool computed = false;
    g_strfreev(cke_scan_columns(database, table, &computed));
    if (computed)
        return cke_trace_fail(
            error, CKE_TRACE_ERROR_DAMAGED,
            "%s was altered: its table %s has computed columns, which ckeprof does not "
            "run; use the original file",
            scan->path, table);
    /* Pages that point at each other can make a small file yield rows almost for ever. */
    int64_t most_rows = cke_database_size_bytes(database) / SMALLEST_ROW_BYTES;
    Cursor cursor = {scan, table, columns, .row.bad_column = -1,
                     .most_rows = MIN(most_rows, (int64_t)CKE_ROW_LIMIT)};
    const int flags = SQLITE_UTF8 | SQLITE_DIRECTONLY;
    sqlite3_create_function(database, "take_row", -1, flags, &cursor, NULL, take_row, end_rows);

    bool had_views = allow_views(database, false);
    bool succeeded = run(&cursor, ids, error);
    allow_views(database, had_views);
    sqlite3_create_function(database, "take_row", -1, flags, NULL, NULL, NULL, NULL);
    return succeeded;
}
