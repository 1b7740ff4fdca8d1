#include "analysis/explain/advice/lanes.h"

/* The last of those dealt with it that it depends on, or 0. */
static uint32_t latest_needed(const CkeDeal *deal, uint32_t task)
{
    uint32_t latest = 0;
    for (uint32_t i = 0, source; (source = cke_deal_needed_by(deal, task, i)); i++)
        latest = cke_deal_has_both(deal, source, task) ? MAX(latest, source) : latest;
    return latest;
}

/* The earliest lane that it could go on with, unless a later one is far longer. A lane that has
 * joined another is over for whatever comes after that join. */
static uint32_t choose_lane(const CkeDeal *deal, uint32_t task, uint32_t latest)
{
    uint32_t chosen = CKE_NONE;
    for (uint32_t i = 0, source; (source = cke_deal_needed_by(deal, task, i)); i++) {
        uint32_t lane = deal->lane_of[source];
        if (!cke_deal_has_both(deal, source, task) ||
            cke_deal_lane(deal, lane)->branch.last != source)
            continue;
        if (cke_deal_lane(deal, lane)->branch.before &&
            cke_deal_lane(deal, lane)->branch.before <= latest)
            continue;
        uint32_t early = MIN(lane, chosen);
        uint32_t late = MAX(lane, chosen);
        bool yields = late != CKE_NONE && cke_deal_lane(deal, early)->ns * CKE_DOMINANCE <
                                              cke_deal_lane(deal, late)->ns;
        chosen = yields ? late : early;
    }
    return chosen;
}

static void deal_task(CkeDeal *deal, uint32_t task, double worth_ns)
{
    const CkeTask *dealt = &deal->network->tasks[task];
    uint32_t latest = latest_needed(deal, task);
    uint32_t chosen = choose_lane(deal, task, latest);
    if (chosen == CKE_NONE) {
        chosen = deal->lanes->len;
        CkeLane lane = {
            {.first = task, .instances = 1, .beside = deal->latest[dealt->fence], .after = latest},
            dealt->fence};
        g_array_append_val(deal->lanes, lane);
    }
    CkeLane *lane = cke_deal_lane(deal, chosen);
    for (uint32_t i = 0, source; (source = cke_deal_needed_by(deal, task, i)); i++) {
        if (!cke_deal_has_both(deal, source, task))
            continue;
        CkeBranch *other = &cke_deal_lane(deal, deal->lane_of[source])->branch;
        if (other != &lane->branch && other->last == source && !other->before)
            other->before = task;
    }
    if (lane->branch.operations < CKE_MOST_NAMED)
        lane->branch.members[lane->branch.operations] = task;
    lane->branch.last = deal->latest[dealt->fence] = task;
    lane->branch.before = 0;
    lane->branch.operations++;
    lane->ns += dealt->work.ns;
    lane->worth_ns += worth_ns;
    deal->lane_of[task] = chosen;
}

CkeDeal cke_deal(const CkeNetwork *network, const double *worth_ns)
{
    CkeDeal deal = {network, g_array_new(FALSE, FALSE, sizeof(CkeLane)),
                    g_new0(uint32_t, network->task_count), g_new0(uint32_t, network->task_count),
                    g_new0(uint32_t, network->task_count)};
    for (guint i = network->needs->len; i-- > 0;)
        deal.first_needs[g_array_index(network->needs, CkeNeed, i).target] = i;
    for (uint32_t task = 0; task < network->task_count; task++) {
        if (network->tasks[task].fence)
            deal_task(&deal, task, worth_ns[task]);
    }
    return deal;
}

void cke_deal_clear(CkeDeal *deal)
{
    g_array_unref(deal->lanes);
    g_free(deal->lane_of);
    g_free(deal->first_needs);
    g_free(deal->latest);
}
