/* Random controls on random untidy traces: nothing may crash, and the scene must stay sound. */
#include "schema/format.h"
#include "tests/support/builder.h"
#include "viewer/timeline/gaps.h"
#include "viewer/timeline/hit.h"
#include "viewer/timeline/layout.h"
#include "viewer/timeline/links.h"
#include "viewer/timeline/navigate.h"
#include "viewer/timeline/paint.h"
#include "viewer/timeline/steps.h"

enum {
    ROUNDS = 25,
    STEPS = 60,
    SIZE = 700,
};

static const char *const names[] = {"", "k", "void a::b<c>(d)", "<b>&\x1b\xff", "עברית", "nccl"};

static int64_t below(GRand *random, int limit)
{
    return g_rand_int_range(random, 0, limit);
}

static const char *any_name(GRand *random)
{
    return names[below(random, G_N_ELEMENTS(names))];
}

/* Launches, blocks and ranges lie anywhere, also where they cannot. */
static CkeTrace *untidy_trace(GRand *random)
{
    g_autoptr(CkeBuilder) builder = cke_builder_new();
    CkeDevice second = cke_builder_h100;
    second.id = 1;
    second.flags = CKE_DEVICE_BLOCK_TIMED;
    cke_writer_set_device(builder->writer, &second);
    int queues = 1 + (int)below(random, 90);
    for (int i = 0; i < queues; i++)
        CKE_QUEUE(builder, .device = below(random, 4) == 0, .name = any_name(random));
    int64_t unit_ns = INT64_C(1) << below(random, 50);
    for (int64_t i = 1 + below(random, 200); i > 0; i--) {
        int64_t start_ns = below(random, 1000) * unit_ns;
        int64_t other_ns = below(random, 1000) * unit_ns;
        int64_t length_ns = below(random, 3) * below(random, 100) * unit_ns;
        uint32_t kernel = CKE_KERNEL(
            builder, below(random, queues), any_name(random), start_ns, start_ns + length_ns,
            .call = below(random, 2)
                        ? CKE_CALL(builder, any_name(random), other_ns, other_ns + length_ns)
                        : 0,
            .shape = {.grid = {9999, 1, 1}, .block = {64, 1, 1}});
        cke_builder_block(builder, kernel, 0, below(random, 2) * below(random, 300), other_ns,
                          other_ns + length_ns);
        if (below(random, 4) == 0)
            cke_builder_range(builder, any_name(random), other_ns, other_ns + length_ns);
    }
    CKE_KERNEL(builder, 0, "k", 0, unit_ns);
    for (int64_t i = below(random, 2) * 100; i > 0; i--)
        cke_writer_set_capture(builder->writer, 0,
                               (CkeInterval){10 * i * unit_ns, (10 * i + 5) * unit_ns});
    return cke_builder_load(builder);
}

static void click(CkeScene *scene, double x, double y)
{
    CkeHit hit = cke_scene_hit(scene, x, y);
    CkeGap gap;
    if (hit.band && cke_gap_at(scene, hit.band, cke_scene_time(scene, x), &gap)) {
        g_auto(CkeDetails) of_gap = cke_gap_details(scene, &gap);
        g_assert_true(g_utf8_validate(of_gap.summary, -1, NULL));
        g_assert_cmpint(gap.time.start_ns, <, gap.time.end_ns);
        const CkeTrace *trace = cke_scene_document(scene, hit.band->document)->trace;
        g_assert_false(
            cke_breaks_divide(cke_breaks_of(trace, hit.band->section->device), gap.time));
    }
    bool is_measured = hit.band && !cke_scene_is_estimate(scene, hit.band->section);
    if (hit.area == CKE_HIT_HEADING && is_measured)
        cke_scene_toggle(scene, hit.band->section);
    else if (hit.area == CKE_HIT_LABEL && is_measured)
        cke_scene_toggle_pin(scene, hit.band);
    cke_scene_select(scene, hit.item);
    if (hit.item.kind == CKE_ITEM_NONE)
        return;
    g_auto(CkeDetails) details = cke_details_of(scene, hit.item);
    g_assert_true(g_utf8_validate(details.title, -1, NULL) &&
                  g_utf8_validate(details.summary, -1, NULL));
    g_array_unref(cke_leads_of_selection(scene));
    if (details.blocker.kind != CKE_ITEM_NONE)
        cke_scene_reveal(scene, details.blocker);
}

static void show_a_fix(CkeScene *scene, unsigned index)
{
    const CkeDocument *document = cke_scene_document(scene, index);
    const CkeDeviceExplanation *device = cke_explanation_best_device(document->explanation);
    cke_scene_set_estimate(scene,
                           device ? cke_estimate_new(index, document->explanation->facts,
                                                     &document->selection, device, device->findings)
                                  : NULL);
}

static void use_a_control(CkeScene *scene, GRand *random)
{
    double x = g_rand_double_range(random, -5, SIZE);
    double y = g_rand_double_range(random, -5, SIZE);
    int direction = below(random, 2) ? 1 : -1;
    switch (below(random, 15)) {
    case 0:
        cke_scene_zoom(scene, direction > 0 ? x * x + 1 : 1 / (x * x + 1), x);
        break;
    case 1:
        cke_scene_zoom_lanes(scene, direction > 0 ? 6 : 0.1, y);
        break;
    case 2:
        cke_scene_pan(scene, x * direction);
        cke_scene_scroll_to(scene, y);
        break;
    case 3:
        cke_scene_set_mode(scene, !scene->mode);
        cke_scene_set_colouring(scene, direction > 0);
        break;
    case 4:
        cke_scene_step(scene, direction);
        break;
    case 5: {
        g_autoptr(CkeQuery) query =
            cke_query_new(below(random, CKE_QUERY_FRAME + 1), any_name(random), NULL);
        cke_scene_search(scene, query);
        cke_scene_next_match(scene, direction);
        break;
    }
    case 6:
        cke_scene_select_time(scene,
                              (CkeStretch){cke_scene_snap(scene, x, y), cke_scene_time(scene, y)});
        cke_scene_fit(scene, scene->work);
        break;
    case 7:
        if (cke_scene_step_strips(scene) > 0)
            cke_scene_go_to_next_step(scene, direction);
        if (scene->selected.kind != CKE_ITEM_NONE)
            cke_scene_change_lane(scene, direction);
        break;
    case 8:
        show_a_fix(scene, below(random, (int)scene->documents->len));
        break;
    default:
        click(scene, x, y);
    }
}

static void test_walk(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    cairo_surface_t *surface = cairo_image_surface_create(CAIRO_FORMAT_RGB24, SIZE, SIZE);
    for (unsigned round = 0; round < ROUNDS; round++) {
        g_autoptr(GPtrArray) documents =
            g_ptr_array_new_with_free_func((GDestroyNotify)cke_document_free);
        for (unsigned i = 0; i <= round % 2; i++) {
            CkeFilter filter = {.kernel = round % 3 == 0 ? "k" : NULL};
            CkeDocument *document =
                cke_document_new(untidy_trace(random), &filter, (CkeProgress){0}, NULL);
            document->explanation =
                cke_explain(document->trace, &(CkeExplainOptions){.selection = &document->selection,
                                                                  .keeps_facts = true});
            g_ptr_array_add(documents, document);
        }
        g_autoptr(CkeScene) scene = cke_scene_new(documents, "Sans");
        cke_layout_resize(scene, SIZE, SIZE);
        for (unsigned step = 0; step < STEPS; step++) {
            use_a_control(scene, random);
            cke_scene_paint(scene, surface);
            g_assert_cmpfloat(scene->view.start_ns, <, scene->view.end_ns);
            g_assert_cmpfloat(scene->scroll, <=, scene->bands_height);
        }
    }
    cairo_surface_destroy(surface);
}

static bool refuse(double fraction G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
    return false;
}

static void test_cancel(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    g_autoptr(GError) error = NULL;
    g_assert_null(cke_document_new(untidy_trace(random), &(CkeFilter){0},
                                   (CkeProgress){.report = refuse}, &error));
    g_assert_error(error, CKE_TRACE_ERROR, CKE_TRACE_ERROR_CANCELLED);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/timeline/walk", test_walk);
    g_test_add_func("/timeline/cancel", test_cancel);
    return g_test_run();
}
