/* The operations between two fences are dealt into lanes. Each goes on with the lane of one that it
 * depends on, or else opens a new lane. */
#pragma once

#include "analysis/explain/independence.h"
#include "analysis/explain/whatif/network.h"

typedef struct {
    CkeBranch branch; /* of tasks, with 0 for none */
    uint32_t fence;
    double ns;
    double worth_ns;
    bool moves; /* the advice names it */
} CkeLane;

typedef struct {
    const CkeNetwork *network;
    GArray *lanes;
    uint32_t *lane_of;     /* by task */
    uint32_t *first_needs; /* by task: where its needs begin, if it has any */
    uint32_t *latest;      /* by fence: the task that was dealt last */
} CkeDeal;

/* `worth_ns` is by task: for how long it would newly run beside another. */
CkeDeal cke_deal(const CkeNetwork *network, const double *worth_ns);
void cke_deal_clear(CkeDeal *deal);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkeDeal, cke_deal_clear)

static inline CkeLane *cke_deal_lane(const CkeDeal *deal, uint32_t lane)
{
    return &g_array_index(deal->lanes, CkeLane, lane);
}

/* The one with this number among those that the task depends on, or 0 after the last. */
static inline uint32_t cke_deal_needed_by(const CkeDeal *deal, uint32_t task, uint32_t number)
{
    const GArray *needs = deal->network->needs;
    guint place = deal->first_needs[task] + number;
    return place < needs->len && g_array_index(needs, CkeNeed, place).target == task
               ? g_array_index(needs, CkeNeed, place).source
               : 0;
}

static inline bool cke_deal_has_both(const CkeDeal *deal, uint32_t source, uint32_t task)
{
    return source < task && deal->network->tasks[source].fence == deal->network->tasks[task].fence;
}
