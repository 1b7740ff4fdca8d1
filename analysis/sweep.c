#include "analysis/sweep.h"

CkeSweep cke_sweep_begin(const CkeSelection *selection, uint32_t device)
{
    CkeSweep sweep = {.selection = *selection,
                      .device = device,
                      .upcoming = cke_selection_next(selection, device, 0)};
    if (sweep.upcoming != CKE_NONE)
        sweep.time_ns = cke_selection_clip(selection, sweep.upcoming).start_ns;
    return sweep;
}

void cke_sweep_clear(CkeSweep *sweep)
{
    g_clear_pointer(&sweep->running, g_free);
}

static void push(CkeSweep *sweep, CkeRunning item)
{
    if (sweep->running_count == sweep->capacity) {
        sweep->capacity = MAX(2 * sweep->capacity, 64);
        sweep->running = g_renew(CkeRunning, sweep->running, sweep->capacity);
    }
    CkeRunning *heap = sweep->running;
    size_t at = sweep->running_count++;
    for (; at > 0 && heap[(at - 1) / 2].end_ns > item.end_ns; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = item;
}

static CkeRunning pop(CkeSweep *sweep)
{
    CkeRunning *heap = sweep->running;
    CkeRunning earliest = heap[0];
    size_t count = --sweep->running_count;
    size_t at = 0;
    for (size_t child = 1; child < count; child = 2 * at + 1) {
        child += child + 1 < count && heap[child + 1].end_ns < heap[child].end_ns;
        if (heap[count].end_ns <= heap[child].end_ns)
            break;
        heap[at] = heap[child];
        at = child;
    }
    heap[at] = heap[count];
    return earliest;
}

bool cke_sweep_next(CkeSweep *sweep, CkeEdge *edge)
{
    CkeInterval upcoming = {INT64_MAX, INT64_MAX};
    if (sweep->upcoming != CKE_NONE)
        upcoming = cke_selection_clip(&sweep->selection, sweep->upcoming);

    if (sweep->running_count > 0 && sweep->running[0].end_ns <= upcoming.start_ns) {
        CkeRunning ended = pop(sweep);
        *edge = (CkeEdge){.time_ns = ended.end_ns, .operation = ended.operation};
    } else if (sweep->upcoming != CKE_NONE) {
        push(sweep, (CkeRunning){upcoming.end_ns, sweep->upcoming});
        *edge =
            (CkeEdge){.time_ns = upcoming.start_ns, .operation = sweep->upcoming, .starts = true};
        sweep->upcoming = cke_selection_next(&sweep->selection, sweep->device, sweep->upcoming + 1);
    } else {
        return false;
    }
    edge->elapsed_ns = edge->time_ns - sweep->time_ns;
    sweep->time_ns = edge->time_ns;
    return true;
}
