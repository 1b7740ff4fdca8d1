/* Which stretch of a long trace stands for all of it.
 *
 * The trace is cut into stretches of equally many operations, and the one of the median length is
 * taken. So the choice needs only the time index, and is neither the start-up nor a rare stall. */
#pragma once

#include "schema/captures.h"
#include "schema/time_index.h"

typedef struct {
    CkeInterval time;
    CkeInterval loaded;    /* with some more at either end, so that the steps in `time` are whole */
    int64_t among;         /* about how many operations it stands for */
    double alike_share;    /* of their time, in stretches that are about as long as this one */
    CkeInterval slowest;   /* the longest stretch, if it is far longer */
    double slowest_factor; /* how much longer; otherwise 0 */
} CkeSamplePlace;

/* About how many operations start in that time, to the nearest chunk or two. */
int64_t cke_sample_count(const CkeTimeIndex *index, CkeInterval time);

/* About `operations` of those `within` a time, which must have more. No length includes the
 * `breaks`. */
CkeSamplePlace cke_sample_place(const CkeTimeIndex *index, CkeInterval within, int64_t operations,
                                CkeBreaks breaks);
