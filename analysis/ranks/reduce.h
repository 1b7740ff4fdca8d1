/* From a trace to its ranks. */
#pragma once

#include "analysis/ranks/rank.h"

/* A new array of CkeRank, which is empty for a trace without operations. The trace must have been
 * loaded with CKE_LOAD_HOST. `step_names` is as in CkeSelection. */
GPtrArray *cke_ranks_of_trace(const CkeTrace *trace, bool *step_names);
