/* Chooses whose launches are searched for a pattern, and what tells them apart. */
#include "analysis/explain/steps/pattern.h"

/* Either the trace shows it, or there are more queues than any program would keep. */
static bool makes_queues_as_it_goes(const CkeLaunches *launches)
{
    g_autoptr(GHashTable) queues = g_hash_table_new(NULL, NULL);
    uint32_t made = 0;
    for (uint32_t i = 0; i < launches->count; i++) {
        uint32_t queue = launches->facts->trace->operations[launches->order[i]].queue;
        g_hash_table_add(queues, GUINT_TO_POINTER(queue));
        made += launches->facts->runs[launches->order[i]].after_new_queue;
    }
    return made >= CKE_FEWEST_STEPS || g_hash_table_size(queues) > CKE_MOST_HARDWARE_QUEUES;
}

/* Threads run the same loop, with its waits, on one queue. A step is then a round of all. */
static bool threads_share_work(const CkeLaunches *launches)
{
    const CkeTrace *trace = launches->facts->trace;
    g_autofree uint32_t *lasts = g_new0(uint32_t, trace->shape_count); /* places, plus 1 */
    uint32_t waits = 0;
    uint32_t changes = 0;
    for (uint32_t i = 0; trace->thread_count > 1 && i < launches->count; i++) {
        const CkeOperation *operation = &trace->operations[launches->order[i]];
        if (!launches->facts->runs[launches->order[i]].after_wait)
            continue;
        waits++;
        uint32_t last = lasts[operation->shape];
        changes += last && trace->operations[launches->order[last - 1]].queue == operation->queue &&
                   cke_launches_thread(launches, last - 1) != cke_launches_thread(launches, i);
        lasts[operation->shape] = i + 1;
    }
    return changes >= CKE_FEWEST_STEPS && changes * CKE_DOMINANCE > waits;
}

static GArray *cut_launches(const CkeLaunches *launches, bool with_waking)
{
    if (threads_share_work(launches)) {
        g_autoptr(GArray) rounds = cke_pattern_cut(launches, CKE_BY_THREAD, with_waking);
        if (rounds->len)
            return g_steal_pointer(&rounds);
    }
    GArray *cuts = cke_pattern_cut(launches, CKE_BY_QUEUE, with_waking);
    if (cuts->len || !makes_queues_as_it_goes(launches))
        return cuts;
    /* Each step may make streams of its own. Then only waits can end it. */
    g_array_unref(cuts);
    return cke_pattern_cut(launches, CKE_BY_NAME, with_waking);
}

/* The one whose operations ran longest. */
static uint32_t busiest_thread(const CkeLaunches *launches)
{
    const CkeTrace *trace = launches->facts->trace;
    g_autofree double *running_ns = g_new0(double, trace->thread_count + 1);
    uint32_t busiest = cke_launches_thread(launches, 0);
    for (uint32_t i = 0; i < launches->count; i++) {
        const CkeOperation *operation = &trace->operations[launches->order[i]];
        uint32_t thread = cke_launches_thread(launches, i);
        running_ns[thread] += (double)(operation->end_ns - operation->start_ns);
        busiest = running_ns[thread] > running_ns[busiest] ? thread : busiest;
    }
    return busiest;
}

/* The cuts of the busiest thread's own loop. NULL where no other thread launches. */
static GArray *cut_busiest(const CkeLaunches *launches, bool with_waking)
{
    uint32_t thread = busiest_thread(launches);
    g_autofree uint32_t *order = g_new(uint32_t, launches->count);
    g_autofree uint32_t *places = g_new(uint32_t, launches->count + 1);
    CkeLaunches own = {launches->facts, order, 0};
    for (uint32_t i = 0; i < launches->count; i++) {
        if (cke_launches_thread(launches, i) == thread) {
            places[own.count] = i;
            order[own.count++] = launches->order[i];
            places[own.count] = i + 1;
        }
    }
    if (own.count == launches->count)
        return NULL;
    GArray *cuts = cut_launches(&own, with_waking);
    for (guint i = 0; i < cuts->len; i++)
        g_array_index(cuts, uint32_t, i) = places[g_array_index(cuts, uint32_t, i)];
    return cuts;
}

/* Threads that are the stages of a pipeline have kernels of their own, and wait equally often.
 * Returns how often, or 0 for other threads. */
static uint32_t waits_of_stages(const CkeLaunches *launches)
{
    const CkeTrace *trace = launches->facts->trace;
    g_autofree uint32_t *owners = g_new0(uint32_t, trace->shape_count); /* threads, plus 1 */
    g_autofree uint32_t *kernels = g_new0(uint32_t, trace->thread_count + 1);
    g_autofree uint32_t *waits = g_new0(uint32_t, trace->thread_count + 1);
    for (uint32_t i = 0; i < launches->count; i++) {
        const CkeOperation *operation = &trace->operations[launches->order[i]];
        uint32_t thread = cke_launches_thread(launches, i);
        waits[thread] += launches->facts->runs[launches->order[i]].after_wait;
        if (operation->kind != CKE_KIND_KERNEL)
            continue;
        if (owners[operation->shape] && owners[operation->shape] != thread + 1)
            return 0;
        owners[operation->shape] = thread + 1;
        kernels[thread]++;
    }
    uint32_t fewest = UINT32_MAX;
    uint32_t most = 0;
    for (uint32_t i = 0; i <= trace->thread_count; i++) {
        fewest = kernels[i] >= CKE_FEWEST_STEPS ? MIN(fewest, waits[i]) : fewest;
        most = MAX(most, waits[i]);
    }
    return fewest >= most * (1 - CKE_STEP_DIFFERENCE) ? MIN(fewest, most) : 0;
}

/* Threads with loops of their own mix differently in every step, and the stages of a pipeline may
 * repeat a mixture by chance every few steps. Then the busiest thread sets the steps. */
static GArray *cut_threads(const CkeLaunches *launches)
{
    g_autoptr(GArray) together = cut_launches(launches, true);
    double more = together->len * (1 + CKE_MOST_SHARE);
    if (together->len &&
        (launches->facts->trace->thread_count < 2 || waits_of_stages(launches) < more))
        return g_steal_pointer(&together);
    g_autoptr(GArray) own = cut_busiest(launches, !together->len);
    return own && own->len > more ? g_steal_pointer(&own) : g_steal_pointer(&together);
}

GArray *cke_cuts_by_repetition(const CkeLaunches *launches)
{
    const CkeTrace *trace = launches->facts->trace;
    g_autoptr(GArray) cuts = cut_threads(launches);
    const uint32_t *at = (const uint32_t *)cuts->data;
    GArray *steps = g_array_new(FALSE, FALSE, sizeof(CkeStep));
    for (guint i = 0; i + 1 < cuts->len; i++) {
        uint32_t call = trace->operations[launches->order[at[i]]].call;
        CkeStep step = {
            {.start_ns = call == CKE_NONE ? CKE_LONG_AGO_NS : trace->calls[call].start_ns},
            at[i],
            at[i + 1]};
        g_array_append_val(steps, step);
    }
    return steps;
}
