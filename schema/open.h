/* Opens a file of any format that ckeprof reads, recognised by its content. It is never changed. */
#pragma once

#include "schema/cut.h"
#include "schema/privacy.h"
#include "schema/reader.h"

/* `parts` are CkeLoadParts. Another profiler's file is imported here, which takes `*progress` some
 * way: it becomes the part that is left. */
CkeReader *cke_reader_open(const char *path, unsigned parts, CkeProgress *progress, GError **error);

/* Without `options`, everything is loaded. */
CkeTrace *cke_trace_open(const char *path, const CkeLoadOptions *options, GError **error);

/* Whether a regular file starts as a trace of any format does, or as a damaged one. Other JSON and
 * other SQLite files do not, and neither does an export for Perfetto. */
bool cke_trace_is_likely(const char *path);

/* Converts the files at `paths`, all from one host, into one trace at `output`, which it replaces.
 * The trace keeps the times of the first, and each other file is shifted as a whole onto that
 * clock. */
bool cke_trace_import(char *const *paths, const char *output, CkePrivacy privacy,
                      CkeProgress progress, GError **error);

/* The same, into a trace in memory that is named after the first file. */
CkeTrace *cke_trace_merge(char *const *paths, CkePrivacy privacy, CkeProgress progress,
                          GError **error);

/* Replaces `output` with a part of a trace. `notice` is added to it, and may be NULL. */
bool cke_trace_write_cut(const CkeCut *cut, const CkeNotice *notice, const char *output,
                         CkePrivacy privacy, GError **error);

/* New, for help and messages: "Nsight Systems reports, ... and PyTorch profiler JSON". */
char *cke_foreign_formats(void);
