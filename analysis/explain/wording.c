#include "analysis/explain/wording.h"

#include "analysis/explain/causes.h"
#include "analysis/occupancy.h"
#include "analysis/text.h"

#include <string.h>

#define NAME_COLUMNS 60

/* With this share of the span packed with kernels, the device counts as full. */
#define FULL_SHARE 0.9

/* What recording adds to a launch. docs/causes.md says where these were measured. */
enum {
    CUDA_TRACING_NS = 1400,
    OPENCL_GPU_TRACING_NS = 8100,
    OPENCL_CPU_TRACING_NS = 1000,
};

typedef struct {
    const CkeGraph *graph;
    const CkeDevice *device;
    const CkeFinding *finding;
    const CkeOperation *worst;
    const CkeWait *wait; /* of the worst */
} Subject;

static void append_name(GString *out, const char *name)
{
    g_autofree char *brief = cke_text_short_name(name);
    g_autofree char *fitted = cke_text_fit(*brief ? brief : "unnamed", NAME_COLUMNS);
    g_string_append_printf(out, "`%s`", fitted);
}

static void append_waiters(GString *out, const Subject *subject)
{
    const CkeFinding *finding = subject->finding;
    const char *noun = finding->transfers == 0                     ? "kernel"
                       : finding->transfers == finding->operations ? "transfer"
                                                                   : "operation";
    g_string_append(out, cke_text_count(finding->operations, noun).text);
}

static void append_blocker(GString *out, const Subject *subject)
{
    const CkeTrace *trace = subject->graph->trace;
    const CkeWait *wait = subject->wait;
    if (wait->blocker_kind == CKE_BLOCKER_NONE) {
        g_string_append(out, "earlier work");
        return;
    }
    const CkeOperation *blocker =
        wait->blocker_kind == CKE_BLOCKER_OPERATION ? &trace->operations[wait->blocker] : NULL;
    append_name(out, trace->strings[cke_wait_blocker_name(trace, wait)]);
    if (subject->finding->several_blockers)
        g_string_append(out, " (among others)");
    if (blocker && wait->cause == CKE_CAUSE_DEFAULT_STREAM &&
        !(trace->queues[blocker->queue].flags & CKE_QUEUE_DEFAULT))
        g_string_append(out, ", because of an event recorded");
}

static void append_resource(GString *out, const Subject *subject)
{
    g_string_append(out, subject->finding->resource ? subject->finding->resource : "room");
}

static const struct {
    const char *mark;
    void (*append)(GString *out, const Subject *subject);
} marks[] = {
    {"{waiters}", append_waiters},
    {"{blocker}", append_blocker},
    {"{resource}", append_resource},
};

static char *fill_in(const char *sentence, const Subject *subject)
{
    GString *out = g_string_new(NULL);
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
    return g_string_free(out, FALSE);
}

static void append_size(GString *out, const Subject *subject)
{
    const CkeTrace *trace = subject->graph->trace;
    if (subject->wait->blocker_kind != CKE_BLOCKER_OPERATION)
        return;
    const CkeOperation *blocker = &trace->operations[subject->wait->blocker];
    const CkeShape *shape = &trace->shapes[blocker->shape];
    CkeOccupancy occupancy = cke_occupancy_of(subject->device, shape);
    if (!occupancy.blocks_per_sm)
        return;
    g_string_append_c(out, ' ');
    append_name(out, cke_operation_name(trace, blocker));
    g_string_append_printf(out,
                           " has %s, and the device holds %" G_GINT64_FORMAT
                           " at once, limited by %s (estimate).",
                           cke_text_count(cke_shape_blocks(shape), "block").text,
                           (int64_t)occupancy.blocks_per_sm * subject->device->sm_count,
                           cke_resource_name(subject->device, occupancy.limit));
    if (occupancy.waves > 1 && blocker->end_ns > subject->worst->start_ns)
        g_string_append(out, " It still had blocks to place.");
}

static void append_tracer_share(GString *out, const Subject *subject, int64_t stalled_ns)
{
    const CkeFinding *finding = subject->finding;
    int64_t each_ns = finding->waited_ns / finding->operations;
    g_string_append_printf(out, " The wait was %s on average.", cke_text_duration(each_ns).text);
    if (cke_trace_is_imported(subject->graph->trace)) {
        g_string_append(out,
                        " That includes the tracer's own share, which this trace does not give.");
        return;
    }
    int64_t cost_ns = g_str_equal(subject->device->api, "cuda") ? CUDA_TRACING_NS
                      : subject->device->flags & CKE_DEVICE_CPU ? OPENCL_CPU_TRACING_NS
                                                                : OPENCL_GPU_TRACING_NS;
    g_string_append_printf(out,
                           " The tracer's own share is about %s a launch, or %s (estimate), and "
                           "more where other calls come with each.",
                           cke_text_duration(cost_ns).text,
                           cke_text_percent(MIN(cost_ns, each_ns), each_ns).text);
    if (stalled_ns)
        g_string_append_printf(out, " It also held the host for %s, which is not counted.",
                               cke_text_duration(stalled_ns).text);
}

static char *word_where(const Subject *subject)
{
    const CkeTrace *trace = subject->graph->trace;
    const CkeFinding *finding = subject->finding;
    const char *queue_name = trace->queues[subject->worst->queue].name;
    g_autofree char *queue = cke_text_fit(
        g_str_equal(queue_name, "default") ? "the default stream" : queue_name, NAME_COLUMNS);
    GString *out = g_string_new(NULL);
    append_name(out, cke_operation_name(trace, subject->worst));
    g_string_append_printf(
        out, "%s%s waited longest, %s, and started at %s", *queue ? " on " : "", queue,
        cke_text_duration(subject->wait->waited_ns).text,
        cke_text_duration(subject->worst->start_ns - subject->graph->origin_ns).text);
    if (finding->worst_thread != CKE_NONE)
        g_string_append_printf(out, "; thread %" G_GINT64_FORMAT,
                               trace->threads[finding->worst_thread].tid);
    if (finding->worst_range != CKE_NONE) {
        g_autofree char *range =
            cke_text_fit(trace->strings[trace->ranges[finding->worst_range].name], NAME_COLUMNS);
        g_string_append_printf(out, ", in the range `%s`", range);
    }
    return g_string_free(g_string_append_c(out, '.'), FALSE);
}

static char *word_estimate(const Subject *subject, const CkeDeviceExplanation *device)
{
    const CkeFinding *finding = subject->finding;
    if (finding->predicted_span_ns < device->span_ns)
        return g_strdup_printf(
            "%s -> %s%s (%s, if this work is independent)", cke_text_duration(device->span_ns).text,
            finding->is_bound ? "at best " : "", cke_text_duration(finding->predicted_span_ns).text,
            finding->is_bound ? "a bound" : "estimate");
    if (finding->cause == CKE_CAUSE_UNEXPLAINED || device->replayed_span_ns < 0)
        return g_strdup("Unknown.");
    const CkeShape *shape = &subject->graph->trace->shapes[subject->worst->shape];
    if (shape->kind == CKE_KIND_KERNEL && !cke_occupancy_of(subject->device, shape).blocks_per_sm)
        return g_strdup(
            "Unknown: the trace does not say how much of the device these kernels use.");
    if (finding->cause == CKE_CAUSE_DEVICE_FULL ||
        subject->graph->devices[device->device].kernel_work_ns >=
            FULL_SHARE * (double)device->span_ns)
        return g_strdup(
            "None: the kernels already fill the device, and overlap is not speed (estimate).");
    return g_strdup(
        "None by itself: other waits or a full device would then hold this work (estimate).");
}

static char *word_fix(const CkeCauseRow *row, const CkeDevice *device)
{
    static const char *const in_hip[][2] = {
        {", or set CUDA_MODULE_LOADING=EAGER", ""},
        {"cudaMallocHost", "hipHostMalloc"},
        {"cuda", "hip"},
        {"CUDA graph", "HIP graph"},
    };
    GString *fix = g_string_new(
        row->opencl_fix && g_str_equal(device->api, "opencl") ? row->opencl_fix : row->fix);
    for (size_t i = 0; g_str_equal(device->api, "hip") && i < G_N_ELEMENTS(in_hip); i++)
        g_string_replace(fix, in_hip[i][0], in_hip[i][1], 0);
    return g_string_free(fix, FALSE);
}

void cke_wording_fill(const CkeGraph *graph, const CkeDeviceExplanation *device,
                      CkeFinding *finding)
{
    const CkeCauseRow *row = &cke_causes[finding->cause];
    Subject subject = {graph, &graph->trace->devices[device->device], finding,
                       &graph->trace->operations[finding->worst_operation],
                       &graph->waits[finding->worst_operation]};
    finding->summary = fill_in(row->summary, &subject);

    GString *evidence = g_string_new(NULL);
    g_string_printf(evidence, "%s %s", finding->summary, row->evidence);
    if (finding->cause == CKE_CAUSE_DEVICE_FULL)
        append_size(evidence, &subject);
    if (finding->cause == CKE_CAUSE_LAUNCH_BOUND)
        append_tracer_share(evidence, &subject, graph->devices[device->device].stalled_ns);
    finding->evidence = g_string_free(evidence, FALSE);

    if (finding->cause == CKE_CAUSE_UNEXPLAINED && cke_trace_is_imported(graph->trace))
        finding->fix = g_strdup("The profile may lack waits for events, or work launched before it "
                                "began. Record the program with ckeprof itself.");
    else
        finding->fix = word_fix(row, subject.device);
    finding->where = word_where(&subject);
    finding->estimate = word_estimate(&subject, device);
}
