#include "viewer/window/fix.h"

#include "viewer/timeline/layout.h"
#include "viewer/window/scope.h"

typedef struct {
    CkeWindow *window;
    CkeScope *scope;
    CkeFixChoice choice;
    const CkeFinding *finding;
    bool goes_there;
} Job;

/* There is one window. */
static CkeFixChoice chosen;
static GCancellable *working;

static void job_free(void *data)
{
    Job *job = data;
    cke_scope_unref(job->scope);
    g_free(job);
}

bool cke_fix_is_pending(void)
{
    return working != NULL;
}

static void predict_in_thread(GTask *task, void *source G_GNUC_UNUSED, void *data,
                              GCancellable *cancellable G_GNUC_UNUSED)
{
    const Job *job = data;
    const CkeScopePart *part = &job->scope->parts[job->choice.document];
    CkeEstimate *estimate =
        cke_estimate_new(job->choice.document, part->facts, &part->selection,
                         &part->explanation->devices[job->choice.device], job->finding);
    g_task_return_pointer(task, estimate, estimate ? (GDestroyNotify)cke_estimate_free : NULL);
}

static void on_predicted(GObject *source G_GNUC_UNUSED, GAsyncResult *result, void *data)
{
    const Job *job = data;
    if (g_task_get_cancellable(G_TASK(result)) != working)
        return;
    CkeScene *scene = job->window->scene;
    CkeEstimate *estimate = g_task_propagate_pointer(G_TASK(result), NULL);
    g_clear_object(&working);
    if (estimate && job->goes_there) {
        if (scene->mode != CKE_MODE_QUEUES)
            cke_scene_set_mode(scene, CKE_MODE_QUEUES);
        cke_scene_fit(
            scene, cke_scene_from_trace(scene, estimate->document, estimate->forecast->measured));
    } else if (job->goes_there) {
        cke_window_toast(job->window, "This step's dependencies cannot be replayed.");
    }
    cke_scene_set_estimate(scene, estimate);
    cke_window_refresh(job->window, CKE_CHANGED_LANES);
}

static const CkeFinding *find(const CkeScope *scope, CkeFixChoice choice)
{
    if (!scope || choice.cause == CKE_CAUSE_NONE)
        return NULL;
    const CkeDeviceExplanation *device =
        &scope->parts[choice.document].explanation->devices[choice.device];
    for (uint32_t i = 0; i < device->finding_count; i++)
        if (device->findings[i].cause == choice.cause &&
            cke_finding_gains(device, &device->findings[i]))
            return &device->findings[i];
    return NULL;
}

static void start(CkeWindow *window, bool goes_there)
{
    g_cancellable_cancel(working);
    g_clear_object(&working);
    const CkeFinding *finding = find(window->scope, chosen);
    if (!finding) {
        if (window->scene->estimate) {
            cke_scene_set_estimate(window->scene, NULL);
            cke_window_refresh(window, CKE_CHANGED_LANES);
        }
        return;
    }
    /* The view must not go back to a step that was just left. */
    goes_there &= !cke_scope_is_pending();
    Job *job = g_new(Job, 1);
    *job = (Job){window, cke_scope_ref(window->scope), chosen, finding, goes_there};
    working = g_cancellable_new();
    g_autoptr(GTask) task = g_task_new(NULL, working, on_predicted, job);
    g_task_set_task_data(task, job, job_free);
    g_task_run_in_thread(task, predict_in_thread);
}

static bool is_chosen(CkeFixChoice choice)
{
    return choice.document == chosen.document && choice.device == chosen.device &&
           choice.cause == chosen.cause;
}

void cke_fix_toggle(CkeWindow *window, CkeFixChoice choice)
{
    chosen = is_chosen(choice) ? (CkeFixChoice){0} : choice;
    start(window, true);
}

void cke_fix_hide(CkeWindow *window)
{
    chosen = (CkeFixChoice){0};
    start(window, false);
}

static void add_choices(GArray *choices, unsigned document, const CkeDeviceExplanation *device)
{
    for (uint32_t i = 0; i < device->finding_count; i++) {
        CkeFixChoice choice = {document, device->device, device->findings[i].cause};
        if (cke_finding_gains(device, &device->findings[i]))
            g_array_append_val(choices, choice);
    }
}

/* A new array of CkeFixChoice, in the order of the findings' list. */
static GArray *list_choices(const CkeScope *scope)
{
    GArray *choices = g_array_new(false, false, sizeof(CkeFixChoice));
    for (unsigned i = 0; scope && i < scope->documents->len; i++) {
        const CkeExplanation *explanation = scope->parts[i].explanation;
        const CkeDeviceExplanation *best = cke_explanation_best_device(explanation);
        if (best)
            add_choices(choices, i, best);
        for (uint32_t j = 0; j < explanation->device_count; j++)
            if (&explanation->devices[j] != best)
                add_choices(choices, i, &explanation->devices[j]);
    }
    return choices;
}

void cke_fix_show_next(CkeWindow *window, int unused G_GNUC_UNUSED)
{
    g_autoptr(GArray) choices = list_choices(window->scope);
    guint next = choices->len;
    while (next > 0 && !is_chosen(g_array_index(choices, CkeFixChoice, next - 1)))
        next--;
    if (choices->len == 0 && window->scope)
        cke_window_toast(window, "No finding predicts a gain here.");
    chosen = next < choices->len ? g_array_index(choices, CkeFixChoice, next) : (CkeFixChoice){0};
    start(window, true);
}

static void follow_scope(CkeWindow *window)
{
    start(window, false);
}

void cke_fix_init(CkeWindow *window)
{
    cke_window_watch(window, CKE_CHANGED_SCENE, cke_fix_hide);
    cke_window_watch(window, CKE_CHANGED_SCOPE, follow_scope);
}
