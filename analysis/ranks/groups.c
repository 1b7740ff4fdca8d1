#include "analysis/ranks/groups.h"

enum {
    /* A series without a name is tried on this many groups, those last joined, */
    MOST_TRIED = 512,
    /* and under every shift on this many. */
    MOST_SEARCHED = 12,
};

/* A series keeps time with a group if its roughness is within a time, plus a share of the transfer.
 */
typedef struct {
    double ns;
    double share;
} Allowance;

static const Allowance usual = {50e3, 0.1};
/* Ranks may get unequal parts of an all-to-all. */
static const Allowance uneven = {200e3, 0.5};
/* Groups that do the same work side by side nearly keep time too. So a nameless series must also
 * come this close to twice the best of its rank, unless its ends agree twice as well as its starts.
 */
static const Allowance beyond_best = {3e3, 0.02};

typedef struct {
    GArray *group; /* or NULL */
    CkeFitting fitting;
    double apart_ns; /* their ends, on the common clock */
} Choice;

typedef struct {
    const GPtrArray *ranks;
    const CkeClock *clocks; /* or NULL */
    GPtrArray *groups;
    GQueue recent;
    GHashTable *links;                   /* from a group to its link in `recent` */
    GHashTable *named[CKE_SERIES_COUNT]; /* by communicator */
    uint32_t rank;
    double best_ns; /* the least roughness of its series */
} Finder;

static bool is_within(CkeFitting fitting, Allowance allowance, double more_ns)
{
    return fitting.roughness_ns <= allowance.ns + allowance.share * fitting.transfer_ns + more_ns;
}

static bool keeps_time(const Finder *finder, const CkeSeries *series, CkeFitting fitting)
{
    /* Where the launcher has named the job, no other run can be mistaken for it. */
    const CkeRank *rank = finder->ranks->pdata[finder->rank];
    bool is_lenient = series->parts[fitting.anchor].kind == CKE_COLLECTIVE_ALL_TO_ALL ||
                      (rank->member.job && *series->communicator);
    return is_within(fitting, is_lenient ? uneven : usual, 0);
}

static const CkeRank *rank_at(const Finder *finder, uint32_t index)
{
    return finder->ranks->pdata[index];
}

static bool may_join(const Finder *finder, const GArray *group, const CkeSeries *series)
{
    const CkeMember *first = cke_group_member(group, 0);
    /* One profiler gives a communicator one name on all ranks, but two profilers do not. */
    bool has_other_name =
        *series->communicator && *first->series->communicator &&
        rank_at(finder, first->rank)->source == rank_at(finder, finder->rank)->source;
    return first->series->kind == series->kind && !has_other_name && series->ranks != 1 &&
           first->series->ranks != group->len &&
           cke_group_member(group, group->len - 1)->rank != finder->rank;
}

/* Ends that lie apart on the common clock fit no better than that, however well they keep time. */
static Choice heed_clocks(const Finder *finder, Choice choice, const CkeSeries *series)
{
    if (!finder->clocks || choice.fitting.evidence == 0)
        return choice;
    const CkeClock *theirs = &finder->clocks[cke_group_member(choice.group, 0)->rank];
    const CkeClock *ours = &finder->clocks[finder->rank];
    int64_t end_ns = series->parts[choice.fitting.anchor].end_ns;
    int64_t apart_ns = cke_clock_time(theirs, end_ns + llround(choice.fitting.offset_ns)) -
                       cke_clock_time(ours, end_ns);
    if (theirs->island == ours->island)
        choice.apart_ns = fabs((double)apart_ns);
    return choice;
}

/* One pair has no time between ends, so it counts only where neither has another. */
static double doubt_of(Choice choice, const CkeSeries *series)
{
    if (!choice.group || choice.fitting.evidence == 0)
        return INFINITY;
    if (choice.fitting.evidence > 1)
        return MAX(choice.fitting.roughness_ns, choice.apart_ns);
    return series->count == 1 && cke_group_reference(choice.group)->count == 1
               ? MAX(usual.ns, choice.apart_ns)
               : INFINITY;
}

/* Of groups that fit alike, the one that was joined longest ago wins: its turn has come. */
static Choice choose_by_time(const Finder *finder, const CkeSeries *series)
{
    Choice best = {0};
    Choice searched[MOST_SEARCHED];
    unsigned count = 0;
    unsigned tried = 0;
    for (const GList *link = finder->recent.head; link && tried++ < MOST_TRIED; link = link->next) {
        if (!may_join(finder, link->data, series))
            continue;
        Choice choice = {link->data, cke_pairing_try(cke_group_reference(link->data), series)};
        choice = heed_clocks(finder, choice, series);
        if (count < MOST_SEARCHED)
            searched[count++] = choice;
        if (doubt_of(choice, series) <= doubt_of(best, series))
            best = choice;
    }
    if (!best.group)
        return best;
    GArray *first_choice = best.group;
    best.fitting = cke_pairing_search(cke_group_reference(best.group), series, best.fitting);
    best = heed_clocks(finder, best, series);
    for (unsigned i = 0; i < count && doubt_of(best, series) > CKE_END_TOLERANCE_NS / 2; i++) {
        Choice *other = &searched[i];
        if (other->group == first_choice)
            continue;
        other->fitting =
            cke_pairing_search(cke_group_reference(other->group), series, other->fitting);
        *other = heed_clocks(finder, *other, series);
        if (doubt_of(*other, series) < doubt_of(best, series))
            best = *other;
    }
    return isfinite(doubt_of(best, series)) ? best : (Choice){0};
}

static void clear_member(void *member)
{
    g_free(((CkeMember *)member)->places);
}

GArray *cke_group_new(void)
{
    GArray *group = g_array_new(FALSE, FALSE, sizeof(CkeMember));
    g_array_set_clear_func(group, clear_member);
    return group;
}

static void add_member(Finder *finder, GArray *group, CkeMember member)
{
    if (group) {
        g_queue_delete_link(&finder->recent, g_hash_table_lookup(finder->links, group));
        member.places = cke_pairing_make(cke_group_reference(group), member.series, member.fitting);
    } else {
        group = cke_group_new();
        g_ptr_array_add(finder->groups, group);
    }
    g_array_append_val(group, member);
    g_queue_push_head(&finder->recent, group);
    g_hash_table_insert(finder->links, group, finder->recent.head);
    if (*member.series->communicator)
        g_hash_table_insert(finder->named[member.series->kind], member.series->communicator, group);
}

static bool join_by_name(Finder *finder, const CkeSeries *series)
{
    GArray *group = g_hash_table_lookup(finder->named[series->kind], series->communicator);
    if (!group || series->ranks == 1 ||
        cke_group_member(group, group->len - 1)->rank == finder->rank)
        return false;
    const CkeSeries *reference = cke_group_reference(group);
    CkeFitting tried = cke_pairing_try(reference, series);
    CkeMember member = {finder->rank, series, NULL, cke_pairing_search(reference, series, tried)};
    member.keeps_time = keeps_time(finder, series, member.fitting);
    /* Times that disagree leave a broadcast's order standing, and no other. */
    bool trusts_order = series->kind == CKE_SERIES_ROOTED && series->count == reference->count;
    if (!member.keeps_time && !tried.by_sequence)
        member.fitting = trusts_order ? tried : (CkeFitting){.roughness_ns = INFINITY};
    if (member.keeps_time && member.fitting.evidence > 2)
        finder->best_ns = MIN(finder->best_ns, member.fitting.roughness_ns);
    add_member(finder, group, member);
    return true;
}

static void join_by_time(Finder *finder, const CkeSeries *series, Choice choice)
{
    /* Another series of this rank may have taken the place meanwhile. */
    if (choice.group && !may_join(finder, choice.group, series))
        choice = choose_by_time(finder, series);
    CkeFitting fitting = choice.fitting;
    bool fits = choice.group && keeps_time(finder, series, fitting) &&
                (is_within(fitting, beyond_best, 2 * finder->best_ns) ||
                 2 * fitting.roughness_ns < fitting.spread_ns) &&
                choice.apart_ns <= CKE_END_TOLERANCE_NS + usual.share * fitting.transfer_ns;
    add_member(finder, fits ? choice.group : NULL,
               (CkeMember){finder->rank, series, NULL, choice.fitting, fits});
}

static void add_rank(Finder *finder)
{
    const CkeRank *rank = rank_at(finder, finder->rank);
    g_autoptr(GPtrArray) rest = g_ptr_array_new();
    finder->best_ns = INFINITY;
    for (guint i = 0; i < rank->series->len; i++) {
        if (!join_by_name(finder, cke_rank_series(rank, i)))
            g_ptr_array_add(rest, (void *)cke_rank_series(rank, i));
    }
    g_autofree Choice *choices = g_new(Choice, rest->len);
    for (guint i = 0; i < rest->len; i++) {
        choices[i] = choose_by_time(finder, rest->pdata[i]);
        if (choices[i].group && choices[i].fitting.evidence > 2)
            finder->best_ns = MIN(finder->best_ns, choices[i].fitting.roughness_ns);
    }
    /* Those that fit closely go first, so that one that fits loosely cannot take their place. */
    for (int round = 0; round < 2; round++) {
        for (guint i = 0; i < rest->len; i++) {
            bool is_close =
                doubt_of(choices[i], rest->pdata[i]) <= beyond_best.ns + finder->best_ns;
            if (is_close == (round == 0))
                join_by_time(finder, rest->pdata[i], choices[i]);
        }
    }
}

GPtrArray *cke_groups_find(const GPtrArray *ranks, const CkeClock *clocks)
{
    g_autoptr(GHashTable) links = g_hash_table_new(NULL, NULL);
    Finder finder = {ranks, clocks, g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref),
                     G_QUEUE_INIT, links};
    for (CkeSeriesKind kind = 0; kind < CKE_SERIES_COUNT; kind++)
        finder.named[kind] = g_hash_table_new(NULL, NULL);
    for (; finder.rank < ranks->len; finder.rank++)
        add_rank(&finder);
    for (CkeSeriesKind kind = 0; kind < CKE_SERIES_COUNT; kind++)
        g_hash_table_unref(finder.named[kind]);
    g_queue_clear(&finder.recent);
    return finder.groups;
}
