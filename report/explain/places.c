#include "report/explain/places.h"

#include "report/explain/sentences.h"
#include "report/frames.h"
#include "report/text.h"

void cke_places_append_caller(GString *out, const CkeTrace *trace, const CkeSite *site)
{
    uint32_t caller = cke_frame_outside_headers(trace, cke_site_stack(trace, site));
    if (caller == cke_site_frame(trace, site))
        return;
    g_autofree char *place = cke_frame_place(trace, caller);
    g_string_append_printf(out, ", here called from %s", place);
}

static void append_place(GString *out, const CkeTrace *trace, const CkeSite *site)
{
    uint32_t index = cke_site_frame(trace, site);
    uint32_t after = cke_call_site(trace, site->after);
    g_autofree char *earlier = after == CKE_NONE ? NULL : cke_frame_place(trace, after);
    if (after == index)
        g_string_append(out, "between two calls from ");
    else if (earlier)
        g_string_append_printf(out, "between %s and ", earlier);
    else if (site->after != CKE_NONE)
        g_string_append(out, "before ");
    g_autofree char *text = cke_frame_text(trace, index);
    g_autofree char *source = cke_frame_source(trace, index);
    g_string_append(out, text);
    if (source)
        g_string_append_printf(out, ": `%s`", source);
}

static void append_gain(GString *out, const CkePace *pace, const CkeSite *site)
{
    g_string_append_printf(out, " (alone: %s -> %s, estimate)",
                           cke_text_duration(pace->step_ns).text,
                           cke_text_duration(site->predicted_ns).text);
}

static void add_callers(GStrvBuilder *lines, const CkeTrace *trace, const CkePace *pace,
                        const CkeFinding *finding)
{
    for (uint32_t i = 0; i < finding->caller_count; i++) {
        g_autoptr(GString) line = g_string_new("called from ");
        append_place(line, trace, &finding->callers[i]);
        append_gain(line, pace, &finding->callers[i]);
        g_strv_builder_add(lines, line->str);
    }
}

char **cke_places_of(const CkeTrace *trace, const CkeDeviceExplanation *device,
                     const CkeFinding *finding)
{
    g_autoptr(GStrvBuilder) lines = g_strv_builder_new();
    bool lacks_lines = false;
    uint32_t shown = 0;
    for (; shown < finding->site_count; shown++) {
        const CkeSite *site = &finding->sites[shown];
        bool gains = site->predicted_ns != CKE_UNKNOWN && site->predicted_ns < device->pace.step_ns;
        /* Each of several waits may be worth nothing until the others are gone, so all are shown.
         */
        if (shown > 0 && !gains && !site->holds)
            break;
        g_autoptr(GString) line = g_string_new(NULL);
        append_place(line, trace, site);
        if (shown > 0 || !finding->caller_count)
            cke_places_append_caller(line, trace, site);
        if (finding->with)
            g_string_append_printf(line, " (%s)", cke_cause_name(site->cause));
        else if (finding->all_sites > 1 && gains)
            append_gain(line, &device->pace, site);
        else if (finding->all_sites > 1 && site->predicted_ns != CKE_UNKNOWN)
            g_string_append(line, " (alone: no gain, estimate)");
        g_strv_builder_add(lines, line->str);
        if (shown == 0)
            add_callers(lines, trace, &device->pace, finding);
        const CkeFrame *frame = &trace->frames[cke_site_frame(trace, site)];
        lacks_lines |= frame->language == CKE_LANGUAGE_NATIVE && frame->line == 0;
    }
    g_autofree char *more =
        g_strdup_printf("and %s", cke_text_count(finding->all_sites - shown, "more place").text);
    if (shown > 0 && shown < finding->all_sites &&
        finding->sites[shown - 1].predicted_ns != CKE_UNKNOWN)
        g_strv_builder_add(lines, more);
    if (lacks_lines)
        g_strv_builder_add(lines, "Build with -g to get files and lines.");
    return g_strv_builder_end(lines);
}

void cke_places_write_site(const CkeTrace *trace, uint32_t site, CkeJson *json, const char *key)
{
    if (site == CKE_NONE) {
        cke_json_null(json, key);
        return;
    }
    const CkeFrame *frame = &trace->frames[site];
    cke_json_begin_object(json, key);
    cke_json_string(json, "file", cke_unless_empty(trace->strings[frame->file]));
    cke_json_integer_if(json, "line", frame->line > 0, frame->line);
    cke_json_string(json, "function", cke_unless_empty(trace->strings[frame->function]));
    cke_json_integer_if(json, "first_line", frame->first_line > 0, frame->first_line);
    cke_json_string(json, "context", cke_unless_empty(cke_frame_context(trace, frame)));
    cke_json_end_object(json);
}

static void write_sites(const CkeTrace *trace, const CkeSite *sites, uint32_t count, CkeJson *json,
                        const char *key)
{
    cke_json_begin_array(json, key);
    for (const CkeSite *site = sites; site < sites + count; site++) {
        cke_json_begin_object(json, NULL);
        cke_places_write_site(trace, cke_site_frame(trace, site), json, "site");
        cke_places_write_site(trace, cke_call_site(trace, site->after), json, "after");
        cke_json_string(json, "cause", cke_cause_name(site->cause));
        cke_json_integer(json, "count", site->count);
        cke_json_integer(json, "waited_ns", site->ns);
        cke_json_integer_if(json, "predicted_step_ns", site->predicted_ns != CKE_UNKNOWN,
                            site->predicted_ns);
        cke_json_end_object(json);
    }
    cke_json_end_array(json);
}

void cke_places_write(const CkeTrace *trace, const CkeFinding *finding, CkeJson *json)
{
    cke_places_write_site(trace,
                          finding->site_count ? cke_site_frame(trace, finding->sites) : CKE_NONE,
                          json, "site");
    write_sites(trace, finding->sites, finding->site_count, json, "sites");
    write_sites(trace, finding->callers, finding->caller_count, json, "callers");
}
