#include "viewer/timeline/paint.h"

#include "schema/sort.h"
#include "viewer/timeline/painter.h"
#include "viewer/timeline/steps.h"

#include <math.h>
#include <string.h>

enum {
    INDENT = 24,
    GAP = 10,
    LABEL_HEIGHT = 15,
    NARROWEST_MARKED_STEP = 24,
};

/* Any overlap in a column of pixels, however short, tints it at least this much. */
static const double faintest_tint = 0.25;

static void shade_column(CkePainter *painter, double time_ns, double share)
{
    const CkeScene *scene = painter->scene;
    double column = (round(cke_scene_x(scene, time_ns)) - scene->plot.left) / painter->pixel;
    if (column >= 0 && column < painter->column_count) {
        CkeColour *colour = &painter->backdrop[(unsigned)column];
        *colour = cke_colour_mix(*colour, painter->theme->text, share);
    }
}

static void mark_steps(CkePainter *painter, unsigned document)
{
    const CkeScene *scene = painter->scene;
    const CkeDeviceExplanation *device = cke_scene_steps(scene, document);
    if (!device)
        return;
    CkeInterval view = cke_scene_to_trace(scene, document, scene->view);
    const size_t size = sizeof *device->steps;
    size_t first = cke_sort_count_below(device->steps, device->pace.count, size, view.start_ns);
    size_t end = cke_sort_count_below(device->steps, device->pace.count, size, view.end_ns);
    if ((double)(end - first) * NARROWEST_MARKED_STEP > scene->width)
        return;
    for (size_t i = first - (first > 0); i < end; i++) {
        CkeStretch time = cke_scene_from_trace(scene, document, device->steps[i]);
        shade_column(painter, time.end_ns, 0.4);
        if (i == 0 || device->steps[i - 1].end_ns != device->steps[i].start_ns)
            shade_column(painter, time.start_ns, 0.4);
    }
}

static void prepare_backdrop(CkePainter *painter, const CkeBand *band)
{
    const CkeScene *scene = painter->scene;
    const CkeTheme *theme = painter->theme;
    memset(painter->columns, 0, painter->column_count * sizeof(CkeLevel));
    if (band->section->levels) {
        CkeLevelGrid grid = {cke_scene_document(scene, band->document)->origin_ns,
                             scene->view.start_ns, cke_scene_ns_per_pixel(scene) * painter->pixel,
                             painter->column_count};
        cke_levels_sample(band->section->levels, grid, painter->columns);
    }
    CkeColour plain =
        cke_scene_is_estimate(scene, band->section) ? theme->estimate : theme->background;
    for (unsigned i = 0; i < painter->column_count; i++) {
        double overlap = painter->columns[i].overlap;
        double strength = overlap > 0 ? faintest_tint + (1 - faintest_tint) * overlap : 0;
        painter->backdrop[i] = cke_colour_mix(plain, theme->tint, round(strength * 16) / 16);
    }
    for (unsigned i = 0; i < painter->ticks.count; i++)
        shade_column(painter, painter->ticks.first_ns + i * painter->ticks.step_ns, 0.07);
    if (!cke_scene_is_estimate(scene, band->section))
        mark_steps(painter, band->document);
}

char *cke_section_title(const CkeScene *scene, const CkeBand *band)
{
    if (cke_scene_is_estimate(scene, band->section))
        return g_strdup(scene->estimate->title);
    const CkeDocument *document = cke_scene_document(scene, band->document);
    GString *title = g_string_new(NULL);
    if (scene->documents->len > 1)
        g_string_append_printf(title, "%s · ", document->name);
    if (band->section->device == CKE_NONE)
        return g_string_free(g_string_append(title, "Host"), false);

    const CkeDevice *device = &document->trace->devices[band->section->device];
    g_autofree char *name = cke_text_fit(device->name, 64);
    if (document->trace->device_count > 1 || !*name)
        g_string_append_printf(title, "Device %" G_GINT64_FORMAT "%s", device->id,
                               *name ? ": " : "");
    return g_string_free(g_string_append(title, name), false);
}

static char *section_note(const CkeScene *scene, const CkeBand *band)
{
    const CkeDocument *document = cke_scene_document(scene, band->document);
    const CkeSection *section = band->section;
    unsigned subjects = section->subjects[scene->mode];
    bool abridged = section->starts_folded[scene->mode] && cke_scene_is_folded(scene, section);
    if (cke_scene_is_estimate(scene, section))
        return g_strdup(scene->estimate->note);
    if (section->device == CKE_NONE)
        return g_strdup_printf("%s%s", cke_text_count(subjects, "thread").text,
                               abridged ? " · some rows folded away" : "");
    if (subjects == 0)
        return g_strdup("no blocks were recorded");

    const CkeOverlap *overlap = &document->overlaps[section->device];
    bool cpu = document->trace->devices[section->device].flags & CKE_DEVICE_CPU;
    const char *unit = scene->mode == CKE_MODE_QUEUES ? "queue" : cpu ? "core" : "SM";
    return g_strdup_printf(
        "%s · %s%s · %s%s · %s overlap", cke_text_count(overlap->kernels, "kernel").text,
        cke_text_count(subjects, unit).text, abridged ? ", packed" : "",
        document->large && overlap->breaks > 0 ? "about " : "",
        cke_text_duration_typeset(overlap->span_ns).text,
        cke_text_percent(overlap->kernel_overlap_ns, overlap->kernel_busy_ns).text);
}

static void paint_expander(CkePainter *painter, double x, double y, bool folded)
{
    cairo_t *cairo = cke_canvas_pen(painter->canvas, painter->theme->muted, 1);
    cairo_save(cairo);
    cairo_translate(cairo, x, y);
    cairo_rotate(cairo, folded ? 0 : G_PI / 2);
    cairo_move_to(cairo, -2, -4);
    cairo_line_to(cairo, 3, 0);
    cairo_line_to(cairo, -2, 4);
    cairo_fill(cairo);
    cairo_restore(cairo);
}

static void paint_heading(CkePainter *painter, const CkeBand *band)
{
    const CkeScene *scene = painter->scene;
    const CkeTheme *theme = painter->theme;
    CkeBox box = cke_layout_band_box(scene, band);
    box.left = 0;
    bool is_estimate = cke_scene_is_estimate(scene, band->section);
    cke_canvas_fill(painter->canvas, box,
                    is_estimate ? cke_colour_mix(theme->estimate, theme->warning, 0.35)
                                : theme->heading);
    if (!scene->is_picture && is_estimate)
        cke_canvas_text(painter->canvas, (CkeBox){0, box.top, INDENT, box.bottom}, "×",
                        (CkeTextStyle){CKE_FONT_BOLD, theme->muted, 0.5});
    else if (!scene->is_picture)
        paint_expander(painter, INDENT / 2.0, (box.top + box.bottom) / 2,
                       cke_scene_is_folded(scene, band->section));

    g_autofree char *title = cke_section_title(scene, band);
    g_autofree char *note = section_note(scene, band);
    box.left = scene->is_picture ? GAP : INDENT;
    box.right -= GAP;
    box.left += GAP + cke_canvas_text(painter->canvas, box, title,
                                      (CkeTextStyle){CKE_FONT_BOLD, theme->text, 0});
    cke_canvas_text(painter->canvas, box, note,
                    (CkeTextStyle){CKE_FONT_SMALL, is_estimate ? theme->text : theme->muted, 0});
}

/* Thin lanes are labelled at round numbers, with a tick at the lane that is meant. */
static void paint_thin_label(CkePainter *painter, const CkeBand *band, CkeBox box)
{
    unsigned every = 2;
    while (every * band->height < LABEL_HEIGHT + 4)
        every *= 2;
    uint32_t sm = band->lane->subject;
    double lanes_left = (double)band->section->subjects[CKE_MODE_SMS] - sm;
    if (sm % every != 0 || (sm > 0 && lanes_left * band->height < LABEL_HEIGHT - 2))
        return;
    cke_canvas_fill(painter->canvas, (CkeBox){box.right, box.top, box.right + GAP, box.top + 1},
                    painter->theme->border);
    box.bottom = box.top + LABEL_HEIGHT - 2;
    cke_canvas_text(painter->canvas, box, band->lane->label,
                    (CkeTextStyle){CKE_FONT_SMALL, painter->theme->muted, 0});
}

static void paint_pin(CkePainter *painter, double x, double y)
{
    cairo_t *cairo = cke_canvas_pen(painter->canvas, painter->theme->accent, 1);
    cairo_arc(cairo, x, y - 2, 3, 0, 2 * G_PI);
    cairo_rectangle(cairo, x - 0.5, y, 1, 6);
    cairo_fill(cairo);
}

static void paint_rank_label(CkePainter *painter, const CkeBand *band, CkeBox box)
{
    const CkeTheme *theme = painter->theme;
    if (!painter->scene->is_picture)
        paint_expander(painter, INDENT / 2.0, (box.top + box.bottom) / 2,
                       cke_scene_is_folded(painter->scene, band->section));
    bool is_late = cke_shown_rank_of(band->section)->is_straggler;
    cke_canvas_text(painter->canvas, box, band->lane->label,
                    (CkeTextStyle){is_late ? CKE_FONT_BOLD : CKE_FONT_NORMAL,
                                   is_late ? theme->blocker : theme->text, 0});
}

static void paint_label(CkePainter *painter, const CkeBand *band)
{
    const CkeScene *scene = painter->scene;
    CkeBox box = cke_layout_band_box(scene, band);
    box = (CkeBox){INDENT, box.top, scene->plot.left - GAP, box.bottom};
    if (band->lane->kind == CKE_LANE_SM && band->height < LABEL_HEIGHT) {
        paint_thin_label(painter, band, box);
        return;
    }
    /* A lane taller than the plot keeps its label in sight. */
    if (band->height > 4 * LABEL_HEIGHT) {
        box.top = MAX(box.top, MIN(scene->plot.top, box.bottom - LABEL_HEIGHT));
        box.bottom = MIN(box.bottom, MAX(scene->plot.bottom, box.top + LABEL_HEIGHT));
    }
    if (band->is_pinned)
        paint_pin(painter, INDENT / 2.0, round((box.top + box.bottom) / 2));
    if (band->lane->kind == CKE_LANE_RANK) {
        paint_rank_label(painter, band, box);
        return;
    }
    CkeLaneKind kind = band->lane->kind;
    bool minor = kind == CKE_LANE_RUNNING || kind == CKE_LANE_PATH || kind == CKE_LANE_RANGES ||
                 kind == CKE_LANE_STRETCHED || kind == CKE_LANE_ESTIMATE;
    cke_canvas_text(
        painter->canvas, box, band->lane->label,
        (CkeTextStyle){CKE_FONT_NORMAL, minor ? painter->theme->muted : painter->theme->text, 0});
}

/* The plot and the labels beside it. */
static void clip_to_bands(CkePainter *painter)
{
    CkeBox box = painter->scene->plot;
    box.left = 0;
    cke_canvas_clip(painter->canvas, box);
}

static void paint_lane(CkePainter *painter, const CkeBand *band)
{
    const CkeScene *scene = painter->scene;
    CkeBox box = cke_layout_band_box(scene, band);
    clip_to_bands(painter);
    if (band->height >= LABEL_HEIGHT)
        cke_canvas_fill(painter->canvas, (CkeBox){0, box.bottom - 1, box.right, box.bottom},
                        painter->theme->rule);
    paint_label(painter, band);
    cke_canvas_clip(painter->canvas, scene->plot);
    if (band->lane->outline)
        cke_paint_outline(painter, band);
    if (band->lane->kind == CKE_LANE_RUNNING)
        cke_paint_running(painter, band);
    else if (band->lane->kind == CKE_LANE_PATH)
        cke_paint_path(painter, band);
    else
        cke_paint_rows(painter, band);
    cke_paint_rank_waits(painter, band);
}

/* Paints the visible bands of the section that `first` is in, and returns the index after them. */
static unsigned paint_section(CkePainter *painter, unsigned first, unsigned visible_end)
{
    const CkeScene *scene = painter->scene;
    const CkeBand *bands = &g_array_index(scene->bands, CkeBand, 0);
    unsigned end = first;
    while (end < visible_end && bands[end].section == bands[first].section)
        end++;
    CkeBox box = cke_layout_band_box(scene, &bands[first]);
    box.bottom = cke_layout_band_box(scene, &bands[end - 1]).bottom;

    prepare_backdrop(painter, &bands[first]);
    cke_canvas_clip(painter->canvas, scene->plot);
    cke_canvas_fill_columns(painter->canvas, box, painter->backdrop, painter->column_count);
    cke_paint_breaks(painter, &bands[first], box);
    for (unsigned i = first; i < end; i++)
        if (bands[i].lane)
            paint_lane(painter, &bands[i]);

    cke_canvas_clip(painter->canvas, scene->plot);
    if (cke_scene_is_estimate(scene, bands[first].section))
        cke_paint_saving(painter,
                         (CkeBox){box.left, box.top + (bands[first].lane ? 0 : bands[first].height),
                                  box.right, MIN(box.bottom, scene->plot.bottom)});

    clip_to_bands(painter);
    cke_canvas_fill(painter->canvas, (CkeBox){box.left - 1, box.top, box.left, box.bottom},
                    painter->theme->border);
    return end;
}

/* Over the bands that have scrolled under them. */
static void paint_fixed_bands(CkePainter *painter)
{
    const CkeScene *scene = painter->scene;
    CkeBox box = {0, scene->plot.top, scene->plot.right, scene->plot.top + scene->fixed_height};
    clip_to_bands(painter);
    cke_canvas_fill(painter->canvas, box, painter->theme->background);
    for (unsigned i = 0; i < scene->fixed_bands;)
        i = paint_section(painter, i, scene->fixed_bands);
    box.top = box.bottom - 1;
    if (scene->fixed_bands > 0)
        cke_canvas_fill(painter->canvas, box, painter->theme->muted);
}

static void paint_bands(CkePainter *painter)
{
    const CkeScene *scene = painter->scene;
    CkeBox scrolled = {0, scene->plot.top + scene->fixed_height, scene->plot.right,
                       scene->plot.bottom};
    unsigned first = cke_layout_band_below(scene, scrolled.top);
    unsigned end = MIN(cke_layout_band_below(scene, scrolled.bottom) + 1, scene->bands->len);
    for (unsigned i = first; i < end;)
        i = paint_section(painter, i, end);
    paint_fixed_bands(painter);
    cke_canvas_clip(scene->canvas, scene->plot);
    cke_paint_selection(painter);

    /* Last, so that arrows pass under their text. */
    cke_canvas_clip(scene->canvas, scrolled);
    for (unsigned i = first; i < end; i++)
        if (!g_array_index(scene->bands, CkeBand, i).lane)
            paint_heading(painter, &g_array_index(scene->bands, CkeBand, i));
}

static void paint_title(CkePainter *painter)
{
    const CkeScene *scene = painter->scene;
    const CkeTheme *theme = painter->theme;
    double top = 6;
    for (unsigned i = 0; i < scene->documents->len; i++) {
        const CkeDocument *document = cke_scene_document(scene, i);
        CkeBox line = {GAP, top, scene->width - GAP, top + CKE_TITLE_LINE};
        line.left += GAP + cke_canvas_text(painter->canvas, line, document->name,
                                           (CkeTextStyle){CKE_FONT_BOLD, theme->text, 0});
        cke_canvas_text(painter->canvas, line, document->verdict,
                        (CkeTextStyle){CKE_FONT_NORMAL, theme->text, 0});
        top += CKE_TITLE_LINE;

        CkeTextStyle style = {CKE_FONT_SMALL, document->is_doubtful ? theme->blocker : theme->muted,
                              0};
        for (unsigned j = 0; j < CKE_TITLE_WARNINGS && document->warnings[j]; j++) {
            cke_canvas_text(painter->canvas, (CkeBox){GAP, top, line.right, top + CKE_TITLE_LINE},
                            document->warnings[j], style);
            top += CKE_TITLE_LINE;
        }
    }
}

void cke_scene_paint(CkeScene *scene, cairo_surface_t *surface)
{
    CkeBox whole = {0, 0, scene->width, scene->height};
    double pixel = cke_canvas_begin(scene->canvas, surface, whole);
    unsigned column_count = (unsigned)ceil((scene->plot.right - scene->plot.left) / pixel);
    g_autofree CkeLevel *columns = g_new(CkeLevel, column_count);
    g_autofree CkeColour *backdrop = g_new(CkeColour, column_count);
    g_autoptr(GArray) folds = g_array_new(false, false, sizeof(CkeFold));
    CkePainter painter = {scene, scene->canvas, &scene->theme, pixel,   cke_ticks_choose(scene),
                          folds, column_count,  columns,       backdrop};
    for (unsigned i = 0; i < scene->palette->swatches->len; i++)
        ((CkeSwatch *)scene->palette->swatches->pdata[i])->painted = false;

    cke_canvas_fill(scene->canvas, whole, scene->theme.background);
    paint_bands(&painter);
    cke_canvas_clip(scene->canvas, whole);
    if (scene->is_picture && cke_scene_job(scene)) {
        cke_paint_job_title(&painter, cke_scene_job(scene));
    } else if (scene->is_picture) {
        paint_title(&painter);
    } else {
        cke_paint_steps(&painter);
        cke_paint_overview(&painter);
    }
    cke_paint_legend(&painter);
    cke_paint_ruler(&painter);
    cke_canvas_end(scene->canvas);
}
