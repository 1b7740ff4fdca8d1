#include "viewer/window/state.h"

#include "report/json.h"
#include "viewer/timeline/layout.h"
#include "viewer/timeline/steps.h"
#include "viewer/window/divider.h"
#include "viewer/window/fix.h"
#include "viewer/window/ledger.h"
#include "viewer/window/paging.h"
#include "viewer/window/scope.h"

enum {
    LOGGED_ROWS = 20,
};

static GdkPoint screen_place(GtkWidget *widget, int x, int y)
{
    GtkWidget *top = gtk_widget_get_toplevel(widget);
    GdkPoint origin = {0};
    gtk_widget_translate_coordinates(widget, top, x, y, &x, &y);
    gdk_window_get_origin(gtk_widget_get_window(top), &origin.x, &origin.y);
    return (GdkPoint){origin.x + x, origin.y + y};
}

static void write_texts(GtkWidget *widget, void *json)
{
    if (!gtk_widget_get_mapped(widget))
        return;
    const char *text = GTK_IS_LABEL(widget)   ? gtk_label_get_text(GTK_LABEL(widget))
                       : GTK_IS_ENTRY(widget) ? gtk_entry_get_text(GTK_ENTRY(widget))
                                              : "";
    if (*text) {
        GdkPoint middle = screen_place(widget, gtk_widget_get_allocated_width(widget) / 2,
                                       gtk_widget_get_allocated_height(widget) / 2);
        cke_json_begin_object(json, NULL);
        cke_json_string(json, "text", text);
        cke_json_integer(json, "x", middle.x);
        cke_json_integer(json, "y", middle.y);
        cke_json_end_object(json);
    }
    if (GTK_IS_CONTAINER(widget))
        gtk_container_forall(GTK_CONTAINER(widget), write_texts, json);
}

static void write_rows(GtkTreeView *view, CkeJson *json)
{
    GtkTreeModel *model = gtk_tree_view_get_model(view);
    g_autoptr(GList) columns = gtk_tree_view_get_columns(view);
    GtkTreeIter row;
    cke_json_begin_array(json, "rows");
    for (int i = 0; model && i < LOGGED_ROWS && gtk_tree_model_iter_nth_child(model, &row, NULL, i);
         i++) {
        cke_json_begin_object(json, NULL);
        for (const GList *column = columns; column; column = column->next) {
            g_autofree char *text = NULL;
            gtk_tree_view_column_cell_set_cell_data(column->data, model, &row, false, false);
            g_autoptr(GList) cells = gtk_cell_layout_get_cells(column->data);
            g_object_get(cells->data, "text", &text, NULL);
            cke_json_string(json, gtk_tree_view_column_get_title(column->data), text);
        }
        cke_json_end_object(json);
    }
    cke_json_end_array(json);
}

static void write_pair(CkeJson *json, const char *key, double first, double second)
{
    cke_json_begin_array(json, key);
    cke_json_decimal(json, NULL, first, 1);
    cke_json_decimal(json, NULL, second, 1);
    cke_json_end_array(json);
}

static void write_timeline(const CkeScene *scene, GtkWidget *area, CkeJson *json)
{
    GdkPoint corner = screen_place(area, 0, 0);
    write_pair(json, "view_ns", scene->view.start_ns, scene->view.end_ns);
    write_pair(json, "range_ns", scene->range.start_ns, scene->range.end_ns);
    write_pair(json, "plot_x", corner.x + scene->plot.left, corner.x + scene->plot.right);
    write_pair(json, "plot_y", corner.y + scene->plot.top, corner.y + scene->plot.bottom);
    if (scene->selected.kind != CKE_ITEM_NONE) {
        CkeStretch time = cke_scene_item_time(scene, scene->selected);
        write_pair(json, "item_ns", time.start_ns, time.end_ns);
    }
    CkeBox steps = cke_layout_steps_box(scene, 0);
    if (cke_scene_step_strips(scene) > 0)
        write_pair(json, "steps_y", corner.y + steps.top, corner.y + steps.bottom);
    if (scene->estimate) {
        CkeStretch time = cke_scene_from_trace(scene, scene->estimate->document,
                                               scene->estimate->forecast->predicted);
        write_pair(json, "estimate_ns", time.start_ns, time.end_ns);
    }
    cke_json_begin_array(json, "lanes");
    for (unsigned i = 0; i < scene->bands->len; i++) {
        const CkeBand *band = &g_array_index(scene->bands, CkeBand, i);
        CkeBox box = cke_layout_band_box(scene, band);
        if (box.top >= scene->plot.bottom)
            break;
        if (i >= scene->fixed_bands && box.bottom <= scene->plot.top + scene->fixed_height)
            continue;
        cke_json_begin_object(json, NULL);
        cke_json_string(json, "label", band->lane ? band->lane->label : NULL);
        cke_json_bool(json, "estimate", cke_scene_is_estimate(scene, band->section));
        write_pair(json, "y", corner.y + box.top, corner.y + box.bottom);
        cke_json_end_object(json);
    }
    cke_json_end_array(json);
}

static void write_state(const CkeWindow *window, FILE *stream)
{
    g_autoptr(CkeJson) json = cke_json_new(stream, false);
    cke_json_begin_object(json, NULL);
    cke_json_bool(json, "explaining",
                  window->explaining || cke_scope_is_pending() || cke_fix_is_pending() ||
                      cke_divider_is_pending() || cke_paging_is_pending());
    cke_ledger_bars_write(window, json);
    cke_json_begin_array(json, "texts");
    g_autoptr(GList) tops = gtk_window_list_toplevels();
    unsigned dialogs = 0;
    for (const GList *top = tops; top; top = top->next) {
        write_texts(top->data, json);
        dialogs += gtk_window_get_modal(top->data) && gtk_widget_get_mapped(top->data);
    }
    cke_json_end_array(json);
    cke_json_integer(json, "dialogs", dialogs);
    GdkPoint end = screen_place(GTK_WIDGET(window->top),
                                gtk_widget_get_allocated_width(GTK_WIDGET(window->top)),
                                gtk_widget_get_allocated_height(GTK_WIDGET(window->top)));
    write_pair(json, "corner", end.x, end.y);
    cke_json_bool(json, "in_table", gtk_widget_is_focus(cke_window_get(window, "table")));
    write_rows(cke_window_get(window, "table"), json);
    if (gtk_widget_get_mapped(cke_window_get(window, "area")))
        write_timeline(window->scene, cke_window_get(window, "area"), json);
    cke_json_end_object(json);
}

static gboolean log_state(GSignalInvocationHint *hint G_GNUC_UNUSED, unsigned count G_GNUC_UNUSED,
                          const GValue *values G_GNUC_UNUSED, void *window)
{
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    g_assert(stream);
    write_state(window, stream);
    fclose(stream);
    g_debug("state %s", g_strchomp(text));
    free(text);
    return true;
}

void cke_state_log_frames(CkeWindow *window)
{
    /* A hook, because dialogs and tooltips have frame clocks of their own. */
    if (!g_log_writer_default_would_drop(G_LOG_LEVEL_DEBUG, G_LOG_DOMAIN))
        g_signal_add_emission_hook(g_signal_lookup("after-paint", GDK_TYPE_FRAME_CLOCK), 0,
                                   log_state, window, NULL);
}
