#include "analysis/stats/range_work.h"

#include "schema/sort.h"

static bool holds_thread(const CkeTrace *trace, const CkeRange *range, uint32_t thread)
{
    const CkeThread *own = &trace->threads[range->thread];
    return thread == range->thread || (own->tid == trace->processes[own->process].pid &&
                                       own->process == trace->threads[thread].process);
}

static int largest_first(const void *first, const void *second)
{
    const CkeNamedWork *one = first;
    const CkeNamedWork *other = second;
    return (one->total_ns < other->total_ns) - (one->total_ns > other->total_ns);
}

/* `places` leads from a name to its place in the work's, plus 1. */
static void add(CkeRangeWork *work, GHashTable *places, const CkeTrace *trace, uint32_t index)
{
    const CkeOperation *operation = &trace->operations[index];
    gpointer name = GUINT_TO_POINTER(trace->shapes[operation->shape].name);
    if (!g_hash_table_contains(places, name)) {
        g_array_append_val(work->names, ((CkeNamedWork){.first = index}));
        g_hash_table_insert(places, name, GUINT_TO_POINTER(work->names->len));
    }
    CkeNamedWork *named = &g_array_index(work->names, CkeNamedWork,
                                         GPOINTER_TO_UINT(g_hash_table_lookup(places, name)) - 1);
    int64_t ns = operation->end_ns - operation->start_ns;
    named->count++;
    named->total_ns = cke_saturating_add(named->total_ns, ns);
    work->total_ns = cke_saturating_add(work->total_ns, ns);
    ++*(operation->kind == CKE_KIND_KERNEL ? &work->kernels : &work->transfers);
    work->first = operation->start_ns < work->time.start_ns ? index : work->first;
    work->time = (CkeInterval){MIN(work->time.start_ns, operation->start_ns),
                               MAX(work->time.end_ns, operation->end_ns)};
}

CkeRangeWork cke_range_work_of(const CkeSelection *selection, uint32_t range)
{
    const CkeTrace *trace = selection->trace;
    const CkeRange *around = &trace->ranges[range];
    size_t first_call =
        cke_sort_count_below(trace->calls, trace->call_count, sizeof(CkeCall), around->start_ns);
    size_t end_call =
        cke_sort_count_below(trace->calls, trace->call_count, sizeof(CkeCall), around->end_ns);
    CkeRangeWork work = {g_array_new(false, false, sizeof(CkeNamedWork)), .first = CKE_NONE,
                         .time = {INT64_MAX, INT64_MIN}};
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < trace->operation_count; i++) {
        uint32_t call = trace->operations[i].call;
        if (call >= first_call && call < end_call && (!selection->chosen || selection->chosen[i]) &&
            holds_thread(trace, around, trace->calls[call].thread))
            add(&work, places, trace, i);
    }
    g_array_sort(work.names, largest_first);
    return work;
}

void cke_range_work_clear(CkeRangeWork *work)
{
    g_clear_pointer(&work->names, g_array_unref);
}
