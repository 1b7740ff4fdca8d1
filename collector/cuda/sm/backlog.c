#include "collector/cuda/sm/backlog.h"

#include "collector/ring/guest.h"

#include <stdlib.h>
#include <string.h>

/* The default --sm-limit fits, so its blocks are kept however slow the recorder is. */
#define MOST_BLOCKS CKE_DEFAULT_SM_LIMIT

typedef struct Batch {
    struct Batch *next;
    uint64_t key;
    uint32_t first_block;
    uint32_t count;
    CkeStamp stamps[];
} Batch;

static Batch *oldest;
static Batch **end = &oldest;
static _Atomic uint64_t held_blocks;

static void send_blocks(uint64_t key, const CkeStamp *stamps, uint32_t first_block, uint32_t count)
{
    static CkeWireBlock blocks[CKE_WIRE_MOST_BLOCKS];
    for (uint32_t i = 0; i < count; i++)
        blocks[i] = cke_stamp_decode(&stamps[i], first_block + i);
    CkeWireBlocks record = {{CKE_WIRE_BLOCKS, CKE_API_CUDA, CKE_CLOCK_DEVICE, 0, 0}, key};
    cke_guest_send_with_tail(&record, sizeof record, blocks, count * sizeof *blocks);
}

void cke_sm_backlog_add(uint64_t key, const CkeStamp *stamps, uint32_t count)
{
    for (uint32_t first = 0; first < count; first += CKE_WIRE_MOST_BLOCKS) {
        uint32_t size = count - first < CKE_WIRE_MOST_BLOCKS ? count - first : CKE_WIRE_MOST_BLOCKS;
        bool must_wait = oldest || cke_guest_is_crowded();
        Batch *batch = must_wait ? malloc(sizeof *batch + size * sizeof *stamps) : NULL;
        if (!batch) {
            send_blocks(key, stamps + first, first, size);
            continue;
        }
        *batch = (Batch){.key = key, .first_block = first, .count = size};
        memcpy(batch->stamps, stamps + first, size * sizeof *stamps);
        *end = batch;
        end = &batch->next;
        held_blocks += size;
    }
}

bool cke_sm_backlog_send(bool everything)
{
    while (oldest && (everything || !cke_guest_is_crowded())) {
        Batch *batch = oldest;
        oldest = batch->next;
        if (!oldest)
            end = &oldest;
        send_blocks(batch->key, batch->stamps, batch->first_block, batch->count);
        held_blocks -= batch->count;
        free(batch);
    }
    return oldest != NULL;
}

bool cke_sm_backlog_is_full(void)
{
    return held_blocks >= MOST_BLOCKS;
}
