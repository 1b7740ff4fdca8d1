#include "viewer/timeline/steps.h"

#include "schema/sort.h"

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

static void note_survey(CkeScene *scene, unsigned index)
{
    const CkeDocument *document = cke_scene_document(scene, index);
    const CkeDeviceExplanation *device = cke_scene_steps(scene, index);
    if (document->large && device && !scene->surveys[index])
        scene->surveys[index] = cke_survey_new(document, device);
    if (scene->surveys[index] && document->explanation)
        cke_survey_note(scene->surveys[index], document, device);
}

/* The selected step under its number in a new part, or CKE_NONE. */
static uint32_t find_step_again(const CkeScene *scene)
{
    if (scene->step == CKE_NONE || cke_scene_step_strips(scene) != 1)
        return CKE_NONE;
    CkeInterval time = cke_scene_to_trace(scene, 0, scene->range);
    uint32_t step = step_at(cke_scene_steps(scene, 0), time.start_ns);
    CkeInterval found = time_of(scene, 0, step);
    return found.start_ns == time.start_ns && found.end_ns == time.end_ns ? step : CKE_NONE;
}

void cke_scene_note_explained(CkeScene *scene)
{
    for (unsigned i = 0; i < MIN(G_N_ELEMENTS(scene->step_bars), scene->documents->len); i++) {
        g_array_set_size(scene->step_bars[i], 0);
        note_survey(scene, i);
    }
    scene->step = find_step_again(scene);
}

uint32_t cke_scene_most_steps(const CkeScene *scene)
{
    uint32_t count = 0;
    for (unsigned i = 0; i < cke_scene_step_strips(scene); i++)
        count = MAX(count, cke_scene_steps(scene, i)->pace.count);
    return count;
}

/* Whether no other part could have more steps in that time. */
static bool has_steps_of(const CkeScene *scene, unsigned index, CkeInterval time)
{
    const CkeDocument *document = cke_scene_document(scene, index);
    CkeInterval part = document->selection.window;
    if (!cke_scene_steps(scene, index))
        return false;
    CkeInterval known = CKE_ALL_TIME;
    if (part.start_ns > document->work.start_ns)
        known.start_ns = time_of(scene, index, 0).start_ns;
    if (part.end_ns < document->work.end_ns)
        known.end_ns = time_of(scene, index, CKE_NONE).end_ns;
    return !document->large || cke_contains(known, time);
}

/* The step that has most of that time, or CKE_NONE. */
static uint32_t longest_within(const CkeDeviceExplanation *device, CkeInterval time)
{
    uint32_t longest = CKE_NONE;
    int64_t longest_ns = 0;
    for (uint32_t i = step_at(device, time.start_ns);
         i < device->pace.count && device->steps[i].start_ns < time.end_ns; i++) {
        int64_t ns = cke_length_ns(cke_intersect(device->steps[i], time));
        longest = ns > longest_ns ? i : longest;
        longest_ns = MAX(longest_ns, ns);
    }
    return longest;
}

/* False where its time has no step. */
static bool select_goal(CkeScene *scene, CkeStepGoal goal)
{
    uint32_t step = goal.document < cke_scene_step_strips(scene)
                        ? longest_within(cke_scene_steps(scene, goal.document), goal.time)
                        : CKE_NONE;
    if (step != CKE_NONE)
        cke_scene_select_step(scene, step);
    return step != CKE_NONE;
}

static void show_goal(CkeScene *scene, CkeStepGoal goal)
{
    cke_scene_select_time(scene, (CkeStretch){0});
    cke_scene_fit(scene, cke_scene_from_trace(scene, goal.document, goal.time));
}

void cke_scene_go_to_step(CkeScene *scene, CkeStepGoal goal)
{
    bool is_at_hand = has_steps_of(scene, goal.document, goal.time);
    if (is_at_hand && select_goal(scene, goal))
        return;
    show_goal(scene, goal);
    scene->awaited = is_at_hand ? (CkeStepGoal){0} : goal;
}

void cke_scene_reach_step(CkeScene *scene)
{
    CkeStepGoal goal = scene->awaited;
    if (goal.is_slowest)
        goal.time = cke_leg_aim(cke_survey_slowest(scene->surveys[goal.document]));
    bool is_loaded =
        cke_contains(cke_scene_document(scene, goal.document)->selection.window, goal.time);
    bool has_moved = !cke_contains(goal.time, scene->awaited.time);
    if (is_loaded && select_goal(scene, goal))
        return;
    show_goal(scene, goal);
    scene->awaited = !is_loaded && has_moved ? goal : (CkeStepGoal){0};
}

void cke_scene_go_to_typical_step(CkeScene *scene)
{
    const CkeSurvey *survey = scene->surveys[0];
    cke_scene_go_to_step(
        scene,
        (CkeStepGoal){.time = survey ? survey->typical : cke_scene_steps(scene, 0)->pace.typical});
}

void cke_scene_go_to_slowest_step(CkeScene *scene)
{
    const CkeSurvey *survey = scene->surveys[0];
    CkeInterval all = {time_of(scene, 0, 0).start_ns, time_of(scene, 0, CKE_NONE).end_ns};
    cke_scene_go_to_step(scene,
                         (CkeStepGoal){0, survey ? cke_leg_aim(cke_survey_slowest(survey)) : all,
                                       .is_slowest = true});
}

/* As long as a step, and just after or before `time`. It is empty beyond the ends of the run. */
static CkeInterval time_beside(const CkeScene *scene, CkeInterval time, int direction)
{
    int64_t step_ns = CLAMP(cke_scene_steps(scene, 0)->pace.median_ns, 1, CKE_TIME_LIMIT_NS);
    int64_t start_ns = direction > 0 ? time.end_ns : time.start_ns - step_ns;
    return cke_intersect((CkeInterval){start_ns, start_ns + step_ns},
                         cke_scene_document(scene, 0)->work);
}

void cke_scene_go_to_next_step(CkeScene *scene, int direction)
{
    const CkeDeviceExplanation *device = cke_scene_steps(scene, 0);
    int64_t middle_ns = cke_middle_ns(cke_scene_to_trace(scene, 0, scene->view));
    CkeInterval from = {middle_ns, middle_ns};
    bool is_loaded = scene->step != CKE_NONE || has_steps_of(scene, 0, from);
    int64_t step = scene->step != CKE_NONE ? scene->step : step_at(device, middle_ns);
    CkeInterval beside = time_beside(scene, is_loaded ? time_of(scene, 0, step) : from, direction);
    step += direction;
    bool has_next = is_loaded && step >= 0 && step < device->pace.count;
    if (!has_next && cke_length_ns(beside) > 0 && !has_steps_of(scene, 0, beside))
        cke_scene_go_to_step(scene, (CkeStepGoal){.time = beside});
    else if (is_loaded)
        cke_scene_select_step(scene,
                              (uint32_t)CLAMP(step, 0, (int64_t)cke_scene_most_steps(scene) - 1));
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
    scene->awaited = (CkeStepGoal){0};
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
