#include "viewer/window/window.h"

#include "report/summary.h"
#include "viewer/window/widgets.h"

extern const char cke_window_ui[];
extern const char cke_window_css[];
extern const char cke_icon_svg[];
extern const size_t cke_icon_svg_size;

enum {
    FRAME = 10, /* the border that GTK draws around a window, on both sides together */
    ICON_SIZE = 112,
    TOAST_SECONDS = 4,
    MESSAGE_COLUMNS = 600,
};

typedef struct {
    unsigned changes;
    void (*refresh)(CkeWindow *window);
} Watcher;

void *cke_window_get(const CkeWindow *window, const char *id)
{
    GObject *object = gtk_builder_get_object(window->builder, id);
    g_assert(object);
    return object;
}

void cke_window_complain(CkeWindow *window, const char *message)
{
    g_autofree char *printable = cke_text_fit(message ? message : "", MESSAGE_COLUMNS);
    gtk_label_set_text(cke_window_get(window, "error"), printable);
    gtk_widget_set_visible(cke_window_get(window, "error_bar"), message != NULL);
}

static gboolean hide_toast(void *data)
{
    CkeWindow *window = data;
    gtk_widget_hide(cke_window_get(window, "toast"));
    window->toast_timer = 0;
    return G_SOURCE_REMOVE;
}

void cke_window_toast(CkeWindow *window, const char *message)
{
    g_autofree char *printable = cke_text_printable(message);
    gtk_label_set_text(cke_window_get(window, "toast"), printable);
    gtk_widget_show(cke_window_get(window, "toast"));
    g_clear_handle_id(&window->toast_timer, g_source_remove);
    window->toast_timer = g_timeout_add_seconds(TOAST_SECONDS, hide_toast, window);
}

void cke_window_show_side(CkeWindow *window, const char *page)
{
    gtk_stack_set_visible_child_name(cke_window_get(window, "side_pages"), page);
}

GdkPoint cke_window_pointer(const CkeWindow *window)
{
    const CkeBox plot = window->scene->plot;
    GtkWidget *area = cke_window_get(window, "area");
    GdkPoint point = {-1, -1};
    if (gtk_widget_get_mapped(area)) {
        GdkSeat *seat = gdk_display_get_default_seat(gdk_display_get_default());
        gdk_window_get_device_position(gtk_widget_get_window(area), gdk_seat_get_pointer(seat),
                                       &point.x, &point.y, NULL);
    }
    if (point.x >= 0 && point.x < plot.right && point.y >= 0 && point.y < plot.bottom)
        return point;
    return (GdkPoint){(int)(plot.left + plot.right) / 2, (int)(plot.top + plot.bottom) / 2};
}

void cke_window_clear(CkeWindow *window, GtkWidget *container)
{
    GtkWidget *focus = gtk_window_get_focus(window->top);
    if (focus && gtk_widget_is_ancestor(focus, container))
        gtk_widget_grab_focus(cke_window_get(window, "area"));
    cke_container_clear(container);
}

char *cke_window_filter_text(const CkeWindow *window)
{
    g_autofree GOptionEntry *entries = cke_filter_options(window->filter);
    g_autoptr(GString) text = g_string_new(NULL);
    for (const GOptionEntry *entry = entries; entry->long_name; entry++) {
        const char *value = *(char **)entry->arg_data;
        if (value)
            g_string_append_printf(text, "%s--%s %s", text->len ? " " : "", entry->long_name,
                                   value);
    }
    return cke_text_printable(text->str);
}

/* "NVIDIA H100", "8 × NVIDIA H100", "NVIDIA H100 and 1 more" or, without names, "2 devices". */
static void append_devices(GString *out, const CkeTrace *trace)
{
    const char *name = "";
    unsigned count = 0;
    unsigned alike = 0;
    for (uint32_t i = 0; i < trace->device_count; i++) {
        if (trace->devices[i].operation_count == 0)
            continue;
        name = *name ? name : trace->devices[i].name;
        alike += *name && g_str_equal(name, trace->devices[i].name);
        count++;
    }
    if (!*name)
        g_string_append(out, count ? cke_text_count(count, "device").text : "");
    else if (alike < count)
        g_string_append_printf(out, "%s and %u more", name, count - 1);
    else if (count > 1)
        g_string_append_printf(out, "%u × %s", count, name);
    else
        g_string_append(out, name);
}

static void refresh_title(CkeWindow *window)
{
    g_autoptr(GString) title = g_string_new(NULL);
    for (unsigned i = 0; i < window->scene->documents->len; i++)
        g_string_append_printf(title, "%s%s", i > 0 ? " and " : "",
                               cke_scene_document(window->scene, i)->name);
    const CkeTrace *trace = cke_scene_document(window->scene, 0)->trace;
    g_autoptr(GString) subtitle = g_string_new(NULL);
    append_devices(subtitle, trace);
    g_autofree char *filter = cke_window_filter_text(window);
    g_string_append_printf(subtitle, "%s%s", *filter && subtitle->len ? " · " : "", filter);

    g_autofree char *printable = cke_text_fit(subtitle->str, MESSAGE_COLUMNS);
    g_object_set(cke_window_get(window, "header"), "title", title->str, "subtitle", printable,
                 NULL);
}

/* The page in place of the timeline. `command` may be "". */
static void show_nothing(CkeWindow *window, const char *headline, const char *advice,
                         const char *command)
{
    gtk_label_set_text(cke_window_get(window, "nothing_headline"), headline);
    gtk_label_set_text(cke_window_get(window, "nothing_advice"), advice);
    g_object_set(cke_window_get(window, "nothing_command"), "label", command, "visible",
                 *command != 0, NULL);
    gtk_stack_set_visible_child_name(cke_window_get(window, "timeline_pages"), "nothing");
}

static void show_no_blocks(CkeWindow *window, const CkeTrace *trace)
{
    const char *command = cke_trace_meta(trace, "command");
    g_autofree char *program = cke_text_fit(command && *command ? command : "./app", 200);
    /* Without --keep-arguments a trace has only the program's name, so "..." stands for the
     * rest. */
    g_autofree char *line =
        g_strconcat("ckeprof --sm ", program, strchr(program, ' ') ? "" : " ...", NULL);
    show_nothing(window, "This trace has no SM lanes",
                 "They show which SM ran each block, and when. That is measured, never guessed, so "
                 "record the program again with:",
                 line);
}

static void show_no_work(CkeWindow *window, const CkeTrace *trace)
{
    g_autofree char *sentence = g_strconcat(cke_summary_advise_on_empty(trace), ".", NULL);
    sentence[0] = g_ascii_toupper(sentence[0]);
    show_nothing(window, "No GPU work was recorded", sentence, "");
}

/* The timeline, or the reason why there is none. */
static void refresh_timeline_page(CkeWindow *window)
{
    const CkeScene *scene = window->scene;
    bool has_lanes = false;
    bool has_work = false;
    bool has_blocks = false;
    for (unsigned i = 0; i < scene->documents->len; i++) {
        const CkeDocument *document = cke_scene_document(scene, i);
        has_lanes |= document->sections->len > 0;
        has_work |= document->trace->operation_count > 0;
        has_blocks |= document->has_blocks;
    }
    if (scene->mode == CKE_MODE_SMS && !has_blocks)
        show_no_blocks(window, cke_scene_document(scene, 0)->trace);
    else if (!has_lanes)
        show_no_work(window, cke_scene_document(scene, 0)->trace);
    else
        gtk_stack_set_visible_child_name(cke_window_get(window, "timeline_pages"), "timeline");
    gtk_widget_set_visible(cke_window_get(window, "tables"),
                           has_work && !window->hidden[CKE_PANEL_TABLES]);
    gtk_widget_set_visible(cke_window_get(window, "side"),
                           has_lanes && !window->hidden[CKE_PANEL_SIDE]);
}

void cke_window_watch(CkeWindow *window, unsigned changes, void (*refresh)(CkeWindow *window))
{
    Watcher watcher = {changes, refresh};
    g_array_append_val(window->watchers, watcher);
}

void cke_window_refresh(CkeWindow *window, unsigned changes)
{
    const char *page = window->loading ? "loading" : window->scene ? "trace" : "start";
    gtk_stack_set_visible_child_name(cke_window_get(window, "pages"), page);
    if (changes & CKE_CHANGED_SCENE)
        changes |= CKE_CHANGED_ITEM | CKE_CHANGED_RANGE | CKE_CHANGED_FINDINGS;
    changes = CKE_CHANGED_ANYTHING | (window->scene ? changes | CKE_CHANGED_VIEW : 0);
    for (unsigned i = 0; i < window->watchers->len; i++) {
        Watcher watcher = g_array_index(window->watchers, Watcher, i);
        if (watcher.changes & changes)
            watcher.refresh(window);
    }
}

void cke_window_set_scene(CkeWindow *window, GPtrArray *documents)
{
    PangoContext *fonts = gtk_widget_get_pango_context(GTK_WIDGET(window->top));
    const char *family =
        pango_font_description_get_family(pango_context_get_font_description(fonts));
    gtk_entry_set_text(cke_window_get(window, "search"), "");
    g_clear_pointer(&window->scene, cke_scene_free);
    window->scene = cke_scene_new(documents, family ? family : "Sans");
    cke_window_show_side(window, "findings");
    cke_window_refresh(window, CKE_CHANGED_SCENE);
    gtk_widget_grab_focus(cke_window_get(window, "area"));
}

static void load_look(CkeWindow *window)
{
    g_autoptr(GtkCssProvider) css = gtk_css_provider_new();
    gtk_css_provider_load_from_data(css, cke_window_css, -1, NULL);
    gtk_style_context_add_provider_for_screen(gdk_screen_get_default(), GTK_STYLE_PROVIDER(css),
                                              GTK_STYLE_PROVIDER_PRIORITY_APPLICATION);

    /* Without a loader for SVG there is no icon, which is no reason to stop. */
    int scale = gtk_widget_get_scale_factor(GTK_WIDGET(window->top));
    g_autoptr(GInputStream) svg =
        g_memory_input_stream_new_from_data(cke_icon_svg, (gssize)cke_icon_svg_size, NULL);
    g_autoptr(GdkPixbuf) icon = gdk_pixbuf_new_from_stream_at_scale(
        svg, ICON_SIZE * scale, ICON_SIZE * scale, true, NULL, NULL);
    if (!icon)
        return;
    gtk_window_set_default_icon(icon);
    cairo_surface_t *surface = gdk_cairo_surface_create_from_pixbuf(icon, scale, NULL);
    gtk_image_set_from_surface(cke_window_get(window, "logo"), surface);
    cairo_surface_destroy(surface);
}

static void choose_size(CkeWindow *window)
{
    GdkRectangle screen;
    gdk_monitor_get_workarea(gdk_display_get_monitor_at_point(gdk_display_get_default(), 0, 0),
                             &screen);
    int width = MIN(screen.width - FRAME, MAX(1280, screen.width * 4 / 5));
    int height = MIN(screen.height - FRAME, MAX(800, screen.height * 5 / 6));
    GtkWidget *header = cke_window_get(window, "header");
    int header_height = 0;
    gtk_widget_get_preferred_height(header, &header_height, NULL);
    gtk_window_set_default_size(window->top, width, height - header_height);
}

static gboolean quit(GtkWidget *top)
{
    gtk_widget_hide(top);
    gtk_main_quit();
    return GDK_EVENT_STOP;
}

void cke_window_init(CkeWindow *window)
{
    window->builder = gtk_builder_new_from_string(cke_window_ui, -1);
    window->top = cke_window_get(window, "top");
    static const char *const hidden_at_first[] = {"error_bar", "warning_bar", "search_count",
                                                  "toast"};
    gtk_widget_show_all(cke_window_get(window, "header"));
    gtk_widget_show_all(gtk_bin_get_child(GTK_BIN(window->top)));
    for (size_t i = 0; i < G_N_ELEMENTS(hidden_at_first); i++)
        gtk_widget_hide(cke_window_get(window, hidden_at_first[i]));
    load_look(window);
    choose_size(window);
    window->watchers = g_array_new(false, false, sizeof(Watcher));
    cke_window_watch(window, CKE_CHANGED_SCENE, refresh_title);
    cke_window_watch(window, CKE_CHANGED_VIEW, refresh_timeline_page);
    g_signal_connect(window->top, "delete-event", G_CALLBACK(quit), NULL);
    g_signal_connect(cke_window_get(window, "error_bar"), "response", G_CALLBACK(gtk_widget_hide),
                     NULL);
    g_signal_connect(cke_window_get(window, "warning_bar"), "response", G_CALLBACK(gtk_widget_hide),
                     NULL);
}
