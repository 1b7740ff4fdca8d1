/* What CUPTI is asked to record, and by which means.
 *
 * Frameworks make a dozen bookkeeping calls for each launch, and CUPTI slows every call that it
 * watches, whether it records it or not. The activity kinds of driver calls, of events and of waits
 * each make it watch them all. So driver calls are switched on one by one, and events and waits
 * come from callbacks. Those kinds are used only where that cannot be done. */
#pragma once

#include "collector/cuda/cupti/library.h"

typedef enum {
    CKE_CUDA_CALLBACKS = 1 << 0, /* follow allocations, events and graphs, even beside a rival */
    CKE_CUDA_RESOURCES = 1 << 1, /* made once, so recorded outside a capture too */
    CKE_CUDA_DEVICE_WORK = 1 << 2,
    CKE_CUDA_HOST_CALLS = 1 << 3,
} CkeCudaGroup;

/* Before the first context exists. `cupti` must last as long as the process. False, with a notice,
 * when CUPTI refuses to record at all. */
bool cke_cuda_switches_prepare(const CkeCupti *cupti, bool will_want_calls, bool may_subscribe);

/* Exactly these groups are recorded from now on. After 0 nothing can be switched on again. */
void cke_cuda_switches_set(unsigned groups);

/* A process has one subscription to CUPTI's callbacks. This shares it with the program, as
 * subscription.h says, and returns it. NULL if we do not have it to ourselves. */
CUpti_SubscriberHandle cke_cuda_switches_share_subscription(CUpti_CallbackFunc callback,
                                                            void *data);

/* This leaves it to the program, for good, and
 * may be called at any time, from any thread. */
void cke_cuda_switches_give_up_subscription(void);

/* Adds a notice if giving it up may have lost waits for events that were recorded before. */
void cke_cuda_switches_report_gap(void);
