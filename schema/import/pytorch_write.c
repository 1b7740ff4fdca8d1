/* Joins the gathered events of a PyTorch profile to each other, and writes them. */
#include "schema/import/pytorch.h"
#include "schema/sort.h"

typedef struct {
    CkeProfile *profile;
    CkeImport *import;
    int64_t pid;      /* of the profiled process */
    GHashTable *pids; /* by correlation id; only where a tool joined the files of several */
} Joiner;

#define AMBIGUOUS GSIZE_TO_POINTER(CKE_UNKNOWN)

static void find_processes(Joiner *joiner)
{
    const CkeProfile *profile = joiner->profile;
    const CkeHostEvent *calls = profile->calls.items;
    const CkeHostEvent *first = profile->calls.count > 0 ? calls : profile->ranges.items;
    if (!first)
        return;
    joiner->pid = first->pid;
    bool several = false;
    for (uint32_t i = 0; i < profile->calls.count; i++)
        several = several || calls[i].pid != joiner->pid;
    for (uint32_t i = 0; several && i < profile->calls.count; i++) {
        void *correlation = GSIZE_TO_POINTER(calls[i].correlation);
        void *pid = GSIZE_TO_POINTER(calls[i].pid);
        void *earlier = NULL;
        bool is_known = g_hash_table_lookup_extended(joiner->pids, correlation, NULL, &earlier);
        g_hash_table_insert(joiner->pids, correlation,
                            is_known && earlier != pid ? AMBIGUOUS : pid);
    }
}

/* Forgets a correlation id that calls of several processes have. */
static int64_t pid_of(const Joiner *joiner, int64_t *correlation)
{
    void *pid = NULL;
    if (!g_hash_table_lookup_extended(joiner->pids, GSIZE_TO_POINTER(*correlation), NULL, &pid))
        return joiner->pid;
    if (pid != AMBIGUOUS)
        return (int64_t)GPOINTER_TO_SIZE(pid);
    *correlation = 0;
    cke_import_notice(joiner->import,
                      "The file joins several processes, and does not say which of them launched "
                      "some operations. Import each process's own file instead.");
    return joiner->pid;
}

static void write_waits(const Joiner *joiner)
{
    CkeProfileWait *waits = joiner->profile->waits.items;
    g_autoptr(GHashTable) recorded = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < joiner->profile->waits.count; i++) {
        CkeSyncEvent *sync = &waits[i].sync;
        sync->stream.pid = pid_of(joiner, &sync->correlation);
        cke_import_sync(joiner->import, sync);

        /* The recording of an event has no record of its own: only its waits describe it. */
        CkeSyncEvent marker = {CKE_SYNC_MARKER, sync->stream, sync->target, 0, 0};
        marker.stream.stream = waits[i].awaited_stream;
        if (sync->target > 0 && marker.stream.stream != CKE_UNKNOWN &&
            g_hash_table_add(recorded, GSIZE_TO_POINTER(sync->target)))
            cke_import_sync(joiner->import, &marker);
    }
}

/* An overhead names neither its call nor its thread, so it goes to the call that surrounds it. */
static void write_overheads(const Joiner *joiner)
{
    const CkeProfile *profile = joiner->profile;
    CkeProfileOverhead *overheads = profile->overheads.items;
    const CkeHostEvent *calls = profile->calls.items;
    cke_sort_by_start(overheads, profile->overheads.count, sizeof *overheads);
    uint32_t started = 0;
    for (uint32_t i = 0; i < profile->overheads.count; i++) {
        CkeHostEvent event = overheads[i].event;
        while (started < profile->calls.count && calls[started].start_ns <= event.start_ns)
            started++;
        const CkeHostEvent *call = started > 0 ? &calls[started - 1] : NULL;
        bool surrounds = call && call->end_ns >= event.end_ns;
        event.pid = surrounds ? call->pid : joiner->pid;
        event.tid = surrounds ? call->tid : 0;
        event.correlation = surrounds ? call->correlation : 0;
        cke_import_overhead(joiner->import, &event, overheads[i].kind);
    }
}

void cke_profile_write(CkeProfile *profile)
{
    g_autoptr(GHashTable) pids = g_hash_table_new(NULL, NULL);
    Joiner joiner = {.profile = profile, .import = profile->import, .pids = pids};
    CkeHostEvent *calls = profile->calls.items;
    CkeDeviceEvent *operations = profile->operations.items;
    const CkeHostEvent *ranges = profile->ranges.items;
    cke_sort_by_start(calls, profile->calls.count, sizeof *calls);
    cke_sort_by_start(operations, profile->operations.count, sizeof *operations);
    find_processes(&joiner);

    for (uint32_t i = 0; i < profile->calls.count; i++)
        cke_import_call(joiner.import, &calls[i], false);
    for (uint32_t i = 0; i < profile->operations.count; i++) {
        operations[i].stream.pid = pid_of(&joiner, &operations[i].correlation);
        cke_import_operation(joiner.import, &operations[i]);
    }
    for (uint32_t i = 0; i < profile->ranges.count; i++)
        cke_import_range(joiner.import, &ranges[i]);
    write_waits(&joiner);
    write_overheads(&joiner);
}
