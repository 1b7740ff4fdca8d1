#include "analysis/sweep.h"

#include "schema/heap.h"

/* The processor's own prefetching stops at the end of each page. */
#define PREFETCHED 32

static inline void look_ahead(CkeSweep *sweep, uint32_t from)
{
    const CkeTrace *trace = sweep->selection.trace;
    if (from + PREFETCHED < trace->operation_count)
        __builtin_prefetch(&trace->operations[from + PREFETCHED]);
    sweep->upcoming = cke_selection_next(&sweep->selection, sweep->device, from);
    sweep->upcoming_interval = sweep->upcoming == CKE_NONE
                                   ? (CkeInterval){INT64_MAX, INT64_MAX}
                                   : cke_selection_clip(&sweep->selection, sweep->upcoming);
}

CkeSweep cke_sweep_begin(const CkeSelection *selection, uint32_t device)
{
    CkeSweep sweep = {.selection = *selection,
                      .device = device,
                      .breaks = cke_breaks_of(selection->trace, device)};
    look_ahead(&sweep, 0);
    if (sweep.upcoming != CKE_NONE)
        sweep.time_ns = sweep.upcoming_interval.start_ns;
    return sweep;
}

void cke_sweep_clear(CkeSweep *sweep)
{
    g_clear_pointer(&sweep->running, g_free);
}

static void grow(CkeSweep *sweep)
{
    sweep->capacity = MAX(2 * sweep->capacity, 16);
    sweep->running = g_renew(CkeRunning, sweep->running, sweep->capacity);
    for (size_t i = sweep->running_count; i < sweep->capacity; i++)
        sweep->running[i] = (CkeRunning){.slot = (uint32_t)i};
}

static inline bool ends_earlier(CkeRunning first, CkeRunning second)
{
    return first.end_ns < second.end_ns;
}

CKE_DEFINE_HEAP(running, CkeRunning, ends_earlier)

/* Returns its slot. */
static uint32_t push(CkeSweep *sweep, uint32_t operation, int64_t end_ns)
{
    if (sweep->running_count == sweep->capacity)
        grow(sweep);
    uint32_t slot = sweep->running[sweep->running_count].slot;
    running_insert(sweep->running, sweep->running_count++, (CkeRunning){end_ns, operation, slot});
    return slot;
}

static CkeRunning pop(CkeSweep *sweep)
{
    CkeRunning earliest = running_remove(sweep->running, sweep->running_count--);
    sweep->running[sweep->running_count] = earliest;
    return earliest;
}

static inline void pass_breaks(CkeSweep *sweep, int64_t time_ns)
{
    while (sweep->breaks_passed < sweep->breaks.count &&
           sweep->breaks.items[sweep->breaks_passed].end_ns <= time_ns) {
        sweep->breaks_passed++;
        sweep->time_ns = time_ns;
    }
}

bool cke_sweep_next(CkeSweep *sweep, CkeEdge *edge)
{
    CkeInterval upcoming = sweep->upcoming_interval;
    if (sweep->running_count > 0 && sweep->running[0].end_ns <= upcoming.start_ns) {
        CkeRunning ended = pop(sweep);
        *edge = (CkeEdge){ended.end_ns, ended.end_ns - sweep->time_ns, ended.operation, ended.slot,
                          false};
    } else if (sweep->upcoming != CKE_NONE) {
        pass_breaks(sweep, upcoming.start_ns);
        uint32_t slot = push(sweep, sweep->upcoming, upcoming.end_ns);
        *edge = (CkeEdge){upcoming.start_ns, upcoming.start_ns - sweep->time_ns, sweep->upcoming,
                          slot, true};
        look_ahead(sweep, sweep->upcoming + 1);
    } else {
        return false;
    }
    edge->breaks = sweep->breaks_passed;
    sweep->time_ns = edge->time_ns;
    return true;
}
