/* Whether a step takes longer than in an earlier run.
 *
 * Devices are matched by id, except that two traces with one device each always match. */
#pragma once

#include "analysis/explain/explain.h"

typedef struct {
    const CkePace *before; /* NULL where the earlier run has no such device */
    double percent;        /* below 0 is faster; NAN where the two runs' steps are not alike */
} CkeSlowdown;

/* Whether the steps of two runs are the same part of the program, as far as can be told. */
bool cke_paces_are_alike(const CkePace *before, const CkePace *after);

/* Each explanation is of the selection before it. */
CkeSlowdown cke_baseline_compare(const CkeSelection *earlier, const CkeExplanation *baseline,
                                 const CkeSelection *selection, const CkeDeviceExplanation *device);
