/* The columns of `ckeprof stats --by device`, `queue`, `kernel`, `range` and `step`. Each function
 * returns a new table. */
#pragma once

#include "analysis/overlap.h"
#include "report/table.h"

CkeTable *cke_stats_by_device(const CkeSelection *selection);
CkeTable *cke_stats_by_queue(const CkeSelection *selection);
CkeTable *cke_stats_by_kernel(const CkeSelection *selection);
CkeTable *cke_stats_by_range(const CkeSelection *selection);
CkeTable *cke_stats_by_capture(const CkeSelection *selection);
CkeTable *cke_stats_by_step(const CkeSelection *selection);

/* The table of devices, row by row. */
CkeTable *cke_stats_device_table_new(void);
void cke_stats_device_table_add(CkeTable *table, const CkeDevice *device,
                                const CkeOverlap *overlap);
