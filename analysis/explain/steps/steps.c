#include "analysis/explain/steps/steps.h"

#include "schema/sort.h"

typedef struct {
    int64_t key;
    uint32_t index;
} Keyed;

/* An operation without a launch stays behind those that started before it. */
static uint32_t *order_by_launch(const CkeTrace *trace, const CkeDevice *device)
{
    g_autofree Keyed *keyed = g_new(Keyed, device->operation_count);
    int64_t latest = -1;
    for (uint32_t i = 0; i < device->operation_count; i++) {
        uint32_t call = trace->operations[device->first_operation + i].call;
        keyed[i] = (Keyed){call == CKE_NONE ? latest : call, device->first_operation + i};
        latest = MAX(latest, keyed[i].key);
    }
    cke_sort_by_start(keyed, device->operation_count, sizeof *keyed);
    /* One capture's work may be held back until after the next one's. */
    CkeBreaks breaks = cke_breaks_of(trace, (uint32_t)(device - trace->devices));
    for (uint32_t i = 0; breaks.count && i < device->operation_count; i++)
        keyed[i].key = cke_breaks_before(breaks, trace->operations[keyed[i].index].start_ns);
    cke_sort_by_start(keyed, breaks.count ? device->operation_count : 0, sizeof *keyed);
    uint32_t *order = g_new(uint32_t, device->operation_count);
    for (uint32_t i = 0; i < device->operation_count; i++)
        order[i] = keyed[i].index;
    return order;
}

typedef struct {
    CkeStep step; /* from the first selected operation to the last */
    uint32_t selected;
} Part;

static Part selected_part(const CkeSteps *steps, uint32_t begin, uint32_t end)
{
    Part part = {0};
    for (uint32_t i = begin; i < end; i++) {
        if (!cke_selection_has(steps->selection, steps->order[i]))
            continue;
        CkeInterval time = cke_selection_clip(steps->selection, steps->order[i]);
        if (!part.selected++)
            part.step = (CkeStep){time, i, i};
        part.step.time.start_ns = MIN(part.step.time.start_ns, time.start_ns);
        part.step.time.end_ns = MAX(part.step.time.end_ns, time.end_ns);
        part.step.end = i + 1;
    }
    return part;
}

/* A window or a range leaves whole steps, and the ragged ones at its ends are dropped. A filter
 * that leaves a part of many steps makes those parts the steps. */
static GArray *select_steps(const CkeSteps *steps, const CkeStep *all, uint32_t count)
{
    g_autoptr(GArray) wholes = g_array_new(FALSE, FALSE, sizeof(CkeStep));
    g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof(CkeStep));
    CkeInterval window = steps->selection->window;
    int64_t ended_ns = steps->whole.time.start_ns;
    for (uint32_t i = 0; i < count; i++) {
        Part part = selected_part(steps, all[i].begin, all[i].end);
        CkeStep whole = all[i];
        if (part.selected == whole.end - whole.begin && whole.time.start_ns >= window.start_ns &&
            whole.time.end_ns <= window.end_ns) {
            g_array_append_val(wholes, whole);
        } else if (part.selected) {
            part.step.time.start_ns =
                CLAMP(ended_ns, part.step.time.start_ns, part.step.time.end_ns);
            g_array_append_val(parts, part.step);
            ended_ns = MAX(ended_ns, part.step.time.end_ns);
        }
    }
    const guint ragged = 2;
    bool scattered = parts->len > MAX(ragged, wholes->len);
    return scattered ? g_steal_pointer(&parts) : g_steal_pointer(&wholes);
}

/* Sets the source and the closing waits. Returns NULL where the selection has no part in the loop.
 */
static GArray *find_steady(CkeSteps *steps, const CkeLaunches *launches, CkeStep within)
{
    CkeLoop loop = cke_loop_find(launches, steps->selection->step_names, within);
    g_autoptr(GArray) all = loop.steady;
    const CkeStep *first = (const CkeStep *)all->data;
    g_clear_pointer(&steps->closing, g_hash_table_unref);
    steps->closing = loop.closing;
    steps->source = loop.source;
    steps->loop_count = all->len;
    if (!all->len || first->begin >= steps->whole.end ||
        first[all->len - 1].end <= steps->whole.begin)
        return NULL;
    steps->lacks_start |=
        loop.lacks_start || steps->selection->window.start_ns > first->time.start_ns;
    return select_steps(steps, first, all->len);
}

/* A window that begins while the device is idle includes that time. */
static CkeStep as_one_step(const CkeSteps *steps, const CkeFacts *facts)
{
    CkeStep step = steps->whole;
    int64_t window_ns = steps->selection->window.start_ns;
    if (window_ns != CKE_ALL_TIME.start_ns && !steps->selection->chosen)
        step.time.start_ns =
            CLAMP(window_ns, facts->devices[steps->device].span.start_ns, step.time.start_ns);
    return step;
}

CkeStep cke_steps_take_unbroken(const CkeSteps *steps, CkeStep *rest)
{
    const CkeOperation *operations = steps->selection->trace->operations;
    CkeBreaks breaks = cke_breaks_of(steps->selection->trace, steps->device);
    int64_t first_ns = operations[steps->order[rest->begin]].start_ns;
    uint32_t next = cke_breaks_before(breaks, first_ns);
    CkeStep part = *rest;
    if (next < breaks.count) {
        part.time.end_ns = MIN(part.time.end_ns, breaks.items[next].start_ns);
        for (part.end = part.begin + 1; part.end < rest->end; part.end++) {
            if (operations[steps->order[part.end]].start_ns >= breaks.items[next].end_ns)
                break;
        }
    }
    int64_t resumed_ns = cke_breaks_resumed_ns(breaks, first_ns, INT64_MIN);
    part.time.start_ns = MAX(part.time.start_ns, resumed_ns);
    part.time.end_ns = MAX(part.time.end_ns, part.time.start_ns);
    rest->begin = part.end;
    rest->time.start_ns = MAX(rest->time.start_ns, part.time.end_ns);
    return part;
}

/* Without a loop, all that lies between two breaks is one step. */
static void cut_at_breaks(CkeSteps *steps, CkeStep rest, GArray *steady)
{
    while (rest.begin < rest.end) {
        CkeStep part = cke_steps_take_unbroken(steps, &rest);
        if (selected_part(steps, part.begin, part.end).selected)
            g_array_append_val(steady, part);
    }
    steps->source = steady->len > 1 ? CKE_STEPS_CAPTURE : CKE_STEPS_NONE;
}

static bool miss_most_kernels(const CkeSteps *steps)
{
    const CkeOperation *operations = steps->selection->trace->operations;
    double counts[2] = {0}; /* outside the steps, and inside */
    double times_ns[2] = {0};
    for (uint32_t i = steps->whole.begin; i < steps->whole.end; i++) {
        const CkeOperation *operation = &operations[steps->order[i]];
        if (operation->kind != CKE_KIND_KERNEL ||
            !cke_selection_has(steps->selection, steps->order[i]))
            continue;
        bool inside = i >= steps->start_up.end && i < steps->tail.begin;
        counts[inside]++;
        times_ns[inside] += (double)(operation->end_ns - operation->start_ns);
    }
    return counts[true] < counts[false] && times_ns[true] < times_ns[false];
}

CkeSteps *cke_steps_find(const CkeFacts *facts, const CkeSelection *selection, uint32_t device)
{
    const CkeDevice *slice = &facts->trace->devices[device];
    CkeSteps *steps = g_new(CkeSteps, 1);
    *steps = (CkeSteps){
        .selection = selection, .device = device, .order = order_by_launch(facts->trace, slice)};
    steps->whole = selected_part(steps, 0, slice->operation_count).step;
    steps->lacks_start = cke_trace_lacks_start(facts->trace);

    CkeLaunches launches = {facts, steps->order, slice->operation_count};
    GArray *steady = find_steady(steps, &launches, (CkeStep){.end = launches.count});
    /* A window outside the loop may hold another. */
    bool has_window = selection->window.start_ns != CKE_ALL_TIME.start_ns;
    if (!steady && has_window) {
        steps->lacks_start |= steps->whole.begin > 0;
        steady = find_steady(steps, &launches, steps->whole);
    }
    steady = steady ? steady : g_array_new(FALSE, FALSE, sizeof(CkeStep));
    steps->loop_count = steady->len ? steps->loop_count : 0;
    if (!steady->len)
        cut_at_breaks(steps, as_one_step(steps, facts), steady);

    steps->count = steady->len;
    steps->loop_count = MAX(steps->loop_count, steps->count);
    steps->steady = (CkeStep *)g_array_free(steady, FALSE);
    for (uint32_t i = 0; i < steps->count; i++)
        steps->steady_ns += cke_length_ns(steps->steady[i].time);
    steps->start_up = (CkeStep){{steps->whole.time.start_ns, steps->steady->time.start_ns},
                                steps->whole.begin,
                                steps->steady->begin};
    const CkeStep *last = &steps->steady[steps->count - 1];
    steps->tail =
        (CkeStep){{last->time.end_ns, steps->whole.time.end_ns}, last->end, steps->whole.end};
    steps->is_doubtful = steps->source == CKE_STEPS_LAUNCH_ORDER && miss_most_kernels(steps);
    return steps;
}

void cke_steps_free(CkeSteps *steps)
{
    g_free(steps->order);
    g_free(steps->steady);
    g_hash_table_unref(steps->closing);
    g_free(steps);
}

uint32_t cke_steps_first_past(const CkeSteps *steps, uint32_t place)
{
    return cke_sort_count_up_to(steps->steady, steps->count, sizeof(CkeStep),
                                offsetof(CkeStep, end), place);
}
