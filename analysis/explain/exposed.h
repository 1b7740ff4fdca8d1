/* Why communication ran with no other kernel beside it, as far as one rank can tell. */
#pragma once

#include "analysis/explain/steps/steps.h"

typedef enum {
    CKE_EXPOSED_WAITED,       /* a kernel had been launched, and was ordered behind it */
    CKE_EXPOSED_NO_ROOM,      /* one had been launched, and did not fit beside it */
    CKE_EXPOSED_NOT_LAUNCHED, /* none had been launched */
    CKE_EXPOSED_OTHER,        /* one waited for something else, or the trace lacks the launches */
    CKE_EXPOSED_COUNT,
} CkeExposedReason;

/* Times are those of the whole selection. */
typedef struct {
    int64_t communication_ns;
    int64_t exposed_ns;
    int64_t reasons_ns[CKE_EXPOSED_COUNT]; /* they add up to `exposed_ns` */
    /* For each, the kernel that came next after its longest stretch; or CKE_NONE. */
    uint32_t examples[CKE_EXPOSED_COUNT];
    int64_t host_held_ns; /* while none was launched, the host waited for the device */

    /* Kernels that ran mostly beside communication, and took longer than they did alone. */
    uint32_t slowed;
    int64_t slowed_ns;
    uint32_t most_slowed; /* or CKE_NONE */
} CkeExposed;

CkeExposed cke_exposed_find(const CkeFacts *facts, const CkeSelection *selection, uint32_t device);
