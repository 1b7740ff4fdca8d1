#include "report/explain/buffers.h"

#include "report/explain/names.h"
#include "report/explain/places.h"
#include "report/frames.h"
#include "report/text.h"

/* Nobody makes a stream for each of more branches than this. */
#define MOST_COUNTED 8

typedef struct {
    const char *queue;
    const char *forks;  /* how to order a branch with the rest */
    const char *orders; /* how to order two queues */
} Dialect;

static const Dialect *dialect_of(const CkeTrace *trace, uint32_t operation)
{
    static const Dialect cuda = {
        "stream", "Streams wait for each other with cudaEventRecord and cudaStreamWaitEvent.",
        "record an event after the first, and let the stream of the second "
        "wait for it (cudaStreamWaitEvent)"};
    static const Dialect opencl = {"queue",
                                   "Queues wait for each other with events in their wait lists.",
                                   "pass the event of the first in the wait list of the second"};
    static const Dialect pytorch = {
        "stream", "Use `torch.cuda.stream()`, and `wait_stream()` to fork and join.",
        "let the stream of the second wait with `wait_event()`, for an "
        "event recorded after the first"};
    const CkeQueue *queue = &trace->queues[trace->operations[operation].queue];
    if (g_str_equal(trace->devices[queue->device].api, "opencl"))
        return &opencl;
    return trace->processes[queue->process].uses_pytorch ? &pytorch : &cuda;
}

static void begin_sentence(GString *out)
{
    if (out->len)
        g_string_append_c(out, ' ');
}

/* `site` may be CKE_NONE. */
static void append_at(GString *out, const CkeTrace *trace, uint32_t operation, uint32_t site)
{
    cke_wording_append_name(out, trace->strings[cke_name_of(trace, operation)]);
    if (site == CKE_NONE)
        return;
    g_autofree char *place = cke_frame_place(trace, site);
    g_string_append_printf(out, " (%s)", place);
}

void cke_buffers_append_operation(GString *out, const CkeTrace *trace, uint32_t operation,
                                  uint32_t other)
{
    uint32_t stack = cke_stack_apart_from(trace, operation, other);
    append_at(out, trace, operation, cke_frame_outside_headers(trace, stack));
}

static bool is_one_line(const CkeTrace *trace, const CkeBranch *branch)
{
    for (uint32_t i = 1; i < MIN(branch->operations, CKE_MOST_NAMED); i++) {
        if (!cke_are_named_alike(trace, branch->members[i], branch->first))
            return false;
    }
    return cke_are_named_alike(trace, branch->last, branch->first);
}

static void append_branch(GString *out, const CkeTrace *trace, const CkeBranch *branch)
{
    const char *noun = branch->operations > 1 ? "runs" : "launches";
    if (branch->instances > MOST_COUNTED)
        g_string_append_printf(out, "the %s of ", noun);
    else if (branch->instances > 1)
        g_string_append_printf(out, "%u %s of ", branch->instances, noun);
    append_at(out, trace, branch->first, cke_frame_outside_headers(trace, branch->stack));
    if (branch->operations > 2 && is_one_line(trace, branch)) {
        g_string_append_printf(out, " with its next %u launches", branch->operations - 1);
        return;
    }
    if (branch->operations > CKE_MOST_NAMED) {
        g_string_append_printf(out, " with the %u operations that follow from it, up to ",
                               branch->operations - 1);
        cke_buffers_append_operation(out, trace, branch->last, branch->beside);
        g_string_append_c(out, ',');
        return;
    }
    for (uint32_t i = 1; i < branch->operations; i++) {
        g_string_append(out, i == 1                       ? " with the following "
                             : i + 1 < branch->operations ? ", "
                                                          : " and ");
        cke_buffers_append_operation(out, trace, branch->members[i], branch->first);
    }
}

/* Single operations that fork and join alike go into one clause. Returns the first that is left. */
static const CkeBranch *append_clause(GString *out, const CkeTrace *trace,
                                      const CkeDataAdvice *data, const CkeBranch *first)
{
    const CkeBranch *end = first + 1;
    while (end < data->branches + data->branch_count &&
           cke_are_named_alike(trace, end->after, first->after) &&
           cke_are_named_alike(trace, end->before, first->before) && end->operations == 1 &&
           first->operations == 1)
        end++;
    for (const CkeBranch *branch = first; branch < end; branch++) {
        g_string_append(out, branch == first ? "put " : branch + 1 < end ? ", " : " and ");
        append_branch(out, trace, branch);
    }
    const char *queue = dialect_of(trace, first->first)->queue;
    if (first->instances > MOST_COUNTED)
        g_string_append_printf(out, " on several %ss in turn", queue);
    else if (end - first > 1 || first->instances > 1)
        g_string_append_printf(out, " each on a %s of its own", queue);
    else
        g_string_append_printf(out, " on %s %s", first == data->branches ? "a second" : "another",
                               queue);
    bool is_repeated = cke_name_of(trace, data->opening) == cke_name_of(trace, first->first);
    if (first->after != CKE_NONE)
        cke_buffers_append_operation(g_string_append(out, ", after "), trace, first->after,
                                     first->first);
    else
        cke_buffers_append_operation(
            g_string_append(g_string_append(out, ", after the work that precedes "),
                            is_repeated ? "the first " : ""),
            trace, data->opening, first->first);
    g_string_append(out, ", and join before ");
    if (first->joins_next_step)
        g_string_append(out, cke_are_named_alike(trace, first->before, first->first)
                                 ? "the next step's first "
                                 : "the next ");
    if (first->before != CKE_NONE)
        cke_buffers_append_operation(out, trace, first->before, first->first);
    else
        g_string_append(out, "the next wait, step or use of the results");
    g_string_append_c(out, '.');
    return end;
}

/* The kernel beside the branch is of a kind that the branch has too, and may need within itself. */
static bool repeats_neighbour(const CkeTrace *trace, const CkeBranch *branch)
{
    bool found = cke_name_of(trace, branch->last) == cke_name_of(trace, branch->beside);
    for (uint32_t i = 1; i < MIN(branch->operations, CKE_MOST_NAMED); i++)
        found |= cke_name_of(trace, branch->members[i]) == cke_name_of(trace, branch->beside);
    return found;
}

static void append_moves(GString *out, const CkeTrace *trace, const CkeDataAdvice *data)
{
    const CkeBranch *branch = data->branches;
    if (!data->branch_count)
        return;
    begin_sentence(out);
    if (cke_name_of(trace, branch->beside) == cke_name_of(trace, branch->first)) {
        g_string_append(out, "The launches of ");
    } else {
        bool repeats = repeats_neighbour(trace, branch);
        append_at(g_string_append(out, repeats ? "One " : ""), trace, branch->beside, CKE_NONE);
        g_string_append(out, repeats ? " and the next " : " and ");
    }
    append_at(out, trace, branch->first, CKE_NONE);
    g_string_append(out, " share no buffer in their arguments that either writes: ");
    if (trace->shapes[trace->operations[branch->first].shape].flags & CKE_SHAPE_IN_GRAPH)
        g_string_append(out, "in the graph's capture, ");
    while ((branch = append_clause(out, trace, data, branch)) < data->branches + data->branch_count)
        g_string_append(out, " Likewise, ");
    if (data->more_branches)
        g_string_append_printf(out, " After that, record again for %u more.", data->more_branches);
}

static void append_events(GString *out, const CkeTrace *trace, const CkeDataAdvice *data)
{
    if (!data->event_count)
        return;
    begin_sentence(out);
    g_string_append(out, data->branch_count ? "Also keep the order between "
                                            : "That removes the only order between ");
    for (uint32_t i = 0; i < data->event_count; i++) {
        g_string_append(out, i == 0                      ? ""
                             : i + 1 < data->event_count ? ", between "
                                                         : ", and between ");
        CkeNeededEvent event = data->events[i];
        cke_buffers_append_operation(out, trace, event.after, event.before);
        cke_buffers_append_operation(g_string_append(out, " and "), trace, event.before,
                                     event.after);
    }
    if (data->more_events)
        g_string_append_printf(out, " (and %s: see `--operations --format json`)",
                               cke_text_count(data->more_events, "more pair").text);
    g_string_append_printf(out, ", which share a buffer: %s%s.",
                           data->event_count > 1 ? "for each pair, " : "",
                           dialect_of(trace, data->events->before)->orders);
}

void cke_buffers_append_fix(GString *out, const CkeTrace *trace, const CkeDataAdvice *data)
{
    append_moves(out, trace, data);
    if (data->by_launch)
        g_string_append(
            out, " But no line can move as a whole, because its launches differ in what they need: "
                 "`explain --operations --format json` has that for each, as `depends_on`.");
    if (data->reuses_upload)
        g_string_append(out, " Several uploads read the same host array: if the host refills it, "
                             "give each upload its own, or the wait must stay.");
    if (data->pipelines)
        g_string_append(out, " But a step's first kernel does not need the last one of the step "
                             "before, so steps could overlap as a pipeline.");
    if (data->branch_count && data->same_allocation && !data->pooled)
        g_string_append(out, " This is safe only if none of them reaches into another's part of "
                             "the allocation that they share.");
    append_events(out, trace, data);
    if (data->branch_count)
        g_string_append_printf(out, " %s", dialect_of(trace, data->branches->first)->forks);
}

void cke_buffers_append_evidence(GString *out, const CkeFinding *finding)
{
    const CkeDataAdvice *data = &finding->data;
    if (data->independence == CKE_NO_SHARED_BUFFERS)
        g_string_append(out, " The estimate keeps the order of all that share a buffer in their "
                             "arguments; pointers in device memory, globals and textures are not "
                             "seen.");
    if (data->independence == CKE_SHARED_BUFFERS && finding->form != CKE_FORM_CHAIN)
        g_string_append(out, " They share buffers, so the estimate keeps them in order.");
    if (data->pooled && finding->form == CKE_FORM_CHAIN)
        g_string_append(out, " PyTorch reuses addresses, so some may only seem to share a tensor.");
    else if (data->pooled)
        g_string_append(out, " PyTorch's tensors are told apart by their addresses in its pool, "
                             "which is weaker evidence than different allocations: a view may look "
                             "like another tensor, and a reused address is taken for a new one.");
    else if (data->same_allocation)
        g_string_append(out, " Some use different addresses in one allocation, which is weaker "
                             "evidence than different allocations.");
    if (data->memory_bound)
        g_string_append(out, " By the sizes of their buffers, the memory's bandwidth limits the "
                             "gain.");
}

const char *cke_buffers_caveat(const CkeDataAdvice *data)
{
    if (data->independence == CKE_INDEPENDENCE_UNKNOWN)
        return ", if this work is independent";
    return data->same_allocation ? ", if different addresses are different data" : "";
}

static void write_operation(const CkeTrace *trace, uint32_t operation, CkeJson *json,
                            const char *key)
{
    if (operation == CKE_NONE) {
        cke_json_null(json, key);
        return;
    }
    cke_json_begin_object(json, key);
    cke_json_integer(json, "id", trace->operations[operation].id);
    cke_json_string(json, "name", trace->strings[cke_name_of(trace, operation)]);
    cke_places_write_site(trace, cke_site_that_placed(trace, operation), json, "site");
    cke_json_end_object(json);
}

void cke_buffers_write(const CkeTrace *trace, const CkeDataAdvice *data, CkeJson *json)
{
    static const char *const names[] = {[CKE_INDEPENDENCE_NOT_NEEDED] = "not-needed",
                                        [CKE_INDEPENDENCE_UNKNOWN] = "unknown",
                                        [CKE_NO_SHARED_BUFFERS] = "no-shared-buffers",
                                        [CKE_SHARED_BUFFERS] = "shared-buffers"};
    cke_json_string(json, "independence", names[data->independence]);
    cke_json_bool(json, "same_allocation", data->same_allocation);
    cke_json_bool(json, "memory_bound", data->memory_bound);
    cke_json_begin_array(json, "moves");
    for (const CkeBranch *branch = data->branches; branch < data->branches + data->branch_count;
         branch++) {
        cke_json_begin_object(json, NULL);
        cke_places_write_site(trace, branch->site, json, "site");
        write_operation(trace, branch->first, json, "first");
        write_operation(trace, branch->last, json, "last");
        cke_json_integer(json, "operations", branch->operations);
        cke_json_integer(json, "instances", branch->instances);
        write_operation(trace, branch->beside, json, "beside");
        write_operation(trace, branch->after, json, "after");
        write_operation(trace, branch->before, json, "before");
        cke_json_end_object(json);
    }
    cke_json_end_array(json);
    cke_json_begin_array(json, "events");
    for (uint32_t i = 0; i < data->event_count; i++) {
        cke_json_begin_object(json, NULL);
        write_operation(trace, data->events[i].after, json, "after");
        write_operation(trace, data->events[i].before, json, "before");
        cke_json_end_object(json);
    }
    cke_json_end_array(json);
}
