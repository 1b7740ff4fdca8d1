#include "analysis/ranks/pairing.h"

#include <stdlib.h>

enum {
    SAMPLES = 17,
    FEWEST_FOR_DRIFT = 6,
    /* Another shift must pair this many, and this fraction of the shorter series, */
    FEWEST_SHIFTED = 4,
    LEAST_SHIFTED_FRACTION = 8,
    /* and fit this many times as well. */
    CLEARLY_BETTER = 3,
};

/* Clocks that nothing disciplines run apart by up to 100 parts in a million each. */
#define MOST_DRIFT 200e-6
/* No other shift is looked for once one fits this well: ends scatter by as much anyway. */
#define PERFECT_NS 6e3

static const CkeFitting no_fit = {.roughness_ns = INFINITY};

typedef struct {
    const CkeRankPart *theirs;
    const CkeRankPart *ours;
} Pair;

static int compare_values(const void *first, const void *second)
{
    double one = *(const double *)first;
    double other = *(const double *)second;
    return (one > other) - (one < other);
}

double cke_median(double *values, size_t count)
{
    if (count == 0)
        return 0;
    qsort(values, count, sizeof *values, compare_values);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

static bool kinds_agree(Pair pair)
{
    return pair.theirs->kind == pair.ours->kind || pair.theirs->kind == CKE_COLLECTIVE_UNKNOWN ||
           pair.ours->kind == CKE_COLLECTIVE_UNKNOWN;
}

static double offset_of(Pair pair)
{
    return (double)(pair.theirs->end_ns - pair.ours->end_ns);
}

static double transfer_of(Pair pair)
{
    return (double)MIN(cke_part_ns(pair.theirs), cke_part_ns(pair.ours));
}

/* The larger of two medians: how much the offset jumps from pair to pair, and how far it strays. */
static double measure_roughness(const Pair *pairs, uint32_t count)
{
    double times[SAMPLES];
    double offsets[SAMPLES];
    double values[SAMPLES];
    for (uint32_t i = 0; i < count; i++) {
        times[i] = (double)(pairs[i].ours->end_ns - pairs->ours->end_ns);
        offsets[i] = offset_of(pairs[i]);
        if (i > 0)
            values[i - 1] = (offsets[i] - offsets[i - 1]) / MAX(times[i] - times[i - 1], 1);
    }
    double drift = count < FEWEST_FOR_DRIFT ? 0 : cke_median(values, count - 1);
    for (uint32_t i = 0; i < count; i++)
        values[i] = offsets[i] -= CLAMP(drift, -MOST_DRIFT, MOST_DRIFT) * times[i];
    double middle_ns = cke_median(values, count);
    for (uint32_t i = 0; i < count; i++)
        values[i] = fabs(offsets[i] - middle_ns);
    double stray_ns = cke_median(values, count);
    for (uint32_t i = 1; i < count; i++)
        values[i - 1] = fabs(offsets[i] - offsets[i - 1]);
    /* Where a lost kernel has put nearly half out of step, the lower middle value is still true. */
    double jump_ns = cke_median(values, count - 1);
    return fmax(stray_ns, count < FEWEST_FOR_DRIFT ? jump_ns : values[(count - 2) / 2]);
}

static CkeFitting judge(const CkeSeries *series, const Pair *pairs, uint32_t count)
{
    CkeFitting fitting = {.roughness_ns = measure_roughness(pairs, count), .evidence = count};
    double values[SAMPLES];
    for (uint32_t i = 0; i < count; i++)
        values[i] = transfer_of(pairs[i]);
    fitting.transfer_ns = cke_median(values, count);
    for (uint32_t i = 0; i < count; i++)
        values[i] = fabs((double)(cke_part_ns(pairs[i].theirs) - cke_part_ns(pairs[i].ours)));
    fitting.spread_ns = cke_median(values, count);
    for (uint32_t i = 0; i < count; i++)
        values[i] = offset_of(pairs[i]);
    cke_median(values, count);
    fitting.offset_ns = values[count / 2];
    for (uint32_t i = 0; i < count; i++) {
        if (offset_of(pairs[i]) == fitting.offset_ns)
            fitting.anchor = (uint32_t)(pairs[i].ours - series->parts);
    }
    return fitting;
}

/* The place of sample `i` of `samples`, spread evenly over `count`. */
static int64_t spread(int64_t i, int64_t samples, int64_t count)
{
    return samples > 1 ? i * (count - 1) / (samples - 1) : 0;
}

/* A lost kernel puts the rest out of step, so up to half of the samples may differ in kind. */
static CkeFitting try_shift(const CkeSeries *reference, const CkeSeries *series, int64_t shift)
{
    int64_t first = MAX(-shift, 0);
    int64_t shared = MIN(series->count, reference->count - shift) - first;
    int64_t samples = MIN(shared, SAMPLES);
    Pair pairs[SAMPLES];
    uint32_t count = 0;
    for (int64_t i = 0; i < samples; i++) {
        int64_t place = first + spread(i, samples, shared);
        pairs[count] = (Pair){&reference->parts[place + shift], &series->parts[place]};
        count += kinds_agree(pairs[count]);
    }
    if (count == 0 || 2 * count <= samples)
        return no_fit;
    CkeFitting fitting = judge(series, pairs, count);
    fitting.shift = shift;
    return fitting;
}

static bool is_numbered(const CkeSeries *series)
{
    for (uint32_t i = 0; i < series->count; i++) {
        if (series->parts[i].sequence == CKE_NONE ||
            (i > 0 && series->parts[i].sequence <= series->parts[i - 1].sequence))
            return false;
    }
    return *series->communicator;
}

static uint32_t *pair_by_sequence(const CkeSeries *reference, const CkeSeries *series)
{
    uint32_t *places = g_new(uint32_t, series->count);
    for (uint32_t i = 0, j = 0; i < series->count; i++) {
        while (j + 1 < reference->count && reference->parts[j].sequence < series->parts[i].sequence)
            j++;
        bool is_same = reference->parts[j].sequence == series->parts[i].sequence &&
                       kinds_agree((Pair){&reference->parts[j], &series->parts[i]});
        places[i] = is_same ? j : CKE_NONE;
    }
    return places;
}

static CkeFitting try_sequence(const CkeSeries *reference, const CkeSeries *series)
{
    g_autofree uint32_t *places = pair_by_sequence(reference, series);
    g_autofree Pair *all = g_new(Pair, series->count);
    uint32_t shared = 0;
    for (uint32_t i = 0; i < series->count; i++) {
        if (places[i] != CKE_NONE)
            all[shared++] = (Pair){&reference->parts[places[i]], &series->parts[i]};
    }
    Pair pairs[SAMPLES];
    uint32_t count = MIN(shared, SAMPLES);
    for (uint32_t i = 0; i < count; i++)
        pairs[i] = all[spread(i, count, shared)];
    CkeFitting fitting = count > 0 ? judge(series, pairs, count) : no_fit;
    fitting.by_sequence = true;
    return fitting;
}

/* The first part of the step or of a later one. Parts before the first step have no label. */
static int64_t find_label(const CkeSeries *series, uint32_t label)
{
    uint32_t low = 0;
    for (uint32_t high = series->count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (series->parts[middle].label == CKE_NONE || series->parts[middle].label < label)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

CkeFitting cke_pairing_try(const CkeSeries *reference, const CkeSeries *series)
{
    if (reference->communicator == series->communicator && is_numbered(reference) &&
        is_numbered(series))
        return try_sequence(reference, series);
    /* The last step that both have is the one whose beginning neither has lost. */
    uint32_t theirs = reference->parts[reference->count - 1].label;
    uint32_t ours = series->parts[series->count - 1].label;
    if (theirs == CKE_NONE || ours == CKE_NONE)
        return try_shift(reference, series, 0);
    uint32_t label = MIN(theirs, ours);
    int64_t their_first = find_label(reference, label);
    int64_t our_first = find_label(series, label);
    bool both_have = their_first < reference->count && our_first < series->count &&
                     reference->parts[their_first].label == series->parts[our_first].label;
    return both_have ? try_shift(reference, series, their_first - our_first) : no_fit;
}

CkeFitting cke_pairing_search(const CkeSeries *reference, const CkeSeries *series, CkeFitting tried)
{
    if (tried.by_sequence || (tried.roughness_ns <= PERFECT_NS && tried.evidence >= FEWEST_SHIFTED))
        return tried;
    int64_t shorter = MIN(reference->count, series->count);
    int64_t fewest = MAX(shorter / LEAST_SHIFTED_FRACTION, FEWEST_SHIFTED);
    CkeFitting best = tried;
    double to_beat_ns = tried.evidence < 2 ? INFINITY : tried.roughness_ns / CLEARLY_BETTER;
    /* Of shifts that fit equally well, the smallest wins. */
    for (int64_t turn = 0; turn <= 2 * (int64_t)MAX(reference->count, series->count); turn++) {
        int64_t shift = turn % 2 ? -(turn + 1) / 2 : turn / 2;
        int64_t paired = MIN(series->count, reference->count - shift) - MAX(-shift, 0);
        if (paired < fewest)
            continue;
        CkeFitting fitting = try_shift(reference, series, shift);
        /* Among many shifts, one that pairs only a few may fit by chance. */
        double doubt_ns = MAX(fitting.roughness_ns, PERFECT_NS / CLEARLY_BETTER) *
                          sqrt((double)SAMPLES / MAX(fitting.evidence, 1)) * (double)shorter /
                          (double)paired;
        if (doubt_ns < to_beat_ns) {
            best = fitting;
            to_beat_ns = doubt_ns;
        }
    }
    return best;
}

typedef struct {
    const CkeSeries *reference;
    const CkeSeries *series;
    double offset_ns; /* it follows the clocks as they drift */
    double tolerance_ns;
} Walk;

static bool has_pair(const Walk *walk, int64_t theirs, int64_t ours)
{
    return theirs >= 0 && theirs < walk->reference->count && ours >= 0 &&
           ours < walk->series->count;
}

static bool end_together(const Walk *walk, int64_t theirs, int64_t ours)
{
    if (!has_pair(walk, theirs, ours))
        return false;
    Pair pair = {&walk->reference->parts[theirs], &walk->series->parts[ours]};
    return kinds_agree(pair) && fabs(offset_of(pair) - walk->offset_ns) <= walk->tolerance_ns;
}

/* Goes through both in step, and passes over a part that the other has lost. */
static void walk_from(Walk walk, int64_t theirs, int64_t ours, int direction, uint32_t *places)
{
    for (; has_pair(&walk, theirs, ours); theirs += direction, ours += direction) {
        if (!end_together(&walk, theirs, ours) && end_together(&walk, theirs + direction, ours))
            theirs += direction;
        if (!end_together(&walk, theirs, ours) && end_together(&walk, theirs, ours + direction))
            ours += direction;
        Pair pair = {&walk.reference->parts[theirs], &walk.series->parts[ours]};
        if (!kinds_agree(pair))
            continue;
        places[ours] = (uint32_t)theirs;
        double change_ns = offset_of(pair) - walk.offset_ns;
        walk.offset_ns += CLAMP(change_ns, -walk.tolerance_ns, walk.tolerance_ns) / 2;
    }
}

uint32_t *cke_pairing_make(const CkeSeries *reference, const CkeSeries *series, CkeFitting fitting)
{
    if (fitting.by_sequence)
        return pair_by_sequence(reference, series);
    uint32_t *places = g_new(uint32_t, series->count);
    for (uint32_t i = 0; i < series->count; i++)
        places[i] = CKE_NONE;
    Walk walk = {reference, series, fitting.offset_ns,
                 MAX(CKE_END_TOLERANCE_NS, CLEARLY_BETTER * fitting.roughness_ns)};
    for (int direction = -1; fitting.evidence > 0 && direction <= 1; direction += 2)
        walk_from(walk, fitting.anchor + fitting.shift, fitting.anchor, direction, places);
    return places;
}
