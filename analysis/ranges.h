/* Which calls were made inside which NVTX ranges.
 *
 * A range holds the calls that start within it on its own thread. A range of a process's main
 * thread holds those of all its threads, because frameworks launch from helpers: PyTorch's backward
 * pass runs on another thread than the range around the training step. */
#pragma once

#include "schema/trace.h"

/* A new array, by index of call: whether a range with this name was open. */
bool *cke_ranges_calls_inside(const CkeTrace *trace, const char *name);

typedef struct {
    uint32_t *lists; /* by index of call: where its list starts in `ranges` */
    GArray *ranges;  /* lists of indices, each ending with CKE_NONE; calls share them */
} CkeOpenRanges;

/* The ranges around every call, one for each name. */
CkeOpenRanges cke_open_ranges_find(const CkeTrace *trace);
void cke_open_ranges_clear(CkeOpenRanges *open);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkeOpenRanges, cke_open_ranges_clear)

/* Ends with CKE_NONE, and is empty when `call` is. */
static inline const uint32_t *cke_open_ranges_at(const CkeOpenRanges *open, uint32_t call)
{
    return &g_array_index(open->ranges, uint32_t, call == CKE_NONE ? 0 : open->lists[call]);
}
