/* The ranks of a job, side by side. The stages each read the results of those before:
 *
 *   reduce.c      a trace, to a small CkeRank for each of its ranks
 *   groups.c      which ranks share which collectives
 *   clocks.c      one clock for all
 *   twins.c       groups that only seemed to be one, apart
 *   waits.c       each collective, split into waiting and transfer
 *   stragglers.c  who is late and why, and two estimates
 *
 * Nothing depends on the order of the ranks that it is given, nor on their files' names. */
#pragma once

#include "analysis/ranks/stragglers.h"

/* Why ranks cannot be one job. */
typedef enum {
    CKE_MISFIT_NONE,
    CKE_MISFIT_SAME_WORK,   /* two hold the very same operations */
    CKE_MISFIT_SAME_RANK,   /* two have one number */
    CKE_MISFIT_BEYOND_SIZE, /* the second has no place in a job of the size that the first states */
    CKE_MISFIT_JOB_SIZE,    /* their jobs differ in size */
    CKE_MISFIT_JOB_NAME,    /* their launchers named different jobs */
    CKE_MISFIT_NOT_TOGETHER, /* none of their collectives end together */
} CkeMisfit;

typedef struct {
    GPtrArray *ranks; /* of CkeRank, by number. Everything else has indices into it */
    CkeMisfit misfit; /* if there is one, only `culprits` is set beyond here */
    const CkeRank *culprits[2];

    uint32_t size;    /* as its ranks state it, or 0 */
    uint32_t assumed; /* ranks that had no number, and were given a free one */
    uint32_t islands; /* see CkeClock */
    GPtrArray *groups;
    CkeClock *clocks;
    CkeJobWaits waits;
    int64_t unmatched;      /* kernels */
    int64_t clock_error_ns; /* the largest of any rank, or CKE_UNKNOWN */
    CkeDiagnosis diagnosis;
} CkeJob;

/* Takes `ranks`, of which there must be at least one. `kept` are CkeKept flags. */
CkeJob *cke_job_new(GPtrArray *ranks, unsigned kept);
void cke_job_free(CkeJob *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkeJob, cke_job_free)

static inline const CkeRank *cke_job_rank(const CkeJob *job, uint32_t index)
{
    return job->ranks->pdata[index];
}

static inline uint32_t cke_job_number(const CkeJob *job, uint32_t index)
{
    return cke_job_rank(job, index)->member.rank;
}

/* What is added to the times of the rank's trace, to give those of the first rank's. */
static inline int64_t cke_job_offset_ns(const CkeJob *job, uint32_t index)
{
    return cke_clock_trace_offset(&job->clocks[index], cke_job_rank(job, index),
                                  cke_job_rank(job, 0));
}
