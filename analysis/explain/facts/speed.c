#include "analysis/explain/facts/speed.h"

#include "analysis/explain/facts/graph.h"
#include "analysis/occupancy.h"
#include "analysis/sweep.h"

#include <math.h>

/* Running totals over time. What they grow by between an operation's start and end is its own. */
typedef struct {
    double progress_ns; /* time, slowed down while more is demanded than there is */
    double count_ns;    /* time, times the number of operations running */
    double load_ns;     /* time, times their demand */
} Clock;

/* One operation's part of `count_ns` and `load_ns`. */
typedef struct {
    float count_ns;
    float load_ns;
} Load;

typedef struct {
    Clock clock;
    uint32_t running;
    double demand;
} Pool;

/* What the runs of one shape on one device show. */
typedef struct {
    uint32_t device; /* plus 1; the rest is stale for any other */
    float share;
    float demand;
    bool sized;
    uint32_t alone_count;
    uint32_t shared_count;
    double alone_ns;
    double shortest_ns;
    double longest_ns;
    double shared_ns;
    Clock shared;
} Shape;

typedef struct {
    CkeFacts *facts;
    uint32_t device;
    const CkeOperation *operations;
    CkeRun *runs;
    uint32_t count;
    Shape *shapes;
    Load *loads; /* for each of its operations */
} Survey;

static double duration_ns(const CkeOperation *operation)
{
    return (double)(operation->end_ns - operation->start_ns);
}

/* Work of unknown size is taken to fill its pool, so that no gain is promised for it. */
static Shape size_up(const CkeTrace *trace, const CkeOperation *operation)
{
    const CkeDevice *device = &trace->devices[trace->queues[operation->queue].device];
    CkeOccupancy occupancy = cke_occupancy_of_operation(trace, operation);
    if (!occupancy.blocks_per_sm)
        return (Shape){.share = 1, .demand = 1};
    occupancy.waves *= (double)occupancy.sms / device->sm_count;
    double demand = occupancy.waves;
    if (!(device->flags & CKE_DEVICE_CPU)) {
        double warps = ceil((double)occupancy.threads_per_block /
                            (device->warp_size ? device->warp_size : CKE_ASSUMED_WARP_SIZE));
        double blocks = MIN(occupancy.waves, 1) * occupancy.blocks_per_sm;
        demand = blocks * MIN(warps / CKE_SCHEDULERS_PER_SM, 1);
    }
    return (Shape){.share = (float)occupancy.waves, .demand = (float)MIN(demand, 1), .sized = true};
}

static void size_all(const Survey *survey)
{
    const CkeTrace *trace = survey->facts->trace;
    const CkeDevice *device = &trace->devices[survey->device];
    for (uint32_t i = 0; i < survey->count; i++) {
        const CkeOperation *operation = &survey->operations[i];
        Shape *shape = &survey->shapes[operation->shape];
        if (shape->device != survey->device + 1) {
            *shape = size_up(trace, operation);
            shape->device = survey->device + 1;
        }
        uint32_t partition = trace->queues[operation->queue].partition_sms;
        bool confined =
            operation->kind == CKE_KIND_KERNEL && partition && partition < device->sm_count;
        float most = confined ? (float)partition / (float)device->sm_count : INFINITY;
        survey->runs[i].share = MIN(shape->share, most);
        survey->runs[i].demand = MIN(shape->demand, most);
        survey->runs[i].sized = shape->sized;
    }
}

static void pass_time(Pool *pools, double elapsed_ns)
{
    for (CkePool i = 0; i < CKE_POOL_COUNT; i++) {
        Pool *pool = &pools[i];
        if (!pool->running)
            continue;
        pool->clock.progress_ns += elapsed_ns / MAX(pool->demand, 1);
        pool->clock.count_ns += elapsed_ns * pool->running;
        pool->clock.load_ns += elapsed_ns * MAX(pool->demand, 1);
    }
}

/* Sets each operation's time alone and its load, by the demands as they stand. */
static void time_all(const Survey *survey)
{
    const CkeTrace *trace = survey->facts->trace;
    Pool pools[CKE_POOL_COUNT] = {0};
    g_autoptr(GArray) at_start = g_array_new(FALSE, FALSE, sizeof(Clock)); /* by slot */
    CkeSelection all = cke_selection_all(trace);
    g_auto(CkeSweep) sweep = cke_sweep_begin(&all, survey->device);
    for (CkeEdge edge; cke_sweep_next(&sweep, &edge);) {
        uint32_t index = edge.operation - trace->devices[survey->device].first_operation;
        CkeRun *run = &survey->runs[index];
        Pool *pool = &pools[cke_pool_of(&survey->operations[index])];
        pass_time(pools, (double)edge.elapsed_ns);
        if (edge.slot >= at_start->len)
            g_array_set_size(at_start, sweep.capacity);
        Clock *began = &g_array_index(at_start, Clock, edge.slot);
        if (edge.starts) {
            *began = pool->clock;
            pool->running++;
            pool->demand += run->demand;
            continue;
        }
        run->alone_ns = (float)MAX(pool->clock.progress_ns - began->progress_ns, 0);
        survey->loads[index] = (Load){(float)(pool->clock.count_ns - began->count_ns),
                                      (float)(pool->clock.load_ns - began->load_ns)};
        pool->demand = --pool->running ? pool->demand - run->demand : 0;
    }
}

static bool was_overlapped(const Survey *survey, uint32_t i)
{
    return survey->loads[i].count_ns >
           duration_ns(&survey->operations[i]) * (1 + CKE_LEAST_SLOWDOWN);
}

static void compare_runs(const Survey *survey)
{
    uint32_t first = survey->facts->trace->devices[survey->device].first_operation;
    for (uint32_t i = 0; i < survey->count; i++) {
        const CkeOperation *operation = &survey->operations[i];
        Shape *shape = &survey->shapes[operation->shape];
        double ns = duration_ns(operation);
        if (operation->kind != CKE_KIND_KERNEL ||
            cke_facts_faults_of(survey->facts, first + i).ns ||
            cke_is_communication(survey->facts->trace, operation))
            continue;
        if (was_overlapped(survey, i)) {
            shape->shared_count++;
            shape->shared_ns += ns;
            shape->shared.count_ns += survey->loads[i].count_ns;
            shape->shared.load_ns += survey->loads[i].load_ns;
        } else {
            shape->shortest_ns = shape->alone_count++ ? MIN(shape->shortest_ns, ns) : ns;
            shape->longest_ns = MAX(shape->longest_ns, ns);
            shape->alone_ns += ns;
        }
    }
}

/* How many times as long the shape ran beside others as alone, or 0 where that is unknown. One
 * shape may do different work from launch to launch: then its times scatter, or differ by more than
 * the number of kernels beside it explains. */
static double slowdown_of(const Shape *shape)
{
    const double margin = 1 + CKE_LEAST_SLOWDOWN;
    if (!shape->shared_count || !(shape->shortest_ns > 0) ||
        shape->longest_ns > shape->shortest_ns * margin)
        return 0;
    double slowdown =
        (shape->shared_ns / shape->shared_count) / (shape->alone_ns / shape->alone_count);
    double at_once = shape->shared.count_ns / shape->shared_ns;
    return slowdown * margin > 1 && slowdown < at_once * margin ? slowdown : 0;
}

/* Returns whether any demand changed. */
static bool calibrate(const Survey *survey)
{
    const double margin = 1 + CKE_LEAST_SLOWDOWN;
    bool changed = false;
    for (uint32_t i = 0; i < survey->count; i++) {
        const Shape *shape = &survey->shapes[survey->operations[i].shape];
        double slowdown = slowdown_of(shape);
        if (slowdown == 0)
            continue;
        CkeRun *run = &survey->runs[i];
        double modelled = shape->shared.load_ns / shape->shared_ns;
        double at_once = shape->shared.count_ns / shape->shared_ns;
        if (slowdown > margin && was_overlapped(survey, i))
            run->slowed_ns = (float)MAX(
                duration_ns(&survey->operations[i]) - shape->alone_ns / shape->alone_count, 0);
        if (slowdown > modelled * margin)
            run->demand = (float)MIN(MAX(run->demand, slowdown / at_once), 1);
        else if (slowdown * margin < modelled)
            run->demand *= (float)(MAX(slowdown, 1) / modelled);
        changed |= run->demand != shape->demand;
    }
    return changed;
}

static double pinned_bytes_per_ns(const Survey *survey)
{
    double bytes = 0;
    double ns = 0;
    for (uint32_t i = 0; i < survey->count; i++) {
        const CkeShape *shape = &survey->facts->trace->shapes[survey->operations[i].shape];
        bool pinned = (shape->kind == CKE_KIND_H2D && shape->source_memory == CKE_MEMORY_PINNED) ||
                      (shape->kind == CKE_KIND_D2H && shape->target_memory == CKE_MEMORY_PINNED);
        if (pinned && shape->bytes > CKE_SMALL_COPY_BYTES) {
            bytes += (double)shape->bytes;
            ns += survey->runs[i].alone_ns;
        }
    }
    return ns > 0 ? bytes / ns : CKE_ASSUMED_BYTES_PER_NS;
}

/* The fastest of its own large copies and fills shows what the memory can do. */
static double memory_bytes_per_ns(const Survey *survey)
{
    const CkeTrace *trace = survey->facts->trace;
    const CkeDevice *device = &trace->devices[survey->device];
    double fastest = 0;
    for (uint32_t i = 0; i < survey->count; i++) {
        const CkeOperation *operation = &survey->operations[i];
        double bytes = (double)trace->shapes[operation->shape].bytes;
        int passes = operation->kind == CKE_KIND_D2D ? 2 : operation->kind == CKE_KIND_FILL;
        if (passes && bytes >= CKE_UNCACHED_BYTES && duration_ns(operation) > 0)
            fastest = MAX(fastest, passes * bytes / duration_ns(operation));
    }
    if (device->flags & CKE_DEVICE_CPU)
        return 0;
    return fastest > 0 ? fastest : device->sm_count * CKE_ASSUMED_SM_BYTES_PER_NS;
}

void cke_speed_measure(CkeFacts *facts)
{
    const CkeTrace *trace = facts->trace;
    g_autofree Shape *shapes = g_new0(Shape, trace->shape_count);
    for (uint32_t i = 0; i < trace->device_count; i++) {
        const CkeDevice *device = &trace->devices[i];
        if (!device->operation_count)
            continue;
        g_autofree Load *loads = g_new0(Load, device->operation_count);
        Survey survey = {facts,
                         i,
                         &trace->operations[device->first_operation],
                         &facts->runs[device->first_operation],
                         device->operation_count,
                         shapes,
                         loads};
        size_all(&survey);
        time_all(&survey);
        compare_runs(&survey);
        if (calibrate(&survey))
            time_all(&survey);
        facts->devices[i].bytes_per_ns = pinned_bytes_per_ns(&survey);
        facts->devices[i].memory_bytes_per_ns = memory_bytes_per_ns(&survey);
    }
}
