#include "schema/outline/outline.h"

#include <stdlib.h>
#include <string.h>

G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN);
G_STATIC_ASSERT(sizeof(CkeOutlineCell) == 8 && sizeof(CkeLevel) == 12);

enum {
    TOTAL_COLUMNS = sizeof(CkeOutlineTotal) / sizeof(int64_t),
    FIRST_AMOUNT = offsetof(CkeOutlineTotal, kernels) / sizeof(int64_t),
};

static void clear_lane(void *lane)
{
    g_free(((CkeOutlineLane *)lane)->bins);
}

CkeOutline *cke_outline_new(void)
{
    CkeOutline *outline = g_new(CkeOutline, 1);
    *outline = (CkeOutline){g_array_new(FALSE, FALSE, sizeof(CkeOutlineTotal)),
                            g_array_new(FALSE, FALSE, sizeof(CkeOutlineLane))};
    g_array_set_clear_func(outline->lanes, clear_lane);
    return outline;
}

void cke_outline_free(CkeOutline *outline)
{
    g_array_unref(outline->totals);
    g_array_unref(outline->lanes);
    g_free(outline);
}

void cke_outline_store(const CkeOutline *outline, CkeInserter *inserter)
{
    for (guint i = 0; i < outline->totals->len; i++) {
        int64_t values[TOTAL_COLUMNS];
        memcpy(values, &g_array_index(outline->totals, CkeOutlineTotal, i), sizeof values);
        cke_inserter_add(inserter, "outline_total", "", values, TOTAL_COLUMNS);
    }
    for (guint i = 0; i < outline->lanes->len; i++) {
        const CkeOutlineLane *lane = &g_array_index(outline->lanes, CkeOutlineLane, i);
        int64_t values[] = {lane->kind, lane->subject, lane->start_ns, lane->bin_ns};
        cke_inserter_run_with_bytes(inserter, "INSERT INTO outline_lane VALUES (?, ?, ?, ?, ?)",
                                    values, G_N_ELEMENTS(values), lane->bins,
                                    lane->bin_count * cke_outline_bin_size(lane->kind));
    }
}

static void read_total(void *outline, CkeRow *row)
{
    int64_t values[TOTAL_COLUMNS];
    for (int i = 0; i < TOTAL_COLUMNS; i++)
        values[i] = cke_row_integer(row, i, i < FIRST_AMOUNT ? INT64_MIN : 0, INT64_MAX);
    CkeOutlineTotal total;
    memcpy(&total, values, sizeof total);
    int64_t span_ns = 0;
    bool is_sound = total.kernels <= UINT32_MAX && total.transfers <= UINT32_MAX &&
                    total.start_ns >= -CKE_TIME_LIMIT_NS && total.start_ns <= total.end_ns &&
                    total.end_ns <= CKE_TIME_LIMIT_NS;
    for (int mix = 0; mix < CKE_MIX_COUNT; mix++)
        is_sound &= !__builtin_add_overflow(span_ns, total.mixes_ns[mix], &span_ns);
    if (!is_sound)
        cke_row_reject(row, 0);
    g_array_append_val(((CkeOutline *)outline)->totals, total);
}

/* Not for NaN either. */
static bool is_up_to(float value, float most)
{
    return value >= 0 && value <= most;
}

static bool is_sound(const CkeOutlineLane *lane, uint32_t bin)
{
    if (lane->kind != CKE_OUTLINE_LEVELS)
        return is_up_to(((const CkeOutlineCell *)lane->bins)[bin].busy, 1);
    const CkeLevel *level = (const CkeLevel *)lane->bins + bin;
    return is_up_to(level->mean, (float)UINT32_MAX) && is_up_to(level->overlap, 1);
}

static void read_lane(void *outline, CkeRow *row)
{
    enum {
        BINS = 4
    };
    CkeOutlineLane lane = {.kind = cke_row_index(row, 0, CKE_OUTLINE_KIND_COUNT),
                           .subject = cke_row_any(row, 1, 0),
                           .start_ns =
                               cke_row_integer(row, 2, -CKE_TIME_LIMIT_NS - 1, CKE_TIME_LIMIT_NS),
                           .bin_ns = cke_row_integer(row, 3, 1, INT64_MAX)};
    const void *bytes = sqlite3_value_blob(row->values[BINS]);
    size_t size = (size_t)sqlite3_value_bytes(row->values[BINS]);
    lane.bin_count = (uint32_t)(size / cke_outline_bin_size(lane.kind));
    lane.bins = g_memdup2(bytes, size);
    for (uint32_t i = 0; i < lane.bin_count; i++) {
        if (!is_sound(&lane, i))
            cke_row_reject(row, BINS);
    }
    g_array_append_val(((CkeOutline *)outline)->lanes, lane);
}

CkeOutline *cke_outline_read(CkeScan scan, int64_t operations)
{
    g_autoptr(CkeOutline) outline = cke_outline_new();
    CkeScan totals = {scan.database, scan.path, read_total, outline};
    if (!cke_scan_table(&totals, "outline_total",
                        "device, start_ns, end_ns, kernels, transfers, queues, kernel_sum_ns, "
                        "kernel_overlap_ns, max_concurrent_kernels, mix_0_ns, mix_1_ns, mix_2_ns, "
                        "mix_3_ns, mix_4_ns, mix_5_ns, mix_6_ns, mix_7_ns",
                        NULL))
        return NULL;
    for (guint i = 0; i < outline->totals->len; i++) {
        const CkeOutlineTotal *total = &g_array_index(outline->totals, CkeOutlineTotal, i);
        operations -= total->kernels + total->transfers;
    }
    CkeScan lanes = {scan.database, scan.path, read_lane, outline};
    if (operations != 0 ||
        !cke_scan_table(&lanes, "outline_lane", "kind, subject, start_ns, bin_ns, bins", NULL))
        return NULL;
    cke_outline_sort(outline);
    return g_steal_pointer(&outline);
}

const CkeOutlineTotal *cke_outline_total(const CkeOutline *outline, int64_t device_id)
{
    for (guint i = 0; i < outline->totals->len; i++) {
        if (g_array_index(outline->totals, CkeOutlineTotal, i).device == device_id)
            return &g_array_index(outline->totals, CkeOutlineTotal, i);
    }
    return NULL;
}

static int compare_lanes(const void *first, const void *second)
{
    const CkeOutlineLane *one = first;
    const CkeOutlineLane *other = second;
    if (one->kind != other->kind)
        return one->kind < other->kind ? -1 : 1;
    return (one->subject > other->subject) - (one->subject < other->subject);
}

void cke_outline_sort(CkeOutline *outline)
{
    g_array_sort(outline->lanes, compare_lanes);
}

const CkeOutlineLane *cke_outline_lane(const CkeOutline *outline, CkeOutlineKind kind,
                                       int64_t subject)
{
    if (!outline || outline->lanes->len == 0)
        return NULL;
    return bsearch(&(CkeOutlineLane){kind, subject}, outline->lanes->data, outline->lanes->len,
                   sizeof(CkeOutlineLane), compare_lanes);
}
