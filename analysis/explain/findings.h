/* From single waits to findings: which causes are worth telling, and in which order. */
#pragma once

#include "analysis/explain/graph.h"

/* Fills `findings` with the causes that waited long enough, without predictions or words. */
void cke_findings_gather(const CkeGraph *graph, CkeDeviceExplanation *device);

/* Once they have predictions: drops those that would be invented advice, and sorts the others. */
void cke_findings_rank(const CkeGraph *graph, CkeDeviceExplanation *device);
