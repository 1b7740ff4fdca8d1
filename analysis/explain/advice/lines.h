/* Sites are where time was lost. For some causes the line to change is another. */
#pragma once

#include "analysis/explain/finding.h"

/* An event wait is fixed where the queue was told to wait, not at the launch that it delayed. */
void cke_lines_show_wait(const CkeTrace *trace, CkeSite *site);

/* A graph or a second stream is put around a call of the user's, not around each of the lines that
 * this runs. For such causes, unless one site has it all, this finds the innermost line that
 * nearly all of `sites` were reached through, if it is in the same file. They must be sorted by
 * their time. */
bool cke_lines_find_caller(const CkeTrace *trace, const GArray *sites, CkeSite *caller);
