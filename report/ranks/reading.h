/* Reads the files of a job on all cores. A trace is in memory only while it is being reduced. */
#pragma once

#include "analysis/ranks/rank.h"

/* A new array of the CkeRanks in the traces and summaries at `paths`. `step` is the value of
 * --step, or NULL. It says which files hold no rank. */
GPtrArray *cke_ranks_read(char *const *paths, const char *step, GError **error);
