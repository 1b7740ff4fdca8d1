/* What the buffers change in an explanation. */
#include "tests/support/loop.h"

static void test_constant_input(const void *is_pool)
{
    g_auto(Program) program = program_new(is_pool);
    const CkeFinding *finding = explain_loop(&program, apart);
    g_assert_cmpint(finding->cause, ==, CKE_CAUSE_SAME_QUEUE);
    g_assert_cmpint(finding->data.independence, ==, CKE_NO_SHARED_BUFFERS);
    g_assert_cmpint(finding->data.same_allocation, ==, is_pool != NULL);
    g_assert_cmpuint(finding->data.branch_count, ==, 3);
    ASSERT_PREDICTS(finding, 1);
}

static void chain(Program *program)
{
    static const char *const names[] = {"a", "b", "c", "d"};
    for (int i = 0; i < 4; i++)
        RUN(program, names[i], READS(program->buffers[i]), WRITES(program->buffers[i + 1]));
}

static void test_chain(const void *is_unsized)
{
    g_auto(Program) program = program_new(false);
    program.script->block_threads = is_unsized ? 0 : 1024;
    const CkeFinding *finding = explain_loop(&program, chain);
    g_assert_cmpint(finding->form, ==, CKE_FORM_CHAIN);
    g_assert_cmpint(finding->data.independence, ==, CKE_SHARED_BUFFERS);
    g_assert_cmpint(finding->best_ns, ==, explain(program.script)->pace.step_ns);
}

static void diamond(Program *program)
{
    const uint32_t *buffers = program->buffers;
    at_line(program->script, 10);
    RUN(program, "prepare", WRITES(buffers[0]));
    at_line(program->script, 11);
    RUN(program, "left", READS(buffers[0]), WRITES(buffers[1]));
    at_line(program->script, 12);
    RUN(program, "right", READS(buffers[0]), WRITES(buffers[2]));
    at_line(program->script, 13);
    RUN(program, "merge", READS(buffers[1]), READS(buffers[2]), WRITES(buffers[3]));
}

static void test_diamond(const void *is_unsized)
{
    g_auto(Program) program = program_new(false);
    program.script->block_threads = is_unsized ? 0 : 1024;
    const CkeFinding *finding = explain_loop(&program, diamond);
    const CkeBranch *branch = finding->data.branches;
    const CkeFrame *frames = program.script->trace->frames;
    g_assert_cmpint(finding->data.independence, ==, CKE_NO_SHARED_BUFFERS);
    g_assert_cmpuint(finding->data.branch_count, ==, 1);
    g_assert_cmpstr(name_of(&program, branch->first), ==, "right");
    g_assert_cmpstr(name_of(&program, branch->beside), ==, "left");
    g_assert_cmpstr(name_of(&program, branch->after), ==, "prepare");
    g_assert_cmpstr(name_of(&program, branch->before), ==, "merge");
    g_assert_cmpuint(frames[branch->site].line, ==, 12);
    if (is_unsized) {
        g_assert_cmpint(finding->predicted_ns, ==, CKE_UNKNOWN);
        return;
    }
    ASSERT_PREDICTS(finding, 3);
    g_assert_cmpuint(frames[cke_site_frame(program.script->trace, finding->sites)].line, ==, 12);
}

/* The second overwrites what the first reads, and the third what the second wrote. */
static void overwriting(Program *program)
{
    RUN(program, "a", READS(program->buffers[0]), WRITES(program->buffers[1]));
    RUN(program, "b", WRITES(program->buffers[0]));
    RUN(program, "c", WRITES(program->buffers[0]));
    RUN(program, "d", WRITES(program->buffers[2]));
}

static void test_overwriting(void)
{
    g_auto(Program) program = program_new(false);
    ASSERT_PREDICTS(explain_loop(&program, overwriting), 3);
}

enum {
    NODES = 6,
};

/* Kernels `0` to `5`, which each read two buffers and write one. */
static struct {
    uint32_t reads[2];
    uint32_t writes;
} graph[NODES];

static void random_graph(Program *program)
{
    static const char *const names[NODES] = {"0", "1", "2", "3", "4", "5"};
    const uint32_t *at = program->buffers;
    for (uint32_t i = 0; i < NODES; i++)
        RUN(program, names[i], READS(at[graph[i].reads[0]]), READS(at[graph[i].reads[1]]),
            WRITES(at[graph[i].writes]));
}

static bool touches(uint32_t node, uint32_t buffer)
{
    return graph[node].writes == buffer || graph[node].reads[0] == buffer ||
           graph[node].reads[1] == buffer;
}

/* NODES for none. */
static uint32_t node_of(const Program *program, uint32_t operation)
{
    return operation == CKE_NONE ? NODES : (uint32_t)(*name_of(program, operation) - '0');
}

/* Does only what the advice names, and asserts that all users of a buffer stay in order. */
static void follow_advice(const Program *program, const CkeDataAdvice *data)
{
    uint32_t queues[NODES + 1] = {0};
    bool waits[NODES + 1][NODES + 1] = {0}; /* the first for the second */
    for (uint32_t i = 0; i < data->branch_count; i++) {
        const CkeBranch *branch = &data->branches[i];
        uint32_t first = node_of(program, branch->first);
        uint32_t last = node_of(program, branch->last);
        queues[first] = queues[node_of(program, branch->members[1])] = queues[last] = i + 1;
        waits[first][node_of(program, branch->after)] = true;
        waits[node_of(program, branch->before)][last] = true;
    }
    for (const CkeNeededEvent *event = data->events; event < data->events + data->event_count;
         event++)
        waits[node_of(program, event->before)][node_of(program, event->after)] = true;
    uint32_t follows[NODES] = {0};
    for (uint32_t later = 0; later < NODES; later++) {
        for (uint32_t earlier = later; earlier-- > 0;) {
            if (waits[later][earlier] || queues[later] == queues[earlier])
                follows[later] |= follows[earlier] | 1U << earlier;
            if (touches(earlier, graph[later].writes) || touches(later, graph[earlier].writes))
                g_assert_true(follows[later] >> earlier & 1);
        }
    }
}

static void test_advice_is_complete(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    uint32_t with_events = 0;
    for (int round = 0; round < 150; round++) {
        for (uint32_t i = 0; i < NODES; i++) {
            uint32_t written = graph[i].writes = g_rand_int(random) % BUFFERS;
            uint32_t offset = 1 + g_rand_int(random) % (BUFFERS - 2);
            graph[i].reads[0] = (written + offset) % BUFFERS;
            graph[i].reads[1] = (written + offset + 1) % BUFFERS;
        }
        g_auto(Program) program = program_new(false);
        const CkeDataAdvice *data = &explain_loop(&program, random_graph)->data;
        bool names_all = !data->more_events;
        for (uint32_t i = 0; i < data->branch_count; i++)
            names_all &= data->branches[i].operations <= 3;
        if (!names_all)
            continue;
        follow_advice(&program, data);
        g_assert_true(!data->branch_count || node_of(&program, data->opening) == 0);
        with_events += data->event_count > 0;
    }
    g_assert_cmpuint(with_events, >, 10);
}

static void around_unseen(Program *program)
{
    RUN(program, "a", WRITES(program->buffers[0]));
    RUN(program, "b", WRITES(program->buffers[1]));
    run(program, "unseen", CKE_NO_ACCESSES);
    RUN(program, "c", WRITES(program->buffers[2]));
}

static void test_unseen_kernel_keeps_its_place(void)
{
    g_auto(Program) program = program_new(false);
    const CkeFinding *finding = explain_loop(&program, around_unseen);
    ASSERT_PREDICTS(finding, 3);
    g_assert_cmpstr(name_of(&program, finding->data.branches->before), ==, "unseen");
}

static void partly_seen(Program *program)
{
    for (int i = 0; i < 2; i++) {
        RUN(program, i ? "b" : "a", WRITES(program->buffers[i]));
        run(program, "reduce",
            CKE_FLAGGED_ACCESSES(program->script->builder, CKE_ACCESSES_PARTIAL,
                                 WRITES(program->buffers[i])));
        RUN(program, i ? "d" : "c", WRITES(program->buffers[i]));
    }
}

static void test_partly_seen_kernel_moves_with_its_branch(void)
{
    g_auto(Program) program = program_new(false);
    const CkeFinding *finding = explain_loop(&program, partly_seen);
    g_assert_cmpint(finding->data.independence, ==, CKE_INDEPENDENCE_UNKNOWN);
    g_assert_cmpuint(finding->data.branches->operations, ==, 3);
    ASSERT_PREDICTS(finding, 3);
}

static void mostly_unseen(Program *program)
{
    RUN(program, "a", WRITES(program->buffers[0]));
    run(program, "b", CKE_NO_ACCESSES);
    run(program, "c", CKE_NO_ACCESSES);
    RUN(program, "d", READS(program->buffers[0]));
}

static void test_unseen_kernels_keep_the_caveat(void)
{
    g_auto(Program) program = program_new(false);
    const CkeFinding *finding = explain_loop(&program, mostly_unseen);
    g_assert_cmpint(finding->data.independence, ==, CKE_INDEPENDENCE_UNKNOWN);
    g_assert_cmpuint(finding->data.branch_count, ==, 0);
    ASSERT_PREDICTS(finding, 2);
}

/* The upload is to a `__constant__` variable, which the second kernel may read. */
static void around_symbol(Program *program)
{
    RUN(program, "a", WRITES(program->buffers[0]));
    transfer(program, CKE_KIND_H2D, program->buffers[5], 1024);
    RUN(program, "b", WRITES(program->buffers[1]));
    RUN(program, "c", WRITES(program->buffers[2]));
}

static void test_unused_upload_keeps_its_place(void)
{
    g_auto(Program) program = program_new(false);
    ASSERT_PREDICTS(explain_loop(&program, around_symbol), 2.02);
}

static void handoff(Program *program)
{
    RUN(program, "prepare", WRITES(program->buffers[0]));
    RUN(program, "left", READS(program->buffers[0]), WRITES(program->buffers[1]));
    finish(program);
    program->on = 1;
    RUN(program, "right", READS(program->buffers[0]), WRITES(program->buffers[2]));
    finish(program);
    program->on = 0;
    RUN(program, "merge", READS(program->buffers[1]), READS(program->buffers[2]));
}

static void test_events_replace_waits(void)
{
    g_auto(Program) program = program_new(false);
    const CkeFinding *finding = explain_loop(&program, handoff);
    const CkeNeededEvent *events = finding->data.events;
    g_assert_cmpint(finding->cause, ==, CKE_CAUSE_HOST_SYNC);
    g_assert_cmpint(finding->data.independence, ==, CKE_NO_SHARED_BUFFERS);
    ASSERT_PREDICTS(finding, 3);
    g_assert_cmpuint(finding->data.event_count, ==, 2);
    g_assert_cmpstr(name_of(&program, events[0].after), ==, "prepare");
    g_assert_cmpstr(name_of(&program, events[0].before), ==, "right");
    g_assert_cmpstr(name_of(&program, events[1].after), ==, "right");
    g_assert_cmpstr(name_of(&program, events[1].before), ==, "merge");
}

/* `right` needs only `prepare`, but waits for an event after `left`. */
static void late_event(Program *program)
{
    Script *script = program->script;
    static const char *const names[] = {"prepare", "left", "right", "merge", "scale", "store"};
    const uint32_t *at = program->buffers;
    for (int i = 0; i < 6; i++) {
        uint32_t from = program->queues[program->on];
        program->on = i == 2;
        if (i == 2 || i == 3) {
            int64_t record = call(script, "cudaEventRecord", program->host, program->host + 1);
            int64_t wait =
                call(script, "cudaStreamWaitEvent", program->host + 1, program->host + 2);
            sync_with(script, CKE_SYNC_MARKER, record, from, 0);
            sync_with(script, CKE_SYNC_QUEUE_WAIT, wait, program->queues[program->on], record);
            program->host += 3;
        }
        RUN(program, names[i], READS(at[i == 2 ? 1 : i]), READS(at[i == 3 ? 2 : 7]),
            WRITES(at[i + 1]));
    }
}

static void test_needless_event(void)
{
    g_auto(Program) program = program_new(false);
    const CkeFinding *finding = explain_loop(&program, late_event);
    g_assert_cmpint(finding->cause, ==, CKE_CAUSE_EVENT_WAIT);
    ASSERT_PREDICTS(finding, 5);
    g_assert_cmpstr(name_of(&program, finding->victims.worst), ==, "right");
    g_assert_cmpuint(finding->victims.operations, ==, explain(program.script)->pace.count);
    g_assert_cmpstr(name_of(&program, finding->data.events->after), ==, "prepare");
    g_assert_cmpstr(name_of(&program, finding->data.events->before), ==, "right");
}

/* The same on one out-of-order queue, where each kernel waits for the one before it. */
static void barriers(Program *program)
{
    static const char *const names[] = {"prepare", "left", "right", "merge"};
    const uint32_t *at = program->buffers;
    for (int i = 0; i < 4; i++) {
        RUN(program, names[i], READS(at[i == 2 ? 1 : i]), READS(at[i == 3 ? 2 : 7]),
            WRITES(at[i + 1]));
        /* In the first steps, this call happens to return only when `prepare` has ended. */
        if (i == 0 && program->device < 14000) {
            call(program->script, "clReleaseMemObject", program->host, program->device + 1);
            program->host = program->device + 2;
        }
        int64_t barrier =
            call(program->script, "clEnqueueBarrierWithWaitList", program->host, program->host + 1);
        sync_with(program->script, CKE_SYNC_BARRIER, barrier, program->queues[0], 0);
        program->host += 2;
    }
}

static void test_events_replace_barriers(void)
{
    g_auto(Program) program = program_new(false);
    program.queues[0] = queue(program.script, CKE_QUEUE_OUT_OF_ORDER);
    const CkeFinding *finding = explain_loop(&program, barriers);
    g_assert_cmpint(finding->cause, ==, CKE_CAUSE_EVENT_WAIT);
    ASSERT_PREDICTS(finding, 3);
    g_assert_cmpuint(finding->data.event_count, ==, 4);
}

static void reading_back(Program *program)
{
    program->on = 0;
    RUN(program, "a", WRITES(program->buffers[0]));
    transfer(program, CKE_KIND_D2H, program->buffers[0], 1024);
    finish(program);
    program->on = 1;
    RUN(program, "b", WRITES(program->buffers[1]));
}

/* One kernel gets the whole array each time, with an index. */
static void dividing(Program *program)
{
    RUN(program, "first", WRITES(program->buffers[1]));
    for (program->on = 1;; program->on++) {
        RUN(program, "part", WRITES(program->buffers[0]));
        if (program->on == 2)
            break;
        finish(program);
    }
    finish(program);
    program->on = 0;
}

/* The buffers cannot say whether these waits may go, so the gain stays, with its caveat. */
static void test_wait_stays_in_doubt(const void *one_step)
{
    g_auto(Program) program = program_new(false);
    const CkeFinding *finding = explain_loop(&program, one_step);
    g_assert_cmpint(finding->cause, ==, CKE_CAUSE_HOST_SYNC);
    g_assert_cmpint(finding->data.independence, ==, CKE_INDEPENDENCE_UNKNOWN);
    g_assert_cmpint(finding->predicted_ns, <, explain(program.script)->pace.step_ns - US(900));
}

/* Two branches that use the same two places of PyTorch's pool for their temporary tensors. */
static void branches(Program *program, bool is_chain)
{
    const uint32_t *at = program->buffers;
    for (int i = 0; i < 2; i++) {
        RUN(program, "at::native::first", USES(at[i && is_chain ? 4 : i]), USES(at[2]));
        RUN(program, "at::native::second", USES(at[3]), USES(at[2]));
        RUN(program, "at::native::in_place", USES(at[3]));
        RUN(program, "at::native::third", USES(at[3]), USES(at[4 + i]));
    }
    RUN(program, "at::native::merge", USES(at[2]), USES(at[4]), USES(at[5]));
}

static void two_branches(Program *program)
{
    branches(program, false);
}

static void one_branch(Program *program)
{
    branches(program, true);
}

static const CkeFinding *explain_pool(Program *program, void (*one_step)(Program *))
{
    RUN(program, "at::native::random", USES(program->buffers[0]));
    RUN(program, "at::native::random", USES(program->buffers[1]));
    return explain_loop(program, one_step);
}

static void test_reused_addresses(void)
{
    g_auto(Program) program = program_new(true);
    const CkeFinding *finding = explain_pool(&program, two_branches);
    g_assert_true(finding->data.pooled && finding->data.same_allocation);
    g_assert_cmpuint(finding->data.branches->operations, ==, 4);
    g_assert_cmpstr(name_of(&program, finding->data.branches->before), ==, "at::native::merge");
    ASSERT_PREDICTS(finding, 5);

    g_auto(Program) chained = program_new(true);
    g_assert_cmpint(explain_pool(&chained, one_branch)->form, ==, CKE_FORM_CHAIN);
}

/* A convolution first prepares its input and its weights, which do not need each other. */
static void convolution(Program *program)
{
    const uint32_t *at = program->buffers;
    at_line(program->script, 10);
    RUN(program, "at::native::input", READS(at[0]), WRITES(at[2]));
    RUN(program, "at::native::weights", READS(at[1]), WRITES(at[3]));
    RUN(program, "at::native::convolve", READS(at[2]), READS(at[3]), WRITES(at[4]));
    at_line(program->script, 11);
    RUN(program, "at::native::other", READS(at[0]), WRITES(at[5]));
}

static void test_library_call_stays_whole(void)
{
    g_auto(Program) program = program_new(true);
    const CkeFinding *finding = explain_loop(&program, convolution);
    g_assert_cmpuint(finding->data.branch_count, ==, 1);
    g_assert_cmpstr(name_of(&program, finding->data.branches->first), ==, "at::native::other");
    ASSERT_PREDICTS(finding, 3);
}

/* A loop without a wait, whose steps have their own buffers, or else all the same. */
static void test_items(const void *have_own)
{
    g_auto(Program) program = program_new(false);
    uint32_t item = program.buffers[0];
    for (int i = 0; i < 30; i++) {
        item = have_own ? cke_builder_buffer(program.script->builder, 1024) : item;
        RUN(&program, "decode", READS(program.buffers[1]), WRITES(item));
        RUN(&program, "scale", WRITES(item));
    }
    finish(&program);
    const CkeDeviceExplanation *device = explain(program.script);
    g_assert_cmpuint(device->pace.count, >, 20);
    g_assert_cmpint(device->findings->data.independence, ==,
                    have_own ? CKE_NO_SHARED_BUFFERS : CKE_SHARED_BUFFERS);
    ASSERT_PREDICTS(device->findings, have_own ? 0.1 : 2);
}

/* Each takes 1 ms for 2 GB, of the 2.8 GB that the memory moves in that time. */
static void test_memory_bound(void)
{
    g_auto(Program) program = program_new(false);
    for (int i = 0; i < 4; i++)
        program.buffers[i] = cke_builder_buffer(program.script->builder, 2000000000);
    const CkeFinding *finding = explain_loop(&program, apart);
    g_assert_true(finding->data.memory_bound);
    ASSERT_PREDICTS(finding, 4 * 2000 / (132 * CKE_ASSUMED_SM_BYTES_PER_NS));
    g_assert_cmpint(finding->best_ns, <, US(1100));
}

/* No kernel can go through 20 GB in 1 ms, so these only look things up. */
static void test_large_table(void)
{
    g_auto(Program) program = program_new(false);
    program.buffers[4] = cke_builder_buffer(program.script->builder, 20000000000);
    ASSERT_PREDICTS(explain_loop(&program, apart), 1);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/explain/buffers/constant-input", NULL, test_constant_input);
    g_test_add_data_func("/explain/buffers/one-allocation", "pool", test_constant_input);
    g_test_add_data_func("/explain/buffers/chain", NULL, test_chain);
    g_test_add_data_func("/explain/buffers/unsized-chain", "unsized", test_chain);
    g_test_add_data_func("/explain/buffers/diamond", NULL, test_diamond);
    g_test_add_data_func("/explain/buffers/unsized-diamond", "unsized", test_diamond);
    g_test_add_func("/explain/buffers/overwriting", test_overwriting);
    g_test_add_func("/explain/buffers/complete-advice", test_advice_is_complete);
    g_test_add_func("/explain/buffers/unseen-kernel", test_unseen_kernel_keeps_its_place);
    g_test_add_func("/explain/buffers/partly-seen", test_partly_seen_kernel_moves_with_its_branch);
    g_test_add_func("/explain/buffers/unseen-kernels", test_unseen_kernels_keep_the_caveat);
    g_test_add_func("/explain/buffers/unused-upload", test_unused_upload_keeps_its_place);
    g_test_add_func("/explain/buffers/events", test_events_replace_waits);
    g_test_add_func("/explain/buffers/needless-event", test_needless_event);
    g_test_add_func("/explain/buffers/barriers", test_events_replace_barriers);
    g_test_add_data_func("/explain/buffers/read-back", reading_back, test_wait_stays_in_doubt);
    g_test_add_data_func("/explain/buffers/divided", dividing, test_wait_stays_in_doubt);
    g_test_add_func("/explain/buffers/reused-addresses", test_reused_addresses);
    g_test_add_func("/explain/buffers/library-call", test_library_call_stays_whole);
    g_test_add_data_func("/explain/buffers/items", "own", test_items);
    g_test_add_data_func("/explain/buffers/one-item", NULL, test_items);
    g_test_add_func("/explain/buffers/memory-bound", test_memory_bound);
    g_test_add_func("/explain/buffers/large-table", test_large_table);
    return g_test_run();
}
