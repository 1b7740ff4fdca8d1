#include "analysis/ranks/parts.h"

#include "analysis/cover.h"
#include "analysis/ranks/requests.h"
#include "schema/rows.h"
#include "schema/sort.h"

/* The line through a part's bends strays from its exposed time by at most this share of its
 * duration, or by this time if that is more. */
#define BEND_TOLERANCE 0.005
#define LEAST_BEND_TOLERANCE_NS 1000.0

typedef struct {
    double elapsed_ns;
    double exposed_ns;
} Point;

typedef struct {
    CkeSeries series;
    CkeRows parts;
} Growing;

typedef struct {
    CkeRank *rank;
    const CkeSteps *steps;
    const CkeCover *compute;
    GArray *points;     /* of one part at a time */
    GArray *series;     /* of Growing */
    GHashTable *places; /* in `series`, plus 1 */
} Finder;

/* Keeps the points between two at which the line must bend, as Douglas and Peucker do. */
static void add_bends(const Finder *finder, CkeRankPart *part, guint first, guint last)
{
    const Point *points = (const Point *)finder->points->data;
    double slope = (points[last].exposed_ns - points[first].exposed_ns) /
                   MAX(points[last].elapsed_ns - points[first].elapsed_ns, 1);
    double worst_ns = MAX((double)cke_part_ns(part) * BEND_TOLERANCE, LEAST_BEND_TOLERANCE_NS);
    guint worst = 0;
    for (guint i = first + 1; i < last; i++) {
        double off_ns = fabs(points[i].exposed_ns - points[first].exposed_ns -
                             slope * (points[i].elapsed_ns - points[first].elapsed_ns));
        if (off_ns > worst_ns) {
            worst_ns = off_ns;
            worst = i;
        }
    }
    if (!worst)
        return;
    add_bends(finder, part, first, worst);
    CkeBend bend = {
        (uint32_t)(MIN(points[worst].elapsed_ns / (double)cke_part_ns(part), 1) * CKE_BEND_WHOLE),
        (uint32_t)(MIN(points[worst].exposed_ns / (double)part->exposed_ns, 1) * CKE_BEND_WHOLE)};
    g_array_append_val(finder->rank->bends, bend);
    part->bend_count++;
    add_bends(finder, part, worst, last);
}

static void measure_exposure(const Finder *finder, CkeRankPart *part, const CkeOperation *operation)
{
    CkeInterval time = {operation->start_ns, operation->start_ns + cke_part_ns(part)};
    Point point = {0, 0};
    g_array_append_val(g_array_set_size(finder->points, 0), point);
    for (CkeInterval gap, rest = time; cke_cover_next_gap(finder->compute, &rest, &gap);) {
        Point ends[] = {{(double)(gap.start_ns - time.start_ns), (double)part->exposed_ns},
                        {(double)(gap.end_ns - time.start_ns),
                         (double)(part->exposed_ns + cke_length_ns(gap))}};
        g_array_append_vals(finder->points, ends, G_N_ELEMENTS(ends));
        part->exposed_ns += cke_length_ns(gap);
    }
    point = (Point){(double)cke_part_ns(part), (double)part->exposed_ns};
    g_array_append_val(finder->points, point);
    part->first_bend = finder->rank->bends->len;
    add_bends(finder, part, 0, finder->points->len - 1);
}

static CkeSeriesKind series_kind_of(CkeCollectiveKind kind)
{
    if (cke_collective_needs_all(kind))
        return CKE_SERIES_JOINT;
    return cke_collective_is_rooted(kind) ? CKE_SERIES_ROOTED : CKE_SERIES_LOOSE;
}

static Growing *series_of(const Finder *finder, const CkeRequest *request, uint32_t queue)
{
    CkeSeriesKind kind = series_kind_of(request->kind);
    bool is_named = request->communicator != CKE_NONE;
    void *key = GSIZE_TO_POINTER((uint64_t)(is_named ? request->communicator : queue) << 8 |
                                 kind << 1 | is_named);
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(finder->places, key));
    if (!place) {
        const CkeTrace *trace = finder->steps->selection->trace;
        Growing growing = {
            {g_ref_string_new_intern(is_named ? trace->strings[request->communicator] : ""), kind,
             request->ranks}};
        place = g_array_append_val(finder->series, growing)->len;
        g_hash_table_insert(finder->places, key, GUINT_TO_POINTER(place));
    }
    return &g_array_index(finder->series, Growing, place - 1);
}

static void add_part(const Finder *finder, uint32_t index, const CkeRequest *request, uint32_t step)
{
    const CkeOperation *operation = &finder->steps->selection->trace->operations[index];
    CkeRankPart part = {
        .start_ns = cke_rank_time(finder->rank, operation->start_ns),
        .end_ns = cke_rank_time(finder->rank, operation->end_ns),
        .operation = index,
        .sequence = request->sequence,
        .step = step,
        .label = request->label,
        .kind = (uint16_t)request->kind,
    };
    measure_exposure(finder, &part, operation);
    CKE_ROWS_APPEND(&series_of(finder, request, operation->queue)->parts, CkeRankPart) = part;
}

static void measure_totals(const Finder *finder)
{
    const CkeSteps *steps = finder->steps;
    CkeInterval whole = {finder->rank->base_ns, steps->whole.time.end_ns};
    whole.end_ns = whole.start_ns + cke_rank_time(finder->rank, whole.end_ns);
    g_autoptr(CkeCover) running =
        cke_cover_new(steps->selection, steps->device, CKE_COVER_COMMUNICATION);
    for (CkeInterval piece; cke_cover_next(running, &whole, &piece);) {
        finder->rank->communication_ns += cke_length_ns(piece);
        finder->rank->exposed_ns += cke_length_ns(piece) - cke_cover_ns(finder->compute, piece);
    }
}

void cke_parts_find(CkeRank *rank, const CkeSteps *steps, uint32_t process)
{
    const CkeTrace *trace = steps->selection->trace;
    g_autoptr(CkeCover) compute = cke_cover_new(steps->selection, steps->device, CKE_COVER_COMPUTE);
    g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(Point));
    g_autoptr(GArray) series = g_array_new(FALSE, FALSE, sizeof(Growing));
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    g_autoptr(CkeRequests) requests = cke_requests_new(trace, process);
    Finder finder = {rank, steps, compute, points, series, places};

    for (uint32_t place = steps->whole.begin, step = 0; place < steps->whole.end; place++) {
        uint32_t index = steps->order[place];
        if (!cke_selection_has(steps->selection, index) ||
            cke_cover_kind_of(trace, index) != CKE_COVER_COMMUNICATION)
            continue;
        while (step < steps->count && steps->steady[step].end <= place)
            step++;
        bool is_steady = step < steps->count && steps->steady[step].begin <= place;
        CkeRequest request = cke_requests_take(requests, index);
        if (request.kind == CKE_COLLECTIVE_PAIR)
            rank->pairs++;
        else
            add_part(&finder, index, &request, is_steady ? step : CKE_NONE);
    }
    for (guint i = 0; i < series->len; i++) {
        Growing *growing = &g_array_index(series, Growing, i);
        growing->series.count = growing->parts.count;
        growing->series.parts = g_renew(CkeRankPart, growing->parts.items, growing->parts.count);
        cke_sort_by_start(growing->series.parts, growing->series.count, sizeof(CkeRankPart));
        g_array_append_val(rank->series, growing->series);
    }
    measure_totals(&finder);
}
