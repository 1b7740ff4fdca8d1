/* The stacks of all processes of a recording, and the calls that have them.
 *
 * A call never waits for its stack to be resolved. It is written without one and gets it later, so
 * the trace is valid at every moment. Only stacks that some call has are written. */
#pragma once

#include "recorder/stacks/places.h"
#include "schema/writer.h"

typedef struct CkeStacks CkeStacks;
typedef struct CkeSentStack CkeSentStack;

/* The arguments are those of cke_resolver_new(). */
CkeStacks *cke_stacks_new(CkeWriter *writer, bool anonymous, int64_t began_ns);
void cke_stacks_free(CkeStacks *stacks);

/* The frames are the innermost first. The result is kept by `stacks`. Beyond the limits on memory,
 * it is cut to no frames. */
CkeSentStack *cke_stacks_add(CkeStacks *stacks, int pid, const CkeSentFrame *frames, size_t count,
                             bool is_cut);

/* The number for CkeCall.stack, or CKE_NO_STACK for now. Write the call before the next update. */
uint32_t cke_stacks_for_call(CkeStacks *stacks, CkeSentStack *stack, int64_t call);

/* Writes a node of a graph, which gets the stack that captured it in the same way. The result is
 * that of cke_writer_add_captured(). */
uint32_t cke_stacks_write_captured(CkeStacks *stacks, CkeSentStack *stack,
                                   const CkeOperation *operation, int64_t call);

/* Does a short turn of work. True if that left work that could be done at once. */
bool cke_stacks_update(CkeStacks *stacks);

/* Whether every call so far has its stack. */
bool cke_stacks_are_up_to_date(const CkeStacks *stacks);

/* Readable when an update has answers to take; or -1. */
int cke_stacks_descriptor(const CkeStacks *stacks);

/* Gives the calls that still wait what is known of their stacks, and counts those whose stacks were
 * cut. */
void cke_stacks_finish(CkeStacks *stacks);
