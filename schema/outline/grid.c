#include "schema/outline/grid.h"

#include "schema/heap.h"

#include <string.h>

enum {
    MOST_BINS = 1 << 15,  /* of a lane */
    FIRST_BINS = 1 << 13, /* at most, while there are few items */
    /* A stored outline has room for about so many, and finer bins would only be merged again. */
    ITEMS_A_BIN = 32,
    /* A row takes over 20 bytes, so the outline adds less than 5% to the file. */
    BYTES_AN_ITEM = 1,
    MOST_BYTES = 16 << 20,
    /* What a lane may take beyond any limit on bytes, since none can do with less than two bins. */
    BYTES_A_LANE = 256,
};

typedef struct {
    float busy_ns;
    float longest_ns; /* above 0 if anything touches the bin */
    uint32_t shape;
    /* How many more items fill this bin than the one before. They are not in `busy_ns` yet, so that
     * adding a long item costs no more than adding a short one. */
    int32_t filling;
} Cell;

typedef struct {
    int64_t mixes_ns[CKE_MIX_COUNT]; /* the first, idle time, stays 0 */
    int64_t overlap_ns;
    double kernel_ns;
    int64_t peak;
} Level;

typedef struct {
    int64_t subject;
    CkeOutlineKind kind;
    int64_t first; /* a bin's number is its start, shifted right */
    size_t count;
    size_t capacity;
    char *bins;
} Lane;

struct CkeGrid {
    int shift; /* a bin is 2^shift nanoseconds */
    size_t bytes;
    size_t item_count;
    GPtrArray *lanes;
    GHashTable *by_subject[CKE_OUTLINE_KIND_COUNT];
};

static size_t size_of(const Lane *lane)
{
    return lane->kind == CKE_OUTLINE_LEVELS ? sizeof(Level) : sizeof(Cell);
}

static int64_t bin_ns(const CkeGrid *grid)
{
    return INT64_C(1) << grid->shift;
}

static void lane_free(void *lane)
{
    g_free(((Lane *)lane)->bins);
    g_free(lane);
}

CkeGrid *cke_grid_new(void)
{
    CkeGrid *grid = g_new0(CkeGrid, 1);
    grid->lanes = g_ptr_array_new_with_free_func(lane_free);
    for (int kind = 0; kind < CKE_OUTLINE_KIND_COUNT; kind++)
        grid->by_subject[kind] = g_hash_table_new(g_int64_hash, g_int64_equal);
    return grid;
}

void cke_grid_free(CkeGrid *grid)
{
    for (int kind = 0; kind < CKE_OUTLINE_KIND_COUNT; kind++)
        g_hash_table_unref(grid->by_subject[kind]);
    g_ptr_array_unref(grid->lanes);
    g_free(grid);
}

static Lane *find_lane(CkeGrid *grid, CkeOutlineKind kind, int64_t subject)
{
    Lane *lane = g_hash_table_lookup(grid->by_subject[kind], &subject);
    if (!lane) {
        lane = g_new(Lane, 1);
        *lane = (Lane){subject, kind};
        g_hash_table_add(grid->by_subject[kind], lane);
        g_ptr_array_add(grid->lanes, lane);
    }
    return lane;
}

static inline void add_to_cell(Cell *cell, float busy_ns, float longest_ns, uint32_t shape)
{
    cell->busy_ns += busy_ns;
    if (longest_ns > cell->longest_ns) {
        cell->longest_ns = longest_ns;
        cell->shape = shape;
    }
}

static void fill_cells(const CkeGrid *grid, Lane *lane)
{
    Cell *cells = (Cell *)lane->bins;
    float width_ns = (float)bin_ns(grid);
    int32_t filling = 0;
    for (size_t i = 1; lane->kind != CKE_OUTLINE_LEVELS && i < lane->count; i++) {
        filling += cells[i].filling;
        cells[i].filling = 0;
        if (filling > 0)
            add_to_cell(&cells[i], (float)filling * width_ns, width_ns, cells[i - 1].shape);
    }
}

static void add_level(Level *sum, const Level *level)
{
    for (int mix = 0; mix < CKE_MIX_COUNT; mix++)
        sum->mixes_ns[mix] += level->mixes_ns[mix];
    sum->overlap_ns += level->overlap_ns;
    sum->kernel_ns += level->kernel_ns;
    sum->peak = MAX(sum->peak, level->peak);
}

static void merge_pairs(Lane *lane)
{
    Level *levels = (Level *)lane->bins;
    Cell *cells = (Cell *)lane->bins;
    size_t kept = 0;
    for (size_t i = 0; i < lane->count; i++) {
        bool is_second = i > 0 && (lane->first + (int64_t)i) % 2 != 0;
        if (lane->kind == CKE_OUTLINE_LEVELS && is_second)
            add_level(&levels[kept - 1], &levels[i]);
        else if (lane->kind == CKE_OUTLINE_LEVELS)
            levels[kept++] = levels[i];
        else if (is_second)
            add_to_cell(&cells[kept - 1], cells[i].busy_ns, cells[i].longest_ns, cells[i].shape);
        else
            cells[kept++] = cells[i];
    }
    lane->first >>= 1;
    lane->count = kept;
    if (kept < lane->capacity / 4) {
        lane->capacity = kept;
        lane->bins = g_realloc_n(lane->bins, kept, size_of(lane));
    }
}

static void widen_bins(CkeGrid *grid)
{
    grid->bytes = 0;
    for (guint i = 0; i < grid->lanes->len; i++) {
        Lane *lane = grid->lanes->pdata[i];
        fill_cells(grid, lane);
        merge_pairs(lane);
        grid->bytes += lane->count * size_of(lane);
    }
    grid->shift++;
}

static void extend(CkeGrid *grid, Lane *lane, int64_t first, size_t count)
{
    size_t size = size_of(lane);
    if (count > lane->capacity) {
        lane->capacity = MIN(MAX(count, 2 * lane->capacity), MOST_BINS);
        lane->bins = g_realloc_n(lane->bins, lane->capacity, size);
    }
    size_t before = lane->count ? (size_t)(lane->first - first) : 0;
    if (before > 0) {
        memmove(lane->bins + before * size, lane->bins, lane->count * size);
        memset(lane->bins, 0, before * size);
    }
    memset(lane->bins + (before + lane->count) * size, 0, (count - before - lane->count) * size);
    grid->bytes += (count - lane->count) * size;
    lane->first = first;
    lane->count = count;
}

/* Makes the lane reach over both of these times. */
static void cover(CkeGrid *grid, Lane *lane, int64_t first_ns, int64_t last_ns)
{
    size_t most_bins = CLAMP(grid->item_count / ITEMS_A_BIN, FIRST_BINS, MOST_BINS);
    for (;; widen_bins(grid)) {
        int64_t first = first_ns >> grid->shift;
        int64_t last = last_ns >> grid->shift;
        if (lane->count > 0) {
            first = MIN(first, lane->first);
            last = MAX(last, lane->first + (int64_t)lane->count - 1);
        }
        size_t count = (size_t)(last - first) + 1;
        if (count == lane->count)
            return;
        if (count <= most_bins && grid->bytes + (count - lane->count) * size_of(lane) <=
                                      MOST_BYTES + (size_t)grid->lanes->len * BYTES_A_LANE) {
            extend(grid, lane, first, count);
            return;
        }
    }
}

/* The bin that has all of this time, if there is one yet. For most items there is. */
static inline void *only_bin(const CkeGrid *grid, const Lane *lane, int64_t start_ns,
                             int64_t end_ns, size_t size)
{
    uint64_t bin = (uint64_t)(start_ns >> grid->shift) - (uint64_t)lane->first;
    bool is_within = bin < lane->count && (start_ns ^ end_ns) >> grid->shift == 0;
    return is_within ? lane->bins + bin * size : NULL;
}

G_GNUC_NO_INLINE static void add_item(CkeGrid *grid, Lane *lane, const CkeTimedRow *item)
{
    int64_t last_ns = MAX(item->start_ns, item->end_ns - 1);
    if (item->start_ns >> grid->shift < lane->first ||
        last_ns >> grid->shift >= lane->first + (int64_t)lane->count)
        cover(grid, lane, item->start_ns, last_ns);
    int64_t within = bin_ns(grid) - 1;
    Cell *first = (Cell *)lane->bins + ((item->start_ns >> grid->shift) - lane->first);
    Cell *last = (Cell *)lane->bins + ((last_ns >> grid->shift) - lane->first);
    float head_ns = (float)(MIN(last_ns, item->start_ns | within) - item->start_ns + 1);
    add_to_cell(first, head_ns, head_ns, item->shape);
    if (last == first)
        return;
    float tail_ns = (float)((last_ns & within) + 1);
    add_to_cell(last, tail_ns, tail_ns, item->shape);
    if (last == first + 1)
        return;
    add_to_cell(first + 1, 0, (float)bin_ns(grid), item->shape);
    first[1].filling++;
    last->filling--;
}

void cke_grid_add(CkeGrid *grid, CkeOutlineKind kind, const CkeTimedRow *items, size_t count)
{
    /* It is cheapest to widen the bins before they exist. */
    while (count > 0 && grid->lanes->len == 0 &&
           llabs(items[count - 1].start_ns - items[0].start_ns) >> grid->shift >= FIRST_BINS)
        grid->shift++;
    grid->item_count += count;
    Lane *recent[64] = {NULL};
    for (const CkeTimedRow *item = items; item < items + count; item++) {
        Lane **lane = &recent[item->subject % G_N_ELEMENTS(recent)];
        if (!*lane || (*lane)->subject != item->subject)
            *lane = find_lane(grid, kind, item->subject);
        Cell *cell = only_bin(grid, *lane, item->start_ns, item->end_ns, sizeof *cell);
        float busy_ns = (float)MAX(item->end_ns - item->start_ns, 1);
        if (cell)
            add_to_cell(cell, busy_ns, busy_ns, item->shape);
        else
            add_item(grid, *lane, item);
    }
}

static inline void add_time(Level *level, const int64_t *running, int64_t ns)
{
    int64_t kernels = running[CKE_WORK_COMPUTE] + running[CKE_WORK_COMMUNICATION];
    level->mixes_ns[cke_mix_of(running)] += ns;
    level->overlap_ns += kernels > 1 ? ns : 0;
    level->kernel_ns += (double)ns * (double)kernels;
    level->peak = MAX(level->peak, kernels);
}

G_GNUC_NO_INLINE static void add_to_levels(CkeGrid *grid, Lane *lane, const int64_t *running,
                                           int64_t first_ns, int64_t last_ns)
{
    cover(grid, lane, first_ns, last_ns);
    int64_t within = bin_ns(grid) - 1;
    Level *level = (Level *)lane->bins + ((first_ns >> grid->shift) - lane->first);
    for (; (first_ns | within) < last_ns; first_ns = (first_ns | within) + 1)
        add_time(level++, running, (first_ns | within) - first_ns + 1);
    add_time(level, running, last_ns - first_ns + 1);
}

/* Counts the time since the sweep's last, in which something ran. */
static inline void add_busy_time(CkeGrid *grid, Lane *lane, CkeGridSweep *sweep, int64_t time_ns)
{
    if (time_ns <= sweep->now_ns)
        return;
    Level *level = only_bin(grid, lane, sweep->now_ns, time_ns, sizeof *level);
    if (level)
        add_time(level, sweep->running, time_ns - sweep->now_ns);
    else
        add_to_levels(grid, lane, sweep->running, sweep->now_ns, time_ns - 1);
    sweep->now_ns = time_ns;
}

#define ENDS_FIRST(one, other) ((one).end_ns < (other).end_ns)
CKE_DEFINE_HEAP(by_end, CkeGridRun, ENDS_FIRST)

static inline void advance(CkeGrid *grid, Lane *lane, CkeGridSweep *sweep, int64_t time_ns)
{
    CkeGridRun *runs = sweep->runs.items;
    while (sweep->runs.count > 0) {
        bool has_ended = runs[0].end_ns <= time_ns;
        add_busy_time(grid, lane, sweep, has_ended ? runs[0].end_ns : time_ns);
        if (!has_ended)
            break;
        sweep->running[by_end_remove(runs, sweep->runs.count--).work]--;
    }
    sweep->now_ns = MAX(sweep->now_ns, time_ns);
}

void cke_grid_sweep(CkeGrid *grid, int64_t device_id, CkeGridSweep *sweep, const CkeGridRun *runs,
                    size_t count, int64_t until_ns)
{
    if (count == 0 && sweep->runs.count == 0)
        return;
    Lane *lane = find_lane(grid, CKE_OUTLINE_LEVELS, device_id);
    for (const CkeGridRun *run = runs;; run++) {
        advance(grid, lane, sweep, run < runs + count ? run->start_ns : until_ns);
        if (run == runs + count)
            return;
        cke_rows_append(&sweep->runs, sizeof *run);
        by_end_insert(sweep->runs.items, sweep->runs.count - 1, *run);
        sweep->running[run->work]++;
    }
}

CkeInterval cke_grid_wipe(CkeGrid *grid, CkeInterval time)
{
    int64_t within = bin_ns(grid) - 1;
    GHashTableIter lanes;
    g_hash_table_iter_init(&lanes, grid->by_subject[CKE_OUTLINE_LEVELS]);
    for (void *key = NULL; g_hash_table_iter_next(&lanes, &key, NULL);) {
        const Lane *lane = key;
        int64_t first = MAX(time.start_ns >> grid->shift, lane->first);
        int64_t last = MIN(time.end_ns >> grid->shift, lane->first + (int64_t)lane->count - 1);
        for (int64_t bin = first; bin <= last; bin++)
            ((Level *)lane->bins)[bin - lane->first] = (Level){0};
    }
    return (CkeInterval){time.start_ns & ~within, (time.end_ns | within) + 1};
}

void cke_grid_sum_up(const CkeGrid *grid, CkeOutlineTotal *total)
{
    const Lane *lane = g_hash_table_lookup(grid->by_subject[CKE_OUTLINE_LEVELS], &total->device);
    Level sum = {0};
    for (size_t i = 0; lane && i < lane->count; i++)
        add_level(&sum, (const Level *)lane->bins + i);
    sum.mixes_ns[0] = total->end_ns - total->start_ns;
    for (int mix = 1; mix < CKE_MIX_COUNT; mix++)
        sum.mixes_ns[0] -= sum.mixes_ns[mix];
    memcpy(total->mixes_ns, sum.mixes_ns, sizeof sum.mixes_ns);
    total->kernel_overlap_ns = sum.overlap_ns;
    total->max_concurrent_kernels = sum.peak;
}

static void *export_bins(const CkeGrid *grid, const Lane *lane)
{
    void *bins = g_malloc_n(lane->count, cke_outline_bin_size(lane->kind));
    double width_ns = (double)bin_ns(grid);
    for (size_t i = 0; i < lane->count; i++) {
        if (lane->kind == CKE_OUTLINE_LEVELS) {
            const Level *level = (const Level *)lane->bins + i;
            ((CkeLevel *)bins)[i] =
                (CkeLevel){(float)(level->kernel_ns / width_ns),
                           (float)((double)level->overlap_ns / width_ns), (uint32_t)level->peak};
        } else {
            const Cell *cell = (const Cell *)lane->bins + i;
            ((CkeOutlineCell *)bins)[i] =
                (CkeOutlineCell){(float)MIN(cell->busy_ns / width_ns, 1), cell->shape};
        }
    }
    return bins;
}

static size_t exported_bytes(const CkeGrid *grid)
{
    size_t bytes = 0;
    for (guint i = 0; i < grid->lanes->len; i++) {
        const Lane *lane = grid->lanes->pdata[i];
        bytes += (MAX(lane->count, 2) - 2) * cke_outline_bin_size(lane->kind);
    }
    return bytes;
}

void cke_grid_export(CkeGrid *grid, GArray *lanes)
{
    while (exported_bytes(grid) > grid->item_count * BYTES_AN_ITEM)
        widen_bins(grid);
    for (guint i = 0; i < grid->lanes->len; i++) {
        Lane *lane = grid->lanes->pdata[i];
        fill_cells(grid, lane);
        CkeOutlineLane exported = {lane->kind,   lane->subject,         lane->first * bin_ns(grid),
                                   bin_ns(grid), (uint32_t)lane->count, export_bins(grid, lane)};
        g_array_append_val(lanes, exported);
    }
}
