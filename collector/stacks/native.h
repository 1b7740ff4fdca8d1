/* Walks the calling thread's native frames, by the unwind tables that C++ exceptions use.
 *
 * A private copy of libgcc reads the tables. Its own walk takes a search and a decoding for every
 * frame, so on x86-64 the rule for each return address is kept, and a frame then takes one look-up.
 *
 * libunwind has such a cache too, but never empties it after dlclose(). It also keeps a pipe open,
 * and reads from whatever file has that descriptor once the program has closed it. */
#pragma once

#include "collector/stacks/modules.h"

/* `address` lies within the call instruction. Returns whether to go on. */
typedef bool CkeNativeVisitor(const CkeModule *module, uintptr_t address, void *data);

typedef struct {
    const uintptr_t *slot;
    uintptr_t address;
} CkeReturn;

/* Where on the thread's stack a walk found its return addresses. */
typedef struct {
    const void *base; /* set by the caller: slots further in are left out */
    bool is_whole;
    uint32_t count;
    CkeReturn returns[CKE_WIRE_MOST_FRAMES];
} CkeTrail;

/* Innermost first, without the collector's own. Ends at code that has no unwind table, or is in no
 * module. */
void cke_native_walk(CkeNativeVisitor *visit, void *data, CkeTrail *trail);

/* Call it when a library was unloaded, and before cke_modules_forget(). */
void cke_native_forget(void);
