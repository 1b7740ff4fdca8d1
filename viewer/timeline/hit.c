#include "viewer/timeline/hit.h"

#include "viewer/timeline/layout.h"
#include "viewer/timeline/step_bars.h"
#include "viewer/timeline/steps.h"

#include <math.h>

enum {
    REACH = 4,
    SNAP_REACH = 6,
};

/* The fold nearest to `x`; its count is 0 when there is none within reach. */
static CkeFold nearest_fold(const CkeScene *scene, unsigned document, const CkeStrip *strip,
                            double x)
{
    g_autoptr(GArray) folds = g_array_new(false, false, sizeof(CkeFold));
    CkeStretch around = {cke_scene_time(scene, x - REACH), cke_scene_time(scene, x + REACH)};
    cke_strip_fold(strip, cke_scene_to_trace(scene, document, around),
                   (int64_t)cke_scene_ns_per_pixel(scene), folds);

    CkeFold nearest = {0};
    double least = INFINITY;
    for (unsigned i = 0; i < folds->len; i++) {
        const CkeFold *fold = &g_array_index(folds, CkeFold, i);
        CkeStretch time =
            cke_scene_from_trace(scene, document, (CkeInterval){fold->start_ns, fold->end_ns});
        double left = cke_scene_x(scene, time.start_ns);
        double right = cke_scene_x(scene, time.end_ns);
        double distance = MAX(MAX(left - x, x - right), 0);
        /* A very narrow box wins against a wide neighbour, which is easy to hit elsewhere. */
        double score = distance + (right - left > 2 * REACH ? REACH / 2.0 : 0);
        if (distance <= REACH && score < least) {
            least = score;
            nearest = *fold;
        }
    }
    return nearest;
}

/* A block of the operation that was on the lane's SM during a residency, and near `x`. */
static uint32_t block_of(const CkeScene *scene, const CkeBand *band, const CkeResidency *residency,
                         uint32_t operation, double x)
{
    const CkeTrace *trace = cke_scene_document(scene, band->document)->trace;
    double time_ns = cke_scene_time(scene, x);
    int64_t at_ns =
        cke_scene_to_trace(scene, band->document, (CkeStretch){time_ns, time_ns}).start_ns;
    at_ns = CLAMP(at_ns, residency->start_ns, residency->end_ns);
    g_autoptr(GArray) folds = g_array_new(false, false, sizeof(CkeFold));
    for (unsigned row = 0; row < band->lane->rows->len; row++) {
        cke_strip_fold(band->lane->rows->pdata[row], (CkeInterval){at_ns, at_ns}, -1, folds);
        for (unsigned i = 0; i < folds->len; i++)
            if (trace->blocks[g_array_index(folds, CkeFold, i).item].operation == operation)
                return g_array_index(folds, CkeFold, i).item;
    }
    return CKE_NONE;
}

static void hit_item(const CkeScene *scene, CkeHit *hit, double x, double y)
{
    const CkeBand *band = hit->band;
    const CkeLane *lane = band->lane;
    CkeBox box = cke_layout_band_box(scene, band);
    double depth = (y - box.top) / band->height;
    unsigned row = (unsigned)(depth * band->rows);
    if (row >= lane->rows->len)
        return;

    bool thin = band->rows == 0;
    CkeFold fold = nearest_fold(scene, band->document,
                                thin ? lane->residency_strip : lane->rows->pdata[row], x);
    if (fold.count == 0)
        return;
    if (thin) {
        const CkeResidency *residency = &lane->residencies[fold.item];
        uint32_t operation =
            residency->operations[(unsigned)(depth * cke_residency_count(residency))];
        fold = (CkeFold){.item = block_of(scene, band, residency, operation, x), .count = 1};
    }
    if (fold.item == CKE_NONE)
        return;
    if (lane->kind == CKE_LANE_ESTIMATE)
        hit->predicted =
            &g_array_index(scene->estimate->forecast->operations, CkeOperation, fold.item);
    else
        hit->item = (CkeItem){lane->items, band->document, fold.item};
    hit->folded = fold.count;
}

static const CkePathPiece *piece_at(const CkeScene *scene, const CkeBand *band, double x)
{
    const CkePath *path = cke_scene_path(scene, band->document, band->section->device);
    double time_ns = floor(cke_scene_time(scene, x));
    size_t count = 0;
    CkeInterval time =
        cke_scene_to_trace(scene, band->document, (CkeStretch){time_ns, time_ns + 1});
    return path ? cke_path_pieces(path, time, &count) : NULL;
}

static CkeHit hit_head(const CkeScene *scene, double x, double y)
{
    for (unsigned i = 0; i < cke_scene_step_strips(scene); i++) {
        if (y > cke_layout_steps_box(scene, i).bottom)
            continue;
        double width = 0;
        const GArray *bars = cke_scene_step_bars(scene, i, &width);
        double place = (x - scene->plot.left) / width;
        if (place >= bars->len)
            return (CkeHit){.area = CKE_HIT_NOTHING};
        return (CkeHit){CKE_HIT_STEP, .strip = i,
                        .bar = g_array_index(bars, CkeStepBar, (guint)place)};
    }
    return (CkeHit){y < scene->plot.top - CKE_RULER_HEIGHT ? CKE_HIT_OVERVIEW : CKE_HIT_RULER};
}

CkeHit cke_scene_hit(const CkeScene *scene, double x, double y)
{
    bool in_gutter = x < scene->plot.left;
    if (y >= scene->plot.bottom || (y < scene->plot.top && in_gutter))
        return (CkeHit){.area = CKE_HIT_NOTHING};
    if (y < scene->plot.top)
        return hit_head(scene, x, y);
    unsigned index = cke_layout_band_below(scene, y);
    if (index == scene->bands->len)
        return (CkeHit){.area = in_gutter ? CKE_HIT_NOTHING : CKE_HIT_LANE};

    CkeHit hit = {.band = &g_array_index(scene->bands, CkeBand, index)};
    bool folds = !hit.band->lane || (hit.band->lane->kind == CKE_LANE_RANK && in_gutter);
    hit.area = folds ? CKE_HIT_HEADING : in_gutter ? CKE_HIT_LABEL : CKE_HIT_LANE;
    if (hit.area == CKE_HIT_LANE && hit.band->lane->kind == CKE_LANE_PATH)
        hit.piece = piece_at(scene, hit.band, x);
    else if (hit.area == CKE_HIT_LANE)
        hit_item(scene, &hit, x, y);
    return hit;
}

/* Replaces `best_ns` by any edge in the band that is nearer to `time_ns`. */
static void find_edge(const CkeScene *scene, const CkeBand *band, double time_ns, double *best_ns)
{
    double reach_ns = SNAP_REACH * cke_scene_ns_per_pixel(scene);
    CkeInterval around = cke_scene_to_trace(scene, band->document,
                                            (CkeStretch){time_ns - reach_ns, time_ns + reach_ns});
    g_autoptr(GArray) folds = g_array_new(false, false, sizeof(CkeFold));
    for (unsigned row = 0; band->lane && row < MIN(MAX(band->rows, 1), band->lane->rows->len);
         row++) {
        cke_strip_fold(band->lane->rows->pdata[row], around, (int64_t)cke_scene_ns_per_pixel(scene),
                       folds);
        for (unsigned i = 0; i < 2 * folds->len; i++) {
            const CkeFold *fold = &g_array_index(folds, CkeFold, i / 2);
            CkeStretch time = cke_scene_from_trace(scene, band->document,
                                                   (CkeInterval){fold->start_ns, fold->end_ns});
            double edge_ns = i % 2 ? time.end_ns : time.start_ns;
            if (fabs(edge_ns - time_ns) <= MIN(reach_ns, fabs(*best_ns - time_ns)))
                *best_ns = edge_ns;
        }
    }
}

double cke_scene_snap(const CkeScene *scene, double x, double y)
{
    double time_ns = cke_scene_time(scene, x);
    double best_ns = INFINITY;
    unsigned under = cke_layout_band_below(scene, y);
    if (y >= scene->plot.top && under < scene->bands->len)
        find_edge(scene, &g_array_index(scene->bands, CkeBand, under), time_ns, &best_ns);
    /* Otherwise the devices' lanes: a launch lies just before each kernel, and is seldom meant. */
    unsigned end = isinf(best_ns) ? cke_layout_band_below(scene, scene->plot.bottom) + 1 : 0;
    for (unsigned i = cke_layout_band_below(scene, scene->plot.top);
         i < MIN(end, scene->bands->len); i++) {
        const CkeBand *band = &g_array_index(scene->bands, CkeBand, i);
        if (band->section->device != CKE_NONE && !cke_scene_is_estimate(scene, band->section))
            find_edge(scene, band, time_ns, &best_ns);
    }
    return isinf(best_ns) ? round(time_ns) : best_ns;
}

CkeLevel cke_scene_level_at(const CkeScene *scene, const CkeBand *band, double x)
{
    CkeLevel level = {0};
    CkeLevelGrid grid = {cke_scene_document(scene, band->document)->origin_ns,
                         cke_scene_time(scene, floor(x)), cke_scene_ns_per_pixel(scene), 1};
    cke_levels_sample(band->section->levels, grid, &level);
    return level;
}
