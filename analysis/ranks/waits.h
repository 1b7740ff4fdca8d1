/* Who waited for whom in each collective, once the clocks are aligned.
 *
 * A rank waits from its kernel's start to the last rank's start, and transfers from there on. */
#pragma once

#include "analysis/ranks/clocks.h"

/* A collective that all ranks of its group have. Ranks are indices. */
typedef struct {
    const CkeSeries *series; /* its group's reference */
    const CkeRankPart *part; /* the reference's */
    uint32_t ranks;
    uint32_t last;         /* to arrive */
    uint32_t longest;      /* to wait */
    int64_t last_start_ns; /* on the first rank's clock */
    int64_t longest_wait_ns;
    /* Of all its ranks together. */
    int64_t wait_ns;
    int64_t transfer_ns;
    int64_t exposed_wait_ns;
    int64_t exposed_transfer_ns;
} CkeMatch;

/* A kernel that began by waiting for another rank. */
typedef struct {
    int64_t start_ns; /* on its trace's clock */
    int64_t end_ns;   /* of the wait */
    uint32_t operation;
    uint32_t last; /* the rank that it waited for */
} CkePartWait;

/* One rank's sums over its matched collectives. */
typedef struct {
    int64_t wait_ns;
    int64_t transfer_ns;
    int64_t exposed_wait_ns;
    int64_t exposed_transfer_ns;
    int64_t made_others_wait_ns;
    int64_t matched;
    int64_t unmatched;
    int64_t last_to_arrive;
    int64_t clock_error_ns; /* how far its ends typically lie from the others'; or CKE_UNKNOWN */

    /* Stragglers are judged by the collectives of steady steps. */
    double steady_transfer_ns; /* in a step */
    double steady_wait_ns;     /* in a step */
    double later_wait_ns;    /* the same, but not for the rank that came last to a group's first */
    double scatter_ns;       /* of that from step to step, less what all ranks share; or 0 */
    uint32_t judged_steps;   /* that have such collectives */
    const GArray *own_group; /* in which it made others wait most, or else its largest; or NULL */
    bool came_last;          /* in that group */

    GArray *part_waits; /* only with CKE_KEEP_WAITS */
} CkeWaits;

typedef enum {
    CKE_KEEP_MATCHES = 1 << 0,
    CKE_KEEP_WAITS = 1 << 1,
} CkeKept;

typedef struct {
    CkeWaits *ranks;
    int64_t matched;
    int64_t matched_by_order; /* of those, without sequence numbers */
    int64_t doubtful;         /* kernels that are unmatched because their group is doubtful */
    CkeMatch worst;           /* with the longest wait; its `ranks` is 0 without any */
    GArray *matches;          /* by time; only with CKE_KEEP_MATCHES */
} CkeJobWaits;

/* `kept` are CkeKept flags. */
CkeJobWaits cke_waits_measure(const GPtrArray *ranks, const GPtrArray *groups,
                              const CkeClock *clocks, unsigned kept);
void cke_waits_clear(CkeJobWaits *waits, unsigned rank_count);
