/* Which arguments of PyTorch's kernels are new tensors.
 *
 * Its allocator gives the memory of a dead tensor to the next one, so that unrelated kernels share
 * addresses. On another stream they would get other memory, and need no order. Few of its kernels
 * say which pointer they write, so that is learnt for each place among a kernel's pointers:
 *
 * - A place is an output if it ever held an address that nothing had used before, or if it is no
 *   pointer to const in a kernel that has one.
 * - It is not, after all, if it often holds the result of an earlier operation that nothing else
 * has used yet, as a view does, or the operand of an operator that works in place. */
#pragma once

#include "analysis/footprints.h"

static inline bool cke_is_pooled(const CkeTrace *trace, const CkeOperation *operation)
{
    return operation->accesses != CKE_NO_ACCESSES &&
           trace->processes[trace->queues[operation->queue].process].uses_pytorch;
}

typedef struct CkeOutputs CkeOutputs;

CkeOutputs *cke_outputs_learn(const CkeFootprints *footprints);
void cke_outputs_free(CkeOutputs *outputs);

/* For CkeBufferUser.renewed. It is 0 outside PyTorch. */
uint32_t cke_outputs_of(const CkeOutputs *outputs, uint32_t operation);
