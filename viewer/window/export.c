#include "viewer/window/export.h"

#include "schema/destination.h"
#include "viewer/timeline/parts.h"
#include "viewer/timeline/picture.h"
#include "viewer/window/excerpt.h"
#include "viewer/window/tables.h"

#include <string.h>

typedef struct {
    CkeExcerpt *excerpt;
    CkeSheetFormat format;
    char *path;
    bool is_partial;
} Job;

static void job_free(void *data)
{
    Job *job = data;
    cke_excerpt_free(job->excerpt);
    g_free(job->path);
    g_free(job);
}

static void report(CkeWindow *window, const char *path, bool is_partial, const GError *error)
{
    g_autofree char *name = g_path_get_basename(path);
    const char *advice =
        error && error->domain == G_FILE_ERROR ? "; choose another name or folder" : "";
    g_autofree char *message =
        error
            ? g_strdup_printf("%s was not saved: %s%s", name, error->message, advice)
            : g_strdup_printf("Saved %s%s", name,
                              is_partial ? ", of the sample only; `ckeprof stats` reads all" : "");
    cke_window_complain(window, error ? message : NULL);
    if (!error)
        cke_window_toast(window, message);
}

static void write_in_thread(GTask *task, void *source G_GNUC_UNUSED, void *data,
                            GCancellable *cancellable G_GNUC_UNUSED)
{
    const Job *job = data;
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    g_assert(stream);
    const char *refusal = cke_excerpt_write(job->excerpt, job->format, stream);
    fclose(stream);
    GError *error = NULL;
    if (refusal)
        g_task_return_new_error(task, G_IO_ERROR, G_IO_ERROR_FAILED, "%s", refusal);
    else if (cke_destination_replace(job->path, text, length, &error))
        g_task_return_boolean(task, true);
    else
        g_task_return_error(task, error);
    free(text);
}

static void on_written(GObject *source G_GNUC_UNUSED, GAsyncResult *result, void *data)
{
    CkeWindow *window = data;
    g_autoptr(GError) error = NULL;
    g_task_propagate_boolean(G_TASK(result), &error);
    const Job *job = g_task_get_task_data(G_TASK(result));
    report(window, job->path, job->is_partial, error);
    window->exports_running--;
}

static void save_statistics(CkeWindow *window, const char *path, CkeSheetFormat format)
{
    Job *job = g_new(Job, 1);
    *job = (Job){cke_excerpt_new(window->scene, cke_tables_shown(window)), format, g_strdup(path),
                 cke_scene_is_partial(window->scene)};
    window->exports_running++;
    g_autoptr(GTask) task = g_task_new(NULL, NULL, on_written, window);
    g_task_set_task_data(task, job, job_free);
    g_task_run_in_thread(task, write_in_thread);
}

static void save_picture(CkeWindow *window, const char *path)
{
    const CkeScene *scene = window->scene;
    CkePictureOptions options = {
        .width = CLAMP((int)scene->width, CKE_PICTURE_MIN_SIZE, CKE_PICTURE_MAX_SIZE),
        .theme = scene->theme,
    };
    g_autoptr(GError) error = NULL;
    cke_picture_write(scene, path, options, &error);
    report(window, path, false, error);
}

static bool is_open(const CkeScene *scene, const char *path)
{
    for (unsigned i = 0; i < scene->documents->len; i++)
        if (cke_destination_is_among(path,
                                     (char *[]){cke_scene_document(scene, i)->trace->path, NULL}))
            return true;
    return false;
}

static void save(CkeWindow *window, const char *path)
{
    g_autofree char *lowered = g_ascii_strdown(path, -1);
    if (is_open(window->scene, path))
        cke_window_complain(window,
                            "Nothing was saved: that file is the open trace. Choose another name.");
    else if (g_str_has_suffix(lowered, ".csv"))
        save_statistics(window, path, CKE_SHEET_CSV);
    else if (g_str_has_suffix(lowered, ".json"))
        save_statistics(window, path, CKE_SHEET_JSON);
    else if (cke_picture_check_path(path, NULL))
        save_picture(window, path);
    else
        cke_window_complain(window, "Nothing was saved: end the name in .png, .svg or .pdf for the "
                                    "picture, or in .csv or .json for the statistics.");
}

static char *suggest_name(const CkeWindow *window, const char *extension)
{
    const char *trace = cke_scene_document(window->scene, 0)->name;
    const char *subject = window->scene->mode == CKE_MODE_SMS ? "sms" : "queues";
    if (!cke_picture_check_path(extension, NULL))
        subject = cke_tables_shown(window);
    return g_strdup_printf("%.*s-%s%s", (int)strcspn(trace, "."), trace, subject, extension);
}

void cke_export_choose(CkeWindow *window, const char *extension)
{
    g_autoptr(GtkFileChooserNative) dialog =
        gtk_file_chooser_native_new("Export as PNG, SVG, PDF, CSV or JSON", window->top,
                                    GTK_FILE_CHOOSER_ACTION_SAVE, NULL, NULL);
    GtkFileChooser *chooser = GTK_FILE_CHOOSER(dialog);
    g_autofree char *folder = g_get_current_dir();
    g_autofree char *name = suggest_name(window, extension);
    gtk_file_chooser_set_do_overwrite_confirmation(chooser, true);
    gtk_file_chooser_set_current_folder(chooser, folder);
    gtk_file_chooser_set_current_name(chooser, name);
    if (gtk_native_dialog_run(GTK_NATIVE_DIALOG(dialog)) != GTK_RESPONSE_ACCEPT)
        return;
    g_autofree char *path = gtk_file_chooser_get_filename(chooser);
    if (path)
        save(window, path);
}
