#include "analysis/ranges.h"

bool *cke_ranges_calls_inside(const CkeTrace *trace, const char *name)
{
    bool *inside = g_new0(bool, trace->call_count);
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
        inside[i] = call->start_ns < open_until_ns[call->thread];
    }
    return inside;
}

typedef struct {
    GArray *ranges;         /* some may have ended */
    uint32_t list;          /* its latest in CkeOpenRanges.ranges */
    int64_t valid_until_ns; /* when that list goes out of date */
} Thread;

static void drop_ended(const CkeTrace *trace, GArray *ranges, int64_t time_ns)
{
    for (guint i = ranges->len; i-- > 0;) {
        if (trace->ranges[g_array_index(ranges, uint32_t, i)].end_ns <= time_ns)
            g_array_remove_index_fast(ranges, i);
    }
}

/* Of two open ranges with one name, the one that ends later stands for both. */
static void open_range(const CkeTrace *trace, Thread *thread, uint32_t index)
{
    const CkeRange *range = &trace->ranges[index];
    thread->valid_until_ns = INT64_MIN;
    drop_ended(trace, thread->ranges, range->start_ns);
    for (guint i = 0; i < thread->ranges->len; i++) {
        uint32_t *other = &g_array_index(thread->ranges, uint32_t, i);
        if (trace->ranges[*other].name == range->name) {
            if (range->end_ns > trace->ranges[*other].end_ns)
                *other = index;
            return;
        }
    }
    g_array_append_val(thread->ranges, index);
}

static void renew_list(const CkeTrace *trace, Thread *thread, GArray *lists, int64_t time_ns)
{
    drop_ended(trace, thread->ranges, time_ns);
    thread->list = lists->len;
    thread->valid_until_ns = INT64_MAX;
    for (guint i = 0; i < thread->ranges->len; i++) {
        uint32_t range = g_array_index(thread->ranges, uint32_t, i);
        thread->valid_until_ns = MIN(thread->valid_until_ns, trace->ranges[range].end_ns);
        g_array_append_val(lists, range);
    }
    g_array_append_vals(lists, &(uint32_t){CKE_NONE}, 1);
}

CkeOpenRanges cke_open_ranges_find(const CkeTrace *trace)
{
    CkeOpenRanges open = {g_new(uint32_t, trace->call_count),
                          g_array_new(false, false, sizeof(uint32_t))};
    g_array_append_vals(open.ranges, &(uint32_t){CKE_NONE}, 1);
    g_autofree Thread *threads = g_new(Thread, trace->thread_count);
    for (uint32_t i = 0; i < trace->thread_count; i++)
        threads[i] = (Thread){g_array_new(false, false, sizeof(uint32_t)), 0, INT64_MAX};

    uint32_t next = 0;
    for (uint32_t i = 0; i < trace->call_count; i++) {
        const CkeCall *call = &trace->calls[i];
        for (; next < trace->range_count && trace->ranges[next].start_ns <= call->start_ns; next++)
            open_range(trace, &threads[trace->ranges[next].thread], next);
        Thread *thread = &threads[call->thread];
        if (call->start_ns >= thread->valid_until_ns)
            renew_list(trace, thread, open.ranges, call->start_ns);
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
