#include "schema/indexer.h"

CkeIndexer cke_indexer_begin(CkeInserter *inserter)
{
    return (CkeIndexer){inserter, cke_time_index_new(),
                        cke_outliner_new((CkeScan){inserter->database, inserter->path})};
}

void cke_indexer_clear(CkeIndexer *indexer)
{
    g_clear_pointer(&indexer->index, cke_time_index_free);
    g_clear_pointer(&indexer->outliner, cke_outliner_free);
}

static void digest(CkeIndexer *indexer)
{
    cke_inserter_flush(indexer->inserter);
    if (indexer->inserter->error)
        g_clear_pointer(&indexer->outliner, cke_outliner_free);
    else
        cke_outliner_digest(indexer->outliner);
}

void cke_indexer_add_operation(CkeIndexer *indexer, const CkeOperation *operation)
{
    cke_time_index_note(indexer->index, CKE_KEY_OPERATION, indexer->rows[CKE_KEY_OPERATION]++,
                        (CkeSpan){operation->start_ns, operation->end_ns});
    if (indexer->outliner &&
        cke_outliner_add(indexer->outliner, CKE_OUTLINE_QUEUE, operation->start_ns,
                         operation->end_ns, operation->queue, operation->shape))
        digest(indexer);
}

void cke_indexer_add_call(CkeIndexer *indexer, int64_t id, const CkeCall *call)
{
    cke_time_index_note(indexer->index, CKE_KEY_CALL, id, (CkeSpan){call->start_ns, call->end_ns});
    if (indexer->outliner && cke_outliner_add(indexer->outliner, CKE_OUTLINE_CALLS, call->start_ns,
                                              call->end_ns, call->thread, 0))
        digest(indexer);
}

void cke_indexer_add_range(CkeIndexer *indexer, const CkeRange *range)
{
    cke_indexer_add_row(indexer, CKE_KEY_RANGE, range->start_ns, range->end_ns);
    if (indexer->outliner && cke_outliner_add(indexer->outliner, CKE_OUTLINE_RANGES,
                                              range->start_ns, range->end_ns, range->thread, 0))
        digest(indexer);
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
    cke_time_index_store(indexer->index, indexer->inserter);
}

void cke_indexer_finish(CkeIndexer *indexer)
{
    g_autoptr(CkeOutliner) outliner = g_steal_pointer(&indexer->outliner);
    if (!outliner || indexer->inserter->error ||
        indexer->rows[CKE_KEY_OPERATION] <= CKE_OUTLINE_SMALL_TRACE)
        return;
    /* That may take a while, in which the rows should be safe. */
    cke_inserter_execute(indexer->inserter, "COMMIT; BEGIN");
    g_autoptr(CkeOutline) made = cke_outliner_finish(outliner, NULL);
    if (made)
        cke_outline_store(made, indexer->inserter);
    cke_inserter_flush(indexer->inserter);
}
