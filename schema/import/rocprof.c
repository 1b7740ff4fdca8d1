#include "schema/import/rocprof.h"

#include "schema/format.h"
#include "schema/import/hip_waits.h"
#include "schema/limits.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    CkeRocprof *run;
    GHashTable *launches;      /* the HIP call that a correlation id belongs to */
    GHashTable *stream_agents; /* the GPU that runs a stream's kernels */
    const CkeRocprofAgent *first_gpu;
    bool has_streams;
    CkeHipWaits *waits;
} Writing;

#define KEY(number) GSIZE_TO_POINTER((size_t)(number))

CkeRocprof cke_rocprof_begin(CkeImport *import)
{
    return (CkeRocprof){.import = import,
                        .agents = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                        .kernels = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
}

void cke_rocprof_clear(CkeRocprof *run)
{
    g_hash_table_unref(run->agents);
    g_hash_table_unref(run->kernels);
    g_free(run->regions.items);
    g_free(run->work.items);
}

void cke_rocprof_add_agent(CkeRocprof *run, int64_t id, CkeRocprofAgent agent)
{
    g_hash_table_insert(run->agents, KEY(id), g_memdup2(&agent, sizeof agent));
}

void cke_rocprof_add_kernel(CkeRocprof *run, int64_t id, CkeRocprofKernel kernel)
{
    g_hash_table_insert(run->kernels, KEY(id), g_memdup2(&kernel, sizeof kernel));
}

void cke_rocprof_add_argument(CkeRocprof *run, CkeRocprofRegion *region, const char *name,
                              const char *value)
{
    if (g_str_equal(name, "stream") || g_str_equal(name, "hStream"))
        region->stream_handle = cke_import_keep(run->import, value);
    else if (g_str_equal(name, "event"))
        region->event_handle = cke_import_keep(run->import, value);
}

static bool begin(CkeRocprof *run, GError **error)
{
    CkeImport *import = run->import;
    if (run->has_begun)
        return !run->host || !import->host || g_str_equal(run->host, import->host) ||
               cke_trace_fail(error, CKE_TRACE_ERROR_FOREIGN,
                              "%s joins hosts %s and %s, which have different clocks; give the "
                              "files that it was merged from",
                              import->path, import->host, run->host);
    CkeProvenance provenance = {.profiler = CKE_PROFILER_ROCPROF,
                                .api = "hip",
                                .host = run->host,
                                .origin_ns = CKE_UNKNOWN,
                                .event_advice = ""};
    cke_import_command(import, run->program, run->command);
    return cke_import_begin(import, &provenance, error);
}

static void describe_gpu(G_GNUC_UNUSED void *id, void *value, void *data)
{
    const CkeRocprofAgent *agent = value;
    const CkeRocprof *run = data;
    g_autofree char *identity = g_strdup_printf("%" G_GINT64_FORMAT, agent->identity);
    CkeDevice device = {
        .id = agent->number,
        .name = agent->name,
        .identity = agent->identity ? identity : NULL,
        .sm_count =
            agent->compute_units <= CKE_SM_LIMIT ? cke_import_size(agent->compute_units) : 0,
        .warp_size = cke_import_size(agent->wave_size),
        .threads_per_sm =
            cke_import_size(agent->wave_size) * cke_import_size(agent->waves_per_unit),
        .shared_bytes_per_sm = cke_import_size(agent->shared_kibibytes) * 1024,
    };
    if (agent->is_gpu)
        cke_import_describe_device(run->import, run->pid, &device);
}

static bool is_of(const CkeRocprofRegion *region, const char *domain)
{
    return region->domain && region->event.name && g_str_has_prefix(region->domain, domain);
}

/* By start, the outer one first. */
static int compare_regions(const void *first, const void *second)
{
    const CkeHostEvent *left = &((const CkeRocprofRegion *)first)->event;
    const CkeHostEvent *right = &((const CkeRocprofRegion *)second)->event;
    if (left->start_ns != right->start_ns)
        return left->start_ns < right->start_ns ? -1 : 1;
    return (left->end_ns < right->end_ns) - (left->end_ns > right->end_ns);
}

/* Where HSA is traced too, work names the HSA call that the HIP call made. */
static void write_calls(Writing *writing)
{
    CkeRocprof *run = writing->run;
    CkeRocprofRegion *regions = run->regions.items;
    if (run->regions.count > 0)
        qsort(regions, run->regions.count, sizeof *regions, compare_regions);
    g_autoptr(GHashTable) latest = g_hash_table_new(NULL, NULL); /* HIP call, by thread */
    for (uint32_t i = 0; i < run->regions.count; i++) {
        CkeRocprofRegion *region = &regions[i];
        CkeHostEvent *event = &region->event;
        event->pid = run->pid;
        if (is_of(region, "HIP_RUNTIME_API")) {
            cke_import_call(run->import, event, CKE_NO_STACK, region->failed);
            g_hash_table_insert(latest, KEY(event->tid), event);
            if (!region->failed)
                cke_hip_waits_add_call(writing->waits, event, region->stream_handle,
                                       region->event_handle);
        } else if (!is_of(region, "HSA_")) {
            continue;
        }
        CkeHostEvent *call = g_hash_table_lookup(latest, KEY(event->tid));
        if (call && event->end_ns <= call->end_ns)
            g_hash_table_insert(writing->launches, KEY(event->correlation), call);
    }
}

static void write_ranges(const CkeRocprof *run)
{
    const CkeRocprofRegion *regions = run->regions.items;
    for (uint32_t i = 0; i < run->regions.count; i++) {
        const CkeRocprofRegion *region = &regions[i];
        CkeHostEvent range = region->event;
        bool is_marked = is_of(region, "MARKER_CORE") && !g_str_equal(range.name, "roctxMarkA") &&
                         !g_str_equal(range.name, "roctxGetThreadId");
        range.name = region->message ? region->message : range.name;
        if (is_marked || is_of(region, "RCCL_API"))
            cke_import_range(run->import, &range);
    }
}

/* In older files, and for a program that does not use HIP, kernels have only a hardware queue. */
static void survey_kernels(Writing *writing)
{
    const CkeRocprof *run = writing->run;
    const CkeRocprofWork *work = run->work.items;
    bool has_one_queue = true;
    const CkeRocprofWork *first = NULL;
    for (uint32_t i = 0; i < run->work.count; i++) {
        const CkeRocprofAgent *agent = g_hash_table_lookup(run->agents, KEY(work[i].agent));
        if (work[i].is_copy || !agent || !agent->is_gpu)
            continue;
        if (!first) {
            first = &work[i];
            writing->first_gpu = agent;
        }
        has_one_queue &=
            work[i].agent != first->agent || work[i].hardware_queue == first->hardware_queue;
        if (work[i].stream > 0)
            g_hash_table_insert(writing->stream_agents, KEY(work[i].stream), (void *)agent);
    }
    writing->has_streams = !first || g_hash_table_size(writing->stream_agents) > 0 ||
                           (first->stream == 0 && has_one_queue);
    if (writing->has_streams)
        cke_import_describe_stream(run->import, run->pid, 0, CKE_QUEUE_DEFAULT, 0);
    else
        cke_import_notice(run->import, "The file does not name the kernels' streams, so each "
                                       "stream here is one of the GPU's hardware queues.");
}

static void describe_kernel(const Writing *writing, const CkeRocprofWork *work,
                            CkeDeviceEvent *event)
{
    const CkeRocprofKernel *kernel = g_hash_table_lookup(writing->run->kernels, KEY(work->kernel));
    event->name = kernel && kernel->name ? kernel->name : "unknown kernel";
    event->shape.registers = kernel ? kernel->registers : 0;
    event->shape.shared_bytes = work->shared_bytes;
    for (int side = 0; side < 3; side++) {
        event->shape.block[side] = work->block[side];
        event->shape.grid[side] = work->threads[side];
    }
    event->counts_threads = true;
    if (work->hardware_queue >= 0 && work->hardware_queue < CKE_NONE)
        event->channel = (uint32_t)work->hardware_queue;
    if (!writing->has_streams)
        event->stream.stream = cke_import_stream(work->hardware_queue);
}

/* Returns the GPU that it counts for, or NULL if the process has none. */
static const CkeRocprofAgent *describe_copy(const Writing *writing, const CkeRocprofWork *work,
                                            const CkeRocprofAgent *source,
                                            const CkeRocprofAgent *target, CkeDeviceEvent *event)
{
    static const CkeKind kinds[2][2] = {{CKE_KIND_H2H, CKE_KIND_H2D}, {CKE_KIND_D2H, CKE_KIND_P2P}};
    CkeShape *shape = &event->shape;
    shape->kind =
        source == target && source->is_gpu ? CKE_KIND_D2D : kinds[source->is_gpu][target->is_gpu];
    shape->bytes = MAX(work->bytes, 0);
    shape->source_memory = source->is_gpu ? CKE_MEMORY_DEVICE : CKE_MEMORY_UNKNOWN;
    shape->target_memory = target->is_gpu ? CKE_MEMORY_DEVICE : CKE_MEMORY_UNKNOWN;
    if (!writing->has_streams)
        event->stream.stream = CKE_UNKNOWN;
    const CkeRocprofAgent *own = g_hash_table_lookup(writing->stream_agents, KEY(work->stream));
    if (own && (own == target || shape->kind == CKE_KIND_H2H))
        return own;
    if (source->is_gpu)
        return source;
    return target->is_gpu ? target : writing->first_gpu;
}

static bool write_work(const Writing *writing, const CkeRocprofWork *work, GError **error)
{
    const CkeRocprof *run = writing->run;
    const CkeHostEvent *launch = g_hash_table_lookup(writing->launches, KEY(work->correlation));
    CkeDeviceEvent event = {
        .start_ns = work->start_ns,
        .end_ns = work->end_ns,
        .stream = {.pid = run->pid, .stream = cke_import_stream(work->stream)},
        .correlation = launch ? launch->correlation : 0,
        .shape = {.kind = CKE_KIND_KERNEL},
        .channel = CKE_NONE,
    };
    const CkeRocprofAgent *gpu = g_hash_table_lookup(run->agents, KEY(work->agent));
    const CkeRocprofAgent *target = g_hash_table_lookup(run->agents, KEY(work->target_agent));
    bool is_known = gpu && (work->is_copy ? target != NULL : gpu->is_gpu);
    if (is_known && work->is_copy)
        gpu = describe_copy(writing, work, gpu, target, &event);
    else if (is_known)
        describe_kernel(writing, work, &event);
    event.stream.device = gpu ? gpu->number : 0;
    if (!is_known || event.stream.device < 0 || event.stream.device > INT32_MAX)
        return cke_trace_fail(error, CKE_TRACE_ERROR_DAMAGED,
                              "%s is damaged: it has a %s on an agent that it does not describe; "
                              "copy or record it again",
                              run->import->path, work->is_copy ? "copy" : "kernel");
    cke_import_operation(run->import, &event);
    if (launch && writing->has_streams)
        cke_hip_waits_add_work(writing->waits, launch, &event.stream);
    return true;
}

static bool write_process(CkeRocprof *run, GError **error)
{
    static const CkeNotice no_calls = {
        .topic = CKE_TOPIC_DEPENDENCIES,
        .message = "The file has no HIP calls, so most waits cannot be explained. Profile with "
                   "rocprofv3 --runtime-trace."};
    g_autoptr(GHashTable) launches = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) stream_agents = g_hash_table_new(NULL, NULL);
    g_autoptr(CkeHipWaits) waits = cke_hip_waits_new();
    Writing writing = {run, launches, stream_agents, .waits = waits};
    g_autofree char *name = run->program ? g_path_get_basename(run->program) : NULL;
    run->import->provenance.member = run->member;
    cke_import_describe_process(run->import, run->pid, name);
    g_hash_table_foreach(run->agents, describe_gpu, run);
    survey_kernels(&writing);
    write_calls(&writing);
    for (uint32_t i = 0; i < run->work.count; i++) {
        if (!write_work(&writing, (const CkeRocprofWork *)run->work.items + i, error))
            return false;
    }
    cke_hip_waits_write(waits, run->import);
    write_ranges(run);
    if (run->work.count > 0 && g_hash_table_size(launches) == 0)
        cke_writer_add_notice(run->import->writer, &no_calls);
    if (run->has_counters)
        cke_import_notice(run->import, "rocprofv3 collected counters, for which it runs kernels "
                                       "one at a time; trace without --pmc to see overlap.");
    return true;
}

bool cke_rocprof_write(CkeRocprof *run, GError **error)
{
    if (!begin(run, error) || !write_process(run, error))
        return false;
    cke_rocprof_clear(run);
    *run = cke_rocprof_begin(run->import);
    run->has_begun = true;
    return true;
}
