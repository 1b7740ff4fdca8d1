/* A queue or thread of a large trace where it is not loaded: shaded by how busy it was. */
#include "viewer/timeline/painter.h"

#include <math.h>

/* As for a fold. */
static const double faintest = 0.45;
static const double dimmed = 0.3;

typedef struct {
    CkePainter *painter;
    const CkeBand *band;
    const CkeTrace *trace;
    CkeBox box;
    double first_x; /* of the lane's first bin */
    double bin_width;
} Shading;

static CkeColour colour_of(const Shading *shading, uint32_t shape_id)
{
    const CkeLane *lane = shading->band->lane;
    const CkeTheme *theme = shading->painter->theme;
    if (lane->items != CKE_ITEM_OPERATION)
        return lane->items == CKE_ITEM_CALL ? theme->call : theme->range;
    CkeOperation like = {.queue = lane->subject,
                         .shape = cke_part_shape(&shading->trace->part, shape_id)};
    if (lane->kind != CKE_LANE_QUEUE || like.shape == CKE_NONE)
        return theme->alone;
    CkeSwatch *swatch =
        cke_palette_swatch(shading->painter->scene->palette, shading->band->document, &like);
    swatch->painted = true;
    return swatch->colour;
}

/* The packed lane of many queues has its device's levels. */
static inline CkeOutlineCell cell_at(const CkeOutlineLane *outline, uint32_t bin)
{
    if (outline->kind == CKE_OUTLINE_LEVELS)
        return (CkeOutlineCell){MIN(((const CkeLevel *)outline->bins)[bin].mean, 1)};
    return ((const CkeOutlineCell *)outline->bins)[bin];
}

/* Busy bins that follow each other become boxes about as wide as a fold. */
static void shade(const Shading *shading, double left, double right)
{
    const CkePainter *painter = shading->painter;
    const CkeOutlineLane *outline = shading->band->lane->outline;
    double first = floor((left - shading->first_x) / shading->bin_width);
    double last = ceil((right - shading->first_x) / shading->bin_width);
    uint32_t end = (uint32_t)CLAMP(last, 0, outline->bin_count);
    uint32_t most = (uint32_t)CLAMP(CKE_FOLD_WIDTH / shading->bin_width, 1, outline->bin_count);
    for (uint32_t bin = (uint32_t)CLAMP(first, 0, end); left < right && bin < end;) {
        CkeOutlineCell busiest = cell_at(outline, bin);
        if (busiest.busy == 0) {
            bin++;
            continue;
        }
        uint32_t begin = bin;
        uint32_t busy_end = bin;
        float busy = 0;
        for (; bin < end && bin - begin < most; bin++) {
            CkeOutlineCell cell = cell_at(outline, bin);
            busy += cell.busy;
            busiest = cell.busy > busiest.busy ? cell : busiest;
            busy_end = cell.busy > 0 ? bin + 1 : busy_end;
        }
        CkeBox box = shading->box;
        box.left = MAX(round(shading->first_x + begin * shading->bin_width), left);
        box.right = round(shading->first_x + busy_end * shading->bin_width);
        box.right = MIN(MAX(box.right, box.left + 1), right);
        double strength = faintest + (1 - faintest) * busy / (busy_end - begin);
        cke_canvas_fill(painter->canvas, box,
                        cke_colour_mix(painter->theme->background,
                                       colour_of(shading, busiest.shape),
                                       painter->scene->matches ? dimmed : strength));
    }
}

void cke_paint_outline(CkePainter *painter, const CkeBand *band)
{
    const CkeScene *scene = painter->scene;
    const CkeDocument *document = cke_scene_document(scene, band->document);
    const CkeOutlineLane *outline = band->lane->outline;
    Shading shading = {painter,
                       band,
                       document->trace,
                       cke_layout_row_box(scene, band, 0),
                       cke_scene_x(scene, (double)(outline->start_ns - document->origin_ns)),
                       (double)outline->bin_ns / cke_scene_ns_per_pixel(scene)};
    shading.box.bottom = cke_layout_row_box(scene, band, band->rows - 1).bottom;
    CkeStretch loaded =
        cke_scene_from_trace(scene, band->document,
                             cke_intersect(document->trace->part.time,
                                           (CkeInterval){-CKE_TIME_LIMIT_NS, CKE_TIME_LIMIT_NS}));
    shade(&shading, scene->plot.left,
          MIN(round(cke_scene_x(scene, loaded.start_ns)), scene->plot.right));
    shade(&shading, MAX(round(cke_scene_x(scene, loaded.end_ns)), scene->plot.left),
          scene->plot.right);
}
