#include "schema/plan.h"

typedef struct {
    CkePlan *plan;
    CkeScan scan;
    CkeSpanSet events;  /* that the calls wait for */
    CkeSpanSet targets; /* the calls that they wait for */
} Planning;

/* The whole chunk, so that the waits between two launches are there too. */
static void read_launch(void *data, CkeRow *row)
{
    CkePlan *plan = ((Planning *)data)->plan;
    if (cke_row_is_null(row, 2) || !cke_part_has(&plan->part, cke_row_interval(row, 0)))
        return;
    CkeSpan chunk = cke_chunk_around(cke_row_any(row, 2, 0));
    cke_span_set_add(&plan->rows[CKE_KEY_CALL], chunk.first, chunk.last);
}

static void add_id(CkeSpanSet *set, CkeRow *row, int column)
{
    int64_t id = cke_row_any(row, column, 0);
    if (!cke_row_is_null(row, column))
        cke_span_set_add(set, id, id);
}

static bool has_id(const CkeSpanSet *set, CkeRow *row, int column)
{
    int64_t id = cke_row_any(row, column, 0);
    return !cke_row_is_null(row, column) && cke_span_set_meets(set, id, id);
}

enum {
    KIND,
    CALL,
    TARGET,
    EVENT
};
static const char sync_columns[] = "kind, call, target, event";

static void read_wait(void *data, CkeRow *row)
{
    Planning *planning = data;
    if (!has_id(&planning->plan->rows[CKE_KEY_CALL], row, CALL))
        return;
    add_id(&planning->targets, row, TARGET);
    if (cke_row_any(row, KIND, -1) != CKE_SYNC_MARKER)
        add_id(&planning->events, row, EVENT);
}

static void read_marker(void *data, CkeRow *row)
{
    Planning *planning = data;
    if (cke_row_any(row, KIND, -1) == CKE_SYNC_MARKER && has_id(&planning->events, row, EVENT))
        add_id(&planning->targets, row, CALL);
}

static bool scan(Planning *planning, CkeIndexKey key, const char *columns, CkeRowReader *read,
                 GError **error)
{
    planning->scan.read = read;
    planning->scan.data = planning;
    return cke_scan_rows(&planning->scan, cke_time_index_table(key), columns,
                         &planning->plan->rows[key], error);
}

static void add_all(CkeSpanSet *set, const CkeSpanSet *more)
{
    const CkeSpan *spans = more->items;
    for (uint32_t i = 0; i < more->count; i++)
        cke_span_set_add(set, spans[i].first, spans[i].last);
    cke_span_set_settle(set);
}

/* Without its target, a wait would look like one for an event that was never recorded. */
static bool plan_waits(Planning *planning, const CkeTimeIndex *index, GError **error)
{
    CkeSpanSet *rows = planning->plan->rows;
    cke_time_index_find(index, CKE_KEY_SYNC, &rows[CKE_KEY_CALL], &rows[CKE_KEY_SYNC]);
    if (!scan(planning, CKE_KEY_SYNC, sync_columns, read_wait, error))
        return false;
    cke_span_set_settle(&planning->events);
    cke_time_index_find(index, CKE_KEY_MARKER, &planning->events, &rows[CKE_KEY_MARKER]);
    if (!scan(planning, CKE_KEY_MARKER, sync_columns, read_marker, error))
        return false;
    add_all(&rows[CKE_KEY_SYNC], &rows[CKE_KEY_MARKER]);
    add_all(&rows[CKE_KEY_CALL], &planning->targets);
    return true;
}

static bool plan_host(Planning *planning, const CkeTimeIndex *index, CkeSpanSet *times,
                      GError **error)
{
    CkeSpanSet *rows = planning->plan->rows;
    if (!scan(planning, CKE_KEY_OPERATION, "start_ns, duration_ns, call", read_launch, error))
        return false;
    cke_time_index_find(index, CKE_KEY_CALL, times, &rows[CKE_KEY_CALL]);
    cke_time_index_values(index, CKE_KEY_CALL, &rows[CKE_KEY_CALL], times);
    for (CkeIndexKey key = CKE_KEY_RANGE; key < CKE_KEY_BLOCK; key++)
        cke_time_index_find(index, key, times, &rows[key]);
    return plan_waits(planning, index, error);
}

static CkePart describe(const CkeTimeIndex *index, CkeInterval time)
{
    CkePart part = {.time = time,
                    .operation_count = cke_time_index_count(index, CKE_KEY_OPERATION),
                    .span = cke_time_index_extent(index, CKE_KEY_OPERATION)};
    part.extent = part.span;
    for (CkeIndexKey key = CKE_KEY_CALL; key <= CKE_KEY_RANGE; key++) {
        CkeInterval extent = cke_time_index_extent(index, key);
        part.extent.start_ns = MIN(part.extent.start_ns, extent.start_ns);
        part.extent.end_ns = MAX(part.extent.end_ns, extent.end_ns);
    }
    return part;
}

bool cke_plan_make(CkePlan *plan, CkeScan scan, const CkeTimeIndex *index, CkeInterval time,
                   unsigned parts, GError **error)
{
    *plan = (CkePlan){describe(index, time)};
    g_auto(CkeSpanSet) times = {0};
    cke_span_set_add(&times, time.start_ns, time.end_ns);
    cke_time_index_find(index, CKE_KEY_OPERATION, &times, &plan->rows[CKE_KEY_OPERATION]);
    cke_time_index_find(index, CKE_KEY_BLOCK, &plan->rows[CKE_KEY_OPERATION],
                        &plan->rows[CKE_KEY_BLOCK]);
    Planning planning = {plan, scan};
    bool is_planned = !(parts & CKE_LOAD_HOST) || plan_host(&planning, index, &times, error);
    cke_span_set_clear(&planning.events);
    cke_span_set_clear(&planning.targets);
    return is_planned;
}

void cke_plan_clear(CkePlan *plan)
{
    for (CkeIndexKey key = 0; key < CKE_KEY_COUNT; key++)
        cke_span_set_clear(&plan->rows[key]);
}

const CkeSpanSet *cke_plan_rows(const CkePlan *plan, const char *table)
{
    for (CkeIndexKey key = 0; plan && key < CKE_KEY_COUNT; key++) {
        if (g_str_equal(table, cke_time_index_table(key)))
            return &plan->rows[key];
    }
    return NULL;
}
