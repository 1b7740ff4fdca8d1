/* The names of CUDA calls, with or without --sm. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Whether the call, like cudaGetLastError, is left out of the trace. `name` has no leading
 * underscores. */
bool cke_cuda_call_is_bookkeeping(const char *name);

/* Whether PyTorch makes this call, among other times, as it starts a backward pass. */
bool cke_cuda_call_hints_at_backward(const char *name);

/* Beyond the highest id of any release. */
#define CKE_CUDA_MOST_CALL_IDS 2048

#define CKE_CUDA_NAME_UNKNOWN UINT32_MAX

/* The string id of a call's name as programmers write it ("cudaMemcpy" for the `full` name
 * "cudaMemcpy_ptds_v7000"), or 0 for bookkeeping. Answers are remembered by the call's id, so
 * `full` may be NULL; a call that has not been named yet is then CKE_CUDA_NAME_UNKNOWN. */
uint32_t cke_cuda_call_name(bool is_driver, uint32_t id, const char *full);
