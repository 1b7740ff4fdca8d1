/* Stage 2 of an explanation: one device's operations, cut into start-up, steps and a tail.
 *
 * A step is a run of operations in the order of their launches. Its time runs from the end of the
 * work before it to the end of its own, so the steps of a loop follow each other without a gap.
 * No steady step has a break between captures in it; the start-up, the tail and the whole may. */
#pragma once

#include "analysis/explain/steps/loop.h"
#include "analysis/selection.h"

typedef struct {
    const CkeSelection *selection;
    uint32_t device;
    CkeStepSource source;
    uint32_t *order; /* all of the device's operations, by launch */
    CkeStep whole;   /* from the first selected operation to the last */
    CkeStep start_up;
    bool lacks_start; /* then `start_up` is only a lead-in, such as the rest of a cut step */
    CkeStep tail;
    CkeStep *steady; /* the steps that are selected and no warm-up; at least one */
    uint32_t count;
    uint32_t loop_count; /* the same with the steps that are not selected */
    bool is_doubtful; /* they were guessed, and most kernels, by count and time, lie outside them */
    int64_t steady_ns;   /* of all of them */
    GHashTable *closing; /* the calls whose wait ends a step */
} CkeSteps;

/* The device must have a selected operation. */
CkeSteps *cke_steps_find(const CkeFacts *facts, const CkeSelection *selection, uint32_t device);
void cke_steps_free(CkeSteps *steps);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkeSteps, cke_steps_free)

/* Without its breaks. */
static inline int64_t cke_steps_length_ns(const CkeSteps *steps, CkeStep step)
{
    return cke_breaks_recorded_ns(cke_breaks_of(steps->selection->trace, steps->device), step.time);
}

/* Takes the part of `rest` that lies before its first break. `rest` must have an operation. */
CkeStep cke_steps_take_unbroken(const CkeSteps *steps, CkeStep *rest);

/* The first steady step that ends after this place in the order, or `count`. */
uint32_t cke_steps_first_past(const CkeSteps *steps, uint32_t place);

/* The slice of the order that the two share. */
static inline CkeStep cke_step_within(CkeStep step, CkeStep stretch)
{
    return (CkeStep){.begin = MAX(step.begin, stretch.begin), .end = MIN(step.end, stretch.end)};
}

/* The wait that ends a step is usually there on purpose: the host needs the result, or the next
 * step does. */
static inline bool cke_steps_is_closing(const CkeSteps *steps, uint32_t call)
{
    return g_hash_table_contains(steps->closing, GUINT_TO_POINTER(call));
}
