/* When some kinds of a device's operations ran, and when they did not. */
#pragma once

#include "analysis/selection.h"

typedef struct CkeCover CkeCover;

typedef enum {
    CKE_COVER_COMPUTE = 1 << 0,
    CKE_COVER_COMMUNICATION = 1 << 1,
    CKE_COVER_TRANSFERS = 1 << 2,
    CKE_COVER_ALL = (1 << 3) - 1,
} CkeCovered;

static inline CkeCovered cke_cover_kind_of(const CkeTrace *trace, uint32_t index)
{
    const CkeOperation *operation = &trace->operations[index];
    if (operation->kind != CKE_KIND_KERNEL)
        return CKE_COVER_TRANSFERS;
    return trace->shapes[operation->shape].flags & CKE_SHAPE_COMMUNICATION ? CKE_COVER_COMMUNICATION
                                                                           : CKE_COVER_COMPUTE;
}

/* Of the selected operations of these CkeCovered kinds. */
CkeCover *cke_cover_new(const CkeSelection *selection, uint32_t device, unsigned kinds);
void cke_cover_free(CkeCover *cover);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkeCover, cke_cover_free)

/* How much of the interval it covers. */
int64_t cke_cover_ns(const CkeCover *cover, CkeInterval interval);

/* These take the first covered piece, or the first gap, off `rest`. False once there is none:
 *
 *     for (CkeInterval gap; cke_cover_next_gap(cover, &rest, &gap);) */
bool cke_cover_next(const CkeCover *cover, CkeInterval *rest, CkeInterval *piece);
bool cke_cover_next_gap(const CkeCover *cover, CkeInterval *rest, CkeInterval *gap);
