/* Adds another profiler's events to the trace, in the terms of CUPTI and its like: process ids,
 * device numbers, stream ids, and the correlation ids that tie a kernel to its launch call.
 *
 * Add a file's calls first, then its operations, and then the rest. */
#pragma once

#include "schema/import/places.h"

/* A call, range or overhead. */
typedef struct {
    int64_t start_ns;
    int64_t end_ns;
    int64_t pid;
    int64_t tid;
    int64_t correlation; /* 0 for none */
    const char *name;
} CkeHostEvent;

typedef struct {
    int64_t start_ns;
    int64_t end_ns;
    CkeStream stream;
    int64_t correlation;
    const char *name;    /* NULL for a transfer */
    CkeShape shape;      /* but for its name */
    uint32_t channel;    /* or CKE_NONE */
    uint32_t collective; /* for an importer that gathers them: its place among them, plus 1 */
    bool counts_threads; /* in its grid, and not blocks */
} CkeDeviceEvent;

/* See CkeCollective. */
typedef struct {
    int64_t start_ns;
    int64_t pid;
    int64_t tid;
    const char *name;
    const char *communicator;
    int64_t sequence;
    uint32_t ranks;
} CkeCollectiveEvent;

typedef struct {
    CkeSyncKind kind;
    CkeStream stream; /* its `stream` is CKE_UNKNOWN where a whole context or none is meant */
    int64_t correlation;
    int64_t target; /* the correlation of the event record that is waited for, or 0 */
    int64_t event;  /* or a number that a marker of this process shares, or 0 */
} CkeSyncEvent;

/* `stack` is one that the writer gave, or CKE_NO_STACK. */
void cke_import_call(CkeImport *import, const CkeHostEvent *event, uint32_t stack, bool failed);

/* Returns its id, or CKE_NONE where it is lost. */
uint32_t cke_import_operation(CkeImport *import, const CkeDeviceEvent *event);

/* Of the operation with that id or, for CKE_NONE, on the event's thread. */
void cke_import_collective(CkeImport *import, const CkeCollectiveEvent *event, uint32_t operation);
void cke_import_sync(CkeImport *import, const CkeSyncEvent *event);

/* `event` has the correlation of the call that enqueued it, and a `tid` of 0 if that is unknown. */
void cke_import_host_function(CkeImport *import, const CkeHostEvent *event,
                              const CkeStream *stream);

/* A range without an end was still open when the capture stopped. */
void cke_import_range(CkeImport *import, const CkeHostEvent *event);
void cke_import_overhead(CkeImport *import, const CkeHostEvent *event, CkeOverheadKind kind);

/* At the end of a file: adds the waits that it shows only as calls, such as
 * cudaStreamSynchronize. */
void cke_import_finish_waits(CkeImport *import);

/* CKE_UNKNOWN for the numbers that profilers write for no stream. */
static inline int64_t cke_import_stream(int64_t stream)
{
    return stream < 0 || stream == UINT32_MAX ? CKE_UNKNOWN : stream;
}

/* 0 for what does not fit. */
static inline uint32_t cke_import_size(int64_t value)
{
    return value > 0 && value <= UINT32_MAX ? (uint32_t)value : 0;
}
