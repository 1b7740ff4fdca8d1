/* The bars of a strip of steps. In a large trace they cover the whole run; see survey.h. */
#pragma once

#include "viewer/timeline/scene.h"

/* An array of CkeStepBar, which the scene owns, and the width of each bar. */
const GArray *cke_scene_step_bars(const CkeScene *scene, unsigned document, double *width);

/* What its steps are compared with. In a large trace, that is the median of the first sample. */
int64_t cke_scene_median_step_ns(const CkeScene *scene, unsigned document);
