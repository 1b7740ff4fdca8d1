/* The names of CUDA calls, for both collectors: CUPTI's and the Sanitizer API's headers clash. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Such calls are left out. `name` has no leading underscores. */
bool cke_cuda_call_is_bookkeeping(const char *name);

/* The string id of the name without its underscores and suffixes, or 0 for bookkeeping. */
uint32_t cke_cuda_call_name_from(const char *full);
