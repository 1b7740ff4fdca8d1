/* A large trace, of which a document holds only a part. */
#include "report/sample.h"
#include "tests/support/builder.h"
#include "viewer/timeline/layout.h"
#include "viewer/timeline/navigate.h"
#include "viewer/timeline/paint.h"
#include "viewer/timeline/parts.h"
#include "viewer/timeline/step_bars.h"
#include "viewer/timeline/steps.h"

#include <glib/gstdio.h>

/* One kernel at a time, then a pause, then two at once. A third queue works only at the end. */
enum {
    HALF = 260000, /* kernels */
    PACE_NS = 1000,
    KERNEL_NS = 500,
    PAUSE_START_NS = HALF * PACE_NS,
    PAUSE_END_NS = PAUSE_START_NS * 3 / 2,
    END_NS = PAUSE_START_NS * 2,
    COLUMNS = 40,
};

static char *path;

static void write_trace(void)
{
    g_autoptr(CkeBuilder) builder = cke_builder_new_file(path);
    for (int i = 0; i < 3; i++)
        CKE_QUEUE(builder, .flags = CKE_QUEUE_NON_BLOCKING);
    uint32_t shapes[2];
    for (int i = 0; i < 2; i++) {
        CkeShape shape = {.name = cke_writer_add_string(builder->writer, i ? "more work" : "work")};
        shapes[i] = cke_writer_add_shape(builder->writer, &shape);
    }
    for (int64_t i = 0; i < 2 * HALF; i++) {
        CkeOperation kernel = {.shape = shapes[i % 2]};
        kernel.queue = i + 1 == 2 * HALF ? 2 : i >= HALF && i % 2;
        kernel.start_ns = i < HALF ? i * PACE_NS : PAUSE_END_NS + (i - HALF) / 2 * PACE_NS;
        kernel.end_ns = kernel.start_ns + KERNEL_NS;
        cke_writer_add_operation(builder->writer, &kernel, CKE_NO_ID);
    }
    g_assert_true(cke_writer_finish(builder->writer, NULL));
}

static CkeScene *open_scene(CkeFilter filter)
{
    g_autoptr(GPtrArray) documents =
        g_ptr_array_new_with_free_func((GDestroyNotify)cke_document_free);
    g_ptr_array_add(documents, cke_document_open(path, &filter, (CkeProgress){0}, NULL));
    CkeScene *scene = cke_scene_new(documents, "Sans");
    cke_layout_resize(scene, 1200, 400);
    return scene;
}

/* Returns whether it had to load. */
static bool follow(CkeScene *scene)
{
    CkeInterval time;
    if (!cke_scene_wants_part(scene, 0, &time))
        return false;
    CkeDocument *part =
        cke_document_load_part(cke_scene_document(scene, 0), time, (CkeProgress){0}, NULL);
    if (cke_scene_document(scene, 0)->explanation)
        part->explanation = cke_document_explain(part, (CkeProgress){0});
    cke_scene_replace_part(scene, 0, part);
    g_assert_false(cke_scene_wants_part(scene, 0, &time));
    return true;
}

static uint32_t pixel_at(CkeScene *scene, uint32_t queue, double time_ns)
{
    const CkeBand *band = (const CkeBand *)scene->bands->data;
    while (!band->lane || band->lane->kind != CKE_LANE_QUEUE || band->lane->subject != queue)
        band++;
    cairo_surface_t *surface =
        cairo_image_surface_create(CAIRO_FORMAT_RGB24, (int)scene->width, (int)scene->height);
    cke_scene_paint(scene, surface);
    CkeBox box = cke_layout_band_box(scene, band);
    const unsigned char *row =
        cairo_image_surface_get_data(surface) +
        (ptrdiff_t)((box.top + box.bottom) / 2) * cairo_image_surface_get_stride(surface);
    uint32_t pixel = ((const uint32_t *)row)[(int)cke_scene_x(scene, time_ns)] & 0xffffff;
    cairo_surface_destroy(surface);
    return pixel;
}

static void check_whole_picture(CkeScene *scene)
{
    const CkeDocument *document = cke_scene_document(scene, 0);
    g_assert_cmpuint(document->trace->operation_count, <, 2 * HALF);
    g_assert_cmpint(document->total.kernels, ==, 2 * HALF);
    g_assert_cmpint(document->total.kernel_overlap_ns, ==, HALF / 2 * KERNEL_NS);
    const CkeSection *section = document->sections->pdata[0];
    g_assert_cmpuint(section->subjects[CKE_MODE_QUEUES], ==, 3);

    CkeLevel columns[COLUMNS] = {0};
    cke_levels_sample(section->levels, (CkeLevelGrid){0, 0, (double)END_NS / COLUMNS, COLUMNS},
                      columns);
    for (int i = 0; i < COLUMNS; i++) {
        int running = i < COLUMNS / 2 ? 1 : i < COLUMNS * 3 / 4 ? 0 : 2;
        g_assert_cmpfloat_with_epsilon(columns[i].mean, running * 0.5, 0.01);
        if (running == 1)
            g_assert_cmpfloat(columns[i].overlap, ==, 0);
    }
    cke_scene_fit(scene, scene->work);
    g_assert_false(follow(scene));
    g_assert_cmphex(pixel_at(scene, 0, END_NS * 0.013), !=, scene->theme.background);
    g_assert_cmphex(pixel_at(scene, 0, END_NS * 0.63), ==, scene->theme.background);
    g_assert_cmphex(pixel_at(scene, 1, END_NS * 0.013), ==, scene->theme.background);
}

static void test_every_part_shows_the_whole(void)
{
    g_autoptr(CkeScene) scene = open_scene((CkeFilter){0});
    check_whole_picture(scene);
    cke_scene_show(scene, (CkeStretch){END_NS - 10 * PACE_NS, END_NS});
    g_assert_true(follow(scene));
    check_whole_picture(scene);
}

static void test_selection_outlasts_a_part(void)
{
    g_autoptr(CkeScene) scene = open_scene((CkeFilter){0});
    cke_scene_show(scene, (CkeStretch){0, 10 * PACE_NS});
    g_assert_true(follow(scene));
    cke_scene_select(scene, (CkeItem){CKE_ITEM_OPERATION, 0, 40000});
    cke_scene_toggle(scene, cke_scene_document(scene, 0)->sections->pdata[0]);

    cke_scene_show(scene, (CkeStretch){90000 * PACE_NS, 90010 * PACE_NS});
    g_assert_true(follow(scene));
    const CkeDocument *document = cke_scene_document(scene, 0);
    g_assert_cmpuint(scene->selected.index, <, 40000);
    g_assert_cmpuint(document->trace->operations[scene->selected.index].id, ==, 40000);
    g_assert_true(cke_scene_is_folded(scene, document->sections->pdata[0]));

    cke_scene_fit(scene, scene->work);
    cke_scene_select_time(scene, (CkeStretch){END_NS - 1000 * PACE_NS, END_NS});
    g_assert_true(cke_scene_is_partial(scene));
    g_assert_true(follow(scene));
    g_assert_false(cke_scene_is_partial(scene));
    g_assert_cmpint(scene->selected.kind, ==, CKE_ITEM_NONE);
    CkeSelection selected = cke_scene_selection(scene, 0);
    g_auto(CkeOverlap) overlap = cke_overlap_measure(&selected, 0);
    g_assert_cmpint(overlap.kernels, ==, 2000);

    cke_scene_select_time(scene, scene->work);
    g_assert_true(follow(scene));
    g_assert_true(cke_scene_is_partial(scene));
}

static void assert_step(const CkeScene *scene, double start_ns, double end_ns)
{
    g_assert_cmpuint(scene->step, !=, CKE_NONE);
    g_assert_cmpfloat(scene->range.start_ns, ==, start_ns);
    g_assert_cmpfloat(scene->range.end_ns, ==, end_ns);
}

static CkeStepBar bar_at(const CkeScene *scene, int64_t time_ns)
{
    double width = 0;
    const GArray *bars = cke_scene_step_bars(scene, 0, &width);
    const CkeStepBar *bar = (const CkeStepBar *)bars->data;
    g_assert_cmpint(bar->all.start_ns, ==, 0);
    g_assert_cmpint(bar[bars->len - 1].all.end_ns, ==, END_NS - PACE_NS + KERNEL_NS);
    while (bar->all.end_ns <= time_ns)
        bar++;
    return *bar;
}

static void test_steps_beyond_the_part(void)
{
    g_autoptr(CkeScene) scene = open_scene((CkeFilter){0});
    CkeDocument *first = cke_scene_document(scene, 0);
    first->explanation = cke_document_explain(first, (CkeProgress){0});
    cke_scene_note_explained(scene);
    cke_scene_go_to_typical_step(scene);
    const CkeStretch typical = scene->range;
    g_assert_cmpfloat(typical.end_ns - typical.start_ns, ==, 2 * PACE_NS);
    g_assert_cmpint(scene->surveys[0]->step_count, >=, HALF * 0.99);
    g_assert_cmpint(scene->surveys[0]->step_count, <=, HALF * 1.01);

    /* A step has two kernels, which run at once after the pause. */
    g_assert_true(bar_at(scene, END_NS * 0.9).is_estimate);
    g_assert_cmpfloat_with_epsilon(bar_at(scene, END_NS * 0.9).ns, PACE_NS, 10);
    g_assert_true(bar_at(scene, PAUSE_START_NS).is_estimate);

    /* The step before the part's first is in another part. */
    cke_scene_select_step(scene, 0);
    double first_ns = scene->range.start_ns;
    cke_scene_go_to_next_step(scene, -1);
    g_assert_true(follow(scene));
    assert_step(scene, first_ns - 2 * PACE_NS, first_ns);

    cke_scene_go_to_slowest_step(scene);
    g_assert_true(follow(scene));
    const CkeStretch slowest = scene->range;
    g_assert_cmpfloat_with_epsilon(slowest.start_ns, PAUSE_START_NS, 3 * PACE_NS);
    g_assert_cmpfloat_with_epsilon(slowest.end_ns, PAUSE_END_NS, 3 * PACE_NS);

    cke_scene_go_to_typical_step(scene);
    g_assert_true(follow(scene));
    assert_step(scene, typical.start_ns, typical.end_ns);
    g_assert_false(bar_at(scene, PAUSE_START_NS).is_estimate);
    g_assert_cmpint(cke_length_ns(bar_at(scene, PAUSE_START_NS).aim), ==,
                    slowest.end_ns - slowest.start_ns);

    /* Whoever moves on is not taken back. */
    cke_scene_go_to_slowest_step(scene);
    cke_scene_fit(scene, scene->work);
    g_assert_false(follow(scene));
}

static void test_search_leaves_the_margins_out(void)
{
    g_autoptr(CkeScene) scene = open_scene((CkeFilter){0});
    const CkeDocument *document = cke_scene_document(scene, 0);
    g_autoptr(CkeQuery) query = cke_query_new(CKE_QUERY_TEXT, "work", NULL);
    g_assert_cmpuint(document->trace->operation_count, >, CKE_SAMPLE_THOROUGH);
    g_assert_cmpuint(cke_scene_search(scene, query), ==, CKE_SAMPLE_THOROUGH);
}

static void test_a_long_span_has_its_own_figures(void)
{
    g_autoptr(CkeScene) scene = open_scene((CkeFilter){.from = "5ms"});
    g_assert_nonnull(cke_scene_document(scene, 0)->large);
    g_assert_cmpint(cke_scene_document(scene, 0)->total.kernels, ==, 2 * HALF - 5000);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    path = g_build_filename(folder, "large.ckeprof", NULL);
    write_trace();
    g_test_add_func("/parts/every-part-shows-the-whole", test_every_part_shows_the_whole);
    g_test_add_func("/parts/selection-outlasts-a-part", test_selection_outlasts_a_part);
    g_test_add_func("/parts/steps-beyond-the-part", test_steps_beyond_the_part);
    g_test_add_func("/parts/search-leaves-the-margins-out", test_search_leaves_the_margins_out);
    g_test_add_func("/parts/a-long-span-has-its-own-figures", test_a_long_span_has_its_own_figures);
    int status = g_test_run();
    g_unlink(path);
    g_rmdir(folder);
    g_free(path);
    return status;
}
