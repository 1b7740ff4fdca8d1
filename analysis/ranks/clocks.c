#include "analysis/ranks/clocks.h"

enum {
    FEWEST_FOR_DRIFT = 12,
    /* A drift counts if it is this many times what the scatter of the ends would give by chance. */
    SIGNIFICANCE = 6,
};

#define MOST_DRIFT 1e-3
#define LEAST_DRIFTED_NS 10e3
#define LEAST_NOISE_NS 2e3
/* Years, and still safe to add to a rank's times. */
#define MOST_OFFSET_NS (INT64_C(1) << 60)

/* A member's tie to its group's reference. */
typedef struct {
    const CkeMember *reference;
    const CkeMember *member;
} Tie;

static int64_t limit(__int128 ns, int64_t most_ns)
{
    return (int64_t)CLAMP(ns, -most_ns, most_ns);
}

/* Two groups that do the same work keep time too. Ends that agree although the durations differ
 * show that one rank has waited for the other. */
static double doubt_of(const Tie *tie)
{
    const CkeFitting *fitting = &tie->member->fitting;
    double noise_ns = fitting->evidence > 2 ? fitting->roughness_ns + LEAST_NOISE_NS
                                            : fitting->roughness_ns + CKE_END_TOLERANCE_NS;
    return noise_ns / (1 + fitting->spread_ns / noise_ns);
}

/* The most trustworthy first. */
static int compare_ties(const void *first, const void *second)
{
    const Tie *one = first;
    const Tie *other = second;
    if (one->member->series->kind != other->member->series->kind)
        return one->member->series->kind < other->member->series->kind ? -1 : 1;
    return (doubt_of(one) > doubt_of(other)) - (doubt_of(one) < doubt_of(other));
}

static uint32_t find_island(CkeClock *clocks, uint32_t rank)
{
    while (clocks[rank].island != rank)
        rank = clocks[rank].island = clocks[clocks[rank].island].island;
    return rank;
}

/* A nameless exchange says nothing about a clock unless all ranks are in it. */
static GArray *list_ties(const GPtrArray *groups, guint rank_count)
{
    GArray *ties = g_array_new(FALSE, FALSE, sizeof(Tie));
    for (guint i = 0; i < groups->len; i++) {
        const GArray *group = groups->pdata[i];
        for (guint j = 1; j < group->len && cke_group_is_collective(group, rank_count); j++) {
            Tie tie = {cke_group_member(group, 0), cke_group_member(group, j)};
            if (tie.member->keeps_time)
                g_array_append_val(ties, tie);
        }
    }
    g_array_sort(ties, compare_ties);
    return ties;
}

static double median_of(const double *values, size_t count, double *scratch)
{
    for (size_t i = 0; i < count; i++)
        scratch[i] = values[i];
    return cke_median(scratch, count);
}

/* The line through the medians of the first and the last third, which outliers leave alone. */
static double fit_drift(const double *times, const double *offsets, size_t count, double *scratch)
{
    if (count < FEWEST_FOR_DRIFT)
        return 0;
    size_t third = count / 3;
    size_t last = count - third;
    double rise_ns = median_of(offsets + last, third, scratch) - median_of(offsets, third, scratch);
    double run_ns = median_of(times + last, third, scratch) - median_of(times, third, scratch);
    for (size_t i = 0; i + 1 < count; i++)
        scratch[i] = fabs(offsets[i + 1] - offsets[i]);
    double chance_ns = cke_median(scratch, count - 1) / sqrt((double)third);
    bool is_real = fabs(rise_ns) > MAX(SIGNIFICANCE * chance_ns, LEAST_DRIFTED_NS) &&
                   fabs(rise_ns) < MOST_DRIFT * run_ns;
    return is_real ? rise_ns / run_ns : 0;
}

/* Sets the clock of one end of the tie by the other's. */
static void fit(const Tie *tie, bool sets_member, CkeClock *clocks)
{
    const CkeSeries *series = tie->member->series;
    const CkeClock *known = &clocks[(sets_member ? tie->reference : tie->member)->rank];
    CkeClock *clock = &clocks[(sets_member ? tie->member : tie->reference)->rank];
    g_autofree double *times = g_new(double, 3 * (size_t)series->count);
    double *offsets = times + series->count;
    double *scratch = offsets + series->count;
    size_t count = 0;
    for (uint32_t i = 0; i < series->count; i++) {
        if (tie->member->places[i] == CKE_NONE)
            continue;
        int64_t ends_ns[] = {tie->reference->series->parts[tie->member->places[i]].end_ns,
                             series->parts[i].end_ns};
        times[count] = (double)ends_ns[sets_member];
        offsets[count++] = (double)(cke_clock_time(known, ends_ns[!sets_member]) -
                                    known->offset_ns - ends_ns[sets_member]);
    }
    clock->drift = fit_drift(times, offsets, count, scratch);
    for (size_t i = 0; i < count; i++)
        offsets[i] -= clock->drift * times[i];
    clock->offset_ns =
        limit((__int128)known->offset_ns + llround(cke_median(offsets, count)), MOST_OFFSET_NS);
}

static int64_t offset_by_time_of_day(const CkeRank *rank, const CkeRank *first)
{
    __int128 offset_ns = (__int128)rank->base_ns - first->base_ns;
    if (rank->origin_ns != CKE_UNKNOWN && first->origin_ns != CKE_UNKNOWN)
        offset_ns += (__int128)rank->origin_ns - first->origin_ns;
    return limit(offset_ns, MOST_OFFSET_NS);
}

CkeClock *cke_clocks_align(const GPtrArray *ranks, const GPtrArray *groups)
{
    CkeClock *clocks = g_new(CkeClock, ranks->len);
    for (uint32_t i = 0; i < ranks->len; i++)
        clocks[i] = (CkeClock){offset_by_time_of_day(ranks->pdata[i], ranks->pdata[0]), 0, i};

    /* The best ties that reach every rank of an island once. */
    g_autoptr(GArray) all = list_ties(groups, ranks->len);
    Tie *ties = (Tie *)all->data;
    guint count = 0;
    for (guint i = 0; i < all->len; i++) {
        uint32_t one = find_island(clocks, ties[i].reference->rank);
        uint32_t other = find_island(clocks, ties[i].member->rank);
        clocks[MAX(one, other)].island = MIN(one, other);
        if (one != other)
            ties[count++] = ties[i];
    }

    g_autofree bool *is_set = g_new(bool, ranks->len);
    for (uint32_t i = 0; i < ranks->len; i++)
        is_set[i] = (clocks[i].island = find_island(clocks, i)) == i;
    while (count > 0) {
        guint left = 0;
        for (guint i = 0; i < count; i++) {
            bool *sets[] = {&is_set[ties[i].reference->rank], &is_set[ties[i].member->rank]};
            if (!*sets[0] && !*sets[1]) {
                ties[left++] = ties[i];
                continue;
            }
            fit(&ties[i], *sets[0], clocks);
            *sets[0] = *sets[1] = true;
        }
        count = left;
    }
    return clocks;
}

int64_t cke_clock_trace_offset(const CkeClock *clock, const CkeRank *rank, const CkeRank *first)
{
    return limit((__int128)clock->offset_ns + first->base_ns - rank->base_ns, INT64_MAX);
}

int64_t cke_clock_skew_ns(const CkeClock *clock, const CkeRank *rank, const CkeRank *first)
{
    if (rank->origin_ns == CKE_UNKNOWN || first->origin_ns == CKE_UNKNOWN)
        return 0;
    return llabs(clock->offset_ns - offset_by_time_of_day(rank, first));
}
