/* Numbered lists of intervals, such as the times at which the tracer stalled each thread. They say
 * quickly how much of a given time they cover. */
#pragma once

#include "analysis/times.h"

typedef struct CkeIntervals CkeIntervals;

typedef struct {
    int64_t covered_ns;
    CkeInterval hull; /* from the first covered moment to the last */
    double bytes;     /* within the time, taking each interval's to move at an even rate */
} CkeIntervalSum;

CkeIntervals *cke_intervals_new(size_t lists);
void cke_intervals_free(CkeIntervals *intervals);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkeIntervals, cke_intervals_free)

/* In the order of their starts. They may overlap. */
void cke_intervals_add(CkeIntervals *intervals, size_t list, CkeInterval interval, int64_t bytes);

/* `near` is where the search begins, and is updated. It starts at 0, and makes a series of
 * questions about nearby times quick. */
CkeIntervalSum cke_intervals_within(const CkeIntervals *intervals, size_t list,
                                    CkeInterval interval, size_t *near);
