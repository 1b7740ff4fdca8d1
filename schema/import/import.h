/* Turns other profilers' files, and ckeprof's own, into one trace.
 *
 * Several files of one host merge. The trace keeps the times of the first, and each other file is
 * shifted as a whole onto that clock. */
#pragma once

#include "schema/import/source.h"
#include "schema/writer.h"

typedef struct CkeImport CkeImport;

/* Returning false cancels. The fraction is that of the current file. */
typedef bool (*CkeImportProgress)(double fraction, void *data);

/* Borrows the writer, which the caller finishes. `progress` may be NULL. */
CkeImport *cke_import_new(CkeWriter *writer, CkeImportProgress progress, void *progress_data);
void cke_import_free(CkeImport *import);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkeImport, cke_import_free)

/* After a failure, the writer holds part of the file. */
bool cke_import_add(CkeImport *import, CkeSource *source, GError **error);
