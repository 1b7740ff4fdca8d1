/* The plots of how many kernels were running: under each device, and in the overview. */
#include "viewer/timeline/painter.h"

#include <math.h>

enum {
    PADDING = 4,
    NARROWEST_FRAME = 5,
};

typedef struct {
    double mean_top;
    double peak_top;
    CkeColour colour; /* of the mean: the greener, the more of the column had overlap */
    bool overlaps;
} Bar;

static Bar bar_of(const CkePainter *painter, CkeLevel column, CkeBox box, uint32_t scale)
{
    /* Heights are whole pixels of the surface, and anything that ran gets at least one. */
    double pixels_per_kernel = (box.bottom - box.top) / painter->pixel / MAX(scale, 1);
    double mean = MIN(column.mean, scale) * pixels_per_kernel;
    double peak = column.peak * pixels_per_kernel;
    double least = column.peak > 0;
    return (Bar){box.bottom - MAX(round(mean), least) * painter->pixel,
                 box.bottom - MAX(round(peak), least) * painter->pixel,
                 cke_colour_mix(painter->theme->alone, painter->theme->overlap,
                                round(column.overlap * 8.0) / 8),
                 column.peak > 1};
}

/* The mean is solid, and a fainter bar above it reaches the peak. */
static void paint_bars(CkePainter *painter, const CkeLevel *columns, CkeBox box, uint32_t scale)
{
    Bar run = {.mean_top = box.bottom, .peak_top = box.bottom};
    double left = box.left;
    for (unsigned i = 0; i <= painter->column_count; i++) {
        bool last = i == painter->column_count;
        Bar bar = last ? run : bar_of(painter, columns[i], box, scale);
        if (!last && bar.mean_top == run.mean_top && bar.peak_top == run.peak_top &&
            bar.colour == run.colour && bar.overlaps == run.overlaps)
            continue;
        double right = box.left + i * painter->pixel;
        cke_canvas_fill(painter->canvas, (CkeBox){left, run.peak_top, right, run.mean_top},
                        run.overlaps ? painter->theme->overlap_peak : painter->theme->alone_peak);
        cke_canvas_fill(painter->canvas, (CkeBox){left, run.mean_top, right, box.bottom},
                        run.colour);
        run = bar;
        left = right;
    }
}

uint32_t cke_highest_peak(const CkeScene *scene)
{
    uint32_t peak = 0;
    for (unsigned i = 0; i < scene->documents->len; i++) {
        const GPtrArray *sections = cke_scene_document(scene, i)->sections;
        for (unsigned j = 0; j < sections->len; j++) {
            const CkeLevels *levels = ((const CkeSection *)sections->pdata[j])->levels;
            peak = MAX(peak, levels ? cke_levels_peak(levels) : 0);
        }
    }
    return peak;
}

/* Stacked traces share one scale, so that their tracks can be compared. */
static uint32_t scale_of(const CkeScene *scene)
{
    return MAX(cke_highest_peak(scene), 2);
}

void cke_paint_running(CkePainter *painter, const CkeBand *band)
{
    const CkeScene *scene = painter->scene;
    CkeBox box = cke_layout_band_box(scene, band);
    box.top += PADDING;
    box.bottom -= 1;
    uint32_t scale = scale_of(scene);
    paint_bars(painter, painter->columns, box, scale);

    g_autofree char *top = g_strdup_printf("%u", scale);
    cke_canvas_clip(painter->canvas, (CkeBox){0, scene->plot.top, box.left, scene->plot.bottom});
    cke_canvas_fill(painter->canvas, (CkeBox){box.left - PADDING, box.top, box.left, box.top + 1},
                    painter->theme->muted);
    cke_canvas_text(painter->canvas, (CkeBox){0, box.top - 2, box.left - PADDING - 2, box.top + 8},
                    top, (CkeTextStyle){CKE_FONT_SMALL, painter->theme->muted, 1});
}

static void sample_overview(CkePainter *painter)
{
    const CkeScene *scene = painter->scene;
    CkeStretch time = cke_scene_overview_time(scene);
    g_array_set_size(scene->overview, 0);
    g_array_set_size(scene->overview, painter->column_count * scene->documents->len);
    for (unsigned i = 0; i < scene->documents->len; i++) {
        const CkeDocument *document = cke_scene_document(scene, i);
        CkeLevelGrid grid = {document->origin_ns, time.start_ns,
                             (time.end_ns - time.start_ns) / painter->column_count,
                             painter->column_count};
        for (unsigned j = 0; j < document->sections->len; j++) {
            const CkeSection *section = document->sections->pdata[j];
            if (section->levels)
                cke_levels_sample(section->levels, grid,
                                  &g_array_index(scene->overview, CkeLevel, i * grid.count));
        }
    }
}

/* Frames the part that is in view, and fades the rest. */
static void paint_viewfinder(CkePainter *painter, CkeBox box)
{
    const CkeScene *scene = painter->scene;
    CkeStretch time = cke_scene_overview_time(scene);
    double scale = (box.right - box.left) / (time.end_ns - time.start_ns);
    double left = round(box.left + (scene->view.start_ns - time.start_ns) * scale);
    double right = round(box.left + (scene->view.end_ns - time.start_ns) * scale);
    if (left <= box.left && right >= box.right)
        return;
    left = CLAMP(left, box.left, box.right - NARROWEST_FRAME);
    right = CLAMP(right, left + NARROWEST_FRAME, box.right);

    double height = box.bottom - box.top;
    cairo_t *cairo = cke_canvas_pen(painter->canvas, painter->theme->heading, 0.5);
    cairo_rectangle(cairo, box.left, box.top, left - box.left, height);
    cairo_rectangle(cairo, right, box.top, box.right - right, height);
    cairo_fill(cairo);
    cairo = cke_canvas_pen(painter->canvas, painter->theme->accent, 1);
    cairo_set_line_width(cairo, 2);
    cairo_rectangle(cairo, left + 1, box.top + 1, right - left - 2, height - 2);
    cairo_stroke(cairo);
}

void cke_paint_overview(CkePainter *painter)
{
    const CkeScene *scene = painter->scene;
    unsigned documents = scene->documents->len;
    if (scene->overview->len != painter->column_count * documents)
        sample_overview(painter);

    CkeBox box = cke_layout_overview_box(scene);
    cke_canvas_text(painter->canvas, (CkeBox){24, box.top, box.left, box.bottom}, "overview",
                    (CkeTextStyle){CKE_FONT_NORMAL, painter->theme->muted, 0});
    cke_canvas_fill(painter->canvas, (CkeBox){box.left - 1, box.top, box.left, box.bottom},
                    painter->theme->border);
    double height = floor((box.bottom - box.top - PADDING) / documents);
    for (unsigned i = 0; i < documents; i++) {
        double bottom = box.bottom - (documents - 1 - i) * height;
        paint_bars(painter, &g_array_index(scene->overview, CkeLevel, i * painter->column_count),
                   (CkeBox){box.left, bottom - height + 1, box.right, bottom}, scale_of(scene));
    }
    paint_viewfinder(painter, box);
}
