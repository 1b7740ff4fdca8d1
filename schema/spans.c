#include "schema/spans.h"

#include "schema/sort.h"

/* Widens `span` if the other one begins in it or right after it. */
static bool absorb(CkeSpan *span, CkeSpan other)
{
    if (other.first < span->first || (other.first > span->last && other.first - 1 > span->last))
        return false;
    span->last = MAX(span->last, other.last);
    return true;
}

void cke_span_set_add(CkeSpanSet *set, int64_t first, int64_t last)
{
    CkeSpan span = {first, last};
    if (set->count == 0 || !absorb((CkeSpan *)set->items + set->count - 1, span))
        CKE_ROWS_APPEND(set, CkeSpan) = span;
}

void cke_span_set_settle(CkeSpanSet *set)
{
    CkeSpan *spans = set->items;
    cke_sort_by_start(spans, set->count, sizeof *spans);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < set->count; i++) {
        if (kept == 0 || !absorb(&spans[kept - 1], spans[i]))
            spans[kept++] = spans[i];
    }
    set->count = kept;
}

bool cke_span_set_meets(const CkeSpanSet *set, int64_t first, int64_t last)
{
    const CkeSpan *spans = set->items;
    size_t next = cke_sort_count_below(spans, set->count, sizeof *spans, first);
    return (next > 0 && spans[next - 1].last >= first) ||
           (next < set->count && spans[next].first <= last);
}

int64_t cke_span_set_size(const CkeSpanSet *set)
{
    const CkeSpan *spans = set->items;
    int64_t size = 0;
    for (uint32_t i = 0; i < set->count; i++)
        size +=
            (int64_t)MIN((uint64_t)spans[i].last - (uint64_t)spans[i].first, UINT32_MAX - 1) + 1;
    return size;
}

void cke_span_set_clear(CkeSpanSet *set)
{
    g_free(set->items);
    *set = (CkeSpanSet){0};
}
