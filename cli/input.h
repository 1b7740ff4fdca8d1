/* The trace that a reading command was given. */
#pragma once

#include "analysis/filter.h"
#include "schema/loader.h"

/* A trace, and what the filters leave of it. */
typedef struct {
    CkeTrace *trace;
    CkeSelection selection;
} CkeInput;

/* `parts` are CkeLoadParts. Prints why it failed. */
bool cke_input_open(CkeInput *input, const char *path, unsigned parts, const CkeFilter *filter);
void cke_input_clear(CkeInput *input);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkeInput, cke_input_clear)

/* Tells on stderr what its figures cannot: that it is empty or incomplete, and its notices. */
void cke_input_warn(const CkeInput *input);

/* Tells on stderr which dependencies its source did not record. */
void cke_input_warn_of_dependencies(const CkeInput *input);
