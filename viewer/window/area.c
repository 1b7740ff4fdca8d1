#include "viewer/window/area.h"

#include "viewer/timeline/gaps.h"
#include "viewer/timeline/hit.h"
#include "viewer/timeline/layout.h"
#include "viewer/timeline/paint.h"
#include "viewer/timeline/steps.h"
#include "viewer/window/fix.h"
#include "viewer/window/moves.h"
#include "viewer/window/widgets.h"

#include <math.h>

enum {
    DRAG_THRESHOLD = 4,
    WHEEL_PIXELS = 60,
};

static const double wheel_zoom = 1.3;

typedef enum {
    DRAG_NONE,
    DRAG_UNDECIDED, /* a click, unless the pointer moves */
    DRAG_SELECT,
    DRAG_PAN,
    DRAG_OVERVIEW,
} Drag;

struct CkeArea {
    GtkWidget *widget;
    GtkAdjustment *scroll;
    cairo_surface_t *frame;
    bool frame_is_current;

    Drag drag;
    double last_x; /* where the button went down or, while panning, where the pointer last was */
    double last_y;
    double anchor_ns;
};

static void paint_frame(CkeWindow *window)
{
    CkeArea *area = window->area;
    int scale = gtk_widget_get_scale_factor(area->widget);
    int width = gtk_widget_get_allocated_width(area->widget) * scale;
    int height = gtk_widget_get_allocated_height(area->widget) * scale;
    if (!area->frame || cairo_image_surface_get_width(area->frame) != width ||
        cairo_image_surface_get_height(area->frame) != height) {
        g_clear_pointer(&area->frame, cairo_surface_destroy);
        area->frame = cairo_image_surface_create(CAIRO_FORMAT_RGB24, width, height);
        area->frame_is_current = false;
    }
    if (area->frame_is_current)
        return;
    window->scene->theme = cke_widget_theme(area->widget);
    cairo_surface_set_device_scale(area->frame, scale, scale);
    cke_scene_paint(window->scene, area->frame);
    area->frame_is_current = true;
}

static gboolean on_draw(CkeWindow *window, cairo_t *cairo)
{
    if (window->scene) {
        paint_frame(window);
        cairo_set_source_surface(cairo, window->area->frame, 0, 0);
        cairo_paint(cairo);
    }
    return GDK_EVENT_STOP;
}

static void invalidate(CkeWindow *window)
{
    window->area->frame_is_current = false;
    gtk_widget_queue_draw(window->area->widget);
}

static void on_scrollbar(CkeWindow *window, GtkAdjustment *scroll)
{
    cke_scene_scroll_to(window->scene, gtk_adjustment_get_value(scroll));
    invalidate(window);
}

static void refresh(CkeWindow *window)
{
    const CkeScene *scene = window->scene;
    double page = scene->plot.bottom - scene->plot.top;
    gtk_adjustment_configure(window->area->scroll, scene->scroll, 0, MAX(scene->bands_height, page),
                             WHEEL_PIXELS, page, page);
    /* Not gtk_widget_set_visible(), which must not be called while widgets are being sized. */
    gtk_widget_set_child_visible(cke_window_get(window, "scrollbar"),
                                 scene->bands_height > page + 1);
    invalidate(window);
}

static void on_resize(CkeWindow *window)
{
    if (!window->scene)
        return;
    cke_layout_resize(window->scene, gtk_widget_get_allocated_width(window->area->widget),
                      gtk_widget_get_allocated_height(window->area->widget));
    refresh(window);
}

static void on_new_scene(CkeWindow *window)
{
    window->area->drag = DRAG_NONE;
    on_resize(window);
}

static void set_cursor(const CkeArea *area, const char *name)
{
    g_autoptr(GdkCursor) cursor =
        name ? gdk_cursor_new_from_name(gdk_display_get_default(), name) : NULL;
    gdk_window_set_cursor(gtk_widget_get_window(area->widget), cursor);
}

static void centre_from_overview(CkeScene *scene, double x)
{
    CkeStretch all = cke_scene_overview_time(scene);
    double all_ns = all.end_ns - all.start_ns;
    double middle_ns =
        all.start_ns + all_ns * (x - scene->plot.left) / (scene->plot.right - scene->plot.left);
    double half_ns = (scene->view.end_ns - scene->view.start_ns) / 2;
    /* With everything in view there is nowhere to move to, so a click goes closer. */
    if (2 * half_ns >= all_ns * 0.99)
        half_ns = all_ns / 10;
    middle_ns = CLAMP(middle_ns, all.start_ns + half_ns, all.end_ns - half_ns);
    cke_scene_show(scene, (CkeStretch){middle_ns - half_ns, middle_ns + half_ns});
}

/* With Ctrl held, it does not snap to edges. */
static double time_under(const CkeScene *scene, double x, double y, GdkModifierType held)
{
    x = CLAMP(x, scene->plot.left, scene->plot.right);
    return held & GDK_CONTROL_MASK ? round(cke_scene_time(scene, x)) : cke_scene_snap(scene, x, y);
}

static void double_click(CkeWindow *window, CkeHit hit, double x)
{
    CkeScene *scene = window->scene;
    CkeGap gap;
    if (hit.item.kind != CKE_ITEM_NONE) {
        cke_scene_fit(scene, cke_scene_item_time(scene, hit.item));
    } else if (hit.area == CKE_HIT_LANE && hit.band &&
               cke_gap_at(scene, hit.band, cke_scene_time(scene, x), &gap)) {
        cke_scene_select(scene, (CkeItem){0});
        cke_scene_select_time(scene, cke_scene_from_trace(scene, gap.next.document, gap.time));
        cke_window_show_side(window, gap.lane ? "findings" : "selection");
        cke_window_refresh(window, CKE_CHANGED_ITEM | CKE_CHANGED_RANGE);
    }
}

static bool can_pin(const CkeScene *scene, CkeHit hit)
{
    return hit.area == CKE_HIT_LABEL && !cke_scene_is_estimate(scene, hit.band->section);
}

static gboolean on_press(CkeWindow *window, const GdkEventButton *event)
{
    CkeArea *area = window->area;
    CkeScene *scene = window->scene;
    CkeHit hit = cke_scene_hit(scene, event->x, event->y);
    gtk_widget_grab_focus(area->widget);
    area->last_x = event->x;
    area->last_y = event->y;
    area->anchor_ns = time_under(scene, event->x, event->y, event->state);
    area->drag = DRAG_NONE;
    if (event->type != GDK_BUTTON_PRESS) {
        double_click(window, hit, event->x);
    } else if (event->button != GDK_BUTTON_PRIMARY || event->state & GDK_SHIFT_MASK) {
        area->drag = DRAG_PAN;
        set_cursor(area, "grabbing");
    } else if (hit.area == CKE_HIT_OVERVIEW) {
        area->drag = DRAG_OVERVIEW;
        centre_from_overview(scene, event->x);
    } else if (hit.area == CKE_HIT_STEP) {
        cke_move_to_bar(window, hit.strip, hit.bar);
    } else if (hit.area == CKE_HIT_HEADING && cke_scene_is_estimate(scene, hit.band->section)) {
        cke_fix_hide(window);
    } else if (hit.area == CKE_HIT_HEADING) {
        cke_scene_toggle(scene, hit.band->section);
    } else if (hit.area != CKE_HIT_NOTHING) {
        area->drag = DRAG_UNDECIDED;
    }
    cke_window_refresh(window, CKE_CHANGED_VIEW);
    return GDK_EVENT_STOP;
}

static void hover(const CkeWindow *window, double x, double y)
{
    CkeHit hit = cke_scene_hit(window->scene, x, y);
    bool clickable = hit.area == CKE_HIT_HEADING || hit.area == CKE_HIT_OVERVIEW ||
                     hit.area == CKE_HIT_STEP || can_pin(window->scene, hit) || hit.piece ||
                     hit.item.kind != CKE_ITEM_NONE;
    set_cursor(window->area, clickable ? "pointer" : NULL);
}

static gboolean on_motion(CkeWindow *window, const GdkEventMotion *event)
{
    CkeArea *area = window->area;
    CkeScene *scene = window->scene;
    if (area->drag == DRAG_UNDECIDED && fabs(event->x - area->last_x) >= DRAG_THRESHOLD) {
        area->drag = DRAG_SELECT;
        set_cursor(area, "col-resize");
    }
    if (area->drag == DRAG_SELECT) {
        double time_ns = time_under(scene, event->x, event->y, event->state);
        cke_scene_select_time(
            scene, (CkeStretch){MIN(time_ns, area->anchor_ns), MAX(time_ns, area->anchor_ns)});
        cke_window_refresh(window, CKE_CHANGED_RANGE);
    } else if (area->drag == DRAG_PAN) {
        cke_scene_pan(scene, area->last_x - event->x);
        cke_scene_scroll_to(scene, scene->scroll + area->last_y - event->y);
        area->last_x = event->x;
        area->last_y = event->y;
        cke_window_refresh(window, CKE_CHANGED_VIEW);
    } else if (area->drag == DRAG_OVERVIEW) {
        centre_from_overview(scene, event->x);
        cke_window_refresh(window, CKE_CHANGED_VIEW);
    } else {
        hover(window, event->x, event->y);
    }
    return GDK_EVENT_PROPAGATE;
}

/* A click on nothing clears the selected time as well. */
static void click(CkeWindow *window, double x, double y)
{
    CkeScene *scene = window->scene;
    CkeHit hit = cke_scene_hit(scene, x, y);
    if (can_pin(scene, hit)) {
        cke_scene_toggle_pin(scene, hit.band);
        cke_window_refresh(window, CKE_CHANGED_VIEW);
        return;
    }
    CkeItem item = hit.item;
    if (hit.piece && hit.piece->call != CKE_NONE)
        item = (CkeItem){CKE_ITEM_CALL, hit.band->document, hit.piece->call};
    else if (hit.piece)
        item = (CkeItem){CKE_ITEM_OPERATION, hit.band->document, hit.piece->operation};
    unsigned changes = CKE_CHANGED_ITEM;
    if (item.kind == CKE_ITEM_NONE && cke_scene_has_range(scene)) {
        cke_scene_select_time(scene, (CkeStretch){0});
        changes |= CKE_CHANGED_RANGE;
    }
    cke_scene_select(scene, item);
    cke_window_show_side(window, item.kind != CKE_ITEM_NONE ? "selection" : "findings");
    cke_window_refresh(window, changes);
}

static gboolean on_release(CkeWindow *window, const GdkEventButton *event)
{
    if (window->area->drag == DRAG_UNDECIDED)
        click(window, window->area->last_x, window->area->last_y);
    window->area->drag = DRAG_NONE;
    hover(window, event->x, event->y);
    return GDK_EVENT_STOP;
}

static gboolean on_scroll(CkeWindow *window, const GdkEventScroll *event)
{
    CkeScene *scene = window->scene;
    double across = (event->direction == GDK_SCROLL_RIGHT) - (event->direction == GDK_SCROLL_LEFT);
    double down = (event->direction == GDK_SCROLL_DOWN) - (event->direction == GDK_SCROLL_UP);
    if (event->direction == GDK_SCROLL_SMOOTH) {
        across = event->delta_x;
        down = event->delta_y;
    }
    bool control = event->state & GDK_CONTROL_MASK;
    bool shift = event->state & GDK_SHIFT_MASK;
    if (control && (shift || event->x < scene->plot.left)) {
        cke_scene_zoom_lanes(scene, pow(wheel_zoom, -down), event->y);
    } else if (control) {
        cke_scene_zoom(scene, pow(wheel_zoom, -down), event->x);
    } else {
        cke_scene_pan(scene, (across + (shift ? down : 0)) * WHEEL_PIXELS);
        cke_scene_scroll_to(scene, scene->scroll + (shift ? 0 : down) * WHEEL_PIXELS);
    }
    cke_window_refresh(window, CKE_CHANGED_VIEW);
    return GDK_EVENT_STOP;
}

void cke_area_init(CkeWindow *window)
{
    CkeArea *area = window->area = g_new0(CkeArea, 1);
    area->widget = cke_window_get(window, "area");
    area->scroll = gtk_range_get_adjustment(cke_window_get(window, "scrollbar"));
    gtk_widget_add_events(area->widget, GDK_BUTTON_PRESS_MASK | GDK_BUTTON_RELEASE_MASK |
                                            GDK_POINTER_MOTION_MASK | GDK_SCROLL_MASK |
                                            GDK_SMOOTH_SCROLL_MASK);
    g_signal_connect_swapped(area->widget, "draw", G_CALLBACK(on_draw), window);
    g_signal_connect_swapped(area->widget, "size-allocate", G_CALLBACK(on_resize), window);
    g_signal_connect_swapped(area->widget, "style-updated", G_CALLBACK(invalidate), window);
    g_signal_connect_swapped(area->widget, "button-press-event", G_CALLBACK(on_press), window);
    g_signal_connect_swapped(area->widget, "button-release-event", G_CALLBACK(on_release), window);
    g_signal_connect_swapped(area->widget, "motion-notify-event", G_CALLBACK(on_motion), window);
    g_signal_connect_swapped(area->widget, "scroll-event", G_CALLBACK(on_scroll), window);
    g_signal_connect_swapped(area->scroll, "value-changed", G_CALLBACK(on_scrollbar), window);
    cke_window_watch(window, CKE_CHANGED_SCENE, on_new_scene);
    cke_window_watch(window, CKE_CHANGED_VIEW, refresh);
}
