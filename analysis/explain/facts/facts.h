/* Stage 1 of an explanation: what each operation and call waited for, as a graph.
 *
 * Its nodes are the trace's operations, under their own indices, then its calls, its host functions
 * and the joins. A join is the moment at which several nodes have all ended. A thread's calls
 * follow each other through CkeCallFacts; everything else is an edge. An edge that the measured
 * times contradict is never added. */
#pragma once

#include "analysis/explain/facts/intervals.h"
#include "analysis/explain/facts/outputs.h"
#include "analysis/explain/thresholds.h"
#include "analysis/explain/wait.h"
#include "schema/captures.h"
#include "schema/progress.h"

/* Before every time of a trace, and still safe to subtract from one. */
#define CKE_LONG_AGO_NS (-CKE_TIME_LIMIT_NS)

/* Sums of shares of a device that differ by less than this are equal. */
#define CKE_ROUNDING 1e-4

/* The ways in which work is passed on, each with a typical delay on each device. */
typedef enum {
    CKE_LATENCY_NONE,
    CKE_LATENCY_LAUNCH,
    CKE_LATENCY_QUEUE, /* from kernel to kernel within a queue */
    CKE_LATENCY_OTHER,
    CKE_LATENCY_COUNT,
} CkeLatency;

typedef struct {
    uint32_t source;
    uint32_t next;       /* the target's next edge, or CKE_NONE */
    bool from_start : 1; /* the target follows the source's start, not its end */
    bool needed : 1;     /* it carries data, so no fix removes it */
    bool inferred : 1;   /* from the times; otherwise the program's calls asked for it */
    uint8_t cause;       /* fixing this CkeCause removes the edge */
    uint8_t also;        /* and so does fixing this one */
    uint8_t latency;     /* CkeLatency */
} CkeDependency;

typedef struct {
    int64_t end_ns;
    uint32_t last; /* the node, never a join, that ended then */
    uint8_t cause; /* through which it counts here */
} CkeJoin;

typedef struct {
    int64_t issue_ns;   /* when the host had handed it over; CKE_LONG_AGO_NS when unknown */
    int64_t ready_ns;   /* when the last of its edges allowed it to start */
    float lost_ns;      /* the part of its wait in which nothing else of its queue was in the way */
    uint32_t last_edge; /* the edge that gave `ready_ns`, or CKE_NONE */
    uint32_t lost_in;   /* the call in or before which the host lost that time, or CKE_NONE */
    float share;        /* its size: 0.5 takes half of the SMs' room, and 3 needs three waves */
    float demand;       /* the share of the device's speed that it can use */
    float alone_ns;     /* its duration, less what the model says that it lost to others */
    float slowed_ns;    /* how much longer it ran than it was measured to run alone */
    CkeLine delay;      /* what the time from `ready_ns` to its start belongs to */
    uint8_t resource;   /* the CkeResource that it waited for, or CKE_RESOURCE_COUNT */
    bool sized : 1;     /* the trace says how much of the device it takes */
    bool squeezed : 1;  /* it ran although occupancy says that the device was full */
    bool early : 1;     /* it started before its predecessor ended, as dependent launches may */
    bool contradicted : 1;        /* its launch or a dependency does not agree with its times */
    bool after_blind_wait : 1;    /* its queue may have waited for an event that the trace lacks */
    bool after_blind_launch : 1;  /* its thread had just launched something that the trace lacks */
    bool after_prefetch : 1;      /* or asked for a copy that is no operation */
    bool after_wait : 1;          /* since its thread's last launch, the thread waited, */
    bool after_waking : 1;        /* was woken by another, */
    bool after_new_queue : 1;     /* made a queue, */
    bool after_loading : 1;       /* or loaded code */
    bool after_doubtful_wait : 1; /* which only the buffers call needless; see results.h */
    bool before_timed_event : 1;  /* an event with timing was recorded behind it */
} CkeRun;

/* A call's time has three parts: the gap since its thread's previous call, its wait for the device,
 * and the rest, which is its own. */
typedef struct {
    int64_t start_ns;  /* for the last of a run of polls, the first one's */
    int64_t free_ns;   /* when its wait was over; `start_ns` without one */
    uint32_t previous; /* the call that its thread made before, or CKE_NONE */
    uint32_t placed;   /* itself or, for a query without a stack, its thread's next call with one */
    uint32_t waker;    /* another thread's call that seems to have released this one, or CKE_NONE */
    uint32_t awaited;  /* the node that it waited for, or would have; or CKE_NONE */
    uint32_t asked;    /* if `awaited` is another thread's later work, the node that it asked for */
    uint8_t hold;      /* the CkeCause for which that wait held the thread */
    CkeLine gap;       /* the ledger lines of the other two parts */
    CkeLine own;
    bool until_start : 1;   /* it only waited for that operation to start */
    bool launches : 1;      /* an operation */
    bool on_full_queue : 1; /* on a queue that at some time was full, and blocked a launch */
    bool in_graph : 1;      /* it launches a CUDA graph */
    bool is_needed : 1;     /* no fix removes its wait; see results.h and turns.h */
    bool takes_turn : 1;    /* it follows its waker although their work is apart; see turns.h */
} CkeCallFacts;

static inline bool cke_call_is_unplaced_query(const CkeCall *call)
{
    return call->stack == CKE_NO_STACK && call->role == CKE_ROLE_OTHER;
}

/* Operations compete only within their pool: kernels for the SMs, and copies in one direction for
 * that direction of the link. */
typedef enum {
    CKE_POOL_KERNELS,
    CKE_POOL_UPLOADS,
    CKE_POOL_DOWNLOADS,
    CKE_POOL_OTHER,
    CKE_POOL_COUNT,
} CkePool;

typedef struct {
    CkeInterval span;
    int64_t slack_ns;                        /* a longer delay needs a cause */
    double latency_ns[2][CKE_LATENCY_COUNT]; /* before a kernel, and before a transfer */
    double launch_ns;                        /* the median of the calls that launch a kernel */
    double bytes_per_ns;                     /* between it and pinned memory */
    double memory_bytes_per_ns;              /* that its own memory can move; 0 for a processor */
    uint32_t kernel_limit;                   /* at once */
    int64_t sliced_ns;                       /* kernels of different processes seemed to overlap */
    uint32_t contradictions;
    bool inconsistent; /* there are too many of them */
} CkeDeviceModel;

/* Managed memory that page faults moved during some time. */
typedef struct {
    int64_t ns;
    int64_t bytes;
} CkeFaults;

typedef struct {
    const CkeTrace *trace;
    CkeWait *waits;      /* for each operation */
    CkeRun *runs;        /* for each operation */
    CkeCallFacts *calls; /* for each call */
    CkeDeviceModel *devices;
    GArray *joins;
    GArray *edges;
    GArray *first_edges;  /* for each node: the first edge into it, or CKE_NONE */
    CkeIntervals *stalls; /* by thread: the tracer held it */
    CkeIntervals *faults; /* by process and direction */
    CkeFootprints *footprints;
    CkeOutputs *outputs;

    /* Only while the facts are found. */
    GHashTable *load_ns; /* from a call to the time that it spent loading or compiling code */
    CkeProgress progress;
    bool cancelled;
} CkeFacts;

/* A graph without edges, for the passes of find.h to fill. */
CkeFacts *cke_facts_new(const CkeTrace *trace);
void cke_facts_free(CkeFacts *facts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkeFacts, cke_facts_free)

/* The start of the first operation of its device, or of the first since a break. No wait counts
 * from before then. */
int64_t cke_facts_first_ns(const CkeFacts *facts, uint32_t operation);

/* How long the tracer held the thread within the interval. */
int64_t cke_facts_stalled_ns(const CkeFacts *facts, uint32_t thread, CkeInterval interval);

/* An estimate of what recording added to the operation's launch. */
double cke_facts_tracing_ns(const CkeFacts *facts, uint32_t operation);

/* How long the call spent loading or compiling code. 0 for CKE_NONE. */
int64_t cke_facts_load_ns(const CkeFacts *facts, uint32_t call);

/* Faults on the device while the operation ran. */
CkeFaults cke_facts_faults_of(const CkeFacts *facts, uint32_t operation);

/* Faults on the host in the gap before the call. */
CkeFaults cke_facts_faults_before(const CkeFacts *facts, uint32_t call);

typedef enum {
    CKE_NODE_OPERATION,
    CKE_NODE_CALL,
    CKE_NODE_HOST_FUNCTION,
    CKE_NODE_JOIN,
} CkeNodeKind;

typedef struct {
    CkeNodeKind kind;
    uint32_t index; /* among those of its kind */
} CkeNode;

static inline CkeNode cke_facts_node(const CkeFacts *facts, uint32_t node)
{
    const CkeTrace *trace = facts->trace;
    const uint32_t counts[] = {trace->operation_count, trace->call_count,
                               trace->host_function_count};
    CkeNode found = {CKE_NODE_OPERATION, node};
    while (found.kind < CKE_NODE_JOIN && found.index >= counts[found.kind])
        found.index -= counts[found.kind++];
    return found;
}

static inline uint32_t cke_facts_call_node(const CkeFacts *facts, uint32_t call)
{
    return facts->trace->operation_count + call;
}

/* When a node started and ended. */
static inline CkeInterval cke_facts_times(const CkeFacts *facts, uint32_t node)
{
    const CkeTrace *trace = facts->trace;
    CkeNode at = cke_facts_node(facts, node);
    switch (at.kind) {
    case CKE_NODE_OPERATION:
        return (CkeInterval){trace->operations[node].start_ns, trace->operations[node].end_ns};
    case CKE_NODE_CALL:
        return (CkeInterval){facts->calls[at.index].start_ns, trace->calls[at.index].end_ns};
    case CKE_NODE_HOST_FUNCTION:
        return (CkeInterval){trace->host_functions[at.index].start_ns,
                             trace->host_functions[at.index].end_ns};
    default: {
        int64_t end_ns = g_array_index(facts->joins, CkeJoin, at.index).end_ns;
        return (CkeInterval){end_ns, end_ns};
    }
    }
}

/* Any node, as the join of itself. */
static inline CkeJoin cke_facts_arrival(const CkeFacts *facts, uint32_t node)
{
    CkeNode at = cke_facts_node(facts, node);
    if (at.kind == CKE_NODE_JOIN)
        return g_array_index(facts->joins, CkeJoin, at.index);
    return (CkeJoin){cke_facts_times(facts, node).end_ns, node,
                     at.kind == CKE_NODE_HOST_FUNCTION ? CKE_CAUSE_HOST_FUNCTION : CKE_CAUSE_NONE};
}

/* The operation that ended last of all that the call waited for. CKE_NONE if that was no operation,
 * or `call` is CKE_NONE. */
static inline uint32_t cke_facts_awaited_operation(const CkeFacts *facts, uint32_t call)
{
    uint32_t awaited = call == CKE_NONE ? CKE_NONE : facts->calls[call].awaited;
    uint32_t last = awaited == CKE_NONE ? CKE_NONE : cke_facts_arrival(facts, awaited).last;
    return last < facts->trace->operation_count ? last : CKE_NONE;
}

/* From the end of what the call followed to its start. Empty where it followed nothing. */
CkeInterval cke_facts_gap(const CkeFacts *facts, uint32_t call);

static inline const CkeDependency *cke_facts_edge(const CkeFacts *facts, uint32_t edge)
{
    return edge == CKE_NONE ? NULL : &g_array_index(facts->edges, CkeDependency, edge);
}

static inline uint32_t cke_facts_first_edge(const CkeFacts *facts, uint32_t node)
{
    return g_array_index(facts->first_edges, uint32_t, node);
}

static inline uint32_t cke_facts_device_of(const CkeFacts *facts, uint32_t operation)
{
    return facts->trace->queues[facts->trace->operations[operation].queue].device;
}

static inline CkePool cke_pool_of(const CkeOperation *operation)
{
    G_STATIC_ASSERT((int)CKE_POOL_DOWNLOADS == (int)CKE_KIND_D2H);
    return MIN(operation->kind, CKE_POOL_OTHER);
}

static inline bool cke_is_communication(const CkeTrace *trace, const CkeOperation *operation)
{
    return trace->shapes[operation->shape].flags & CKE_SHAPE_COMMUNICATION;
}

/* An upload before a kernel, a download after one, or a collective beside one: the kernel's data.
 */
static inline bool cke_is_data_flow(const CkeTrace *trace, const CkeOperation *first,
                                    const CkeOperation *second)
{
    return (first->kind == CKE_KIND_H2D && second->kind == CKE_KIND_KERNEL) ||
           (first->kind == CKE_KIND_KERNEL && second->kind == CKE_KIND_D2H) ||
           cke_is_communication(trace, first) || cke_is_communication(trace, second);
}

/* A profile that was trimmed to its launches cannot show what else held the host. */
static inline bool cke_shows_host_waits(const CkeTrace *trace)
{
    return trace->sync_count > 0 || trace->call_count > trace->operation_count ||
           !cke_trace_is_imported(trace);
}
