/* What is painted over the lanes: the selected time, and the selected item with its arrows. */
#include "viewer/timeline/painter.h"

#include <math.h>

enum {
    HEAD_LENGTH = 7,
    HEAD_WIDTH = 3,
    CORNER = 10,
    BEND = 26,
    ARCH = 12,
    /* Cairo's fixed-point coordinates overflow far beyond the surface. */
    OVERHANG = 4096,
    MOST_DEPENDENCIES = 64,
};

static bool find_box(const CkeScene *scene, CkeItem item, CkeBox *box)
{
    if (item.kind == CKE_ITEM_NONE || !cke_layout_item_box(scene, item, box))
        return false;
    double right = scene->width + OVERHANG;
    double bottom = scene->height + OVERHANG;
    *box = (CkeBox){
        round(CLAMP(box->left, -OVERHANG, right)), round(CLAMP(box->top, -OVERHANG, bottom)),
        round(CLAMP(box->right, -OVERHANG, right)), round(CLAMP(box->bottom, -OVERHANG, bottom))};
    return true;
}

static void paint_outline(CkePainter *painter, CkeBox box, CkeColour colour)
{
    cairo_t *cairo = cke_canvas_pen(painter->canvas, colour, 1);
    cairo_set_line_width(cairo, 2);
    cairo_set_line_join(cairo, CAIRO_LINE_JOIN_ROUND);
    cairo_rectangle(cairo, box.left - 1, box.top - 1, box.right - box.left + 1,
                    box.bottom - box.top + 2);
    cairo_stroke(cairo);
}

/* A head whose tip is at the given point, and which points right when `angle` is 0. */
static void add_head(cairo_t *cairo, double x, double y, double angle)
{
    cairo_save(cairo);
    cairo_translate(cairo, x, y);
    cairo_rotate(cairo, angle);
    cairo_move_to(cairo, 0, 0);
    cairo_line_to(cairo, -HEAD_LENGTH, -HEAD_WIDTH);
    cairo_line_to(cairo, -HEAD_LENGTH, HEAD_WIDTH);
    cairo_close_path(cairo);
    cairo_restore(cairo);
}

/* The arrow leaves `from` at `x`, bends, and points right at the start of `to`. Where the two are
 * too close for a bend, it points straight at the top or bottom edge. */
static void draw_arrow(cairo_t *cairo, CkeBox from, double x, CkeBox to)
{
    double tip_y = (to.top + to.bottom) / 2;
    double down = tip_y > from.bottom ? 1 : tip_y < from.top ? -1 : 0;
    double y = down > 0 ? from.bottom : down < 0 ? from.top : tip_y;
    if (down != 0 && to.left - x < BEND) {
        tip_y = down > 0 ? to.top - 2 : to.bottom + 2;
        cairo_move_to(cairo, MIN(x, to.left), y);
        cairo_line_to(cairo, to.left, tip_y - down * HEAD_LENGTH);
        cairo_stroke(cairo);
        add_head(cairo, to.left, tip_y, down * G_PI / 2);
    } else if (down != 0 || to.left - from.right >= BEND) {
        double corner = MIN(fabs(tip_y - y), CORNER);
        x = down != 0 ? x : from.right;
        cairo_move_to(cairo, x, y);
        cairo_line_to(cairo, x, tip_y - down * corner);
        cairo_curve_to(cairo, x, tip_y, x, tip_y, x + corner, tip_y);
        cairo_line_to(cairo, to.left - 2 - HEAD_LENGTH, tip_y);
        cairo_stroke(cairo);
        add_head(cairo, to.left - 2, tip_y, 0);
    }
    cairo_fill_preserve(cairo);
    cairo_stroke(cairo);
}

static void paint_arrow(CkePainter *painter, CkeBox from, double x, CkeBox to, CkeColour colour)
{
    /* A halo first, so that the arrow stands out from whatever it crosses. */
    cairo_t *cairo = cke_canvas_pen(painter->canvas, painter->theme->background, 0.7);
    cairo_set_line_width(cairo, 4);
    draw_arrow(cairo, from, x, to);
    cairo = cke_canvas_pen(painter->canvas, colour, 1);
    cairo_set_line_width(cairo, 1.5);
    draw_arrow(cairo, from, x, to);
}

/* Within a row, a straight arrow would strike out all that lies between. */
static void paint_arch(CkePainter *painter, CkeBox from, CkeBox to, CkeColour colour)
{
    double left = MAX(from.right - CORNER, (from.left + from.right) / 2);
    double right = MIN(to.left + CORNER, (to.left + to.right) / 2);
    double top = from.top - ARCH;
    double corner = CLAMP((right - left) / 2, 0, CORNER);
    cairo_t *cairo = cke_canvas_pen(painter->canvas, colour, 1);
    cairo_set_line_width(cairo, 1.5);
    cairo_move_to(cairo, left, from.top);
    cairo_curve_to(cairo, left, top, left, top, left + corner, top);
    cairo_line_to(cairo, right - corner, top);
    cairo_curve_to(cairo, right, top, right, top, right, to.top - HEAD_LENGTH);
    cairo_stroke(cairo);
    add_head(cairo, right, to.top, G_PI / 2);
    cairo_fill(cairo);
}

static void paint_dependencies(CkePainter *painter, CkeItem lit, CkeBox operation)
{
    const CkeScene *scene = painter->scene;
    for (guint i = 0; scene->dependencies && i < MIN(scene->dependencies->len, MOST_DEPENDENCIES);
         i++) {
        CkeDataDependency dependency = g_array_index(scene->dependencies, CkeDataDependency, i);
        bool is_input = dependency.later == lit.index;
        CkeItem item = {lit.kind, lit.document, is_input ? dependency.earlier : dependency.later};
        CkeBox other;
        if (dependency.hazard == CKE_UNSEEN_BUFFERS || !find_box(scene, item, &other))
            continue;
        paint_outline(painter, other, scene->theme.data);
        CkeBox from = is_input ? other : operation;
        CkeBox to = is_input ? operation : other;
        if (from.top == to.top)
            paint_arch(painter, from, to, scene->theme.data);
        else
            paint_arrow(painter, from, from.right, to, scene->theme.data);
    }
}

static void paint_arrows(CkePainter *painter)
{
    const CkeScene *scene = painter->scene;
    CkeItem lit = cke_scene_lit(scene);
    CkeBox operation;
    CkeBox other;
    if (!find_box(scene, lit, &operation))
        return;
    paint_dependencies(painter, lit, operation);
    if (find_box(scene, cke_scene_launch(scene, lit), &other)) {
        paint_outline(painter, other, scene->theme.accent);
        paint_arrow(painter, other, other.left, operation, scene->theme.accent);
    }
    if (find_box(scene, cke_scene_blocker(scene, lit), &other)) {
        paint_outline(painter, other, scene->theme.blocker);
        paint_arrow(painter, other, other.right, operation, scene->theme.blocker);
    }
}

static void paint_range(CkePainter *painter)
{
    const CkeScene *scene = painter->scene;
    CkeBox box = scene->plot;
    box.left = round(CLAMP(cke_scene_x(scene, scene->range.start_ns), -1, scene->width));
    box.right = round(CLAMP(cke_scene_x(scene, scene->range.end_ns), -1, scene->width + 1));
    /* A step fills the view, so a tint would only falsify the colours. */
    cairo_t *cairo =
        cke_canvas_pen(painter->canvas, scene->theme.accent, scene->step == CKE_NONE ? 0.11 : 0);
    cairo_rectangle(cairo, box.left, box.top, box.right - box.left, box.bottom - box.top);
    cairo_fill(cairo);
    cke_canvas_fill(painter->canvas, (CkeBox){box.left, box.top, box.left + 1, box.bottom},
                    scene->theme.accent);
    cke_canvas_fill(painter->canvas, (CkeBox){box.right - 1, box.top, box.right, box.bottom},
                    scene->theme.accent);
}

void cke_paint_selection(CkePainter *painter)
{
    const CkeScene *scene = painter->scene;
    if (cke_scene_has_range(scene))
        paint_range(painter);
    if (scene->selected.kind == CKE_ITEM_NONE)
        return;
    paint_arrows(painter);
    CkeBox box;
    if (find_box(scene, scene->selected, &box) || find_box(scene, cke_scene_lit(scene), &box))
        paint_outline(painter, box, scene->theme.text);
}
