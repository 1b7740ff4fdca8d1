/* An open trace, from which spans of time can be loaded. Time and memory go with the span, not with
 * the file. It shows the file as it was when opened, even while that is still being recorded.
 *
 * To open a file by its name, see schema/open.h. One thread at a time may use a reader. */
#pragma once

#include "schema/captures.h"
#include "schema/loader.h"
#include "schema/outline/outline.h"

typedef struct CkeReader CkeReader;

/* `parts` are the CkeLoadParts of every load. `owner` keeps the database open, and is freed with
 * the reader, or at once on failure; `free_owner` may be NULL. */
CkeReader *cke_reader_new(sqlite3 *database, const char *path, unsigned parts, void *owner,
                          GDestroyNotify free_owner, GError **error);
void cke_reader_free(CkeReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkeReader, cke_reader_free)

/* Whether the file has more operations than that. It needs no index. */
bool cke_reader_has_more(const CkeReader *reader, int64_t operations);

/* The first call reads it, which for a file without one is a pass over the file. The index never
 * changes, so any thread may use it. */
const CkeTimeIndex *cke_reader_index(CkeReader *reader, CkeProgress progress, GError **error);

/* See CkePart for what the result holds. With CKE_ALL_TIME, it is the whole trace. Strings, shapes,
 * queues and the like have the same indices in all loads from one reader. */
CkeTrace *cke_reader_load(CkeReader *reader, CkeInterval time, CkeProgress progress,
                          GError **error);

/* A trace without events, which tells when the captures were. The reader owns it. */
const CkeTrace *cke_reader_catalogue(CkeReader *reader, GError **error);

/* The host's, which the reader owns; none where they cannot be read. */
CkeBreaks cke_reader_breaks(CkeReader *reader);

/* A new outline of that time. It takes a pass over the time's rows, unless it is CKE_ALL_TIME and
 * the file has one. Only that of all time has the host's lanes. */
CkeOutline *cke_reader_outline(CkeReader *reader, CkeInterval time, CkeProgress progress,
                               GError **error);
