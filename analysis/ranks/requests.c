#include "analysis/ranks/requests.h"

#include "schema/names.h"

#include <string.h>

#define UNREAD UINT8_MAX

static const CkeRequest nothing = {CKE_COLLECTIVE_UNKNOWN, CKE_NONE, CKE_NONE, 0, CKE_NONE};

typedef enum {
    OF_KERNEL,
    OF_RANGE,
    READINGS,
} Reading;

struct CkeRequests {
    const CkeTrace *trace;
    uint32_t process;
    uint32_t next_range;
    uint32_t next_collective;
    uint32_t label;
    CkeRequest *pending;    /* by thread */
    GHashTable *of_kernels; /* a CkeCollective, by the operation's id */
    uint8_t *kinds;         /* by string and Reading */
};

CkeRequests *cke_requests_new(const CkeTrace *trace, uint32_t process)
{
    CkeRequests *requests = g_new(CkeRequests, 1);
    size_t readings = READINGS * (size_t)trace->string_count;
    *requests = (CkeRequests){trace,
                              process,
                              .label = CKE_NONE,
                              .pending = g_new(CkeRequest, trace->thread_count),
                              .of_kernels = g_hash_table_new(NULL, NULL),
                              .kinds = memset(g_malloc(readings), UNREAD, readings)};
    for (uint32_t i = 0; i < trace->thread_count; i++)
        requests->pending[i] = nothing;
    for (uint32_t i = 0; i < trace->collective_count; i++) {
        if (trace->collectives[i].operation != CKE_NONE)
            g_hash_table_insert(requests->of_kernels,
                                GUINT_TO_POINTER(trace->collectives[i].operation),
                                &trace->collectives[i]);
    }
    return requests;
}

void cke_requests_free(CkeRequests *requests)
{
    g_hash_table_unref(requests->of_kernels);
    g_free(requests->pending);
    g_free(requests->kinds);
    g_free(requests);
}

static CkeCollectiveKind kind_of(const CkeRequests *requests, uint32_t name, Reading reading)
{
    uint8_t *kind = &requests->kinds[READINGS * (size_t)name + reading];
    const char *text = requests->trace->strings[name];
    if (*kind == UNREAD)
        *kind = reading == OF_RANGE || cke_collective_kind_of_range(text)
                    ? cke_collective_kind_of_range(text)
                    : cke_collective_kind_of(text);
    return *kind;
}

/* NCCL's sends inside PyTorch's all-to-all do not undo what that said. */
static void learn_kind(CkeRequest *request, CkeCollectiveKind kind)
{
    if (kind > CKE_COLLECTIVE_EXCHANGE)
        request->kind = kind;
}

static void learn(const CkeRequests *requests, CkeRequest *request, const CkeCollective *said)
{
    learn_kind(request, kind_of(requests, said->name, OF_KERNEL));
    uint32_t communicator =
        *requests->trace->strings[said->communicator] ? said->communicator : CKE_NONE;
    bool repeats = said->operation != CKE_NONE && communicator == request->communicator;
    if (said->sequence >= 0 || !repeats)
        request->sequence = said->sequence >= 0 ? (uint32_t)(said->sequence % CKE_NONE) : CKE_NONE;
    request->communicator = communicator;
    request->ranks = said->ranks;
}

static void catch_up(CkeRequests *requests, int64_t time_ns)
{
    const CkeTrace *trace = requests->trace;
    for (; requests->next_range < trace->range_count; requests->next_range++) {
        const CkeRange *range = &trace->ranges[requests->next_range];
        if (range->start_ns > time_ns)
            break;
        if (trace->threads[range->thread].process != requests->process)
            continue;
        learn_kind(&requests->pending[range->thread], kind_of(requests, range->name, OF_RANGE));
        uint32_t label = cke_names_profiler_step(trace->strings[range->name]);
        requests->label = label == CKE_NONE ? requests->label : label;
    }
    for (; requests->next_collective < trace->collective_count; requests->next_collective++) {
        const CkeCollective *said = &trace->collectives[requests->next_collective];
        if (said->start_ns > time_ns)
            break;
        if (said->thread != CKE_NONE)
            learn(requests, &requests->pending[said->thread], said);
    }
}

CkeRequest cke_requests_take(CkeRequests *requests, uint32_t index)
{
    const CkeTrace *trace = requests->trace;
    const CkeOperation *operation = &trace->operations[index];
    const CkeShape *shape = &trace->shapes[operation->shape];
    CkeRequest request = nothing;
    if (operation->call != CKE_NONE) {
        const CkeCall *call = &trace->calls[operation->call];
        catch_up(requests, call->start_ns);
        /* What was said before a graph's launch was about its capture, and of other kernels. */
        if (!(shape->flags & CKE_SHAPE_IN_GRAPH))
            request = requests->pending[call->thread];
        requests->pending[call->thread] = nothing;
        request.label = requests->label;
    }
    const CkeCollective *said =
        g_hash_table_lookup(requests->of_kernels, GUINT_TO_POINTER(operation->id));
    if (said)
        learn(requests, &request, said);

    /* A communicator of one rank launches nothing, and leaves its request behind. */
    CkeCollectiveKind own = kind_of(requests, shape->name, OF_KERNEL);
    bool is_stale = own == CKE_COLLECTIVE_EXCHANGE && !said &&
                    request.kind >= CKE_COLLECTIVE_ALL_REDUCE &&
                    request.kind <= CKE_COLLECTIVE_REDUCE_SCATTER;
    if (own > CKE_COLLECTIVE_EXCHANGE || request.kind == CKE_COLLECTIVE_UNKNOWN || is_stale)
        request.kind = own;
    return request;
}
