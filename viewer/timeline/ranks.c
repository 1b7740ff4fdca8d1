#include "viewer/timeline/ranks.h"

#include "analysis/cover.h"
#include "schema/sort.h"

static void free_rank(void *data)
{
    CkeShownRank *rank = data;
    CkeLane *lane = rank->section.lanes[CKE_MODE_QUEUES]->pdata[0];
    g_ptr_array_unref(lane->rows);
    g_free(lane->label);
    g_free(lane);
    for (unsigned mode = 0; mode < CKE_MODE_COUNT; mode++)
        g_ptr_array_unref(rank->section.lanes[mode]);
    g_hash_table_unref(rank->by_queue);
    g_array_unref(rank->waits);
    g_free(rank);
}

/* Takes `items`. */
static CkeStrip *strip_of(CkeStripSource source, GArray *items)
{
    uint32_t count = items->len;
    return cke_strip_new(source, (uint32_t *)g_array_free(items, false), count);
}

static CkeLane *make_lane(const CkeSelection *selection, const CkeRank *rank, uint32_t device)
{
    const CkeTrace *trace = selection->trace;
    CkeSelection whole = {trace, CKE_ALL_TIME, selection->chosen};
    GArray *rows[CKE_RANK_ROWS];
    for (int row = 0; row < CKE_RANK_ROWS; row++)
        rows[row] = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t i = 0; (i = cke_selection_next(&whole, device, i)) != CKE_NONE; i++) {
        bool communicates = cke_cover_kind_of(trace, i) == CKE_COVER_COMMUNICATION;
        if (trace->queues[trace->operations[i].queue].process == rank->process)
            g_array_append_val(rows[communicates ? CKE_RANK_ROW_COMMUNICATION : CKE_RANK_ROW_WORK],
                               i);
    }
    CkeLane *lane = g_new(CkeLane, 1);
    *lane = (CkeLane){CKE_LANE_RANK,
                      CKE_ITEM_OPERATION,
                      rank->member.rank,
                      g_strdup_printf("rank %u", rank->member.rank),
                      g_ptr_array_new_with_free_func((GDestroyNotify)cke_strip_free),
                      CKE_RANK_ROWS,
                      CKE_RANK_ROWS};
    for (int row = 0; row < CKE_RANK_ROWS; row++)
        g_ptr_array_add(lane->rows,
                        strip_of(cke_item_source(trace, CKE_ITEM_OPERATION), rows[row]));
    return lane;
}

static void sort_waits(CkeShownRank *shown, const CkeSelection *selection)
{
    g_autoptr(GHashTable) lists = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < shown->waits->len; i++) {
        uint32_t operation = g_array_index(shown->waits, CkePartWait, i).operation;
        const uint32_t keys[] = {CKE_NONE, selection->trace->operations[operation].queue};
        for (size_t j = 0;
             j < G_N_ELEMENTS(keys) && (!selection->chosen || selection->chosen[operation]); j++) {
            GArray *list = g_hash_table_lookup(lists, GUINT_TO_POINTER(keys[j]));
            list = list ? list : g_array_new(false, false, sizeof(uint32_t));
            g_hash_table_insert(lists, GUINT_TO_POINTER(keys[j]), g_array_append_val(list, i));
        }
    }
    CkeStripSource source = {shown->waits->data, sizeof(CkePartWait)};
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, lists);
    for (void *key = NULL, *list = NULL; g_hash_table_iter_next(&iterator, &key, &list);)
        g_hash_table_insert(shown->by_queue, key, strip_of(source, list));
}

CkeShownRank *cke_shown_rank_new(const CkeSelection *selection, const CkeRank *rank, GArray *waits)
{
    const CkeTrace *trace = selection->trace;
    const CkeDevice *device =
        cke_sort_find(trace->devices, trace->device_count, sizeof *device, rank->device);
    CkeShownRank *shown = g_new(CkeShownRank, 1);
    *shown = (CkeShownRank){
        .section = {.device = (uint32_t)(device - trace->devices),
                    .lanes = {g_ptr_array_new(), g_ptr_array_new()},
                    .starts_folded[CKE_MODE_QUEUES] = true},
        .waits = waits,
        .by_queue = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)cke_strip_free)};
    g_ptr_array_add(shown->section.lanes[CKE_MODE_QUEUES],
                    make_lane(selection, rank, shown->section.device));
    sort_waits(shown, selection);
    return shown;
}

CkeShownJob *cke_shown_job_new(void)
{
    CkeShownJob *job = g_new0(CkeShownJob, 1);
    job->ranks = g_ptr_array_new_with_free_func(free_rank);
    return job;
}

void cke_shown_job_free(CkeShownJob *job)
{
    g_ptr_array_unref(job->ranks);
    g_strfreev(job->notes);
    g_free(job->headline);
    g_free(job->verdict);
    g_free(job);
}

const CkePartWait *cke_shown_job_wait(const CkeShownJob *job, const CkeTrace *trace,
                                      uint32_t operation)
{
    int64_t start_ns = trace->operations[operation].start_ns;
    for (unsigned i = 0; job && i < job->ranks->len; i++) {
        const GArray *all = ((const CkeShownRank *)job->ranks->pdata[i])->waits;
        const CkePartWait *waits = (const CkePartWait *)all->data;
        for (size_t at = cke_sort_count_below(waits, all->len, sizeof *waits, start_ns);
             at < all->len && waits[at].start_ns == start_ns; at++) {
            if (waits[at].operation == operation)
                return &waits[at];
        }
    }
    return NULL;
}

const CkeStrip *cke_shown_rank_waits(const CkeShownRank *rank, const CkeLane *lane)
{
    if (lane == rank->section.lanes[CKE_MODE_QUEUES]->pdata[0])
        return g_hash_table_lookup(rank->by_queue, GUINT_TO_POINTER(CKE_NONE));
    return lane->kind == CKE_LANE_QUEUE
               ? g_hash_table_lookup(rank->by_queue, GUINT_TO_POINTER(lane->subject))
               : NULL;
}
