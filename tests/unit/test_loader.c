#include "schema/database.h"
#include "schema/format.h"
#include "tests/support/builder.h"

static const char *call_name(const CkeTrace *trace, uint32_t call)
{
    return call == CKE_NONE ? "none" : trace->strings[trace->calls[call].name];
}

static void execute(CkeBuilder *builder, const char *sql)
{
    g_assert_cmpint(sqlite3_exec(cke_writer_database(builder->writer), sql, NULL, NULL, NULL), ==,
                    SQLITE_OK);
}

static CkeTrace *load(CkeBuilder *builder, const CkeLoadOptions *options, GError **error)
{
    return cke_trace_load_database(cke_writer_database(builder->writer), "t.ckeprof", options,
                                   error);
}

/* Has a row in every table. */
static CkeBuilder *build_everything(void)
{
    CkeBuilder *builder = cke_builder_new();
    uint32_t queue = CKE_QUEUE(builder, .flags = CKE_QUEUE_HAS_PRIORITY, .priority = -2);
    int64_t launch = CKE_CALL(builder, "launch", 10, 15);
    uint32_t pool = cke_builder_buffer(builder, 4096);
    uint32_t tensor = cke_builder_buffer_within(builder, pool, 512, 0);
    uint32_t accesses = CKE_ACCESSES(builder, {tensor, CKE_ACCESS_READ}, {pool, CKE_ACCESS_READ},
                                     {tensor, CKE_ACCESS_WRITE});
    uint32_t kernel =
        CKE_KERNEL(builder, queue, "gemm", 20, 90, .call = launch, .accesses = accesses,
                   .channel = 3, .shape.grid = {4, 2, 1}, .shape.registers = 32);
    cke_builder_block(builder, kernel, 7, 131, 21, 80);
    cke_builder_range(builder, "step", 5, 100);
    cke_builder_sync(builder, CKE_SYNC_HOST_QUEUE, CKE_CALL(builder, "wait", 16, 95), queue, 0);
    cke_writer_add_overhead(builder->writer, &(CkeOverhead){11, 12, 0, 0, CKE_NONE}, launch);
    cke_writer_add_host_function(builder->writer, &(CkeHostFunction){91, 94, 0, queue, 0}, launch);
    cke_writer_add_migration(builder->writer,
                             &(CkeMigration){30, 40, 4096, 0, 0, CKE_MIGRATION_TO_HOST});
    cke_writer_add_loss(builder->writer, "dropped", 3);
    cke_writer_add_notice(builder->writer, &(CkeNotice){"topic", NULL, "message"});
    return builder;
}

static void test_round_trip(void)
{
    g_autoptr(CkeBuilder) builder = build_everything();
    g_autoptr(CkeTrace) trace = cke_builder_load(builder);
    g_assert_true(trace->ended_cleanly);
    g_assert_cmpint(trace->lost, ==, 3);
    g_assert_cmpstr(trace->notices[0].subject, ==, "");
    g_assert_cmpstr(trace->devices[0].host, ==, "");
    g_assert_cmpuint(trace->devices[0].copy_engines, ==, 3);
    g_assert_cmpint(trace->queues[0].priority, ==, -2);
    const CkeOperation *kernel = &trace->operations[0];
    g_assert_cmpstr(cke_operation_name(trace, kernel), ==, "gemm");
    g_assert_cmpint(kernel->end_ns, ==, 90);
    g_assert_cmpuint(kernel->channel, ==, 3);
    CkeAccessSet set = cke_operation_accesses(trace, kernel);
    g_assert_cmpuint(set.count, ==, 2);
    g_assert_cmpuint(trace->accesses[set.first].mode, ==, CKE_ACCESS_WRITE);
    g_assert_cmpint(trace->buffers[trace->accesses[set.first].buffer].offset, ==, 512);
    g_assert_cmpint(cke_shape_blocks(&trace->shapes[kernel->shape]), ==, 8);
    g_assert_cmpstr(call_name(trace, kernel->call), ==, "launch");
    g_assert_cmpstr(call_name(trace, trace->overheads[0].call), ==, "launch");
    g_assert_cmpstr(call_name(trace, trace->syncs[0].call), ==, "wait");
    g_assert_cmpstr(trace->strings[trace->ranges[0].name], ==, "step");
    g_assert_cmpuint(trace->blocks[0].sm, ==, 131);
}

static void test_parts_and_unfinished(void)
{
    g_autoptr(CkeBuilder) builder = build_everything();
    g_autoptr(CkeTrace) trace = load(builder, &(CkeLoadOptions){0}, NULL);
    g_assert_false(trace->ended_cleanly);
    g_assert_cmpuint(trace->operation_count, ==, 1);
    g_assert_cmpuint(trace->operations[0].call, ==, CKE_NONE);
    g_assert_cmpuint(trace->call_count + trace->block_count + trace->sync_count, ==, 0);
}

static void check_operations_in_order(const CkeTrace *trace)
{
    uint32_t next = 0;
    for (uint32_t device = 0; device < trace->device_count; device++) {
        g_assert_cmpuint(trace->devices[device].first_operation, ==, next);
        for (uint32_t i = 0; i < trace->devices[device].operation_count; i++) {
            const CkeOperation *at = &trace->operations[next++];
            g_assert_cmpuint(trace->queues[at->queue].device, ==, device);
            g_assert_true(i == 0 || at[-1].start_ns < at->start_ns ||
                          (at[-1].start_ns == at->start_ns && at[-1].id < at->id));
        }
    }
    g_assert_cmpuint(next, ==, trace->operation_count);
}

/* Each kernel shares its name with its call and its id with its block, whatever the order. */
static void test_shuffled(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(CkeBuilder) builder = cke_builder_new();
    for (uint32_t device = 9; device > 0; device -= 3)
        CKE_QUEUE(builder, .device = device);
    for (uint32_t i = 0; i < 1000; i++) {
        g_autofree char *name = g_strdup_printf("k%u", i);
        builder->last_call = cke_source_id(i % 3, i * 7919 % 1009 * 5);
        int64_t call = CKE_CALL(builder, name, g_rand_int_range(random, -50, 50), 60);
        CKE_KERNEL(builder, g_rand_int_range(random, 0, 3), name, g_rand_int_range(random, 0, 99),
                   100, .call = call + (i % 10 == 0));
        cke_builder_block(builder, i, i, 0, g_rand_int_range(random, 0, 99), 100);
    }
    g_autoptr(CkeTrace) trace = cke_builder_load(builder);
    g_assert_cmpuint(trace->device_count, ==, 4);
    g_assert_cmpint(trace->devices[1].id, ==, 3);
    g_assert_cmpstr(trace->devices[1].name, ==, "");
    check_operations_in_order(trace);
    for (uint32_t i = 0; i < 1000; i++) {
        const CkeOperation *kernel = &trace->operations[trace->blocks[i].operation];
        g_assert_cmpuint(kernel->id, ==, trace->blocks[i].block);
        g_assert_cmpstr(call_name(trace, kernel->call), ==,
                        kernel->id % 10 ? cke_operation_name(trace, kernel) : "none");
        g_assert_true(i == 0 || trace->calls[i - 1].start_ns <= trace->calls[i].start_ns);
        g_assert_true(i == 0 || trace->blocks[i - 1].start_ns <= trace->blocks[i].start_ns);
    }
}

static void test_duplicates_merge(void)
{
    g_autoptr(CkeBuilder) builder = cke_builder_new();
    uint32_t queue = CKE_QUEUE(builder);
    CKE_KERNEL(builder, queue, "a", 0, 1);
    CKE_KERNEL(builder, queue, "b", 1, 2);
    CKE_KERNEL(builder, queue, "c", 2, 3);
    execute(builder, "UPDATE string SET text = 'a' WHERE text = 'b'");
    g_autoptr(CkeTrace) trace = cke_builder_load(builder);
    g_assert_cmpuint(trace->string_count, ==, 2);
    g_assert_cmpuint(trace->shape_count, ==, 2);
    g_assert_cmpuint(trace->operations[0].shape, ==, trace->operations[1].shape);
    g_assert_cmpstr(cke_operation_name(trace, &trace->operations[2]), ==, "c");
}

static void test_syncs(void)
{
    g_autoptr(CkeBuilder) builder = cke_builder_new();
    uint32_t queue = CKE_QUEUE(builder);
    int64_t late = CKE_CALL(builder, "late", 50, 51);
    int64_t wait = CKE_CALL(builder, "wait", 30, 31);
    int64_t record = CKE_CALL(builder, "record", 10, 11);
    const CkeSyncRow rows[] = {
        {CKE_SYNC_HOST_EVENT, late, CKE_NONE, CKE_NO_ID, 78},
        {CKE_SYNC_HOST_EVENT, late, CKE_NONE, wait, CKE_NO_ID},
        {CKE_SYNC_QUEUE_WAIT, wait, queue, CKE_NO_ID, 77},
        {CKE_SYNC_MARKER, record, queue, CKE_NO_ID, 77},
        {CKE_SYNC_MARKER, 999, queue, CKE_NO_ID, 78},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        cke_writer_add_sync(builder->writer, &rows[i]);
    g_autoptr(CkeTrace) trace = cke_builder_load(builder);
    g_autoptr(GString) seen = g_string_new(NULL);
    for (uint32_t i = 0; i < trace->sync_count; i++)
        g_string_append_printf(seen, "%s>%s ", call_name(trace, trace->syncs[i].call),
                               call_name(trace, trace->syncs[i].target));
    g_assert_cmpstr(seen->str, ==, "record>none wait>record late>none late>wait ");
    g_assert_cmpuint(trace->calls[0].row, ==, 2);
}

static void test_host_functions_and_migrations(void)
{
    g_autoptr(CkeBuilder) builder = build_everything();
    CKE_QUEUE(builder, .device = 7);
    int64_t call = CKE_CALL(builder, "cudaStreamAddCallback", 1, 2);
    const CkeHostFunction early = {3, 4, 0, CKE_NONE, CKE_NONE};
    cke_writer_add_host_function(builder->writer, &early, call);
    cke_writer_add_host_function(builder->writer, &early, 999);
    cke_writer_add_migration(builder->writer, &(CkeMigration){5, 6, 1, 7, 0, 0});
    g_autoptr(CkeTrace) trace = cke_builder_load(builder);

    g_assert_cmpuint(trace->host_function_count, ==, 2);
    const CkeHostFunction *functions = trace->host_functions;
    g_assert_cmpstr(call_name(trace, functions[0].call), ==, "cudaStreamAddCallback");
    g_assert_cmpuint(trace->calls[functions[0].call].role, ==, CKE_ROLE_LAUNCH);
    g_assert_cmpuint(functions[0].queue, ==, CKE_NONE);
    g_assert_cmpint(functions[1].end_ns, ==, 94);

    g_assert_cmpuint(trace->migration_count, ==, 2);
    g_assert_cmpint(trace->devices[trace->migrations[0].device].id, ==, 7);
    g_assert_cmpint(trace->migrations[1].bytes, ==, 4096);
    g_assert_cmpuint(trace->migrations[1].flags, ==, CKE_MIGRATION_TO_HOST);

    g_autoptr(CkeTrace) device_only = load(builder, &(CkeLoadOptions){0}, NULL);
    g_assert_cmpuint(device_only->host_function_count + device_only->migration_count, ==, 0);
}

static void test_refusals(void)
{
    static const struct {
        const char *sql;
        CkeTraceError code;
        const char *word;
    } cases[] = {
        {"PRAGMA user_version = 99", CKE_TRACE_ERROR_TOO_NEW, "upgrade"},
        {"PRAGMA application_id = 7", CKE_TRACE_ERROR_FOREIGN, "not a ckeprof trace"},
        {"UPDATE operation SET queue = 1", CKE_TRACE_ERROR_DAMAGED, "queue"},
        {"UPDATE operation SET shape = -1", CKE_TRACE_ERROR_DAMAGED, "shape"},
        {"UPDATE operation SET start_ns = 'soon'", CKE_TRACE_ERROR_DAMAGED, "start_ns"},
        {"UPDATE operation SET duration_ns = -1", CKE_TRACE_ERROR_DAMAGED, "duration_ns"},
        {"UPDATE call SET duration_ns = 1 << 62", CKE_TRACE_ERROR_DAMAGED, "duration_ns"},
        {"UPDATE operation SET accesses = 2", CKE_TRACE_ERROR_DAMAGED, "accesses"},
        {"UPDATE operation SET stack = 1", CKE_TRACE_ERROR_DAMAGED, "stack"},
        {"UPDATE buffer SET allocation = 1 << 30", CKE_TRACE_ERROR_DAMAGED, "allocation"},
        {"UPDATE buffer SET offset_bytes = 4097", CKE_TRACE_ERROR_DAMAGED, "offset_bytes"},
        {"UPDATE buffer SET bytes = 4096", CKE_TRACE_ERROR_DAMAGED, "bytes"},
        {"UPDATE access SET buffer = 2", CKE_TRACE_ERROR_DAMAGED, "buffer"},
        {"UPDATE access SET mode = 3", CKE_TRACE_ERROR_DAMAGED, "mode"},
        {"DELETE FROM access_set", CKE_TRACE_ERROR_DAMAGED, "access_set"},
        {"UPDATE call SET thread = 5", CKE_TRACE_ERROR_DAMAGED, "thread"},
        {"UPDATE shape SET kind = 7", CKE_TRACE_ERROR_DAMAGED, "kind"},
        {"UPDATE shape SET source_memory = 5", CKE_TRACE_ERROR_DAMAGED, "source_memory"},
        {"UPDATE block SET operation = 1", CKE_TRACE_ERROR_DAMAGED, "operation"},
        {"UPDATE block SET sm = 65536", CKE_TRACE_ERROR_DAMAGED, "sm"},
        {"UPDATE device SET sm_count = 65537", CKE_TRACE_ERROR_DAMAGED, "sm_count"},
        {"UPDATE sync SET kind = 10", CKE_TRACE_ERROR_DAMAGED, "kind"},
        {"UPDATE queue SET process = 1", CKE_TRACE_ERROR_DAMAGED, "process"},
        {"UPDATE host_range SET name = 99", CKE_TRACE_ERROR_DAMAGED, "name"},
        {"UPDATE host_function SET queue = 1", CKE_TRACE_ERROR_DAMAGED, "queue"},
        {"UPDATE host_function SET thread = 5", CKE_TRACE_ERROR_DAMAGED, "thread"},
        {"UPDATE migration SET device = 5", CKE_TRACE_ERROR_DAMAGED, "device"},
        {"UPDATE migration SET bytes = -1", CKE_TRACE_ERROR_DAMAGED, "bytes"},
        {"DROP TABLE migration", CKE_TRACE_ERROR_DAMAGED, "migration"},
        {"UPDATE loss SET count = -1", CKE_TRACE_ERROR_DAMAGED, "count"},
        {"DELETE FROM string WHERE id = 0", CKE_TRACE_ERROR_DAMAGED, "string"},
        {"DROP TABLE overhead", CKE_TRACE_ERROR_DAMAGED, "overhead"},
        {"UPDATE string SET text = hex(zeroblob(524289))", CKE_TRACE_ERROR_TOO_BIG, "1 MiB"},
        {"ALTER TABLE call ADD COLUMN x AS (zeroblob(1e9))", CKE_TRACE_ERROR_DAMAGED, "computed"},
        {"DROP TABLE block; CREATE VIEW block AS WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL"
         " SELECT x FROM n) SELECT * FROM n",
         CKE_TRACE_ERROR_DAMAGED, "block"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_test_message("%s", cases[i].sql);
        g_autoptr(CkeBuilder) builder = build_everything();
        execute(builder, cases[i].sql);
        g_autoptr(GError) error = NULL;
        g_assert_null(load(builder, NULL, &error));
        g_assert_error(error, CKE_TRACE_ERROR, (int)cases[i].code);
        g_assert_true(g_str_has_prefix(error->message, "t.ckeprof "));
        g_assert_nonnull(strstr(error->message, cases[i].word));
    }
}

static bool cancel_past_half(double fraction, void *data)
{
    double *last = data;
    g_assert_cmpfloat(fraction, >=, *last);
    *last = fraction;
    return fraction < 0.5;
}

static void test_cancel(void)
{
    g_autoptr(CkeBuilder) builder = cke_builder_new();
    uint32_t queue = CKE_QUEUE(builder);
    for (int i = 0; i < 100000; i++)
        CKE_KERNEL(builder, queue, "k", i, i + 1);
    double last = 0;
    g_autoptr(GError) error = NULL;
    g_assert_null(load(builder,
                       &(CkeLoadOptions){CKE_LOAD_ALL, {.report = cancel_past_half, .data = &last}},
                       &error));
    g_assert_error(error, CKE_TRACE_ERROR, CKE_TRACE_ERROR_CANCELLED);
    g_assert_cmpfloat_with_epsilon(last, 0.65, 0.01);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/loader/round-trip", test_round_trip);
    g_test_add_func("/loader/parts-and-unfinished", test_parts_and_unfinished);
    g_test_add_func("/loader/shuffled", test_shuffled);
    g_test_add_func("/loader/duplicates-merge", test_duplicates_merge);
    g_test_add_func("/loader/syncs", test_syncs);
    g_test_add_func("/loader/host-functions-and-migrations", test_host_functions_and_migrations);
    g_test_add_func("/loader/refusals", test_refusals);
    g_test_add_func("/loader/cancel", test_cancel);
    return g_test_run();
}
