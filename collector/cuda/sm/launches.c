#include "collector/cuda/sm/launches.h"

#include "collector/cuda/sm/backlog.h"
#include "collector/cuda/sm/modules.h"
#include "collector/cuda/sm/queues.h"
#include "collector/ring/capture.h"
#include "collector/ring/guest.h"

#include <stdlib.h>

#define NO_ROOM "launches that found no room for their times"

/* CU_GRAPH_NODE_TYPE_CONDITIONAL, which toolkits before 12.3 lack. */
#define CONDITIONAL_NODE 13

/* The graph that this thread is launching. */
static _Thread_local struct {
    uint32_t serial;
    bool has_condition;
} graph;

static _Atomic uint64_t kept_blocks;

/* Returns what is lost, if anything. */
static const char *lease_slots(CkeSmLaunch *launch, CkeArena *arena)
{
    const CkeWireOperation *operation = &launch->operation;
    uint64_t blocks = (uint64_t)operation->grid[0] * operation->grid[1] * operation->grid[2];
    const char *loss = NULL;
    if (operation->earliest_ns < cke_settings()->from_ns) {
        /* The recorder will drop it, so it must not use up the limit. */
    } else if (!cke_settings_take_blocks(&kept_blocks, blocks)) {
        loss = "launches timed without their blocks, beyond --sm-limit";
    } else if (cke_sm_backlog_is_full() || !cke_arena_lease_blocks(arena, blocks, &launch->lease)) {
        kept_blocks -= blocks;
        loss = "launches timed without their blocks, too many being under way";
    } else {
        return NULL;
    }
    return cke_arena_lease_whole_grid(arena, &launch->lease) ? loss : NO_ROOM;
}

static CkeSmLaunch *new_launch(const Sanitizer_LaunchData *data, CkeSmFunction *function,
                               bool in_graph)
{
    CkeSmContext *context = cke_sm_context_add(data->context, data->device);
    CkeSmLaunch *launch = context ? calloc(1, sizeof *launch) : NULL;
    if (!launch)
        return NULL;
    launch->operation = (CkeWireOperation){
        .header = {.type = CKE_WIRE_OPERATION, .api = CKE_API_CUDA, .clock = CKE_CLOCK_DEVICE},
        .queue = cke_sm_queue_id(data->context, data->hStream, in_graph),
        .call = cke_sm_call()->id,
        .earliest_ns = cke_host_now(),
        .name = function->name,
        .grid = {data->gridDim_x, data->gridDim_y, data->gridDim_z},
        .block = {data->blockDim_x, data->blockDim_y, data->blockDim_z},
        .cluster_blocks = data->clusterDim_x * data->clusterDim_y * data->clusterDim_z,
        .in_graph = in_graph,
    };
    launch->function = function;
    launch->context = in_graph && data->apiContext != data->context ? 0 : context->id;
    launch->waited_queue = in_graph ? cke_sm_queue_id(data->apiContext, data->hApiStream, false)
                                    : launch->operation.queue;
    return launch;
}

/* Even a launch that is not to be timed needs this, or it would use the stream's last ticket. */
static bool give_ticket(const Sanitizer_LaunchData *data, uint64_t ticket)
{
    return cke_sanitizer.set_launch_data(data->hLaunch, data->function, data->hStream,
                                         (void *)(uintptr_t)ticket) == SANITIZER_SUCCESS;
}

/* The copy goes into the node's stream ahead of the whole graph, as its ticket does. Reading the
 * entry from host memory instead would delay each node for several microseconds. */
static bool list_node(const Sanitizer_LaunchData *data, CkeLease *lease, uint64_t ticket)
{
    CkeDirectoryEntry entry = cke_lease_list_node(lease, ticket, data->gridId);
    return entry.address &&
           cke_sanitizer.copy_to_device((void *)(uintptr_t)entry.address, &entry.value,
                                        sizeof entry.value, data->hStream) == SANITIZER_SUCCESS;
}

static void add_to_call(CkeSmLaunch *launch)
{
    CkeSmCall *call = cke_sm_call();
    if (!call->id) {
        /* NVIDIA's libraries can launch through private entry points, which have no callbacks. */
        launch->submitted_ns = INT64_MAX;
        cke_sm_drain_add(launch, launch);
        return;
    }
    *(call->last_launch ? &call->last_launch->next : &call->first_launch) = launch;
    call->last_launch = launch;
}

/* Returns what is lost, if anything. */
static const char *probe(const Sanitizer_LaunchData *data, bool in_graph, bool is_outside)
{
    CkeSmFunction *function = cke_sm_function_of(data);
    if (!function || !function->arena)
        return function ? function->untimed : "launches from modules that were not announced";

    const char *loss = is_outside ? "not wanted" : function->untimed;
    if (in_graph && graph.has_condition)
        loss = "graph nodes in or after a conditional node, which --sm cannot time";
    CkeSmLaunch *launch = loss ? NULL : new_launch(data, function, in_graph);
    if (!loss)
        loss = launch ? lease_slots(launch, function->arena) : NO_ROOM;

    bool leased = launch && launch->lease.arena;
    uint64_t ticket = in_graph ? cke_arena_graph_ticket(function->arena, graph.serial)
                      : leased ? cke_lease_ticket(&launch->lease)
                               : 0;
    bool given = give_ticket(data, ticket);
    if (leased && given && (!in_graph || list_node(data, &launch->lease, ticket))) {
        add_to_call(launch);
        return loss;
    }
    if (leased) {
        cke_lease_release(&launch->lease);
        loss = given ? NO_ROOM : "launches that the Sanitizer API refused to probe";
    }
    free(launch);
    return loss;
}

static void probe_and_count(const Sanitizer_LaunchData *data, bool in_graph)
{
    /* Outside a capture and after --duration, nothing is timed or counted as lost. */
    const CkeSmCall *call = cke_sm_call();
    bool is_outside = (call->id ? call->is_outside : !cke_capture_is_on()) ||
                      cke_host_now() >= cke_settings()->until_ns;
    const char *loss = probe(data, in_graph, is_outside);
    if (loss && !is_outside)
        cke_guest_loss(CKE_API_CUDA, loss, 1, false);
}

void cke_sm_launch_kernel(const Sanitizer_LaunchData *data)
{
    probe_and_count(data, false);
}

void cke_sm_launch_graph(void)
{
    static _Atomic uint32_t last_serial;
    graph.serial = ++last_serial;
    graph.has_condition = false;
}

void cke_sm_launch_node(const Sanitizer_GraphNodeLaunchData *node)
{
    if (node->isGraphUpload)
        return;
    /* Its body follows, unmarked, and may run any number of times: also after we reuse a slot. */
    if (node->nodeType == CONDITIONAL_NODE)
        graph.has_condition = true;
    if (node->nodeType == CU_GRAPH_NODE_TYPE_KERNEL)
        probe_and_count(&node->launchData, true);
}

void cke_sm_launches_submit(CkeSmCall *call, bool awaited)
{
    int64_t now_ns = cke_host_now();
    for (CkeSmLaunch *launch = call->first_launch; launch; launch = launch->next) {
        CkeSmFunction *function = launch->function;
        cke_sm_function_describe(function);
        launch->operation.registers = function->registers;
        launch->operation.shared_bytes = function->shared_bytes + call->dynamic_shared_bytes;
        launch->operation.header.flags = awaited ? CKE_WIRE_AWAITED : 0;
        launch->operation.accesses = awaited ? call->accesses : 0;
        launch->submitted_ns = now_ns;
    }
    if (call->first_launch)
        cke_sm_drain_add(call->first_launch, call->last_launch);
}

/* Their slots stay lent, because part of a graph may be running nonetheless. */
void cke_sm_launches_discard(CkeSmCall *call)
{
    while (call->first_launch) {
        CkeSmLaunch *launch = call->first_launch;
        call->first_launch = launch->next;
        free(launch);
    }
}
