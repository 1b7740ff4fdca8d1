#include "schema/writer.h"

#include "schema/database.h"
#include "schema/indexer.h"
#include "schema/limits.h"
#include "schema/names.h"

#include <unistd.h>

/* Beyond this many strings or shapes, the writer forgets which it has written, to bound its memory.
 * Some are then written twice, and the loader merges them. */
#define INTERNED_LIMIT (1 << 17)

/* A row of a table that has only integers, in the order of its columns in tables.sql. */
#define INSERT(writer, table, ...)                                                                 \
    cke_inserter_add(&(writer)->inserter, table, "", (int64_t[]){__VA_ARGS__},                     \
                     sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t))

struct CkeWriter {
    CkeInserter inserter;
    CkeIndexer indexer;
    bool cut_short;
    bool has_remarks;
    GHashTable *strings;
    GHashTable *shapes;
    GHashTable *frames;      /* by their bytes */
    GHashTable *stacks;      /* by frame and caller */
    GHashTable *call_names;  /* that have a row in `role` */
    GHashTable *buffers;     /* by their bytes */
    GHashTable *access_sets; /* by their flags and accesses */
    uint32_t allocation_count;
    uint32_t buffer_count;
    uint32_t access_set_count;
    uint32_t frame_count;
    uint32_t stack_count;
    uint32_t string_count;
    uint32_t shape_count;
    uint32_t process_count;
    uint32_t thread_count;
    uint32_t queue_count;
    uint32_t operation_count;
    int64_t highest_call;
};

static void flush(CkeWriter *writer)
{
    if (writer->inserter.cut_text)
        cke_writer_add_notice(
            writer, &(CkeNotice){"limit", NULL, "Names and other texts were cut to 1 MiB."});
    cke_indexer_flush(&writer->indexer);
    cke_inserter_flush(&writer->inserter);
}

static bool succeeded(const CkeWriter *writer, GError **error)
{
    if (writer->inserter.error)
        g_propagate_error(error, g_error_copy(writer->inserter.error));
    return !writer->inserter.error;
}

static guint hash_stack(const void *key)
{
    return (guint)(GPOINTER_TO_SIZE(key) * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

static void role_of(sqlite3_context *context, G_GNUC_UNUSED int count, sqlite3_value **name)
{
    const char *text = (const char *)sqlite3_value_text(*name);
    sqlite3_result_text(context, cke_names_role_of(text ? text : ""), -1, SQLITE_STATIC);
}

static GHashTable *new_table_by_bytes(void)
{
    return g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
}

static CkeWriter *writer_new(const char *path, sqlite3 *database)
{
    CkeWriter *writer = g_new0(CkeWriter, 1);
    writer->inserter = cke_inserter_begin(database, path);
    writer->indexer = cke_indexer_begin(&writer->inserter);
    writer->strings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    writer->shapes = g_hash_table_new_full(cke_shape_hash, cke_shape_equal, g_free, NULL);
    writer->frames = new_table_by_bytes();
    writer->buffers = new_table_by_bytes();
    writer->access_sets = new_table_by_bytes();
    sqlite3_create_function(database, "role_of", 1, SQLITE_UTF8, NULL, role_of, NULL, NULL);
    writer->call_names = g_hash_table_new(NULL, NULL);
    writer->stacks = g_hash_table_new(hash_stack, NULL);
    cke_inserter_execute(&writer->inserter, "BEGIN");
    cke_writer_set_meta(writer, "complete", "0");
    cke_writer_set_meta(writer, "ckeprof_version", CKE_VERSION);
    return writer;
}

CkeWriter *cke_writer_create(const char *path, bool replace, GError **error)
{
    sqlite3 *database = cke_database_create(path, replace, error);
    if (!database)
        return NULL;
    CkeWriter *writer = writer_new(path, database);
    if (cke_writer_commit(writer, error))
        return writer;
    cke_writer_free(writer);
    unlink(path);
    cke_database_remove_side_files(path);
    return NULL;
}

CkeWriter *cke_writer_create_in_memory(void)
{
    return writer_new("a trace in memory", cke_database_create_in_memory());
}

void cke_writer_free(CkeWriter *writer)
{
    if (!writer)
        return;
    cke_indexer_clear(&writer->indexer);
    cke_inserter_clear(&writer->inserter);
    g_hash_table_unref(writer->strings);
    g_hash_table_unref(writer->shapes);
    g_hash_table_unref(writer->frames);
    g_hash_table_unref(writer->buffers);
    g_hash_table_unref(writer->access_sets);
    g_hash_table_unref(writer->stacks);
    g_hash_table_unref(writer->call_names);
    cke_database_close_written(writer->inserter.database);
    g_free(writer);
}

bool cke_writer_commit(CkeWriter *writer, GError **error)
{
    flush(writer);
    cke_inserter_execute(&writer->inserter, "COMMIT; BEGIN");
    return succeeded(writer, error);
}

bool cke_writer_finish(CkeWriter *writer, GError **error)
{
    flush(writer);
    cke_indexer_finish(&writer->indexer);
    cke_writer_mark_whole(writer, true);
    cke_inserter_execute(&writer->inserter, "COMMIT; PRAGMA wal_checkpoint(TRUNCATE)");
    return succeeded(writer, error);
}

void cke_writer_abandon(CkeWriter *writer, const GError *why)
{
    if (!writer->inserter.error)
        writer->inserter.error = g_error_copy(why);
    sqlite3_db_config(writer->inserter.database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
}

void cke_writer_mark_cut_short(CkeWriter *writer)
{
    writer->cut_short = true;
}

void cke_writer_mark_whole(CkeWriter *writer, bool is_whole)
{
    cke_writer_set_meta(writer, "complete", is_whole && !writer->cut_short ? "1" : "0");
}

sqlite3 *cke_writer_database(CkeWriter *writer)
{
    flush(writer);
    return writer->inserter.database;
}

static int64_t unless_zero(int64_t value)
{
    return value == 0 ? CKE_SQL_NULL : value;
}

static int64_t unless_none(uint32_t index)
{
    return index == CKE_NONE ? CKE_SQL_NULL : (int64_t)index;
}

static int64_t unless_no_id(int64_t id)
{
    return id == CKE_NO_ID ? CKE_SQL_NULL : id;
}

/* A row that the loader would refuse is counted as lost, and not written. */
static bool check_times(CkeWriter *writer, int64_t start_ns, int64_t end_ns, const char *reason)
{
    if (start_ns <= end_ns && start_ns >= -CKE_TIME_LIMIT_NS && end_ns <= CKE_TIME_LIMIT_NS)
        return true;
    cke_writer_add_loss(writer, reason, 1);
    return false;
}

void cke_writer_set_meta(CkeWriter *writer, const char *key, const char *value)
{
    cke_inserter_run(&writer->inserter, "REPLACE INTO meta VALUES (?, ?)", NULL, 0,
                     (const char *[]){key, value});
}

void cke_writer_add_loss(CkeWriter *writer, const char *reason, int64_t count)
{
    writer->has_remarks |= count > 0;
    if (count > 0)
        cke_inserter_run(&writer->inserter,
                         "INSERT INTO loss (count, reason) VALUES (?, ?)"
                         " ON CONFLICT (reason) DO UPDATE SET count = count + excluded.count",
                         &count, 1, &reason);
}

void cke_writer_add_notice(CkeWriter *writer, const CkeNotice *notice)
{
    writer->has_remarks = true;
    const char *texts[] = {notice->topic, notice->subject ? notice->subject : "", notice->message};
    cke_inserter_run(&writer->inserter, "INSERT OR IGNORE INTO notice VALUES (?, ?, ?)", NULL, 0,
                     texts);
}

bool cke_writer_has_remarks(const CkeWriter *writer)
{
    return writer->has_remarks;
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
    cke_inserter_run(&writer->inserter, "INSERT INTO string VALUES (?, ?)", &id, 1, &text);
    return (uint32_t)id;
}

uint32_t cke_writer_add_shape(CkeWriter *writer, const CkeShape *shape)
{
    void *known = NULL;
    if (g_hash_table_lookup_extended(writer->shapes, shape, NULL, &known))
        return GPOINTER_TO_UINT(known);
    uint32_t id = writer->shape_count++;
    remember(writer->shapes, g_memdup2(shape, sizeof *shape), id);

    /* 0 bytes of shared memory mean "unknown" unless the source reports registers too. */
    bool has_resources = shape->registers || shape->shared_bytes;
    bool is_global = shape->global[0] > 0;
    int64_t values[] = {
        id,
        shape->kind,
        shape->name,
        unless_zero(is_global ? shape->global[0] : shape->grid[0]),
        unless_zero(is_global ? shape->global[1] : shape->grid[1]),
        unless_zero(is_global ? shape->global[2] : shape->grid[2]),
        unless_zero(shape->block[0]),
        unless_zero(shape->block[1]),
        unless_zero(shape->block[2]),
        unless_zero(shape->registers),
        has_resources ? (int64_t)shape->shared_bytes : CKE_SQL_NULL,
        unless_zero(shape->shared_carveout_bytes),
        unless_zero(shape->cluster_blocks),
        unless_zero(MAX(shape->bytes, 0)),
        shape->source_memory < CKE_MEMORY_COUNT ? shape->source_memory : CKE_MEMORY_UNKNOWN,
        shape->target_memory < CKE_MEMORY_COUNT ? shape->target_memory : CKE_MEMORY_UNKNOWN,
        shape->flags | (is_global ? CKE_SHAPE_GLOBAL_SIZE : 0),
    };
    cke_inserter_add(&writer->inserter, "shape", "", values, G_N_ELEMENTS(values));
    return id;
}

uint32_t cke_writer_add_frame(CkeWriter *writer, const CkeFrame *frame)
{
    g_autoptr(GBytes) key = g_bytes_new(frame, sizeof *frame);
    void *known = NULL;
    if (g_hash_table_lookup_extended(writer->frames, key, NULL, &known))
        return GPOINTER_TO_UINT(known);
    uint32_t id = writer->frame_count++;
    remember(writer->frames, g_steal_pointer(&key), id);
    INSERT(writer, "frame", id, frame->language, frame->function, frame->file,
           unless_zero(frame->line), frame->module, frame->flags, unless_zero(frame->digest),
           unless_zero(frame->first_line),
           frame->context ? (int64_t)frame->context - 1 : CKE_SQL_NULL);
    return id;
}

uint32_t cke_writer_add_stack(CkeWriter *writer, uint32_t frame, uint32_t caller)
{
    void *key = GSIZE_TO_POINTER((uint64_t)caller << 32 | frame);
    uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(writer->stacks, key));
    if (id != CKE_NO_STACK)
        return id;
    if (writer->stack_count + 1 == CKE_STACK_LIMIT) {
        cke_writer_add_notice(
            writer,
            &(CkeNotice){
                "limit", NULL,
                "The program had too many different stacks, so some lack their innermost frames."});
        return caller;
    }
    id = ++writer->stack_count;
    remember(writer->stacks, key, id);
    INSERT(writer, "stack", id, frame, unless_zero(caller));
    return id;
}

uint32_t cke_writer_add_allocation(CkeWriter *writer)
{
    return writer->allocation_count++;
}

uint32_t cke_writer_add_buffer(CkeWriter *writer, const CkeBuffer *buffer)
{
    g_autoptr(GBytes) key = g_bytes_new(buffer, sizeof *buffer);
    void *known = NULL;
    if (g_hash_table_lookup_extended(writer->buffers, key, NULL, &known))
        return GPOINTER_TO_UINT(known);
    uint32_t id = writer->buffer_count++;
    remember(writer->buffers, g_steal_pointer(&key), id);
    INSERT(writer, "buffer", id, buffer->allocation, buffer->allocation_bytes, buffer->offset,
           unless_zero(buffer->bytes), buffer->flags);
    return id;
}

/* Leaves each buffer once, where it first stood, and returns their count. */
static size_t merge_accesses(CkeAccess *accesses, size_t count)
{
    g_autoptr(GHashTable) firsts = g_hash_table_new(NULL, NULL);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        void *key = GUINT_TO_POINTER(accesses[i].buffer);
        CkeAccess *first = g_hash_table_lookup(firsts, key);
        if (first) {
            first->mode = MAX(first->mode, accesses[i].mode);
        } else {
            accesses[kept] = accesses[i];
            g_hash_table_insert(firsts, key, &accesses[kept++]);
        }
    }
    return kept;
}

uint32_t cke_writer_add_accesses(CkeWriter *writer, CkeAccess *accesses, size_t count,
                                 uint32_t flags)
{
    if (count == 0)
        return CKE_NO_ACCESSES;
    count = merge_accesses(accesses, count);
    GByteArray *bytes = g_byte_array_append(g_byte_array_new(), (guint8 *)&flags, sizeof flags);
    g_byte_array_append(bytes, (guint8 *)accesses, (guint)(count * sizeof *accesses));
    g_autoptr(GBytes) key = g_byte_array_free_to_bytes(bytes);
    uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(writer->access_sets, key));
    if (id != CKE_NO_ACCESSES)
        return id;
    if (writer->access_set_count + 1 == CKE_ACCESS_SET_LIMIT) {
        cke_writer_add_notice(writer, &(CkeNotice){CKE_TOPIC_DEPENDENCIES, NULL,
                                                   "There were too many different sets of buffers, "
                                                   "so some operations have none."});
        return CKE_NO_ACCESSES;
    }
    id = ++writer->access_set_count;
    remember(writer->access_sets, g_steal_pointer(&key), id);
    INSERT(writer, "access_set", id, flags);
    for (size_t i = 0; i < count; i++)
        INSERT(writer, "access", id, accesses[i].buffer, accesses[i].mode, (int64_t)i);
    return id;
}

void cke_writer_set_device(CkeWriter *writer, const CkeDevice *device)
{
    int64_t integers[] = {
        device->id,
        device->flags,
        unless_zero(device->sm_count <= CKE_SM_LIMIT ? device->sm_count : 0),
        unless_zero(device->compute_major),
        device->compute_major ? (int64_t)device->compute_minor : CKE_SQL_NULL,
        unless_zero(device->warp_size),
        unless_zero(device->threads_per_sm),
        unless_zero(device->blocks_per_sm),
        unless_zero(device->registers_per_sm),
        unless_zero(device->shared_bytes_per_sm),
        unless_zero(device->copy_engines),
    };
    const char *texts[] = {cke_unless_empty(device->name), cke_unless_empty(device->api),
                           cke_unless_empty(device->host), cke_unless_empty(device->vendor),
                           cke_unless_empty(device->identity)};
    cke_inserter_run(&writer->inserter,
                     "REPLACE INTO device (id, flags, sm_count, compute_major, compute_minor,"
                     " warp_size, threads_per_sm, blocks_per_sm, registers_per_sm,"
                     " shared_bytes_per_sm, copy_engines, name, api, host, vendor, identity)"
                     " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                     integers, G_N_ELEMENTS(integers), texts);
}

uint32_t cke_writer_add_process(CkeWriter *writer, const CkeProcess *process)
{
    uint32_t id = writer->process_count++;
    const char *texts[] = {cke_unless_empty(process->name), cke_unless_empty(process->environment)};
    cke_inserter_run(&writer->inserter, "INSERT INTO process VALUES (?, ?, ?, ?)",
                     (int64_t[]){id, unless_zero(process->pid)}, 2, texts);
    CkeMembership member = process->member;
    if (member.has_rank)
        INSERT(writer, "rank", id, member.rank, unless_zero(member.ranks), unless_zero(member.job));
    return id;
}

uint32_t cke_writer_add_thread(CkeWriter *writer, const CkeThread *thread)
{
    uint32_t id = writer->thread_count++;
    INSERT(writer, "thread", id, thread->process, unless_zero(thread->tid));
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
        queue->flags & CKE_QUEUE_HAS_PRIORITY ? (int64_t)queue->priority : CKE_SQL_NULL,
        unless_zero(queue->partition_sms),
    };
    const char *texts[] = {cke_unless_empty(queue->name), cke_unless_empty(queue->partition)};
    cke_indexer_set_queue(&writer->indexer, id, queue->device);
    cke_inserter_run(&writer->inserter,
                     "REPLACE INTO queue (id, device, process, context, flags, priority,"
                     " partition_sms, name, partition) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                     integers, G_N_ELEMENTS(integers), texts);
}

uint32_t cke_writer_add_operation(CkeWriter *writer, const CkeOperation *operation, int64_t call)
{
    return cke_writer_add_captured(writer, operation, call, CKE_NO_STACK);
}

uint32_t cke_writer_add_captured(CkeWriter *writer, const CkeOperation *operation, int64_t call,
                                 uint32_t stack)
{
    if (!check_times(writer, operation->start_ns, operation->end_ns,
                     "operations with impossible timestamps"))
        return CKE_NONE;
    uint32_t id = writer->operation_count++;
    /* Given NULL, SQLite picks the next id, which is this one, and appends without a search. */
    INSERT(writer, "operation", id == 0 ? 0 : CKE_SQL_NULL, operation->queue, operation->shape,
           operation->start_ns, operation->end_ns - operation->start_ns, unless_no_id(call),
           unless_none(operation->channel), unless_zero(operation->accesses), unless_zero(stack));
    cke_indexer_add_operation(&writer->indexer, operation);
    return id;
}

void cke_writer_set_captured_stack(CkeWriter *writer, uint32_t operation, uint32_t stack)
{
    cke_inserter_flush(&writer->inserter);
    cke_inserter_run(&writer->inserter, "UPDATE operation SET stack = ? WHERE id = ?",
                     (int64_t[]){unless_zero(stack), operation}, 2, NULL);
}

void cke_writer_add_block(CkeWriter *writer, const CkeBlock *block)
{
    if (block->operation >= writer->operation_count || block->sm >= CKE_SM_LIMIT) {
        cke_writer_add_loss(writer, "blocks of an unknown kernel or SM", 1);
        return;
    }
    if (!check_times(writer, block->start_ns, block->end_ns, "blocks with impossible timestamps"))
        return;
    INSERT(writer, "block", block->operation, block->block, block->sm, block->start_ns,
           block->end_ns - block->start_ns);
    cke_indexer_add_row(&writer->indexer, CKE_KEY_BLOCK, block->operation, block->operation);
}

void cke_writer_add_call(CkeWriter *writer, int64_t id, const CkeCall *call)
{
    /* The longer call is the outer one. It inherits one flag from the inner, and its stack if it
     * has none. */
    G_STATIC_ASSERT(CKE_CALL_TIMED_EVENT == 4);
    static const char keep_outer[] =
        " ON CONFLICT (id) DO UPDATE SET (name, thread, start_ns, duration_ns, flags, stack) ="
        " (excluded.name, excluded.thread, excluded.start_ns, excluded.duration_ns,"
        " excluded.flags | (flags & 4), coalesce(excluded.stack, stack))"
        " WHERE excluded.duration_ns > duration_ns";
    if (!check_times(writer, call->start_ns, call->end_ns, "calls with impossible timestamps"))
        return;
    if (g_hash_table_add(writer->call_names, GUINT_TO_POINTER(call->name)))
        cke_inserter_run(&writer->inserter,
                         "INSERT INTO role SELECT id, role_of(text) FROM string WHERE id = ?",
                         (int64_t[]){call->name}, 1, NULL);
    bool is_next = writer->highest_call > 0 && id > 0 && id - 1 == writer->highest_call;
    writer->highest_call = MAX(writer->highest_call, id);
    /* As for operations, SQLite is quicker when it picks the id. */
    int64_t values[] = {is_next ? CKE_SQL_NULL : id,
                        call->name,
                        call->thread,
                        call->start_ns,
                        call->end_ns - call->start_ns,
                        call->flags,
                        unless_zero(call->stack)};
    cke_inserter_add(&writer->inserter, "call", keep_outer, values, G_N_ELEMENTS(values));
    cke_indexer_add_call(&writer->indexer, id, call);
}

void cke_writer_set_call_stack(CkeWriter *writer, int64_t id, uint32_t stack)
{
    cke_inserter_flush(&writer->inserter);
    cke_inserter_run(&writer->inserter, "UPDATE call SET stack = ? WHERE id = ? AND stack IS NULL",
                     (int64_t[]){unless_zero(stack), id}, 2, NULL);
}

void cke_writer_add_range(CkeWriter *writer, const CkeRange *range)
{
    if (!check_times(writer, range->start_ns, range->end_ns, "ranges with impossible timestamps"))
        return;
    INSERT(writer, "host_range", CKE_SQL_NULL, range->name, range->thread, range->start_ns,
           range->end_ns - range->start_ns);
    cke_indexer_add_range(&writer->indexer, range);
}

void cke_writer_add_collective(CkeWriter *writer, const CkeCollective *collective)
{
    /* Its kernel or range is counted as lost. */
    if (collective->start_ns < -CKE_TIME_LIMIT_NS || collective->start_ns > CKE_TIME_LIMIT_NS)
        return;
    INSERT(writer, "collective", collective->start_ns, unless_none(collective->operation),
           unless_none(collective->thread), collective->name, collective->communicator,
           collective->sequence == CKE_UNKNOWN ? CKE_SQL_NULL : collective->sequence,
           unless_zero(collective->ranks));
    cke_indexer_add_row(&writer->indexer, CKE_KEY_COLLECTIVE, collective->start_ns,
                        collective->start_ns);
}

void cke_writer_add_sync(CkeWriter *writer, const CkeSyncRow *sync)
{
    INSERT(writer, "sync", sync->kind, sync->call, unless_none(sync->queue),
           unless_no_id(sync->target), unless_no_id(sync->event));
    cke_indexer_add_row(&writer->indexer, CKE_KEY_SYNC, sync->call, sync->call);
    if (sync->kind == CKE_SYNC_MARKER && sync->event != CKE_NO_ID)
        cke_indexer_add_marker(&writer->indexer, sync->event);
}

void cke_writer_add_overhead(CkeWriter *writer, const CkeOverhead *overhead, int64_t call)
{
    if (!check_times(writer, overhead->start_ns, overhead->end_ns,
                     "overhead records with impossible timestamps"))
        return;
    INSERT(writer, "overhead", overhead->kind, unless_no_id(call), unless_none(overhead->thread),
           overhead->start_ns, overhead->end_ns - overhead->start_ns);
    cke_indexer_add_row(&writer->indexer, CKE_KEY_OVERHEAD, overhead->start_ns, overhead->end_ns);
}

void cke_writer_add_host_function(CkeWriter *writer, const CkeHostFunction *function, int64_t call)
{
    if (!check_times(writer, function->start_ns, function->end_ns,
                     "host functions with impossible timestamps"))
        return;
    INSERT(writer, "host_function", call, unless_none(function->queue),
           unless_none(function->thread), function->start_ns,
           function->end_ns - function->start_ns);
    cke_indexer_add_row(&writer->indexer, CKE_KEY_HOST_FUNCTION, function->start_ns,
                        function->end_ns);
}

void cke_writer_add_migration(CkeWriter *writer, const CkeMigration *migration)
{
    if (!check_times(writer, migration->start_ns, migration->end_ns,
                     "migrations with impossible timestamps"))
        return;
    INSERT(writer, "migration", migration->device, migration->process, migration->start_ns,
           migration->end_ns - migration->start_ns, MAX(migration->bytes, 0), migration->flags);
    cke_indexer_add_row(&writer->indexer, CKE_KEY_MIGRATION, migration->start_ns,
                        migration->end_ns);
}

void cke_writer_set_capture(CkeWriter *writer, uint32_t number, CkeInterval time)
{
    if (!check_times(writer, time.start_ns, time.end_ns, "captures with impossible timestamps"))
        return;
    int64_t values[] = {unless_zero(number), time.start_ns,
                        time.end_ns == CKE_STILL_ON_NS ? CKE_SQL_NULL
                                                       : time.end_ns - time.start_ns};
    cke_inserter_run(&writer->inserter, "REPLACE INTO capture VALUES (?, ?, ?)", values,
                     G_N_ELEMENTS(values), NULL);
}

void cke_writer_add_pause(CkeWriter *writer, const CkePause *pause)
{
    if (check_times(writer, pause->start_ns, pause->end_ns, "pauses with impossible timestamps"))
        INSERT(writer, "pause", pause->process, pause->start_ns, pause->end_ns - pause->start_ns);
}
