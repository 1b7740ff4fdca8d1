/* Which parameters a kernel can only read through.
 *
 * A driver need tell that only of a program built with -cl-kernel-arg-info. Adding the option would
 * change the program's binaries and the keys of its caches, so otherwise the source is read. The
 * answer is kept for each program, because libraries create a kernel anew for every launch. */
#pragma once

#include <CL/cl.h>
#include <stdint.h>

/* Call it whenever a program is built or linked: its handle may have been another's. */
void cke_signatures_reset(cl_program program, const char *options);

/* Gives each of the kernel's `count` parameters a CkeAccessMode, which is unknown unless it is
 * known to be a pointer or an image. */
void cke_signatures_find(cl_kernel kernel, uint8_t *modes, size_t count);
