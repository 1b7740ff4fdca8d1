/* PyTorch runs a backward pass on threads of its own, while the thread that called backward()
 * waits. Their stacks continue with that thread's Python frames, so that their work has the user's
 * line.
 *
 * No thread may read another's frames, so they are kept from a call that the caller makes on its
 * way into the pass. Mostly it *announces* the pass, by launching the kernel that makes the
 * gradient of the loss. If the program gives that gradient itself, there is only a *hint*: a query
 * that PyTorch also makes several times for each launch, and which is therefore watched only when
 * needed. */
#pragma once

#include "collector/stacks/frames.h"

/* Call it for every stack, before it is looked up or walked. The result stands for the frames that
 * it is going to be given. */
uint64_t cke_backward_begin(void);

/* Call it after a walk. On PyTorch's threads it adds the kept frames, unless different lines have
 * passes under way at once. True if the stack announces a pass, and so must be walked each time. */
bool cke_backward_follow(CkeFrames *stack);

/* `stack` has the Python frames of a hint. */
void cke_backward_take_hint(const CkeFrames *stack);

/* Safe from any thread. */
bool cke_backward_wants_hints(void);
