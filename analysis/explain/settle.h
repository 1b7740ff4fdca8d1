/* The second pass: visits each device's operations in the order of their starts, settles what each
 * waited for last, and measures the device's typical delays for the replay. */
#pragma once

#include "analysis/explain/graph.h"

void cke_settle_waits(CkeGraph *graph);
