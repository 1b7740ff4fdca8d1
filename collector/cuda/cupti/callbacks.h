/* Feeds the tracker from CUPTI's callbacks for the few driver calls that record events or wait.
 *
 * CUPTI has activity records for them too (wait_records.h), but those make it watch every call of
 * the process, which more than doubles what tracing costs a framework.
 *
 * A process has one subscription, so the calls that details.h, functions.h, values.h and managed.h
 * need come through here too. */
#pragma once

#include "collector/cuda/cupti/library.h"

/* For cuptiSubscribe, with the CkeCupti as its data. */
void cke_cuda_callbacks_receive(void *cupti, CUpti_CallbackDomain domain, CUpti_CallbackId call,
                                const void *details);

/* On once, before the first context, and off once. Nothing is sent unless calls are recorded. */
CUptiResult cke_cuda_callbacks_switch(const CkeCupti *cupti, CUpti_SubscriberHandle subscriber,
                                      bool enable);

/* Most callbacks, those of launches among them, are on only while calls are recorded or a stream is
 * being captured. Call this when the first of those has changed. */
void cke_cuda_callbacks_follow_recording(const CkeCupti *cupti);

/* The callbacks of cuProfilerStart and cuProfilerStop, which are apart from all others. */
CUptiResult cke_cuda_callbacks_switch_marks(const CkeCupti *cupti,
                                            CUpti_SubscriberHandle subscriber, bool enable);

/* Whether they have seen an event recorded that the program could still wait for. */
bool cke_cuda_callbacks_saw_recordings(void);
