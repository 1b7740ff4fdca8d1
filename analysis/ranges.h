/* Which calls were made inside which NVTX ranges: on the range's thread, starting within it. */
#pragma once

#include "schema/trace.h"

/* A new array, by index of call: whether a range with this name was open. */
bool *cke_ranges_calls_inside(const CkeTrace *trace, const char *name);
