/* Reads from an OpenCL C source which parameters of a kernel it can only read through.
 *
 * The source is not preprocessed, so whatever a macro or a condition could change stays unknown. */
#pragma once

#include "schema/codes.h"

#include <stddef.h>
#include <stdint.h>

/* Gives each of the kernel's `count` parameters a CkeAccessMode, which is unknown unless it is
 * spelt out as a pointer or an image. `options` are those of the build. Accepts any text. */
void cke_parameters_read(const char *source, const char *options, const char *kernel,
                         uint8_t *modes, size_t count);
