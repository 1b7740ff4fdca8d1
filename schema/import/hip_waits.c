#include "schema/import/hip_waits.h"

/* A handle, until it is destroyed: its address may then serve another stream. */
typedef struct {
    CkeStream stream;
    bool is_known;
    bool is_ambiguous; /* the null stream's handle stands for one stream on each GPU */
    bool is_capturing; /* into a graph, so that its calls wait for nothing yet */
} Handle;

typedef struct {
    CkeSyncKind kind;
    const CkeHostEvent *call;
    const Handle *handle;       /* or NULL */
    const CkeHostEvent *record; /* that is waited for, or NULL */
} Wait;

struct CkeHipWaits {
    GPtrArray *handles;
    GHashTable *live;     /* handles, by their text */
    GHashTable *of_calls; /* handles, by the call that was given them */
    GHashTable *records;  /* the latest call that recorded each event */
    CkeRows waits;
};

static const struct {
    const char *prefix;
    CkeSyncKind kind;
} meanings[] = {
    {"hipEventRecord", CKE_SYNC_MARKER},
    {"hipStreamWaitEvent", CKE_SYNC_QUEUE_WAIT},
    {"hipEventSynchronize", CKE_SYNC_HOST_EVENT},
    {"hipStreamSynchronize", CKE_SYNC_HOST_QUEUE},
};

CkeHipWaits *cke_hip_waits_new(void)
{
    CkeHipWaits *waits = g_new(CkeHipWaits, 1);
    *waits = (CkeHipWaits){g_ptr_array_new_with_free_func(g_free), g_hash_table_new(NULL, NULL),
                           g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL)};
    return waits;
}

void cke_hip_waits_free(CkeHipWaits *waits)
{
    g_ptr_array_unref(waits->handles);
    g_hash_table_unref(waits->live);
    g_hash_table_unref(waits->of_calls);
    g_hash_table_unref(waits->records);
    g_free(waits->waits.items);
    g_free(waits);
}

static Handle *use_handle(CkeHipWaits *waits, const CkeHostEvent *call, const char *text)
{
    Handle *handle = g_hash_table_lookup(waits->live, text);
    if (!handle) {
        handle = g_new0(Handle, 1);
        g_ptr_array_add(waits->handles, handle);
        g_hash_table_insert(waits->live, (void *)text, handle);
    }
    g_hash_table_insert(waits->of_calls, (void *)call, handle);
    if (g_str_has_prefix(call->name, "hipStreamBeginCapture"))
        handle->is_capturing = true;
    else if (g_str_has_prefix(call->name, "hipStreamEndCapture"))
        handle->is_capturing = false;
    else if (g_str_equal(call->name, "hipStreamDestroy"))
        g_hash_table_remove(waits->live, text);
    return handle;
}

void cke_hip_waits_add_call(CkeHipWaits *waits, const CkeHostEvent *call, const char *stream,
                            const char *event)
{
    const Handle *handle = stream ? use_handle(waits, call, stream) : NULL;
    if (event && (g_str_equal(call->name, "hipEventDestroy") ||
                  g_str_has_prefix(call->name, "hipEventRecord")))
        g_hash_table_remove(waits->records, event);
    if ((!stream && !event) || (handle && handle->is_capturing))
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(meanings); i++) {
        if (!g_str_has_prefix(call->name, meanings[i].prefix))
            continue;
        CKE_ROWS_APPEND(&waits->waits, Wait) =
            (Wait){meanings[i].kind, call, handle, g_hash_table_lookup(waits->records, event)};
        if (meanings[i].kind == CKE_SYNC_MARKER && event)
            g_hash_table_insert(waits->records, (void *)event, (void *)call);
    }
}

void cke_hip_waits_add_work(CkeHipWaits *waits, const CkeHostEvent *launch, const CkeStream *stream)
{
    Handle *handle = g_hash_table_lookup(waits->of_calls, launch);
    /* A graph's nodes may run on streams of its own. */
    if (!handle || stream->stream == CKE_UNKNOWN || g_str_has_prefix(launch->name, "hipGraph"))
        return;
    handle->is_ambiguous |= handle->is_known && (handle->stream.device != stream->device ||
                                                 handle->stream.stream != stream->stream);
    handle->stream = *stream;
    handle->is_known = true;
}

static bool is_placed(const Handle *handle)
{
    return handle && handle->is_known && !handle->is_ambiguous;
}

/* What is left out here is still a wait by its name, for cke_import_finish_waits(). */
void cke_hip_waits_write(CkeHipWaits *waits, CkeImport *import)
{
    for (uint32_t i = 0; i < waits->waits.count; i++) {
        const Wait *wait = (const Wait *)waits->waits.items + i;
        bool has_target =
            wait->record && is_placed(g_hash_table_lookup(waits->of_calls, wait->record));
        CkeSyncEvent sync = {
            .kind = wait->kind,
            .stream = {.pid = wait->call->pid, .stream = CKE_UNKNOWN},
            .correlation = wait->call->correlation,
            .target = has_target ? wait->record->correlation : 0,
        };
        if (is_placed(wait->handle))
            sync.stream = wait->handle->stream;
        if (is_placed(wait->handle) || wait->kind == CKE_SYNC_HOST_EVENT)
            cke_import_sync(import, &sync);
    }
}
