#include "viewer/window/paging.h"

#include "viewer/timeline/parts.h"
#include "viewer/window/loading.h"
#include "viewer/window/search.h"

enum {
    /* The view must rest this long, so that nothing is loaded for the places that it passes. */
    REST_MILLISECONDS = 120,
};

typedef struct {
    GPtrArray *documents;
    unsigned document;
    CkeInterval time;
} Job;

/* There is one window. A job that was cancelled counts until it ends, since it uses the reader. */
static GTask *working;
static unsigned timer;
static bool has_failed;

bool cke_paging_is_pending(void)
{
    return working || timer;
}

static void job_free(void *data)
{
    Job *job = data;
    g_ptr_array_unref(job->documents);
    g_free(job);
}

static bool find_wish(const CkeWindow *window, Job *job)
{
    /* The first explanation may move the view. */
    for (unsigned i = 0; !has_failed && !window->explaining && i < window->scene->documents->len;
         i++) {
        job->document = i;
        if (cke_scene_wants_part(window->scene, i, &job->time))
            return true;
    }
    return false;
}

static void load_in_thread(GTask *task, void *source G_GNUC_UNUSED, void *data,
                           GCancellable *cancellable)
{
    const Job *job = data;
    CkeProgress progress = cke_loading_until_cancelled(cancellable);
    GError *error = NULL;
    CkeDocument *part =
        cke_document_load_part(job->documents->pdata[job->document], job->time, progress, &error);
    if (!part) {
        g_task_return_error(task, error);
        return;
    }
    part->explanation = cke_document_explain(part, progress);
    g_task_return_pointer(task, part, (GDestroyNotify)cke_document_free);
}

static void on_loaded(GObject *source G_GNUC_UNUSED, GAsyncResult *result, void *data)
{
    CkeWindow *window = data;
    const Job *job = g_task_get_task_data(G_TASK(result));
    g_autoptr(GError) error = NULL;
    g_autoptr(CkeDocument) part = g_task_propagate_pointer(G_TASK(result), &error);
    working = NULL;
    if (!part || job->documents != window->scene->documents) {
        has_failed = error && error->domain != G_IO_ERROR;
        if (has_failed)
            cke_window_complain(window, error->message);
        cke_window_refresh(window, CKE_CHANGED_VIEW);
        return;
    }
    cke_scene_replace_part(window->scene, job->document, g_steal_pointer(&part));
    cke_search_again(window);
    cke_window_refresh(window, CKE_CHANGED_FINDINGS | CKE_CHANGED_ITEM | CKE_CHANGED_RANGE);
}

static gboolean on_rest(void *data)
{
    CkeWindow *window = data;
    timer = 0;
    Job wish = {0};
    bool has_wish = find_wish(window, &wish);
    if (working) {
        /* It goes on as long as it brings some of what is wanted. */
        const Job *job = g_task_get_task_data(working);
        CkeInterval common = cke_intersect(job->time, wish.time);
        if (!has_wish || job->document != wish.document || common.start_ns >= common.end_ns)
            g_cancellable_cancel(g_task_get_cancellable(working));
    } else if (has_wish) {
        wish.documents = g_ptr_array_ref(window->scene->documents);
        g_autoptr(GCancellable) cancellable = g_cancellable_new();
        g_autoptr(GTask) task = working = g_task_new(NULL, cancellable, on_loaded, window);
        g_task_set_task_data(task, g_memdup2(&wish, sizeof wish), job_free);
        g_task_run_in_thread(task, load_in_thread);
    }
    return G_SOURCE_REMOVE;
}

static void follow_view(CkeWindow *window)
{
    g_clear_handle_id(&timer, g_source_remove);
    if (working || find_wish(window, &(Job){0}))
        timer = g_timeout_add(REST_MILLISECONDS, on_rest, window);
}

static void start_afresh(CkeWindow *window G_GNUC_UNUSED)
{
    has_failed = false;
    if (working)
        g_cancellable_cancel(g_task_get_cancellable(working));
}

void cke_paging_init(CkeWindow *window)
{
    cke_window_watch(window, CKE_CHANGED_SCENE, start_afresh);
    cke_window_watch(window, CKE_CHANGED_VIEW, follow_view);
}
