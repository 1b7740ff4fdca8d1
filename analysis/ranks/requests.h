/* Which collective a communication kernel is.
 *
 * Its name may only say that it sends and receives. The rest is in its arguments, or in what its
 * thread did since it last launched such a kernel: PyTorch's operators and NCCL's ranges. */
#pragma once

#include "schema/collectives.h"
#include "schema/trace.h"

typedef struct {
    CkeCollectiveKind kind;
    uint32_t communicator; /* a string, or CKE_NONE */
    uint32_t sequence;     /* or CKE_NONE */
    uint32_t ranks;        /* or 0 */
    uint32_t label;        /* as in CkeRankPart */
} CkeRequest;

typedef struct CkeRequests CkeRequests;

CkeRequests *cke_requests_new(const CkeTrace *trace, uint32_t process);
void cke_requests_free(CkeRequests *requests);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkeRequests, cke_requests_free)

/* For the index of each of the process's communication kernels, in the order of their launches. */
CkeRequest cke_requests_take(CkeRequests *requests, uint32_t index);
