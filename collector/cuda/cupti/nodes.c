#include "collector/cuda/cupti/nodes.h"

#include "collector/support/map.h"

#include <stdlib.h>

#define GENERATION (1 << 19)

/* A node's id has its graph's in the upper half. No graph has so many nodes as this key says. */
#define DISTRUST_KEY(graph) ((uint64_t)(graph) << 32 | UINT32_MAX)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* A value is the stack above the accesses, plus one. Whatever is used moves to the young ones. */
static CkeMap young;
static CkeMap old;
static bool distrusts_all;

static void put(uint64_t key, uint64_t value)
{
    if (young.count >= GENERATION) {
        free(old.slots);
        old = young;
        young = (CkeMap){0};
    }
    cke_map_put(&young, CKE_NUMBER_KEY(key), (void *)(uintptr_t)(value + 1));
}

static uint64_t get(uint64_t key)
{
    uint64_t stored = (uintptr_t)cke_map_get(&young, CKE_NUMBER_KEY(key));
    if (!stored && (stored = (uintptr_t)cke_map_get(&old, CKE_NUMBER_KEY(key))))
        put(key, stored - 1);
    return stored ? stored - 1 : 0;
}

CkeCudaNode cke_cuda_node_get(uint64_t id)
{
    pthread_mutex_lock(&lock);
    uint64_t value = get(id);
    bool is_stale = distrusts_all || get(DISTRUST_KEY(id >> 32));
    pthread_mutex_unlock(&lock);
    return (CkeCudaNode){(uint32_t)(value >> 32), is_stale ? 0 : (uint32_t)value};
}

void cke_cuda_node_put(uint64_t id, CkeCudaNode node)
{
    pthread_mutex_lock(&lock);
    put(id, (uint64_t)node.stack << 32 | node.accesses);
    pthread_mutex_unlock(&lock);
}

void cke_cuda_nodes_distrust(uint32_t graph)
{
    pthread_mutex_lock(&lock);
    if (graph == CKE_EVERY_GRAPH)
        distrusts_all = true;
    else
        put(DISTRUST_KEY(graph), 1);
    pthread_mutex_unlock(&lock);
}
