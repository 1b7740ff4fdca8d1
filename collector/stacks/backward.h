/* PyTorch runs a backward pass on threads of its own, while the thread that called backward()
 * waits. Their stacks continue with that thread's Python frames, so that their work has the user's
 * line.
 *
 * No thread may read another's frames, so the caller leaves a copy before it starts to wait. */
#pragma once

#include "collector/stacks/frames.h"

/* Keeps the calling thread's Python frames if it is starting a backward pass. */
void cke_backward_note(void);

/* Call it for every stack. It adds the kept frames on PyTorch's threads, unless different lines
 * have passes under way at once. */
void cke_backward_add_frames(CkeFrames *stack);
