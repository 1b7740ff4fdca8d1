/* Merges a ckeprof trace, such as that of one rank of a job, into the one being written. With a
 * cut, it copies only what that keeps, and no name that only the rest uses. */
#include "schema/ending.h"
#include "schema/import/devices.h"
#include "schema/import/places.h"
#include "schema/loader.h"

#include <string.h>

/* The arrays give the new id for each index in `trace`. */
typedef struct {
    CkeImport *import;
    CkeWriter *writer;
    const CkeTrace *trace;
    uint32_t *strings; /* plus 1, or 0 before its first use */
    uint32_t *shapes;
    uint32_t *processes;
    uint32_t *threads;
    uint32_t *devices;
    uint32_t *queues;
    uint32_t *stacks;
    uint32_t *access_sets;
} Copy;

static uint32_t new_id(const uint32_t *ids, uint32_t index)
{
    return index == CKE_NONE ? CKE_NONE : ids[index];
}

/* A string is copied only when a row uses it, so that a path that was left out stays out. */
static uint32_t new_string(const Copy *copy, uint32_t index)
{
    if (copy->strings[index] == 0)
        copy->strings[index] = 1 + cke_writer_add_string(copy->writer, copy->trace->strings[index]);
    return copy->strings[index] - 1;
}

static int64_t call_id(const Copy *copy, uint32_t call)
{
    return call == CKE_NONE || !cke_cut_has_call(copy->import->cut, call)
               ? CKE_NO_ID
               : cke_import_id(copy->import, 0, copy->trace->calls[call].row);
}

#define SHIFT(copy, event)                                                                         \
    ((event).start_ns = cke_import_time((copy)->import, (event).start_ns),                         \
     (event).end_ns = cke_import_time((copy)->import, (event).end_ns))

static void copy_command(const Copy *copy)
{
    const char *line = cke_trace_meta(copy->trace, "command");
    if (!line)
        return;
    g_auto(GStrv) words = NULL;
    bool is_quoted = g_shell_parse_argv(line, NULL, &words, NULL);
    g_autofree char *program = is_quoted ? g_strdup(words[0]) : g_strndup(line, strcspn(line, " "));
    cke_import_command(copy->import, program, line);
}

/* The merged trace takes the first file's metadata, except that it has failed if any rank has. */
static void copy_remarks(const Copy *copy)
{
    static const char *const own_keys[] = {"complete", "ckeprof_version", "command", "host", NULL};
    CkeImport *import = copy->import;
    const CkeTrace *trace = copy->trace;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, trace->meta);
    for (void *key = NULL, *value = NULL; g_hash_table_iter_next(&iterator, &key, &value);) {
        bool is_failure = g_str_has_prefix(key, "exit_") && cke_trace_ending(trace).has_failed;
        if (is_failure || (copy->import->file_number == 0 && !g_strv_contains(own_keys, key)))
            cke_writer_set_meta(copy->writer, key, cke_import_shareable(import, value));
    }
    copy_command(copy);
    for (uint32_t i = 0; i < trace->loss_count; i++)
        cke_writer_add_loss(copy->writer, cke_import_shareable(import, trace->losses[i].reason),
                            trace->losses[i].count);
    for (uint32_t i = 0; i < trace->notice_count; i++) {
        CkeNotice notice = trace->notices[i];
        notice.subject = cke_import_shareable(import, notice.subject);
        notice.message = cke_import_shareable(import, notice.message);
        cke_writer_add_notice(copy->writer, &notice);
    }
    if (!trace->ended_cleanly)
        cke_writer_mark_cut_short(copy->writer);
}

static int64_t first_user(const CkeTrace *trace, uint32_t device)
{
    for (uint32_t i = 0; i < trace->queue_count; i++) {
        if (trace->queues[i].device == device)
            return trace->processes[trace->queues[i].process].pid;
    }
    return CKE_UNKNOWN;
}

static void copy_catalogue(Copy *copy)
{
    const CkeTrace *trace = copy->trace;
    g_autofree bool *is_used = g_new0(bool, trace->shape_count);
    for (uint32_t i = 0; i < trace->operation_count; i++)
        is_used[trace->operations[i].shape] |= cke_cut_has_operation(copy->import->cut, i);
    for (uint32_t i = 0; i < trace->shape_count; i++) {
        if (!is_used[i])
            continue;
        CkeShape shape = trace->shapes[i];
        shape.name = new_string(copy, shape.name);
        copy->shapes[i] = cke_writer_add_shape(copy->writer, &shape);
    }
    for (uint32_t i = 0; i < trace->process_count; i++) {
        CkeProcess process = trace->processes[i];
        process.name = cke_import_process_name(copy->import, process.name);
        process.environment = cke_import_shareable(copy->import, process.environment);
        copy->processes[i] = cke_writer_add_process(copy->writer, &process);
    }
    for (uint32_t i = 0; i < trace->thread_count; i++) {
        CkeThread thread = {copy->processes[trace->threads[i].process], trace->threads[i].tid};
        copy->threads[i] = cke_writer_add_thread(copy->writer, &thread);
    }
    for (uint32_t i = 0; i < trace->device_count; i++)
        copy->devices[i] =
            cke_import_device(copy->import, &trace->devices[i], first_user(trace, i));
    for (uint32_t i = 0; i < trace->queue_count; i++) {
        CkeQueue queue = trace->queues[i];
        queue.device = copy->devices[queue.device];
        queue.process = copy->processes[queue.process];
        copy->queues[i] = cke_writer_add_queue(copy->writer, &queue);
    }
}

static uint32_t copy_frame(const Copy *copy, uint32_t index)
{
    const CkeTrace *trace = copy->trace;
    CkeFrame frame = trace->frames[index];
    frame.function = new_string(copy, frame.function);
    frame.module = new_string(copy, frame.module);
    frame.context = frame.context ? 1 + new_string(copy, frame.context - 1) : 0;
    frame.file = cke_import_source_file(copy->import, trace->strings[frame.file]);
    /* A digest would tell someone who has the source that it is this program's. */
    frame.digest = copy->import->privacy.anonymous ? 0 : frame.digest;
    return cke_writer_add_frame(copy->writer, &frame);
}

static void copy_stacks(const Copy *copy)
{
    const CkeTrace *trace = copy->trace;
    const CkeCut *cut = copy->import->cut;
    g_autofree bool *is_used = g_new0(bool, trace->stack_count + 1);
    for (uint32_t i = 0; i < trace->call_count; i++)
        is_used[trace->calls[i].stack] |= cke_cut_has_call(cut, i);
    for (uint32_t i = 0; i < trace->operation_count; i++)
        is_used[cke_operation_captured_stack(trace, &trace->operations[i])] |=
            cke_cut_has_operation(cut, i);
    for (uint32_t i = trace->stack_count; i-- > 1;)
        is_used[trace->stacks[i].caller] |= is_used[i];
    for (uint32_t i = 1; i < trace->stack_count; i++) {
        if (is_used[i] || !cut)
            copy->stacks[i] =
                cke_writer_add_stack(copy->writer, copy_frame(copy, trace->stacks[i].frame),
                                     copy->stacks[trace->stacks[i].caller]);
    }
}

static void copy_accesses(const Copy *copy)
{
    const CkeTrace *trace = copy->trace;
    g_autofree uint32_t *allocations = g_new0(uint32_t, trace->allocation_count); /* plus 1 */
    g_autofree uint32_t *buffers = g_new(uint32_t, trace->buffer_count);
    for (uint32_t i = 0; i < trace->buffer_count; i++) {
        CkeBuffer buffer = trace->buffers[i];
        if (allocations[buffer.allocation] == 0)
            allocations[buffer.allocation] = 1 + cke_writer_add_allocation(copy->writer);
        buffer.allocation = allocations[buffer.allocation] - 1;
        buffers[i] = cke_writer_add_buffer(copy->writer, &buffer);
    }
    g_autofree bool *is_used = g_new0(bool, trace->access_set_count + 1);
    for (uint32_t i = 0; i < trace->operation_count; i++)
        is_used[trace->operations[i].accesses] |= cke_cut_has_operation(copy->import->cut, i);
    for (uint32_t i = 1; i < trace->access_set_count; i++) {
        if (!is_used[i])
            continue;
        CkeAccessSet set = trace->access_sets[i];
        g_autofree CkeAccess *accesses = g_new(CkeAccess, set.count);
        for (uint32_t j = 0; j < set.count; j++) {
            CkeAccess access = trace->accesses[set.first + j];
            accesses[j] = (CkeAccess){buffers[access.buffer], access.mode};
        }
        copy->access_sets[i] =
            cke_writer_add_accesses(copy->writer, accesses, set.count, set.flags);
    }
}

/* `ids` are the new ones of the operations. */
static void copy_collectives(const Copy *copy, const uint32_t *ids)
{
    const CkeTrace *trace = copy->trace;
    g_autoptr(GHashTable) by_old_id = g_hash_table_new(NULL, NULL); /* plus 1 */
    for (uint32_t i = 0; trace->collective_count > 0 && i < trace->operation_count; i++)
        g_hash_table_insert(by_old_id, GUINT_TO_POINTER(trace->operations[i].id),
                            GUINT_TO_POINTER(ids[i] + 1));
    for (uint32_t i = 0; i < trace->collective_count; i++) {
        CkeCollective collective = trace->collectives[i];
        collective.start_ns = cke_import_time(copy->import, collective.start_ns);
        collective.operation = GPOINTER_TO_UINT(g_hash_table_lookup(
                                   by_old_id, GUINT_TO_POINTER(collective.operation))) -
                               1;
        if (copy->import->cut && collective.operation == CKE_NONE &&
            (trace->collectives[i].operation != CKE_NONE ||
             !cke_cut_touches(copy->import->cut, collective.start_ns, collective.start_ns)))
            continue;
        collective.thread = new_id(copy->threads, collective.thread);
        collective.name = new_string(copy, collective.name);
        collective.communicator = new_string(copy, collective.communicator);
        cke_writer_add_collective(copy->writer, &collective);
    }
}

static void copy_device_events(const Copy *copy)
{
    const CkeTrace *trace = copy->trace;
    const CkeCut *cut = copy->import->cut;
    g_autofree uint32_t *ids = g_new(uint32_t, trace->operation_count);
    for (uint32_t i = 0; i < trace->operation_count; i++) {
        ids[i] = CKE_NONE;
        if (!cke_cut_has_operation(cut, i))
            continue;
        CkeOperation operation = trace->operations[i];
        SHIFT(copy, operation);
        cke_import_fingerprint(copy->import, &operation,
                               trace->processes[trace->queues[operation.queue].process].pid);
        operation.queue = copy->queues[operation.queue];
        operation.shape = copy->shapes[operation.shape];
        operation.accesses = copy->access_sets[operation.accesses];
        ids[i] =
            cke_writer_add_captured(copy->writer, &operation, call_id(copy, operation.call),
                                    copy->stacks[cke_operation_captured_stack(trace, &operation)]);
    }
    copy_collectives(copy, ids);
    for (uint32_t i = 0; i < trace->block_count; i++) {
        CkeBlock block = trace->blocks[i];
        if (!cke_cut_has_operation(cut, block.operation))
            continue;
        SHIFT(copy, block);
        block.operation = ids[block.operation];
        cke_writer_add_block(copy->writer, &block);
    }
    for (uint32_t i = 0; i < trace->migration_count; i++) {
        CkeMigration migration = trace->migrations[i];
        if (!cke_cut_touches(cut, migration.start_ns, migration.end_ns))
            continue;
        SHIFT(copy, migration);
        migration.device = copy->devices[migration.device];
        migration.process = copy->processes[migration.process];
        cke_writer_add_migration(copy->writer, &migration);
    }
}

static void copy_host_events(const Copy *copy)
{
    const CkeTrace *trace = copy->trace;
    const CkeCut *cut = copy->import->cut;
    for (uint32_t i = 0; i < trace->call_count; i++) {
        if (!cke_cut_has_call(cut, i))
            continue;
        CkeCall call = trace->calls[i];
        SHIFT(copy, call);
        call.name = new_string(copy, call.name);
        call.thread = copy->threads[call.thread];
        call.stack = copy->stacks[call.stack];
        cke_writer_add_call(copy->writer, call_id(copy, i), &call);
    }
    for (uint32_t i = 0; i < trace->range_count; i++) {
        if (!cke_cut_has_range(cut, i))
            continue;
        CkeRange range = trace->ranges[i];
        SHIFT(copy, range);
        range.name = new_string(copy, range.name);
        range.thread = copy->threads[range.thread];
        cke_writer_add_range(copy->writer, &range);
    }
    for (uint32_t i = 0; i < trace->overhead_count; i++) {
        CkeOverhead overhead = trace->overheads[i];
        if (overhead.call == CKE_NONE ? !cke_cut_touches(cut, overhead.start_ns, overhead.end_ns)
                                      : !cke_cut_has_call(cut, overhead.call))
            continue;
        SHIFT(copy, overhead);
        overhead.thread = new_id(copy->threads, overhead.thread);
        cke_writer_add_overhead(copy->writer, &overhead, call_id(copy, overhead.call));
    }
    for (uint32_t i = 0; i < trace->host_function_count; i++) {
        CkeHostFunction function = trace->host_functions[i];
        if (!cke_cut_has_call(cut, function.call))
            continue;
        SHIFT(copy, function);
        function.queue = new_id(copy->queues, function.queue);
        function.thread = new_id(copy->threads, function.thread);
        cke_writer_add_host_function(copy->writer, &function, call_id(copy, function.call));
    }
    for (uint32_t i = 0; i < trace->sync_count; i++) {
        const CkeSync *sync = &trace->syncs[i];
        if (!cke_cut_has_call(cut, sync->call))
            continue;
        CkeSyncRow row = {sync->kind, call_id(copy, sync->call), new_id(copy->queues, sync->queue),
                          call_id(copy, sync->target), CKE_NO_ID};
        cke_writer_add_sync(copy->writer, &row);
    }
}

static void copy_captures(const Copy *copy)
{
    const CkeTrace *trace = copy->trace;
    for (uint32_t i = 0; i < trace->capture_count; i++) {
        CkeInterval time = trace->captures[i];
        if (!cke_cut_touches(copy->import->cut, time.start_ns, time.end_ns))
            continue;
        time.start_ns = cke_import_time(copy->import, time.start_ns);
        if (time.end_ns != CKE_STILL_ON_NS)
            time.end_ns = cke_import_time(copy->import, time.end_ns);
        cke_writer_set_capture(copy->writer, 0, time);
    }
    for (uint32_t i = 0; i < trace->pause_count; i++) {
        CkePause pause = trace->pauses[i];
        if (!cke_cut_touches(copy->import->cut, pause.start_ns, pause.end_ns))
            continue;
        SHIFT(copy, pause);
        pause.process = copy->processes[pause.process];
        cke_writer_add_pause(copy->writer, &pause);
    }
}

static bool read_trace(CkeImport *import, CkeSource *source, GError **error)
{
    g_autoptr(CkeTrace) loaded =
        import->cut ? NULL : cke_trace_load_database(source->database, source->path, NULL, error);
    const CkeTrace *trace = import->cut ? import->cut->trace : loaded;
    if (!trace)
        return false;
    const char *profiler = cke_trace_meta(trace, "source");
    const char *origin = cke_trace_meta(trace, "origin_unix_ns");
    CkeProvenance provenance = {.profiler = profiler ? profiler : "ckeprof",
                                .host = cke_trace_meta(trace, "host")};
    if (!origin ||
        !g_ascii_string_to_signed(origin, 10, INT64_MIN, INT64_MAX, &provenance.origin_ns, NULL))
        provenance.origin_ns = CKE_UNKNOWN;
    if (!cke_import_begin(import, &provenance, error))
        return false;

    g_autofree uint32_t *strings = g_new0(uint32_t, trace->string_count);
    g_autofree uint32_t *shapes = g_new(uint32_t, trace->shape_count);
    g_autofree uint32_t *processes = g_new(uint32_t, trace->process_count);
    g_autofree uint32_t *threads = g_new(uint32_t, trace->thread_count);
    g_autofree uint32_t *devices = g_new(uint32_t, trace->device_count);
    g_autofree uint32_t *queues = g_new(uint32_t, trace->queue_count);
    g_autofree uint32_t *stacks = g_new0(uint32_t, trace->stack_count + 1);
    g_autofree uint32_t *access_sets = g_new0(uint32_t, trace->access_set_count + 1);
    Copy copy = {import,  import->writer, trace,  strings, shapes,     processes,
                 threads, devices,        queues, stacks,  access_sets};
    copy_remarks(&copy);
    copy_catalogue(&copy);
    copy_stacks(&copy);
    copy_accesses(&copy);
    copy_device_events(&copy);
    copy_host_events(&copy);
    copy_captures(&copy);
    return true;
}

const CkeImporter cke_importer_native = {cke_source_is_trace, read_trace};
