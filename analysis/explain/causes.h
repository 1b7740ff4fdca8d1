/* What is said about each cause. */
#pragma once

#include "analysis/explain/explain.h"

/* In the sentences, {waiters} stands for "3 kernels", {blocker} for the quoted name of what the
 * worst of them waited for, and {resource} for what the device ran out of. */
typedef struct {
    const char *name;
    const char *title;
    const char *summary;
    const char *evidence;
    const char *fix;
    const char *opencl_fix; /* where it differs */
    bool is_bound;      /* the fix cannot remove all of it, so the prediction is the best case */
    bool is_fixed_span; /* there is nothing to remove, and so no replay */
} CkeCauseRow;

extern const CkeCauseRow cke_causes[CKE_CAUSE_COUNT];
