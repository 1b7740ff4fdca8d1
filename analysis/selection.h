/* The part of a trace that a result is about: some operations, clipped to a window of time.
 *
 * It borrows the trace. A copy with another window is a selection too, and borrows the arrays. */
#pragma once

#include "analysis/times.h"
#include "schema/trace.h"

typedef struct {
    const CkeTrace *trace;
    CkeInterval window; /* on the trace's clock */
    bool *chosen;       /* by index of operation; NULL chooses all */
    bool *step_names;   /* by string: the user said that ranges of this name are steps; or NULL */
    bool held_up;       /* its ranges launched nothing, so it has the launches that they held up */
} CkeSelection;

static inline CkeSelection cke_selection_all(const CkeTrace *trace)
{
    return (CkeSelection){.trace = trace, .window = CKE_ALL_TIME};
}

static inline void cke_selection_clear(CkeSelection *selection)
{
    g_clear_pointer(&selection->chosen, g_free);
    g_clear_pointer(&selection->step_names, g_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkeSelection, cke_selection_clear)

/* These narrow `chosen`, and return whether any operation is left. */

bool cke_selection_keep_devices(CkeSelection *selection, const int64_t *ids, size_t count);
bool cke_selection_keep_kernels(CkeSelection *selection, const GRegex *pattern);

/* What was launched inside the ranges whose names are flagged. Ranges of host work, such as a data
 * loader's, launch nothing, and stand for the launches that they held up. */
bool cke_selection_keep_ranges(CkeSelection *selection, const bool *names);

/* What was launched in the captures from index `first` to `last`, which must exist. Also narrows
 * the window to them. */
bool cke_selection_keep_captures(CkeSelection *selection, uint32_t first, uint32_t last);

/* Whether its window lies in a break, where nobody knows what the devices ran. */
bool cke_selection_is_unrecorded(const CkeSelection *selection);

/* An operation without duration is inside the window if its start is. */
static inline bool cke_selection_has(const CkeSelection *selection, uint32_t index)
{
    const CkeOperation *operation = &selection->trace->operations[index];
    CkeInterval window = selection->window;
    return (!selection->chosen || selection->chosen[index]) && window.start_ns < window.end_ns &&
           operation->start_ns < window.end_ns &&
           (operation->end_ns > window.start_ns || operation->start_ns == window.start_ns);
}

/* For an operation that the selection has. */
static inline CkeInterval cke_selection_clip(const CkeSelection *selection, uint32_t index)
{
    const CkeOperation *operation = &selection->trace->operations[index];
    return (CkeInterval){MAX(operation->start_ns, selection->window.start_ns),
                         MIN(operation->end_ns, selection->window.end_ns)};
}

/* The device's first selected operation at or after index `from`, or CKE_NONE:
 *
 *     for (uint32_t i = 0; (i = cke_selection_next(selection, device, i)) != CKE_NONE; i++) */
static inline uint32_t cke_selection_next(const CkeSelection *selection, uint32_t device,
                                          uint32_t from)
{
    const CkeDevice *slice = &selection->trace->devices[device];
    uint32_t end = slice->first_operation + slice->operation_count;
    for (uint32_t i = MAX(from, slice->first_operation); i < end; i++) {
        if (cke_selection_has(selection, i))
            return i;
        if (selection->trace->operations[i].start_ns >= selection->window.end_ns)
            break;
    }
    return CKE_NONE;
}

/* The same for the devices that have a selected operation. */
static inline uint32_t cke_selection_next_device(const CkeSelection *selection, uint32_t from)
{
    for (uint32_t i = from; i < selection->trace->device_count; i++) {
        if (cke_selection_next(selection, i, 0) != CKE_NONE)
            return i;
    }
    return CKE_NONE;
}

static inline bool cke_selection_is_empty(const CkeSelection *selection)
{
    return cke_selection_next_device(selection, 0) == CKE_NONE;
}
