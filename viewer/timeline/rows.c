/* The boxes of operations, blocks, calls and ranges. */
#include "viewer/timeline/painter.h"

#include "analysis/blocks/distortion.h"

#include <math.h>

enum {
    NARROWEST_LABELLED = 30,
    NARROWEST_SHORTENED = 42,
    LOWEST_LABELLED = 13,
    LABEL_PADDING = 5,
};

/* The colour of a fold is paler the more of it is idle, but keeps this much strength, to stay
 * visible. */
static const double faintest_run = 0.45;
static const double dimmed = 0.3;

/* One row being painted. */
typedef struct {
    CkePainter *painter;
    const CkeBand *band;
    CkeDocument *document;
    CkeBox box;
    const CkeOperation *operations; /* the trace's, or the estimate's */
    const CkeMatches *matches;      /* NULL without a search */
    uint32_t lit_operation;         /* all others are dimmed; or CKE_NONE */
    double offset_ns;
    double columns_per_ns;
    bool shaded;       /* every other one of rows that are too thin for a gap */
    int least_columns; /* a logical pixel */
    int next_column;   /* the first that no box has taken */
} Row;

static inline double column_of(const Row *row, int64_t time_ns)
{
    double column =
        ((double)(time_ns - row->document->origin_ns) - row->offset_ns) * row->columns_per_ns;
    return CLAMP(column, -1, row->painter->column_count + 2);
}

/* Every fold gets a pixel of its own, so that a neighbour cannot cover a short one. */
static inline CkeBox place(Row *row, const CkeFold *fold, bool with_gap)
{
    int left = (int)(column_of(row, fold->start_ns) + 1.5) - 1;
    int right = (int)(column_of(row, fold->end_ns) + 1.5) - 1;
    double pixel = row->painter->pixel;
    if (left < row->next_column && (row->next_column - left) * pixel <= CKE_FOLD_WIDTH)
        left = row->next_column;
    right = MAX(right, left + row->least_columns);
    row->next_column = right;

    CkeBox box = {row->box.left + left * pixel, row->box.top, row->box.left + right * pixel,
                  row->box.bottom};
    if (with_gap && box.right - box.left > row->band->fold_width + 1)
        box.right -= 1;
    return box;
}

static inline double strength_of(const CkeFold *fold)
{
    double length_ns = (double)(fold->end_ns - fold->start_ns);
    if (fold->count == 1 || fold->busy_ns >= length_ns)
        return 1;
    return faintest_run + (1 - faintest_run) * fold->busy_ns / length_ns;
}

static inline CkeColour operation_colour(const Row *row, uint32_t index, double strength)
{
    const CkeTrace *trace = row->document->trace;
    const CkeOperation *operation = &row->operations[index];
    CkeSwatch *swatch =
        cke_palette_swatch(row->painter->scene->palette, row->band->document, operation);
    swatch->painted = true;
    if ((row->lit_operation != CKE_NONE && index != row->lit_operation) ||
        (row->matches && !cke_matches_operation(row->matches, trace, operation)))
        strength = dimmed;
    return cke_colour_mix(row->painter->theme->background, swatch->colour, strength);
}

static CkeColour fold_colour(const Row *row, const CkeFold *fold)
{
    const CkeTheme *theme = row->painter->theme;
    const CkeLane *lane = row->band->lane;
    double strength = strength_of(fold) * (row->shaded ? 0.8 : 1);
    if (lane->kind == CKE_LANE_STRETCHED)
        return theme->warning;
    if (lane->items == CKE_ITEM_OPERATION)
        return operation_colour(row, fold->item, strength);
    if (lane->items == CKE_ITEM_BLOCK)
        return operation_colour(row, row->document->trace->blocks[fold->item].operation, strength);

    CkeColour colour = lane->items == CKE_ITEM_CALL ? theme->call : theme->range;
    const CkeTrace *trace = row->document->trace;
    if (row->matches &&
        (lane->items == CKE_ITEM_CALL ? cke_matches_call(row->matches, &trace->calls[fold->item])
                                      : row->matches->names[trace->ranges[fold->item].name]))
        return cke_colour_mix(colour, theme->accent, 0.6);
    return cke_colour_mix(theme->background, colour, row->matches ? 2 * dimmed : strength);
}

static inline bool fits_label(CkeBox box)
{
    return box.right - box.left >= NARROWEST_LABELLED && box.bottom - box.top >= LOWEST_LABELLED;
}

static void paint_label(const Row *row, CkeBox box, CkeColour fill, CkeItemKind kind, uint32_t item)
{
    const CkeTrace *trace = row->document->trace;
    const char *label =
        kind == CKE_ITEM_OPERATION
            ? cke_document_shape_label(row->document, &trace->shapes[row->operations[item].shape])
            : cke_document_label(row->document, kind, item);
    g_autofree char *longer = NULL;
    if (row->band->lane->kind == CKE_LANE_STRETCHED)
        longer = g_strdup_printf("%s: about %.0f%% of its time is the probe's (estimate)", label,
                                 100 * cke_distortion_share(trace, &trace->operations[item]));
    label = longer ? longer : label;

    CkeColour ink = cke_colour_ink(fill);
    double contrast =
        fabs(cke_colour_lightness(fill) - cke_colour_lightness(row->painter->theme->background));
    if ((row->matches || row->lit_operation != CKE_NONE) && contrast < 0.2)
        ink = cke_colour_mix(fill, ink, 0.5);
    const CkePartWait *wait = row->band->lane->items == CKE_ITEM_OPERATION
                                  ? cke_shown_job_wait(row->document->job, trace, item)
                                  : NULL;
    if (wait)
        box.left =
            MAX(box.left, row->box.left + column_of(row, wait->end_ns) * row->painter->pixel);
    box.left += LABEL_PADDING;
    box.right -= 1;
    double available = box.right - box.left;
    if (available >= NARROWEST_SHORTENED ||
        cke_canvas_text_width(row->painter->canvas, label, CKE_FONT_SMALL) <= available)
        cke_canvas_text(row->painter->canvas, box, label, (CkeTextStyle){CKE_FONT_SMALL, ink, 0});
}

/* The thin line from an operation's launch to its start, as far as the row is free. */
static void paint_wait(const Row *row, uint32_t index, int free_from_column, double start_x)
{
    const CkeTrace *trace = row->document->trace;
    uint32_t call = trace->operations[index].call;
    double pixel = row->painter->pixel;
    double left = row->box.left + free_from_column * pixel;
    if (start_x - left < CKE_FOLD_WIDTH || call == CKE_NONE)
        return;
    double launch_x = row->box.left + round(column_of(row, trace->calls[call].start_ns)) * pixel;
    double middle = floor((row->box.top + row->box.bottom) / 2);
    const CkeTheme *theme = row->painter->theme;
    CkeColour colour = cke_colour_mix(theme->background, theme->text, 0.36);
    cke_canvas_fill(row->painter->canvas,
                    (CkeBox){MAX(left, launch_x), middle, start_x, middle + 1}, colour);
    if (launch_x >= left && start_x - launch_x >= CKE_FOLD_WIDTH)
        cke_canvas_fill(row->painter->canvas,
                        (CkeBox){launch_x, middle - 2, launch_x + 1, middle + 3}, colour);
}

static CkeInterval fold_visible(const Row *row, const CkeStrip *strip)
{
    const CkeScene *scene = row->painter->scene;
    CkeInterval window = cke_scene_to_trace(scene, row->band->document, scene->view);
    cke_strip_fold(strip, window, (int64_t)(row->band->fold_width * cke_scene_ns_per_pixel(scene)),
                   row->painter->folds);
    return window;
}

/* The labels go over the hatching, to stay legible. */
static void hatch_and_label(Row *row)
{
    const GArray *folds = row->painter->folds;
    CkeBox all = row->box;
    all.right = MIN(all.right, all.left + row->next_column * row->painter->pixel);
    cke_paint_hatching(row->painter, all);
    row->next_column = 0;
    for (unsigned i = 0; i < folds->len; i++) {
        const CkeFold *fold = &g_array_index(folds, CkeFold, i);
        CkeBox box = place(row, fold, true);
        if (fits_label(box))
            paint_label(row, box,
                        cke_colour_mix(fold_colour(row, fold), row->painter->theme->estimate, 0.2),
                        CKE_ITEM_OPERATION, fold->item);
    }
}

static void paint_strip(Row *row, const CkeStrip *strip)
{
    const CkeLane *lane = row->band->lane;
    bool waits = lane->kind == CKE_LANE_QUEUE && row->box.bottom - row->box.top >= 7;
    CkeInterval window = fold_visible(row, strip);
    const GArray *folds = row->painter->folds;
    for (unsigned i = 0; i < folds->len; i++) {
        const CkeFold *fold = &g_array_index(folds, CkeFold, i);
        int free_from_column = row->next_column;
        CkeBox box = place(row, fold, true);
        CkeColour colour = fold_colour(row, fold);
        if (waits)
            paint_wait(row, fold->item, free_from_column, box.left);
        if (!fits_label(box)) {
            cke_canvas_fill(row->painter->canvas, box, colour);
            continue;
        }
        /* A box that goes on beyond the plot must not seem to end there. */
        CkeBox body = box;
        body.left -= box.left < row->box.left ? LABEL_PADDING : 0;
        body.right += box.right > row->box.right ? LABEL_PADDING : 0;
        cke_canvas_fill_rounded(row->painter->canvas, body, colour);
        if (lane->kind != CKE_LANE_ESTIMATE)
            paint_label(row, box, colour, lane->items, fold->item);
    }
    if (lane->kind == CKE_LANE_ESTIMATE)
        hatch_and_label(row);
    uint32_t next = waits ? cke_strip_neighbour(strip, window.end_ns, CKE_NONE, 1) : CKE_NONE;
    if (next != CKE_NONE)
        paint_wait(row, next, row->next_column, row->box.right);
}

static void paint_residencies(Row *row)
{
    const CkeLane *lane = row->band->lane;
    fold_visible(row, lane->residency_strip);
    const CkeFold *folds = (const CkeFold *)row->painter->folds->data;
    unsigned fold_count = row->painter->folds->len;
    /* Residencies and operations lie far apart in memory. Fetching them in short loops first lets
     * the processor load many at once. */
    g_autofree CkeResidency *shown = g_new(CkeResidency, fold_count);
    for (unsigned i = 0; i < fold_count; i++)
        shown[i] = lane->residencies[folds[i].item];
    for (unsigned i = 0; i < fold_count; i++)
        for (unsigned j = 0; j < cke_residency_count(&shown[i]); j++)
            __builtin_prefetch(&row->document->trace->operations[shown[i].operations[j]].shape);

    for (unsigned i = 0; i < fold_count; i++) {
        const CkeResidency *residency = &shown[i];
        bool falls_idle = i + 1 == fold_count || folds[i + 1].start_ns > folds[i].end_ns;
        CkeBox box = place(row, &folds[i], falls_idle);
        double strength = strength_of(&folds[i]);
        unsigned count = cke_residency_count(residency);
        double share = (box.bottom - box.top) / count;
        for (unsigned j = 0; j < count; j++) {
            CkeColour colour = operation_colour(row, residency->operations[j], strength);
            box.top = row->box.top + j * share;
            box.bottom = box.top + share;
            cke_canvas_fill(row->painter->canvas, box, colour);
            if (fits_label(box))
                paint_label(row, box, colour, CKE_ITEM_OPERATION, residency->operations[j]);
        }
    }
}

void cke_paint_rows(CkePainter *painter, const CkeBand *band)
{
    const CkeScene *scene = painter->scene;
    bool lights = band->lane->kind == CKE_LANE_SM && band->document == scene->selected.document;
    Row row = {
        .painter = painter,
        .band = band,
        .document = cke_scene_document(scene, band->document),
        .operations = band->lane->kind == CKE_LANE_ESTIMATE
                          ? (const CkeOperation *)scene->estimate->forecast->operations->data
                          : cke_scene_document(scene, band->document)->trace->operations,
        .matches = scene->matches ? scene->matches->pdata[band->document] : NULL,
        .lit_operation = lights ? scene->lit_operation : CKE_NONE,
        .offset_ns = scene->view.start_ns,
        .least_columns = (int)ceil(1 / painter->pixel),
        .columns_per_ns = 1 / (cke_scene_ns_per_pixel(scene) * painter->pixel),
    };
    for (unsigned i = 0; i < MIN(MAX(band->rows, 1), band->lane->rows->len); i++) {
        row.box = cke_layout_row_box(scene, band, i);
        row.next_column = 0;
        row.shaded = i % 2 == 1 && band->height / band->rows < 4;
        if (row.box.bottom < scene->plot.top || row.box.top > scene->plot.bottom)
            continue;
        if (band->rows == 0)
            paint_residencies(&row);
        else
            paint_strip(&row, band->lane->rows->pdata[i]);
    }
}
