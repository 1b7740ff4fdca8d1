/* A trace in memory: one model for CUDA and OpenCL, recorded or imported.
 *
 * Everything is a flat array, and rows refer to each other by index, or CKE_NONE. A loaded trace is
 * never changed, so threads may share it. Every index in it is in range, every interval has
 * start_ns <= end_ns, and every string is non-NULL ("" when unknown). Strings are the user's text:
 * they may hold control codes and invalid UTF-8. Sizes and limits are 0 when unknown. */
#pragma once

#include "schema/codes.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define CKE_NONE UINT32_MAX

/* No time lies further from zero, so the sum or difference of two times cannot overflow. */
#define CKE_TIME_LIMIT_NS (INT64_MAX / 2)

/* For an int64_t that a file does not give, or that cannot be worked out. */
#define CKE_UNKNOWN INT64_MIN

/* Half-open. */
typedef struct {
    int64_t start_ns;
    int64_t end_ns;
} CkeInterval;

#define CKE_ALL_TIME ((CkeInterval){INT64_MIN, INT64_MAX})

static inline bool cke_is_all_time(CkeInterval time)
{
    return time.start_ns == INT64_MIN && time.end_ns == INT64_MAX;
}

typedef struct {
    int64_t id; /* the number that users see */
    const char *name;
    const char *api; /* "cuda", "opencl", "hip" or "xpu" */
    const char *host;
    const char *vendor;
    const char *identity; /* opaque; equal in all recordings of one physical device on a host */
    uint32_t flags;       /* CkeDeviceFlags */
    uint32_t sm_count;
    uint32_t compute_major;
    uint32_t compute_minor;
    uint32_t warp_size;
    uint32_t threads_per_sm;
    uint32_t blocks_per_sm;
    uint32_t registers_per_sm;
    uint32_t shared_bytes_per_sm;
    uint32_t copy_engines;
    /* Its slice of CkeTrace.operations; set by the loader. */
    uint32_t first_operation;
    uint32_t operation_count;
} CkeDevice;

/* A process's place in a job of several. */
typedef struct {
    uint32_t rank;
    uint32_t ranks; /* of the whole job */
    uint32_t job;   /* equal in all its processes; 0 when unknown */
    bool has_rank;  /* otherwise the rest is 0 */
} CkeMembership;

typedef struct {
    int64_t pid;
    const char *name;
    const char *environment; /* NAME=VALUE lines, only of variables that change scheduling */
    bool uses_pytorch;       /* set by the loader */
    CkeMembership member;
} CkeProcess;

typedef struct {
    uint32_t process;
    int64_t tid;
} CkeThread;

typedef struct {
    uint32_t device;
    uint32_t process;
    int64_t context; /* equal for queues of one context within a process, its green ones too */
    const char *name;
    uint32_t flags; /* CkeQueueFlags */
    int32_t priority;
    const char *partition; /* the OpenCL sub-device or the CUDA green context, or "" */
    uint32_t partition_sms;
} CkeQueue;

typedef enum {
    CKE_SHAPE_IN_GRAPH = 1 << 0, /* a node of a CUDA graph; all nodes of a launch share its call */
    CKE_SHAPE_GLOBAL_SIZE = 1 << 1,    /* only in the file: the columns of `grid` hold `global` */
    CKE_SHAPE_COMMUNICATION = 1 << 16, /* a collective's kernel; set by the loader */
} CkeShapeFlags;

/* What repeats from launch to launch: the kernel, its grid and its resources, or the size of a
 * transfer. It has no padding, so that it can be hashed as bytes. */
typedef struct {
    uint32_t kind; /* CkeKind */
    uint32_t name; /* a string: the demangled kernel name, or the transfer's label */
    uint32_t grid[3];
    uint32_t block[3];
    uint32_t registers;             /* per thread */
    uint32_t shared_bytes;          /* per block, static and dynamic */
    uint32_t shared_carveout_bytes; /* the shared memory that its SMs were configured with */
    uint32_t cluster_blocks;
    int64_t bytes;          /* transfers */
    uint16_t source_memory; /* CkeMemory */
    uint16_t target_memory;
    uint32_t flags; /* CkeShapeFlags */
    /* The threads of an OpenCL launch that leaves `grid` and `block` to the driver. */
    int64_t global[3];
} CkeShape;

/* A place in memory that an argument points to. Buffers of different allocations never overlap. A
 * place may have several rows, so compare the fields. It has no padding, so that it can be hashed
 * as bytes. */
typedef struct {
    uint32_t allocation; /* one number for each allocation's lifetime; below allocation_count */
    uint32_t flags;      /* CkeBufferFlags */
    int64_t allocation_bytes;
    int64_t offset; /* within the allocation; offset + bytes <= allocation_bytes */
    int64_t bytes;  /* 0 for a bare pointer, which does not say how far it reaches */
} CkeBuffer;

typedef struct {
    uint32_t buffer;
    uint32_t mode; /* CkeAccessMode */
} CkeAccess;

#define CKE_NO_ACCESSES 0

/* The buffers that an operation's arguments name, in order and once. Operations share these. */
typedef struct {
    uint32_t first; /* its slice of CkeTrace.accesses */
    uint32_t count;
    uint32_t flags; /* CkeAccessSetFlags */
} CkeAccessSet;

/* A kernel, copy or fill. */
typedef struct {
    int64_t start_ns;
    int64_t end_ns;
    uint32_t id; /* as in the SQL views */
    uint32_t queue;
    uint32_t shape;
    uint32_t call;          /* the launch, or CKE_NONE */
    uint32_t channel;       /* the hardware queue, or CKE_NONE */
    uint32_t kind : 8;      /* the shape's CkeKind, repeated so that sweeps touch one array */
    uint32_t accesses : 24; /* a CkeAccessSet, or CKE_NO_ACCESSES where nothing was seen */
} CkeOperation;

/* The stack that captured a node of a graph. The stack of the node's call is that of the replay. */
typedef struct {
    uint32_t operation_id;
    uint32_t stack;
} CkeCapturedStack;

typedef struct {
    int64_t start_ns;
    int64_t end_ns;
    uint32_t operation;
    uint32_t block; /* linear, x fastest */
    uint32_t sm;
} CkeBlock;

/* A place in the program. It has no padding, so that it can be hashed as bytes. */
typedef struct {
    uint32_t language; /* CkeLanguage */
    uint32_t function; /* a string: demangled, or "module+0x1a2b" where there is no symbol */
    uint32_t file;     /* a string: the source, relative to the working folder or its package */
    uint32_t line;
    uint32_t module; /* a string: the base name of the executable or library */
    uint32_t flags;  /* CkeFrameFlags */
    int64_t digest;  /* of the source file, from cke_sources_digest(); or 0 */

    /* An imported profile has no `line`, so these tell its places apart. Both may be 0. */
    uint32_t first_line; /* where the profile first saw the function: mostly its `def` */
    /* A string, plus 1: the operator that a function called, or the annotation around an operator.
     */
    uint32_t context;
} CkeFrame;

#define CKE_NO_STACK 0

/* Stacks share their outer frames: each is its innermost frame, on top of its caller's stack. */
typedef struct {
    uint32_t frame;
    uint32_t caller; /* an earlier stack, or CKE_NO_STACK */
    /* The innermost frame with CKE_FRAME_OWN, or CKE_NONE. Stacks that are at the same function,
     * file, line and context have the same site. Set by the loader. */
    uint32_t site;
} CkeStack;

/* What a call is for. How long it blocked its thread is a matter of its times, not of its role. */
typedef enum {
    CKE_ROLE_OTHER,
    CKE_ROLE_LAUNCH,        /* of a kernel, a graph, a fill or a host function */
    CKE_ROLE_COPY,          /* asked to be asynchronous */
    CKE_ROLE_BLOCKING_COPY, /* asked to return when the data has arrived */
    CKE_ROLE_RECORD,        /* an event, marker or barrier */
    CKE_ROLE_QUEUE_WAIT,    /* makes a queue wait, not the host */
    CKE_ROLE_WAIT,          /* the host waits for an event, a queue or a device */
    CKE_ROLE_POLL,          /* the host asks whether work is done */
    CKE_ROLE_ALLOCATE,      /* memory, or the pinning of it */
    CKE_ROLE_FREE,          /* memory, in a way that first waits for the whole device */
    CKE_ROLE_LOAD,          /* loads or compiles code */
    CKE_ROLE_MAKE_QUEUE,
} CkeRole;

typedef struct {
    int64_t start_ns;
    int64_t end_ns;
    uint32_t name;
    uint32_t thread;
    uint32_t stack : 24; /* or CKE_NO_STACK */
    uint32_t flags : 4;  /* CkeCallFlags */
    uint32_t role : 4;   /* CkeRole; set by the loader */
    uint32_t row;        /* its place in the order of ids, in which a process made them */
} CkeCall;

/* An NVTX range or another annotation. */
typedef struct {
    int64_t start_ns;
    int64_t end_ns;
    uint32_t name;
    uint32_t thread;
} CkeRange;

/* A dependency; see CkeSyncKind. */
typedef struct {
    uint32_t kind; /* CkeSyncKind */
    uint32_t call;
    uint32_t queue;  /* or CKE_NONE */
    uint32_t target; /* a call, or CKE_NONE */
} CkeSync;

typedef struct {
    int64_t start_ns;
    int64_t end_ns;
    uint32_t kind;   /* CkeOverheadKind */
    uint32_t call;   /* or CKE_NONE */
    uint32_t thread; /* or CKE_NONE */
} CkeOverhead;

/* A function of the program that a queue ran on the host, in its turn. */
typedef struct {
    int64_t start_ns;
    int64_t end_ns;
    uint32_t call;   /* that enqueued it */
    uint32_t queue;  /* or CKE_NONE */
    uint32_t thread; /* that ran it, or CKE_NONE */
} CkeHostFunction;

/* Managed memory on its way between the host and a device. One row may sum up many pages. */
typedef struct {
    int64_t start_ns;
    int64_t end_ns;
    int64_t bytes;
    uint32_t device;
    uint32_t process;
    uint32_t flags; /* CkeMigrationFlags */
} CkeMigration;

/* What the program said about a collective: of its kernel, or on the thread that then launches it.
 */
typedef struct {
    int64_t start_ns;
    int64_t sequence;      /* within its communicator, or CKE_UNKNOWN */
    uint32_t operation;    /* an id, not an index; or CKE_NONE */
    uint32_t thread;       /* or CKE_NONE */
    uint32_t name;         /* a string: "allreduce", "ncclAllGather" */
    uint32_t communicator; /* a string that is equal on all its ranks */
    uint32_t ranks;        /* in the communicator */
} CkeCollective;

/* The end of a capture that is still on. */
#define CKE_STILL_ON_NS CKE_TIME_LIMIT_NS

/* A time in which another profiler had a process's CUDA work. */
typedef struct {
    int64_t start_ns;
    int64_t end_ns;
    uint32_t process;
} CkePause;

typedef struct {
    const char *reason;
    int64_t count;
} CkeLoss;

/* Something that the user should know, other than a count of losses, such as why CUPTI refused. */
typedef struct {
    const char *topic;
    const char *subject; /* a kernel's or a process's name, or "" */
    const char *message;
} CkeNotice;

/* The topic of notices that matter to `explain`, but change no figure of `stats`. */
#define CKE_TOPIC_DEPENDENCIES "dependencies"

/* Says that a trace holds only a part of its file; see schema/reader.h. It is all zeros in a trace
 * that is whole. */
typedef struct {
    /* The trace has exactly the operations that touch this time, and all else that does. It has
     * their launches too, with some calls and ranges around them. */
    CkeInterval time;

    /* Of the whole file. */
    int64_t operation_count;
    CkeInterval span;   /* its operations */
    CkeInterval extent; /* also its calls and ranges, if those were asked for */
    uint32_t *shapes;   /* the index in the trace for each id in the file */
    uint32_t shape_ids;
} CkePart;

typedef struct {
    char *path;
    int64_t format; /* of its file */
    bool ended_cleanly;
    int64_t lost; /* the sum of `losses` */
    CkePart part;

    CkeDevice *devices; /* by id */
    CkeProcess *processes;
    CkeThread *threads;
    CkeQueue *queues; /* the index is the id of the SQL views */
    CkeShape *shapes;
    const char **strings;
    CkeFrame *frames;
    CkeStack *stacks; /* the first is CKE_NO_STACK, which has no frame and no site */
    CkeBuffer *buffers;
    CkeAccess *accesses;       /* by set */
    CkeAccessSet *access_sets; /* the first is CKE_NO_ACCESSES, which is empty and partial */
    CkeCapturedStack *captured_stacks; /* by operation_id */
    CkeOperation *operations;          /* by device, then by start, then by id */
    CkeBlock *blocks;                  /* by start */
    CkeCall *calls;                    /* by start */
    CkeRange *ranges;                  /* by start */
    CkeSync *syncs;                    /* by call */
    CkeOverhead *overheads;            /* by start */
    CkeHostFunction *host_functions;   /* by start */
    CkeMigration *migrations;          /* by start */
    CkeCollective *collectives;        /* by start */
    CkeInterval *captures;             /* in order, and apart; none without --capture-range */
    CkePause *pauses;                  /* by start */
    CkeInterval *breaks; /* NULL where nothing interrupts the trace; read them by captures.h */
    uint32_t *first_breaks;
    CkeLoss *losses;
    CkeNotice *notices;

    uint32_t device_count;
    uint32_t process_count;
    uint32_t thread_count;
    uint32_t queue_count;
    uint32_t shape_count;
    uint32_t string_count;
    uint32_t frame_count;
    uint32_t stack_count; /* 0 where the trace has no stacks */
    uint32_t allocation_count;
    uint32_t buffer_count;
    uint32_t access_count;
    uint32_t access_set_count; /* 0 where the trace has no accesses */
    uint32_t captured_stack_count;
    uint32_t operation_count;
    uint32_t block_count;
    uint32_t call_count;
    uint32_t range_count;
    uint32_t sync_count;
    uint32_t overhead_count;
    uint32_t host_function_count;
    uint32_t migration_count;
    uint32_t collective_count;
    uint32_t capture_count;
    uint32_t pause_count;
    uint32_t loss_count;
    uint32_t notice_count;

    GHashTable *meta;
    GStringChunk *text; /* owns every string above */
} CkeTrace;

/* The parts that a reader may leave out of a trace, to save time. Everything else is always
 * loaded. */
typedef enum {
    /* Calls, stacks, accesses, ranges, syncs, overheads, host functions and migrations. Without it
     * no operation has a call or accesses. A trace with breaks always has it, because its
     * launches tell the captures apart. */
    CKE_LOAD_HOST = 1 << 0,
    CKE_LOAD_BLOCKS = 1 << 1,
    CKE_LOAD_ALL = CKE_LOAD_HOST | CKE_LOAD_BLOCKS,
} CkeLoadParts;

void cke_trace_free(CkeTrace *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkeTrace, cke_trace_free)

/* NULL when absent. */
const char *cke_trace_meta(const CkeTrace *trace, const char *key);

/* Another profiler recorded it. */
bool cke_trace_is_imported(const CkeTrace *trace);

static inline bool cke_trace_is_part(const CkeTrace *trace)
{
    return trace->part.operation_count > 0;
}

/* It is a part that begins after its file's first operation. */
static inline bool cke_trace_lacks_start(const CkeTrace *trace)
{
    return cke_trace_is_part(trace) && trace->part.time.start_ns > trace->part.span.start_ns;
}

static inline bool cke_part_has(const CkePart *part, CkeInterval operation)
{
    return operation.start_ns <= part->time.end_ns && operation.end_ns >= part->time.start_ns;
}

/* The index of the shape that has this id in the file, or CKE_NONE. */
static inline uint32_t cke_part_shape(const CkePart *part, uint32_t id)
{
    return id < part->shape_ids ? part->shapes[id] : CKE_NONE;
}

/* From the first operation's start to the last one's end, in the whole file; {0, 0} without
 * operations. */
CkeInterval cke_trace_span(const CkeTrace *trace);

/* A new string, or NULL when the variable was not set. */
char *cke_process_getenv(const CkeProcess *process, const char *name);

/* "kernel", "h2d", ... */
const char *cke_kind_name(CkeKind kind);

/* The name of an operation that has none of its own: "copy to device", "fill", ... */
const char *cke_kind_label(CkeKind kind);

/* "pageable", "pinned", ...; "" when unknown. */
const char *cke_memory_name(CkeMemory memory);

/* 0 when unknown. */
int64_t cke_shape_blocks(const CkeShape *shape);
int64_t cke_shape_threads_per_block(const CkeShape *shape);

/* For a GHashTable of CkeShape. */
guint cke_shape_hash(const void *shape);
gboolean cke_shape_equal(const void *first, const void *second);

/* NULL for a string that is unknown, as SQL and JSON want it. */
static inline const char *cke_unless_empty(const char *text)
{
    return text && *text ? text : NULL;
}

static inline const char *cke_operation_name(const CkeTrace *trace, const CkeOperation *operation)
{
    return trace->strings[trace->shapes[operation->shape].name];
}

/* "" for none. */
static inline const char *cke_frame_context(const CkeTrace *trace, const CkeFrame *frame)
{
    return frame->context ? trace->strings[frame->context - 1] : "";
}

/* The frame of the user's own code that made the call, or CKE_NONE. `call` may be CKE_NONE. */
static inline uint32_t cke_call_site(const CkeTrace *trace, uint32_t call)
{
    return call == CKE_NONE || !trace->stack_count ? CKE_NONE
                                                   : trace->stacks[trace->calls[call].stack].site;
}

/* The stack that captured a graph's node, or CKE_NO_STACK. */
uint32_t cke_operation_captured_stack(const CkeTrace *trace, const CkeOperation *operation);

/* The frame of the user's own code in that stack, or CKE_NONE. */
static inline uint32_t cke_operation_captured_site(const CkeTrace *trace,
                                                   const CkeOperation *operation)
{
    uint32_t stack = cke_operation_captured_stack(trace, operation);
    return stack == CKE_NO_STACK ? CKE_NONE : trace->stacks[stack].site;
}

/* Where nothing was seen, the set is empty and partial. */
static inline CkeAccessSet cke_operation_accesses(const CkeTrace *trace,
                                                  const CkeOperation *operation)
{
    return operation->accesses == CKE_NO_ACCESSES ? (CkeAccessSet){0, 0, CKE_ACCESSES_PARTIAL}
                                                  : trace->access_sets[operation->accesses];
}
