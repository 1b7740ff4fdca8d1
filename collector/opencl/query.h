/* The protocol of OpenCL's clGet*Info functions. */
#pragma once

#include "collector/opencl/driver.h"

#include <stdbool.h>
#include <string.h>

/* Reads a value of fixed size into `variable`, which keeps its value on failure. */
#define CKE_QUERY(function, object, name, variable)                                                \
    (cke_opencl_driver.function(object, name, sizeof(variable), &(variable), NULL) == CL_SUCCESS)

/* Answers the program's query with `size` bytes at `answer`. */
static inline cl_int cke_query_answer(const void *answer, size_t size, size_t room, void *value,
                                      size_t *size_out)
{
    if (value != NULL && room < size)
        return CL_INVALID_VALUE;
    if (value != NULL && size > 0)
        memcpy(value, answer, size);
    if (size_out != NULL)
        *size_out = size;
    return CL_SUCCESS;
}
