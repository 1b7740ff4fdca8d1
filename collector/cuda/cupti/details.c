#include "collector/cuda/cupti/details.h"

#include "collector/cuda/cupti/nodes.h"
#include "collector/cuda/cupti/notes.h"
#include "collector/cuda/names.h"
#include "collector/cuda/uses.h"
#include "collector/ring/settings.h"
#include "collector/stacks/stack.h"

#include <stdatomic.h>
#include <string.h>

typedef struct {
    const CkeCudaUse *use; /* or NULL */
    bool has_stack;
    bool hints_at_backward;
    bool changes_node;  /* of a graph that is not executable yet; the node is the first parameter */
    bool changes_graph; /* an executable one, which is the first parameter */
} Plan;

static Plan plans[CKE_CUDA_MOST_CALL_IDS];
static atomic_bool is_recording;

/* The node that the thread's call has made, or 0. */
static _Thread_local uint64_t new_node;

bool cke_cuda_details_want(CUpti_CallbackId driver_call, const char *name)
{
    const CkeSettings *settings = cke_settings();
    bool is_executable = strstr(name, "cuGraphExec") == name;
    bool changes = settings->buffers && strstr(name, "cuGraph") == name &&
                   (strstr(name, "NodeSetParams") || strstr(name, "ExecUpdate"));
    Plan plan = {
        .use = cke_cuda_use_find(name),
        .has_stack = settings->stacks && !cke_cuda_call_is_bookkeeping(name),
        .hints_at_backward = settings->stacks && cke_cuda_call_hints_at_backward(name),
        .changes_node = changes && !is_executable,
        .changes_graph = changes && is_executable,
    };
    plans[driver_call] = plan;
    return plan.use || plan.has_stack || plan.hints_at_backward || changes;
}

void cke_cuda_details_switch_nodes(const CkeCupti *cupti, CUpti_SubscriberHandle subscriber,
                                   bool enable)
{
    if (!cupti->get_node_id || !(cke_settings()->stacks || cke_settings()->buffers))
        return;
    cupti->enable_callback(enable, subscriber, CUPTI_CB_DOMAIN_RESOURCE,
                           CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED);
    cupti->enable_callback(enable, subscriber, CUPTI_CB_DOMAIN_RESOURCE,
                           CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED);
}

void cke_cuda_details_set_recording(bool is_on)
{
    is_recording = is_on;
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

/* One call of the runtime may make several of the driver's, which all have its id. */
static void take_stack(const CUpti_CallbackData *data)
{
    static _Thread_local uint32_t last_call;
    if (!is_recording || data->correlationId == last_call)
        return;
    last_call = data->correlationId;
    cke_cuda_note_put(CKE_NOTE_STACK, data->correlationId, cke_stack_take());
}

static void enter(const Plan *plan, const CUpti_CallbackData *data)
{
    if (plan->hints_at_backward)
        cke_stack_note_backward();
    if (plan->has_stack)
        take_stack(data);
    if (plan->use) {
        new_node = 0;
        cke_cuda_use_enter(plan->use, data->functionParams);
    }
}

static void leave_use(const CkeCudaUse *use, const CUpti_CallbackData *data)
{
    if (!is_recording && !new_node && cke_cuda_use_is_operation(use))
        return;
    uint32_t accesses = cke_cuda_use_leave(use, data->functionParams, data->symbolName);
    if (new_node)
        set_accesses(new_node, accesses);
    else
        cke_cuda_note_put(CKE_NOTE_ACCESSES, data->correlationId, accesses);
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
    else if (domain == CUPTI_CB_DOMAIN_RUNTIME_API && call->callbackSite == CUPTI_API_ENTER)
        take_stack(call);
    else if (domain != CUPTI_CB_DOMAIN_DRIVER_API || id >= CKE_CUDA_MOST_CALL_IDS)
        return;
    else if (call->callbackSite == CUPTI_API_ENTER)
        enter(&plans[id], call);
    else
        leave(cupti, &plans[id], call);
}
