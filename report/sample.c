#include "report/sample.h"

#include "report/text.h"
#include "schema/format.h"

#include <math.h>

enum {
    FEWEST_STEPS = 8,
    GROWTH = 4,
    /* A sample of more than this part of the operations would save too little. */
    LARGEST_PART = 3,
};

void cke_sample_clear(CkeSample *sample)
{
    g_clear_pointer(&sample->explanation, cke_explanation_free);
    cke_selection_clear(&sample->selection);
    g_clear_pointer(&sample->trace, cke_trace_free);
}

static bool explain(CkeSample *sample, CkeExplainOptions options, GError **error)
{
    options.selection = &sample->selection;
    sample->explanation = cke_explain(sample->trace, &options);
    return sample->explanation || cke_trace_fail(error, CKE_TRACE_ERROR_CANCELLED, "cancelled");
}

/* On the device with most operations. */
static bool has_enough_steps(const CkeSample *sample)
{
    const CkeDevice *devices = sample->trace->devices;
    uint32_t most = cke_selection_next_device(&sample->selection, 0);
    for (uint32_t i = most; (i = cke_selection_next_device(&sample->selection, i)) != CKE_NONE; i++)
        most = devices[i].operation_count > devices[most].operation_count ? i : most;
    const CkePace *pace = &sample->explanation->devices[most].pace;
    return pace->count >= FEWEST_STEPS && !pace->is_doubtful;
}

/* Leaves no explanation where the filters select nothing of the sample. */
static bool try_sample(CkeSample *sample, CkeReader *reader, const CkeFilter *filter,
                       CkeExplainOptions options, GError **error)
{
    sample->trace = cke_reader_load(reader, sample->place.loaded, (CkeProgress){0}, error);
    if (!sample->trace)
        return false;
    if (!cke_filter_select(filter, sample->trace, &sample->selection, NULL))
        return true;
    sample->selection.window = cke_intersect(sample->selection.window, sample->place.time);
    return cke_selection_is_empty(&sample->selection) || explain(sample, options, error);
}

/* Leaves no explanation where all must be read. */
static bool try_samples(CkeSample *sample, CkeReader *reader, const CkeFilter *filter,
                        CkeSampleSize size, CkeExplainOptions options, GError **error)
{
    const CkeTimeIndex *index = cke_reader_index(reader, options.progress, error);
    if (!index)
        return false;
    int64_t count = cke_sample_count(index, sample->within);
    CkeBreaks breaks = cke_reader_breaks(reader);
    for (int64_t operations = size; operations <= CKE_SAMPLE_MOST; operations *= GROWTH) {
        cke_sample_clear(sample);
        if (count <= CKE_SAMPLE_MOST &&
            (size == CKE_SAMPLE_THOROUGH || count <= operations * LARGEST_PART))
            return true;
        sample->place = cke_sample_place(index, sample->within, operations, breaks);
        CkeExplainOptions of_sample = options;
        of_sample.is_hasty = operations == CKE_SAMPLE_QUICK;
        if (!try_sample(sample, reader, filter, of_sample, error))
            return false;
        if (sample->explanation && has_enough_steps(sample))
            return true;
    }
    return true;
}

bool cke_sample_explain(CkeSample *sample, CkeReader *reader, const CkeFilter *filter,
                        CkeSampleSize size, CkeExplainOptions options, GError **error)
{
    *sample = (CkeSample){.within = CKE_ALL_TIME};
    if (size != CKE_SAMPLE_NONE && cke_reader_has_more(reader, size) &&
        !(cke_filter_time(filter, reader, options.progress, &sample->within, error) &&
          try_samples(sample, reader, filter, size, options, error)))
        return false;
    if (sample->explanation)
        return true;
    cke_sample_clear(sample);
    sample->is_all = true;
    sample->trace =
        cke_filter_load(filter, reader, cke_progress_part(options.progress, 0, 0.5), error);
    options.progress = cke_progress_part(options.progress, 0.5, 1);
    return sample->trace && cke_filter_select(filter, sample->trace, &sample->selection, error) &&
           explain(sample, options, error);
}

static int64_t count_operations(const CkeSample *sample)
{
    CkeSelection all = {sample->trace, sample->selection.window};
    int64_t count = 0;
    for (uint32_t i = 0; i < sample->trace->operation_count; i++)
        count += cke_selection_has(&all, i);
    return count;
}

/* "--from 4.213s --to 4.402s", rounded outwards to about a hundredth of its length. */
static char *word_flags(const CkeTrace *trace, CkeInterval time)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    int64_t origin_ns = cke_trace_span(trace).start_ns;
    int digits = (int)log10(MAX((double)cke_length_ns(time) / 100, 1));
    int unit = MIN((digits + 2) / 3, (int)G_N_ELEMENTS(units) - 1);
    int decimals = MAX(3 * unit - digits, 0);
    double step_ns = pow(10, 3 * unit - decimals);
    double scale = pow(10, decimals);
    return g_strdup_printf("--from %.*f%s --to %.*f%s", decimals,
                           floor((double)(time.start_ns - origin_ns) / step_ns) / scale,
                           units[unit], decimals,
                           ceil((double)(time.end_ns - origin_ns) / step_ns) / scale, units[unit]);
}

char *cke_sample_describe(const CkeSample *sample)
{
    if (sample->is_all)
        return NULL;
    const CkeSamplePlace *place = &sample->place;
    bool is_cut = !cke_is_all_time(sample->within);
    g_autofree char *flags = word_flags(sample->trace, place->time);
    GString *out = g_string_new(NULL);
    g_string_printf(
        out,
        "a sample of %s out of %s%" G_GINT64_FORMAT " (%s). %.0f%% of %s goes at about its pace.",
        cke_text_count(count_operations(sample), "operation").text, is_cut ? "about " : "",
        place->among, flags, floor(100 * place->alike_share), is_cut ? "that time" : "the run");
    if (place->slowest_factor > 0) {
        g_autofree char *slowest = word_flags(sample->trace, place->slowest);
        g_string_append_printf(out, " The slowest part takes %.1f times as long: %s.",
                               place->slowest_factor, slowest);
    }
    return g_string_free(out, FALSE);
}

void cke_sample_write(const CkeSample *sample, CkeJson *json)
{
    if (!sample || sample->is_all) {
        cke_json_null(json, "sample");
        return;
    }
    const CkeSamplePlace *place = &sample->place;
    int64_t origin_ns = cke_trace_span(sample->trace).start_ns;
    bool has_slowest = place->slowest_factor > 0;
    cke_json_begin_object(json, "sample");
    cke_json_integer(json, "operations", count_operations(sample));
    cke_json_integer(json, "out_of", place->among);
    cke_json_integer(json, "from_ns", place->time.start_ns - origin_ns);
    cke_json_integer(json, "to_ns", place->time.end_ns - origin_ns);
    cke_json_decimal(json, "alike_percent", 100 * place->alike_share, 1);
    cke_json_integer_if(json, "slowest_from_ns", has_slowest, place->slowest.start_ns - origin_ns);
    cke_json_integer_if(json, "slowest_to_ns", has_slowest, place->slowest.end_ns - origin_ns);
    cke_json_end_object(json);
}
