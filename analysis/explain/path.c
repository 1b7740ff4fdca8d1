#include "analysis/explain/path.h"

#include "analysis/times.h"
#include "schema/sort.h"

#include <string.h>

enum {
    PIECES_A_TOTAL = 64,
};

typedef struct {
    int64_t lines_ns[CKE_LINE_COUNT];
} Total;

struct CkePath {
    CkePathPiece *pieces;
    size_t count;
    Total *totals; /* of the pieces before every PIECES_A_TOTAL-th */
};

static void put_in_order(CkePath *path)
{
    CkePathPiece *pieces = path->pieces;
    for (size_t i = 0; i < path->count / 2; i++) {
        CkePathPiece first = pieces[i];
        pieces[i] = pieces[path->count - 1 - i];
        pieces[path->count - 1 - i] = first;
    }
    cke_sort_by_start(pieces, path->count, sizeof *pieces);
    size_t kept = 0;
    for (size_t i = 0; i < path->count; i++) {
        CkePathPiece piece = pieces[i];
        if (kept > 0)
            piece.time.start_ns = MAX(piece.time.start_ns, pieces[kept - 1].time.end_ns);
        if (cke_length_ns(piece.time) > 0)
            pieces[kept++] = piece;
    }
    path->count = kept;
}

CkePath *cke_path_new(GArray *pieces)
{
    CkePath *path = g_new(CkePath, 1);
    path->count = pieces->len;
    path->pieces = (CkePathPiece *)g_array_free(pieces, FALSE);
    put_in_order(path);
    path->totals = g_new(Total, path->count / PIECES_A_TOTAL + 1);
    Total total = {0};
    for (size_t i = 0; i <= path->count; i++) {
        if (i % PIECES_A_TOTAL == 0)
            path->totals[i / PIECES_A_TOTAL] = total;
        if (i < path->count)
            total.lines_ns[path->pieces[i].line] += cke_length_ns(path->pieces[i].time);
    }
    return path;
}

void cke_path_free(CkePath *path)
{
    g_free(path->pieces);
    g_free(path->totals);
    g_free(path);
}

const CkePathPiece *cke_path_pieces(const CkePath *path, CkeInterval time, size_t *count)
{
    const size_t size = sizeof *path->pieces;
    size_t first = cke_sort_count_below(path->pieces, path->count, size, time.start_ns);
    size_t end = cke_sort_count_below(path->pieces, path->count, size, time.end_ns);
    first -= first > 0 && path->pieces[first - 1].time.end_ns > time.start_ns;
    *count = time.start_ns < time.end_ns ? end - first : 0;
    return *count ? &path->pieces[first] : NULL;
}

void cke_path_sum(const CkePath *path, CkeInterval time, int64_t lines_ns[CKE_LINE_COUNT])
{
    memset(lines_ns, 0, sizeof(Total));
    size_t count = 0;
    const CkePathPiece *first = cke_path_pieces(path, time, &count);
    size_t i = count ? (size_t)(first - path->pieces) : 0;
    size_t end = i + count;
    /* Only the first and the last piece can stick out, so the totals serve for those between. */
    size_t from = i / PIECES_A_TOTAL + 1;
    size_t to = count ? (end - 1) / PIECES_A_TOTAL : 0;
    for (int line = 0; from < to && line < CKE_LINE_COUNT; line++)
        lines_ns[line] = path->totals[to].lines_ns[line] - path->totals[from].lines_ns[line];
    for (; i < end; i++) {
        if (from < to && i == from * PIECES_A_TOTAL)
            i = to * PIECES_A_TOTAL;
        const CkePathPiece *piece = &path->pieces[i];
        lines_ns[piece->line] +=
            MIN(piece->time.end_ns, time.end_ns) - MAX(piece->time.start_ns, time.start_ns);
    }
}
