/* A device's critical path, moment by moment: which line of the ledger each moment went to.
 *
 * The pieces of the steady steps add up to their ledger. Where the ledger divides one wait or one
 * kernel between two lines, the amounts are exact but their order within it is not known. */
#pragma once

#include "analysis/explain/cause.h"
#include "schema/trace.h"

typedef struct {
    CkeInterval time;
    uint32_t operation; /* that ran or waited meanwhile */
    uint32_t call;      /* in or before which the time went, or CKE_NONE */
    CkeLine line;
} CkePathPiece;

typedef struct CkePath CkePath;

/* Takes an array of CkePathPiece, the latest first. One that is out of that order is put in its
 * place, and where two overlap the earlier one counts. */
CkePath *cke_path_new(GArray *pieces);
void cke_path_free(CkePath *path);

/* The pieces that touch the time, in order, and their number. */
const CkePathPiece *cke_path_pieces(const CkePath *path, CkeInterval time, size_t *count);

/* Sets each line's part of the time. The cost does not depend on the time's length. */
void cke_path_sum(const CkePath *path, CkeInterval time, int64_t lines_ns[CKE_LINE_COUNT]);
