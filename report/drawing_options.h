/* The flags of `plot` and `view`.
 *
 * ckeprof parses them, so that --help and mistakes are answered even where nothing can be drawn.
 * It then executes ckeprof-plot or ckeprof-view, which parse the same arguments again. */
#pragma once

#include "report/options.h"

typedef struct {
    char **paths;
    CkeFilter filter;

    /* Only for `plot`. */
    char *output;
    gboolean force;
    gboolean dark;
    char *fix; /* a cause, "best", or NULL */
    bool sm_lanes;
    bool queue_lanes; /* they were asked for, so the ranks of a job are unfolded */
    bool colour_by_queue;
    int width;
    int height; /* 0 for what the lanes need */
} CkeDrawingOptions;

/* The result lasts as long as the process. */
CkeDrawingOptions *cke_plot_options_parse(int argc, char **argv);
CkeDrawingOptions *cke_view_options_parse(int argc, char **argv);
