/* Recognises a stack that was walked before, at a fraction of the cost of a walk.
 *
 * A stack repeats if the same places on the thread's stack hold the same return addresses, and the
 * key is the same, which stands for whatever else the stack is made of. */
#pragma once

#include "collector/stacks/native.h"

/* The stack's id, or 0. The key must depend on the trail's `base`. */
uint32_t cke_repeats_find(uint64_t key);

/* Does nothing beyond a limit on memory. */
void cke_repeats_add(uint64_t key, const CkeTrail *trail, uint32_t id);

/* Call it when a library was unloaded. */
void cke_repeats_forget(void);

void cke_repeats_abandon_in_child(void);
