#include "analysis/ranks/twins.h"

enum {
    MOST_SAMPLES = 48,
    /* The usual distance between ends is measured on this many members. */
    PROBES = 9,
    MOST_SETS = 512,
};

#define LEAST_NOISE_NS 1e3
/* Ends lie apart from this many times the usual distance on, and more with few samples. */
#define APART 2.5
/* Ranks have waited for others if their starts differ this many times as much as their ends. */
#define WAITED 3
#define SURELY 20

typedef enum {
    MAYBE_SEVERAL,
    LIKELY_ONE,
    SURELY_ONE,
} Evidence;

/* One member, or a set of them, in some collectives that all members have. */
typedef struct {
    double starts_ns[MOST_SAMPLES]; /* a set's latest */
    double ends_ns[MOST_SAMPLES];   /* a set's first member's */
    guint set;                      /* the first member of its set */
} Times;

typedef struct {
    Times *members;
    guint count;
    guint samples;
} Study;

static Study study_group(const GArray *group, const CkeClock *clocks)
{
    uint32_t places = cke_group_reference(group)->count;
    g_autofree guint *present = g_new0(guint, places);
    guint shared = 0;
    for (guint i = 0; i < group->len; i++) {
        const CkeMember *member = cke_group_member(group, i);
        for (uint32_t j = 0; j < member->series->count; j++) {
            uint32_t place = cke_member_place(member, j);
            shared += place != CKE_NONE && ++present[place] == group->len;
        }
    }
    Study study = {g_new0(Times, group->len), group->len, MIN(shared, MOST_SAMPLES)};
    g_autofree guint *samples = g_new(guint, places);
    for (uint64_t place = 0, seen = 0; place < places; place++)
        samples[place] =
            present[place] == group->len ? (guint)(seen++ * study.samples / shared) : CKE_NONE;
    for (guint i = 0; i < group->len; i++) {
        const CkeMember *member = cke_group_member(group, i);
        for (uint32_t j = 0; j < member->series->count; j++) {
            uint32_t place = cke_member_place(member, j);
            if (place == CKE_NONE || samples[place] == CKE_NONE)
                continue;
            const CkeRankPart *part = &member->series->parts[j];
            const CkeClock *clock = &clocks[member->rank];
            study.members[i].starts_ns[samples[place]] =
                (double)cke_clock_time(clock, part->start_ns);
            study.members[i].ends_ns[samples[place]] = (double)cke_clock_time(clock, part->end_ns);
        }
    }
    return study;
}

static double distance_ns(const Study *study, const double *one, const double *other)
{
    double sum_ns = 0;
    for (guint i = 0; i < study->samples; i++)
        sum_ns += fabs(one[i] - other[i]);
    return sum_ns / MAX(study->samples, 1);
}

static double apart_ns(const Study *study, guint one, guint other)
{
    return distance_ns(study, study->members[one].ends_ns, study->members[other].ends_ns);
}

/* How far a member's ends typically lie from the closest other's. */
static double measure_noise(const Study *study)
{
    double closest_ns[PROBES];
    guint probes = MIN(study->count, PROBES);
    for (guint i = 0; i < probes; i++) {
        guint probe = (guint)((uint64_t)i * study->count / probes);
        closest_ns[i] = INFINITY;
        for (guint other = 0; other < study->count; other++)
            closest_ns[i] =
                fmin(closest_ns[i], other == probe ? INFINITY : apart_ns(study, probe, other));
    }
    return fmax(cke_median(closest_ns, probes), LEAST_NOISE_NS);
}

static void join(const Study *study, guint set, guint joining)
{
    Times *times = &study->members[set];
    for (guint i = 0; i < study->samples; i++)
        times->starts_ns[i] = fmax(times->starts_ns[i], study->members[joining].starts_ns[i]);
    study->members[joining].set = set;
}

/* Each set joins the earlier one that ends closest to it, if that is within `close_ns` or, where
 * that is 0, if one of the two has waited for the other. */
static void gather_sets(const Study *study, double close_ns)
{
    guint sets[MOST_SETS];
    guint count = 0;
    for (guint i = 0; i < study->count; i++) {
        Times *times = &study->members[i];
        if (times->set != i) {
            times->set = study->members[times->set].set;
            continue;
        }
        guint closest = i;
        double least_ns = INFINITY;
        for (guint j = 0; j < count; j++) {
            double ns = apart_ns(study, sets[j], i);
            closest = ns < least_ns ? sets[j] : closest;
            least_ns = fmin(ns, least_ns);
        }
        double starts_ns = distance_ns(study, study->members[closest].starts_ns, times->starts_ns);
        if (least_ns <= (close_ns > 0 ? close_ns : starts_ns / WAITED) || count == MOST_SETS)
            join(study, closest, i);
        else
            sets[count++] = i;
    }
}

/* The first twin stays in the group, and the others are added to `groups`. */
static void divide(GPtrArray *groups, guint index, const CkeClock *clocks)
{
    GArray *group = groups->pdata[index];
    Study study = study_group(group, clocks);
    for (guint i = 0; i < study.count; i++)
        study.members[i].set = i;
    gather_sets(&study, APART * measure_noise(&study) * (1 + 2.0 / MAX(study.samples, 1)));
    gather_sets(&study, 0);
    g_autofree GArray **twins = g_new0(GArray *, study.count);
    for (guint i = 0; i < study.count; i++) {
        CkeMember member = *cke_group_member(group, i);
        guint set = study.members[i].set;
        if (set == 0) {
            g_array_index(group, CkeMember, i).places = NULL;
        } else if (set == i) {
            member = (CkeMember){member.rank, member.series};
        } else {
            const CkeSeries *reference = cke_group_reference(twins[set]);
            member.fitting = cke_pairing_search(reference, member.series,
                                                cke_pairing_try(reference, member.series));
            member.places = cke_pairing_make(reference, member.series, member.fitting);
        }
        twins[set] = set == i ? cke_group_new() : twins[set];
        g_array_append_val(twins[set], member);
        if (set == i && i > 0)
            g_ptr_array_add(groups, twins[set]);
    }
    groups->pdata[index] = twins[0];
    g_array_unref(group);
    g_free(study.members);
}

/* In twins that end together, a rank of each comes last at the same time. So a group is one if its
 * last rank comes later than the one before by more than their ends differ. It is surely one if
 * that is so many times over, even without the largest lead, which may be a profiler's late start.
 */
static Evidence find_evidence(const GArray *group, const CkeClock *clocks)
{
    Study study = study_group(group, clocks);
    double lead_ns = 0;
    double largest_ns = 0;
    double ends_ns = 0;
    for (guint i = 0; i < study.samples; i++) {
        double last_ns = -INFINITY;
        double before_ns = -INFINITY;
        double first_end_ns = INFINITY;
        double last_end_ns = -INFINITY;
        for (const Times *times = study.members; times < study.members + study.count; times++) {
            before_ns = fmax(before_ns, fmin(last_ns, times->starts_ns[i]));
            last_ns = fmax(last_ns, times->starts_ns[i]);
            first_end_ns = fmin(first_end_ns, times->ends_ns[i]);
            last_end_ns = fmax(last_end_ns, times->ends_ns[i]);
        }
        lead_ns += last_ns - before_ns;
        largest_ns = fmax(largest_ns, last_ns - before_ns);
        ends_ns += last_end_ns - first_end_ns;
    }
    g_free(study.members);
    if (lead_ns - largest_ns > SURELY * ends_ns)
        return SURELY_ONE;
    return lead_ns > ends_ns || group->len == 2 ? LIKELY_ONE : MAYBE_SEVERAL;
}

/* The series' place among its rank's joint ones. */
static guint place_of(const CkeRank *rank, const CkeSeries *series)
{
    guint place = 0;
    for (const CkeSeries *other = cke_rank_series(rank, 0); other < series; other++)
        place += other->kind == CKE_SERIES_JOINT;
    return place;
}

/* A rank's only joint series is what ties it to the rest of its job. */
static bool may_be_twin(const GArray *group, const GPtrArray *ranks)
{
    const CkeMember *first = cke_group_member(group, 0);
    const CkeRank *rank = ranks->pdata[first->rank];
    return first->series->kind == CKE_SERIES_JOINT && !*first->series->communicator &&
           place_of(rank, cke_rank_series(rank, 0) + rank->series->len) > 1;
}

/* Ranks that run one program use their series in one order, which gives each
 * group a "role". The key is for the role's groups of one size, or with 0 for all of them. */
static void *key_of(const GArray *group, const GPtrArray *ranks, guint size)
{
    const CkeMember *first = cke_group_member(group, 0);
    uint64_t place = place_of(ranks->pdata[first->rank], first->series);
    return GSIZE_TO_POINTER(place << 32 | size);
}

static guint count_of(GHashTable *counts, void *key)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(counts, key));
}

/* How many ranks are in the groups of each key. */
static GHashTable *count_ranks(const GPtrArray *twins, const GPtrArray *ranks)
{
    GHashTable *counts = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < twins->len; i++) {
        const GArray *group = twins->pdata[i];
        void *keys[] = {key_of(group, ranks, 0), key_of(group, ranks, group->len)};
        for (size_t j = 0; j < G_N_ELEMENTS(keys); j++)
            g_hash_table_insert(counts, keys[j],
                                GUINT_TO_POINTER(count_of(counts, keys[j]) + group->len));
    }
    return counts;
}

void cke_twins_separate(GPtrArray *groups, const GPtrArray *ranks, const CkeClock *clocks,
                        bool lacks_ranks)
{
    for (guint i = 0, found = groups->len; i < found; i++) {
        const GArray *group = groups->pdata[i];
        if (group->len > 2 && may_be_twin(group, ranks))
            divide(groups, i, clocks);
    }
    g_autoptr(GPtrArray) twins = g_ptr_array_new();
    bool has_subgroups = false;
    for (guint i = 0; i < groups->len; i++) {
        GArray *group = groups->pdata[i];
        if (!may_be_twin(group, ranks))
            continue;
        g_ptr_array_add(twins, group);
        has_subgroups |= group->len > 1 && 2 * group->len <= ranks->len;
    }
    g_autoptr(GHashTable) counts = count_ranks(twins, ranks);
    for (guint i = 0; i < twins->len; i++) {
        GArray *group = twins->pdata[i];
        Evidence evidence = group->len > 1 ? find_evidence(group, clocks) : MAYBE_SEVERAL;
        /* Twins are of one size. Where this size leaves ranks of the role over, or most are in
         * groups of other sizes, some have gone to the wrong group. */
        guint all = count_of(counts, key_of(group, ranks, 0));
        guint alike = count_of(counts, key_of(group, ranks, group->len));
        bool is_odd = all % group->len != 0 || (2 * alike <= all && evidence != SURELY_ONE);
        g_array_index(group, CkeMember, 0).is_doubtful =
            (has_subgroups && evidence == MAYBE_SEVERAL) || (is_odd && !lacks_ranks);
    }
}
