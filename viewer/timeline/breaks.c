/* Time that was not recorded: hatched, so that it cannot be taken for an idle device. */
#include "report/text.h"
#include "schema/captures.h"
#include "viewer/timeline/painter.h"

#include <math.h>

enum {
    HATCH_STEP = 8,
    NARROWEST_HATCHED = 4,
    LABEL_HEIGHT = 15,
    LABEL_MARGIN = 6,
};

static void hatch(CkePainter *painter, CkeBox box)
{
    double height = box.bottom - box.top;
    cairo_t *cairo = cke_canvas_pen(painter->canvas, painter->theme->muted, 0.35);
    cairo_save(cairo);
    cairo_rectangle(cairo, box.left, box.top, box.right - box.left, height);
    cairo_clip(cairo);
    cairo_set_line_width(cairo, 1);
    for (int i = 0; i * HATCH_STEP < box.right - box.left + height; i++) {
        cairo_move_to(cairo, box.left + i * HATCH_STEP, box.top);
        cairo_rel_line_to(cairo, -height, height);
    }
    cairo_stroke(cairo);
    cairo_restore(cairo);
}

/* In the section's first lane, so that no rule between lanes crosses it. */
static void label(CkePainter *painter, const CkeBand *first, CkeBox box, CkeInterval time)
{
    CkeBox lane = cke_layout_band_box(painter->scene, first);
    box.top = first->lane ? box.top : lane.bottom;
    box.bottom = MIN(box.bottom, box.top + LABEL_HEIGHT + 2);
    g_autofree char *text =
        g_strdup_printf("%s not recorded", cke_text_duration_typeset(cke_length_ns(time)).text);
    double half = cke_canvas_text_width(painter->canvas, text, CKE_FONT_SMALL) / 2 + LABEL_MARGIN;
    double x = round((box.left + box.right) / 2);
    double y = round((box.top + box.bottom) / 2);
    if (2 * half > box.right - box.left || LABEL_HEIGHT > box.bottom - box.top)
        return;
    box = (CkeBox){x - half, y - LABEL_HEIGHT / 2.0, x + half, y + LABEL_HEIGHT / 2.0};
    cke_canvas_fill(painter->canvas, box, painter->theme->heading);
    cke_canvas_text(painter->canvas, box, text,
                    (CkeTextStyle){CKE_FONT_SMALL, painter->theme->muted, 0.5});
}

static void paint(CkePainter *painter, const CkeBand *band, CkeBox section, CkeBreaks breaks)
{
    const CkeScene *scene = painter->scene;
    const CkeDocument *document = cke_scene_document(scene, band->document);
    double origin_ns = (double)document->origin_ns;
    CkeBox box = {0, MAX(section.top, scene->plot.top), 0, MIN(section.bottom, scene->plot.bottom)};
    /* Each turn moves on by a pixel at least, however many breaks there are. */
    for (double x = scene->plot.left; breaks.count && x < scene->plot.right;) {
        double now_ns = CLAMP(origin_ns + cke_scene_time(scene, x), -0x1p62, 0x1p62);
        uint32_t next = cke_breaks_before(breaks, (int64_t)now_ns);
        if (next == breaks.count)
            return;
        CkeInterval time = breaks.items[next];
        box.left = MAX(cke_scene_x(scene, (double)(time.start_ns - document->origin_ns)), x);
        box.right =
            MIN(cke_scene_x(scene, (double)(time.end_ns - document->origin_ns)), scene->plot.right);
        x = MAX(box.right, x) + painter->pixel;
        if (box.right <= box.left)
            continue;
        cke_canvas_fill(painter->canvas, box, painter->theme->heading);
        if (box.right - box.left >= NARROWEST_HATCHED)
            hatch(painter, box);
        /* The host's ranges go on through a pause, and would cover the label. */
        if (box.right - box.left >= NARROWEST_HATCHED && band->section->device != CKE_NONE)
            label(painter, band, box, time);
    }
}

void cke_paint_breaks(CkePainter *painter, const CkeBand *band, CkeBox section)
{
    const CkeTrace *trace = cke_scene_document(painter->scene, band->document)->trace;
    uint32_t device = band->section->device;
    CkeBreaks own = cke_breaks_of(trace, device);
    paint(painter, band, section, own);
    CkeBreaks host = cke_breaks_of(trace, CKE_NONE);
    if (device == CKE_NONE || !cke_trace_is_part(trace) || host.count == 0)
        return;
    /* A device's own breaks lie between its loaded operations. Elsewhere the host's stand in. */
    const CkeDevice *slice = &trace->devices[device];
    uint32_t before = 0;
    uint32_t after = 0;
    if (slice->operation_count > 0) {
        const CkeOperation *loaded = &trace->operations[slice->first_operation];
        before = cke_breaks_before(host, loaded[0].start_ns);
        after = cke_breaks_before(host, loaded[slice->operation_count - 1].start_ns);
    }
    paint(painter, band, section, (CkeBreaks){host.items, before});
    paint(painter, band, section, (CkeBreaks){host.items + after, host.count - after});
}
