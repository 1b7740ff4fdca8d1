#include "analysis/sweep.h"
#include "report/export/export.h"
#include "report/export/findings.h"
#include "report/stacks.h"
#include "report/stats/report.h"
#include "report/summary.h"
#include "report/text.h"
#include "schema/ending.h"
#include "schema/format.h"
#include "schema/limits.h"

#include <inttypes.h>
#include <string.h>

/* Perfetto skips the format's own table of stacks, and shows only a slice's arguments. Frames on
 * every call would be most of the file, so they go on a stack's first call and on long calls, until
 * they take about as much as the slices do. */
enum {
    LONG_CALL_NS = 1000000,
    FRAME_BYTES_AN_EVENT = 150,
    SPARE_FRAME_BYTES = 1 << 16,
};

typedef struct {
    const CkeSelection *selection;
    const CkeTrace *trace;
    const CkeExplanation *explanation;
    CkeTracks tracks;
    CkeJson *json;
    bool *starts_arrow;      /* by call */
    int64_t *process_groups; /* 0 until used */
    CkeStackText *stack_text;
    bool *has_frames; /* by stack: a call has shown them */
    int64_t frame_bytes_left;
} Export;

static GPtrArray *new_rows(uint32_t count)
{
    GPtrArray *rows = g_ptr_array_new_with_free_func(cke_track_row_free);
    g_ptr_array_set_size(rows, (int)count);
    return rows;
}

/* False when nothing of it is in the window. */
static bool clip(const Export *export, int64_t start_ns, int64_t end_ns, CkeInterval *times)
{
    CkeInterval window = export->selection->window;
    *times = (CkeInterval){MAX(start_ns, window.start_ns), MIN(end_ns, window.end_ns)};
    return start_ns < window.end_ns && (end_ns > window.start_ns || start_ns == window.start_ns);
}

/* Perfetto needs an arrow's start to come before its end. */
static bool has_arrow(const Export *export, uint32_t index)
{
    uint32_t launch = export->trace->operations[index].call;
    const CkeCall *call = launch == CKE_NONE ? NULL : &export->trace->calls[launch];
    CkeInterval times;
    return call && clip(export, call->start_ns, call->end_ns, &times) &&
           times.start_ns < cke_selection_clip(export->selection, index).start_ns;
}

static void put_arrow(CkeJson *json, uint32_t call, const char *end)
{
    char id[16];
    snprintf(id, sizeof id, "0x%" PRIx32, call + 1);
    cke_json_string(json, "bind_id", id);
    cke_json_bool(json, end, true);
}

static void put_sides(CkeJson *json, const char *key, const uint32_t sides[3])
{
    if (sides[0] == 0)
        return;
    cke_json_begin_array(json, key);
    for (int side = 0; side < 3; side++)
        cke_json_integer(json, NULL, sides[side]);
    cke_json_end_array(json);
}

static void put_site(const Export *export, uint32_t call)
{
    const char *site = cke_stack_text_frame(export->stack_text, cke_call_site(export->trace, call));
    if (site)
        cke_json_string(export->json, "site", site);
}

static void put_frames(Export *export, uint32_t stack)
{
    g_autoptr(GArray) lines = cke_stack_text_lines(export->stack_text, stack, true);
    cke_json_begin_array(export->json, "frames");
    for (guint i = 0; i < lines->len; i++) {
        const char *text = g_array_index(lines, CkeStackLine, i).text;
        cke_json_string(export->json, NULL, text);
        export->frame_bytes_left -= (int64_t)(strlen(text) + 3); /* and quotes and a comma */
    }
    cke_json_end_array(export->json);
    export->has_frames[stack] = true;
}

static void put_stack(Export *export, uint32_t index)
{
    const CkeCall *call = &export->trace->calls[index];
    if (call->stack == CKE_NO_STACK)
        return;
    cke_json_begin_object(export->json, "args");
    put_site(export, index);
    cke_json_integer(export->json, "stack", call->stack);
    if (export->frame_bytes_left > 0 &&
        (!export->has_frames[call->stack] || call->end_ns - call->start_ns >= LONG_CALL_NS))
        put_frames(export, call->stack);
    cke_json_end_object(export->json);
}

static void put_arguments(const Export *export, const CkeOperation *operation)
{
    CkeJson *json = export->json;
    const CkeShape *shape = &export->trace->shapes[operation->shape];
    cke_json_begin_object(json, "args");
    cke_json_integer(json, "id", operation->id);
    put_sides(json, "grid", shape->grid);
    put_sides(json, "block", shape->block);
    if (shape->registers)
        cke_json_integer(json, "registers", shape->registers);
    if (shape->shared_bytes)
        cke_json_integer(json, "shared_bytes", shape->shared_bytes);
    if (shape->bytes)
        cke_json_integer(json, "bytes", shape->bytes);
    if (shape->source_memory)
        cke_json_string(json, "source_memory", cke_memory_name(shape->source_memory));
    if (shape->target_memory)
        cke_json_string(json, "target_memory", cke_memory_name(shape->target_memory));
    if (shape->flags & CKE_SHAPE_IN_GRAPH)
        cke_json_bool(json, "in_graph", true);
    put_site(export, operation->call);
    const CkeExplanation *explanation = export->explanation;
    cke_export_wait(json, &explanation->devices[export->trace->queues[operation->queue].device],
                    &explanation->waits[operation - export->trace->operations]);
    cke_json_end_object(json);
}

static void write_operation(Export *export, GPtrArray *rows, int64_t group, uint32_t index)
{
    const CkeOperation *operation = &export->trace->operations[index];
    void **row = &rows->pdata[operation->queue];
    if (!*row)
        *row = cke_track_row_new(group, cke_summary_queue_name(export->trace, operation->queue),
                                 operation->queue);
    cke_tracks_begin_slice(&export->tracks, *row, cke_kind_name(operation->kind),
                           cke_operation_name(export->trace, operation),
                           cke_selection_clip(export->selection, index));
    if (has_arrow(export, index)) {
        export->starts_arrow[operation->call] = true;
        put_arrow(export->json, operation->call, "flow_in");
    }
    put_arguments(export, operation);
    cke_json_end_object(export->json);
}

/* One value for each moment at which the count changes. */
static void write_concurrency(Export *export, uint32_t device, int64_t group)
{
    g_auto(CkeSweep) sweep = cke_sweep_begin(export->selection, device);
    int64_t running = 0;
    int64_t written = 0;
    int64_t time_ns = 0;
    for (bool more = true; more;) {
        CkeEdge edge;
        more = cke_sweep_next(&sweep, &edge);
        if (running != written && (!more || edge.time_ns != time_ns)) {
            cke_tracks_count(&export->tracks, group, "kernels", "running", time_ns, running);
            written = running;
        }
        if (more && export->trace->operations[edge.operation].kind == CKE_KIND_KERNEL) {
            running += edge.starts ? 1 : -1;
            time_ns = edge.time_ns;
        }
    }
}

static int64_t add_device_group(Export *export, uint32_t device, const char *prefix)
{
    const CkeDevice *described = &export->trace->devices[device];
    g_autofree char *name = g_strdup_printf("%s %" PRId64 "%s%s", prefix, described->id,
                                            *described->name ? ": " : "", described->name);
    return cke_tracks_add_group(&export->tracks, name);
}

static void write_breaks(Export *export, uint32_t device, int64_t group)
{
    CkeBreaks breaks = cke_breaks_of(export->trace, device);
    CkeTrackRow *row = NULL;
    for (uint32_t i = 0; i < breaks.count; i++) {
        CkeInterval times;
        if (!clip(export, breaks.items[i].start_ns, breaks.items[i].end_ns, &times))
            continue;
        row = row ? row : cke_track_row_new(group, g_strdup("breaks"), export->trace->queue_count);
        cke_tracks_begin_slice(&export->tracks, row, "break", "not recorded", times);
        cke_json_end_object(export->json);
    }
    g_clear_pointer(&row, cke_track_row_free);
}

static void write_devices(Export *export)
{
    const CkeSelection *selection = export->selection;
    g_autoptr(GPtrArray) rows = new_rows(export->trace->queue_count);
    for (uint32_t i = 0; (i = cke_selection_next_device(selection, i)) != CKE_NONE; i++) {
        int64_t group = add_device_group(export, i, "Device");
        cke_export_findings(&export->tracks, group, selection, &export->explanation->devices[i]);
        for (uint32_t j = 0; (j = cke_selection_next(selection, i, j)) != CKE_NONE; j++)
            write_operation(export, rows, group, j);
        write_concurrency(export, i, group);
        write_breaks(export, i, group);
    }
}

static void write_blocks(Export *export)
{
    const CkeTrace *trace = export->trace;
    g_autoptr(GHashTable) rows = g_hash_table_new_full(NULL, NULL, NULL, cke_track_row_free);
    g_autofree int64_t *groups = g_new0(int64_t, trace->device_count);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_set_size(names, (int)trace->string_count);
    for (uint32_t i = 0; i < trace->block_count; i++) {
        const CkeBlock *block = &trace->blocks[i];
        CkeInterval times;
        if (!cke_selection_has(export->selection, block->operation) ||
            !clip(export, block->start_ns, block->end_ns, &times))
            continue;
        const CkeOperation *kernel = &trace->operations[block->operation];
        uint32_t device = trace->queues[kernel->queue].device;
        if (groups[device] == 0)
            groups[device] = add_device_group(export, device, "SMs of device");
        void *key = GSIZE_TO_POINTER((size_t)device * CKE_SM_LIMIT + block->sm);
        CkeTrackRow *row = g_hash_table_lookup(rows, key);
        if (!row) {
            row = cke_track_row_new(groups[device], g_strdup_printf("SM %03" PRIu32, block->sm),
                                    block->sm);
            g_hash_table_insert(rows, key, row);
        }
        /* A whole C++ signature for each of millions of blocks would dwarf the rest. */
        void **name = &names->pdata[trace->shapes[kernel->shape].name];
        if (!*name)
            *name = cke_text_short_name(cke_operation_name(trace, kernel));
        cke_tracks_begin_slice(&export->tracks, row, "block", *name, times);
        cke_json_begin_object(export->json, "args");
        cke_json_integer(export->json, "kernel", kernel->id);
        cke_json_integer(export->json, "block", block->block);
        cke_json_end_object(export->json);
        cke_json_end_object(export->json);
    }
}

static CkeTrackRow *thread_row(Export *export, GPtrArray *rows, uint32_t index, bool of_calls)
{
    if (rows->pdata[index])
        return rows->pdata[index];
    const CkeThread *thread = &export->trace->threads[index];
    int64_t *group = &export->process_groups[thread->process];
    if (*group == 0) {
        const CkeProcess *process = &export->trace->processes[thread->process];
        g_autofree char *name = g_strdup_printf("Process %" PRId64 "%s%s", process->pid,
                                                *process->name ? ": " : "", process->name);
        *group = cke_tracks_add_group(&export->tracks, name);
    }
    char *name =
        g_strdup_printf("thread %" PRId64 " %s", thread->tid, of_calls ? "calls" : "ranges");
    rows->pdata[index] = cke_track_row_new(*group, name, 2 * (int64_t)index + of_calls);
    return rows->pdata[index];
}

static void write_ranges(Export *export)
{
    const CkeTrace *trace = export->trace;
    g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(CkeRange));
    for (uint32_t i = 0; i < trace->range_count; i++) {
        CkeRange range = trace->ranges[i];
        CkeInterval times;
        if (!clip(export, range.start_ns, range.end_ns, &times))
            continue;
        range = (CkeRange){times.start_ns, times.end_ns, range.name, range.thread};
        g_array_append_val(ranges, range);
    }
    g_array_sort(ranges, cke_packing_compare_ranges);
    g_autoptr(GPtrArray) rows = new_rows(trace->thread_count);
    for (guint i = 0; i < ranges->len; i++) {
        const CkeRange *range = &g_array_index(ranges, CkeRange, i);
        cke_tracks_begin_nested_slice(
            &export->tracks, thread_row(export, rows, range->thread, false), "range",
            trace->strings[range->name], (CkeInterval){range->start_ns, range->end_ns});
        cke_json_end_object(export->json);
    }
}

static void write_calls(Export *export)
{
    const CkeTrace *trace = export->trace;
    g_autoptr(GPtrArray) rows = new_rows(trace->thread_count);
    for (uint32_t i = 0; i < trace->call_count; i++) {
        const CkeCall *call = &trace->calls[i];
        CkeInterval times;
        if (!clip(export, call->start_ns, call->end_ns, &times))
            continue;
        cke_tracks_begin_slice(&export->tracks, thread_row(export, rows, call->thread, true),
                               "call", trace->strings[call->name], times);
        if (export->starts_arrow[i])
            put_arrow(export->json, i, "flow_out");
        put_stack(export, i);
        cke_json_end_object(export->json);
    }
}

/* The export counts from this time, because its readers keep microseconds in doubles, which have
 * nanosecond precision only near zero. */
static int64_t earliest_ns(const CkeTrace *trace)
{
    const int64_t starts_ns[] = {
        trace->operation_count ? cke_trace_span(trace).start_ns : INT64_MAX,
        trace->call_count ? trace->calls[0].start_ns : INT64_MAX,
        trace->range_count ? trace->ranges[0].start_ns : INT64_MAX,
        trace->block_count ? trace->blocks[0].start_ns : INT64_MAX,
    };
    int64_t earliest = INT64_MAX;
    for (size_t i = 0; i < G_N_ELEMENTS(starts_ns); i++)
        earliest = MIN(earliest, starts_ns[i]);
    return earliest == INT64_MAX ? 0 : earliest;
}

void cke_export_perfetto(const CkeSelection *selection, FILE *stream)
{
    const CkeTrace *trace = selection->trace;
    g_autoptr(CkeExplanation) explanation =
        cke_explain(trace, &(CkeExplainOptions){.selection = selection, .skips_path = true});
    g_autoptr(CkeJson) json = cke_json_new(stream, false);
    g_autofree bool *starts_arrow = g_new0(bool, trace->call_count);
    g_autofree int64_t *process_groups = g_new0(int64_t, trace->process_count);
    g_autoptr(CkeStackText) stack_text = cke_stack_text_new(trace);
    g_autofree bool *has_frames = g_new0(bool, trace->stack_count);
    int64_t events = (int64_t)trace->call_count + trace->operation_count + trace->range_count;
    Export export = {
        .selection = selection,
        .trace = trace,
        .explanation = explanation,
        .tracks = {json, earliest_ns(trace), 0},
        .json = json,
        .starts_arrow = starts_arrow,
        .process_groups = process_groups,
        .stack_text = stack_text,
        .has_frames = has_frames,
        .frame_bytes_left = SPARE_FRAME_BYTES + FRAME_BYTES_AN_EVENT * events,
    };

    cke_json_begin_object(json, NULL);
    cke_json_integer(json, CKE_EXPORT_FIRST_KEY, CKE_JSON_FORMAT);
    cke_json_begin_array(json, "traceEvents");
    write_devices(&export);
    write_blocks(&export);
    write_ranges(&export);
    write_calls(&export);
    cke_json_end_array(json);
    cke_json_string(json, "displayTimeUnit", "ns");
    cke_json_integer(json, "origin_ns", export.tracks.origin_ns);
    cke_json_bool(json, "complete", cke_trace_is_complete(trace));
    cke_report_write_ending(trace, json);
    cke_json_end_object(json);
    fputc('\n', stream);
}
