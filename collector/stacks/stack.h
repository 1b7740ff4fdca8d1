/* Call stacks, for the collector of any API: native frames, and then those of CPython.
 *
 * Each distinct stack is sent once. Stacks are told apart by files, functions and lines, never by
 * addresses in the process, which are reused after dlclose() or garbage collection. */
#pragma once

#include <stdint.h>

/* The id of the calling thread's stack, for CkeWireCall.stack. It is 0 under --no-stacks and
 * --light, when the stack could not be sent, and for some calls during a fork. Safe from any
 * thread, and keeps errno.
 *
 * A stack that is new takes some tens of microseconds, so call this before timing anything. */
uint32_t cke_stack_take(void);

/* The same, but quicker for a stack that repeats. Its Python frames are compared by the addresses
 * of their code, which is not exact. */
uint32_t cke_stack_take_for_launch(void);

/* For the call that backward.h knows as a hint. */
void cke_stack_take_hint(void);
