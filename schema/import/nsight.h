/* What the two halves of the reader of Nsight Systems' SQLite exports share.
 *
 * An export has only the tables that hold something, and columns come and go between versions. */
#pragma once

#include "schema/import/events.h"
#include "schema/scan.h"

typedef struct {
    CkeImport *import;
    CkeProvenance provenance;
    GHashTable *strings; /* by id */
    GHashTable *gpus;    /* by id */
    const char *program; /* or NULL */
    GString *command;
    GString *environment;
    GHashTable *function_threads; /* the thread that ran a host function, by its call */
    CkeRows records;              /* cudaEventRecord calls, where the export does not number them */
} CkeNsight;

typedef struct {
    const char *name;
    /* An absent column reads as NULL, unless it is marked with a "!" in front. */
    const char *columns;
    void (*read)(CkeNsight *nsight, CkeRow *row);
    void (*finish)(CkeNsight *nsight); /* may be NULL */
} CkeNsightTable;

extern const CkeImporter cke_importer_nsight;

/* Each ends with a row of zeros. */
extern const CkeNsightTable cke_nsight_context_tables[];
extern const CkeNsightTable cke_nsight_event_tables[];

/* The text that a column names by its id, or NULL. */
const char *cke_nsight_string(CkeNsight *nsight, CkeRow *row, int column);

/* A global id packs the machine, the process and the thread. */
static inline int64_t cke_nsight_pid(CkeRow *row, int column)
{
    return (int64_t)((uint64_t)cke_row_any(row, column, 0) >> 24 & 0xffffff);
}

static inline uint32_t cke_nsight_size(CkeRow *row, int column)
{
    return cke_import_size(cke_row_any(row, column, 0));
}
