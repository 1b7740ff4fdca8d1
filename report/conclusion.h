/* What `ckeprof record` prints on stderr once the trace is saved. */
#pragma once

#include <stdbool.h>

/* The verdict on the trace at `path`. With `quiet`, only its losses and notices. */
void cke_conclusion_print(const char *path, bool quiet);

/* The verdict on the captures that `numbers` names as "FIRST-LAST", while the recording goes on.
 * False if it could not be given. */
bool cke_conclusion_print_captures(const char *path, const char *numbers);
