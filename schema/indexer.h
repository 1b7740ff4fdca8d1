/* Keeps the time index and the outline of a trace that is being written. The writer tells it of
 * each row that it adds to a big table. */
#pragma once

#include "schema/outline/outliner.h"

/* The tables with the most rows are indexed and outlined many rows at a time. */
typedef struct {
    CkeTimedRow *rows;
    uint32_t count;
    uint32_t noted; /* how many of them the index has */
} CkeBatch;

typedef struct {
    CkeInserter *inserter; /* borrowed */
    CkeTimeIndex *index;
    CkeOutliner *outliner; /* NULL once there is to be no outline */
    int64_t rows[CKE_KEY_COUNT];
    CkeBatch batches[CKE_KEY_RANGE + 1];
} CkeIndexer;

CkeIndexer cke_indexer_begin(CkeInserter *inserter);
void cke_indexer_clear(CkeIndexer *indexer);

void cke_indexer_add_operation(CkeIndexer *indexer, const CkeOperation *operation);
void cke_indexer_add_call(CkeIndexer *indexer, int64_t id, const CkeCall *call);
void cke_indexer_add_range(CkeIndexer *indexer, const CkeRange *range);
void cke_indexer_set_queue(CkeIndexer *indexer, uint32_t queue, int64_t device_id);

/* A row of another table, whose ids SQLite counts from 1. See cke_time_index_note(). */
void cke_indexer_add_row(CkeIndexer *indexer, CkeIndexKey key, int64_t first, int64_t last);

/* The last row of `sync` records this event. */
void cke_indexer_add_marker(CkeIndexer *indexer, int64_t event);

/* Before each commit. */
void cke_indexer_flush(CkeIndexer *indexer);

/* Before the last, with everything flushed. */
void cke_indexer_finish(CkeIndexer *indexer);
