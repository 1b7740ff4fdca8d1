#include "schema/inserter.h"

#include "schema/destination.h"
#include "schema/limits.h"

#include <string.h>

#define BATCH_ROWS 64
/* Preparing the statement for a whole batch pays only in a table of more batches than this. */
#define BATCHES_TO_PREPARE 8

/* The rows that wait for one table. */
typedef struct {
    const char *table;
    const char *clause;
    int columns;
    int64_t *values;
    int value_count;
    int full_count;
    sqlite3_stmt *insert_one;
    sqlite3_stmt *insert_all;
} Batch;

static void clear_batch(void *data)
{
    Batch *batch = data;
    sqlite3_finalize(batch->insert_one);
    sqlite3_finalize(batch->insert_all);
    g_free(batch->values);
}

static void finalize_statement(void *statement)
{
    sqlite3_finalize(statement);
}

CkeInserter cke_inserter_begin(sqlite3 *database, const char *path)
{
    CkeInserter inserter = {database, g_strdup(path)};
    inserter.statements = g_hash_table_new_full(NULL, NULL, NULL, finalize_statement);
    inserter.batches = g_array_new(FALSE, FALSE, sizeof(Batch));
    g_array_set_clear_func(inserter.batches, clear_batch);
    return inserter;
}

void cke_inserter_clear(CkeInserter *inserter)
{
    g_array_unref(inserter->batches);
    g_hash_table_unref(inserter->statements);
    g_clear_error(&inserter->error);
    g_free(inserter->path);
}

static void fail(CkeInserter *inserter)
{
    if (!inserter->error)
        cke_destination_fail(inserter->path, sqlite3_errmsg(inserter->database), &inserter->error);
}

void cke_inserter_execute(CkeInserter *inserter, const char *sql)
{
    if (!inserter->error && sqlite3_exec(inserter->database, sql, NULL, NULL, NULL) != SQLITE_OK)
        fail(inserter);
}

static sqlite3_stmt *prepare(CkeInserter *inserter, const char *sql)
{
    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v2(inserter->database, sql, -1, &statement, NULL) != SQLITE_OK)
        fail(inserter);
    return statement;
}

static void bind_integer(sqlite3_stmt *statement, int position, int64_t value)
{
    if (value == CKE_SQL_NULL)
        sqlite3_bind_null(statement, position);
    else
        sqlite3_bind_int64(statement, position, value);
}

static void step(CkeInserter *inserter, sqlite3_stmt *statement, const int64_t *values, int count)
{
    if (inserter->error)
        return;
    for (int i = 0; i < count; i++)
        bind_integer(statement, i + 1, values[i]);
    if (sqlite3_step(statement) != SQLITE_DONE)
        fail(inserter);
    sqlite3_reset(statement);
}

static sqlite3_stmt *find_statement(CkeInserter *inserter, const char *sql)
{
    sqlite3_stmt *statement = g_hash_table_lookup(inserter->statements, sql);
    if (!statement) {
        statement = prepare(inserter, sql);
        g_hash_table_insert(inserter->statements, (void *)sql, statement);
    }
    return statement;
}

void cke_inserter_run_with_bytes(CkeInserter *inserter, const char *sql, const int64_t *integers,
                                 int integer_count, const void *bytes, size_t size)
{
    sqlite3_stmt *statement = find_statement(inserter, sql);
    sqlite3_bind_blob64(statement, integer_count + 1, bytes, size, SQLITE_TRANSIENT);
    step(inserter, statement, integers, integer_count);
}

void cke_inserter_run(CkeInserter *inserter, const char *sql, const int64_t *integers,
                      int integer_count, const char *const *texts)
{
    sqlite3_stmt *statement = find_statement(inserter, sql);
    for (int i = integer_count; i < sqlite3_bind_parameter_count(statement); i++) {
        const char *text = texts[i - integer_count];
        size_t length = text ? strlen(text) : 0;
        inserter->cut_text = inserter->cut_text || length > CKE_TEXT_LIMIT_BYTES;
        sqlite3_bind_text(statement, i + 1, text, (int)MIN(length, CKE_TEXT_LIMIT_BYTES),
                          SQLITE_TRANSIENT);
    }
    step(inserter, statement, integers, integer_count);
}

static sqlite3_stmt *prepare_insert(CkeInserter *inserter, const Batch *batch, int rows)
{
    /* OR FAIL spares SQLite a statement journal for each batch. */
    g_autoptr(GString) sql = g_string_new(NULL);
    g_string_printf(sql, "INSERT OR FAIL INTO %s VALUES ", batch->table);
    for (int row = 0; row < rows; row++) {
        g_string_append(sql, row ? ",(?" : "(?");
        for (int column = 1; column < batch->columns; column++)
            g_string_append(sql, ",?");
        g_string_append_c(sql, ')');
    }
    g_string_append(sql, batch->clause);
    return prepare(inserter, sql->str);
}

static Batch *find_batch(CkeInserter *inserter, const char *table, const char *clause, int columns)
{
    GArray *batches = inserter->batches;
    guint index = 0;
    while (index < batches->len && g_array_index(batches, Batch, index).table != table)
        index++;
    if (index == batches->len) {
        Batch batch = {table, clause, columns, g_new(int64_t, columns * BATCH_ROWS)};
        g_array_append_val(batches, batch);
    }
    return &g_array_index(batches, Batch, index);
}

static void insert_singly(CkeInserter *inserter, Batch *batch)
{
    if (!batch->insert_one)
        batch->insert_one = prepare_insert(inserter, batch, 1);
    for (int at = 0; at < batch->value_count; at += batch->columns)
        step(inserter, batch->insert_one, batch->values + at, batch->columns);
    batch->value_count = 0;
}

void cke_inserter_add(CkeInserter *inserter, const char *table, const char *clause,
                      const int64_t *values, int count)
{
    Batch *batch = find_batch(inserter, table, clause, count);
    memcpy(batch->values + batch->value_count, values, (size_t)count * sizeof *values);
    batch->value_count += count;
    if (batch->value_count < count * BATCH_ROWS)
        return;
    if (batch->full_count < BATCHES_TO_PREPARE) {
        batch->full_count++;
        insert_singly(inserter, batch);
        return;
    }
    if (!batch->insert_all)
        batch->insert_all = prepare_insert(inserter, batch, BATCH_ROWS);
    step(inserter, batch->insert_all, batch->values, batch->value_count);
    batch->value_count = 0;
}

void cke_inserter_flush(CkeInserter *inserter)
{
    for (guint index = 0; index < inserter->batches->len; index++)
        insert_singly(inserter, &g_array_index(inserter->batches, Batch, index));
}
