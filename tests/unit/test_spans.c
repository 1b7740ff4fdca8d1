/* A span of time gives the same figures as the whole trace does for that time, and the stored index
 * and outline give the same as those that a reader works out for itself. */
#include "analysis/overlap.h"
#include "report/export/export.h"
#include "report/stats/sheet.h"
#include "schema/reader.h"
#include "tests/support/builder.h"

#include <inttypes.h>

enum {
    /* The first device gets more than the outliner holds back. */
    OPERATIONS = 100000,
    PROCESSES = 2,
    QUEUES = 6, /* the last is of a second device */
    NAMES = 5,  /* the last two are a collective and a copy */
    SEEDS = 3,
    WINDOWS = 4,
    PACE_NS = 1000,
};

typedef struct {
    CkeOperation operation;
    int64_t call;
} Launch;

typedef struct {
    CkeBuilder *builder;
    GRand *random;
    uint32_t shapes[NAMES];
    int64_t calls[PROCESSES];
    int64_t events[PROCESSES];
    GArray *late; /* of Launch */
} Maker;

static int64_t below(Maker *maker, int64_t end)
{
    return g_rand_int_range(maker->random, 0, (int32_t)end);
}

static void add_catalogue(Maker *maker)
{
    CkeWriter *writer = maker->builder->writer;
    CkeDevice second = cke_builder_h100;
    second.id = 7;
    cke_writer_set_device(writer, &second);
    cke_writer_add_process(writer, &(CkeProcess){.pid = 200});
    cke_writer_add_thread(writer, &(CkeThread){1, 200});
    for (uint32_t i = 0; i < QUEUES; i++)
        CKE_QUEUE(maker->builder, .device = i + 1 == QUEUES ? 7 : 0, .process = i % PROCESSES,
                  .flags = CKE_QUEUE_NON_BLOCKING);
    static const char *const names[NAMES] = {"a", "b", "c", "ncclKernel_AllReduce", "copy"};
    for (int i = 0; i < NAMES; i++)
        maker->shapes[i] = cke_writer_add_shape(
            writer, &(CkeShape){i + 1 == NAMES ? CKE_KIND_H2D : CKE_KIND_KERNEL,
                                cke_writer_add_string(writer, names[i]),
                                {2, 1, 1},
                                {32, 1, 1}});
}

static int64_t add_call(Maker *maker, uint32_t process, const char *name, int64_t start_ns)
{
    CkeWriter *writer = maker->builder->writer;
    int64_t id = cke_source_id(process, (uint64_t)(maker->calls[process] += 1 + below(maker, 2)));
    cke_writer_add_call(writer, id,
                        &(CkeCall){start_ns, start_ns + below(maker, PACE_NS / 4),
                                   cke_writer_add_string(writer, name), process});
    return id;
}

/* Some waits are for an event of long ago. */
static void add_event_and_wait(Maker *maker, uint32_t queue, int64_t now_ns)
{
    CkeWriter *writer = maker->builder->writer;
    uint32_t process = queue % PROCESSES;
    int64_t event = ++maker->events[process];
    cke_writer_add_sync(
        writer, &(CkeSyncRow){CKE_SYNC_MARKER, add_call(maker, process, "cudaEventRecord", now_ns),
                              queue, CKE_NO_ID, cke_source_id(process, (uint64_t)event)});
    event -= below(maker, 50) ? 0 : below(maker, event);
    int64_t wait = add_call(maker, process, "cudaStreamWaitEvent", now_ns + PACE_NS / 4);
    cke_writer_add_sync(writer, &(CkeSyncRow){CKE_SYNC_QUEUE_WAIT, wait, queue, CKE_NO_ID,
                                              cke_source_id(process, (uint64_t)event)});
}

static void write_launch(Maker *maker, const Launch *launch)
{
    CkeWriter *writer = maker->builder->writer;
    const CkeOperation *operation = &launch->operation;
    uint32_t id = cke_writer_add_operation(writer, operation, launch->call);
    if (operation->shape == maker->shapes[0] && below(maker, 2) == 0)
        cke_writer_add_block(writer, &(CkeBlock){operation->start_ns, operation->end_ns, id, 0,
                                                 (uint32_t)below(maker, 4)});
}

/* A few operations start long after their launch, take very long, or are written very late. */
static void add_operation(Maker *maker, uint32_t queue, int64_t now_ns, bool may_be_late)
{
    const int64_t long_ns = OPERATIONS * PACE_NS / 3;
    int64_t start_ns = now_ns + below(maker, below(maker, 20000) ? 5 * PACE_NS : long_ns);
    int64_t ns = below(maker, below(maker, 20000) ? 3 * PACE_NS : long_ns) / 100 * 100;
    Launch launch = {{start_ns, start_ns + ns, .queue = queue,
                      .shape = maker->shapes[below(maker, NAMES)], .channel = CKE_NONE},
                     add_call(maker, queue % PROCESSES, "cudaLaunchKernel", now_ns)};
    if (may_be_late && below(maker, 5000) == 0)
        g_array_append_val(maker->late, launch);
    else
        write_launch(maker, &launch);
}

static CkeBuilder *make_trace(uint32_t seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GArray) late = g_array_new(FALSE, FALSE, sizeof(Launch));
    Maker maker = {cke_builder_new(), random, .late = late};
    add_catalogue(&maker);
    int64_t first_ns = seed % 2 ? -OPERATIONS * PACE_NS / 2 : INT64_C(1) << 60;
    int64_t now_ns = first_ns;
    for (int i = 0; i < OPERATIONS; i++) {
        uint32_t queue = (uint32_t)below(&maker, QUEUES);
        add_operation(&maker, queue, now_ns, seed != 0);
        if (below(&maker, 10) == 0)
            add_event_and_wait(&maker, queue, now_ns + PACE_NS / 4);
        if (below(&maker, 10) == 0)
            cke_builder_range(maker.builder, i % 2 ? "odd" : "even", now_ns - 1, now_ns + PACE_NS);
        if (below(&maker, 10000) == 0)
            g_assert_true(cke_writer_commit(maker.builder->writer, NULL));
        now_ns += below(&maker, 30000) ? PACE_NS : 5000 * PACE_NS;
    }
    for (guint i = 0; i < late->len; i++)
        write_launch(&maker, &g_array_index(late, Launch, i));
    cke_builder_range(maker.builder, "all", first_ns, now_ns);
    return maker.builder;
}

static CkeReader *open_reader(CkeBuilder *builder)
{
    CkeReader *reader = cke_reader_new(cke_writer_database(builder->writer), "t.ckeprof",
                                       CKE_LOAD_ALL, NULL, NULL, NULL);
    g_assert_nonnull(cke_reader_index(reader, (CkeProgress){0}, NULL));
    return reader;
}

static void run_sql(CkeBuilder *builder, const char *sql)
{
    g_assert_cmpint(sqlite3_exec(cke_writer_database(builder->writer), sql, NULL, NULL, NULL), ==,
                    SQLITE_OK);
}

static bool count_report(G_GNUC_UNUSED double fraction, void *reports)
{
    ++*(int *)reports;
    return true;
}

/* Progress is reported only by a pass over rows, which tells a stored outline from a new one. */
static void check_outline(CkeReader *reader, const CkeTrace *whole, CkeInterval time,
                          bool is_stored)
{
    int reports = 0;
    g_autoptr(CkeOutline) outline =
        cke_reader_outline(reader, time, (CkeProgress){count_report, &reports}, NULL);
    g_assert_cmpint(reports == 0, ==, is_stored);
    for (uint32_t i = 0; i < whole->device_count; i++) {
        g_auto(CkeOverlap) measured = cke_overlap_measure(&(CkeSelection){whole, time}, i);
        cke_overlap_clear(&measured);
        CkeOverlap outlined = cke_overlap_of_outline(outline, whole, i);
        g_assert_cmpmem(&outlined, sizeof outlined, &measured, sizeof measured);
    }
}

/* Every table that does not go by steps or by what calls waited for, and the CSV export. */
static char *print_figures(const CkeTrace *trace, CkeInterval window)
{
    static const char *const tables[] = {"device", "queue", "kernel", "shape",
                                         "pair",   "range", "sm",     NULL};
    CkeSelection selection = {trace, window};
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    for (const CkeStatsTable *by = cke_stats_tables; by->name; by++) {
        if (!g_strv_contains(tables, by->name))
            continue;
        g_autoptr(CkeSheet) sheet =
            cke_sheet_new((CkeSheetOptions){CKE_SHEET_JSON, by, true}, stream);
        g_assert_null(cke_sheet_add(sheet, &selection, "t"));
        cke_sheet_finish(sheet);
    }
    cke_export_csv(&selection, stream);
    for (uint32_t i = 0; i < trace->sync_count; i++) {
        const CkeSync *sync = &trace->syncs[i];
        int64_t ns = trace->calls[sync->call].start_ns;
        if (sync->kind == CKE_SYNC_QUEUE_WAIT && ns >= window.start_ns && ns < window.end_ns) {
            g_assert_cmpuint(sync->target, !=, CKE_NONE);
            fprintf(stream, "%" PRId64 " waits for %" PRId64 "\n", ns,
                    trace->calls[sync->target].start_ns);
        }
    }
    fclose(stream);
    return text;
}

static void check_window(CkeReader *readers[2], const CkeTrace *whole, CkeInterval window)
{
    g_autofree char *expected = print_figures(whole, window);
    uint32_t calls[2];
    for (int i = 0; i < 2; i++) {
        g_autoptr(CkeTrace) part = cke_reader_load(readers[i], window, (CkeProgress){0}, NULL);
        g_assert_cmpint(part->part.operation_count, ==, OPERATIONS);
        g_assert_cmpint(cke_trace_span(part).start_ns, ==, cke_trace_span(whole).start_ns);
        g_assert_cmpint(cke_trace_span(part).end_ns, ==, cke_trace_span(whole).end_ns);
        g_assert_cmpuint(part->operation_count, <, OPERATIONS / 10);
        calls[i] = part->call_count;
        g_autofree char *found = print_figures(part, window);
        g_assert_cmpstr(found, ==, expected);
    }
    g_assert_cmpuint(calls[0], ==, calls[1]);
    g_assert_cmpuint(calls[0], <, whole->call_count / 2);
    check_outline(readers[0], whole, window, false);
}

static void test_figures_are_equal(const void *seed)
{
    g_autoptr(CkeBuilder) builder = make_trace(GPOINTER_TO_UINT(seed));
    g_assert_true(cke_writer_finish(builder->writer, NULL));
    g_autoptr(CkeReader) indexed = open_reader(builder);
    g_autoptr(CkeTrace) whole = cke_reader_load(indexed, CKE_ALL_TIME, (CkeProgress){0}, NULL);
    g_assert_false(cke_trace_is_part(whole));
    check_outline(indexed, whole, CKE_ALL_TIME, true);

    run_sql(builder, "DROP TABLE time_index; DROP TABLE outline_total; DROP TABLE outline_lane");
    g_autoptr(CkeReader) bare = open_reader(builder);
    check_outline(bare, whole, CKE_ALL_TIME, false);

    /* Windows begin and end exactly at operations, where a mistake by one would show. */
    g_autoptr(GRand) random = g_rand_new_with_seed(GPOINTER_TO_UINT(seed));
    for (int i = 0; i < WINDOWS; i++) {
        int32_t count = g_rand_int_range(random, 10, 2000);
        int32_t last = (int32_t)whole->devices[0].operation_count - count;
        const CkeOperation *first = &whole->operations[i ? g_rand_int_range(random, 0, last) : 0];
        check_window((CkeReader *[]){indexed, bare}, whole,
                     (CkeInterval){first->start_ns, first[count].start_ns});
    }
}

static int64_t count_indexed(CkeBuilder *builder, int *passes)
{
    g_autoptr(CkeReader) reader = cke_reader_new(cke_writer_database(builder->writer), "t.ckeprof",
                                                 CKE_LOAD_ALL, NULL, NULL, NULL);
    *passes = 0;
    return cke_time_index_count(cke_reader_index(reader, (CkeProgress){count_report, passes}, NULL),
                                CKE_KEY_OPERATION);
}

static void test_index_is_used_only_when_sound(void)
{
    g_autoptr(CkeBuilder) builder = cke_builder_new();
    uint32_t queue = CKE_QUEUE(builder, .flags = 0);
    for (int64_t i = 0; i < 5000; i++)
        CKE_KERNEL(builder, queue, "a", 10 * i, 10 * i + 5,
                   .call = CKE_CALL(builder, "launch", 10 * i - 2, 10 * i - 1));
    int passes = 0;
    g_assert_true(cke_writer_commit(builder->writer, NULL));
    g_assert_cmpint(count_indexed(builder, &passes), ==, 5000);
    g_assert_cmpint(passes, ==, 0);

    run_sql(builder,
            "INSERT INTO operation (queue, shape, start_ns, duration_ns) VALUES (0, 0, 1, 1)");
    g_assert_cmpint(count_indexed(builder, &passes), ==, 5001);
    run_sql(builder, "DELETE FROM operation WHERE id = 5000; UPDATE time_index SET low = 'x'");
    g_assert_cmpint(count_indexed(builder, &passes), ==, 5000);
    g_assert_cmpint(passes, >, 0);
}

/* A queue is busy in a bin for as long as its operations ran there, however long they are. */
static void test_lanes_add_up(void)
{
    g_autoptr(CkeBuilder) builder = cke_builder_new();
    uint32_t queue = CKE_QUEUE(builder, .flags = 0);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int64_t busy_ns = 0;
    CkeInterval idle = {0};
    for (int64_t i = 0, now_ns = 0; i < 40000; i++) {
        int64_t ns = g_rand_int_range(random, 1, i % 4000 ? 2000 : 20000000);
        CKE_KERNEL(builder, queue, "a", now_ns, now_ns + ns);
        busy_ns += ns;
        now_ns += ns + 500;
        if (i == 20000) {
            idle = (CkeInterval){now_ns, now_ns + 50000000};
            now_ns = idle.end_ns;
        }
    }
    g_autoptr(CkeReader) reader = open_reader(builder);
    g_autoptr(CkeOutline) outline =
        cke_reader_outline(reader, CKE_ALL_TIME, (CkeProgress){0}, NULL);
    g_assert_cmpuint(outline->lanes->len, ==, 2);
    for (guint i = 0; i < outline->lanes->len; i++) {
        const CkeOutlineLane *lane = &g_array_index(outline->lanes, CkeOutlineLane, i);
        g_assert_cmpuint(lane->bin_count, >, 500);
        double sum_ns = 0;
        for (uint32_t bin = 0; bin < lane->bin_count; bin++) {
            float share = lane->kind == CKE_OUTLINE_LEVELS
                              ? ((CkeLevel *)lane->bins)[bin].mean
                              : ((CkeOutlineCell *)lane->bins)[bin].busy;
            int64_t start_ns = lane->start_ns + bin * lane->bin_ns;
            if (start_ns >= idle.start_ns && start_ns + lane->bin_ns <= idle.end_ns)
                g_assert_cmpfloat(share, ==, 0);
            sum_ns += share * (double)lane->bin_ns;
        }
        g_assert_cmpfloat_with_epsilon(sum_ns / (double)busy_ns, 1, 1e-4);
    }
}

static void test_times_at_the_limits(void)
{
    g_autoptr(CkeBuilder) builder = cke_builder_new();
    uint32_t queue = CKE_QUEUE(builder, .flags = 0);
    for (int64_t i = 0; i < 70000; i++)
        CKE_KERNEL(builder, queue, "a", i, i + 2);
    CKE_KERNEL(builder, queue, "all", -CKE_TIME_LIMIT_NS, CKE_TIME_LIMIT_NS);
    CKE_KERNEL(builder, queue, "last", CKE_TIME_LIMIT_NS, CKE_TIME_LIMIT_NS);
    g_autoptr(CkeTrace) whole = cke_builder_load(builder);
    g_autoptr(CkeReader) reader = open_reader(builder);
    check_outline(reader, whole, CKE_ALL_TIME, true);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        g_autofree char *path = g_strdup_printf("/spans/figures-are-equal/%u", seed);
        g_test_add_data_func(path, GUINT_TO_POINTER(seed), test_figures_are_equal);
    }
    g_test_add_func("/spans/index-is-used-only-when-sound", test_index_is_used_only_when_sound);
    g_test_add_func("/spans/lanes-add-up", test_lanes_add_up);
    g_test_add_func("/spans/times-at-the-limits", test_times_at_the_limits);
    return g_test_run();
}
