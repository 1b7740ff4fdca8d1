/* The colours of a timeline's frame. All derive from a background and a text colour, so that the
 * window can follow any GTK theme. */
#pragma once

#include "analysis/explain/cause.h"
#include "viewer/timeline/canvas.h"

typedef struct {
    CkeColour background;
    CkeColour text;
    CkeColour muted;   /* secondary text */
    CkeColour heading; /* behind headings, the ruler and the legend */
    CkeColour rule;    /* between lanes */
    CkeColour border;
    CkeColour accent; /* the selection, and the arrow from a launch */
    CkeColour blocker;
    CkeColour data;       /* the arrows between users of a buffer */
    CkeColour slow;       /* a step that took much longer than most */
    CkeColour estimate;   /* the background of predicted lanes */
    CkeColour alone;      /* time with one kernel running */
    CkeColour overlap;    /* time with several */
    CkeColour alone_peak; /* the same for a moment that is narrower than a pixel */
    CkeColour overlap_peak;
    CkeColour tint; /* the background of time with several */
    CkeColour warning;
    CkeColour waiting; /* a collective, until the last rank comes */
    CkeColour call;
    CkeColour range;
} CkeTheme;

CkeTheme cke_theme_derive(CkeColour background, CkeColour text, CkeColour accent);

/* For pictures, which have no GTK theme. */
CkeTheme cke_theme_default(bool dark);

/* A line of the ledger: cool where the device works, and warm where it waits. */
CkeColour cke_theme_line(const CkeTheme *theme, CkeLine line);
