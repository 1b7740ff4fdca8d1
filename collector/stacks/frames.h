/* A stack while it is being taken. Nothing in this folder is thread-safe but stack.h,
 * which holds one lock around all the rest. */
#pragma once

#include "collector/ring/wire.h"
#include "collector/support/map.h"

#include <stdbool.h>

/* What a frame runs in: a module, or a Python function. The fields are those of CkeWireFrame. */
typedef struct {
    CkeLanguage language;
    char *path;
    char *name;
    uint64_t hash; /* of the texts */
} CkeCode;

typedef struct {
    struct {
        const CkeCode *code;
        uint64_t place; /* an address in the module, or a line */
    } frames[CKE_WIRE_MOST_FRAMES];
    uint32_t count;
    bool is_cut;
} CkeFrames;

/* Takes over the texts, which are from malloc(). False if one is NULL; clear the code even so. */
bool cke_code_init(CkeCode *code, CkeLanguage language, char *path, char *name);
void cke_code_clear(CkeCode *code);

/* Adds a frame further out. False, and the stack is cut, when there is no room. */
static inline bool cke_frames_add(CkeFrames *stack, const CkeCode *code, uint64_t place)
{
    stack->is_cut = stack->count == CKE_WIRE_MOST_FRAMES;
    if (stack->is_cut)
        return false;
    stack->frames[stack->count].code = code;
    stack->frames[stack->count++].place = place;
    return true;
}

/* Stands for the stack: among all that a process may send, two agree once in 10^10 processes. */
uint64_t cke_frames_hash(const CkeFrames *stack);
