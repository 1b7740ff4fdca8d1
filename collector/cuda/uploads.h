/* Notices pointers that the program copies to the device, such as those in a struct that describes
 * its arrays. Through them, kernels reach memory that their arguments do not show. */
#pragma once

#include <stdint.h>

/* Looks at the start of a copy's source, if that is the host's memory. Where it has a pointer, the
 * allocation of `target` is aliased, as allocations.h calls it. If `target` is a variable, which
 * any kernel may read, then that of the pointer is. */
void cke_cuda_upload_inspect(uint64_t target, uint64_t source, uint64_t bytes);
