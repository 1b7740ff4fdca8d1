/* Makes an outline from a trace's rows, in the order in which they are written, in bounded memory.
 *
 * Overlap can only be measured in the order of time, so the latest operations are held back and
 * sorted. Where one comes later still, that stretch of time is read again from the file at the end.
 * So the totals are exact whatever the order. */
#pragma once

#include "schema/outline/grid.h"

typedef struct CkeOutliner CkeOutliner;

/* `scan` names the trace, in which it looks up shapes and queues. */
CkeOutliner *cke_outliner_new(CkeScan scan);
void cke_outliner_free(CkeOutliner *outliner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkeOutliner, cke_outliner_free)

/* How many rows are worth adding at a time. */
#define CKE_OUTLINER_BATCH 4096

/* Whether it has learnt the queues and shapes of these operations. */
bool cke_outliner_knows(const CkeOutliner *outliner, const CkeTimedRow *operations, size_t count);

/* Reads the trace's new queues and shapes. */
bool cke_outliner_learn(CkeOutliner *outliner, GError **error);

/* An operation whose queue or shape it has not learnt is not counted, and an outline that lacks
 * operations is never used. */
void cke_outliner_add(CkeOutliner *outliner, CkeOutlineKind kind, const CkeTimedRow *rows,
                      size_t count);

/* Whether it has already taken that queue for one of another device. */
bool cke_outliner_contradicts(const CkeOutliner *outliner, uint32_t queue, int64_t device_id);

/* The trace must have all rows and their index by now. */
CkeOutline *cke_outliner_finish(CkeOutliner *outliner, GError **error);

/* The outline of what a trace has within `time`, from one pass over its rows. For all time, it has
 * the host's lanes if the index does. */
CkeOutline *cke_outline_measure(CkeScan scan, const CkeTimeIndex *index, CkeInterval time,
                                GError **error);
