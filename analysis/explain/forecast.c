#include "analysis/explain/forecast.h"

#include "schema/sort.h"

enum {
    /* A fix may let the host run ahead, which shows only after a few steps. */
    STEPS_BEFORE = 3,
};

/* A step and those before it, as a network. */
typedef struct {
    const CkeSteps *steps;
    CkeNetwork *network;
    uint32_t step_count;
    uint32_t first_task; /* of the last step, whose operations are the tasks up to `end_task` */
    uint32_t end_task;
    CkeTaskTimes *times;
} Stage;

static Stage stage_new(const CkeFacts *facts, const CkeSteps *steps, uint32_t place)
{
    const CkeStep *step = &steps->steady[place];
    const CkeStep *first = step;
    while (first > steps->steady && step - first < STEPS_BEFORE && first[-1].end == first->begin &&
           first[-1].time.end_ns == first->time.start_ns)
        first--;
    CkeStep stretch = {{first->time.start_ns, step->time.end_ns}, first->begin, step->end};
    g_autofree uint32_t *scratch = g_new0(uint32_t, facts->first_edges->len);
    CkeNetwork *network = cke_network_new(facts, steps, stretch, scratch);
    return (Stage){steps,
                   network,
                   (uint32_t)(step - first) + 1,
                   1 + step->begin - first->begin,
                   1 + step->end - first->begin,
                   g_new0(CkeTaskTimes, network->task_count)};
}

static void stage_clear(Stage *stage)
{
    cke_network_free(stage->network);
    g_free(stage->times);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Stage, stage_clear)

/* Fills the stage's times. Returns the last step's length, or NAN, and sets when it begins. */
static double play(const Stage *stage, CkeFix fix, double *begin_ns)
{
    double all_ns = cke_replay_timed(stage->network, fix, CKE_OUTLOOK_ESTIMATE, stage->times);
    double end_ns = *begin_ns = 0;
    for (uint32_t i = 1; i < stage->end_task; i++) {
        const CkeTaskTimes *times = &stage->times[i];
        if (stage->network->tasks[i].counts)
            end_ns = MAX(end_ns, times->is_hidden ? times->start_ns : times->end_ns);
        if (i < stage->first_task)
            *begin_ns = end_ns;
    }
    /* Work that has moved beside other steps takes longer than they do. */
    return isnan(all_ns) || all_ns > end_ns ? all_ns / stage->step_count : end_ns - *begin_ns;
}

/* Takes up to `ns` out of the time in which nothing runs, from the start on. Returns how much. */
static int64_t close_gaps(GArray *operations, int64_t start_ns, int64_t ns)
{
    int64_t busy_until_ns = start_ns;
    int64_t taken_ns = 0;
    for (guint i = 0; i < operations->len; i++) {
        CkeOperation *operation = &g_array_index(operations, CkeOperation, i);
        taken_ns += CLAMP(operation->start_ns - busy_until_ns, 0, ns - taken_ns);
        busy_until_ns = MAX(busy_until_ns, operation->end_ns);
        operation->start_ns -= taken_ns;
        operation->end_ns -= taken_ns;
    }
    return taken_ns;
}

static int64_t after(int64_t start_ns, double ns)
{
    return start_ns + llround(CLAMP(ns, -0x1p61, 0x1p61));
}

/* The step's operations that keep their place in it, or else those that run beside another step.
 * Each step then has a neighbour's beside it, one after another in each direction. */
static void add_operations(CkeForecast *forecast, const Stage *stage, double begin_ns, double scale,
                           bool hidden)
{
    const CkeSelection *selection = stage->steps->selection;
    double pool_ends_ns[CKE_POOL_COUNT] = {0};
    for (uint32_t i = stage->first_task; i < stage->end_task; i++) {
        uint32_t index = stage->network->tasks[i].operation;
        CkeTaskTimes times = stage->times[i];
        if (times.is_hidden != hidden || !cke_selection_has(selection, index))
            continue;
        CkeOperation operation = selection->trace->operations[index];
        double *pool_end_ns = &pool_ends_ns[cke_pool_of(&operation)];
        double start_ns = hidden ? *pool_end_ns : times.start_ns - begin_ns;
        *pool_end_ns = start_ns + MAX(times.end_ns - times.start_ns, 0);
        operation.start_ns = after(forecast->measured.start_ns, start_ns * scale);
        operation.end_ns = after(forecast->measured.start_ns, *pool_end_ns * scale);
        g_array_append_val(forecast->operations, operation);
    }
    cke_sort_by_start(forecast->operations->data, forecast->operations->len, sizeof(CkeOperation));
}

/* As in the finding's own figure, the replay with the fix is set against the one without. */
static CkeForecast *predict(const CkeFacts *facts, const CkeSteps *steps, uint32_t place,
                            const CkeFinding *finding)
{
    g_auto(Stage) stage = stage_new(facts, steps, place);
    CkeInterval step = steps->steady[place].time;
    CkeFix fix = {CKE_CAUSE_BIT(finding->cause) | finding->with};
    double begin_ns = 0;
    double scale = (double)cke_length_ns(step) / play(&stage, (CkeFix){0}, &begin_ns);
    double ns = play(&stage, fix, &begin_ns);
    fix.across_steps = finding->across_steps;
    if (fix.across_steps) {
        double across_ns = play(&stage, fix, &begin_ns);
        ns = MAX(ns / 2, across_ns);
    }
    if (!isfinite(scale * ns))
        return NULL;

    CkeForecast *forecast = g_new(CkeForecast, 1);
    *forecast = (CkeForecast){steps->device,
                              step,
                              {step.start_ns, after(step.start_ns, ns * scale)},
                              g_array_new(FALSE, FALSE, sizeof(CkeOperation))};
    add_operations(forecast, &stage, begin_ns, scale, false);
    /* The replay keeps the wait that ends a step. Without it, the device does not run dry. */
    forecast->predicted.end_ns -=
        close_gaps(forecast->operations, step.start_ns, finding->closing_ns);
    add_operations(forecast, &stage, begin_ns, scale, true);
    return forecast;
}

static double gain_of(const CkeForecast *forecast)
{
    return forecast ? 1 - cke_ratio((double)cke_length_ns(forecast->predicted),
                                    (double)cke_length_ns(forecast->measured))
                    : 0;
}

static uint32_t step_with(const CkeSteps *steps, uint32_t operation)
{
    for (uint32_t place = 0; place < steps->count; place++) {
        for (uint32_t i = steps->steady[place].begin; i < steps->steady[place].end; i++)
            if (steps->order[i] == operation)
                return place;
    }
    return CKE_NONE;
}

CkeForecast *cke_forecast_new(const CkeFacts *facts, const CkeSelection *selection,
                              const CkeDeviceExplanation *device, const CkeFinding *finding)
{
    if (!cke_finding_gains(device, finding) || !device->pace.step_ns)
        return NULL;
    g_autoptr(CkeSteps) steps = cke_steps_find(facts, selection, device->device);
    g_autoptr(CkeForecast) typical =
        predict(facts, steps, cke_loop_median(steps->steady, steps->count), finding);
    double gain = 1 - (double)finding->predicted_ns / (double)device->pace.step_ns;
    uint32_t place = step_with(steps, finding->victims.worst);
    if (gain_of(typical) * CKE_DOMINANCE >= gain || place == CKE_NONE)
        return g_steal_pointer(&typical);
    g_autoptr(CkeForecast) worst = predict(facts, steps, place, finding);
    return gain_of(worst) > gain_of(typical) ? g_steal_pointer(&worst) : g_steal_pointer(&typical);
}

void cke_forecast_free(CkeForecast *forecast)
{
    g_array_unref(forecast->operations);
    g_free(forecast);
}
