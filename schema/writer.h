/* Writes a trace, for the recorder and the importers.
 *
 * Rows refer to each other by the numbers that the cke_writer_add_* functions return, in the fields
 * that hold indices in a loaded trace. Devices and calls are the exception: their ids are the
 * caller's, so that a row can name one before it is written. NULL and "" both mean unknown.
 *
 * The first failure sticks and later rows are ignored, so callers check only when they commit. */
#pragma once

#include "schema/trace.h"

#include <sqlite3.h>

typedef struct CkeWriter CkeWriter;

#define CKE_NO_ID INT64_C(-1)

/* Makes the id of a call, or the key of an event, from the number that its process gave it.
 * `source` tells apart processes or files that use the same numbers. */
static inline int64_t cke_source_id(uint32_t source, uint64_t number)
{
    return (int64_t)(((uint64_t)(source & 0x7fffff) << 40) | (number & ((UINT64_C(1) << 40) - 1)));
}

/* Refuses an existing file unless `replace`. Others can read the file while it grows. */
CkeWriter *cke_writer_create(const char *path, bool replace, GError **error);
CkeWriter *cke_writer_create_in_memory(void);

/* Keeps what was committed, as an incomplete trace unless cke_writer_finish() succeeded. */
void cke_writer_free(CkeWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkeWriter, cke_writer_free)

bool cke_writer_commit(CkeWriter *writer, GError **error);

/* Marks the trace as having ended cleanly, and leaves one file. */
bool cke_writer_finish(CkeWriter *writer, GError **error);

/* Writes nothing more to the file, not even when it is freed. `why` is what commits then say. */
void cke_writer_abandon(CkeWriter *writer, const GError *why);

/* Keeps the trace marked as incomplete even when it is finished, as when it is merged from one that
 * is. */
void cke_writer_mark_cut_short(CkeWriter *writer);

/* Whether readers may take the trace for complete before it is finished, as between captures. */
void cke_writer_mark_whole(CkeWriter *writer, bool is_whole);

/* For cke_trace_load_database(). The writer keeps owning it. */
sqlite3 *cke_writer_database(CkeWriter *writer);

void cke_writer_set_meta(CkeWriter *writer, const char *key, const char *value);
void cke_writer_add_loss(CkeWriter *writer, const char *reason, int64_t count);
void cke_writer_add_notice(CkeWriter *writer, const CkeNotice *notice);
bool cke_writer_has_remarks(const CkeWriter *writer); /* a loss or a notice */

/* Equal texts and equal shapes get equal numbers. */
uint32_t cke_writer_add_string(CkeWriter *writer, const char *text);
uint32_t cke_writer_add_shape(CkeWriter *writer, const CkeShape *shape);

/* Equal frames get equal numbers, and so do equal stacks. A stack is built from its outermost frame
 * inwards, starting with CKE_NO_STACK for `caller`. Beyond CKE_STACK_LIMIT, there is a notice and
 * `caller` is returned. */
uint32_t cke_writer_add_frame(CkeWriter *writer, const CkeFrame *frame);
uint32_t cke_writer_add_stack(CkeWriter *writer, uint32_t frame, uint32_t caller);

/* A number for CkeBuffer.allocation that is new in this trace. Add a buffer with it before asking
 * for another. */
uint32_t cke_writer_add_allocation(CkeWriter *writer);

/* Equal buffers get equal numbers, and so do equal sets. `accesses` are in the arguments' order,
 * and may name a buffer twice; the writer merges those. `flags` are CkeAccessSetFlags. The result
 * is CKE_NO_ACCESSES for an empty set, and beyond CKE_ACCESS_SET_LIMIT, where there is a notice. */
uint32_t cke_writer_add_buffer(CkeWriter *writer, const CkeBuffer *buffer);
uint32_t cke_writer_add_accesses(CkeWriter *writer, CkeAccess *accesses, size_t count,
                                 uint32_t flags);

/* Replaces an earlier row with the same id. CkeQueue.device holds this id. */
void cke_writer_set_device(CkeWriter *writer, const CkeDevice *device);
uint32_t cke_writer_add_process(CkeWriter *writer, const CkeProcess *process);
uint32_t cke_writer_add_thread(CkeWriter *writer, const CkeThread *thread);
uint32_t cke_writer_add_queue(CkeWriter *writer, const CkeQueue *queue);
void cke_writer_update_queue(CkeWriter *writer, uint32_t id, const CkeQueue *queue);

/* Uses the times, `queue`, `shape`, `channel` and `accesses`; `call` is an id or CKE_NO_ID. An
 * operation with impossible times is counted as lost, and CKE_NONE is returned in place of its id.
 */
uint32_t cke_writer_add_operation(CkeWriter *writer, const CkeOperation *operation, int64_t call);
/* The same for a node of a graph, with the stack that captured it, or CKE_NO_STACK. */
uint32_t cke_writer_add_captured(CkeWriter *writer, const CkeOperation *operation, int64_t call,
                                 uint32_t stack);
/* For an operation that was added without one. */
void cke_writer_set_captured_stack(CkeWriter *writer, uint32_t operation, uint32_t stack);
void cke_writer_add_block(CkeWriter *writer, const CkeBlock *block);

/* Two calls with one id are a runtime call and the driver call inside it. The outer one is kept. */
void cke_writer_add_call(CkeWriter *writer, int64_t id, const CkeCall *call);
/* For a call that was added without a stack. */
void cke_writer_set_call_stack(CkeWriter *writer, int64_t id, uint32_t stack);
void cke_writer_add_range(CkeWriter *writer, const CkeRange *range);
void cke_writer_add_collective(CkeWriter *writer, const CkeCollective *collective);

typedef struct {
    CkeSyncKind kind;
    int64_t call;
    uint32_t queue; /* or CKE_NONE */
    int64_t target; /* the id of the call that is waited for, or CKE_NO_ID */
    int64_t event;  /* or a key that a CKE_SYNC_MARKER row carries too, or CKE_NO_ID */
} CkeSyncRow;

void cke_writer_add_sync(CkeWriter *writer, const CkeSyncRow *sync);
void cke_writer_add_overhead(CkeWriter *writer, const CkeOverhead *overhead, int64_t call);
void cke_writer_add_host_function(CkeWriter *writer, const CkeHostFunction *function, int64_t call);

/* Its `device` is the id of one that has been set. */
void cke_writer_add_migration(CkeWriter *writer, const CkeMigration *migration);

/* Replaces the capture of this number, or with 0 adds one. It may end at CKE_STILL_ON_NS. */
void cke_writer_set_capture(CkeWriter *writer, uint32_t number, CkeInterval time);
void cke_writer_add_pause(CkeWriter *writer, const CkePause *pause);
