#include "viewer/window/files.h"

#include "viewer/window/loading.h"
#include "viewer/window/widgets.h"

enum {
    MAX_RECENT = 5,
};

/* At an odd address, because GTK 3 drops the groups when the first one's address ends in a zero
 * byte: it means to test the name for being empty, but tests the pointer. */
static _Alignas(2) const char padded_group[] = " ckeprof";
static const char *const recent_group = &padded_group[1];

static void remember_open_files(CkeWindow *window)
{
    for (unsigned i = 0; i < window->scene->documents->len; i++) {
        const char *path = cke_scene_document(window->scene, i)->trace->path;
        if (g_str_equal(path, "/dev/stdin"))
            continue;
        g_autoptr(GFile) file = g_file_new_for_path(path);
        g_autofree char *uri = g_file_get_uri(file);
        GtkRecentData data = {
            .mime_type = g_str_has_suffix(path, ".ckeprof") ? "application/x-ckeprof"
                                                            : "application/octet-stream",
            .app_name = "ckeprof",
            .app_exec = "ckeprof-view %f",
            .groups = (char *[]){(char *)recent_group, NULL},
        };
        gtk_recent_manager_add_full(gtk_recent_manager_get_default(), uri, &data);
    }
}

static GPtrArray *open_paths(const CkeWindow *window)
{
    GPtrArray *paths = g_ptr_array_new();
    for (unsigned i = 0; window->scene && i < window->scene->documents->len; i++)
        g_ptr_array_add(paths, cke_scene_document(window->scene, i)->trace->path);
    return paths;
}

void cke_files_reload(CkeWindow *window, int unused G_GNUC_UNUSED)
{
    g_autoptr(GPtrArray) paths = open_paths(window);
    g_ptr_array_add(paths, NULL);
    cke_loading_start(window, (const char *const *)paths->pdata, window->filter);
}

static void add_filter(GtkFileChooser *chooser, const char *name, const char *const *patterns)
{
    GtkFileFilter *filter = gtk_file_filter_new();
    gtk_file_filter_set_name(filter, name);
    for (; *patterns; patterns++)
        gtk_file_filter_add_pattern(filter, *patterns);
    gtk_file_chooser_add_filter(chooser, filter);
}

void cke_files_choose(CkeWindow *window, int beside_open_ones)
{
    g_autoptr(GtkFileChooserNative) dialog =
        gtk_file_chooser_native_new(beside_open_ones ? "Compare With" : "Open Traces", window->top,
                                    GTK_FILE_CHOOSER_ACTION_OPEN, NULL, NULL);
    GtkFileChooser *chooser = GTK_FILE_CHOOSER(dialog);
    gtk_file_chooser_set_select_multiple(chooser, true);
    add_filter(
        chooser, "Traces",
        (const char *[]){"*.ckeprof", "*.nsys-rep", "*.sqlite", "*.db", "*.json", "*.gz", NULL});
    add_filter(chooser, "All files", (const char *[]){"*", NULL});
    g_autofree char *folder = g_get_current_dir();
    gtk_file_chooser_set_current_folder(chooser, folder);
    if (gtk_native_dialog_run(GTK_NATIVE_DIALOG(dialog)) != GTK_RESPONSE_ACCEPT)
        return;

    GSList *chosen = gtk_file_chooser_get_filenames(chooser);
    g_autoptr(GPtrArray) paths = beside_open_ones ? open_paths(window) : g_ptr_array_new();
    for (const GSList *link = chosen; link; link = link->next)
        g_ptr_array_add(paths, link->data);
    g_ptr_array_add(paths, NULL);
    if (chosen)
        cke_loading_start(window, (const char *const *)paths->pdata,
                          beside_open_ones ? window->filter : NULL);
    g_slist_free_full(chosen, g_free);
}

static void on_drop(CkeWindow *window, GdkDragContext *context G_GNUC_UNUSED, int x G_GNUC_UNUSED,
                    int y G_GNUC_UNUSED, GtkSelectionData *dropped)
{
    g_auto(GStrv) uris = gtk_selection_data_get_uris(dropped);
    if (!uris || !*uris)
        return;
    g_auto(GStrv) paths = g_new0(char *, g_strv_length(uris) + 1);
    for (unsigned i = 0; uris[i]; i++) {
        paths[i] = g_filename_from_uri(uris[i], NULL, NULL);
        if (!paths[i]) {
            g_autofree char *message =
                g_strdup_printf("%s is not a local file; download it first", uris[i]);
            cke_window_complain(window, message);
            return;
        }
    }
    cke_loading_start(window, (const char *const *)paths, NULL);
}

static void on_recent_activated(CkeWindow *window, GtkListBoxRow *row)
{
    const char *paths[] = {g_object_get_data(G_OBJECT(row), "path"), NULL};
    cke_loading_start(window, paths, NULL);
}

static int compare_by_age(const void *first, const void *second)
{
    time_t one = gtk_recent_info_get_modified((GtkRecentInfo *)first);
    time_t other = gtk_recent_info_get_modified((GtkRecentInfo *)second);
    return (one < other) - (one > other);
}

static void add_recent_row(GtkListBox *list, const char *path)
{
    g_autofree char *printable = cke_text_printable(path);
    g_autofree char *name = g_path_get_basename(printable);
    g_autofree char *folder = g_path_get_dirname(printable);
    GtkWidget *lines = gtk_box_new(GTK_ORIENTATION_VERTICAL, 2);
    gtk_label_set_max_width_chars(GTK_LABEL(cke_line_add(lines, name, NULL)), 1);
    GtkWidget *place = cke_line_add(lines, folder, "note");
    g_object_set(place, "ellipsize", PANGO_ELLIPSIZE_START, "max-width-chars", 1, NULL);

    GtkWidget *row = gtk_list_box_row_new();
    g_object_set_data_full(G_OBJECT(row), "path", g_strdup(path), g_free);
    gtk_container_add(GTK_CONTAINER(row), lines);
    gtk_container_add(GTK_CONTAINER(list), row);
    gtk_widget_show_all(row);
}

static void list_recent(CkeWindow *window)
{
    GtkListBox *list = cke_window_get(window, "recent");
    GList *items =
        g_list_sort(gtk_recent_manager_get_items(gtk_recent_manager_get_default()), compare_by_age);
    unsigned count = 0;
    for (const GList *item = items; item && count < MAX_RECENT; item = item->next) {
        if (!gtk_recent_info_has_group(item->data, recent_group) ||
            !gtk_recent_info_exists(item->data))
            continue;
        g_autofree char *path =
            g_filename_from_uri(gtk_recent_info_get_uri(item->data), NULL, NULL);
        add_recent_row(list, path);
        count++;
    }
    g_list_free_full(items, (GDestroyNotify)gtk_recent_info_unref);
    gtk_widget_set_visible(cke_window_get(window, "recent_frame"), count > 0);
}

void cke_files_init(CkeWindow *window)
{
    /* The start page never comes back once a trace is open, so its list is made once. */
    list_recent(window);
    g_signal_connect_swapped(cke_window_get(window, "recent"), "row-activated",
                             G_CALLBACK(on_recent_activated), window);
    gtk_drag_dest_set(GTK_WIDGET(window->top), GTK_DEST_DEFAULT_ALL, NULL, 0, GDK_ACTION_COPY);
    gtk_drag_dest_add_uri_targets(GTK_WIDGET(window->top));
    g_signal_connect_swapped(window->top, "drag-data-received", G_CALLBACK(on_drop), window);
    cke_window_watch(window, CKE_CHANGED_SCENE, remember_open_files);
}
