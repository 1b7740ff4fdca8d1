/* How much company each kernel of a device had.
 *
 * Company is any other kernel of the device, also one that a filter leaves out: a kernel does not
 * become "alone" because the reader looks only at it. */
#pragma once

#include "analysis/selection.h"

typedef struct {
    int64_t overlapped_ns; /* with another kernel running */
    double share_ns;       /* its duration, with each moment divided among all that ran then */
} CkeCompany;

/* A new array for the device's slice of the operations, filled for the kernels in the window. */
CkeCompany *cke_company_measure(const CkeSelection *selection, uint32_t device);
