/* One thing to change, or one reason why nothing can be gained. */
#pragma once

#include "analysis/explain/independence.h"
#include "analysis/explain/wait.h"
#include "analysis/occupancy.h"

#define CKE_FINDING_MOST_NAMES 5

/* The operations of a finding that have one name. */
typedef struct {
    uint32_t name; /* a string */
    uint32_t operations;
    int64_t waited_ns;
} CkeWaiters;

/* The operations that a cause held up. */
typedef struct {
    uint32_t operations;
    uint32_t transfers; /* among them */
    int64_t waited_ns;
    bool proven;
    CkeWaiters names[CKE_FINDING_MOST_NAMES]; /* those that waited longest */
    uint32_t name_count;
    uint32_t different_names; /* of all of them */
    bool several_blockers;    /* by name */

    uint32_t worst;       /* the operation that lost most */
    CkeWait worst_wait;   /* what it lost to this cause */
    int64_t tracing_ns;   /* an estimate of what recording added to its launch */
    bool worst_is_sized;  /* the trace says how much of the device it takes */
    CkeResource resource; /* what it found too little of; CKE_RESOURCE_COUNT for warp schedulers */
    CkeInterval worst_interval; /* its blocker, its wait and itself: what to zoom to */
    uint32_t call;              /* that held it up or else launched it, or CKE_NONE */
    uint32_t awaited;           /* the last operation that this call waited for, or CKE_NONE */
    GArray *ranges;             /* around that place, outermost first */
} CkeVictims;

#define CKE_FINDING_MOST_SITES 5

/* All that one cause cost at one line of the user's code, or, without a known line, in the calls of
 * one name. */
typedef struct {
    CkeCause cause;
    uint32_t call;  /* the worst of them, which has the site; or CKE_NONE */
    uint32_t after; /* where the time went between two calls, the earlier one; or CKE_NONE */
    uint32_t count;
    int64_t ns;           /* of all of them */
    bool holds;           /* the calls waited for the device; otherwise operations were delayed */
    bool closing;         /* they are all waits that end a step */
    int64_t predicted_ns; /* a step, with the cause fixed only here; or CKE_UNKNOWN */
    /* Stands in for the call's stack: the one that captured a graph's node, or a caller's. */
    uint32_t stack;
    uint32_t queue; /* of the worst operation that was delayed */
} CkeSite;

static inline uint32_t cke_site_stack(const CkeTrace *trace, const CkeSite *site)
{
    return site->stack || site->call == CKE_NONE ? site->stack : trace->calls[site->call].stack;
}

/* CKE_NONE where it is unknown. */
static inline uint32_t cke_site_frame(const CkeTrace *trace, const CkeSite *site)
{
    return trace->stack_count ? trace->stacks[cke_site_stack(trace, site)].site : CKE_NONE;
}

/* The shapes of a cause that call for advice of their own. */
typedef enum {
    CKE_FORM_PLAIN,
    CKE_FORM_CHAIN,           /* each kernel needs the one before it */
    CKE_FORM_CLOSING_WAIT,    /* the wait that ends each step */
    CKE_FORM_CLOSING_READ,    /* the same, for a download */
    CKE_FORM_CLOSING_UPLOAD,  /* and for an upload */
    CKE_FORM_WAIT_IN_QUEUE,   /* for work of the queue that it then goes on with */
    CKE_FORM_WIDE_WAIT,       /* for the whole device, with other threads' work on it */
    CKE_FORM_SHARED_QUEUE,    /* by threads that share no buffer */
    CKE_FORM_STRAY_LAUNCH,    /* on the default stream, with the data of one other stream */
    CKE_FORM_WORK_BETWEEN,    /* host work, beside one launch and before the next */
    CKE_FORM_EXPOSED_COPIES,  /* on the kernels' queue, and could run beside another step */
    CKE_FORM_BLOCKING_COPIES, /* that hold the host, and could run beside another step */
    CKE_FORM_TIMED_EVENT,     /* an event with timing blocks the hardware queue */
    CKE_FORM_ALL_QUEUES_SET,  /* there are no more hardware queues to ask for */
    CKE_FORM_GRAPH_LAUNCHES,  /* the slow launches are of CUDA graphs already */
    CKE_FORM_HOST_FAULTS,     /* the pages moved to the host, not to the device */
    CKE_FORM_LONE_FUNCTION,   /* a host function that delays only its own stream */
    CKE_FORM_START_UP,        /* loading, before the steps */
    CKE_FORM_IMPORTED,        /* unexplained, in another profiler's file */
    CKE_FORM_UNNAMED_EVENT,   /* unexplained, after a wait for an event that the trace lacks */
    CKE_FORM_COUNT,
} CkeForm;

/* Times are those of one step. */
typedef struct {
    CkeCause cause;
    CkeForm form;
    CkeCauses with; /* the other causes that the prediction removes too */
    bool start_up;  /* it costs once, and nothing a step */
    CkeVictims victims;
    CkeSite sites[CKE_FINDING_MOST_SITES]; /* with a known line, the most worthwhile first */
    uint32_t site_count;
    /* Where several lines call the function of the first site in each step: those that gain alone.
     */
    CkeSite callers[CKE_FINDING_MOST_SITES];
    uint32_t caller_count;
    uint32_t all_sites; /* how many there are, listed or not */
    int64_t line_ns;    /* its line in the ledger */

    int64_t predicted_ns; /* an estimate; the step where nothing is gained; or CKE_UNKNOWN */
    int64_t best_ns;
    int64_t worst_ns;
    int64_t predicted_span_ns; /* the whole span, likewise, but never unknown */
    int64_t closing_ns;        /* the part of the gain that the waits at the ends of steps cost */
    bool is_bound;             /* the prediction is the best case */
    bool needs_independence;   /* it holds only if the work that would overlap shares no data */
    bool across_steps;         /* it moves work beside another step */
    bool closing;              /* it counts the wait that ends each step */
    CkeCause next;             /* the best cause to fix as well, or CKE_CAUSE_NONE */
    int64_t next_ns;
    bool next_needs_independence;
    CkeDataAdvice data;
} CkeFinding;
