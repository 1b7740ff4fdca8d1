/* Gathers the buffers that one operation touches, and sends each distinct set once.
 *
 *     CkeAccesses accesses;
 *     cke_accesses_begin(&accesses);
 *     cke_accesses_add_pointer(&accesses, word, CKE_ACCESS_READ);
 *     operation.accesses = cke_accesses_id(&accesses);
 *
 * Any thread may do so, and errno is kept. An id is valid for the life of the process, but not in
 * a forked child. Skip all of it unless cke_settings()->buffers. */
#pragma once

#include "collector/ring/wire.h"

#include <stdbool.h>

/* Beyond CKE_WIRE_MOST_ACCESSES, it becomes partial. */
typedef struct {
    uint32_t count;
    bool is_partial; /* set it if an argument could not be seen */
    CkeWireAccess items[CKE_WIRE_MOST_ACCESSES];
} CkeAccesses;

static inline void cke_accesses_begin(CkeAccesses *accesses)
{
    accesses->count = 0;
    accesses->is_partial = false;
}

/* The same buffer may be added twice. */
void cke_accesses_add(CkeAccesses *accesses, const CkeWireAccess *access);

/* A word of a kernel's arguments. False, and nothing is added, unless it points into an
 * allocation of allocations.h. */
bool cke_accesses_add_pointer(CkeAccesses *accesses, uint64_t word, CkeAccessMode mode);

/* One end of a transfer. What lies in no allocation is taken for ordinary host memory. */
void cke_accesses_add_range(CkeAccesses *accesses, uint64_t address, uint64_t bytes,
                            CkeAccessMode mode);

/* For CkeWireOperation.accesses. It is 0 for an empty set, for one that could not be sent, and for
 * a new one after CKE_WIRE_MOST_ACCESS_SETS, where there is a notice. */
uint32_t cke_accesses_id(const CkeAccesses *accesses);
