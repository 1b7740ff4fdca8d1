/* The third pass: runs the graph again without one cause.
 *
 * The host keeps its think time and operations keep their durations. The small delay before each
 * start is the device's mean for that way of passing work on, so a replay with nothing removed is
 * a test of the model and no copy of the trace. A kernel starts when its share of the device is
 * free. Work that was seen to run on an overfull device starts at once, and then everything on that
 * device is slowed down alike, so that overlap alone gains nothing. */
#pragma once

#include "analysis/explain/graph.h"

/* Fills `spans_ns`, one for each device, with -1 where a cycle kept operations from running. */
void cke_replay(CkeGraph *graph, CkeCause removed, double *spans_ns);
