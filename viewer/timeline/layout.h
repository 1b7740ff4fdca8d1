/* Where everything in a scene goes. Lanes grow or shrink to fill the height, and scroll once they
 * would be too thin. */
#pragma once

#include "viewer/timeline/scene.h"

enum {
    CKE_RULER_HEIGHT = 24,
    CKE_LEGEND_LINE = 18,
    CKE_TITLE_LINE = 20,
    CKE_TITLE_WARNINGS = 4, /* for each document */
};

void cke_layout_resize(CkeScene *scene, double width, double height);

/* These change the scene in ways that move its lanes. */
void cke_scene_set_mode(CkeScene *scene, CkeMode mode);
void cke_scene_toggle(CkeScene *scene, const CkeSection *section); /* folds or unfolds it */
void cke_scene_zoom_lanes(CkeScene *scene, double factor, double y);
void cke_scene_toggle_pin(CkeScene *scene, const CkeBand *band); /* of a lane that was measured */

/* Takes the estimate, which may be NULL, and scrolls to it. */
void cke_scene_set_estimate(CkeScene *scene, CkeEstimate *estimate);

/* The height at which all lanes show at a comfortable size. */
double cke_layout_natural_height(CkeScene *scene);

/* As wide as the plot. */
CkeBox cke_layout_overview_box(const CkeScene *scene);
CkeBox cke_layout_steps_box(const CkeScene *scene, unsigned strip);

/* The index of the first band on show that ends below `y`; the number of bands if there is none. */
unsigned cke_layout_band_below(const CkeScene *scene, double y);

/* As wide as the plot, after scrolling. */
CkeBox cke_layout_band_box(const CkeScene *scene, const CkeBand *band);

/* Where a row's boxes go, inside its padding. */
CkeBox cke_layout_row_box(const CkeScene *scene, const CkeBand *band, unsigned row);

/* The band on show that holds an item, or NULL; and the item's row in it. */
const CkeBand *cke_layout_item_band(const CkeScene *scene, CkeItem item, unsigned *row);

/* The box of an item, which may lie outside the plot. False when no lane on show holds it. */
bool cke_layout_item_box(const CkeScene *scene, CkeItem item, CkeBox *box);
