#include "viewer/timeline/levels.h"

#include "analysis/sweep.h"

enum {
    FANOUT_BITS = 3,
    FANOUT = 1 << FANOUT_BITS,
    MAX_HEIGHT = 12,
};

/* A node of the tree, which sums up neighbouring steps. A step is a time in which the number of
 * running kernels stays the same. A node ends where the next one starts. */
typedef struct {
    int64_t start_ns;
    float kernel_ns;
    float overlap_ns;
    uint32_t peak;
} Node;

struct CkeLevels {
    int64_t *times_ns; /* where each step starts, and then where the last one ends */
    uint16_t *running;
    unsigned height;
    size_t counts[MAX_HEIGHT + 1]; /* of each tier; tier 0 is the steps themselves */
    Node *tiers[MAX_HEIGHT + 1];

    const CkeOutlineLane *outline; /* or NULL */
    uint32_t outline_peak;
    CkeInterval loaded; /* what the steps are of, where there is an outline */
};

static inline Node node_at(const CkeLevels *levels, unsigned tier, size_t position)
{
    if (tier > 0)
        return levels->tiers[tier][position];
    uint32_t running = levels->running[position];
    float length_ns = (float)(levels->times_ns[position + 1] - levels->times_ns[position]);
    return (Node){levels->times_ns[position], length_ns * (float)running,
                  running > 1 ? length_ns : 0, running};
}

static void find_steps(CkeLevels *levels, const CkeSelection *selection, uint32_t device)
{
    size_t most = 2 * (size_t)selection->trace->devices[device].operation_count;
    levels->times_ns = g_new(int64_t, most);
    levels->running = g_new(uint16_t, most);
    size_t changes = 0;
    uint32_t running = 0;
    g_auto(CkeSweep) sweep = cke_sweep_begin(selection, device);
    for (CkeEdge edge; cke_sweep_next(&sweep, &edge);) {
        if (selection->trace->operations[edge.operation].kind != CKE_KIND_KERNEL)
            continue;
        running = edge.starts ? running + 1 : running - 1;
        if (changes == 0 || levels->times_ns[changes - 1] != edge.time_ns)
            levels->times_ns[changes++] = edge.time_ns;
        levels->running[changes - 1] = (uint16_t)MIN(running, UINT16_MAX);
    }
    levels->counts[0] = changes > 0 ? changes - 1 : 0;
}

CkeLevels *cke_levels_new(const CkeSelection *selection, uint32_t device)
{
    CkeLevels *levels = g_new0(CkeLevels, 1);
    find_steps(levels, selection, device);
    while (levels->counts[levels->height] > 1) {
        unsigned below = levels->height++;
        levels->counts[below + 1] = (levels->counts[below] - 1) / FANOUT + 1;
        Node *sums = levels->tiers[below + 1] = g_new0(Node, levels->counts[below + 1]);
        for (size_t i = 0; i < levels->counts[below]; i++) {
            Node child = node_at(levels, below, i);
            Node *sum = &sums[i / FANOUT];
            if (i % FANOUT == 0)
                sum->start_ns = child.start_ns;
            sum->kernel_ns += child.kernel_ns;
            sum->overlap_ns += child.overlap_ns;
            sum->peak = MAX(sum->peak, child.peak);
        }
    }
    return levels;
}

CkeLevels *cke_levels_new_outlined(const CkeSelection *selection, uint32_t device,
                                   const CkeOutlineLane *outline)
{
    CkeSelection loaded = *selection;
    loaded.window = cke_intersect(selection->trace->part.time,
                                  (CkeInterval){-CKE_TIME_LIMIT_NS, CKE_TIME_LIMIT_NS});
    CkeLevels *levels = cke_levels_new(&loaded, device);
    levels->outline = outline;
    levels->loaded = loaded.window;
    for (uint32_t i = 0; outline && i < outline->bin_count; i++)
        levels->outline_peak = MAX(levels->outline_peak, ((const CkeLevel *)outline->bins)[i].peak);
    return levels;
}

void cke_levels_free(CkeLevels *levels)
{
    for (unsigned tier = 1; tier <= levels->height; tier++)
        g_free(levels->tiers[tier]);
    g_free(levels->times_ns);
    g_free(levels->running);
    g_free(levels);
}

uint32_t cke_levels_peak(const CkeLevels *levels)
{
    uint32_t peak = levels->counts[0] > 0 ? node_at(levels, levels->height, 0).peak : 0;
    return MAX(peak, levels->outline_peak);
}

typedef struct {
    const CkeLevels *levels;
    CkeLevelGrid grid;
    double columns_per_ns;
    CkeLevel *columns;
} Sampling;

static double column_at(const Sampling *sampling, int64_t time_ns)
{
    return ((double)(time_ns - sampling->grid.origin_ns) - sampling->grid.offset_ns) *
           sampling->columns_per_ns;
}

static void add_to_column(CkeLevel *column, double mean, double overlap, uint32_t peak)
{
    column->mean += (float)mean;
    column->overlap = MIN(column->overlap + (float)overlap, 1);
    column->peak = MAX(column->peak, peak);
}

static inline void spread(const Sampling *sampling, CkeLevel level, double left, double right)
{
    left = MAX(left, 0);
    right = MIN(right, sampling->grid.count);
    for (unsigned column = (unsigned)left; column < right; column++) {
        double share = MIN(right, column + 1) - MAX(left, column);
        add_to_column(&sampling->columns[column], share * level.mean, share * level.overlap,
                      level.peak);
    }
}

static void sample_siblings(const Sampling *sampling, unsigned tier, size_t first, double right)
{
    const CkeLevels *levels = sampling->levels;
    /* From right to left, because each node ends where the one after it starts. */
    for (size_t i = MIN(first + FANOUT, levels->counts[tier]); i-- > first && right > 0;) {
        Node node = node_at(levels, tier, i);
        double left = column_at(sampling, node.start_ns);
        if (left < sampling->grid.count && node.peak > 0) {
            if (left >= 0 && right <= (unsigned)left + 1)
                add_to_column(&sampling->columns[(unsigned)left],
                              node.kernel_ns * sampling->columns_per_ns,
                              node.overlap_ns * sampling->columns_per_ns, node.peak);
            else if (tier > 0)
                sample_siblings(sampling, tier - 1, i * FANOUT, right);
            else
                spread(sampling, (CkeLevel){(float)node.peak, node.peak > 1, node.peak}, left,
                       right);
        }
        right = left;
    }
}

/* Between two columns, which lie within the grid. */
static void sample_outline(const Sampling *sampling, double left, double right)
{
    const CkeOutlineLane *outline = sampling->levels->outline;
    double first = column_at(sampling, outline->start_ns);
    double width = (double)outline->bin_ns * sampling->columns_per_ns;
    uint32_t end = (uint32_t)CLAMP(ceil((right - first) / width), 0, outline->bin_count);
    for (uint32_t bin = (uint32_t)CLAMP((left - first) / width, 0, end); bin < end; bin++) {
        CkeLevel level = ((const CkeLevel *)outline->bins)[bin];
        double from = MAX(first + bin * width, left);
        double to = MIN(first + (bin + 1) * width, right);
        if (level.peak > 0 && from < to)
            spread(sampling, level, from, to);
    }
}

void cke_levels_sample(const CkeLevels *levels, CkeLevelGrid grid, CkeLevel *columns)
{
    Sampling sampling = {levels, grid, 1 / grid.column_ns, columns};
    if (levels->outline) {
        sample_outline(&sampling, 0,
                       MIN(column_at(&sampling, levels->loaded.start_ns), grid.count));
        sample_outline(&sampling, MAX(column_at(&sampling, levels->loaded.end_ns), 0), grid.count);
    }
    if (levels->counts[0] == 0)
        return;
    sample_siblings(&sampling, levels->height, 0,
                    column_at(&sampling, levels->times_ns[levels->counts[0]]));
}
