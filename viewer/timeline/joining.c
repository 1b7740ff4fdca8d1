#include "viewer/timeline/joining.h"

#include "analysis/ranks/reduce.h"
#include "report/ranks/wording.h"
#include "report/text.h"

static bool communicates(const CkeTrace *trace)
{
    for (uint32_t i = 0; i < trace->shape_count; i++) {
        if (trace->shapes[i].flags & CKE_SHAPE_COMMUNICATION)
            return true;
    }
    return false;
}

/* Quickly rules out what is no job, such as two runs of one rank. */
static bool may_be_job(const GPtrArray *documents)
{
    g_autoptr(GHashTable) owners = g_hash_table_new(NULL, NULL); /* a trace, by rank */
    unsigned most = 0;
    for (unsigned i = 0; i < documents->len; i++) {
        const CkeTrace *trace = ((const CkeDocument *)documents->pdata[i])->trace;
        bool has_rank = false;
        for (uint32_t j = 0; j < trace->process_count; j++) {
            CkeMembership member = trace->processes[j].member;
            const CkeTrace *owner = g_hash_table_lookup(owners, GUINT_TO_POINTER(member.rank));
            if (member.has_rank && owner && owner != trace)
                return false;
            if (member.has_rank)
                g_hash_table_insert(owners, GUINT_TO_POINTER(member.rank), (void *)trace);
            has_rank |= member.has_rank;
        }
        /* Parts of large traces need not have the same collectives. */
        if (trace->operation_count == 0 || cke_trace_is_part(trace) ||
            !(has_rank || communicates(trace)))
            return false;
        most += MAX(trace->process_count, trace->device_count);
    }
    return most > 1;
}

/* NULL when cancelled. `homes` gets the document of each rank. */
static CkeJob *find_job(const GPtrArray *documents, GHashTable *homes, CkeProgress progress)
{
    g_autoptr(GPtrArray) ranks = cke_ranks_new();
    for (unsigned i = 0; i < documents->len; i++) {
        if (!cke_progress_report(progress, (double)i / documents->len))
            return NULL;
        CkeDocument *document = documents->pdata[i];
        GPtrArray *own = cke_ranks_of_trace(document->trace, document->selection.step_names);
        for (unsigned j = 0; j < own->len; j++)
            g_hash_table_insert(homes, own->pdata[j], document);
        g_ptr_array_extend_and_steal(ranks, own);
    }
    return cke_job_new(g_steal_pointer(&ranks), CKE_KEEP_WAITS);
}

/* A document can only be shifted, so a clock that drifts is right in the middle of its work. */
static int64_t start_on_common_clock(const CkeJob *job, uint32_t index, const CkeTrace *trace)
{
    const CkeRank *rank = cke_job_rank(job, index);
    CkeInterval span = cke_trace_span(trace);
    int64_t middle_ns = cke_rank_time(rank, span.end_ns) / 2;
    return cke_clock_time(&job->clocks[index], middle_ns) - middle_ns +
           cke_rank_time(rank, span.start_ns);
}

static CkeShownRank *show_rank(CkeJob *job, uint32_t index, const CkeDocument *document)
{
    GArray *waits = g_steal_pointer(&job->waits.ranks[index].part_waits);
    for (guint i = 0; i < waits->len; i++) {
        CkePartWait *wait = &g_array_index(waits, CkePartWait, i);
        wait->last = cke_job_number(job, wait->last);
    }
    CkeShownRank *shown = cke_shown_rank_new(&document->selection, cke_job_rank(job, index), waits);
    for (guint i = 0; i < job->diagnosis.stragglers->len; i++)
        shown->is_straggler |=
            g_array_index(job->diagnosis.stragglers, CkeStraggler, i).rank == index;
    return shown;
}

static void describe(const CkeJob *job, const GPtrArray *documents, GHashTable *homes)
{
    const GArray *stragglers = job->diagnosis.stragglers;
    guint straggler_document = 0;
    if (stragglers->len > 0) {
        const CkeRank *first = cke_job_rank(job, g_array_index(stragglers, CkeStraggler, 0).rank);
        g_ptr_array_find((GPtrArray *)documents, g_hash_table_lookup(homes, first),
                         &straggler_document);
    }
    g_autofree char *headline = cke_job_word_headline(job);
    g_autofree char *verdict = cke_job_word_verdict(job);
    g_auto(GStrv) notes = cke_job_word_notes(job);
    for (unsigned i = 0; i < documents->len; i++) {
        CkeShownJob *shown = ((CkeDocument *)documents->pdata[i])->job;
        shown->headline = g_strconcat(headline, ".", NULL);
        shown->verdict = cke_text_printable(verdict);
        shown->notes = g_strdupv(notes);
        shown->has_straggler = stragglers->len > 0;
        shown->straggler_document = straggler_document;
    }
}

void cke_documents_join(GPtrArray *documents, CkeProgress progress)
{
    g_autoptr(GHashTable) homes = g_hash_table_new(NULL, NULL);
    g_autoptr(CkeJob) job = may_be_job(documents) ? find_job(documents, homes, progress) : NULL;
    if (!job || job->misfit || job->ranks->len < 2 || (job->waits.matched == 0 && job->assumed > 0))
        return;
    g_autofree int64_t *starts_ns = g_new(int64_t, documents->len);
    int64_t first_ns = INT64_MAX;
    unsigned sorted = 0;
    for (uint32_t i = 0; i < job->ranks->len; i++) {
        CkeDocument *document = g_hash_table_lookup(homes, cke_job_rank(job, i));
        if (!document->job) {
            document->job = cke_shown_job_new();
            starts_ns[sorted] = start_on_common_clock(job, i, document->trace);
            first_ns = MIN(first_ns, starts_ns[sorted]);
            documents->pdata[sorted++] = document;
        }
        g_ptr_array_add(document->job->ranks, show_rank(job, i, document));
    }
    for (unsigned i = 0; i < sorted; i++) {
        CkeDocument *document = documents->pdata[i];
        document->origin_ns =
            MAX(document->origin_ns - (starts_ns[i] - first_ns), -CKE_TIME_LIMIT_NS);
    }
    describe(job, documents, homes);
}
