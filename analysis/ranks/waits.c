#include "analysis/ranks/waits.h"

#include "schema/sort.h"

/* Turns the median distance from the median into a standard deviation. */
#define DEVIATIONS_PER_MEDIAN 1.4826
/* The ends of an exchange among all ranks lie within this share of its transfer. */
#define MOST_RAGGED_SHARE 0.5
#define CLOCK_ERRORS_TOLERATED 4

typedef struct {
    CkeMatch match;
    uint32_t present;
    int64_t first_end_ns;
    int64_t last_end_ns;
    bool is_unsteady;
    bool is_matched;
} Slot;

/* What a rank waited in a steady step, beyond the mean of each collective. */
typedef struct {
    double ns;
    uint32_t parts;
} StepWait;

/* What is gathered for one rank. */
typedef struct {
    int64_t opening_ns; /* the start of its first part */
    GArray *step_waits;
    GHashTable *step_places; /* in that, plus 1 */
    double error_ns;
    uint32_t error_pairs; /* from which that was found */
    int64_t most_caused_ns;
} Notes;

typedef struct {
    const GPtrArray *ranks;
    const CkeClock *clocks;
    CkeJobWaits *waits;
    Notes *notes;
    const GArray *group;
    Slot *slots;     /* by the reference's parts */
    double error_ns; /* the largest of its members' */
} Meter;

static CkeInterval times_of(const Meter *meter, const CkeMember *member, uint32_t part)
{
    const CkeClock *clock = &meter->clocks[member->rank];
    return (CkeInterval){cke_clock_time(clock, member->series->parts[part].start_ns),
                         cke_clock_time(clock, member->series->parts[part].end_ns)};
}

static void gather(Meter *meter, const CkeMember *member)
{
    const CkeRank *rank = meter->ranks->pdata[member->rank];
    for (uint32_t i = 0; i < member->series->count; i++) {
        if (cke_member_place(member, i) == CKE_NONE)
            continue;
        const CkeRankPart *part = &member->series->parts[i];
        Slot *slot = &meter->slots[cke_member_place(member, i)];
        CkeInterval time = times_of(meter, member, i);
        bool is_first = slot->present++ == 0;
        if (is_first || time.start_ns > slot->match.last_start_ns) {
            slot->match.last_start_ns = time.start_ns;
            slot->match.last = member->rank;
        }
        slot->first_end_ns = is_first ? time.end_ns : MIN(slot->first_end_ns, time.end_ns);
        slot->last_end_ns = is_first ? time.end_ns : MAX(slot->last_end_ns, time.end_ns);
        /* Ranks start their profilers at different times, which the first collective pays for. */
        slot->is_unsteady |=
            part->step == CKE_NONE ||
            (rank->steps > 1 && part->start_ns == meter->notes[member->rank].opening_ns);
    }
}

static void note_error(Notes *notes, double error_ns, uint32_t pairs)
{
    if (pairs > notes->error_pairs) {
        notes->error_ns = error_ns;
        notes->error_pairs = pairs;
    }
}

static double measure_error(const Meter *meter, const CkeMember *member)
{
    const CkeMember *reference = cke_group_member(meter->group, 0);
    g_autofree double *errors = g_new(double, member->series->count);
    uint32_t count = 0;
    for (uint32_t i = 0; i < member->series->count; i++) {
        if (member->places[i] != CKE_NONE)
            errors[count++] = fabs((double)(times_of(meter, member, i).end_ns -
                                            times_of(meter, reference, member->places[i]).end_ns));
    }
    double error_ns = cke_median(errors, count);
    /* A rank whose clock this group did not set may not belong in it. */
    double most_ns = CKE_END_TOLERANCE_NS + CLOCK_ERRORS_TOLERATED * member->fitting.roughness_ns;
    if (!member->keeps_time || error_ns > most_ns)
        return 0;
    note_error(&meter->notes[member->rank], error_ns, count);
    note_error(&meter->notes[reference->rank], 0, 1);
    return error_ns;
}

/* Order alone may have paired the wrong kernels, which shows where one rank is done before another
 * has come. */
static bool is_possible(const Meter *meter, const Slot *slot, bool by_sequence)
{
    const CkeSeries *reference = cke_group_reference(meter->group);
    double tolerance_ns = CKE_END_TOLERANCE_NS + CLOCK_ERRORS_TOLERATED * meter->error_ns;
    double transfer_ns = (double)(slot->first_end_ns - slot->match.last_start_ns);
    bool end_together = (double)(slot->last_end_ns - slot->first_end_ns) <=
                        tolerance_ns + MOST_RAGGED_SHARE * MAX(transfer_ns, 0);
    if (reference->kind == CKE_SERIES_JOINT)
        return by_sequence || transfer_ns >= -tolerance_ns;
    return end_together || (reference->kind == CKE_SERIES_ROOTED && *reference->communicator);
}

static void add(int64_t *sum_ns, int64_t *other_sum_ns, int64_t ns)
{
    *sum_ns = cke_saturating_add(*sum_ns, ns);
    *other_sum_ns = cke_saturating_add(*other_sum_ns, ns);
}

static int64_t wait_of(const Meter *meter, const CkeMember *member, uint32_t part, const Slot *slot)
{
    CkeInterval time = times_of(meter, member, part);
    /* A broadcast's root may be gone before the last rank comes, and has then not waited for it. */
    if (member->series->kind == CKE_SERIES_ROOTED && time.end_ns < slot->match.last_start_ns)
        return 0;
    return MIN(slot->match.last_start_ns - time.start_ns,
               cke_part_ns(&member->series->parts[part]));
}

static Slot *matched_slot(const Meter *meter, const CkeMember *member, uint32_t part)
{
    uint32_t place = cke_member_place(member, part);
    return place != CKE_NONE && meter->slots[place].is_matched ? &meter->slots[place] : NULL;
}

static void split(const Meter *meter, const CkeMember *member)
{
    const CkeRank *rank = meter->ranks->pdata[member->rank];
    CkeWaits *own = &meter->waits->ranks[member->rank];
    for (uint32_t i = 0; i < member->series->count; i++) {
        Slot *slot = matched_slot(meter, member, i);
        own->unmatched += !slot;
        meter->waits->doubtful += !slot && cke_group_member(meter->group, 0)->is_doubtful;
        if (!slot)
            continue;
        const CkeRankPart *part = &member->series->parts[i];
        CkeMatch *match = &slot->match;
        int64_t wait_ns = wait_of(meter, member, i, slot);
        int64_t exposed_ns = cke_rank_exposed_within(rank, part, wait_ns);
        own->matched++;
        add(&own->wait_ns, &match->wait_ns, wait_ns);
        add(&own->transfer_ns, &match->transfer_ns, cke_part_ns(part) - wait_ns);
        add(&own->exposed_wait_ns, &match->exposed_wait_ns, exposed_ns);
        add(&own->exposed_transfer_ns, &match->exposed_transfer_ns, part->exposed_ns - exposed_ns);
        if (match->ranks++ == 0 || wait_ns > match->longest_wait_ns) {
            match->longest_wait_ns = wait_ns;
            match->longest = member->rank;
        }
        int64_t start_ns = rank->base_ns + part->start_ns;
        CkePartWait kept = {start_ns, start_ns + wait_ns, part->operation, match->last};
        if (own->part_waits && wait_ns > 0)
            g_array_append_val(own->part_waits, kept);
    }
}

static StepWait *step_wait_of(Notes *notes, uint32_t step)
{
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(notes->step_places, GUINT_TO_POINTER(step)));
    if (!place) {
        place = g_array_set_size(notes->step_waits, notes->step_waits->len + 1)->len;
        g_hash_table_insert(notes->step_places, GUINT_TO_POINTER(step), GUINT_TO_POINTER(place));
    }
    return &g_array_index(notes->step_waits, StepWait, place - 1);
}

static void note_steady(const Meter *meter, const CkeMember *member)
{
    const CkeRank *rank = meter->ranks->pdata[member->rank];
    CkeWaits *own = &meter->waits->ranks[member->rank];
    Notes *notes = &meter->notes[member->rank];
    double waited_ns = 0;
    double later_ns = 0;
    double lasted_ns = 0;
    uint32_t opener = CKE_NONE;
    int64_t caused_ns = 0;
    uint32_t steady = 0;
    uint32_t judged = 0;
    for (uint32_t i = 0; i < member->series->count; i++) {
        const CkeRankPart *part = &member->series->parts[i];
        const Slot *slot = matched_slot(meter, member, i);
        steady += part->step != CKE_NONE;
        if (!slot || slot->is_unsteady)
            continue;
        double wait_ns = (double)wait_of(meter, member, i, slot);
        StepWait *step = step_wait_of(notes, part->step);
        step->ns += wait_ns - (double)slot->match.wait_ns / slot->match.ranks;
        step->parts++;
        judged++;
        waited_ns += wait_ns;
        opener = opener == CKE_NONE ? slot->match.last : opener;
        later_ns += slot->match.last == opener ? 0 : wait_ns;
        lasted_ns += (double)cke_part_ns(part);
        if (slot->match.last == member->rank)
            caused_ns = cke_saturating_add(caused_ns, slot->match.wait_ns);
    }
    /* Those that were judged stand for all of its steady ones. */
    double per_step = (double)steady / MAX(judged, 1) / rank->steps;
    own->steady_wait_ns += waited_ns * per_step;
    own->later_wait_ns += later_ns * per_step;
    own->steady_transfer_ns += (lasted_ns - waited_ns) * per_step;
    if (caused_ns > notes->most_caused_ns) {
        notes->most_caused_ns = caused_ns;
        own->own_group = meter->group;
        own->came_last = true;
    }
    if (!own->came_last && judged && meter->group->len > (own->own_group ? own->own_group->len : 1))
        own->own_group = meter->group;
}

static void count_match(CkeJobWaits *waits, const CkeMatch *match, bool by_sequence)
{
    CkeWaits *last = &waits->ranks[match->last];
    last->last_to_arrive += match->ranks > 1;
    last->made_others_wait_ns = cke_saturating_add(last->made_others_wait_ns, match->wait_ns);
    waits->matched++;
    waits->matched_by_order += !by_sequence;
    if (match->longest_wait_ns > waits->worst.longest_wait_ns)
        waits->worst = *match;
    if (waits->matches)
        g_array_append_val(waits->matches, *match);
}

/* A rank alone in its group has nobody to wait for only if its communicator has no other rank. */
static bool can_match(const Meter *meter)
{
    const CkeMember *first = cke_group_member(meter->group, 0);
    const CkeRank *rank = meter->ranks->pdata[first->rank];
    if (meter->group->len == 1)
        return first->series->ranks == 1 || rank->member.ranks == 1;
    for (guint i = 1; i < meter->group->len; i++) {
        uint32_t island = meter->clocks[cke_group_member(meter->group, i)->rank].island;
        if (island != meter->clocks[first->rank].island)
            return false;
    }
    return !first->is_doubtful && cke_group_is_collective(meter->group, meter->ranks->len);
}

static void measure_group(Meter *meter)
{
    const GArray *group = meter->group;
    const CkeSeries *reference = cke_group_reference(group);
    g_autofree Slot *slots = meter->slots = g_new0(Slot, reference->count);
    bool is_whole = can_match(meter);
    bool by_sequence = true;
    meter->error_ns = 0;
    for (guint i = 0; is_whole && i < group->len; i++) {
        const CkeMember *member = cke_group_member(group, i);
        gather(meter, member);
        by_sequence &= i == 0 || member->fitting.by_sequence;
        double error_ns = i == 0 ? 0 : measure_error(meter, member);
        meter->error_ns = MAX(meter->error_ns, error_ns);
    }
    for (uint32_t i = 0; i < reference->count; i++) {
        slots[i].match.series = reference;
        slots[i].match.part = &reference->parts[i];
        slots[i].is_matched =
            slots[i].present == group->len && is_possible(meter, &slots[i], by_sequence);
    }
    for (guint i = 0; i < group->len; i++)
        split(meter, cke_group_member(group, i));
    for (guint i = 0; i < group->len; i++)
        note_steady(meter, cke_group_member(group, i));
    for (uint32_t i = 0; i < reference->count; i++) {
        if (slots[i].is_matched)
            count_match(meter->waits, &slots[i].match, by_sequence);
    }
    meter->slots = NULL;
}

static void begin_rank(const CkeRank *rank, unsigned kept, CkeWaits *own, Notes *notes)
{
    own->unmatched = rank->pairs;
    own->part_waits = kept & CKE_KEEP_WAITS ? g_array_new(FALSE, FALSE, sizeof(CkePartWait)) : NULL;
    *notes = (Notes){.opening_ns = INT64_MAX,
                     .step_waits = g_array_new(FALSE, TRUE, sizeof(StepWait)),
                     .step_places = g_hash_table_new(NULL, NULL)};
    for (guint i = 0; i < rank->series->len; i++)
        notes->opening_ns = MIN(notes->opening_ns, cke_rank_series(rank, i)->parts->start_ns);
}

static void finish_rank(CkeWaits *own, Notes *notes)
{
    /* Ranks may cut their steps at different places, which leaves a part of one at each end. */
    const StepWait *all = (const StepWait *)notes->step_waits->data;
    g_autofree double *values = g_new(double, notes->step_waits->len);
    for (guint i = 0; i < notes->step_waits->len; i++)
        values[i] = all[i].parts;
    cke_median(values, notes->step_waits->len);
    double usual_parts = notes->step_waits->len ? values[notes->step_waits->len / 2] : 0;
    guint steps = 0;
    for (guint i = 0; i < notes->step_waits->len; i++) {
        if (all[i].parts >= usual_parts)
            values[steps++] = all[i].ns;
    }
    own->judged_steps = steps;
    double median_ns = cke_median(values, steps);
    for (guint i = 0; i < steps; i++)
        values[i] = fabs(values[i] - median_ns);
    /* A few values lie closer to their own median than to the true one. */
    own->scatter_ns =
        steps < 2 ? 0 : DEVIATIONS_PER_MEDIAN * cke_median(values, steps) * steps / (steps - 1);
    own->clock_error_ns = notes->error_pairs ? llround(notes->error_ns) : CKE_UNKNOWN;
    if (own->part_waits)
        cke_sort_by_start(own->part_waits->data, own->part_waits->len, sizeof(CkePartWait));
    g_array_unref(notes->step_waits);
    g_hash_table_unref(notes->step_places);
}

static int compare_matches(const void *first, const void *second)
{
    int64_t one = ((const CkeMatch *)first)->last_start_ns;
    int64_t other = ((const CkeMatch *)second)->last_start_ns;
    return (one > other) - (one < other);
}

CkeJobWaits cke_waits_measure(const GPtrArray *ranks, const GPtrArray *groups,
                              const CkeClock *clocks, unsigned kept)
{
    CkeJobWaits waits = {.ranks = g_new0(CkeWaits, ranks->len)};
    waits.matches = kept & CKE_KEEP_MATCHES ? g_array_new(FALSE, FALSE, sizeof(CkeMatch)) : NULL;
    g_autofree Notes *notes = g_new(Notes, ranks->len);
    for (guint i = 0; i < ranks->len; i++)
        begin_rank(ranks->pdata[i], kept, &waits.ranks[i], &notes[i]);
    for (guint i = 0; i < groups->len; i++)
        measure_group(&(Meter){ranks, clocks, &waits, notes, groups->pdata[i]});
    for (guint i = 0; i < ranks->len; i++)
        finish_rank(&waits.ranks[i], &notes[i]);
    if (waits.matches)
        g_array_sort(waits.matches, compare_matches);
    return waits;
}

void cke_waits_clear(CkeJobWaits *waits, unsigned rank_count)
{
    for (unsigned i = 0; waits->ranks && i < rank_count; i++)
        g_clear_pointer(&waits->ranks[i].part_waits, g_array_unref);
    g_clear_pointer(&waits->matches, g_array_unref);
    g_clear_pointer(&waits->ranks, g_free);
}
