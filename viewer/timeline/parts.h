/* Which part of a large trace a scene needs, and the change from one part to the next. */
#pragma once

#include "viewer/timeline/scene.h"

/* Whether a document lacks what is in view or selected, and another part would have it. If so, sets
 * `time` for cke_document_load_part(). */
bool cke_scene_wants_part(const CkeScene *scene, unsigned document, CkeInterval *time);

/* Whether some of the selected time, or else of all time, is not loaded. */
bool cke_scene_is_partial(const CkeScene *scene);

/* Takes a document that is another part of the one at that place. The scene gets a new array of
 * documents, and keeps the view and all of the selection that the part has. It loses its estimate
 * and its matches, and goes to the step that it awaited. */
void cke_scene_replace_part(CkeScene *scene, unsigned document, CkeDocument *part);
