/* ckeprof-plot: what `ckeprof plot` executes, so that ckeprof itself needs no Cairo. */
#include "report/drawing_options.h"
#include "report/explain/sentences.h"
#include "report/meter.h"
#include "report/summary.h"
#include "schema/destination.h"
#include "viewer/timeline/joining.h"
#include "viewer/timeline/layout.h"
#include "viewer/timeline/picture.h"

static bool is_size(int size)
{
    return size >= CKE_PICTURE_MIN_SIZE && size <= CKE_PICTURE_MAX_SIZE;
}

static bool check_contents(const CkeDocument *document, CkeMode mode, GError **error)
{
    if (document->trace->operation_count == 0)
        g_set_error(error, CKE_PICTURE_ERROR, 0, "%s has no GPU work to plot; %s",
                    document->trace->path, cke_summary_advise_on_empty(document->trace));
    else if (mode == CKE_MODE_SMS && !document->has_blocks)
        g_set_error(error, CKE_PICTURE_ERROR, 0,
                    "%s has no blocks to put in SM lanes; record with `ckeprof --sm PROGRAM`",
                    document->trace->path);
    else
        return true;
    return false;
}

/* `wanted` is a cause, or "best". Adds the causes that it passes over to `others`. */
static const CkeFinding *find_fix(const CkeDeviceExplanation *device, const char *wanted,
                                  GString *others)
{
    for (uint32_t i = 0; device && i < device->finding_count; i++) {
        const char *name = cke_cause_name(device->findings[i].cause);
        if (!cke_finding_gains(device, &device->findings[i]))
            continue;
        if (g_str_equal(wanted, name) || g_str_equal(wanted, "best"))
            return &device->findings[i];
        if (!strstr(others->str, name))
            g_string_append_printf(others, "%s%s", others->len ? ", " : "", name);
    }
    return NULL;
}

static bool add_estimate(CkeScene *scene, const char *wanted, GError **error)
{
    CkeDocument *document = cke_scene_document(scene, 0);
    const CkeExplanation *explanation = document->explanation =
        cke_document_explain(document, (CkeProgress){0});
    g_autofree char *part = cke_document_part_text(document);
    if (part)
        cke_say("%s: the fix is predicted from a sample, %s", document->trace->path, part);
    g_autoptr(GString) others = g_string_new(NULL);
    const CkeDeviceExplanation *device = cke_explanation_best_device(explanation);
    const CkeFinding *finding = find_fix(device, wanted, others);
    for (uint32_t i = 0; !finding && i < explanation->device_count; i++)
        finding = find_fix(device = &explanation->devices[i], wanted, others);
    CkeEstimate *estimate =
        finding ? cke_estimate_new(0, explanation->facts, &document->selection, device, finding)
                : NULL;
    if (!estimate) {
        g_set_error(error, CKE_PICTURE_ERROR, 0,
                    "%s has no predicted gain to draw for --fix %s; %s%s", document->trace->path,
                    wanted, others->len ? "choose from " : "`ckeprof explain` says why",
                    others->str);
        return false;
    }
    cke_scene_set_estimate(scene, estimate);
    cke_scene_fit(scene, cke_scene_from_trace(scene, 0, estimate->forecast->measured));
    return true;
}

static void unfold_ranks(CkeScene *scene)
{
    for (unsigned i = 0; i < scene->documents->len; i++) {
        const GPtrArray *ranks = cke_scene_document(scene, i)->job->ranks;
        for (unsigned j = 0; j < ranks->len; j++)
            cke_scene_toggle(scene, &((const CkeShownRank *)ranks->pdata[j])->section);
    }
}

static bool plot(const CkeDrawingOptions *request, GError **error)
{
    CkeMode mode = request->sm_lanes ? CKE_MODE_SMS : CKE_MODE_QUEUES;
    g_autoptr(GPtrArray) documents =
        g_ptr_array_new_with_free_func((GDestroyNotify)cke_document_free);
    for (char **path = request->paths; *path; path++) {
        CkeMeter meter;
        CkeDocument *document =
            cke_document_open(*path, &request->filter, cke_meter_begin(&meter), error);
        cke_meter_end(&meter);
        if (!document)
            return false;
        g_ptr_array_add(documents, document);
        for (char **warning = document->warnings; *warning; warning++)
            cke_say("%s: %s", document->trace->path, *warning);
        if (!check_contents(document, mode, error))
            return false;
    }

    cke_documents_join(documents, (CkeProgress){0});
    g_autoptr(CkeScene) scene = cke_scene_new(documents, "Sans");
    cke_scene_set_mode(scene, mode);
    if (request->queue_lanes && cke_scene_job(scene))
        unfold_ranks(scene);
    if (request->colour_by_queue)
        cke_scene_set_colouring(scene, CKE_COLOUR_BY_QUEUE);
    if (request->fix && !add_estimate(scene, request->fix, error))
        return false;
    CkePictureOptions options = {request->width, request->height, cke_theme_default(request->dark)};
    return cke_picture_write(scene, request->output, options, error);
}

int main(int argc, char **argv)
{
    cke_console_begin();
    const CkeDrawingOptions *request = cke_plot_options_parse(argc, argv);
    if (!is_size(request->width) || (request->height != 0 && !is_size(request->height)))
        cke_options_reject("--width and --height must be from %d to %d", CKE_PICTURE_MIN_SIZE,
                           CKE_PICTURE_MAX_SIZE);
    g_autoptr(GError) error = NULL;
    if (cke_picture_check_path(request->output, &error) &&
        cke_destination_check(request->output, request->paths, request->force, &error) &&
        plot(request, &error))
        return CKE_EXIT_OK;
    g_autoptr(GError) advised = NULL;
    if (error->domain == G_FILE_ERROR)
        cke_destination_fail(request->output, error->message, &advised);
    return cke_fail("%s", (advised ? advised : error)->message);
}
