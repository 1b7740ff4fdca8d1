/* The first pass: follows each host thread through its calls.
 *
 * Afterwards every operation with a launch has its `issue_ns`, its edges, and a first answer to
 * what it waited for: a dependency, or whatever held its thread before the launch. */
#pragma once

#include "analysis/explain/graph.h"

void cke_host_follow(CkeGraph *graph);
