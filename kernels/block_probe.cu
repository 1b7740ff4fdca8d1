/* The functions that the Sanitizer API patches into every kernel. Each thread calls them. */
#include "kernels/block_probe.h"

#include <sanitizer_patching.h>

namespace
{

struct Slot {
    CkeDeviceArena *arena;
    uint64_t index;
    bool whole_grid;
};

__device__ __forceinline__ uint64_t now_ns()
{
    uint64_t time;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
}

__device__ __forceinline__ uint32_t sm_tag()
{
    uint32_t sm;
    asm volatile("mov.u32 %0, %%smid;" : "=r"(sm));
    return sm + 1;
}

__device__ __forceinline__ bool is_lowest_lane(uint32_t lanes)
{
    uint32_t lower;
    asm("mov.u32 %0, %%lanemask_lt;" : "=r"(lower));
    return (lanes & lower) == 0;
}

__device__ __forceinline__ uint64_t block_number()
{
    return blockIdx.x + uint64_t{gridDim.x} * (blockIdx.y + gridDim.y * blockIdx.z);
}

/* The node's entry, or 0. */
__device__ __forceinline__ uint64_t look_up_node(const CkeDeviceArena *arena, uint64_t ticket)
{
    uint64_t grid;
    asm("mov.u64 %0, %%gridid;" : "=l"(grid));
    uint64_t key = cke_directory_key(ticket, grid);
    const uint64_t *places = &arena->directory[cke_directory_home(key)];
#pragma unroll 1
    for (int i = 0; i < CKE_DIRECTORY_PLACES; i++) {
        uint64_t entry = __ldcg(&places[i]);
        if (entry >> CKE_TICKET_LOW_BITS == key)
            return entry;
    }
    return 0;
}

__device__ __forceinline__ bool find_slot(void *data, Slot *slot)
{
    uint64_t ticket = reinterpret_cast<uint64_t>(data);
    slot->arena = reinterpret_cast<CkeDeviceArena *>(ticket - ticket % CKE_ARENA_ALIGNMENT);
    if (ticket & CKE_TICKET_GRAPH)
        ticket = look_up_node(slot->arena, ticket);
    uint64_t unit = (ticket % CKE_ARENA_ALIGNMENT) >> CKE_TICKET_UNIT_SHIFT;
    slot->whole_grid = ticket & CKE_TICKET_WHOLE_GRID;
    slot->index = unit * CKE_ARENA_UNIT_SLOTS + (slot->whole_grid ? 0 : block_number());
    return ticket != 0 && slot->index < CKE_ARENA_SLOTS;
}

__device__ __forceinline__ void leave_block(const Slot &slot, uint32_t leaving, uint64_t end_ns)
{
    /* The start shares the counter's word, so it reaches the last thread without a fence. */
    unsigned long long *counter = &slot.arena->counters[slot.index];
    CkeStamp *stamp = &slot.arena->host->stamps[slot.index];
    uint64_t word = atomicAdd(counter, leaving) + leaving;
    if ((word & CKE_STAMP_LOW_MASK) != blockDim.x * blockDim.y * blockDim.z)
        return;
    __stcg(counter, 0);
    uint64_t start = word - (word & CKE_STAMP_LOW_MASK) + sm_tag();
    __stwt(reinterpret_cast<ulonglong2 *>(stamp), make_ulonglong2(start, end_ns));
}

__device__ __forceinline__ void leave_grid(const Slot &slot, uint32_t leaving, uint64_t end_ns)
{
    unsigned long long *counter = &slot.arena->counters[slot.index];
    uint64_t blocks = uint64_t{gridDim.x} * gridDim.y * gridDim.z;
    if (atomicAdd(counter, leaving) + leaving != blocks * (blockDim.x * blockDim.y * blockDim.z))
        return;
    __stcg(counter, 0);
    __stwt(&slot.arena->host->stamps[slot.index].end_ns, end_ns);
}

} // namespace

extern "C" __device__ __noinline__ SanitizerPatchResult cke_block_enter(void *data, uint64_t)
{
    Slot slot;
    if ((threadIdx.x | threadIdx.y | threadIdx.z) != 0 || !find_slot(data, &slot))
        return SANITIZER_PATCH_SUCCESS;
    uint64_t start = now_ns() << CKE_STAMP_TIME_SHIFT;
    if (!slot.whole_grid)
        atomicAdd(&slot.arena->counters[slot.index], start);
    else if (block_number() == 0)
        __stwt(&slot.arena->host->stamps[slot.index].start, start + sm_tag());
    return SANITIZER_PATCH_SUCCESS;
}

extern "C" __device__ __noinline__ SanitizerPatchResult cke_block_exit(void *data, uint64_t)
{
    uint64_t end_ns = now_ns();
    uint32_t lanes = __activemask();
    Slot slot;
    if (!is_lowest_lane(lanes) || !find_slot(data, &slot))
        return SANITIZER_PATCH_SUCCESS;
    if (slot.whole_grid)
        leave_grid(slot, __popc(lanes), end_ns);
    else
        leave_block(slot, __popc(lanes), end_ns);
    return SANITIZER_PATCH_SUCCESS;
}
