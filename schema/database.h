/* Creates the SQLite file of a trace, and opens any SQLite file without changing it.
 *
 * "The log" is SQLite's write-ahead log, FILE-wal, which has an index in FILE-shm. */
#pragma once

#include <glib.h>
#include <sqlite3.h>
#include <stdbool.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3, sqlite3_close)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

/* An empty trace in WAL mode. With `replace`, it is written over a file that is there. */
sqlite3 *cke_database_create(const char *path, bool replace, GError **error);
/* Without the views, which only people query, and which take a millisecond to make. */
sqlite3 *cke_database_create_in_memory(void);

/* Removes the log and its index. Call it before a new trace takes the name of an old one, or SQLite
 * would apply the old log to the new file. */
void cke_database_remove_side_files(const char *path);

/* Closes a trace that was being written. It drops what was not committed and merges the log into
 * the file, so that one file remains. */
void cke_database_close_written(sqlite3 *database);

/* Works in a read-only folder, without locks, and with the log that a killed recorder left behind.
 * The result is inside a transaction, so it does not change even if the trace is still being
 * recorded. */
sqlite3 *cke_database_open_read_only(const char *path, GError **error);

/* The same for the content of the file at `path`. The bytes must outlive the result. */
sqlite3 *cke_database_open_bytes(unsigned char *bytes, size_t size, const char *path,
                                 GError **error);

/* By its application id. */
bool cke_database_is_trace(sqlite3 *database);

/* The first column of the first row, or `fallback`. */
gint64 cke_database_integer(sqlite3 *database, const char *sql, gint64 fallback);

/* With the pages that are still in the log. */
gint64 cke_database_size_bytes(sqlite3 *database);
