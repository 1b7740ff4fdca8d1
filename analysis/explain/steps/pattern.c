/* Finds steps as a pattern that repeats in the order of launches.
 *
 * An operation's token is its name and its queue, so that a loop over streams is not taken for a
 * loop over steps. A delimiter is a token at which the order is cut into pieces: wherever it
 * occurs, or only after a wait of its thread, or only after another thread woke that one. In `load
 * a b load a b`, `load` gives two equal pieces. The delimiter whose pieces are alike, are long and
 * hold most of the work wins. */
#include "analysis/explain/steps/pattern.h"

#include <stdlib.h>

enum {
    /* Each try costs a pass over the operations. Tokens that occur equally often count as one. */
    MOST_TRIES = 48,
};

/* Between cuts that are otherwise equal, the later of these wins. */
typedef enum {
    MARK_ANY,
    MARK_WAKING,
    MARK_WAIT,
    MARK_COUNT,
} Mark;

typedef enum {
    UNLIKE,
    UNEVEN,
    SAME,
} Likeness;

typedef struct {
    uint32_t token;
    Mark mark;
    uint32_t count;
    uint32_t first;
    uint32_t last;
} Delimiter;

typedef struct {
    Delimiter delimiter;
    GArray *cuts;
    double cover;            /* the share of the work in pieces that are like a neighbour */
    bool even;               /* nearly all of those are the same size as one */
    bool waits;              /* the host waits about once for each piece, or more */
    uint32_t unmarked_start; /* of one more piece before the first cut, or CKE_NONE */
} Loop;

typedef struct {
    const CkeLaunches *launches;
    uint32_t *tokens; /* for each place */
    uint8_t *marks;   /* a bit for each Mark */
    bool with_waking; /* MARK_WAKING is set */
    uint32_t token_count;
    uint32_t wait_count;
    double *work;        /* the share before each place: half by kernels, half by running time */
    uint32_t *counts[2]; /* for each token; all zero between comparisons */
} Sequence;

static void read_tokens(Sequence *sequence, CkeTokenKind detail)
{
    const CkeLaunches *launches = sequence->launches;
    const CkeTrace *trace = launches->facts->trace;
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    uint32_t waits = 0;
    bool with_queues = detail >= CKE_BY_QUEUE;
    for (uint32_t i = 0; i < launches->count; i++) {
        const CkeOperation *operation = &trace->operations[launches->order[i]];
        const CkeShape *shape = &trace->shapes[operation->shape];
        /* The driver picks the streams of a graph's nodes. */
        uint64_t queue = with_queues && !(shape->flags & CKE_SHAPE_IN_GRAPH) ? operation->queue : 0;
        uint64_t thread = detail == CKE_BY_THREAD ? cke_launches_thread(launches, i) : 0;
        gpointer key = GSIZE_TO_POINTER(
            (thread * trace->queue_count + queue) * trace->string_count + shape->name);
        guint token = GPOINTER_TO_UINT(g_hash_table_lookup(known, key));
        if (!token) {
            token = g_hash_table_size(known) + 1;
            g_hash_table_insert(known, key, GUINT_TO_POINTER(token));
        }
        const CkeRun *run = &launches->facts->runs[launches->order[i]];
        waits += run->after_wait;
        sequence->tokens[i] = token - 1;
        bool within_launch = i > 0 && operation->call != CKE_NONE &&
                             operation->call == trace->operations[launches->order[i - 1]].call;
        sequence->marks[i] = (with_queues && !within_launch) << MARK_ANY |
                             (run->after_waking && sequence->with_waking) << MARK_WAKING |
                             run->after_wait << MARK_WAIT;
    }
    sequence->wait_count = waits;
    sequence->token_count = g_hash_table_size(known);
}

static void weigh(Sequence *sequence)
{
    const CkeLaunches *launches = sequence->launches;
    const CkeOperation *operations = launches->facts->trace->operations;
    double kernels = 0;
    double running_ns = 0;
    for (uint32_t i = 0; i < launches->count; i++) {
        const CkeOperation *operation = &operations[launches->order[i]];
        kernels += operation->kind == CKE_KIND_KERNEL;
        running_ns += (double)(operation->end_ns - operation->start_ns + 1);
    }
    sequence->work[0] = 0;
    for (uint32_t i = 0; i < launches->count; i++) {
        const CkeOperation *operation = &operations[launches->order[i]];
        double by_time = (double)(operation->end_ns - operation->start_ns + 1) / running_ns;
        double by_count = kernels > 0 ? (operation->kind == CKE_KIND_KERNEL) / kernels : by_time;
        sequence->work[i + 1] = sequence->work[i] + (by_time + by_count) / 2;
    }
}

/* Compares the two pieces between three cuts. A server's steps differ in size, so where waits end
 * the pieces, it is enough that one contains the other. */
static Likeness compare_pieces(const Sequence *sequence, const uint32_t *cuts, Mark mark)
{
    const double lengths[] = {cuts[1] - cuts[0], cuts[2] - cuts[1]};
    if (mark != MARK_WAIT && MIN(lengths[0], lengths[1]) == 1)
        return UNLIKE;
    for (uint32_t i = cuts[0]; i < cuts[2]; i++)
        sequence->counts[i >= cuts[1]][sequence->tokens[i]]++;
    double common = 0;
    for (uint32_t i = cuts[0]; i < cuts[2]; i++) {
        uint32_t *first = &sequence->counts[0][sequence->tokens[i]];
        uint32_t *second = &sequence->counts[1][sequence->tokens[i]];
        common += MIN(*first, *second);
        *first = *second = 0;
    }
    const double nearly = 1 - CKE_STEP_DIFFERENCE;
    if (common >= MAX(lengths[0], lengths[1]) * nearly)
        return SAME;
    return mark == MARK_WAIT && common >= MIN(lengths[0], lengths[1]) * nearly ? UNEVEN : UNLIKE;
}

/* Threads that are woken together launch in any order, so the cut goes before all of them. */
static uint32_t before_waking(const CkeLaunches *launches, uint32_t place, uint32_t earliest)
{
    const CkeTrace *trace = launches->facts->trace;
    uint32_t waker = launches->facts->calls[trace->operations[launches->order[place]].call].waker;
    for (; waker != CKE_NONE && place > earliest; place--) {
        uint32_t call = trace->operations[launches->order[place - 1]].call;
        if (call == CKE_NONE || trace->calls[call].start_ns < trace->calls[waker].end_ns)
            break;
    }
    return place;
}

static uint32_t common_divisor(uint32_t first, uint32_t second)
{
    return second ? common_divisor(second, first % second) : first;
}

/* The thread that comes last to a barrier does not sleep, so that cut is missed, and some pieces
 * are whole multiples of a step. This puts the missing cuts back. */
static GArray *restore_missed(GArray *cuts)
{
    const uint32_t *at = (const uint32_t *)cuts->data;
    uint32_t shortest = UINT32_MAX;
    uint32_t unit = 0;
    for (guint i = 0; i + 2 < cuts->len; i++) {
        shortest = MIN(shortest, at[i + 1] - at[i]);
        unit = common_divisor(unit, at[i + 1] - at[i]);
    }
    if (unit < 2 || unit * CKE_DOMINANCE < shortest)
        return cuts;
    uint32_t first = at[0] % unit;
    uint32_t end = at[cuts->len - 1];
    g_array_set_size(cuts, 0);
    for (uint32_t place = first; place < end; place += unit)
        g_array_append_val(cuts, place);
    return g_array_append_val(cuts, end);
}

static GArray *cut(const Sequence *sequence, Delimiter delimiter)
{
    GArray *cuts = g_array_sized_new(FALSE, FALSE, sizeof(uint32_t), delimiter.count + 1);
    uint32_t end = MIN(delimiter.last + 1, sequence->launches->count);
    for (uint32_t i = delimiter.first, earliest = 0; i < end; i++) {
        if (sequence->tokens[i] != delimiter.token || !(sequence->marks[i] & 1 << delimiter.mark))
            continue;
        uint32_t place =
            delimiter.mark == MARK_WAKING ? before_waking(sequence->launches, i, earliest) : i;
        g_array_append_val(cuts, place);
        earliest = i + 1;
    }
    g_array_append_val(cuts, sequence->launches->count);
    return delimiter.mark == MARK_WAKING ? restore_missed(cuts) : cuts;
}

typedef struct {
    uint32_t begin;
    uint32_t end;
    double lead; /* of the work in pieces that are like a neighbour, over the rest */
    double covers[SAME + 1];
    double largest; /* piece, by its work */
} Run;

/* No wait need come before a loop, so its first step may lack the mark that the others begin with.
 */
static uint32_t find_unmarked_start(const Sequence *sequence, const Loop *loop)
{
    const uint32_t *cuts = (const uint32_t *)loop->cuts->data;
    if (loop->delimiter.mark != MARK_WAIT || loop->cuts->len < 2 || cuts[1] - cuts[0] > cuts[0])
        return CKE_NONE;
    uint32_t pieces[] = {cuts[0] - (cuts[1] - cuts[0]), cuts[0], cuts[1]};
    bool is_alike = sequence->tokens[pieces[0]] == loop->delimiter.token &&
                    compare_pieces(sequence, pieces, MARK_WAIT) == SAME;
    return is_alike ? pieces[0] : CKE_NONE;
}

/* The loop is the run of pieces in which those like a neighbour outweigh the others by most. */
static Loop try_delimiter(const Sequence *sequence, Delimiter delimiter)
{
    Loop loop = {.delimiter = delimiter, .cuts = cut(sequence, delimiter)};
    const uint32_t *cuts = (const uint32_t *)loop.cuts->data;
    Run run = {0};
    Run best = {0};
    Likeness to_last = UNLIKE;
    for (uint32_t i = 0; i + 1 < loop.cuts->len; i++) {
        Likeness to_next =
            i + 2 < loop.cuts->len ? compare_pieces(sequence, &cuts[i], delimiter.mark) : UNLIKE;
        double work = sequence->work[cuts[i + 1]] - sequence->work[cuts[i]];
        if (run.lead <= 0)
            run = (Run){.begin = i};
        run.end = i + 1;
        run.lead += to_last || to_next ? work : -work;
        run.covers[MAX(to_last, to_next)] += work;
        run.largest = MAX(run.largest, work);
        if (run.lead > best.lead)
            best = run;
        to_last = to_next;
    }
    loop.cover =
        best.end - best.begin >= CKE_FEWEST_STEPS ? best.covers[UNEVEN] + best.covers[SAME] : 0;
    if (best.largest > loop.cover * CKE_MOST_SHARE)
        loop.cover = 0;
    loop.waits = sequence->wait_count + 1 >= best.end - best.begin;
    loop.even = best.covers[UNEVEN] < loop.cover * CKE_COVER_TOLERANCE;
    /* Among even steps, a smaller piece at either end is only part of one. */
    while (loop.even && best.end - best.begin > 2 &&
           compare_pieces(sequence, &cuts[best.end - 2], delimiter.mark) != SAME)
        best.end--;
    while (loop.even && best.end - best.begin > 2 &&
           compare_pieces(sequence, &cuts[best.begin], delimiter.mark) != SAME)
        best.begin++;
    g_array_remove_range(g_array_set_size(loop.cuts, best.end + 1), 0, best.begin);
    loop.unmarked_start = find_unmarked_start(sequence, &loop);
    return loop;
}

static int compare_delimiters(const void *first, const void *second)
{
    const Delimiter *one = first;
    const Delimiter *other = second;
    if (one->count != other->count)
        return one->count < other->count ? -1 : 1;
    if (one->mark != other->mark)
        return one->mark > other->mark ? -1 : 1;
    return one->first < other->first ? -1 : 1;
}

/* Those that could cut most of the work into steps, the longest pieces first. */
static GArray *find_delimiters(const Sequence *sequence)
{
    size_t count = (size_t)sequence->token_count * MARK_COUNT;
    g_autofree Delimiter *all = g_new0(Delimiter, count);
    for (uint32_t i = 0; i < sequence->launches->count; i++) {
        for (Mark mark = 0; mark < MARK_COUNT; mark++) {
            Delimiter *delimiter = &all[(size_t)sequence->tokens[i] * MARK_COUNT + mark];
            if (sequence->marks[i] & 1 << mark)
                *delimiter = (Delimiter){sequence->tokens[i], mark, delimiter->count + 1,
                                         delimiter->count ? delimiter->first : i, i};
        }
    }
    GArray *delimiters = g_array_new(FALSE, FALSE, sizeof(Delimiter));
    for (size_t i = 0; i < count; i++) {
        double between = sequence->work[all[i].last] - sequence->work[all[i].first];
        if (all[i].count >= CKE_FEWEST_STEPS &&
            between * all[i].count / (all[i].count - 1) > CKE_MOST_SHARE)
            g_array_append_val(delimiters, all[i]);
    }
    g_array_sort(delimiters, compare_delimiters);
    return delimiters;
}

static double piece_length(const Loop *loop)
{
    const uint32_t *cuts = (const uint32_t *)loop->cuts->data;
    return (double)(cuts[loop->cuts->len - 1] - cuts[0]) / (loop->cuts->len - 1);
}

/* `later` was tried after `best`, so its delimiter cuts more often. */
static bool beats(const Loop *later, const Loop *best)
{
    const double equal = 1 - CKE_COVER_TOLERANCE;
    if (later->cover <= CKE_MOST_SHARE || later->cover < best->cover * equal)
        return false;
    if (best->cover < later->cover * equal)
        return true;
    /* Uneven pieces may be several steps each, cut at something that only some steps do. */
    if (!best->even && later->waits)
        return later->cover >= best->cover;
    if (piece_length(later) < piece_length(best) * equal)
        return false;
    /* A wait in the middle of each step cuts one piece more, but the loop does not begin there. */
    if (best->unmarked_start < g_array_index(later->cuts, uint32_t, 0))
        return false;
    return later->delimiter.mark != best->delimiter.mark
               ? later->delimiter.mark > best->delimiter.mark
               : later->cover > best->cover;
}

static GArray *find_loop(Sequence *sequence, CkeTokenKind detail)
{
    read_tokens(sequence, detail);
    g_autofree uint32_t *counts = g_new0(uint32_t, 2 * (size_t)sequence->token_count);
    sequence->counts[0] = counts;
    sequence->counts[1] = counts + sequence->token_count;
    g_autoptr(GArray) delimiters = find_delimiters(sequence);

    const double equal = 1 - CKE_COVER_TOLERANCE;
    Loop best = {.cuts = g_array_new(FALSE, FALSE, sizeof(uint32_t)), .unmarked_start = CKE_NONE};
    uint32_t tries[MARK_COUNT] = {0};
    for (guint i = 0; i < delimiters->len; i++) {
        const Delimiter *delimiter = &g_array_index(delimiters, Delimiter, i);
        if (best.even && best.cover >= equal && delimiter->count * equal > best.cuts->len)
            break;
        if ((i > 0 && delimiter->count == delimiter[-1].count &&
             delimiter->mark == delimiter[-1].mark) ||
            tries[delimiter->mark]++ >= MOST_TRIES)
            continue;
        Loop loop = try_delimiter(sequence, *delimiter);
        bool better = beats(&loop, &best);
        g_array_unref(better ? best.cuts : loop.cuts);
        if (better)
            best = loop;
    }
    return best.cuts;
}

GArray *cke_pattern_cut(const CkeLaunches *launches, CkeTokenKind detail, bool with_waking)
{
    g_autofree uint32_t *tokens = g_new(uint32_t, launches->count);
    g_autofree uint8_t *marks = g_new(uint8_t, launches->count);
    g_autofree double *work = g_new(double, launches->count + 1);
    Sequence sequence = {.launches = launches,
                         .tokens = tokens,
                         .marks = marks,
                         .with_waking = with_waking,
                         .work = work};
    weigh(&sequence);
    return find_loop(&sequence, detail);
}
