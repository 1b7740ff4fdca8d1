/* What to move to another queue. */
#pragma once

#include "analysis/explain/independence.h"
#include "analysis/explain/whatif/network.h"

/* Sets the branches of `data`, and adds the events that they need. `worth_ns` says for each task
 * how much it would gain by running beside others. */
void cke_branches_find(const CkeNetwork *network, const double *worth_ns, CkeDataAdvice *data);
