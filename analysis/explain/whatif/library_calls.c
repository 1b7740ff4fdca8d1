#include "analysis/explain/whatif/library_calls.h"

#include "analysis/explain/facts/outputs.h"
#include "analysis/explain/independence.h"

/* An operation. The members are places in the order of launches. */
typedef struct {
    uint32_t run;       /* the first of its neighbours from the same place in the program */
    uint32_t needed_by; /* the last of those that depends on it, or 0 */
    uint32_t first;     /* of its call */
} Member;

/* Without the frames of native libraries on top. Without a line, it would stand for all calls in a
 * function. */
static uint32_t outside_library(const CkeTrace *trace, uint32_t stack)
{
    for (int i = 0; stack != CKE_NO_STACK && i < CKE_MOST_LIBRARY_FRAMES; i++) {
        const CkeFrame *frame = &trace->frames[trace->stacks[stack].frame];
        if (frame->flags & CKE_FRAME_OWN || frame->language != CKE_LANGUAGE_NATIVE)
            return frame->line ? stack : CKE_NO_STACK;
        stack = trace->stacks[stack].caller;
    }
    return CKE_NO_STACK;
}

/* Equal stacks are the user's own loop over kernels, except in PyTorch, whose stacks end where
 * Python calls an operator. */
static bool share_call(const CkeTrace *trace, uint32_t first, uint32_t second)
{
    uint32_t one = cke_stack_that_placed(trace, first);
    uint32_t other = cke_stack_that_placed(trace, second);
    uint32_t caller = outside_library(trace, one);
    return trace->operations[first].queue == trace->operations[second].queue && first < second &&
           caller != CKE_NO_STACK && caller == outside_library(trace, other) &&
           (one != other || cke_is_pooled(trace, &trace->operations[second]));
}

static int compare_laters(const void *first, const void *second)
{
    const CkeDataDependency *one = first;
    const CkeDataDependency *other = second;
    return (one->later > other->later) - (one->later < other->later);
}

void cke_library_calls_tie(const CkeTrace *trace, const uint32_t *operations, uint32_t count,
                           GArray *dependencies)
{
    if (!trace->stack_count)
        return;
    g_autofree Member *members = g_new0(Member, count);
    g_autoptr(GHashTable) by_operation = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < count; i++) {
        members[i].run =
            i > 0 && share_call(trace, operations[i - 1], operations[i]) ? members[i - 1].run : i;
        g_hash_table_insert(by_operation, GUINT_TO_POINTER(operations[i]), &members[i]);
    }
    guint shown = dependencies->len;
    for (guint i = 0; i < shown; i++) {
        CkeDataDependency found = g_array_index(dependencies, CkeDataDependency, i);
        Member *earlier = g_hash_table_lookup(by_operation, GUINT_TO_POINTER(found.earlier));
        const Member *later = g_hash_table_lookup(by_operation, GUINT_TO_POINTER(found.later));
        if (earlier && later && earlier->run == later->run)
            earlier->needed_by = MAX(earlier->needed_by, (uint32_t)(later - members));
    }
    for (uint32_t i = 1, reach = 0; i < count; i++) {
        reach = MAX(reach, members[i - 1].needed_by);
        members[i].first = reach >= i ? members[i - 1].first : i;
        CkeDataDependency tie = {operations[i - 1], operations[i], CKE_NONE, CKE_UNSEEN_BUFFERS};
        if (reach >= i)
            g_array_append_val(dependencies, tie);
    }
    for (guint i = 0; i < shown; i++) {
        CkeDataDependency found = g_array_index(dependencies, CkeDataDependency, i);
        const Member *later = g_hash_table_lookup(by_operation, GUINT_TO_POINTER(found.later));
        if (!later || later == &members[later->first])
            continue;
        found.later = operations[later->first];
        if (found.earlier != found.later &&
            trace->operations[found.earlier].end_ns < trace->operations[found.later].start_ns)
            g_array_append_val(dependencies, found);
    }
    g_array_sort(dependencies, compare_laters);
}
