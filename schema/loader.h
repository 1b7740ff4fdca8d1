/* Reads a trace's tables into memory. Files come from other people, so nothing in them is trusted.
 * To open a file by its name, see schema/open.h. */
#pragma once

#include "schema/plan.h"

#include <sqlite3.h>

typedef struct {
    unsigned parts; /* CkeLoadParts */
    CkeProgress progress;
    const CkePlan *plan; /* NULL for all of the trace's time */
} CkeLoadOptions;

/* Fails unless it is a trace that this version can read. */
bool cke_trace_check_format(sqlite3 *database, const char *path, GError **error);

/* It has several captures, or a pause. Such a trace is always loaded with CKE_LOAD_HOST. */
bool cke_database_has_breaks(sqlite3 *database);

/* `path` is for messages. Without `options`, everything is loaded. */
CkeTrace *cke_trace_load_database(sqlite3 *database, const char *path,
                                  const CkeLoadOptions *options, GError **error);
