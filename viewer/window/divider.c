#include "viewer/window/divider.h"

#include "viewer/timeline/layout.h"

/* Of the height that the tables share with the lanes. */
static const double least_share = 0.25;
static const double most_share = 0.4;

/* There is one window. */
static int shared_height;
static bool is_dragged;
static bool is_due;

static void place(CkeWindow *window)
{
    if (!window->scene || is_dragged || shared_height == 0)
        return;
    double spare = shared_height - cke_layout_natural_height(window->scene);
    gtk_paned_set_position(
        cke_window_get(window, "above_tables"),
        shared_height - (int)CLAMP(spare, shared_height * least_share, shared_height * most_share));
}

static gboolean place_later(void *window)
{
    is_due = false;
    place(window);
    gtk_widget_queue_draw(cke_window_get(window, "area"));
    return G_SOURCE_REMOVE;
}

/* Widgets must not be resized while they are being sized. */
static void on_divider_sized(CkeWindow *window, const GdkRectangle *size)
{
    is_due |= size->height != shared_height;
    if (size->height != shared_height)
        g_idle_add_full(G_PRIORITY_HIGH_IDLE, place_later, window, NULL);
    shared_height = size->height;
}

static void on_divider_moved(GtkPaned *paned)
{
    g_autoptr(GdkEvent) event = gtk_get_current_event();
    if (event && (event->any.window == gtk_paned_get_handle_window(paned) ||
                  gtk_widget_has_focus(GTK_WIDGET(paned))))
        is_dragged = true;
}

void cke_divider_init(CkeWindow *window)
{
    GtkWidget *paned = cke_window_get(window, "above_tables");
    g_signal_connect_swapped(paned, "size-allocate", G_CALLBACK(on_divider_sized), window);
    g_signal_connect(paned, "notify::position", G_CALLBACK(on_divider_moved), NULL);
    cke_window_watch(window, CKE_CHANGED_FINDINGS | CKE_CHANGED_LANES, place);
}

bool cke_divider_is_pending(void)
{
    return is_due;
}
