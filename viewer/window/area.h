/* The timeline's drawing area: it paints the scene, and turns the pointer into changes of it. */
#pragma once

#include "viewer/window/window.h"

void cke_area_init(CkeWindow *window);
