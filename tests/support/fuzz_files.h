/* What the fuzz targets for the loader and the importers share. */
#pragma once

#include "schema/trace.h"

#include <sqlite3.h>

/* Opens the bytes as a trace file. They must be refused with a message, or give a trace that keeps
 * the promises of schema/trace.h and can be measured and exported. Returns whether it opened. */
bool cke_fuzz_open(const uint8_t *data, size_t size);

/* Takes over the bytes, and asserts that they open. */
void cke_fuzz_add_file(GPtrArray *seeds, void *data, size_t size);

/* With small pages, so that mutations mostly hit data. */
void cke_fuzz_add_database(GPtrArray *seeds, sqlite3 *database);

/* The same for the database that a file of SQL makes. */
void cke_fuzz_add_script(GPtrArray *seeds, const char *path);

/* The contents of a file, as a new string. */
char *cke_fuzz_read(const char *path, size_t *size);
