/* The operations between two fences are dealt into lanes. Each goes on with the lane of one that it
 * depends on, or else opens a new lane. The first long lane stays, and the later ones are moved. */
#include "analysis/explain/advice/branches.h"

typedef struct {
    CkeBranch branch; /* of tasks, with 0 for none */
    uint32_t fence;
    double ns;
    double worth_ns;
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
    lane->branch.last = deal->latest[dealt->fence] = task;
    lane->branch.before = 0;
    lane->branch.operations++;
    lane->ns += dealt->work.ns;
    lane->worth_ns += worth_ns;
    deal->lane_of[task] = chosen;
}

/* The first operation's stack, up to the outermost frame of the user's own in which it differs from
 * that of its neighbour: `b = self.right(x)`, and not a line inside that module. */
static uint32_t stack_of(const CkeTrace *trace, const CkeBranch *branch)
{
    uint32_t whole = cke_stack_that_placed(trace, branch->first);
    uint32_t other = cke_stack_that_placed(trace, branch->beside);
    uint32_t outermost = whole;
    for (uint32_t own = whole; own != CKE_NO_STACK && other != CKE_NO_STACK;) {
        if (own == other)
            return outermost;
        if (own < other) {
            other = trace->stacks[other].caller;
            continue;
        }
        outermost = trace->frames[trace->stacks[own].frame].flags & CKE_FRAME_OWN ? own : outermost;
        own = trace->stacks[own].caller;
    }
    return whole;
}

/* The task that ends the stretch in which this one may move, or 0. */
static uint32_t next_fence(const CkeNetwork *network, uint32_t task)
{
    for (uint32_t i = network->tasks[task].first_link; i < network->tasks[task + 1].first_link;
         i++) {
        if (network->links[i].role == CKE_LINK_FENCE &&
            network->links[i].target <= network->own_count)
            return network->links[i].target;
    }
    return 0;
}

static void add_branch(const CkeNetwork *network, CkeBranch branch, CkeDataAdvice *data)
{
    const CkeTrace *trace = network->facts->trace;
    branch.after = branch.after ? branch.after : network->tasks[branch.first].fence;
    branch.before = branch.before ? branch.before : next_fence(network, branch.last);
    uint32_t *tasks[] = {&branch.first, &branch.last, &branch.beside, &branch.after,
                         &branch.before};
    for (size_t i = 0; i < G_N_ELEMENTS(tasks); i++)
        *tasks[i] = network->tasks[*tasks[i]].operation;
    branch.stack = stack_of(trace, &branch);
    branch.site = branch.stack ? trace->stacks[branch.stack].site : CKE_NONE;
    for (CkeBranch *known = data->branches; known < data->branches + data->branch_count; known++) {
        if (cke_site_that_placed(trace, known->first) ==
                cke_site_that_placed(trace, branch.first) &&
            trace->shapes[trace->operations[known->first].shape].name ==
                trace->shapes[trace->operations[branch.first].shape].name) {
            /* Another round of an inner loop takes the same queue again. */
            known->instances += known->before == branch.before;
            return;
        }
    }
    if (data->branch_count < CKE_MOST_BRANCHES)
        data->branches[data->branch_count++] = branch;
    else
        data->more_branches++;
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
    const Lane *stays = NULL;
    for (guint i = 0; i < deal->lanes->len; i++) {
        const Lane *lane = lane_at(deal, i);
        if (lane->fence != fence || lane->worth_ns * CKE_DOMINANCE * CKE_DOMINANCE < most_ns)
            continue;
        if (stays)
            add_branch(deal->network, lane->branch, data);
        else
            stays = lane;
    }
    if (!data->branch_count && stays && stays->branch.beside)
        add_branch(deal->network, stays->branch, data);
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
    choose_branches(&deal, find_best_fence(&deal), data);
}
