/* The operations between two fences are dealt into lanes. Each goes on with the lane of one that it
 * depends on, or else opens a new lane. The first long lane stays, and the later ones are moved.
 * What their forks and joins leave out of order gets an event. */
#include "analysis/explain/advice/branches.h"

#include "analysis/explain/advice/events.h"

typedef struct {
    CkeBranch branch; /* of tasks, with 0 for none */
    uint32_t fence;
    double ns;
    double worth_ns;
    bool moves; /* the advice names it */
} Lane;

typedef struct {
    const CkeNetwork *network;
    GArray *lanes;
    uint32_t *lane_of;     /* by task */
    uint32_t *first_needs; /* by task: where its needs begin, if it has any */
    uint32_t *latest;      /* by fence: the task that was dealt last */
} Deal;

static Lane *lane_at(const Deal *deal, uint32_t lane)
{
    return &g_array_index(deal->lanes, Lane, lane);
}

/* The one with this number among those that the task depends on, or 0 after the last. */
static uint32_t needed_by(const Deal *deal, uint32_t task, uint32_t number)
{
    const GArray *needs = deal->network->needs;
    guint place = deal->first_needs[task] + number;
    return place < needs->len && g_array_index(needs, CkeNeed, place).target == task
               ? g_array_index(needs, CkeNeed, place).source
               : 0;
}

static bool is_dealt_with(const Deal *deal, uint32_t source, uint32_t task)
{
    return source < task && deal->network->tasks[source].fence == deal->network->tasks[task].fence;
}

/* The last of those dealt with it that it depends on, or 0. */
static uint32_t latest_needed(const Deal *deal, uint32_t task)
{
    uint32_t latest = 0;
    for (uint32_t i = 0, source; (source = needed_by(deal, task, i)); i++)
        latest = is_dealt_with(deal, source, task) ? MAX(latest, source) : latest;
    return latest;
}

/* The earliest lane that it could go on with, unless a later one is far longer. A lane that has
 * joined another is over for whatever comes after that join. */
static uint32_t choose_lane(const Deal *deal, uint32_t task, uint32_t latest)
{
    uint32_t chosen = CKE_NONE;
    for (uint32_t i = 0, source; (source = needed_by(deal, task, i)); i++) {
        uint32_t lane = deal->lane_of[source];
        if (!is_dealt_with(deal, source, task) || lane_at(deal, lane)->branch.last != source)
            continue;
        if (lane_at(deal, lane)->branch.before && lane_at(deal, lane)->branch.before <= latest)
            continue;
        uint32_t early = MIN(lane, chosen);
        uint32_t late = MAX(lane, chosen);
        bool yields =
            late != CKE_NONE && lane_at(deal, early)->ns * CKE_DOMINANCE < lane_at(deal, late)->ns;
        chosen = yields ? late : early;
    }
    return chosen;
}

static void deal_task(Deal *deal, uint32_t task, double worth_ns)
{
    const CkeTask *dealt = &deal->network->tasks[task];
    uint32_t latest = latest_needed(deal, task);
    uint32_t chosen = choose_lane(deal, task, latest);
    if (chosen == CKE_NONE) {
        chosen = deal->lanes->len;
        Lane lane = {
            {.first = task, .instances = 1, .beside = deal->latest[dealt->fence], .after = latest},
            dealt->fence};
        g_array_append_val(deal->lanes, lane);
    }
    Lane *lane = lane_at(deal, chosen);
    for (uint32_t i = 0, source; (source = needed_by(deal, task, i)); i++) {
        if (!is_dealt_with(deal, source, task))
            continue;
        CkeBranch *other = &lane_at(deal, deal->lane_of[source])->branch;
        if (other != &lane->branch && other->last == source && !other->before)
            other->before = task;
    }
    lane->branch.second = lane->branch.operations == 1 ? task : lane->branch.second;
    lane->branch.last = deal->latest[dealt->fence] = task;
    lane->branch.before = 0;
    lane->branch.operations++;
    lane->ns += dealt->work.ns;
    lane->worth_ns += worth_ns;
    deal->lane_of[task] = chosen;
}

static bool are_in_one_step(const CkeNetwork *network, uint32_t first, uint32_t last)
{
    while (last > first && !network->tasks[last].begins_step)
        last--;
    return last <= first;
}

/* The task of its step that ends the stretch in which this one may move, or 0. */
static uint32_t next_fence(const CkeNetwork *network, uint32_t task)
{
    for (uint32_t i = network->tasks[task].first_link; i < network->tasks[task + 1].first_link;
         i++) {
        uint32_t target = network->links[i].target;
        if (network->links[i].role == CKE_LINK_FENCE && target <= network->own_count)
            return are_in_one_step(network, task, target) ? target : 0;
    }
    return 0;
}

static uint32_t name_of(const CkeTrace *trace, uint32_t operation)
{
    return operation == CKE_NONE ? CKE_NONE
                                 : trace->shapes[trace->operations[operation].shape].name;
}

/* The same words would describe both. A later round of an inner loop may fork at the last join. */
static bool are_alike(const CkeTrace *trace, const CkeBranch *one, const CkeBranch *other)
{
    bool is_later_round = one->after == CKE_NONE && one->before != other->before &&
                          name_of(trace, other->after) == name_of(trace, one->before);
    return cke_site_that_placed(trace, one->first) == cke_site_that_placed(trace, other->first) &&
           name_of(trace, one->first) == name_of(trace, other->first) &&
           name_of(trace, one->last) == name_of(trace, other->last) &&
           (is_later_round || cke_are_named_alike(trace, one->after, other->after)) &&
           cke_are_named_alike(trace, one->before, other->before);
}

/* Returns whether the advice names it. */
static bool add_branch(const CkeNetwork *network, CkeBranch branch, CkeDataAdvice *data)
{
    const CkeTrace *trace = network->facts->trace;
    branch.after = branch.after ? branch.after : network->tasks[branch.first].fence;
    branch.before = branch.before ? branch.before : next_fence(network, branch.last);
    uint32_t *tasks[] = {&branch.first,  &branch.second, &branch.last,
                         &branch.beside, &branch.after,  &branch.before};
    for (size_t i = 0; i < G_N_ELEMENTS(tasks); i++)
        *tasks[i] = network->tasks[*tasks[i]].operation;
    branch.stack = cke_stack_apart_from(trace, branch.first, branch.beside);
    branch.site = branch.stack ? trace->stacks[branch.stack].site : CKE_NONE;
    for (CkeBranch *known = data->branches; known < data->branches + data->branch_count; known++) {
        if (are_alike(trace, known, &branch)) {
            /* Another round of an inner loop takes the same queue again. */
            known->instances += known->before == branch.before;
            return true;
        }
    }
    if (data->branch_count == CKE_MOST_BRANCHES) {
        data->more_branches++;
        return false;
    }
    data->branches[data->branch_count++] = branch;
    return true;
}

/* The fence after which the lanes that can move are worth most, or 0. */
static uint32_t find_best_fence(const Deal *deal)
{
    g_autofree double *worth_ns = g_new0(double, deal->network->task_count);
    uint32_t best = 0;
    for (guint i = 0; i < deal->lanes->len; i++) {
        const Lane *lane = lane_at(deal, i);
        worth_ns[lane->fence] += lane->branch.beside ? lane->worth_ns : 0;
        best = worth_ns[lane->fence] > worth_ns[best] ? lane->fence : best;
    }
    return best;
}

static void choose_branches(const Deal *deal, uint32_t fence, CkeDataAdvice *data)
{
    double most_ns = 0;
    for (guint i = 0; i < deal->lanes->len; i++)
        most_ns = MAX(most_ns, lane_at(deal, i)->fence == fence ? lane_at(deal, i)->worth_ns : 0);
    Lane *stays = NULL;
    for (guint i = 0; i < deal->lanes->len; i++) {
        Lane *lane = lane_at(deal, i);
        if (lane->fence == fence && !lane->branch.beside)
            data->opening = deal->network->tasks[lane->branch.first].operation;
        if (lane->fence != fence || lane->worth_ns * CKE_DOMINANCE * CKE_DOMINANCE < most_ns)
            continue;
        if (stays)
            lane->moves = add_branch(deal->network, lane->branch, data);
        else
            stays = lane;
    }
    if (!data->branch_count && stays && stays->branch.beside)
        stays->moves = add_branch(deal->network, stays->branch, data);
}

/* With the advice followed: 0 for the queue that the task is on now, or else its lane plus 1. */
static uint32_t queue_of(const Deal *deal, uint32_t task)
{
    return lane_at(deal, deal->lane_of[task])->moves ? deal->lane_of[task] + 1 : 0;
}

/* `awaited` has for two queues the last task of the second that the first has waited for. */
static uint32_t last_awaited(GHashTable *awaited, uint32_t queue, uint32_t other)
{
    gint64 pair = (gint64)((guint64)queue << 32 | other);
    return GPOINTER_TO_UINT(g_hash_table_lookup(awaited, &pair));
}

static void await(const Deal *deal, GHashTable *awaited, uint32_t source, uint32_t task)
{
    uint32_t queue = queue_of(deal, task);
    uint32_t other = queue_of(deal, source);
    gint64 pair = (gint64)((guint64)queue << 32 | other);
    if (source > last_awaited(awaited, queue, other))
        g_hash_table_insert(awaited, g_memdup2(&pair, sizeof pair), GUINT_TO_POINTER(source));
}

/* It may say no where the order only comes about through a third branch. */
static bool is_ordered(const Deal *deal, GHashTable *awaited, uint32_t source, uint32_t task)
{
    uint32_t queue = queue_of(deal, task);
    uint32_t other = queue_of(deal, source);
    if (queue == other || source <= last_awaited(awaited, queue, other))
        return true;
    uint32_t join = other ? lane_at(deal, other - 1)->branch.before : 0;
    return join && (queue_of(deal, join) == queue
                        ? join <= task
                        : join <= last_awaited(awaited, queue, queue_of(deal, join)));
}

/* The last task that it depends on and would not yet follow, or 0. */
static uint32_t latest_unordered(const Deal *deal, GHashTable *awaited, uint32_t task)
{
    uint32_t latest = 0;
    for (uint32_t i = 0, source; (source = needed_by(deal, task, i)); i++) {
        if (source > latest && is_dealt_with(deal, source, task) &&
            !is_ordered(deal, awaited, source, task))
            latest = source;
    }
    return latest;
}

/* A branch may also need, or be needed by, the others between its fork and its join. */
static void add_events(const Deal *deal, uint32_t fence, CkeDataAdvice *data)
{
    const CkeTask *tasks = deal->network->tasks;
    g_autoptr(GHashTable) awaited =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    for (uint32_t task = 0; data->branch_count && task < deal->network->task_count; task++) {
        if (tasks[task].fence != fence)
            continue;
        const Lane *lane = lane_at(deal, deal->lane_of[task]);
        if (lane->moves && lane->branch.first == task && lane->branch.after)
            await(deal, awaited, lane->branch.after, task);
        for (uint32_t source; (source = latest_unordered(deal, awaited, task));) {
            await(deal, awaited, source, task);
            cke_events_add(deal->network->facts->trace,
                           (CkeNeededEvent){tasks[source].operation, tasks[task].operation}, data);
        }
    }
}

void cke_branches_find(const CkeNetwork *network, const double *worth_ns, CkeDataAdvice *data)
{
    g_autoptr(GArray) lanes = g_array_new(FALSE, FALSE, sizeof(Lane));
    g_autofree uint32_t *lane_of = g_new0(uint32_t, network->task_count);
    g_autofree uint32_t *first_needs = g_new0(uint32_t, network->task_count);
    g_autofree uint32_t *latest = g_new0(uint32_t, network->task_count);
    Deal deal = {network, lanes, lane_of, first_needs, latest};
    for (guint i = network->needs->len; i-- > 0;)
        first_needs[g_array_index(network->needs, CkeNeed, i).target] = i;
    for (uint32_t task = 0; task < network->task_count; task++) {
        if (network->tasks[task].fence)
            deal_task(&deal, task, worth_ns[task]);
    }
    uint32_t fence = find_best_fence(&deal);
    choose_branches(&deal, fence, data);
    add_events(&deal, fence, data);
}
