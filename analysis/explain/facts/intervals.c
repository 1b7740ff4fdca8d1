#include "analysis/explain/facts/intervals.h"

#include "schema/sort.h"

typedef struct {
    CkeInterval interval;
    int64_t earlier_ns; /* in the entries before this one */
    double earlier_bytes;
    double bytes;
} Entry;

struct CkeIntervals {
    size_t count;
    GArray *lists[]; /* each disjoint and in order; may be NULL */
};

CkeIntervals *cke_intervals_new(size_t lists)
{
    CkeIntervals *intervals = g_malloc0(sizeof *intervals + lists * sizeof(GArray *));
    intervals->count = lists;
    return intervals;
}

void cke_intervals_free(CkeIntervals *intervals)
{
    for (size_t i = 0; i < intervals->count; i++)
        g_clear_pointer(&intervals->lists[i], g_array_unref);
    g_free(intervals);
}

void cke_intervals_add(CkeIntervals *intervals, size_t list, CkeInterval interval, int64_t bytes)
{
    if (!intervals->lists[list])
        intervals->lists[list] = g_array_new(FALSE, FALSE, sizeof(Entry));
    GArray *known = intervals->lists[list];
    Entry entry = {.interval = interval, .bytes = (double)bytes};
    if (known->len) {
        Entry *last = &g_array_index(known, Entry, known->len - 1);
        if (interval.end_ns <= last->interval.end_ns) {
            last->bytes += entry.bytes;
            return;
        }
        if (!bytes && interval.start_ns <= last->interval.end_ns) {
            last->interval.end_ns = interval.end_ns;
            return;
        }
        entry.interval.start_ns = MAX(interval.start_ns, last->interval.end_ns);
        entry.earlier_ns = last->earlier_ns + cke_length_ns(last->interval);
        entry.earlier_bytes = last->earlier_bytes + last->bytes;
    }
    g_array_append_val(known, entry);
}

/* How many entries start before the time. The search widens from `near`. */
static size_t count_before(const GArray *known, size_t near, int64_t time_ns)
{
    const Entry *all = (const Entry *)known->data;
    size_t low = MIN(near, known->len);
    size_t high = low;
    for (size_t reach = 1; low > 0 && all[low - 1].interval.start_ns >= time_ns; reach *= 2)
        low -= MIN(reach, low);
    for (size_t reach = 1; high < known->len && all[high].interval.start_ns < time_ns; reach *= 2)
        high = MIN(high + reach, known->len);
    return low + cke_sort_count_below(all + low, high - low, sizeof(Entry), time_ns);
}

/* The time must lie within the entry. */
static double bytes_before(const Entry *entry, int64_t time_ns)
{
    double share = (double)(time_ns - entry->interval.start_ns) /
                   (double)MAX(cke_length_ns(entry->interval), 1);
    return entry->earlier_bytes + share * entry->bytes;
}

CkeIntervalSum cke_intervals_within(const CkeIntervals *intervals, size_t list,
                                    CkeInterval interval, size_t *near)
{
    const GArray *known = intervals->lists[list];
    if (!known || interval.end_ns <= interval.start_ns)
        return (CkeIntervalSum){0};
    const Entry *all = (const Entry *)known->data;
    size_t begin = *near = count_before(known, *near, interval.start_ns);
    size_t end = count_before(known, begin, interval.end_ns);
    if (begin > 0 && all[begin - 1].interval.end_ns > interval.start_ns)
        begin--;
    if (begin == end)
        return (CkeIntervalSum){0};

    const Entry *first = &all[begin];
    const Entry *last = &all[end - 1];
    CkeInterval hull = {MAX(first->interval.start_ns, interval.start_ns),
                        MIN(last->interval.end_ns, interval.end_ns)};
    int64_t before_ns = first->earlier_ns + (hull.start_ns - first->interval.start_ns);
    int64_t through_ns = last->earlier_ns + (hull.end_ns - last->interval.start_ns);
    return (CkeIntervalSum){through_ns - before_ns, hull,
                            bytes_before(last, hull.end_ns) - bytes_before(first, hull.start_ns)};
}
