#include "viewer/timeline/document.h"

#include "analysis/blocks/distortion.h"
#include "analysis/range_names.h"
#include "report/sample.h"
#include "report/summary.h"
#include "schema/ending.h"
#include "schema/format.h"
#include "schema/open.h"

enum {
    LABEL_COLUMNS = 160,
};

/* The share of opening that reading the file takes. */
static const double reading_share = 0.8;

static void widen(CkeInterval *interval, int64_t start_ns, int64_t end_ns)
{
    interval->start_ns = MIN(interval->start_ns, start_ns);
    interval->end_ns = MAX(interval->end_ns, end_ns);
}

static void measure_time(CkeDocument *document)
{
    const CkeTrace *trace = document->trace;
    const CkeInterval nothing = {INT64_MAX, INT64_MIN};
    CkeInterval span = cke_trace_span(trace);
    document->extent = trace->operation_count > 0 ? span : nothing;
    for (uint32_t i = 0; i < trace->call_count; i++)
        widen(&document->extent, trace->calls[i].start_ns, trace->calls[i].end_ns);
    for (uint32_t i = 0; i < trace->range_count; i++)
        widen(&document->extent, trace->ranges[i].start_ns, trace->ranges[i].end_ns);
    if (document->extent.start_ns > document->extent.end_ns)
        document->extent = span;
    if (cke_trace_is_part(trace))
        document->extent = cke_intersect(trace->part.extent, trace->part.time);
    document->origin_ns = trace->operation_count > 0 ? span.start_ns : document->extent.start_ns;

    document->work = trace->operation_count > 0 ? nothing : document->extent;
    document->shape_ns = g_new0(int64_t, trace->shape_count);
    for (uint32_t i = 0; i < trace->operation_count; i++) {
        if (!cke_selection_has(&document->selection, i))
            continue;
        CkeInterval time = cke_selection_clip(&document->selection, i);
        int64_t *sum_ns = &document->shape_ns[trace->operations[i].shape];
        *sum_ns = cke_saturating_add(*sum_ns, time.end_ns - time.start_ns);
        widen(&document->work, time.start_ns, time.end_ns);
    }
    /* The time that was asked for shows whole, also where the devices were idle in it. */
    CkeInterval window = document->selection.window;
    if (window.start_ns != CKE_ALL_TIME.start_ns &&
        (!document->selection.chosen || document->work.start_ns > document->work.end_ns))
        document->work = (CkeInterval){window.start_ns, MIN(window.end_ns, span.end_ns)};
}

/* From the outline, so that nothing moves or changes its colour with the part. */
static void measure_large_time(CkeDocument *document)
{
    const CkeLargeTrace *large = document->large;
    const CkePart *part = &document->trace->part;
    document->origin_ns = part->span.start_ns;
    document->extent = cke_intersect(part->extent, large->within);
    document->work = cke_intersect(part->span, large->within);
    document->shape_ns = g_new0(int64_t, document->trace->shape_count);
    for (guint i = 0; i < large->figures->lanes->len; i++) {
        const CkeOutlineLane *lane = &g_array_index(large->figures->lanes, CkeOutlineLane, i);
        const CkeOutlineCell *cells = lane->bins;
        for (uint32_t bin = 0; lane->kind == CKE_OUTLINE_QUEUE && bin < lane->bin_count; bin++) {
            uint32_t shape = cke_part_shape(part, cells[bin].shape);
            if (shape != CKE_NONE)
                document->shape_ns[shape] = cke_saturating_add(
                    document->shape_ns[shape],
                    cke_saturating_round(cells[bin].busy * (double)lane->bin_ns));
        }
    }
}

/* Fills `overlaps` unless it is NULL, and returns the sums that a verdict needs. They are of the
 * outline, unless that is NULL. */
static CkeOverlap measure_devices(const CkeSelection *selection, const CkeOutline *outline,
                                  CkeOverlap *overlaps)
{
    CkeOverlap total = {0};
    for (uint32_t i = 0; i < selection->trace->device_count; i++) {
        CkeOverlap overlap = outline ? cke_overlap_of_outline(outline, selection->trace, i)
                                     : cke_overlap_measure(selection, i);
        total.kernels += overlap.kernels;
        total.transfers += overlap.transfers;
        total.kernel_busy_ns = cke_saturating_add(total.kernel_busy_ns, overlap.kernel_busy_ns);
        total.kernel_overlap_ns =
            cke_saturating_add(total.kernel_overlap_ns, overlap.kernel_overlap_ns);
        total.max_concurrent_kernels =
            MAX(total.max_concurrent_kernels, overlap.max_concurrent_kernels);
        if (overlaps)
            overlaps[i] = overlap;
        else
            cke_overlap_clear(&overlap);
    }
    return total;
}

const char cke_unrecorded_remark[] = "This time was not recorded.";

unsigned cke_count_working_devices(const CkeTrace *trace)
{
    unsigned count = 0;
    for (uint32_t i = 0; i < trace->device_count; i++)
        count += trace->devices[i].operation_count > 0;
    return count;
}

static char *word_verdict(const CkeSelection *selection, const CkeOverlap *total)
{
    const CkeTrace *trace = selection->trace;
    if (total->kernels + total->transfers == 0 && cke_selection_is_unrecorded(selection))
        return g_strdup(cke_unrecorded_remark);
    if (total->kernels + total->transfers == 0)
        return g_strdup(trace->operation_count ? "No GPU work in this time." : "No GPU work.");
    g_autofree char *sentence = cke_summary_overlap(total);
    return g_strconcat(sentence,
                       cke_count_working_devices(trace) > 1 ? " Counted per device." : NULL, NULL);
}

char *cke_selection_verdict(const CkeSelection *selection)
{
    CkeOverlap total = measure_devices(selection, NULL, NULL);
    return word_verdict(selection, &total);
}

/* Takes the trace. */
static CkeDocument *begin(CkeTrace *trace)
{
    CkeDocument *document = g_atomic_rc_box_new0(CkeDocument);
    document->trace = trace;
    g_autofree char *name = g_path_get_basename(trace->path);
    document->name = cke_text_printable(name);
    return document;
}

/* Everything that follows from the trace and the selection. */
static bool derive(CkeDocument *document, CkeProgress progress, GError **error)
{
    const CkeTrace *trace = document->trace;
    const CkeLargeTrace *large = document->large;
    document->sections =
        cke_sections_new(&document->selection, large ? large->outline : NULL, progress);
    if (!document->sections) {
        g_set_error_literal(error, CKE_TRACE_ERROR, CKE_TRACE_ERROR_CANCELLED, "cancelled");
        return false;
    }
    for (unsigned i = 0; i < document->sections->len; i++)
        document->has_blocks |= ((CkeSection *)document->sections->pdata[i])->most_blocks > 0;

    document->labels = g_new0(char *, 2 * (size_t)trace->string_count);
    document->overlaps = g_new(CkeOverlap, trace->device_count);
    document->total =
        measure_devices(&document->selection, large ? large->figures : NULL, document->overlaps);
    (large ? measure_large_time : measure_time)(document);
    document->verdict = word_verdict(&document->selection, &document->total);
    g_auto(GStrv) of_trace = cke_summary_warnings(trace);
    g_autoptr(GStrvBuilder) warnings = g_strv_builder_new();
    for (char **warning = of_trace; *warning; warning++)
        g_strv_builder_add(warnings, *warning);
    if (document->selection.held_up)
        g_strv_builder_add(warnings, cke_filter_held_up_remark);
    document->warnings = g_strv_builder_end(warnings);
    document->is_doubtful =
        !cke_trace_is_complete(trace) || cke_trace_ending(trace).has_failed ||
        trace->operation_count == 0 ||
        cke_distortion_measure(trace, trace->operations, trace->operation_count).flagged > 0;
    return true;
}

CkeDocument *cke_document_new(CkeTrace *trace, const CkeFilter *filter, CkeProgress progress,
                              GError **error)
{
    g_autoptr(CkeDocument) document = begin(trace);
    bool is_made = cke_filter_select(filter, trace, &document->selection, error) &&
                   derive(document, progress, error);
    return is_made ? g_steal_pointer(&document) : NULL;
}

/* A part without the ranges that `step` names, such as the start-up, has its steps found from its
 * launches. In the first part that is more likely a mistake, and fails. */
static CkeDocument *load_part(CkeLargeTrace *large, CkeInterval time, char *step, bool is_first,
                              CkeProgress progress, GError **error)
{
    CkeTrace *trace =
        cke_large_trace_load(large, time, cke_progress_part(progress, 0, reading_share), error);
    if (!trace)
        return NULL;
    g_autoptr(CkeDocument) document = begin(trace);
    document->large = cke_large_trace_ref(large);
    document->step = g_strdup(step);
    if (!cke_filter_select(&(CkeFilter){.step = step}, trace, &document->selection,
                           is_first ? error : NULL)) {
        if (is_first)
            return NULL;
        cke_selection_clear(&document->selection);
    }
    document->selection.window = time;
    bool is_made = derive(document, cke_progress_part(progress, reading_share, 1), error);
    return is_made ? g_steal_pointer(&document) : NULL;
}

CkeDocument *cke_document_load_part(const CkeDocument *document, CkeInterval time,
                                    CkeProgress progress, GError **error)
{
    return load_part(document->large, time, document->step, false, progress, error);
}

CkeDocument *cke_document_open(const char *path, const CkeFilter *filter, CkeProgress progress,
                               GError **error)
{
    g_autoptr(CkeReader) reader = cke_reader_open(path, CKE_LOAD_ALL, &progress, error);
    if (!reader)
        return NULL;
    bool is_large = cke_reader_has_more(reader, CKE_SAMPLE_MOST);
    /* An outline cannot leave out kernels, so under such a filter all of its time is loaded. */
    if (is_large && !filter->device && !filter->kernel && !filter->range) {
        /* Both take a while only in a file that lacks them. */
        CkeProgress indexing = cke_progress_part(progress, 0, 0.4);
        CkeProgress outlining = cke_progress_part(progress, 0.4, 0.9);
        const CkeTimeIndex *index = cke_reader_index(reader, indexing, error);
        CkeInterval time;
        if (!index || !cke_filter_time(filter, reader, indexing, &time, error))
            return NULL;
        if (cke_sample_count(index, time) > CKE_SAMPLE_MOST) {
            g_autoptr(CkeLargeTrace) large =
                cke_large_trace_new(g_steal_pointer(&reader), time, outlining, error);
            return large ? load_part(large, cke_large_trace_first_part(large), filter->step, true,
                                     cke_progress_part(progress, 0.9, 1), error)
                         : NULL;
        }
    }
    /* Any other is loaded whole, so that the view can leave the filter's time. */
    CkeProgress reading = cke_progress_part(progress, 0, reading_share);
    CkeTrace *trace = is_large ? cke_filter_load(filter, reader, reading, error)
                               : cke_reader_load(reader, CKE_ALL_TIME, reading, error);
    CkeProgress rest = cke_progress_part(progress, reading_share, 1);
    return trace ? cke_document_new(trace, filter, rest, error) : NULL;
}

CkeExplanation *cke_document_explain(const CkeDocument *document, CkeProgress progress)
{
    return cke_explain(document->trace, &(CkeExplainOptions){.selection = &document->selection,
                                                             .progress = progress,
                                                             .keeps_facts = true});
}

char *cke_document_part_text(const CkeDocument *document)
{
    if (!document->large)
        return NULL;
    CkeInterval time = cke_intersect(document->selection.window, document->work);
    return g_strdup_printf(
        "%s from %s on", cke_text_duration_typeset(cke_length_ns(time)).text,
        cke_text_duration_typeset(time.start_ns - document->trace->part.span.start_ns).text);
}

CkeDocument *cke_document_ref(CkeDocument *document)
{
    return g_atomic_rc_box_acquire(document);
}

static void clear(void *data)
{
    CkeDocument *document = data;
    for (uint32_t i = 0; document->overlaps && i < document->trace->device_count; i++)
        cke_overlap_clear(&document->overlaps[i]);
    for (size_t i = 0; document->labels && i < 2 * (size_t)document->trace->string_count; i++)
        g_free(document->labels[i]);
    g_clear_pointer(&document->explanation, cke_explanation_free);
    g_clear_pointer(&document->job, cke_shown_job_free);
    g_clear_pointer(&document->sections, g_ptr_array_unref);
    g_strfreev(document->warnings);
    cke_selection_clear(&document->selection);
    g_free(document->labels);
    g_free(document->overlaps);
    g_free(document->shape_ns);
    g_free(document->verdict);
    g_free(document->name);
    cke_trace_free(document->trace);
    g_free(document->step);
    g_clear_pointer(&document->large, cke_large_trace_unref);
}

void cke_document_free(CkeDocument *document)
{
    g_atomic_rc_box_release_full(document, clear);
}

/* Only a kernel's name is a C++ signature, and the same string can name a range too. */
static const char *find_label(CkeDocument *document, uint32_t string, bool signature)
{
    char **label = &document->labels[2 * (size_t)string + signature];
    if (!*label) {
        const char *name = document->trace->strings[string];
        g_autofree char *shortened =
            signature ? cke_text_short_name(name) : g_strndup(name, cke_range_name_length(name));
        *label = cke_text_fit(shortened, LABEL_COLUMNS);
    }
    return *label;
}

const char *cke_document_shape_label(CkeDocument *document, const CkeShape *shape)
{
    const char *label = find_label(document, shape->name, shape->kind == CKE_KIND_KERNEL);
    return *label ? label : cke_kind_name(shape->kind);
}

static const CkeShape *shape_of(const CkeTrace *trace, CkeItemKind kind, uint32_t index)
{
    uint32_t operation = kind == CKE_ITEM_BLOCK ? trace->blocks[index].operation : index;
    return &trace->shapes[trace->operations[operation].shape];
}

const char *cke_document_label(CkeDocument *document, CkeItemKind kind, uint32_t index)
{
    if (kind == CKE_ITEM_CALL || kind == CKE_ITEM_RANGE)
        return find_label(document, cke_document_item_name(document, kind, index), false);
    return cke_document_shape_label(document, shape_of(document->trace, kind, index));
}

uint32_t cke_document_item_name(const CkeDocument *document, CkeItemKind kind, uint32_t index)
{
    if (kind == CKE_ITEM_CALL)
        return document->trace->calls[index].name;
    if (kind == CKE_ITEM_RANGE)
        return document->trace->ranges[index].name;
    return shape_of(document->trace, kind, index)->name;
}

static uint32_t subject_of(const CkeTrace *trace, CkeItemKind kind, uint32_t index)
{
    switch (kind) {
    case CKE_ITEM_BLOCK:
        return trace->blocks[index].sm;
    case CKE_ITEM_RANGE:
        return trace->ranges[index].thread;
    case CKE_ITEM_CALL:
        return trace->calls[index].thread;
    default:
        return trace->operations[index].queue;
    }
}

const CkeLane *cke_document_lane_of(const CkeDocument *document, CkeItemKind kind, uint32_t index,
                                    const CkeSection **section)
{
    uint32_t subject = subject_of(document->trace, kind, index);
    CkeMode mode = kind == CKE_ITEM_BLOCK ? CKE_MODE_SMS : CKE_MODE_QUEUES;
    for (unsigned i = 0; i < document->sections->len; i++) {
        const CkeSection *candidate = document->sections->pdata[i];
        for (unsigned j = 0; j < candidate->lanes[mode]->len; j++) {
            const CkeLane *lane = candidate->lanes[mode]->pdata[j];
            if (lane->items != kind || lane->subject != subject ||
                cke_lane_row_of(lane, index) == CKE_NONE)
                continue;
            if (section)
                *section = candidate;
            return lane;
        }
    }
    return NULL;
}
