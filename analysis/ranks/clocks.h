/* Puts all ranks on the first one's clock, by the ends of the collectives that they share. Each
 * rank gets one straight line: shifting its kernels one by one would invent waits. */
#pragma once

#include "analysis/ranks/groups.h"

/* A new array, by rank. */
CkeClock *cke_clocks_align(const GPtrArray *ranks, const GPtrArray *groups);

/* What it adds to the times of the rank's trace, at the rank's first operation. */
int64_t cke_clock_trace_offset(const CkeClock *clock, const CkeRank *rank, const CkeRank *first);

/* By how much the two hosts' times of day differ, if the ranks ran together. 0 when unknown. */
int64_t cke_clock_skew_ns(const CkeClock *clock, const CkeRank *rank, const CkeRank *first);
