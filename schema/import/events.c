#include "schema/import/events.h"

#include <string.h>

typedef enum {
    ROLE_NONE,
    ROLE_GRAPH_LAUNCH,
    ROLE_WORK_ITEM_LAUNCH, /* its grid counts threads, as OpenCL's global size does */
    ROLE_QUERY,            /* CUPTI records it as a synchronisation, but it does not wait */
    ROLE_WAIT,             /* by its name; dropped once a record says what it waited for */
} Role;

typedef struct {
    const char *part;
    CkeLaunchRole launch_role;
    Role role;
    CkeSyncKind kind; /* of a wait */
} Meaning;

/* The first row whose part is in a call's name applies. */
static const Meaning meanings[] = {
    {"GraphLaunch", CKE_LAUNCH_KERNELS, ROLE_GRAPH_LAUNCH},
    {"hipExtModuleLaunchKernel", CKE_LAUNCH_KERNELS, ROLE_WORK_ITEM_LAUNCH},
    {"hipHccModuleLaunchKernel", CKE_LAUNCH_KERNELS, ROLE_WORK_ITEM_LAUNCH},
    {"LaunchKernel", CKE_LAUNCH_KERNELS},
    {"LaunchCooperativeKernel", CKE_LAUNCH_KERNELS},
    {"KernelLaunch", CKE_LAUNCH_KERNELS},
    {"BeginCapture", CKE_LAUNCH_BEGIN_CAPTURE},
    {"EndCapture", CKE_LAUNCH_END_CAPTURE},
    {"EventQuery", CKE_LAUNCH_NONE, ROLE_QUERY},
    {"StreamQuery", CKE_LAUNCH_NONE, ROLE_QUERY},
    {"DeviceSynchronize", CKE_LAUNCH_WAIT_FOR_ALL, ROLE_WAIT, CKE_SYNC_HOST_DEVICE},
    {"CtxSynchronize", CKE_LAUNCH_WAIT_FOR_ALL, ROLE_WAIT, CKE_SYNC_HOST_DEVICE},
    {"StreamSynchronize", CKE_LAUNCH_NONE, ROLE_WAIT, CKE_SYNC_HOST_QUEUE},
    {"EventSynchronize", CKE_LAUNCH_NONE, ROLE_WAIT, CKE_SYNC_HOST_EVENT},
    {"StreamWaitEvent", CKE_LAUNCH_NONE, ROLE_WAIT, CKE_SYNC_QUEUE_WAIT},
    {"", CKE_LAUNCH_NONE, ROLE_NONE},
};

typedef struct {
    uint32_t string;
    const Meaning *meaning;
} CallName;

typedef struct {
    int64_t call;
    CkeSyncKind kind;
} Wait;

static Role role_of(const CkeImport *import, int64_t call)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(import->call_roles, GSIZE_TO_POINTER(call)));
}

/* "cudaMemcpy_v3020" names the CUDA version that introduced it; "cuMemAlloc_v2" is a real name. */
static char *without_version(const char *name)
{
    const char *suffix = g_strrstr(name, "_v");
    size_t digits = suffix ? strspn(suffix + 2, "0123456789") : 0;
    bool has_version = digits >= 4 && suffix[2 + digits] == '\0';
    return has_version ? g_strndup(name, (size_t)(suffix - name)) : g_strdup(name);
}

static const CallName *call_name(CkeImport *import, const char *text)
{
    CallName *name = g_hash_table_lookup(import->call_names, text);
    if (name)
        return name;
    g_autofree char *plain = without_version(text);
    name = g_new(CallName, 1);
    *name = (CallName){cke_writer_add_string(import->writer, plain), meanings};
    while (!strstr(plain, name->meaning->part))
        name->meaning++;
    g_hash_table_insert(import->call_names, (void *)cke_import_keep(import, text), name);
    return name;
}

void cke_import_call(CkeImport *import, const CkeHostEvent *event, uint32_t stack, bool failed)
{
    int64_t id = cke_import_call_id(import, event->pid, event->correlation);
    const CallName *name = call_name(import, event->name);
    const Meaning *meaning = name->meaning;
    if (!failed && event->start_ns != CKE_UNKNOWN)
        cke_launches_add(import->launches,
                         (CkeLaunchCall){event->start_ns, event->pid, id, meaning->launch_role});
    if (id == CKE_NO_ID)
        id =
            cke_import_id(import, event->pid, CKE_CORRELATION_LIMIT + import->uncorrelated_calls++);
    CkeCall call = {
        .start_ns = cke_import_time(import, event->start_ns),
        .end_ns = cke_import_time(import, event->end_ns),
        .name = name->string,
        .thread = cke_import_thread(import, event->pid, event->tid),
        .stack = stack,
        .flags = failed ? CKE_CALL_FAILED : 0,
    };
    cke_writer_add_call(import->writer, id, &call);
    import->last_ns = MAX(import->last_ns, event->end_ns);

    if (meaning->role == ROLE_NONE || (failed && meaning->role == ROLE_WAIT))
        return;
    bool is_new = g_hash_table_insert(import->call_roles, GSIZE_TO_POINTER(id),
                                      GUINT_TO_POINTER(meaning->role));
    if (is_new && meaning->role == ROLE_WAIT)
        CKE_ROWS_APPEND(&import->waits, Wait) = (Wait){id, meaning->kind};
}

static void count_grid_in_blocks(CkeShape *shape)
{
    for (int side = 0; side < 3; side++) {
        uint64_t block = shape->block[side];
        shape->grid[side] = block ? (uint32_t)((shape->grid[side] + block - 1) / block) : 0;
    }
}

uint32_t cke_import_operation(CkeImport *import, const CkeDeviceEvent *event)
{
    int64_t call = cke_import_call_id(import, event->stream.pid, event->correlation);
    cke_launches_found(import->launches, call);
    /* CUPTI gives zeros for what it could not time. */
    if (event->start_ns == CKE_UNKNOWN || event->end_ns == CKE_UNKNOWN ||
        (event->start_ns == 0 && event->end_ns == 0)) {
        cke_writer_add_loss(import->writer, "operations without timestamps", 1);
        return CKE_NONE;
    }
    CkeShape shape = event->shape;
    shape.name = cke_writer_add_string(import->writer,
                                       event->name ? event->name : cke_kind_label(shape.kind));
    if (role_of(import, call) == ROLE_GRAPH_LAUNCH)
        shape.flags |= CKE_SHAPE_IN_GRAPH;
    if (event->counts_threads || role_of(import, call) == ROLE_WORK_ITEM_LAUNCH)
        count_grid_in_blocks(&shape);
    CkeOperation operation = {
        .start_ns = cke_import_time(import, event->start_ns),
        .end_ns = cke_import_time(import, event->end_ns),
        .queue = cke_import_queue(import, &event->stream),
        .shape = cke_writer_add_shape(import->writer, &shape),
        .channel = event->channel,
    };
    uint32_t id = cke_writer_add_operation(import->writer, &operation, call);
    import->last_ns = MAX(import->last_ns, event->end_ns);
    cke_import_fingerprint(import, &operation, event->stream.pid);
    return id;
}

void cke_import_collective(CkeImport *import, const CkeCollectiveEvent *event, uint32_t operation)
{
    CkeCollective collective = {
        .start_ns = cke_import_time(import, event->start_ns),
        .sequence = event->sequence,
        .operation = operation,
        .thread =
            operation == CKE_NONE ? cke_import_thread(import, event->pid, event->tid) : CKE_NONE,
        .name = cke_writer_add_string(import->writer, event->name),
        .communicator = cke_writer_add_string(import->writer, event->communicator),
        .ranks = event->ranks,
    };
    cke_writer_add_collective(import->writer, &collective);
}

static void note_missing_events(CkeImport *import)
{
    g_autofree char *message = g_strconcat("The file does not say which events its streams waited "
                                           "for, so such waits cannot be explained.",
                                           import->provenance.event_advice, NULL);
    cke_writer_add_notice(import->writer,
                          &(CkeNotice){.topic = CKE_TOPIC_DEPENDENCIES, .message = message});
}

void cke_import_sync(CkeImport *import, const CkeSyncEvent *event)
{
    int64_t pid = event->stream.pid;
    int64_t call = cke_import_call_id(import, pid, event->correlation);
    if (call == CKE_NO_ID || role_of(import, call) == ROLE_QUERY)
        return;
    g_hash_table_remove(import->call_roles, GSIZE_TO_POINTER(call));
    CkeSyncRow sync = {
        .kind = event->kind,
        .call = call,
        .queue = CKE_NONE,
        .target = cke_import_call_id(import, pid, event->target),
        .event = cke_import_call_id(import, pid, event->event),
    };
    if (event->kind == CKE_SYNC_HOST_DEVICE ||
        (event->kind != CKE_SYNC_HOST_EVENT && event->stream.stream != CKE_UNKNOWN))
        sync.queue = cke_import_awaited_queue(import, &event->stream);
    import->has_markers = import->has_markers || event->kind == CKE_SYNC_MARKER;
    import->has_queue_waits = import->has_queue_waits || event->kind == CKE_SYNC_QUEUE_WAIT;
    cke_writer_add_sync(import->writer, &sync);
}

void cke_import_finish_waits(CkeImport *import)
{
    const Wait *waits = import->waits.items;
    for (uint32_t i = 0; i < import->waits.count; i++) {
        if (role_of(import, waits[i].call) != ROLE_WAIT)
            continue;
        if (waits[i].kind == CKE_SYNC_QUEUE_WAIT)
            import->has_queue_waits = true;
        else
            cke_writer_add_sync(import->writer, &(CkeSyncRow){waits[i].kind, waits[i].call,
                                                              CKE_NONE, CKE_NO_ID, CKE_NO_ID});
    }
    if (import->has_queue_waits && !import->has_markers)
        note_missing_events(import);
    import->waits.count = 0;
    import->has_queue_waits = import->has_markers = false;
}

void cke_import_host_function(CkeImport *import, const CkeHostEvent *event, const CkeStream *stream)
{
    int64_t call = cke_import_call_id(import, event->pid, event->correlation);
    if (call == CKE_NO_ID)
        return;
    CkeHostFunction function = {
        .start_ns = cke_import_time(import, event->start_ns),
        .end_ns = cke_import_time(import, event->end_ns),
        .queue =
            stream->stream == CKE_UNKNOWN ? CKE_NONE : cke_import_awaited_queue(import, stream),
        .thread = event->tid > 0 ? cke_import_thread(import, event->pid, event->tid) : CKE_NONE,
    };
    cke_writer_add_host_function(import->writer, &function, call);
}

void cke_import_range(CkeImport *import, const CkeHostEvent *event)
{
    bool is_open = event->end_ns == CKE_UNKNOWN;
    CkeRange range = {
        .start_ns = cke_import_time(import, event->start_ns),
        .end_ns = cke_import_time(import,
                                  is_open ? MAX(import->last_ns, event->start_ns) : event->end_ns),
        .name = cke_writer_add_string(import->writer, event->name),
        .thread = cke_import_thread(import, event->pid, event->tid),
    };
    cke_writer_add_range(import->writer, &range);
}

void cke_import_overhead(CkeImport *import, const CkeHostEvent *event, CkeOverheadKind kind)
{
    CkeOverhead overhead = {
        .start_ns = cke_import_time(import, event->start_ns),
        .end_ns = cke_import_time(import, event->end_ns),
        .kind = kind,
        .thread = event->tid > 0 ? cke_import_thread(import, event->pid, event->tid) : CKE_NONE,
    };
    cke_writer_add_overhead(import->writer, &overhead,
                            cke_import_call_id(import, event->pid, event->correlation));
}
