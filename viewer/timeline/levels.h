/* How many kernels ran at each moment, summed up for each column of pixels. The cost depends on the
 * number of columns, not of kernels.
 *
 * The picture marks overlap from these counts alone. Two boxes that share a pixel may not
 * overlap. */
#pragma once

#include "analysis/selection.h"
#include "schema/outline/outline.h"

typedef struct CkeLevels CkeLevels;

/* Maps columns to time. Offsets from `origin_ns` stay exact in a double where times do not. */
typedef struct {
    int64_t origin_ns;
    double offset_ns; /* where the first column begins */
    double column_ns;
    unsigned count;
} CkeLevelGrid;

CkeLevels *cke_levels_new(const CkeSelection *selection, uint32_t device);

/* The same for a part of a large trace. Outside the part, the levels are those of the device's lane
 * in the outline, which may be NULL, and so are no finer than its bins. */
CkeLevels *cke_levels_new_outlined(const CkeSelection *selection, uint32_t device,
                                   const CkeOutlineLane *outline);

void cke_levels_free(CkeLevels *levels);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkeLevels, cke_levels_free)

uint32_t cke_levels_peak(const CkeLevels *levels);

/* Adds the means to `columns`, and raises their overlap and peak, so that devices can be summed. */
void cke_levels_sample(const CkeLevels *levels, CkeLevelGrid grid, CkeLevel *columns);
