/* What each driver call does with memory: allocates it, frees it, or gives it to an operation.
 *
 * CUPTI and the Sanitizer API show a call's parameters in the same structs, so both use this. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct CkeCudaUse CkeCudaUse;

/* NULL for a call that does none of these, and for every call unless buffers are recorded. */
const CkeCudaUse *cke_cuda_use_find(const char *driver_call);

/* Whether it launches an operation or adds one to a graph. The others must be followed at all
 * times, even while nothing is recorded. */
bool cke_cuda_use_is_operation(const CkeCudaUse *use);

/* As the call begins. */
void cke_cuda_use_enter(const CkeCudaUse *use, const void *parameters);

/* When it has succeeded. Gives the id of its operation's accesses, or 0. `kernel_name` is the
 * callback's `symbolName`, which is read only for a launch. */
uint32_t cke_cuda_use_leave(const CkeCudaUse *use, const void *parameters, const char *kernel_name);
