/* The operations that one range launched, by the rule of analysis/ranges.h. */
#pragma once

#include "analysis/selection.h"

typedef struct {
    uint32_t first; /* the earliest operation of this name */
    int64_t count;
    int64_t total_ns;
} CkeNamedWork;

typedef struct {
    GArray *names; /* of CkeNamedWork, the largest first */
    int64_t kernels;
    int64_t transfers;
    int64_t total_ns;
    uint32_t first;   /* the earliest operation, or CKE_NONE */
    CkeInterval time; /* from its start to the last one's end */
} CkeRangeWork;

/* The selection's window does not count. It passes once over the operations. */
CkeRangeWork cke_range_work_of(const CkeSelection *selection, uint32_t range);
void cke_range_work_clear(CkeRangeWork *work);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkeRangeWork, cke_range_work_clear)
