/* Tells which rows of the big tables can matter to a span of time.
 *
 * Rows are written roughly in the order of time, and never move. So the index only notes, for each
 * "chunk" of 4,096 row ids, the earliest start and the latest end. A row that is out of order makes
 * a reader look at more chunks, but is never missed. Rows without a time of their own are noted by
 * the id that they refer to.
 *
 * The writer stores its notes with every commit, so a killed recording has an index too. For a file
 * without one, the reader takes the same notes in one pass over the tables. */
#pragma once

#include "schema/inserter.h"
#include "schema/scan.h"

#define CKE_CHUNK_BITS 12
#define CKE_CHUNK_ROWS (1 << CKE_CHUNK_BITS)

/* These numbers are part of the file format. */
typedef enum {
    /* By time. */
    CKE_KEY_OPERATION,
    CKE_KEY_CALL,
    CKE_KEY_RANGE,
    CKE_KEY_OVERHEAD,
    CKE_KEY_HOST_FUNCTION,
    CKE_KEY_MIGRATION,
    CKE_KEY_COLLECTIVE,

    CKE_KEY_BLOCK,  /* by operation */
    CKE_KEY_SYNC,   /* by call */
    CKE_KEY_MARKER, /* the rows of `sync` that record an event, by that event */
    CKE_KEY_COUNT,
} CkeIndexKey;

/* An operation, a call or a range, as far as the index and the outline care. */
typedef struct {
    int64_t start_ns;
    int64_t end_ns;
    int64_t id;
    uint32_t subject; /* a queue or a thread */
    uint32_t shape;   /* of an operation */
} CkeTimedRow;

typedef struct CkeTimeIndex CkeTimeIndex;

CkeTimeIndex *cke_time_index_new(void);
void cke_time_index_free(CkeTimeIndex *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkeTimeIndex, cke_time_index_free)

const char *cke_time_index_table(CkeIndexKey key);

/* `values` is a row's start and end, or twice the id that it refers to. */
void cke_time_index_note(CkeTimeIndex *index, CkeIndexKey key, int64_t row, CkeSpan values);
void cke_time_index_note_all(CkeTimeIndex *index, CkeIndexKey key, const CkeTimedRow *rows,
                             size_t count);

/* Adds the notes to those in the file, and forgets them. */
void cke_time_index_store(CkeTimeIndex *index, CkeInserter *inserter);

/* The index of a trace, for the tables that the CkeLoadParts `parts` need. */
CkeTimeIndex *cke_time_index_read(CkeScan scan, unsigned parts, GError **error);

/* Adds to `rows` the chunks that may have a value in `values`. */
void cke_time_index_find(const CkeTimeIndex *index, CkeIndexKey key, const CkeSpanSet *values,
                         CkeSpanSet *rows);

/* The reverse: adds to `values` those of the chunks that have a row in `rows`. */
void cke_time_index_values(const CkeTimeIndex *index, CkeIndexKey key, const CkeSpanSet *rows,
                           CkeSpanSet *values);

int64_t cke_time_index_count(const CkeTimeIndex *index, CkeIndexKey key);

/* From the first start to the last end. Without rows, it ends before it starts. */
CkeInterval cke_time_index_extent(const CkeTimeIndex *index, CkeIndexKey key);

/* The operations' chunks, in the order of their starts, are a ruler that measures time in
 * operations. This is how many chunks start before a time. */
int64_t cke_time_index_place(const CkeTimeIndex *index, int64_t time_ns);

/* When the chunk at that place starts: INT64_MIN up to place 0, and INT64_MAX beyond the last. */
int64_t cke_time_index_time(const CkeTimeIndex *index, int64_t place);

/* With about that many more operations at either end. */
CkeInterval cke_time_index_widen(const CkeTimeIndex *index, CkeInterval time, int64_t operations);

static inline CkeSpan cke_chunk_around(int64_t row)
{
    return (CkeSpan){row & ~(int64_t)(CKE_CHUNK_ROWS - 1), row | (CKE_CHUNK_ROWS - 1)};
}
