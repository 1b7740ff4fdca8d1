#include "collector/opencl/regions.h"

#include "collector/opencl/driver.h"

#include <search.h>
#include <stdbool.h>
#include <stdlib.h>

typedef struct {
    uintptr_t start;
    uintptr_t end;
    CkeMemory memory;
    size_t written_bytes;
} Region;

static CKE_RESET_ON_FORK void *tree;

/* Regions that overlap are equal. */
static int compare(const void *first_region, const void *second_region)
{
    const Region *first = first_region;
    const Region *second = second_region;
    return (first->start >= second->end) - (first->end <= second->start);
}

static Region *find(const void *start, size_t bytes)
{
    Region key = {.start = (uintptr_t)start, .end = (uintptr_t)start + bytes};
    Region **node = tfind(&key, &tree, compare);
    return node != NULL ? *node : NULL;
}

static void drop(Region *region)
{
    tdelete(region, &tree, compare);
    free(region);
}

void cke_regions_add(const void *start, size_t bytes, CkeMemory memory, size_t written_bytes)
{
    Region *region = bytes > 0 ? malloc(sizeof *region) : NULL;
    if (region == NULL)
        return;
    *region = (Region){(uintptr_t)start, (uintptr_t)start + bytes, memory, written_bytes};
    cke_opencl_lock();
    Region *old = find(start, bytes);
    /* A buffer that lives in SVM is mapped in place, and the allocation outlasts the mapping. */
    bool is_in_svm = old != NULL && old->memory == CKE_MEMORY_MANAGED && memory != old->memory;
    for (; old != NULL && !is_in_svm; old = find(start, bytes))
        drop(old);
    if (is_in_svm || tsearch(region, &tree, compare) == NULL)
        free(region);
    cke_opencl_unlock();
}

CkeRegionSize cke_regions_remove(const void *start)
{
    CkeRegionSize size = {0};
    cke_opencl_lock();
    Region *region = find(start, 1);
    if (region != NULL && region->start == (uintptr_t)start) {
        size = (CkeRegionSize){region->end - region->start, region->written_bytes};
        drop(region);
    }
    cke_opencl_unlock();
    return size;
}

CkeMemory cke_regions_memory(const void *address)
{
    cke_opencl_lock();
    const Region *region = find(address, 1);
    CkeMemory memory = region != NULL ? region->memory : CKE_MEMORY_PAGEABLE;
    cke_opencl_unlock();
    return memory;
}
