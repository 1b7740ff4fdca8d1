/* Joins the gathered events of a PyTorch profile to each other, and writes them. */
#include "schema/format.h"
#include "schema/import/pytorch.h"
#include "schema/import/pytorch_stacks.h"
#include "schema/sort.h"

#include <string.h>

typedef struct {
    CkeProfile *profile;
    CkeImport *import;
    int64_t pid;      /* of the profiled process */
    GHashTable *pids; /* by correlation id; only where a tool joined the files of several */
} Joiner;

#define AMBIGUOUS GSIZE_TO_POINTER(CKE_UNKNOWN)
/* If the next event comes this long after time 0, a start of 0 was not a real time. */
#define LONGEST_LEAD_NS (INT64_C(600) * 1000 * 1000 * 1000)

static void find_processes(Joiner *joiner)
{
    const CkeProfile *profile = joiner->profile;
    const CkeHostEvent *calls = profile->calls.items;
    if (profile->calls.count > 0)
        joiner->pid = calls[0].pid;
    else if (profile->slices.ranges.count > 0)
        joiner->pid = cke_slices_range(&profile->slices, 0).pid;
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

/* The process that made the call with this correlation id. If several did, it sets the id to 0. */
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

/* Whether launches of several processes that have one correlation id ran on one device number.
 * Nothing then says whose each kernel is, nor whether they shared a GPU. */
static bool mixes_processes(const Joiner *joiner)
{
    const CkeProfile *profile = joiner->profile;
    const CkeHostEvent *calls = profile->calls.items;
    const CkeDeviceEvent *operations = profile->operations.items;
    g_autoptr(GHashTable) single = g_hash_table_new(NULL, NULL); /* launches of one kernel */
    for (uint32_t i = 0; i < profile->calls.count; i++) {
        void *correlation = GSIZE_TO_POINTER(calls[i].correlation);
        if (correlation && g_hash_table_lookup(joiner->pids, correlation) == AMBIGUOUS &&
            strstr(calls[i].name, "Kernel"))
            g_hash_table_add(single, correlation);
    }
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (uint32_t i = 0; i < profile->operations.count; i++) {
        const CkeDeviceEvent *event = &operations[i];
        if (g_hash_table_contains(single, GSIZE_TO_POINTER(event->correlation)) &&
            !g_hash_table_add(seen, g_strdup_printf("%" G_GINT64_FORMAT " %" G_GINT64_FORMAT,
                                                    event->correlation, event->stream.device)))
            return true;
    }
    return false;
}

static void take_sides_from_launch(const CkeProfile *profile, CkeDeviceEvent *event)
{
    const CkeProfileSides *sides = cke_sort_find(profile->sides.items, profile->sides.count,
                                                 sizeof *sides, event->correlation);
    if (!sides || event->shape.kind != CKE_KIND_KERNEL || event->shape.grid[0] > 0)
        return;
    memcpy(event->shape.grid, sides->grid, sizeof sides->grid);
    memcpy(event->shape.block, sides->block, sizeof sides->block);
}

static void write_calls(const Joiner *joiner)
{
    CkeImport *import = joiner->import;
    const CkeHostEvent *calls = joiner->profile->calls.items;
    CkeProfileStacks *stacks = cke_profile_stacks_new(import, &joiner->profile->slices);
    for (uint32_t i = 0; i < joiner->profile->calls.count; i++) {
        cke_import_call(import, &calls[i], cke_profile_stacks_add(stacks, &calls[i]), false);
        if (g_hash_table_lookup(joiner->pids, GSIZE_TO_POINTER(calls[i].correlation)) == AMBIGUOUS)
            cke_launches_found(import->launches,
                               cke_import_call_id(import, calls[i].pid, calls[i].correlation));
    }
    cke_profile_stacks_finish(stacks);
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

/* PyTorch writes 0 for a start that it did not get. That is a real time only in a file whose other
 * times are near 0 too. */
static void forget_false_starts(CkeProfile *profile)
{
    const struct {
        CkeRows *rows;
        size_t size;
    } lists[] = {{&profile->operations, sizeof(CkeDeviceEvent)},
                 {&profile->calls, sizeof(CkeHostEvent)},
                 {&profile->slices.ranges, sizeof(CkeSlice)},
                 {&profile->slices.functions, sizeof(CkeSlice)}};
    g_autoptr(GPtrArray) zeros = g_ptr_array_new();
    int64_t earliest_ns = INT64_MAX;
    for (size_t list = 0; list < G_N_ELEMENTS(lists); list++) {
        for (uint32_t i = 0; i < lists[list].rows->count; i++) {
            int64_t *start_ns = (void *)((char *)lists[list].rows->items + i * lists[list].size);
            if (*start_ns == 0)
                g_ptr_array_add(zeros, start_ns);
            else if (*start_ns != CKE_UNKNOWN)
                earliest_ns = MIN(earliest_ns, *start_ns);
        }
    }
    bool are_false = earliest_ns > LONGEST_LEAD_NS && earliest_ns != INT64_MAX;
    for (guint i = 0; are_false && i < zeros->len; i++)
        *(int64_t *)zeros->pdata[i] = CKE_UNKNOWN;
}

bool cke_profile_write(CkeProfile *profile, GError **error)
{
    forget_false_starts(profile);
    g_autoptr(GHashTable) pids = g_hash_table_new(NULL, NULL);
    Joiner joiner = {.profile = profile, .import = profile->import, .pids = pids};
    CkeHostEvent *calls = profile->calls.items;
    CkeDeviceEvent *operations = profile->operations.items;
    const CkeCollectiveEvent *requests = profile->requests.items;
    const CkeCollectiveEvent *collectives = profile->collectives.items;
    cke_sort_by_start(calls, profile->calls.count, sizeof *calls);
    cke_sort_by_start(operations, profile->operations.count, sizeof *operations);
    cke_sort_by_start(profile->sides.items, profile->sides.count, sizeof(CkeProfileSides));
    find_processes(&joiner);
    if (mixes_processes(&joiner))
        return cke_trace_fail(
            error, CKE_TRACE_ERROR_FOREIGN,
            "%s joins the profiles of several processes whose devices have one number, so "
            "their kernels cannot be told apart; import each process's own file",
            joiner.import->path);

    write_calls(&joiner);
    for (uint32_t i = 0; i < profile->operations.count; i++) {
        operations[i].stream.pid = pid_of(&joiner, &operations[i].correlation);
        take_sides_from_launch(profile, &operations[i]);
        uint32_t id = cke_import_operation(joiner.import, &operations[i]);
        if (id != CKE_NONE && operations[i].collective)
            cke_import_collective(joiner.import, &collectives[operations[i].collective - 1], id);
    }
    for (uint32_t i = 0; i < profile->requests.count; i++)
        cke_import_collective(joiner.import, &requests[i], CKE_NONE);
    for (uint32_t i = 0; i < profile->slices.ranges.count; i++) {
        CkeHostEvent range = cke_slices_range(&profile->slices, i);
        cke_import_range(joiner.import, &range);
    }
    write_waits(&joiner);
    write_overheads(&joiner);
    return true;
}
