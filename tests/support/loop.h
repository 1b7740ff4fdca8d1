/* Loops of kernels over buffers, written by hand. */
#pragma once

#include "tests/support/script.h"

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
static inline Program program_new(bool is_pool)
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

static inline void program_clear(Program *program)
{
    script_free(program->script);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Program, program_clear)

static inline void run(Program *program, const char *name, uint32_t accesses)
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

static inline void transfer(Program *program, CkeKind kind, uint32_t buffer, int64_t bytes)
{
    Script *script = program->script;
    double start = MAX(program->device + 1, program->host + 5);
    script->accesses = CKE_ACCESSES(
        script->builder, {buffer, kind == CKE_KIND_H2D ? CKE_ACCESS_WRITE : CKE_ACCESS_READ});
    copy(script, call(script, "cudaMemcpyAsync", program->host, program->host + 3),
         program->queues[program->on], kind, CKE_MEMORY_PINNED, bytes,
         (CkeInterval){(int64_t)start, (int64_t)start + 10});
    program->host += 4;
    program->device = start + 10;
}

static inline void finish(Program *program)
{
    wait_for(program->script, program->queues[program->on], program->host, program->device + 3);
    program->host = program->device + 5;
}

static inline const CkeFinding *explain_loop(Program *program, void (*one_step)(Program *))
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

static inline const char *name_of(const Program *program, uint32_t operation)
{
    const CkeTrace *trace = program->script->trace;
    return operation == CKE_NONE ? NULL : cke_operation_name(trace, &trace->operations[operation]);
}

#define ASSERT_PREDICTS(finding, milliseconds)                                                     \
    g_assert_cmpfloat_with_epsilon((double)(finding)->predicted_ns / 1e6, milliseconds, 0.05)

static inline void apart(Program *program)
{
    static const char *const names[] = {"a", "b", "c", "d"};
    for (int i = 0; i < 4; i++)
        RUN(program, names[i], READS(program->buffers[4]), WRITES(program->buffers[i]));
}
