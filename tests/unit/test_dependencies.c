#include "analysis/dependencies.h"
#include "tests/support/builder.h"

/* Kernels in a row on one queue, so that ids and indices are equal. */
typedef struct {
    CkeBuilder *builder;
    uint32_t count;
    CkeTrace *trace;
    CkeFootprints *footprints;
    GArray *all;
} Row;

static Row row_new(void)
{
    Row row = {cke_builder_new()};
    CKE_QUEUE(row.builder, .flags = 0);
    return row;
}

static void row_clear(Row *row)
{
    g_array_unref(row->all);
    cke_footprints_free(row->footprints);
    cke_trace_free(row->trace);
    cke_builder_free(row->builder);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Row, row_clear)

static uint32_t add(Row *row, uint32_t accesses)
{
    int64_t start_ns = (int64_t)10 * row->count++;
    return CKE_KERNEL(row->builder, 0, "work", start_ns, start_ns + 5, .accesses = accesses);
}
#define ADD(row, ...) add(row, CKE_ACCESSES((row)->builder, __VA_ARGS__))

static void finish(Row *row)
{
    row->trace = cke_builder_load(row->builder);
    row->footprints = cke_footprints_new(row->trace);
    row->all = cke_dependencies_of_all(row->footprints);
}

/* -1 for none. */
static int hazard_in(const GArray *found, uint32_t earlier, uint32_t later)
{
    for (guint i = 0; i < found->len; i++) {
        const CkeDataDependency *dependency = &g_array_index(found, CkeDataDependency, i);
        if (dependency->earlier == earlier && dependency->later == later)
            return (int)dependency->hazard;
    }
    return -1;
}

static void test_hazards(void)
{
    g_auto(Row) row = row_new();
    uint32_t data = cke_builder_buffer(row.builder, 100);
    ADD(&row, WRITES(data));
    ADD(&row, READS(data));
    ADD(&row, READS(data));
    ADD(&row, WRITES(data));
    ADD(&row, USES(data));
    ADD(&row, WRITES(cke_builder_buffer(row.builder, 100)));
    finish(&row);
    g_assert_cmpint(hazard_in(row.all, 0, 1), ==, CKE_READ_AFTER_WRITE);
    g_assert_cmpint(hazard_in(row.all, 0, 2), ==, CKE_READ_AFTER_WRITE);
    g_assert_cmpint(hazard_in(row.all, 1, 3), ==, CKE_WRITE_AFTER_READ);
    g_assert_cmpint(hazard_in(row.all, 2, 3), ==, CKE_WRITE_AFTER_READ);
    g_assert_cmpint(hazard_in(row.all, 0, 3), ==, CKE_WRITE_AFTER_WRITE);
    g_assert_cmpint(hazard_in(row.all, 3, 4), ==, CKE_SHARED_BUFFER);
    g_assert_cmpuint(row.all->len, ==, 6);
}

static void test_pointers(void)
{
    g_auto(Row) row = row_new();
    uint32_t array = cke_builder_buffer(row.builder, 300);
    uint32_t slices[3];
    for (int i = 0; i < 3; i++) {
        slices[i] = cke_builder_buffer_within(row.builder, array, (int64_t)100 * i, 0);
        ADD(&row, WRITES(slices[i]));
    }
    uint32_t sum = ADD(&row, READS(slices[0]));
    uint32_t copy = ADD(&row, READS(cke_builder_buffer_within(row.builder, array, 150, 10)));
    finish(&row);
    for (uint32_t i = 0; i < 3; i++)
        g_assert_cmpint(hazard_in(row.all, i, sum), ==, CKE_READ_AFTER_WRITE);
    g_assert_cmpint(hazard_in(row.all, 1, copy), ==, CKE_READ_AFTER_WRITE);
    g_assert_cmpuint(row.all->len, ==, 4);
}

/* Two inputs and then two outputs, carved from one allocation. */
static void test_arena(void)
{
    g_auto(Row) row = row_new();
    uint32_t arena = cke_builder_buffer(row.builder, 400);
    for (int64_t i = 0; i < 2; i++)
        ADD(&row, READS(cke_builder_buffer_within(row.builder, arena, 100 * i, 0)),
            WRITES(cke_builder_buffer_within(row.builder, arena, 200 + 100 * i, 0)));
    finish(&row);
    g_assert_cmpuint(row.all->len, ==, 0);
}

/* Each whole read depends on all slices so far, which must not take quadratic time. */
static void test_many_slices(void)
{
    const int64_t slices = 4000;
    g_auto(Row) row = row_new();
    uint32_t log = cke_builder_buffer(row.builder, slices);
    for (int64_t i = 0; i < slices; i++) {
        ADD(&row, WRITES(cke_builder_buffer_within(row.builder, log, i, 1)));
        ADD(&row, READS(log));
    }
    finish(&row);
    g_assert_cmpuint(row.all->len, <, 150 * slices);
    g_assert_cmpint(hazard_in(row.all, row.count - 2, row.count - 1), ==, CKE_READ_AFTER_WRITE);
}

static bool conflict(const CkeTrace *trace, uint32_t first, uint32_t second)
{
    CkeAccessSet one = cke_operation_accesses(trace, &trace->operations[first]);
    CkeAccessSet other = cke_operation_accesses(trace, &trace->operations[second]);
    bool found = (one.flags | other.flags) & CKE_ACCESSES_PARTIAL;
    for (uint32_t i = one.first; i < one.first + one.count; i++) {
        for (uint32_t j = other.first; j < other.first + other.count; j++) {
            const CkeBuffer *a = &trace->buffers[trace->accesses[i].buffer];
            const CkeBuffer *b = &trace->buffers[trace->accesses[j].buffer];
            found |= (trace->accesses[i].mode || trace->accesses[j].mode) &&
                     a->allocation == b->allocation && a->offset < b->offset + b->bytes &&
                     b->offset < a->offset + a->bytes;
        }
    }
    return found;
}

static void add_random(Row *row, GRand *random, const uint32_t *wholes)
{
    CkeAccess accesses[3];
    size_t count = g_rand_int_range(random, 0, 20) ? g_rand_int_range(random, 1, 4) : 0;
    for (size_t i = 0; i < count; i++) {
        int offset = g_rand_int_range(random, 0, 8);
        accesses[i].buffer =
            cke_builder_buffer_within(row->builder, wholes[g_rand_int_range(random, 0, 4)], offset,
                                      g_rand_int_range(random, 1, 9 - offset));
        accesses[i].mode = g_rand_boolean(random) ? 0 : g_rand_int_range(random, 1, 3);
    }
    add(row, cke_writer_add_accesses(row->builder->writer, accesses, count,
                                     g_rand_int_range(random, 0, 20) ? 0 : CKE_ACCESSES_PARTIAL));
}

static void check_one(const Row *row, uint32_t operation)
{
    g_autoptr(GArray) own = cke_dependencies_of(row->footprints, operation);
    for (uint32_t other = 0; other < row->count; other++) {
        uint32_t earlier = MIN(other, operation);
        uint32_t later = MAX(other, operation);
        int alone = hazard_in(own, earlier, later);
        int together = hazard_in(row->all, earlier, later);
        g_assert_cmpint(alone == CKE_UNSEEN_BUFFERS ? -1 : alone, ==,
                        together == CKE_UNSEEN_BUFFERS ? -1 : together);
        g_assert_true(alone < 0 || conflict(row->trace, earlier, later));
    }
}

/* Every dependency is a conflict, and every conflict follows from the dependencies. */
static void test_random(void)
{
    enum {
        COUNT = 40
    };
    for (uint32_t seed = 0; seed < 60; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_auto(Row) row = row_new();
        uint32_t wholes[4];
        for (size_t i = 0; i < G_N_ELEMENTS(wholes); i++)
            wholes[i] = cke_builder_buffer(row.builder, 8);
        while (row.count < COUNT)
            add_random(&row, random, wholes);
        finish(&row);
        uint64_t ancestors[COUNT] = {0};
        for (guint i = 0; i < row.all->len; i++) {
            CkeDataDependency found = g_array_index(row.all, CkeDataDependency, i);
            g_assert_true(conflict(row.trace, found.earlier, found.later));
            ancestors[found.later] |= ancestors[found.earlier] | (uint64_t)1 << found.earlier;
        }
        for (uint32_t later = 0; later < COUNT; later++) {
            for (uint32_t earlier = 0; earlier < later; earlier++)
                g_assert_true(ancestors[later] >> earlier & 1 ||
                              !conflict(row.trace, earlier, later));
        }
        check_one(&row, seed % COUNT);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/dependencies/hazards", test_hazards);
    g_test_add_func("/dependencies/pointers", test_pointers);
    g_test_add_func("/dependencies/arena", test_arena);
    g_test_add_func("/dependencies/many-slices", test_many_slices);
    g_test_add_func("/dependencies/random", test_random);
    return g_test_run();
}
