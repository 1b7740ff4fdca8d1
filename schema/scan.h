/* Reads every row of a table in somebody else's SQLite file, checking each value.
 *
 * Rows are handed over by an aggregate function, which costs about half of what stepping a
 * statement and fetching its columns does. */
#pragma once

#include "schema/progress.h"
#include "schema/spans.h"
#include "schema/trace.h"

#include <sqlite3.h>

typedef struct {
    sqlite3_value **values;
    int bad_column; /* the first that failed a check, or -1 */
    bool overlong;  /* it failed for the length of its text */
} CkeRow;

typedef void CkeRowReader(void *data, CkeRow *row);

/* The reading of one file, table by table. */
typedef struct {
    sqlite3 *database;
    const char *path; /* for messages */
    CkeRowReader *read;
    void *data;
    CkeProgress progress;
    int64_t rows_expected; /* in all tables, for the progress */
    int64_t rows_read;
} CkeScan;

/* Passes each row to `scan->read`, in the order of the table's key. `columns` are separated by
 * ", ". */
bool cke_scan_table(CkeScan *scan, const char *table, const char *columns, GError **error);

/* The same for the rows with those `ids`, or for all if that is NULL. */
bool cke_scan_rows(CkeScan *scan, const char *table, const char *columns, const CkeSpanSet *ids,
                   GError **error);

/* The lowest and the highest row id. The first is the higher for a table that is empty, is absent
 * or cannot be read. */
CkeSpan cke_scan_ids(sqlite3 *database, const char *table);

/* The names of a table's columns, for g_strfreev(); none when it is absent. Sets `computed`, which
 * may be NULL, if one is a generated column. */
char **cke_scan_columns(sqlite3 *database, const char *table, bool *computed);

/* 0 for a table that is absent or cannot be read. */
int64_t cke_scan_count(sqlite3 *database, const char *table);

/* On a value that is not allowed, these mark the row as bad and return 0. The scan then fails once
 * the reader returns. So a reader must ask cke_row_is_good() before it uses a value as an index. */

static inline void cke_row_reject(CkeRow *row, int column)
{
    if (row->bad_column < 0)
        row->bad_column = column;
}

static inline bool cke_row_is_good(const CkeRow *row)
{
    return row->bad_column < 0;
}

static inline bool cke_row_is_null(const CkeRow *row, int column)
{
    return sqlite3_value_type(row->values[column]) == SQLITE_NULL;
}

/* Between `least` and `most`, both included. */
static inline int64_t cke_row_integer(CkeRow *row, int column, int64_t least, int64_t most)
{
    if (sqlite3_value_type(row->values[column]) == SQLITE_INTEGER) {
        int64_t value = sqlite3_value_int64(row->values[column]);
        if (value >= least && value <= most)
            return value;
    }
    cke_row_reject(row, column);
    return 0;
}

static inline int64_t cke_row_any(CkeRow *row, int column, int64_t if_null)
{
    return cke_row_is_null(row, column) ? if_null
                                        : cke_row_integer(row, column, INT64_MIN, INT64_MAX);
}

/* 0 for NULL. */
static inline uint32_t cke_row_size(CkeRow *row, int column)
{
    return cke_row_is_null(row, column) ? 0 : (uint32_t)cke_row_integer(row, column, 0, UINT32_MAX);
}

static inline uint32_t cke_row_index(CkeRow *row, int column, uint32_t count)
{
    return (uint32_t)cke_row_integer(row, column, 0, (int64_t)count - 1);
}

static inline uint32_t cke_row_index_or_none(CkeRow *row, int column, uint32_t count)
{
    return cke_row_is_null(row, column) ? CKE_NONE : cke_row_index(row, column, count);
}

/* A start, and a duration in the next column. */
static inline CkeInterval cke_row_interval(CkeRow *row, int column)
{
    int64_t start_ns = cke_row_integer(row, column, -CKE_TIME_LIMIT_NS, CKE_TIME_LIMIT_NS);
    int64_t duration_ns = cke_row_integer(row, column + 1, 0, CKE_TIME_LIMIT_NS - start_ns);
    return (CkeInterval){start_ns, start_ns + duration_ns};
}

/* "" for NULL. Valid until the reader returns. */
const char *cke_row_text(CkeRow *row, int column);
