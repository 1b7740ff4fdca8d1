#include "report/explain/wording.h"

#include "analysis/range_names.h"
#include "report/explain/buffers.h"
#include "report/explain/places.h"
#include "report/text.h"

#include <math.h>
#include <string.h>

typedef struct {
    const CkePace *pace;
    const CkeTrace *trace;
    const CkeDevice *device;
    const CkeFinding *finding;
    const CkeVictims *victims;
    const CkeOperation *worst;
    bool per_step;
} Subject;

static void append_waiters(GString *out, const Subject *subject)
{
    const CkeVictims *victims = subject->victims;
    uint32_t steps = subject->per_step ? subject->pace->count : 1;
    uint32_t each = (victims->operations + steps / 2) / steps;
    const char *noun = victims->transfers == 0                     ? "kernel"
                       : victims->transfers == victims->operations ? "transfer"
                                                                   : "operation";
    g_string_append(out, cke_text_count(each ? each : victims->operations, noun).text);
    if (subject->per_step && each)
        g_string_append(out, " a step");
    else if (subject->per_step)
        g_string_append_printf(out, " in %s", cke_text_count(steps, "step").text);
}

static void append_blocker(GString *out, const Subject *subject)
{
    uint32_t name = cke_wait_blocker_name(subject->trace, &subject->victims->worst_wait);
    if (name == CKE_NONE)
        g_string_append(out, "earlier work");
    else
        cke_wording_append_name(out, subject->trace->strings[name]);
}

static void append_blockers(GString *out, const Subject *subject)
{
    const CkeTrace *trace = subject->trace;
    const CkeWait *wait = &subject->victims->worst_wait;
    append_blocker(out, subject);
    if (subject->victims->several_blockers)
        g_string_append(out, " (among others)");
    if (wait->blocker_kind == CKE_BLOCKER_OPERATION && wait->cause == CKE_CAUSE_DEFAULT_STREAM &&
        !(trace->queues[trace->operations[wait->blocker].queue].flags & CKE_QUEUE_DEFAULT))
        g_string_append(out, ", because of an event recorded");
}

static void append_worst(GString *out, const Subject *subject)
{
    cke_wording_append_name(out, cke_operation_name(subject->trace, subject->worst));
}

static void append_time(GString *out, const Subject *subject)
{
    g_string_append_printf(out, "%s%s", cke_text_duration(subject->finding->line_ns).text,
                           subject->per_step ? " a step" : "");
}

static void append_range(GString *out, const Subject *subject, guint place)
{
    const CkeRange *range =
        &subject->trace->ranges[g_array_index(subject->victims->ranges, uint32_t, place)];
    const char *whole = subject->trace->strings[range->name];
    g_autofree char *plain = g_strndup(whole, cke_range_name_length(whole));
    g_autofree char *name = cke_text_fit_ends(plain, CKE_WORDING_NAME_COLUMNS);
    g_string_append_printf(out, "`%s`", name);
}

/* A range around the launch too, such as the step's own, says nothing about the gap before it. */
static void append_place(GString *out, const Subject *subject)
{
    const CkeTrace *trace = subject->trace;
    const GArray *ranges = subject->victims->ranges;
    if (ranges && ranges->len && subject->worst->call != CKE_NONE &&
        trace->ranges[g_array_index(ranges, uint32_t, ranges->len - 1)].end_ns <=
            trace->calls[subject->worst->call].start_ns) {
        g_string_append(out, "in ");
        append_range(out, subject, ranges->len - 1);
        return;
    }
    g_string_append(out, "in its own code, before it launched ");
    append_worst(out, subject);
}

static void append_resource(GString *out, const Subject *subject)
{
    const char *name = cke_victims_resource_name(subject->device, subject->victims);
    g_string_append(out, name ? name : "room");
}

static void append_graph(GString *out, const Subject *subject)
{
    if (!(subject->trace->shapes[subject->worst->shape].flags & CKE_SHAPE_IN_GRAPH))
        g_string_append(out, " A CUDA graph would shorten the gaps between them.");
}

static void append_unless(GString *out, const Subject *subject)
{
    if (subject->per_step)
        g_string_append(out, " within a step");
    if (subject->finding->data.doubted == CKE_ACCESS_WRITE)
        g_string_append(
            out,
            ", unless they only read what they share: then declare it `const`, and record again");
    if (subject->finding->data.doubted == CKE_ACCESS_UNKNOWN)
        g_string_append(out,
                        ", unless they only read what they share, which this trace does not show");
}

static void append_home(GString *out, const Subject *subject)
{
    const CkeDataAdvice *data = &subject->finding->data;
    cke_buffers_append_operation(out, subject->trace, data->home.neighbour, data->home.stray);
}

static const struct {
    const char *mark;
    void (*append)(GString *out, const Subject *subject);
} marks[] = {
    {"{waiters}", append_waiters},   {"{blocker}", append_blocker}, {"{blockers}", append_blockers},
    {"{worst}", append_worst},       {"{time}", append_time},       {"{place}", append_place},
    {"{resource}", append_resource}, {"{graph}", append_graph},     {"{home}", append_home},
    {"{unless}", append_unless},
};

static void fill_in(GString *out, const char *sentence, const Subject *subject)
{
    while (*sentence) {
        size_t i = 0;
        while (i < G_N_ELEMENTS(marks) && !g_str_has_prefix(sentence, marks[i].mark))
            i++;
        if (i < G_N_ELEMENTS(marks)) {
            marks[i].append(out, subject);
            sentence += strlen(marks[i].mark);
        } else {
            g_string_append_c(out, *sentence++);
        }
    }
}

static void append_size(GString *out, const Subject *subject)
{
    const CkeTrace *trace = subject->trace;
    const CkeWait *wait = &subject->victims->worst_wait;
    if (wait->blocker_kind != CKE_BLOCKER_OPERATION)
        return;
    const CkeOperation *blocker = &trace->operations[wait->blocker];
    const CkeShape *shape = &trace->shapes[blocker->shape];
    CkeOccupancy occupancy = cke_occupancy_of_operation(trace, blocker);
    if (!occupancy.blocks_per_sm || !cke_shape_blocks(shape))
        return;
    g_string_append_c(out, ' ');
    cke_wording_append_name(out, cke_operation_name(trace, blocker));
    g_string_append_printf(out, " has %s", cke_text_count(cke_shape_blocks(shape), "block").text);
    if (subject->victims->resource == CKE_RESOURCE_COUNT) {
        g_string_append_printf(out, ", which can keep all %u SMs busy (estimate).", occupancy.sms);
        return;
    }
    g_string_append_printf(
        out, ", and %s holds %" G_GINT64_FORMAT " at once, limited by %s (estimate).",
        occupancy.sms < subject->device->sm_count ? "its part of the device" : "the device",
        (int64_t)occupancy.blocks_per_sm * occupancy.sms,
        cke_resource_name(subject->device, occupancy.limit));
    if (occupancy.waves > 1 && blocker->end_ns > subject->worst->start_ns)
        g_string_append(out, " It still had blocks to place.");
}

static void append_tracer_share(GString *out, const Subject *subject)
{
    if (cke_trace_is_imported(subject->trace))
        g_string_append(out,
                        " That includes the tracer's own share, which this trace does not give.");
    else
        g_string_append_printf(
            out, " The tracer's own share, about %s a launch (estimate), is counted as `tracing`.",
            cke_text_duration(subject->victims->tracing_ns).text);
}

/* With enough digits to tell which step it is in. */
static void append_moment(GString *out, int64_t ns, int64_t step_ns)
{
    double unit_ns = ns < 1e9 ? 1e6 : 1e9;
    double decimals = ceil(log10(unit_ns / (double)MAX(step_ns, 1)));
    if (ns < 1e6 || decimals <= 2 - floor(log10((double)ns / unit_ns)))
        g_string_append(out, cke_text_duration(ns).text);
    else
        g_string_append_printf(out, "%s %s",
                               cke_text_decimal((double)ns / unit_ns, (int)MAX(decimals, 0)).text,
                               ns < 1e9 ? "ms" : "s");
}

static char *word_where(const Subject *subject)
{
    const CkeTrace *trace = subject->trace;
    const CkeVictims *victims = subject->victims;
    const char *queue_name = trace->queues[subject->worst->queue].name;
    g_autofree char *queue =
        cke_text_fit(g_str_equal(queue_name, "default") ? "the default stream" : queue_name,
                     CKE_WORDING_NAME_COLUMNS);
    GString *out = g_string_new(NULL);
    append_worst(out, subject);
    g_string_append_printf(out, "%s%s lost most", *queue ? " on " : "", queue);
    /* A host that runs ahead makes its launches queue for many steps, which is no loss. */
    if (!subject->per_step || victims->worst_wait.waited_ns <= subject->pace->max_ns)
        g_string_append_printf(out, ", %s", cke_text_duration(victims->worst_wait.waited_ns).text);
    append_moment(g_string_append(out, ", and started at "),
                  subject->worst->start_ns - cke_trace_span(trace).start_ns,
                  subject->pace->step_ns);
    if (victims->call != CKE_NONE)
        g_string_append_printf(out, "; thread %" G_GINT64_FORMAT,
                               trace->threads[trace->calls[victims->call].thread].tid);
    for (guint i = 0; victims->ranges && i < victims->ranges->len; i++) {
        g_string_append(out, i ? " > " : ", in ");
        append_range(out, subject, i);
    }
    return g_string_free(g_string_append_c(out, '.'), FALSE);
}

static void append_prediction(GString *out, const Subject *subject, int64_t step_ns)
{
    const CkeFinding *finding = subject->finding;
    int64_t tracing_ns = subject->pace->tracing_ns;
    g_string_append(out, cke_text_duration(step_ns).text);
    if (tracing_ns >= step_ns * CKE_LEAST_GAIN)
        g_string_append_printf(out, " (about %s without the tracer)",
                               cke_text_duration(step_ns - tracing_ns).text);
    g_string_append_printf(out, " -> %s%s%s (%s", finding->is_bound ? "at best " : "",
                           cke_text_duration(finding->predicted_ns).text,
                           subject->per_step ? " a step" : "",
                           finding->is_bound ? "a bound" : "estimate");
    if (finding->worst_ns - finding->best_ns >= step_ns * CKE_LEAST_GAIN)
        g_string_append_printf(out, ", between %s and %s", cke_text_duration(finding->best_ns).text,
                               cke_text_duration(finding->worst_ns).text);
    g_string_append_printf(out, "%s)", cke_buffers_caveat(&finding->data));
    if (finding->next)
        g_string_append_printf(out, "; %s with `%s` fixed too%s",
                               cke_text_duration(finding->next_ns).text,
                               cke_cause_name(finding->next),
                               finding->next_needs_independence && !finding->needs_independence
                                   ? ", if that work is independent"
                                   : "");
}

static char *word_estimate(const Subject *subject)
{
    const CkeFinding *finding = subject->finding;
    int64_t step_ns = subject->pace->step_ns;
    if (finding->start_up)
        return g_strdup_printf("None a step; at best %s, once.",
                               cke_text_duration(finding->line_ns).text);
    if (finding->predicted_ns == CKE_UNKNOWN) {
        bool unsized = finding->cause != CKE_CAUSE_UNEXPLAINED &&
                       subject->worst->kind == CKE_KIND_KERNEL && !subject->victims->worst_is_sized;
        return g_strdup(
            unsized ? "Unknown: the trace does not say how much of the device these kernels use."
                    : "Unknown.");
    }
    if (finding->best_ns == step_ns)
        return g_strdup("None (estimate).");
    GString *out = g_string_new(NULL);
    if (finding->cause == CKE_CAUSE_HOST_WORK &&
        finding->predicted_ns > step_ns * (1 - CKE_LEAST_GAIN))
        g_string_printf(out,
                        "Little from overlap, as the host sets the pace. Without that work, %s -> "
                        "at best %s%s.",
                        cke_text_duration(step_ns).text, cke_text_duration(finding->best_ns).text,
                        subject->per_step ? " a step" : "");
    else
        append_prediction(out, subject, step_ns);
    return g_string_free(out, FALSE);
}

static Subject subject_of(const CkeTrace *trace, const CkeDeviceExplanation *device,
                          const CkeFinding *finding)
{
    return (Subject){&device->pace,
                     trace,
                     &trace->devices[device->device],
                     finding,
                     &finding->victims,
                     &trace->operations[finding->victims.worst],
                     device->pace.count > 1 && !finding->start_up};
}

/* The row's fix for the program's API or framework. */
static const char *fix_in(const CkeSentences *row, const Subject *subject)
{
    const CkeTrace *trace = subject->trace;
    bool is_opencl = g_str_equal(subject->device->api, "opencl");
    uint32_t site = cke_call_site(trace, subject->victims->call);
    if (row->pyopencl_fix && is_opencl && site != CKE_NONE &&
        trace->frames[site].language == CKE_LANGUAGE_PYTHON)
        return row->pyopencl_fix;
    if (row->opencl_fix && is_opencl)
        return row->opencl_fix;
    bool pytorch = trace->processes[trace->queues[subject->worst->queue].process].uses_pytorch;
    return row->pytorch_fix && pytorch ? row->pytorch_fix : row->fix;
}

/* No trace shows what the host makes of a result, such as the next kernel's argument. PyTorch's
 * advice is to keep it on the device, which is right either way. */
static void append_condition(GString *out, const Subject *subject)
{
    const CkeTrace *trace = subject->trace;
    CkeCauses waits = CKE_CAUSE_BIT(CKE_CAUSE_HOST_SYNC) | CKE_CAUSE_BIT(CKE_CAUSE_BLOCKING_COPY) |
                      CKE_CAUSE_BIT(CKE_CAUSE_PAGEABLE_COPY);
    uint32_t awaited = subject->victims->awaited;
    if (CKE_CAUSE_BIT(subject->finding->cause) & waits && awaited != CKE_NONE &&
        trace->operations[awaited].kind == CKE_KIND_D2H &&
        subject->finding->form != CKE_FORM_WIDE_WAIT &&
        !trace->processes[trace->queues[subject->worst->queue].process].uses_pytorch)
        g_string_append(
            out, " If the next launches depend on what the host reads there, the wait must stay.");
}

char *cke_wording_fix(const CkeTrace *trace, const CkeDeviceExplanation *device,
                      const CkeFinding *finding)
{
    static const char *const in_hip[][2] = {
        {", or set CUDA_MODULE_LOADING=EAGER", ""},
        {"CUDA_DEVICE_MAX_CONNECTIONS=32", "GPU_MAX_HW_QUEUES=8"},
        {"Record the program with ckeprof itself.",
         "`rocprofv3 --runtime-trace` records HIP's waits."},
        {"cudaMallocHost", "hipHostMalloc"},
        {"torch.cuda", "torch.CUDA"},
        {"cuda", "hip"},
        {"torch.CUDA", "torch.cuda"},
        {"CUDA graph", "HIP graph"},
    };
    Subject subject = subject_of(trace, device, finding);
    const CkeSentences *row =
        finding->form ? &cke_form_sentences[finding->form] : cke_cause_sentences[finding->cause];
    /* Where the buffers say what to move, that replaces the general advice. */
    CkeCauses general = CKE_CAUSE_BIT(finding->cause) | finding->with;
    if (finding->data.branch_count)
        general &= ~CKE_QUEUE_ORDER;
    g_autoptr(GString) sentences =
        g_string_new(general & CKE_CAUSE_BIT(finding->cause) ? fix_in(row, &subject) : "");
    for (CkeCause cause = 0; cause < CKE_CAUSE_COUNT; cause++) {
        if (finding->with & general & CKE_CAUSE_BIT(cause))
            g_string_append_printf(sentences, "%s%s", sentences->len ? " " : "",
                                   fix_in(cke_cause_sentences[cause], &subject));
    }
    for (size_t i = 0; g_str_equal(subject.device->api, "hip") && i < G_N_ELEMENTS(in_hip); i++)
        g_string_replace(sentences, in_hip[i][0], in_hip[i][1], 0);
    GString *fix = g_string_new(NULL);
    fill_in(fix, sentences->str, &subject);
    append_condition(fix, &subject);
    cke_buffers_append_fix(fix, trace, &finding->data);
    return g_string_free(fix, FALSE);
}

CkeWording cke_wording_of(const CkeTrace *trace, const CkeDeviceExplanation *device,
                          const CkeFinding *finding)
{
    Subject subject = subject_of(trace, device, finding);
    const CkeSentences *plain = cke_cause_sentences[finding->cause];
    const CkeSentences *form = &cke_form_sentences[finding->form];
    GString *text = g_string_new(NULL);
    fill_in(text, form->summary ? form->summary : plain->summary, &subject);
    for (CkeCause cause = 0; cause < CKE_CAUSE_COUNT; cause++) {
        if (finding->with & CKE_CAUSE_BIT(cause))
            g_string_append_printf(text, " Without that, `%s` would hold the work back instead.",
                                   cke_cause_name(cause));
    }
    char *summary = g_strdup(text->str);

    g_string_append_printf(text, " %s", form->evidence ? form->evidence : plain->evidence);
    if (finding->cause == CKE_CAUSE_DEVICE_FULL || finding->cause == CKE_CAUSE_PRIORITY)
        append_size(text, &subject);
    if (finding->cause == CKE_CAUSE_LAUNCH_BOUND)
        append_tracer_share(text, &subject);
    cke_buffers_append_evidence(text, finding);
    return (CkeWording){summary,
                        g_string_free(text, FALSE),
                        cke_places_of(trace, device, finding),
                        word_where(&subject),
                        cke_wording_fix(trace, device, finding),
                        word_estimate(&subject)};
}

void cke_wording_clear(CkeWording *wording)
{
    g_free(wording->summary);
    g_free(wording->evidence);
    g_strfreev(wording->places);
    g_free(wording->where);
    g_free(wording->fix);
    g_free(wording->estimate);
}
