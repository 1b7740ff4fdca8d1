/* What changed between two traces.
 *
 * Devices are matched by id, except that two traces with one device each always match. Kernels are
 * matched by name, over all devices. Where both runs loop alike, their steady steps are compared
 * too, which leaves out start-up and does not depend on how many steps each run made. */
#pragma once

#include "analysis/explain/explain.h"
#include "analysis/overlap.h"

typedef struct {
    const CkeDevice *device; /* NULL when only the other trace has it */
    CkeOverlap overlap;
    const CkeDeviceExplanation *steady; /* NULL without steps */
} CkeComparedSide;

typedef struct {
    CkeComparedSide before;
    CkeComparedSide after;
    double speedup;      /* of the span; NAN unless both are of whole runs */
    double step_speedup; /* the same for a step; NAN too unless both have steps that are alike */
} CkeComparedDevice;

typedef struct {
    int64_t count;
    int64_t median_ns; /* or CKE_UNKNOWN */
    int64_t total_ns;
    double step_count; /* in the mean steady step */
    double step_ns;
} CkeKernelTimes;

typedef struct {
    const char *name;
    CkeKernelTimes before;
    CkeKernelTimes after;
    int64_t change_ns;
    int64_t step_change_ns;
} CkeComparedKernel;

/* It borrows both traces, and their explanations. */
typedef struct {
    const CkeTrace *before;
    const CkeTrace *after;
    GArray *devices; /* of CkeComparedDevice */
    GArray *kernels; /* of CkeComparedKernel: those that changed, the largest change first */
    bool whole_runs; /* a run that stopped half way is shorter, but not faster */
    bool by_steps;   /* every device has a `step_speedup`, so kernels rank by their change a step */
} CkeComparison;

typedef struct {
    const CkeSelection *selection;
    const CkeSelection *explained;     /* the same, or a sample of it */
    const CkeExplanation *explanation; /* of `explained`; NULL compares no steps */
} CkeComparedRun;

CkeComparison cke_comparison_make(CkeComparedRun before, CkeComparedRun after);
void cke_comparison_clear(CkeComparison *comparison);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkeComparison, cke_comparison_clear)

/* Keeps the kernels that changed most, and returns how many it dropped. */
size_t cke_comparison_keep_top(CkeComparison *comparison, size_t limit);
