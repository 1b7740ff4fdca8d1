/* Takes what CUPTI's activity records lack, a call's stack and an operation's buffers, in the
 * callbacks of the driver's calls. It leaves them in notes.h and, for graphs, in nodes.h. */
#pragma once

#include "collector/cuda/cupti/library.h"

/* Whether this call's callback is needed. Ask once for each, before the callback is enabled. */
bool cke_cuda_details_want(CUpti_CallbackId driver_call, const char *name);

/* Switches the callbacks that it needs besides, such as those for graphs' nodes. */
void cke_cuda_details_switch(const CkeCupti *cupti, CUpti_SubscriberHandle subscriber, bool enable);

/* While nothing is recorded, only allocations and graphs are followed. */
void cke_cuda_details_set_recording(bool is_on);

void cke_cuda_details_receive(const CkeCupti *cupti, CUpti_CallbackDomain domain,
                              CUpti_CallbackId id, const void *data);
