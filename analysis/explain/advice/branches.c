/* Of the lanes after the best fence, the first long one stays, and the later ones are moved. */
#include "analysis/explain/advice/branches.h"

#include "analysis/explain/advice/orders.h"

/* The task that follows those after the fence on their queue, or 0 if the host waits before it. */
static uint32_t find_end(const CkeDeal *deal, uint32_t fence)
{
    const CkeNetwork *network = deal->network;
    const CkeOperation *operations = network->facts->trace->operations;
    uint32_t queue = operations[network->tasks[deal->latest[fence]].operation].queue;
    for (uint32_t task = deal->latest[fence] + 1; task <= network->own_count; task++) {
        if (network->facts->runs[network->tasks[task].operation].after_wait)
            break;
        if (operations[network->tasks[task].operation].queue == queue)
            return task;
    }
    return 0;
}

static bool are_in_one_step(const CkeNetwork *network, uint32_t first, uint32_t last)
{
    while (last > first && !network->tasks[last].begins_step)
        last--;
    return last <= first;
}

/* The same words would describe both. A later round of an inner loop may fork at the last join. */
static bool are_alike(const CkeTrace *trace, const CkeBranch *one, const CkeBranch *other)
{
    bool is_later_round = one->after == CKE_NONE && one->before != other->before &&
                          cke_name_of(trace, other->after) == cke_name_of(trace, one->before);
    return cke_site_that_placed(trace, one->first) == cke_site_that_placed(trace, other->first) &&
           cke_name_of(trace, one->first) == cke_name_of(trace, other->first) &&
           cke_name_of(trace, one->last) == cke_name_of(trace, other->last) &&
           (is_later_round || cke_are_named_alike(trace, one->after, other->after)) &&
           cke_are_named_alike(trace, one->before, other->before) &&
           one->operations == other->operations;
}

/* What a kernel gains by moving is time beside a kernel, not beside the copy that follows one. */
static uint32_t find_neighbour(const CkeNetwork *network, const CkeBranch *branch)
{
    const CkeOperation *operations = network->facts->trace->operations;
    const CkeTask *first = &network->tasks[branch->first];
    if (operations[first->operation].kind != CKE_KIND_KERNEL)
        return branch->beside;
    for (uint32_t task = branch->beside; task > branch->after; task--) {
        if (network->tasks[task].fence != first->fence)
            break;
        if (operations[network->tasks[task].operation].kind == CKE_KIND_KERNEL)
            return task;
    }
    return branch->beside;
}

/* `end` has the join of those that nothing else needs. Returns whether the advice names it. */
static bool add_branch(const CkeNetwork *network, CkeBranch branch, CkeBranch end,
                       CkeDataAdvice *data)
{
    const CkeTrace *trace = network->facts->trace;
    branch.beside = find_neighbour(network, &branch);
    branch.after = branch.after ? branch.after : network->tasks[branch.first].fence;
    branch.joins_next_step = !branch.before && end.joins_next_step;
    branch.before = branch.before ? branch.before : end.before;
    for (size_t i = 0; i < CKE_MOST_NAMED; i++)
        branch.members[i] = network->tasks[branch.members[i]].operation;
    uint32_t *tasks[] = {&branch.first, &branch.last, &branch.beside, &branch.after,
                         &branch.before};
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
static uint32_t find_best_fence(const CkeDeal *deal)
{
    g_autofree double *worth_ns = g_new0(double, deal->network->task_count);
    uint32_t best = 0;
    for (guint i = 0; i < deal->lanes->len; i++) {
        const CkeLane *lane = cke_deal_lane(deal, i);
        worth_ns[lane->fence] += lane->branch.beside ? lane->worth_ns : 0;
        best = worth_ns[lane->fence] > worth_ns[best] ? lane->fence : best;
    }
    return best;
}

static void choose_branches(const CkeDeal *deal, uint32_t fence, CkeDataAdvice *data)
{
    double most_ns = 0;
    for (guint i = 0; i < deal->lanes->len; i++)
        most_ns = MAX(
            most_ns, cke_deal_lane(deal, i)->fence == fence ? cke_deal_lane(deal, i)->worth_ns : 0);
    CkeBranch end = {.before = find_end(deal, fence)};
    end.joins_next_step = !are_in_one_step(deal->network, deal->latest[fence], end.before);
    CkeLane *stays = NULL;
    for (guint i = 0; i < deal->lanes->len; i++) {
        CkeLane *lane = cke_deal_lane(deal, i);
        if (lane->fence == fence && !lane->branch.beside)
            data->opening = deal->network->tasks[lane->branch.first].operation;
        if (lane->fence != fence || lane->worth_ns * CKE_DOMINANCE * CKE_DOMINANCE < most_ns)
            continue;
        if (stays)
            lane->moves = add_branch(deal->network, lane->branch, end, data);
        else
            stays = lane;
    }
    if (!data->branch_count && stays && stays->branch.beside)
        stays->moves = add_branch(deal->network, stays->branch, end, data);
}

/* Lanes after the step's other fences count towards the estimate too. */
static void count_others(const CkeDeal *deal, uint32_t fence, CkeDataAdvice *data)
{
    const CkeNetwork *network = deal->network;
    uint32_t begin = deal->latest[fence];
    uint32_t end = begin + 1;
    while (begin > 1 && !network->tasks[begin].begins_step)
        begin--;
    while (end <= network->own_count && !network->tasks[end].begins_step)
        end++;
    double moved_ns = 0;
    for (guint i = 0; i < deal->lanes->len; i++)
        moved_ns += cke_deal_lane(deal, i)->moves ? cke_deal_lane(deal, i)->worth_ns : 0;
    for (guint i = 0; i < deal->lanes->len; i++) {
        const CkeLane *lane = cke_deal_lane(deal, i);
        bool is_named = false;
        for (uint32_t j = 0; j < data->branch_count; j++)
            is_named |= cke_are_named_alike(network->facts->trace, data->branches[j].first,
                                            network->tasks[lane->branch.first].operation);
        data->more_branches += lane->fence != fence && lane->branch.beside && !is_named &&
                               lane->branch.first >= begin && lane->branch.first < end &&
                               lane->worth_ns * CKE_DOMINANCE > moved_ns;
    }
}

void cke_branches_find(const CkeNetwork *network, const double *worth_ns, CkeDataAdvice *data)
{
    g_auto(CkeDeal) deal = cke_deal(network, worth_ns);
    uint32_t fence = find_best_fence(&deal);
    if (!fence)
        return;
    choose_branches(&deal, fence, data);
    if (!data->branch_count)
        return;
    count_others(&deal, fence, data);
    cke_orders_add_events(&deal, fence, data);
    data->by_launch = !cke_orders_hold_by_line(&deal, fence, data);
}
