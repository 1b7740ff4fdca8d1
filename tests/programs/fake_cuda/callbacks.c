/* The fake CUPTI's one subscription: fake_cupti_call() tells the subscriber of a call. */
#include "tests/programs/fake_cuda/kernel.h"

#include <cupti.h>
#include <stdbool.h>
#include <string.h>

#define MOST_CALL_IDS 2048

static CUpti_CallbackFunc subscribed;
static void *subscribed_data;
static _Atomic bool has_callback[2][MOST_CALL_IDS]; /* the driver's, and the runtime's */
static _Atomic bool is_listed[MOST_CALL_IDS];

static _Atomic bool tells_of_nodes;
static _Atomic bool tells_of_contexts;
static uint64_t captured_node;

/* A node's handle is its id. */
CUptiResult cuptiGetGraphNodeId(CUgraphNode node, uint64_t *nodeId)
{
    *nodeId = (uintptr_t)node;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetGraphExecId(CUgraphExec graphExec, uint32_t *pId)
{
    *pId = (uintptr_t)graphExec;
    return CUPTI_SUCCESS;
}

static void tell_of_node(CUpti_CallbackId what, uint64_t node, uint64_t original)
{
    CUpti_GraphData graph = {.node = (CUgraphNode)node, .originalNode = (CUgraphNode)original};
    if (subscribed && tells_of_nodes)
        subscribed(subscribed_data, CUPTI_CB_DOMAIN_RESOURCE, what,
                   &(CUpti_ResourceData){.resourceDescriptor = &graph});
}

void fake_cupti_create_context(void)
{
    if (subscribed && tells_of_contexts)
        subscribed(subscribed_data, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_CREATED,
                   &(CUpti_ResourceData){0});
}

bool fake_cupti_tells_of_launches(void)
{
    return has_callback[0][CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel];
}

/* The next call makes this node. */
void fake_cupti_capture(uint64_t node)
{
    captured_node = node;
}

void fake_cupti_clone(uint64_t node, uint64_t original)
{
    tell_of_node(CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, node, 0);
    tell_of_node(CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED, node, original);
}

void fake_cupti_call(const char *name, const void *parameters, uint32_t correlation,
                     CUresult result)
{
    bool is_runtime = strncmp(name, "cuda", 4) == 0;
    CUpti_CallbackDomain domain =
        is_runtime ? CUPTI_CB_DOMAIN_RUNTIME_API : CUPTI_CB_DOMAIN_DRIVER_API;
    for (CUpti_CallbackId call = 0; subscribed && call < MOST_CALL_IDS; call++) {
        const char *known = "";
        cuptiGetCallbackName(domain, call, &known);
        if (!has_callback[is_runtime][call] || strcmp(known, name) != 0)
            continue;
        uint64_t kept = UINT64_MAX;
        CUpti_CallbackData data = {.callbackSite = CUPTI_API_ENTER,
                                   .functionName = name,
                                   .functionParams = parameters,
                                   .context = (CUcontext)&data,
                                   .correlationData = &kept,
                                   .correlationId = correlation};
        if (call == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel && result == CUDA_SUCCESS)
            data.symbolName = (*(const FakeKernel *const *)parameters)->name;
        subscribed(subscribed_data, domain, call, &data);
        if (captured_node)
            tell_of_node(CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, captured_node, 0);
        captured_node = 0;
        data.callbackSite = CUPTI_API_EXIT;
        data.functionReturnValue = &result;
        subscribed(subscribed_data, domain, call, &data);
    }
}

/* It has a name, and is refused all the same. */
static bool is_retired(CUpti_CallbackId call)
{
    return call == CUPTI_DRIVER_TRACE_CBID_cuEventDestroy;
}

bool fake_cupti_is_listed(CUpti_CallbackId call)
{
    return is_listed[call];
}

CUptiResult cuptiActivityEnableDriverApi(CUpti_CallbackId cbid, uint8_t enable)
{
    if (is_retired(cbid))
        return CUPTI_ERROR_INVALID_PARAMETER;
    is_listed[cbid] = enable;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc callback,
                           void *userdata)
{
    if (subscribed)
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    subscribed = callback;
    subscribed_data = userdata;
    *subscriber = (CUpti_SubscriberHandle)&subscribed;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle subscriber)
{
    (void)subscriber;
    subscribed = NULL;
    for (size_t call = 0; call < MOST_CALL_IDS; call++)
        has_callback[0][call] = has_callback[1][call] = false;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle subscriber,
                                CUpti_CallbackDomain domain, CUpti_CallbackId cbid)
{
    bool is_runtime = domain == CUPTI_CB_DOMAIN_RUNTIME_API;
    if (!subscriber || !subscribed || (!is_runtime && is_retired(cbid)))
        return CUPTI_ERROR_INVALID_PARAMETER;
    if (domain == CUPTI_CB_DOMAIN_RESOURCE && cbid == CUPTI_CBID_RESOURCE_CONTEXT_CREATED)
        tells_of_contexts = enable;
    else if (domain == CUPTI_CB_DOMAIN_RESOURCE)
        tells_of_nodes = enable;
    else
        has_callback[is_runtime][cbid] = enable;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableDomain(uint32_t enable, CUpti_SubscriberHandle subscriber,
                              CUpti_CallbackDomain domain)
{
    for (CUpti_CallbackId call = 0; call < MOST_CALL_IDS; call++)
        cuptiEnableCallback(enable, subscriber, domain, call);
    return subscribed ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}
