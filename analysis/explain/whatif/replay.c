#include "analysis/explain/whatif/replay.h"

#include "analysis/explain/agenda.h"

#include <math.h>

typedef struct {
    CkeAgenda running; /* by the progress at which they end */
    GArray *waiting;   /* for room, in the order of their arrival; may be NULL */
    guint next_waiting;
    double share;
    double demand;
    double traffic;
    double now_ns;
    double progress_ns; /* time, slowed down while more is asked for than there is */
    double next_end_ns;
    double work_ns; /* of all its tasks, hidden or not */
    bool hides;
} Pool;

typedef struct {
    double ready_ns; /* by the links followed so far */
    union {
        uint32_t missing;  /* the links not yet followed */
        uint32_t next_due; /* once there are none */
    };
} State;

typedef struct {
    const CkeNetwork *network;
    CkeFix fix;
    CkeOutlook outlook;
    State *states;
    uint32_t due;       /* a list of the tasks that are ready and need no pool, or CKE_NONE */
    CkeAgenda arrivals; /* operations that are ready */
    CkeAgenda ends;     /* pools by their next end; an entry may be out of date */
    Pool *pools;        /* CKE_POOL_COUNT for each device */
    uint32_t ended;
    double end_ns;
    double hidden_ns;    /* of host functions */
    CkeTaskTimes *times; /* for each task, or NULL */
} Replay;

static CkeCauses fixed_at(const Replay *replay, uint32_t task)
{
    const CkeFix *fix = &replay->fix;
    const CkeTask *at = &replay->network->tasks[task];
    bool elsewhere = fix->confined && at->site != fix->site && at->outer_site != fix->site;
    return elsewhere ? fix->causes & ~fix->confined : fix->causes;
}

static bool is_fixed(const Replay *replay, uint32_t task, CkeCause cause)
{
    return fixed_at(replay, task) & CKE_CAUSE_BIT(cause);
}

/* A link is fixed where its target is. Taking a launch off the default stream frees the work after
 * it too, and so does a wait that lets go of a lock. What the buffers ask for holds wherever the
 * fix is. */
static bool is_kept(const Replay *replay, const CkeLink *link)
{
    if (link->role == CKE_LINK_DATA && replay->fix.ignores_sharing)
        return false;
    if (link->role == CKE_LINK_DATA || link->role == CKE_LINK_FENCE)
        return cke_link_is_kept(link, replay->fix.causes);
    CkeCauses at_source =
        CKE_CAUSE_BIT(CKE_CAUSE_DEFAULT_STREAM) | CKE_CAUSE_BIT(CKE_CAUSE_THREAD_TURNS);
    CkeCauses fixed = fixed_at(replay, link->target) | (fixed_at(replay, link->source) & at_source);
    return cke_link_is_kept(link, fixed);
}

static bool is_hidden(const Replay *replay, uint32_t task)
{
    return replay->fix.across_steps &&
           replay->network->tasks[task].hidden_by & fixed_at(replay, task);
}

static double work_of(const Replay *replay, uint32_t task)
{
    return cke_effort_ns(replay->network->tasks[task].work, fixed_at(replay, task));
}

static const CkeRun *run_of(const Replay *replay, uint32_t task)
{
    return &replay->network->facts->runs[replay->network->tasks[task].operation];
}

static Pool *pool_of(const Replay *replay, uint32_t operation)
{
    const CkeFacts *facts = replay->network->facts;
    return &replay->pools[cke_facts_device_of(facts, operation) * CKE_POOL_COUNT +
                          cke_pool_of(&facts->trace->operations[operation])];
}

/* At best, a kernel slows others only as far as it takes their room. At worst, it runs out of
 * memory bandwidth before it fills its schedulers. */
static double demand_of(const Replay *replay, uint32_t task)
{
    const CkeRun *run = run_of(replay, task);
    if (replay->outlook == CKE_OUTLOOK_BEST)
        return MIN(run->share, run->demand);
    return replay->outlook == CKE_OUTLOOK_WORST ? MIN(run->demand * CKE_WORST_DEMAND_FACTOR, 1)
                                                : run->demand;
}

/* At best, a kernel reads less than its buffers hold, or finds it in the cache. */
static double traffic_of(const Replay *replay, uint32_t task)
{
    return replay->outlook == CKE_OUTLOOK_BEST || replay->fix.ignores_memory
               ? 0
               : replay->network->tasks[task].traffic;
}

static double slowdown_of(const Pool *pool)
{
    return MAX(MAX(pool->demand, pool->traffic), 1);
}

static void schedule(Replay *replay, uint32_t index)
{
    const CkeTask *task = &replay->network->tasks[index];
    if (task->operation != CKE_NONE && !is_hidden(replay, index)) {
        cke_agenda_push(&replay->arrivals, replay->states[index].ready_ns, index);
    } else {
        replay->states[index].next_due = replay->due;
        replay->due = index;
    }
}

/* Follows the links from the task's start, or those from its end. */
static void release(Replay *replay, uint32_t index, bool at_start, double time_ns)
{
    const CkeTask *task = &replay->network->tasks[index];
    if (replay->times && at_start)
        replay->times[index] =
            (CkeTaskTimes){time_ns, time_ns + work_of(replay, index), is_hidden(replay, index)};
    else if (replay->times && !replay->times[index].is_hidden)
        replay->times[index].end_ns = time_ns;
    for (uint32_t i = task->first_link; i < task[1].first_link; i++) {
        const CkeLink *link = &replay->network->links[i];
        if (link->from_start != at_start || !is_kept(replay, link))
            continue;
        State *target = &replay->states[link->target];
        target->ready_ns = MAX(target->ready_ns,
                               time_ns + cke_effort_ns(link->lag, fixed_at(replay, link->target)));
        if (--target->missing == 0)
            schedule(replay, link->target);
    }
    if (at_start)
        return;
    replay->ended++;
    if (task->counts)
        replay->end_ns = MAX(replay->end_ns, time_ns);
}

static void pass_due(Replay *replay)
{
    while (replay->due != CKE_NONE) {
        uint32_t index = replay->due;
        const CkeTask *task = &replay->network->tasks[index];
        double start_ns = replay->states[index].ready_ns;
        double work_ns = work_of(replay, index);
        replay->due = replay->states[index].next_due;
        if (task->operation != CKE_NONE) {
            pool_of(replay, task->operation)->work_ns += work_ns;
            pool_of(replay, task->operation)->hides = true;
        } else if (is_hidden(replay, index)) {
            replay->hidden_ns += work_ns;
        }
        release(replay, index, true, start_ns);
        release(replay, index, false, start_ns + (is_hidden(replay, index) ? 0 : work_ns));
    }
}

static void pass_time(Pool *pool, double time_ns)
{
    if (pool->running.count && time_ns > pool->now_ns)
        pool->progress_ns += (time_ns - pool->now_ns) / slowdown_of(pool);
    if (!pool->running.count || time_ns > pool->now_ns)
        pool->now_ns = time_ns;
}

static void plan_next_end(Replay *replay, Pool *pool)
{
    if (!pool->running.count)
        return;
    double left_ns = MAX(pool->running.entries[0].time - pool->progress_ns, 0);
    double end_ns = pool->now_ns + left_ns * slowdown_of(pool);
    if (end_ns != pool->next_end_ns)
        cke_agenda_push(&replay->ends, end_ns, (uint32_t)(pool - replay->pools));
    pool->next_end_ns = end_ns;
}

static bool has_room(const Replay *replay, const Pool *pool, uint32_t task)
{
    const CkeFacts *facts = replay->network->facts;
    uint32_t operation = replay->network->tasks[task].operation;
    const CkeRun *run = run_of(replay, task);
    if (facts->trace->operations[operation].kind != CKE_KIND_KERNEL) {
        /* Split copies take turns, and share the link. */
        if (is_fixed(replay, task, CKE_CAUSE_COPY_ENGINE))
            return true;
    } else if (pool->running.count >=
                   facts->devices[cke_facts_device_of(facts, operation)].kernel_limit &&
               !is_fixed(replay, task, CKE_CAUSE_KERNEL_LIMIT)) {
        return false;
    }
    if (run->squeezed || (facts->waits[operation].cause == CKE_CAUSE_PRIORITY &&
                          is_fixed(replay, task, CKE_CAUSE_PRIORITY)))
        return true;
    /* The blocks of a kernel with several waves flow into whatever room there is. */
    return run->share > 1 ? pool->share < 1 - CKE_ROUNDING
                          : pool->share + run->share <= 1 + CKE_ROUNDING;
}

/* A short kernel of one branch does not wait for a long one of another: its blocks take turns in
 * the room that is left. Returns the time that this adds, or NAN if waiting is as quick. */
static double turns_ns(const Replay *replay, const Pool *pool, CkeAgendaEntry arrival)
{
    const CkeTask *task = &replay->network->tasks[arrival.item];
    double room = 1 - pool->share;
    if (!task->fence || !(replay->fix.causes & CKE_QUEUE_ORDER) || room < CKE_ROUNDING ||
        run_of(replay, arrival.item)->share <= room)
        return NAN;
    double work_ns = work_of(replay, arrival.item);
    double all_ns = work_ns * ceil(run_of(replay, arrival.item)->share / room);
    return arrival.time + all_ns < pool->next_end_ns ? all_ns - work_ns : NAN;
}

static void start(Replay *replay, Pool *pool, uint32_t task, double extra_ns)
{
    double work_ns = work_of(replay, task);
    pool->share += MIN(run_of(replay, task)->share, 1);
    pool->demand += demand_of(replay, task);
    pool->traffic += traffic_of(replay, task);
    pool->work_ns += work_ns;
    cke_agenda_push(&pool->running, pool->progress_ns + work_ns + extra_ns, task);
    release(replay, task, true, pool->now_ns);
}

static void arrive(Replay *replay, CkeAgendaEntry arrival)
{
    Pool *pool = pool_of(replay, replay->network->tasks[arrival.item].operation);
    double extra_ns = has_room(replay, pool, arrival.item) ? 0 : turns_ns(replay, pool, arrival);
    if (isnan(extra_ns)) {
        if (!pool->waiting)
            pool->waiting = g_array_new(FALSE, FALSE, sizeof(uint32_t));
        g_array_append_val(pool->waiting, arrival.item);
        return;
    }
    pass_time(pool, arrival.time);
    start(replay, pool, arrival.item, extra_ns);
    plan_next_end(replay, pool);
}

static void end_next(Replay *replay, Pool *pool)
{
    pass_time(pool, pool->next_end_ns);
    pool->next_end_ns = NAN;
    uint32_t task = cke_agenda_pop(&pool->running).item;
    pool->share = pool->running.count ? pool->share - MIN(run_of(replay, task)->share, 1) : 0;
    pool->demand = pool->running.count ? pool->demand - demand_of(replay, task) : 0;
    pool->traffic = pool->running.count ? pool->traffic - traffic_of(replay, task) : 0;
    release(replay, task, false, pool->now_ns);

    for (; pool->waiting && pool->next_waiting < pool->waiting->len; pool->next_waiting++) {
        uint32_t next = g_array_index(pool->waiting, uint32_t, pool->next_waiting);
        if (!has_room(replay, pool, next))
            break;
        start(replay, pool, next, CKE_ASSUMED_LATENCY_NS);
    }
    plan_next_end(replay, pool);
}

static void run(Replay *replay)
{
    const CkeNetwork *network = replay->network;
    for (uint32_t i = 0; i < network->task_count; i++)
        replay->states[i] = (State){.ready_ns = network->tasks[i].earliest_ns};
    for (uint32_t i = 0; i < network->tasks[network->task_count].first_link; i++)
        replay->states[network->links[i].target].missing += is_kept(replay, &network->links[i]);
    for (uint32_t i = 0; i < network->task_count; i++) {
        if (replay->states[i].missing == 0)
            schedule(replay, i);
    }
    for (pass_due(replay); replay->ends.count || replay->arrivals.count; pass_due(replay)) {
        if (!replay->ends.count || (replay->arrivals.count && replay->arrivals.entries[0].time <
                                                                  replay->ends.entries[0].time)) {
            arrive(replay, cke_agenda_pop(&replay->arrivals));
            continue;
        }
        CkeAgendaEntry end = cke_agenda_pop(&replay->ends);
        if (end.time == replay->pools[end.item].next_end_ns)
            end_next(replay, &replay->pools[end.item]);
    }
}

double cke_replay_timed(const CkeNetwork *network, CkeFix fix, CkeOutlook outlook,
                        CkeTaskTimes *times)
{
    size_t pool_count = (size_t)network->facts->trace->device_count * CKE_POOL_COUNT;
    g_autofree Pool *pools = g_new(Pool, pool_count);
    g_autofree State *states = g_new(State, network->task_count);
    for (size_t i = 0; i < pool_count; i++)
        pools[i] = (Pool){.next_end_ns = NAN};
    Replay replay = {.network = network,
                     .fix = fix,
                     .outlook = outlook,
                     .states = states,
                     .due = CKE_NONE,
                     .pools = pools,
                     .times = times};
    run(&replay);

    /* Work that now runs beside the kernels still has to be done. At best, the host does less. */
    double end_ns = replay.end_ns;
    if (outlook != CKE_OUTLOOK_BEST)
        end_ns = MAX(MAX(end_ns, replay.hidden_ns),
                     fix.causes & CKE_CAUSE_BIT(CKE_CAUSE_HOST_WORK) ? network->host_work_ns : 0);
    for (size_t i = 0; i < pool_count; i++) {
        end_ns = MAX(end_ns, pools[i].hides ? pools[i].work_ns : 0);
        cke_agenda_clear(&pools[i].running);
        g_clear_pointer(&pools[i].waiting, g_array_unref);
    }
    cke_agenda_clear(&replay.arrivals);
    cke_agenda_clear(&replay.ends);
    return replay.ended == network->task_count ? end_ns : NAN;
}
