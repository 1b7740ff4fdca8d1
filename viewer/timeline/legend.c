/* What the colours in view stand for. */
#include "viewer/timeline/painter.h"

#include "report/explain/sentences.h"

enum {
    MARGIN = 10,
    SWATCH = 10,
    SWATCH_GAP = 5,
    ENTRY_GAP = 16,
    LABEL_COLUMNS = 28,
    PICTURE_LABEL_COLUMNS = 56,
    MORE_WIDTH = 64,
    SMALLEST_LINE_PARTS = 200, /* of the view */
    MOST_COMPARED = 64,        /* more entries never fit */
};

typedef struct {
    CkeScene *scene;
    bool paints; /* otherwise it only measures */
    unsigned max_lines;
    unsigned line;
    double x;
    unsigned left_out;
} Flow;

static CkeBox line_box(const Flow *flow, double left, double width)
{
    double top = flow->scene->plot.bottom + 4 + flow->line * CKE_LEGEND_LINE;
    return (CkeBox){left, top, left + width, top + CKE_LEGEND_LINE};
}

static void add_entry(Flow *flow, const char *label, CkeColour colour, CkeColour outline)
{
    CkeScene *scene = flow->scene;
    if (flow->left_out > 0) {
        flow->left_out++;
        return;
    }
    double text_width = cke_canvas_text_width(scene->canvas, label, CKE_FONT_SMALL);
    double width = SWATCH + SWATCH_GAP + text_width;
    if (flow->x + width > scene->width - MARGIN - MORE_WIDTH) {
        if (flow->line + 1 == flow->max_lines) {
            flow->left_out++;
            return;
        }
        flow->line++;
        flow->x = MARGIN;
    }
    if (flow->paints) {
        CkeBox box = line_box(flow, flow->x, SWATCH);
        box.top += (CKE_LEGEND_LINE - SWATCH) / 2.0;
        box.bottom = box.top + SWATCH;
        cke_canvas_fill(scene->canvas, box, outline);
        cke_canvas_fill(scene->canvas,
                        (CkeBox){box.left + 1, box.top + 1, box.right - 1, box.bottom - 1}, colour);
        cke_canvas_text(scene->canvas, line_box(flow, box.right + SWATCH_GAP, text_width), label,
                        (CkeTextStyle){CKE_FONT_SMALL, scene->theme.text, 0});
    }
    flow->x += width + ENTRY_GAP;
}

/* The lines of the critical paths in view. The window has them in the ledger's bar. */
static void add_lines(Flow *flow)
{
    const CkeScene *scene = flow->scene;
    bool is_shown[CKE_LINE_COUNT] = {false};
    for (unsigned i = 0; i < scene->bands->len; i++) {
        const CkeBand *band = &g_array_index(scene->bands, CkeBand, i);
        if (!band->lane || band->lane->kind != CKE_LANE_PATH)
            continue;
        CkeInterval view = cke_scene_to_trace(scene, band->document, scene->view);
        int64_t lines_ns[CKE_LINE_COUNT];
        cke_path_sum(cke_scene_path(scene, band->document, band->section->device), view, lines_ns);
        for (int line = 0; line < CKE_LINE_COUNT; line++)
            is_shown[line] |= lines_ns[line] > cke_length_ns(view) / SMALLEST_LINE_PARTS;
    }
    for (int line = 0; line < CKE_LINE_COUNT; line++) {
        CkeColour colour = cke_theme_line(&scene->theme, (CkeLine)line);
        g_autofree char *label =
            is_shown[line] ? g_strconcat("path: ", cke_cause_title(line), NULL) : NULL;
        if (label)
            add_entry(flow, label, colour, colour);
    }
}

static void add_entries(Flow *flow)
{
    const CkeScene *scene = flow->scene;
    if (cke_highest_peak(scene) > 1)
        add_entry(flow, "2 or more kernels running", scene->theme.tint, scene->theme.overlap);
    if (cke_scene_job(scene))
        add_entry(flow, "waiting for another rank", scene->theme.waiting, scene->theme.blocker);
    CkeItem lit = cke_scene_lit(scene);
    if (scene->mode == CKE_MODE_QUEUES && cke_scene_launch(scene, lit).kind != CKE_ITEM_NONE)
        add_entry(flow, "its launch", scene->theme.background, scene->theme.accent);
    if (scene->mode == CKE_MODE_QUEUES && cke_scene_blocker(scene, lit).kind != CKE_ITEM_NONE)
        add_entry(flow, "what it waited for", scene->theme.background, scene->theme.blocker);
    if (scene->mode == CKE_MODE_QUEUES && scene->dependencies && scene->dependencies->len > 0)
        add_entry(flow, "shares a buffer", scene->theme.background, scene->theme.data);

    if (scene->is_picture)
        add_lines(flow);

    g_autoptr(GPtrArray) labels = g_ptr_array_new();
    for (unsigned i = 0; i < scene->palette->swatches->len && labels->len < MOST_COMPARED; i++) {
        const CkeSwatch *swatch = scene->palette->swatches->pdata[i];
        if (swatch->painted)
            g_ptr_array_add(labels, (char *)swatch->label);
    }
    for (unsigned i = 0; i < scene->palette->swatches->len; i++) {
        const CkeSwatch *swatch = scene->palette->swatches->pdata[i];
        if (!swatch->painted)
            continue;
        g_autofree char *label =
            flow->left_out > 0
                ? NULL
                : cke_text_fit_among(swatch->label, (const char *const *)labels->pdata, labels->len,
                                     scene->is_picture ? PICTURE_LABEL_COLUMNS : LABEL_COLUMNS);
        add_entry(flow, label, swatch->colour, swatch->colour);
    }
}

unsigned cke_legend_count_lines(CkeScene *scene)
{
    Flow flow = {.scene = scene, .max_lines = G_MAXUINT, .x = MARGIN};
    add_entries(&flow);
    return flow.line + 1;
}

void cke_paint_legend(CkePainter *painter)
{
    CkeScene *scene = painter->scene;
    cke_canvas_fill(scene->canvas,
                    (CkeBox){0, scene->plot.bottom, scene->width, scene->plot.bottom + 1},
                    scene->theme.border);
    Flow flow = {.scene = scene, .paints = true, .max_lines = scene->legend_lines, .x = MARGIN};
    add_entries(&flow);
    if (flow.left_out > 0) {
        g_autofree char *more = g_strdup_printf("%u more", flow.left_out);
        cke_canvas_text(scene->canvas, line_box(&flow, flow.x, MORE_WIDTH), more,
                        (CkeTextStyle){CKE_FONT_SMALL, scene->theme.muted, 0});
    }
}
