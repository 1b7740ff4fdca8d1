/* What a job adds to the picture: the time in which a collective waited for another rank, which is
 * pale and hollow where its transfer is solid; and the title. */
#include "viewer/timeline/painter.h"

enum {
    NARROWEST_LABELLED = 96,
    LOWEST_LABELLED = 12,
    NARROWEST_TRANSFER = 2, /* so that it shows, however short */
    PADDING = 5,
    GAP = 10,
};

static void paint_wait(CkePainter *painter, CkeBox box, const CkeFold *fold, uint32_t last)
{
    const CkeTheme *theme = painter->theme;
    /* A run of waits fills as much of the row's height as it does of the time. */
    if (fold->count > 1) {
        double share = fold->busy_ns / (double)MAX(fold->end_ns - fold->start_ns, 1);
        box.bottom = box.top + (box.bottom - box.top) * MIN(share, 1);
    }
    bool is_outlined = fold->count == 1 && box.right - box.left >= CKE_FOLD_WIDTH;
    if (is_outlined) {
        cke_canvas_fill(painter->canvas, box, theme->blocker);
        box = (CkeBox){box.left + 1, box.top + 1, box.right, box.bottom - 1};
    }
    cke_canvas_fill(painter->canvas, box, theme->waiting);
    if (!is_outlined || box.right - box.left < NARROWEST_LABELLED ||
        box.bottom - box.top < LOWEST_LABELLED)
        return;
    g_autofree char *label = g_strdup_printf("waits for rank %u", last);
    box.left += PADDING;
    cke_canvas_text(painter->canvas, box, label, (CkeTextStyle){CKE_FONT_SMALL, theme->text, 0});
}

void cke_paint_rank_waits(CkePainter *painter, const CkeBand *band)
{
    const CkeScene *scene = painter->scene;
    const CkeShownJob *job = cke_scene_document(scene, band->document)->job;
    for (unsigned i = 0; job && i < job->ranks->len; i++) {
        const CkeShownRank *rank = job->ranks->pdata[i];
        const CkeStrip *strip = cke_shown_rank_waits(rank, band->lane);
        if (!strip)
            continue;
        CkeBox box = cke_layout_row_box(
            scene, band, band->lane->kind == CKE_LANE_RANK ? CKE_RANK_ROW_COMMUNICATION : 0);
        cke_strip_fold(strip, cke_scene_to_trace(scene, band->document, scene->view),
                       (int64_t)(CKE_FOLD_WIDTH * cke_scene_ns_per_pixel(scene)), painter->folds);
        for (unsigned j = 0; j < painter->folds->len; j++) {
            const CkeFold *fold = &g_array_index(painter->folds, CkeFold, j);
            const CkePartWait *wait = &g_array_index(rank->waits, CkePartWait, fold->item);
            CkeStretch time = cke_scene_from_trace(scene, band->document,
                                                   (CkeInterval){fold->start_ns, fold->end_ns});
            CkeStretch kernel = cke_scene_item_time(
                scene, (CkeItem){CKE_ITEM_OPERATION, band->document, wait->operation});
            double right = cke_scene_x(scene, time.end_ns);
            if (fold->count == 1)
                right = MIN(right, cke_scene_x(scene, kernel.end_ns) - NARROWEST_TRANSFER);
            box.left = round(MAX(cke_scene_x(scene, time.start_ns), scene->plot.left - 1));
            box.right = round(MIN(right, scene->plot.right));
            if (box.right > box.left)
                paint_wait(painter, box, fold, wait->last);
        }
    }
}

void cke_paint_job_title(CkePainter *painter, const CkeShownJob *job)
{
    const CkeTheme *theme = painter->theme;
    CkeBox line = {GAP, 6, painter->scene->width - GAP, 6 + CKE_TITLE_LINE};
    CkeBox rest = line;
    rest.left += GAP + cke_canvas_text(painter->canvas, line, job->headline,
                                       (CkeTextStyle){CKE_FONT_BOLD, theme->text, 0});
    cke_canvas_text(painter->canvas, rest, job->verdict,
                    (CkeTextStyle){CKE_FONT_NORMAL, theme->text, 0});
    for (unsigned i = 0; i < CKE_TITLE_WARNINGS && job->notes[i]; i++) {
        line.top += CKE_TITLE_LINE;
        line.bottom += CKE_TITLE_LINE;
        cke_canvas_text(painter->canvas, line, job->notes[i],
                        (CkeTextStyle){CKE_FONT_SMALL, theme->muted, 0});
    }
}
