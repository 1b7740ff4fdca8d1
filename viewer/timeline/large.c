#include "viewer/timeline/large.h"

#include "report/sample.h"

/* In operations. */
enum {
    MOST_IN_VIEW = 300000,
    AROUND_VIEW = CKE_SAMPLE_THOROUGH / 2,
    MARGIN = CKE_SAMPLE_THOROUGH / 6,
};

static void clear(void *data)
{
    CkeLargeTrace *large = data;
    if (large->figures != large->outline)
        g_clear_pointer(&large->figures, cke_outline_free);
    g_clear_pointer(&large->outline, cke_outline_free);
    cke_reader_free(large->reader);
}

CkeLargeTrace *cke_large_trace_new(CkeReader *reader, CkeInterval within, CkeProgress progress,
                                   GError **error)
{
    g_autoptr(CkeLargeTrace) large = g_atomic_rc_box_new(CkeLargeTrace);
    *large = (CkeLargeTrace){reader, cke_reader_index(reader, progress, error), within};
    if (large->index)
        large->figures = large->outline = cke_reader_outline(reader, CKE_ALL_TIME, progress, error);
    if (large->outline && !cke_is_all_time(within))
        large->figures = cke_reader_outline(reader, within, progress, error);
    return large->figures ? g_steal_pointer(&large) : NULL;
}

CkeLargeTrace *cke_large_trace_ref(CkeLargeTrace *large)
{
    return g_atomic_rc_box_acquire(large);
}

void cke_large_trace_unref(CkeLargeTrace *large)
{
    g_atomic_rc_box_release_full(large, clear);
}

CkeInterval cke_large_trace_first_part(const CkeLargeTrace *large)
{
    CkeBreaks breaks = cke_reader_breaks(large->reader);
    return cke_sample_place(large->index, large->within, CKE_SAMPLE_THOROUGH, breaks).time;
}

bool cke_large_trace_fits(const CkeLargeTrace *large, CkeInterval time)
{
    return cke_sample_count(large->index, time) <= MOST_IN_VIEW;
}

CkeInterval cke_large_trace_part_for(const CkeLargeTrace *large, CkeInterval time)
{
    if (cke_large_trace_fits(large, time))
        return cke_intersect(cke_time_index_widen(large->index, time, AROUND_VIEW), large->within);
    int64_t middle = (cke_time_index_place(large->index, time.start_ns) +
                      cke_time_index_place(large->index, time.end_ns)) /
                     2;
    const int64_t half = MOST_IN_VIEW / CKE_CHUNK_ROWS / 2;
    return cke_intersect((CkeInterval){cke_time_index_time(large->index, middle - half),
                                       cke_time_index_time(large->index, middle + half)},
                         time);
}

CkeTrace *cke_large_trace_load(CkeLargeTrace *large, CkeInterval time, CkeProgress progress,
                               GError **error)
{
    /* Never quite all time, so that the result is a part whatever the file holds. */
    CkeInterval loaded = cke_time_index_widen(large->index, time, MARGIN);
    loaded.start_ns = MAX(loaded.start_ns, -CKE_TIME_LIMIT_NS);
    return cke_reader_load(large->reader, loaded, progress, error);
}
