#include "report/filter.h"

#include "analysis/ranges.h"
#include "report/range_names.h"
#include "report/text.h"
#include "schema/captures.h"

/* Sets `error` from a format, as an expression whose value is false. */
#define refuse(error, ...)                                                                         \
    (g_set_error(error, g_quark_from_static_string("cke-filter-error"), 0, __VA_ARGS__), false)

/* Operations that are loaded before a time, and as many after it. */
#define CONTEXT_OPERATIONS 32768

typedef struct {
    GArray *device_ids;
    GRegex *kernel;
    int64_t from_ns;
    int64_t to_ns;
    guint64 captures[2]; /* the first and the last */
} Parsed;

static void parsed_clear(Parsed *parsed)
{
    g_clear_pointer(&parsed->device_ids, g_array_unref);
    g_clear_pointer(&parsed->kernel, g_regex_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Parsed, parsed_clear)

void cke_filter_clear(CkeFilter *filter)
{
    char *texts[] = {filter->device, filter->kernel, filter->range,  filter->from,
                     filter->to,     filter->step,   filter->capture};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    *filter = (CkeFilter){0};
}

bool cke_filter_is_set(const CkeFilter *filter)
{
    return filter->device || filter->kernel || filter->range || filter->from || filter->to ||
           filter->capture;
}

GOptionEntry *cke_filter_options(CkeFilter *filter)
{
    /* Unlike strings, file names pass unconverted in any locale. */
    const GOptionArg text = G_OPTION_ARG_FILENAME;
    const GOptionEntry entries[] = {
        {"device", 0, 0, text, &filter->device, "Only this device, or several: 0,1", "N"},
        {"kernel", 0, 0, text, &filter->kernel, "Only kernels whose names match", "REGEX"},
        {"range", 0, 0, text, &filter->range, "Only what was launched in this NVTX range", "NAME"},
        {"capture", 0, 0, text, &filter->capture, "Only this capture, or several: 2-4", "N"},
        {"from", 0, 0, text, &filter->from, "Start this long after the first operation: 1.5ms",
         "TIME"},
        {"to", 0, 0, text, &filter->to, "Stop this long after the first operation", "TIME"},
        {0}};
    return g_memdup2(entries, sizeof entries);
}

GOptionEntry cke_filter_step_option(CkeFilter *filter)
{
    const char *help =
        "Each NVTX range of this name is a step; otherwise steps are found by themselves";
    return (GOptionEntry){"step", 0, 0, G_OPTION_ARG_FILENAME, &filter->step, help, "NAME"};
}

unsigned cke_filter_load_parts(const CkeFilter *filter)
{
    return filter->range || filter->step ? CKE_LOAD_HOST : 0;
}

static bool parse_devices(const char *text, Parsed *parsed, GError **error)
{
    g_auto(GStrv) words = g_strsplit(text, ",", -1);
    parsed->device_ids = g_array_new(false, false, sizeof(gint64));
    bool valid = words[0] != NULL;
    for (size_t i = 0; valid && words[i]; i++) {
        gint64 id = 0;
        valid = g_ascii_string_to_signed(words[i], 10, INT64_MIN, INT64_MAX, &id, NULL);
        g_array_append_val(parsed->device_ids, id);
    }
    return valid ||
           refuse(error,
                  "--device '%s' is no device number; give one that `ckeprof stats` shows, "
                  "or several as in 0,1",
                  text);
}

static bool parse_kernel(const char *text, Parsed *parsed, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autofree char *pattern = g_utf8_make_valid(text, -1);
    parsed->kernel = g_regex_new(pattern, 0, 0, &cause);
    return parsed->kernel ||
           refuse(error,
                  "--kernel takes a regular expression: %s; write .* for any text, and \\ before "
                  "a literal ( [ * or +",
                  cause->message);
}

static bool parse_captures(const char *text, Parsed *parsed, GError **error)
{
    g_auto(GStrv) words = g_strsplit(text, "-", 2);
    guint64 *numbers = parsed->captures;
    return (words[0] && g_ascii_string_to_unsigned(words[0], 10, 1, CKE_NONE, numbers, NULL) &&
            g_ascii_string_to_unsigned(words[words[1] != NULL], 10, numbers[0], CKE_NONE,
                                       numbers + 1, NULL)) ||
           refuse(error,
                  "--capture '%s' is no capture; give its number from 1, or several as in 2-4",
                  text);
}

static bool parse_time(const char *flag, const char *text, int64_t *ns, GError **error)
{
    if (!text || cke_text_parse_duration(text, ns))
        return true;
    return refuse(error,
                  "%s '%s' is no time; give a number and a unit (ns, us, ms, s, min), as in 1.5ms",
                  flag, text);
}

static bool parse(const CkeFilter *filter, Parsed *parsed, GError **error)
{
    if ((filter->device && !parse_devices(filter->device, parsed, error)) ||
        (filter->kernel && !parse_kernel(filter->kernel, parsed, error)) ||
        (filter->capture && !parse_captures(filter->capture, parsed, error)) ||
        !parse_time("--from", filter->from, &parsed->from_ns, error) ||
        !parse_time("--to", filter->to, &parsed->to_ns, error))
        return false;
    if (filter->to && parsed->to_ns <= parsed->from_ns)
        return refuse(error, "--to %s leaves no time; it must be later than --from %s", filter->to,
                      filter->from ? filter->from : "0");
    return true;
}

bool cke_filter_check(const CkeFilter *filter, GError **error)
{
    g_auto(Parsed) parsed = {0};
    return parse(filter, &parsed, error);
}

bool cke_filter_time(const CkeFilter *filter, CkeReader *reader, CkeProgress progress,
                     CkeInterval *time, GError **error)
{
    *time = CKE_ALL_TIME;
    g_auto(Parsed) parsed = {0};
    if (!parse(filter, &parsed, error))
        return false;
    if (filter->capture) {
        const CkeTrace *catalogue = cke_reader_catalogue(reader, error);
        if (!catalogue)
            return false;
        /* For a capture that does not exist, little is loaded before it is refused. */
        *time = parsed.captures[1] > catalogue->capture_count
                    ? (CkeInterval){INT64_MIN, INT64_MIN}
                    : cke_captures_time(catalogue, (uint32_t)parsed.captures[0] - 1,
                                        (uint32_t)parsed.captures[1] - 1);
    }
    if (!filter->from && !filter->to)
        return true;
    const CkeTimeIndex *index = cke_reader_index(reader, progress, error);
    if (!index || cke_time_index_count(index, CKE_KEY_OPERATION) == 0)
        return index != NULL;
    int64_t origin_ns = cke_time_index_extent(index, CKE_KEY_OPERATION).start_ns;
    time->start_ns = MAX(time->start_ns, origin_ns + parsed.from_ns);
    if (filter->to)
        time->end_ns = MIN(time->end_ns, origin_ns + parsed.to_ns);
    time->end_ns = MAX(time->start_ns, time->end_ns);
    return true;
}

/* Work that was launched before that time still starts after it. */
static bool has_backlog(const CkeTrace *trace, int64_t time_ns)
{
    for (const CkeOperation *operation = trace->operations;
         operation < trace->operations + trace->operation_count; operation++) {
        if (operation->start_ns >= time_ns && operation->call != CKE_NONE &&
            trace->calls[operation->call].start_ns < time_ns)
            return true;
    }
    return false;
}

CkeTrace *cke_filter_load(const CkeFilter *filter, CkeReader *reader, CkeProgress progress,
                          GError **error)
{
    CkeInterval time = CKE_ALL_TIME;
    if (cke_reader_has_more(reader, CONTEXT_OPERATIONS) &&
        !cke_filter_time(filter, reader, progress, &time, error))
        return NULL;
    if (cke_is_all_time(time))
        return cke_reader_load(reader, time, progress, error);
    const CkeTimeIndex *index = cke_reader_index(reader, progress, NULL);
    CkeInterval wider = cke_time_index_widen(index, time, CONTEXT_OPERATIONS);
    g_autoptr(CkeTrace) trace = cke_reader_load(reader, wider, progress, error);
    /* A capture has what was launched in it, however much later that ran. */
    if (!trace || !filter->capture || filter->to || wider.end_ns == INT64_MAX ||
        !has_backlog(trace, time.end_ns))
        return g_steal_pointer(&trace);
    return cke_reader_load(reader, (CkeInterval){wider.start_ns, INT64_MAX}, progress, error);
}

static bool choose_captures(const CkeFilter *filter, const Parsed *parsed, CkeSelection *selection,
                            GError **error)
{
    uint32_t count = selection->trace->capture_count;
    if (parsed->captures[1] > count)
        return refuse(error, "--capture %s does not exist, as the trace has %s; %s",
                      filter->capture, cke_text_count(count, "capture").text,
                      count ? "`ckeprof stats --by capture` lists them"
                            : "`ckeprof --capture-range` records them");
    return cke_selection_keep_captures(selection, (uint32_t)parsed->captures[0] - 1,
                                       (uint32_t)parsed->captures[1] - 1) ||
           refuse(error,
                  "nothing was launched in --capture %s; `ckeprof stats --by capture` lists those "
                  "that hold work",
                  filter->capture);
}

static bool choose(const CkeFilter *filter, const Parsed *parsed, CkeSelection *selection,
                   GError **error)
{
    if (filter->capture && !choose_captures(filter, parsed, selection, error))
        return false;
    const GArray *ids = parsed->device_ids;
    if (ids && !cke_selection_keep_devices(selection, (int64_t *)ids->data, ids->len))
        return refuse(error, "no operation matches --device %s; `ckeprof stats` lists the devices",
                      filter->device);
    if (parsed->kernel && !cke_selection_keep_kernels(selection, parsed->kernel))
        return refuse(error,
                      "no kernel%s matches --kernel '%s'; `ckeprof stats --by kernel` lists "
                      "the names",
                      filter->device ? " of that device" : "", filter->kernel);
    if (!filter->range)
        return true;
    g_autofree bool *names = cke_ranges_match(selection->trace, filter->range, error);
    if (names && !cke_selection_keep_ranges(selection, names))
        return refuse(error,
                      "no%s operation matches --range '%s'; `ckeprof stats --by range` lists "
                      "the ranges that launched something",
                      filter->device || filter->kernel ? " selected" : "", filter->range);
    return names != NULL;
}

static bool name_steps(const char *name, CkeSelection *selection, GError **error)
{
    const CkeTrace *trace = selection->trace;
    g_autoptr(GError) cause = NULL;
    selection->step_names = cke_ranges_match(trace, name, &cause);
    if (!selection->step_names)
        return refuse(error, "--step: %s", cause->message);
    g_autofree bool *inside = cke_ranges_launches_inside(trace, selection->step_names);
    if (inside)
        return true;
    return refuse(error,
                  "nothing was launched in --step '%s'; `ckeprof stats --by range` lists the "
                  "ranges that launched something",
                  name);
}

static bool apply(const CkeFilter *filter, const Parsed *parsed, CkeSelection *selection,
                  GError **error)
{
    const CkeTrace *trace = selection->trace;
    if (filter->step && !name_steps(filter->step, selection, error))
        return false;
    bool chooses = filter->device || filter->kernel || filter->range || filter->capture;
    bool clips = filter->from || filter->to;
    if ((chooses || clips) && trace->operation_count == 0)
        return refuse(error, "no filter can match, as it holds no GPU work");
    if (!choose(filter, parsed, selection, error))
        return false;
    if (!clips)
        return true;

    CkeInterval span = cke_trace_span(trace);
    CkeInterval *window = &selection->window;
    window->start_ns = MAX(window->start_ns, span.start_ns + parsed->from_ns);
    if (filter->to)
        window->end_ns = MIN(window->end_ns, span.start_ns + parsed->to_ns);
    bool is_idle = filter->takes_idle_time && selection->window.start_ns < span.end_ns;
    if (!is_idle && !filter->capture && cke_selection_is_unrecorded(selection))
        return refuse(error,
                      "the time from %s to %s was not recorded, as it lies in a break; `ckeprof "
                      "stats --by capture` says when each capture began",
                      filter->from ? filter->from : "0", filter->to ? filter->to : "the end");
    if (!is_idle && cke_selection_is_empty(selection))
        return refuse(error,
                      "no%s operation matches the time from %s to %s; --from and --to count "
                      "from the first operation, and the last one ends at %s",
                      selection->chosen ? " selected" : "", filter->from ? filter->from : "0",
                      filter->to ? filter->to : "the end",
                      cke_text_duration(span.end_ns - span.start_ns).text);
    return true;
}

bool cke_filter_select(const CkeFilter *filter, const CkeTrace *trace, CkeSelection *selection,
                       GError **error)
{
    *selection = cke_selection_all(trace);
    g_auto(Parsed) parsed = {0};
    if (parse(filter, &parsed, error) && apply(filter, &parsed, selection, error))
        return true;
    g_prefix_error(error, "%s: ", trace->path);
    return false;
}

const char cke_filter_held_up_remark[] =
    "Nothing was launched inside the ranges that --range names, so it selects what they held up: "
    "the launches that follow, up to the end of the range around them.";
