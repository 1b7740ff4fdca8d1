/* The divider above the tables. Until the user drags it, the tables get the height that the lanes
 * can spare. */
#pragma once

#include "viewer/window/window.h"

void cke_divider_init(CkeWindow *window);

/* It is about to move. */
bool cke_divider_is_pending(void);
