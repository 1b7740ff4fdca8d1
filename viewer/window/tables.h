/* The sortable tables under the timeline, which follow the selected time.
 *
 * Only the one on show is computed, on another thread. Changes that come meanwhile are served by
 * one more run, so that dragging never piles up work. */
#pragma once

#include "viewer/window/window.h"

void cke_tables_init(CkeWindow *window);

void cke_tables_show_next(CkeWindow *window, int unused);

/* The name that `stats --by` has for the table on show, or "diff". */
const char *cke_tables_shown(const CkeWindow *window);
