#include "analysis/explain/advice/victims.h"

#include "analysis/explain/whatif/fixes.h"
#include "analysis/ranges.h"

#include <string.h>

/* Some waits are nobody's loss: those of the default stream's own operations, which are what the
 * others wait for, and a kernel's wait for its own upload. */
static CkeDelay loss_by_waiting(const CkeStudy *study, uint32_t index, bool with_closing)
{
    const CkeTrace *trace = study->facts->trace;
    const CkeOperation *operation = &trace->operations[index];
    const CkeRun *run = &study->facts->runs[index];
    CkeDelay loss = {study->facts->waits[index], cke_saturating_round(MAX(run->lost_ns, 0)),
                     run->lost_in};
    const CkeWait *wait = &loss.wait;
    bool ordered = wait->cause == CKE_CAUSE_SAME_QUEUE || wait->cause == CKE_CAUSE_EVENT_WAIT;
    if ((wait->cause == CKE_CAUSE_DEFAULT_STREAM &&
         trace->queues[operation->queue].flags & CKE_QUEUE_DEFAULT) ||
        (ordered && wait->blocker_kind == CKE_BLOCKER_OPERATION &&
         cke_is_data_flow(trace, &trace->operations[wait->blocker], operation)) ||
        (!with_closing && wait->blocker_kind == CKE_BLOCKER_CALL &&
         wait->cause != CKE_CAUSE_THREAD_TURNS &&
         cke_steps_is_closing(study->steps, wait->blocker)))
        loss.wait.cause = CKE_CAUSE_NONE;
    return loss;
}

/* Where the buffers show that some orders are needless, the others are not at fault. */
static bool waited_for_its_data(const CkeFacts *facts, const CkeFinding *finding, uint32_t index)
{
    const CkeWait *wait = &facts->waits[index];
    return CKE_CAUSE_BIT(finding->cause) & cke_causes_with(CKE_SPELLED_OUT) &&
           finding->data.independence == CKE_NO_SHARED_BUFFERS && !finding->data.pooled &&
           wait->blocker_kind == CKE_BLOCKER_OPERATION &&
           cke_footprints_conflict(facts->footprints, wait->blocker, index);
}

/* A chain has only those that waited for an operation, and that may need it. */
static bool is_outside_chain(const CkeFacts *facts, const CkeFinding *finding, uint32_t index)
{
    const CkeTrace *trace = facts->trace;
    const CkeWait *wait = &facts->waits[index];
    if (finding->data.independence != CKE_SHARED_BUFFERS ||
        !(CKE_CAUSE_BIT(finding->cause) & cke_causes_with(CKE_SPELLED_OUT)))
        return false;
    return wait->blocker_kind != CKE_BLOCKER_OPERATION ||
           (!cke_is_pooled(trace, &trace->operations[index]) &&
            cke_footprints_are_apart(facts->footprints, wait->blocker, index));
}

/* An operation that is blamed on the host's work was also held up by a needless wait before that
 * work, which would otherwise have run beside the device. */
static CkeDelay loss_before_work(const CkeStudy *study, CkeCause cause, uint32_t index)
{
    const CkeFacts *facts = study->facts;
    const CkeRun *run = &facts->runs[index];
    if (!run->after_wait || facts->waits[index].cause != CKE_CAUSE_HOST_WORK ||
        (cause != CKE_CAUSE_HOST_SYNC && cause != CKE_CAUSE_BLOCKING_COPY))
        return (CkeDelay){0};
    uint32_t call = facts->trace->operations[index].call;
    while ((call = facts->calls[call].previous) != CKE_NONE) {
        const CkeCallFacts *known = &facts->calls[call];
        int64_t held_ns = facts->trace->calls[call].end_ns - known->start_ns;
        if (cke_fixes_wait(facts, study->steps, call) == CKE_CAUSE_BIT(cause))
            return (CkeDelay){{held_ns, call, CKE_BLOCKER_CALL, cause, facts->waits[index].proven},
                              MIN(held_ns, cke_saturating_round(MAX(run->lost_ns, 0))),
                              call};
        if (known->launches)
            break;
    }
    return (CkeDelay){0};
}

/* Some causes cost an operation time while it runs. */
CkeDelay cke_victims_delay(const CkeStudy *study, const CkeFinding *finding, uint32_t index)
{
    const CkeOperation *operation = &study->facts->trace->operations[index];
    int64_t ns = 0;
    if (finding->cause == CKE_CAUSE_PAGE_FAULTS)
        ns = cke_facts_faults_of(study->facts, index).ns;
    if (finding->cause == CKE_CAUSE_CONTENTION)
        ns = cke_saturating_round(study->facts->runs[index].slowed_ns);
    if (finding->cause == CKE_CAUSE_SAME_QUEUE && finding->across_steps) {
        if (operation->kind != CKE_KIND_H2D && operation->kind != CKE_KIND_D2H)
            return (CkeDelay){0};
        ns = operation->end_ns - operation->start_ns;
    }
    if (ns == 0 && study->facts->waits[index].cause != finding->cause)
        return finding->closing ? (CkeDelay){0} : loss_before_work(study, finding->cause, index);
    if (ns == 0 && (waited_for_its_data(study->facts, finding, index) ||
                    is_outside_chain(study->facts, finding, index)))
        return (CkeDelay){0};
    if (ns > 0)
        return (CkeDelay){{ns, CKE_NONE, CKE_BLOCKER_NONE, finding->cause, true}, ns, CKE_NONE};
    return loss_by_waiting(study, index, finding->closing || finding->across_steps);
}

void cke_victims_sum(const CkeStudy *study, int64_t *lost_ns)
{
    const CkeSteps *steps = study->steps;
    memset(lost_ns, 0, CKE_CAUSE_COUNT * sizeof *lost_ns);
    for (const CkeStep *step = steps->steady; step < steps->steady + steps->count; step++) {
        for (uint32_t i = step->begin; i < step->end; i++) {
            if (!cke_selection_has(steps->selection, steps->order[i]))
                continue;
            CkeDelay loss = loss_by_waiting(study, steps->order[i], false);
            lost_ns[loss.wait.cause] = cke_saturating_add(lost_ns[loss.wait.cause], loss.lost_ns);
        }
    }
}

/* The losses to blockers of one name or, without a blocker, of operations of one name. */
typedef struct {
    int64_t lost_ns;
    uint32_t worst;
    CkeDelay worst_loss;
} Group;

typedef struct {
    const CkeTrace *trace;
    CkeVictims victims;
    int64_t doubted_ns;
    GHashTable *groups; /* by name */
    const Group *largest;
    GHashTable *places; /* from a name to its place in `names`, plus 1 */
    GArray *names;
} Tally;

/* The worst instance is taken from the largest group, so that a single outlier is not shown. */
static void add_to_group(Tally *tally, uint32_t index, uint32_t name, CkeDelay loss)
{
    uint32_t blocker_name = cke_wait_blocker_name(tally->trace, &loss.wait);
    gpointer key = GUINT_TO_POINTER(blocker_name == CKE_NONE ? name : blocker_name);
    Group *group = g_hash_table_lookup(tally->groups, key);
    if (!group) {
        group = g_new(Group, 1);
        *group = (Group){0, index, loss};
        g_hash_table_insert(tally->groups, key, group);
    }
    if (loss.lost_ns > group->worst_loss.lost_ns)
        *group = (Group){group->lost_ns, index, loss};
    group->lost_ns = cke_saturating_add(group->lost_ns, MAX(loss.lost_ns, 0));
    if (!tally->largest || group->lost_ns > tally->largest->lost_ns)
        tally->largest = group;
}

static void count_in(Tally *tally, uint32_t index, CkeDelay loss)
{
    const CkeOperation *operation = &tally->trace->operations[index];
    uint32_t name = tally->trace->shapes[operation->shape].name;
    CkeVictims *victims = &tally->victims;
    add_to_group(tally, index, name, loss);
    victims->operations++;
    victims->transfers += operation->kind != CKE_KIND_KERNEL;
    victims->waited_ns = cke_saturating_add(victims->waited_ns, loss.wait.waited_ns);
    if (!loss.wait.proven)
        tally->doubted_ns = cke_saturating_add(tally->doubted_ns, loss.wait.waited_ns);

    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(tally->places, GUINT_TO_POINTER(name)));
    if (!place) {
        place = g_array_set_size(tally->names, tally->names->len + 1)->len;
        g_hash_table_insert(tally->places, GUINT_TO_POINTER(name), GUINT_TO_POINTER(place));
    }
    CkeWaiters *waiters = &g_array_index(tally->names, CkeWaiters, place - 1);
    *waiters = (CkeWaiters){name, waiters->operations + 1,
                            cke_saturating_add(waiters->waited_ns, loss.wait.waited_ns)};
}

static int compare_waiters(const void *first, const void *second)
{
    const CkeWaiters *one = first;
    const CkeWaiters *other = second;
    if (one->waited_ns != other->waited_ns)
        return one->waited_ns < other->waited_ns ? 1 : -1;
    return one->name < other->name ? -1 : 1;
}

static void locate(const CkeStudy *study, CkeVictims *victims, CkeDelay loss)
{
    const CkeFacts *facts = study->facts;
    const CkeTrace *trace = facts->trace;
    const CkeOperation *operation = &trace->operations[victims->worst];
    const CkeWait *wait = &loss.wait;
    int64_t first_ns = cke_facts_first_ns(facts, victims->worst);
    int64_t from_ns = operation->start_ns - MIN(wait->waited_ns, operation->start_ns - first_ns);
    if (wait->blocker_kind == CKE_BLOCKER_OPERATION)
        from_ns = MIN(from_ns, trace->operations[wait->blocker].start_ns);
    else if (wait->blocker_kind == CKE_BLOCKER_CALL)
        from_ns = MIN(from_ns, MAX(trace->calls[wait->blocker].start_ns, first_ns));
    victims->worst_interval = (CkeInterval){from_ns, operation->end_ns};
    victims->worst_wait = *wait;

    victims->tracing_ns = (int64_t)cke_facts_tracing_ns(facts, victims->worst);
    victims->worst_is_sized = facts->runs[victims->worst].sized;
    victims->resource = facts->runs[victims->worst].resource;

    victims->call = cke_victims_call(operation, &loss);
    victims->awaited = cke_facts_awaited_operation(facts, victims->call);
    if (victims->call == CKE_NONE)
        return;
    CkeInterval gap = cke_facts_gap(facts, victims->call);
    bool in_gap = loss.lost_in != CKE_NONE && wait->blocker_kind == CKE_BLOCKER_NONE;
    victims->ranges = cke_ranges_around(trace, trace->calls[victims->call].thread,
                                        gap.end_ns - (in_gap ? cke_length_ns(gap) / 2 : 0));
}

/* Each operation has only one cause, so a cause in the ledger may have no operation. The ledger's
 * largest entry for it then stands in. */
static void count_from_ledger(const CkeStudy *study, const CkeFinding *finding, Tally *tally)
{
    CkeEntry entry = (finding->start_up ? study->start_up : study->ledger)->largest[finding->cause];
    if (!entry.ns || !cke_selection_has(study->steps->selection, entry.operation))
        return;
    /* A copy's delay counts for the call that waited for it. */
    uint32_t launch = study->facts->trace->operations[entry.operation].call;
    if (entry.call == CKE_NONE && launch != CKE_NONE &&
        study->facts->calls[launch].hold == finding->cause)
        entry.call = launch;
    bool by_call = entry.call != CKE_NONE && study->facts->calls[entry.call].gap != finding->cause;
    CkeWait wait = {entry.ns, by_call ? entry.call : CKE_NONE,
                    by_call ? CKE_BLOCKER_CALL : CKE_BLOCKER_NONE, finding->cause,
                    study->facts->waits[entry.operation].proven};
    count_in(tally, entry.operation, (CkeDelay){wait, entry.ns, entry.call});
}

CkeVictims cke_victims_find(const CkeStudy *study, const CkeFinding *finding)
{
    const CkeSteps *steps = study->steps;
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) names = g_array_new(FALSE, TRUE, sizeof(CkeWaiters));
    g_autoptr(GHashTable) groups = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    Tally tally = {
        .trace = study->facts->trace, .groups = groups, .places = places, .names = names};
    const CkeStep *which = finding->start_up ? &steps->start_up : steps->steady;
    for (const CkeStep *step = which; step < which + (finding->start_up ? 1 : steps->count);
         step++) {
        for (uint32_t i = step->begin; i < step->end; i++) {
            CkeDelay loss = cke_victims_delay(study, finding, steps->order[i]);
            if (loss.wait.cause == finding->cause &&
                cke_selection_has(steps->selection, steps->order[i]))
                count_in(&tally, steps->order[i], loss);
        }
    }
    if (!tally.victims.operations)
        count_from_ledger(study, finding, &tally);
    CkeVictims *victims = &tally.victims;
    if (!tally.largest)
        return *victims;

    victims->proven = tally.doubted_ns < MAX(victims->waited_ns * CKE_DOUBT_SHARE, 1) &&
                      finding->cause != CKE_CAUSE_UNEXPLAINED &&
                      !study->facts->devices[steps->device].inconsistent;
    g_array_sort(names, compare_waiters);
    victims->different_names = names->len;
    victims->name_count = MIN(names->len, CKE_FINDING_MOST_NAMES);
    memcpy(victims->names, names->data, victims->name_count * sizeof(CkeWaiters));
    victims->worst = tally.largest->worst;
    victims->several_blockers = tally.largest->worst_loss.wait.blocker_kind != CKE_BLOCKER_NONE &&
                                g_hash_table_size(groups) > 1;
    locate(study, victims, tally.largest->worst_loss);
    return *victims;
}

void cke_victims_clear(CkeVictims *victims)
{
    g_clear_pointer(&victims->ranges, g_array_unref);
}
