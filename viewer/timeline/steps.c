#include "viewer/timeline/steps.h"

#include "schema/sort.h"

enum {
    NARROWEST_BAR = 2,
};

static int64_t busy_ns(const CkeDeviceExplanation *device)
{
    return device->pace.steady_ns - device->pace.idle_ns;
}

const CkeDeviceExplanation *cke_scene_leading_device(const CkeScene *scene, unsigned document)
{
    const CkeExplanation *explanation = cke_scene_document(scene, document)->explanation;
    const CkeDeviceExplanation *best =
        explanation ? cke_explanation_best_device(explanation) : NULL;
    if (!explanation || best)
        return best;
    for (uint32_t i = 0; i < explanation->device_count; i++) {
        const CkeDeviceExplanation *device = &explanation->devices[i];
        if (device->pace.count > 0 && (!best || busy_ns(device) > busy_ns(best)))
            best = device;
    }
    return best;
}

const CkeDeviceExplanation *cke_scene_steps(const CkeScene *scene, unsigned document)
{
    const CkeDeviceExplanation *device = cke_scene_leading_device(scene, document);
    return device && device->pace.source != CKE_STEPS_NONE ? device : NULL;
}

unsigned cke_scene_step_strips(const CkeScene *scene)
{
    if (!cke_scene_steps(scene, 0))
        return 0;
    /* Two runs are compared step beside step, but ranks keep their common clock. */
    return scene->documents->len == 2 && !cke_scene_job(scene) && cke_scene_steps(scene, 1) ? 2 : 1;
}

void cke_scene_note_explained(CkeScene *scene)
{
    for (unsigned i = 0; i < G_N_ELEMENTS(scene->step_bars); i++)
        g_array_set_size(scene->step_bars[i], 0);
    scene->step = CKE_NONE;
}

static CkeInterval time_of(const CkeScene *scene, unsigned document, uint32_t step)
{
    const CkeDeviceExplanation *device = cke_scene_steps(scene, document);
    return device->steps[MIN(step, device->pace.count - 1)];
}

/* `times` has one for each strip. */
static void show(CkeScene *scene, const CkeInterval *times)
{
    CkeStretch all = cke_scene_from_trace(scene, 0, times[0]);
    if (cke_scene_step_strips(scene) == 2) {
        cke_scene_align(scene, 1, times[1].start_ns, times[0].start_ns);
        all.end_ns = MAX(all.end_ns, cke_scene_from_trace(scene, 1, times[1]).end_ns);
    }
    cke_scene_fit(scene, all);
}

void cke_scene_show_typical_step(CkeScene *scene)
{
    CkeInterval times[2] = {0};
    for (unsigned i = 0; i < cke_scene_step_strips(scene); i++) {
        if (cke_scene_steps(scene, i)->pace.is_doubtful)
            return;
        times[i] = cke_scene_steps(scene, i)->pace.typical;
    }
    /* One document's step would hide most of the others, whose steps lie elsewhere. */
    bool is_shared = cke_scene_job(scene) && cke_scene_steps(scene, 0) &&
                     cke_scene_steps(scene, 0)->pace.count > 1;
    if (cke_scene_step_strips(scene) == scene->documents->len || is_shared)
        show(scene, times);
}

/* The last step that has begun by then, or else the first. */
static uint32_t step_at(const CkeDeviceExplanation *device, int64_t time_ns)
{
    size_t begun =
        cke_sort_count_below(device->steps, device->pace.count, sizeof *device->steps, time_ns + 1);
    return MAX(begun, 1) - 1;
}

uint32_t cke_scene_typical_step(const CkeScene *scene)
{
    const CkeDeviceExplanation *device = cke_scene_steps(scene, 0);
    return step_at(device, device->pace.typical.start_ns);
}

uint32_t cke_scene_slowest_step(const CkeScene *scene)
{
    const CkeDeviceExplanation *device = cke_scene_steps(scene, 0);
    uint32_t step = 0;
    while (cke_length_ns(device->steps[step]) < device->pace.max_ns)
        step++;
    return step;
}

static uint32_t most_steps(const CkeScene *scene)
{
    uint32_t count = 0;
    for (unsigned i = 0; i < cke_scene_step_strips(scene); i++)
        count = MAX(count, cke_scene_steps(scene, i)->pace.count);
    return count;
}

uint32_t cke_scene_neighbouring_step(const CkeScene *scene, int direction)
{
    double middle_ns = (scene->view.start_ns + scene->view.end_ns) / 2;
    int64_t step = scene->step;
    if (scene->step == CKE_NONE)
        step = step_at(cke_scene_steps(scene, 0),
                       cke_scene_to_trace(scene, 0, (CkeStretch){middle_ns, middle_ns}).start_ns);
    return (uint32_t)CLAMP(step + direction, 0, (int64_t)most_steps(scene) - 1);
}

void cke_scene_select_step(CkeScene *scene, uint32_t step)
{
    CkeInterval times[2] = {0};
    for (unsigned i = 0; i < cke_scene_step_strips(scene); i++)
        times[i] = time_of(scene, i, step);
    show(scene, times);
    scene->range = cke_scene_from_trace(scene, 0, times[0]);
    scene->step = step;
}

void cke_scene_select_time(CkeScene *scene, CkeStretch time)
{
    scene->range = time;
    scene->step = CKE_NONE;
}

CkeSelection cke_scene_selection(const CkeScene *scene, unsigned document)
{
    CkeSelection selection = cke_scene_document(scene, document)->selection;
    if (!cke_scene_has_range(scene))
        return selection;
    CkeInterval time = scene->step != CKE_NONE && document < cke_scene_step_strips(scene)
                           ? time_of(scene, document, scene->step)
                           : cke_scene_to_trace(scene, document, scene->range);
    selection.window.start_ns = MAX(selection.window.start_ns, time.start_ns);
    selection.window.end_ns =
        MAX(MIN(selection.window.end_ns, time.end_ns), selection.window.start_ns);
    return selection;
}

const GArray *cke_scene_step_bars(const CkeScene *scene, unsigned document, double *width)
{
    const CkeDeviceExplanation *device = cke_scene_steps(scene, document);
    double room = scene->plot.right - scene->plot.left;
    uint64_t most = most_steps(scene);
    g_assert(most > 0);
    uint64_t places = MIN(most, (uint64_t)(room / NARROWEST_BAR));
    guint count = (guint)((device->pace.count - 1) * places / most) + 1;
    GArray *bars = scene->step_bars[document];
    *width = room / (double)places;
    if (bars->len == count)
        return bars;
    g_array_set_size(g_array_set_size(bars, 0), count);
    for (uint32_t step = device->pace.count; step-- > 0;) {
        CkeStepBar *bar = &g_array_index(bars, CkeStepBar, step * places / most);
        if (cke_length_ns(device->steps[step]) >= bar->ns)
            *bar = (CkeStepBar){step, cke_length_ns(device->steps[step])};
    }
    return bars;
}
