/* A rank's own ledger: where the time of its steady steps went.
 *
 * It goes by what ran on the device, and not by the critical path, which on a rank that waits for
 * others leads through its collectives and says nothing about the rest. */
#pragma once

#include "analysis/explain/steps/steps.h"
#include "analysis/ranks/rank.h"

/* Sets the rank's steps, `spent_ns` and details. The steps' selection is the rank's work. */
void cke_spending_measure(CkeRank *rank, const CkeSteps *steps, uint32_t process);
