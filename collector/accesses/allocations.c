#include "collector/accesses/allocations.h"

#include "collector/accesses/guard.h"
#include "collector/ring/guest.h"

#include <search.h>
#include <stdatomic.h>
#include <stdlib.h>

#define MOST_HOST_PIECES CKE_WIRE_MOST_ACCESS_SETS

/* The trees are tsearch()'s, of CkeAllocation that do not overlap. */
static struct {
    void *allocations;
    void *host_pieces;
    uint32_t host_piece_count;
} tables;

/* Around every allocation that there has been. */
static _Atomic uint64_t lowest = UINT64_MAX;
static _Atomic uint64_t highest;

static CkeGuard guard = {&tables, sizeof tables};

uint64_t cke_allocations_new_number(void)
{
    static _Atomic uint64_t last;
    return ++last;
}

/* Ranges that overlap are equal. */
static int compare(const void *first, const void *second)
{
    const CkeAllocation *one = first;
    const CkeAllocation *other = second;
    if (one->address + one->bytes <= other->address)
        return -1;
    return other->address + other->bytes <= one->address;
}

static CkeAllocation *overlapping(void **tree, uint64_t address, uint64_t bytes)
{
    CkeAllocation **node = tfind(&(CkeAllocation){address, bytes}, tree, compare);
    return node ? *node : NULL;
}

static CkeAllocation *insert(void **tree, uint64_t address, uint64_t bytes, uint32_t flags)
{
    CkeAllocation *allocation = malloc(sizeof *allocation);
    if (!allocation)
        return NULL;
    *allocation = (CkeAllocation){address, bytes, cke_allocations_new_number(), flags};
    if (tsearch(allocation, tree, compare))
        return allocation;
    free(allocation);
    return NULL;
}

static void remove_overlapping(uint64_t address, uint64_t bytes)
{
    for (CkeAllocation *old; (old = overlapping(&tables.allocations, address, bytes));) {
        tdelete(old, &tables.allocations, compare);
        free(old);
    }
}

static bool is_range(uint64_t address, uint64_t bytes)
{
    return address != 0 && bytes != 0 && bytes <= INT64_MAX && bytes <= UINT64_MAX - address;
}

void cke_allocations_add(uint64_t address, uint64_t bytes, uint32_t flags)
{
    if (!cke_settings()->buffers || !is_range(address, bytes) || !cke_guard_enter(&guard))
        return;
    remove_overlapping(address, bytes);
    insert(&tables.allocations, address, bytes, flags);
    if (address < lowest)
        lowest = address;
    if (address + bytes > highest)
        highest = address + bytes;
    cke_guard_leave(&guard);
}

void cke_allocations_remove(uint64_t address)
{
    if (address < lowest || address >= highest || !cke_guard_enter(&guard))
        return;
    remove_overlapping(address, 1);
    cke_guard_leave(&guard);
}

void cke_allocations_alias(uint64_t address)
{
    if (!cke_guard_enter(&guard))
        return;
    CkeAllocation *allocation = overlapping(&tables.allocations, address, 1);
    if (allocation)
        allocation->is_aliased = true;
    cke_guard_leave(&guard);
}

bool cke_allocations_find(uint64_t word, CkeAllocation *found)
{
    if (word < lowest || word >= highest || !cke_guard_enter(&guard))
        return false;
    const CkeAllocation *allocation = overlapping(&tables.allocations, word, 1);
    if (allocation)
        *found = *allocation;
    cke_guard_leave(&guard);
    return allocation != NULL;
}

bool cke_allocations_find_host(uint64_t address, uint64_t bytes, CkeAllocation *found)
{
    if (!is_range(address, bytes) || !cke_guard_enter(&guard))
        return false;
    const CkeAllocation *piece = NULL;
    while ((piece = overlapping(&tables.host_pieces, address, bytes)) && piece->address > address)
        bytes = piece->address - address;
    if (!piece && tables.host_piece_count < MOST_HOST_PIECES) {
        tables.host_piece_count++;
        piece = insert(&tables.host_pieces, address, bytes, CKE_BUFFER_HOST);
    }
    if (piece)
        *found = *piece;
    cke_guard_leave(&guard);
    return piece != NULL;
}
