/* One process of a run of AMD's rocprofv3, as its JSON (rocprof_json.c) and its SQLite file
 * (rocpd.c) both describe it. Records refer to each other in every direction, so a reader gathers
 * them all here, and then writes them.
 *
 * An agent is a CPU or a GPU. Texts come from cke_import_keep(), and are NULL where unknown. */
#pragma once

#include "schema/import/events.h"

typedef struct {
    bool is_gpu;
    int64_t number;   /* among the host's GPUs */
    int64_t identity; /* the driver's `gpu_id`, or 0 */
    const char *name;
    int64_t compute_units;
    int64_t wave_size;
    int64_t waves_per_unit;
    int64_t shared_kibibytes;
} CkeRocprofAgent;

typedef struct {
    const char *name;
    uint32_t registers;
} CkeRocprofKernel;

/* A call of any API that rocprofv3 traces. A ROCTx range is one too. */
typedef struct {
    CkeHostEvent event;
    const char *domain;  /* "HIP_RUNTIME_API", "MARKER_CORE_API", ... */
    const char *message; /* of a range */
    /* Its arguments of these names. They are addresses, and are only compared. */
    const char *stream_handle;
    const char *event_handle;
    bool failed;
} CkeRocprofRegion;

/* A kernel or a copy. */
typedef struct {
    int64_t start_ns;
    int64_t end_ns;
    int64_t correlation;
    int64_t agent;  /* that ran the kernel, or that the copy came from */
    int64_t stream; /* or CKE_UNKNOWN */
    bool is_copy;

    int64_t target_agent; /* of a copy */
    int64_t bytes;

    int64_t kernel;
    int64_t hardware_queue;
    uint32_t threads[3]; /* of the whole grid */
    uint32_t block[3];
    uint32_t shared_bytes;
} CkeRocprofWork;

typedef struct {
    CkeImport *import;
    bool has_begun; /* an earlier process of this file has been written */

    int64_t pid;
    const char *host;
    const char *program;
    const char *command; /* with its arguments */
    CkeMembership member;
    bool has_counters;
    GHashTable *agents;  /* by id */
    GHashTable *kernels; /* by id */
    CkeRows regions;
    CkeRows work;
} CkeRocprof;

CkeRocprof cke_rocprof_begin(CkeImport *import);
void cke_rocprof_clear(CkeRocprof *run);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkeRocprof, cke_rocprof_clear)

void cke_rocprof_add_agent(CkeRocprof *run, int64_t id, CkeRocprofAgent agent);
void cke_rocprof_add_kernel(CkeRocprof *run, int64_t id, CkeRocprofKernel kernel);

/* Keeps the value if it is one of the two that a region has. */
void cke_rocprof_add_argument(CkeRocprof *run, CkeRocprofRegion *region, const char *name,
                              const char *value);

/* Adds the process to the import, and leaves `run` empty for the file's next one. */
bool cke_rocprof_write(CkeRocprof *run, GError **error);
