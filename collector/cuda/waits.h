/* Event records and waits, taken from CUPTI's callbacks for those few driver calls.
 *
 * CUPTI has activity records for them too, but either kind makes it watch every call of the
 * process, which more than doubles what tracing costs a framework. */
#pragma once

#include "collector/cuda/library.h"

/* For cuptiSubscribe, with the CkeCupti as its data. */
void cke_cuda_waits_notice(void *cupti, CUpti_CallbackDomain domain, CUpti_CallbackId call,
                           const void *details);

/* On once, before the first context, and off once. Nothing is sent during a --delay. */
CUptiResult cke_cuda_waits_switch(const CkeCupti *cupti, CUpti_SubscriberHandle subscriber,
                                  bool enable);

/* Whether the program has recorded an event that it could still wait for. */
bool cke_cuda_waits_know_events(void);
