/* The starts and ends of one device's selected operations, in the order of time.
 *
 * Intervals are half-open: at one moment, ends come before starts. An operation without duration
 * ends right after it starts. Memory grows only with the number of operations that run at once. */
#pragma once

#include "analysis/selection.h"
#include "schema/captures.h"

typedef struct {
    int64_t time_ns;    /* clipped to the window */
    int64_t elapsed_ns; /* since the edge before; 0 for the first, and after a break */
    uint32_t operation; /* an index */
    uint32_t slot;      /* below `capacity`, and the operation's alone from its start to its end */
    bool starts;
    uint32_t breaks; /* how many of the device's are over */
} CkeEdge;

typedef struct {
    int64_t end_ns;
    uint32_t operation;
    uint32_t slot;
} CkeRunning;

typedef struct {
    CkeSelection selection;
    uint32_t device;
    uint32_t upcoming;
    CkeInterval upcoming_interval;
    int64_t time_ns;
    CkeBreaks breaks;
    uint32_t breaks_passed;
    CkeRunning *running; /* a heap, the earliest end first; the free slots lie behind it */
    size_t running_count;
    size_t capacity;
} CkeSweep;

/* `device` is an index. */
CkeSweep cke_sweep_begin(const CkeSelection *selection, uint32_t device);
bool cke_sweep_next(CkeSweep *sweep, CkeEdge *edge);
void cke_sweep_clear(CkeSweep *sweep);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkeSweep, cke_sweep_clear)
