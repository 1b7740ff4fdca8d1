/* Where a recording's trace goes. */
#pragma once

#include "collector/recorder/recorder.h"
#include "schema/writer.h"

/* Expands %h, %p, %q{VAR} and %%. */
char *cke_output_expand(const char *pattern, GError **error);

CkeWriter *cke_output_create(const CkeRecordOptions *options, char **path, GError **error);
