/* What the selected item leads to: the operations that it shares buffers with, the ranges around
 * its launch, and the operations that it launched. All text is printable. */
#pragma once

#include "viewer/timeline/scene.h"

typedef struct {
    CkeItem item;
    char *text;
    char *note;
} CkeLead;

typedef struct {
    char *heading;
    char *remark;  /* after the leads, or NULL */
    GArray *leads; /* of CkeLead; it may be empty */
} CkeLeadGroup;

/* A new array of CkeLeadGroup. */
GArray *cke_leads_of_selection(const CkeScene *scene);

/* The following give no item where there is none. */

/* The innermost range around the selected call or range, or around its launch. */
CkeItem cke_scene_outer_range(const CkeScene *scene);

/* The first operation that the selected call or range launched. */
CkeItem cke_scene_launched(const CkeScene *scene);

/* The last operation that the selected one depends on or, for a direction above 0, the first that
 * depends on it. */
CkeItem cke_scene_dependency(const CkeScene *scene, int direction);

/* The selected call, or the one that launched the selected operation. */
CkeItem cke_scene_call(const CkeScene *scene);
