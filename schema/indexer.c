#include "schema/indexer.h"

CkeIndexer cke_indexer_begin(CkeInserter *inserter)
{
    CkeIndexer indexer = {inserter, cke_time_index_new(),
                          cke_outliner_new((CkeScan){inserter->database, inserter->path})};
    for (CkeIndexKey key = 0; key <= CKE_KEY_RANGE; key++)
        indexer.batches[key].rows = g_new(CkeTimedRow, CKE_OUTLINER_BATCH);
    return indexer;
}

void cke_indexer_clear(CkeIndexer *indexer)
{
    g_clear_pointer(&indexer->index, cke_time_index_free);
    g_clear_pointer(&indexer->outliner, cke_outliner_free);
    for (CkeIndexKey key = 0; key <= CKE_KEY_RANGE; key++)
        g_clear_pointer(&indexer->batches[key].rows, g_free);
}

static void note(CkeIndexer *indexer, CkeIndexKey key)
{
    CkeBatch *batch = &indexer->batches[key];
    cke_time_index_note_all(indexer->index, key, batch->rows + batch->noted,
                            batch->count - batch->noted);
    batch->noted = batch->count;
}

static void digest(CkeIndexer *indexer, CkeIndexKey key)
{
    note(indexer, key);
    CkeBatch *batch = &indexer->batches[key];
    if (indexer->outliner && key == CKE_KEY_OPERATION &&
        !cke_outliner_knows(indexer->outliner, batch->rows, batch->count)) {
        cke_inserter_flush(indexer->inserter);
        if (indexer->inserter->error || !cke_outliner_learn(indexer->outliner, NULL))
            g_clear_pointer(&indexer->outliner, cke_outliner_free);
    }
    if (indexer->outliner)
        cke_outliner_add(indexer->outliner, cke_outline_kind_of(key), batch->rows, batch->count);
    batch->count = batch->noted = 0;
}

static inline void add(CkeIndexer *indexer, CkeIndexKey key, CkeTimedRow row)
{
    CkeBatch *batch = &indexer->batches[key];
    batch->rows[batch->count++] = row;
    if (batch->count == CKE_OUTLINER_BATCH)
        digest(indexer, key);
}

void cke_indexer_add_operation(CkeIndexer *indexer, const CkeOperation *operation)
{
    add(indexer, CKE_KEY_OPERATION,
        (CkeTimedRow){operation->start_ns, operation->end_ns, indexer->rows[CKE_KEY_OPERATION]++,
                      operation->queue, operation->shape});
}

void cke_indexer_add_call(CkeIndexer *indexer, int64_t id, const CkeCall *call)
{
    add(indexer, CKE_KEY_CALL, (CkeTimedRow){call->start_ns, call->end_ns, id, call->thread});
}

void cke_indexer_add_range(CkeIndexer *indexer, const CkeRange *range)
{
    add(indexer, CKE_KEY_RANGE,
        (CkeTimedRow){range->start_ns, range->end_ns, ++indexer->rows[CKE_KEY_RANGE],
                      range->thread});
}

void cke_indexer_set_queue(CkeIndexer *indexer, uint32_t queue, int64_t device_id)
{
    if (indexer->outliner && cke_outliner_contradicts(indexer->outliner, queue, device_id))
        g_clear_pointer(&indexer->outliner, cke_outliner_free);
}

void cke_indexer_add_row(CkeIndexer *indexer, CkeIndexKey key, int64_t first, int64_t last)
{
    cke_time_index_note(indexer->index, key, ++indexer->rows[key], (CkeSpan){first, last});
}

void cke_indexer_add_marker(CkeIndexer *indexer, int64_t event)
{
    cke_time_index_note(indexer->index, CKE_KEY_MARKER, indexer->rows[CKE_KEY_SYNC],
                        (CkeSpan){event, event});
}

void cke_indexer_flush(CkeIndexer *indexer)
{
    for (CkeIndexKey key = 0; key <= CKE_KEY_RANGE; key++)
        note(indexer, key);
    cke_time_index_store(indexer->index, indexer->inserter);
}

void cke_indexer_finish(CkeIndexer *indexer)
{
    if (indexer->rows[CKE_KEY_OPERATION] <= CKE_OUTLINE_SMALL_TRACE)
        return;
    for (CkeIndexKey key = 0; key <= CKE_KEY_RANGE; key++)
        digest(indexer, key);
    g_autoptr(CkeOutliner) outliner = g_steal_pointer(&indexer->outliner);
    if (!outliner || indexer->inserter->error)
        return;
    /* That may take a while, in which the rows should be safe. */
    cke_inserter_execute(indexer->inserter, "COMMIT; BEGIN");
    g_autoptr(CkeOutline) made = cke_outliner_finish(outliner, NULL);
    if (made)
        cke_outline_store(made, indexer->inserter);
    cke_inserter_flush(indexer->inserter);
}
