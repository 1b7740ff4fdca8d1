/* Notices a rival: a profiler in the program that uses CUPTI too, such as torch.profiler.
 *
 * CUPTI has one pair of buffer callbacks, and a second client ruins both recordings. It also has
 * one subscription to callbacks. So the collector intercepts the functions that a client begins
 * with, and lets go of CUPTI before it passes them on. It also intercepts those that a client ends
 * with, to record again afterwards: see loan.h and subscription.h. */
#pragma once

#include <stdbool.h>

/* Whether a rival's calls would be intercepted, be it linked to CUPTI or loading it by itself. */
bool cke_cuda_rivals_are_noticed(void);

/* Where the collector's dlsym jumps to for CUPTI's names, so that they are also intercepted for a
 * client that loads CUPTI by itself. `library` comes from dlopen. */
void *cke_cuda_rivals_dlsym(void *library, const char *name);
