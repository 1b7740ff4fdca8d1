/* Writes the traces of tests/bench/window.py, and times the painter on them at 1920 x 1080.
 *
 *   timeline write operations|blocks COUNT FILE
 *   timeline frames SMALL LARGE     prints a line of JSON for each zoom */
#include "tests/support/builder.h"
#include "viewer/timeline/layout.h"
#include "viewer/timeline/paint.h"
#include "viewer/timeline/parts.h"

#include <stdio.h>
#include <time.h>

enum {
    QUEUES = 16,
    NAMES = 24,
    SMS = 132,
    BLOCKS_AT_ONCE = 4, /* of each of two streams, on an SM */
    BLOCKS_PER_KERNEL = SMS * BLOCKS_AT_ONCE * 2,
    WIDTH = 1920,
    HEIGHT = 1080,
    FRAMES = 15,
    TALL_LANES = 8,
};

static const char *kernel_name(GRand *random)
{
    g_autofree char *name = g_strdup_printf("kernel_%d", g_rand_int_range(random, 0, NAMES));
    return g_intern_string(name);
}

/* Each with its launch, on queues that are busy half of the time. */
static void write_operations(CkeBuilder *builder, GRand *random, int64_t count)
{
    int64_t free_ns[QUEUES] = {0};
    for (unsigned i = 0; i < QUEUES; i++)
        CKE_QUEUE(builder, .flags = CKE_QUEUE_NON_BLOCKING);
    for (int64_t i = 0; i < count; i++) {
        int64_t launch_ns = i * 4000;
        uint32_t queue = g_rand_int_range(random, 0, QUEUES);
        int64_t start_ns = MAX(launch_ns + 5000, free_ns[queue] + 1000);
        free_ns[queue] = start_ns + g_rand_int_range(random, 2000, 60000);
        CKE_KERNEL(builder, queue, kernel_name(random), start_ns, free_ns[queue],
                   .call = CKE_CALL(builder, "cudaLaunchKernel", launch_ns, launch_ns + 3000),
                   .shape = {.grid = {8, 1, 1}, .block = {128, 1, 1}});
    }
}

/* Two streams of two-wave kernels that share every SM. */
static void write_blocks(CkeBuilder *builder, GRand *random, int64_t count)
{
    const int64_t wave_ns = 20000;
    uint32_t queues[] = {CKE_QUEUE(builder, .flags = 0), CKE_QUEUE(builder, .flags = 0)};
    for (int64_t i = 0; i * BLOCKS_PER_KERNEL < count; i++) {
        int64_t start_ns = i * (wave_ns + 2000);
        uint32_t kernel = CKE_KERNEL(
            builder, queues[i % 2], kernel_name(random), start_ns, start_ns + 2 * wave_ns,
            .shape = {.grid = {BLOCKS_PER_KERNEL, 1, 1}, .block = {256, 1, 1}});
        for (uint32_t block = 0; block < BLOCKS_PER_KERNEL; block++) {
            int64_t wave_start_ns = start_ns + block / (SMS * BLOCKS_AT_ONCE) * wave_ns;
            cke_builder_block(builder, kernel, block, block % SMS,
                              wave_start_ns + g_rand_int_range(random, 0, 500),
                              wave_start_ns + wave_ns - g_rand_int_range(random, 0, 6000));
        }
    }
}

static void write_trace(const char *kind, int64_t count, const char *path)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(CkeBuilder) builder = cke_builder_new_file(path);
    (g_str_equal(kind, "blocks") ? write_blocks : write_operations)(builder, random, count);
    g_autoptr(GError) error = NULL;
    if (!cke_writer_finish(builder->writer, &error))
        g_error("%s", error->message);
}

static CkeScene *open_scene(const char *path)
{
    g_autoptr(GError) error = NULL;
    CkeDocument *document = cke_document_open(path, &(CkeFilter){0}, (CkeProgress){0}, &error);
    if (!document)
        g_error("%s", error->message);
    g_autoptr(GPtrArray) documents =
        g_ptr_array_new_with_free_func((GDestroyNotify)cke_document_free);
    g_ptr_array_add(documents, document);
    CkeScene *scene = cke_scene_new(documents, "Sans");
    cke_layout_resize(scene, WIDTH, HEIGHT);
    cke_scene_set_mode(scene, document->has_blocks ? CKE_MODE_SMS : CKE_MODE_QUEUES);
    return scene;
}

static double processor_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static int compare_times(const void *first, const void *second)
{
    return (*(const double *)first > *(const double *)second) -
           (*(const double *)first < *(const double *)second);
}

/* A large trace loads a part for a narrow view, as it does in the window, which takes so long that
 * its frames stay near one place. */
static void show_place(CkeScene *scene, double zoom, unsigned frame)
{
    const CkeDocument *document = cke_scene_document(scene, 0);
    double length_ns = scene->work.end_ns / zoom;
    double room_ns = scene->work.end_ns - length_ns;
    double spread_ns = document->large ? MIN(room_ns, length_ns / 4) : room_ns;
    double start_ns = (room_ns - spread_ns) / 2 + spread_ns * frame / FRAMES;
    cke_scene_show(scene, (CkeStretch){start_ns, start_ns + length_ns});
    CkeInterval time;
    if (cke_scene_wants_part(scene, 0, &time))
        cke_scene_replace_part(scene, 0,
                               cke_document_load_part(document, time, (CkeProgress){0}, NULL));
}

/* The median frame of each scene. They take turns, and every frame shows another place. */
static void time_zoom(CkeScene *scenes[2], cairo_surface_t *surface, double zoom, bool tall)
{
    double times_ms[2][FRAMES];
    for (unsigned frame = 0; frame < FRAMES; frame++) {
        for (unsigned i = 0; i < 2; i++) {
            show_place(scenes[i], zoom, frame);
            double before_ms = processor_ms();
            cke_scene_paint(scenes[i], surface);
            times_ms[i][frame] = processor_ms() - before_ms;
        }
    }
    for (unsigned i = 0; i < 2; i++)
        qsort(times_ms[i], FRAMES, sizeof(double), compare_times);
    printf("{\"zoom\": %.0f, \"tall\": %s, \"small_ms\": %.2f, \"large_ms\": %.2f}\n", zoom,
           tall ? "true" : "false", times_ms[0][FRAMES / 2], times_ms[1][FRAMES / 2]);
}

static void time_frames(const char *small_path, const char *large_path)
{
    g_autoptr(CkeScene) small = open_scene(small_path);
    g_autoptr(CkeScene) large = open_scene(large_path);
    cairo_surface_t *surface = cairo_image_surface_create(CAIRO_FORMAT_RGB24, WIDTH, HEIGHT);
    for (int tall = 0; tall <= (large->mode == CKE_MODE_SMS); tall++) {
        for (int64_t zoom = 1; zoom <= 1 << 26; zoom *= 2)
            time_zoom((CkeScene *[]){small, large}, surface, (double)zoom, tall);
        cke_scene_zoom_lanes(small, TALL_LANES, 0);
        cke_scene_zoom_lanes(large, TALL_LANES, 0);
    }
    cairo_surface_destroy(surface);
}

int main(int argc, char **argv)
{
    if (argc == 5 && g_str_equal(argv[1], "write")) {
        write_trace(argv[2], g_ascii_strtoll(argv[3], NULL, 10), argv[4]);
    } else if (argc == 4 && g_str_equal(argv[1], "frames")) {
        time_frames(argv[2], argv[3]);
    } else {
        fputs("usage: timeline write operations|blocks COUNT FILE | timeline frames SMALL LARGE\n",
              stderr);
        return 2;
    }
    return 0;
}
