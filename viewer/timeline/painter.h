/* The parts of a frame, which paint.c calls in turn, and the state that it gives them. */
#pragma once

#include "viewer/timeline/layout.h"

/* The ruler's ticks: `count` of them, at first_ns + i * step_ns. */
typedef struct {
    double first_ns;
    double step_ns;
    unsigned count;
} CkeTicks;

typedef struct {
    CkeScene *scene;
    CkeCanvas *canvas;
    const CkeTheme *theme;
    double pixel; /* the surface's, in logical pixels */
    CkeTicks ticks;
    GArray *folds;

    /* One for each of the surface's columns across the plot. */
    unsigned column_count;
    CkeLevel *columns; /* of the section being painted */
    CkeColour *backdrop;
} CkePainter;

/* ruler.c */
CkeTicks cke_ticks_choose(const CkeScene *scene);
void cke_paint_ruler(CkePainter *painter);

/* tracks.c */
uint32_t cke_highest_peak(const CkeScene *scene); /* of kernels that ran at once */
void cke_paint_overview(CkePainter *painter);
void cke_paint_running(CkePainter *painter, const CkeBand *band);

/* breaks.c */
void cke_paint_breaks(CkePainter *painter, const CkeBand *band, CkeBox section);

/* step_strip.c */
void cke_paint_steps(CkePainter *painter);

/* path_lane.c */
void cke_paint_path(CkePainter *painter, const CkeBand *band);

/* estimate_marks.c: over a row of the estimate, and over all of its lanes */
void cke_paint_hatching(CkePainter *painter, CkeBox box);
void cke_paint_saving(CkePainter *painter, CkeBox box);

/* rank_marks.c */
void cke_paint_rank_waits(CkePainter *painter, const CkeBand *band);
void cke_paint_job_title(CkePainter *painter, const CkeShownJob *job);

/* outline_lane.c, for a lane that has an outline */
void cke_paint_outline(CkePainter *painter, const CkeBand *band);

/* rows.c */
void cke_paint_rows(CkePainter *painter, const CkeBand *band);

/* marks.c */
void cke_paint_selection(CkePainter *painter);

/* legend.c */
void cke_paint_legend(CkePainter *painter);

/* How many lines the legend needs for all colours of the last frame. */
unsigned cke_legend_count_lines(CkeScene *scene);
