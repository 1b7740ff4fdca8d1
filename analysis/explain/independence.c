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

bool cke_are_named_alike(const CkeTrace *trace, uint32_t one, uint32_t other)
{
    if (one == CKE_NONE || other == CKE_NONE)
        return one == other;
    return cke_name_of(trace, one) == cke_name_of(trace, other) &&
           cke_stack_that_placed(trace, one) == cke_stack_that_placed(trace, other);
}

uint32_t cke_stack_of_caller(const CkeTrace *trace, uint32_t stack)
{
    if (stack == CKE_NO_STACK || trace->stacks[stack].site == CKE_NONE)
        return CKE_NO_STACK;
    for (int i = 0; i < CKE_MOST_LIBRARY_FRAMES; i++, stack = trace->stacks[stack].caller) {
        if (trace->frames[trace->stacks[stack].frame].flags & CKE_FRAME_OWN)
            return trace->stacks[stack].caller;
    }
    return CKE_NO_STACK;
}
