/* A pretend CUDA host and H100 that writes what happens into a trace.
 *
 * It knows nothing of the analysis: each call is timed when it is made, by the rules that the real
 * driver was measured to follow, with seeded jitter on every delay. */
#pragma once

#include "tests/support/builder.h"

enum {
    CKE_SIMULATOR_STREAMS = 256,
    CKE_SIMULATOR_DEFAULT = CKE_SIMULATOR_STREAMS, /* the legacy default stream */
    CKE_SIMULATOR_KERNEL_LIMIT = 128,
};

typedef struct {
    int64_t call;
    int64_t done_ns;
} CkeSimulatedEvent;

typedef struct {
    CkeBuilder *builder; /* borrowed */
    GRand *random;

    /* Settings, which may change between calls. */
    bool non_blocking;
    bool launch_blocking;
    bool lazy;         /* the next kernel has not been loaded */
    bool fills_device; /* the next kernels do */
    uint32_t channels;
    uint32_t block_threads;
    uint32_t thread; /* 0 to 3; the threads take turns */
    int64_t skew_ns; /* added to the device's times */
    bool drops_calls;

    int64_t now_ns;
    int64_t idle_ns; /* when all work so far is done */
    int64_t full_ns;
    int64_t free_ns[CKE_SIMULATOR_STREAMS + 1];
    int64_t channel_ns[CKE_SIMULATOR_STREAMS];
    int64_t slot_ns[CKE_SIMULATOR_KERNEL_LIMIT];
    int64_t engine_ns[CKE_KIND_COUNT];
} CkeSimulator;

/* `stream_flags` is CKE_QUEUE_BLOCKING or CKE_QUEUE_NON_BLOCKING. */
CkeSimulator *cke_simulator_new(CkeBuilder *builder, uint32_t seed, CkeQueueFlags stream_flags);
void cke_simulator_free(CkeSimulator *simulator);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkeSimulator, cke_simulator_free)

void cke_simulate_kernel(CkeSimulator *simulator, uint32_t stream, const char *name,
                         int64_t duration_ns);

/* On the default stream it is cudaMemcpy, and cudaMemcpyAsync elsewhere. */
void cke_simulate_copy(CkeSimulator *simulator, uint32_t stream, CkeKind kind,
                       CkeMemory host_memory, int64_t duration_ns);

CkeSimulatedEvent cke_simulate_record(CkeSimulator *simulator, uint32_t stream);
void cke_simulate_wait(CkeSimulator *simulator, uint32_t stream, CkeSimulatedEvent event);
void cke_simulate_synchronize(CkeSimulator *simulator, uint32_t stream);

/* Any other call, which takes `own_ns` after it has waited for the device or not. */
void cke_simulate_call(CkeSimulator *simulator, const char *name, bool waits, int64_t own_ns);
