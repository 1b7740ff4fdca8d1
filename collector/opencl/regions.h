/* The host addresses that the driver handed out: mappings and shared virtual memory (SVM). They
 * tell which way a copy goes, whether it is pinned, and how much an unmap writes back. */
#pragma once

#include "collector/ring/wire.h"

#include <stddef.h>

/* Replaces the regions that it overlaps, as programs may release a buffer without unmapping it. */
void cke_regions_add(const void *start, size_t bytes, CkeMemory memory, size_t written_bytes);

typedef struct {
    size_t bytes;
    size_t written_bytes;
} CkeRegionSize;

/* All zeroes when none starts there. */
CkeRegionSize cke_regions_remove(const void *start);

/* Pageable outside all regions. */
CkeMemory cke_regions_memory(const void *address);
