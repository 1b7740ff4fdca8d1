/* Loads and explains another part of a large trace, on another thread, when the view or the
 * selected time leaves the one that is loaded. Until then the timeline shows the outline. */
#pragma once

#include "viewer/window/window.h"

void cke_paging_init(CkeWindow *window);
bool cke_paging_is_pending(void);
