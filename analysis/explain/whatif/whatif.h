/* Stage 4 of an explanation: how long the steady steps would take with some causes fixed.
 *
 * A long trace is not replayed whole. Stretches of it are picked at even distances in time, so a
 * stall is picked as often as its length deserves. */
#pragma once

#include "analysis/explain/whatif/replay.h"

typedef struct CkeWhatIf CkeWhatIf;

/* `scratch` has a zero for each node, and is left so. */
CkeWhatIf *cke_what_if_new(const CkeFacts *facts, const CkeSteps *steps, uint32_t *scratch,
                           bool is_hasty);
void cke_what_if_free(CkeWhatIf *what_if);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkeWhatIf, cke_what_if_free)

/* Those whose fix changes anything. */
CkeCauses cke_what_if_causes(const CkeWhatIf *what_if);

/* The share of their time that is left, at most 1; NAN where the dependencies form a cycle. */
double cke_what_if_left(const CkeWhatIf *what_if, CkeFix fix, CkeOutlook outlook);

/* The stretch that has most of the fix's gain, or NULL if none can be replayed. */
const CkeNetwork *cke_what_if_example(const CkeWhatIf *what_if, CkeFix fix);

/* A replay with nothing fixed, over the measured time; NAN for a cycle. */
double cke_what_if_fidelity(const CkeWhatIf *what_if);
