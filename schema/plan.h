/* The rows that the loader reads for a span of time: whatever touches the span, and what that
 * refers to, however far away. That is each operation's launch and blocks, the ranges around those
 * launches, and the call that each wait names. */
#pragma once

#include "schema/time_index.h"

typedef struct {
    CkePart part;
    CkeSpanSet rows[CKE_KEY_COUNT]; /* the markers are among the syncs */
} CkePlan;

/* `parts` are CkeLoadParts, which the index must have been read for. Clear the plan either way. */
bool cke_plan_make(CkePlan *plan, CkeScan scan, const CkeTimeIndex *index, CkeInterval time,
                   unsigned parts, GError **error);
void cke_plan_clear(CkePlan *plan);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkePlan, cke_plan_clear)

/* NULL for all of the table, which is also the answer without a plan. */
const CkeSpanSet *cke_plan_rows(const CkePlan *plan, const char *table);
