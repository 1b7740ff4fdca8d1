#include "schema/captures.h"

#include "schema/sort.h"

uint32_t cke_breaks_before(CkeBreaks breaks, int64_t time_ns)
{
    size_t begun = cke_sort_count_below(breaks.items, breaks.count, sizeof *breaks.items, time_ns);
    return (uint32_t)begun - (begun > 0 && breaks.items[begun - 1].end_ns > time_ns);
}

int64_t cke_breaks_resumed_ns(CkeBreaks breaks, int64_t time_ns, int64_t otherwise_ns)
{
    uint32_t over = breaks.count ? cke_breaks_before(breaks, time_ns) : 0;
    return over ? breaks.items[over - 1].end_ns : otherwise_ns;
}

bool cke_breaks_divide(CkeBreaks breaks, CkeInterval time)
{
    return breaks.count &&
           cke_breaks_before(breaks, time.start_ns) < cke_breaks_before(breaks, time.end_ns);
}

int64_t cke_breaks_recorded_ns(CkeBreaks breaks, CkeInterval time)
{
    if (time.end_ns <= time.start_ns)
        return 0;
    int64_t ns = time.end_ns - time.start_ns;
    for (uint32_t i = cke_breaks_before(breaks, time.start_ns);
         i < breaks.count && breaks.items[i].start_ns < time.end_ns; i++)
        ns -=
            MIN(breaks.items[i].end_ns, time.end_ns) - MAX(breaks.items[i].start_ns, time.start_ns);
    return ns;
}

/* Processes learn of a capture's start and end a little late, so times are sorted by the side of a
 * gap's middle on which they lie. */
static int64_t middle_ns(int64_t start_ns, int64_t end_ns)
{
    return start_ns + (end_ns - start_ns) / 2;
}

static uint32_t capture_at(const CkeTrace *trace, int64_t time_ns)
{
    const CkeInterval *captures = trace->captures;
    size_t next = cke_sort_count_below(captures, trace->capture_count, sizeof *captures, time_ns);
    if (next == 0)
        return 0;
    bool is_next = next < trace->capture_count &&
                   time_ns >= middle_ns(captures[next - 1].end_ns, captures[next].start_ns);
    return (uint32_t)next - !is_next;
}

CkeInterval cke_captures_time(const CkeTrace *trace, uint32_t first, uint32_t last)
{
    const CkeInterval *captures = trace->captures;
    CkeInterval time = CKE_ALL_TIME;
    if (first > 0)
        time.start_ns = middle_ns(captures[first - 1].end_ns, captures[first].start_ns);
    if (last + 1 < trace->capture_count)
        time.end_ns = middle_ns(captures[last].end_ns, captures[last + 1].start_ns);
    return time;
}

static int64_t launch_ns(const CkeTrace *trace, const CkeOperation *operation)
{
    return operation->call == CKE_NONE ? operation->start_ns
                                       : trace->calls[operation->call].start_ns;
}

uint32_t cke_capture_of(const CkeTrace *trace, const CkeOperation *operation)
{
    return capture_at(trace, launch_ns(trace, operation));
}

bool cke_captures_interrupt(const CkeTrace *trace, uint32_t process, CkeInterval time)
{
    if (!trace->breaks)
        return false;
    const CkePause *pauses = trace->pauses;
    for (size_t i = cke_sort_count_below(pauses, trace->pause_count, sizeof *pauses, time.start_ns);
         i < trace->pause_count && pauses[i].start_ns <= time.end_ns; i++) {
        if (pauses[i].process == process)
            return true;
    }
    return capture_at(trace, time.start_ns) < capture_at(trace, time.end_ns);
}

/* Takes intervals by start. Those that touch are one. */
static void append_gaps(GArray *breaks, const GArray *covered)
{
    int64_t until_ns = INT64_MIN;
    for (guint i = 0; i < covered->len; i++) {
        CkeInterval time = g_array_index(covered, CkeInterval, i);
        if (i > 0 && time.start_ns > until_ns)
            g_array_append_val(breaks, ((CkeInterval){until_ns, time.start_ns}));
        until_ns = MAX(until_ns, time.end_ns);
    }
}

/* `middles` has those of each process's pauses, in order. */
static void find_device_breaks(const CkeTrace *trace, const CkeDevice *device,
                               GArray *const *middles, GArray *breaks)
{
    /* The operations between two interruptions cover the time from their first to their last. */
    g_autoptr(GArray) covered = g_array_new(FALSE, FALSE, sizeof(CkeInterval));
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL); /* in `covered`, plus 1 */
    for (uint32_t i = 0; i < device->operation_count; i++) {
        const CkeOperation *operation = &trace->operations[device->first_operation + i];
        const GArray *paused = middles[trace->queues[operation->queue].process];
        size_t pauses = !paused ? 0
                                : cke_sort_count_below(paused->data, paused->len, sizeof(int64_t),
                                                       launch_ns(trace, operation));
        void *key = GSIZE_TO_POINTER((uint64_t)cke_capture_of(trace, operation) << 32 | pauses);
        guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, key));
        if (!place) {
            g_array_append_val(covered, ((CkeInterval){operation->start_ns, operation->end_ns}));
            place = covered->len;
            g_hash_table_insert(places, key, GUINT_TO_POINTER(place));
        }
        CkeInterval *time = &g_array_index(covered, CkeInterval, place - 1);
        time->end_ns = MAX(time->end_ns, operation->end_ns);
    }
    append_gaps(breaks, covered);
}

/* Joins those that overlap, of intervals by start, and returns how many are left. */
static uint32_t unite(CkeInterval *times, uint32_t count)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (kept > 0 && times[i].start_ns < times[kept - 1].end_ns)
            times[kept - 1].end_ns = MAX(times[kept - 1].end_ns, times[i].end_ns);
        else
            times[kept++] = times[i];
    }
    return kept;
}

/* One process's pause is the host's break only if there is no other process. */
static void find_host_breaks(const CkeTrace *trace, GArray *breaks)
{
    g_autoptr(GArray) gaps = g_array_new(FALSE, FALSE, sizeof(CkeInterval));
    for (uint32_t i = 1; i < trace->capture_count; i++)
        g_array_append_val(
            gaps, ((CkeInterval){trace->captures[i - 1].end_ns, trace->captures[i].start_ns}));
    for (uint32_t i = 0; trace->process_count == 1 && i < trace->pause_count; i++)
        g_array_append_val(gaps,
                           ((CkeInterval){trace->pauses[i].start_ns, trace->pauses[i].end_ns}));
    cke_sort_by_start(gaps->data, gaps->len, sizeof(CkeInterval));
    g_array_append_vals(breaks, gaps->data, unite((CkeInterval *)gaps->data, gaps->len));
}

void cke_captures_find_breaks(CkeTrace *trace)
{
    /* The ranks of a merged trace each bring their own. */
    trace->capture_count = unite(trace->captures, trace->capture_count);
    if (trace->capture_count < 2 && trace->pause_count == 0)
        return;
    g_autofree GArray **middles = g_new0(GArray *, trace->process_count);
    for (uint32_t i = 0; i < trace->pause_count; i++) {
        const CkePause *pause = &trace->pauses[i];
        if (!middles[pause->process])
            middles[pause->process] = g_array_new(FALSE, FALSE, sizeof(int64_t));
        g_array_append_vals(middles[pause->process],
                            &(int64_t){middle_ns(pause->start_ns, pause->end_ns)}, 1);
    }
    GArray *breaks = g_array_sized_new(FALSE, FALSE, sizeof(CkeInterval), 1);
    trace->first_breaks = g_new0(uint32_t, trace->device_count + 2);
    for (uint32_t i = 0; i < trace->device_count; i++) {
        find_device_breaks(trace, &trace->devices[i], middles, breaks);
        trace->first_breaks[i + 1] = breaks->len;
    }
    find_host_breaks(trace, breaks);
    trace->first_breaks[trace->device_count + 1] = breaks->len;
    trace->breaks = (CkeInterval *)g_array_free(breaks, FALSE);
    for (uint32_t i = 0; i < trace->process_count; i++)
        g_clear_pointer(&middles[i], g_array_unref);
}
