#include "analysis/explain/advice/sites.h"

#include "analysis/explain/advice/lines.h"
#include "analysis/explain/advice/victims.h"
#include "schema/sort.h"

#include <string.h>

/* A kernel that is launched this often is in a loop. */
#define FEWEST_REPEATS 3

#define MOST_QUERIES 16

typedef struct {
    uint32_t cause;
    uint32_t site;
    uint32_t detail; /* the site before the gap or, without a site, the call's name */
} Key;

typedef struct {
    Key key;
    uint32_t place; /* in the array of sites */
    int64_t worst_ns;
} Group;

typedef struct {
    const CkeStudy *study;
    CkeFinding one; /* the finding, for one of its causes at a time */
    CkeCauses causes;
    GHashTable *groups;
    GArray *sites;
    uint32_t inner; /* CKE_NONE, or the site whose waits are sorted by their callers */
} Search;

static guint hash_key(const void *data)
{
    const Key *key = data;
    return (key->site * 1021 + key->detail) * 31 + key->cause;
}

static gboolean same_key(const void *first, const void *second)
{
    return memcmp(first, second, sizeof(Key)) == 0;
}

static void add(Search *search, CkeSite one)
{
    const CkeTrace *trace = search->study->facts->trace;
    if (search->inner != CKE_NONE) {
        if (!one.holds || cke_site_frame(trace, &one) != search->inner)
            return;
        one.stack = cke_stack_of_caller(trace, cke_site_stack(trace, &one));
        if (one.stack == CKE_NO_STACK)
            return;
    }
    Key key = {one.cause, cke_site_frame(trace, &one), cke_call_site(trace, one.after)};
    if (key.site == CKE_NONE && one.call != CKE_NONE)
        key.detail = trace->calls[one.call].name;
    Group *group = g_hash_table_lookup(search->groups, &key);
    if (!group) {
        group = g_memdup2(&(Group){key, search->sites->len, one.ns}, sizeof *group);
        g_hash_table_add(search->groups, group);
        g_array_append_val(search->sites, one);
        return;
    }
    CkeSite *site = &g_array_index(search->sites, CkeSite, group->place);
    if (one.ns > group->worst_ns) {
        group->worst_ns = one.ns;
        site->call = one.call;
        site->after = one.after;
        site->stack = one.stack;
        site->queue = one.queue;
    }
    site->count += one.count;
    site->ns = cke_saturating_add(site->ns, one.ns);
    site->closing &= one.closing;
}

/* The thread's previous call, past a few queries without a stack. */
static uint32_t placed_before(const CkeFacts *facts, uint32_t call)
{
    uint32_t before = facts->calls[call].previous;
    for (int passed = 0; facts->trace->stack_count && passed < MOST_QUERIES && before != CKE_NONE &&
                         cke_call_is_unplaced_query(&facts->trace->calls[before]);
         passed++)
        before = facts->calls[before].previous;
    return before;
}

/* The default stream is fixed at the launch that uses it, not at those that wait for it. */
static CkeSite site_of(const CkeFacts *facts, uint32_t index, const CkeDelay *delay)
{
    const CkeOperation *operations = facts->trace->operations;
    const CkeWait *wait = &delay->wait;
    CkeSite site = {.cause = wait->cause,
                    .call = cke_victims_call(&operations[index], delay),
                    .after = CKE_NONE,
                    .count = 1,
                    .ns = delay->lost_ns,
                    .predicted_ns = CKE_UNKNOWN,
                    .queue = operations[index].queue};
    if (wait->cause == CKE_CAUSE_DEFAULT_STREAM && wait->blocker_kind == CKE_BLOCKER_OPERATION &&
        facts->trace->queues[operations[wait->blocker].queue].flags & CKE_QUEUE_DEFAULT)
        site.call = operations[wait->blocker].call;
    if (delay->lost_in != CKE_NONE && wait->blocker_kind == CKE_BLOCKER_NONE)
        site.after = placed_before(facts, site.call);
    if (site.call != CKE_NONE && facts->trace->stack_count)
        site.call = facts->calls[site.call].placed;
    bool within_graph =
        wait->blocker_kind == CKE_BLOCKER_OPERATION
            ? operations[wait->blocker].call == site.call
            : wait->cause == CKE_CAUSE_PAGE_FAULTS || wait->cause == CKE_CAUSE_CONTENTION;
    if (within_graph && site.call == operations[index].call &&
        cke_operation_captured_site(facts->trace, &operations[index]) != CKE_NONE)
        site.stack = cke_operation_captured_stack(facts->trace, &operations[index]);
    return site;
}

static void add_operation(Search *search, uint32_t index, CkeCause cause)
{
    const CkeFacts *facts = search->study->facts;
    search->one.cause = cause;
    CkeDelay delay = cke_victims_delay(search->study, &search->one, index);
    /* add_holds() has the calls that waited. */
    bool by_hold = delay.wait.blocker_kind == CKE_BLOCKER_CALL &&
                   facts->calls[delay.wait.blocker].hold == cause;
    if (delay.wait.cause == cause && !by_hold)
        add(search, site_of(facts, index, &delay));
}

/* When the host was in the step: during its range, or else from its first launch to that of the
 * next step. The last step ends with its last launch, because a wait after it is the program's
 * final one. */
static CkeInterval host_time(const CkeStudy *study, const CkeStep *step, bool has_next)
{
    const CkeTrace *trace = study->facts->trace;
    if (step->range)
        return (CkeInterval){step->range->start_ns, step->range->end_ns};
    CkeInterval time = {INT64_MAX, INT64_MIN};
    for (uint32_t i = step->begin; i < step->end + has_next; i++) {
        uint32_t call = trace->operations[study->steps->order[i]].call;
        if (call != CKE_NONE) {
            time.start_ns = MIN(time.start_ns, trace->calls[call].start_ns);
            time.end_ns = MAX(time.end_ns, trace->calls[call].start_ns + (i < step->end));
        }
    }
    return time;
}

static bool is_about_device(const CkeStudy *study, uint32_t call, const bool *processes)
{
    const CkeFacts *facts = study->facts;
    uint32_t last = cke_facts_awaited_operation(facts, call);
    if (last != CKE_NONE)
        return cke_facts_device_of(facts, last) == study->steps->device;
    return processes[facts->trace->threads[facts->trace->calls[call].thread].process];
}

/* A new array: each thread's last launch, or CKE_NONE for a thread that only waits. A wait after it
 * ends the thread's work, though other threads may still be in their loops. */
static uint32_t *find_last_launches(const CkeStudy *study)
{
    const CkeTrace *trace = study->facts->trace;
    uint32_t *last = g_new(uint32_t, trace->thread_count);
    memset(last, 0xff, trace->thread_count * sizeof *last);
    for (uint32_t call = 0; call < trace->call_count; call++) {
        if (study->facts->calls[call].launches)
            last[trace->calls[call].thread] = call;
    }
    return last;
}

/* A wait that is the second half of the copy before it is no instance of its own. */
static bool ends_copy(const CkeFacts *facts, uint32_t call)
{
    const CkeCallFacts *known = &facts->calls[call];
    return facts->trace->calls[call].role == CKE_ROLE_WAIT && known->previous != CKE_NONE &&
           facts->calls[known->previous].launches &&
           facts->calls[known->previous].hold == known->hold;
}

/* A wait counts even if it found the work done: it would wait once an earlier one is gone. */
static void add_holds(Search *search, const CkeStep *steps, uint32_t count)
{
    const CkeStudy *study = search->study;
    const CkeTrace *trace = study->facts->trace;
    g_autofree bool *processes = g_new0(bool, trace->process_count);
    for (uint32_t i = 0; i < trace->queue_count; i++)
        processes[trace->queues[i].process] |= trace->queues[i].device == study->steps->device;
    g_autofree uint32_t *last_launches = find_last_launches(study);
    size_t call = 0;
    for (uint32_t i = 0; i < count; i++) {
        CkeInterval time =
            host_time(study, &steps[i], i + 1 < count && steps[i + 1].begin == steps[i].end);
        call += cke_sort_count_below(trace->calls + call, trace->call_count - call, sizeof(CkeCall),
                                     time.start_ns);
        for (; call < trace->call_count && trace->calls[call].start_ns < time.end_ns; call++) {
            const CkeCallFacts *known = &study->facts->calls[call];
            bool is_final = !steps[i].range && call > last_launches[trace->calls[call].thread];
            if (search->causes & CKE_CAUSE_BIT(known->hold) && !is_final &&
                is_about_device(study, call, processes))
                add(search, (CkeSite){known->hold, call, CKE_NONE, !ends_copy(study->facts, call),
                                      trace->calls[call].end_ns - known->start_ns, true,
                                      cke_steps_is_closing(study->steps, call), CKE_UNKNOWN});
        }
    }
}

static int longest_first(const void *first, const void *second)
{
    const CkeSite *one = first;
    const CkeSite *other = second;
    return (one->ns < other->ns) - (one->ns > other->ns);
}

static GArray *find_in(const CkeStudy *study, const CkeFinding *finding, const CkeStep *which,
                       uint32_t count, uint32_t inner)
{
    const CkeSteps *steps = study->steps;
    g_autoptr(GHashTable) groups = g_hash_table_new_full(hash_key, same_key, g_free, NULL);
    Search search = {study,
                     {.across_steps = finding->across_steps, .data = finding->data},
                     CKE_CAUSE_BIT(finding->cause) | finding->with,
                     groups,
                     g_array_new(FALSE, FALSE, sizeof(CkeSite)),
                     inner};
    if (study->facts->trace->call_count > 0)
        add_holds(&search, which, count);
    /* Only waits have callers. */
    CkeCauses of_operations = inner == CKE_NONE ? search.causes : 0;
    for (int cause = -1; (cause = g_bit_nth_lsf(of_operations, cause)) >= 0;) {
        for (const CkeStep *step = which; step < which + count; step++) {
            for (uint32_t i = step->begin; i < step->end; i++) {
                if (cke_selection_has(steps->selection, steps->order[i]))
                    add_operation(&search, steps->order[i], cause);
            }
        }
    }
    /* Each operation has only one cause, so the ledger may be all that knows of this one. */
    const CkeVictims *victims = &finding->victims;
    if (search.sites->len == 0 && victims->operations > 0) {
        CkeDelay delay = {victims->worst_wait, victims->waited_ns, victims->call};
        add(&search, site_of(study->facts, victims->worst, &delay));
    }
    g_array_sort(search.sites, longest_first);
    return search.sites;
}

GArray *cke_sites_find(const CkeStudy *study, const CkeFinding *finding)
{
    const CkeSteps *steps = study->steps;
    return finding->start_up ? find_in(study, finding, &steps->start_up, 1, CKE_NONE)
                             : find_in(study, finding, steps->steady, steps->count, CKE_NONE);
}

GArray *cke_sites_find_callers(const CkeStudy *study, const CkeFinding *finding, uint32_t site)
{
    return find_in(study, finding, study->steps->steady, study->steps->count, site);
}

/* From the first time that such a kernel comes again to its last launch; without one, all. */
static CkeStep find_repeats(const CkeStudy *study)
{
    const CkeTrace *trace = study->facts->trace;
    const CkeSteps *steps = study->steps;
    g_autofree uint32_t *counts = g_new0(uint32_t, trace->string_count);
    g_autofree uint32_t *seconds = g_new(uint32_t, trace->string_count);
    CkeStep loop = {.begin = steps->whole.end};
    for (uint32_t i = steps->whole.begin; i < steps->whole.end; i++) {
        const CkeShape *shape = &trace->shapes[trace->operations[steps->order[i]].shape];
        if (shape->kind != CKE_KIND_KERNEL || !cke_selection_has(steps->selection, steps->order[i]))
            continue;
        if (++counts[shape->name] == 2)
            seconds[shape->name] = i;
        if (counts[shape->name] >= FEWEST_REPEATS)
            loop = (CkeStep){.begin = MIN(loop.begin, seconds[shape->name]), .end = i + 1};
    }
    return loop.end ? loop : steps->whole;
}

GArray *cke_sites_in_loop(const CkeStudy *study, CkeCauses causes)
{
    CkeFinding any = {.with = causes};
    bool has_steps = study->steps->source != CKE_STEPS_NONE && !study->steps->is_doubtful;
    CkeStep loop = has_steps ? (CkeStep){0} : find_repeats(study);
    GArray *sites =
        has_steps ? cke_sites_find(study, &any) : find_in(study, &any, &loop, 1, CKE_NONE);
    for (guint i = 0; i < sites->len; i++)
        cke_lines_show_wait(study->facts->trace, &g_array_index(sites, CkeSite, i));
    return sites;
}
