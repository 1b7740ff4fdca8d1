/* What lies under the pointer. */
#pragma once

#include "viewer/timeline/scene.h"

typedef enum {
    CKE_HIT_NOTHING,
    CKE_HIT_STEP,
    CKE_HIT_OVERVIEW,
    CKE_HIT_RULER,
    CKE_HIT_HEADING,
    CKE_HIT_LABEL,
    CKE_HIT_LANE, /* also the space below the last lane */
} CkeHitArea;

typedef struct {
    CkeHitArea area;
    const CkeBand *band; /* or NULL; valid until the layout changes */
    CkeItem item;        /* the nearest within a few pixels, so that short ones can be hit */
    uint32_t folded;     /* how many items share its box */

    const CkePathPiece *piece;     /* in the lane of the critical path, or NULL */
    const CkeOperation *predicted; /* in an estimate's lane, or NULL */
    unsigned strip;                /* for CKE_HIT_STEP: the document, */
    CkeStepBar bar;                /* and its step */
} CkeHit;

CkeHit cke_scene_hit(const CkeScene *scene, double x, double y);

/* The time at `x` or, within a few pixels, of an item's edge. The lane at `y` goes first. */
double cke_scene_snap(const CkeScene *scene, double x, double y);

/* The kernels running on a device's section in the pixel at `x`. */
CkeLevel cke_scene_level_at(const CkeScene *scene, const CkeBand *band, double x);
