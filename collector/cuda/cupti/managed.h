/* Migrations of managed memory, from the driver's own records of them.
 *
 * They are switched on when the program first gets managed memory, so others pay nothing. */
#pragma once

#include "collector/cuda/cupti/library.h"

/* From any thread, and from CUPTI's callbacks. Only the first call does anything. */
void cke_cuda_managed_start(const CkeCupti *cupti);

/* Switches them off, or on again if the program has managed memory. */
void cke_cuda_managed_allow(const CkeCupti *cupti, bool is_allowed);

/* A capture begins or ends. The driver reports migrations in between too, and those are dropped. */
void cke_cuda_managed_keep(bool is_on);

void cke_cuda_managed_translate(const CUpti_ActivityUnifiedMemoryCounter2 *record);
