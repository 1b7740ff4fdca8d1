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

static void tally_ranges(CkeRank *rank, const CkeSteps *steps, CkeInterval window,
                         const CkeCover *busy, uint32_t process)
{
    const CkeTrace *trace = steps->selection->trace;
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
        count(tally, cke_length_ns(time) - cke_cover_ns(busy, time));
        tally->until_ns = MAX(tally->until_ns, range->end_ns);
    }
    /* That time went to the step says nothing. */
    const CkeRange *step = steps->steady->range;
    if (step && by_name[step->name])
        by_name[step->name]->detail.ns = 0;
    keep_largest(rank, tallies, MOST_HOST_DETAILS);
}

static void tally_sites(CkeRank *rank, const CkeSelection *steady, uint32_t device)
{
    const CkeTrace *trace = steady->trace;
    g_autoptr(GHashTable) tallies = tallies_new();
    g_autofree Tally **by_site = g_new0(Tally *, trace->frame_count);
    int64_t busy_until_ns = steady->window.start_ns;
    for (uint32_t i = 0; (i = cke_selection_next(steady, device, i)) != CKE_NONE; i++) {
        const CkeOperation *operation = &trace->operations[i];
        int64_t idle_ns = cke_length_ns((CkeInterval){busy_until_ns, operation->start_ns});
        busy_until_ns = MAX(busy_until_ns, operation->end_ns);
        uint32_t site = cke_call_site(trace, operation->call);
        if (site == CKE_NONE || !trace->frames[site].line)
            continue;
        const CkeFrame *frame = &trace->frames[site];
        if (!by_site[site])
            by_site[site] =
                tally_of(tallies, CKE_DETAIL_SITE,
                         g_strdup_printf("%s:%u", trace->strings[frame->file], frame->line), 0);
        count(by_site[site], idle_ns);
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

void cke_spending_measure(CkeRank *rank, const CkeSteps *steps, uint32_t process)
{
    CkeSelection steady = *steps->selection;
    steady.window = steady_window(steps);
    rank->steps = steps->count;
    rank->has_steps = steps->source != CKE_STEPS_NONE;
    rank->began_ns = cke_rank_time(rank, steady.window.start_ns);

    g_autoptr(CkeCover) compute = cke_cover_new(&steady, steps->device, CKE_COVER_COMPUTE);
    g_autoptr(CkeCover) kernels =
        cke_cover_new(&steady, steps->device, CKE_COVER_COMPUTE | CKE_COVER_COMMUNICATION);
    g_autoptr(CkeCover) busy = cke_cover_new(&steady, steps->device, CKE_COVER_ALL);
    const int64_t up_to_ns[CKE_SPENT_COUNT] = {
        cke_cover_ns(compute, steady.window), cke_cover_ns(kernels, steady.window),
        cke_cover_ns(busy, steady.window), cke_length_ns(steady.window)};
    for (CkeSpent line = 0; line < CKE_SPENT_COUNT; line++)
        rank->spent_ns[line] = up_to_ns[line] - (line ? up_to_ns[line - 1] : 0);

    tally_kernels(rank, &steady, steps->device);
    tally_ranges(rank, steps, steady.window, busy, process);
    tally_sites(rank, &steady, steps->device);
}
