#include "analysis/range_names.h"
#include "analysis/stats/groups.h"

typedef struct {
    CkeTally tally;
    int64_t instances; /* that launched something */
    uint64_t edge;     /* the number of the last that was added */
} Name;

/* A new array: for each string that names a range, the first with the same name. */
static uint32_t *find_first_names(const CkeTrace *trace)
{
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree bool *is_met = g_new0(bool, trace->string_count);
    uint32_t *firsts = g_new0(uint32_t, trace->string_count);
    for (uint32_t i = 0; i < trace->range_count; i++) {
        uint32_t string = trace->ranges[i].name;
        if (is_met[string])
            continue;
        is_met[string] = true;
        char *name =
            g_strndup(trace->strings[string], cke_range_name_length(trace->strings[string]));
        gpointer first = NULL;
        if (!g_hash_table_lookup_extended(known, name, NULL, &first))
            first = GUINT_TO_POINTER(string);
        g_hash_table_insert(known, name, first);
        firsts[string] = GPOINTER_TO_UINT(first);
    }
    return firsts;
}

GArray *cke_range_stats_measure(const CkeSelection *selection, uint32_t device,
                                const CkeOpenRanges *open)
{
    const CkeTrace *trace = selection->trace;
    g_autofree Name *names = g_new0(Name, trace->string_count);
    g_autofree uint32_t *firsts = find_first_names(trace);
    g_autofree bool *counted = g_new0(bool, trace->range_count);
    g_auto(CkeSweep) sweep = cke_sweep_begin(selection, device);
    uint64_t edges = 0;
    for (CkeEdge edge; cke_sweep_next(&sweep, &edge);) {
        uint32_t call = trace->operations[edge.operation].call;
        edges++;
        for (const CkeRangeLink *link =
                 call == CKE_NONE ? NULL : cke_open_ranges_link(open, open->lists[call]);
             link; link = cke_open_ranges_link(open, link->next)) {
            Name *name = &names[firsts[trace->ranges[link->range].name]];
            if (name->edge == edges)
                continue;
            name->edge = edges;
            cke_tally_add(&name->tally, trace, &edge);
            name->instances += !counted[link->range];
            counted[link->range] = true;
        }
    }
    GArray *rows = g_array_new(false, false, sizeof(CkeRangeStats));
    for (uint32_t i = 0; i < trace->string_count; i++) {
        if (names[i].instances > 0)
            g_array_append_vals(rows, &(CkeRangeStats){i, names[i].instances, names[i].tally}, 1);
    }
    return rows;
}
