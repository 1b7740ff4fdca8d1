#include "analysis/footprints.h"

#include <stdlib.h>

/* Work grows with the cells that accesses cover. Where those of an allocation cover more than this
 * on average, its cells are merged into this many, which can only add dependencies. */
#define MOST_CELLS 64

/* What is known of the buffers that begin at a place. */
enum {
    IS_READ = 1 << 0,
    IS_WRITTEN = 1 << 1,
    IS_POINTED_TO = 1 << 2,
    IS_APART = 1 << 3, /* a kernel got it together with a lower pointer into the allocation */
};

/* The start of a cell. The last of an allocation is its end. */
typedef struct {
    uint32_t allocation;
    uint32_t marks;
    int64_t offset;
    uint32_t reach[2]; /* where a pointer to it ends, as in CkeFootprints */
} Cut;

static int compare_cuts(const void *first, const void *second)
{
    const Cut *one = first;
    const Cut *other = second;
    if (one->allocation != other->allocation)
        return one->allocation < other->allocation ? -1 : 1;
    return (one->offset > other->offset) - (one->offset < other->offset);
}

/* A new array, by buffer. */
static uint8_t *mark_buffers(const CkeTrace *trace)
{
    static const uint8_t of_mode[] = {[CKE_ACCESS_READ] = IS_READ,
                                      [CKE_ACCESS_UNKNOWN] = IS_READ | IS_WRITTEN,
                                      [CKE_ACCESS_WRITE] = IS_WRITTEN};
    uint8_t *marks = g_new0(uint8_t, trace->buffer_count);
    g_autofree int64_t *lowest = g_new(int64_t, trace->allocation_count);
    for (uint32_t set = 0; set < trace->access_set_count; set++) {
        uint32_t first = trace->access_sets[set].first;
        uint32_t end = first + trace->access_sets[set].count;
        for (uint32_t i = first; i < end; i++)
            lowest[trace->buffers[trace->accesses[i].buffer].allocation] = INT64_MAX;
        for (uint32_t i = first; i < end; i++) {
            const CkeBuffer *buffer = &trace->buffers[trace->accesses[i].buffer];
            lowest[buffer->allocation] = MIN(lowest[buffer->allocation], buffer->offset);
        }
        for (uint32_t i = first; i < end; i++) {
            CkeAccess access = trace->accesses[i];
            const CkeBuffer *buffer = &trace->buffers[access.buffer];
            marks[access.buffer] |= of_mode[access.mode];
            if (!buffer->bytes)
                marks[access.buffer] |=
                    IS_POINTED_TO | (buffer->offset > lowest[buffer->allocation] ? IS_APART : 0);
        }
    }
    return marks;
}

static GArray *find_cuts(const CkeTrace *trace)
{
    g_autofree uint8_t *marks = mark_buffers(trace);
    GArray *all = g_array_new(FALSE, FALSE, sizeof(Cut));
    for (uint32_t i = 0; i < trace->buffer_count; i++) {
        const CkeBuffer *buffer = &trace->buffers[i];
        /* A pointer may point just past its allocation, and still needs a cell. */
        int64_t end = buffer->bytes ? buffer->offset + buffer->bytes : INT64_MAX;
        Cut cuts[] = {{buffer->allocation, marks[i], MIN(buffer->offset, INT64_MAX - 1)},
                      {buffer->allocation, 0, end}};
        g_array_append_vals(all, cuts, G_N_ELEMENTS(cuts));
    }
    g_array_sort(all, compare_cuts);
    Cut *cuts = (Cut *)all->data;
    guint kept = 0;
    for (guint i = 0; i < all->len; i++) {
        if (kept && compare_cuts(&cuts[kept - 1], &cuts[i]) == 0)
            cuts[kept - 1].marks |= cuts[i].marks;
        else
            cuts[kept++] = cuts[i];
    }
    return g_array_set_size(all, kept);
}

static bool stops(const Cut *cut, bool writer)
{
    return cut->marks & IS_POINTED_TO && cut->marks & (IS_APART | (writer ? IS_WRITTEN : IS_READ));
}

static void find_reaches(Cut *cuts, uint32_t count)
{
    for (uint32_t i = count; i-- > 0;) {
        bool is_last = i + 1 == count || cuts[i + 1].allocation != cuts[i].allocation;
        for (int writer = 0; writer < 2; writer++)
            cuts[i].reach[writer] = is_last                       ? i
                                    : stops(&cuts[i + 1], writer) ? i + 1
                                                                  : cuts[i + 1].reach[writer];
    }
}

static uint32_t cut_at(const GArray *cuts, uint32_t allocation, int64_t offset)
{
    const Cut *found =
        bsearch(&(Cut){allocation, 0, offset}, cuts->data, cuts->len, sizeof(Cut), compare_cuts);
    return (uint32_t)(found - (const Cut *)cuts->data);
}

static void place_buffer(const GArray *all, const CkeBuffer *buffer, CkeFootprint *footprints)
{
    const Cut *cuts = (const Cut *)all->data;
    uint32_t begin = cut_at(all, buffer->allocation, MIN(buffer->offset, INT64_MAX - 1));
    for (int writer = 0; writer < 2; writer++) {
        uint32_t end = buffer->bytes
                           ? cut_at(all, buffer->allocation, buffer->offset + buffer->bytes)
                           : cuts[begin].reach[writer];
        footprints[writer] = (CkeFootprint){
            {begin, end}, MIN(cuts[end].offset, buffer->allocation_bytes) - buffer->offset};
    }
}

typedef struct {
    uint32_t first_cell;
    uint32_t cells;
    double excess; /* the cells that its accesses cover, less MOST_CELLS for each */
} Load;

static void merge_crowded_cells(CkeFootprints *footprints, const Cut *cuts)
{
    const CkeTrace *trace = footprints->trace;
    g_autofree Load *loads = g_new0(Load, trace->allocation_count);
    for (uint32_t i = footprints->cell_count; i-- > 0;) {
        loads[cuts[i].allocation].first_cell = i;
        loads[cuts[i].allocation].cells++;
    }
    g_autofree uint32_t *uses = g_new0(uint32_t, trace->access_set_count + 1);
    for (uint32_t i = 0; i < trace->operation_count; i++)
        uses[trace->operations[i].accesses]++;
    for (uint32_t set = 0; set < trace->access_set_count; set++) {
        for (uint32_t i = 0; i < trace->access_sets[set].count; i++) {
            CkeAccess access = trace->accesses[trace->access_sets[set].first + i];
            CkeCells cells = cke_footprint_of(footprints, access).cells;
            loads[trace->buffers[access.buffer].allocation].excess +=
                uses[set] * ((double)(cells.end - cells.begin) - MOST_CELLS);
        }
    }
    for (uint32_t i = 0; i < trace->buffer_count; i++) {
        const Load *load = &loads[trace->buffers[i].allocation];
        uint32_t merged = (load->cells + MOST_CELLS - 1) / MOST_CELLS;
        for (int writer = 0; load->excess > 0 && writer < 2; writer++) {
            CkeCells *cells = &footprints->of_buffers[i][writer].cells;
            cells->begin = load->first_cell + (cells->begin - load->first_cell) / merged;
            cells->end = load->first_cell + (cells->end - 1 - load->first_cell) / merged + 1;
        }
    }
}

CkeFootprints *cke_footprints_new(const CkeTrace *trace)
{
    CkeFootprints *footprints = g_new(CkeFootprints, 1);
    *footprints = (CkeFootprints){.trace = trace};
    if (!trace->buffer_count)
        return footprints;
    g_autoptr(GArray) cuts = find_cuts(trace);
    find_reaches((Cut *)cuts->data, cuts->len);
    footprints->cell_count = cuts->len;
    footprints->of_buffers = g_malloc_n(trace->buffer_count, sizeof *footprints->of_buffers);
    for (uint32_t i = 0; i < trace->buffer_count; i++)
        place_buffer(cuts, &trace->buffers[i], footprints->of_buffers[i]);
    merge_crowded_cells(footprints, (const Cut *)cuts->data);
    return footprints;
}

void cke_footprints_free(CkeFootprints *footprints)
{
    if (!footprints)
        return;
    g_free(footprints->of_buffers);
    g_free(footprints);
}

bool cke_footprints_conflict(const CkeFootprints *footprints, uint32_t first, uint32_t second)
{
    const CkeTrace *trace = footprints->trace;
    CkeAccessSet one = cke_operation_accesses(trace, &trace->operations[first]);
    CkeAccessSet other = cke_operation_accesses(trace, &trace->operations[second]);
    for (uint32_t i = one.first; i < one.first + one.count; i++) {
        CkeCells own = cke_footprint_of(footprints, trace->accesses[i]).cells;
        for (uint32_t j = other.first; j < other.first + other.count; j++) {
            CkeCells cells = cke_footprint_of(footprints, trace->accesses[j]).cells;
            if (own.begin < cells.end && cells.begin < own.end &&
                (cke_access_may_write(trace->accesses[i]) ||
                 cke_access_may_write(trace->accesses[j])))
                return true;
        }
    }
    return false;
}
