/* Where a recording's trace goes. */
#pragma once

#include "collector/recorder/recorder.h"
#include "schema/writer.h"

/* Expands %h, %p, %q{VAR} and %%. */
char *cke_output_expand(const char *pattern, GError **error);

typedef struct {
    char *path;
    char *replaced; /* a second name of the file that -f replaces, until the program has started */
} CkeRecordOutput;

/* Call cke_output_settle() if it succeeds. The caller frees `output->path` either way. */
CkeWriter *cke_output_create(const CkeRecordOptions *options, CkeRecordOutput *output,
                             GError **error);

/* Keeps the new trace, or else puts back what was there before it. */
void cke_output_settle(CkeRecordOutput *output, bool started);
