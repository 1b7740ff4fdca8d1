#include "collector/stacks/frames.h"

#include <stdlib.h>

static uint64_t mix_text(uint64_t hash, const char *text)
{
    do
        hash = cke_mix(hash, (unsigned char)*text);
    while (*text++);
    return hash;
}

bool cke_code_init(CkeCode *code, CkeLanguage language, char *path, char *name)
{
    *code = (CkeCode){.language = language, .path = path, .name = name};
    if (path == NULL || name == NULL)
        return false;
    code->hash = mix_text(mix_text(cke_mix(0, language + 1), path), name);
    return true;
}

void cke_code_clear(CkeCode *code)
{
    free(code->path);
    free(code->name);
}

uint64_t cke_frames_hash(const CkeFrames *stack)
{
    uint64_t hash = stack->is_cut;
    for (uint32_t i = 0; i < stack->count; i++)
        hash = cke_mix(hash, cke_mix(stack->frames[i].code->hash, stack->frames[i].place));
    return hash;
}
