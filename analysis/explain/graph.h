/* The dependency graph behind an explanation.
 *
 * Its nodes are the trace's operations, under their own indices, followed by points. A point is a
 * moment without duration: either the completion of several things, or the return of a call that
 * held a host thread. Three passes use it in turn:
 *
 *   host.c    walks the calls, and adds (with queues.c) the dependencies that the program asked for
 *   settle.c  walks each device's operations, and infers (with rules.c) those that it added itself
 *   replay.c  runs the graph again, without the edges of one cause
 *
 * An edge that the measured times contradict is never added. */
#pragma once

#include "analysis/explain/explain.h"
#include "analysis/overlap.h"

/* Before every time of a trace, and still safe to subtract from one. */
#define CKE_LONG_AGO_NS (-CKE_TIME_LIMIT_NS)

/* A wait below this is the hardware passing work on, and never needs a cause. */
#define CKE_HANDOVER_NS 5000

/* A hold of the host is the cause of a wait, unless something else took this many times as long. */
#define CKE_HOLD_WEIGHT 4

/* Sums of shares of a device that differ by less than this are equal. */
#define CKE_ROUNDING 1e-4

typedef enum {
    CKE_EDGE_END,   /* the target follows the end of the source */
    CKE_EDGE_START, /* its start */
    CKE_EDGE_HOST,  /* the host reaches the target's call as long after the source as it did */
} CkeEdgeKind;

/* The ways in which work is passed on, each with a typical delay on each device. */
typedef enum {
    CKE_LATENCY_NONE,
    CKE_LATENCY_LAUNCH,
    CKE_LATENCY_QUEUE, /* from kernel to kernel within a queue */
    CKE_LATENCY_OTHER,
    CKE_LATENCY_COUNT,
} CkeLatency;

typedef struct {
    uint32_t target;
    uint32_t next;    /* the source's next edge, or CKE_NONE */
    uint8_t kind : 2; /* CkeEdgeKind */
    bool needed : 1;  /* no replay removes it */
    uint8_t cause;    /* removing this CkeCause removes the edge */
    uint8_t also;     /* and so does removing this one */
    uint8_t latency;  /* CkeLatency */
} CkeGraphEdge;

typedef struct {
    int64_t issue_ns; /* when its call began; CKE_LONG_AGO_NS without one */
    int64_t end_ns;
    int64_t delay_ns;     /* how long its call went on after the last thing that it waited for */
    uint32_t blocker;     /* what arrived last */
    uint8_t blocker_kind; /* CkeBlockerKind */
    uint8_t cause;        /* of that arrival, or of the call's delay */
} CkePoint;

/* What the graph knows of an operation. */
typedef struct {
    int64_t issue_ns;    /* when the host had handed it over; CKE_LONG_AGO_NS when unknown */
    int64_t ready_ns;    /* when the last of its edges allowed it to start */
    double alone_ns;     /* its duration, less what it lost to others on an overfull device */
    uint32_t previous;   /* the earlier operation of its device that a critical path goes on to */
    uint8_t latency;     /* the CkeLatency of its last edge */
    uint8_t delay_cause; /* see `delayed` */
    uint8_t resource;    /* the CkeResource that it waited for, or CKE_RESOURCE_COUNT */
    bool delayed : 1;    /* a replay keeps start - ready_ns, unless it removes `delay_cause` */
    bool start_awaited : 1;    /* it has an edge of the kind CKE_EDGE_START */
    bool after_blind_wait : 1; /* its queue was to wait for an event that the trace does not name */
    bool squeezed : 1;         /* it ran while arithmetic calls the device overfull */
    bool early : 1;        /* it started before its predecessor ended, as dependent launches may */
    bool contradicted : 1; /* its launch or a dependency does not agree with its times */
} CkeStep;

/* Transfers in one direction compete for the device as kernels do, each kind in its own pool. */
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
    uint32_t kernel_limit;                   /* at once */
    double kernel_work_ns;                   /* what its kernels would take, packed perfectly */
    int64_t unexplained_ns;
    int64_t sliced_ns;  /* kernels of different CUDA contexts seemed to overlap */
    int64_t stalled_ns; /* the tracer held its launches up */
    uint32_t contradictions;
    bool inconsistent; /* there are too many of them */
} CkeDeviceModel;

typedef struct {
    const CkeTrace *trace;
    const CkeExplainOptions *options;
    int64_t origin_ns; /* the start of the trace's first operation */
    CkeWait *waits;    /* borrowed */
    CkeStep *steps;
    float *shares; /* for each operation, how many times it would fill its pool */
    CkeDeviceModel *devices;
    GArray *points;
    GArray *edges;
    GArray *first_edges; /* for each node */
    void *replay_nodes;  /* kept from one replay to the next, to spare the page faults */
    GHashTable *load_ns; /* from a call to the time that it spent loading or compiling code */
    double done;         /* the fraction of the work that earlier passes did */
    bool cancelled;
} CkeGraph;

CkeGraph *cke_graph_new(const CkeTrace *trace, const CkeExplainOptions *options, CkeWait *waits);
void cke_graph_free(CkeGraph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkeGraph, cke_graph_free)

/* Returns its node. Pointers to points do not survive this. */
uint32_t cke_graph_add_point(CkeGraph *graph, int64_t issue_ns, int64_t end_ns);

void cke_graph_add_edge(CkeGraph *graph, uint32_t source, CkeGraphEdge edge);

/* The point `*join`, created if CKE_NONE, completes no sooner than `source`, if there is one. */
void cke_graph_join(CkeGraph *graph, uint32_t source, uint32_t *join, CkeCause cause);

/* A node that completes with both, either of which may be CKE_NONE. */
uint32_t cke_graph_both(CkeGraph *graph, uint32_t first, uint32_t second);

/* The operation `edge.target` waits for `source`, which becomes its blocker if it is the last so
 * far. Returns false, and adds nothing, when the operation started too early for that. */
bool cke_graph_depend(CkeGraph *graph, uint32_t source, CkeGraphEdge edge);

/* What a node stands for, as a point. */
CkePoint cke_graph_describe(const CkeGraph *graph, uint32_t node);

/* 0 when the call loaded nothing, or is CKE_NONE. */
int64_t cke_graph_load_ns(const CkeGraph *graph, uint32_t call);

/* For the `step`th turn of a loop. Returns false once the caller has cancelled. */
bool cke_graph_continue(CkeGraph *graph, size_t step);

static inline CkePoint *cke_graph_point(const CkeGraph *graph, uint32_t node)
{
    return &g_array_index(graph->points, CkePoint, node - graph->trace->operation_count);
}

static inline uint32_t cke_graph_device_of(const CkeGraph *graph, uint32_t operation)
{
    return graph->trace->queues[graph->trace->operations[operation].queue].device;
}

static inline CkeDeviceModel *cke_graph_model_of(const CkeGraph *graph, uint32_t operation)
{
    return &graph->devices[cke_graph_device_of(graph, operation)];
}

static inline CkePool cke_pool_of(const CkeOperation *operation)
{
    G_STATIC_ASSERT((int)CKE_POOL_DOWNLOADS == (int)CKE_KIND_D2H);
    return MIN(operation->kind, CKE_POOL_OTHER);
}

/* An upload before a kernel, or a download after one: within a queue that is the kernel's data. */
static inline bool cke_is_data_flow(const CkeOperation *first, const CkeOperation *second)
{
    return (first->kind == CKE_KIND_H2D && second->kind == CKE_KIND_KERNEL) ||
           (first->kind == CKE_KIND_KERNEL && second->kind == CKE_KIND_D2H);
}
