#include "viewer/timeline/gaps.h"

#include "analysis/ranges.h"
#include "report/explain/sentences.h"
#include "report/frames.h"
#include "schema/captures.h"

enum {
    SHOWN_LINES = 3,
    SMALLEST_SHOWN_PARTS = 20,
    SITE_COLUMNS = 120,
};

/* Narrows the gap to what the lane leaves free around the moment. False where it is busy then. */
static bool narrow(CkeGap *gap, const CkeTrace *trace, const CkeLane *lane, int64_t at_ns)
{
    for (unsigned row = 0; row < lane->rows->len; row++) {
        uint32_t before = cke_strip_neighbour(lane->rows->pdata[row], at_ns, CKE_NONE, -1);
        uint32_t after = cke_strip_neighbour(lane->rows->pdata[row], at_ns, CKE_NONE, 1);
        if (before != CKE_NONE)
            gap->time.start_ns = MAX(gap->time.start_ns, trace->operations[before].end_ns);
        if (after != CKE_NONE && trace->operations[after].start_ns < gap->time.end_ns) {
            gap->time.end_ns = trace->operations[after].start_ns;
            gap->next.index = after;
        }
    }
    return gap->time.start_ns <= at_ns;
}

/* Of one queue's lane or, for NULL, of all the section's. */
static bool find(const CkeScene *scene, unsigned document, const CkeSection *section,
                 const CkeLane *only, int64_t at_ns, CkeGap *gap)
{
    const GPtrArray *lanes = section->lanes[CKE_MODE_QUEUES];
    *gap = (CkeGap){{CKE_ITEM_OPERATION, document, CKE_NONE}, CKE_ALL_TIME, only};
    for (unsigned i = 0; i < lanes->len; i++) {
        const CkeLane *lane = lanes->pdata[i];
        if (lane->kind == CKE_LANE_QUEUE && (!only || lane == only) &&
            !narrow(gap, cke_scene_document(scene, document)->trace, lane, at_ns))
            return false;
    }
    CkeBreaks breaks = cke_breaks_of(cke_scene_document(scene, document)->trace, section->device);
    return gap->next.index != CKE_NONE && gap->time.start_ns != CKE_ALL_TIME.start_ns &&
           !cke_breaks_divide(breaks, gap->time);
}

bool cke_gap_at(const CkeScene *scene, const CkeBand *band, double time_ns, CkeGap *gap)
{
    int64_t at_ns =
        cke_scene_to_trace(scene, band->document, (CkeStretch){time_ns, time_ns}).start_ns;
    return find(scene, band->document, band->section, NULL, at_ns, gap) ||
           (band->lane && band->lane->kind == CKE_LANE_QUEUE &&
            find(scene, band->document, band->section, band->lane, at_ns, gap));
}

bool cke_gap_selected(const CkeScene *scene, CkeGap *gap)
{
    bool found = false;
    for (unsigned i = 0; cke_scene_has_range(scene) && i < scene->documents->len; i++) {
        const GPtrArray *sections = cke_scene_document(scene, i)->sections;
        CkeInterval time = cke_scene_to_trace(scene, i, scene->range);
        for (unsigned j = 0; j < sections->len; j++) {
            CkeGap around;
            if (!find(scene, i, sections->pdata[j], NULL, time.start_ns, &around) ||
                around.time.end_ns < time.end_ns ||
                (found && cke_length_ns(around.time) >= cke_length_ns(gap->time)))
                continue;
            *gap = around;
            found = true;
        }
    }
    return found;
}

/* By length, and the earlier of two equals first. */
static bool is_longer(CkeInterval one, CkeInterval other)
{
    return cke_length_ns(one) != cke_length_ns(other) ? cke_length_ns(one) > cke_length_ns(other)
                                                      : one.start_ns < other.start_ns;
}

static void find_longest(const CkeScene *scene, unsigned document, uint32_t device,
                         const CkeGap *below, CkeGap *longest)
{
    CkeSelection all = cke_scene_document(scene, document)->selection;
    CkeInterval view = cke_scene_to_trace(scene, document, scene->view);
    all.window = CKE_ALL_TIME;
    int64_t ended_ns = INT64_MIN;
    for (uint32_t i = 0;
         ended_ns < view.end_ns && (i = cke_selection_next(&all, device, i)) != CKE_NONE; i++) {
        CkeInterval time = {ended_ns, all.trace->operations[i].start_ns};
        if (ended_ns != INT64_MIN && time.end_ns > MAX(view.start_ns, ended_ns) &&
            is_longer(time, longest->time) && (!below || is_longer(below->time, time)) &&
            !cke_breaks_divide(cke_breaks_of(all.trace, device), time))
            *longest = (CkeGap){{CKE_ITEM_OPERATION, document, i}, time};
        ended_ns = MAX(ended_ns, all.trace->operations[i].end_ns);
    }
}

bool cke_gap_next_longest(const CkeScene *scene, CkeGap *gap)
{
    CkeGap selected;
    const CkeGap *below = cke_gap_selected(scene, &selected) ? &selected : NULL;
    *gap = (CkeGap){0};
    for (unsigned i = 0; i < scene->documents->len; i++) {
        for (uint32_t j = 0; j < cke_scene_document(scene, i)->trace->device_count; j++)
            find_longest(scene, i, j, below, gap);
    }
    return gap->next.kind != CKE_ITEM_NONE;
}

/* "train.py:41 in main" or, without a site, the call's name. */
static void append_site(GString *out, CkeDocument *document, uint32_t call)
{
    uint32_t site = cke_call_site(document->trace, call);
    g_autofree char *whole = site == CKE_NONE ? NULL : cke_frame_text(document->trace, site);
    g_autofree char *fitted = whole ? cke_text_fit_ends(whole, SITE_COLUMNS) : NULL;
    g_string_append(out, fitted ? fitted : cke_document_label(document, CKE_ITEM_CALL, call));
}

/* "cudaMemcpy, from train.py:41 in main" */
static void append_call(GString *out, CkeDocument *document, uint32_t call)
{
    if (cke_call_site(document->trace, call) != CKE_NONE)
        g_string_append_printf(out, "%s, from ", cke_document_label(document, CKE_ITEM_CALL, call));
    append_site(out, document, call);
}

static void append_range(GString *out, CkeDocument *document, uint32_t call, int64_t at_ns)
{
    const CkeTrace *trace = document->trace;
    g_autoptr(GArray) ranges = cke_ranges_around(trace, trace->calls[call].thread, at_ns);
    if (ranges->len == 0)
        return;
    const char *name = cke_document_label(document, CKE_ITEM_RANGE,
                                          g_array_index(ranges, uint32_t, ranges->len - 1));
    if (!g_str_has_suffix(out->str, name))
        g_string_append_printf(out, ", in the range %s", name);
}

/* Where the host was during the piece or, where the path is on the device, the launch it led to. */
static void add_place(CkeDetails *details, const CkeScene *scene, unsigned index,
                      const CkePathPiece *piece)
{
    CkeDocument *document = cke_scene_document(scene, index);
    const CkeTrace *trace = document->trace;
    uint32_t call =
        piece->call != CKE_NONE ? piece->call : trace->operations[piece->operation].call;
    if (call == CKE_NONE)
        return;
    GString *out = g_string_new(NULL);
    int64_t at_ns = trace->calls[call].start_ns;
    uint32_t previous = document->explanation->facts->calls[call].previous;
    if (piece->call == CKE_NONE) {
        g_string_append_printf(out, "%s was launched by ",
                               cke_document_label(document, CKE_ITEM_OPERATION, piece->operation));
        append_call(out, document, call);
    } else if (piece->time.end_ns <= at_ns) {
        g_string_append(out, "The host was in its own code, ");
        if (previous != CKE_NONE)
            append_site(g_string_append(out, "between "), document, previous);
        append_site(g_string_append(out, previous != CKE_NONE ? " and " : "before "), document,
                    call);
        at_ns = piece->time.start_ns + cke_length_ns(piece->time) / 2;
    } else {
        bool is_after = piece->time.start_ns >= trace->calls[call].end_ns;
        g_string_append(out, is_after ? "The host was launching again after a wait in "
                                      : "The host was in ");
        append_call(out, document, call);
    }
    append_range(out, document, call, at_ns);
    details->site = g_string_free(g_string_append_c(out, '.'), false);
    details->stack = trace->calls[call].stack;
    details->source = cke_frame_source(trace, cke_call_site(trace, call));
}

static CkeLine largest_line(const int64_t *lines_ns)
{
    CkeLine largest = CKE_CAUSE_NONE;
    for (int line = 0; line < CKE_LINE_COUNT; line++)
        largest = lines_ns[line] > lines_ns[largest] ? (CkeLine)line : largest;
    return largest;
}

static void add_reasons(CkeDetails *details, const CkeScene *scene, const CkeGap *gap,
                        const CkePath *path)
{
    int64_t lines_ns[CKE_LINE_COUNT];
    cke_path_sum(path, gap->time, lines_ns);
    size_t count = 0;
    const CkePathPiece *pieces = cke_path_pieces(path, gap->time, &count);
    const CkePathPiece *longest = NULL;
    CkeLine line = largest_line(lines_ns);
    for (size_t i = 0; i < count; i++) {
        if (pieces[i].line == line && (!longest || is_longer(pieces[i].time, longest->time)))
            longest = &pieces[i];
    }
    if (!longest)
        return;
    add_place(details, scene, gap->next.document, longest);

    GString *why = g_string_new("Why: ");
    for (int shown = 0; shown < SHOWN_LINES; shown++, line = largest_line(lines_ns)) {
        if (shown > 0 && lines_ns[line] <= cke_length_ns(gap->time) / SMALLEST_SHOWN_PARTS)
            break;
        g_string_append_printf(why, "%s%s %s", shown ? ", " : "", cke_cause_title(line),
                               cke_text_duration_typeset(lines_ns[line]).text);
        lines_ns[line] = 0;
    }
    details->wait = g_string_free(g_string_append_c(why, '.'), false);
}

CkeDetails cke_gap_details(const CkeScene *scene, const CkeGap *gap)
{
    CkeDocument *document = cke_scene_document(scene, gap->next.document);
    const CkeTrace *trace = document->trace;
    const char *next = cke_document_label(document, gap->next.kind, gap->next.index);
    CkeLabel length = cke_text_duration_typeset(cke_length_ns(gap->time));
    CkeDetails details = {0};
    if (gap->lane) {
        g_auto(CkeDetails) of_next = cke_details_of(scene, gap->next);
        details.title = g_strdup_printf("%s is idle for %s", gap->lane->label, length.text);
        details.summary = g_strdup_printf("Other queues ran meanwhile. Next here is %s:", next);
        details.wait = g_steal_pointer(&of_next.wait);
        details.site = g_steal_pointer(&of_next.site);
        return details;
    }
    uint32_t device = trace->queues[trace->operations[gap->next.index].queue].device;
    details.title = trace->device_count == 1
                        ? g_strdup_printf("Idle for %s", length.text)
                        : g_strdup_printf("Device %" G_GINT64_FORMAT " is idle for %s",
                                          trace->devices[device].id, length.text);
    details.summary = g_strdup_printf("%s. Next came %s.",
                                      document->selection.chosen ? "None of the filtered work ran"
                                                                 : "The device ran nothing",
                                      next);
    const CkePath *path = cke_scene_path(scene, gap->next.document, device);
    if (path)
        add_reasons(&details, scene, gap, path);
    return details;
}

CkeDetails cke_path_details(const CkeScene *scene, unsigned document, const CkePathPiece *piece)
{
    CkeDetails details = {0};
    details.title = g_strdup(cke_cause_title(piece->line));
    details.title[0] = g_ascii_toupper(details.title[0]);
    details.summary = g_strdup_printf("%s of the critical path",
                                      cke_text_duration_typeset(cke_length_ns(piece->time)).text);
    add_place(&details, scene, document, piece);
    return details;
}
