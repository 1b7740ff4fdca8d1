/* At which lines of the user's code a cause arises. */
#pragma once

#include "analysis/explain/advice/study.h"

/* A new array of CkeSite without predictions, the longest time first: every place where the steady
 * steps, or the start-up, met the finding's cause or those `with` it, however briefly. */
GArray *cke_sites_find(const CkeStudy *study, const CkeFinding *finding);

/* The same for any causes, and never in a warm-up. Where no steps were found, or only doubtful
 * ones, the loop is the part of the run in which kernels repeat. */
GArray *cke_sites_in_loop(const CkeStudy *study, CkeCauses causes);

/* As cke_sites_find(), for the lines that call the function in which `site` waits. */
GArray *cke_sites_find_callers(const CkeStudy *study, const CkeFinding *finding, uint32_t site);
