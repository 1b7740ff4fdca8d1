#include "collector/cuda/cupti/details.h"

#include "collector/cuda/cupti/calls.h"
#include "collector/cuda/cupti/nodes.h"
#include "collector/cuda/cupti/notes.h"
#include "collector/cuda/names.h"
#include "collector/cuda/uses.h"
#include "collector/ring/settings.h"
#include "collector/stacks/backward.h"
#include "collector/stacks/stack.h"

#include <stdatomic.h>
#include <string.h>

/* A call that sets or asks something about a kernel takes this long only if it loads code. */
#define LOADING_NS 20000

typedef enum {
    STACK_NEVER,
    STACK_ALWAYS,
    STACK_OF_LAUNCH,
    STACK_IF_LOADING,
} When;

typedef struct {
    const CkeCudaUse *use; /* or NULL */
    When stack;
    bool hints_at_backward;
    bool changes_node;  /* of a graph that is not executable yet; the node is the first parameter */
    bool changes_graph; /* an executable one, which is the first parameter */
} Plan;

static Plan plans[CKE_CUDA_MOST_CALL_IDS];

/* The callback for the hints of backward.h comes and goes. */
static CUpti_CallbackId hint_call;
static _Atomic(CUpti_SubscriberHandle) hint_subscriber; /* NULL while callbacks are off */
static atomic_bool has_hints;

/* The node that the thread's call has made, or 0. */
static _Thread_local uint64_t new_node;

static When when_to_take(const char *name)
{
    static const char *const frequent[] = {"cuFunc",      "cuKernel",     "cuOccupancy",
                                           "cuTensorMap", "cuLibraryGet", "cuModuleGet"};
    if (!cke_settings()->stacks || cke_cuda_call_is_bookkeeping(name))
        return STACK_NEVER;
    for (size_t i = 0; i < CKE_COUNT(frequent); i++) {
        if (strstr(name, frequent[i]) == name)
            return STACK_IF_LOADING;
    }
    bool launches =
        strstr(name, "cuLaunch") == name || (strstr(name, "cuMemset") && strstr(name, "Async"));
    return launches ? STACK_OF_LAUNCH : STACK_ALWAYS;
}

CkeCallbackNeed cke_cuda_details_want(CUpti_CallbackId driver_call, const char *name)
{
    const CkeSettings *settings = cke_settings();
    bool is_executable = strstr(name, "cuGraphExec") == name;
    bool changes = settings->buffers && strstr(name, "cuGraph") == name &&
                   (strstr(name, "NodeSetParams") || strstr(name, "ExecUpdate"));
    Plan plan = {
        .use = cke_cuda_use_find(name),
        .stack = when_to_take(name),
        .hints_at_backward = settings->stacks && cke_cuda_call_hints_at_backward(name),
        .changes_node = changes && !is_executable,
        .changes_graph = changes && is_executable,
    };
    plans[driver_call] = plan;
    if (plan.hints_at_backward)
        hint_call = driver_call;
    if (changes || (plan.use && (!cke_cuda_use_is_operation(plan.use) || strstr(name, "cuGraph"))))
        return CKE_CALLBACK_ALWAYS;
    return plan.use || plan.stack != STACK_NEVER ? CKE_CALLBACK_FOR_WORK : CKE_CALLBACK_UNNEEDED;
}

void cke_cuda_details_switch(const CkeCupti *cupti, CUpti_SubscriberHandle subscriber, bool enable)
{
    hint_subscriber = enable ? subscriber : NULL;
    if (!enable && atomic_exchange(&has_hints, false))
        cupti->enable_callback(false, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, hint_call);
    if (!cupti->get_node_id || !(cke_settings()->stacks || cke_settings()->buffers))
        return;
    cupti->enable_callback(enable, subscriber, CUPTI_CB_DOMAIN_RESOURCE,
                           CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED);
    cupti->enable_callback(enable, subscriber, CUPTI_CB_DOMAIN_RESOURCE,
                           CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED);
}

static uint64_t id_of(const CkeCupti *cupti, CUgraphNode node)
{
    uint64_t id = 0;
    return node && cupti->get_node_id && cupti->get_node_id(node, &id) == CUPTI_SUCCESS ? id : 0;
}

/* Both happen within the program's call, on its thread. */
static void follow_node(const CkeCupti *cupti, CUpti_CallbackId id, const CUpti_ResourceData *data)
{
    const CUpti_GraphData *graph = data->resourceDescriptor;
    uint64_t node = graph ? id_of(cupti, graph->node) : 0;
    if (node && id == CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED) {
        cke_cuda_node_put(node, cke_cuda_node_get(id_of(cupti, graph->originalNode)));
    } else if (node && id == CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED) {
        cke_cuda_node_put(node, (CkeCudaNode){cke_stack_take()});
        new_node = node;
    }
}

static void set_accesses(uint64_t node, uint32_t accesses)
{
    cke_cuda_node_put(node, (CkeCudaNode){cke_cuda_node_get(node).stack, accesses});
}

void cke_cuda_details_switch_hints(const CkeCupti *cupti)
{
    bool wanted = cke_cuda_calls_are_recorded() && cke_backward_wants_hints();
    CUpti_SubscriberHandle subscriber = hint_subscriber;
    if (wanted != has_hints && subscriber && atomic_exchange(&has_hints, wanted) != wanted)
        cupti->enable_callback(wanted, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, hint_call);
}

/* One call of the runtime may make several of the driver's, which all have its id. */
static void take_stack(const CkeCupti *cupti, When when, const CUpti_CallbackData *data)
{
    static _Thread_local uint32_t last_call;
    static _Thread_local int64_t start_ns;
    if (when == STACK_NEVER || !cke_cuda_calls_are_recorded() || data->correlationId == last_call)
        return;
    bool enters = data->callbackSite == CUPTI_API_ENTER;
    if (when == STACK_IF_LOADING && enters)
        start_ns = cke_host_now();
    if (when == STACK_IF_LOADING ? enters || cke_host_now() - start_ns < LOADING_NS : !enters)
        return;
    last_call = data->correlationId;
    cke_cuda_note_put(CKE_NOTE_STACK, data->correlationId,
                      when == STACK_OF_LAUNCH ? cke_stack_take_for_launch() : cke_stack_take());
    cke_cuda_details_switch_hints(cupti);
}

static void enter(const Plan *plan, const CUpti_CallbackData *data)
{
    if (plan->hints_at_backward)
        cke_stack_take_hint();
    if (plan->use) {
        new_node = 0;
        cke_cuda_use_enter(plan->use, data->functionParams);
    }
}

static void leave_use(const CkeCudaUse *use, const CUpti_CallbackData *data)
{
    if (!cke_cuda_calls_are_recorded() && !new_node && cke_cuda_use_is_operation(use))
        return;
    uint32_t accesses = cke_cuda_use_leave(use, data->functionParams, data->symbolName);
    if (new_node)
        set_accesses(new_node, accesses);
    else
        cke_cuda_note_put(CKE_NOTE_ACCESSES, data->correlationId, accesses);
    /* A callback that is switched on during the next call sees only its end. */
    new_node = 0;
}

static void distrust(const CkeCupti *cupti, CUgraphExec graph)
{
    uint32_t id = CKE_EVERY_GRAPH;
    bool is_named = cupti->get_graph_id && cupti->get_graph_id(graph, &id) == CUPTI_SUCCESS;
    cke_cuda_nodes_distrust(is_named ? id : CKE_EVERY_GRAPH);
}

static void leave(const CkeCupti *cupti, const Plan *plan, const CUpti_CallbackData *data)
{
    if (*(const CUresult *)data->functionReturnValue != CUDA_SUCCESS)
        return;
    void *const *first = data->functionParams;
    if (plan->use)
        leave_use(plan->use, data);
    else if (plan->changes_node)
        set_accesses(id_of(cupti, *first), 0);
    else if (plan->changes_graph)
        distrust(cupti, *first);
}

void cke_cuda_details_receive(const CkeCupti *cupti, CUpti_CallbackDomain domain,
                              CUpti_CallbackId id, const void *data)
{
    const CUpti_CallbackData *call = data;
    if (domain == CUPTI_CB_DOMAIN_RESOURCE)
        follow_node(cupti, id, data);
    else if (domain == CUPTI_CB_DOMAIN_RUNTIME_API)
        take_stack(cupti, STACK_ALWAYS, call);
    if (domain != CUPTI_CB_DOMAIN_DRIVER_API || id >= CKE_CUDA_MOST_CALL_IDS)
        return;
    take_stack(cupti, plans[id].stack, call);
    if (call->callbackSite == CUPTI_API_ENTER)
        enter(&plans[id], call);
    else
        leave(cupti, &plans[id], call);
}
