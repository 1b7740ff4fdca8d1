/* The search box in the header bar. What is typed there also filters the tables. */
#pragma once

#include "viewer/window/window.h"

void cke_search_init(CkeWindow *window);

/* Searches for a table's row or a stack's frame, and shows it in the box. It filters no table.
 * `other` is as for cke_query_new(). */
void cke_search_for(CkeWindow *window, CkeQueryKind kind, const char *text, const char *other);

/* In a scene that has got another part of a large trace. */
void cke_search_again(CkeWindow *window);

/* Goes to the next match for a direction above 0, and otherwise to the previous. */
void cke_search_step(CkeWindow *window, int direction);
