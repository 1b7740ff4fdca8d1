#include "analysis/explain/independence.h"

uint32_t cke_stack_apart_from(const CkeTrace *trace, uint32_t index, uint32_t neighbour)
{
    uint32_t whole = cke_stack_that_placed(trace, index);
    uint32_t other = cke_stack_that_placed(trace, neighbour);
    uint32_t outermost = whole;
    bool both_part = false; /* a tail call can leave the neighbour no frame of its own */
    for (uint32_t own = whole; own != CKE_NO_STACK && other != CKE_NO_STACK;) {
        if (own == other)
            return both_part ? outermost : whole;
        if (own < other) {
            both_part |= trace->frames[trace->stacks[other].frame].flags & CKE_FRAME_OWN;
            other = trace->stacks[other].caller;
            continue;
        }
        outermost = trace->frames[trace->stacks[own].frame].flags & CKE_FRAME_OWN ? own : outermost;
        own = trace->stacks[own].caller;
    }
    return whole;
}
