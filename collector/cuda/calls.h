/* Which runtime and driver calls are recorded, and under what names. */
#pragma once

#include "collector/cuda/library.h"

/* The string id of a call's name as programmers write it ("cudaMemcpy", not
 * "cudaMemcpy_ptds_v7000"), or 0 for a call that is left out. Not thread-safe. */
uint32_t cke_cuda_call_name(const CkeCupti *cupti, CUpti_CallbackDomain domain,
                            CUpti_CallbackId call);

/* Spares CUPTI the work of recording the calls that are left out, where it has a switch for that.
 * Enabling a whole kind of call undoes this. */
void cke_cuda_calls_silence(const CkeCupti *cupti);
