#include "collector/cuda/registry.h"

#include <search.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static int compare_handles(const void *first, const void *second)
{
    uintptr_t first_handle = 0;
    uintptr_t second_handle = 0;
    memcpy(&first_handle, first, sizeof first_handle);
    memcpy(&second_handle, second, sizeof second_handle);
    return (first_handle > second_handle) - (first_handle < second_handle);
}

static void *record_of(void **node)
{
    return node ? *node : NULL;
}

void *cke_registry_find(CkeRegistry *registry, const void *handle)
{
    pthread_mutex_lock(&registry->lock);
    void *record = record_of(tfind(&handle, &registry->root, compare_handles));
    pthread_mutex_unlock(&registry->lock);
    return record;
}

void *cke_registry_add(CkeRegistry *registry, const void *record, size_t size)
{
    void *copy = malloc(size);
    if (!copy)
        return NULL;
    memcpy(copy, record, size);
    pthread_mutex_lock(&registry->lock);
    void *kept = record_of(tsearch(copy, &registry->root, compare_handles));
    pthread_mutex_unlock(&registry->lock);
    if (kept != copy)
        free(copy);
    return kept;
}

void *cke_registry_take(CkeRegistry *registry, const void *handle)
{
    pthread_mutex_lock(&registry->lock);
    void *record = record_of(tfind(&handle, &registry->root, compare_handles));
    tdelete(&handle, &registry->root, compare_handles);
    pthread_mutex_unlock(&registry->lock);
    return record;
}

void cke_registry_clear(CkeRegistry *registry)
{
    tdestroy(registry->root, free);
    registry->root = NULL;
}
