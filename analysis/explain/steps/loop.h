/* All steps of a device, whatever is selected, and which of them are steady. */
#pragma once

#include "analysis/explain/steps/cuts.h"

typedef enum {
    CKE_STEPS_NONE, /* all that is selected is one step */
    CKE_STEPS_FLAG,
    CKE_STEPS_RANGE,
    CKE_STEPS_LAUNCH_ORDER,
    CKE_STEPS_CAPTURE, /* there is no loop, and the work between two breaks is a step */
} CkeStepSource;

typedef struct {
    CkeStepSource source;
    GArray *steady;      /* of CkeStep; empty without a loop */
    GHashTable *closing; /* the calls whose wait ends a step */
    bool lacks_start;    /* what precedes the steady steps need not be the program's start-up */
} CkeLoop;

/* `marked` flags the strings that name the ranges around steps, or is NULL. Steps that are found
 * from the launches lie within the slice `within`. Free both members. */
CkeLoop cke_loop_find(const CkeLaunches *launches, const bool *marked, CkeStep within);

/* The place among `steps` of one of the median length. */
uint32_t cke_loop_median(const CkeStep *steps, uint32_t count);
