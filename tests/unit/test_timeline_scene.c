/* Lane layout, hit testing, navigation and the painted pixels, without GTK. */
#include "tests/support/builder.h"
#include "viewer/timeline/details.h"
#include "viewer/timeline/hit.h"
#include "viewer/timeline/layout.h"
#include "viewer/timeline/navigate.h"
#include "viewer/timeline/paint.h"

enum {
    WIDTH = 1000,
    HEIGHT = 500,
    US = 1000,
    MS = 1000000,
};

static CkeScene *show(CkeBuilder *builder)
{
    g_autoptr(GPtrArray) documents =
        g_ptr_array_new_with_free_func((GDestroyNotify)cke_document_free);
    g_ptr_array_add(documents, cke_document_new(cke_builder_load(builder), &(CkeFilter){0},
                                                (CkeProgress){0}, NULL));
    CkeScene *scene = cke_scene_new(documents, "Sans");
    cke_layout_resize(scene, WIDTH, HEIGHT);
    return scene;
}

static uint64_t search(CkeScene *scene, const char *text)
{
    g_autoptr(CkeQuery) query = cke_query_new(CKE_QUERY_TEXT, text, NULL);
    return cke_scene_search(scene, query);
}

static const CkeBand *band_of(const CkeScene *scene, const char *label)
{
    for (unsigned i = 0; i < scene->bands->len; i++) {
        const CkeBand *band = &g_array_index(scene->bands, CkeBand, i);
        if (band->lane && g_str_equal(band->lane->label, label))
            return band;
    }
    return NULL;
}

static double y_in(const CkeScene *scene, const char *label, double depth)
{
    const CkeBand *band = band_of(scene, label);
    g_assert_nonnull(band);
    return cke_layout_band_box(scene, band).top + depth * band->height;
}

static const char *name_of(const CkeScene *scene, CkeItem item)
{
    return item.kind ? cke_document_label(cke_scene_document(scene, 0), item.kind, item.index) : "";
}

static const char *name_at(const CkeScene *scene, const char *lane, double depth, double time_ns)
{
    return name_of(
        scene, cke_scene_hit(scene, cke_scene_x(scene, time_ns), y_in(scene, lane, depth)).item);
}

/* How many pixels of a line across the plot have the colour. */
static unsigned count_painted(CkeScene *scene, double y, CkeColour colour)
{
    cairo_surface_t *surface = cairo_image_surface_create(CAIRO_FORMAT_RGB24, WIDTH, HEIGHT);
    cke_scene_paint(scene, surface);
    const uint32_t *line = (const uint32_t *)cairo_image_surface_get_data(surface) + (int)y * WIDTH;
    unsigned count = 0;
    for (int x = (int)scene->plot.left; x < WIDTH; x++)
        count += (line[x] & 0xffffff) == colour;
    cairo_surface_destroy(surface);
    return count;
}

static CkeColour colour_of(const CkeScene *scene, const char *name)
{
    for (unsigned i = 0; i < scene->palette->swatches->len; i++) {
        const CkeSwatch *swatch = scene->palette->swatches->pdata[i];
        if (g_str_equal(swatch->label, name))
            return swatch->colour;
    }
    g_assert_not_reached();
}

/* On queue "a", gemm and then a sliver and then tail; on "b", two kernels at once. */
static CkeScene *two_queues(void)
{
    g_autoptr(CkeBuilder) builder = cke_builder_new();
    uint32_t second = CKE_QUEUE(builder, .name = "b", .flags = CKE_QUEUE_OUT_OF_ORDER);
    uint32_t first = CKE_QUEUE(builder, .name = "a");
    const int64_t zero_ns = INT64_C(1) << 60;
    CKE_CALL(builder, "start-up", zero_ns - 500 * MS, zero_ns - MS);
    CKE_KERNEL(builder, first, "void ns::gemm<8>(float*)", zero_ns, zero_ns + 4 * MS);
    CKE_KERNEL(builder, first, "sliver", zero_ns + 4 * MS, zero_ns + 4 * MS + 10);
    CKE_KERNEL(builder, first, "tail", zero_ns + 4 * MS + 10, zero_ns + 10 * MS);
    CKE_KERNEL(builder, second, "upper", zero_ns + MS, zero_ns + 3 * MS);
    CKE_KERNEL(builder, second, "lower", zero_ns + 2 * MS, zero_ns + 3 * MS);
    return show(builder);
}

static void test_layout(void)
{
    g_autoptr(CkeScene) scene = two_queues();
    g_assert_cmpuint(band_of(scene, "a")->rows, ==, 1);
    g_assert_cmpuint(band_of(scene, "b")->rows, ==, 2);
    g_assert_cmpfloat(band_of(scene, "b")->top, ==,
                      band_of(scene, "a")->top + band_of(scene, "a")->height);
    /* The first view is the device's work, without the start-up. */
    g_assert_cmpfloat_with_epsilon(scene->view.start_ns, 0, MS / 2.0);
    g_assert_cmpfloat_with_epsilon(scene->view.end_ns, 10 * MS, MS / 2.0);

    cke_scene_toggle(scene, band_of(scene, "a")->section);
    g_assert_null(band_of(scene, "a"));
    g_assert_nonnull(band_of(scene, "running"));
}

static void test_hits(void)
{
    g_autoptr(CkeScene) scene = two_queues();
    g_assert_cmpstr(name_at(scene, "a", 0.5, MS), ==, "gemm");
    g_assert_cmpstr(name_at(scene, "a", 0.5, 4 * MS + 12 * US), ==, "sliver");
    g_assert_cmpstr(name_at(scene, "a", 0.5, 5 * MS), ==, "tail");
    g_assert_cmpstr(name_at(scene, "b", 0.25, 2.5 * MS), ==, "upper");
    g_assert_cmpstr(name_at(scene, "b", 0.75, 2.5 * MS), ==, "lower");
    g_assert_cmpstr(name_at(scene, "b", 0.75, 1.5 * MS), ==, "");
    g_assert_cmpint(cke_scene_hit(scene, 500, 5).area, ==, CKE_HIT_OVERVIEW);
    g_assert_cmpint(cke_scene_hit(scene, 500, scene->plot.top - 5).area, ==, CKE_HIT_RULER);
    g_assert_cmpint(cke_scene_hit(scene, 5, scene->plot.top + 5).area, ==, CKE_HIT_HEADING);
    g_assert_cmpint(cke_scene_hit(scene, 5, y_in(scene, "a", 0.5)).area, ==, CKE_HIT_LABEL);
    g_assert_cmpuint(
        cke_scene_level_at(scene, band_of(scene, "a"), cke_scene_x(scene, 2.5 * MS)).peak, ==, 3);
}

static void test_zoom(void)
{
    g_autoptr(CkeScene) scene = two_queues();
    double anchor_ns = cke_scene_time(scene, 700);
    for (unsigned i = 0; i < 80; i++) {
        cke_scene_zoom(scene, 1.5, 700);
        g_assert_cmpfloat_with_epsilon(cke_scene_time(scene, 700), anchor_ns, 1);
    }
    g_assert_cmpfloat(scene->view.end_ns - scene->view.start_ns, >, 10);
    g_assert_cmpuint(count_painted(scene, y_in(scene, "a", 0.2), colour_of(scene, "tail")), ==,
                     WIDTH - scene->plot.left);
    cke_scene_zoom(scene, 1e-30, 700);
    cke_scene_pan(scene, 1e9);
    g_assert_cmpfloat(scene->view.start_ns, <, -500 * MS);
    g_assert_cmpfloat(scene->view.end_ns, <, 500 * MS);
}

static void test_short_kernel_shows(void)
{
    g_autoptr(CkeScene) scene = two_queues();
    for (unsigned i = 0; i < 12; i++) {
        g_assert_cmpuint(count_painted(scene, y_in(scene, "a", 0.2), colour_of(scene, "sliver")),
                         ==, 1);
        cke_scene_zoom(scene, 1.37, cke_scene_x(scene, 4 * MS) + 1);
    }
}

/* Two queues take turns far below a pixel, and overlap for `overlap_ns` once. */
static unsigned count_overlap_columns(int64_t overlap_ns)
{
    g_autoptr(CkeBuilder) builder = cke_builder_new();
    uint32_t queues[] = {CKE_QUEUE(builder, .name = "a"), CKE_QUEUE(builder, .name = "b")};
    for (int64_t i = 0; i < 20000; i++)
        CKE_KERNEL(builder, queues[i % 2], "k", i * 100,
                   i * 100 + 100 + (i == 7001 ? overlap_ns : 0));
    g_autoptr(CkeScene) scene = show(builder);
    return count_painted(scene, y_in(scene, "running", 0.25), scene->theme.overlap_peak);
}

static void test_overlap_is_never_invented(void)
{
    g_assert_cmpuint(count_overlap_columns(0), ==, 0);
    g_assert_cmpuint(count_overlap_columns(1), ==, 1);
}

static void test_many_queues(void)
{
    g_autoptr(CkeBuilder) builder = cke_builder_new();
    for (int64_t i = 0; i < 200; i++)
        CKE_KERNEL(builder, CKE_QUEUE(builder, .flags = 0), i == 199 ? "last" : "k", i / 128 * MS,
                   (i / 128 + 1) * MS);
    g_autoptr(CkeScene) scene = show(builder);
    g_assert_cmpuint(band_of(scene, "200 queues")->rows, ==, 128);
    g_assert_cmpfloat(scene->bands_height, <=, scene->plot.bottom - scene->plot.top + 0.01);

    cke_scene_toggle(scene, band_of(scene, "running")->section);
    g_assert_null(band_of(scene, "200 queues"));
    g_assert_cmpuint(search(scene, "LAST"), ==, 1);
    g_assert_cmpuint(cke_scene_next_match(scene, 1), ==, 1);
    CkeBox box;
    g_assert_true(cke_layout_item_box(scene, scene->selected, &box));
    g_assert_true(box.top >= scene->plot.top && box.bottom <= scene->plot.bottom);
}

static void test_sm_lanes(void)
{
    g_autoptr(CkeBuilder) builder = cke_builder_new();
    uint32_t wide = CKE_KERNEL(builder, CKE_QUEUE(builder, .flags = 0), "wide", 0, 2 * MS);
    uint32_t guest = CKE_KERNEL(builder, CKE_QUEUE(builder, .flags = 0), "guest", MS, 2 * MS);
    for (uint32_t block = 0; block < 200; block++)
        cke_builder_block(builder, wide, block, block % 100, 0, 2 * MS);
    cke_builder_block(builder, guest, 0, 3, MS, 2 * MS);
    g_autoptr(CkeScene) scene = show(builder);
    cke_scene_set_mode(scene, CKE_MODE_SMS);

    /* Thin: all 132 fit, one kernel fills a lane, and two divide it. */
    g_assert_cmpfloat(y_in(scene, "SM 131", 1), <=, scene->plot.bottom + 0.01);
    g_assert_cmpuint(band_of(scene, "SM 3")->rows, ==, 0);
    g_assert_cmpstr(name_at(scene, "SM 3", 0.9, 0.5 * MS), ==, "wide");
    g_assert_cmpstr(name_at(scene, "SM 3", 0.1, 1.5 * MS), ==, "wide");
    g_assert_cmpstr(name_at(scene, "SM 3", 0.9, 1.5 * MS), ==, "guest");
    g_assert_cmpstr(name_at(scene, "SM 120", 0.5, 1.5 * MS), ==, "");

    cke_scene_zoom_lanes(scene, 20, 0);
    g_assert_cmpuint(band_of(scene, "SM 3")->rows, ==, 3);
    CkeItem item =
        cke_scene_hit(scene, cke_scene_x(scene, 1.5 * MS), y_in(scene, "SM 3", 0.9)).item;
    g_auto(CkeDetails) details = cke_details_of(scene, item);
    g_assert_cmpstr(details.summary, ==, "Block 0: 1.00 ms on SM 3");

    /* Selecting a block dims the other kernels. */
    g_assert_cmpuint(count_painted(scene, y_in(scene, "SM 1", 0.1), colour_of(scene, "wide")), >,
                     500);
    cke_scene_select(scene, item);
    g_assert_cmpuint(count_painted(scene, y_in(scene, "SM 1", 0.1), colour_of(scene, "wide")), ==,
                     0);
}

static void test_steps_and_matches(void)
{
    g_autoptr(CkeScene) scene = two_queues();
    const char *const lane[] = {"gemm", "sliver", "tail", "tail"};
    for (size_t i = 0; i < G_N_ELEMENTS(lane); i++) {
        cke_scene_step(scene, 1);
        g_assert_cmpstr(name_of(scene, scene->selected), ==, lane[i]);
        CkeBox box;
        g_assert_true(cke_layout_item_box(scene, scene->selected, &box));
        g_assert_true(box.left >= scene->plot.left && box.right <= WIDTH &&
                      box.right - box.left > 5);
    }
    g_assert_cmpuint(search(scene, "er"), ==, 3);
    g_assert_cmpuint(cke_scene_next_match(scene, 1), ==, 1);
    g_assert_cmpstr(name_of(scene, scene->selected), ==, "upper");
    cke_scene_step(scene, 1);
    g_assert_cmpstr(name_of(scene, scene->selected), ==, "lower");
    g_assert_cmpuint(cke_scene_next_match(scene, -1), ==, 1);
    g_assert_cmpuint(cke_scene_next_match(scene, -1), ==, 3);
    g_assert_cmpstr(name_of(scene, scene->selected), ==, "sliver");
}

static CkeScene *named_kernels(int64_t step_ns)
{
    /* The hashes of the first five all ask for the same colour. */
    const char *const names[] = {"a", "f", "k", "p", "u", "b"};
    g_autoptr(CkeBuilder) builder = cke_builder_new();
    uint32_t queue = CKE_QUEUE(builder, .flags = 0);
    for (int64_t i = 0; i < 6; i++)
        CKE_KERNEL(builder, queue, names[i], i * MS, i * MS + 500 + i * step_ns);
    return show(builder);
}

static void test_palette(void)
{
    g_autoptr(CkeScene) rising = named_kernels(10);
    g_autoptr(CkeScene) falling = named_kernels(-10);
    g_autoptr(GHashTable) colours = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < rising->palette->swatches->len; i++) {
        const CkeSwatch *swatch = rising->palette->swatches->pdata[i];
        g_assert_cmphex(swatch->colour, ==, colour_of(falling, swatch->label));
        g_hash_table_add(colours, GUINT_TO_POINTER(swatch->colour));
    }
    g_assert_cmpuint(g_hash_table_size(colours), ==, 6);
}

/* Nothing, one instant, and the longest trace that can be, at sizes down to nothing. */
static void test_extremes(void)
{
    const CkeInterval times[] = {
        {0, -1}, {5, 5}, {1 - CKE_TIME_LIMIT_NS / 2, CKE_TIME_LIMIT_NS / 2}};
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++) {
        g_autoptr(CkeBuilder) builder = cke_builder_new();
        if (i > 0)
            CKE_KERNEL(builder, CKE_QUEUE(builder, .name = "\xff<b>"), "\x1b\xfe",
                       times[i].start_ns, times[i].end_ns);
        g_autoptr(CkeScene) scene = show(builder);
        cke_scene_step(scene, 1);
        g_assert_cmpint(scene->selected.kind, ==, i > 0 ? CKE_ITEM_OPERATION : CKE_ITEM_NONE);
        for (int size = 2 * WIDTH; size >= 0; size = size > 0 ? size / 4 : -1) {
            cke_layout_resize(scene, size, size / 2.0);
            count_painted(scene, 0, 0);
            cke_scene_zoom(scene, 1e6, size);
            g_assert_cmpfloat(scene->view.end_ns, >, scene->view.start_ns);
        }
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/timeline/layout", test_layout);
    g_test_add_func("/timeline/hits", test_hits);
    g_test_add_func("/timeline/zoom", test_zoom);
    g_test_add_func("/timeline/short-kernel-shows", test_short_kernel_shows);
    g_test_add_func("/timeline/overlap-is-never-invented", test_overlap_is_never_invented);
    g_test_add_func("/timeline/many-queues", test_many_queues);
    g_test_add_func("/timeline/sm-lanes", test_sm_lanes);
    g_test_add_func("/timeline/steps-and-matches", test_steps_and_matches);
    g_test_add_func("/timeline/palette", test_palette);
    g_test_add_func("/timeline/extremes", test_extremes);
    return g_test_run();
}
