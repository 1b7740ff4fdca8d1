/* What the writer stores, as the public views show it. */
#include "schema/database.h"
#include "schema/limits.h"
#include "tests/support/builder.h"

/* Rows end in ";" and cells in ",". NULL is empty. */
static void assert_rows(CkeBuilder *builder, const char *sql, const char *expected)
{
    g_autoptr(sqlite3_stmt) statement = NULL;
    g_assert_cmpint(
        sqlite3_prepare_v2(cke_writer_database(builder->writer), sql, -1, &statement, NULL), ==,
        SQLITE_OK);
    g_autoptr(GString) rows = g_string_new(NULL);
    while (sqlite3_step(statement) == SQLITE_ROW) {
        for (int i = 0, count = sqlite3_column_count(statement); i < count; i++) {
            const char *cell = (const char *)sqlite3_column_text(statement, i);
            g_string_append_printf(rows, "%s%c", cell ? cell : "", i + 1 < count ? ',' : ';');
        }
    }
    g_assert_cmpstr(rows->str, ==, expected);
}

static void test_promised_columns(void)
{
    static const char *const cases[][2] = {
        {"id, name, api, host, sm_count FROM devices", "0,NVIDIA H100,cuda,,132;"},
        {"id, device, pid, name, out_of_order, priority FROM queues", "0,0,100,stream 0,1,;"},
        {"id, name, device, queue, pid, launch_ns, start_ns, end_ns, blocks, threads_per_block"
         " FROM kernels",
         "0,a'); DROP TABLE shape; --,0,0,100,10,20,90,24,64;"},
        {"id, kind, bytes, device, queue, pid, launch_ns, start_ns, end_ns FROM transfers",
         "1,p2p,5000000000,0,0,100,,90,95;"},
        {"id, name, pid, tid, start_ns, end_ns FROM calls", "1,launch,100,100,10,15;"},
        {"id, name, pid, tid, start_ns, end_ns FROM ranges", "1,step,100,100,-5,99;"},
        {"kernel, block, sm, start_ns, end_ns FROM blocks", "0,7,3,21,80;"},
        {"kind, call, queue, target FROM dependencies", "barrier,1,0,;"},
        {"reason, count FROM losses", "dropped,5;"},
        {"value FROM meta WHERE key = 'complete'", "0;"},
    };
    g_autoptr(CkeBuilder) builder = cke_builder_new();
    uint32_t queue = CKE_QUEUE(builder, .flags = CKE_QUEUE_OUT_OF_ORDER);
    int64_t call = CKE_CALL(builder, "launch", 10, 15);
    CKE_KERNEL(builder, queue, "a'); DROP TABLE shape; --", 20, 90, .call = call,
               .shape = {.grid = {2, 3, 4}, .block = {32, 2, 1}});
    CKE_TRANSFER(builder, queue, CKE_KIND_P2P, 90, 95, .shape.bytes = 5000000000);
    cke_builder_range(builder, "step", -5, 99);
    cke_builder_block(builder, 0, 7, 3, 21, 80);
    cke_builder_sync(builder, CKE_SYNC_BARRIER, call, queue, 0);
    cke_writer_add_loss(builder->writer, "dropped", 2);
    cke_writer_add_loss(builder->writer, "dropped", 3);
    cke_writer_add_loss(builder->writer, "nothing", 0);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *sql = g_strconcat("SELECT ", cases[i][0], NULL);
        assert_rows(builder, sql, cases[i][1]);
    }
}

/* Within one batch, across batches, and in the rest. */
static void test_outer_call_wins(void)
{
    g_autoptr(CkeBuilder) builder = cke_builder_new();
    for (int64_t id = 0; id < 101; id++) {
        for (int layer = 0; layer < 3; layer++) {
            bool is_outer = layer == id % 3;
            builder->last_call = id;
            CKE_CALL(builder, is_outer ? "outer" : "inner", is_outer ? 0 : 1, 9);
        }
    }
    assert_rows(builder, "SELECT name, start_ns, count(*) FROM calls GROUP BY 1, 2",
                "outer,0,101;");
}

/* Runs of consecutive ids, gaps, steps back, and calls that are refused. */
static void test_calls_keep_their_ids(void)
{
    g_autoptr(CkeBuilder) builder = cke_builder_new();
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    bool is_stored[4000] = {0};
    int count = 0;
    for (int id = 1; id < 4000;
         id += g_rand_boolean(random) ? 1 : g_rand_int_range(random, -4, 7)) {
        id = MAX(id, 1);
        bool is_sound = g_rand_int_range(random, 0, 10) > 0;
        builder->last_call = id - 1;
        CKE_CALL(builder, "call", id, is_sound ? id + 1 : 0);
        count += is_sound && !is_stored[id];
        is_stored[id] |= is_sound;
    }
    g_autofree char *expected = g_strdup_printf("%d,%d;", count, count);
    assert_rows(builder, "SELECT count(*), sum(id = start_ns) FROM calls", expected);
}

static void test_what_cannot_be_loaded_is_counted(void)
{
    g_autoptr(CkeBuilder) builder = cke_builder_new();
    uint32_t queue = CKE_QUEUE(builder);
    g_autofree char *name = g_strnfill(CKE_TEXT_LIMIT_BYTES + 1, 'k');
    g_assert_cmpuint(CKE_KERNEL(builder, queue, "k", 2, 1), ==, CKE_NONE);
    g_assert_cmpuint(CKE_KERNEL(builder, queue, "k", 0, INT64_MAX), ==, CKE_NONE);
    CKE_KERNEL(builder, queue, name, -CKE_TIME_LIMIT_NS, CKE_TIME_LIMIT_NS,
               .shape = {.bytes = -1, .source_memory = 99});
    cke_builder_block(builder, CKE_NONE, 0, 0, 0, 1);
    cke_builder_block(builder, 0, 0, CKE_SM_LIMIT, 0, 1);
    cke_builder_range(builder, "r", INT64_MIN, 0);
    g_autoptr(CkeTrace) trace = cke_builder_load(builder);
    g_assert_cmpint(trace->lost, ==, 5);
    g_assert_cmpuint(strlen(cke_operation_name(trace, trace->operations)), ==,
                     CKE_TEXT_LIMIT_BYTES);
    g_assert_cmpstr(trace->notices[0].topic, ==, "limit");
}

static void test_forgotten_names_merge_again(void)
{
    g_autoptr(CkeBuilder) builder = cke_builder_new();
    uint32_t queue = CKE_QUEUE(builder);
    CKE_KERNEL(builder, queue, "k", 0, 1);
    for (int i = 0; i < 140000; i++) {
        g_autofree char *text = g_strdup_printf("%d", i);
        cke_writer_add_string(builder->writer, text);
    }
    CKE_KERNEL(builder, queue, "k", 1, 2);
    assert_rows(builder, "SELECT count(*) FROM string WHERE text = 'k'", "2;");
    g_autoptr(CkeTrace) trace = cke_builder_load(builder);
    g_assert_cmpuint(trace->shape_count, ==, 1);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/writer/promised-columns", test_promised_columns);
    g_test_add_func("/writer/outer-call-wins", test_outer_call_wins);
    g_test_add_func("/writer/call-ids", test_calls_keep_their_ids);
    g_test_add_func("/writer/unloadable-is-counted", test_what_cannot_be_loaded_is_counted);
    g_test_add_func("/writer/forgotten-names-merge", test_forgotten_names_merge_again);
    return g_test_run();
}
