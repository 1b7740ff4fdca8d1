/* What the names of collectives mean, whether a kernel, a range or an argument carries them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Summaries of ranks store these numbers: only ever add to the end. */
typedef enum {
    CKE_COLLECTIVE_UNKNOWN,
    /* Sends and receives that were launched together. All ranks may take part, or only two. */
    CKE_COLLECTIVE_EXCHANGE,
    CKE_COLLECTIVE_PAIR, /* one send, or one receive */

    /* Data flows from one rank or to one, so some may be done before others have come. */
    CKE_COLLECTIVE_BROADCAST,
    CKE_COLLECTIVE_REDUCE,
    CKE_COLLECTIVE_GATHER,
    CKE_COLLECTIVE_SCATTER,

    /* No rank is done before all have come. */
    CKE_COLLECTIVE_ALL_REDUCE,
    CKE_COLLECTIVE_ALL_GATHER,
    CKE_COLLECTIVE_REDUCE_SCATTER,
    CKE_COLLECTIVE_ALL_TO_ALL,
    CKE_COLLECTIVE_COUNT,
} CkeCollectiveKind;

/* Of "ncclDevKernel_AllGather_RING_LL(...)", "ncclAllGather" or "_allgather_base". */
CkeCollectiveKind cke_collective_kind_of(const char *name);

/* The same for a range. It is unknown unless NCCL or PyTorch put the range around a collective. */
CkeCollectiveKind cke_collective_kind_of_range(const char *name);

/* The payload of NCCL's ranges begins with the communicator's hash since NCCL 2.25, and with the
 * message's size before that. Returns a new name for the communicator, or NULL for a size. */
char *cke_collective_communicator(uint64_t first_word);

static inline bool cke_collective_is_rooted(CkeCollectiveKind kind)
{
    return kind >= CKE_COLLECTIVE_BROADCAST && kind <= CKE_COLLECTIVE_SCATTER;
}

static inline bool cke_collective_needs_all(CkeCollectiveKind kind)
{
    return kind >= CKE_COLLECTIVE_ALL_REDUCE;
}
