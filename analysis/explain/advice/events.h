/* Where a fix removes the only order between two users of a buffer, an event must take its place.
 */
#pragma once

#include "analysis/explain/independence.h"
#include "analysis/explain/whatif/replay.h"

/* A fix, and the times of the network's tasks with it. */
typedef struct {
    CkeFix fix;
    bool closing; /* it also removes the waits that end steps, which the replay keeps */
    CkeTaskTimes *times;
} CkeSchedule;

/* Unless `data` has one between the same kernels and lines. */
void cke_events_add(const CkeTrace *trace, CkeNeededEvent event, CkeDataAdvice *data);

/* Adds those between operations that are on different queues already, or on an out-of-order one. */
void cke_events_find(const CkeNetwork *network, const CkeSchedule *unfixed,
                     const CkeSchedule *fixed, CkeDataAdvice *data);

/* Sets `has_home` and `home`. */
void cke_events_find_home(const CkeNetwork *network, CkeDataAdvice *data);
