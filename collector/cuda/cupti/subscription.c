#include "collector/cuda/cupti/subscription.h"

static _Atomic CUpti_CallbackFunc ours;
static _Atomic CUpti_CallbackFunc theirs;
static void *_Atomic their_data;

bool cke_cuda_subscription_needs(CUpti_CallbackDomain domain, CUpti_CallbackId id)
{
    return domain == CUPTI_CB_DOMAIN_DRIVER_API || domain == CUPTI_CB_DOMAIN_RUNTIME_API ||
           (domain == CUPTI_CB_DOMAIN_RESOURCE && (id == CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED ||
                                                   id == CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED));
}

static void dispatch(void *cupti, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                     const void *data)
{
    CUpti_CallbackFunc receive = ours;
    if (receive && cke_cuda_subscription_needs(domain, id))
        receive(cupti, domain, id, data);
    else if (theirs)
        theirs(their_data, domain, id, data);
}

CUpti_SubscriberHandle cke_cuda_subscription_take(const CkeCupti *cupti, CUpti_CallbackFunc receive)
{
    CUpti_SubscriberHandle subscriber = NULL;
    ours = receive;
    return cupti->subscribe(&subscriber, dispatch, (void *)cupti) == CUPTI_SUCCESS ? subscriber
                                                                                   : NULL;
}

bool cke_cuda_subscription_share(CUpti_CallbackFunc callback, void *data)
{
    if (theirs)
        return false;
    their_data = data;
    theirs = callback;
    return true;
}

void cke_cuda_subscription_leave(const CkeCupti *cupti, CUpti_SubscriberHandle subscriber)
{
    ours = NULL;
    if (!theirs)
        cupti->unsubscribe(subscriber);
}
