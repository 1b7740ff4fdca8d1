/* Turns CUPTI's activity records into the recorder's.
 *
 * CUPTI fills only its own newest struct of each kind, and each release has only appended fields.
 * So records are read through the structs of CUDA 12.0, and later fields by the library's version.
 */
#pragma once

#include "collector/cuda/cupti/library.h"

/* Whether CUPTI has filled in the times of a record whose buffer it still has. */
bool cke_cuda_record_is_finished(const CUpti_Activity *record);

/* Ignores kinds that it does not know. Not thread-safe. */
void cke_cuda_translate(const CkeCupti *cupti, const CUpti_Activity *activity);

/* A rival may have changed CUPTI's clock, so from now on impossible times count as lost. */
void cke_cuda_translate_distrust_clock(void);
