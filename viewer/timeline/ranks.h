/* Documents that are the ranks of one job. They share one clock and one verdict, and each rank has
 * a compact lane, which unfolds into the usual sections. */
#pragma once

#include "analysis/ranks/waits.h"
#include "viewer/timeline/lanes.h"

/* The rows of a rank's lane. */
enum {
    CKE_RANK_ROW_WORK,
    CKE_RANK_ROW_COMMUNICATION,
    CKE_RANK_ROWS,
};

typedef struct {
    CkeSection section;   /* it has only the compact lane, and is folded at first */
    GArray *waits;        /* of CkePartWait, whose `last` is a rank's number */
    GHashTable *by_queue; /* a CkeStrip of those for each queue, and for CKE_NONE of all */
    bool is_straggler;
} CkeShownRank;

/* What one document has of a job. */
typedef struct {
    GPtrArray *ranks; /* of CkeShownRank, by number */
    /* These are the same in every document. */
    char *headline;
    char *verdict;
    char **notes;
    bool has_straggler;
    unsigned straggler_document;
} CkeShownJob;

/* Takes the rank's `part_waits`. */
CkeShownRank *cke_shown_rank_new(const CkeSelection *selection, const CkeRank *rank, GArray *waits);

/* For the section of a CKE_LANE_RANK. */
static inline const CkeShownRank *cke_shown_rank_of(const CkeSection *section)
{
    G_STATIC_ASSERT(offsetof(CkeShownRank, section) == 0);
    return (const CkeShownRank *)section;
}

CkeShownJob *cke_shown_job_new(void);
void cke_shown_job_free(CkeShownJob *job);

/* The wait that an operation began with, or NULL. `job` may be NULL. */
const CkePartWait *cke_shown_job_wait(const CkeShownJob *job, const CkeTrace *trace,
                                      uint32_t operation);

/* The waits in a rank's or a queue's lane, or NULL. */
const CkeStrip *cke_shown_rank_waits(const CkeShownRank *rank, const CkeLane *lane);
