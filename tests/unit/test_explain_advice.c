/* Advice that goes by buffers must be safe to follow, and name the right line. */
#include "tests/support/loop.h"

/* A kernel on the default stream follows the first of two blocking streams, or gathers from both.
 */
static void test_stray_launch(const void *gathers)
{
    g_auto(Program) program = program_new(false);
    const uint32_t *buffers = program.buffers;
    program.queues[0] = queue(program.script, CKE_QUEUE_BLOCKING);
    program.queues[1] = queue(program.script, CKE_QUEUE_BLOCKING);
    program.queues[2] = queue(program.script, CKE_QUEUE_DEFAULT);
    for (int i = 0; i < STEPS; i++) {
        program.on = 0;
        RUN(&program, "a", WRITES(buffers[0]));
        program.on = 2;
        RUN(&program, "stray", READS(buffers[0]), READS(buffers[gathers ? 1 : 3]));
        program.on = 1;
        RUN(&program, "b", WRITES(buffers[2]));
        RUN(&program, "c", WRITES(buffers[1]));
        sync_with(program.script, CKE_SYNC_HOST_DEVICE,
                  call(program.script, "cudaDeviceSynchronize", program.host, program.device + 3),
                  program.queues[1], 0);
        program.host = program.device + 5;
    }
    const CkeFinding *finding = finding_of(explain(program.script), CKE_CAUSE_DEFAULT_STREAM);
    g_assert_nonnull(finding);
    g_assert_cmpuint(finding->data.event_count, ==, gathers ? 2 : 1);
    g_assert_cmpint(finding->form, ==, gathers ? CKE_FORM_PLAIN : CKE_FORM_STRAY_LAUNCH);
    if (!gathers)
        g_assert_cmpstr(name_of(&program, finding->data.home.neighbour), ==, "a");
}

static void two_strays(Program *program)
{
    for (uint32_t i = 0; i < 2; i++) {
        program->on = i;
        RUN(program, i ? "b" : "a", WRITES(program->buffers[i]));
        program->on = 2;
        RUN(program, i ? "after b" : "after a", READS(program->buffers[i]));
    }
}

static void test_strays_with_two_homes(void)
{
    g_auto(Program) program = program_new(false);
    program.queues[0] = queue(program.script, CKE_QUEUE_BLOCKING);
    program.queues[1] = queue(program.script, CKE_QUEUE_BLOCKING);
    program.queues[2] = queue(program.script, CKE_QUEUE_DEFAULT);
    explain_loop(&program, two_strays);
    const CkeFinding *finding = finding_of(explain(program.script), CKE_CAUSE_DEFAULT_STREAM);
    g_assert_cmpuint(finding->data.event_count, >, 0);
    g_assert_cmpint(finding->form, ==, CKE_FORM_PLAIN);
}

/* Each thread launches a kernel on buffers of its own, and waits for the queue. */
static void test_threads_on_one_queue(void)
{
    g_auto(Program) program = program_new(false);
    for (int i = 0; i < 2 * STEPS; i++) {
        program.script->thread = i % 2;
        program.host = i < 2 ? 4 * i : program.device - 995;
        RUN(&program, "price", READS(program.buffers[i % 2]), WRITES(program.buffers[2 + i % 2]));
        wait_for(program.script, program.queues[0], program.host, program.device + 3);
    }
    const CkeDeviceExplanation *device = explain(program.script);
    g_assert_cmpfloat_with_epsilon(device->pace.step_ns, US(2000), US(20));
    ASSERT_LEADS(device, "same-queue");
    g_assert_cmpint(device->findings->form, ==, CKE_FORM_SHARED_QUEUE);
    ASSERT_PREDICTS(device->findings, 1);
}

/* Each thread's wait also outlasts the other's next kernel, as PoCL's does. */
static void test_wait_for_an_empty_queue(void)
{
    g_auto(Program) program = program_new(false);
    for (int i = 0; i < 4 * STEPS; i++) {
        uint32_t thread = i / 2 % 2;
        program.script->thread = thread;
        program.host = program.device + 10;
        RUN(&program, "price", READS(program.buffers[thread]), WRITES(program.buffers[2 + thread]));
        bool starves = i % 2 && i + 1 < 4 * STEPS;
        wait_for(program.script, program.queues[0], program.host,
                 program.device + (starves ? 2035 : 3));
    }
    const CkeDeviceExplanation *device = explain(program.script);
    g_assert_cmpint(line_ns(device, CKE_LINE_KERNELS), >, device->pace.step_ns * 0.95);
    ASSERT_LEADS(device, "same-queue");
    g_assert_cmpint(device->findings->predicted_ns, <, device->pace.step_ns * 0.75);
}

/* Of two barriers, at lines 2 and 4, only the second orders users of a buffer. */
static void two_barriers(Program *program)
{
    Script *script = program->script;
    const uint32_t *buffers = program->buffers;
    for (uint32_t i = 0; i < 3; i++) {
        at_line(script, 2 * i);
        if (i > 0)
            sync_with(script, CKE_SYNC_BARRIER,
                      call(script, "clEnqueueBarrierWithWaitList", program->host - 1,
                           program->host - 0.5),
                      program->queues[0], 0);
        at_line(script, 2 * i + 1);
        if (i < 2)
            RUN(program, i ? "b" : "a", READS(buffers[2]), WRITES(buffers[i]));
        else
            RUN(program, "merge", READS(buffers[0]), READS(buffers[1]), WRITES(buffers[2]));
    }
}

static void test_needless_barrier_is_the_site(void)
{
    g_auto(Program) program = program_new(false);
    program.queues[0] = queue(program.script, CKE_QUEUE_OUT_OF_ORDER);
    const CkeFinding *finding = explain_loop(&program, two_barriers);
    const CkeTrace *trace = program.script->trace;
    g_assert_cmpint(finding->cause, ==, CKE_CAUSE_EVENT_WAIT);
    g_assert_cmpuint(finding->site_count, ==, 1);
    g_assert_cmpuint(trace->frames[cke_site_frame(trace, finding->sites)].line, ==, 2);
}

static void apart_then_merge(Program *program)
{
    apart(program);
    RUN(program, "merge", READS(program->buffers[3]), WRITES(program->buffers[4]));
}

static void test_needed_order_has_no_victim(void)
{
    g_auto(Program) program = program_new(false);
    const CkeFinding *finding = explain_loop(&program, apart_then_merge);
    g_assert_cmpuint(finding->victims.operations, ==, 3 * explain(program.script)->pace.count);
}

/* PyOpenCL's `get()` is a blocking read and then a wait for it. */
static void read_between(Program *program)
{
    Script *script = program->script;
    at_line(script, 1);
    RUN(program, "a", WRITES(program->buffers[0]));
    at_line(script, 2);
    int64_t end = (int64_t)program->device + 10;
    int64_t read = CKE_CALL(script->builder, "clEnqueueReadBuffer", US(program->host), US(end),
                            .stack = script->stack, .flags = CKE_CALL_BLOCKING);
    copy(script, read, program->queues[0], CKE_KIND_D2H, CKE_MEMORY_PINNED, 8,
         (CkeInterval){end - 8, end - 4});
    wait_for(script, program->queues[0], (double)end + 1, (double)end + 2);
    program->host = program->device = (double)end + 3;
    program->on = 1;
    at_line(script, 3);
    RUN(program, "b", WRITES(program->buffers[1]));
    finish(program);
    program->on = 0;
}

static void test_copy_and_its_wait_count_once(void)
{
    g_auto(Program) program = program_new(false);
    for (int i = 0; i < STEPS; i++)
        read_between(&program);
    const CkeDeviceExplanation *device = explain(program.script);
    ASSERT_LEADS(device, "blocking-copy");
    g_assert_cmpuint(device->findings->sites->count, ==, device->pace.count);
}

/* Four inputs are merged in pairs, at lines 5 and 6, and then at line 7. */
static void tree(Program *program)
{
    const uint32_t *buffers = program->buffers;
    static const char *const names[] = {"a", "b", "c", "d"};
    for (uint32_t i = 0; i < 7; i++) {
        at_line(program->script, i + 1);
        if (i < 4)
            RUN(program, names[i], READS(buffers[6]), WRITES(buffers[i]));
        else
            RUN(program, "merge", READS(buffers[2 * i - 8]), READS(buffers[2 * i - 7]),
                WRITES(buffers[i]));
    }
}

static void test_each_join_is_named(void)
{
    g_auto(Program) program = program_new(false);
    const CkeFinding *finding = explain_loop(&program, tree);
    g_autofree char *fix = cke_wording_fix(program.script->trace, explain(program.script), finding);
    const char *last_input = strstr(fix, "`d` (app.c:4)");
    g_assert_nonnull(last_input);
    g_assert_true(g_str_has_prefix(strstr(last_input, "`merge`"), "`merge` (app.c:6)"));
}

/* Two queues each upload, compute and are waited for, from one host array or from two. */
static void test_wait_that_guards_an_upload(const void *is_shared)
{
    g_auto(Program) program = program_new(false);
    Script *script = program.script;
    for (int i = 0; i < 2 * STEPS; i++) {
        const uint32_t *own = &program.buffers[program.on = i % 2];
        script->accesses = CKE_ACCESSES(
            script->builder, READS(is_shared ? program.buffers[6] : own[6]), WRITES(own[0]));
        int64_t now = (int64_t)program.host;
        copy(script, call(script, "cudaMemcpyAsync", program.host, program.host + 3),
             program.queues[program.on], CKE_KIND_H2D, CKE_MEMORY_PINNED, 1024,
             (CkeInterval){now + 5, now + 15});
        program.host += 4;
        program.device = (double)now + 15;
        RUN(&program, "filter", READS(own[0]), WRITES(own[2]));
        finish(&program);
    }
    ASSERT_LEADS(explain(script), "host-sync");
    g_assert_cmpint(explain(script)->findings->data.independence, ==,
                    is_shared ? CKE_INDEPENDENCE_UNKNOWN : CKE_NO_SHARED_BUFFERS);
}

/* No wait lies between the steps, which use two buffers in turn. */
static void test_chain_within_a_step(void)
{
    g_auto(Program) program = program_new(false);
    for (int i = 0; i < STEPS; i++) {
        RUN(&program, "decode", READS(program.buffers[2]), WRITES(program.buffers[i % 2]));
        RUN(&program, "encode", READS(program.buffers[i % 2]), WRITES(program.buffers[3]));
    }
    const CkeDeviceExplanation *device = explain(program.script);
    g_assert_cmpint(device->findings->form, ==, CKE_FORM_CHAIN);
    g_assert_cmpuint(device->findings->victims.operations, ==, device->pace.count);
    g_assert_true(device->findings->data.pipelines);
}

static void wait_in_helper(Program *program, uint32_t caller_line)
{
    Script *script = program->script;
    CkeWriter *writer = script->builder->writer;
    CkeFrame frame = {CKE_LANGUAGE_NATIVE,
                      cke_writer_add_string(writer, "helper"),
                      cke_writer_add_string(writer, "app.c"),
                      100,
                      cke_writer_add_string(writer, ""),
                      CKE_FRAME_OWN};
    at_line(script, caller_line);
    script->stack =
        cke_writer_add_stack(writer, cke_writer_add_frame(writer, &frame), script->stack);
    finish(program);
    at_line(script, 1);
}

/* The wait at line 2 is needless. That at line 3 ends the step. */
static void test_callers_of_a_wait(void)
{
    g_auto(Program) program = program_new(false);
    for (int i = 0; i < 2 * STEPS; i++) {
        program.on = i % 2;
        RUN(&program, i % 2 ? "b" : "a", WRITES(program.buffers[i % 2]));
        wait_in_helper(&program, 2 + i % 2);
    }
    const CkeFinding *finding = explain(program.script)->findings;
    const CkeTrace *trace = program.script->trace;
    g_assert_cmpuint(trace->frames[cke_site_frame(trace, finding->sites)].line, ==, 100);
    g_assert_cmpuint(finding->caller_count, ==, 1);
    g_assert_cmpuint(trace->frames[cke_site_frame(trace, finding->callers)].line, ==, 2);
    ASSERT_PREDICTS(finding->callers, 1);
}

/* Only a wait for the first queue orders `c`, on the second, after `b`. */
static void hand_over(Program *program)
{
    program->on = 0;
    RUN(program, "a", WRITES(program->buffers[0]));
    RUN(program, "b", WRITES(program->buffers[1]));
    finish(program);
    program->on = 1;
    RUN(program, "c", READS(program->buffers[1]), WRITES(program->buffers[2]));
}

static void test_moved_kernel_escapes_no_wait(void)
{
    g_auto(Program) program = program_new(false);
    explain_loop(&program, hand_over);
    const CkeDataAdvice *data = &finding_of(explain(program.script), CKE_CAUSE_SAME_QUEUE)->data;
    g_assert_cmpstr(name_of(&program, data->branches->first), ==, "b");
    g_assert_cmpuint(data->event_count, ==, 1);
    g_assert_cmpstr(name_of(&program, data->events->after), ==, "b");
    g_assert_cmpstr(name_of(&program, data->events->before), ==, "c");
}

/* The second `c` could run beside the second `b`, but that needs the first `c`. */
static void inner_loop(Program *program)
{
    const uint32_t *buffers = program->buffers;
    for (int i = 0; i < 2; i++) {
        RUN(program, "b", READS(buffers[5]), WRITES(buffers[i]));
        RUN(program, "c", READS(buffers[0]), WRITES(buffers[5 + i]));
    }
}

static void test_line_that_cannot_move_whole(void)
{
    g_auto(Program) program = program_new(false);
    const CkeFinding *finding = explain_loop(&program, inner_loop);
    ASSERT_PREDICTS(finding, 3);
    g_assert_true(finding->data.by_launch);
    g_assert_cmpuint(finding->data.branch_count, ==, 0);
}

/* The first kernel of each step starts 300 us late, for no reason that the trace shows. */
static void late_and_apart(Program *program)
{
    program->device = program->host + 300;
    apart(program);
}

static void test_late_start_hides_no_gain(void)
{
    g_auto(Program) program = program_new(false);
    const CkeFinding *finding = explain_loop(&program, late_and_apart);
    g_assert_cmpint(finding->cause, ==, CKE_CAUSE_SAME_QUEUE);
    g_assert_cmpuint(finding->data.branch_count, ==, 3);
    ASSERT_PREDICTS(finding, 1.3);
}

/* Two kernels have one input, in the mode that `data` gives. */
static void test_chain_in_doubt(const void *data)
{
    CkeAccessMode mode = GPOINTER_TO_UINT(data);
    g_auto(Program) program = program_new(false);
    for (int i = 0; i < STEPS; i++) {
        RUN(&program, "a", {program.buffers[0], mode}, WRITES(program.buffers[1]));
        RUN(&program, "b", {program.buffers[0], mode}, WRITES(program.buffers[2]));
        finish(&program);
    }
    const CkeFinding *finding = explain(program.script)->findings;
    g_assert_cmpint(finding->form, ==, CKE_FORM_CHAIN);
    g_assert_cmpint(finding->data.doubted, ==, mode);
    g_assert_cmpint(finding->victims.proven, ==, mode == CKE_ACCESS_WRITE);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/explain/advice/stray-launch", NULL, test_stray_launch);
    g_test_add_data_func("/explain/advice/gathering-launch", "gathers", test_stray_launch);
    g_test_add_func("/explain/advice/threads-on-one-queue", test_threads_on_one_queue);
    g_test_add_func("/explain/advice/wait-for-an-empty-queue", test_wait_for_an_empty_queue);
    g_test_add_func("/explain/advice/needless-barrier", test_needless_barrier_is_the_site);
    g_test_add_func("/explain/advice/needed-order", test_needed_order_has_no_victim);
    g_test_add_func("/explain/advice/copy-and-its-wait", test_copy_and_its_wait_count_once);
    g_test_add_func("/explain/advice/each-join", test_each_join_is_named);
    g_test_add_data_func("/explain/advice/guarded-upload", "shared",
                         test_wait_that_guards_an_upload);
    g_test_add_data_func("/explain/advice/separate-uploads", NULL, test_wait_that_guards_an_upload);
    g_test_add_func("/explain/advice/chain-within-a-step", test_chain_within_a_step);
    g_test_add_func("/explain/advice/callers-of-a-wait", test_callers_of_a_wait);
    g_test_add_func("/explain/advice/moved-past-a-wait", test_moved_kernel_escapes_no_wait);
    g_test_add_func("/explain/advice/inner-loop", test_line_that_cannot_move_whole);
    g_test_add_func("/explain/advice/strays-with-two-homes", test_strays_with_two_homes);
    g_test_add_func("/explain/advice/late-start", test_late_start_hides_no_gain);
    g_test_add_data_func("/explain/advice/chain-without-const", GUINT_TO_POINTER(CKE_ACCESS_WRITE),
                         test_chain_in_doubt);
    g_test_add_data_func("/explain/advice/chain-without-source",
                         GUINT_TO_POINTER(CKE_ACCESS_UNKNOWN), test_chain_in_doubt);
    return g_test_run();
}
