/* Opens traces and then explains them, each on another thread. */
#pragma once

#include "viewer/window/window.h"

/* The open traces stay until `paths` have loaded, and stay on if none of them can be. Those that
 * cannot are named in the error bar. `filter` is kept, or NULL. */
void cke_loading_start(CkeWindow *window, const char *const *paths, CkeFilter *filter);
void cke_loading_cancel(CkeWindow *window);

/* It reports to nobody, and only stops the work. */
CkeProgress cke_loading_until_cancelled(GCancellable *cancellable);
