/* The stack that put each node into its graph, and the buffers that it was given there.
 *
 * Nodes go by CUPTI's ids, as in activity records. Those of an executable graph are clones, with
 * ids of their own. Nodes that were neither made nor run for half a million others are forgotten.
 * Safe from any thread. */
#pragma once

#include <stdint.h>

typedef struct {
    uint32_t stack;
    uint32_t accesses;
} CkeCudaNode;

/* All zeroes for one that is not known. */
CkeCudaNode cke_cuda_node_get(uint64_t id);
void cke_cuda_node_put(uint64_t id, CkeCudaNode node);

#define CKE_EVERY_GRAPH 0

/* The program changed the arguments of an executable graph, whose nodes have no accesses from now
 * on. */
void cke_cuda_nodes_distrust(uint32_t graph);
