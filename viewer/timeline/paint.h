/* Paints a scene. The window, the pictures that it exports and `ckeprof plot` all come here. */
#pragma once

#include "viewer/timeline/scene.h"

/* Covers the scene's width and height. An image surface must have 32 bits a pixel. */
void cke_scene_paint(CkeScene *scene, cairo_surface_t *surface);

/* A new string: the heading of the band's section. */
char *cke_section_title(const CkeScene *scene, const CkeBand *band);
