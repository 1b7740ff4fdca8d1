#include "viewer/window/scope.h"

#include "analysis/stats/range_work.h"
#include "schema/captures.h"
#include "viewer/timeline/parts.h"
#include "viewer/timeline/steps.h"
#include "viewer/window/loading.h"

/* There is one window. */
static GCancellable *working;
static bool outdated;
static CkeItem followed_range;
static CkeStretch followed_time;

static void scope_clear(void *data)
{
    CkeScope *scope = data;
    for (unsigned i = 0; i < scope->documents->len; i++) {
        CkeScopePart *part = &scope->parts[i];
        for (uint32_t j = 0; j < part->selection.trace->device_count; j++)
            cke_overlap_clear(&part->devices[j].overlap);
        g_free(part->devices);
        cke_explanation_free(part->own);
    }
    g_ptr_array_unref(scope->documents);
    g_free(scope->parts);
    g_free(scope->name);
}

CkeScope *cke_scope_ref(CkeScope *scope)
{
    return g_atomic_rc_box_acquire(scope);
}

void cke_scope_unref(CkeScope *scope)
{
    g_atomic_rc_box_release_full(scope, scope_clear);
}

bool cke_scope_is_pending(void)
{
    return working != NULL;
}

static char *name_selected_time(const CkeScene *scene)
{
    if (!cke_scene_has_range(scene))
        return NULL;
    if (scene->step != CKE_NONE)
        return g_strdup_printf("Step %u%s", scene->step + 1,
                               cke_scene_document(scene, 0)->large ? " of the sample" : "");
    if (followed_range.kind == CKE_ITEM_NONE || scene->range.start_ns != followed_time.start_ns ||
        scene->range.end_ns != followed_time.end_ns)
        return g_strdup(cke_scene_is_partial(scene) ? "Sample of the selected time"
                                                    : "Selected time");
    return g_strdup(cke_document_label(cke_scene_document(scene, followed_range.document),
                                       followed_range.kind, followed_range.index));
}

static CkeScope *scope_new(const CkeScene *scene)
{
    CkeScope *scope = g_atomic_rc_box_new(CkeScope);
    *scope =
        (CkeScope){g_ptr_array_ref(scene->documents), g_new(CkeScopePart, scene->documents->len),
                   name_selected_time(scene), scene->step};
    for (unsigned i = 0; i < scene->documents->len; i++) {
        const CkeDocument *document = cke_scene_document(scene, i);
        scope->parts[i] =
            (CkeScopePart){document, document->explanation->facts, cke_scene_selection(scene, i),
                           document->explanation,
                           .devices = g_new0(CkeScopeDevice, document->trace->device_count)};
    }
    return scope;
}

static void measure(CkeScopePart *part, uint32_t device, bool has_time)
{
    const CkeDeviceExplanation *explained = &part->explanation->devices[device];
    CkeSelection selection = part->selection;
    if (!has_time && explained->pace.count == 0)
        return;
    if (!has_time)
        selection.window = (CkeInterval){explained->steps->start_ns,
                                         explained->steps[explained->pace.count - 1].end_ns};
    g_autoptr(GArray) shapes = cke_shape_stats_measure(&selection, device);
    part->devices[device] = (CkeScopeDevice){
        cke_breaks_recorded_ns(cke_breaks_of(selection.trace, device), selection.window),
        cke_overlap_measure(&selection, device), cke_payoff_of(shapes)};
}

static void work_in_thread(GTask *task, void *source G_GNUC_UNUSED, void *data,
                           GCancellable *cancellable)
{
    CkeScope *scope = data;
    for (unsigned i = 0; i < scope->documents->len && !g_cancellable_is_cancelled(cancellable);
         i++) {
        CkeScopePart *part = &scope->parts[i];
        if (scope->name)
            part->explanation = part->own = cke_explain(
                part->selection.trace,
                &(CkeExplainOptions){.selection = &part->selection,
                                     .progress = cke_loading_until_cancelled(cancellable),
                                     .skips_path = true,
                                     .facts = part->facts});
        for (uint32_t j = 0; part->explanation && j < part->selection.trace->device_count; j++)
            measure(part, j, scope->name != NULL);
    }
    g_task_return_boolean(task, true);
}

static void start(CkeWindow *window);

static void on_done(GObject *source G_GNUC_UNUSED, GAsyncResult *result, void *data)
{
    CkeWindow *window = data;
    g_clear_object(&working);
    if (g_task_propagate_boolean(G_TASK(result), NULL)) {
        CkeScope *before = window->scope;
        window->scope = cke_scope_ref(g_task_get_task_data(G_TASK(result)));
        cke_window_refresh(window, CKE_CHANGED_SCOPE);
        g_clear_pointer(&before, cke_scope_unref);
    }
    if (outdated)
        start(window);
}

static bool is_explained(const CkeScene *scene)
{
    for (unsigned i = 0; i < scene->documents->len; i++)
        if (!cke_scene_document(scene, i)->explanation)
            return false;
    return true;
}

/* Changes that come while one run is under way are served by one more. */
static void start(CkeWindow *window)
{
    outdated = working != NULL;
    if (working || !is_explained(window->scene))
        return;
    working = g_cancellable_new();
    g_autoptr(GTask) task = g_task_new(NULL, working, on_done, window);
    g_task_set_task_data(task, scope_new(window->scene), (GDestroyNotify)cke_scope_unref);
    g_task_run_in_thread(task, work_in_thread);
}

/* What was worked out from other explanations must not show. */
static void forget(CkeWindow *window)
{
    g_cancellable_cancel(working);
    CkeScope *before = g_steal_pointer(&window->scope);
    followed_range = (CkeItem){0};
    cke_window_refresh(window, CKE_CHANGED_SCOPE);
    g_clear_pointer(&before, cke_scope_unref);
}

static void follow_range(CkeWindow *window)
{
    CkeScene *scene = window->scene;
    CkeItem item = scene->selected;
    if (item.kind != CKE_ITEM_RANGE)
        return;
    g_auto(CkeRangeWork) work =
        cke_range_work_of(&cke_scene_document(scene, item.document)->selection, item.index);
    followed_range = item;
    followed_time = work.first == CKE_NONE ? cke_scene_item_time(scene, item)
                                           : cke_scene_from_trace(scene, item.document, work.time);
    cke_scene_select_time(scene, followed_time);
    cke_window_refresh(window, CKE_CHANGED_RANGE);
}

void cke_scope_init(CkeWindow *window)
{
    cke_window_watch(window, CKE_CHANGED_FINDINGS, forget);
    cke_window_watch(window, CKE_CHANGED_ITEM, follow_range);
    cke_window_watch(window, CKE_CHANGED_FINDINGS | CKE_CHANGED_RANGE, start);
}
