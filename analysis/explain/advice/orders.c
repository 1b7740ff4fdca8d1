#include "analysis/explain/advice/orders.h"

#include "analysis/explain/advice/events.h"

/* With the advice followed: 0 for the queue that the task is on now, or else its lane plus 1. */
static uint32_t queue_of(const CkeDeal *deal, uint32_t task)
{
    return cke_deal_lane(deal, deal->lane_of[task])->moves ? deal->lane_of[task] + 1 : 0;
}

/* `awaited` has for two queues the last task of the second that the first has waited for. */
static uint32_t last_awaited(GHashTable *awaited, uint32_t queue, uint32_t other)
{
    gint64 pair = (gint64)((guint64)queue << 32 | other);
    return GPOINTER_TO_UINT(g_hash_table_lookup(awaited, &pair));
}

static void await(const CkeDeal *deal, GHashTable *awaited, uint32_t source, uint32_t task)
{
    uint32_t queue = queue_of(deal, task);
    uint32_t other = queue_of(deal, source);
    gint64 pair = (gint64)((guint64)queue << 32 | other);
    if (source > last_awaited(awaited, queue, other))
        g_hash_table_insert(awaited, g_memdup2(&pair, sizeof pair), GUINT_TO_POINTER(source));
}

/* It may say no where the order only comes about through a third branch. */
static bool is_ordered(const CkeDeal *deal, GHashTable *awaited, uint32_t source, uint32_t task)
{
    uint32_t queue = queue_of(deal, task);
    uint32_t other = queue_of(deal, source);
    if (queue == other || source <= last_awaited(awaited, queue, other))
        return true;
    uint32_t join = other ? cke_deal_lane(deal, other - 1)->branch.before : 0;
    return join && (queue_of(deal, join) == queue
                        ? join <= task
                        : join <= last_awaited(awaited, queue, queue_of(deal, join)));
}

/* The last task that it depends on and would not yet follow, or 0. */
static uint32_t latest_unordered(const CkeDeal *deal, GHashTable *awaited, uint32_t task)
{
    uint32_t latest = 0;
    for (uint32_t i = 0, source; (source = cke_deal_needed_by(deal, task, i)); i++) {
        if (source > latest && cke_deal_has_both(deal, source, task) &&
            !is_ordered(deal, awaited, source, task))
            latest = source;
    }
    return latest;
}

/* A branch may also need, or be needed by, the others between its fork and its join. */
static void add_events_within(const CkeDeal *deal, uint32_t fence, CkeDataAdvice *data)
{
    const CkeTask *tasks = deal->network->tasks;
    g_autoptr(GHashTable) awaited =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    for (uint32_t task = 0; task < deal->network->task_count; task++) {
        if (tasks[task].fence != fence)
            continue;
        const CkeLane *lane = cke_deal_lane(deal, deal->lane_of[task]);
        if (lane->moves && lane->branch.first == task && lane->branch.after)
            await(deal, awaited, lane->branch.after, task);
        for (uint32_t source; (source = latest_unordered(deal, awaited, task));) {
            await(deal, awaited, source, task);
            cke_events_add(deal->network->facts->trace,
                           (CkeNeededEvent){tasks[source].operation, tasks[task].operation}, data);
        }
    }
}

static bool is_moved(const CkeDeal *deal, uint32_t fence, uint32_t task)
{
    return deal->network->tasks[task].fence == fence && queue_of(deal, task);
}

/* What a moved operation shares with other queues was ordered by its old queue's waits and events,
 * which no longer cover it. Nor does its own event still cover those ahead of it. Only a wait
 * between two steps keeps such an order. */
static void add_events_across(const CkeDeal *deal, uint32_t fence, CkeDataAdvice *data)
{
    const CkeNetwork *network = deal->network;
    const CkeTrace *trace = network->facts->trace;
    g_autofree uint32_t *waits = g_new0(uint32_t, network->task_count); /* so far, plus 1 */
    for (uint32_t i = 1; i <= network->own_count; i++)
        waits[i] =
            MAX(waits[i - 1], 1) + (network->tasks[i].begins_step &&
                                    network->facts->runs[network->tasks[i].operation].after_wait);
    uint32_t last_moved = deal->latest[fence];
    while (last_moved > 0 && !is_moved(deal, fence, last_moved))
        last_moved--;
    for (guint i = 0; i < network->needs->len; i++) {
        CkeNeed need = g_array_index(network->needs, CkeNeed, i);
        bool is_exposed = network->tasks[need.source].fence == fence && need.source <= last_moved;
        CkeNeededEvent event = {network->tasks[need.source].operation,
                                network->tasks[need.target].operation};
        if ((is_exposed || is_moved(deal, fence, need.target)) &&
            trace->operations[event.after].queue != trace->operations[event.before].queue &&
            (waits[need.source] == waits[need.target] || !waits[need.source] ||
             !waits[need.target]))
            cke_events_add(trace, event, data);
    }
}

void cke_orders_add_events(const CkeDeal *deal, uint32_t fence, CkeDataAdvice *data)
{
    add_events_within(deal, fence, data);
    add_events_across(deal, fence, data);
}

/* A kernel and its line; or that, a direction, and another kernel and its line. */
static GBytes *key_of(const CkeNetwork *network, uint32_t task, bool follows, uint32_t other)
{
    const CkeTrace *trace = network->facts->trace;
    uint32_t key[5] = {[4] = follows};
    for (size_t i = 0; i < (other ? 2 : 1); i++) {
        uint32_t operation = network->tasks[i ? other : task].operation;
        key[2 * i] = cke_name_of(trace, operation) + 1;
        key[2 * i + 1] = cke_stack_that_placed(trace, operation);
    }
    return g_bytes_new(key, sizeof key);
}

static bool is_known(GHashTable *keys, GBytes *key)
{
    g_autoptr(GBytes) owned = key;
    return g_hash_table_contains(keys, owned);
}

static bool is_after_fence(const CkeNetwork *network, uint32_t fence, CkeNeed need)
{
    return network->tasks[need.source].fence == fence && network->tasks[need.target].fence == fence;
}

/* The task is from a moved line, and no moved one stands to the other's line as it does. */
static bool differs(const CkeNetwork *network, GHashTable *moved, uint32_t task, bool follows,
                    uint32_t other)
{
    return is_known(moved, key_of(network, task, false, 0)) &&
           !is_known(moved, key_of(network, task, follows, other));
}

/* No launch from a moved line depends on another line in a way that the moved ones do not. */
static bool moved_stand_for_all(const CkeDeal *deal, uint32_t fence)
{
    const CkeNetwork *network = deal->network;
    const CkeNeed *needs = (const CkeNeed *)network->needs->data;
    g_autoptr(GHashTable) moved =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    for (uint32_t task = 1; task <= network->own_count; task++) {
        if (is_moved(deal, fence, task))
            g_hash_table_add(moved, key_of(network, task, false, 0));
    }
    for (guint i = 0; i < network->needs->len; i++) {
        if (!is_after_fence(network, fence, needs[i]))
            continue;
        if (is_moved(deal, fence, needs[i].source))
            g_hash_table_add(moved, key_of(network, needs[i].source, false, needs[i].target));
        if (is_moved(deal, fence, needs[i].target))
            g_hash_table_add(moved, key_of(network, needs[i].target, true, needs[i].source));
    }
    for (guint i = 0; i < network->needs->len; i++) {
        if (is_after_fence(network, fence, needs[i]) &&
            (differs(network, moved, needs[i].source, false, needs[i].target) ||
             differs(network, moved, needs[i].target, true, needs[i].source)))
            return false;
    }
    return true;
}

bool cke_orders_hold_by_line(const CkeDeal *deal, uint32_t fence, const CkeDataAdvice *data)
{
    const CkeTrace *trace = deal->network->facts->trace;
    for (uint32_t i = 0; i < data->event_count; i++) {
        if (cke_are_named_alike(trace, data->events[i].after, data->events[i].before))
            return false;
    }
    for (uint32_t i = 0; i < data->branch_count; i++) {
        for (uint32_t j = 0; j < i; j++) {
            if (cke_are_named_alike(trace, data->branches[i].first, data->branches[j].first))
                return false;
        }
    }
    return moved_stand_for_all(deal, fence);
}
