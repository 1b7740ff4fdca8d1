/* Which runtime and driver calls are recorded, and under what names. */
#pragma once

#include "collector/cuda/library.h"

/* Beyond the highest id of any release. */
#define CKE_CUDA_MOST_CALL_IDS 2048

/* A call's id on the wire. CUPTI's have 32 bits, which a busy program uses up in hours. */
uint64_t cke_cuda_call_id(uint32_t correlation);

/* Without its leading underscores, but with its suffixes; NULL when CUPTI knows no such call. */
const char *cke_cuda_call_full_name(const CkeCupti *cupti, CUpti_CallbackDomain domain,
                                    CUpti_CallbackId call);

/* The string id of a call's name as programmers write it ("cudaMemcpy", not
 * "cudaMemcpy_ptds_v7000"), or 0 for a call that is left out. Not thread-safe. */
uint32_t cke_cuda_call_name(const CkeCupti *cupti, CUpti_CallbackDomain domain,
                            CUpti_CallbackId call);

/* Spares CUPTI the work of recording the calls that are left out, where it has a switch for that.
 * Enabling a whole kind of call undoes this. */
void cke_cuda_calls_silence(const CkeCupti *cupti);

/* Switches each driver call that is not left out. Needs `enable_driver_call`. */
CUptiResult cke_cuda_calls_switch_driver(const CkeCupti *cupti, bool enable);
