/* How much company each kernel of a device had.
 *
 * Company is any other kernel of the device, also one that a filter leaves out: a kernel does not
 * become "alone" because the reader looks only at it. */
#pragma once

#include "analysis/sweep.h"

/* All within the window. */
typedef struct {
    uint32_t operation;
    int64_t duration_ns;
    int64_t overlapped_ns; /* with another kernel running */
    double share_ns;       /* the duration, with each moment divided among all that ran then */
} CkeCompany;

typedef struct {
    CkeSweep sweep;
    const bool *chosen;
    int64_t running;
    /* A kernel's figures are the growth of these totals between its start and its end. */
    CkeCompany total;
    CkeCompany *at_start; /* by slot */
    size_t capacity;
} CkeCompanyWalk;

/* Goes through the selected kernels in the order of their ends. */
CkeCompanyWalk cke_company_begin(const CkeSelection *selection, uint32_t device);
bool cke_company_next(CkeCompanyWalk *walk, CkeCompany *company);
void cke_company_clear(CkeCompanyWalk *walk);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkeCompanyWalk, cke_company_clear)
