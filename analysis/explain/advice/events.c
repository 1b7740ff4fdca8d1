#include "analysis/explain/advice/events.h"

/* Each costs a search. Steps repeat, so a pair stands for those with its names, stacks and queues.
 * It is tried in a few steps, because in one a late host may have kept its order by chance. */
#define MOST_TRIES 8
#define MOST_TRIED_PAIRS 256

static bool orders(const CkeLink *link, const CkeSchedule *schedule)
{
    if (link->role == CKE_LINK_INFERRED || (link->role == CKE_LINK_CLOSING && schedule->closing))
        return false;
    if (link->is_event && schedule->fix.causes & CKE_CAUSE_BIT(CKE_CAUSE_EVENT_WAIT))
        return false;
    return cke_link_is_kept(link, schedule->fix.causes);
}

/* Whether the target starts after the source's end without a link of its own for that. The other
 * needs count, since each of those is kept too. */
static bool is_ordered(const CkeNetwork *network, const CkeSchedule *schedule, CkeNeed need)
{
    g_autoptr(GHashTable) reached = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_array_append_val(open, need.source);
    for (guint next = 0; next < open->len; next++) {
        const CkeTask *task = &network->tasks[g_array_index(open, uint32_t, next)];
        for (uint32_t i = task->first_link; i < task[1].first_link; i++) {
            const CkeLink *link = &network->links[i];
            bool is_own = link->role == CKE_LINK_DATA && link->target == need.target;
            if (!orders(link, schedule) || (next == 0 && (link->from_start || is_own)))
                continue;
            if (link->target == need.target)
                return true;
            if (schedule->times[link->target].start_ns <= schedule->times[need.target].start_ns &&
                g_hash_table_add(reached, GUINT_TO_POINTER(link->target)))
                g_array_append_val(open, link->target);
        }
    }
    return false;
}

void cke_events_add(const CkeTrace *trace, CkeNeededEvent event, CkeDataAdvice *data)
{
    for (uint32_t i = 0; i < data->event_count; i++) {
        if (cke_are_named_alike(trace, data->events[i].after, event.after) &&
            cke_are_named_alike(trace, data->events[i].before, event.before))
            return;
    }
    if (data->event_count < CKE_MOST_NEEDED_EVENTS)
        data->events[data->event_count++] = event;
    else
        data->more_events++;
}

void cke_events_find(const CkeNetwork *network, const CkeSchedule *unfixed,
                     const CkeSchedule *fixed, CkeDataAdvice *data)
{
    const CkeTrace *trace = network->facts->trace;
    g_autoptr(GHashTable) tried =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    for (guint i = 0; i < network->needs->len && g_hash_table_size(tried) < MOST_TRIED_PAIRS; i++) {
        CkeNeed need = g_array_index(network->needs, CkeNeed, i);
        CkeNeededEvent event = {network->tasks[need.source].operation,
                                network->tasks[need.target].operation};
        const CkeOperation *after = &trace->operations[event.after];
        const CkeOperation *before = &trace->operations[event.before];
        if (after->queue == before->queue &&
            !(trace->queues[after->queue].flags & CKE_QUEUE_OUT_OF_ORDER))
            continue;
        const uint32_t key[] = {trace->shapes[after->shape].name,
                                trace->shapes[before->shape].name,
                                after->queue,
                                before->queue,
                                cke_stack_that_placed(trace, event.after),
                                cke_stack_that_placed(trace, event.before)};
        GBytes *pair = g_bytes_new(key, sizeof key);
        guint tries = GPOINTER_TO_UINT(g_hash_table_lookup(tried, pair));
        bool is_lost = tries < MOST_TRIES && !is_ordered(network, fixed, need) &&
                       is_ordered(network, unfixed, need);
        g_hash_table_insert(tried, pair, GUINT_TO_POINTER(is_lost ? MOST_TRIES : tries + 1));
        if (is_lost)
            cke_events_add(trace, event, data);
    }
}

static bool is_stray(const CkeTrace *trace, uint32_t operation)
{
    return trace->queues[trace->operations[operation].queue].flags & CKE_QUEUE_DEFAULT;
}

void cke_events_find_home(const CkeNetwork *network, CkeDataAdvice *data)
{
    const CkeTrace *trace = network->facts->trace;
    const CkeNeed *needs = (const CkeNeed *)network->needs->data;
    g_autofree uint32_t *homes = g_new0(uint32_t, network->task_count); /* queues, plus 1 */
    bool is_found = false;
    for (guint i = 0; i < 2 * network->needs->len; i++) {
        uint32_t task = i % 2 ? needs[i / 2].source : needs[i / 2].target;
        uint32_t stray = network->tasks[task].operation;
        uint32_t other =
            network->tasks[i % 2 ? needs[i / 2].target : needs[i / 2].source].operation;
        if (!is_stray(trace, stray) || is_stray(trace, other))
            continue;
        if ((homes[task] && homes[task] != trace->operations[other].queue + 1) ||
            (is_found && !cke_are_named_alike(trace, stray, data->home.stray)))
            return;
        homes[task] = trace->operations[other].queue + 1;
        if (!is_found) {
            data->home.stray = stray;
            data->home.neighbour = other;
        }
        is_found = true;
    }
    /* Two that share a buffer must go to the same stream. */
    for (guint i = 0; i < network->needs->len; i++) {
        if (is_stray(trace, network->tasks[needs[i].source].operation) &&
            is_stray(trace, network->tasks[needs[i].target].operation) &&
            homes[needs[i].source] != homes[needs[i].target])
            return;
    }
    data->has_home = is_found;
}
