#include "analysis/explain/facts/device_waits.h"

#include "analysis/explain/facts/rules.h"

typedef struct {
    CkeFacts *facts;
    CkeQueueFacts *queues;
    bool *launched; /* for each string: a kernel of that name has run */

    /* Of the device at hand. */
    CkeRoom room;
    bool is_cuda;
    uint32_t queue_count;
    bool default_overlaps;
    GHashTable *channels; /* to the last operation, plus 1 */
    uint32_t latency_counts[2][CKE_LATENCY_COUNT];
} Pass;

static void survey_queues(Pass *pass, const CkeDevice *device)
{
    const CkeTrace *trace = pass->facts->trace;
    int64_t end_ns[2] = {CKE_LONG_AGO_NS, CKE_LONG_AGO_NS}; /* off the default stream, and on it */
    uint32_t end = device->first_operation + device->operation_count;
    pass->queue_count = 0;
    pass->default_overlaps = false;
    for (uint32_t i = device->first_operation; i < end; i++) {
        const CkeOperation *operation = &trace->operations[i];
        CkeQueueFacts *queue = &pass->queues[operation->queue];
        if (queue->last == CKE_NONE)
            pass->queue_count++;
        else if (trace->operations[queue->last].end_ns - operation->start_ns > CKE_HANDOVER_NS)
            queue->overlaps_itself = true;
        queue->last = i;

        bool on_default = trace->queues[operation->queue].flags & CKE_QUEUE_DEFAULT;
        pass->default_overlaps |= end_ns[!on_default] > operation->start_ns;
        end_ns[on_default] = MAX(end_ns[on_default], operation->end_ns);
    }
    for (uint32_t i = device->first_operation; i < end; i++)
        pass->queues[trace->operations[i].queue].last = CKE_NONE;
}

/* Returns the operation that was last in its hardware queue, and takes its place. */
static uint32_t enter_channel(Pass *pass, uint32_t index)
{
    const CkeOperation *operation = &pass->facts->trace->operations[index];
    if (operation->channel == CKE_NONE)
        return CKE_NONE;
    /* Kernels and transfers number their channels apart. */
    uint64_t process = pass->facts->trace->queues[operation->queue].process;
    gpointer key = GSIZE_TO_POINTER(process << 33 | (uint64_t)operation->channel << 1 |
                                    (operation->kind == CKE_KIND_KERNEL));
    uint32_t ahead = GPOINTER_TO_UINT(g_hash_table_lookup(pass->channels, key)) - 1;
    g_hash_table_insert(pass->channels, key, GUINT_TO_POINTER(index + 1));
    return ahead;
}

static void follow(Pass *pass, uint32_t index, CkeEvidence evidence)
{
    const CkeOperation *operations = pass->facts->trace->operations;
    const CkeOperation *blocker = &operations[evidence.blocker];
    CkeRun *run = &pass->facts->runs[index];
    CkeLatency latency =
        evidence.cause == CKE_CAUSE_SAME_QUEUE ? CKE_LATENCY_QUEUE : CKE_LATENCY_OTHER;
    run->last_edge = cke_graph_add_edge(
        pass->facts, index,
        (CkeDependency){.source = evidence.blocker,
                        .from_start = evidence.after_start,
                        .needed = evidence.cause == CKE_CAUSE_EVENT_WAIT &&
                                  cke_is_data_flow(pass->facts->trace, blocker, &operations[index]),
                        .inferred = true,
                        .cause = evidence.cause,
                        .latency = latency});
    int64_t released_ns = evidence.after_start ? blocker->start_ns : blocker->end_ns;
    run->ready_ns = CLAMP(released_ns, run->ready_ns, operations[index].start_ns);
}

static void adopt(Pass *pass, uint32_t index, CkeEvidence evidence)
{
    const CkeTrace *trace = pass->facts->trace;
    const CkeOperation *operation = &trace->operations[index];
    CkeRun *run = &pass->facts->runs[index];
    CkeWait *wait = &pass->facts->waits[index];
    int64_t launch_ns =
        MAX(trace->calls[operation->call].start_ns, cke_facts_first_ns(pass->facts, index));
    int64_t lost_ns = operation->start_ns - run->ready_ns;
    CkeWait found = {MAX(operation->start_ns - launch_ns, 0), evidence.blocker,
                     CKE_BLOCKER_OPERATION, evidence.cause, evidence.proven};
    if (cke_cause_is_lack_of_room(evidence.cause)) {
        pass->queues[operation->queue].stuck = index;
        pass->queues[operation->queue].stuck_since_ns = run->ready_ns;
    }
    if (evidence.blocker == CKE_NONE) {
        found.blocker = evidence.cause == CKE_CAUSE_LAZY_LOAD ? operation->call : CKE_NONE;
        found.blocker_kind = found.blocker == CKE_NONE ? CKE_BLOCKER_NONE : CKE_BLOCKER_CALL;
    } else {
        follow(pass, index, evidence);
    }
    run->resource = evidence.resource;
    run->delay = evidence.cause;
    if (wait->blocker_kind != CKE_BLOCKER_CALL || run->lost_ns / CKE_DOMINANCE < lost_ns) {
        *wait = found;
        run->lost_ns = lost_ns;
        run->lost_in = CKE_NONE;
    }
}

static void give_up(Pass *pass, uint32_t index, int64_t waited_ns)
{
    pass->facts->waits[index] =
        (CkeWait){.waited_ns = waited_ns, .blocker = CKE_NONE, .cause = CKE_CAUSE_UNEXPLAINED};
    pass->facts->runs[index].lost_ns = waited_ns;
    pass->facts->runs[index].lost_in = CKE_NONE;
}

/* The delay from when an operation could start to when it did. A short one counts towards the
 * device's typical delay. A long one that no cause accounts for is unexplained. */
static void account_for_delay(Pass *pass, uint32_t index)
{
    const CkeOperation *operations = pass->facts->trace->operations;
    CkeDeviceModel *model = pass->room.model;
    CkeRun *run = &pass->facts->runs[index];
    const CkeWait *wait = &pass->facts->waits[index];
    const CkeDependency *edge = cke_facts_edge(pass->facts, run->last_edge);
    CkeLatency latency = edge ? edge->latency : CKE_LATENCY_NONE;
    int64_t delay_ns = operations[index].start_ns - run->ready_ns;
    if (wait->cause == CKE_CAUSE_HOST_FUNCTION) {
        run->delay = CKE_CAUSE_HOST_FUNCTION;
    } else if (delay_ns <= model->slack_ns && !run->early) {
        bool transfer = operations[index].kind != CKE_KIND_KERNEL;
        model->latency_ns[transfer][latency] += (double)delay_ns;
        pass->latency_counts[transfer][latency]++;
        run->delay = latency == CKE_LATENCY_LAUNCH ? CKE_CAUSE_LAUNCH_BOUND : CKE_LINE_HANDOVER;
    } else if (!run->delay && run->after_prefetch) {
        run->delay = CKE_LINE_TRANSFERS;
        pass->facts->waits[index] = (CkeWait){.blocker = CKE_NONE, .proven = true};
    } else if (!run->delay) {
        run->delay = CKE_CAUSE_UNEXPLAINED;
        int64_t explained_ns = wait->cause == CKE_CAUSE_NONE ? 0 : wait->waited_ns;
        if (wait->blocker_kind == CKE_BLOCKER_OPERATION)
            explained_ns = MIN(explained_ns, operations[wait->blocker].end_ns -
                                                 operations[wait->blocker].start_ns);
        if (!cke_rules_is_prompt(&pass->room, delay_ns, explained_ns))
            give_up(pass, index, delay_ns);
    }
}

/* Another queue would not have helped where the device had no room. */
static void check_room_in_queue(Pass *pass, uint32_t index)
{
    const CkeOperation *operations = pass->facts->trace->operations;
    CkeWait *wait = &pass->facts->waits[index];
    CkeRun *run = &pass->facts->runs[index];
    const CkeQueueFacts *queue = &pass->queues[operations[index].queue];
    if (queue->stuck != CKE_NONE &&
        operations[queue->stuck].start_ns - MAX(queue->stuck_since_ns, run->issue_ns) >
            wait->waited_ns / CKE_DOMINANCE &&
        cke_cause_is_lack_of_room(pass->facts->waits[queue->stuck].cause)) {
        wait->cause = pass->facts->waits[queue->stuck].cause;
        run->resource = pass->facts->runs[queue->stuck].resource;
        run->lost_ns = 0;
        return;
    }
    if (wait->blocker_kind != CKE_BLOCKER_OPERATION || operations[index].kind != CKE_KIND_KERNEL)
        return;
    const CkeOccupancy *before = cke_room_occupancy(&pass->room, wait->blocker);
    if (before->waves >= 1) {
        wait->cause = CKE_CAUSE_DEVICE_FULL;
        wait->proven &= before->exact;
        run->resource = before->limit;
    } else if (before->blocks_per_sm && pass->facts->runs[wait->blocker].demand >= 1) {
        wait->cause = CKE_CAUSE_DEVICE_FULL;
        wait->proven = false;
    }
    /* The rest of its wait went to the work ahead of its blocker. */
    if (wait->cause == CKE_CAUSE_DEVICE_FULL)
        run->lost_ns = MIN(run->lost_ns, (float)(operations[wait->blocker].end_ns -
                                                 operations[wait->blocker].start_ns));
}

/* For an operation whose launch the trace lacks. Only the order within its queue can be seen. Its
 * wait is taken as the time since the previous start, the most that it could have overlapped. */
static void explain_unlaunched(Pass *pass, uint32_t index)
{
    const CkeTrace *trace = pass->facts->trace;
    const CkeOperation *operation = &trace->operations[index];
    CkeRun *run = &pass->facts->runs[index];
    uint32_t last = pass->queues[operation->queue].last;
    int64_t prompt_ns = pass->room.device->flags & CKE_DEVICE_CPU ? pass->room.model->slack_ns
                                                                  : (int64_t)CKE_HANDOVER_NS;
    if (last != CKE_NONE && !run->contradicted &&
        !(trace->queues[operation->queue].flags & CKE_QUEUE_OUT_OF_ORDER) &&
        ABS(operation->start_ns - trace->operations[last].end_ns) <= prompt_ns) {
        follow(pass, index, (CkeEvidence){.cause = CKE_CAUSE_SAME_QUEUE, .blocker = last});
        pass->facts->waits[index] =
            (CkeWait){operation->start_ns - trace->operations[last].start_ns, last,
                      CKE_BLOCKER_OPERATION, CKE_CAUSE_SAME_QUEUE, false};
        run->lost_ns = pass->facts->waits[index].waited_ns;
        account_for_delay(pass, index);
        return;
    }
    follow(pass, index, (CkeEvidence){.blocker = index - 1, .after_start = true});
    run->delay = CKE_CAUSE_UNEXPLAINED;
    give_up(pass, index, operation->start_ns - operation[-1].start_ns);
}

/* Once a driver is seen to run an out-of-order queue one command at a time, removing an event would
 * not let its commands overlap either, so each gets an edge from the one before. */
static void keep_serial(Pass *pass, uint32_t index)
{
    const CkeOperation *operations = pass->facts->trace->operations;
    CkeQueueFacts *queue = &pass->queues[operations[index].queue];
    if (pass->facts->runs[index].delay == CKE_CAUSE_SERIAL_DRIVER)
        queue->serialised = true;
    else if (queue->serialised)
        cke_graph_add_edge(pass->facts, index,
                           (CkeDependency){.source = queue->last,
                                           .inferred = true,
                                           .cause = CKE_CAUSE_SERIAL_DRIVER,
                                           .latency = CKE_LATENCY_OTHER});
}

static void explain_launched(Pass *pass, CkeMoment moment)
{
    CkeRun *run = &pass->facts->runs[moment.index];
    CkeWait *wait = &pass->facts->waits[moment.index];
    /* What came before the device's first operation, such as compiling, is outside the span. */
    run->ready_ns = MAX(run->ready_ns, cke_facts_first_ns(pass->facts, moment.index));
    moment.ready_ns = run->ready_ns;
    if (run->early) {
        run->delay = CKE_LINE_HANDOVER;
    } else {
        CkeEvidence evidence = cke_rules_apply(&moment);
        if (evidence.cause != CKE_CAUSE_NONE)
            adopt(pass, moment.index, evidence);
    }
    keep_serial(pass, moment.index);
    account_for_delay(pass, moment.index);
    if (run->contradicted && wait->cause != CKE_CAUSE_UNEXPLAINED)
        give_up(pass, moment.index, wait->waited_ns);
}

static void note_time_slicing(Pass *pass, uint32_t index)
{
    const CkeTrace *trace = pass->facts->trace;
    const CkeOperation *operation = &trace->operations[index];
    const CkeOperation *before = operation - 1;
    if (trace->queues[before->queue].process != trace->queues[operation->queue].process &&
        before->end_ns > operation->start_ns && !(pass->room.device->flags & CKE_DEVICE_CPU))
        pass->room.model->sliced_ns =
            cke_saturating_add(pass->room.model->sliced_ns,
                               MIN(before->end_ns, operation->end_ns) - operation->start_ns);
}

static void explain_start(Pass *pass, uint32_t index)
{
    const CkeTrace *trace = pass->facts->trace;
    const CkeOperation *operation = &trace->operations[index];
    CkeRun *run = &pass->facts->runs[index];
    bool *launched = &pass->launched[trace->shapes[operation->shape].name];
    CkeMoment moment = {.facts = pass->facts,
                        .room = &pass->room,
                        .queues = pass->queues,
                        .queue_count = pass->queue_count,
                        .default_overlaps = pass->default_overlaps,
                        .index = index,
                        .waiter = operation,
                        .on_processor = pass->room.device->flags & CKE_DEVICE_CPU,
                        .is_cuda = pass->is_cuda,
                        .ahead = enter_channel(pass, index),
                        .first_launch = operation->kind == CKE_KIND_KERNEL && !*launched};
    *launched = true;
    pass->room.model->contradictions += run->contradicted;

    if (index == pass->room.device->first_operation) {
        pass->facts->waits[index] = (CkeWait){.blocker = CKE_NONE, .proven = true};
        run->delay = CKE_LINE_HANDOVER;
        if (run->ready_ns == CKE_LONG_AGO_NS)
            run->ready_ns = operation->start_ns;
        return;
    }
    if (run->issue_ns == CKE_LONG_AGO_NS)
        explain_unlaunched(pass, index);
    else
        explain_launched(pass, moment);
    if (pass->facts->waits[index].cause == CKE_CAUSE_SAME_QUEUE)
        check_room_in_queue(pass, index);
    note_time_slicing(pass, index);
}

static void average_latencies(Pass *pass)
{
    for (int transfer = 0; transfer < 2; transfer++) {
        double *latency_ns = pass->room.model->latency_ns[transfer];
        for (CkeLatency kind = CKE_LATENCY_LAUNCH; kind < CKE_LATENCY_COUNT; kind++) {
            uint32_t count = pass->latency_counts[transfer][kind];
            latency_ns[kind] = count ? latency_ns[kind] / count : CKE_ASSUMED_LATENCY_NS;
            pass->latency_counts[transfer][kind] = 0;
        }
        latency_ns[CKE_LATENCY_NONE] = 0;
    }
}

/* A GPU whose clock runs late contradicts no launch, but even when idle it is slow to start one. */
static bool is_always_late(const CkeFacts *facts, const CkeDevice *device)
{
    const CkeOperation *operations = facts->trace->operations;
    uint32_t first = device->first_operation;
    if (!device->operation_count || device->flags & CKE_DEVICE_CPU ||
        operations[first].call == CKE_NONE)
        return false;
    for (uint32_t i = first; i < first + device->operation_count; i++) {
        if (operations[i].call != CKE_NONE &&
            operations[i].start_ns - facts->trace->calls[operations[i].call].end_ns <
                CKE_LONGEST_LAUNCH_NS)
            return false;
    }
    return true;
}

static void walk_device(Pass *pass, uint32_t device_index)
{
    CkeFacts *facts = pass->facts;
    const CkeOperation *operations = facts->trace->operations;
    const CkeDevice *device = &facts->trace->devices[device_index];
    uint32_t end = device->first_operation + device->operation_count;
    pass->is_cuda = g_str_equal(device->api, "cuda");
    survey_queues(pass, device);
    cke_room_init(&pass->room, facts, device_index);
    g_hash_table_remove_all(pass->channels);

    for (uint32_t i = device->first_operation;
         i < end && cke_graph_continue(facts, i, facts->trace->operation_count); i++) {
        cke_room_advance(&pass->room, operations[i].start_ns);
        explain_start(pass, i);
        cke_room_enter(&pass->room, i);
        uint32_t *last = &pass->queues[operations[i].queue].last;
        if (*last == CKE_NONE || operations[*last].end_ns <= operations[i].end_ns)
            *last = i;
    }
    cke_room_finish(&pass->room);
    average_latencies(pass);

    CkeDeviceModel *model = &facts->devices[device_index];
    model->inconsistent =
        model->contradictions > device->operation_count * CKE_MOST_CONTRADICTED_SHARE ||
        is_always_late(facts, device);
    for (uint32_t i = device->first_operation; model->inconsistent && i < end; i++)
        facts->waits[i].proven = false;
}

/* The delay of a kernel that the tracer had the driver compile is the tracer's, unless a rule finds
 * that it waited for something else. */
static void note_tracer_delays(CkeFacts *facts)
{
    const CkeTrace *trace = facts->trace;
    g_autoptr(GHashTable) calls = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < trace->overhead_count; i++) {
        const CkeOverhead *overhead = &trace->overheads[i];
        if (overhead->kind == CKE_OVERHEAD_TRACER && overhead->call != CKE_NONE)
            g_hash_table_insert(calls, GUINT_TO_POINTER(overhead->call), (void *)overhead);
    }
    for (uint32_t i = 0; g_hash_table_size(calls) && i < trace->operation_count; i++) {
        const CkeOverhead *overhead =
            g_hash_table_lookup(calls, GUINT_TO_POINTER(trace->operations[i].call));
        if (!overhead || !(trace->devices[cke_facts_device_of(facts, i)].flags & CKE_DEVICE_CPU))
            continue;
        facts->runs[i].delay = CKE_LINE_TRACING;
        if (overhead->end_ns - overhead->start_ns > facts->waits[i].waited_ns / 2)
            facts->waits[i] = (CkeWait){.blocker = CKE_NONE, .proven = true};
    }
}

void cke_device_waits_find(CkeFacts *facts)
{
    const CkeTrace *trace = facts->trace;
    note_tracer_delays(facts);
    g_autofree CkeQueueFacts *queues = g_new(CkeQueueFacts, trace->queue_count);
    g_autofree bool *launched = g_new0(bool, trace->string_count);
    g_autoptr(GHashTable) channels = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < trace->queue_count; i++)
        queues[i] = (CkeQueueFacts){.last = CKE_NONE, .stuck = CKE_NONE};

    Pass pass = {.facts = facts, .queues = queues, .launched = launched, .channels = channels};
    for (uint32_t device = 0; device < trace->device_count; device++)
        walk_device(&pass, device);
}
