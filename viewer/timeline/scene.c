#include "viewer/timeline/scene.h"

#include "schema/sort.h"

#include <math.h>

enum {
    /* An SM lane shows single blocks once each has this many pixels. */
    THINNEST_BLOCK = 3,
    THINNEST_STACK = 10,
    NARROWEST_BLOCK = 10, /* on average, if every SM were always full */
    /* With more blocks in view, on more than MANY_SMS, boxes are folded twice as coarsely, for
     * speed. */
    CROWD_OF_BLOCKS = 200000,
    MANY_SMS = 32,
};

static const double narrowest_view_ns = 50;
static const double fit_margin = 0.025;

static void include(CkeStretch *stretch, CkeStretch other)
{
    stretch->start_ns = MIN(stretch->start_ns, other.start_ns);
    stretch->end_ns = MAX(stretch->end_ns, other.end_ns);
}

static CkeStretch with_margin(CkeStretch stretch, double share)
{
    double length_ns = stretch.end_ns - stretch.start_ns;
    double margin_ns = MAX(length_ns * share, (narrowest_view_ns - length_ns) / 2);
    return (CkeStretch){stretch.start_ns - margin_ns, stretch.end_ns + margin_ns};
}

static void measure_time(CkeScene *scene)
{
    scene->work = scene->extent = (CkeStretch){INFINITY, -INFINITY};
    for (unsigned i = 0; i < scene->documents->len; i++) {
        include(&scene->work, cke_scene_from_trace(scene, i, cke_scene_document(scene, i)->work));
        include(&scene->extent,
                cke_scene_from_trace(scene, i, cke_scene_document(scene, i)->extent));
    }
}

CkeScene *cke_scene_new(GPtrArray *documents, const char *font_family)
{
    CkeScene *scene = g_new(CkeScene, 1);
    *scene = (CkeScene){
        .theme = cke_theme_default(false),
        .legend_lines = 1,
        .documents = g_ptr_array_ref(documents),
        .canvas = cke_canvas_new(font_family),
        .palette = cke_palette_new(documents, CKE_COLOUR_BY_KERNEL),
        .lit_operation = CKE_NONE,
        .step = CKE_NONE,
        .lane_zoom = 1,
        .toggled = g_hash_table_new(NULL, NULL),
        .pins = g_array_new(false, false, sizeof(CkePin)),
        .bands = g_array_new(false, false, sizeof(CkeBand)),
        .overview = g_array_new(false, true, sizeof(CkeLevel)),
    };
    for (unsigned i = 0; i < G_N_ELEMENTS(scene->step_bars); i++)
        scene->step_bars[i] = g_array_new(false, true, sizeof(CkeStepBar));
    measure_time(scene);
    cke_scene_fit(scene, scene->work);
    return scene;
}

void cke_scene_free(CkeScene *scene)
{
    g_hash_table_unref(scene->toggled);
    g_clear_pointer(&scene->matches, g_ptr_array_unref);
    g_clear_pointer(&scene->dependencies, g_array_unref);
    g_clear_pointer(&scene->estimate, cke_estimate_free);
    for (unsigned i = 0; i < G_N_ELEMENTS(scene->step_bars); i++) {
        g_array_unref(scene->step_bars[i]);
        g_free(scene->surveys[i]);
    }
    g_array_unref(scene->pins);
    g_array_unref(scene->bands);
    g_array_unref(scene->overview);
    cke_palette_free(scene->palette);
    cke_canvas_free(scene->canvas);
    g_ptr_array_unref(scene->documents);
    g_free(scene);
}

void cke_scene_set_colouring(CkeScene *scene, CkeColouring colouring)
{
    cke_palette_free(scene->palette);
    scene->palette = cke_palette_new(scene->documents, colouring);
}

bool cke_scene_is_folded(const CkeScene *scene, const CkeSection *section)
{
    return section->starts_folded[scene->mode] !=
           g_hash_table_contains(scene->toggled, section->lanes[scene->mode]);
}

static uint32_t launched_by(const CkeTrace *trace, uint32_t call)
{
    for (uint32_t i = 0; i < trace->operation_count; i++)
        if (trace->operations[i].call == call)
            return i;
    return CKE_NONE;
}

void cke_scene_select(CkeScene *scene, CkeItem item)
{
    const CkeTrace *trace = cke_scene_document(scene, item.document)->trace;
    scene->selected = item;
    scene->lit_operation = CKE_NONE;
    if (item.kind == CKE_ITEM_OPERATION)
        scene->lit_operation = item.index;
    else if (item.kind == CKE_ITEM_BLOCK)
        scene->lit_operation = trace->blocks[item.index].operation;
    else if (item.kind == CKE_ITEM_CALL)
        scene->lit_operation = launched_by(trace, item.index);

    g_clear_pointer(&scene->dependencies, g_array_unref);
    if (scene->lit_operation != CKE_NONE &&
        cke_shows_buffers(trace, &trace->operations[scene->lit_operation])) {
        g_autoptr(CkeFootprints) footprints = cke_footprints_new(trace);
        scene->dependencies = cke_dependencies_of(footprints, scene->lit_operation);
    }
}

void cke_scene_align(CkeScene *scene, unsigned document, int64_t time_ns, int64_t to_ns)
{
    long double origin_ns = (long double)time_ns - to_ns + cke_scene_document(scene, 0)->origin_ns;
    cke_scene_document(scene, document)->origin_ns =
        (int64_t)CLAMP(origin_ns, -CKE_TIME_LIMIT_NS, CKE_TIME_LIMIT_NS);
    g_array_set_size(scene->overview, 0);
    measure_time(scene);
}

const CkePath *cke_scene_path(const CkeScene *scene, unsigned document, uint32_t device)
{
    const CkeExplanation *explanation = cke_scene_document(scene, document)->explanation;
    return explanation ? explanation->devices[device].moments : NULL;
}

static size_t blocks_before(const CkeTrace *trace, int64_t time_ns)
{
    return cke_sort_count_below(trace->blocks, trace->block_count, sizeof(CkeBlock), time_ns);
}

void cke_scene_choose_detail(CkeScene *scene)
{
    double blocks = 0; /* in view, for each device */
    for (unsigned i = 0; scene->mode == CKE_MODE_SMS && i < scene->bands->len; i++) {
        CkeBand *band = &g_array_index(scene->bands, CkeBand, i);
        if (!band->lane) {
            const CkeTrace *trace = cke_scene_document(scene, band->document)->trace;
            CkeInterval view = cke_scene_to_trace(scene, band->document, scene->view);
            blocks =
                (double)(blocks_before(trace, view.end_ns) - blocks_before(trace, view.start_ns)) /
                trace->device_count;
        } else if (band->lane->kind == CKE_LANE_SM) {
            unsigned stack = band->section->most_blocks;
            unsigned sms = band->section->subjects[CKE_MODE_SMS];
            bool tall = band->height >= MAX(stack * THINNEST_BLOCK, THINNEST_STACK);
            bool wide = blocks / sms / stack * NARROWEST_BLOCK <= scene->width;
            bool crowded = blocks > CROWD_OF_BLOCKS && sms > MANY_SMS;
            band->rows = tall && wide ? stack : 0;
            band->fold_width = crowded ? 2 * CKE_FOLD_WIDTH : CKE_FOLD_WIDTH;
        }
    }
}

void cke_scene_show(CkeScene *scene, CkeStretch stretch)
{
    CkeStretch bounds = with_margin(scene->extent, 10 * fit_margin);
    /* Far from the origin a double cannot tell nanoseconds apart, and the view must not vanish. */
    double narrowest_ns = MAX(narrowest_view_ns, (bounds.end_ns - bounds.start_ns) * 0x1p-42);
    double length_ns =
        MAX(MIN(stretch.end_ns - stretch.start_ns, bounds.end_ns - bounds.start_ns), narrowest_ns);
    double start_ns = (stretch.start_ns + stretch.end_ns - length_ns) / 2;
    start_ns = MAX(MIN(start_ns, bounds.end_ns - length_ns), bounds.start_ns);
    scene->view = (CkeStretch){start_ns, start_ns + length_ns};
    scene->awaited = (CkeStepGoal){0};
    cke_scene_choose_detail(scene);
}

void cke_scene_fit(CkeScene *scene, CkeStretch stretch)
{
    cke_scene_show(scene, with_margin(stretch, fit_margin));
}

void cke_scene_zoom(CkeScene *scene, double factor, double x)
{
    CkeStretch view = scene->view;
    double anchor_ns = cke_scene_time(scene, CLAMP(x, scene->plot.left, scene->plot.right));
    factor = MIN(factor, (view.end_ns - view.start_ns) / narrowest_view_ns);
    cke_scene_show(scene, (CkeStretch){anchor_ns - (anchor_ns - view.start_ns) / factor,
                                       anchor_ns + (view.end_ns - anchor_ns) / factor});
}

void cke_scene_pan(CkeScene *scene, double pixels)
{
    double shift_ns = pixels * cke_scene_ns_per_pixel(scene);
    cke_scene_show(scene,
                   (CkeStretch){scene->view.start_ns + shift_ns, scene->view.end_ns + shift_ns});
}

void cke_scene_scroll_to(CkeScene *scene, double scroll)
{
    double hidden = scene->bands_height - (scene->plot.bottom - scene->plot.top);
    scene->scroll = round(MAX(MIN(scroll, hidden), 0));
}

CkeStretch cke_scene_from_trace(const CkeScene *scene, unsigned document, CkeInterval interval)
{
    int64_t origin_ns = cke_scene_document(scene, document)->origin_ns;
    return (CkeStretch){(double)(interval.start_ns - origin_ns),
                        (double)(interval.end_ns - origin_ns)};
}

static int64_t to_trace_time(int64_t origin_ns, double time_ns)
{
    long double sum_ns = (long double)origin_ns + time_ns;
    return (int64_t)CLAMP(sum_ns, -CKE_TIME_LIMIT_NS, CKE_TIME_LIMIT_NS);
}

CkeInterval cke_scene_to_trace(const CkeScene *scene, unsigned document, CkeStretch stretch)
{
    int64_t origin_ns = cke_scene_document(scene, document)->origin_ns;
    return (CkeInterval){to_trace_time(origin_ns, floor(stretch.start_ns)),
                         to_trace_time(origin_ns, ceil(stretch.end_ns))};
}

CkeItem cke_scene_lit(const CkeScene *scene)
{
    CkeItemKind kind = scene->lit_operation == CKE_NONE ? CKE_ITEM_NONE : CKE_ITEM_OPERATION;
    return (CkeItem){kind, scene->selected.document, scene->lit_operation};
}

CkeItem cke_scene_launch(const CkeScene *scene, CkeItem operation)
{
    const CkeTrace *trace = cke_scene_document(scene, operation.document)->trace;
    if (operation.kind == CKE_ITEM_NONE || trace->operations[operation.index].call == CKE_NONE)
        return (CkeItem){.kind = CKE_ITEM_NONE};
    return (CkeItem){CKE_ITEM_CALL, operation.document, trace->operations[operation.index].call};
}

CkeItem cke_scene_blocker(const CkeScene *scene, CkeItem operation)
{
    const CkeExplanation *explanation = cke_scene_document(scene, operation.document)->explanation;
    const CkeWait *wait = explanation && operation.kind != CKE_ITEM_NONE
                              ? &explanation->waits[operation.index]
                              : NULL;
    if (!wait || wait->blocker_kind == CKE_BLOCKER_NONE || wait->blocker == CKE_NONE)
        return (CkeItem){.kind = CKE_ITEM_NONE};
    return (CkeItem){wait->blocker_kind == CKE_BLOCKER_CALL ? CKE_ITEM_CALL : CKE_ITEM_OPERATION,
                     operation.document, wait->blocker};
}

CkeStretch cke_scene_item_time(const CkeScene *scene, CkeItem item)
{
    CkeStripSource source =
        cke_item_source(cke_scene_document(scene, item.document)->trace, item.kind);
    return cke_scene_from_trace(scene, item.document,
                                *cke_strip_source_interval(source, item.index));
}

CkeStretch cke_scene_overview_time(const CkeScene *scene)
{
    return with_margin(scene->work, fit_margin);
}
