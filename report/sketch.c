#include "report/sketch.h"

#include "analysis/sweep.h"
#include "report/summary.h"

#include <stdlib.h>

enum {
    MAX_CELLS = 80,
    MIN_CELLS = 8,
    MAX_LABEL = 26,
    MARGIN = 2,
};

typedef enum {
    MARK_IDLE,
    MARK_SHORT_TRANSFER,
    MARK_TRANSFER,
    MARK_SHORT_KERNEL,
    MARK_PARTLY_KERNELS,
    MARK_KERNELS,
} Mark;

static const struct {
    const char *plain;
    const char *unicode;
} glyphs[] = {
    [MARK_IDLE] = {" ", " "},           [MARK_SHORT_TRANSFER] = {".", "·"},
    [MARK_TRANSFER] = {"=", "═"},       [MARK_SHORT_KERNEL] = {"|", "▏"},
    [MARK_PARTLY_KERNELS] = {"+", "▒"}, [MARK_KERNELS] = {"#", "█"},
};

static const char reset[] = "\033[0m";
static const char blue[] = "\033[34m";
static const char green[] = "\033[32m";
static const char yellow[] = "\033[33m";

/* The union of intervals that arrive by start. */
typedef struct {
    double filled[MAX_CELLS]; /* from 0 to 1 */
    bool touched[MAX_CELLS];
    int64_t until_ns; /* from the start of the span */
} Coverage;

typedef struct {
    char *label;
    Coverage kernels;
    Coverage transfers;
} Lane;

typedef struct {
    const CkeTrace *trace;
    const CkeSelection *selection;
    uint32_t device;
    CkeTerminal terminal;
    int64_t start_ns;
    double cells_per_ns;
    size_t cell_count;
    size_t label_width;
    Lane *lanes;
    size_t lane_count;
    uint32_t *lane_of; /* by queue */
    Coverage overlap;
    int64_t peaks[MAX_CELLS];
    bool after_break[MAX_CELLS];
} Sketch;

typedef struct {
    uint32_t queue;
    int64_t operations;
    double busy_ns;
} Load;

static int busiest_first(const void *left, const void *right)
{
    const Load *one = left;
    const Load *other = right;
    if (one->busy_ns != other->busy_ns)
        return one->busy_ns > other->busy_ns ? -1 : 1;
    if (one->operations != other->operations)
        return one->operations > other->operations ? -1 : 1;
    return one->queue < other->queue ? -1 : 1;
}

/* Queues keep their order. Those beyond `max_lanes` share the last lane. */
static void assign_lanes(Sketch *sketch, size_t used_queues, size_t max_lanes)
{
    const CkeTrace *trace = sketch->trace;
    g_autofree Load *loads = g_new0(Load, trace->queue_count);
    for (uint32_t i = 0; (i = cke_selection_next(sketch->selection, sketch->device, i)) != CKE_NONE;
         i++) {
        const CkeOperation *operation = &trace->operations[i];
        Load *load = &loads[operation->queue];
        load->queue = operation->queue;
        load->operations++;
        load->busy_ns += (double)(operation->end_ns - operation->start_ns);
    }
    qsort(loads, trace->queue_count, sizeof *loads, busiest_first);

    size_t own = used_queues <= max_lanes ? used_queues : max_lanes - 1;
    g_autofree bool *has_lane = g_new0(bool, trace->queue_count);
    for (size_t i = 0; i < own; i++)
        has_lane[loads[i].queue] = true;
    for (uint32_t i = 0; i < trace->queue_count; i++) {
        sketch->lane_of[i] = has_lane[i] ? sketch->lane_count : own;
        if (has_lane[i])
            sketch->lanes[sketch->lane_count++].label = cke_summary_queue_name(trace, i);
    }
    if (own < used_queues)
        sketch->lanes[sketch->lane_count++].label = g_strdup_printf("%zu more", used_queues - own);
}

static const char peak_label[] = "at once";

static void lay_out(Sketch *sketch, int64_t span_ns, size_t breaks)
{
    size_t columns = sketch->terminal.columns ? sketch->terminal.columns : 80;
    size_t widest = sizeof peak_label - 1;
    for (size_t i = 0; i < sketch->lane_count; i++) {
        size_t width = cke_text_width(sketch->lanes[i].label);
        widest = MAX(widest, width);
    }
    sketch->label_width = MIN(widest, MIN(MAX_LABEL, columns / 3));
    size_t taken = sketch->label_width + 2 * MARGIN + 1;
    sketch->cell_count = CLAMP(columns, taken + MIN_CELLS, taken + MAX_CELLS) - taken;
    sketch->cell_count -= MIN(breaks, (sketch->cell_count + 1) / 2);
    sketch->cells_per_ns = (double)sketch->cell_count / (double)MAX(span_ns, 1);
}

typedef struct {
    double from;
    double to;
    size_t first;
    size_t last;
} Cells;

/* Times count from the start of the span. */
static Cells cells_of(const Sketch *sketch, int64_t start_ns, int64_t end_ns)
{
    Cells cells = {.from = (double)start_ns * sketch->cells_per_ns,
                   .to = (double)end_ns * sketch->cells_per_ns};
    cells.first = MIN((size_t)cells.from, sketch->cell_count - 1);
    cells.last = CLAMP((size_t)MAX(cells.to - 1e-9, 0), cells.first, sketch->cell_count - 1);
    return cells;
}

static void cover(const Sketch *sketch, Coverage *coverage, int64_t start_ns, int64_t end_ns)
{
    if (end_ns < coverage->until_ns)
        return;
    Cells cells = cells_of(sketch, MAX(start_ns, coverage->until_ns), end_ns);
    for (size_t i = cells.first; i <= cells.last; i++) {
        coverage->touched[i] = true;
        coverage->filled[i] += MIN(cells.to, (double)i + 1) - MAX(cells.from, (double)i);
    }
    coverage->until_ns = end_ns;
}

static void paint(Sketch *sketch)
{
    int64_t running = 0;
    g_auto(CkeSweep) sweep = cke_sweep_begin(sketch->selection, sketch->device);
    int64_t now_ns = sweep.time_ns - sketch->start_ns;
    uint32_t breaks = CKE_NONE;
    for (CkeEdge edge; cke_sweep_next(&sweep, &edge);) {
        now_ns += edge.elapsed_ns;
        if (edge.breaks > breaks)
            sketch->after_break[MIN((size_t)lround((double)now_ns * sketch->cells_per_ns),
                                    sketch->cell_count - 1)] = true;
        breaks = edge.breaks;
        if (running > 0 && edge.elapsed_ns > 0) {
            Cells cells = cells_of(sketch, now_ns - edge.elapsed_ns, now_ns);
            for (size_t i = cells.first; i <= cells.last; i++)
                sketch->peaks[i] = MAX(sketch->peaks[i], running);
            if (running > 1)
                cover(sketch, &sketch->overlap, now_ns - edge.elapsed_ns, now_ns);
        }
        const CkeOperation *operation = &sketch->trace->operations[edge.operation];
        Lane *lane = &sketch->lanes[sketch->lane_of[operation->queue]];
        bool is_kernel = operation->kind == CKE_KIND_KERNEL;
        if (is_kernel)
            running += edge.starts ? 1 : -1;
        if (edge.starts)
            cover(sketch, is_kernel ? &lane->kernels : &lane->transfers, now_ns,
                  now_ns + cke_length_ns(cke_selection_clip(sketch->selection, edge.operation)));
    }
}

/* With a margin, so that rounding cannot make both of two exact halves solid. */
#define MOST 0.500001

static Mark mark_of(const Lane *lane, size_t cell)
{
    if (lane->kernels.filled[cell] > MOST)
        return MARK_KERNELS;
    if (lane->transfers.filled[cell] > MOST)
        return MARK_TRANSFER;
    if (lane->kernels.touched[cell])
        return lane->kernels.filled[cell] > 0.125 ? MARK_PARTLY_KERNELS : MARK_SHORT_KERNEL;
    return lane->transfers.touched[cell] ? MARK_SHORT_TRANSFER : MARK_IDLE;
}

static const char *glyph_of(const Sketch *sketch, Mark mark)
{
    return sketch->terminal.unicode ? glyphs[mark].unicode : glyphs[mark].plain;
}

static const char *break_glyph(const Sketch *sketch)
{
    return sketch->terminal.unicode ? "┊" : ":";
}

static void append_label(const Sketch *sketch, const char *label, GString *out)
{
    g_string_append_printf(out, "%*s", MARGIN, "");
    cke_text_append_padded(out, label, sketch->label_width);
    g_string_append_printf(out, "%*s", MARGIN, "");
}

static void append_lane(const Sketch *sketch, const Lane *lane, GString *out)
{
    append_label(sketch, lane->label, out);
    size_t end = sketch->cell_count;
    while (end > 0 && mark_of(lane, end - 1) == MARK_IDLE && !sketch->after_break[end - 1])
        end--;
    const char *shown = NULL;
    for (size_t i = 0; i < end; i++) {
        if (sketch->after_break[i]) {
            g_string_append_printf(out, "%s%s", shown ? reset : "", break_glyph(sketch));
            shown = NULL;
        }
        Mark mark = mark_of(lane, i);
        bool overlapped = sketch->overlap.filled[i] > lane->kernels.filled[i] / 2;
        const char *colour = mark <= MARK_TRANSFER ? yellow : overlapped ? green : blue;
        if (sketch->terminal.colour && mark != MARK_IDLE && colour != shown) {
            g_string_append(out, colour);
            shown = colour;
        }
        g_string_append(out, glyph_of(sketch, mark));
    }
    g_string_append_printf(out, "%s\n", shown ? reset : "");
}

static void append_peaks(const Sketch *sketch, GString *out)
{
    append_label(sketch, peak_label, out);
    size_t end = sketch->cell_count;
    while (end > 0 && sketch->peaks[end - 1] == 0)
        end--;
    for (size_t i = 0; i < end; i++)
        g_string_append_printf(out, "%s%c", sketch->after_break[i] ? break_glyph(sketch) : "",
                               " 123456789*"[MIN(sketch->peaks[i], 10)]);
    g_string_append_c(out, '\n');
}

static void append_legend(const Sketch *sketch, GString *out)
{
    g_autofree char *legend =
        g_strdup_printf("(%s%s%s kernels, %s%s transfers)", glyph_of(sketch, MARK_KERNELS),
                        glyph_of(sketch, MARK_PARTLY_KERNELS), glyph_of(sketch, MARK_SHORT_KERNEL),
                        glyph_of(sketch, MARK_TRANSFER), glyph_of(sketch, MARK_SHORT_TRANSFER));
    if (cke_text_width(legend) > sketch->cell_count)
        return;
    append_label(sketch, "", out);
    g_string_append_printf(out, "%s\n", legend);
}

void cke_sketch_append(const CkeSelection *selection, uint32_t device, size_t max_lanes,
                       GString *out, CkeTerminal terminal)
{
    const CkeTrace *trace = selection->trace;
    g_auto(CkeOverlap) overlap = cke_overlap_measure(selection, device);
    bool has_window = selection->window.end_ns != CKE_ALL_TIME.end_ns;
    g_autofree Lane *lanes = g_new0(Lane, max_lanes);
    g_autofree uint32_t *lane_of = g_new(uint32_t, trace->queue_count);
    Sketch sketch = {.trace = trace,
                     .selection = selection,
                     .device = device,
                     .terminal = terminal,
                     .start_ns = has_window ? selection->window.start_ns : overlap.start_ns,
                     .lanes = lanes,
                     .lane_of = lane_of};
    assign_lanes(&sketch, (size_t)overlap.queues, max_lanes);
    lay_out(&sketch, has_window ? selection->window.end_ns - sketch.start_ns : overlap.span_ns,
            (size_t)overlap.breaks);
    paint(&sketch);
    for (size_t i = 0; i < sketch.lane_count; i++) {
        append_lane(&sketch, &lanes[i], out);
        g_free(lanes[i].label);
    }
    if (overlap.max_concurrent_kernels > 1)
        append_peaks(&sketch, out);
    if (overlap.transfers > 0)
        append_legend(&sketch, out);
    if (overlap.breaks > 0) {
        append_label(&sketch, "", out);
        g_string_append_printf(out, "(%s not recorded)\n", break_glyph(&sketch));
    }
}
