/* The commands that go to a step, a gap or a related item, and those that select time or arrange
 * lanes without the pointer. Their arguments are those of the table in commands.c. */
#pragma once

#include "viewer/window/window.h"

typedef enum {
    CKE_TO_PREVIOUS_STEP = -1,
    CKE_TO_TYPICAL_STEP,
    CKE_TO_NEXT_STEP,
    CKE_TO_SLOWEST_STEP,
} CkeStepMove;

typedef enum {
    CKE_TO_BLOCKER,
    CKE_TO_LAUNCH,
    CKE_TO_LAUNCHED,
    CKE_TO_OPERATOR,
    CKE_TO_INPUT,
    CKE_TO_USER,
} CkeItemMove;

/* Once traces are explained, it moves an untouched view to a typical step. */
void cke_moves_init(CkeWindow *window);

void cke_move_to_step(CkeWindow *window, int move);
void cke_move_to_item(CkeWindow *window, int move);
void cke_move_to_gap(CkeWindow *window, int unused);

/* Searches for all that the selected item's line of code called and launched. */
void cke_move_to_site(CkeWindow *window, int unused);

/* Selects the selected item's time, or extends the selected time to it; without one, the view. */
void cke_move_mark(CkeWindow *window, int unused);

/* These act on the selected item's lane, or else on the one under the pointer. */
void cke_move_pin(CkeWindow *window, int unused);
void cke_move_fold(CkeWindow *window, int unused);

/* From the timeline to the side panel, to the table, and back. */
void cke_move_focus(CkeWindow *window, int unused);

/* Not commands: for clicks on the same things. */
void cke_move_reveal(CkeWindow *window, CkeItem item);
void cke_move_to_bar(CkeWindow *window, unsigned document, CkeStepBar bar);
