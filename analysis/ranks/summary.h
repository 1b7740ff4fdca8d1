/* Ranks as bytes, for `ckeprof ranks --summary`: CKE_SUMMARY_MAGIC, a version, and a GVariant. */
#pragma once

#include "analysis/ranks/rank.h"
#include "schema/format.h"

typedef enum {
    CKE_SUMMARY_READ,
    CKE_SUMMARY_OTHER_VERSION,
    CKE_SUMMARY_DAMAGED,
} CkeSummaryStatus;

/* `ranks` is an array of CkeRank. */
GBytes *cke_summary_pack(const GPtrArray *ranks);

/* Adds to `ranks`, and trusts nothing in the bytes. */
CkeSummaryStatus cke_summary_unpack(GBytes *bytes, const char *path, GPtrArray *ranks);
