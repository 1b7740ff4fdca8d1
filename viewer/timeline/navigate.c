#include "viewer/timeline/navigate.h"

#include "viewer/timeline/layout.h"

#include <math.h>

enum {
    NARROWEST_REVEALED = 6,
    REVEALED_WIDTH = 90,
    SCROLL_MARGIN = 28,
};

static void scroll_to_item(CkeScene *scene, CkeItem item)
{
    const CkeSection *section = NULL;
    CkeBox box;
    bool has_lanes_here = (item.kind == CKE_ITEM_BLOCK) == (scene->mode == CKE_MODE_SMS);
    if (!has_lanes_here || !cke_document_lane_of(cke_scene_document(scene, item.document),
                                                 item.kind, item.index, &section))
        return;
    const CkeShownJob *job = cke_scene_document(scene, item.document)->job;
    const CkeShownRank *rank = job ? job->ranks->pdata[0] : NULL;
    if (rank && section->device == CKE_NONE && !cke_layout_item_box(scene, item, &box) &&
        cke_scene_is_folded(scene, &rank->section))
        cke_scene_toggle(scene, &rank->section);
    if (!cke_layout_item_box(scene, item, &box) && cke_scene_is_folded(scene, section))
        cke_scene_toggle(scene, section);
    if (!cke_layout_item_box(scene, item, &box))
        return;
    unsigned row = 0;
    const CkeBand *band = cke_layout_item_band(scene, item, &row);
    double top = scene->plot.top + scene->fixed_height;
    box = cke_layout_row_box(scene, band, row);
    if (band->is_pinned && scene->fixed_bands > 0)
        return;
    if (box.top < top)
        cke_scene_scroll_to(scene, scene->scroll + box.top - top - SCROLL_MARGIN);
    else if (box.bottom > scene->plot.bottom)
        cke_scene_scroll_to(scene, scene->scroll + box.bottom - scene->plot.bottom + SCROLL_MARGIN);
}

void cke_scene_reveal(CkeScene *scene, CkeItem item)
{
    if (scene->mode == CKE_MODE_SMS && (item.kind == CKE_ITEM_CALL || item.kind == CKE_ITEM_RANGE))
        cke_scene_set_mode(scene, CKE_MODE_QUEUES);
    cke_scene_select(scene, item);
    scroll_to_item(scene, item);

    CkeStretch time = cke_scene_item_time(scene, item);
    double length_ns = time.end_ns - time.start_ns;
    double view_ns = scene->view.end_ns - scene->view.start_ns;
    if (length_ns > 0 && length_ns < NARROWEST_REVEALED * cke_scene_ns_per_pixel(scene))
        view_ns = length_ns * (scene->plot.right - scene->plot.left) / REVEALED_WIDTH;
    else if (time.start_ns >= scene->view.start_ns && time.end_ns <= scene->view.end_ns)
        return;
    view_ns = MAX(view_ns, 1.2 * length_ns);
    double middle_ns = (time.start_ns + time.end_ns) / 2;
    cke_scene_show(scene, (CkeStretch){middle_ns - view_ns / 2, middle_ns + view_ns / 2});
}

void cke_scene_show_finding(CkeScene *scene, unsigned document, const CkeFinding *finding)
{
    if (scene->mode != CKE_MODE_QUEUES)
        cke_scene_set_mode(scene, CKE_MODE_QUEUES);
    CkeItem worst = {CKE_ITEM_OPERATION, document, finding->victims.worst};
    CkeItem blocker = cke_scene_blocker(scene, worst);
    if (blocker.kind != CKE_ITEM_NONE)
        scroll_to_item(scene, blocker);
    scroll_to_item(scene, worst);
    cke_scene_select(scene, worst);
    cke_scene_fit(scene, cke_scene_from_trace(scene, document, finding->victims.worst_interval));
}

/* The nearest item of any of the lane's rows. */
static uint32_t neighbour_in_lane(const CkeTrace *trace, const CkeLane *lane, int64_t start_ns,
                                  uint32_t item, int direction)
{
    CkeStripSource source = cke_item_source(trace, lane->items);
    uint32_t best = CKE_NONE;
    for (unsigned row = 0; row < lane->rows->len; row++) {
        uint32_t next = cke_strip_neighbour(lane->rows->pdata[row], start_ns, item, direction);
        if (next == CKE_NONE)
            continue;
        int64_t next_ns = cke_strip_source_interval(source, next)->start_ns;
        int64_t best_ns = best == CKE_NONE ? 0 : cke_strip_source_interval(source, best)->start_ns;
        bool earlier = next_ns < best_ns || (next_ns == best_ns && next < best);
        if (best == CKE_NONE || earlier == (direction > 0))
            best = next;
    }
    return best;
}

static bool has_items(const CkeScene *scene, const CkeBand *band)
{
    return band->lane && band->lane->rows->len > 0 && !cke_scene_is_estimate(scene, band->section);
}

static void reveal_first_in_view(CkeScene *scene)
{
    for (unsigned i = cke_layout_band_below(scene, scene->plot.top); i < scene->bands->len; i++) {
        const CkeBand *band = &g_array_index(scene->bands, CkeBand, i);
        if (!has_items(scene, band) || band->section->device == CKE_NONE)
            continue;
        CkeInterval view = cke_scene_to_trace(scene, band->document, scene->view);
        const CkeTrace *trace = cke_scene_document(scene, band->document)->trace;
        uint32_t first = neighbour_in_lane(trace, band->lane, view.start_ns - 1, CKE_NONE, 1);
        if (first != CKE_NONE) {
            cke_scene_reveal(scene, (CkeItem){band->lane->items, band->document, first});
            return;
        }
    }
}

void cke_scene_step(CkeScene *scene, int direction)
{
    CkeItem item = scene->selected;
    if (item.kind == CKE_ITEM_NONE) {
        reveal_first_in_view(scene);
        return;
    }
    const CkeDocument *document = cke_scene_document(scene, item.document);
    const CkeLane *lane = cke_document_lane_of(document, item.kind, item.index, NULL);
    if (!lane)
        return;
    CkeStripSource source = cke_item_source(document->trace, item.kind);
    item.index = neighbour_in_lane(document->trace, lane,
                                   cke_strip_source_interval(source, item.index)->start_ns,
                                   item.index, direction);
    if (item.index != CKE_NONE)
        cke_scene_reveal(scene, item);
}

static double distance_ns(CkeStretch time, double to_ns)
{
    return MAX(MAX(time.start_ns - to_ns, to_ns - time.end_ns), 0);
}

/* Of the band's rows on show. Of nested ranges, the innermost. */
static CkeItem nearest_in_band(const CkeScene *scene, const CkeBand *band, double time_ns)
{
    int64_t at_ns =
        cke_scene_to_trace(scene, band->document, (CkeStretch){time_ns, time_ns}).start_ns;
    CkeItem nearest = {CKE_ITEM_NONE};
    double least_ns = INFINITY;
    for (unsigned i = 0; i < 2 * MIN(MAX(band->rows, 1), band->lane->rows->len); i++) {
        CkeItem item = {
            band->lane->items, band->document,
            cke_strip_neighbour(band->lane->rows->pdata[i / 2], at_ns, CKE_NONE, i % 2 ? -1 : 1)};
        double ns = item.index == CKE_NONE ? INFINITY
                                           : distance_ns(cke_scene_item_time(scene, item), time_ns);
        if (item.index != CKE_NONE && ns <= least_ns) {
            least_ns = ns;
            nearest = item;
        }
    }
    return nearest;
}

void cke_scene_show_sm(CkeScene *scene, unsigned document, int64_t device, uint32_t sm)
{
    if (scene->mode != CKE_MODE_SMS)
        cke_scene_set_mode(scene, CKE_MODE_SMS);
    const CkeDocument *open = cke_scene_document(scene, document);
    for (unsigned i = 0; i < open->sections->len; i++) {
        const CkeSection *section = open->sections->pdata[i];
        for (unsigned j = 0; j < section->lanes[CKE_MODE_SMS]->len; j++) {
            CkeBand band = {document, section, section->lanes[CKE_MODE_SMS]->pdata[j], .rows = 1};
            if (band.lane->kind == CKE_LANE_SM && band.lane->subject == sm &&
                open->trace->devices[section->device].id == device && has_items(scene, &band))
                cke_scene_reveal(
                    scene,
                    nearest_in_band(scene, &band, (scene->view.start_ns + scene->view.end_ns) / 2));
        }
    }
}

void cke_scene_change_lane(CkeScene *scene, int direction)
{
    unsigned row = 0;
    const CkeBand *from = cke_layout_item_band(scene, scene->selected, &row);
    const CkeBand *bands = (const CkeBand *)scene->bands->data;
    CkeStretch time = cke_scene_item_time(scene, scene->selected);
    double time_ns =
        (MAX(time.start_ns, scene->view.start_ns) + MIN(time.end_ns, scene->view.end_ns)) / 2;
    for (ptrdiff_t i = from ? from - bands + direction : -1; i >= 0 && i < scene->bands->len;
         i += direction) {
        if (!has_items(scene, &bands[i]) || bands[i].lane->kind == CKE_LANE_STRETCHED)
            continue;
        /* The view stays, so a lane with nothing in it is passed over. */
        CkeItem item = nearest_in_band(scene, &bands[i], time_ns);
        CkeStretch found = cke_scene_item_time(scene, item);
        if (found.end_ns >= scene->view.start_ns && found.start_ns <= scene->view.end_ns) {
            cke_scene_select(scene, item);
            scroll_to_item(scene, item);
            return;
        }
    }
}

/* Matches are numbered by document, then by kind and then by index. */
static int compare_items(CkeItem one, CkeItem other)
{
    if (one.document != other.document)
        return one.document < other.document ? -1 : 1;
    if (one.kind != other.kind)
        return one.kind < other.kind ? -1 : 1;
    return (one.index > other.index) - (one.index < other.index);
}

typedef struct {
    CkeItem item;
    uint64_t number; /* from 1; 0 for no match */
} Match;

typedef struct {
    const CkeScene *scene;
    CkeItem from;
    double from_ns;                    /* where there is no such item */
    Match first, last, previous, next; /* the last two are the neighbours of `from` */
} Census;

static void count_match(Census *census, CkeItem item)
{
    int order = compare_items(item, census->from);
    if (census->from.kind == CKE_ITEM_NONE)
        order = cke_scene_item_time(census->scene, item).end_ns < census->from_ns ? -1 : 1;
    census->last = (Match){item, census->last.number + 1};
    if (census->first.number == 0)
        census->first = census->last;
    if (order < 0 && census->next.number == 0)
        census->previous = census->last;
    if (order > 0 && census->next.number == 0)
        census->next = census->last;
}

static bool meets(CkeInterval time, int64_t start_ns, int64_t end_ns)
{
    return start_ns < time.end_ns && end_ns >= time.start_ns;
}

static Census take_census(const CkeScene *scene, CkeItem from)
{
    Census census = {.scene = scene, .from = from, .from_ns = scene->view.start_ns};
    /* A selected step has some of the one before it in view. */
    if (cke_scene_has_range(scene) && scene->range.start_ns < scene->view.end_ns)
        census.from_ns = MAX(census.from_ns, scene->range.start_ns);
    for (unsigned i = 0; scene->matches && i < scene->documents->len; i++) {
        const CkeDocument *document = cke_scene_document(scene, i);
        const CkeTrace *trace = document->trace;
        const CkeMatches *matches = scene->matches->pdata[i];
        /* What a part has beyond its time is only a margin. */
        CkeSelection searched = document->selection;
        if (!cke_trace_is_part(trace))
            searched.window = CKE_ALL_TIME;
        for (uint32_t j = 0; j < trace->operation_count; j++)
            if (cke_matches_operation(matches, trace, &trace->operations[j]) &&
                cke_selection_has(&searched, j))
                count_match(&census, (CkeItem){CKE_ITEM_OPERATION, i, j});
        for (uint32_t j = 0; j < trace->range_count; j++)
            if (matches->names[trace->ranges[j].name] &&
                meets(searched.window, trace->ranges[j].start_ns, trace->ranges[j].end_ns))
                count_match(&census, (CkeItem){CKE_ITEM_RANGE, i, j});
        for (uint32_t j = 0; j < trace->call_count; j++)
            if (cke_matches_call(matches, &trace->calls[j]) &&
                meets(searched.window, trace->calls[j].start_ns, trace->calls[j].end_ns))
                count_match(&census, (CkeItem){CKE_ITEM_CALL, i, j});
    }
    return census;
}

uint64_t cke_scene_search(CkeScene *scene, CkeQuery *query)
{
    g_clear_pointer(&scene->matches, g_ptr_array_unref);
    if (!query)
        return 0;
    scene->matches = g_ptr_array_new_with_free_func((GDestroyNotify)cke_matches_free);
    for (unsigned i = 0; i < scene->documents->len; i++)
        g_ptr_array_add(scene->matches,
                        cke_matches_new(cke_scene_document(scene, i)->trace, query));
    return take_census(scene, scene->selected).last.number;
}

uint64_t cke_scene_next_match(CkeScene *scene, int direction)
{
    CkeItem from = scene->selected.kind == CKE_ITEM_BLOCK ? cke_scene_lit(scene) : scene->selected;
    Census census = take_census(scene, from);
    Match match = direction > 0 ? census.next : census.previous;
    if (match.number == 0)
        match = direction > 0 ? census.first : census.last;
    if (match.number > 0)
        cke_scene_reveal(scene, match.item);
    return match.number;
}
