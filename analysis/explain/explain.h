/* Why work did not overlap, and what removing each cause would gain.
 *
 * The trace must have been loaded with CKE_LOAD_HOST, and must outlive the explanation. Operations
 * and calls are named by their index in the trace. Texts are sentences that quote the user's names,
 * already made printable, but not escaped for markup. */
#pragma once

#include "analysis/selection.h"
#include "schema/progress.h"

typedef enum {
    CKE_CAUSE_NONE, /* it started as soon as it was launched */
    CKE_CAUSE_SAME_QUEUE,
    CKE_CAUSE_GRAPH_ORDER,
    CKE_CAUSE_DEFAULT_STREAM,
    CKE_CAUSE_EVENT_WAIT,
    CKE_CAUSE_HOST_SYNC,
    CKE_CAUSE_BLOCKING_COPY,
    CKE_CAUSE_PAGEABLE_COPY,
    CKE_CAUSE_BLOCKING_CALL,
    CKE_CAUSE_LAZY_LOAD,
    CKE_CAUSE_HARDWARE_QUEUE,
    CKE_CAUSE_DEVICE_FULL,
    CKE_CAUSE_KERNEL_LIMIT,
    CKE_CAUSE_COPY_ENGINE,
    CKE_CAUSE_LAUNCH_BOUND,
    CKE_CAUSE_LAUNCH_BLOCKING,
    CKE_CAUSE_SERIAL_DRIVER,
    CKE_CAUSE_OTHER_PROCESS,
    CKE_CAUSE_UNEXPLAINED,
    CKE_CAUSE_COUNT,
} CkeCause;

typedef enum {
    CKE_BLOCKER_NONE,
    CKE_BLOCKER_OPERATION,
    CKE_BLOCKER_CALL,
} CkeBlockerKind;

/* What one operation waited for last. */
typedef struct {
    int64_t waited_ns; /* after its launch or, for a cause on the host, while the host was held */
    uint32_t blocker;  /* an operation, a call or CKE_NONE */
    uint8_t blocker_kind; /* CkeBlockerKind */
    uint8_t cause;        /* CkeCause */
    bool proven;          /* otherwise only likely */
    bool critical;        /* on its device's critical path */
} CkeWait;

#define CKE_FINDING_MOST_NAMES 5

/* The operations of a finding that have one name. */
typedef struct {
    uint32_t name; /* a string */
    uint32_t operations;
    int64_t waited_ns;
} CkeWaiters;

typedef struct {
    CkeCause cause;
    bool proven;
    uint32_t operations;
    uint32_t transfers; /* among them */
    int64_t waited_ns;
    int64_t predicted_span_ns; /* an estimate; the measured span where nothing would be gained */
    bool is_bound;             /* the prediction is the best case */
    const char *resource;      /* what a full device ran out of, or NULL */
    CkeWaiters names[CKE_FINDING_MOST_NAMES]; /* those that waited longest */
    uint32_t name_count;
    bool several_blockers; /* by name */

    uint32_t worst_operation;   /* the one that waited longest */
    CkeInterval worst_interval; /* its blocker, its wait and itself: what to zoom to */
    uint32_t worst_thread;      /* the thread that launched it, or CKE_NONE */
    uint32_t worst_range;       /* the innermost range around that launch, or CKE_NONE */

    char *summary;  /* "3 kernels waited for `nop` on the default stream." */
    char *evidence; /* the summary, and how the trace shows it */
    char *where;    /* thread, time and range of the worst instance */
    char *fix;      /* "Create the streams with cudaStreamNonBlocking." */
    char *estimate; /* "8.04 ms -> 2.04 ms (estimate, if this work is independent)" */
} CkeFinding;

typedef struct {
    uint32_t device; /* its index in the trace */
    int64_t span_ns;
    int64_t replayed_span_ns; /* the model's own test: the replay with nothing removed, or -1 */
    int64_t waited_ns;        /* by all of its operations */
    int64_t unexplained_ns;   /* the part of that without a cause */

    int64_t sliced_ns;    /* kernels of different processes seemed to overlap */
    bool well_overlapped; /* for at least half of the kernels' time */
    bool inconsistent;    /* its times contradict its calls, so nothing counts as proven */

    CkeFinding *findings; /* best first; none where nothing is to blame */
    uint32_t finding_count;

    uint32_t *critical_path; /* operations, first to last */
    uint32_t critical_path_length;
    int64_t critical_running_ns;                  /* the part of the span in which they ran */
    int64_t critical_waiting_ns[CKE_CAUSE_COUNT]; /* the rest, by cause */
} CkeDeviceExplanation;

typedef struct {
    CkeWait *waits;                /* one for each of the trace's operations */
    CkeDeviceExplanation *devices; /* one for each of the trace's devices */
    uint32_t device_count;
} CkeExplanation;

typedef struct {
    /* Which operations count towards findings, or NULL for all. The dependency graph stays whole.
     */
    const CkeSelection *selection;
    CkeProgress progress;
} CkeExplainOptions;

/* `options` may be NULL. Returns NULL only when cancelled. */
CkeExplanation *cke_explain(const CkeTrace *trace, const CkeExplainOptions *options);

void cke_explanation_free(CkeExplanation *explanation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkeExplanation, cke_explanation_free)

/* The string that names what was waited for, or CKE_NONE. */
uint32_t cke_wait_blocker_name(const CkeTrace *trace, const CkeWait *wait);

/* "default-stream", as in JSON. */
const char *cke_cause_name(CkeCause cause);

/* "default stream", for a heading or within a sentence. */
const char *cke_cause_title(CkeCause cause);
