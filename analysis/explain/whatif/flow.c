#include "analysis/explain/whatif/flow.h"

#include "analysis/explain/whatif/library_calls.h"

static void add_user(const CkeFacts *facts, GArray *users, GHashTable *added, uint32_t operation)
{
    if (!g_hash_table_add(added, GUINT_TO_POINTER(operation)))
        return;
    CkeBufferUser user = {facts->trace->operations[operation].start_ns, operation,
                          cke_outputs_of(facts->outputs, operation)};
    g_array_append_val(users, user);
}

/* The stretch's operations, and those on other devices that they waited for. */
static GArray *find_users(const CkeFacts *facts, const CkeSteps *steps, CkeStep stretch)
{
    GArray *users = g_array_new(FALSE, FALSE, sizeof(CkeBufferUser));
    g_autoptr(GHashTable) added = g_hash_table_new(NULL, NULL);
    for (uint32_t i = stretch.begin; i < stretch.end; i++) {
        add_user(facts, users, added, steps->order[i]);
        for (const CkeDependency *edge =
                 cke_facts_edge(facts, cke_facts_first_edge(facts, steps->order[i]));
             edge; edge = cke_facts_edge(facts, edge->next)) {
            uint32_t last = cke_facts_arrival(facts, edge->source).last;
            if (last < facts->trace->operation_count &&
                cke_facts_device_of(facts, last) != steps->device)
                add_user(facts, users, added, last);
        }
    }
    return users;
}

static bool waits_for_event(const CkeFacts *facts, uint32_t operation)
{
    for (const CkeDependency *edge = cke_facts_edge(facts, cke_facts_first_edge(facts, operation));
         edge; edge = cke_facts_edge(facts, edge->next)) {
        if (edge->cause == CKE_CAUSE_EVENT_WAIT)
            return true;
    }
    return false;
}

static void mark_cells(bool *divided, CkeCells cells)
{
    for (uint32_t cell = cells.begin; cell < cells.end; cell++)
        divided[cell] = true;
}

/* Users of one buffer that ran at the same time cannot have needed each other. */
static void divide_by_overlap(const CkeFacts *facts, const GArray *dependencies, bool *divided)
{
    for (guint i = 0; i < dependencies->len; i++) {
        CkeDataDependency found = g_array_index(dependencies, CkeDataDependency, i);
        const CkeOperation *earlier = &facts->trace->operations[found.earlier];
        const CkeOperation *later = &facts->trace->operations[found.later];
        if (earlier->queue != later->queue && earlier->end_ns - later->start_ns > CKE_HANDOVER_NS)
            mark_cells(divided, facts->footprints->of_buffers[found.buffer][true].cells);
    }
}

/* Nor does a step put one kernel on several queues, with one output and no event, to run it in a
 * row. */
static void divide_by_queues(const CkeFacts *facts, const CkeSteps *steps, CkeStep step,
                             bool *divided)
{
    const CkeTrace *trace = facts->trace;
    g_autoptr(GHashTable) writers = g_hash_table_new(NULL, NULL); /* the last, by buffer */
    for (uint32_t i = step.begin; i < step.end; i++) {
        uint32_t index = steps->order[i];
        CkeOperation *operation = &trace->operations[index];
        CkeAccessSet set = cke_operation_accesses(trace, operation);
        for (uint32_t j = 0; operation->kind == CKE_KIND_KERNEL && j < set.count; j++) {
            CkeAccess access = trace->accesses[set.first + j];
            if (!cke_access_may_write(access))
                continue;
            const CkeOperation *last =
                g_hash_table_lookup(writers, GUINT_TO_POINTER(access.buffer));
            if (last && last->queue != operation->queue &&
                trace->shapes[last->shape].name == trace->shapes[operation->shape].name &&
                !waits_for_event(facts, index))
                mark_cells(divided, cke_footprint_of(facts->footprints, access).cells);
            g_hash_table_insert(writers, GUINT_TO_POINTER(access.buffer), operation);
        }
    }
}

static bool uses_any(const CkeFacts *facts, uint32_t operation, const bool *divided)
{
    const CkeTrace *trace = facts->trace;
    CkeAccessSet set = cke_operation_accesses(trace, &trace->operations[operation]);
    for (uint32_t i = set.first; i < set.first + set.count; i++) {
        CkeCells cells = cke_footprint_of(facts->footprints, trace->accesses[i]).cells;
        for (uint32_t cell = cells.begin; cell < cells.end; cell++) {
            if (divided[cell])
                return true;
        }
    }
    return false;
}

/* A new set of the operations that use a divided buffer. */
static GHashTable *find_dividers(const CkeFacts *facts, const CkeSteps *steps, CkeStep stretch,
                                 const GArray *users, const GArray *dependencies)
{
    g_autofree bool *divided = g_new0(bool, facts->footprints->cell_count);
    divide_by_overlap(facts, dependencies, divided);
    for (uint32_t i = cke_steps_first_past(steps, stretch.begin);
         i < steps->count && steps->steady[i].begin < stretch.end; i++)
        divide_by_queues(facts, steps, cke_step_within(steps->steady[i], stretch), divided);
    GHashTable *dividers = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < users->len; i++) {
        uint32_t operation = g_array_index(users, CkeBufferUser, i).operation;
        if (uses_any(facts, operation, divided))
            g_hash_table_add(dividers, GUINT_TO_POINTER(operation));
    }
    return dividers;
}

static void know(const CkeTrace *trace, CkeFlow *flow, uint32_t index)
{
    if (cke_shows_buffers(trace, &trace->operations[index]) &&
        !cke_is_communication(trace, &trace->operations[index]))
        g_hash_table_add(flow->known, GUINT_TO_POINTER(index));
}

static void find_carried(const CkeTrace *trace, CkeFlow *flow)
{
    uint32_t follower = CKE_NONE; /* the last one to depend on its neighbour */
    for (guint i = 0; i < flow->dependencies->len; i++) {
        CkeDataDependency found = g_array_index(flow->dependencies, CkeDataDependency, i);
        const CkeOperation *earlier = &trace->operations[found.earlier];
        if (found.earlier + 1 != found.later)
            continue;
        if (follower == found.earlier && earlier->kind == CKE_KIND_KERNEL &&
            !cke_shows_buffers(trace, earlier) && !cke_is_communication(trace, earlier))
            g_hash_table_add(flow->carried, GUINT_TO_POINTER(found.earlier));
        follower = found.later;
    }
}

CkeFlow cke_flow_find(const CkeFacts *facts, const CkeSteps *steps, CkeStep stretch)
{
    const CkeTrace *trace = facts->trace;
    CkeFlow flow = {g_array_new(FALSE, FALSE, sizeof(CkeDataDependency)),
                    g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL)};
    if (!trace->access_set_count)
        return flow;
    g_autoptr(GArray) users = find_users(facts, steps, stretch);
    g_autoptr(GArray) all =
        cke_dependencies_among(facts->footprints, (CkeBufferUser *)users->data, users->len);
    g_autoptr(GHashTable) dividers = find_dividers(facts, steps, stretch, users, all);
    for (guint i = 0; i < users->len; i++) {
        uint32_t index = g_array_index(users, CkeBufferUser, i).operation;
        if (trace->operations[index].kind == CKE_KIND_KERNEL &&
            !g_hash_table_contains(dividers, GUINT_TO_POINTER(index)))
            know(trace, &flow, index);
    }
    for (guint i = 0; i < all->len; i++) {
        CkeDataDependency found = g_array_index(all, CkeDataDependency, i);
        if (g_hash_table_contains(dividers, GUINT_TO_POINTER(found.earlier)) ||
            g_hash_table_contains(dividers, GUINT_TO_POINTER(found.later)))
            continue;
        g_array_append_val(flow.dependencies, found);
        bool from_kernel = trace->operations[found.earlier].kind == CKE_KIND_KERNEL;
        if (from_kernel != (trace->operations[found.later].kind == CKE_KIND_KERNEL))
            know(trace, &flow, from_kernel ? found.later : found.earlier);
    }
    find_carried(trace, &flow);
    cke_library_calls_tie(trace, &steps->order[stretch.begin], stretch.end - stretch.begin,
                          flow.dependencies);
    return flow;
}

void cke_flow_clear(CkeFlow *flow)
{
    g_array_unref(flow->dependencies);
    g_hash_table_unref(flow->known);
    g_hash_table_unref(flow->carried);
}
