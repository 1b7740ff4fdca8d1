#include "tests/support/simulator.h"

enum {
    THREADS = 4,
    CALL_NS = 3000,
    LAUNCH_LATENCY_NS = 4000,
    HANDOVER_NS = 1500,
    WAKE_NS = 4000,
};

CkeSimulator *cke_simulator_new(CkeBuilder *builder, uint32_t seed, CkeQueueFlags stream_flags)
{
    CkeSimulator *simulator = g_new(CkeSimulator, 1);
    *simulator = (CkeSimulator){.builder = builder,
                                .random = g_rand_new_with_seed(seed),
                                .non_blocking = stream_flags == CKE_QUEUE_NON_BLOCKING,
                                .channels = CKE_SIMULATOR_STREAMS,
                                .block_threads = 128,
                                .now_ns = 100000000};
    for (int i = 0; i < CKE_SIMULATOR_STREAMS; i++)
        CKE_QUEUE(builder, .flags = stream_flags);
    CKE_QUEUE(builder, .name = "default", .flags = CKE_QUEUE_DEFAULT);
    for (int i = 1; i < THREADS; i++)
        cke_writer_add_thread(builder->writer, &(CkeThread){.tid = 1000 + i});
    return simulator;
}

void cke_simulator_free(CkeSimulator *simulator)
{
    g_rand_free(simulator->random);
    g_free(simulator);
}

static int64_t about(CkeSimulator *simulator, int32_t ns)
{
    return g_rand_int_range(simulator->random, ns * 3 / 4, ns * 5 / 4);
}

static int64_t call_until(CkeSimulator *simulator, const char *name, int64_t end_ns)
{
    int64_t start_ns = simulator->now_ns;
    simulator->now_ns = end_ns + about(simulator, CALL_NS / 10);
    if (simulator->drops_calls)
        return 0;
    return CKE_CALL(simulator->builder, name, start_ns, end_ns, .thread = simulator->thread);
}

static int64_t after_waiting(CkeSimulator *simulator, int64_t done_ns)
{
    return MAX(simulator->now_ns, done_ns) + about(simulator, WAKE_NS);
}

static int64_t stream_ready_ns(const CkeSimulator *simulator, uint32_t stream)
{
    if (simulator->non_blocking)
        return simulator->free_ns[stream];
    if (stream == CKE_SIMULATOR_DEFAULT)
        return simulator->idle_ns;
    return MAX(simulator->free_ns[stream], simulator->free_ns[CKE_SIMULATOR_DEFAULT]);
}

static CkeInterval occupy(CkeSimulator *simulator, uint32_t stream, int64_t room_ns,
                          int64_t duration_ns)
{
    int64_t launched_ns = simulator->now_ns + CALL_NS + about(simulator, LAUNCH_LATENCY_NS);
    int64_t start_ns =
        MAX(room_ns, stream_ready_ns(simulator, stream)) + about(simulator, HANDOVER_NS);
    start_ns = MAX(start_ns, launched_ns);
    simulator->free_ns[stream] = start_ns + duration_ns;
    simulator->idle_ns = MAX(simulator->idle_ns, start_ns + duration_ns);
    return (CkeInterval){start_ns, start_ns + duration_ns};
}

void cke_simulate_kernel(CkeSimulator *simulator, uint32_t stream, const char *name,
                         int64_t duration_ns)
{
    int64_t *slot_ns = simulator->slot_ns;
    for (int i = 1; i<CKE_SIMULATOR_KERNEL_LIMIT && * slot_ns> simulator->now_ns; i++) {
        if (simulator->slot_ns[i] < *slot_ns)
            slot_ns = &simulator->slot_ns[i];
    }
    uint32_t channel = stream % simulator->channels;
    int64_t room_ns = MAX(MAX(*slot_ns, simulator->full_ns), simulator->channel_ns[channel]);
    if (simulator->lazy || simulator->fills_device)
        room_ns = MAX(room_ns, simulator->idle_ns);
    CkeInterval run = occupy(simulator, stream, room_ns, duration_ns);
    *slot_ns = run.end_ns;
    simulator->channel_ns[channel] = run.start_ns;
    if (simulator->fills_device)
        simulator->full_ns = run.end_ns;

    CkeOverhead load = {simulator->now_ns, simulator->now_ns + CALL_NS / 2, CKE_OVERHEAD_LAZY_LOAD,
                        0, simulator->thread};
    int64_t call =
        call_until(simulator, "cudaLaunchKernel",
                   simulator->launch_blocking ? after_waiting(simulator, run.end_ns)
                                              : simulator->now_ns + about(simulator, CALL_NS));
    if (simulator->lazy && call)
        cke_writer_add_overhead(simulator->builder->writer, &load, call);
    simulator->lazy = false;

    uint32_t blocks_per_sm = cke_builder_h100.threads_per_sm / simulator->block_threads;
    uint32_t blocks = simulator->fills_device ? cke_builder_h100.sm_count * blocks_per_sm : 1;
    CKE_KERNEL(simulator->builder, stream, name, run.start_ns + simulator->skew_ns,
               run.end_ns + simulator->skew_ns, .call = call, .channel = channel + 1,
               .shape.grid = {blocks, 1, 1}, .shape.block = {simulator->block_threads, 1, 1},
               .shape.registers = 16);
}

void cke_simulate_copy(CkeSimulator *simulator, uint32_t stream, CkeKind kind,
                       CkeMemory host_memory, int64_t duration_ns)
{
    CkeInterval run = occupy(simulator, stream, simulator->engine_ns[kind], duration_ns);
    simulator->engine_ns[kind] = run.end_ns;
    bool blocking = stream == CKE_SIMULATOR_DEFAULT;
    int64_t end_ns = blocking || host_memory == CKE_MEMORY_PAGEABLE
                         ? after_waiting(simulator, run.end_ns)
                         : simulator->now_ns + CALL_NS;
    int64_t call = call_until(simulator, blocking ? "cudaMemcpy" : "cudaMemcpyAsync", end_ns);
    bool upload = kind == CKE_KIND_H2D;
    CKE_TRANSFER(simulator->builder, stream, kind, run.start_ns + simulator->skew_ns,
                 run.end_ns + simulator->skew_ns, .call = call,
                 .shape.source_memory = upload ? host_memory : CKE_MEMORY_DEVICE,
                 .shape.target_memory = upload ? CKE_MEMORY_DEVICE : host_memory);
}

static int64_t call_with_sync(CkeSimulator *simulator, const char *name, int64_t end_ns,
                              CkeSync sync)
{
    int64_t call = call_until(simulator, name, end_ns);
    if (call)
        cke_builder_sync(simulator->builder, sync.kind, call, sync.queue, sync.target);
    return call;
}

CkeSimulatedEvent cke_simulate_record(CkeSimulator *simulator, uint32_t stream)
{
    int64_t call = call_with_sync(simulator, "cudaEventRecord", simulator->now_ns + CALL_NS / 2,
                                  (CkeSync){.kind = CKE_SYNC_MARKER, .queue = stream});
    return (CkeSimulatedEvent){call, stream_ready_ns(simulator, stream)};
}

void cke_simulate_wait(CkeSimulator *simulator, uint32_t stream, CkeSimulatedEvent event)
{
    call_with_sync(
        simulator, "cudaStreamWaitEvent", simulator->now_ns + CALL_NS / 2,
        (CkeSync){.kind = CKE_SYNC_QUEUE_WAIT, .queue = stream, .target = (uint32_t)event.call});
    simulator->free_ns[stream] = MAX(simulator->free_ns[stream], event.done_ns);
}

void cke_simulate_synchronize(CkeSimulator *simulator, uint32_t stream)
{
    call_with_sync(simulator, "cudaStreamSynchronize",
                   after_waiting(simulator, simulator->free_ns[stream]),
                   (CkeSync){.kind = CKE_SYNC_HOST_QUEUE, .queue = stream});
}

void cke_simulate_call(CkeSimulator *simulator, const char *name, bool waits, int64_t own_ns)
{
    call_until(simulator, name, MAX(simulator->now_ns, waits ? simulator->idle_ns : 0) + own_ns);
}
