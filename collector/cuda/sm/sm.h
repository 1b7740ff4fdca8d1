/* The CUDA collector under --sm: block times through the Compute Sanitizer API.
 *
 * It replaces the CUPTI collector, because the driver serves only one of the two. */
#pragma once

/* Call once, from InitializeInjection, with the ring open. What goes wrong is reported in the
 * trace, and the program then runs untouched. */
void cke_cuda_sm_start(void);
