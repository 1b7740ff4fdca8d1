/* The time axis. */
#include "viewer/timeline/painter.h"

#include "report/text.h"

#include <math.h>

enum {
    MINOR_TICKS = 5,
    LABEL_GAP = 5,
};

static const struct {
    double ns;
    const char *name;
} units[] = {{1e9, "s"}, {1e6, "ms"}, {1e3, "µs"}, {1, "ns"}};

CkeTicks cke_ticks_choose(const CkeScene *scene)
{
    /* Labels get more digits as the view gets narrow compared with its distance from zero. */
    CkeStretch view = scene->view;
    double digits = log10(MAX(fabs(view.start_ns) / (view.end_ns - view.start_ns), 1));
    double least_ns = MAX((84 + 8 * digits) * cke_scene_ns_per_pixel(scene), 1);
    double power = pow(10, floor(log10(least_ns)));
    double step_ns = power * (least_ns <= 2 * power ? 2 : least_ns <= 5 * power ? 5 : 10);
    double first_ns = floor(view.start_ns / step_ns) * step_ns;
    return (CkeTicks){first_ns, step_ns, (unsigned)((view.end_ns - first_ns) / step_ns) + 1};
}

/* All ticks share a unit and a number of decimals. */
static char *tick_label(const CkePainter *painter, double time_ns)
{
    if (time_ns == 0)
        return g_strdup("0");
    double furthest_ns =
        MAX(fabs(painter->scene->view.start_ns), fabs(painter->scene->view.end_ns));
    unsigned unit = 0;
    while (units[unit].ns > MAX(furthest_ns, 1))
        unit++;
    int decimals = (int)ceil(log10(units[unit].ns / painter->ticks.step_ns) - 1e-9);
    return g_strdup_printf("%s%s %s", time_ns < 0 ? "−" : "",
                           cke_text_decimal(fabs(time_ns) / units[unit].ns, MAX(decimals, 0)).text,
                           units[unit].name);
}

/* A label that would reach under `covered` is left out. */
static void paint_tick(CkePainter *painter, CkeBox ruler, CkeBox covered, double time_ns)
{
    const CkeTheme *theme = painter->theme;
    for (unsigned minor = 0; minor < MINOR_TICKS; minor++) {
        double minor_ns = time_ns + painter->ticks.step_ns * minor / MINOR_TICKS;
        double x = round(cke_scene_x(painter->scene, minor_ns));
        double top = minor == 0 ? ruler.top + 6 : ruler.bottom - 4;
        cke_canvas_fill(painter->canvas, (CkeBox){x, top, x + 1, ruler.bottom}, theme->border);
    }
    g_autofree char *label = tick_label(painter, time_ns);
    CkeBox box = {round(cke_scene_x(painter->scene, time_ns)) + LABEL_GAP, ruler.top, ruler.right,
                  ruler.bottom - 2};
    double right = box.left + cke_canvas_text_width(painter->canvas, label, CKE_FONT_SMALL);
    if (box.left > ruler.left && right < box.right &&
        (right < covered.left || box.left > covered.right))
        cke_canvas_text(painter->canvas, box, label,
                        (CkeTextStyle){CKE_FONT_SMALL, theme->muted, 0});
}

static CkeBox range_box(const CkeScene *scene, CkeBox ruler)
{
    return (CkeBox){round(MAX(cke_scene_x(scene, scene->range.start_ns), ruler.left)),
                    ruler.top + 1, round(MIN(cke_scene_x(scene, scene->range.end_ns), ruler.right)),
                    ruler.bottom - 1};
}

/* Where the length of the selected time goes; empty where that is out of view. */
static CkeBox length_box(CkePainter *painter, CkeBox ruler)
{
    const CkeScene *scene = painter->scene;
    CkeBox range = range_box(scene, ruler);
    if (!cke_scene_has_range(scene) || range.right < range.left)
        return (CkeBox){0};
    CkeLabel length = cke_scene_range_length(scene);
    double width =
        cke_canvas_text_width(painter->canvas, length.text, CKE_FONT_BOLD) + 2 * LABEL_GAP;
    double left =
        round(MAX(MIN((range.left + range.right - width) / 2, ruler.right - width), ruler.left));
    return (CkeBox){left, range.top + 2, left + width, range.bottom - 2};
}

void cke_paint_ruler(CkePainter *painter)
{
    const CkeScene *scene = painter->scene;
    CkeBox ruler = {0, scene->plot.top - CKE_RULER_HEIGHT, scene->width, scene->plot.top};
    cke_canvas_fill(painter->canvas, ruler, painter->theme->border);
    cke_canvas_fill(painter->canvas, (CkeBox){0, ruler.top + 1, ruler.right, ruler.bottom - 1},
                    painter->theme->background);
    ruler.left = scene->plot.left;
    cke_canvas_clip(painter->canvas, ruler);
    if (cke_scene_has_range(scene))
        cke_canvas_fill(painter->canvas, range_box(scene, ruler),
                        cke_colour_mix(scene->theme.background, scene->theme.accent, 0.2));
    CkeBox length = length_box(painter, ruler);
    for (unsigned i = 0; i < painter->ticks.count; i++)
        paint_tick(painter, ruler, length, painter->ticks.first_ns + i * painter->ticks.step_ns);
    if (length.right == 0)
        return;
    cke_canvas_fill_rounded(painter->canvas, length, scene->theme.accent);
    cke_canvas_text(painter->canvas, length, cke_scene_range_length(scene).text,
                    (CkeTextStyle){CKE_FONT_BOLD, scene->theme.background, 0.5});
}
