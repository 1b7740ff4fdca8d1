#include "analysis/ranks/reduce.h"

#include "analysis/cover.h"
#include "analysis/explain/facts/find.h"
#include "analysis/ranks/parts.h"
#include "analysis/ranks/spending.h"

/* A process's work on a device, which may be a rank. */
typedef struct {
    uint32_t process;
    uint32_t device;
    uint32_t operations;
    bool communicates;
    CkeMembership member;
} Unit;

static GArray *find_units(const CkeTrace *trace)
{
    GArray *units = g_array_new(FALSE, FALSE, sizeof(Unit));
    g_autofree uint32_t *latest = g_new0(uint32_t, trace->process_count); /* a unit, plus 1 */
    for (uint32_t i = 0; i < trace->operation_count; i++) {
        const CkeQueue *queue = &trace->queues[trace->operations[i].queue];
        uint32_t *known = &latest[queue->process];
        if (!*known || g_array_index(units, Unit, *known - 1).device != queue->device) {
            Unit unit = {queue->process, queue->device,
                         .member = trace->processes[queue->process].member};
            *known = g_array_append_val(units, unit)->len;
        }
        Unit *unit = &g_array_index(units, Unit, *known - 1);
        unit->operations++;
        unit->communicates |= cke_cover_kind_of(trace, i) == CKE_COVER_COMMUNICATION;
    }
    return units;
}

static bool share_rank(const Unit *one, const Unit *other)
{
    return one->member.has_rank && other->member.has_rank &&
           one->member.rank == other->member.rank && one->member.job == other->member.job;
}

/* By rank, and of those that claim one, the likeliest first. */
static int compare_units(const void *first, const void *second)
{
    const Unit *one = first;
    const Unit *other = second;
    const int64_t orders[] = {
        (int64_t)other->member.has_rank - one->member.has_rank,
        (int64_t)one->member.job - other->member.job,
        (int64_t)one->member.rank - other->member.rank,
        (int64_t)other->communicates - one->communicates,
        (int64_t)other->operations - one->operations,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(orders); i++) {
        if (orders[i])
            return orders[i] < 0 ? -1 : 1;
    }
    return 0;
}

/* A rank's helpers inherit its variables, and it may touch a second device: those are left out. If
 * several communicate under one number, as when a process drives several GPUs, it is not theirs. */
static GArray *choose_units(const CkeTrace *trace)
{
    g_autoptr(GArray) all = find_units(trace);
    g_array_sort(all, compare_units);
    const Unit *units = (const Unit *)all->data;
    bool some_are_ranks = false;
    for (guint i = 0; i < all->len; i++)
        some_are_ranks |= units[i].communicates || units[i].member.has_rank;

    GArray *chosen = g_array_new(FALSE, FALSE, sizeof(Unit));
    for (guint i = 0; i < all->len; i++) {
        Unit unit = units[i];
        bool follows = i > 0 && share_rank(&units[i - 1], &unit);
        bool has_rival =
            i + 1 < all->len && share_rank(&unit, &units[i + 1]) && units[i + 1].communicates;
        if (some_are_ranks && !unit.communicates && (follows || !unit.member.has_rank))
            continue;
        if (follows || has_rival)
            unit.member = (CkeMembership){.job = unit.member.job};
        g_array_append_val(chosen, unit);
    }
    return chosen;
}

static CkeRank *describe(const CkeSelection *selection, const Unit *unit)
{
    const CkeTrace *trace = selection->trace;
    const char *source = cke_trace_meta(trace, "source");
    const char *origin = cke_trace_meta(trace, "origin_unix_ns");
    CkeRank *rank = cke_rank_new(trace->path);
    rank->source = g_ref_string_new_intern(source ? source : "ckeprof");
    rank->member = unit->member;
    rank->process = unit->process;
    rank->pid = trace->processes[unit->process].pid;
    rank->device = trace->devices[unit->device].id;
    rank->base_ns = trace->operations[cke_selection_next(selection, unit->device, 0)].start_ns;
    if (!origin || !g_ascii_string_to_signed(origin, 10, -CKE_TIME_LIMIT_NS, CKE_TIME_LIMIT_NS,
                                             &rank->origin_ns, NULL))
        rank->origin_ns = CKE_UNKNOWN;
    rank->is_complete = trace->ended_cleanly && trace->lost == 0;
    rank->fingerprint = (uint64_t)rank->base_ns + (uint64_t)rank->pid * 31 + (uint64_t)rank->device;
    for (uint32_t i = 0; (i = cke_selection_next(selection, unit->device, i)) != CKE_NONE; i++)
        rank->fingerprint = rank->fingerprint * 31 + (uint64_t)trace->operations[i].end_ns;
    return rank;
}

GPtrArray *cke_ranks_of_trace(const CkeTrace *trace, bool *step_names)
{
    GPtrArray *ranks = cke_ranks_new();
    g_autoptr(GArray) units = choose_units(trace);
    g_autoptr(CkeFacts) facts = cke_facts_find(trace, (CkeProgress){0});
    g_autofree bool *chosen = g_new0(bool, trace->operation_count);
    CkeSelection selection = {trace, CKE_ALL_TIME, chosen};
    selection.step_names = step_names;
    for (guint i = 0; i < units->len; i++) {
        const Unit *unit = &g_array_index(units, Unit, i);
        const CkeDevice *device = &trace->devices[unit->device];
        for (uint32_t j = 0; j < device->operation_count; j++) {
            uint32_t queue = trace->operations[device->first_operation + j].queue;
            chosen[device->first_operation + j] = trace->queues[queue].process == unit->process;
        }
        CkeRank *rank = describe(&selection, unit);
        g_autoptr(CkeSteps) steps = cke_steps_find(facts, &selection, unit->device);
        cke_spending_measure(rank, steps, unit->process);
        cke_parts_find(rank, steps, unit->process);
        g_ptr_array_add(ranks, rank);
    }
    return ranks;
}
