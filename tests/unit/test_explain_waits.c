/* Waits on the host that only look needed, and those that are. */
#include "tests/support/loop.h"

/* What passes between host and device around the wait for the first of two kernels. */
typedef enum {
    NOTHING,
    ARRAY,
    NUMBER,
    ARRAY_AND_ANSWER,
    ARRAY_FOR_BOTH, /* the second kernel reads it too, as when it scales by the maximum */
    MANAGED_MEMORY,
    UNSEEN, /* the kernels show no buffers */
} Exchange;

/* The host works after the wait. Where the kernels form a chain, only that work could be hidden. */
static void diamond_with_wait(Program *program, Exchange exchange, uint32_t output)
{
    CkeBuilder *builder = program->script->builder;
    const uint32_t *buffers = program->buffers;
    bool shows = exchange != UNSEEN;
    run(program, "left", shows ? CKE_ACCESSES(builder, READS(buffers[0]), WRITES(output)) : 0);
    if (exchange >= ARRAY && exchange <= ARRAY_FOR_BOTH)
        transfer(program, CKE_KIND_D2H, output, exchange == NUMBER ? 4 : 1 << 20);
    finish(program);
    program->host += exchange == ARRAY_FOR_BOTH ? 300 : 100;
    if (exchange == ARRAY_AND_ANSWER)
        transfer(program, CKE_KIND_H2D, buffers[3], 4);
    uint32_t input = exchange == ARRAY_FOR_BOTH ? output : buffers[0];
    run(program, "right",
        shows ? CKE_ACCESSES(builder, READS(input), READS(buffers[3]), WRITES(buffers[2])) : 0);
    run(program, "merge",
        shows ? CKE_ACCESSES(builder, READS(output), READS(buffers[2]), WRITES(buffers[0])) : 0);
    finish(program);
}

static const CkeDeviceExplanation *explain_diamonds(Program *program, Exchange exchange)
{
    CkeWriter *writer = program->script->builder->writer;
    CkeBuffer managed = {cke_writer_add_allocation(writer), .allocation_bytes = 1024,
                         .flags = CKE_BUFFER_MANAGED};
    uint32_t output =
        exchange == MANAGED_MEMORY ? cke_writer_add_buffer(writer, &managed) : program->buffers[1];
    for (int i = 0; i < STEPS; i++)
        diamond_with_wait(program, exchange, output);
    assert_adds_up(explain(program->script));
    return explain(program->script);
}

static void test_needless_wait(const void *exchange)
{
    g_auto(Program) program = program_new(false);
    const CkeDeviceExplanation *device = explain_diamonds(&program, GPOINTER_TO_UINT(exchange));
    const CkeFinding *finding = device->findings;
    ASSERT_LEADS(device, "host-sync");
    g_assert_cmpuint(finding->with, ==, CKE_CAUSE_BIT(CKE_CAUSE_SAME_QUEUE));
    ASSERT_PREDICTS(finding, 2.13);
    g_assert_true(finding->needs_independence);
    g_assert_cmpuint(finding->victims.operations, ==, device->pace.count);
    g_assert_cmpstr(name_of(&program, finding->data.branches->first), ==, "right");
    g_assert_cmpstr(name_of(&program, finding->data.branches->beside), ==, "left");
}

static void test_needed_wait(const void *exchange)
{
    g_auto(Program) program = program_new(false);
    const CkeDeviceExplanation *device = explain_diamonds(&program, GPOINTER_TO_UINT(exchange));
    g_assert_cmpint(device->pace.step_ns, >, US(3100));
    g_assert_null(finding_of(device, CKE_CAUSE_HOST_SYNC));
}

/* The first wait keeps the host from preparing an upload beside `encode`. The second is short. */
static void prepare_after_wait(Program *program)
{
    RUN(program, "encode", WRITES(program->buffers[0]));
    finish(program);
    program->host += 800;
    transfer(program, CKE_KIND_H2D, program->buffers[1], 1024);
    finish(program);
    RUN(program, "decode", READS(program->buffers[1]), WRITES(program->buffers[2]));
}

static void test_wait_before_work_is_named(void)
{
    g_auto(Program) program = program_new(false);
    explain_loop(&program, prepare_after_wait);
    const CkeFinding *finding = finding_of(explain(program.script), CKE_CAUSE_HOST_SYNC);
    g_assert_cmpstr(name_of(&program, finding->victims.awaited), ==, "encode");
    ASSERT_PREDICTS(finding, 2.03);
}

/* Each of two threads has a queue, and launches when the other's wait has ended. With `shared`,
 * each reads what the other wrote. */
static const CkeDeviceExplanation *explain_turns(Program *program, bool shared)
{
    const uint32_t *buffers = program->buffers;
    for (uint32_t i = 0; i < 2 * STEPS; i++) {
        uint32_t own = program->on = program->script->thread = i % 2;
        at_line(program->script, 10);
        RUN(program, "score", READS(buffers[shared ? !own : 2]), WRITES(buffers[own]));
        at_line(program->script, 11);
        finish(program);
        program->host += 20;
    }
    assert_adds_up(explain(program->script));
    return explain(program->script);
}

static void test_threads_in_turn(void)
{
    g_auto(Program) program = program_new(false);
    const CkeDeviceExplanation *device = explain_turns(&program, false);
    const CkeFinding *finding = device->findings;
    const CkeTrace *trace = program.script->trace;
    ASSERT_LEADS(device, "thread-turns");
    g_assert_cmpuint(device->finding_count, ==, 1);
    g_assert_true(finding->is_bound && finding->needs_independence);
    g_assert_false(finding->victims.proven);
    g_assert_cmpuint(finding->victims.operations, ==, 2 * device->pace.count);
    ASSERT_PREDICTS(finding, 1.03);
    g_assert_cmpuint(trace->frames[cke_site_frame(trace, finding->sites)].line, ==, 11);
    g_assert_cmpint(finding->sites->predicted_ns, ==, finding->predicted_ns);
}

static void assert_no_turns(const Script *script)
{
    for (uint32_t i = 0; i < script->trace->operation_count; i++)
        g_assert_cmpint(script->explanation->waits[i].cause, !=, CKE_CAUSE_THREAD_TURNS);
}

static void test_threads_that_pass_data(void)
{
    g_auto(Program) program = program_new(false);
    explain_turns(&program, true);
    assert_no_turns(program.script);
}

/* One thread launches kernel after kernel. The other works by itself, and happens to go on just as
 * a wait of the first has ended. */
static void test_threads_that_meet_by_chance(void)
{
    g_auto(Program) program = program_new(false);
    Script *script = program.script;
    for (int i = 0; i < 4 * STEPS; i++) {
        double now = 1030 * i;
        for (uint32_t own = i % 4 == 0 ? 2 : 1; own-- > 0;) {
            double launch = now + (own ? 0 : 10);
            script->thread = own;
            script->accesses = CKE_ACCESSES(script->builder, WRITES(program.buffers[own]));
            kernel(script, program.queues[own], launch, launch + 5, launch + 1005);
            wait_for(script, program.queues[own], launch + 4, launch + 1008);
        }
    }
    explain(script);
    assert_no_turns(script);
}

/* A loop over items, each with one kernel and a wait. No threads stand for an unknown size. */
static void test_room_for_other_steps(void)
{
    static const struct {
        uint32_t blocks;
        uint32_t threads;
        CkeAllClear reason;
    } sizes[] = {{8, 1024, CKE_CLEAR_ROOM_LEFT},
                 {80, 1024, CKE_CLEAR_NO_GAIN},
                 {264, 1024, CKE_CLEAR_DEVICE_FILLED},
                 {8, 0, CKE_CLEAR_NO_GAIN}};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        g_auto(Program) program = program_new(false);
        program.script->blocks = sizes[i].blocks;
        program.script->block_threads = sizes[i].threads;
        for (int item = 0; item < STEPS; item++) {
            RUN(&program, "denoise", WRITES(program.buffers[item]));
            finish(&program);
        }
        g_assert_cmpint(explain(program.script)->all_clear, ==, sizes[i].reason);
    }
}

int main(int argc, char **argv)
{
    static const char *const names[] = {
        "nothing",        "array",          "number", "array-and-answer",
        "array-for-both", "managed-memory", "unseen"};
    g_test_init(&argc, &argv, NULL);
    for (Exchange exchange = 0; exchange < G_N_ELEMENTS(names); exchange++) {
        g_autofree char *path = g_strconcat("/explain/waits/", names[exchange], NULL);
        g_test_add_data_func(path, GUINT_TO_POINTER(exchange),
                             exchange <= ARRAY ? test_needless_wait : test_needed_wait);
    }
    g_test_add_func("/explain/waits/before-work", test_wait_before_work_is_named);
    g_test_add_func("/explain/waits/threads-in-turn", test_threads_in_turn);
    g_test_add_func("/explain/waits/threads-that-pass-data", test_threads_that_pass_data);
    g_test_add_func("/explain/waits/threads-that-meet-by-chance", test_threads_that_meet_by_chance);
    g_test_add_func("/explain/waits/room-for-other-steps", test_room_for_other_steps);
    return g_test_run();
}
