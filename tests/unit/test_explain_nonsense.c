/* Traces of random times and dependencies: explaining must end, and keep its promises. */
#include "analysis/explain/delay.h"
#include "analysis/explain/forecast.h"
#include "analysis/overlap.h"
#include "tests/support/script.h"

enum {
    SEEDS = 400,
    QUEUES = 4,
    CALLS = 40,
};

static int64_t any_time(GRand *random, int64_t unit_ns)
{
    return g_rand_int_range(random, -100, 100) * unit_ns;
}

/* Pointers and ranges within buffer 0. */
static uint32_t any_accesses(CkeBuilder *builder, GRand *random)
{
    CkeAccess accesses[3];
    size_t count = g_rand_int_range(random, 0, G_N_ELEMENTS(accesses) + 1);
    for (size_t i = 0; i < count; i++) {
        accesses[i].buffer = cke_builder_buffer_within(builder, 0, g_rand_int_range(random, 0, 40),
                                                       g_rand_int_range(random, 0, 3));
        accesses[i].mode = g_rand_int_range(random, 0, CKE_ACCESS_COUNT);
    }
    return cke_writer_add_accesses(builder->writer, accesses, count, 0);
}

static void add_anything(CkeBuilder *builder, GRand *random, int64_t unit_ns)
{
    static const char *const names[] = {
        "cudaLaunchKernel",      "cudaMemcpy",  "cudaFree", "cudaEventQuery",
        "cudaDeviceSynchronize", "cuModuleLoad"};
    int64_t start_ns = any_time(random, unit_ns);
    int64_t call = CKE_CALL(builder, names[g_rand_int_range(random, 0, G_N_ELEMENTS(names))],
                            start_ns, start_ns + g_rand_int_range(random, 0, 25) * unit_ns,
                            .thread = g_rand_boolean(random));
    for (int i = g_rand_int_range(random, 0, 3); i > 0; i--) {
        int64_t run_ns = start_ns + g_rand_int_range(random, -1, 20) * unit_ns;
        CKE_TRANSFER(builder, g_rand_int_range(random, 0, QUEUES),
                     g_rand_int_range(random, 0, CKE_KIND_D2D), run_ns,
                     run_ns + g_rand_int_range(random, 0, 20) * unit_ns,
                     .call = g_rand_int_range(random, 0, 8) ? call : 0,
                     .name = g_rand_int_range(random, 0, 200) ? NULL : "at::native::add",
                     .accesses = builder->buffers->len ? any_accesses(builder, random) : 0,
                     .channel = g_rand_int_range(random, 0, 3),
                     .shape.grid = {g_rand_int_range(random, 0, 600), 1, 1},
                     .shape.block = {1024, 1, 1}, .shape.flags = g_rand_boolean(random),
                     .shape.source_memory = g_rand_int_range(random, 0, CKE_MEMORY_COUNT));
    }
    for (int i = g_rand_int_range(random, 0, 3); i > 0; i--) {
        uint32_t queue = g_rand_int_range(random, 0, QUEUES + 1);
        cke_builder_sync(builder, g_rand_int_range(random, 0, CKE_SYNC_COUNT), call,
                         queue == QUEUES ? CKE_NONE : queue,
                         g_rand_int_range(random, 0, CALLS + 1));
    }
    CkeInterval later = {start_ns + 3 * unit_ns,
                         start_ns + g_rand_int_range(random, 3, 20) * unit_ns};
    if (g_rand_int_range(random, 0, 8) == 0) {
        CkeHostFunction function = {later.start_ns, later.end_ns, 0,
                                    g_rand_int_range(random, 0, QUEUES), 0};
        cke_writer_add_host_function(builder->writer, &function, call);
        CkeMigration moved = {
            later.start_ns, later.end_ns, unit_ns, 0, 0, g_rand_int_range(random, 0, 4)};
        cke_writer_add_migration(builder->writer, &moved);
    }
    if (g_rand_int_range(random, 0, 8) == 0) {
        CkeOverhead overhead = {start_ns, start_ns + unit_ns,
                                g_rand_int_range(random, 0, CKE_OVERHEAD_COUNT), 0, 0};
        cke_writer_add_overhead(builder->writer, &overhead, call);
    }
}

static void assert_promises(const CkeTrace *trace, const CkeExplanation *explanation)
{
    for (uint32_t i = 0; i < trace->operation_count; i++) {
        const CkeWait *wait = &explanation->waits[i];
        const uint32_t counts[] = {0, trace->operation_count, trace->call_count};
        g_assert_cmpint(wait->waited_ns, >=, 0);
        g_assert_true(wait->blocker_kind == CKE_BLOCKER_NONE ||
                      wait->blocker < counts[wait->blocker_kind]);
    }
    for (uint32_t i = 0; i < explanation->device_count; i++) {
        const CkeDeviceExplanation *device = &explanation->devices[i];
        assert_adds_up(device);
        for (uint32_t place = 0; place < device->finding_count; place++) {
            const CkeFinding *finding = &device->findings[place];
            g_assert_true(finding->predicted_span_ns >= 0 &&
                          finding->predicted_span_ns <= device->span_ns);
            g_assert_true(finding->best_ns <= finding->predicted_ns &&
                          finding->predicted_ns <= finding->worst_ns &&
                          finding->worst_ns <= device->pace.step_ns);
            g_auto(CkeWording) words = cke_wording_of(trace, device, finding);
            g_assert_cmpstr(words.fix, !=, "");
            g_assert_false(finding->victims.proven && device->inconsistent);
            g_assert_cmpint(finding->victims.worst_interval.start_ns, <=,
                            finding->victims.worst_interval.end_ns);
        }
    }
}

static void assert_delays_add_up(const CkeFacts *facts)
{
    for (uint32_t i = 0; i < facts->trace->operation_count; i++) {
        const CkeOperation *operation = &facts->trace->operations[i];
        CkeDelay delay = cke_delay_of(facts, i);
        int64_t launch_ns = operation->call == CKE_NONE
                                ? operation->start_ns
                                : facts->trace->calls[operation->call].start_ns;
        g_assert_true(delay.launching_ns >= 0 && delay.queued_ns >= 0 && delay.blocked_ns >= 0 &&
                      delay.free_ns >= 0);
        g_assert_cmpint(delay.launching_ns + delay.queued_ns + delay.blocked_ns + delay.free_ns, ==,
                        MAX(operation->start_ns - launch_ns, 0));
    }
}

/* The moments of the steps are their ledger, and any time is the sum of its pieces. */
static void assert_moments_add_up(const CkeDeviceExplanation *device, GRand *random)
{
    CkeInterval steady = {device->steps->start_ns, device->steps[device->pace.count - 1].end_ns};
    int64_t lines_ns[CKE_LINE_COUNT];
    cke_path_sum(device->moments, steady, lines_ns);
    for (uint32_t i = 1; i < CKE_LINE_COUNT; i++)
        g_assert_cmpint(lines_ns[device->ledger[i].line] / device->pace.count, ==,
                        device->ledger[i].ns);

    int64_t part_ns = cke_length_ns(steady) / 100;
    CkeInterval time = {steady.start_ns + g_rand_int_range(random, 0, 20) * part_ns,
                        steady.end_ns - g_rand_int_range(random, 0, 20) * part_ns};
    cke_path_sum(device->moments, time, lines_ns);
    size_t count = 0;
    const CkePathPiece *pieces = cke_path_pieces(device->moments, CKE_ALL_TIME, &count);
    int64_t all_ns = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t ns = cke_length_ns((CkeInterval){MAX(pieces[i].time.start_ns, time.start_ns),
                                                 MIN(pieces[i].time.end_ns, time.end_ns)});
        lines_ns[pieces[i].line] -= ns;
        all_ns += ns;
    }
    for (int line = 0; line < CKE_LINE_COUNT; line++)
        g_assert_cmpint(lines_ns[line], ==, 0);
    g_assert_cmpint(all_ns, ==, cke_length_ns(time));
}

static void assert_kept_facts_serve(const CkeExplanation *explanation, GRand *random)
{
    const CkeFacts *facts = explanation->facts;
    CkeSelection all = cke_selection_all(facts->trace);
    g_autoptr(CkeExplanation) again =
        cke_explain(facts->trace, &(CkeExplainOptions){.facts = facts});
    assert_delays_add_up(facts);
    for (uint32_t i = 0; (i = cke_selection_next_device(&all, i)) != CKE_NONE; i++) {
        const CkeDeviceExplanation *device = &explanation->devices[i];
        g_assert_cmpuint(again->devices[i].finding_count, ==, device->finding_count);
        assert_moments_add_up(device, random);
        for (uint32_t place = 0; place < device->finding_count; place++) {
            g_autoptr(CkeForecast) forecast =
                cke_forecast_new(facts, &all, device, &device->findings[place]);
            for (guint j = 0; forecast && j < forecast->operations->len; j++) {
                const CkeOperation *operation =
                    &g_array_index(forecast->operations, CkeOperation, j);
                g_assert_cmpint(operation->start_ns, <=, operation->end_ns);
                g_assert_true(j == 0 || operation[-1].start_ns <= operation->start_ns);
            }
        }
    }
}

static void add_breaks(CkeBuilder *builder, GRand *random, int64_t unit_ns)
{
    for (int i = g_rand_int_range(random, 1, 30); i > 0; i--) {
        int64_t start_ns = any_time(random, unit_ns);
        int64_t end_ns = start_ns + g_rand_int_range(random, 0, 10) * unit_ns;
        if (g_rand_int_range(random, 0, 4) == 0)
            cke_writer_add_pause(builder->writer, &(CkePause){start_ns, end_ns, 0});
        else
            cke_writer_set_capture(builder->writer, 0, (CkeInterval){start_ns, end_ns});
    }
}

/* Returns how many breaks there were. */
static int64_t assert_spans_agree(const CkeTrace *trace, const CkeExplanation *explanation)
{
    CkeSelection all = cke_selection_all(trace);
    int64_t breaks = 0;
    for (uint32_t i = 0; i < trace->device_count; i++) {
        g_auto(CkeOverlap) overlap = cke_overlap_measure(&all, i);
        g_assert_cmpint(overlap.span_ns, ==, explanation->devices[i].span_ns);
        g_assert_cmpint(overlap.busy_ns, <=, overlap.span_ns);
        breaks += overlap.breaks;
    }
    return breaks;
}

static void test_nonsense(const void *has_captures)
{
    int64_t breaks = 0;
    const int64_t units_ns[] = {1, 3000, 1000000, CKE_TIME_LIMIT_NS / 150};
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(CkeBuilder) builder = cke_builder_new();
        cke_writer_add_thread(builder->writer, &(CkeThread){.tid = 2});
        for (int i = 0; i < QUEUES; i++)
            CKE_QUEUE(builder, .device = i == 0, .context = g_rand_int_range(random, 0, 6) == 0,
                      .flags = g_rand_int_range(random, 0, CKE_QUEUE_HAS_PRIORITY));
        if (seed % 3)
            cke_builder_buffer(builder, 50);
        for (int i = 0; i < CALLS; i++)
            add_anything(builder, random, units_ns[seed % G_N_ELEMENTS(units_ns)]);
        if (has_captures)
            add_breaks(builder, random, units_ns[seed % G_N_ELEMENTS(units_ns)]);
        g_autoptr(CkeTrace) trace = cke_builder_load(builder);
        g_autoptr(CkeExplanation) explanation =
            cke_explain(trace, &(CkeExplainOptions){.keeps_facts = true});
        assert_promises(trace, explanation);
        breaks += assert_spans_agree(trace, explanation);
        if (!has_captures)
            assert_kept_facts_serve(explanation, random);
    }
    g_assert_cmpint(breaks > SEEDS, ==, has_captures != NULL);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/explain/nonsense", NULL, test_nonsense);
    g_test_add_data_func("/explain/nonsense-in-captures", "", test_nonsense);
    return g_test_run();
}
