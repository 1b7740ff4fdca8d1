/* The strip of all steps, in which each is a bar as high as it was long. */
#include "viewer/timeline/painter.h"
#include "viewer/timeline/step_bars.h"
#include "viewer/timeline/steps.h"

#include <math.h>

enum {
    INDENT = 24,
    PADDING = 3,
    LOWEST_BAR = 2,
    NARROWEST_SPACED = 4,
    NARROWEST_LABELLED = 64,
    /* In medians. One long stall must not flatten all other bars. */
    HIGHEST_BAR = 4,
};

/* An estimate is a pale bar with a solid top. */
static const double estimate_strength = 0.5;

static bool is_in_view(const CkeScene *scene, unsigned document, CkeStepBar bar)
{
    CkeStretch time = cke_scene_from_trace(scene, document, bar.all);
    double view_ns = scene->view.end_ns - scene->view.start_ns;
    double shared_ns =
        MIN(time.end_ns, scene->view.end_ns) - MAX(time.start_ns, scene->view.start_ns);
    return shared_ns > MIN(time.end_ns - time.start_ns, view_ns) / 2;
}

/* 0 where it is not known. */
static int64_t longest_of(CkeStepBar bar)
{
    return bar.is_estimate || bar.ns == 0 ? 0 : cke_length_ns(bar.aim);
}

static CkeBox box_of(CkeBox place, double share)
{
    double height = round(MIN(share, 1) * (place.bottom - place.top - PADDING));
    place.top = place.bottom - MAX(height, LOWEST_BAR);
    place.right -= place.right - place.left >= NARROWEST_SPACED;
    return place;
}

static void paint_bar(CkePainter *painter, CkeBox place, CkeStepBar bar, double share,
                      CkeColour colour)
{
    CkeBox box = box_of(place, share);
    cke_canvas_fill(painter->canvas, box, colour);
    if (bar.is_estimate) {
        box.top += LOWEST_BAR;
        cke_canvas_fill(painter->canvas, box,
                        cke_colour_mix(painter->theme->background, colour, estimate_strength));
        return;
    }
    if (place.right - place.left < NARROWEST_LABELLED)
        return;
    bool is_on_bar = share > 0.5;
    CkeColour ink = is_on_bar ? cke_colour_ink(colour) : painter->theme->text;
    place.top += PADDING;
    cke_canvas_text(painter->canvas, is_on_bar ? box : place,
                    cke_text_duration_typeset(bar.ns).text,
                    (CkeTextStyle){CKE_FONT_SMALL, ink, 0.5});
}

static void paint_count(CkePainter *painter, unsigned document, CkeBox box)
{
    const CkeSurvey *survey = painter->scene->surveys[document];
    g_autofree char *text = NULL;
    if (!survey)
        text = g_strdup(
            cke_text_count(cke_scene_steps(painter->scene, document)->pace.count, "step").text);
    else if (survey->step_count < 1000)
        text = g_strdup_printf("≈%" G_GINT64_FORMAT " steps", survey->step_count);
    else if (survey->step_count < 1000000)
        text = g_strdup_printf("≈%.*fk steps", survey->step_count < 10000,
                               (double)survey->step_count / 1e3);
    else
        text = g_strdup_printf("≈%.1fM steps", (double)survey->step_count / 1e6);
    cke_canvas_text(painter->canvas, (CkeBox){INDENT, box.top, box.left - 2, box.bottom}, text,
                    (CkeTextStyle){CKE_FONT_NORMAL, painter->theme->muted, 0});
}

static void paint_strip(CkePainter *painter, unsigned document, CkeBox box, double highest_ns)
{
    const CkeScene *scene = painter->scene;
    const CkeTheme *theme = painter->theme;
    paint_count(painter, document, box);
    double slow_ns = (double)cke_scene_median_step_ns(scene, document) * (1 + CKE_LEAST_SLOWDOWN);
    int64_t selected_ns = cke_middle_ns(cke_scene_selection(scene, document).window);
    double width = 0;
    const GArray *bars = cke_scene_step_bars(scene, document, &width);
    for (guint i = 0; i < bars->len; i++) {
        CkeStepBar bar = g_array_index(bars, CkeStepBar, i);
        CkeBox place = {round(box.left + i * width), box.top, round(box.left + (i + 1) * width),
                        box.bottom};
        bool is_slow = (double)bar.ns > slow_ns;
        CkeColour colour = is_slow ? theme->slow : theme->alone_peak;
        if (is_in_view(scene, document, bar)) {
            cke_canvas_fill(painter->canvas, place,
                            cke_colour_mix(theme->background, theme->accent, 0.2));
            colour = is_slow ? colour : theme->accent;
        }
        paint_bar(painter, place, bar, (double)bar.ns / highest_ns, colour);
        /* A slow step among several gets a dash at its height. */
        double longest_ns = (double)longest_of(bar);
        CkeBox dash = box_of(place, longest_ns / highest_ns);
        dash.bottom = dash.top + 1;
        if (longest_ns > slow_ns)
            cke_canvas_fill(painter->canvas, dash, theme->slow);
        if (scene->step != CKE_NONE && bar.all.start_ns <= selected_ns &&
            selected_ns < bar.all.end_ns)
            cke_canvas_fill(painter->canvas,
                            (CkeBox){place.left, place.top, place.right, place.top + 2},
                            theme->text);
    }
}

void cke_paint_steps(CkePainter *painter)
{
    const CkeScene *scene = painter->scene;
    unsigned strips = cke_scene_step_strips(scene);
    double highest_ns = 1;
    for (unsigned i = 0; i < strips; i++) {
        double width = 0;
        const GArray *bars = cke_scene_step_bars(scene, i, &width);
        double most_ns = (double)cke_scene_median_step_ns(scene, i) * HIGHEST_BAR;
        for (guint j = 0; j < bars->len; j++) {
            CkeStepBar bar = g_array_index(bars, CkeStepBar, j);
            highest_ns = MAX(highest_ns, MIN((double)MAX(bar.ns, longest_of(bar)), most_ns));
        }
    }
    for (unsigned i = 0; i < strips; i++) {
        CkeBox box = cke_layout_steps_box(scene, i);
        paint_strip(painter, i, box, highest_ns);
        cke_canvas_fill(painter->canvas, (CkeBox){0, box.bottom, box.right, box.bottom + 1},
                        painter->theme->border);
        cke_canvas_fill(painter->canvas, (CkeBox){box.left - 1, box.top, box.left, box.bottom},
                        painter->theme->border);
    }
}
