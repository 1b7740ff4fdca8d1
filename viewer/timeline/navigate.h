/* Going from item to item: by name, along a lane, or to a finding. */
#pragma once

#include "viewer/timeline/scene.h"

/* Selects the item, and unfolds, scrolls, pans and zooms as little as it takes to show it. */
void cke_scene_reveal(CkeScene *scene, CkeItem item);

/* Selects the finding's worst operation, and shows it with what it waited for. */
void cke_scene_show_finding(CkeScene *scene, unsigned document, const CkeFinding *finding);

/* Reveals the selected item's neighbour in its lane, later for a direction above 0. Without a
 * selection, it reveals the first operation in view. */
void cke_scene_step(CkeScene *scene, int direction);

/* Goes to SM lanes, and reveals that SM's block nearest to the view. `device` is an id. */
void cke_scene_show_sm(CkeScene *scene, unsigned document, int64_t device, uint32_t sm);

/* Selects the item nearest in time in the lane below the selected item's, or for a direction below
 * 0 above it. */
void cke_scene_change_lane(CkeScene *scene, int direction);

/* Dims whatever the query does not find; NULL ends the search. Returns how many operations, ranges
 * and calls match. */
uint64_t cke_scene_search(CkeScene *scene, CkeQuery *query);

/* Reveals the match after or before the selection, and returns its number from 1, or 0.
 * Without a selection, it goes from the start of the view. */
uint64_t cke_scene_next_match(CkeScene *scene, int direction);
