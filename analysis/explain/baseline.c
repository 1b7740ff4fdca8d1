#include "analysis/explain/baseline.h"

/* Steps that were cut differently, as after every second batch and after every third, differ by a
 * factor of 1.5 or more, less a few warm-up steps. */
#define LEAST_UNLIKE 1.3

static bool has_one_device(const CkeSelection *selection)
{
    uint32_t first = cke_selection_next_device(selection, 0);
    return first != CKE_NONE && cke_selection_next_device(selection, first + 1) == CKE_NONE;
}

static double spread(double one, double other)
{
    return MAX(one, other) / MIN(one, other);
}

/* A change can move where the order of launches is cut: without the wait between them, two steps
 * may look like one. Then both the size of the steps and their number differ. */
bool cke_paces_are_alike(const CkePace *before, const CkePace *after)
{
    if ((before->source == CKE_STEPS_NONE) != (after->source == CKE_STEPS_NONE) ||
        !before->step_ns || before->is_doubtful || after->is_doubtful)
        return false;
    if (before->source != CKE_STEPS_LAUNCH_ORDER && after->source != CKE_STEPS_LAUNCH_ORDER)
        return true;
    double in_a_step = spread((double)before->operations / before->count,
                              (double)after->operations / after->count);
    return in_a_step < LEAST_UNLIKE || spread(before->count, after->count) < LEAST_UNLIKE;
}

CkeSlowdown cke_baseline_compare(const CkeSelection *earlier, const CkeExplanation *baseline,
                                 const CkeSelection *selection, const CkeDeviceExplanation *device)
{
    bool one_each = has_one_device(earlier) && has_one_device(selection);
    for (uint32_t i = 0; (i = cke_selection_next_device(earlier, i)) != CKE_NONE; i++) {
        if (!one_each &&
            earlier->trace->devices[i].id != selection->trace->devices[device->device].id)
            continue;
        const CkePace *before = &baseline->devices[i].pace;
        double percent = cke_percent(device->pace.step_ns - before->step_ns, before->step_ns);
        return (CkeSlowdown){before, cke_paces_are_alike(before, &device->pace) ? percent : NAN};
    }
    return (CkeSlowdown){NULL, NAN};
}
