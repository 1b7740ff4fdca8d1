/* The buffers that CUPTI fills with activity records, which are translated when they come back. */
#pragma once

#include "collector/cuda/library.h"

/* `cupti` must last as long as the process. */
CUptiResult cke_cuda_buffers_register(const CkeCupti *cupti);

/* Takes back the buffers in which all work has finished or, with `forced`, all of them. Not to be
 * called from a CUPTI callback. */
void cke_cuda_buffers_flush(bool forced);

/* How many CUPTI has now, and how many it has returned in all. */
uint64_t cke_cuda_buffers_lent(void);
uint64_t cke_cuda_buffers_returned(void);
