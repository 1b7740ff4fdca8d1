/* The tables of an Nsight Systems export that hold events. The numbers of kinds are those of the
 * export's own ENUM_ tables, which older exports lack. */
#include "schema/import/nsight.h"

#include "schema/collectives.h"

#include <stdlib.h>
#include <string.h>

#define STREAM_COLUMNS "globalPid, deviceId, contextId, streamId, correlationId, greenContextId"
#define OPERATION_COLUMNS STREAM_COLUMNS ", !start, !end, graphNodeId"
#define HOST_COLUMNS "!start, !end, globalTid, correlationId, nameId"

/* The first column after each of those. */
enum {
    AFTER_STREAM = 6,
    AFTER_OPERATION = 9,
    AFTER_HOST = 5
};

typedef struct {
    int64_t pid;
    int64_t event;
    int64_t correlation;
} Record;

static CkeStream read_stream(CkeRow *row)
{
    return (CkeStream){
        .pid = cke_nsight_pid(row, 0),
        .device = cke_row_any(row, 1, 0),
        .context = cke_row_any(row, 2, 0),
        .stream = cke_import_stream(cke_row_any(row, 3, CKE_UNKNOWN)),
        .green = cke_row_any(row, 5, 0),
    };
}

static CkeDeviceEvent read_operation(CkeRow *row, CkeKind kind)
{
    CkeDeviceEvent event = {
        .stream = read_stream(row),
        .correlation = cke_row_any(row, 4, 0),
        .start_ns = cke_row_any(row, AFTER_STREAM, CKE_UNKNOWN),
        .end_ns = cke_row_any(row, AFTER_STREAM + 1, CKE_UNKNOWN),
        .shape = {.kind = kind,
                  .flags = cke_row_any(row, AFTER_STREAM + 2, 0) ? CKE_SHAPE_IN_GRAPH : 0},
        .channel = CKE_NONE,
    };
    if (event.stream.device < 0 || event.stream.device > INT32_MAX)
        cke_row_reject(row, 1);
    return event;
}

static void read_kernel(CkeNsight *nsight, CkeRow *row)
{
    CkeDeviceEvent event = read_operation(row, CKE_KIND_KERNEL);
    int column = AFTER_OPERATION;
    for (int choice = 0; choice < 3; choice++, column++)
        event.name = event.name ? event.name : cke_nsight_string(nsight, row, column);
    CkeShape *shape = &event.shape;
    uint32_t *sizes[] = {
        &shape->grid[0],  &shape->grid[1],  &shape->grid[2],   &shape->block[0],
        &shape->block[1], &shape->block[2], &shape->registers, &shape->shared_carveout_bytes,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
        *sizes[i] = cke_nsight_size(row, column++);
    shape->shared_bytes = cke_nsight_size(row, column) + cke_nsight_size(row, column + 1);
    shape->cluster_blocks = cke_nsight_size(row, column + 2) * cke_nsight_size(row, column + 3) *
                            cke_nsight_size(row, column + 4);
    cke_import_operation(nsight->import, &event);
}

static uint16_t read_memory(CkeRow *row, int column)
{
    static const CkeMemory by_number[] = {
        CKE_MEMORY_PAGEABLE, CKE_MEMORY_PINNED, CKE_MEMORY_DEVICE,  CKE_MEMORY_DEVICE,
        CKE_MEMORY_MANAGED,  CKE_MEMORY_DEVICE, CKE_MEMORY_MANAGED,
    };
    uint64_t number = (uint64_t)cke_row_any(row, column, -1);
    return number < G_N_ELEMENTS(by_number) ? by_number[number] : CKE_MEMORY_UNKNOWN;
}

static void read_copy(CkeNsight *nsight, CkeRow *row)
{
    enum {
        FIRST_MIGRATION = 11
    };
    static const CkeKind by_number[] = {
        CKE_KIND_D2D, CKE_KIND_H2D, CKE_KIND_D2H, CKE_KIND_H2D, CKE_KIND_D2H,
        CKE_KIND_D2D, CKE_KIND_D2D, CKE_KIND_D2D, CKE_KIND_D2D, CKE_KIND_H2H,
        CKE_KIND_P2P, CKE_KIND_H2D, CKE_KIND_D2H, CKE_KIND_P2P,
    };
    uint32_t number = cke_nsight_size(row, AFTER_OPERATION + 1);
    number = number < G_N_ELEMENTS(by_number) ? number : 0;
    CkeDeviceEvent event = read_operation(row, by_number[number]);
    event.shape.bytes = MAX(cke_row_any(row, AFTER_OPERATION, 0), 0);
    event.shape.source_memory = read_memory(row, AFTER_OPERATION + 2);
    event.shape.target_memory = read_memory(row, AFTER_OPERATION + 3);
    if (number >= FIRST_MIGRATION)
        event.stream.stream = CKE_MIGRATION_STREAM;
    cke_import_operation(nsight->import, &event);
}

static void read_fill(CkeNsight *nsight, CkeRow *row)
{
    CkeDeviceEvent event = read_operation(row, CKE_KIND_FILL);
    event.shape.bytes = MAX(cke_row_any(row, AFTER_OPERATION, 0), 0);
    event.shape.target_memory = read_memory(row, AFTER_OPERATION + 1);
    cke_import_operation(nsight->import, &event);
}

static void read_whole_graph(CkeNsight *nsight, CkeRow *row)
{
    int64_t call =
        cke_import_call_id(nsight->import, cke_nsight_pid(row, 0), cke_row_any(row, 1, 0));
    cke_launches_found(nsight->import->launches, call);
    cke_writer_add_loss(nsight->import->writer,
                        "CUDA graph launches whose kernels Nsight Systems left out "
                        "(profile with --cuda-graph-trace=node)",
                        1);
}

static CkeHostEvent read_host_event(CkeNsight *nsight, CkeRow *row)
{
    const char *name = cke_nsight_string(nsight, row, 4);
    return (CkeHostEvent){
        .start_ns = cke_row_any(row, 0, CKE_UNKNOWN),
        .end_ns = cke_row_any(row, 1, CKE_UNKNOWN),
        .pid = cke_nsight_pid(row, 2),
        .tid = cke_row_any(row, 2, 0) & 0xffffff,
        .correlation = cke_row_any(row, 3, 0),
        .name = name ? name : "",
    };
}

static void read_call(CkeNsight *nsight, CkeRow *row)
{
    enum {
        NOT_READY = 600
    }; /* a query's answer, and no failure */
    CkeHostEvent event = read_host_event(nsight, row);
    int64_t result = cke_row_any(row, AFTER_HOST, 0);
    cke_import_call(nsight->import, &event, CKE_NO_STACK, result != 0 && result != NOT_READY);
}

/* With `nsys export --include-blobs`, a range has its payload behind a header of four words. */
static void read_communicator(CkeNsight *nsight, CkeRow *row, int column, const CkeHostEvent *range)
{
    uint64_t words[5];
    if (sqlite3_value_type(row->values[column]) != SQLITE_BLOB ||
        sqlite3_value_bytes(row->values[column]) < (int)sizeof words ||
        cke_collective_kind_of_range(range->name) == CKE_COLLECTIVE_UNKNOWN)
        return;
    memcpy(words, sqlite3_value_blob(row->values[column]), sizeof words);
    g_autofree char *communicator = cke_collective_communicator(GUINT64_FROM_LE(words[4]));
    CkeCollectiveEvent event = {range->start_ns, range->pid,   range->tid,
                                range->name,     communicator, CKE_UNKNOWN};
    if (communicator)
        cke_import_collective(nsight->import, &event, CKE_NONE);
}

static void read_function_thread(CkeNsight *nsight, CkeRow *row)
{
    CkeHostEvent event = read_host_event(nsight, row);
    int64_t call = cke_import_call_id(nsight->import, event.pid, event.correlation);
    g_hash_table_insert(nsight->function_threads, GSIZE_TO_POINTER(call),
                        GSIZE_TO_POINTER(event.tid));
}

/* A graph's host node is left out: the export does not say which of its nodes wait for it. */
static void read_host_function(CkeNsight *nsight, CkeRow *row)
{
    CkeDeviceEvent turn = read_operation(row, CKE_KIND_KERNEL);
    int64_t call = cke_import_call_id(nsight->import, turn.stream.pid, turn.correlation);
    void *tid = g_hash_table_lookup(nsight->function_threads, GSIZE_TO_POINTER(call));
    CkeHostEvent event = {turn.start_ns, turn.end_ns, turn.stream.pid,
                          (int64_t)GPOINTER_TO_SIZE(tid), turn.correlation};
    if (!(turn.shape.flags & CKE_SHAPE_IN_GRAPH))
        cke_import_host_function(nsight->import, &event, &turn.stream);
}

static void read_annotation(CkeNsight *nsight, CkeRow *row)
{
    enum {
        PUSH_POP = 59,
        START_END = 60,
        FILE_PUSH_POP = 70,
        FILE_START_END = 71
    };
    int64_t type = cke_row_any(row, AFTER_HOST + 1, PUSH_POP);
    if (type != PUSH_POP && type != START_END && type != FILE_PUSH_POP && type != FILE_START_END)
        return;
    CkeHostEvent event = read_host_event(nsight, row);
    if (!*event.name)
        event.name = cke_row_text(row, AFTER_HOST);
    cke_import_range(nsight->import, &event);
    read_communicator(nsight, row, AFTER_HOST + 2, &event);
}

static void read_overhead(CkeNsight *nsight, CkeRow *row)
{
    enum {
        FIRST_TYPE = 2
    };
    static const CkeOverheadKind by_type[] = {
        CKE_OVERHEAD_COMPILE, CKE_OVERHEAD_TRACER,    CKE_OVERHEAD_TRACER,
        CKE_OVERHEAD_TRACER,  CKE_OVERHEAD_LAZY_LOAD, CKE_OVERHEAD_LAZY_LOAD,
    };
    uint32_t type = cke_nsight_size(row, AFTER_HOST) - FIRST_TYPE;
    CkeHostEvent event = read_host_event(nsight, row);
    if (type < G_N_ELEMENTS(by_type))
        cke_import_overhead(nsight->import, &event, by_type[type]);
}

static int compare_records(const void *first, const void *second)
{
    const Record *left = first;
    const Record *right = second;
    if (left->pid != right->pid)
        return left->pid < right->pid ? -1 : 1;
    if (left->event != right->event)
        return left->event < right->event ? -1 : 1;
    return (left->correlation > right->correlation) - (left->correlation < right->correlation);
}

static void read_event_record(CkeNsight *nsight, CkeRow *row)
{
    CkeSyncEvent marker = {
        .kind = CKE_SYNC_MARKER,
        .stream = read_stream(row),
        .correlation = cke_row_any(row, 4, 0),
        .event = cke_row_any(row, AFTER_STREAM + 1, 0),
    };
    cke_import_sync(nsight->import, &marker);
    if (marker.event == 0)
        CKE_ROWS_APPEND(&nsight->records, Record) =
            (Record){marker.stream.pid, cke_row_any(row, AFTER_STREAM, 0), marker.correlation};
}

static void sort_records(CkeNsight *nsight)
{
    if (nsight->records.count > 0)
        qsort(nsight->records.items, nsight->records.count, sizeof(Record), compare_records);
}

/* A wait is for the event's latest recording before it. Returns its correlation id, or 0. */
static int64_t latest_record(const CkeNsight *nsight, const Record *wait)
{
    const Record *records = nsight->records.items;
    uint32_t earlier = 0;
    for (uint32_t step = 1U << 31; step > 0; step /= 2) {
        if (step <= nsight->records.count - earlier &&
            compare_records(&records[earlier + step - 1], wait) < 0)
            earlier += step;
    }
    const Record *last = earlier > 0 ? &records[earlier - 1] : NULL;
    return last && last->pid == wait->pid && last->event == wait->event ? last->correlation : 0;
}

static void read_synchronisation(CkeNsight *nsight, CkeRow *row)
{
    static const CkeSyncKind by_type[] = {CKE_SYNC_HOST_EVENT, CKE_SYNC_QUEUE_WAIT,
                                          CKE_SYNC_HOST_QUEUE, CKE_SYNC_HOST_DEVICE};
    uint32_t type = cke_nsight_size(row, AFTER_STREAM + 2) - 1;
    if (type >= G_N_ELEMENTS(by_type))
        return;
    CkeSyncEvent sync = {
        .kind = by_type[type], .stream = read_stream(row), .correlation = cke_row_any(row, 4, 0)};
    if (sync.kind == CKE_SYNC_HOST_EVENT || sync.kind == CKE_SYNC_QUEUE_WAIT) {
        sync.event = cke_row_any(row, AFTER_STREAM + 1, 0);
        /* Where recordings are numbered, 0 marks a wait that was captured into a graph. */
        Record wait = {sync.stream.pid, cke_row_any(row, AFTER_STREAM, 0), sync.correlation};
        if (cke_row_is_null(row, AFTER_STREAM + 1))
            sync.target = latest_record(nsight, &wait);
    }
    cke_import_sync(nsight->import, &sync);
}

static void read_diagnostic(CkeNsight *nsight, CkeRow *row)
{
    enum {
        WARNING = 2,
        ERROR = 3
    };
    /* As in "Not all CUDA events might have been collected". */
    static const char missed[] = "not all|dropped|incomplete|lost|missing|overflow";
    int64_t severity = cke_row_any(row, 0, 0);
    const char *text = cke_row_text(row, 1);
    if (severity != WARNING && severity != ERROR)
        return;
    bool is_of_cuda = strstr(text, "CUDA") || strstr(text, "CUPTI");
    bool is_loss = g_regex_match_simple(missed, text, G_REGEX_CASELESS | G_REGEX_RAW, 0);
    if (is_of_cuda || (is_loss && strstr(text, "NVTX")))
        cke_import_notice(nsight->import, "Nsight Systems warned: %s", text);
    if (is_of_cuda && is_loss)
        cke_writer_add_loss(nsight->import->writer,
                            "warnings of Nsight Systems that it missed CUDA events", 1);
}

const CkeNsightTable cke_nsight_event_tables[] = {
    {"CUPTI_ACTIVITY_KIND_RUNTIME", HOST_COLUMNS ", returnValue", read_call, NULL},
    {"CUPTI_ACTIVITY_KIND_KERNEL",
     OPERATION_COLUMNS ", demangledName, shortName, mangledName, gridX, gridY, gridZ, blockX, "
                       "blockY, blockZ, registersPerThread, sharedMemoryExecuted, "
                       "staticSharedMemory, dynamicSharedMemory, clusterX, clusterY, clusterZ",
     read_kernel, NULL},
    {"CUPTI_ACTIVITY_KIND_MEMCPY", OPERATION_COLUMNS ", bytes, copyKind, srcKind, dstKind",
     read_copy, NULL},
    {"CUPTI_ACTIVITY_KIND_MEMSET", OPERATION_COLUMNS ", bytes, memKind", read_fill, NULL},
    {"CUPTI_ACTIVITY_KIND_GRAPH_TRACE", "globalPid, correlationId", read_whole_graph, NULL},
    {"CUDA_HOST_CALLBACK", HOST_COLUMNS, read_function_thread, NULL},
    {"CUPTI_ACTIVITY_KIND_GRAPH_HOST_NODE_AND_HOST_LAUNCH", OPERATION_COLUMNS, read_host_function,
     NULL},
    {"CUPTI_ACTIVITY_KIND_CUDA_EVENT", STREAM_COLUMNS ", eventId, eventSyncId", read_event_record,
     sort_records},
    {"CUPTI_ACTIVITY_KIND_SYNCHRONIZATION", STREAM_COLUMNS ", eventId, eventSyncId, syncType",
     read_synchronisation, NULL},
    {"CUPTI_ACTIVITY_KIND_OVERHEAD", HOST_COLUMNS ", overheadType", read_overhead, NULL},
    {"PROFILER_OVERHEAD", HOST_COLUMNS ", overheadType", read_overhead, NULL},
    {"NVTX_EVENTS", "!start, end, globalTid, correlationId, textId, text, eventType, binaryData",
     read_annotation, NULL},
    {"DIAGNOSTIC_EVENT", "severity, text", read_diagnostic, NULL},
    {0},
};
