/* The strip of all steps, in which each is a bar as high as it was long. */
#include "viewer/timeline/painter.h"
#include "viewer/timeline/steps.h"

#include <math.h>

enum {
    INDENT = 24,
    PADDING = 3,
    LOWEST_BAR = 2,
    NARROWEST_SPACED = 4,
    NARROWEST_LABELLED = 64,
};

static bool is_in_view(const CkeScene *scene, unsigned document, const CkeDeviceExplanation *device,
                       const GArray *bars, guint place)
{
    /* With several steps to a bar, the one in view need not be the one that the bar stands for. */
    uint32_t step = g_array_index(bars, CkeStepBar, place).step;
    CkeStretch time = cke_scene_from_trace(scene, document, device->steps[step]);
    if (bars->len < device->pace.count && place + 1 < bars->len) {
        uint32_t next = g_array_index(bars, CkeStepBar, place + 1).step;
        time.end_ns = cke_scene_from_trace(scene, document, device->steps[next]).start_ns;
    }
    double view_ns = scene->view.end_ns - scene->view.start_ns;
    double shared_ns =
        MIN(time.end_ns, scene->view.end_ns) - MAX(time.start_ns, scene->view.start_ns);
    return shared_ns > MIN(time.end_ns - time.start_ns, view_ns) / 2;
}

static void paint_bar(CkePainter *painter, CkeBox place, CkeStepBar bar, double share,
                      CkeColour colour)
{
    CkeBox box = place;
    box.top = box.bottom - MAX(round(share * (box.bottom - box.top - PADDING)), LOWEST_BAR);
    box.right -= box.right - box.left >= NARROWEST_SPACED;
    cke_canvas_fill(painter->canvas, box, colour);
    if (place.right - place.left < NARROWEST_LABELLED)
        return;
    bool is_on_bar = share > 0.5;
    CkeColour ink = is_on_bar ? cke_colour_ink(colour) : painter->theme->text;
    place.top += PADDING;
    cke_canvas_text(painter->canvas, is_on_bar ? box : place,
                    cke_text_duration_typeset(bar.ns).text,
                    (CkeTextStyle){CKE_FONT_SMALL, ink, 0.5});
}

static void paint_strip(CkePainter *painter, unsigned document, CkeBox box, int64_t longest_ns)
{
    const CkeScene *scene = painter->scene;
    const CkeTheme *theme = painter->theme;
    const CkeDeviceExplanation *device = cke_scene_steps(scene, document);
    cke_canvas_text(painter->canvas, (CkeBox){INDENT, box.top, box.left - 2, box.bottom},
                    cke_text_count(device->pace.count, "step").text,
                    (CkeTextStyle){CKE_FONT_NORMAL, theme->muted, 0});
    double width = 0;
    const GArray *bars = cke_scene_step_bars(scene, document, &width);
    for (guint i = 0; i < bars->len; i++) {
        CkeStepBar bar = g_array_index(bars, CkeStepBar, i);
        CkeBox place = {round(box.left + i * width), box.top, round(box.left + (i + 1) * width),
                        box.bottom};
        bool is_slow = bar.ns > device->pace.median_ns * (1 + CKE_LEAST_SLOWDOWN);
        CkeColour colour = is_slow ? theme->slow : theme->alone_peak;
        if (is_in_view(scene, document, device, bars, i)) {
            cke_canvas_fill(painter->canvas, place,
                            cke_colour_mix(theme->background, theme->accent, 0.2));
            colour = is_slow ? colour : theme->accent;
        }
        paint_bar(painter, place, bar, (double)bar.ns / (double)MAX(longest_ns, 1), colour);
        if (bar.step == scene->step)
            cke_canvas_fill(painter->canvas,
                            (CkeBox){place.left, place.top, place.right, place.top + 2},
                            theme->text);
    }
}

void cke_paint_steps(CkePainter *painter)
{
    const CkeScene *scene = painter->scene;
    unsigned strips = cke_scene_step_strips(scene);
    int64_t longest_ns = 0;
    for (unsigned i = 0; i < strips; i++)
        longest_ns = MAX(longest_ns, cke_scene_steps(scene, i)->pace.max_ns);
    for (unsigned i = 0; i < strips; i++) {
        CkeBox box = cke_layout_steps_box(scene, i);
        paint_strip(painter, i, box, longest_ns);
        cke_canvas_fill(painter->canvas, (CkeBox){0, box.bottom, box.right, box.bottom + 1},
                        painter->theme->border);
        cke_canvas_fill(painter->canvas, (CkeBox){box.left - 1, box.top, box.left, box.bottom},
                        painter->theme->border);
    }
}
