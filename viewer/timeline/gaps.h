/* A "gap" is the time between two operations in which a device ran nothing, or one queue did. */
#pragma once

#include "viewer/timeline/details.h"

typedef struct {
    CkeItem next; /* the operation that ends it */
    CkeInterval time;
    const CkeLane *lane; /* the idle queue, where the device ran others; otherwise NULL */
} CkeGap;

/* The gap around a moment of a device's band. False where its queue or, for other lanes, its device
 * was busy, had not begun or was done. */
bool cke_gap_at(const CkeScene *scene, const CkeBand *band, double time_ns, CkeGap *gap);

/* The gap of a device that holds all of the selected time. */
bool cke_gap_selected(const CkeScene *scene, CkeGap *gap);

/* The longest gap of a device that reaches into the view or, where one is selected, the next
 * shorter. */
bool cke_gap_next_longest(const CkeScene *scene, CkeGap *gap);

/* How long it is, why, and where in the code. */
CkeDetails cke_gap_details(const CkeScene *scene, const CkeGap *gap);

/* The same for a moment of the critical path. */
CkeDetails cke_path_details(const CkeScene *scene, unsigned document, const CkePathPiece *piece);
