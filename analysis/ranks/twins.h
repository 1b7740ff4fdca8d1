/* Groups that do the same work side by side are "twins". They keep time so well that, without
 * communicators, they are first found as one group. Two things on the common clock tell them apart:
 * the ranks of one twin end closer to each other than to the rest, and no twin waits for another.
 */
#pragma once

#include "analysis/ranks/groups.h"

/* Divides nameless groups into their twins. It then marks as doubtful those whose size is odd,
 * unless the job `lacks_ranks`, and in a job with subgroups those that show no sign of being one.
 */
void cke_twins_separate(GPtrArray *groups, const GPtrArray *ranks, const CkeClock *clocks,
                        bool lacks_ranks);
