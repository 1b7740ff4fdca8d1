/* Where in the user's code a cause arises, in words and as JSON. */
#pragma once

#include "analysis/explain/explain.h"
#include "report/json.h"

/* New printable lines, for g_strfreev(), one for each site that is worth showing:
 *
 *     train.py:41 in main: `total += loss.item()` (alone: 14.2 ms -> 11.0 ms, estimate)
 *
 * The source is quoted only from an unchanged file, in the working folder or beside the trace. */
char **cke_places_of(const CkeTrace *trace, const CkeDeviceExplanation *device,
                     const CkeFinding *finding);

/* `site` is a frame, or CKE_NONE for null. */
void cke_places_write_site(const CkeTrace *trace, uint32_t site, CkeJson *json, const char *key);

/* The members "site" and "sites" of a finding. */
void cke_places_write(const CkeTrace *trace, const CkeFinding *finding, CkeJson *json);

/* Where the site is in a header, the line that called it in the worst case. */
void cke_places_append_caller(GString *out, const CkeTrace *trace, const CkeSite *site);
