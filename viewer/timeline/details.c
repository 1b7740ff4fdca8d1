#include "viewer/timeline/details.h"

#include "analysis/blocks/distortion.h"
#include "analysis/explain/delay.h"
#include "report/explain/wording.h"
#include "report/frames.h"
#include "report/summary.h"

enum {
    NAME_COLUMNS = 2000,
    SUBJECT_COLUMNS = 60,
    SITE_COLUMNS = 200,
};

G_GNUC_PRINTF(3, 4)
static void add_field(CkeDetails *details, const char *label, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    CkeField field = {g_strdup(label), g_strdup_vprintf(format, arguments)};
    va_end(arguments);
    g_array_append_val(details->fields, field);
}

static CkeLabel length_of(int64_t start_ns, int64_t end_ns)
{
    return cke_text_duration_typeset(end_ns - start_ns);
}

/* To the microsecond, as the ruler counts. */
static void add_moment(CkeDetails *details, const char *label, const CkeDocument *document,
                       int64_t time_ns)
{
    add_field(details, label, "%s ms",
              cke_text_decimal((double)(time_ns - document->origin_ns) / 1e6, 3).text);
}

static void add_extent(CkeDetails *details, const char *label, int64_t x, int64_t y, int64_t z)
{
    g_autofree char *sides = cke_text_sides(x, y, z, " × ");
    if (sides)
        add_field(details, label, "%s", sides);
}

static void add_shape(CkeDetails *details, const CkeShape *shape, int64_t duration_ns)
{
    add_extent(details, "Blocks", shape->grid[0], shape->grid[1], shape->grid[2]);
    add_extent(details, "Threads a block", shape->block[0], shape->block[1], shape->block[2]);
    add_extent(details, "Global size", shape->global[0], shape->global[1], shape->global[2]);
    if (shape->registers > 0)
        add_field(details, "Registers", "%u a thread", shape->registers);
    if (shape->shared_bytes > 0)
        add_field(details, "Shared memory", "%s a block", cke_text_bytes(shape->shared_bytes).text);
    if (shape->cluster_blocks > 1)
        add_field(details, "Cluster", "%u blocks", shape->cluster_blocks);
    if (shape->bytes > 0)
        add_field(details, "Size", "%s", cke_text_bytes(shape->bytes).text);
    if (shape->bytes > 0 && duration_ns > 0)
        add_field(details, "Rate", "%s GB/s",
                  cke_text_decimal((double)shape->bytes / (double)duration_ns, 1).text);
    if (shape->source_memory != CKE_MEMORY_UNKNOWN && shape->target_memory != CKE_MEMORY_UNKNOWN)
        add_field(details, "Memory", "%s to %s", cke_memory_name(shape->source_memory),
                  cke_memory_name(shape->target_memory));
    if (shape->flags & CKE_SHAPE_IN_GRAPH)
        add_field(details, "Part of", "a CUDA graph");
}

/* Takes `what`. */
static void add_delay(CkeDetails *details, int64_t ns, char *what)
{
    CkeField field = {g_strdup(cke_text_duration_typeset(ns).text), what};
    g_array_append_val(details->delays, field);
    if (ns == 0)
        g_array_set_size(details->delays, details->delays->len - 1);
}

static const char *word_free_time(CkeLine line)
{
    switch (line) {
    case CKE_CAUSE_LAUNCH_BOUND:
        return "on its way to the device";
    case CKE_LINE_HANDOVER:
        return "the device's handover";
    default:
        return cke_cause_title(line);
    }
}

static void field_clear(void *data)
{
    CkeField *field = data;
    g_free(field->label);
    g_free(field->value);
}

static GArray *fields_new(void)
{
    GArray *fields = g_array_new(false, false, sizeof(CkeField));
    g_array_set_clear_func(fields, field_clear);
    return fields;
}

static void add_delays(CkeDetails *details, CkeDocument *document, CkeDelay delay)
{
    details->delays = fields_new();
    add_delay(details, delay.launching_ns, g_strdup("in the launch"));
    add_delay(details, delay.queued_ns,
              g_strdup_printf("behind %s in its queue",
                              cke_text_count(delay.ahead, "earlier operation").text));
    add_delay(
        details, delay.blocked_ns,
        delay.blocker == CKE_NONE
            ? g_strdup(cke_cause_title(delay.blocking ? delay.blocking : CKE_CAUSE_UNEXPLAINED))
            : g_strdup_printf("waiting for %s",
                              cke_document_label(document, CKE_ITEM_OPERATION, delay.blocker)));
    add_delay(details, delay.free_ns, g_strdup(word_free_time(delay.free_line)));
}

/* Why it was launched late, or what it waited for last. */
static char *word_wait(CkeDocument *document, const CkeWait *wait, CkeItem blocker)
{
    CkeLabel waited = cke_text_duration_typeset(wait->waited_ns);
    if (wait->cause == CKE_CAUSE_NONE)
        return g_strdup("Nothing held it up.");
    if (wait->cause == CKE_CAUSE_HOST_WORK)
        return g_strdup_printf("Its launch came after %s of the host's own work.", waited.text);
    if (wait->cause == CKE_CAUSE_LAUNCH_BOUND)
        return g_strdup_printf("The device waited %s for the host to launch it.", waited.text);
    g_autofree char *cause =
        g_strdup_printf("%s%s", cke_cause_title(wait->cause),
                        cke_wording_is_likely(wait->cause, wait->proven) ? ", likely" : "");
    if (blocker.kind == CKE_ITEM_NONE)
        return g_strdup_printf("It lost %s (%s).", waited.text, cause);
    const char *name = cke_document_label(document, blocker.kind, blocker.index);
    if (blocker.kind == CKE_ITEM_CALL)
        return g_strdup_printf("Its launch came after %s in %s (%s).", waited.text, name, cause);
    return g_strdup_printf("It waited last for %s (%s).", name, cause);
}

static void add_wait(CkeDetails *details, const CkeScene *scene, CkeItem operation)
{
    CkeDocument *document = cke_scene_document(scene, operation.document);
    if (!document->explanation)
        return;
    const CkeWait *wait = &document->explanation->waits[operation.index];
    details->blocker = cke_scene_blocker(scene, operation);
    details->wait = word_wait(document, wait, details->blocker);
    const CkeFacts *facts = document->explanation->facts;
    CkeDelay delay = facts ? cke_delay_of(facts, operation.index) : (CkeDelay){0};
    if (delay.all_ns > 0) {
        g_autofree char *why = details->wait;
        details->wait = g_strdup_printf("%s It started %s after its launch.", why,
                                        cke_text_duration_typeset(delay.all_ns).text);
        add_delays(details, document, delay);
    }
    if (document->explanation->critical[operation.index])
        add_field(details, "Critical path", "yes");

    const CkeTrace *trace = document->trace;
    const CkeDeviceExplanation *device =
        &document->explanation
             ->devices[trace->queues[trace->operations[operation.index].queue].device];
    for (uint32_t i = device->finding_count; i-- > 0 && !details->fix;) {
        if (device->findings[i].cause == wait->cause)
            details->fix = cke_wording_fix(trace, device, &device->findings[i]);
    }
}

static char *word_site(const CkeTrace *trace, uint32_t site, const char *lead)
{
    if (site == CKE_NONE)
        return NULL;
    g_autofree char *whole = cke_frame_text(trace, site);
    g_autofree char *fitted = cke_text_fit_ends(whole, SITE_COLUMNS);
    return g_strconcat(lead, fitted, NULL);
}

static void add_site(CkeDetails *details, const CkeTrace *trace, uint32_t call, const char *lead)
{
    details->stack = call == CKE_NONE ? CKE_NO_STACK : trace->calls[call].stack;
    details->site = word_site(trace, cke_call_site(trace, call), lead);
    details->source = cke_frame_source(trace, cke_call_site(trace, call));
}

static void add_rank_wait(CkeDetails *details, const CkeDocument *document, uint32_t operation)
{
    const CkePartWait *wait = cke_shown_job_wait(document->job, document->trace, operation);
    if (!wait)
        return;
    CkeLabel waited = length_of(wait->start_ns, wait->end_ns);
    CkeLabel transfer = length_of(wait->end_ns, document->trace->operations[operation].end_ns);
    g_autofree char *before = details->wait;
    details->wait = g_strdup_printf(
        "%s%sOnce started, it waited %s for rank %u, and transferred for %s.", before ? before : "",
        before ? " " : "", waited.text, wait->last, transfer.text);
}

static void describe_operation(CkeDetails *details, const CkeScene *scene, CkeItem item)
{
    const CkeDocument *document = cke_scene_document(scene, item.document);
    const CkeTrace *trace = document->trace;
    const CkeOperation *operation = &trace->operations[item.index];
    g_autofree char *queue = cke_summary_queue_name(trace, operation->queue);
    CkeLabel length = length_of(operation->start_ns, operation->end_ns);
    if (details->summary)
        add_field(details, "Whole kernel", "%s on %s", length.text, queue);
    else
        details->summary = g_strdup_printf("%s on %s", length.text, queue);

    details->launch = cke_scene_launch(scene, item);
    uint32_t captured = cke_operation_captured_site(trace, operation);
    bool in_graph = trace->shapes[operation->shape].flags & CKE_SHAPE_IN_GRAPH;
    details->captured = word_site(trace, captured, "Captured from ");
    details->captured_stack = cke_operation_captured_stack(trace, operation);
    details->captured_source = cke_frame_source(trace, captured);
    add_site(details, trace, operation->call, in_graph ? "Replayed from " : "Launched from ");
    if (operation->call != CKE_NONE)
        add_moment(details, "Launched at", document, trace->calls[operation->call].start_ns);
    add_moment(details, "Started at", document, operation->start_ns);
    add_shape(details, &trace->shapes[operation->shape], operation->end_ns - operation->start_ns);
    if (trace->queues[operation->queue].flags & CKE_QUEUE_HAS_PRIORITY &&
        trace->queues[operation->queue].priority != 0)
        add_field(details, "Priority", "%d", trace->queues[operation->queue].priority);
    if (operation->channel != CKE_NONE)
        add_field(details, "Hardware queue", "%u", operation->channel);
    add_wait(details, scene, item);
    add_rank_wait(details, document, item.index);
    if (cke_distortion_is_flagged(trace, operation))
        details->distortion =
            g_strdup_printf("Stretched by the block probe: about %.0f%% of this time (estimate).",
                            100 * cke_distortion_share(trace, operation));
}

static void describe_block(CkeDetails *details, const CkeScene *scene, CkeItem item)
{
    const CkeDocument *document = cke_scene_document(scene, item.document);
    const CkeBlock *block = &document->trace->blocks[item.index];
    const CkeLane *lane = cke_document_lane_of(document, item.kind, item.index, NULL);
    details->summary = g_strdup_printf("Block %u: %s on %s", block->block,
                                       length_of(block->start_ns, block->end_ns).text, lane->label);
    describe_operation(details, scene,
                       (CkeItem){CKE_ITEM_OPERATION, item.document, block->operation});
}

static void describe_host(CkeDetails *details, const CkeScene *scene, CkeItem item)
{
    const CkeDocument *document = cke_scene_document(scene, item.document);
    const CkeTrace *trace = document->trace;
    bool is_call = item.kind == CKE_ITEM_CALL;
    CkeInterval time = *cke_strip_source_interval(cke_item_source(trace, item.kind), item.index);
    uint32_t thread = is_call ? trace->calls[item.index].thread : trace->ranges[item.index].thread;
    details->summary =
        g_strdup_printf("%s of %s on thread %" G_GINT64_FORMAT, is_call ? "Call" : "Range",
                        length_of(time.start_ns, time.end_ns).text, trace->threads[thread].tid);
    add_moment(details, "Started at", document, time.start_ns);

    const CkeProcess *process = &trace->processes[trace->threads[thread].process];
    g_autofree char *name = cke_text_fit(process->name, SUBJECT_COLUMNS);
    add_field(details, "Process", "%" G_GINT64_FORMAT " %s", process->pid, name);
    if (is_call)
        add_site(details, trace, item.index, "Called from ");
    if (is_call && trace->calls[item.index].flags & CKE_CALL_FAILED)
        add_field(details, "Result", "failed");
}

CkeDetails cke_details_of(const CkeScene *scene, CkeItem item)
{
    CkeDocument *document = cke_scene_document(scene, item.document);
    const char *name =
        document->trace->strings[cke_document_item_name(document, item.kind, item.index)];
    CkeDetails details = {
        .title = g_strdup(cke_document_label(document, item.kind, item.index)),
        .full_name = cke_text_fit(name, NAME_COLUMNS),
        .fields = fields_new(),
    };
    if (!*name || g_str_equal(details.title, details.full_name))
        g_clear_pointer(&details.full_name, g_free);
    if (item.kind == CKE_ITEM_OPERATION)
        describe_operation(&details, scene, item);
    else if (item.kind == CKE_ITEM_BLOCK)
        describe_block(&details, scene, item);
    else
        describe_host(&details, scene, item);
    return details;
}

void cke_details_clear(CkeDetails *details)
{
    g_clear_pointer(&details->fields, g_array_unref);
    g_clear_pointer(&details->delays, g_array_unref);
    g_free(details->source);
    g_free(details->captured);
    g_free(details->captured_source);
    g_free(details->title);
    g_free(details->full_name);
    g_free(details->summary);
    g_free(details->site);
    g_free(details->wait);
    g_free(details->fix);
    g_free(details->distortion);
}
