/* Which memory each buffer stands for.
 *
 * Allocations are cut into cells wherever a buffer begins or ends, so that two accesses overlap
 * exactly when their runs of cells do.
 *
 * A bare pointer does not say how far it reaches. It is taken to reach to the next place in its
 * allocation that any kernel is pointed to, which tells apart the slices of an array and the
 * tensors of a pool. It reaches further over a place that would otherwise make no sense: a reader
 * covers slices that are written and never read, and a writer those that are read and never
 * written. */
#pragma once

#include "schema/trace.h"

/* Half-open, and never empty. */
typedef struct {
    uint32_t begin;
    uint32_t end;
} CkeCells;

typedef struct {
    CkeCells cells;
    int64_t bytes;
} CkeFootprint;

typedef struct {
    const CkeTrace *trace;
    CkeFootprint (*of_buffers)[2]; /* when it is read, and when it may be written */
    uint32_t cell_count;
} CkeFootprints;

/* It borrows the trace, which must have been loaded with CKE_LOAD_HOST. */
CkeFootprints *cke_footprints_new(const CkeTrace *trace);
void cke_footprints_free(CkeFootprints *footprints);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkeFootprints, cke_footprints_free)

/* Two operations show memory in common that one of them may write. */
bool cke_footprints_conflict(const CkeFootprints *footprints, uint32_t first, uint32_t second);

static inline bool cke_access_may_write(CkeAccess access)
{
    return access.mode != CKE_ACCESS_READ;
}

static inline CkeFootprint cke_footprint_of(const CkeFootprints *footprints, CkeAccess access)
{
    return footprints->of_buffers[access.buffer][cke_access_may_write(access)];
}

/* It has a buffer, and none of its arguments went unseen. */
static inline bool cke_shows_buffers(const CkeTrace *trace, const CkeOperation *operation)
{
    CkeAccessSet set = cke_operation_accesses(trace, operation);
    return set.count > 0 && !(set.flags & CKE_ACCESSES_PARTIAL);
}

/* Both operations show their buffers, and those do not conflict. */
static inline bool cke_footprints_are_apart(const CkeFootprints *footprints, uint32_t first,
                                            uint32_t second)
{
    const CkeTrace *trace = footprints->trace;
    return cke_shows_buffers(trace, &trace->operations[first]) &&
           cke_shows_buffers(trace, &trace->operations[second]) &&
           !cke_footprints_conflict(footprints, first, second);
}
