/* An item in words, for its tooltip and for the side panel. All of it is printable plain text. */
#pragma once

#include "viewer/timeline/scene.h"

typedef struct {
    char *label;
    char *value;
} CkeField;

typedef struct {
    char *title;
    char *full_name; /* NULL when the title is all of it */
    char *summary;   /* "2.00 ms on stream 14" */
    GArray *fields;  /* of CkeField, or NULL */

    /* Of a call, or of the call that launched the item. */
    char *site;     /* or NULL */
    char *source;   /* the site's line, where the file is at hand; or NULL */
    uint32_t stack; /* or CKE_NO_STACK */

    /* For an operation or a block; otherwise NULL, or no item. */
    char *captured; /* the site that captured a graph's node */
    char *captured_source;
    uint32_t captured_stack;
    char *wait;       /* what it waited for */
    GArray *delays;   /* of CkeField: all the time from its launch to its start */
    char *fix;        /* from the finding that it counts towards */
    char *distortion; /* how much slower --sm made it */
    CkeItem blocker;
    CkeItem launch;
} CkeDetails;

CkeDetails cke_details_of(const CkeScene *scene, CkeItem item);
void cke_details_clear(CkeDetails *details);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkeDetails, cke_details_clear)
