/* A set of integers, such as row ids or times, kept as spans that include both of their ends. */
#pragma once

#include "schema/rows.h"

#include <stdbool.h>

typedef struct {
    int64_t first;
    int64_t last;
} CkeSpan;

/* Of CkeSpan. One that is all zeros is empty. */
typedef CkeRows CkeSpanSet;

/* Spans may come in any order, but the set must be settled before it is read. That sorts them, and
 * joins those that meet. */
void cke_span_set_add(CkeSpanSet *set, int64_t first, int64_t last);
void cke_span_set_settle(CkeSpanSet *set);

bool cke_span_set_meets(const CkeSpanSet *set, int64_t first, int64_t last);

/* How many integers, up to UINT32_MAX for each span. */
int64_t cke_span_set_size(const CkeSpanSet *set);

void cke_span_set_clear(CkeSpanSet *set);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkeSpanSet, cke_span_set_clear)
