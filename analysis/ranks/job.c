#include "analysis/ranks/job.h"

#include "analysis/ranks/twins.h"

#define ORDER(one, other) (((one) > (other)) - ((one) < (other)))

/* Those without a number come last, in an order that their clocks have no part in if possible. */
static int compare_ranks(const void *first, const void *second)
{
    const CkeRank *one = *(CkeRank *const *)first;
    const CkeRank *other = *(CkeRank *const *)second;
    const int orders[] = {
        ORDER(other->member.has_rank, one->member.has_rank),
        ORDER(one->member.rank, other->member.rank),
        ORDER(one->device, other->device),
        ORDER(one->pid, other->pid),
        ORDER(one->communication_ns, other->communication_ns),
        ORDER(one->fingerprint, other->fingerprint),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(orders); i++) {
        if (orders[i])
            return orders[i];
    }
    return 0;
}

static int compare_numbers(const void *first, const void *second)
{
    return ORDER((*(CkeRank *const *)first)->member.rank, (*(CkeRank *const *)second)->member.rank);
}

static bool refuse(CkeJob *job, CkeMisfit misfit, const CkeRank *one, const CkeRank *other)
{
    job->misfit = misfit;
    job->culprits[0] = one;
    job->culprits[1] = other;
    return false;
}

static bool check_members(CkeJob *job)
{
    const CkeRank *sized = NULL;
    const CkeRank *named = NULL;
    for (guint i = 0; i < job->ranks->len; i++) {
        const CkeRank *rank = cke_job_rank(job, i);
        if (sized && rank->member.ranks && rank->member.ranks != sized->member.ranks)
            return refuse(job, CKE_MISFIT_JOB_SIZE, sized, rank);
        if (named && rank->member.job && rank->member.job != named->member.job)
            return refuse(job, CKE_MISFIT_JOB_NAME, named, rank);
        sized = !sized && rank->member.ranks ? rank : sized;
        named = !named && rank->member.job ? rank : named;
    }
    job->size = sized ? sized->member.ranks : 0;
    for (guint i = 1; i < job->ranks->len; i++) {
        const CkeRank *before = cke_job_rank(job, i - 1);
        const CkeRank *rank = cke_job_rank(job, i);
        if (rank->member.has_rank && rank->member.rank == before->member.rank)
            return refuse(job, CKE_MISFIT_SAME_RANK, before, rank);
        if (!rank->member.has_rank && rank->fingerprint == before->fingerprint)
            return refuse(job, CKE_MISFIT_SAME_WORK, before, rank);
    }
    for (guint i = 0; sized && i < job->ranks->len; i++) {
        const CkeRank *rank = cke_job_rank(job, i);
        /* The GPUs of one process have no numbers, and may be more than the job has processes. */
        if (rank->member.has_rank
                ? rank->member.rank >= job->size
                : i >= job->size && cke_job_rank(job, job->size - 1)->member.has_rank)
            return refuse(job, CKE_MISFIT_BEYOND_SIZE, rank->member.ranks ? rank : sized, rank);
    }
    return true;
}

static void assume_numbers(CkeJob *job)
{
    uint32_t next = 0;
    for (guint i = 0, taken = 0; i < job->ranks->len; i++) {
        CkeRank *rank = job->ranks->pdata[i];
        if (rank->member.has_rank)
            continue;
        for (; cke_job_rank(job, taken)->member.has_rank && cke_job_number(job, taken) == next;
             taken++)
            next++;
        rank->member.rank = next++;
        job->assumed++;
    }
    g_ptr_array_sort(job->ranks, compare_numbers);
}

/* An island stands alone for a reason if it has no collective that needs other ranks, if it sends
 * to others as the stages of a pipeline do, or if the files say that its groups are whole. */
static bool check_islands(CkeJob *job)
{
    typedef struct {
        const CkeRank *doubtful;
        bool sends;
    } Island;
    g_autofree Island *islands = g_new0(Island, job->ranks->len);
    for (guint i = 0; i < job->groups->len; i++) {
        const GArray *group = job->groups->pdata[i];
        const CkeMember *first = cke_group_member(group, 0);
        for (guint j = 0; j < group->len; j++) {
            const CkeMember *member = cke_group_member(group, j);
            const CkeRank *rank = cke_job_rank(job, member->rank);
            Island *island = &islands[job->clocks[member->rank].island];
            island->sends |= rank->pairs > 0 || member->series->kind == CKE_SERIES_LOOSE;
            if (member->series->kind != CKE_SERIES_JOINT)
                continue;
            if (island != &islands[job->clocks[first->rank].island])
                return refuse(job, CKE_MISFIT_NOT_TOGETHER, cke_job_rank(job, first->rank), rank);
            if (!member->series->ranks && !rank->member.job && !island->doubtful)
                island->doubtful = rank;
        }
    }
    const Island *first = NULL;
    for (guint i = 0; i < job->ranks->len; i++) {
        job->islands += job->clocks[i].island == i;
        if (first && islands[i].doubtful && !(first->sends && islands[i].sends))
            return refuse(job, CKE_MISFIT_NOT_TOGETHER, first->doubtful, islands[i].doubtful);
        first = !first && islands[i].doubtful ? &islands[i] : first;
    }
    return true;
}

static bool has_nameless(const GPtrArray *groups)
{
    for (guint i = 0; i < groups->len; i++) {
        const GArray *group = groups->pdata[i];
        if (group->len > 1 && !*cke_group_reference(group)->communicator)
            return true;
    }
    return false;
}

/* Groups give the clocks, and clocks then tell apart nameless groups that keep the same time. */
static void match_and_align(CkeJob *job)
{
    job->groups = cke_groups_find(job->ranks, NULL);
    job->clocks = cke_clocks_align(job->ranks, job->groups);
    if (!has_nameless(job->groups))
        return;
    g_ptr_array_unref(job->groups);
    job->groups = cke_groups_find(job->ranks, job->clocks);
    g_free(job->clocks);
    job->clocks = cke_clocks_align(job->ranks, job->groups);
    cke_twins_separate(job->groups, job->ranks, job->clocks, job->ranks->len < job->size);
}

CkeJob *cke_job_new(GPtrArray *ranks, unsigned kept)
{
    CkeJob *job = g_new(CkeJob, 1);
    *job = (CkeJob){.ranks = ranks, .clock_error_ns = CKE_UNKNOWN};
    g_ptr_array_sort(ranks, compare_ranks);
    if (!check_members(job))
        return job;
    assume_numbers(job);
    match_and_align(job);
    if (!check_islands(job))
        return job;
    CkeJobWaits waits = cke_waits_measure(ranks, job->groups, job->clocks, kept);
    for (guint i = 0; i < ranks->len; i++) {
        job->unmatched += waits.ranks[i].unmatched;
        job->clock_error_ns = MAX(job->clock_error_ns, waits.ranks[i].clock_error_ns);
    }
    job->waits = waits;
    job->diagnosis = cke_stragglers_find(ranks, job->clocks, waits.ranks);
    return job;
}

void cke_job_free(CkeJob *job)
{
    if (!job)
        return;
    g_clear_pointer(&job->diagnosis.stragglers, g_array_unref);
    cke_waits_clear(&job->waits, job->ranks->len);
    g_clear_pointer(&job->groups, g_ptr_array_unref);
    g_ptr_array_unref(job->ranks);
    g_free(job->clocks);
    g_free(job);
}
