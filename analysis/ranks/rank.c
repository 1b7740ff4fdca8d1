#include "analysis/ranks/rank.h"

static void clear_detail(void *detail)
{
    g_ref_string_release(((CkeDetail *)detail)->name);
}

static void clear_series(void *data)
{
    CkeSeries *series = data;
    g_ref_string_release(series->communicator);
    g_free(series->parts);
}

CkeRank *cke_rank_new(const char *path)
{
    CkeRank *rank = g_new(CkeRank, 1);
    *rank = (CkeRank){.path = g_strdup(path),
                      .details = g_array_new(FALSE, FALSE, sizeof(CkeDetail)),
                      .series = g_array_new(FALSE, FALSE, sizeof(CkeSeries)),
                      .bends = g_array_new(FALSE, FALSE, sizeof(CkeBend))};
    g_array_set_clear_func(rank->details, clear_detail);
    g_array_set_clear_func(rank->series, clear_series);
    return rank;
}

void cke_rank_free(CkeRank *rank)
{
    g_array_unref(rank->details);
    g_array_unref(rank->series);
    g_array_unref(rank->bends);
    g_clear_pointer(&rank->source, g_ref_string_release);
    g_free(rank->path);
    g_free(rank);
}

GPtrArray *cke_ranks_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)cke_rank_free);
}

int64_t cke_rank_step_ns(const CkeRank *rank)
{
    int64_t all_ns = 0;
    for (CkeSpent line = 0; line < CKE_SPENT_COUNT; line++)
        all_ns += rank->spent_ns[line];
    return all_ns / rank->steps;
}

int64_t cke_rank_exposed_within(const CkeRank *rank, const CkeRankPart *part, int64_t elapsed_ns)
{
    if (elapsed_ns <= 0 || elapsed_ns >= cke_part_ns(part))
        return elapsed_ns <= 0 ? 0 : part->exposed_ns;
    double elapsed = (double)elapsed_ns / (double)cke_part_ns(part) * CKE_BEND_WHOLE;
    CkeBend before = {0, 0};
    CkeBend after = {CKE_BEND_WHOLE, CKE_BEND_WHOLE};
    for (uint32_t i = 0; i < part->bend_count; i++) {
        CkeBend bend = g_array_index(rank->bends, CkeBend, part->first_bend + i);
        if (bend.elapsed > elapsed) {
            after = bend;
            break;
        }
        before = bend;
    }
    double along = (elapsed - before.elapsed) / MAX((double)after.elapsed - before.elapsed, 1);
    double exposed = before.exposed + along * ((double)after.exposed - before.exposed);
    int64_t ns = llround(CLAMP(exposed / CKE_BEND_WHOLE, 0, 1) * (double)part->exposed_ns);
    int64_t rest_ns = cke_part_ns(part) - elapsed_ns;
    return CLAMP(ns, MAX(part->exposed_ns - rest_ns, 0), MIN(elapsed_ns, part->exposed_ns));
}
