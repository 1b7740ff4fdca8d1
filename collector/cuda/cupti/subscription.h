/* The process's one subscription to CUPTI's callbacks.
 *
 * torch.profiler subscribes for good, but only to hear of new contexts. Such a program gets our
 * handle, and every callback that is of no use to us, so that stacks and buffers are still taken.
 * Once it touches a callback that we need, all of them are its own. */
#pragma once

#include "collector/cuda/cupti/library.h"

/* NULL if CUPTI refuses. `receive` gets `cupti` as its data. */
CUpti_SubscriberHandle cke_cuda_subscription_take(const CkeCupti *cupti,
                                                  CUpti_CallbackFunc receive);

bool cke_cuda_subscription_needs(CUpti_CallbackDomain domain, CUpti_CallbackId id);

/* False if it is shared already. */
bool cke_cuda_subscription_share(CUpti_CallbackFunc callback, void *data);

/* Leaves it to the program that shares it, or else ends it. Our callbacks must be off. */
void cke_cuda_subscription_leave(const CkeCupti *cupti, CUpti_SubscriberHandle subscriber);
