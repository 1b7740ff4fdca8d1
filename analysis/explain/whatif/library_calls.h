/* One call to a library may launch several kernels, as a convolution does that first transposes its
 * input and its weights. The user can move that call to another queue, but not its kernels apart.
 *
 * Neighbours on a queue are taken for one call if they come from one place in the program, and a
 * later one from there needs them. The rounds of a loop over separate items stay apart. */
#pragma once

#include "analysis/dependencies.h"

/* Adds to the dependencies of `operations`, which are in the order of their launches. Each kernel
 * of a call then follows the one before it, with CKE_NONE for a buffer, and the first waits for all
 * that the call needs. They end up sorted by `later`. */
void cke_library_calls_tie(const CkeTrace *trace, const uint32_t *operations, uint32_t count,
                           GArray *dependencies);
