#include "analysis/ranges.h"

/* A new array: for each thread, the main thread of its process, or itself without one. */
static uint32_t *find_main_threads(const CkeTrace *trace)
{
    g_autofree uint32_t *by_process = g_new(uint32_t, trace->process_count);
    for (uint32_t i = 0; i < trace->process_count; i++)
        by_process[i] = CKE_NONE;
    for (uint32_t i = 0; i < trace->thread_count; i++) {
        const CkeThread *thread = &trace->threads[i];
        if (thread->tid == trace->processes[thread->process].pid)
            by_process[thread->process] = i;
    }
    uint32_t *main_threads = g_new(uint32_t, trace->thread_count);
    for (uint32_t i = 0; i < trace->thread_count; i++) {
        uint32_t found = by_process[trace->threads[i].process];
        main_threads[i] = found == CKE_NONE ? i : found;
    }
    return main_threads;
}

bool *cke_ranges_calls_inside(const CkeTrace *trace, const char *name)
{
    bool *inside = g_new0(bool, trace->call_count);
    g_autofree uint32_t *main_threads = find_main_threads(trace);
    g_autofree int64_t *open_until_ns = g_new(int64_t, trace->thread_count);
    for (uint32_t i = 0; i < trace->thread_count; i++)
        open_until_ns[i] = INT64_MIN;

    uint32_t next = 0;
    for (uint32_t i = 0; i < trace->call_count; i++) {
        const CkeCall *call = &trace->calls[i];
        for (; next < trace->range_count && trace->ranges[next].start_ns <= call->start_ns;
             next++) {
            const CkeRange *range = &trace->ranges[next];
            if (g_str_equal(trace->strings[range->name], name))
                open_until_ns[range->thread] = MAX(open_until_ns[range->thread], range->end_ns);
        }
        inside[i] = call->start_ns < open_until_ns[call->thread] ||
                    call->start_ns < open_until_ns[main_threads[call->thread]];
    }
    return inside;
}

typedef struct {
    GArray *ranges;         /* some may have ended */
    uint32_t list;          /* its latest in CkeOpenRanges.ranges */
    int64_t valid_until_ns; /* when that list goes out of date */
    uint32_t inherited;     /* the main thread's list that is part of it */
} Thread;

static void drop_ended(const CkeTrace *trace, GArray *ranges, int64_t time_ns)
{
    for (guint i = ranges->len; i-- > 0;) {
        if (trace->ranges[g_array_index(ranges, uint32_t, i)].end_ns <= time_ns)
            g_array_remove_index_fast(ranges, i);
    }
}

static uint32_t *find_namesake(const CkeTrace *trace, const Thread *thread, uint32_t range)
{
    for (guint i = 0; i < thread->ranges->len; i++) {
        uint32_t *other = &g_array_index(thread->ranges, uint32_t, i);
        if (trace->ranges[*other].name == trace->ranges[range].name)
            return other;
    }
    return NULL;
}

/* Of two open ranges with one name, the one that ends later stands for both. */
static void open_range(const CkeTrace *trace, Thread *thread, uint32_t index)
{
    const CkeRange *range = &trace->ranges[index];
    thread->valid_until_ns = INT64_MIN;
    drop_ended(trace, thread->ranges, range->start_ns);
    uint32_t *other = find_namesake(trace, thread, index);
    if (!other)
        g_array_append_val(thread->ranges, index);
    else if (range->end_ns > trace->ranges[*other].end_ns)
        *other = index;
}

static void inherit(const CkeTrace *trace, const Thread *thread, GArray *lists)
{
    uint32_t range = 0;
    for (guint at = thread->inherited; (range = g_array_index(lists, uint32_t, at)) != CKE_NONE;
         at++) {
        if (!find_namesake(trace, thread, range))
            g_array_append_val(lists, range);
    }
}

static void update_list(const CkeTrace *trace, Thread *thread, GArray *lists, uint32_t inherited,
                        int64_t time_ns)
{
    if (time_ns < thread->valid_until_ns && inherited == thread->inherited)
        return;
    drop_ended(trace, thread->ranges, time_ns);
    thread->inherited = inherited;
    thread->list = lists->len;
    thread->valid_until_ns = INT64_MAX;
    for (guint i = 0; i < thread->ranges->len; i++) {
        uint32_t range = g_array_index(thread->ranges, uint32_t, i);
        thread->valid_until_ns = MIN(thread->valid_until_ns, trace->ranges[range].end_ns);
        g_array_append_val(lists, range);
    }
    inherit(trace, thread, lists);
    g_array_append_vals(lists, &(uint32_t){CKE_NONE}, 1);
}

CkeOpenRanges cke_open_ranges_find(const CkeTrace *trace)
{
    CkeOpenRanges open = {g_new(uint32_t, trace->call_count),
                          g_array_new(false, false, sizeof(uint32_t))};
    g_array_append_vals(open.ranges, &(uint32_t){CKE_NONE}, 1);
    g_autofree Thread *threads = g_new(Thread, trace->thread_count);
    for (uint32_t i = 0; i < trace->thread_count; i++)
        threads[i] = (Thread){g_array_new(false, false, sizeof(uint32_t)), 0, INT64_MAX, 0};
    g_autofree uint32_t *main_threads = find_main_threads(trace);

    uint32_t next = 0;
    for (uint32_t i = 0; i < trace->call_count; i++) {
        const CkeCall *call = &trace->calls[i];
        for (; next < trace->range_count && trace->ranges[next].start_ns <= call->start_ns; next++)
            open_range(trace, &threads[trace->ranges[next].thread], next);
        Thread *thread = &threads[call->thread];
        Thread *main_thread = &threads[main_threads[call->thread]];
        update_list(trace, main_thread, open.ranges, 0, call->start_ns);
        if (thread != main_thread)
            update_list(trace, thread, open.ranges, main_thread->list, call->start_ns);
        open.lists[i] = thread->list;
    }
    for (uint32_t i = 0; i < trace->thread_count; i++)
        g_array_unref(threads[i].ranges);
    return open;
}

void cke_open_ranges_clear(CkeOpenRanges *open)
{
    g_clear_pointer(&open->lists, g_free);
    g_clear_pointer(&open->ranges, g_array_unref);
}
