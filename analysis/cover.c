#include "analysis/cover.h"

#include "schema/rows.h"
#include "schema/sort.h"

typedef struct {
    int64_t start_ns;
    int64_t end_ns;
    int64_t earlier_ns; /* in the pieces before it */
} Piece;

struct CkeCover {
    Piece *pieces; /* in order, and apart */
    uint32_t count;
};

CkeCover *cke_cover_new(const CkeSelection *selection, uint32_t device, unsigned kinds)
{
    CkeRows rows = {0};
    Piece *last = NULL;
    for (uint32_t i = 0; (i = cke_selection_next(selection, device, i)) != CKE_NONE; i++) {
        CkeInterval time = cke_selection_clip(selection, i);
        if (!(cke_cover_kind_of(selection->trace, i) & kinds) || !cke_length_ns(time))
            continue;
        if (last && time.start_ns <= last->end_ns) {
            last->end_ns = MAX(last->end_ns, time.end_ns);
            continue;
        }
        int64_t earlier_ns = last ? last->earlier_ns + (last->end_ns - last->start_ns) : 0;
        last = cke_rows_append(&rows, sizeof *last);
        *last = (Piece){time.start_ns, time.end_ns, earlier_ns};
    }
    return g_memdup2(&(CkeCover){rows.items, rows.count}, sizeof(CkeCover));
}

void cke_cover_free(CkeCover *cover)
{
    g_free(cover->pieces);
    g_free(cover);
}

static size_t count_begun(const CkeCover *cover, int64_t time_ns)
{
    return cke_sort_count_below(cover->pieces, cover->count, sizeof(Piece), time_ns);
}

static int64_t covered_before(const CkeCover *cover, int64_t time_ns)
{
    size_t begun = count_begun(cover, time_ns);
    const Piece *last = begun ? &cover->pieces[begun - 1] : NULL;
    return last ? last->earlier_ns + (MIN(last->end_ns, time_ns) - last->start_ns) : 0;
}

int64_t cke_cover_ns(const CkeCover *cover, CkeInterval interval)
{
    return MAX(covered_before(cover, interval.end_ns) - covered_before(cover, interval.start_ns),
               0);
}

bool cke_cover_next(const CkeCover *cover, CkeInterval *rest, CkeInterval *piece)
{
    size_t next = count_begun(cover, rest->start_ns);
    next -= next > 0 && cover->pieces[next - 1].end_ns > rest->start_ns;
    if (next == cover->count)
        return false;
    *piece = (CkeInterval){MAX(cover->pieces[next].start_ns, rest->start_ns),
                           MIN(cover->pieces[next].end_ns, rest->end_ns)};
    rest->start_ns = piece->end_ns;
    return piece->start_ns < piece->end_ns;
}

bool cke_cover_next_gap(const CkeCover *cover, CkeInterval *rest, CkeInterval *gap)
{
    while (rest->start_ns < rest->end_ns) {
        *gap = *rest;
        CkeInterval piece;
        if (cke_cover_next(cover, rest, &piece))
            gap->end_ns = piece.start_ns;
        else
            rest->start_ns = rest->end_ns;
        if (gap->start_ns < gap->end_ns)
            return true;
    }
    return false;
}
