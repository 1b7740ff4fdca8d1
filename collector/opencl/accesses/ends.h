/* The memory at the ends of a transfer. */
#pragma once

#include "collector/accesses/accesses.h"

#include <CL/cl.h>

/* A part of a memory object, or else of the address space. All zeroes is no memory. */
typedef struct {
    cl_mem object;
    uint64_t start; /* an offset in the object, or an address */
    size_t bytes;
} CkeEnd;

static inline CkeEnd cke_end_in(cl_mem object, size_t offset, size_t bytes)
{
    return (CkeEnd){object, offset, bytes};
}

static inline CkeEnd cke_end_whole(cl_mem object)
{
    return (CkeEnd){object, 0, SIZE_MAX};
}

static inline CkeEnd cke_end_at(const void *address, size_t bytes)
{
    return (CkeEnd){NULL, (uintptr_t)address, bytes};
}

/* All of the shared virtual memory that holds `address`; no memory if it is not known. */
CkeEnd cke_end_around(const void *address);

/* From the first byte of a rectangle to its last. `base` is where its buffer starts, and a pitch
 * of 0 means no gaps. */
CkeEnd cke_end_rectangle(CkeEnd base, const size_t *origin, const size_t *region, size_t row_bytes,
                         size_t slice_bytes);

/* The same for a region of an image as it lies on the host. */
CkeEnd cke_end_pixels(const void *address, cl_mem image, const size_t *region, size_t row_bytes,
                      size_t slice_bytes);

void cke_end_touch(CkeAccesses *accesses, CkeEnd end, CkeAccessMode mode);

/* For CkeWireOperation.accesses: `written` is written, and `other` has its mode. */
uint32_t cke_ends_accesses(CkeEnd other, CkeAccessMode mode, CkeEnd written);
