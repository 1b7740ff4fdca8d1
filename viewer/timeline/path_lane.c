/* The lane that colours each moment of a device's critical path by its line of the ledger. */
#include "viewer/timeline/painter.h"

#include "report/explain/sentences.h"

#include <math.h>

enum {
    PADDING = 2,
    LABEL_PADDING = 5,
    NARROWEST_LABELLED = 42,
};

/* The lines of one column of pixels, stacked by their shares. Returns the line that has all of the
 * column, or CKE_CAUSE_NONE. */
static CkeLine paint_column(CkePainter *painter, const CkePath *path, CkeInterval time, CkeBox box)
{
    int64_t lines_ns[CKE_LINE_COUNT];
    cke_path_sum(path, time, lines_ns);
    double scale = (box.bottom - box.top) / (double)cke_length_ns(time);
    for (int line = CKE_LINE_COUNT - 1; line > CKE_CAUSE_NONE; line--) {
        if (lines_ns[line] == cke_length_ns(time))
            return (CkeLine)line;
        box.top = box.bottom - (double)lines_ns[line] * scale;
        if (lines_ns[line] > 0)
            cke_canvas_fill(painter->canvas, box, cke_theme_line(painter->theme, (CkeLine)line));
        box.bottom = box.top;
    }
    return CKE_CAUSE_NONE;
}

static void paint_run(CkePainter *painter, CkeLine line, CkeBox box)
{
    if (line == CKE_CAUSE_NONE)
        return;
    CkeColour colour = cke_theme_line(painter->theme, line);
    cke_canvas_fill(painter->canvas, box, colour);
    box.left += LABEL_PADDING;
    if (box.right - box.left >= NARROWEST_LABELLED)
        cke_canvas_text(painter->canvas, box, cke_cause_title(line),
                        (CkeTextStyle){CKE_FONT_SMALL, cke_colour_ink(colour), 0});
}

void cke_paint_path(CkePainter *painter, const CkeBand *band)
{
    const CkeScene *scene = painter->scene;
    const CkePath *path = cke_scene_path(scene, band->document, band->section->device);
    CkeBox lane = cke_layout_band_box(scene, band);
    lane.top += PADDING;
    lane.bottom -= PADDING + 1;
    CkeBox run = lane;
    CkeLine run_line = CKE_CAUSE_NONE;
    for (unsigned i = 0; path && i < painter->column_count; i++) {
        CkeBox box = {lane.left + i * painter->pixel, lane.top,
                      lane.left + (i + 1) * painter->pixel, lane.bottom};
        CkeInterval time = cke_scene_to_trace(
            scene, band->document,
            (CkeStretch){cke_scene_time(scene, box.left), cke_scene_time(scene, box.right)});
        CkeLine line =
            cke_length_ns(time) ? paint_column(painter, path, time, box) : CKE_CAUSE_NONE;
        if (line != run_line) {
            paint_run(painter, run_line, run);
            run.left = box.left;
            run_line = line;
        }
        run.right = box.right;
    }
    paint_run(painter, run_line, run);
}
