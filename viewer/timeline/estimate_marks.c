/* What sets an estimate's lanes apart from measured ones: hatching, and the time that is saved. */
#include "viewer/timeline/painter.h"

#include <math.h>

enum {
    HATCH_SPACING = 7,
    LABEL_HEIGHT = 16,
    LABEL_PADDING = 5,
};

void cke_paint_hatching(CkePainter *painter, CkeBox box)
{
    const CkeScene *scene = painter->scene;
    box.top = MAX(box.top, scene->plot.top);
    box.bottom = MIN(box.bottom, scene->plot.bottom);
    cairo_t *cairo = cke_canvas_pen(painter->canvas, painter->theme->estimate, 0.6);
    cairo_set_line_width(cairo, 1.5);
    /* The lines of all rows continue each other. */
    double height = box.bottom - box.top;
    double first = box.left - height - fmod(box.bottom, HATCH_SPACING);
    for (int i = 0; height > 0 && first + i * HATCH_SPACING < box.right; i++) {
        cairo_move_to(cairo, first + i * HATCH_SPACING, box.bottom);
        cairo_rel_line_to(cairo, height, -height);
    }
    cairo_stroke(cairo);
}

static double x_of(const CkeScene *scene, double time_ns)
{
    return round(CLAMP(cke_scene_x(scene, time_ns), scene->plot.left - 1, scene->plot.right + 1));
}

void cke_paint_saving(CkePainter *painter, CkeBox box)
{
    const CkeScene *scene = painter->scene;
    const CkeForecast *forecast = scene->estimate->forecast;
    CkeInterval saved = {forecast->predicted.end_ns, forecast->measured.end_ns};
    CkeStretch time = cke_scene_from_trace(scene, scene->estimate->document, saved);
    box.left = x_of(scene, time.start_ns);
    box.right = x_of(scene, time.end_ns);
    if (box.right <= box.left)
        return;
    cairo_t *cairo = cke_canvas_pen(painter->canvas, painter->theme->text, 0.7);
    double middle = round((box.top + box.bottom) / 2);
    cairo_save(cairo);
    cairo_set_line_width(cairo, 1);
    cairo_set_dash(cairo, (double[]){3, 3}, 2, 0);
    cairo_move_to(cairo, box.left + 0.5, box.top);
    cairo_line_to(cairo, box.left + 0.5, box.bottom);
    cairo_move_to(cairo, box.right - 0.5, box.top);
    cairo_line_to(cairo, box.right - 0.5, box.bottom);
    cairo_stroke(cairo);
    cairo_restore(cairo);

    g_autofree char *text =
        g_strdup_printf("← about %s sooner", cke_text_duration_typeset(cke_length_ns(saved)).text);
    box = (CkeBox){box.left + LABEL_PADDING, middle - LABEL_HEIGHT / 2.0, box.right,
                   middle + LABEL_HEIGHT / 2.0};
    if (cke_canvas_text_width(painter->canvas, text, CKE_FONT_NORMAL) < box.right - box.left)
        cke_canvas_text(painter->canvas, box, text,
                        (CkeTextStyle){CKE_FONT_NORMAL, painter->theme->text, 0});
}
