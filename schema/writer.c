#include "schema/writer.h"

#include "schema/database.h"
#include "schema/format.h"
#include "schema/limits.h"

#include <string.h>

/* Forgetting what was interned bounds memory. The loader merges the duplicates that result. */
#define INTERNED_LIMIT (1 << 17)

/* One statement for many rows is several times faster than one each. */
#define BATCH_ROWS 64
#define MOST_COLUMNS 17

#define SQL_NULL INT64_MIN

typedef enum {
    TABLE_SHAPE,
    TABLE_THREAD,
    TABLE_OPERATION,
    TABLE_BLOCK,
    TABLE_CALL,
    TABLE_RANGE,
    TABLE_SYNC,
    TABLE_OVERHEAD,
    TABLE_COUNT,
} Table;

/* The tables that hold only integers. */
static const struct {
    const char *name;
    int columns;
    const char *on_conflict;
} tables[TABLE_COUNT] = {
    [TABLE_SHAPE] = {"shape", 17, ""},
    [TABLE_THREAD] = {"thread", 3, ""},
    [TABLE_OPERATION] = {"operation", 7, ""},
    [TABLE_BLOCK] = {"block", 5, ""},
    [TABLE_CALL] = {"call", 6,
                    " ON CONFLICT (id) DO UPDATE SET (name, thread, start_ns, duration_ns, flags) ="
                    " (excluded.name, excluded.thread, excluded.start_ns, excluded.duration_ns,"
                    " excluded.flags) WHERE excluded.duration_ns > duration_ns"},
    [TABLE_RANGE] = {"host_range", 5, ""},
    [TABLE_SYNC] = {"sync", 5, ""},
    [TABLE_OVERHEAD] = {"overhead", 5, ""},
};

typedef struct {
    sqlite3_stmt *insert_one;
    sqlite3_stmt *insert_batch;
    int64_t values[BATCH_ROWS * MOST_COLUMNS];
    int value_count;
} Batch;

struct CkeWriter {
    char *path;
    sqlite3 *database;
    GError *error;
    bool cut_text;
    bool cut_short;
    Batch batches[TABLE_COUNT];
    GHashTable *statements; /* by the address of their SQL */
    GHashTable *strings;
    GHashTable *shapes;
    uint32_t string_count;
    uint32_t shape_count;
    uint32_t process_count;
    uint32_t thread_count;
    uint32_t queue_count;
    uint32_t operation_count;
};

static void fail(CkeWriter *writer)
{
    if (!writer->error)
        g_set_error(&writer->error, CKE_TRACE_ERROR, CKE_TRACE_ERROR_IO, "cannot write %s: %s",
                    writer->path, sqlite3_errmsg(writer->database));
}

static void execute(CkeWriter *writer, const char *sql)
{
    if (!writer->error && sqlite3_exec(writer->database, sql, NULL, NULL, NULL) != SQLITE_OK)
        fail(writer);
}

static sqlite3_stmt *prepare(CkeWriter *writer, const char *sql)
{
    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v2(writer->database, sql, -1, &statement, NULL) != SQLITE_OK)
        fail(writer);
    return statement;
}

static void bind_integer(sqlite3_stmt *statement, int position, int64_t value)
{
    if (value == SQL_NULL)
        sqlite3_bind_null(statement, position);
    else
        sqlite3_bind_int64(statement, position, value);
}

static void step(CkeWriter *writer, sqlite3_stmt *statement, const int64_t *values, int count)
{
    if (writer->error)
        return;
    for (int i = 0; i < count; i++)
        bind_integer(statement, i + 1, values[i]);
    if (sqlite3_step(statement) != SQLITE_DONE)
        fail(writer);
    sqlite3_reset(statement);
}

/* The statement's parameters are the integers, then the texts. */
static void insert_with_text(CkeWriter *writer, const char *sql, const int64_t *integers,
                             int integer_count, const char *const *texts)
{
    sqlite3_stmt *statement = g_hash_table_lookup(writer->statements, sql);
    if (!statement) {
        statement = prepare(writer, sql);
        g_hash_table_insert(writer->statements, (void *)sql, statement);
    }
    for (int i = integer_count; i < sqlite3_bind_parameter_count(statement); i++) {
        const char *text = texts[i - integer_count];
        size_t length = text ? strlen(text) : 0;
        writer->cut_text = writer->cut_text || length > CKE_TEXT_LIMIT_BYTES;
        sqlite3_bind_text(statement, i + 1, text, (int)MIN(length, CKE_TEXT_LIMIT_BYTES),
                          SQLITE_TRANSIENT);
    }
    step(writer, statement, integers, integer_count);
}

static sqlite3_stmt *prepare_insert(CkeWriter *writer, Table table, int rows)
{
    /* OR FAIL spares SQLite a statement journal for each batch. */
    g_autoptr(GString) sql = g_string_new(NULL);
    g_string_printf(sql, "INSERT OR FAIL INTO %s VALUES ", tables[table].name);
    for (int row = 0; row < rows; row++) {
        g_string_append(sql, row ? ",(?" : "(?");
        for (int column = 1; column < tables[table].columns; column++)
            g_string_append(sql, ",?");
        g_string_append_c(sql, ')');
    }
    g_string_append(sql, tables[table].on_conflict);
    return prepare(writer, sql->str);
}

static void insert(CkeWriter *writer, Table table, const int64_t *values)
{
    Batch *batch = &writer->batches[table];
    int columns = tables[table].columns;
    memcpy(batch->values + batch->value_count, values, (size_t)columns * sizeof *values);
    batch->value_count += columns;
    if (batch->value_count < columns * BATCH_ROWS)
        return;
    if (!batch->insert_batch)
        batch->insert_batch = prepare_insert(writer, table, BATCH_ROWS);
    step(writer, batch->insert_batch, batch->values, batch->value_count);
    batch->value_count = 0;
}

static void flush_batches(CkeWriter *writer)
{
    if (writer->cut_text)
        cke_writer_add_notice(
            writer, &(CkeNotice){"limit", NULL, "Names and other texts were cut to 1 MiB."});
    for (Table table = 0; table < TABLE_COUNT; table++) {
        Batch *batch = &writer->batches[table];
        if (!batch->insert_one && batch->value_count > 0)
            batch->insert_one = prepare_insert(writer, table, 1);
        for (int at = 0; at < batch->value_count; at += tables[table].columns)
            step(writer, batch->insert_one, batch->values + at, tables[table].columns);
        batch->value_count = 0;
    }
}

static bool succeeded(const CkeWriter *writer, GError **error)
{
    if (writer->error)
        g_propagate_error(error, g_error_copy(writer->error));
    return !writer->error;
}

static void finalize_statement(void *statement)
{
    sqlite3_finalize(statement);
}

static CkeWriter *writer_new(const char *path, sqlite3 *database)
{
    CkeWriter *writer = g_new0(CkeWriter, 1);
    writer->path = g_strdup(path);
    writer->database = database;
    writer->statements = g_hash_table_new_full(NULL, NULL, NULL, finalize_statement);
    writer->strings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    writer->shapes = g_hash_table_new_full(cke_shape_hash, cke_shape_equal, g_free, NULL);
    execute(writer, "BEGIN");
    cke_writer_set_meta(writer, "complete", "0");
    cke_writer_set_meta(writer, "ckeprof_version", CKE_VERSION);
    return writer;
}

CkeWriter *cke_writer_create(const char *path, bool replace, GError **error)
{
    sqlite3 *database = cke_database_create(path, replace, error);
    if (!database)
        return NULL;
    g_autoptr(CkeWriter) writer = writer_new(path, database);
    return cke_writer_commit(writer, error) ? g_steal_pointer(&writer) : NULL;
}

CkeWriter *cke_writer_create_in_memory(void)
{
    return writer_new("a trace in memory", cke_database_create_in_memory());
}

void cke_writer_free(CkeWriter *writer)
{
    if (!writer)
        return;
    for (Table table = 0; table < TABLE_COUNT; table++) {
        sqlite3_finalize(writer->batches[table].insert_one);
        sqlite3_finalize(writer->batches[table].insert_batch);
    }
    g_hash_table_unref(writer->statements);
    g_hash_table_unref(writer->strings);
    g_hash_table_unref(writer->shapes);
    cke_database_close_written(writer->database);
    g_clear_error(&writer->error);
    g_free(writer->path);
    g_free(writer);
}

bool cke_writer_commit(CkeWriter *writer, GError **error)
{
    flush_batches(writer);
    execute(writer, "COMMIT; BEGIN");
    return succeeded(writer, error);
}

bool cke_writer_finish(CkeWriter *writer, GError **error)
{
    flush_batches(writer);
    cke_writer_set_meta(writer, "complete", writer->cut_short ? "0" : "1");
    execute(writer, "COMMIT; PRAGMA wal_checkpoint(TRUNCATE)");
    return succeeded(writer, error);
}

void cke_writer_mark_cut_short(CkeWriter *writer)
{
    writer->cut_short = true;
}

sqlite3 *cke_writer_database(CkeWriter *writer)
{
    flush_batches(writer);
    return writer->database;
}

static int64_t unless_zero(int64_t value)
{
    return value == 0 ? SQL_NULL : value;
}

static int64_t unless_none(uint32_t index)
{
    return index == CKE_NONE ? SQL_NULL : (int64_t)index;
}

static int64_t unless_no_id(int64_t id)
{
    return id == CKE_NO_ID ? SQL_NULL : id;
}

static const char *unless_empty(const char *text)
{
    return text && *text ? text : NULL;
}

static bool check_times(CkeWriter *writer, int64_t start_ns, int64_t end_ns, const char *reason)
{
    if (start_ns <= end_ns && start_ns >= -CKE_TIME_LIMIT_NS && end_ns <= CKE_TIME_LIMIT_NS)
        return true;
    cke_writer_add_loss(writer, reason, 1);
    return false;
}

void cke_writer_set_meta(CkeWriter *writer, const char *key, const char *value)
{
    insert_with_text(writer, "REPLACE INTO meta VALUES (?, ?)", NULL, 0,
                     (const char *[]){key, value});
}

void cke_writer_add_loss(CkeWriter *writer, const char *reason, int64_t count)
{
    if (count > 0)
        insert_with_text(writer,
                         "INSERT INTO loss (count, reason) VALUES (?, ?)"
                         " ON CONFLICT (reason) DO UPDATE SET count = count + excluded.count",
                         &count, 1, &reason);
}

void cke_writer_add_notice(CkeWriter *writer, const CkeNotice *notice)
{
    const char *texts[] = {notice->topic, notice->subject ? notice->subject : "", notice->message};
    insert_with_text(writer, "INSERT OR IGNORE INTO notice VALUES (?, ?, ?)", NULL, 0, texts);
}

static void remember(GHashTable *interned, void *key, uint32_t id)
{
    if (g_hash_table_size(interned) >= INTERNED_LIMIT)
        g_hash_table_remove_all(interned);
    g_hash_table_insert(interned, key, GUINT_TO_POINTER(id));
}

uint32_t cke_writer_add_string(CkeWriter *writer, const char *text)
{
    text = text ? text : "";
    void *known = NULL;
    if (g_hash_table_lookup_extended(writer->strings, text, NULL, &known))
        return GPOINTER_TO_UINT(known);
    int64_t id = writer->string_count++;
    remember(writer->strings, g_strdup(text), (uint32_t)id);
    insert_with_text(writer, "INSERT INTO string VALUES (?, ?)", &id, 1, &text);
    return (uint32_t)id;
}

uint32_t cke_writer_add_shape(CkeWriter *writer, const CkeShape *shape)
{
    void *known = NULL;
    if (g_hash_table_lookup_extended(writer->shapes, shape, NULL, &known))
        return GPOINTER_TO_UINT(known);
    uint32_t id = writer->shape_count++;
    remember(writer->shapes, g_memdup2(shape, sizeof *shape), id);

    /* No shared memory is a fact only where the source reports resources at all. */
    bool has_resources = shape->registers || shape->shared_bytes;
    int64_t values[] = {
        id,
        shape->kind,
        shape->name,
        unless_zero(shape->grid[0]),
        unless_zero(shape->grid[1]),
        unless_zero(shape->grid[2]),
        unless_zero(shape->block[0]),
        unless_zero(shape->block[1]),
        unless_zero(shape->block[2]),
        unless_zero(shape->registers),
        has_resources ? (int64_t)shape->shared_bytes : SQL_NULL,
        unless_zero(shape->shared_carveout_bytes),
        unless_zero(shape->cluster_blocks),
        unless_zero(MAX(shape->bytes, 0)),
        shape->source_memory < CKE_MEMORY_COUNT ? shape->source_memory : CKE_MEMORY_UNKNOWN,
        shape->target_memory < CKE_MEMORY_COUNT ? shape->target_memory : CKE_MEMORY_UNKNOWN,
        shape->flags,
    };
    insert(writer, TABLE_SHAPE, values);
    return id;
}

void cke_writer_set_device(CkeWriter *writer, const CkeDevice *device)
{
    int64_t integers[] = {
        device->id,
        device->flags,
        unless_zero(device->sm_count <= CKE_SM_LIMIT ? device->sm_count : 0),
        unless_zero(device->compute_major),
        device->compute_major ? (int64_t)device->compute_minor : SQL_NULL,
        unless_zero(device->warp_size),
        unless_zero(device->threads_per_sm),
        unless_zero(device->blocks_per_sm),
        unless_zero(device->registers_per_sm),
        unless_zero(device->shared_bytes_per_sm),
        unless_zero(device->copy_engines),
    };
    const char *texts[] = {unless_empty(device->name), unless_empty(device->api),
                           unless_empty(device->host), unless_empty(device->vendor),
                           unless_empty(device->identity)};
    insert_with_text(writer,
                     "REPLACE INTO device (id, flags, sm_count, compute_major, compute_minor,"
                     " warp_size, threads_per_sm, blocks_per_sm, registers_per_sm,"
                     " shared_bytes_per_sm, copy_engines, name, api, host, vendor, identity)"
                     " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                     integers, G_N_ELEMENTS(integers), texts);
}

uint32_t cke_writer_add_process(CkeWriter *writer, const CkeProcess *process)
{
    uint32_t id = writer->process_count++;
    const char *texts[] = {unless_empty(process->name), unless_empty(process->environment)};
    insert_with_text(writer, "INSERT INTO process VALUES (?, ?, ?, ?)",
                     (int64_t[]){id, unless_zero(process->pid)}, 2, texts);
    return id;
}

uint32_t cke_writer_add_thread(CkeWriter *writer, const CkeThread *thread)
{
    uint32_t id = writer->thread_count++;
    insert(writer, TABLE_THREAD, (int64_t[]){id, thread->process, unless_zero(thread->tid)});
    return id;
}

uint32_t cke_writer_add_queue(CkeWriter *writer, const CkeQueue *queue)
{
    uint32_t id = writer->queue_count++;
    cke_writer_update_queue(writer, id, queue);
    return id;
}

void cke_writer_update_queue(CkeWriter *writer, uint32_t id, const CkeQueue *queue)
{
    int64_t integers[] = {
        id,
        queue->device,
        queue->process,
        queue->context,
        queue->flags,
        queue->flags & CKE_QUEUE_HAS_PRIORITY ? (int64_t)queue->priority : SQL_NULL,
        unless_zero(queue->partition_sms),
    };
    const char *texts[] = {unless_empty(queue->name), unless_empty(queue->partition)};
    insert_with_text(writer,
                     "REPLACE INTO queue (id, device, process, context, flags, priority,"
                     " partition_sms, name, partition) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                     integers, G_N_ELEMENTS(integers), texts);
}

uint32_t cke_writer_add_operation(CkeWriter *writer, const CkeOperation *operation, int64_t call)
{
    if (!check_times(writer, operation->start_ns, operation->end_ns,
                     "operations with impossible timestamps"))
        return CKE_NONE;
    uint32_t id = writer->operation_count++;
    /* Left to itself SQLite takes the same id, and appends without a search. */
    insert(writer, TABLE_OPERATION,
           (int64_t[]){id == 0 ? 0 : SQL_NULL, operation->queue, operation->shape,
                       operation->start_ns, operation->end_ns - operation->start_ns,
                       unless_no_id(call), unless_none(operation->channel)});
    return id;
}

void cke_writer_add_block(CkeWriter *writer, const CkeBlock *block)
{
    if (block->operation >= writer->operation_count || block->sm >= CKE_SM_LIMIT)
        cke_writer_add_loss(writer, "blocks of an unknown kernel or SM", 1);
    else if (check_times(writer, block->start_ns, block->end_ns,
                         "blocks with impossible timestamps"))
        insert(writer, TABLE_BLOCK,
               (int64_t[]){block->operation, block->block, block->sm, block->start_ns,
                           block->end_ns - block->start_ns});
}

void cke_writer_add_call(CkeWriter *writer, int64_t id, const CkeCall *call)
{
    if (check_times(writer, call->start_ns, call->end_ns, "calls with impossible timestamps"))
        insert(writer, TABLE_CALL,
               (int64_t[]){id, call->name, call->thread, call->start_ns,
                           call->end_ns - call->start_ns, call->flags});
}

void cke_writer_add_range(CkeWriter *writer, const CkeRange *range)
{
    if (check_times(writer, range->start_ns, range->end_ns, "ranges with impossible timestamps"))
        insert(writer, TABLE_RANGE,
               (int64_t[]){SQL_NULL, range->name, range->thread, range->start_ns,
                           range->end_ns - range->start_ns});
}

void cke_writer_add_sync(CkeWriter *writer, const CkeSyncRow *sync)
{
    insert(writer, TABLE_SYNC,
           (int64_t[]){sync->kind, sync->call, unless_none(sync->queue), unless_no_id(sync->target),
                       unless_no_id(sync->event)});
}

void cke_writer_add_overhead(CkeWriter *writer, const CkeOverhead *overhead, int64_t call)
{
    if (check_times(writer, overhead->start_ns, overhead->end_ns,
                    "overhead records with impossible timestamps"))
        insert(writer, TABLE_OVERHEAD,
               (int64_t[]){overhead->kind, unless_no_id(call), unless_none(overhead->thread),
                           overhead->start_ns, overhead->end_ns - overhead->start_ns});
}
