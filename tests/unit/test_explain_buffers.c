/* What the buffers change in an explanation. */
#include "tests/support/script.h"

#define READS(buffer)                                                                              \
    {                                                                                              \
        buffer, CKE_ACCESS_READ                                                                    \
    }
#define WRITES(buffer)                                                                             \
    {                                                                                              \
        buffer, CKE_ACCESS_WRITE                                                                   \
    }
#define USES(buffer)                                                                               \
    {                                                                                              \
        buffer, CKE_ACCESS_UNKNOWN                                                                 \
    }

enum {
    STEPS = 8,
    BUFFERS = 8,
};

/* A program that waits for the device after each step. Its kernels take 1 ms. */
typedef struct {
    Script *script;
    uint32_t queues[3];
    uint32_t buffers[BUFFERS];
    uint32_t on; /* the place of the next operation's queue */
    double host;
    double device;
} Program;

/* With `is_pool`, its buffers are bare pointers into one allocation. */
static Program program_new(bool is_pool)
{
    Program program = {script_new()};
    CkeBuilder *builder = program.script->builder;
    for (size_t i = 0; i < G_N_ELEMENTS(program.queues); i++)
        program.queues[i] = queue(program.script, CKE_QUEUE_NON_BLOCKING);
    uint32_t pool = cke_builder_buffer(builder, (int64_t)1024 * BUFFERS);
    for (int64_t i = 0; i < BUFFERS; i++)
        program.buffers[i] = is_pool ? cke_builder_buffer_within(builder, pool, 1024 * i, 0)
                                     : cke_builder_buffer(builder, 1024);
    return program;
}

static void program_clear(Program *program)
{
    script_free(program->script);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Program, program_clear)

static void run(Program *program, const char *name, uint32_t accesses)
{
    double start = MAX(program->device + 1, program->host + 5);
    program->script->name = name;
    program->script->accesses = accesses;
    kernel(program->script, program->queues[program->on], program->host, start, start + 1000);
    program->host += 4;
    program->device = start + 1000;
}
#define RUN(program, name, ...)                                                                    \
    run(program, name, CKE_ACCESSES((program)->script->builder, __VA_ARGS__))

static void transfer(Program *program, CkeKind kind, uint32_t buffer)
{
    Script *script = program->script;
    double start = MAX(program->device + 1, program->host + 5);
    script->accesses = CKE_ACCESSES(
        script->builder, {buffer, kind == CKE_KIND_H2D ? CKE_ACCESS_WRITE : CKE_ACCESS_READ});
    copy(script, call(script, "cudaMemcpyAsync", program->host, program->host + 3),
         program->queues[program->on], kind, CKE_MEMORY_PINNED, 1024,
         (CkeInterval){(int64_t)start, (int64_t)start + 10});
    program->host += 4;
    program->device = start + 10;
}

static void finish(Program *program)
{
    wait_for(program->script, program->queues[program->on], program->host, program->device + 3);
    program->host = program->device + 5;
}

static const CkeFinding *explain_loop(Program *program, void (*one_step)(Program *))
{
    for (int i = 0; i < STEPS; i++) {
        one_step(program);
        finish(program);
    }
    const CkeDeviceExplanation *device = explain(program->script);
    assert_adds_up(device);
    g_assert_cmpint(device->pace.source, ==, CKE_STEPS_LAUNCH_ORDER);
    g_assert_cmpuint(device->finding_count, >, 0);
    return device->findings;
}

static const char *name_of(const Program *program, uint32_t operation)
{
    const CkeTrace *trace = program->script->trace;
    return operation == CKE_NONE ? NULL : cke_operation_name(trace, &trace->operations[operation]);
}

#define ASSERT_PREDICTS(finding, milliseconds)                                                     \
    g_assert_cmpfloat_with_epsilon((double)(finding)->predicted_ns / 1e6, milliseconds, 0.05)

static void apart(Program *program)
{
    static const char *const names[] = {"a", "b", "c", "d"};
    for (int i = 0; i < 4; i++)
        RUN(program, names[i], READS(program->buffers[4]), WRITES(program->buffers[i]));
}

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
        queues[first] = queues[node_of(program, branch->second)] = queues[last] = i + 1;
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
    transfer(program, CKE_KIND_H2D, program->buffers[5]);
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
    transfer(program, CKE_KIND_D2H, program->buffers[0]);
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
    g_test_add_data_func("/explain/buffers/constant-input", NULL, test_constant_input);
    g_test_add_data_func("/explain/buffers/one-allocation", "pool", test_constant_input);
    g_test_add_data_func("/explain/buffers/chain", NULL, test_chain);
    g_test_add_data_func("/explain/buffers/unsized-chain", "unsized", test_chain);
    g_test_add_data_func("/explain/buffers/diamond", NULL, test_diamond);
    g_test_add_data_func("/explain/buffers/unsized-diamond", "unsized", test_diamond);
    g_test_add_data_func("/explain/buffers/stray-launch", NULL, test_stray_launch);
    g_test_add_data_func("/explain/buffers/gathering-launch", "gathers", test_stray_launch);
    g_test_add_func("/explain/buffers/threads-on-one-queue", test_threads_on_one_queue);
    g_test_add_func("/explain/buffers/wait-for-an-empty-queue", test_wait_for_an_empty_queue);
    g_test_add_func("/explain/buffers/needless-barrier", test_needless_barrier_is_the_site);
    g_test_add_func("/explain/buffers/needed-order", test_needed_order_has_no_victim);
    g_test_add_func("/explain/buffers/copy-and-its-wait", test_copy_and_its_wait_count_once);
    g_test_add_func("/explain/buffers/each-join", test_each_join_is_named);
    g_test_add_data_func("/explain/buffers/guarded-upload", "shared",
                         test_wait_that_guards_an_upload);
    g_test_add_data_func("/explain/buffers/separate-uploads", NULL,
                         test_wait_that_guards_an_upload);
    g_test_add_func("/explain/buffers/chain-within-a-step", test_chain_within_a_step);
    g_test_add_func("/explain/buffers/callers-of-a-wait", test_callers_of_a_wait);
    g_test_add_func("/explain/buffers/late-start", test_late_start_hides_no_gain);
    g_test_add_data_func("/explain/buffers/chain-without-const", GUINT_TO_POINTER(CKE_ACCESS_WRITE),
                         test_chain_in_doubt);
    g_test_add_data_func("/explain/buffers/chain-without-source",
                         GUINT_TO_POINTER(CKE_ACCESS_UNKNOWN), test_chain_in_doubt);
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
