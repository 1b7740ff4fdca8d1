#include "analysis/explain/advice/data.h"

#include "analysis/explain/advice/branches.h"
#include "analysis/explain/advice/events.h"
#include "schema/sort.h"

/* An operation is compared with this many that start next, which bounds the work. */
#define MOST_NEIGHBOURS 32

#define BIT(cause) CKE_CAUSE_BIT(CKE_CAUSE_##cause)

typedef struct {
    const CkeNetwork *network;
    CkeSchedule unfixed;
    CkeSchedule fixed;
    double *worth_ns; /* by task: for how long it newly runs beside another */
    uint8_t *ways;    /* by allocation: scratch memory, left all zero */
    bool overlaps;    /* any do */
    bool overlaps_unknown;
    bool same_allocation;
    bool pooled;
} Change;

static void change_clear(Change *change)
{
    g_free(change->unfixed.times);
    g_free(change->fixed.times);
    g_free(change->worth_ns);
    g_free(change->ways);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Change, change_clear)

/* The ways of using an allocation, as bits. */
enum {
    READS_RANGE = 1 << 0,
    WRITES_RANGE = 1 << 1,
    READS_POINTER = 1 << 2,
    WRITES_POINTER = 1 << 3,
};

/* Copies, and OpenCL's sub-buffers, say where they end. Pointers do not. */
static bool differ_only_by_address(const Change *change, uint32_t first, uint32_t second)
{
    static const uint8_t ways[2][2] = {{READS_RANGE, WRITES_RANGE},
                                       {READS_POINTER, WRITES_POINTER}};
    static const uint8_t clashes[2][2] = {{WRITES_POINTER, READS_POINTER | WRITES_POINTER},
                                          {WRITES_RANGE | WRITES_POINTER, UINT8_MAX}};
    const CkeTrace *trace = change->network->facts->trace;
    CkeAccessSet one = cke_operation_accesses(trace, &trace->operations[first]);
    CkeAccessSet other = cke_operation_accesses(trace, &trace->operations[second]);
    for (uint32_t i = one.first; i < one.first + one.count; i++) {
        const CkeBuffer *buffer = &trace->buffers[trace->accesses[i].buffer];
        change->ways[buffer->allocation] |=
            ways[!buffer->bytes][cke_access_may_write(trace->accesses[i])];
    }
    bool found = false;
    for (uint32_t i = other.first; i < other.first + other.count; i++) {
        const CkeBuffer *buffer = &trace->buffers[trace->accesses[i].buffer];
        found |= change->ways[buffer->allocation] &
                 clashes[!buffer->bytes][cke_access_may_write(trace->accesses[i])];
    }
    for (uint32_t i = one.first; i < one.first + one.count; i++)
        change->ways[trace->buffers[trace->accesses[i].buffer].allocation] = 0;
    return found;
}

static double overlap_ns(const CkeTaskTimes *times, uint32_t one, uint32_t other)
{
    return MIN(times[one].end_ns, times[other].end_ns) -
           MAX(times[one].start_ns, times[other].start_ns);
}

static void compare_pair(Change *change, uint32_t one, uint32_t other)
{
    const CkeNetwork *network = change->network;
    uint32_t first = network->tasks[one].operation;
    uint32_t second = network->tasks[other].operation;
    double ns = overlap_ns(change->fixed.times, one, other);
    const CkeOperation *operations = network->facts->trace->operations;
    if (ns <= 0 || overlap_ns(change->unfixed.times, one, other) > 0 ||
        MIN(operations[first].end_ns, operations[second].end_ns) >
            MAX(operations[first].start_ns, operations[second].start_ns))
        return;
    change->overlaps = true;
    change->worth_ns[one] = MAX(change->worth_ns[one], ns);
    change->worth_ns[other] = MAX(change->worth_ns[other], ns);
    change->overlaps_unknown |= !network->tasks[one].is_known || !network->tasks[other].is_known;
    change->pooled |= cke_is_pooled(network->facts->trace, &operations[first]);
    change->same_allocation =
        change->same_allocation || change->pooled || differ_only_by_address(change, first, second);
}

typedef struct {
    int64_t start_ns;
    uint32_t task;
} Start;

static void find_overlaps(Change *change)
{
    const CkeNetwork *network = change->network;
    const CkeTaskTimes *times = change->fixed.times;
    g_autofree Start *starts = g_new(Start, network->task_count);
    uint32_t count = 0;
    for (uint32_t i = 0; i < network->task_count; i++) {
        if (network->tasks[i].operation != CKE_NONE)
            starts[count++] = (Start){cke_saturating_round(MAX(times[i].start_ns, 0)), i};
    }
    cke_sort_by_start(starts, count, sizeof *starts);
    uint32_t longest = 0; /* the place of the one that ends last so far */
    for (uint32_t i = 1; i < count; i++) {
        uint32_t from = i > MOST_NEIGHBOURS ? i - MOST_NEIGHBOURS : 0;
        for (uint32_t j = from; j < i; j++)
            compare_pair(change, starts[j].task, starts[i].task);
        if (longest < from)
            compare_pair(change, starts[longest].task, starts[i].task);
        longest = times[starts[i].task].end_ns > times[starts[longest].task].end_ns ? i : longest;
    }
}

static CkeSchedule schedule_of(const CkeNetwork *network, CkeFix fix, bool closing)
{
    CkeSchedule schedule = {fix, closing, g_new0(CkeTaskTimes, network->task_count)};
    cke_replay_timed(network, fix, CKE_OUTLOOK_ESTIMATE, schedule.times);
    return schedule;
}

/* Its network is NULL where the buffers have nothing to say. */
static Change change_of(const CkeStudy *study, CkeFix fix, bool closing)
{
    if (!study->facts->trace->access_set_count || fix.across_steps ||
        !(fix.causes & cke_causes_with(CKE_REORDERING) & ~BIT(HOST_WORK)))
        return (Change){0};
    const CkeNetwork *network = cke_what_if_example(study->what_if, fix);
    if (!network)
        return (Change){0};
    Change change = {network, schedule_of(network, (CkeFix){0}, false),
                     schedule_of(network, fix, closing), g_new0(double, network->task_count),
                     g_new0(uint8_t, study->facts->trace->allocation_count)};
    find_overlaps(&change);
    return change;
}

static bool writes_for_host(const CkeTrace *trace, const CkeOperation *operation)
{
    CkeAccessSet set = cke_operation_accesses(trace, operation);
    bool found = operation->kind == CKE_KIND_D2H;
    for (uint32_t i = set.first; i < set.first + set.count; i++)
        found |= cke_access_may_write(trace->accesses[i]) &&
                 trace->buffers[trace->accesses[i].buffer].flags;
    return found;
}

/* Two uploads that nothing else waits for read one place on the host, with a removed wait between.
 * PyTorch keeps such memory by itself until its copy is made. */
static bool reuses_upload(const Change *change)
{
    const CkeNetwork *network = change->network;
    const CkeFacts *facts = network->facts;
    const CkeTrace *trace = facts->trace;
    g_autoptr(GHashTable) sources = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 1; change->fixed.fix.causes & BIT(HOST_SYNC) && i <= network->own_count;
         i++) {
        const CkeOperation *operation = &trace->operations[network->tasks[i].operation];
        if (network->tasks[i].begins_step && !change->fixed.closing)
            g_hash_table_remove_all(sources);
        if (operation->kind != CKE_KIND_H2D || cke_is_pooled(trace, operation) ||
            operation->call == CKE_NONE || facts->calls[operation->call].hold ||
            (trace->shapes[operation->shape].source_memory == CKE_MEMORY_PAGEABLE &&
             g_str_equal(trace->devices[trace->queues[operation->queue].device].api, "cuda")))
            continue;
        CkeAccessSet set = cke_operation_accesses(trace, operation);
        for (uint32_t j = set.first; j < set.first + set.count; j++) {
            if (!cke_access_may_write(trace->accesses[j]) &&
                !g_hash_table_add(sources, GUINT_TO_POINTER(trace->accesses[j].buffer)))
                return true;
        }
    }
    return false;
}

/* What the host does with memory is not recorded, so a wait may be there for the host's sake. */
static bool may_serve_host(const Change *change)
{
    const CkeNetwork *network = change->network;
    CkeCauses causes = change->fixed.fix.causes;
    if (causes & (BIT(HOST_WORK) | BIT(BLOCKING_COPY) | BIT(PAGEABLE_COPY) | BIT(THREAD_TURNS)))
        return true;
    for (uint32_t i = 1; causes & BIT(HOST_SYNC) && i <= network->own_count; i++) {
        const CkeTask *task = &network->tasks[i];
        if (!task->begins_step && network->facts->runs[task->operation].after_doubtful_wait)
            return true;
        if ((change->fixed.closing || !task->ends_step) &&
            writes_for_host(network->facts->trace,
                            &network->facts->trace->operations[task->operation]))
            return true;
    }
    return false;
}

/* Where nothing would newly overlap: how the operations stand to those just before them. */
static CkeIndependence judge_row(const CkeNetwork *network)
{
    g_autofree bool *follows = g_new0(bool, network->task_count);
    for (guint i = 0; i < network->needs->len; i++) {
        CkeNeed need = g_array_index(network->needs, CkeNeed, i);
        follows[need.target] |= need.source + 1 == need.target;
    }
    double followers = 0;
    double all = 0;
    double unknown = 0;
    for (uint32_t i = 1; i <= network->own_count; i++) {
        followers += follows[i];
        all += follows[i] || !network->tasks[i].begins_step;
        unknown += !network->tasks[i].is_known;
    }
    if (unknown > network->own_count * CKE_DOUBT_SHARE)
        return CKE_INDEPENDENCE_UNKNOWN;
    return followers > all * CKE_MOST_SHARE ? CKE_SHARED_BUFFERS : CKE_NO_SHARED_BUFFERS;
}

static CkeDataAdvice judge(const Change *change, CkeFix fix)
{
    if (!(fix.causes & cke_causes_with(CKE_REORDERING)) && !fix.across_steps)
        return (CkeDataAdvice){CKE_INDEPENDENCE_NOT_NEEDED};
    if (change->network && reuses_upload(change))
        return (CkeDataAdvice){CKE_INDEPENDENCE_UNKNOWN, .reuses_upload = true};
    if (!change->network || change->overlaps_unknown || may_serve_host(change))
        return (CkeDataAdvice){CKE_INDEPENDENCE_UNKNOWN};
    return (CkeDataAdvice){change->overlaps ? CKE_NO_SHARED_BUFFERS : judge_row(change->network),
                           change->same_allocation, change->pooled};
}

CkeDataAdvice cke_data_judge(const CkeStudy *study, CkeFix fix, bool closing)
{
    g_auto(Change) change = change_of(study, fix, closing);
    return judge(&change, fix);
}

/* Kernels of unknown size never overlap in a replay, but may on the device. */
static void value_unsized(Change *change)
{
    const CkeNetwork *network = change->network;
    for (uint32_t i = 0; i < network->task_count; i++) {
        uint32_t index = network->tasks[i].operation;
        if (index != CKE_NONE && network->facts->trace->operations[index].kind == CKE_KIND_KERNEL &&
            !network->facts->runs[index].sized)
            change->worth_ns[i] = network->tasks[i].work.ns;
    }
}

static bool cross_threads(const CkeTrace *trace, uint32_t one, uint32_t other)
{
    uint32_t calls[] = {trace->operations[one].call, trace->operations[other].call};
    return calls[0] != CKE_NONE && calls[1] != CKE_NONE &&
           trace->calls[calls[0]].thread != trace->calls[calls[1]].thread;
}

/* Every branch to move is another thread's work, and no two threads share a buffer. */
static bool divides_by_thread(const CkeNetwork *network, const CkeDataAdvice *data)
{
    const CkeTrace *trace = network->facts->trace;
    for (uint32_t i = 0; i < data->branch_count; i++) {
        if (!cross_threads(trace, data->branches[i].first, data->branches[i].beside))
            return false;
    }
    for (guint i = 0; i < network->needs->len; i++) {
        CkeNeed need = g_array_index(network->needs, CkeNeed, i);
        if (cross_threads(trace, network->tasks[need.source].operation,
                          network->tasks[need.target].operation))
            return false;
    }
    return data->branch_count > 0 && data->independence == CKE_NO_SHARED_BUFFERS &&
           !data->same_allocation;
}

/* A moved launch takes its wait list along, on which later ones on its queue may have relied. */
static bool waits_for_events(const CkeNetwork *network)
{
    for (uint32_t i = 0; i < network->tasks[network->task_count].first_link; i++) {
        if (network->links[i].is_event)
            return true;
    }
    return false;
}

CkeDataAdvice cke_data_advise(const CkeStudy *study, CkeFix fix, bool closing)
{
    g_auto(Change) change = change_of(study, fix, closing);
    CkeDataAdvice data = judge(&change, fix);
    if (!change.network)
        return data;
    if (fix.causes & CKE_QUEUE_ORDER) {
        value_unsized(&change);
        cke_branches_find(change.network, change.worth_ns, &data);
    }
    if (data.branch_count && data.independence == CKE_SHARED_BUFFERS)
        data.independence = CKE_NO_SHARED_BUFFERS;
    data.by_thread = fix.causes == BIT(SAME_QUEUE) && divides_by_thread(change.network, &data);
    data.by_launch &= !data.by_thread;
    if (data.by_thread || data.by_launch)
        data.branch_count = data.more_branches = data.event_count = data.more_events = 0;
    /* The replay frees every queue, so it would name pairs that no named move parts. */
    bool only_moves = !(fix.causes & ~CKE_QUEUE_ORDER) &&
                      (data.by_launch || (data.branch_count && !waits_for_events(change.network)));
    if (!only_moves)
        cke_events_find(change.network, &change.unfixed, &change.fixed, &data);
    if (fix.causes == BIT(DEFAULT_STREAM) && data.event_count &&
        data.independence == CKE_NO_SHARED_BUFFERS)
        cke_events_find_home(change.network, &data);
    double left = cke_what_if_left(study->what_if, fix, CKE_OUTLOOK_ESTIMATE);
    fix.ignores_memory = true;
    data.memory_bound =
        left - cke_what_if_left(study->what_if, fix, CKE_OUTLOOK_ESTIMATE) >= CKE_LEAST_GAIN;
    return data;
}

static CkeAccessMode mode_of(const CkeTrace *trace, const CkeOperation *operation, uint32_t buffer)
{
    CkeAccessSet set = cke_operation_accesses(trace, operation);
    for (uint32_t i = set.first; i < set.first + set.count; i++) {
        if (trace->accesses[i].buffer == buffer)
            return trace->accesses[i].mode;
    }
    return CKE_ACCESS_READ;
}

/* No wait lies between the last two steps, and no buffer ties the end of one to the next. */
static bool could_pipeline(const CkeStudy *study)
{
    const CkeSteps *steps = study->steps;
    const CkeTrace *trace = study->facts->trace;
    if (steps->count < 2 ||
        steps->steady[steps->count - 2].end != steps->steady[steps->count - 1].begin)
        return false;
    const uint32_t *first = &steps->order[steps->steady[steps->count - 1].begin];
    for (int i = -1; i <= 0; i++) {
        const CkeOperation *operation = &trace->operations[first[i]];
        if (operation->kind != CKE_KIND_KERNEL || !cke_shows_buffers(trace, operation))
            return false;
    }
    return !study->facts->runs[*first].after_wait &&
           !cke_footprints_conflict(study->facts->footprints, first[-1], *first);
}

/* A kernel writes something, so only with two such buffers can one be a mere input. */
static bool may_write_several(const CkeTrace *trace, CkeAccessSet set)
{
    uint32_t count = 0;
    for (uint32_t i = set.first; i < set.first + set.count; i++)
        count += cke_access_may_write(trace->accesses[i]);
    return count > 1;
}

void cke_data_describe_chain(const CkeStudy *study, CkeFinding *chain)
{
    const CkeTrace *trace = study->facts->trace;
    CkeVictims *victims = &chain->victims;
    const CkeOperation *waiter = &trace->operations[victims->worst];
    chain->data.pooled = cke_is_pooled(trace, waiter);
    if (chain->data.pooled)
        return;
    chain->data.pipelines = could_pipeline(study);
    CkeAccessSet set = cke_operation_accesses(trace, waiter);
    if (!may_write_several(trace, set) || victims->worst_wait.blocker_kind != CKE_BLOCKER_OPERATION)
        return;
    const CkeOperation *blocker = &trace->operations[victims->worst_wait.blocker];
    for (uint32_t i = set.first; i < set.first + set.count; i++) {
        CkeAccess access = trace->accesses[i];
        chain->data.doubted =
            MAX(chain->data.doubted, MIN(access.mode, mode_of(trace, blocker, access.buffer)));
    }
    victims->proven &= chain->data.doubted != CKE_ACCESS_UNKNOWN;
}
