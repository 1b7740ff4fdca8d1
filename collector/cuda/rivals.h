/* Notices a program that records through CUPTI itself, as torch.profiler does.
 *
 * CUPTI has one pair of buffer callbacks, and a second client ruins both recordings. So the
 * collector stands in front of the functions that a client begins with, and makes way first. */
#pragma once

/* For the collector's dlsym: what to hand out for `name`, which was found at `address`. */
void *cke_cuda_rivals_substitute(const char *name, void *address);
