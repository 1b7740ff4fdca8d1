#include "analysis/explain/whatif/reorder.h"

#include "schema/sort.h"

typedef struct {
    const CkeFacts *facts;
    const uint32_t *operations; /* of one step, by launch */
    uint32_t count;
    CkeMove *moves;
    const CkeFlow *flow;
} Step;

typedef struct {
    int64_t queue;
    uint32_t place;
} Entry;

static const CkeOperation *at(const Step *step, uint32_t place)
{
    return &step->facts->trace->operations[step->operations[place]];
}

static uint32_t name_at(const Step *step, uint32_t place)
{
    return step->facts->trace->shapes[at(step, place)->shape].name;
}

/* The first of the queue's operations whose name comes again, or `count`. */
static uint32_t find_head(const Step *step, const Entry *entries, uint32_t count)
{
    g_autoptr(GHashTable) later = g_hash_table_new(NULL, NULL);
    uint32_t head = count;
    for (uint32_t i = count; i-- > 0;) {
        if (!g_hash_table_add(later, GUINT_TO_POINTER(name_at(step, entries[i].place))))
            head = i;
    }
    return head;
}

static void split_queue(const Step *step, const Entry *entries, uint32_t count)
{
    uint32_t head = find_head(step, entries, count);
    uint32_t kernels = 0;
    for (uint32_t i = 0; i < count; i++)
        kernels += at(step, entries[i].place)->kind == CKE_KIND_KERNEL;
    bool unrelated = head == count && kernels <= CKE_MOST_UNRELATED_KERNELS;

    for (uint32_t i = 1; i < count; i++) {
        uint32_t place = entries[i].place;
        uint32_t before = entries[i - 1].place;
        bool both_kernels =
            at(step, place)->kind == CKE_KIND_KERNEL && at(step, before)->kind == CKE_KIND_KERNEL;
        if (i > head && name_at(step, place) == name_at(step, entries[head].place))
            step->moves[place].sibling = step->operations[entries[head].place];
        else if (both_kernels && (unrelated || name_at(step, place) == name_at(step, before)))
            step->moves[place].sibling = MIN(step->moves[before].sibling, step->operations[before]);
    }
}

static void hide_transfers(const Step *step, bool one_queue)
{
    uint32_t first_kernel = step->count;
    uint32_t last_kernel = 0;
    for (uint32_t i = 0; i < step->count; i++) {
        if (at(step, i)->kind == CKE_KIND_KERNEL) {
            first_kernel = MIN(first_kernel, i);
            last_kernel = i;
        }
    }
    for (uint32_t i = 0; first_kernel < step->count && i < step->count; i++) {
        const CkeOperation *operation = at(step, i);
        if ((i >= first_kernel && i <= last_kernel) || operation->call == CKE_NONE ||
            (operation->kind != CKE_KIND_H2D && operation->kind != CKE_KIND_D2H))
            continue;
        CkeCause hold = step->facts->calls[operation->call].hold;
        if (hold == CKE_CAUSE_BLOCKING_COPY || hold == CKE_CAUSE_PAGEABLE_COPY)
            step->moves[i].hidden_by = CKE_CAUSE_BIT(hold);
        else if (one_queue)
            step->moves[i].hidden_by = CKE_CAUSE_BIT(CKE_CAUSE_SAME_QUEUE);
    }
}

static bool is_on(const Step *step, uint32_t place, CkeQueueFlags flag)
{
    return step->facts->trace->queues[at(step, place)->queue].flags & flag;
}

/* Without buffers, a kernel on the default stream is taken to use the data of the launch just
 * before it. */
static void leave_default_stream(const Step *step)
{
    for (uint32_t i = 1; i < step->count; i++) {
        if (at(step, i)->kind == CKE_KIND_KERNEL && is_on(step, i, CKE_QUEUE_DEFAULT) &&
            !is_on(step, i - 1, CKE_QUEUE_DEFAULT) && is_on(step, i - 1, CKE_QUEUE_BLOCKING) &&
            !(cke_flow_knows(step->flow, step->operations[i]) &&
              cke_flow_knows(step->flow, step->operations[i - 1])))
            step->moves[i].joins = step->operations[i - 1];
    }
}

/* A program that spreads its kernels over queues has said which of them are independent. */
static bool computes_on_one_queue(const Step *step)
{
    uint32_t queue = CKE_NONE;
    for (uint32_t i = 0; i < step->count; i++) {
        const CkeOperation *operation = at(step, i);
        if (operation->kind != CKE_KIND_KERNEL ||
            cke_is_communication(step->facts->trace, operation))
            continue;
        if (queue != CKE_NONE && queue != operation->queue)
            return false;
        queue = operation->queue;
    }
    return true;
}

static bool shows_buffers(const Step *step)
{
    double known_ns = 0;
    double all_ns = 0;
    for (uint32_t i = 0; i < step->count; i++) {
        const CkeOperation *operation = at(step, i);
        if (operation->kind != CKE_KIND_KERNEL ||
            cke_is_communication(step->facts->trace, operation))
            continue;
        double ns = (double)(operation->end_ns - operation->start_ns);
        all_ns += ns;
        known_ns += cke_flow_lets_move(step->flow, step->operations[i]) ? ns : 0;
    }
    return known_ns > all_ns * CKE_MOST_SHARE;
}

static void reorder_step(const Step *step, uint32_t number, bool loops)
{
    bool by_buffers = shows_buffers(step);
    bool ends_step = true;
    for (uint32_t i = step->count; i-- > 0;) {
        step->moves[i].step = number;
        step->moves[i].by_buffers = by_buffers;
        step->moves[i].ends_step = ends_step;
        ends_step &= at(step, i)->kind != CKE_KIND_KERNEL;
    }
    g_autofree Entry *entries = g_new(Entry, step->count);
    for (uint32_t i = 0; i < step->count; i++)
        entries[i] = (Entry){at(step, i)->queue, i};
    cke_sort_by_start(entries, step->count, sizeof *entries);
    bool splits = !by_buffers && computes_on_one_queue(step);
    for (uint32_t begin = 0, end = 0; splits && begin < step->count; begin = end) {
        while (end < step->count && entries[end].queue == entries[begin].queue)
            end++;
        if (end - begin > 1)
            split_queue(step, &entries[begin], end - begin);
    }
    leave_default_stream(step);
    if (loops)
        hide_transfers(step, entries[0].queue == entries[step->count - 1].queue);
}

/* A new array, by step: it shares a buffer with the step before. */
static bool *find_tied_steps(const CkeSteps *steps, const Step *all)
{
    bool *tied = g_new0(bool, steps->count);
    g_autoptr(GHashTable) moves = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < all->count; i++)
        g_hash_table_insert(moves, GUINT_TO_POINTER(all->operations[i]), &all->moves[i]);
    for (guint i = 0; i < all->flow->dependencies->len; i++) {
        CkeDataDependency found = g_array_index(all->flow->dependencies, CkeDataDependency, i);
        const CkeMove *earlier = g_hash_table_lookup(moves, GUINT_TO_POINTER(found.earlier));
        const CkeMove *later = g_hash_table_lookup(moves, GUINT_TO_POINTER(found.later));
        if (earlier && later)
            tied[later->step] |= earlier->step + 1 == later->step;
    }
    return tied;
}

/* A loop over items, each with buffers of its own and with no wait between them, is one step here.
 * In a pool, all steps would look so. */
static void merge_untied_steps(const CkeSteps *steps, const Step *all)
{
    g_autofree bool *tied = find_tied_steps(steps, all);
    uint32_t step = all->moves->step;
    uint32_t merged = step;
    for (uint32_t i = 1; i < all->count; i++) {
        CkeMove *move = &all->moves[i];
        if (move->step != step && (tied[move->step] || !move->by_buffers ||
                                   all->facts->runs[all->operations[i]].after_wait ||
                                   cke_is_pooled(all->facts->trace, at(all, i))))
            merged = move->step;
        step = move->step;
        move->step = merged;
    }
}

CkeMove *cke_reorder_find(const CkeFacts *facts, const CkeSteps *steps, CkeStep stretch,
                          const CkeFlow *flow)
{
    CkeMove *moves = g_new(CkeMove, stretch.end - stretch.begin);
    for (uint32_t i = 0; i < stretch.end - stretch.begin; i++)
        moves[i] = (CkeMove){.sibling = CKE_NONE, .joins = CKE_NONE};
    for (uint32_t i = cke_steps_first_past(steps, stretch.begin);
         i < steps->count && steps->steady[i].begin < stretch.end; i++) {
        const CkeStep *steady = &steps->steady[i];
        CkeStep part = cke_step_within(*steady, stretch);
        Step step = {facts, &steps->order[part.begin], part.end - part.begin,
                     &moves[part.begin - stretch.begin], flow};
        reorder_step(&step, i,
                     steps->source != CKE_STEPS_NONE && step.count == steady->end - steady->begin);
    }
    if (g_hash_table_size(flow->known))
        merge_untied_steps(steps, &(Step){facts, &steps->order[stretch.begin],
                                          stretch.end - stretch.begin, moves, flow});
    return moves;
}
