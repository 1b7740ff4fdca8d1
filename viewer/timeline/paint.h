/* Paints a scene. The window, the pictures that it exports and `ckeprof plot` all come here. */
#pragma once

#include "viewer/timeline/scene.h"

/* Covers the scene's width and height. An image surface must have 32 bits a pixel. */
void cke_scene_paint(CkeScene *scene, cairo_surface_t *surface);

/* How many lines the legend needs for all colours of the last frame. */
unsigned cke_legend_count_lines(CkeScene *scene);
