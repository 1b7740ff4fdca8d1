/* The bins of an outline while it is being made. Nobody knows how long a recording will be, so the
 * bins start narrow, and merge in pairs whenever there are too many. */
#pragma once

#include "schema/outline/outline.h"

/* An operation, as far as its device's levels care. */
typedef struct {
    int64_t start_ns;
    int64_t end_ns;
    CkeWork work;
} CkeGridRun;

/* How far a device's levels are done. */
typedef struct {
    int64_t now_ns;
    CkeRows runs; /* of the CkeGridRun that go on then; its owner frees it */
    int64_t running[CKE_WORK_COUNT];
} CkeGridSweep;

typedef struct CkeGrid CkeGrid;

CkeGrid *cke_grid_new(void);
void cke_grid_free(CkeGrid *grid);

/* Adds items to the lanes of their queues and threads. They may come in any order. */
void cke_grid_add(CkeGrid *grid, CkeOutlineKind kind, const CkeTimedRow *items, size_t count);

/* Does a device's levels up to `until_ns`. `runs` are sorted by start, and must be all of the
 * device's that start before then and are new to the sweep. No time may be swept twice, unless it
 * is wiped between. */
void cke_grid_sweep(CkeGrid *grid, int64_t device_id, CkeGridSweep *sweep, const CkeGridRun *runs,
                    size_t count, int64_t until_ns);

/* Empties the levels of every bin that touches `time`, and returns the time of those bins. */
CkeInterval cke_grid_wipe(CkeGrid *grid, CkeInterval time);

/* Sets the figures of `total` that come from the sweep. Its start and end must be set. */
void cke_grid_sum_up(const CkeGrid *grid, CkeOutlineTotal *total);

/* Appends the lanes, with bins so wide that they add little to the file. */
void cke_grid_export(CkeGrid *grid, GArray *lanes);
