#include "analysis/explain/whatif/network.h"

#include "analysis/explain/independence.h"
#include "analysis/explain/whatif/reorder.h"

/* A queue's operations that go by their buffers are held between fences: the start of a step, and
 * whatever must keep its place. */
typedef struct {
    uint32_t fence; /* a task, or 0 */
    uint32_t step;
    uint32_t last; /* the operation that was placed last */
    GArray *freed; /* the tasks since then */
} Pen;

/* A call is two tasks without work, its start and then its end. */
typedef struct {
    const CkeFacts *facts;
    const CkeSteps *steps;
    int64_t origin_ns;
    int64_t end_ns;
    uint32_t *task_of; /* for each node; 0 while it has none */
    GArray *nodes;     /* those that have one */
    GArray *tasks;
    GArray *links;
    double *worked_ns; /* for each thread */
    const CkeFlow *flow;
    GHashTable *pens; /* by queue */
} Builder;

static const CkeTask no_task = {.operation = CKE_NONE, .site = CKE_NONE, .outer_site = CKE_NONE};

static CkeTask *task_at(const Builder *builder, uint32_t task)
{
    return &g_array_index(builder->tasks, CkeTask, task);
}

static double since_origin_ns(const Builder *builder, int64_t time_ns)
{
    return (double)(time_ns - builder->origin_ns);
}

static uint32_t call_of(const CkeFacts *facts, uint32_t node)
{
    CkeNode at = cke_facts_node(facts, node);
    if (at.kind == CKE_NODE_OPERATION)
        return facts->trace->operations[at.index].call;
    if (at.kind == CKE_NODE_HOST_FUNCTION)
        return facts->trace->host_functions[at.index].call;
    return at.kind == CKE_NODE_CALL ? facts->calls[at.index].placed : CKE_NONE;
}

static uint32_t caller_of_wait(const CkeFacts *facts, uint32_t call)
{
    const CkeTrace *trace = facts->trace;
    uint32_t stack = facts->calls[call].hold ? cke_stack_of_caller(trace, trace->calls[call].stack)
                                             : CKE_NO_STACK;
    return stack == CKE_NO_STACK ? CKE_NONE : trace->stacks[stack].site;
}

static uint32_t admit(Builder *builder, uint32_t node)
{
    if (builder->task_of[node])
        return builder->task_of[node];
    CkeNodeKind kind = cke_facts_node(builder->facts, node).kind;
    CkeInterval time = cke_facts_times(builder->facts, node);
    CkeTask task = {.earliest_ns = MIN(since_origin_ns(builder, time.start_ns), 0),
                    .operation = kind == CKE_NODE_OPERATION ? node : CKE_NONE,
                    .site = cke_call_site(builder->facts->trace, call_of(builder->facts, node)),
                    .outer_site = CKE_NONE};
    if (kind == CKE_NODE_OPERATION) {
        const CkeTrace *trace = builder->facts->trace;
        task.work = cke_fixes_operation(builder->facts, node);
        task.outer_site = cke_operation_captured_site(trace, &trace->operations[node]);
        task.traffic = cke_fixes_traffic(builder->facts, node);
        task.is_known = cke_flow_knows(builder->flow, node);
    }
    if (kind == CKE_NODE_CALL)
        task.outer_site =
            caller_of_wait(builder->facts, cke_facts_node(builder->facts, node).index);
    if (kind == CKE_NODE_HOST_FUNCTION) {
        task.work.ns = (float)cke_length_ns(time);
        task.hidden_by = CKE_CAUSE_BIT(CKE_CAUSE_HOST_FUNCTION);
    }
    builder->task_of[node] = builder->tasks->len;
    g_array_append_val(builder->nodes, node);
    g_array_append_val(builder->tasks, task);
    if (kind == CKE_NODE_CALL)
        g_array_append_val(builder->tasks, task);
    return builder->task_of[node];
}

static void add_link(Builder *builder, uint32_t source, uint32_t target, CkeLink link)
{
    CkeInterval time = cke_facts_times(builder->facts, source);
    link.target = target;
    if (time.end_ns <= builder->origin_ns && !builder->task_of[source]) {
        double at_ns = since_origin_ns(builder, link.from_start ? time.start_ns : time.end_ns);
        link.lag.ns = (float)(link.lag.ns + at_ns);
        link.lag.eased_ns = (float)(link.lag.eased_ns + at_ns);
        link.source = 0;
    } else {
        bool to_end =
            cke_facts_node(builder->facts, source).kind == CKE_NODE_CALL && !link.from_start;
        link.source = admit(builder, source) + to_end;
    }
    g_array_append_val(builder->links, link);
}

static void link_call(Builder *builder, uint32_t call, uint32_t task)
{
    const CkeFacts *facts = builder->facts;
    const CkeCallFacts *known = &facts->calls[call];
    CkeLink gap = {.lag = cke_fixes_gap(facts, call)};
    if (known->waker != CKE_NONE) {
        CkeLink woken = gap;
        woken.removed_by = known->takes_turn ? CKE_CAUSE_BIT(CKE_CAUSE_THREAD_TURNS) : 0;
        add_link(builder, cke_facts_call_node(facts, known->waker), task, woken);
        gap = known->takes_turn ? gap : (CkeLink){0};
    }
    if (known->previous != CKE_NONE)
        add_link(builder, cke_facts_call_node(facts, known->previous), task, gap);
    else if (known->waker == CKE_NONE)
        task_at(builder, task)->earliest_ns = since_origin_ns(builder, known->start_ns);
    if (known->gap == CKE_CAUSE_HOST_WORK) {
        CkeInterval time = cke_facts_gap(facts, call);
        time.start_ns = MAX(time.start_ns, builder->origin_ns);
        builder->worked_ns[facts->trace->calls[call].thread] += (double)cke_length_ns(time);
    }

    CkeLink own = {task, task + 1, cke_fixes_call(facts, builder->steps, call), 0, 0, false};
    g_array_append_val(builder->links, own);
    if (known->awaited == CKE_NONE)
        return;
    own.removed_by = cke_fixes_wait(facts, builder->steps, call);
    own.from_start = known->until_start;
    own.role = cke_steps_is_closing(builder->steps, call) ? CKE_LINK_CLOSING : CKE_LINK_RECORDED;
    if (known->hold == CKE_CAUSE_LAUNCH_QUEUE)
        own.lag = (CkeEffort){.ns = (float)(facts->trace->calls[call].end_ns -
                                            cke_facts_times(facts, known->awaited).start_ns)};
    if (known->asked != CKE_NONE) {
        add_link(builder, known->asked, task + 1, own);
        own.removed_by |= CKE_CAUSE_BIT(CKE_CAUSE_SAME_QUEUE);
    }
    add_link(builder, known->awaited, task + 1, own);
}

typedef enum {
    STAYS,
    MOVES_BY_GUESS, /* but not from behind what looks like its data */
    MOVES_BY_BUFFERS,
} Freedom;

/* Returns the causes whose fix would let it leave its place in the queue. */
static CkeCauses link_edges(Builder *builder, uint32_t node, Freedom freedom)
{
    const CkeFacts *facts = builder->facts;
    CkeCauses order = 0;
    for (uint32_t i = cke_facts_first_edge(facts, node); i != CKE_NONE;
         i = cke_facts_edge(facts, i)->next) {
        const CkeDependency *edge = cke_facts_edge(facts, i);
        CkeLink link = cke_fixes_edge(facts, node, i);
        if (cke_is_queue_order(edge->cause) &&
            (freedom == MOVES_BY_BUFFERS || (freedom == MOVES_BY_GUESS && !edge->needed))) {
            link.removed_by |= CKE_CAUSE_BIT(edge->cause);
            order |= CKE_CAUSE_BIT(edge->cause);
        }
        add_link(builder, edge->source, builder->task_of[node], link);
    }
    return order;
}

static void pen_free(void *data)
{
    Pen *pen = data;
    g_array_unref(pen->freed);
    g_free(pen);
}

static Pen *pen_of(const Builder *builder, uint32_t operation)
{
    void *queue = GUINT_TO_POINTER(builder->facts->trace->operations[operation].queue);
    Pen *pen = g_hash_table_lookup(builder->pens, queue);
    if (!pen) {
        pen = g_memdup2(&(Pen){.freed = g_array_new(FALSE, FALSE, sizeof(uint32_t))}, sizeof *pen);
        g_hash_table_insert(builder->pens, queue, pen);
    }
    return pen;
}

static CkeLink fence_link(uint32_t source, uint32_t target)
{
    return (CkeLink){source, target, .added_by = CKE_QUEUE_ORDER, .role = CKE_LINK_FENCE};
}

/* The task, which becomes the fence, follows all that was freed since the last one. */
static void close_pen(Builder *builder, Pen *pen, uint32_t task)
{
    for (guint i = 0; i < pen->freed->len; i++)
        g_array_append_vals(builder->links,
                            (CkeLink[]){fence_link(g_array_index(pen->freed, uint32_t, i), task)},
                            1);
    g_array_set_size(pen->freed, 0);
    pen->fence = task;
}

/* A new fence stands where the operation's queue would let it start. */
static void open_pen(Builder *builder, Pen *pen, uint32_t operation)
{
    const CkeFacts *facts = builder->facts;
    uint32_t fence = builder->tasks->len;
    g_array_append_val(builder->tasks, no_task);
    close_pen(builder, pen, fence);
    for (const CkeDependency *edge = cke_facts_edge(facts, cke_facts_first_edge(facts, operation));
         edge; edge = cke_facts_edge(facts, edge->next)) {
        CkeLink link = fence_link(0, fence);
        link.from_start = edge->from_start;
        if (cke_is_queue_order(edge->cause))
            add_link(builder, edge->source, fence, link);
    }
}

/* A delay that nothing explains must stay, but others can start along with the late operation. */
static void open_pen_at_start(Builder *builder, Pen *pen, uint32_t task)
{
    close_pen(builder, pen, task);
    pen->fence = builder->tasks->len;
    g_array_append_val(builder->tasks, no_task);
    CkeLink link = fence_link(task, pen->fence);
    link.from_start = true;
    g_array_append_val(builder->links, link);
}

static bool follows_host_function(const CkeFacts *facts, uint32_t operation)
{
    for (const CkeDependency *edge = cke_facts_edge(facts, cke_facts_first_edge(facts, operation));
         edge; edge = cke_facts_edge(facts, edge->next)) {
        if (cke_facts_node(facts, edge->source).kind == CKE_NODE_HOST_FUNCTION)
            return true;
    }
    return false;
}

static Freedom place_in_pen(Builder *builder, uint32_t operation, CkeMove move)
{
    const CkeFacts *facts = builder->facts;
    const CkeTrace *trace = facts->trace;
    uint32_t task = builder->task_of[operation];
    bool is_late = facts->waits[operation].cause == CKE_CAUSE_UNEXPLAINED;
    Pen *pen = pen_of(builder, operation);
    /* Threads that share a queue may reach it in another order than they began their calls. */
    if (move.by_buffers && operation < pen->last)
        return STAYS;
    pen->last = operation;
    bool goes_on = pen->fence && pen->step == move.step && !follows_host_function(facts, operation);
    pen->step = move.step;
    if (!move.by_buffers || !cke_flow_lets_move(builder->flow, operation) ||
        trace->queues[trace->operations[operation].queue].flags & CKE_QUEUE_OUT_OF_ORDER) {
        close_pen(builder, pen, task);
        return move.sibling != CKE_NONE && !is_late ? MOVES_BY_GUESS : STAYS;
    }
    goes_on &= !is_late;
    if (is_late)
        open_pen_at_start(builder, pen, task);
    else if (!goes_on)
        open_pen(builder, pen, operation);
    CkeLink link = fence_link(pen->fence, task);
    link.lag.ns = goes_on ? (float)CKE_ASSUMED_LATENCY_NS : 0;
    g_array_append_vals(builder->links, &link, !is_late);
    g_array_append_val(pen->freed, task);
    task_at(builder, task)->fence = pen->fence;
    return goes_on ? MOVES_BY_BUFFERS : STAYS;
}

/* An operation that leaves its place by a guess starts together with its sibling, so it still
 * follows what that one followed. */
static void link_operation(Builder *builder, uint32_t operation, CkeMove move)
{
    const CkeFacts *facts = builder->facts;
    uint32_t task = builder->task_of[operation];
    task_at(builder, task)->hidden_by = move.hidden_by;
    /* Selected operations gain nothing by overtaking the others between them. */
    task_at(builder, task)->counts = cke_selection_has(builder->steps->selection, operation) ||
                                     facts->trace->operations[operation].end_ns <= builder->end_ns;
    task_at(builder, task)->ends_step = move.ends_step;
    CkeCauses order = link_edges(builder, operation, place_in_pen(builder, operation, move));
    CkeLink added = {.lag.ns = (float)CKE_ASSUMED_LATENCY_NS,
                     .added_by = CKE_CAUSE_BIT(CKE_CAUSE_DEFAULT_STREAM)};
    if (move.joins != CKE_NONE)
        add_link(builder, move.joins, task, added);
    if (!order || move.sibling == CKE_NONE)
        return;
    for (uint32_t i = cke_facts_first_edge(facts, move.sibling); i != CKE_NONE;
         i = cke_facts_edge(facts, i)->next) {
        const CkeDependency *edge = cke_facts_edge(facts, i);
        added.added_by = order;
        added.from_start = edge->from_start;
        if (cke_is_queue_order(edge->cause))
            add_link(builder, edge->source, task, added);
    }
}

/* Returns a new array of CkeNeed. */
static GArray *link_needs(Builder *builder)
{
    const GArray *dependencies = builder->flow->dependencies;
    GArray *needs = g_array_sized_new(FALSE, FALSE, sizeof(CkeNeed), dependencies->len);
    for (guint i = 0; i < dependencies->len; i++) {
        CkeDataDependency found = g_array_index(dependencies, CkeDataDependency, i);
        CkeLink link = cke_fixes_need(builder->facts, found.earlier, found.later);
        if (found.buffer == CKE_NONE)
            link.role = CKE_LINK_FENCE;
        link.source = builder->task_of[found.earlier];
        link.target = builder->task_of[found.later];
        if (link.source && link.target) {
            g_array_append_val(builder->links, link);
            g_array_append_vals(needs, &(CkeNeed){link.source, link.target}, 1);
        }
    }
    return needs;
}

static void link_all(Builder *builder, CkeStep stretch)
{
    uint32_t count = stretch.end - stretch.begin;
    g_autofree CkeMove *moves =
        cke_reorder_find(builder->facts, builder->steps, stretch, builder->flow);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t task = admit(builder, builder->steps->order[stretch.begin + i]);
        task_at(builder, task)->begins_step = i == 0 || moves[i].step != moves[i - 1].step;
    }
    for (guint i = 0; i < builder->nodes->len; i++) {
        uint32_t node = g_array_index(builder->nodes, uint32_t, i);
        CkeNode at = cke_facts_node(builder->facts, node);
        if (i < count)
            link_operation(builder, node, moves[i]);
        else if (at.kind == CKE_NODE_CALL)
            link_call(builder, at.index, builder->task_of[node]);
        else
            link_edges(builder, node, STAYS);
    }
}

static void sort_links(CkeNetwork *network, const GArray *links)
{
    const CkeLink *all = (const CkeLink *)links->data;
    for (guint i = 0; i < links->len; i++)
        network->tasks[all[i].source].first_link++;
    for (uint32_t i = 0; i < network->task_count; i++) {
        network->tasks[i + 1].first_link += network->tasks[i].first_link;
        network->causes |= network->tasks[i].work.eased_by | network->tasks[i].hidden_by;
    }
    network->links = g_new(CkeLink, links->len);
    for (guint i = 0; i < links->len; i++) {
        network->links[--network->tasks[all[i].source].first_link] = all[i];
        network->causes |= all[i].removed_by | all[i].lag.eased_by;
    }
}

CkeNetwork *cke_network_new(const CkeFacts *facts, const CkeSteps *steps, CkeStep stretch,
                            uint32_t *tasks)
{
    g_autoptr(GArray) nodes = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autoptr(GArray) links = g_array_new(FALSE, FALSE, sizeof(CkeLink));
    g_autofree double *worked_ns = g_new0(double, facts->trace->thread_count);
    g_autoptr(GHashTable) pens = g_hash_table_new_full(NULL, NULL, NULL, pen_free);
    g_auto(CkeFlow) flow = cke_flow_find(facts, steps, stretch);
    Builder builder = {facts,
                       steps,
                       stretch.time.start_ns,
                       stretch.time.end_ns,
                       tasks,
                       nodes,
                       g_array_new(FALSE, TRUE, sizeof(CkeTask)),
                       links,
                       worked_ns,
                       &flow,
                       pens};
    g_array_append_val(builder.tasks, no_task);
    link_all(&builder, stretch);
    GArray *needs = link_needs(&builder);
    for (guint i = 0; i < nodes->len; i++)
        tasks[g_array_index(nodes, uint32_t, i)] = 0;

    CkeNetwork *network = g_new(CkeNetwork, 1);
    *network = (CkeNetwork){.facts = facts,
                            .needs = needs,
                            .own_count = stretch.end - stretch.begin,
                            .task_count = builder.tasks->len};
    g_array_set_size(builder.tasks, network->task_count + 1);
    network->tasks = (CkeTask *)g_array_free(builder.tasks, FALSE);
    sort_links(network, links);
    for (const CkeTask *task = network->tasks; task < network->tasks + network->task_count;
         task++) {
        if (task->counts)
            network->measured_ns =
                MAX(network->measured_ns,
                    since_origin_ns(&builder, facts->trace->operations[task->operation].end_ns));
    }
    for (uint32_t i = 0; i < facts->trace->thread_count; i++)
        network->host_work_ns = MAX(network->host_work_ns, worked_ns[i]);
    return network;
}

void cke_network_free(CkeNetwork *network)
{
    g_free(network->tasks);
    g_free(network->links);
    g_array_unref(network->needs);
    g_free(network);
}
