/* The CUDA call that a thread is in.
 *
 * The runtime calls the driver, so calls nest. The outermost one that matters is recorded, and
 * whatever happens on its thread meanwhile belongs to it. */
#pragma once

#include "collector/cuda/sm/drain.h"

typedef struct {
    uint64_t id;     /* 0 between calls */
    bool is_outside; /* a capture, so it is followed but not sent */
    uint32_t name;
    uint32_t depth;
    uint32_t stack;
    uint32_t accesses; /* of the kernel that it launched */
    int64_t start_ns;
    uint32_t dynamic_shared_bytes;
    const void *scope; /* the context, green or not, if the call records or waits for a whole one */
    bool records_externally; /* with CU_EVENT_RECORD_EXTERNAL */
    CkeSmLaunch *first_launch;
    CkeSmLaunch *last_launch;
} CkeSmCall;

/* The calling thread's. */
CkeSmCall *cke_sm_call(void);

/* Records overhead from `start_ns`, or the call's start if that is later, until now. Returns
 * now. */
int64_t cke_sm_call_send_overhead(CkeOverheadKind kind, int64_t start_ns);
