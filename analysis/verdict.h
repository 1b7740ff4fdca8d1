/* What a recording ends with: a small timeline for the terminal, and whether kernels overlapped. */
#pragma once

#include "analysis/text.h"
#include "schema/trace.h"

/* A new string of whole lines, the last of which says what to run next. It tells of losses and
 * notices, and gives the likely reasons when there is no GPU work. Load with CKE_LOAD_HOST. */
char *cke_verdict_text(const CkeTrace *trace, CkeTerminal terminal);
