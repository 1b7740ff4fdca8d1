/* Which operations of a step could leave their place in its order.
 *
 * Where most of its kernels show their buffers, each of those may, as far as its buffers allow.
 *
 * Otherwise this goes by the way that separate jobs look on one queue: a kernel is launched again
 * at once, or a sequence starts over, or there are only a few kernels. Each job stays in order.
 *
 * Steps run side by side only where they share no buffer, but a step's first uploads and last
 * downloads may always run beside the kernels of its neighbours. */
#pragma once

#include "analysis/explain/whatif/flow.h"

typedef struct {
    uint32_t sibling;    /* the earlier operation that it could start with, or CKE_NONE */
    uint32_t joins;      /* off the default stream, it would follow this; or CKE_NONE */
    CkeCauses hidden_by; /* whose fix would move this transfer beside another step */
    uint32_t step;
    bool by_buffers; /* its step goes by them */
    bool ends_step;  /* no kernel of its step comes after it */
} CkeMove;

/* A new array, for each operation of `stretch`. */
CkeMove *cke_reorder_find(const CkeFacts *facts, const CkeSteps *steps, CkeStep stretch,
                          const CkeFlow *flow);
