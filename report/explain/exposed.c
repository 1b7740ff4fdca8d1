#include "report/explain/exposed.h"

enum {
    /* Less than one of so many parts, of the span or of the exposed time, is left unsaid. */
    SMALLEST_SHOWN_PARTS = 100,
    NAME_COLUMNS = 64,
};

static const struct {
    const char *key;
    const char *why;
    const char *example;
    const char *fix;
} reasons[CKE_EXPOSED_COUNT] = {
    [CKE_EXPOSED_WAITED] = {"compute_waited_ns", "compute waited for it", "The longest wait held",
                            "Start the collective sooner, or launch work that does not need its "
                            "result before waiting for it."},
    [CKE_EXPOSED_NO_ROOM] = {"no_room_ns", "compute had no room beside it", "The longest wait held",
                             "Give the collective fewer SMs, with NCCL_MAX_CTAS."},
    [CKE_EXPOSED_NOT_LAUNCHED] = {"not_launched_ns", "nothing else had been launched",
                                  "After the longest such time came",
                                  "Keep the host ahead: wait for results later, and do less "
                                  "between launches."},
    [CKE_EXPOSED_OTHER] = {"other_ns",
                           "compute waited for something else, or the trace does not say",
                           "The longest wait held"},
};

static const char *name_of(const CkeTrace *trace, uint32_t operation)
{
    return operation == CKE_NONE ? NULL : cke_operation_name(trace, &trace->operations[operation]);
}

static char *brief_name_of(const CkeTrace *trace, uint32_t operation)
{
    g_autofree char *brief = cke_text_short_name(name_of(trace, operation));
    return cke_text_fit(brief, NAME_COLUMNS);
}

static void append_reason(const CkeTrace *trace, const CkeExposed *exposed, CkeExposedReason reason,
                          GString *out, CkeTerminal terminal)
{
    g_autoptr(GString) text = g_string_new(reasons[reason].why);
    int64_t ns = exposed->reasons_ns[reason];
    if (reason == CKE_EXPOSED_NOT_LAUNCHED && exposed->host_held_ns > ns / SMALLEST_SHOWN_PARTS)
        g_string_append_printf(text, "; for %s of that, the host was waiting for the GPU",
                               cke_text_duration(exposed->host_held_ns).text);
    g_string_append_c(text, '.');
    if (exposed->examples[reason] != CKE_NONE) {
        g_autofree char *name = brief_name_of(trace, exposed->examples[reason]);
        g_string_append_printf(text, " %s `%s`.", reasons[reason].example, name);
    }
    if (reasons[reason].fix)
        g_string_append_printf(text, " %s", reasons[reason].fix);
    g_autofree char *lead = g_strdup_printf("    %8s  ", cke_text_duration(ns).text);
    cke_text_append_paragraph(out, terminal, lead, "%s", text->str);
}

static void append_reasons(const CkeTrace *trace, const CkeExposed *exposed, GString *out,
                           CkeTerminal terminal)
{
    cke_text_append_paragraph(
        out, terminal, "  ",
        "Exposed communication: %s of %s (%s) ran with no other kernel beside it.",
        cke_text_duration(exposed->exposed_ns).text,
        cke_text_duration(exposed->communication_ns).text,
        cke_text_percent(exposed->exposed_ns, exposed->communication_ns).text);
    CkeExposed unsaid = *exposed;
    for (int line = 0; line < CKE_EXPOSED_COUNT; line++) {
        CkeExposedReason largest = 0;
        for (CkeExposedReason reason = 0; reason < CKE_EXPOSED_COUNT; reason++)
            largest = unsaid.reasons_ns[reason] > unsaid.reasons_ns[largest] ? reason : largest;
        if (unsaid.reasons_ns[largest] > exposed->exposed_ns / SMALLEST_SHOWN_PARTS)
            append_reason(trace, exposed, largest, out, terminal);
        unsaid.reasons_ns[largest] = 0;
    }
    cke_text_append_paragraph(out, terminal, "    ",
                              "Part of it may be waiting for other ranks, which `ckeprof ranks` "
                              "finds from the files of all.");
}

void cke_exposed_append_text(const CkeTrace *trace, const CkeDeviceExplanation *device,
                             GString *out, CkeTerminal terminal)
{
    const CkeExposed *exposed = &device->exposed;
    int64_t least_ns = device->pace.steady_ns / SMALLEST_SHOWN_PARTS;
    if (exposed->exposed_ns > least_ns || exposed->slowed_ns > least_ns)
        g_string_append_c(out, '\n');
    if (exposed->exposed_ns > least_ns)
        append_reasons(trace, exposed, out, terminal);
    if (exposed->slowed_ns <= least_ns)
        return;
    g_autofree char *name = brief_name_of(trace, exposed->most_slowed);
    cke_text_append_paragraph(
        out, terminal, "  ",
        "Overlap slowed compute: %s beside communication took %s longer than launches of the same "
        "size did alone, `%s` most. Fewer SMs for NCCL (NCCL_MAX_CTAS) may cost less.",
        cke_text_count(exposed->slowed, "kernel").text, cke_text_duration(exposed->slowed_ns).text,
        name);
}

void cke_exposed_write(const CkeTrace *trace, const CkeExposed *exposed, CkeJson *json)
{
    if (exposed->communication_ns == 0) {
        cke_json_null(json, "communication");
        return;
    }
    cke_json_begin_object(json, "communication");
    cke_json_integer(json, "busy_ns", exposed->communication_ns);
    cke_json_integer(json, "exposed_ns", exposed->exposed_ns);
    for (CkeExposedReason reason = 0; reason < CKE_EXPOSED_COUNT; reason++)
        cke_json_integer(json, reasons[reason].key, exposed->reasons_ns[reason]);
    cke_json_integer(json, "host_waited_ns", exposed->host_held_ns);
    cke_json_integer(json, "slowed_kernels", exposed->slowed);
    cke_json_integer(json, "slowed_ns", exposed->slowed_ns);
    cke_json_string(json, "most_slowed", name_of(trace, exposed->most_slowed));
    cke_json_end_object(json);
}
