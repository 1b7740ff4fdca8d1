/* The waits that no call asked for: an operation was free to start, and did not. Each rule looks
 * for one cause's evidence at the moment when it did start. schema/causes.def lists them. */
#pragma once

#include "analysis/explain/facts/rules/moment.h"

/* The cause is CKE_CAUSE_NONE where no rule finds its evidence. */
CkeEvidence cke_rules_apply(const CkeMoment *moment);
