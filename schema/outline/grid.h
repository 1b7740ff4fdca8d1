/* The bins of an outline while it is being made. Nobody knows how long a recording will be, so the
 * bins start narrow, and merge in pairs whenever there are too many. */
#pragma once

#include "schema/outline/outline.h"

typedef struct {
    int64_t start_ns;
    int64_t end_ns;
    uint32_t subject; /* a queue or a thread */
    uint32_t shape;   /* of an operation */
    uint16_t kind;    /* CkeOutlineKind */
    uint16_t work;    /* CkeWork, of an operation */
} CkeGridItem;

typedef struct CkeGrid CkeGrid;

CkeGrid *cke_grid_new(void);
void cke_grid_free(CkeGrid *grid);

/* Adds items to the lanes of their queues and threads. They may come in any order. */
void cke_grid_add(CkeGrid *grid, const CkeGridItem *items, size_t count);

/* Adds to a device's levels what ran within `time`. `operations` are sorted by start, and must be
 * all of the device's that run then. No time may be swept twice, unless it is wiped between. */
void cke_grid_sweep(CkeGrid *grid, int64_t device_id, const CkeGridItem *operations, size_t count,
                    CkeInterval time);

/* Empties the levels of every bin that touches `time`, and returns the time of those bins. */
CkeInterval cke_grid_wipe(CkeGrid *grid, CkeInterval time);

/* Sets the figures of `total` that come from the sweep. Its start and end must be set. */
void cke_grid_sum_up(const CkeGrid *grid, CkeOutlineTotal *total);

/* Appends the lanes, with bins so wide that they take about `bytes` at most. */
void cke_grid_export(CkeGrid *grid, size_t bytes, GArray *lanes);
