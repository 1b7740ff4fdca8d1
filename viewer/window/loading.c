#include "viewer/window/loading.h"

#include "schema/folder.h"
#include "viewer/timeline/joining.h"
#include "viewer/timeline/steps.h"

enum {
    PROGRESS_MILLISECONDS = 60,
    PROGRESS_STEPS = 1000,
};

typedef struct {
    CkeWindow *window;
    GCancellable *cancellable;
    char **paths;
    CkeFilter *filter;
    int progress; /* atomic, in PROGRESS_STEPS */
    unsigned timer;
    GString *failures; /* why files did not open, one after another */
} Load;

static void load_free(void *data)
{
    Load *load = data;
    g_object_unref(load->cancellable);
    g_strfreev(load->paths);
    g_string_free(load->failures, true);
    g_free(load);
}

static bool goes_on(double fraction G_GNUC_UNUSED, void *cancellable)
{
    return !g_cancellable_is_cancelled(cancellable);
}

CkeProgress cke_loading_until_cancelled(GCancellable *cancellable)
{
    return (CkeProgress){goes_on, cancellable};
}

static void explain_in_thread(GTask *task, void *source G_GNUC_UNUSED, void *data,
                              GCancellable *cancellable)
{
    const GPtrArray *documents = data;
    g_autoptr(GPtrArray) explanations =
        g_ptr_array_new_with_free_func((GDestroyNotify)cke_explanation_free);
    for (unsigned i = 0; i < documents->len; i++) {
        CkeExplanation *explanation =
            cke_document_explain(documents->pdata[i], cke_loading_until_cancelled(cancellable));
        if (!explanation)
            break;
        g_ptr_array_add(explanations, explanation);
    }
    g_task_return_pointer(task, g_steal_pointer(&explanations), (GDestroyNotify)g_ptr_array_unref);
}

static void on_explained(GObject *source G_GNUC_UNUSED, GAsyncResult *result, void *data)
{
    CkeWindow *window = data;
    g_autoptr(GPtrArray) explanations = g_task_propagate_pointer(G_TASK(result), NULL);
    if (!explanations)
        return;
    g_clear_object(&window->explaining);
    for (unsigned i = explanations->len; i-- > 0;)
        cke_scene_document(window->scene, i)->explanation =
            g_ptr_array_steal_index(explanations, i);
    cke_scene_note_explained(window->scene);
    cke_window_refresh(window, CKE_CHANGED_FINDINGS);
}

static void start_explaining(CkeWindow *window)
{
    g_cancellable_cancel(window->explaining);
    g_clear_object(&window->explaining);
    window->explaining = g_cancellable_new();
    g_autoptr(GTask) task = g_task_new(NULL, window->explaining, on_explained, window);
    g_task_set_task_data(task, g_ptr_array_ref(window->scene->documents),
                         (GDestroyNotify)g_ptr_array_unref);
    g_task_run_in_thread(task, explain_in_thread);
}

static bool note_progress(double fraction, void *data)
{
    Load *load = data;
    g_atomic_int_set(&load->progress, (int)(PROGRESS_STEPS * fraction));
    return goes_on(fraction, load->cancellable);
}

static gboolean show_progress(void *data)
{
    Load *load = data;
    if (load->window->loading == load->cancellable)
        gtk_progress_bar_set_fraction(cke_window_get(load->window, "progress"),
                                      (double)g_atomic_int_get(&load->progress) / PROGRESS_STEPS);
    return G_SOURCE_CONTINUE;
}

static void note_failure(Load *load, GError **error)
{
    if (*error)
        g_string_append_printf(load->failures, "%s%s", load->failures->len ? ". " : "",
                               (*error)->message);
    g_clear_error(error);
}

static void load_in_thread(GTask *task, void *source G_GNUC_UNUSED, void *data,
                           GCancellable *cancellable G_GNUC_UNUSED)
{
    Load *load = data;
    g_autoptr(GPtrArray) documents =
        g_ptr_array_new_with_free_func((GDestroyNotify)cke_document_free);
    CkeProgress progress = {.report = note_progress, .data = load};
    GError *error = NULL;
    g_auto(GStrv) paths = cke_folders_expand(load->paths, &error);
    double count = paths ? g_strv_length(paths) : 0;
    note_failure(load, &error);
    for (unsigned i = 0; paths && paths[i] && goes_on(0, load->cancellable); i++) {
        CkeProgress part = cke_progress_part(progress, i / count, (i + 1) / count);
        CkeDocument *document = cke_document_open(paths[i], load->filter, part, &error);
        if (document)
            g_ptr_array_add(documents, document);
        note_failure(load, &error);
    }
    cke_documents_join(documents, (CkeProgress){goes_on, load->cancellable});
    g_task_return_pointer(task, g_steal_pointer(&documents), (GDestroyNotify)g_ptr_array_unref);
}

static void on_loaded(GObject *source G_GNUC_UNUSED, GAsyncResult *result, void *data)
{
    Load *load = data;
    CkeWindow *window = load->window;
    g_source_remove(load->timer);
    g_autoptr(GPtrArray) documents = g_task_propagate_pointer(G_TASK(result), NULL);
    if (window->loading != load->cancellable)
        return;
    g_clear_object(&window->loading);
    cke_window_complain(window, cke_unless_empty(load->failures->str));
    if (documents->len == 0) {
        cke_window_refresh(window, CKE_CHANGED_VIEW);
        return;
    }
    window->filter = load->filter;
    cke_window_set_scene(window, documents);
    start_explaining(window);
}

void cke_loading_cancel(CkeWindow *window)
{
    g_cancellable_cancel(window->loading);
    g_clear_object(&window->loading);
    cke_window_refresh(window, CKE_CHANGED_VIEW);
}

void cke_loading_start(CkeWindow *window, const char *const *paths, CkeFilter *filter)
{
    static CkeFilter no_filter;
    cke_loading_cancel(window);
    window->loading = g_cancellable_new();
    Load *load = g_new(Load, 1);
    *load = (Load){window, g_object_ref(window->loading), g_strdupv((char **)paths),
                   filter ? filter : &no_filter, .failures = g_string_new(NULL)};
    load->timer = g_timeout_add(PROGRESS_MILLISECONDS, show_progress, load);

    g_autofree char *name = g_path_get_basename(paths[0]);
    g_autofree char *printable = cke_text_printable(name);
    g_autofree char *text = g_strconcat("Opening ", paths[1] ? "the traces" : printable, NULL);
    gtk_label_set_text(cke_window_get(window, "loading_name"), text);
    gtk_progress_bar_set_fraction(cke_window_get(window, "progress"), 0);
    cke_window_complain(window, NULL);
    cke_window_refresh(window, CKE_CHANGED_VIEW);

    g_autoptr(GTask) task = g_task_new(NULL, window->loading, on_loaded, load);
    g_task_set_task_data(task, load, load_free);
    g_task_run_in_thread(task, load_in_thread);
}
