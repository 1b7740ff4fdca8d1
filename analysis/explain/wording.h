/* Puts a finding into plain words. */
#pragma once

#include "analysis/explain/graph.h"

/* Sets the finding's texts. */
void cke_wording_fill(const CkeGraph *graph, const CkeDeviceExplanation *device,
                      CkeFinding *finding);
