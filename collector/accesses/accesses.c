#include "collector/accesses/accesses.h"

#include "collector/accesses/allocations.h"
#include "collector/accesses/guard.h"
#include "collector/ring/guest.h"
#include "collector/support/map.h"

static struct {
    CkeMap ids; /* by hash */
    bool has_told_of_limit;
} sent;

static CkeGuard guard = {&sent, sizeof sent};

void cke_accesses_add(CkeAccesses *accesses, const CkeWireAccess *access)
{
    if (accesses->count < CKE_WIRE_MOST_ACCESSES)
        accesses->items[accesses->count++] = *access;
    else
        accesses->is_partial = true;
}

static void add_within(CkeAccesses *accesses, const CkeAllocation *allocation, uint64_t address,
                       uint64_t bytes, CkeAccessMode mode)
{
    accesses->is_partial |= allocation->is_aliased;
    cke_accesses_add(accesses, &(CkeWireAccess){allocation->number, allocation->bytes,
                                                address - allocation->address, bytes,
                                                allocation->flags, mode});
}

bool cke_accesses_add_pointer(CkeAccesses *accesses, uint64_t word, CkeAccessMode mode)
{
    CkeAllocation allocation;
    if (!cke_allocations_find(word, &allocation))
        return false;
    add_within(accesses, &allocation, word, 0, mode);
    return true;
}

void cke_accesses_add_range(CkeAccesses *accesses, uint64_t address, uint64_t bytes,
                            CkeAccessMode mode)
{
    while (bytes > 0) {
        CkeAllocation piece;
        if (accesses->count == CKE_WIRE_MOST_ACCESSES ||
            !(cke_allocations_find(address, &piece) ||
              cke_allocations_find_host(address, bytes, &piece))) {
            accesses->is_partial = true;
            return;
        }
        uint64_t left = piece.address + piece.bytes - address;
        uint64_t within = bytes < left ? bytes : left;
        add_within(accesses, &piece, address, within, mode);
        address += within;
        bytes -= within;
    }
}

/* An allocation's number settles its size and its flags. */
static uint64_t hash_of(const CkeAccesses *accesses)
{
    uint64_t hash = cke_mix(accesses->count, (uint64_t)accesses->is_partial << 32);
    for (uint32_t i = 0; i < accesses->count; i++) {
        const CkeWireAccess *access = &accesses->items[i];
        hash = cke_mix(hash, access->allocation * CKE_ACCESS_COUNT + access->mode);
        hash = cke_mix(cke_mix(hash, access->offset), access->bytes);
    }
    return hash;
}

static uint32_t send_new(const CkeAccesses *accesses, const void *key)
{
    if (sent.ids.count == CKE_WIRE_MOST_ACCESS_SETS) {
        if (!sent.has_told_of_limit)
            cke_guest_notice(
                "dependencies", NULL,
                "a process used more than %d different sets of buffers, so those of its later "
                "operations are unknown; record a shorter part with --duration",
                CKE_WIRE_MOST_ACCESS_SETS);
        sent.has_told_of_limit = true;
        return 0;
    }
    CkeWireAccesses record = {.header = {.type = CKE_WIRE_ACCESSES},
                              .id = (uint32_t)sent.ids.count + 1,
                              .flags = accesses->is_partial ? CKE_ACCESSES_PARTIAL : 0};
    if (!cke_map_put(&sent.ids, key, (void *)(uintptr_t)record.id))
        return 0;
    if (cke_guest_send_with_tail(&record, sizeof record, accesses->items,
                                 accesses->count * sizeof *accesses->items))
        return record.id;
    cke_map_remove(&sent.ids, key);
    return 0;
}

uint32_t cke_accesses_id(const CkeAccesses *accesses)
{
    const void *key = CKE_NUMBER_KEY(hash_of(accesses));
    if (accesses->count == 0 || !cke_guard_enter(&guard))
        return 0;
    uint32_t id = (uint32_t)(uintptr_t)cke_map_get(&sent.ids, key);
    if (id == 0)
        id = send_new(accesses, key);
    cke_guard_leave(&guard);
    return id;
}
