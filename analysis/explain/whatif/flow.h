/* What the buffers say about the order of a stretch's operations.
 *
 * An operation is "known" when its buffers can be taken for all that it needs. Showing them is not
 * enough. A collective also waits for other ranks. A copy that no kernel is seen to use must reach
 * them in another way, as through a `__constant__` variable. And kernels may divide one buffer
 * among themselves by an index, which makes it look shared. */
#pragma once

#include "analysis/dependencies.h"
#include "analysis/explain/steps/steps.h"

typedef struct {
    GArray *dependencies; /* of CkeDataDependency: those that every fix must keep */
    GHashTable *known;    /* operations */
    /* Kernels that show only some buffers, but by those belong between their two neighbours. They
     * may move with them, though not without a doubt. */
    GHashTable *carried;
} CkeFlow;

CkeFlow cke_flow_find(const CkeFacts *facts, const CkeSteps *steps, CkeStep stretch);
void cke_flow_clear(CkeFlow *flow);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkeFlow, cke_flow_clear)

static inline bool cke_flow_knows(const CkeFlow *flow, uint32_t operation)
{
    return g_hash_table_contains(flow->known, GUINT_TO_POINTER(operation));
}

static inline bool cke_flow_lets_move(const CkeFlow *flow, uint32_t operation)
{
    return cke_flow_knows(flow, operation) ||
           g_hash_table_contains(flow->carried, GUINT_TO_POINTER(operation));
}
