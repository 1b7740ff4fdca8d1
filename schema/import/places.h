/* Where imported events happen: processes, threads, devices and streams. Importers name them by the
 * file's own numbers, and get the numbers that they have in the trace. */
#pragma once

#include "schema/import/importing.h"

/* Correlation ids lie below this. Calls that have none are numbered from here. */
#define CKE_CORRELATION_LIMIT (INT64_C(1) << 39)

#define CKE_MIGRATION_STREAM (INT64_MIN + 1) /* unified memory moves outside any stream */

typedef struct {
    int64_t pid;
    int64_t device; /* of an operation: from 0 to INT32_MAX */
    int64_t context;
    int64_t stream;
    int64_t green; /* the green context, where that is given beside its parent; or 0 */
} CkeStream;

void cke_import_places_init(CkeImport *import);
void cke_import_describe_process(CkeImport *import, int64_t pid, const char *name);

/* `device->id` is its number in process `pid`. Either may be CKE_UNKNOWN, which stands for all
 * that are not described. Its name and identity may be NULL. */
void cke_import_describe_device(CkeImport *import, int64_t pid, const CkeDevice *device);

/* `flags` are CkeQueueFlags, and add to those given earlier. */
void cke_import_describe_stream(CkeImport *import, int64_t pid, int64_t stream, uint32_t flags,
                                int32_t priority);

/* `sms` is 0 where unknown. */
void cke_import_describe_green_context(CkeImport *import, int64_t pid, int64_t context,
                                       int64_t parent, uint32_t sms);

uint32_t cke_import_thread(CkeImport *import, int64_t pid, int64_t tid);
uint32_t cke_import_queue(CkeImport *import, const CkeStream *stream);

/* The queue that a wait names, whose device may be another than the waiter's; or CKE_NONE. */
uint32_t cke_import_awaited_queue(CkeImport *import, const CkeStream *stream);

/* The trace's id for a call or an event that process `pid` gave this number. */
int64_t cke_import_id(CkeImport *import, int64_t pid, uint64_t number);

/* The same for a correlation id. CKE_NO_ID for 0, and for whatever else cannot be one. */
int64_t cke_import_call_id(CkeImport *import, int64_t pid, int64_t correlation);
