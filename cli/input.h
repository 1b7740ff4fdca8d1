/* The trace that a reading command was given. */
#pragma once

#include "report/filter.h"

/* A trace, and what the filters leave of it. Under --from or --to, it may be a part of its file. */
typedef struct {
    CkeTrace *trace;
    CkeSelection selection;
} CkeInput;

/* `parts` are the CkeLoadParts that the command needs. On failure, it says why. */
bool cke_input_open(CkeInput *input, const char *path, unsigned parts, const CkeFilter *filter);
void cke_input_clear(CkeInput *input);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkeInput, cke_input_clear)
