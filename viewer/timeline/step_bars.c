#include "viewer/timeline/step_bars.h"

#include "viewer/timeline/steps.h"

enum {
    NARROWEST_BAR = 2,
};

static CkeStepBar bar_of(const CkeScene *scene, unsigned document, uint32_t index)
{
    if (!scene->surveys[document]) {
        CkeInterval step = cke_scene_steps(scene, document)->steps[index];
        return (CkeStepBar){step, step, cke_length_ns(step), index};
    }
    const CkeLeg *leg = &scene->surveys[document]->legs[index];
    return (CkeStepBar){leg->time, cke_leg_aim(leg), leg->mean_ns, CKE_NONE, !leg->is_measured};
}

const GArray *cke_scene_step_bars(const CkeScene *scene, unsigned document, double *width)
{
    const CkeSurvey *survey = scene->surveys[document];
    uint32_t own = survey ? survey->leg_count : cke_scene_steps(scene, document)->pace.count;
    /* Two runs that are loaded whole have steps of one number above each other. */
    uint64_t most = scene->surveys[0] || scene->surveys[1] ? own : cke_scene_most_steps(scene);
    g_assert(most > 0);
    double room = scene->plot.right - scene->plot.left;
    uint64_t places = MIN(most, (uint64_t)(room / NARROWEST_BAR));
    guint count = (guint)((own - 1) * places / most) + 1;
    GArray *bars = scene->step_bars[document];
    *width = room / (double)places;
    if (bars->len == count)
        return bars;
    g_array_set_size(bars, 0);
    for (uint32_t i = 0; i < own; i++) {
        CkeStepBar next = bar_of(scene, document, i);
        if (i * places / most == bars->len)
            g_array_append_val(bars, next);
        CkeStepBar *bar = &g_array_index(bars, CkeStepBar, bars->len - 1);
        CkeInterval all = {bar->all.start_ns, next.all.end_ns};
        *bar = next.ns > bar->ns ? next : *bar;
        bar->all = all;
    }
    return bars;
}

int64_t cke_scene_median_step_ns(const CkeScene *scene, unsigned document)
{
    const CkeSurvey *survey = scene->surveys[document];
    return survey ? cke_length_ns(survey->typical)
                  : cke_scene_steps(scene, document)->pace.median_ns;
}
