/* A trace sorted into lanes: one for each queue, thread or SM. They are grouped into "sections",
 * one for the host and one for each device, which the user can fold. A lane has several rows where
 * its items overlap.
 *
 * Lanes borrow the trace, never change once built, and know nothing of pixels. */
#pragma once

#include "schema/progress.h"
#include "viewer/timeline/levels.h"
#include "viewer/timeline/residency.h"
#include "viewer/timeline/strip.h"

/* A device with more queues starts with them packed into shared rows. */
#define CKE_LANES_MANY_QUEUES 32

typedef enum {
    CKE_MODE_QUEUES,
    CKE_MODE_SMS,
    CKE_MODE_COUNT,
} CkeMode;

typedef enum {
    CKE_ITEM_NONE,
    CKE_ITEM_OPERATION,
    CKE_ITEM_BLOCK,
    CKE_ITEM_RANGE,
    CKE_ITEM_CALL,
} CkeItemKind;

typedef enum {
    CKE_LANE_RANGES,
    CKE_LANE_CALLS,
    CKE_LANE_RUNNING,   /* has no rows: it plots how many kernels ran */
    CKE_LANE_PATH,      /* nor has this: the critical path, once the document is explained */
    CKE_LANE_STRETCHED, /* kernels that --sm made slower */
    CKE_LANE_QUEUE,
    CKE_LANE_PACKED, /* all queues of a device */
    CKE_LANE_RANK,   /* all of a rank's work; see ranks.h */
    CKE_LANE_SM,
    CKE_LANE_ESTIMATE, /* a queue as it would run with a fix; see estimate.h */
    CKE_LANE_KIND_COUNT,
} CkeLaneKind;

typedef struct {
    CkeLaneKind kind;
    CkeItemKind items;
    uint32_t subject; /* its thread, queue or SM */
    char *label;
    GPtrArray *rows; /* of CkeStrip */
    /* How many rows show while its section is open and while it is folded; 0 hides the lane. */
    unsigned open_rows;
    unsigned folded_rows;

    const CkeOutlineLane *outline; /* what it shows outside a loaded part; or NULL */

    const CkeResidency *residencies; /* of an SM lane; they lie in its section's array */
    CkeStrip *residency_strip;
} CkeLane;

typedef struct {
    uint32_t device; /* CKE_NONE for the host */
    CkeLevels *levels;
    CkeResidency *residencies;
    GPtrArray *lanes[CKE_MODE_COUNT]; /* of CkeLane */
    bool starts_folded[CKE_MODE_COUNT];
    unsigned subjects[CKE_MODE_COUNT]; /* how many threads, queues or SMs */
    unsigned most_blocks;              /* on one SM at once */
} CkeSection;

/* An array of CkeSection for the chosen operations, whatever the selection's window. NULL when
 * cancelled. `outline` is NULL, or that of a large trace, whose parts thus all have the same lanes.
 */
GPtrArray *cke_sections_new(const CkeSelection *selection, const CkeOutline *outline,
                            CkeProgress progress);

/* Takes a CkeLane. */
void cke_lane_free(void *data);

/* Puts lanes whose subjects are queues into the order that a section has them in. */
void cke_lanes_sort_queues(GPtrArray *lanes, const CkeTrace *trace);

CkeStripSource cke_item_source(const CkeTrace *trace, CkeItemKind kind);

/* CKE_NONE when the lane does not hold the item. */
uint32_t cke_lane_row_of(const CkeLane *lane, uint32_t item);
