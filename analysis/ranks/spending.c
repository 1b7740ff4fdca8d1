#include "analysis/ranks/spending.h"

#include "analysis/cover.h"
#include "analysis/range_names.h"
#include "schema/names.h"

#include <string.h>

enum {
    MOST_KERNELS = 256,
    MOST_HOST_DETAILS = 48,
};

typedef struct {
    CkeDetail detail; /* it owns its name as a plain string */
    int64_t until_ns; /* a range inside another of its name counts once */
} Tally;

/* A rank's steady steps. Other work, or a break between captures, may lie between two. */
typedef struct {
    const CkeSteps *steps;
    CkeSelection selection; /* their operations, from the first step to the last */
    CkeCover *busy;
    CkeIntervals *between;
    size_t near; /* in that */
} Steady;

static void free_tally(void *tally)
{
    g_free(((Tally *)tally)->detail.name);
    g_free(tally);
}

static guint hash_tally(const void *tally)
{
    const CkeDetail *detail = tally;
    return g_str_hash(detail->name) + detail->size;
}

static gboolean same_tally(const void *first, const void *second)
{
    const CkeDetail *one = first;
    const CkeDetail *other = second;
    return one->size == other->size && g_str_equal(one->name, other->name);
}

static GHashTable *tallies_new(void)
{
    return g_hash_table_new_full(hash_tally, same_tally, free_tally, NULL);
}

/* Takes `name`. */
static Tally *tally_of(GHashTable *tallies, CkeDetailKind kind, char *name, uint32_t size)
{
    Tally wanted = {{.kind = kind, .size = size, .name = name}, INT64_MIN};
    Tally *tally = g_hash_table_lookup(tallies, &wanted);
    if (tally)
        g_free(name);
    else
        g_hash_table_add(tallies, tally = g_memdup2(&wanted, sizeof wanted));
    return tally;
}

static void count(Tally *tally, int64_t ns)
{
    tally->detail.ns = MIN(cke_saturating_add(tally->detail.ns, ns), CKE_RANK_TIME_LIMIT_NS);
    tally->detail.count++;
}

static int compare_details(const void *first, const void *second)
{
    const CkeDetail *one = first;
    const CkeDetail *other = second;
    if (one->ns != other->ns)
        return one->ns < other->ns ? 1 : -1;
    int by_name = strcmp(one->name, other->name);
    return by_name ? by_name : (one->size > other->size) - (one->size < other->size);
}

static void keep_largest(CkeRank *rank, GHashTable *tallies, unsigned most)
{
    g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_keys(tallies), compare_details);
    for (const GList *link = sorted; link && most > 0; link = link->next, most--) {
        CkeDetail detail = *(const CkeDetail *)link->data;
        if (detail.ns == 0)
            break;
        detail.name = g_ref_string_new_intern(detail.name);
        g_array_append_val(rank->details, detail);
    }
}

static uint32_t hash_size(const CkeShape *shape)
{
    uint32_t hash = 0;
    for (int side = 0; side < 3; side++)
        hash = ((hash * 1000003 + shape->grid[side]) * 1000003 + shape->block[side]) * 1000003 +
               (uint32_t)shape->global[side];
    return hash;
}

static int64_t steady_ns(Steady *steady, CkeInterval time)
{
    return cke_length_ns(time) -
           cke_intervals_within(steady->between, 0, time, &steady->near).covered_ns;
}

static int64_t idle_ns(Steady *steady, CkeInterval time)
{
    return MAX(steady_ns(steady, time) - cke_cover_ns(steady->busy, time), 0);
}

static void tally_kernels(CkeRank *rank, const CkeSelection *steady, uint32_t device)
{
    const CkeTrace *trace = steady->trace;
    g_autoptr(GHashTable) tallies = tallies_new();
    g_autofree Tally **by_shape = g_new0(Tally *, trace->shape_count);
    for (uint32_t i = 0; (i = cke_selection_next(steady, device, i)) != CKE_NONE; i++) {
        const CkeOperation *operation = &trace->operations[i];
        if (cke_cover_kind_of(trace, i) != CKE_COVER_COMPUTE)
            continue;
        if (!by_shape[operation->shape])
            by_shape[operation->shape] =
                tally_of(tallies, CKE_DETAIL_KERNEL, g_strdup(cke_operation_name(trace, operation)),
                         hash_size(&trace->shapes[operation->shape]));
        count(by_shape[operation->shape], operation->end_ns - operation->start_ns);
    }
    keep_largest(rank, tallies, MOST_KERNELS);
}

/* The main thread, and those that call the API. */
static bool *find_driving_threads(const CkeTrace *trace, uint32_t process)
{
    bool *drives = g_new0(bool, trace->thread_count);
    for (uint32_t i = 0; i < trace->call_count; i++)
        drives[trace->calls[i].thread] = true;
    for (uint32_t i = 0; i < trace->thread_count; i++)
        drives[i] = trace->threads[i].process == process &&
                    (drives[i] || trace->threads[i].tid == trace->processes[process].pid);
    return drives;
}

static Tally *tally_of_range(GHashTable *tallies, const char *name)
{
    g_autofree char *plain = g_strndup(name, cke_names_range_length(name));
    char *stem = g_strndup(plain, cke_range_stem_length(plain));
    return tally_of(tallies, cke_names_is_loader(stem) ? CKE_DETAIL_LOADER : CKE_DETAIL_RANGE, stem,
                    0);
}

static void tally_ranges(CkeRank *rank, Steady *steady, uint32_t process)
{
    const CkeTrace *trace = steady->selection.trace;
    CkeInterval window = steady->selection.window;
    g_autofree bool *drives = find_driving_threads(trace, process);
    g_autoptr(GHashTable) tallies = tallies_new();
    g_autofree Tally **by_name = g_new0(Tally *, trace->string_count);
    for (uint32_t i = 0; i < trace->range_count; i++) {
        const CkeRange *range = &trace->ranges[i];
        bool holds_all = range->start_ns <= window.start_ns && range->end_ns >= window.end_ns;
        if (!drives[range->thread] || holds_all)
            continue;
        if (!by_name[range->name])
            by_name[range->name] = tally_of_range(tallies, trace->strings[range->name]);
        Tally *tally = by_name[range->name];
        CkeInterval time = {MAX(MAX(range->start_ns, window.start_ns), tally->until_ns),
                            MIN(range->end_ns, window.end_ns)};
        count(tally, idle_ns(steady, time));
        tally->detail.host_ns += MAX(steady_ns(steady, time), 0);
        tally->until_ns = MAX(tally->until_ns, range->end_ns);
    }
    /* That time went to the step says nothing. */
    const CkeRange *step = steady->steps->steady->range;
    if (step && by_name[step->name])
        by_name[step->name]->detail.ns = 0;
    keep_largest(rank, tallies, MOST_HOST_DETAILS);
}

static void tally_sites(CkeRank *rank, Steady *steady)
{
    const CkeTrace *trace = steady->selection.trace;
    g_autoptr(GHashTable) tallies = tallies_new();
    g_autofree Tally **by_site = g_new0(Tally *, trace->frame_count);
    int64_t busy_until_ns = steady->selection.window.start_ns;
    for (uint32_t i = 0;
         (i = cke_selection_next(&steady->selection, steady->steps->device, i)) != CKE_NONE; i++) {
        const CkeOperation *operation = &trace->operations[i];
        CkeInterval gap = {busy_until_ns, operation->start_ns};
        busy_until_ns = MAX(busy_until_ns, operation->end_ns);
        uint32_t site = cke_call_site(trace, operation->call);
        if (site == CKE_NONE || !trace->frames[site].line)
            continue;
        const CkeFrame *frame = &trace->frames[site];
        if (!by_site[site])
            by_site[site] =
                tally_of(tallies, CKE_DETAIL_SITE,
                         g_strdup_printf("%s:%u", trace->strings[frame->file], frame->line), 0);
        count(by_site[site], steady_ns(steady, gap));
    }
    keep_largest(rank, tallies, MOST_HOST_DETAILS);
}

/* A trace's first step begins on the host, which may load data long before the first launch. */
static CkeInterval steady_window(const CkeSteps *steps)
{
    const CkeStep *first = steps->steady;
    CkeInterval window = {first->time.start_ns, steps->steady[steps->count - 1].time.end_ns};
    if (first->range && first->begin == steps->whole.begin)
        window.start_ns = MIN(window.start_ns, first->range->start_ns);
    window.end_ns = window.start_ns + MIN(cke_length_ns(window), CKE_RANK_TIME_LIMIT_NS);
    return window;
}

static void measure_lines(CkeRank *rank, Steady *steady)
{
    CkeInterval window = steady->selection.window;
    uint32_t device = steady->steps->device;
    g_autoptr(CkeCover) compute = cke_cover_new(&steady->selection, device, CKE_COVER_COMPUTE);
    g_autoptr(CkeCover) kernels =
        cke_cover_new(&steady->selection, device, CKE_COVER_COMPUTE | CKE_COVER_COMMUNICATION);
    rank->spent_ns[CKE_SPENT_KERNELS] = cke_cover_ns(compute, window);
    rank->spent_ns[CKE_SPENT_COMMUNICATION] =
        cke_cover_ns(kernels, window) - cke_cover_ns(compute, window);
    rank->spent_ns[CKE_SPENT_TRANSFERS] =
        cke_cover_ns(steady->busy, window) - cke_cover_ns(kernels, window);
    rank->spent_ns[CKE_SPENT_IDLE] = idle_ns(steady, window);
}

void cke_spending_measure(CkeRank *rank, const CkeSteps *steps, uint32_t process)
{
    const CkeTrace *trace = steps->selection->trace;
    g_autofree bool *chosen = g_new0(bool, trace->operation_count);
    g_autoptr(CkeIntervals) between = cke_intervals_new(1);
    for (const CkeStep *step = steps->steady; step < steps->steady + steps->count; step++) {
        for (uint32_t place = step->begin; place < step->end; place++)
            chosen[steps->order[place]] = cke_selection_has(steps->selection, steps->order[place]);
        if (step > steps->steady && step[-1].time.end_ns < step->time.start_ns)
            cke_intervals_add(between, 0, (CkeInterval){step[-1].time.end_ns, step->time.start_ns},
                              0);
    }
    Steady steady = {steps, {trace, steady_window(steps), chosen}, .between = between};
    g_autoptr(CkeCover) busy = cke_cover_new(&steady.selection, steps->device, CKE_COVER_ALL);
    steady.busy = busy;

    rank->steps = steps->count;
    rank->has_steps = steps->source != CKE_STEPS_NONE;
    rank->began_ns = cke_rank_time(rank, steady.selection.window.start_ns);
    measure_lines(rank, &steady);
    tally_kernels(rank, &steady.selection, steps->device);
    tally_ranges(rank, &steady, process);
    tally_sites(rank, &steady);
}
