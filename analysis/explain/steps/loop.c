#include "analysis/explain/steps/loop.h"

#include "analysis/range_names.h"
#include "schema/names.h"
#include "schema/sort.h"

enum {
    /* Fewer kernels than this after a loop are its clean-up. */
    FEWEST_IN_A_PHASE = 3,
};

static const CkeOperation *operation_at(const CkeLaunches *launches, uint32_t place)
{
    return &launches->facts->trace->operations[launches->order[place]];
}

static CkeStep *step_at(const GArray *steps, guint index)
{
    return &g_array_index(steps, CkeStep, index);
}

static CkeBreaks breaks_of(const CkeLaunches *launches)
{
    const CkeFacts *facts = launches->facts;
    return cke_breaks_of(facts->trace, cke_facts_device_of(facts, launches->order[0]));
}

static int64_t duration_ns(CkeBreaks breaks, const GArray *steps)
{
    return steps->len ? cke_breaks_recorded_ns(
                            breaks, (CkeInterval){step_at(steps, 0)->time.start_ns,
                                                  step_at(steps, steps->len - 1)->time.end_ns})
                      : 0;
}

/* Sets the steps' times. A step that follows another begins where that one ends. After other work,
 * none or a break, it begins no sooner than its first launch. Where `joins`, a step that ends
 * before the work ahead of it does becomes part of the step before. */
static GArray *time_steps(const CkeLaunches *launches, GArray *steps, bool joins)
{
    uint32_t device = cke_facts_device_of(launches->facts, launches->order[0]);
    int64_t ended_ns = launches->facts->devices[device].span.start_ns;
    guint kept = 0;
    for (uint32_t i = 0, place = 0; i < steps->len; i++) {
        CkeStep step = *step_at(steps, i);
        bool follows = kept && place == step.begin;
        for (; place < step.begin; place++)
            ended_ns = MAX(ended_ns, operation_at(launches, place)->end_ns);
        int64_t first_ns = cke_facts_first_ns(launches->facts, launches->order[place]);
        follows &= first_ns <= ended_ns;
        ended_ns = MAX(ended_ns, first_ns);
        if (!follows)
            ended_ns =
                MAX(ended_ns, MIN(step.time.start_ns, operation_at(launches, place)->start_ns));
        step.time.start_ns = ended_ns;
        for (; place < step.end; place++)
            ended_ns = MAX(ended_ns, operation_at(launches, place)->end_ns);
        step.time.end_ns = ended_ns;
        if (joins && follows && !cke_length_ns(step.time))
            step_at(steps, kept - 1)->end = step.end;
        else
            *step_at(steps, kept++) = step;
    }
    return g_array_set_size(steps, kept);
}

static GArray *repeat_within(const CkeLaunches *launches, uint32_t begin, uint32_t end)
{
    GArray *steps = cke_cuts_by_repetition(
        &(CkeLaunches){launches->facts, launches->order + begin, end - begin});
    for (guint i = 0; i < steps->len; i++) {
        step_at(steps, i)->begin += begin;
        step_at(steps, i)->end += begin;
    }
    return time_steps(launches, steps, true);
}

/* The loop with most work may be a short first phase, such as filling arrays. If more time goes to
 * what follows, the loop is looked for there; without one there, the program has no steps. */
static GArray *find_repetition(const CkeLaunches *launches, CkeStep within)
{
    g_autoptr(GArray) first = repeat_within(launches, within.begin, within.end);
    if (!first->len)
        return g_steal_pointer(&first);
    const CkeStep *last = step_at(first, first->len - 1);
    uint32_t kernels = 0;
    CkeInterval tail = {last->time.end_ns, last->time.end_ns};
    for (uint32_t i = last->end; i < within.end; i++) {
        kernels += operation_at(launches, i)->kind == CKE_KIND_KERNEL;
        tail.end_ns = MAX(tail.end_ns, operation_at(launches, i)->end_ns);
    }
    CkeBreaks breaks = breaks_of(launches);
    if (kernels < FEWEST_IN_A_PHASE ||
        cke_breaks_recorded_ns(breaks, tail) <= duration_ns(breaks, first))
        return g_steal_pointer(&first);
    g_autoptr(GArray) second = repeat_within(launches, last->end, within.end);
    bool shorter = second->len && duration_ns(breaks, second) < duration_ns(breaks, first);
    return shorter ? g_steal_pointer(&first) : g_steal_pointer(&second);
}

static bool loads_code(const CkeLaunches *launches, const CkeStep *step)
{
    for (uint32_t i = step->begin; i < step->end; i++) {
        if (launches->facts->runs[launches->order[i]].after_loading ||
            launches->facts->waits[launches->order[i]].cause == CKE_CAUSE_LAZY_LOAD)
            return true;
    }
    return false;
}

uint32_t cke_loop_median(const CkeStep *steps, uint32_t count)
{
    g_autofree struct {
        int64_t ns;
        uint32_t place;
    } *lengths = g_malloc_n(count, sizeof *lengths);
    for (uint32_t i = 0; i < count; i++) {
        lengths[i].ns = cke_length_ns(steps[i].time);
        lengths[i].place = i;
    }
    cke_sort_by_start(lengths, count, sizeof *lengths);
    return lengths[(count - 1) / 2].place;
}

/* The first steps load code and grow pools. Loading that goes on is steady work. */
static uint32_t count_warm_ups(const CkeLaunches *launches, const GArray *all, bool first_is_cut)
{
    const CkeStep *steps = (const CkeStep *)all->data;
    uint32_t half = all->len / 2;
    uint32_t warm_ups = first_is_cut && all->len > 1;
    uint32_t loaded = 0;
    uint32_t loading = 0;
    for (uint32_t i = 0; i < all->len; i++) {
        bool loads = loads_code(launches, &steps[i]);
        loading += loads;
        loaded = loads && i < half ? i + 1 : loaded;
    }
    if (loading <= half)
        warm_ups = MAX(warm_ups, loaded);
    int64_t median_ns = cke_length_ns(steps[cke_loop_median(steps, all->len)].time);
    while (warm_ups < half && cke_length_ns(steps[warm_ups].time) > median_ns * CKE_WARM_UP_FACTOR)
        warm_ups++;
    return warm_ups;
}

/* A profile may stop just after a step has begun. */
static void drop_stub(GArray *all)
{
    const CkeStep *steps = (const CkeStep *)all->data;
    uint32_t shortest = UINT32_MAX;
    for (uint32_t i = 0; i + 1 < all->len; i++)
        shortest = MIN(shortest, steps[i].end - steps[i].begin);
    if (all->len > 1 &&
        (steps[all->len - 1].end - steps[all->len - 1].begin) * CKE_DOMINANCE < shortest)
        g_array_set_size(all, all->len - 1);
}

/* A recording may also end so late in a step that it still passes for one. */
static void drop_cut_short(GArray *all)
{
    if (all->len <= FEWEST_IN_A_PHASE)
        return;
    const CkeStep *last = step_at(all, all->len - 1);
    for (const CkeStep *step = step_at(all, 1); step < last; step++) {
        if (step->end - step->begin != last[-1].end - last[-1].begin ||
            step->end - step->begin <= last->end - last->begin ||
            (double)cke_length_ns(step->time) * (1 - CKE_STEP_DIFFERENCE) <
                (double)cke_length_ns(last->time))
            return;
    }
    g_array_set_size(all, all->len - 1);
}

/* A step may lack what the host did before its first launch, if nothing was recorded before it. */
static bool may_lack_its_start(const CkeStep *step)
{
    return !step->range ||
           step->time.start_ns - step->range->start_ns > cke_length_ns(step->time) * CKE_LEAST_GAIN;
}

/* A capture may begin and end anywhere. Keeps the steps that are whole, or alone in their capture.
 */
static void drop_broken(const CkeLaunches *launches, GArray *all)
{
    CkeBreaks breaks = breaks_of(launches);
    if (breaks.count == 0 && launches->facts->trace->capture_count == 0)
        return;
    g_autoptr(GArray) found = g_array_copy(all);
    g_array_set_size(all, 0);
    for (guint i = 0; i < found->len; i++) {
        const CkeStep *step = step_at(found, i);
        uint32_t part = cke_breaks_before(breaks, step->time.start_ns);
        bool is_first = i == 0 || cke_breaks_before(breaks, step[-1].time.start_ns) < part;
        bool is_last =
            i + 1 == found->len || cke_breaks_before(breaks, step[1].time.start_ns) > part;
        bool lacks_start =
            is_first && !is_last &&
            step->time.start_ns == cke_breaks_resumed_ns(breaks, step->time.start_ns, INT64_MIN) &&
            may_lack_its_start(step);
        bool lacks_end =
            is_last && !is_first && step->end - step->begin < step[-1].end - step[-1].begin;
        if (!lacks_start && !lacks_end && !cke_breaks_divide(breaks, step->time))
            g_array_append_vals(all, step, 1);
    }
}

/* A wait for results, as opposed to one for an upload or for another device. */
static bool waits_for_results(const CkeFacts *facts, uint32_t call, uint32_t device)
{
    const CkeCallFacts *known = &facts->calls[call];
    if (known->awaited == CKE_NONE)
        return false;
    uint32_t last = cke_facts_awaited_operation(facts, call);
    bool for_operation = last != CKE_NONE;
    if (for_operation && cke_facts_device_of(facts, last) != device)
        return false;
    bool for_upload = for_operation && facts->trace->operations[last].kind == CKE_KIND_H2D;
    return known->hold == CKE_CAUSE_HOST_SYNC ||
           (!for_upload &&
            (known->hold == CKE_CAUSE_BLOCKING_COPY || known->hold == CKE_CAUSE_PAGEABLE_COPY));
}

typedef struct {
    uint32_t part;  /* of the order, in which it last launched; 0 before that */
    uint32_t since; /* its last launch of a kernel there or, without one, its first launch */
} Thread;

/* The waits that end steps: those between a thread's last kernel of a step and its first launch
 * after that step. */
static GHashTable *find_closing(const CkeLaunches *launches, const GArray *steps)
{
    const CkeFacts *facts = launches->facts;
    GHashTable *closing = g_hash_table_new(NULL, NULL);
    g_autofree Thread *threads = g_new0(Thread, facts->trace->thread_count);
    uint32_t device = cke_facts_device_of(facts, launches->order[0]);
    for (uint32_t place = 0, part = 1, next = 0; steps->len && place < launches->count; place++) {
        if (next < steps->len && step_at(steps, next)->end == place) {
            next++;
            part++;
        }
        part += next < steps->len && step_at(steps, next)->begin == place;
        const CkeOperation *operation = operation_at(launches, place);
        if (operation->call == CKE_NONE)
            continue;
        Thread *thread = &threads[facts->trace->calls[operation->call].thread];
        for (uint32_t call = facts->calls[operation->call].previous;
             thread->part && thread->part != part && call != CKE_NONE && call >= thread->since;
             call = facts->calls[call].previous) {
            if (waits_for_results(facts, call, device))
                g_hash_table_add(closing, GUINT_TO_POINTER(call));
        }
        if (thread->part != part || operation->kind == CKE_KIND_KERNEL)
            thread->since = operation->call;
        thread->part = part;
    }
    return closing;
}

CkeLoop cke_loop_find(const CkeLaunches *launches, const bool *marked, CkeStep within)
{
    g_auto(CkeRangeMatch) profiled =
        cke_range_match_find(launches->facts->trace, CKE_PROFILER_STEP_RANGE, NULL);
    CkeLoop loop = {.source = marked ? CKE_STEPS_FLAG : CKE_STEPS_RANGE};
    if (marked || profiled.is_clear)
        loop.steady = cke_cuts_by_ranges(launches, marked ? marked : profiled.names);

    bool first_is_cut = true;
    if (loop.steady && loop.steady->len) {
        CkeStep *first = step_at(loop.steady, 0);
        time_steps(launches, loop.steady, false);
        first_is_cut = first->begin == 0 && may_lack_its_start(first);
    } else {
        g_clear_pointer(&loop.steady, g_array_unref);
        loop = (CkeLoop){CKE_STEPS_LAUNCH_ORDER, find_repetition(launches, within), NULL};
    }
    loop.closing = find_closing(launches, loop.steady);
    drop_broken(launches, loop.steady);
    if (loop.source == CKE_STEPS_RANGE)
        drop_stub(loop.steady);
    if (loop.source == CKE_STEPS_LAUNCH_ORDER)
        drop_cut_short(loop.steady);
    if (loop.steady->len)
        g_array_remove_range(loop.steady, 0, count_warm_ups(launches, loop.steady, first_is_cut));
    /* A capture may begin anywhere in a run, so only loading code shows that it has the start-up.
     */
    loop.lacks_start = loop.steady->len && launches->facts->trace->capture_count > 0 &&
                       !loads_code(launches, &(CkeStep){.end = step_at(loop.steady, 0)->begin});
    return loop;
}
