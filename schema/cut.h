/* The part of a trace that is worth passing on, for cke_trace_write_cut(). What hangs on an
 * operation or a call, such as its blocks, stack or waits, is kept with it. */
#pragma once

#include "schema/trace.h"

typedef struct {
    const CkeTrace *trace;
    /* By index: whether it is kept. */
    bool *operations;
    bool *calls;
    bool *ranges;
    CkeInterval time; /* from the first kept call or operation to the last */
    int64_t left_out; /* operations that ran between the kept ones, on their devices */
} CkeCut;

static inline void cke_cut_clear(CkeCut *cut)
{
    g_free(cut->operations);
    g_free(cut->calls);
    g_free(cut->ranges);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkeCut, cke_cut_clear)

/* A NULL cut keeps everything. */

static inline bool cke_cut_has_operation(const CkeCut *cut, uint32_t operation)
{
    return !cut || cut->operations[operation];
}

static inline bool cke_cut_has_call(const CkeCut *cut, uint32_t call)
{
    return !cut || cut->calls[call];
}

static inline bool cke_cut_has_range(const CkeCut *cut, uint32_t range)
{
    return !cut || cut->ranges[range];
}

static inline bool cke_cut_touches(const CkeCut *cut, int64_t start_ns, int64_t end_ns)
{
    return !cut || (start_ns <= cut->time.end_ns && end_ns >= cut->time.start_ns);
}
