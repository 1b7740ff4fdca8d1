/* Takes what CUPTI's activity records lack, a call's stack and an operation's buffers, in the
 * callbacks of the driver's calls. It leaves them in notes.h and, for graphs, in nodes.h. */
#pragma once

#include "collector/cuda/cupti/library.h"

typedef enum {
    CKE_CALLBACK_UNNEEDED,
    CKE_CALLBACK_FOR_WORK, /* while work is recorded, or captured into a graph */
    CKE_CALLBACK_ALWAYS,   /* it follows allocations or graphs */
} CkeCallbackNeed;

/* Ask once for each call, before its callback is enabled. */
CkeCallbackNeed cke_cuda_details_want(CUpti_CallbackId driver_call, const char *name);

/* Switches the callbacks that it needs besides, such as those for graphs' nodes. */
void cke_cuda_details_switch(const CkeCupti *cupti, CUpti_SubscriberHandle subscriber, bool enable);

/* Switches the callback for hints off while no calls are recorded, or none are wanted. */
void cke_cuda_details_switch_hints(const CkeCupti *cupti);

void cke_cuda_details_receive(const CkeCupti *cupti, CUpti_CallbackDomain domain,
                              CUpti_CallbackId id, const void *data);
