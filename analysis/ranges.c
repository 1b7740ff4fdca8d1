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
