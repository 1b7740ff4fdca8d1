/* Short traces written by hand, and what `explain` says of them. Times are in microseconds. */
#pragma once

#include "report/explain/wording.h"
#include "tests/support/builder.h"

#define US(microseconds) ((int64_t)((microseconds)*1000.0))

typedef struct {
    CkeBuilder *builder;
    CkeTrace *trace;
    CkeExplanation *explanation;

    /* Of what is added next. */
    uint32_t thread;
    uint32_t stack;
    const char *name;
    uint32_t blocks;
    uint32_t block_threads;
    uint32_t channel; /* 0 for none */
    uint32_t accesses;
} Script;

static inline Script *script_new(void)
{
    Script *script = g_new(Script, 1);
    *script =
        (Script){.builder = cke_builder_new(), .name = "work", .blocks = 1, .block_threads = 1024};
    cke_writer_set_meta(script->builder->writer, "source", "ckeprof");
    cke_writer_add_thread(script->builder->writer, &(CkeThread){.tid = 2});
    return script;
}

static inline void script_free(Script *script)
{
    cke_explanation_free(script->explanation);
    cke_trace_free(script->trace);
    cke_builder_free(script->builder);
    g_free(script);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Script, script_free)

typedef void (*ScriptTest)(Script *script);

static inline void run_script_test(const void *test)
{
    g_autoptr(Script) script = script_new();
    (*(const ScriptTest *)test)(script);
}

/* The test gets an empty script. */
static inline void add_script_test(const char *path, ScriptTest test)
{
    g_test_add_data_func_full(path, g_memdup2(&test, sizeof test), run_script_test, g_free);
}

/* Ends the trace at its first use. */
static inline const CkeDeviceExplanation *explain(Script *script)
{
    if (!script->trace) {
        script->trace = cke_builder_load(script->builder);
        script->explanation = cke_explain(script->trace, NULL);
    }
    return script->explanation->devices;
}

static inline void use_opencl(Script *script, CkeDeviceFlags flags)
{
    CkeDevice device = {.api = "opencl", .flags = flags, .sm_count = 2};
    cke_writer_set_device(script->builder->writer, &device);
}

static inline uint32_t queue(Script *script, uint32_t flags)
{
    return CKE_QUEUE(script->builder, .flags = flags);
}

static inline int64_t call(Script *script, const char *name, double start, double end)
{
    return CKE_CALL(script->builder, name, US(start), US(end), .thread = script->thread,
                    .stack = script->stack);
}

/* The next calls come from a library function, which main() calls at this line of app.c. */
static inline void at_line(Script *script, uint32_t line)
{
    CkeWriter *writer = script->builder->writer;
    uint32_t none = cke_writer_add_string(writer, "");
    CkeFrame own = {CKE_LANGUAGE_NATIVE,
                    cke_writer_add_string(writer, "main"),
                    cke_writer_add_string(writer, "app.c"),
                    line,
                    none,
                    CKE_FRAME_OWN};
    CkeFrame library = {CKE_LANGUAGE_NATIVE, cke_writer_add_string(writer, "submit"), none, 0,
                        none};
    uint32_t caller =
        cke_writer_add_stack(writer, cke_writer_add_frame(writer, &own), CKE_NO_STACK);
    script->stack = cke_writer_add_stack(writer, cke_writer_add_frame(writer, &library), caller);
}

static inline uint32_t kernel_of(Script *script, int64_t launch, uint32_t on, double start,
                                 double end)
{
    return CKE_KERNEL(script->builder, on, script->name, US(start), US(end), .call = launch,
                      .channel = script->channel, .accesses = script->accesses,
                      .shape.grid = {script->blocks, 1, 1},
                      .shape.block = {script->block_threads, 1, 1});
}

/* Its launch takes 3 us. */
static inline uint32_t kernel(Script *script, uint32_t on, double launch, double start, double end)
{
    return kernel_of(script, call(script, "cudaLaunchKernel", launch, launch + 3), on, start, end);
}

static inline uint32_t sized_kernel(Script *script, uint32_t on, double launch, double start,
                                    double end, uint32_t blocks)
{
    script->blocks = blocks;
    uint32_t id = kernel(script, on, launch, start, end);
    script->blocks = 1;
    return id;
}

static inline uint32_t copy(Script *script, int64_t by_call, uint32_t on, CkeKind kind,
                            CkeMemory host, int64_t bytes, CkeInterval microseconds)
{
    bool upload = kind == CKE_KIND_H2D;
    return CKE_TRANSFER(script->builder, on, kind, US(microseconds.start_ns),
                        US(microseconds.end_ns), .call = by_call, .accesses = script->accesses,
                        .shape.bytes = bytes,
                        .shape.source_memory = upload ? host : CKE_MEMORY_DEVICE,
                        .shape.target_memory = upload ? CKE_MEMORY_DEVICE : host);
}

static inline void sync_with(Script *script, CkeSyncKind kind, int64_t on_call, uint32_t on_queue,
                             int64_t target)
{
    cke_builder_sync(script->builder, kind, on_call, on_queue, target);
}

static inline void wait_for(Script *script, uint32_t on, double start, double end)
{
    sync_with(script, CKE_SYNC_HOST_QUEUE, call(script, "cudaStreamSynchronize", start, end), on,
              0);
}

/* A kernel and the wait for it. Returns the time at which the next step can begin. */
static inline double step(Script *script, uint32_t on, double launch, double duration)
{
    kernel(script, on, launch, launch + 5, launch + 5 + duration);
    wait_for(script, on, launch + 4, launch + 8 + duration);
    return launch + 10 + duration;
}

static inline const CkeWait *wait_of(Script *script, uint32_t id)
{
    explain(script);
    return &script->explanation
                ->waits[cke_built_operation(script->trace, id) - script->trace->operations];
}

static inline int64_t line_ns(const CkeDeviceExplanation *device, CkeLine line)
{
    for (uint32_t i = 0; i < device->line_count; i++) {
        if (device->ledger[i].line == line)
            return device->ledger[i].ns;
    }
    return 0;
}

/* NULL where there is none. */
static inline const CkeFinding *finding_of(const CkeDeviceExplanation *device, CkeCause cause)
{
    for (uint32_t i = 0; i < device->finding_count; i++) {
        if (device->findings[i].cause == cause)
            return &device->findings[i];
    }
    return NULL;
}

/* What holds for every trace. */
static inline void assert_adds_up(const CkeDeviceExplanation *device)
{
    int64_t step_ns = 0;
    for (uint32_t i = 0; i < device->line_count; i++) {
        g_assert_cmpint(device->ledger[i].ns, >, 0);
        step_ns += device->ledger[i].ns;
    }
    g_assert_cmpint(step_ns, ==, device->pace.step_ns);
    int64_t path_ns = device->path.running_ns;
    for (CkeCause cause = 0; cause < CKE_CAUSE_COUNT; cause++) {
        g_assert_cmpint(device->path.waiting_ns[cause], >=, 0);
        path_ns += device->path.waiting_ns[cause];
    }
    g_assert_cmpint(path_ns, ==, device->span_ns);
}

#define ASSERT_CAUSE(script, id, name)                                                             \
    g_assert_cmpstr(cke_cause_name(wait_of(script, id)->cause), ==, name)

#define ASSERT_LEADS(device, name)                                                                 \
    g_assert_cmpstr(                                                                               \
        (device)->finding_count ? cke_cause_name((device)->findings->cause) : "nothing", ==, name)
