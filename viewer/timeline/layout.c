#include "viewer/timeline/layout.h"

#include "viewer/timeline/steps.h"

#include <math.h>
#include <string.h>

enum {
    OVERVIEW_HEIGHT = 32,
    OVERVIEW_HEIGHT_WITH_STEPS = 22,
    STEPS_HEIGHT = 26,
    SQUEEZED_TRACK = 19,
    LOWEST_PINNED_SM = 18,
    HEADING_HEIGHT = 24,
    MARGIN = 12,
    LABEL_INDENT = 24,
    NARROWEST_GUTTER = 112,
    WIDEST_GUTTER = 220,
    NARROWEST_PLOT = 16,
    MOST_LANE_ZOOM = 256,
    /* A queue with more rows than this gets rows as thin as packed ones. */
    MOST_TALL_ROWS = 4,
    /* In a picture, the height that queue and SM lanes share. */
    NATURAL_HEIGHT = 660,
};

/* A row's height. Where `least` and `most` differ, the row stretches to fill the plot, and grows
 * when the user zooms the lanes. */
static const struct {
    double least;
    double natural;
    double most;
} row_heights[CKE_LANE_KIND_COUNT] = {
    [CKE_LANE_RANGES] = {20, 20, 20},   [CKE_LANE_CALLS] = {22, 22, 22},
    [CKE_LANE_RUNNING] = {34, 34, 34},  [CKE_LANE_STRETCHED] = {20, 20, 20},
    [CKE_LANE_QUEUE] = {18, 28, 44},    [CKE_LANE_PACKED] = {1, 22, 30},
    [CKE_LANE_SM] = {1, 48, 96},        [CKE_LANE_PATH] = {22, 22, 22},
    [CKE_LANE_ESTIMATE] = {18, 28, 44}, [CKE_LANE_RANK] = {9, 18, 24},
};

static CkeLaneKind sizing_of(const CkeBand *band)
{
    CkeLaneKind kind = band->lane->kind;
    bool crowded =
        (kind == CKE_LANE_QUEUE || kind == CKE_LANE_ESTIMATE) && band->rows > MOST_TALL_ROWS;
    return crowded ? CKE_LANE_PACKED : kind;
}

static bool stretches(const CkeBand *band)
{
    return band->lane && row_heights[sizing_of(band)].least < row_heights[sizing_of(band)].most;
}

static guint find_pin(const CkeScene *scene, const CkeBand *band)
{
    guint place = 0;
    for (; place < scene->pins->len; place++) {
        CkePin pin = g_array_index(scene->pins, CkePin, place);
        if (pin.document == band->document && pin.device == band->section->device &&
            pin.kind == band->lane->kind && pin.subject == band->lane->subject)
            break;
    }
    return place;
}

/* Lists the section's pinned lanes, or else its heading and the others. */
static void list_section(CkeScene *scene, unsigned document, const CkeSection *section, bool pinned)
{
    const GPtrArray *lanes = section->lanes[scene->mode];
    if (lanes->len == 0)
        return;
    CkeBand heading = {.document = document, .section = section, .height = HEADING_HEIGHT};
    if (!pinned)
        g_array_append_val(scene->bands, heading);
    bool folded = !pinned && cke_scene_is_folded(scene, section);
    for (unsigned i = 0; i < lanes->len; i++) {
        const CkeLane *lane = lanes->pdata[i];
        CkeBand band = {document,
                        section,
                        lane,
                        .fold_width = CKE_FOLD_WIDTH,
                        .rows = folded ? lane->folded_rows : lane->open_rows,
                        .is_pinned = pinned};
        band.rows = pinned ? MAX(band.rows, lane->folded_rows) : band.rows;
        /* An SM lane is one row as far as sharing out the height goes. */
        band.rows = lane->kind == CKE_LANE_SM ? MIN(band.rows, 1) : band.rows;
        band.height = band.rows * row_heights[lane->kind].natural;
        if (band.rows > 0 && pinned == (find_pin(scene, &band) < scene->pins->len) &&
            (lane->kind != CKE_LANE_PATH || cke_scene_path(scene, document, section->device)))
            g_array_append_val(scene->bands, band);
    }
}

/* Those of one device, which is CKE_NONE for the host; or with NULL, all. */
static void list_sections(CkeScene *scene, unsigned document, const uint32_t *device, bool pinned)
{
    const CkeEstimate *estimate = scene->estimate;
    const GPtrArray *sections = cke_scene_document(scene, document)->sections;
    for (unsigned i = 0; i < sections->len; i++) {
        const CkeSection *section = sections->pdata[i];
        if (device && section->device != *device)
            continue;
        list_section(scene, document, section, pinned);
        if (estimate && estimate->document == document &&
            estimate->section.device == section->device)
            list_section(scene, document, &estimate->section, pinned);
    }
}

/* Ranks of one document share its host, and may share a device. Each is listed once, under the
 * first that is unfolded. */
static void list_ranks(CkeScene *scene, unsigned document)
{
    const GPtrArray *ranks = cke_scene_document(scene, document)->job->ranks;
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < ranks->len; i++) {
        const CkeSection *section = &((const CkeShownRank *)ranks->pdata[i])->section;
        CkeBand band = {document, section, section->lanes[CKE_MODE_QUEUES]->pdata[0],
                        .rows = CKE_RANK_ROWS, .fold_width = CKE_FOLD_WIDTH};
        g_array_append_val(scene->bands, band);
        const CkeEstimate *estimate = scene->estimate;
        bool is_open =
            !cke_scene_is_folded(scene, section) || (estimate && estimate->document == document &&
                                                     estimate->section.device == section->device);
        const uint32_t devices[] = {CKE_NONE, section->device};
        for (size_t j = 0; is_open && j < G_N_ELEMENTS(devices); j++) {
            if (g_hash_table_add(listed, GUINT_TO_POINTER(devices[j])))
                list_sections(scene, document, &devices[j], false);
        }
    }
}

static void list_bands(CkeScene *scene, bool pinned)
{
    for (unsigned i = 0; i < scene->documents->len; i++) {
        if (cke_scene_job(scene) && scene->mode == CKE_MODE_QUEUES && !pinned)
            list_ranks(scene, i);
        else
            list_sections(scene, i, NULL, pinned);
    }
}

static double row_height(const CkeScene *scene, const CkeBand *band, double share, bool natural)
{
    CkeLaneKind sizing = sizing_of(band);
    double most = natural ? row_heights[sizing].natural : row_heights[sizing].most;
    double height = CLAMP(share, row_heights[sizing].least, most) * scene->lane_zoom;
    if (band->is_pinned && sizing == CKE_LANE_SM)
        height = MAX(height, LOWEST_PINNED_SM);
    /* Whole pixels look even, but on very thin rows they would waste much of the height. */
    return height >= 4 ? floor(height) : height;
}

/* Where the lanes would not fit, the plots above them give up some height. */
static void squeeze_tracks(CkeScene *scene, double room)
{
    CkeBand *bands = (CkeBand *)scene->bands->data;
    for (unsigned i = 0; i < scene->bands->len; i++)
        room -= stretches(&bands[i]) ? bands[i].rows * row_heights[sizing_of(&bands[i])].least
                                     : bands[i].height;
    for (unsigned i = 0; room < 0 && i < scene->bands->len; i++) {
        if (bands[i].lane && bands[i].lane->items == CKE_ITEM_NONE)
            bands[i].height = MIN(bands[i].height, SQUEEZED_TRACK);
    }
}

static void place_bands(CkeScene *scene, bool natural)
{
    g_array_set_size(scene->bands, 0);
    if (scene->pins->len > 0)
        list_bands(scene, true);
    unsigned pinned = scene->bands->len;
    list_bands(scene, false);
    double spare = scene->plot.bottom - scene->plot.top;
    if (!natural)
        squeeze_tracks(scene, spare);
    double stretchy_rows = 0;
    for (unsigned i = 0; i < scene->bands->len; i++) {
        const CkeBand *band = &g_array_index(scene->bands, CkeBand, i);
        stretchy_rows += stretches(band) ? band->rows : 0;
        spare -= stretches(band) ? 0 : band->height;
    }
    double share = spare / MAX(stretchy_rows, 1);
    if (natural)
        share = MAX(NATURAL_HEIGHT / MAX(stretchy_rows, 1), 4);

    scene->bands_height = 0;
    for (unsigned i = 0; i < scene->bands->len; i++) {
        CkeBand *band = &g_array_index(scene->bands, CkeBand, i);
        if (stretches(band))
            band->height = band->rows * row_height(scene, band, share, natural);
        band->top = scene->bands_height;
        scene->bands_height += band->height;
    }
    /* Pinned lanes that would leave little room for the others scroll with them. */
    double pinned_height = pinned ? g_array_index(scene->bands, CkeBand, pinned).top : 0;
    bool fit = pinned_height <= 0.6 * (scene->plot.bottom - scene->plot.top);
    scene->fixed_bands = fit ? pinned : 0;
    scene->fixed_height = fit ? pinned_height : 0;
}

static double gutter_width(CkeScene *scene)
{
    /* Laying out text is slow, so of labels as long as each other only the first is measured. */
    uint64_t measured = 0;
    double width = 0;
    for (unsigned i = 0; i < scene->bands->len; i++) {
        const CkeLane *lane = g_array_index(scene->bands, CkeBand, i).lane;
        uint64_t length = lane ? UINT64_C(1) << MIN(strlen(lane->label), 63) : 0;
        if (length & ~measured)
            width = MAX(width, cke_canvas_text_width(scene->canvas, lane->label, CKE_FONT_NORMAL));
        measured |= length;
    }
    width += LABEL_INDENT + MARGIN + 4;
    return CLAMP(width, NARROWEST_GUTTER, WIDEST_GUTTER);
}

CkeBox cke_layout_steps_box(const CkeScene *scene, unsigned strip)
{
    double top = strip * STEPS_HEIGHT;
    return (CkeBox){scene->plot.left, top, scene->plot.right, top + STEPS_HEIGHT - 1};
}

CkeBox cke_layout_overview_box(const CkeScene *scene)
{
    unsigned strips = cke_scene_step_strips(scene);
    CkeBox box = cke_layout_steps_box(scene, strips);
    box.bottom = box.top + (strips ? OVERVIEW_HEIGHT_WITH_STEPS : OVERVIEW_HEIGHT);
    return box;
}

static double head_height(const CkeScene *scene)
{
    if (!scene->is_picture)
        return cke_layout_overview_box(scene).bottom + CKE_RULER_HEIGHT;
    unsigned lines = 0;
    for (unsigned i = 0; i < scene->documents->len; i++)
        lines += 1 + MIN(g_strv_length(cke_scene_document(scene, i)->warnings), CKE_TITLE_WARNINGS);
    if (cke_scene_job(scene))
        lines = 1 + MIN(g_strv_length(cke_scene_job(scene)->notes), CKE_TITLE_WARNINGS);
    return lines * CKE_TITLE_LINE + MARGIN + CKE_RULER_HEIGHT;
}

static double foot_height(const CkeScene *scene)
{
    return scene->legend_lines * CKE_LEGEND_LINE + 8;
}

static void update(CkeScene *scene)
{
    scene->plot.top = head_height(scene);
    scene->plot.bottom = MAX(scene->height - foot_height(scene), scene->plot.top);
    place_bands(scene, false);
    scene->plot.left = gutter_width(scene);
    scene->plot.right = MAX(scene->width, scene->plot.left + NARROWEST_PLOT);
    cke_scene_choose_detail(scene);
    cke_scene_scroll_to(scene, scene->scroll);
}

void cke_layout_resize(CkeScene *scene, double width, double height)
{
    scene->width = width;
    scene->height = height;
    update(scene);
}

void cke_scene_set_mode(CkeScene *scene, CkeMode mode)
{
    scene->mode = mode;
    scene->scroll = 0;
    scene->lane_zoom = 1;
    update(scene);
}

void cke_scene_toggle(CkeScene *scene, const CkeSection *section)
{
    if (!g_hash_table_remove(scene->toggled, section->lanes[scene->mode]))
        g_hash_table_add(scene->toggled, section->lanes[scene->mode]);
    update(scene);
}

void cke_scene_toggle_pin(CkeScene *scene, const CkeBand *band)
{
    guint place = find_pin(scene, band);
    CkePin pin = {band->document, band->section->device, band->lane->kind, band->lane->subject};
    if (place < scene->pins->len)
        g_array_remove_index(scene->pins, place);
    else
        g_array_append_val(scene->pins, pin);
    update(scene);
}

void cke_scene_set_estimate(CkeScene *scene, CkeEstimate *estimate)
{
    g_clear_pointer(&scene->estimate, cke_estimate_free);
    scene->estimate = estimate;
    update(scene);
    double top = INFINITY;
    double bottom = 0;
    for (unsigned i = 0; i < scene->bands->len; i++) {
        const CkeBand *band = &g_array_index(scene->bands, CkeBand, i);
        if (cke_scene_is_estimate(scene, band->section)) {
            top = MIN(top, band->top);
            bottom = band->top + band->height;
        }
    }
    /* Its end comes into view, as far as the measured lanes keep a third of the plot. */
    double page = scene->plot.bottom - scene->plot.top;
    if (bottom > 0)
        cke_scene_scroll_to(scene, MIN(MAX(scene->scroll, bottom - page), top - page / 3));
}

void cke_scene_zoom_lanes(CkeScene *scene, double factor, double y)
{
    double depth = CLAMP(y, scene->plot.top, scene->plot.bottom) - scene->plot.top;
    unsigned anchor = cke_layout_band_below(scene, scene->plot.top + depth);
    scene->lane_zoom = CLAMP(scene->lane_zoom * factor, 1, MOST_LANE_ZOOM);
    if (anchor == scene->bands->len) {
        update(scene);
        return;
    }
    CkeBand before = g_array_index(scene->bands, CkeBand, anchor);
    double share = (scene->scroll + depth - before.top) / before.height;
    update(scene);
    CkeBand after = g_array_index(scene->bands, CkeBand, anchor);
    cke_scene_scroll_to(scene, after.top + share * after.height - depth);
}

double cke_layout_natural_height(CkeScene *scene)
{
    place_bands(scene, true);
    double height = head_height(scene) + MAX(scene->bands_height, 64) + foot_height(scene);
    update(scene);
    return ceil(height);
}

unsigned cke_layout_band_below(const CkeScene *scene, double y)
{
    bool is_fixed = y < scene->plot.top + scene->fixed_height;
    unsigned low = is_fixed ? 0 : scene->fixed_bands;
    unsigned high = is_fixed && scene->fixed_bands ? scene->fixed_bands : scene->bands->len;
    while (low < high) {
        unsigned middle = low + (high - low) / 2;
        if (cke_layout_band_box(scene, &g_array_index(scene->bands, CkeBand, middle)).bottom <= y)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

CkeBox cke_layout_band_box(const CkeScene *scene, const CkeBand *band)
{
    bool scrolls = !band->is_pinned || scene->fixed_bands == 0;
    double top = scene->plot.top + band->top - (scrolls ? scene->scroll : 0);
    return (CkeBox){scene->plot.left, top, scene->plot.right, top + band->height};
}

CkeBox cke_layout_row_box(const CkeScene *scene, const CkeBand *band, unsigned row)
{
    CkeBox box = cke_layout_band_box(scene, band);
    bool stacked = band->lane->kind == CKE_LANE_SM;
    if (stacked && band->height >= 16) {
        box.top += 2;
        box.bottom -= 2;
    }
    double height = (box.bottom - box.top) / MAX(band->rows, 1);
    double padding = 0;
    if (!stacked && height >= 14)
        padding = height >= 26 ? 3 : 1;
    box.top += row * height;
    box.bottom = box.top + height - padding - (height >= 4 ? 1 : 0);
    box.top += padding;
    return box;
}

static uint32_t row_in_band(const CkeScene *scene, const CkeBand *band, const CkeLane *home,
                            CkeItem item)
{
    bool packed =
        band->lane && item.kind == CKE_ITEM_OPERATION &&
        (band->lane->kind == CKE_LANE_PACKED ||
         (band->lane->kind == CKE_LANE_RANK && cke_scene_is_folded(scene, band->section)));
    if (band->document != item.document || (band->lane != home && !packed))
        return CKE_NONE;
    uint32_t row = cke_lane_row_of(band->lane, item.index);
    if (band->rows == 0)
        return 0;
    return row < band->rows ? row : CKE_NONE;
}

const CkeBand *cke_layout_item_band(const CkeScene *scene, CkeItem item, unsigned *row)
{
    const CkeLane *home =
        cke_document_lane_of(cke_scene_document(scene, item.document), item.kind, item.index, NULL);
    for (unsigned i = 0; home && i < scene->bands->len; i++) {
        const CkeBand *band = &g_array_index(scene->bands, CkeBand, i);
        *row = row_in_band(scene, band, home, item);
        if (*row != CKE_NONE)
            return band;
    }
    return NULL;
}

bool cke_layout_item_box(const CkeScene *scene, CkeItem item, CkeBox *box)
{
    unsigned row = 0;
    const CkeBand *band = cke_layout_item_band(scene, item, &row);
    if (!band)
        return false;
    CkeStretch time = cke_scene_item_time(scene, item);
    *box = cke_layout_row_box(scene, band, row);
    box->left = cke_scene_x(scene, time.start_ns);
    box->right = MAX(cke_scene_x(scene, time.end_ns), box->left + 1);
    /* Arrows still point its way when it has scrolled under the pinned lanes. */
    if (!band->is_pinned && scene->fixed_bands &&
        box->bottom <= scene->plot.top + scene->fixed_height)
        box->top = box->bottom = scene->plot.top + scene->fixed_height;
    return true;
}
