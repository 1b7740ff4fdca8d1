#include "analysis/explain/exposed.h"

#include "analysis/cover.h"
#include "schema/sort.h"

enum {
    MOST_COPIES_PASSED = 64,
};

/* A compute kernel, in the order of starts. */
typedef struct {
    int64_t start_ns;
    uint32_t operation;
    uint32_t first_launched; /* the operation, of this one and all later ones */
} Upcoming;

typedef struct {
    const CkeFacts *facts;
    const CkeCover *communication;
    const CkeIntervals *held;
    size_t near; /* in `held` */
    int64_t slack_ns;
    int64_t longest_ns[CKE_EXPOSED_COUNT];
    CkeExposed found;
} Finder;

/* Whatever the selection: a kernel after its window was launched all the same. */
static GArray *list_upcoming(const CkeFacts *facts, uint32_t device)
{
    GArray *list = g_array_new(FALSE, FALSE, sizeof(Upcoming));
    CkeSelection all = cke_selection_all(facts->trace);
    for (uint32_t i = 0; (i = cke_selection_next(&all, device, i)) != CKE_NONE; i++) {
        Upcoming kernel = {facts->trace->operations[i].start_ns, i, i};
        if (cke_cover_kind_of(facts->trace, i) == CKE_COVER_COMPUTE)
            g_array_append_val(list, kernel);
    }
    Upcoming *kernels = (Upcoming *)list->data;
    for (guint i = list->len; i-- > 1;) {
        int64_t later_ns = facts->runs[kernels[i].first_launched].issue_ns;
        if (later_ns != CKE_LONG_AGO_NS &&
            later_ns < facts->runs[kernels[i - 1].operation].issue_ns)
            kernels[i - 1].first_launched = kernels[i].first_launched;
    }
    return list;
}

/* When a thread of one of the device's processes was waiting for the GPU. */
static CkeIntervals *find_holds(const CkeFacts *facts, uint32_t device)
{
    const CkeTrace *trace = facts->trace;
    g_autofree bool *uses = g_new0(bool, trace->process_count);
    for (uint32_t i = 0; i < trace->queue_count; i++)
        uses[trace->queues[i].process] |= trace->queues[i].device == device;
    CkeIntervals *held = cke_intervals_new(1);
    for (uint32_t i = 0; i < trace->call_count; i++) {
        const CkeCall *call = &trace->calls[i];
        bool waits = call->role == CKE_ROLE_WAIT || call->role == CKE_ROLE_BLOCKING_COPY ||
                     facts->calls[i].free_ns > facts->calls[i].start_ns;
        if (waits && uses[trace->threads[call->thread].process])
            cke_intervals_add(held, 0, (CkeInterval){call->start_ns, call->end_ns}, 0);
    }
    return held;
}

/* A kernel that follows copies waited for whatever they did. */
static uint32_t pass_copies(const CkeFacts *facts, uint32_t index, CkeInterval gap)
{
    for (int hops = 0; hops < MOST_COPIES_PASSED; hops++) {
        const CkeWait *wait = &facts->waits[index];
        if (wait->blocker_kind != CKE_BLOCKER_OPERATION ||
            cke_cover_kind_of(facts->trace, wait->blocker) != CKE_COVER_TRANSFERS ||
            facts->trace->operations[wait->blocker].start_ns < gap.end_ns)
            break;
        index = wait->blocker;
    }
    return index;
}

/* Why a kernel that had been launched did not run. */
static CkeExposedReason reason_of(const Finder *finder, uint32_t index, CkeInterval gap)
{
    const CkeFacts *facts = finder->facts;
    const CkeWait *wait = &facts->waits[index];
    if (wait->cause == CKE_CAUSE_DEVICE_FULL || wait->cause == CKE_CAUSE_KERNEL_LIMIT)
        return CKE_EXPOSED_NO_ROOM;
    if (wait->cause == CKE_CAUSE_HARDWARE_QUEUE || wait->cause == CKE_CAUSE_OTHER_PROCESS)
        return CKE_EXPOSED_OTHER;
    if (wait->blocker_kind == CKE_BLOCKER_OPERATION &&
        cke_cover_kind_of(facts->trace, wait->blocker) == CKE_COVER_COMMUNICATION)
        return CKE_EXPOSED_WAITED;
    /* Profiles often lack the events between streams, but show it starting as a collective ends. */
    int64_t start_ns = facts->trace->operations[index].start_ns;
    int64_t prompt_ns = (int64_t)(CKE_GPU_PROMPT_SHARE * (double)cke_length_ns(gap));
    CkeInterval just_before = {start_ns - MAX(finder->slack_ns, prompt_ns), start_ns + 1};
    int64_t covered_ns = cke_cover_ns(finder->communication, just_before);
    bool follows = covered_ns > 0 && covered_ns < cke_length_ns(just_before);
    return follows && facts->runs[index].issue_ns != CKE_LONG_AGO_NS ? CKE_EXPOSED_WAITED
                                                                     : CKE_EXPOSED_OTHER;
}

static void charge(Finder *finder, CkeExposedReason reason, CkeInterval time, uint32_t next)
{
    int64_t ns = cke_length_ns(time);
    finder->found.exposed_ns += ns;
    finder->found.reasons_ns[reason] += ns;
    if (ns > finder->longest_ns[reason]) {
        finder->longest_ns[reason] = ns;
        finder->found.examples[reason] = next;
    }
    if (reason == CKE_EXPOSED_NOT_LAUNCHED)
        finder->found.host_held_ns +=
            cke_intervals_within(finder->held, 0, time, &finder->near).covered_ns;
}

static void charge_gap(Finder *finder, const GArray *upcoming, CkeInterval gap)
{
    size_t begun =
        cke_sort_count_below(upcoming->data, upcoming->len, sizeof(Upcoming), gap.end_ns);
    if (begun == upcoming->len) {
        charge(finder, CKE_EXPOSED_NOT_LAUNCHED, gap, CKE_NONE);
        return;
    }
    uint32_t first = g_array_index(upcoming, Upcoming, begun).first_launched;
    int64_t launched_ns = CLAMP(finder->facts->runs[first].issue_ns, gap.start_ns, gap.end_ns);
    charge(finder, CKE_EXPOSED_NOT_LAUNCHED, (CkeInterval){gap.start_ns, launched_ns}, first);
    if (launched_ns < gap.end_ns)
        charge(finder, reason_of(finder, pass_copies(finder->facts, first, gap), gap),
               (CkeInterval){launched_ns, gap.end_ns}, first);
}

static void find_slowed(Finder *finder, const CkeSelection *selection, uint32_t device)
{
    const CkeFacts *facts = finder->facts;
    CkeExposed *found = &finder->found;
    for (uint32_t i = 0; (i = cke_selection_next(selection, device, i)) != CKE_NONE; i++) {
        CkeInterval time = cke_selection_clip(selection, i);
        float slowed_ns = facts->runs[i].slowed_ns;
        if (!(slowed_ns > 0) ||
            cke_cover_ns(finder->communication, time) <= cke_length_ns(time) / 2)
            continue;
        found->slowed++;
        found->slowed_ns = cke_saturating_add(found->slowed_ns, cke_saturating_round(slowed_ns));
        if (found->most_slowed == CKE_NONE || slowed_ns > facts->runs[found->most_slowed].slowed_ns)
            found->most_slowed = i;
    }
}

CkeExposed cke_exposed_find(const CkeFacts *facts, const CkeSelection *selection, uint32_t device)
{
    g_autoptr(CkeCover) communication = cke_cover_new(selection, device, CKE_COVER_COMMUNICATION);
    Finder finder = {facts, communication, .slack_ns = facts->devices[device].slack_ns};
    finder.found = (CkeExposed){.communication_ns = cke_cover_ns(communication, CKE_ALL_TIME),
                                .examples = {CKE_NONE, CKE_NONE, CKE_NONE, CKE_NONE},
                                .most_slowed = CKE_NONE};
    if (finder.found.communication_ns == 0)
        return finder.found;
    CkeSelection unfiltered = {selection->trace, selection->window};
    g_autoptr(CkeCover) compute = cke_cover_new(&unfiltered, device, CKE_COVER_COMPUTE);
    g_autoptr(GArray) upcoming = list_upcoming(facts, device);
    g_autoptr(CkeIntervals) held = find_holds(facts, device);
    finder.held = held;
    for (CkeInterval piece, rest = CKE_ALL_TIME; cke_cover_next(communication, &rest, &piece);) {
        for (CkeInterval gap; cke_cover_next_gap(compute, &piece, &gap);)
            charge_gap(&finder, upcoming, gap);
    }
    find_slowed(&finder, selection, device);
    return finder.found;
}
