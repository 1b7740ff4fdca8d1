/* A file that the user named as a trace, plain or gzipped, opened as a database or as bytes. */
#pragma once

#include "schema/import/reading.h"

#include <glib.h>
#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    char *path;
    sqlite3 *database;    /* NULL unless it is an SQLite file */
    GByteArray *unpacked; /* the database's bytes, where they came from gzip or a pipe */

    /* Any other file is read once from start to end, in chunks, so it may come through a pipe. */
    CkeReading *reading;
    int64_t file_bytes; /* 0 for a pipe */
    unsigned char *chunk;
    size_t chunk_bytes; /* 0 at the end, and for a database */
} CkeSource;

/* "-" is standard input. The first chunk is read at once, less a UTF-8 byte order mark. */
CkeSource *cke_source_open(const char *path, GError **error);
void cke_source_free(CkeSource *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkeSource, cke_source_free)

/* For recognising a format, before the next chunk is read. */
bool cke_source_is_trace(const CkeSource *source);
bool cke_source_is_json(const CkeSource *source);
bool cke_source_starts_with(const CkeSource *source, const char *magic);
bool cke_source_mentions(const CkeSource *source, const char *text); /* in its first chunk */

/* Refuses a file that is beyond the limits on size and on unpacking, as reading a chunk does. */
bool cke_source_check_size(const CkeSource *source, GError **error);
bool cke_source_next_chunk(CkeSource *source, GError **error);

/* How much of the file has been read in chunks, from 0 to 1. */
double cke_source_fraction(const CkeSource *source);
