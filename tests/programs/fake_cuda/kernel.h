/* What a CUfunction of the fake driver points to. */
#pragma once

#include <stddef.h>

typedef struct {
    const char *name;
    size_t parameter_bytes[4]; /* ends with 0 */
} FakeKernel;
