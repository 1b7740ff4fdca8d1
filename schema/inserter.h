/* Inserts rows into an SQLite database, many to a statement, which is several times faster than one
 * statement for each.
 *
 * The first failure is kept in `error`, and everything after it is ignored. */
#pragma once

#include <glib.h>
#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

/* The integer that is stored as NULL. */
#define CKE_SQL_NULL INT64_MIN

typedef struct {
    sqlite3 *database; /* borrowed */
    char *path;        /* for messages */
    GError *error;
    bool cut_text; /* a text was longer than CKE_TEXT_LIMIT_BYTES */
    GArray *batches;
    GHashTable *statements; /* by the address of their SQL */
} CkeInserter;

CkeInserter cke_inserter_begin(sqlite3 *database, const char *path);
void cke_inserter_clear(CkeInserter *inserter);

/* A row with an integer for each column. It may wait until the next flush. `table` is told from
 * others by its address, so it must be a literal. `clause` follows the values in the SQL. */
void cke_inserter_add(CkeInserter *inserter, const char *table, const char *clause,
                      const int64_t *values, int count);
void cke_inserter_flush(CkeInserter *inserter);

/* These run at once. The parameters of `sql`, a literal, are the integers and then the texts. */
void cke_inserter_run(CkeInserter *inserter, const char *sql, const int64_t *integers,
                      int integer_count, const char *const *texts);
void cke_inserter_run_with_bytes(CkeInserter *inserter, const char *sql, const int64_t *integers,
                                 int integer_count, const void *bytes, size_t size);
void cke_inserter_execute(CkeInserter *inserter, const char *sql);
