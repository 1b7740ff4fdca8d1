/* Rows of typed cells, and their writers. Every table that `stats` prints or the window shows is
 * one.
 *
 * A table copies its text, so it outlives the trace that it was made from. */
#pragma once

#include "analysis/times.h"
#include "report/json.h"
#include "report/text.h"

typedef enum {
    CKE_COLUMN_TEXT,
    CKE_COLUMN_NAME, /* text that is shortened for people when it is a C++ signature */
    CKE_COLUMN_INTEGER,
    CKE_COLUMN_DURATION, /* an integer of nanoseconds */
    CKE_COLUMN_PERCENT,  /* a decimal from 0 to 100 */
    CKE_COLUMN_DECIMAL,
} CkeColumnType;

typedef struct {
    const char *key;   /* in CSV and JSON, where it is part of the public contract */
    const char *title; /* for people; NULL shows the column only in CSV and JSON */
    CkeColumnType type;
    /* In a terminal that is too narrow, the columns with the highest number go first. 0 stays. */
    int spare;
} CkeColumn;

typedef struct {
    bool known; /* or else null in JSON, empty in CSV and "-" for people */
    union {
        const char *text;
        int64_t integer;
        double decimal;
    };
} CkeCell;

/* The next three give an unknown cell for NULL, CKE_UNKNOWN and NAN. */

static inline CkeCell cke_cell_text(const char *text)
{
    return (CkeCell){.known = text != NULL, .text = text};
}

static inline CkeCell cke_cell_integer(int64_t integer)
{
    return (CkeCell){.known = integer != CKE_UNKNOWN, .integer = integer};
}

static inline CkeCell cke_cell_decimal(double decimal)
{
    return (CkeCell){.known = !isnan(decimal), .decimal = decimal};
}

/* A table's columns are a list of COLUMN(key, title, type, spare, value), which these expand to its
 * header and to a row:
 *
 *     #define COLUMNS(COLUMN) COLUMN("busy_ns", "busy", DURATION, 0, queue->busy_ns)
 *     CkeTable *table = CKE_TABLE_NEW(COLUMNS, 0);
 *     CKE_TABLE_ADD(table, COLUMNS); */
#define CKE_TABLE_NEW(COLUMNS, section_columns)                                                    \
    cke_table_new((CkeColumn[]){COLUMNS(CKE_AS_COLUMN)},                                           \
                  sizeof((CkeColumn[]){COLUMNS(CKE_AS_COLUMN)}) / sizeof(CkeColumn),               \
                  section_columns)
#define CKE_TABLE_ADD(table, COLUMNS) cke_table_add_row(table, (CkeCell[]){COLUMNS(CKE_AS_CELL)})

#define CKE_AS_COLUMN(key, title, type, spare, value) {key, title, CKE_COLUMN_##type, spare},
#define CKE_AS_CELL(key, title, type, spare, value) CKE_CELL_OF_##type(value),
#define CKE_CELL_OF_TEXT cke_cell_text
#define CKE_CELL_OF_NAME cke_cell_text
#define CKE_CELL_OF_INTEGER cke_cell_integer
#define CKE_CELL_OF_DURATION cke_cell_integer
#define CKE_CELL_OF_PERCENT cke_cell_decimal
#define CKE_CELL_OF_DECIMAL cke_cell_decimal

typedef struct {
    CkeColumn *columns;
    size_t column_count;
    /* Neighbouring rows that agree in this many leading columns form a section, such as a device's.
     */
    size_t section_columns;
    size_t row_count;
    size_t capacity;
    CkeCell *cells;
    GStringChunk *text;
    const char *refusal; /* why it has no rows, where they would pass a limit; or NULL */
} CkeTable;

/* The keys and titles must be static. */
CkeTable *cke_table_new(const CkeColumn *columns, size_t column_count, size_t section_columns);
void cke_table_free(CkeTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkeTable, cke_table_free)

/* Drops its rows, and takes no more. `why` must be static, and names the way out. */
void cke_table_refuse(CkeTable *table, const char *why);

/* `cells` holds one for each column. */
void cke_table_add_row(CkeTable *table, const CkeCell *cells);

static inline const CkeCell *cke_table_row(const CkeTable *table, size_t row)
{
    return table->cells + row * table->column_count;
}

/* The place of a column that the table must have. */
size_t cke_table_column(const CkeTable *table, const char *key);

/* Adds `table` to `*all`, which starts as NULL, behind a first column "file", or "trace" if the
 * table has a "file" of its own. */
void cke_table_gather(CkeTable **all, const CkeTable *table, const char *file);

/* Stable, with unknown cells last. */
void cke_table_sort(CkeTable *table, size_t column, bool descending);

/* Keeps the first `limit` rows of each section, and returns how many it dropped. */
size_t cke_table_keep_top(CkeTable *table, size_t limit);

bool cke_table_starts_section(const CkeTable *table, size_t row);

bool cke_column_is_text(const CkeColumn *column);

/* A new printable string, as people read the cell. */
char *cke_table_cell_text(const CkeTable *table, size_t row, size_t column);

/* A new table from the text of each NAME cell, by its address, to what people read: the function
 * alone, unless another has the same. */
GHashTable *cke_table_shorten_names(const CkeTable *table);

/* Aligned under the titles and fitted to the terminal, without the columns that are all unknown. */
void cke_table_append_text(const CkeTable *table, GString *out, CkeTerminal terminal);
void cke_table_write_csv(const CkeTable *table, FILE *stream);

/* An array of objects. */
void cke_table_write_json(const CkeTable *table, CkeJson *json, const char *key);

/* One row, as members of the open object. */
void cke_table_write_members(const CkeTable *table, size_t row, CkeJson *json);
