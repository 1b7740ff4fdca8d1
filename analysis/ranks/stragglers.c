#include "analysis/ranks/stragglers.h"

/* GPUs of one model differ by a percent or so. A rank is late from this share of a step on. */
#define LEAST_LATE_SHARE 0.02
/* From this share on, it is late however much the steps scatter. */
#define SURELY_LATE_SHARE 0.15
/* In standard deviations. More are added for many ranks, of which one is always worst, and for few
 * steps, which give the scatter only roughly. */
#define LEAST_DEVIATIONS 2
/* A reason must account for this share of the lateness, and a detail for this of its reason. */
#define LEAST_REASON_SHARE 0.25
#define LEAST_DETAIL_SHARE 0.6
/* A GPU is slow if this share of the kernels' time is in kernels that are slower. */
#define WIDESPREAD_SHARE 0.6

typedef struct {
    const GPtrArray *ranks;
    const CkeClock *clocks;
    const CkeWaits *waits;
    double step_ns;
    bool has_one_step;  /* on every rank */
    bool most_are_late; /* so ranks are compared with the one that waits longest */
    bool is_past_start; /* waits for a rank that began the only step late are left out */
    GHashTable *norms;  /* by group */
} Judge;

/* What is usual in a group. */
typedef struct {
    uint32_t typical; /* the rank with the median wait or, of two, the longer */
    double scatter_ns;
} Norm;

static const CkeRank *rank_at(const Judge *judge, uint32_t index)
{
    return judge->ranks->pdata[index];
}

/* Ranks go in lockstep, so if one's steps are half as long, it has cut each in two. */
static double scale_of(const Judge *judge, uint32_t rank)
{
    double step_ns = (double)cke_rank_step_ns(rank_at(judge, rank));
    return judge->has_one_step || step_ns == 0 ? 1 : judge->step_ns / step_ns;
}

static double per_step(const Judge *judge, uint32_t rank, int64_t steady_amount)
{
    return (double)steady_amount * scale_of(judge, rank) / rank_at(judge, rank)->steps;
}

static double spent_ns(const Judge *judge, uint32_t rank, CkeSpent line)
{
    return per_step(judge, rank, rank_at(judge, rank)->spent_ns[line]);
}

static double wait_ns(const Judge *judge, uint32_t rank)
{
    const CkeWaits *own = &judge->waits[rank];
    return (judge->is_past_start ? own->later_wait_ns : own->steady_wait_ns) *
           scale_of(judge, rank);
}

static int compare_by_wait(const void *first, const void *second, void *judge)
{
    double one = wait_ns(judge, *(const uint32_t *)first);
    double other = wait_ns(judge, *(const uint32_t *)second);
    return (one > other) - (one < other);
}

static const Norm *norm_of(Judge *judge, const GArray *group)
{
    Norm *norm = g_hash_table_lookup(judge->norms, group);
    if (norm)
        return norm;
    g_autoptr(GArray) order = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autofree double *scatters = g_new(double, group->len);
    for (guint i = 0; i < group->len; i++) {
        uint32_t rank = cke_group_member(group, i)->rank;
        g_array_append_val(order, rank);
        scatters[i] = judge->waits[rank].scatter_ns * scale_of(judge, rank);
    }
    g_array_sort_with_data(order, compare_by_wait, judge);
    norm = g_new(Norm, 1);
    guint place = judge->most_are_late ? group->len - 1 : group->len / 2;
    *norm = (Norm){g_array_index(order, uint32_t, place), cke_median(scatters, group->len)};
    g_hash_table_insert(judge->norms, (void *)group, norm);
    return norm;
}

static bool is_late(Judge *judge, CkeStraggler *straggler)
{
    const CkeWaits *own = &judge->waits[straggler->rank];
    if (!own->own_group)
        return false;
    const Norm *norm = norm_of(judge, own->own_group);
    double late_ns = wait_ns(judge, norm->typical) - wait_ns(judge, straggler->rank);
    double deviations = LEAST_DEVIATIONS + sqrt(2 * log(judge->ranks->len));
    deviations *= 1 + 1.0 / own->judged_steps;
    /* Each of two ranks is the other's mirror image, so their difference scatters twice as much. */
    double scatter_ns = norm->scatter_ns * own->own_group->len / (own->own_group->len - 1);
    double per_step = (double)own->matched / rank_at(judge, straggler->rank)->steps;
    straggler->peer = norm->typical;
    straggler->late_ns = cke_saturating_round(MAX(late_ns, 0));
    double chance_ns =
        judge->most_are_late ? INFINITY : deviations * scatter_ns / sqrt(own->judged_steps);
    return late_ns > CLAMP(chance_ns, LEAST_LATE_SHARE * judge->step_ns,
                           SURELY_LATE_SHARE * judge->step_ns) &&
           late_ns > per_step * (double)MAX(own->clock_error_ns, 0);
}

/* A straggler's detail, and the same of its peer, for one step. */
typedef struct {
    double ns;
    double peer_ns;
    double count;
    double peer_count;
    double more_host_ns;
} Compared;

static Compared compare_detail(const Judge *judge, const CkeStraggler *straggler,
                               const CkeDetail *detail, bool any_size)
{
    Compared compared = {0};
    const uint32_t both[] = {straggler->rank, straggler->peer};
    for (size_t side = 0; side < G_N_ELEMENTS(both); side++) {
        const GArray *details = rank_at(judge, both[side])->details;
        for (guint i = 0; i < details->len; i++) {
            const CkeDetail *other = &g_array_index(details, CkeDetail, i);
            if (other->name != detail->name || other->kind != detail->kind ||
                (!any_size && other->size != detail->size))
                continue;
            *(side ? &compared.peer_ns : &compared.ns) += per_step(judge, both[side], other->ns);
            *(side ? &compared.peer_count : &compared.count) +=
                per_step(judge, both[side], other->count);
            compared.more_host_ns += (side ? -1 : 1) * per_step(judge, both[side], other->host_ns);
        }
    }
    return compared;
}

/* A range is not slow just because the peer's device spends it waiting in a collective, and so is
 * not idle. The host must stay in it longer too. */
static double detail_excess(const Judge *judge, const CkeStraggler *straggler,
                            const CkeDetail *detail)
{
    Compared both = compare_detail(judge, straggler, detail, true);
    return fmin(both.ns - both.peer_ns, detail->host_ns ? both.more_host_ns : INFINITY);
}

/* The time that the straggler loses because the same launches take longer on nearly every kernel.
 */
static double measure_slowness(const Judge *judge, CkeStraggler *straggler)
{
    const GArray *details = rank_at(judge, straggler->rank)->details;
    g_autofree double *ratios = g_new0(double, details->len);
    g_autofree double *usual = g_new0(double, details->len); /* at the peer's speed */
    double usual_ns = 0;
    double taken_ns = 0;
    unsigned shared = 0;
    for (guint i = 0; i < details->len; i++) {
        const CkeDetail *detail = &g_array_index(details, CkeDetail, i);
        Compared both = compare_detail(judge, straggler, detail, false);
        if (detail->kind != CKE_DETAIL_KERNEL || !(both.peer_ns > 0) || !(both.count > 0))
            continue;
        usual[i] = both.peer_ns / both.peer_count * both.count;
        ratios[i] = both.ns / usual[i];
        usual_ns += usual[i];
        taken_ns += both.ns;
        shared++;
    }
    straggler->slowdown = usual_ns > 0 ? taken_ns / usual_ns - 1 : 0;
    double slower_ns = 0;
    unsigned slower = 0;
    for (guint i = 0; i < details->len; i++) {
        bool is_slower = ratios[i] - 1 > straggler->slowdown * LEAST_REASON_SHARE;
        slower_ns += is_slower ? usual[i] : 0;
        slower += is_slower;
    }
    bool is_widespread = slower_ns > WIDESPREAD_SHARE * usual_ns && slower >= MIN(shared, 2);
    return is_widespread ? taken_ns - usual_ns : 0;
}

/* Of kernels, the one with the most excess. Of ranges, which nest, the innermost with most of it.
 */
static const CkeDetail *find_detail(const Judge *judge, CkeStraggler *straggler, CkeDetailKind kind)
{
    const GArray *details = rank_at(judge, straggler->rank)->details;
    const CkeDetail *best = NULL;
    double best_ns = 0;
    for (guint i = 0; i < details->len; i++) {
        const CkeDetail *detail = &g_array_index(details, CkeDetail, i);
        if (detail->kind != kind)
            continue;
        double excess_ns = detail_excess(judge, straggler, detail);
        bool is_better =
            kind == CKE_DETAIL_RANGE ? !best || detail->ns < best->ns : excess_ns > best_ns;
        if (is_better && excess_ns >= LEAST_DETAIL_SHARE * (double)straggler->excess_ns) {
            best = detail;
            best_ns = excess_ns;
        }
    }
    if (best)
        straggler->detail_ns = cke_saturating_round(best_ns);
    return best;
}

static double excess_of(const Judge *judge, const CkeStraggler *straggler, CkeSpent line)
{
    return spent_ns(judge, straggler->rank, line) - spent_ns(judge, straggler->peer, line);
}

/* Where ranks began at different times, their idle times in all cannot be compared. */
static double host_excess(const Judge *judge, const CkeStraggler *straggler)
{
    if (!judge->is_past_start)
        return excess_of(judge, straggler, CKE_SPENT_IDLE);
    const GArray *details = rank_at(judge, straggler->rank)->details;
    double most_ns = 0;
    for (guint i = 0; i < details->len; i++) {
        const CkeDetail *detail = &g_array_index(details, CkeDetail, i);
        most_ns = fmax(most_ns, detail->host_ns ? detail_excess(judge, straggler, detail) : 0);
    }
    return most_ns;
}

static int64_t began_ns(const Judge *judge, uint32_t rank)
{
    return cke_clock_time(&judge->clocks[rank], rank_at(judge, rank)->began_ns);
}

static void find_reason(const Judge *judge, CkeStraggler *straggler)
{
    double kernels_ns = excess_of(judge, straggler, CKE_SPENT_KERNELS);
    double slowness_ns = measure_slowness(judge, straggler);
    slowness_ns = CLAMP(slowness_ns, 0, MAX(kernels_ns, 0));
    double later_ns = (double)(began_ns(judge, straggler->rank) - began_ns(judge, straggler->peer));
    const double excesses_ns[CKE_REASON_COUNT] = {
        [CKE_REASON_UNKNOWN] = LEAST_REASON_SHARE * (double)straggler->late_ns,
        [CKE_REASON_SLOW_GPU] = slowness_ns,
        [CKE_REASON_MORE_WORK] = kernels_ns - slowness_ns,
        [CKE_REASON_TRANSFERS] = excess_of(judge, straggler, CKE_SPENT_TRANSFERS),
        [CKE_REASON_SLOW_HOST] = host_excess(judge, straggler),
        [CKE_REASON_LATE_START] = judge->has_one_step && !judge->is_past_start ? later_ns : 0,
    };
    for (CkeReason reason = 0; reason < CKE_REASON_COUNT; reason++) {
        if (excesses_ns[reason] > excesses_ns[straggler->reason])
            straggler->reason = reason;
    }
    straggler->excess_ns = straggler->reason == CKE_REASON_UNKNOWN
                               ? 0
                               : cke_saturating_round(excesses_ns[straggler->reason]);
    if (straggler->reason == CKE_REASON_MORE_WORK)
        straggler->detail = find_detail(judge, straggler, CKE_DETAIL_KERNEL);
    if (straggler->reason != CKE_REASON_SLOW_HOST)
        return;
    straggler->site = find_detail(judge, straggler, CKE_DETAIL_SITE);
    straggler->detail = find_detail(judge, straggler, CKE_DETAIL_LOADER);
    if (!straggler->detail)
        straggler->detail = find_detail(judge, straggler, CKE_DETAIL_RANGE);
}

/* What is left of the job's step beside the rank's own work: its exposed communication, and the
 * time by which it began its only step later. */
static double slack_ns(const Judge *judge, uint32_t rank)
{
    return judge->step_ns - (double)cke_rank_step_ns(rank_at(judge, rank)) * scale_of(judge, rank) +
           spent_ns(judge, rank, CKE_SPENT_COMMUNICATION);
}

/* A rank that waits has nothing else to do while its communication is exposed. So the stragglers
 * can speed up until they have as much of that as the rank of their groups with the least. */
static int64_t estimate_without(const Judge *judge, const GArray *stragglers)
{
    g_autofree bool *is_straggler = g_new0(bool, judge->ranks->len);
    g_autoptr(GHashTable) groups = g_hash_table_new(NULL, NULL);
    double theirs_ns = INFINITY;
    double most_ns = 0;
    double mended_ns = 0;
    bool has_late_start = false;
    for (guint i = 0; i < stragglers->len; i++) {
        const CkeStraggler *straggler = &g_array_index(stragglers, CkeStraggler, i);
        bool began_late = straggler->reason == CKE_REASON_LATE_START;
        is_straggler[straggler->rank] = !began_late;
        has_late_start |= began_late;
        mended_ns = fmax(mended_ns, began_late ? 0 : (double)straggler->excess_ns);
        theirs_ns = MIN(theirs_ns, spent_ns(judge, straggler->rank, CKE_SPENT_COMMUNICATION));
        most_ns = MAX(most_ns, (double)MAX(straggler->late_ns, straggler->excess_ns));
    }
    /* One that only began late has waited for the others, and would not have to. */
    if (has_late_start)
        theirs_ns = MAX(theirs_ns - mended_ns, 0);
    double others_ns = INFINITY;
    for (guint i = 0; i < stragglers->len; i++) {
        const GArray *group =
            judge->waits[g_array_index(stragglers, CkeStraggler, i).rank].own_group;
        bool is_new = g_hash_table_add(groups, (void *)group);
        for (guint j = 0; is_new && j < group->len; j++) {
            uint32_t rank = cke_group_member(group, j)->rank;
            if (!is_straggler[rank])
                others_ns = MIN(others_ns, slack_ns(judge, rank));
        }
    }
    if (!isfinite(others_ns))
        return CKE_UNKNOWN;
    return llround(MAX(judge->step_ns - CLAMP(others_ns - theirs_ns, 0,
                                              most_ns + (has_late_start ? mended_ns : 0)),
                       0));
}

/* The busiest rank's own work then sets the pace, unless the transfers alone take longer. */
static int64_t estimate_all_hidden(const Judge *judge)
{
    double least_exposed_ns = INFINITY;
    double transfer_ns = 0;
    for (uint32_t i = 0; i < judge->ranks->len; i++) {
        if (rank_at(judge, i)->communication_ns == 0)
            continue;
        least_exposed_ns = MIN(least_exposed_ns, slack_ns(judge, i));
        transfer_ns = MAX(transfer_ns, judge->waits[i].steady_transfer_ns * scale_of(judge, i));
    }
    return llround(CLAMP(transfer_ns, MAX(judge->step_ns - least_exposed_ns, 0), judge->step_ns));
}

static int64_t measure_turns(const Judge *judge)
{
    double least_ns = INFINITY;
    for (uint32_t i = 0; i < judge->ranks->len; i++)
        least_ns = MIN(least_ns, wait_ns(judge, i));
    return least_ns > SURELY_LATE_SHARE * judge->step_ns ? cke_saturating_round(least_ns) : 0;
}

/* Of many slow ranks, as on one slow host, some never come last. Those need a reason. */
static void add_late_ranks(Judge *judge, GArray *stragglers, bool came_last)
{
    for (uint32_t i = 0; i < judge->ranks->len; i++) {
        CkeStraggler straggler = {.rank = i};
        if (judge->waits[i].came_last != came_last || !is_late(judge, &straggler))
            continue;
        find_reason(judge, &straggler);
        /* With work as long as its peer's, a rank that is a little late delays no step. */
        bool needs_no_reason = came_last && !judge->most_are_late &&
                               (double)straggler.late_ns > SURELY_LATE_SHARE * judge->step_ns;
        if (needs_no_reason || straggler.reason != CKE_REASON_UNKNOWN)
            g_array_append_val(stragglers, straggler);
    }
}

/* A late start outweighs all else in a profile of one step, but does not come back in the next. */
static void add_ranks_past_start(Judge judge, GArray *stragglers)
{
    g_autofree bool *is_known = g_new0(bool, judge.ranks->len);
    for (guint i = 0; i < stragglers->len; i++) {
        const CkeStraggler *known = &g_array_index(stragglers, CkeStraggler, i);
        is_known[known->rank] = true;
        judge.is_past_start |= known->reason == CKE_REASON_LATE_START;
    }
    g_hash_table_remove_all(judge.norms);
    for (uint32_t i = 0; judge.is_past_start && i < judge.ranks->len; i++) {
        CkeStraggler straggler = {.rank = i};
        if (is_known[i] || !judge.waits[i].came_last || !is_late(&judge, &straggler))
            continue;
        find_reason(&judge, &straggler);
        if ((double)straggler.excess_ns > LEAST_LATE_SHARE * judge.step_ns)
            g_array_append_val(stragglers, straggler);
    }
}

/* A rank that is late with no reason of its own has been held up by one that has. */
static void drop_victims(GArray *stragglers)
{
    CkeStraggler *all = (CkeStraggler *)stragglers->data;
    guint kept = 0;
    for (guint i = 0; i < stragglers->len; i++) {
        if (all[i].reason != CKE_REASON_UNKNOWN)
            all[kept++] = all[i];
    }
    if (kept > 0)
        g_array_set_size(stragglers, kept);
}

static int compare_stragglers(const void *first, const void *second, void *waits)
{
    int64_t one = ((CkeWaits *)waits)[((const CkeStraggler *)first)->rank].made_others_wait_ns;
    int64_t other = ((CkeWaits *)waits)[((const CkeStraggler *)second)->rank].made_others_wait_ns;
    return (one < other) - (one > other);
}

CkeDiagnosis cke_stragglers_find(const GPtrArray *ranks, const CkeClock *clocks,
                                 const CkeWaits *waits)
{
    g_autoptr(GHashTable) norms = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autofree double *steps_ns = g_new(double, ranks->len);
    Judge judge = {ranks, clocks, waits, .has_one_step = true, .norms = norms};
    bool communicates = false;
    for (uint32_t i = 0; i < ranks->len; i++) {
        steps_ns[i] = (double)cke_rank_step_ns(rank_at(&judge, i));
        judge.has_one_step &= rank_at(&judge, i)->steps == 1;
        communicates |= rank_at(&judge, i)->communication_ns > 0;
    }
    judge.step_ns = cke_median(steps_ns, ranks->len);

    CkeDiagnosis diagnosis = {g_array_new(FALSE, FALSE, sizeof(CkeStraggler)),
                              llround(judge.step_ns)};
    add_late_ranks(&judge, diagnosis.stragglers, true);
    if (diagnosis.stragglers->len == 0 && !judge.has_one_step) {
        judge.most_are_late = true;
        g_hash_table_remove_all(norms);
        add_late_ranks(&judge, diagnosis.stragglers, true);
    }
    if (diagnosis.stragglers->len > 0 && !judge.has_one_step)
        add_late_ranks(&judge, diagnosis.stragglers, false);
    add_ranks_past_start(judge, diagnosis.stragglers);
    drop_victims(diagnosis.stragglers);
    g_array_sort_with_data(diagnosis.stragglers, compare_stragglers, (void *)waits);
    diagnosis.without_stragglers_ns = estimate_without(&judge, diagnosis.stragglers);
    diagnosis.all_hidden_ns = communicates ? estimate_all_hidden(&judge) : CKE_UNKNOWN;
    diagnosis.turns_ns = measure_turns(&judge);
    return diagnosis;
}
