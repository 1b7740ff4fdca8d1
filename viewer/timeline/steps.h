/* The steps of the documents, and the time that the user has selected.
 *
 * Steps are the steady ones of a document's leading device, and are known once it is explained. Two
 * documents are before and after, so the second is shifted until its step begins with the first's.
 */
#pragma once

#include "viewer/timeline/scene.h"

/* The device with most to gain or else the busiest, which the steps and the ledger are about. NULL
 * until the document is explained, and where no selected operation ran. */
const CkeDeviceExplanation *cke_scene_leading_device(const CkeScene *scene, unsigned document);

/* The same, but NULL too where its work has no steps. */
const CkeDeviceExplanation *cke_scene_steps(const CkeScene *scene, unsigned document);

/* How many documents have a strip of steps, from the first: 0, 1 or 2. */
unsigned cke_scene_step_strips(const CkeScene *scene);

/* Call it when documents have got new explanations. */
void cke_scene_note_explained(CkeScene *scene);

/* Fits a step of the median length into the view, and selects nothing. Where most kernels
 * lie outside the steps, the view stays. */
void cke_scene_show_typical_step(CkeScene *scene);

/* The following need a strip of steps. A step is a place among the steady ones, from 0. */

/* Of the document that has most. */
uint32_t cke_scene_most_steps(const CkeScene *scene);

/* These select a step. Where it lies outside the loaded part, the view goes there, and the scene
 * awaits it. A time without steps is only shown. */
void cke_scene_go_to_step(CkeScene *scene, CkeStepGoal goal);
void cke_scene_go_to_typical_step(CkeScene *scene); /* a survey will do for a strip */
void cke_scene_go_to_slowest_step(CkeScene *scene);

/* The step after or before the selected one or, without that, the one in the middle of the view. */
void cke_scene_go_to_next_step(CkeScene *scene, int direction);

/* Selects its time and fits it into the view. A document with fewer steps gives its last. */
void cke_scene_select_step(CkeScene *scene, uint32_t step);

/* An empty stretch selects none. */
void cke_scene_select_time(CkeScene *scene, CkeStretch time);

/* What the filters leave of the selected time, or of all time. For a selected step, each document
 * has its own. The result borrows from the document. */
CkeSelection cke_scene_selection(const CkeScene *scene, unsigned document);

static inline bool cke_scene_awaits_step(const CkeScene *scene)
{
    return cke_length_ns(scene->awaited.time) > 0;
}

/* Call it when the awaited step's document has got another part. */
void cke_scene_reach_step(CkeScene *scene);
