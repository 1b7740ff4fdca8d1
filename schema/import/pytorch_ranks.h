/* What a PyTorch profile says about its job: `distributedInfo`, and the arguments of collectives.
 *
 * The operator `record_param_comms` has those arguments, and newer profiles repeat some on the
 * kernel. */
#pragma once

#include "schema/import/chrome.h"
#include "schema/import/events.h"

CkeMembership cke_profile_membership(const CkeRecord *file);

/* Appends a CkeCollectiveEvent to `rows` if the event describes a collective, and says whether. */
bool cke_profile_add_collective(CkeImport *import, const CkeRecord *record, CkeRows *rows);
