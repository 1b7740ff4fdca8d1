/* Where a step's time goes, why work did not overlap, and what a fix would gain.
 *
 * Five stages each read the results of those before:
 *
 *   facts/    what each operation and call waited for
 *   steps/    start-up, steps and tail
 *   ledger.c  the critical path, charged to lines
 *   whatif/   a step's time with some causes fixed
 *   advice/   which findings are shown, and in what order
 *
 * The trace must have been loaded with CKE_LOAD_HOST, and must outlive the explanation. Operations
 * and calls are named by their index in the trace. report/explain puts it into words. */
#pragma once

#include "analysis/explain/advice/all_clear.h"
#include "analysis/explain/exposed.h"

typedef struct {
    CkeLine line;
    int64_t ns;
} CkeLedgerLine;

typedef struct {
    CkeStepSource source;
    uint32_t count;
    uint32_t operations; /* in all of them */
    bool is_doubtful;    /* as in CkeSteps */
    bool lacks_start;    /* likewise */
    int64_t step_ns;     /* the mean */
    int64_t median_ns;
    int64_t max_ns;
    int64_t steady_ns;  /* all steps together */
    int64_t idle_ns;    /* the part of that in which nothing ran */
    int64_t tracing_ns; /* the tracer's part of one step */
    int64_t start_up_ns;
    int64_t loading_ns; /* the part of the start-up that loaded code */
    int64_t tail_ns;
    CkeInterval typical; /* a step of the median length */
} CkePace;

/* Everything is about the selected operations, and is zero for a device without any. */
typedef struct {
    uint32_t device; /* its index in the trace */
    CkePace pace;
    CkeLedgerLine ledger[CKE_LINE_COUNT]; /* largest first; they add up to `pace.step_ns` */
    uint32_t line_count;
    CkeFinding *findings; /* best first; none where nothing is to blame */
    uint32_t finding_count;
    GArray *sought; /* of CkeSite: wherever the steady steps met the causes sought; or NULL */
    CkeAllClear all_clear;
    GArray *running_times; /* of CkeNamedTime, where there is nothing to fix; otherwise NULL */

    int64_t span_ns;
    int64_t replayed_span_ns; /* with nothing fixed, or -1 for a cycle */
    int64_t waited_ns;        /* by all of its operations */
    int64_t unexplained_ns;   /* the part of that without a cause */
    int64_t sliced_ns;        /* kernels of different processes seemed to overlap */
    bool inconsistent;        /* its times contradict its calls, so nothing counts as proven */
    CkeLedger path;           /* the critical path through the whole span */
    CkeInterval *steps;       /* the steady ones, `pace.count` of them, in order */
    CkePath *moments;         /* with `keeps_facts`: the ledger's line at each moment */
    CkeExposed exposed;
} CkeDeviceExplanation;

typedef struct {
    CkeWait *waits;                /* one for each of the trace's operations */
    bool *critical;                /* the same: it is on a device's critical path */
    CkeDeviceExplanation *devices; /* one for each of the trace's devices */
    uint32_t device_count;
    CkeFacts *facts; /* with `keeps_facts`; otherwise NULL */
} CkeExplanation;

typedef struct {
    const CkeSelection *selection; /* NULL for all */
    CkeProgress progress;
    CkeCauses sought;
    bool skips_path; /* saves time where `critical` and each device's `path` are not read */
    bool is_hasty;   /* predicts from a quarter as many operations, for steps of a few thousand */
    /* For a reader that goes on asking. It takes as much memory again as the trace. */
    bool keeps_facts;
    /* Kept by an earlier explanation of the same trace, or NULL. The new one is then quick, and
     * has neither `waits` nor `facts`. */
    const CkeFacts *facts;
} CkeExplainOptions;

/* `options` may be NULL. Returns NULL only when cancelled. */
CkeExplanation *cke_explain(const CkeTrace *trace, const CkeExplainOptions *options);

void cke_explanation_free(CkeExplanation *explanation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkeExplanation, cke_explanation_free)

/* Of the devices with a finding, the one whose first finding saves most time; or NULL. */
const CkeDeviceExplanation *cke_explanation_best_device(const CkeExplanation *explanation);

/* Its predicted gain is known, and beyond the model's error. */
static inline bool cke_finding_gains(const CkeDeviceExplanation *device, const CkeFinding *finding)
{
    return finding->predicted_ns != CKE_UNKNOWN &&
           finding->predicted_ns <= device->pace.step_ns * (1 - CKE_LEAST_GAIN);
}
